// What follows from a store: who is woken, which logic must settle, and which bits cease to be x.
#pragma once
#include "codegen/passes/sequence/survey.h"
#include "codegen/passes/sequence/writer.h"

namespace verilane::program {

class Changes {
 public:
  /// Is given one bit, which says whether its event has come.
  using Hearing = std::function<void(Writer&, Value)>;
  struct Listener {
    Code code = Code::Changes;
    Hearing hear;
    bool is_logic = false;  ///< It hears at once, even within a settle.
    bool hears_first_values = false;
  };
  /// Bits that someone listens to, as they were.
  struct Seen {
    uint32_t watch = 0;
    Value place = Value::None;
    Value value = Value::None;
    Value known = Value::None;
  };
  enum class Audience : uint8_t {
    All,
    Logic,
    Settled,  ///< The others, after a settle.
  };

  Changes(Workshop& shop, const Survey& survey)
      : is_first_settle(shop.variable("is_first_settle", 1, 1)), shop_(shop), survey_(survey) {}

  // All these come before any store is written.
  void listen(const Extent& extent, Listener listener);
  /// The flag is raised by any store to those bits.
  void flag_stores(std::span<const Extent> extents, VariableId flag);
  /// The routine is called after each store to the variable. None stands for every shared Record.
  void test_after_stores(VariableId variable, RoutineId test) { tests_[variable] = test; }

  /// A variable with a 1 for each bit of this one that has had a value; None if that is not followed.
  VariableId known(VariableId variable);
  [[nodiscard]] bool is_heard(VariableId variable) const;

  /// Makes a Store, Insert, Erase or Resize, and only that; then the same with all that follows from it.
  void store_unheard(Writer& w, const Instruction& store);
  void store(Writer& w, const Instruction& store);
  void store(Writer& w, Value place, Value value) { store(w, {Code::Store, {}, {place, value}}); }

  /// For code that stores these bits and says so only afterwards.
  [[nodiscard]] std::vector<Seen> look(Writer& w, std::span<const Extent> stores, Value place = Value::None);
  void tell(Writer& w, const std::vector<Seen>& seen, Audience audience);
  void flag(Writer& w, std::span<const Extent> stores, VariableId but = VariableId::None);
  void test(Writer& w, std::span<const Extent> stores);

  [[nodiscard]] Extent extent_of_watch(uint32_t watch) const { return watches_[watch].extent; }
  [[nodiscard]] bool has_triggers(uint32_t watch) const;

  const VariableId is_first_settle;

 private:
  struct Watch {
    Extent extent;
    std::vector<Listener> listeners;
  };

  void notify(Writer& w, const Watch& watch, Value changed, Audience audience);
  Value edit(Writer& w, const Instruction& store);

  Workshop& shop_;
  const Survey& survey_;
  std::vector<Watch> watches_;
  std::map<Extent, uint32_t> numbers_;
  ExtentIndex watched_;
  ExtentIndex flags_;
  std::map<VariableId, RoutineId> tests_;
  std::map<VariableId, VariableId> known_;
};

}  // namespace verilane::program
