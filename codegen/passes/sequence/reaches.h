// What each routine of the source does, with all that it calls.
#pragma once
#include <map>

#include "codegen/ir/program/program.h"

namespace verilane::program {

/// Whether an instruction takes any time to run.
[[nodiscard]] constexpr bool does_work(Code code) {
  return code > Code::Text && !is_place(code) && code != Code::Block && code != Code::End &&
         code != Code::Load && code != Code::Extract && code != Code::Extend && code != Code::Concat;
}

/// Whether other processes may run before the next instruction.
[[nodiscard]] constexpr bool may_yield(Code code) { return code >= Code::Wait && code <= Code::Disable; }

struct Doings {
  uint64_t size = 0;
  bool has_lists = false;  ///< It adds to one.
  bool calls_itself = false;
  bool reaches_itself = false;  ///< Perhaps through a Spawn.
  bool waits = false;
  bool spawns = false;
  bool recurses = false;
  /// It may change the source's static variables, or do something that depends on who runs it. The routines
  /// that allocate and collect objects do not.
  bool is_personal = false;
};

class Reaches {
 public:
  explicit Reaches(const Program& program);

  const Doings& operator[](RoutineId id) const { return known_[index_of(id)]; }
  /// How many places call each routine, in this one and all that it calls.
  const std::map<RoutineId, uint32_t>& calls_under(RoutineId id);

 private:
  void add_callees(std::span<const uint32_t> members, bool is_circle);

  std::vector<std::vector<uint32_t>> callees_;  ///< With one entry for each Call.
  std::vector<Doings> known_;
  std::map<RoutineId, std::map<RoutineId, uint32_t>> calls_;
};

}  // namespace verilane::program
