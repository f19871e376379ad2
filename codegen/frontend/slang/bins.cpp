#include "codegen/frontend/slang/bins.h"

namespace verilane::lowering::bins {
namespace {

using Source = ast::CoverageBinSymbol;
using Repeat = Source::TransRangeList;
using Wide = __int128;

constexpr uint64_t kMostBins = 1 << 16;
constexpr uint64_t kMostTried = 1 << 20;  ///< Values or tuples of them that a `with` is asked about.

/// slang gives a coverpoint of an enumeration the base type.
const ast::EnumType* enum_of(const Coverpoint& point) {
  for (const ast::Type* type :
       {&point.symbol->getType(), point.symbol->getCoverageExpr().unwrapImplicitConversions().type.get()})
    if (type->isEnum() && type->getBitWidth() == point.width)
      return &type->getCanonicalType().as<ast::EnumType>();
  return nullptr;
}

const ast::ValueSymbol* iterator_in(const ast::Expression& filter, std::string_view name) {
  const ast::ValueSymbol* found = nullptr;
  filter.visit(ast::makeVisitor([&](auto&, const ast::NamedValueExpression& use) {
    if (use.symbol.kind == SymbolKind::Iterator && use.symbol.name == name) found = &use.symbol;
  }));
  return found;
}

class GroupReader {
 public:
  GroupReader(Design& design, const ast::CovergroupType& type,
              const std::map<const ast::ValueSymbol*, slang::ConstantValue>& arguments)
      : design_(design), type_(type), arguments_(arguments) {}

  Group read() {
    const ast::CovergroupBodySymbol& body = type_.getBody();
    group_.options = options_of(body.options, {});
    for (const ast::CoverpointSymbol& symbol : body.membersOfType<ast::CoverpointSymbol>())
      add_coverpoint(symbol);
    for (const ast::CoverCrossSymbol& symbol : body.membersOfType<ast::CoverCrossSymbol>()) add_cross(symbol);
    return std::move(group_);
  }

 private:
  using Locals = std::map<const ast::ValueSymbol*, slang::ConstantValue>;

  [[nodiscard]] slang::ConstantValue try_evaluate(const ast::Expression& expression,
                                                  const Locals& more = {}) const {
    ast::EvalContext context(ast::ASTContext(type_.getBody(), ast::LookupLocation::max),
                             ast::EvalFlags::SpecparamsAllowed);
    context.pushEmptyFrame();
    for (const Locals* locals : {&arguments_, &more})
      for (const auto& [symbol, value] : *locals)
        if (symbol != nullptr) context.createLocal(symbol, value);
    return expression.eval(context);
  }

  [[nodiscard]] slang::ConstantValue evaluate(const ast::Expression& expression,
                                              const Locals& more = {}) const {
    design_.look_at(expression.sourceRange.start());
    slang::ConstantValue value = try_evaluate(expression, more);
    if (!value)
      design_.refuse("a bin or a coverage option that depends on a variable",
                     "use parameters, or give `new` constants");
    return value;
  }

  [[nodiscard]] uint32_t count_of(const ast::Expression& expression) const {
    const std::optional<uint32_t> count = evaluate(expression).convertToInt().integer().as<uint32_t>();
    if (!count) design_.fail("verilog-error", "this must be a count");
    return *count;
  }

  void require_few(Wide count) const {
    if (count > kMostBins) design_.fail("too-large", fmt::format("this makes more than {} bins", kMostBins));
  }

  /// The others, such as `goal` and `comment`, have no bearing on what is counted.
  Options options_of(std::span<const ast::CoverageOptionSetter> setters, Options options) {
    options.weight = options.type_weight = 1;
    for (const ast::CoverageOptionSetter& setter : setters) {
      const std::string_view name = setter.getName();
      const ast::Expression& value = setter.getExpression().as<ast::AssignmentExpression>().right();
      if (name == "at_least") options.at_least = std::max(count_of(value), 1U);
      if (name == "weight") (setter.isTypeOption() ? options.type_weight : options.weight) = count_of(value);
      if (name == "auto_bin_max") options.auto_bin_max = std::max(count_of(value), 1U);
      if (name == "cross_retain_auto_bins") options.retains_auto_bins = count_of(value) != 0;
      if (name == "per_instance") group_.is_per_instance = count_of(value) != 0;
      if (name == "merge_instances") group_.merges_instances = count_of(value) != 0;
      if (const slang::ConstantValue text = name == "name" ? try_evaluate(value) : nullptr)
        group_.instance = text.convertToStr().str();
      if ((name == "strobe" || name == "distribute_first") && count_of(value) != 0)
        design_.refuse(fmt::format("the coverage option '{}'", name));
      if (name == "get_inst_coverage" && count_of(value) != 0) tells_instances_ = true;
      if (tells_instances_ && group_.merges_instances)
        design_.refuse("get_inst_coverage together with merge_instances");
    }
    return options;
  }

  // Values.

  /// Its place in the order of the coverpoint's values. It may lie outside them.
  [[nodiscard]] Wide place_of(const Coverpoint& point, const slang::ConstantValue& given) const {
    constexpr slang::bitwidth_t kBits = 66;
    if (!given.isInteger() || given.integer().hasUnknown())
      design_.refuse("a bin's value that is real, or has x or z");
    const slang::SVInt& value = given.integer();
    const bool is_negative = value.isSigned() && value.isNegative();
    if ((is_negative ? value.getMinRepresentedBits() : value.getActiveBits()) >= kBits)
      return (is_negative ? -1 : 1) * (Wide{1} << kBits);
    const slang::SVInt wide = value.resize(128);
    const auto number =
        static_cast<Wide>(static_cast<unsigned __int128>(wide.getRawPtr()[1]) << 64 | wide.getRawPtr()[0]);
    if (!value.isSigned() && number <= low_mask(point.width))
      return static_cast<uint64_t>(number) ^ point.sign;
    return number + point.sign;
  }

  [[nodiscard]] Values::Pattern pattern_of(const Coverpoint& point, const slang::SVInt& value) const {
    const Constant given = constant_of(value.resize(point.width));
    const uint64_t care = ~(given.x.resized(64) | given.z.resized(64)).low_word();
    return {care, (given.value.low_word() ^ point.sign) & care};
  }

  void warn_of_outsider() const {
    design_.warn("coverage-ignored", "the coverpoint cannot have this value, so it is in no bin");
  }

  void add_value(Values& values, const Coverpoint& point, const slang::ConstantValue& value,
                 bool is_wildcard) const {
    if (value.isContainer()) {
      for (const slang::ConstantValue& element : value) add_value(values, point, element, is_wildcard);
    } else if (is_wildcard && value.isInteger() && value.integer().hasUnknown()) {
      const Bits ones = constant_of(value.integer()).value;
      if (ones.significant_bits() > point.width && !value.integer().isSigned()) return warn_of_outsider();
      values.patterns.push_back(pattern_of(point, value.integer()));
    } else if (const Wide place = place_of(point, value); place >= 0 && place <= low_mask(point.width)) {
      values.ranges.push_back({static_cast<uint64_t>(place), static_cast<uint64_t>(place)});
    } else {
      warn_of_outsider();
    }
  }

  /// What lies outside the coverpoint's type is left out.
  [[nodiscard]] Values values_of(const Coverpoint& point, std::span<const ast::Expression* const> items,
                                 bool is_wildcard) const {
    Values values;
    for (const ast::Expression* item : items) {
      const auto* range = item->unwrapImplicitConversions().as_if<ast::ValueRangeExpression>();
      if (range == nullptr) {
        add_value(values, point, evaluate(item->unwrapImplicitConversions()), is_wildcard);
        continue;
      }
      if (range->rangeKind != ast::ValueRangeKind::Simple) design_.refuse("a range with a tolerance");
      const auto end = [&](const ast::Expression& given, Wide open) {
        const ast::Expression& bound = given.unwrapImplicitConversions();
        return bound.type->isUnbounded() ? open : place_of(point, evaluate(bound));
      };
      const Wide low = std::max<Wide>(end(range->left(), 0), 0);
      const Wide high = std::min<Wide>(end(range->right(), low_mask(point.width)), low_mask(point.width));
      if (low <= high) values.ranges.push_back({static_cast<uint64_t>(low), static_cast<uint64_t>(high)});
      if (low > high) warn_of_outsider();
    }
    return values;
  }

  [[nodiscard]] static slang::SVInt value_at(const Coverpoint& point, uint64_t place) {
    return {point.width, place ^ point.sign, point.sign != 0};
  }

  [[nodiscard]] static std::string text_of(const Coverpoint& point, uint64_t place) {
    if (const auto* names = enum_of(point))
      for (const ast::EnumValueSymbol& named : names->values())
        if (exactlyEqual(named.getValue().integer(), value_at(point, place))) return std::string(named.name);
    return point.sign != 0 ? std::to_string(static_cast<int64_t>(place - point.sign)) : std::to_string(place);
  }

  /// In the source's order, and as often as it names each.
  [[nodiscard]] std::vector<uint64_t> listed(const Values& values, uint64_t most) const {
    std::vector<uint64_t> all;
    const auto add = [&](const Values& item) {
      for (auto value = next_in(item, 0); value;
           value = *value == UINT64_MAX ? std::nullopt : next_in(item, *value + 1)) {
        if (all.size() == most)
          design_.fail("too-large", fmt::format("this takes more than {} values one by one", most));
        all.push_back(*value);
      }
    };
    for (const Values::Range& range : values.ranges) add({{range}});
    for (const Values::Pattern& pattern : values.patterns) add({{}, {pattern}});
    return all;
  }

  [[nodiscard]] Values values_of(const Coverpoint& point, const Source& source) const {
    Values values = values_of(point, source.getValues(), source.isWildcard);
    if (const ast::Expression* set = source.getSetCoverageExpr())
      add_value(values, point, evaluate(*set), source.isWildcard);
    const ast::Expression* filter = source.getWithExpr();
    if (filter == nullptr) return values;
    const ast::ValueSymbol* item = iterator_in(*filter, "item");
    Values kept;
    for (const uint64_t value :
         listed(source.getValues().empty() ? Values{{{0, low_mask(point.width)}}} : values, kMostTried))
      if (evaluate(*filter, {{item, value_at(point, value)}}).isTrue()) append(kept, value);
    return kept;
  }

  /// Each gets as many as the others, and the last the rest.
  [[nodiscard]] std::vector<Values> shared_out(const Values& given, uint64_t bins) const {
    Values values = given.patterns.empty() ? given : Values();
    for (const uint64_t value : given.patterns.empty() ? std::vector<uint64_t>() : listed(given, kMostTried))
      append(values, value);
    Wide total = 0;
    for (const auto& [low, high] : values.ranges) total += Wide{high - low} + 1;
    require_few(bins);
    const Wide each = std::max<Wide>(total / bins, 1);
    std::vector<Values> shares(bins);
    for (Wide done = 0; const Values::Range& range : values.ranges)
      for (Wide low = range.low; low <= range.high;) {
        const Wide share = std::min<Wide>(done / each, bins - 1);
        const Wide count = std::min(range.high - low + 1, share == bins - 1 ? total : each - done % each);
        shares[static_cast<size_t>(share)].ranges.push_back(
            {static_cast<uint64_t>(low), static_cast<uint64_t>(low + count - 1)});
        low += count;
        done += count;
      }
    return shares;
  }

  // Transitions.

  [[nodiscard]] std::vector<Transition> transitions_of(const Coverpoint& point, const Source& source) const {
    std::vector<Transition> transitions;
    for (const Source::TransSet& set : source.getTransList()) {
      Transition& transition = transitions.emplace_back();
      for (const Repeat& given : set) {
        Stage& stage =
            transition.emplace_back(values_of(point, given.items, source.isWildcard), given.repeatKind);
        if (given.repeatFrom != nullptr) stage.least = stage.most = count_of(*given.repeatFrom);
        if (given.repeatTo != nullptr) stage.most = count_of(*given.repeatTo);
        if (stage.least == 0 || stage.most < stage.least)
          design_.fail("verilog-error", "a transition repeats at least once");
        require_few(Wide{stage.most} * 64);
      }
    }
    return transitions;
  }

  /// The runs of single values that they stand for.
  [[nodiscard]] std::vector<std::vector<uint64_t>> runs_of(std::span<const Transition> transitions) const {
    std::vector<std::vector<uint64_t>> all;
    for (const Transition& transition : transitions) {
      std::vector<std::vector<uint64_t>> runs(1);
      for (const Stage& stage : transition) {
        if (stage.repeat > Repeat::Consecutive)
          design_.refuse("a transition of no fixed length in an array of bins, or beside an excluded one");
        std::vector<std::vector<uint64_t>> ended;
        for (uint32_t count = 1; count <= stage.most; ++count) {
          const std::vector<uint64_t> values = listed(stage.values, kMostBins);
          require_few(Wide{runs.size()} * values.size() * 16);
          for (const std::vector<uint64_t>& run : std::exchange(runs, {}))
            for (const uint64_t value : values) runs.emplace_back(run).push_back(value);
          if (count >= stage.least) ended.insert(ended.end(), runs.begin(), runs.end());
        }
        runs = std::move(ended);
      }
      all.insert(all.end(), runs.begin(), runs.end());
    }
    return all;
  }

  void add_transitions(Coverpoint& point, const Source& source, std::span<const Transition> excluded) const {
    std::vector<Transition> transitions = transitions_of(point, source);
    const auto is_named = [&](const Stage& stage) {
      return std::ranges::any_of(transitions | std::views::join,
                                 [&](const Stage& own) { return intersects(own.values, stage.values); });
    };
    const auto may_lie_inside = [&](const Transition& other) { return std::ranges::all_of(other, is_named); };
    if (!source.isArray && std::ranges::none_of(excluded, may_lie_inside))
      return point.bins.push_back({std::string(source.name), &source, {}, std::move(transitions)});
    const std::vector<std::vector<uint64_t>> excluded_runs = runs_of(excluded);
    Bin whole{std::string(source.name), &source};
    for (const std::vector<uint64_t>& run : runs_of(transitions)) {
      if (std::ranges::any_of(excluded_runs,
                              [&](const auto& part) { return !std::ranges::search(run, part).empty(); }))
        continue;
      std::string name;
      Transition transition;
      for (const uint64_t value : run) {
        name += (name.empty() ? "" : "=>") + text_of(point, value);
        transition.push_back({only(value)});
      }
      if (source.isArray)
        point.bins.push_back({fmt::format("{}[{}]", source.name, name), &source, {}, {transition}});
      if (!source.isArray) whole.transitions.push_back(std::move(transition));
    }
    if (!whole.transitions.empty()) point.bins.push_back(std::move(whole));
  }

  // Coverpoints.

  void add_value_bins(Coverpoint& point, const Source& source) const {
    const Values values = values_of(point, source);
    if (!source.isArray) return point.bins.push_back({std::string(source.name), &source, values});
    if (const ast::Expression* count = source.getNumberOfBinsExpr()) {
      for (size_t i = 0; Values & share : shared_out(values, std::max(count_of(*count), 1U)))
        point.bins.push_back({fmt::format("{}[{}]", source.name, i++), &source, std::move(share)});
      return;
    }
    const std::vector<uint64_t> all = listed(values, kMostBins);
    for (const uint64_t value : std::set(all.begin(), all.end()))
      point.bins.push_back({fmt::format("{}[{}]", source.name, text_of(point, value)), &source, only(value)});
  }

  void add_automatic_bins(Coverpoint& point) const {
    std::vector<Values> shares;
    if (const auto* names = enum_of(point)) {
      for (const ast::EnumValueSymbol& named : names->values())
        if (!named.getValue().integer().hasUnknown())
          add_value(shares.emplace_back(), point, named.getValue(), false);
    } else {
      shares = shared_out({{{0, low_mask(point.width)}}},
                          std::min<uint64_t>(point.options.auto_bin_max - 1, low_mask(point.width)) + 1);
    }
    for (Values& share : shares) {
      const auto [low, high] = share.ranges.at(0);
      point.bins.push_back(
          {fmt::format("auto[{}{}]", text_of(point, low), low == high ? "" : ":" + text_of(point, high)),
           nullptr, std::move(share)});
    }
  }

  /// Returns the transitions among them.
  std::vector<Transition> add_exclusions(Coverpoint& point) const {
    std::vector<Transition> transitions;
    for (const Source& source : point.symbol->membersOfType<Source>()) {
      design_.look_at(source.location);
      if (source.isDefaultSequence && source.binsKind == Source::IllegalBins)
        design_.refuse("an illegal default sequence");
      if (source.isDefaultSequence)
        design_.warn("coverage-ignored", "a bin for the default sequence is not counted");
      if (source.isDefault && source.isArray && source.binsKind == Source::Bins)
        design_.warn("coverage-ignored", "an array of default bins is counted as one bin");
      if (source.isDefault && !source.isDefaultSequence)
        point.defaults.push_back({std::string(source.name), &source});
      if (source.binsKind == Source::Bins || source.isDefault || source.isDefaultSequence) continue;
      const Bin bin{std::string(source.name), &source, values_of(point, source),
                    transitions_of(point, source)};
      std::ranges::copy(bin.values.ranges, std::back_inserter(point.excluded.ranges));
      std::ranges::copy(bin.values.patterns, std::back_inserter(point.excluded.patterns));
      std::ranges::copy(bin.transitions, std::back_inserter(transitions));
      if (source.binsKind == Source::IllegalBins) point.illegal.push_back(bin);
    }
    return transitions;
  }

  size_t add_coverpoint(const ast::CoverpointSymbol& symbol) {
    const auto known = std::ranges::find(group_.coverpoints, &symbol, &Coverpoint::symbol);
    if (known != group_.coverpoints.end()) return known - group_.coverpoints.begin();
    design_.look_at(symbol.location);
    const ast::Type& type = symbol.getType();
    if (!type.isIntegral() || type.getBitWidth() > 64)
      design_.refuse("a coverpoint that is real, or has more than 64 bits");
    Coverpoint point{.symbol = &symbol,
                     .name = symbol.name.empty() ? fmt::format("coverpoint{}", group_.coverpoints.size())
                                                 : std::string(symbol.name),
                     .options = options_of(symbol.options, group_.options),
                     .width = type.getBitWidth(),
                     .sign = type.isSigned() ? uint64_t{1} << (type.getBitWidth() - 1) : 0};
    const std::vector<Transition> excluded = add_exclusions(point);
    bool has_own = false;
    for (const Source& source : symbol.membersOfType<Source>()) {
      design_.look_at(source.location);
      has_own = has_own || source.binsKind == Source::Bins;
      if (source.binsKind != Source::Bins || source.isDefault || source.isDefaultSequence) continue;
      source.getTransList().empty() ? add_value_bins(point, source)
                                    : add_transitions(point, source, excluded);
      require_few(point.bins.size());
    }
    if (!has_own) add_automatic_bins(point);
    std::erase_if(point.bins, [&](const Bin& bin) {
      return bin.transitions.empty() && covers(point.excluded, bin.values);
    });
    group_.coverpoints.push_back(std::move(point));
    return group_.coverpoints.size() - 1;
  }

  // Crosses.

  [[nodiscard]] std::vector<const Bin*> bins_in(const Cross& cross, size_t tuple) const {
    std::vector<const Bin*> chosen(cross.coverpoints.size());
    for (size_t i = chosen.size(); i-- > 0;) {
      const std::vector<Bin>& all = group_.coverpoints[cross.coverpoints[i]].bins;
      chosen[i] = &all[tuple % all.size()];
      tuple /= all.size();
    }
    return chosen;
  }

  [[nodiscard]] Bits tuples_where(const Cross& cross,
                                  const std::function<bool(std::span<const Bin* const>)>& holds) const {
    Bits tuples(cross.automatic.size());
    for (size_t tuple = 0; tuple < tuples.width(); ++tuple)
      tuples.set_bit(tuple, holds(bins_in(cross, tuple)));
    return tuples;
  }

  [[nodiscard]] Bits select(const Cross& cross, const ast::ConditionBinsSelectExpr& condition) const {
    const bool names_bin = condition.target.kind == SymbolKind::CoverageBin;
    const ast::Symbol* owner = names_bin ? &condition.target.getParentScope()->asSymbol() : &condition.target;
    const size_t position = std::ranges::find(cross.symbol->targets, owner) - cross.symbol->targets.begin();
    if (position == cross.coverpoints.size())
      design_.fail("verilog-error", "this coverpoint is not in the cross");
    const Values wanted =
        values_of(group_.coverpoints[cross.coverpoints[position]], condition.intersects, false);
    return tuples_where(cross, [&](std::span<const Bin* const> chosen) {
      const Bin& bin = *chosen[position];
      const auto ends_there = [&](const Transition& each) { return intersects(each.back().values, wanted); };
      return (!names_bin || bin.source == &condition.target) &&
             (condition.intersects.empty() || intersects(bin.values, wanted) ||
              std::ranges::any_of(bin.transitions, ends_there));
    });
  }

  [[nodiscard]] Bits select(const Cross& cross, const ast::BinSelectWithFilterExpr& with) const {
    const bool needs_all =
        with.matchesExpr != nullptr && with.matchesExpr->unwrapImplicitConversions().type->isUnbounded();
    const uint64_t needed = with.matchesExpr == nullptr || needs_all ? 1 : count_of(*with.matchesExpr);
    uint64_t tried = 0;
    return select(cross, with.expr) & tuples_where(cross, [&](std::span<const Bin* const> chosen) {
             std::array<uint64_t, 2> answers{};
             Locals values;
             const std::function<void(size_t)> try_from = [&](size_t i) {
               if (i == chosen.size()) {
                 if (++tried > kMostTried)
                   design_.fail("too-large",
                                fmt::format("this tries more than {} tuples of values", kMostTried));
                 ++answers.at(evaluate(with.filter, values).isTrue() ? 1 : 0);
                 return;
               }
               const Coverpoint& point = group_.coverpoints[cross.coverpoints[i]];
               if (!chosen[i]->transitions.empty()) design_.refuse("`with` on a cross of transitions");
               for (const uint64_t value : listed(chosen[i]->values, kMostTried)) {
                 values[iterator_in(with.filter, point.symbol->name)] = value_at(point, value);
                 if (!intersects(only(value), point.excluded) &&
                     (needs_all ? answers[0] == 0 : answers[1] < needed))
                   try_from(i + 1);
               }
             };
             try_from(0);
             return needs_all ? answers[0] == 0 : answers[1] >= needed;
           });
  }

  [[nodiscard]] Bits select(const Cross& cross, const ast::BinsSelectExpr& expression) const {
    if (const auto* condition = expression.as_if<ast::ConditionBinsSelectExpr>())
      return select(cross, *condition);
    if (const auto* with = expression.as_if<ast::BinSelectWithFilterExpr>()) return select(cross, *with);
    if (const auto* negation = expression.as_if<ast::UnaryBinsSelectExpr>())
      return ~select(cross, negation->expr);
    if (const auto* both = expression.as_if<ast::BinaryBinsSelectExpr>()) {
      const Bits left = select(cross, both->left);
      return both->op == ast::BinaryBinsSelectExpr::And ? left & select(cross, both->right)
                                                        : left | select(cross, both->right);
    }
    if (expression.kind != ast::BinsSelectExprKind::CrossId)
      design_.refuse("a cross bin that an expression lists");
    return Bits::ones(cross.automatic.size());
  }

  void add_cross(const ast::CoverCrossSymbol& symbol) {
    Cross cross{&symbol, std::string(symbol.name), options_of(symbol.options, group_.options)};
    Wide tuples = 1;
    for (const ast::CoverpointSymbol* target : symbol.targets) {
      const Coverpoint& point = group_.coverpoints[cross.coverpoints.emplace_back(add_coverpoint(*target))];
      if (symbol.name.empty()) cross.name += (cross.name.empty() ? "" : "_x_") + point.name;
      design_.look_at(symbol.location);
      require_few(tuples *= point.bins.size());
    }
    if (tuples == 0) return;
    cross.automatic.resize(static_cast<size_t>(tuples));
    Bits excluded(cross.automatic.size());
    Bits taken = excluded;
    for (const ast::CoverCrossBodySymbol& body : symbol.membersOfType<ast::CoverCrossBodySymbol>())
      for (const Source& source : body.membersOfType<Source>()) {
        design_.look_at(source.location);
        const Bits chosen = select(cross, *source.getCrossSelectExpr());
        taken = taken | chosen;
        if (source.binsKind != Source::Bins) excluded = excluded | chosen;
        if (source.binsKind != Source::IgnoreBins)
          (source.binsKind == Source::Bins ? cross.bins : cross.illegal).push_back({&source, chosen});
      }
    for (Cross::Selection& bin : cross.bins) bin.tuples = bin.tuples & ~excluded;
    std::erase_if(cross.bins, [](const Cross::Selection& bin) { return bin.tuples.is_zero(); });
    const bool has_automatic = cross.options.retains_auto_bins || cross.bins.empty();
    for (size_t tuple = 0; tuple < taken.width() && has_automatic; ++tuple) {
      if (taken.bit(tuple)) continue;
      std::string& name = cross.automatic[tuple];
      for (const Bin* bin : bins_in(cross, tuple)) name += (name.empty() ? "<" : ",") + bin->name;
      name += '>';
    }
    group_.crosses.push_back(std::move(cross));
  }

  Design& design_;
  const ast::CovergroupType& type_;
  const Locals& arguments_;
  Group group_;
  bool tells_instances_ = false;
};

}  // namespace

Group read_group(Design& design, const ast::CovergroupType& type,
                 const std::map<const ast::ValueSymbol*, slang::ConstantValue>& arguments) {
  return GroupReader(design, type, arguments).read();
}

}  // namespace verilane::lowering::bins
