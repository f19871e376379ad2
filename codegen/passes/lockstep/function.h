// Lowers one routine. lower.cpp has the control, places.cpp the loads and stores of Bits, aggregates.cpp
// and lists.cpp those in the heap, and operations.cpp the rest.
#pragma once
#include <set>

#include "codegen/passes/lockstep/slots.h"

namespace verilane::lockstep {

using words::Rope;

/// What is shared by the functions of one plan.
struct Linker {
  /// The variables that a routine uses, with all that it calls.
  struct Callee {
    uint32_t function = 0;
    std::set<uint32_t> read;
    std::set<uint32_t> written;
  };

  Linker(const program::Sequence& given, Plan& made)
      : sequence(given), plan(made), homes(given.program, made) {}
  const Callee& callee(program::RoutineId id);

  const program::Sequence& sequence;
  Plan& plan;
  Homes homes;
  std::map<program::RoutineId, Callee> callees;
};

class FunctionLowering {
 public:
  FunctionLowering(Linker& linker, program::RoutineId id);
  Linker::Callee run();

 private:
  using Step = program::Instruction;
  using Old = program::Value;

  /// What some instructions use.
  struct Touches {
    std::set<uint32_t> read;
    std::set<uint32_t> written;
    std::vector<const Linker::Callee*> callees;
    std::set<uint32_t> exits;  ///< The Blocks and Loops around them that they leave.
    uint64_t work = 0;
    bool needs_branch = false;

    [[nodiscard]] bool writes(uint32_t owner) const;
    [[nodiscard]] bool needs_in_slot(uint32_t owner) const;
  };
  /// Bits of a variable, or of an element in the heap, that lie at a constant distance from a word.
  struct Spot {
    const Home* home = nullptr;  ///< Null in the heap.
    Value word = 0;
    Value is_valid = 0;
    int64_t first_bit = 0;
    int64_t end_bit = 0;  ///< Of all that lies there, if that is known.
  };
  /// Which of an Index's Positions it is at.
  struct Choice {
    Rope number;
    Value is_valid = 0;
    Value word = 0;  ///< The number, where it is valid.
  };

  // lower.cpp
  void walk(uint32_t first, uint32_t end);
  uint32_t branch(uint32_t at);
  void arm(uint32_t first, uint32_t end, Value condition);
  void loop(uint32_t at);
  void counted_loop(uint32_t at);
  void in_branch(const Touches& touches, const std::function<void()>& write);
  void in_region(Value lanes, const std::function<void()>& write);
  void under(Value condition, const std::function<void()>& write);
  void without_leavers(const Touches& touches);
  void invoke(const Step& step);
  Touches touches_of(uint32_t first, uint32_t end);
  uint32_t exit_slot(uint32_t target);
  /// The lanes that run the code being written.
  Value active() { return b_.both(lanes_, condition_); }
  /// Returns its results.
  std::vector<Value> call(vl::Call what, std::vector<Value> operands, uint32_t results = 0);
  /// One whose operands begin with the location.
  std::vector<Value> act(vl::Call what, std::vector<Value> operands, uint32_t results = 0);

  // places.cpp
  [[nodiscard]] bool is_direct(Old place) const;
  [[nodiscard]] const Home* home_of(Old place) const;
  [[nodiscard]] bool is_flat(Old place) const;
  Spot spot_of(Old place, bool is_stored);
  Choice choose(const Step& step, const Positions& positions);
  Rope load(Old place);
  Rope load_part(Old outer, int64_t first, uint32_t width);
  void store(Old place, const Rope& value);
  void store_part(Old outer, int64_t first, const Rope& value);
  Rope read(const Spot& spot, uint32_t width);
  void write(const Spot& spot, const Rope& value);
  void each_word(const Spot& spot, uint32_t width,
                 const std::function<void(Value, uint32_t, uint32_t, uint32_t, bool)>& visit);
  [[nodiscard]] bool is_same_in_all(const Spot& spot, Value address) const;
  Value read_word(const Spot& spot, Value address);
  void write_word(const Spot& spot, Value address, Value data, Value bits);
  Rope access_flat(const Step& step, const Rope* stored);
  Rope shifted_up(const Rope& value, uint32_t width, Value amount);

  // aggregates.cpp
  Value address_of(Old place, bool is_stored);
  std::vector<Value> layout_of(Type type);
  std::vector<Value> key_of(Type map, Old key);
  Rope flipped_if_signed(Type map, const Rope& key);
  void put(Value address, Old value);
  Value new_temporary();
  Value kept_copy(Value address);
  [[nodiscard]] bool is_used_at_once(uint32_t at) const;
  Rope access(uint32_t at);
  Rope access_heap(uint32_t at);
  Rope next_key(const Step& step);
  Value make(const Step& step);

  // lists.cpp
  [[nodiscard]] bool has_header(Old place) const;
  [[nodiscard]] const Home& home_of_list(Old list) const;
  Value header(Old list, Header part);
  void set_header(Old list, Header part, Value value);
  void with_heap_header(Old list, const std::function<void()>& act_on_heap);
  void rarely(Value condition, Old list, const std::function<void()>& act_on_heap);
  void make_room(Old list, Value count);
  Value element_of(Old list, Value index, bool is_stored);
  void insert(uint32_t at);
  void erase(uint32_t at);

  // operations.cpp
  const Rope& operator[](Old value) const { return values_[index_of(value)]; }
  Value word_of(Old value) { return b_.word_of((*this)[value]); }
  Rope as_rope(Value word, uint32_t width = 32) const { return b_.rope({&word, 1}, width); }
  Rope zeros(uint32_t width) { return b_.extract({}, 0, width); }
  std::vector<Value> long_of(const Rope& value) { return b_.words_of(b_.extract(value, 0, 64)); }
  Rope compute(const Step& step);
  Rope compute_real(const Step& step);
  Rope compute_text(const Step& step);
  Rope ask(const Step& step);
  Rope sign_extended(const Rope& a, uint32_t width);
  Rope negated_if(Value condition, const Rope& a);
  Value sign_of(const Rope& a) { return b_.mask_of(a.part(a.width() - 1, 1)); }
  Rope with_sign_flipped(const Rope& a);
  std::optional<uint64_t> constant_in(const Rope& a);
  Rope shift_right(const Rope& a, const Rope& amount);
  Rope divide(const Rope& a, const Rope& b, bool wants_remainder);
  Rope power(const Step& step);
  Value count_ones(const std::vector<Value>& words);
  Rope log2(const Rope& a);

  Linker& linker_;
  const Program& program_ = linker_.sequence.program;
  Homes& homes_ = linker_.homes;
  program::RoutineId id_;
  const Routine& routine_ = program_[id_];
  const std::vector<uint32_t> closers_;
  std::vector<uint32_t> uses_;

  words::WordBuilder b_;
  SlotCache cache_{b_, homes_};
  /// A value that is not Bits is the address of a handle.
  std::vector<Rope> values_;
  std::map<uint32_t, uint32_t> exit_slots_;
  Value lanes_ = 0;      ///< Those of the region.
  Value condition_ = 0;  ///< Within them.
  uint32_t writes_ = 0;  ///< Tells apart the reads that a write may lie between.
  program::Location location_ = 0;
};

}  // namespace verilane::lockstep
