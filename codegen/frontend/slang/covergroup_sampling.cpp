// The code that finds which bins one sample of a covergroup hits, and counts them.
#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/covergroups.h"

namespace verilane::lowering {

class Covergroups::Sampling {
 public:
  Sampling(Covergroups& groups, Site& site, Body& body, Value instance)
      : groups_(groups), site_(site), body_(body), b_(body.builder()), instance_(instance) {}

  void run() {
    for (const bins::Coverpoint& point : site_.group.coverpoints) sample(point);
    for (const bins::Cross& cross : site_.group.crosses) sample(cross);
  }

 private:
  /// Of some bins that exclude each other: whether one is hit, and its number.
  struct Hit {
    Value holds = Value::None;
    Value index = Value::None;
  };
  /// A coverpoint or a cross.
  struct Item {
    std::string name;
    bins::Options options;
    uint32_t bins = 0;
    int64_t mark = 0;
  };
  /// A coverpoint's value, and whether it is taken and has no x or z.
  struct Sample {
    Value value = Value::None;
    Value is_taken = Value::None;
    Value is_known = Value::None;
  };
  /// Ranges by their low ends, each with its high end and its bin.
  using Layer = std::map<uint64_t, std::pair<uint64_t, uint32_t>>;

  Value both(Value a, Value b) { return body_.compute(Code::And, a, b); }
  Value either(Value a, Value b) { return body_.compute(Code::Or, a, b); }
  Value guard(const ast::Expression* condition) {
    return condition == nullptr ? b_.constant(1, 1) : body_.known(body_.truth(*condition));
  }
  void look_at(const ast::Symbol& symbol) {
    groups_.design_.look_at(symbol.location);
    b_.set_location(groups_.design_.location());
  }

  Value is_in(Value value, bins::Values::Range range) {
    const auto number = [&](uint64_t given) { return b_.constant(b_.width(value), given); };
    if (range.low == range.high) return b_.binary(Code::Eq, value, number(range.low));
    return b_.invert(b_.binary(Code::Less, number(range.high - range.low),
                               b_.binary(Code::Sub, value, number(range.low))));
  }

  Value is_in(Value value, const bins::Values& values) {
    Value holds = b_.constant(1, 0);
    for (const bins::Values::Range& range : values.ranges) holds = either(holds, is_in(value, range));
    for (const auto& [care, bits] : values.patterns)
      holds = either(holds, b_.binary(Code::Eq, both(value, b_.constant(b_.width(value), care)),
                                      b_.constant(b_.width(value), bits)));
    return holds;
  }

  /// Keeps a bit for each place in its transitions, which says that the samples so far lead there.
  Value completes(const bins::Bin& bin, const Sample& sample) {
    using Repeat = ast::CoverageBinSymbol::TransRangeList;
    struct Place {
      Value matches;
      std::vector<uint32_t> after;  ///< Empty where a transition begins.
    };
    std::vector<Place> places;
    std::vector<uint32_t> all_ends;
    for (const bins::Transition& transition : bin.transitions) {
      std::vector<uint32_t> ends;
      for (const bins::Stage& stage : transition) {
        const Value matches = both(sample.is_known, is_in(sample.value, stage.values));
        const auto allow_gap = [&](std::vector<uint32_t>& before) {
          before.push_back(places.size());
          places.push_back({b_.invert(matches), before});
        };
        std::vector<uint32_t> before = std::exchange(ends, {});
        for (uint32_t count = 1; count <= stage.most; ++count) {
          if (stage.repeat > Repeat::Consecutive && !before.empty()) allow_gap(before);
          places.push_back({matches, before});
          before = {static_cast<uint32_t>(places.size() - 1)};
          if (count >= stage.least) ends.push_back(before[0]);
        }
        if (stage.repeat == Repeat::Nonconsecutive && &stage != &transition.back()) allow_gap(ends);
      }
      all_ends.insert(all_ends.end(), ends.begin(), ends.end());
    }
    const Value history = groups_.field(b_, site_, instance_, fmt::format("history{}", histories_++),
                                        Type::bits(places.size()));
    const Value before = b_.load(history);
    std::vector<Value> now;
    for (const Place& place : places) {
      Value is_next = b_.constant(1, place.after.empty() ? 1 : 0);
      for (const uint32_t earlier : place.after) is_next = either(is_next, b_.extract(before, earlier, 1));
      now.push_back(both(place.matches, is_next));
    }
    b_.when(sample.is_taken, [&] { b_.store(history, b_.concat(now)); });
    Value holds = b_.constant(1, 0);
    for (const uint32_t end : all_ends) holds = either(holds, now[end]);
    return holds;
  }

  /// Neighbouring bins of one size take one test and one division.
  Hit hit_in(const Layer& layer, Value value) {
    Hit hit{b_.constant(1, 0), Value::None};
    for (auto first = layer.begin(), end = first; first != layer.end(); first = end) {
      const uint64_t size = first->second.first - first->first + 1;
      auto last = end++;
      while (end != layer.end() && end->first == last->second.first + 1 &&
             end->second.first - end->first + 1 == size && end->second.second == last->second.second + 1)
        last = end++;
      Value index = b_.constant(32, first->second.second);
      if (last != first) {
        const Value offset = b_.binary(Code::Sub, value, b_.constant(b_.width(value), first->first));
        const Value count = std::has_single_bit(size)
                                ? b_.binary(Code::Shr, offset, b_.integer(std::countr_zero(size)))
                                : b_.binary(Code::Div, offset, b_.constant(b_.width(value), size));
        index = b_.binary(Code::Add, index, b_.resize(count, 32));
      }
      const Value holds = is_in(value, {first->first, last->second.first});
      hit = {either(hit.holds, holds), hit.index == Value::None ? index : b_.mux(holds, index, hit.index)};
    }
    return hit;
  }

  /// Adds the bin if none of its ranges overlaps another.
  static bool fits(Layer& layer, const bins::Bin& bin, uint32_t number) {
    for (size_t done = 0; const auto& [low, high] : bin.values.ranges) {
      const auto above = layer.upper_bound(high);
      if (above != layer.begin() && std::prev(above)->second.first >= low) {
        while (done > 0) layer.erase(bin.values.ranges[--done].low);
        return false;
      }
      layer[low] = {high, number};
      ++done;
    }
    return true;
  }

  /// Also says whether the value is in any bin, whatever its guard.
  std::vector<Hit> hits_of(const bins::Coverpoint& point, const Sample& sample, Value is_counted,
                           Value& is_in_any) {
    std::vector<Hit> hits;
    std::vector<std::pair<const ast::Expression*, Layer>> layers;
    const auto add = [&](Hit hit, const ast::Expression* condition) {
      is_in_any = either(is_in_any, hit.holds);
      hits.push_back({both(both(is_counted, hit.holds), guard(condition)), hit.index});
    };
    for (uint32_t number = 0; number < point.bins.size(); ++number) {
      const bins::Bin& bin = point.bins[number];
      if (!bin.transitions.empty()) {
        hits.push_back({both(both(completes(bin, sample), sample.is_taken), guard(bin.guard())),
                        b_.constant(32, number)});
        continue;
      }
      const auto takes_it = [&](auto& layer) {
        return layer.first == bin.guard() && fits(layer.second, bin, number);
      };
      if (bin.values.patterns.empty() &&
          (std::ranges::any_of(layers, takes_it) || takes_it(layers.emplace_back(bin.guard(), Layer()))))
        continue;
      add({is_in(sample.value, bin.values), b_.constant(32, number)}, bin.guard());
    }
    for (const auto& [condition, layer] : layers)
      if (!layer.empty()) add(hit_in(layer, sample.value), condition);
    return hits;
  }

  /// What has no weight is in no total.
  [[nodiscard]] uint64_t goal_of(const bins::Options& options) const {
    return options.weight_if(site_.group.merges_instances) == 0 ? 0 : options.at_least;
  }

  int64_t add_mark(const std::string& item, std::span<const std::string> names, uint64_t goal,
                   slang::SourceLocation where) {
    Point point{.kind = Point::Kind::Bin, .goal = goal};
    for (const std::string& name : names)
      point.name += (&name == names.data() ? "" : "\n") +
                    (name.empty() ? "" : fmt::format("{}.{}.{}", site_.name, item, name));
    return groups_.design_.marks().add(std::move(point), where);
  }

  void count(const Item& item, Hit hit) {
    Marks::put(b_, item.mark, {hit.holds, hit.index});
    if (!groups_.is_called(site_, "coverage")) return;
    b_.when(hit.holds, [&] {
      const Value counts =
          groups_.tally_field(b_, site_, instance_, "counts." + item.name, Type::bits(32 * item.bins));
      const Value own = b_.add(Code::Index, kInt, {counts, hit.index}, 0, 32);
      const Value before = body_.known(b_.load(own));
      b_.when(b_.binary(Code::Less, before, b_.constant(32, item.options.at_least)),
              [&] { b_.store(own, body_.plus(before, 1)); });
      b_.when(b_.binary(Code::Eq, before, b_.constant(32, item.options.at_least - 1)), [&] {
        const Value covered = groups_.tally_field(b_, site_, instance_, "covered." + item.name, kInt);
        b_.store(covered, body_.plus(b_.load(covered), 1));
      });
    });
  }

  void forbid(Value is_hit, const std::string& item, const ast::CoverageBinSymbol& bin) {
    look_at(bin);
    b_.when(both(is_hit, guard(bin.getIffExpr())), [&] {
      b_.act(Code::Report,
             {b_.text(fmt::format("the illegal bin {}.{}.{} was hit", site_.name, item, bin.name))},
             static_cast<int64_t>(ReportKind::Error));
    });
  }

  void sample(const bins::Coverpoint& point) {
    const ast::CoverpointSymbol& symbol = *point.symbol;
    look_at(symbol);
    const auto evaluate = [&] { return body_.value_as(symbol.getCoverageExpr(), symbol.getType()); };
    Sample sample{.is_taken = guard(symbol.getIffExpr())};
    const Value given = symbol.getIffExpr() == nullptr
                            ? evaluate()
                            : body_.only_if(sample.is_taken, Type::bits(point.width), evaluate);
    sample.is_known =
        symbol.getType().isFourState() ? body_.known(b_.binary(Code::Eq, given, given)) : b_.constant(1, 1);
    sample.value = b_.binary(Code::Xor, body_.known(given), b_.constant(point.width, point.sign));
    const Value is_valid = both(sample.is_taken, sample.is_known);
    const Value is_counted = both(is_valid, b_.invert(is_in(sample.value, point.excluded)));

    Value is_in_any = b_.constant(1, 0);
    std::vector<std::string> names;
    for (const bins::Bin& bin : point.bins) names.push_back(bin.name);
    const Item item{point.name, point.options, static_cast<uint32_t>(names.size()),
                    add_mark(point.name, names, goal_of(point.options), symbol.location)};
    for (const Hit& hit : hits_.emplace_back(hits_of(point, sample, is_counted, is_in_any))) count(item, hit);
    for (const bins::Bin& bin : point.illegal)
      forbid(bin.transitions.empty() ? both(is_valid, is_in(sample.value, bin.values))
                                     : both(completes(bin, sample), sample.is_taken),
             point.name, *bin.source);
    for (const bins::Bin& bin : point.defaults) {
      const Value is_hit = both(is_counted, b_.invert(is_in_any));
      look_at(*bin.source);
      if (bin.source->binsKind == ast::CoverageBinSymbol::IllegalBins)
        forbid(is_hit, point.name, *bin.source);
      if (bin.source->binsKind == ast::CoverageBinSymbol::Bins)
        Marks::put(b_, add_mark(point.name, {&bin.name, 1}, 0, bin.source->location),
                   {both(is_hit, guard(bin.guard()))});
    }
  }

  Value is_among(const std::vector<Hit>& hits, const Bits& tuples) {
    const VariableId table = groups_.design_.add_hidden("$table", *site_.type, Type::bits(tuples.width()));
    groups_.design_.program().variables[index_of(table)].initial = b_.tables().constant({tuples});
    Value holds = b_.constant(1, 0);
    for (const Hit& hit : hits)
      holds = either(holds, both(hit.holds, body_.known(b_.load(b_.add(
                                                Code::Index, kBit, {b_.variable(table), hit.index}, 0, 1)))));
    return holds;
  }

  void sample(const bins::Cross& cross) {
    constexpr size_t kMostHits = 4096;
    look_at(*cross.symbol);
    std::vector<Hit> hits = {{guard(cross.symbol->getIffExpr()), b_.integer(0)}};
    for (const size_t point : cross.coverpoints) {
      const Value bins = b_.constant(32, site_.group.coverpoints[point].bins.size());
      if (hits.size() * hits_[point].size() > kMostHits)
        groups_.design_.fail("too-large",
                             fmt::format("one sample could hit more than {} bins of this cross", kMostHits));
      for (const Hit& first : std::exchange(hits, {}))
        for (const Hit& next : hits_[point])
          hits.push_back({both(first.holds, next.holds),
                          body_.compute(Code::Add, body_.compute(Code::Mul, first.index, bins), next.index)});
    }
    const std::vector<std::string> names = cross.names();
    const Item item{cross.name, cross.options, static_cast<uint32_t>(names.size()),
                    add_mark(cross.name, names, goal_of(cross.options), cross.symbol->location)};
    Bits automatic(cross.automatic.size());
    for (size_t tuple = 0; tuple < automatic.width(); ++tuple)
      automatic.set_bit(tuple, !names[tuple].empty());
    for (const Hit& hit : automatic.is_zero() ? std::vector<Hit>() : hits)
      count(item, {automatic.is_ones() ? hit.holds : is_among({hit}, automatic), hit.index});
    for (size_t number = automatic.width(); const bins::Cross::Selection& bin : cross.bins)
      count(item,
            {both(is_among(hits, bin.tuples), guard(bin.source->getIffExpr())), b_.constant(32, number++)});
    for (const bins::Cross::Selection& bin : cross.illegal)
      forbid(is_among(hits, bin.tuples), cross.name, *bin.source);
  }

  Covergroups& groups_;
  Site& site_;
  Body& body_;
  Builder& b_;
  const Value instance_;
  std::vector<std::vector<Hit>> hits_;  ///< For each coverpoint.
  uint32_t histories_ = 0;
};

void Covergroups::count_hits(Site& site, Body& body, Value instance) {
  Sampling(*this, site, body, instance).run();
}

}  // namespace verilane::lowering
