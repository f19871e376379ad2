#include "codegen/passes/array/moves.h"

#include <bit>
#include <map>
#include <tuple>

#include "codegen/ir/graph/graph.h"

namespace verilane {

Moves find_moves(const std::vector<uint32_t>& copy_map, uint32_t word_bits) {
  Moves moves;
  for (size_t first = 0; first < copy_map.size(); first += word_bits) {
    std::map<uint32_t, uint64_t> targets;
    for (size_t k = first; k < std::min(first + word_bits, copy_map.size()); ++k)
      if (copy_map[k] != kNoCopy) targets[copy_map[k]] |= uint64_t{1} << (k - first);
    std::map<std::tuple<uint32_t, int64_t, uint64_t>, size_t> alike;
    for (const auto& [source, copies] : targets) {
      const int lowest = std::countr_zero(copies);
      const auto [entry, is_new] = alike.emplace(
          std::tuple(source / word_bits, int64_t{source} - lowest, copies >> lowest), moves.words.size());
      if (is_new) moves.words.insert(moves.words.end(), {source, 0, copies});
      moves.words[entry->second + 1] |= uint64_t{1} << (source - moves.words[entry->second]);
    }
    moves.starts.push_back(moves.words.size());
  }
  return moves;
}

}  // namespace verilane
