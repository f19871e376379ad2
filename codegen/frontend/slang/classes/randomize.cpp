// A call of randomize(): its hooks, a sampler, and the talk with the solver where that gives up. Also the
// other built-in methods that every class has.
#include "codegen/frontend/slang/classes/sampling_plan.h"

namespace verilane::lowering {
namespace {

using solver::Op;
using Values = std::vector<Value>;

/// What is done to each object. Each has a routine for each class.
enum class Phase : uint8_t {
  Randomize,
  Gather,
  GatherWithHooks,
  Declare,
  Describe,
  Save,
  Apply,
  Restore,
  Record,
  Post
};

const ast::SubroutineSymbol* hook_of(const ast::ClassType& type, std::string_view name) {
  for (const ast::ClassType* each = &type; each != nullptr; each = base_of(*each))
    if (const auto& hook = each->find<ast::SubroutineSymbol>(name);
        !hook.flags.has(ast::MethodFlags::BuiltIn))
      return &hook;
  return nullptr;
}

Value stream_of(Heap& heap, Builder& b, const ast::ClassType& type, Value handle) {
  return Heap::at(b, heap.column(*heap.kind_of(type).root, "$stream", kLong), handle);
}

Value process_bits(Builder& b) { return b.concat({b.add(Code::Urandom, kInt), b.add(Code::Urandom, kInt)}); }

}  // namespace

class Randomizer {
 public:
  Randomizer(Body& body, Subject subject) : body_(body), subject_(std::move(subject)) {
    if (subject_.type != nullptr) find_classes(subject_.properties);
  }

  /// One bit.
  Value run() {
    const bool has_hooks = has_hook("pre_randomize") || has_hook("post_randomize");
    if (!nested_.empty()) objects_ = b_.variable(b_.temporary(b_.tables().list_of(kHandle)));
    if (subject_.type != nullptr) call_hook(*subject_.type, "pre_randomize", subject_.handle);
    if (has_hooks) gather(Phase::GatherWithHooks);
    const Value state =
        heap_.known().seeds_objects ? b_.variable(heap_.global("$stream", kLong)) : Value::None;
    const auto stream = [&] { return stream_of(heap_, b_, *subject_.type, subject_.handle); };
    if (state != Value::None)
      b_.store(state, subject_.type != nullptr ? b_.load(stream()) : process_bits(b_));

    const Value result = body_.spill(b_.constant(1, 1));
    const std::optional<SamplingPlan> plan = SamplingPlan::of(body_, subject_);
    b_.block([&](Value done) {
      const Proposals proposals = plan ? sample(body_, *plan, done) : Proposals();
      if (!has_hooks) gather(Phase::Gather);
      b_.store(result, solve(proposals));
    });
    if (state != Value::None && subject_.type != nullptr) b_.store(stream(), b_.load(state));
    if (has_hook("post_randomize"))
      b_.when(b_.load(result), [&] {
        call_hook(*subject_.type, "post_randomize", subject_.handle);
        for_each_nested(Phase::Post);
      });
    return b_.load(result);
  }

  static Value of_class(Body& body, const ast::ClassType& type, Value handle) {
    return body.call_made(type, static_cast<int>(Phase::Randomize), {handle}, kBit,
                          [&](Body& inner, const Values&) {
                            return Randomizer(inner, {&type, inner.self(), random_properties_of(type)}).run();
                          });
  }

 private:
  // The objects.

  void find_classes(const Properties& properties) {
    for (const ast::ClassPropertySymbol* property : properties)
      if (const ast::ClassType* held = class_within(property->getType()))
        for (const ast::ClassType* type : heap_.classes_under(*held))
          if (const size_t count = nested_.size(); position_among(nested_, type) == count)
            find_classes(random_properties_of(*type));
  }

  [[nodiscard]] bool has_hook(std::string_view name) const {
    const auto has = [&](const ast::ClassType* type) {
      return type != nullptr && hook_of(*type, name) != nullptr;
    };
    return has(subject_.type) || std::ranges::any_of(nested_, has);
  }

  void call_hook(const ast::ClassType& type, std::string_view name, Value handle) {
    if (const ast::SubroutineSymbol* hook = hook_of(type, name))
      b_.act(Code::Call, {handle}, index_of(heap_.design().routine_of(*hook)));
  }

  /// Lists the nested objects, each after those that it holds.
  void gather(Phase phase) {
    if (nested_.empty()) return;
    const Value seen =
        body_.spill(b_.add(Code::Default, b_.tables().aggregate(Type::Kind::Map, {{kHandle, kBit}})));
    b_.store(element_of(b_, seen, subject_.handle), b_.constant(1, 1));
    b_.store(objects_, nothing_of(b_, b_.type(objects_)));
    gather_within(phase, seen, objects_);
  }

  void gather_within(Phase phase, Value seen, Value list) {
    for_each_variable([&](Value place, const ast::Type& type, const ast::ClassPropertySymbol*) {
      if (class_within(type) == nullptr) return;
      for_each_handle(b_, place, [&](Value handle) {
        b_.when(b_.binary(Code::And, b_.any(handle), b_.invert(b_.add(Code::HasKey, kBit, {seen, handle}))),
                [&] {
                  b_.store(element_of(b_, seen, handle), b_.constant(1, 1));
                  heap_.dispatch(b_, handle, heap_.classes_under(*class_within(type)),
                                 [&](const ast::ClassType& own) {
                                   call(phase, own, {handle, seen, list});
                                 });
                  append_to(b_, list, handle);
                });
      });
    });
  }

  void call(Phase phase, const ast::ClassType& type, const Values& arguments) {
    body_.call_made(type, static_cast<int>(phase), arguments, {}, [&](Body& inner, const Values& places) {
      Randomizer own(inner, {&type, inner.self(), random_properties_of(type)});
      if (phase == Phase::GatherWithHooks) own.call_hook(type, "pre_randomize", inner.self());
      places.empty() ? own.perform(phase) : own.gather_within(phase, places[0], places[1]);
      return Value::None;
    });
  }

  void for_each_nested(Phase phase) {
    if (nested_.empty()) return;
    for_each_element(b_, objects_, [&](Value element, Value) {
      const Value handle = b_.load(element);
      heap_.dispatch(b_, handle, nested_, [&](const ast::ClassType& type) { call(phase, type, {handle}); });
    });
  }

  void for_each_object(Phase phase) {
    for_each_nested(phase);
    subject_.type == nullptr || subject_.is_named ? perform(phase)
                                                  : call(phase, *subject_.type, {subject_.handle});
  }

  // The phases, for the subject alone.

  void for_each_variable(
      const std::function<void(Value, const ast::Type&, const ast::ClassPropertySymbol*)>& visit) {
    for (const auto& [expression, place] : subject_.variables) visit(place, *expression->type, nullptr);
    for (const ast::ClassPropertySymbol* property : subject_.properties) {
      heap_.design().look_at(property->location);
      const auto act = [&] {
        visit(body_.property_place(*property, subject_.handle), property->getType(), property);
      };
      subject_.is_named || !constraints_.is_switched(property)
          ? act()
          : b_.when(constraints_.is_on(property, subject_.handle), act);
    }
  }

  void perform(Phase phase) {
    if (phase == Phase::Post) return call_hook(*subject_.type, "post_randomize", subject_.handle);
    if (phase == Phase::Describe) {
      if (subject_.type == nullptr) return;
      const Scoped names(body_.subject_, subject_.handle);
      return describe(items_of(*subject_.type));
    }
    for_each_variable([&](Value place, const ast::Type& type, const ast::ClassPropertySymbol* property) {
      if (type.isClass()) return;
      const bool is_cyclic = property != nullptr && property->randMode == ast::RandMode::RandC;
      if (phase == Phase::Declare) constraints_.declare(place, type);
      if (phase == Phase::Declare && is_cyclic) describe_cycle(place, *property);
      if (phase == Phase::Apply) apply(place, type, property);
      if (phase == Phase::Record && is_cyclic) constraints_.record_cycle(*property, subject_.handle);
      if (phase == Phase::Save && property != nullptr) b_.store(saved(place), b_.load(place));
      if (phase == Phase::Restore && property != nullptr) b_.store(place, b_.load(saved(place)));
    });
  }

  /// Where a property's value waits while the solver tries others.
  Value saved(Value place) {
    const VariableId root = extent_of(b_.routine(), place).variable;
    const VariableId twin = heap_.global(fmt::format("$saved{}", index_of(root)),
                                         b_.tables().aggregate(Type::Kind::Map, {{kInt, b_.type(place)}}));
    const Value map = b_.variable(twin);
    return element_of(b_, map, Heap::slot_of(b_, subject_.handle));
  }

  void describe(const std::vector<Item>& items) {
    const size_t start = b_.routine().code.size();
    for (const Item& item : items) constraints_.describe(item, subject_.handle);
    std::set<VariableId> random = subject_.type != nullptr ? heap_.random_members() : std::set<VariableId>();
    for (const auto& [expression, place] : subject_.variables)
      random.insert(extent_of(b_.routine(), place).variable);
    express_as_terms(heap_, b_, start, random);
  }

  void describe_cycle(Value place, const ast::ClassPropertySymbol& property) {
    const size_t start = b_.routine().code.size();
    note(b_, Op::Open);
    constraints_.for_each_cycle(property, subject_.handle, [&](Value leaf, const ast::Type&, Value used) {
      for_each_element(b_, used, [&](Value, Value key) { note(b_, Op::Used, {key}); });
      note(b_, Op::Cycle, {b_.load(leaf)});
    });
    note(b_, Op::Close);
    express_as_terms(heap_, b_, start, {extent_of(b_.routine(), place).variable});
  }

  Value answer() { return b_.variable(heap_.global("$answer", b_.tables().list_of(kLong))); }
  Value cursor() { return b_.variable(heap_.global("$cursor", kInt)); }

  Value next_value(uint32_t width) {
    Values words;
    while (words.size() < words_for(width)) {
      const Value list = answer();
      words.push_back(b_.load(element_of(b_, list, b_.load(cursor()))));
      add_to(b_, cursor(), 1);
    }
    return b_.resize(b_.concat(std::move(words)), width);
  }

  void apply(Value place, const ast::Type& type, const ast::ClassPropertySymbol* property) {
    constraints_.for_each_leaf(
        place, type, [&](Value leaf, const ast::Type&) { b_.store(leaf, next_value(b_.width(leaf))); },
        [&](Value array, const ast::Type& held) {
          const Value size = next_value(32);
          b_.when(b_.invert(b_.binary(Code::Eq, size, size_of(b_, array))), [&] {
            // An earlier round may have cut off elements that no answer can bring back.
            if (property != nullptr && array == place &&
                (held.getArrayElementType()->isClass() || held.getArrayElementType()->isUnpackedStruct()))
              b_.store(place, b_.load(saved(place)));
            b_.act(Code::Resize, {array, size});
          });
        });
  }

  /// Gives one bit.
  Value solve(const Proposals& proposals) {
    const auto is = [&](solver::Status status) {
      const Value list = answer();
      const Value given = b_.load(element_of(b_, list, b_.integer(0)));
      return b_.binary(Code::Eq, given, b_.constant(64, static_cast<uint64_t>(status)));
    };
    const Value has_saved = body_.spill(b_.constant(1, 0));
    const Value problem = b_.variable(problem_of(heap_));
    b_.act(Code::Resize, {answer(), b_.integer(0)});
    b_.loop([&](Value end) {
      b_.act(Code::Resize, {problem, b_.integer(0)});
      for_each_object(Phase::Declare);
      for_each_object(Phase::Describe);
      if (subject_.clause != nullptr) {
        const Scoped names(body_.stand_in_, [&](const ast::Expression& expression) {
          return constraints_.claimed_place(expression, subject_);
        });
        describe(subject_.clause->items);
      }
      if (const size_t start = b_.routine().code.size(); proposals) {
        proposals();
        express_as_terms(heap_, b_, start, {});
      }
      const Value given = b_.add(Code::Solve, b_.type(answer()),
                                 {b_.load(problem), b_.load(answer()), random_bits(heap_, b_, 64)});
      b_.store(answer(), given);
      b_.exit_if(is(solver::Status::NoSolution), end);
      b_.when(b_.binary(Code::And, is(solver::Status::Again), b_.invert(b_.load(has_saved))), [&] {
        for_each_object(Phase::Save);
        b_.store(has_saved, b_.constant(1, 1));
      });
      b_.store(cursor(), b_.integer(solver::kFirstValue));
      for_each_object(Phase::Apply);
      b_.exit_if(is(solver::Status::Solved), end);
    });
    const Value is_solved = is(solver::Status::Solved);
    b_.when(
        is_solved, [&] { for_each_object(Phase::Record); },
        [&] { b_.when(b_.load(has_saved), [&] { for_each_object(Phase::Restore); }); });
    return is_solved;
  }

  Body& body_;
  Builder& b_ = body_.builder();
  Heap& heap_ = body_.heap();
  Constraints constraints_{body_};
  Subject subject_;
  Classes nested_;               ///< Those that its random handles can lead to.
  Value objects_ = Value::None;  ///< The place of a List of those objects.
};

Value random_bits(Heap& heap, Builder& b, uint32_t width) {
  Values words;
  while (words.size() * 32 < width) {
    if (!heap.known().seeds_objects) {
      words.push_back(b.add(Code::Urandom, kInt));
      continue;
    }
    // SplitMix64, as a process has.
    words.push_back(heap.call(b, "next_of_stream", {}, kInt, [&](Builder& inner, const Values&) {
      const Value state = inner.variable(heap.global("$stream", kLong));
      add_to(inner, state, static_cast<int64_t>(0x9e3779b97f4a7c15));
      Value x = inner.load(state);
      for (const auto& [shift, factor] :
           {std::pair(30, 0xbf58476d1ce4e5b9), std::pair(27, 0x94d049bb133111eb)}) {
        const Value folded = inner.binary(Code::Xor, x, inner.binary(Code::Shr, x, inner.integer(shift)));
        x = inner.binary(Code::Mul, folded, inner.constant(64, factor));
      }
      return inner.extract(x, 32, 32);
    }));
  }
  return b.resize(b.concat(std::move(words)), width);
}

void Body::seed_object(const ast::ClassType& type, Value handle) {
  if (!heap().known().seeds_objects) return;
  const Value seed = process_bits(b_);
  b_.store(lowering::stream_of(heap(), b_, type, handle), seed);
}

Value Body::randomize(const ast::CallExpression& call) {
  if (!design_.is_sim()) design_.refuse("randomize() in hardware", "use `verilane sim`");
  if (stand_in_ || subject_ != Value::None) design_.refuse("randomize() inside a constraint");
  Arguments arguments = call.arguments();
  const bool is_method = std::get<1>(call.subroutine).subroutine ==
                         design_.compilation().getSystemMethod(SymbolKind::ClassType, "randomize");
  if (!is_method) {
    const Clause clause(call, nullptr, nullptr);
    Subject subject = {.clause = &clause};
    for (const ast::Expression* argument : arguments) {
      if (class_within(*lvalue_of(*argument).type) != nullptr)
        design_.refuse("an object as an argument of std::randomize", "call its own randomize()");
      subject.variables.emplace_back(&lvalue_of(*argument), spill(value(lvalue_of(*argument))));
    }
    const Value result = Randomizer(*this, subject).run();
    b_.when(result, [&] {
      for (const auto& [variable, place] : subject.variables) write_variable(*variable, b_.load(place));
    });
    return b_.resize(result, 32);
  }

  // slang puts the handle before the arguments, which all begin later than the call does.
  const ast::Expression* given =
      !arguments.empty() && arguments[0]->sourceRange.start() == call.sourceRange.start() ? arguments[0]
                                                                                          : nullptr;
  if (given != nullptr) arguments = arguments.subspan(1);
  const ast::Scope* scope = scope_;
  while (given == nullptr && scope->asSymbol().kind != SymbolKind::ClassType)
    scope = scope->asSymbol().getParentScope();
  const ast::ClassType& type = class_of(given != nullptr ? *given->type : scope->asSymbol().as<ast::Type>());
  const Clause clause(call, &type, given);
  const Value handle = receiver_of(call, given);
  Properties named;
  for (const ast::Expression* argument : arguments)
    if (const ast::Symbol* property = argument->getSymbolReference()) {
      heap().found().named_random.insert(property);
      named.push_back(&property->as<ast::ClassPropertySymbol>());
    }
  const Value result = spill(b_.constant(1, 0));
  heap().dispatch(b_, handle, heap().classes_under(type), [&](const ast::ClassType& own) {
    if (arguments.empty() && clause.items.empty())
      return b_.store(result, Randomizer::of_class(*this, own, handle));
    b_.store(result, Randomizer(*this, {&own,
                                        handle,
                                        arguments.empty() ? random_properties_of(own) : named,
                                        !arguments.empty(),
                                        {},
                                        &clause})
                         .run());
  });
  return b_.resize(b_.load(result), 32);
}

void Body::write_variable(const ast::Expression& variable, Value given) {
  const auto put = [&] { write(target(variable), given); };
  const ast::Expression* handle = open_interface(variable);
  handle != nullptr ? for_each_instance(*handle, put) : put();
}

/// Of one property or constraint.
Value Body::mode_method(const ast::Expression& named, Arguments arguments) {
  const auto* access = named.as_if<ast::MemberAccessExpression>();
  const ast::Symbol* member = member_named(named);
  if (member == nullptr || owner_of(*member) == nullptr)
    design_.refuse("rand_mode() of a part of a property");
  const auto* block = member->as_if<ast::ConstraintBlockSymbol>();
  const bool is_static =
      block != nullptr ? block->flags.has(ast::ConstraintBlockFlags::Static) : !needs_object(*member);
  const Value handle = is_static           ? Value::None
                       : access != nullptr ? object(access->value(), member->name)
                                           : self();
  const Value is_on = arguments.empty() ? Value::None : known(truth(*arguments[0]));
  const Value place = Constraints(*this).mode_place(*member, handle);
  if (is_on != Value::None) b_.store(place, b_.invert(is_on));
  return b_.resize(b_.invert(b_.load(place)), 32);
}

Value Body::state_of_text(const ast::Expression& text) {
  const Value token = b_.add(Code::JoinStrings, Type::string(), {b_.text("h"), string_of(text)});
  return known(b_.add(Code::BitsOfToken, kLong, {token}));
}

Value Body::random_method(const ast::CallExpression& call, Value handle) {
  const std::string_view name = call.getSubroutineName();
  const ast::ClassType& type = *owner_of(*std::get<0>(call.subroutine));
  if (name.ends_with(
          "_randomize")) {  // slang gives each class empty hooks of its own, which hide its base's.
    if (const ast::SubroutineSymbol* hook = hook_of(type, name))
      b_.act(Code::Call, {handle}, index_of(design_.routine_of(*hook)));
    return Value::None;
  }
  if (name.ends_with("_mode")) {
    const Value is_off = b_.invert(known(truth(*call.arguments()[0])));
    heap().dispatch(b_, handle, heap().classes_under(type), [&](const ast::ClassType& own) {
      for (const ast::ClassType* ancestor : ancestry_of(own))
        for (const ast::Symbol& member : ancestor->members())
          if (name == "rand_mode"
                  ? member.kind == SymbolKind::ClassProperty && member.getRandMode() != ast::RandMode::None
                  : member.kind == SymbolKind::ConstraintBlock)
            b_.store(Constraints(*this).mode_place(member, handle), is_off);
    });
    return Value::None;
  }
  if (name != "srandom" && !name.ends_with("_randstate"))
    design_.refuse(fmt::format("the method {}() of '{}'", name, type.name));
  heap().found().seeds_objects = true;
  const Value state = name == "srandom"         ? b_.resize(int_of(*call.arguments()[0]), 64)
                      : name == "set_randstate" ? state_of_text(*call.arguments()[0])
                                                : Value::None;
  const Value place = lowering::stream_of(heap(), b_, type, handle);
  if (state == Value::None) return format("%h", {b_.load(place)}, "u");
  b_.store(place, state);
  return Value::None;
}

}  // namespace verilane::lowering
