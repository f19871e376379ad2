// The bins of a covergroup, worked out from its constants as IEEE 1800, 19.5 and 19.6 describe them.
#pragma once
#include "codegen/frontend/slang/bin_values.h"
#include "codegen/frontend/slang/design.h"

namespace verilane::lowering::bins {

/// One part of a transition, between two `=>`.
struct Stage {
  Values values;
  ast::CoverageBinSymbol::TransRangeList::RepeatKind repeat = ast::CoverageBinSymbol::TransRangeList::None;
  uint32_t least = 1;
  uint32_t most = 1;
};
using Transition = std::vector<Stage>;

/// It has values or transitions, unless it is the default.
struct Bin {
  std::string name;
  const ast::CoverageBinSymbol* source = nullptr;  ///< Null if it is automatic.
  Values values;
  std::vector<Transition> transitions;

  [[nodiscard]] const ast::Expression* guard() const {
    return source != nullptr ? source->getIffExpr() : nullptr;
  }
};

struct Options {
  uint32_t at_least = 1;
  uint32_t weight = 1;
  uint32_t type_weight = 1;
  uint32_t auto_bin_max = 64;
  bool retains_auto_bins = true;

  [[nodiscard]] uint32_t weight_if(bool merges_instances) const {
    return merges_instances ? type_weight : weight;
  }
};

struct Coverpoint {
  const ast::CoverpointSymbol* symbol = nullptr;
  std::string name;
  Options options;
  uint32_t width = 1;
  uint64_t sign = 0;      ///< The bit that is inverted.
  std::vector<Bin> bins;  ///< Those that count. None is empty once the excluded values are taken out.
  std::vector<Bin> illegal;
  std::vector<Bin> defaults;  ///< Illegal or not.
  Values excluded;            ///< Those of the ignored and the illegal bins.
};

/// Its *tuples* of bins are numbered with the last coverpoint counting fastest.
struct Cross {
  struct Selection {
    const ast::CoverageBinSymbol* source = nullptr;
    Bits tuples;
  };
  const ast::CoverCrossSymbol* symbol = nullptr;
  std::string name;
  Options options;
  std::vector<size_t> coverpoints;
  std::vector<Selection> bins;
  std::vector<Selection> illegal;
  std::vector<std::string> automatic;  ///< For each tuple: the name of its own bin, or empty.

  /// Its bins: one for each tuple, and then those that the source names.
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all = automatic;
    for (const Selection& bin : bins) all.emplace_back(bin.source->name);
    return all;
  }
};

struct Group {
  Options options;
  std::string instance;  ///< Its `option.name`, if that is constant.
  bool is_per_instance = false;
  bool merges_instances = false;
  std::vector<Coverpoint> coverpoints;
  std::vector<Cross> crosses;
};

/// `arguments` has the values of those that are constant. Bins that need any other are refused.
[[nodiscard]] Group read_group(Design& design, const ast::CovergroupType& type,
                               const std::map<const ast::ValueSymbol*, slang::ConstantValue>& arguments);

}  // namespace verilane::lowering::bins
