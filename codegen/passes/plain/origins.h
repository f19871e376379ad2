// Numbers the places where an x can begin, from 1.
#pragma once
#include <bit>
#include <unordered_map>

#include "codegen/passes/plain/reach.h"

namespace verilane::program {

class OriginTable {
 public:
  OriginTable(const Program& program, const Reach& reach, std::vector<UnknownOrigin>& origins);

  [[nodiscard]] Roles tags() const { return (std::bit_ceil(origins_.size() + 1) - 1) * kFirstTag; }
  [[nodiscard]] uint32_t of(VariableId variable) const { return find(index_of(variable)); }
  [[nodiscard]] uint32_t of(size_t routine, Value value) const {
    return find((routine + 1) << 32 | index_of(value));
  }

 private:
  void add(uint64_t key, const UnknownOrigin& origin);
  [[nodiscard]] uint32_t find(uint64_t key) const {
    const auto found = numbers_.find(key);
    return found == numbers_.end() ? 0 : found->second;
  }

  std::vector<UnknownOrigin>& origins_;
  std::map<std::tuple<UnknownOrigin::Kind, VariableId, Location>, uint32_t> shared_;
  std::unordered_map<uint64_t, uint32_t> numbers_;
};

}  // namespace verilane::program
