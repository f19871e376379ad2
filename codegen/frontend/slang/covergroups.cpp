#include "codegen/frontend/slang/covergroups.h"

#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/classes/heap.h"

namespace verilane::lowering {
namespace {

constexpr Type kReal = Type::bits(64);

const ast::CovergroupType& group_around(const ast::Symbol& member) {
  return member.kind == SymbolKind::CovergroupType ? member.as<ast::CovergroupType>()
                                                   : group_around(member.getParentScope()->asSymbol());
}

bool is_part_of_group(const ast::Symbol& member) {
  const SymbolKind owner = member.getParentScope()->asSymbol().kind;
  return owner == SymbolKind::CovergroupBody || owner == SymbolKind::Coverpoint ||
         owner == SymbolKind::CoverCross;
}

/// Its routines then take the object first, as methods do.
bool is_in_class(const ast::CovergroupType& type) { return owner_of(type) != nullptr; }

std::string name_of(const ast::CovergroupType& type) {
  if (!type.name.empty()) return std::string(type.name);
  for (const ast::ClassPropertySymbol& property :
       type.getParentScope()->membersOfType<ast::ClassPropertySymbol>())
    if (&property.getType() == &type)
      return fmt::format("{}::{}", type.getParentScope()->asSymbol().name, property.name);
  return "covergroup";
}

std::vector<const ast::FormalArgumentSymbol*> sample_arguments(const ast::CovergroupType& type) {
  std::vector<const ast::FormalArgumentSymbol*> formals;
  for (const ast::FormalArgumentSymbol& formal : type.membersOfType<ast::FormalArgumentSymbol>())
    if (formal.flags.has(ast::VariableFlags::CoverageSampleFormal)) formals.push_back(&formal);
  return formals;
}

VariableId add_parameter(Builder& b, Type type, Lifetime lifetime = Lifetime::Automatic) {
  const VariableId id = b.temporary(type);
  b.tables().program().variables[index_of(id)].lifetime = lifetime;
  ++b.routine().parameters;
  return id;
}

/// The bins of a cross: one for each tuple, and then those that the source names.
std::vector<std::string> names_of(const bins::Cross& cross) {
  std::vector<std::string> names = cross.automatic;
  for (const bins::Cross::Selection& bin : cross.bins) names.emplace_back(bin.source->name);
  return names;
}

}  // namespace

/// Writes one sample of one instance.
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
    const std::vector<std::string> names = names_of(cross);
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

Covergroups& Design::covergroups() {
  if (!covergroups_) covergroups_ = std::make_shared<Covergroups>(*this);
  return *covergroups_;
}

bool Covergroups::owns(const ast::SubroutineSymbol& method) { return is_part_of_group(method); }

std::string_view Covergroups::option_in(const ast::Expression& expression) {
  const auto* access = expression.as_if<ast::MemberAccessExpression>();
  const ast::Symbol* options = access == nullptr ? nullptr : access->value().getSymbolReference();
  if (const auto* inner = access == nullptr ? nullptr : access->value().as_if<ast::MemberAccessExpression>())
    options = &inner->member;
  return options != nullptr && is_part_of_group(*options) ? access->member.name : "";
}

void Covergroups::set_option(std::string_view name) const {
  if (name != "name" && name != "comment" && name != "goal")
    design_.refuse(fmt::format("setting the coverage option '{}' in a procedure", name),
                   "set it in the covergroup");
  design_.warn("coverage-ignored", fmt::format("the option '{}' has no effect on the report", name));
}

bool Covergroups::is_fixed(Body& body, const ast::Expression& place) {
  if (const auto* element = place.as_if<ast::ElementSelectExpression>())
    return body.traits_of(element->selector()).is_constant && is_fixed(body, element->value());
  if (const auto* range = place.as_if<ast::RangeSelectExpression>())
    return body.traits_of(range->left()).is_constant && is_fixed(body, range->value());
  const auto* access = place.as_if<ast::MemberAccessExpression>();
  return access == nullptr || (!follows_handle(place) && is_fixed(body, access->value()));
}

Value Covergroups::make(Body& body, const ast::NewCovergroupExpression& expression) {
  const auto& type = expression.type->getCanonicalType().as<ast::CovergroupType>();
  if (is_finishing_) design_.refuse("making a covergroup while one is sampled");
  if (type.getBaseGroup() != nullptr) design_.refuse("a covergroup that extends another");
  const Routine::Kind kind = body.routine_.kind;
  Site site{.type = &type,
            .name = name_of(type),
            .is_single = kind == Routine::Kind::Initializer ||
                         (kind == Routine::Kind::Initial && body.loops_.empty())};
  std::vector<Value> operands;
  if (is_in_class(type)) operands.push_back(body.self());
  for (size_t i = 0; const ast::FormalArgumentSymbol* formal : type.getArguments()) {
    const ast::Expression& actual = *expression.arguments[i++];
    if (formal->direction == ArgumentDirection::Ref) {
      if (body.traits_of(actual).is_local || !is_fixed(body, actual))
        design_.refuse(
            "a covergroup's ref argument that uses an automatic variable, an index that varies or a handle");
      site.references[formal] = &actual;
    } else if (const slang::ConstantValue known =
                   body.traits_of(actual).is_constant ? body.evaluate(actual) : nullptr) {
      site.constants[formal] = known;
    } else {
      site.kept.push_back(formal);
      operands.push_back(body.value_as(actual, formal->getType()));
    }
  }
  site.group = bins::read_group(design_, type, site.constants);
  // A listener that needs its arguments cannot begin before `new`.
  if (type.getCoverageEvent() != nullptr && !site.kept.empty() && design_.is_sim()) site.is_single = false;
  const auto is_unlike = [&](const Site& other) {
    return other.type == &type && other.constants != site.constants;
  };
  if (site.group.is_per_instance || (!site.group.merges_instances && std::ranges::any_of(sites_, is_unlike)))
    site.name += fmt::format("({})", site.group.instance.empty()
                                         ? std::to_string(std::ranges::count(sites_, &type, &Site::type))
                                         : site.group.instance);
  std::ranges::replace_if(
      site.name, [](unsigned char c) { return c < ' '; }, ' ');
  site.made = design_.add_hidden("$made", type, kInt);
  site.make = design_.tables().add(Routine{});
  site.sample = design_.tables().add(Routine{});
  Builder& b = body.b_;
  const Value instance = b.add(Code::Call, kInt, std::move(operands), index_of(site.make));
  sites_.push_back(std::move(site));
  return b.concat({b.constant(32, sites_.size()), instance,
                   is_in_class(type) ? b.resize(body.self(), 32) : b.constant(32, 0)});
}

Value Covergroups::call(Body& body, const ast::CallExpression& call) {
  const ast::SubroutineSymbol& symbol = *std::get<0>(call.subroutine);
  const ast::CovergroupType& type = group_around(symbol);
  const bool is_of_item = symbol.getParentScope()->asSymbol().kind != SymbolKind::CovergroupBody;
  const bool is_query = symbol.name.ends_with("coverage");
  if (is_finishing_) design_.refuse("a method of a covergroup that is called while one is sampled");
  if (is_of_item && !is_query) design_.refuse("starting or stopping one coverpoint or cross");
  if (symbol.name == "set_inst_name") {
    design_.warn("coverage-ignored",
                 "set_inst_name has no effect on the report; set option.name to a constant");
    return Value::None;
  }
  Builder& b = body.b_;
  const ast::Expression* object = call.thisClass();
  if (object != nullptr && is_of_item) object = &object->as<ast::MemberAccessExpression>().value();
  if (object == nullptr && symbol.name != "get_coverage")
    design_.refuse("calling a covergroup's method from inside it");
  std::vector<Value> operands = {symbol.name == "get_coverage" ? b.constant(kCovergroup.number, 0)
                                                               : body.value(*object)};
  for (size_t i = 0; const ast::Expression* argument : call.arguments()) {
    const bool is_given = argument->kind != ExpressionKind::IntegerLiteral;
    operands.push_back(!is_query  ? body.value_as(*argument, symbol.getArguments()[i++]->getType())
                       : is_given ? body.place(lvalue_of(*argument))
                                  : body.spill(b.integer(0)));
  }
  auto method = std::ranges::find(methods_, &symbol, &Method::symbol);
  if (method == methods_.end())
    method = methods_.insert(method, {&type, &symbol, design_.tables().add(Routine{})});
  return b.add(Code::Call, is_query ? kReal : Type(), std::move(operands), index_of(method->routine));
}

bool Covergroups::is_called(const Site& site, std::string_view ending) const {
  return std::ranges::any_of(methods_, [&](const Method& each) {
    return each.type == site.type && each.symbol->name.ends_with(ending);
  });
}

Value Covergroups::field(Builder& b, Site& site, Value instance, const std::string& name, Type type) {
  const auto [found, is_new] = site.fields.try_emplace(name);
  if (is_new)
    found->second =
        design_.add_hidden("$field", *site.type, site.is_single ? type : b.tables().list_of(type));
  return site.is_single ? b.variable(found->second)
                        : b.add(Code::Element, type, {b.variable(found->second), instance});
}

Value Covergroups::tally_field(Builder& b, Site& site, Value instance, const std::string& name, Type type) {
  if (!site.group.merges_instances) return field(b, site, instance, name, type);
  const auto first = std::ranges::find(sites_, site.type, &Site::type) - sites_.begin();
  const Value place = b.variable(design_.global(fmt::format("$merged{}.{}", first, name), *site.type, type));
  if (b.type(place) != type) design_.refuse("merging instances whose bins differ");
  return place;
}

void Covergroups::define(RoutineId id, Body& body) {
  design_.program().routines[index_of(id)] = std::move(body.routine_);
}

/// Gives the body the arguments of `new` that are no references.
void Covergroups::bind_values(Body& body, Site& site, Value instance) {
  Builder& b = body.b_;
  for (const ast::FormalArgumentSymbol* formal : site.type->getArguments()) {
    const ast::Type& type = formal->getType();
    if (site.references.contains(formal) || !(design_.is_sim() || design_.type_of(type).is_bits())) continue;
    const Value given =
        site.constants.contains(formal)
            ? body.constant(site.constants[formal], type)
            : b.load(field(b, site, instance, std::string(formal->name) + "=", design_.type_of(type)));
    b.store(body.add_local(*formal, Lifetime::Automatic), given);
  }
}

void Covergroups::write_sample(Site& site) {
  Body body(design_, Routine::Kind::Subroutine, *site.type);
  Builder& b = body.b_;
  body.marks_lines_ = false;
  if (is_in_class(*site.type)) body.add_this();
  const VariableId number = add_parameter(b, kInt);
  for (const ast::FormalArgumentSymbol* formal : sample_arguments(*site.type))
    body.add_local(*formal, Lifetime::Automatic);
  body.routine_.parameters = body.routine_.locals.size();
  const Value instance = b.load(number);
  bind_values(body, site, instance);
  for (const ast::FormalArgumentSymbol* formal : site.type->getArguments())
    if (site.references.contains(formal)) {
      const Value given = body.value_as(*site.references[formal], formal->getType());
      b.store(body.add_local(*formal, Lifetime::Automatic), given);
    }
  b.when(is_called(site, "stop") ? b.invert(b.load(field(b, site, instance, "stopped", kBit)))
                                 : b.constant(1, 1),
         [&] { Sampling(*this, site, body, instance).run(); });
  define(site.sample, body);
}

/// Waits for the group's event, and samples.
void Covergroups::listen(Body& body, Site& site, Value instance) {
  if (design_.is_sim()) bind_values(body, site, instance);
  for (const auto& [formal, actual] : site.references)
    if (const auto* named = actual->as_if<ast::NamedValueExpression>())
      body.locals_[formal] = design_.variable_of(named->symbol);
  body.await(*site.type->getCoverageEvent());
  Builder& b = body.b_;
  b.when(b.any(b.load(site.made)), [&] {
    std::vector<Value> operands = {instance == Value::None ? b.integer(0) : instance};
    if (is_in_class(*site.type)) operands.insert(operands.begin(), body.self());
    b.act(Code::Call, std::move(operands), index_of(site.sample));
  });
}

void Covergroups::write_make(Site& site) {
  Body body(design_, Routine::Kind::Subroutine, *site.type);
  Builder& b = body.b_;
  if (is_in_class(*site.type)) body.add_this();
  std::vector<VariableId> parameters;
  for (const ast::ValueSymbol* formal : site.kept)
    parameters.push_back(add_parameter(b, design_.type_of(formal->getType())));
  body.routine_.result = b.temporary(kInt);
  const Value instance = b.load(site.made);
  const Value count = body.plus(instance, 1);
  b.store(body.routine_.result, instance);
  b.store(site.made, count);
  for (const auto& [name, list] : site.fields)
    if (!site.is_single) b.act(Code::Resize, {b.variable(list), count});
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Value given = b.load(parameters[i]);
    b.store(field(b, site, instance, std::string(site.kept[i]->name) + "=", b.type(given)), given);
  }
  if (site.type->getCoverageEvent() != nullptr && site.is_single) {
    Body listener(design_, Routine::Kind::Always, *site.type);
    listen(listener, site, Value::None);
    listener.finish();
  } else if (site.type->getCoverageEvent() != nullptr) {
    Body listener(design_, Routine::Kind::Subroutine, *site.type, &body);
    const Value own = listener.b_.load(body.pass_to(listener, instance));
    listener.b_.loop([&](Value) { listen(listener, site, own); });
    body.spawn(listener, true);
  }
  define(site.make, body);
}

void Covergroups::each_site(Body& body, const Method& method, Value handle,
                            const std::function<void(Site&, Value)>& visit) {
  Builder& b = body.b_;
  const Value number = b.extract(handle, 0, 32);
  b.when(b.invert(b.any(number)), [&] {
    b.act(Code::Report,
          {b.text(fmt::format("{}() is called on a covergroup that is null", method.symbol->name))},
          static_cast<int64_t>(ReportKind::Fatal));
  });
  for (size_t i = 0; i < sites_.size(); ++i)
    if (sites_[i].type == method.type)
      b.when(b.binary(Code::Eq, number, b.constant(32, i + 1)),
             [&] { visit(sites_[i], b.extract(handle, 32, 32)); });
}

/// Of one instance's coverpoint or cross or, if the item is its body, of them all. `totals` are the places
/// that count the covered bins and all bins.
Value Covergroups::percentage(Body& body, Site& site, Value instance, const ast::Symbol& item,
                              std::array<Value, 2> totals) {
  Builder& b = body.b_;
  Value sum = body.real(0);
  double weights = 0;
  const auto add = [&](const auto& each, size_t bins) {
    if (bins == 0 || (each.symbol != &item && item.kind != SymbolKind::CovergroupBody)) return;
    const Value covered = body.known(b.load(tally_field(b, site, instance, "covered." + each.name, kInt)));
    b.store(totals[0], b.binary(Code::Add, b.load(totals[0]), covered));
    b.store(totals[1], body.plus(b.load(totals[1]), static_cast<int64_t>(bins)));
    const double weight = each.symbol == &item ? 1 : each.options.weight_if(site.group.merges_instances);
    const Value share = body.real_math(RealFunction::Mul,
                                       {b.add(Code::RealOfBits, kReal, {covered}), body.real(100 * weight)});
    sum = body.real_math(
        RealFunction::Add,
        {sum, body.real_math(RealFunction::Div, {share, body.real(static_cast<double>(bins))})});
    weights += weight;
  };
  for (const bins::Coverpoint& point : site.group.coverpoints) add(point, point.bins.size());
  for (const bins::Cross& cross : site.group.crosses)
    add(cross, names_of(cross).size() - std::ranges::count(cross.automatic, ""));
  return weights == 0 ? body.real(site.group.options.weight == 0 ? 100 : 0)
                      : body.real_math(RealFunction::Div, {sum, body.real(weights)});
}

/// A type's coverage is the weighted mean of its instances'.
void Covergroups::write_query(Body& body, const Method& method, Value handle) {
  Builder& b = body.b_;
  const std::array totals = {b.variable(add_parameter(b, kInt, Lifetime::Reference)),
                             b.variable(add_parameter(b, kInt, Lifetime::Reference))};
  const ast::Symbol& item = method.symbol->getParentScope()->asSymbol();
  const VariableId result = body.routine_.result = b.temporary(kReal);
  for (const Value total : totals) b.store(total, b.integer(0));
  b.store(result, body.real(0));
  if (method.symbol->name == "get_inst_coverage")
    return each_site(body, method, handle, [&](Site& site, Value instance) {
      b.store(result, percentage(body, site, instance, item, totals));
    });
  const Value weights = body.spill(body.real(0));
  for (Site& site : sites_) {
    if (site.type != method.type) continue;
    if (site.group.merges_instances)
      return b.store(result, percentage(body, site, Value::None, item, totals));
    body.count_up(b.load(site.made), [&](Value instance) {
      const Value weight = body.real(site.group.options.weight);
      const Value share =
          body.real_math(RealFunction::Mul, {percentage(body, site, instance, item, totals), weight});
      b.store(result, body.real_math(RealFunction::Add, {b.load(result), share}));
      b.store(weights, body.real_math(RealFunction::Add, {b.load(weights), weight}));
    });
  }
  b.when(b.any(b.load(weights)), [&] {
    b.store(result, body.real_math(RealFunction::Div, {b.load(result), b.load(weights)}));
  });
}

void Covergroups::write_method(const Method& method) {
  Body body(design_, Routine::Kind::Subroutine, *method.type);
  Builder& b = body.b_;
  const Value handle = b.load(add_parameter(b, kCovergroup));
  const std::string_view name = method.symbol->name;
  if (name.ends_with("coverage")) {
    write_query(body, method, handle);
    return define(method.routine, body);
  }
  std::vector<Value> operands;
  if (is_in_class(*method.type)) operands.push_back(b.extract(handle, 64, kHandle.number));
  const size_t own = operands.size();
  operands.emplace_back();
  for (const ast::FormalArgumentSymbol* formal : method.symbol->getArguments())
    operands.push_back(b.load(add_parameter(b, design_.type_of(formal->getType()))));
  each_site(body, method, handle, [&](Site& site, Value instance) {
    if (name != "sample")
      return b.store(field(b, site, instance, "stopped", kBit), b.constant(1, name == "stop" ? 1 : 0));
    operands[own] = instance;
    b.act(Code::Call, operands, index_of(site.sample));
  });
  define(method.routine, body);
}

void Covergroups::finish() {
  is_finishing_ = true;
  const auto each = [&](auto& items, const auto& write) {
    for (auto& item : items) {
      design_.look_at(item.type->location);
      design_.attempt([&] { (this->*write)(item); });
    }
  };
  each(sites_, &Covergroups::write_sample);
  each(methods_, &Covergroups::write_method);
  each(sites_, &Covergroups::write_make);  // Last, since it makes room in every field.
}

}  // namespace verilane::lowering
