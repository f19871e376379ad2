#include "codegen/passes/sequence/unfold.h"

#include <algorithm>
#include <set>
#include <utility>

#include "codegen/ir/program/evaluate.h"
#include "support/diagnostic.h"

namespace verilane::program {
namespace {

/// The place that a Reference stands for: a variable and steps from it. The steps' operands, and a shared
/// Record that the variable holds, are passed as values.
using Binding = std::vector<Instruction>;

struct Callee {
  RoutineId source = RoutineId::None;
  std::vector<Binding> bindings;  ///< For each parameter; empty for a value.

  [[nodiscard]] std::vector<int64_t> key() const {
    std::vector<int64_t> numbers = {static_cast<int64_t>(source)};
    for (const Binding& binding : bindings)
      for (const Instruction& step : binding)
        numbers.insert(numbers.end(), {static_cast<int64_t>(step.code), static_cast<int64_t>(step.type.kind),
                                       step.type.number, step.n, step.m});
    return numbers;
  }
};

class Unfolder {
 public:
  Unfolder(const Program& source, Tables& tables) : source_(source), tables_(tables), reaches_(source) {}

  Unfolded run() {
    for (uint32_t i = 0; i < source_.routines.size(); ++i)
      if (source_.routines[i].kind != Routine::Kind::Subroutine) add_family(RoutineId{i});
    // These may postpone more, and they are numbered only now, since a family may be made twice.
    std::map<RoutineId, size_t> postponed;
    std::vector<Routine>& routines = tables_.program().routines;
    for (size_t i = 0; i < routines.size(); ++i)
      for (size_t at = 0; at < routines[i].code.size(); ++at) {
        if (routines[i].code[at].code != Code::Postpone) continue;
        const auto [entry, is_new] =
            postponed.try_emplace(static_cast<RoutineId>(routines[i].code[at].n), result_.actors.size());
        routines[i].code[at].n = static_cast<int64_t>(entry->second);
        if (is_new) add_family(entry->first);
      }
    result_.is_recursive.resize(routines.size());
    return std::move(result_);
  }

 private:
  class Copier;
  struct NeedsSharing : std::exception {};

  /// An actor that is being made.
  struct Making {
    uint32_t actor = 0;
    std::vector<int64_t> key;
    const std::map<RoutineId, uint32_t>* calls = nullptr;
    bool is_logic = false;  ///< It probably runs in every cycle, so its speed counts for more than its size.
    std::map<std::vector<int64_t>, RoutineId> copies;
    Making* spawner = nullptr;
  };

  /// Most families can refer to each other's locals where they lie, which is much faster.
  void add_family(RoutineId id) {
    const size_t actors = result_.actors.size();
    const size_t routines = tables_.program().routines.size();
    try {
      shares_locals_ = false;
      add_actor({id}, nullptr, false, source_[id].kind == Routine::Kind::Initial);
    } catch (const NeedsSharing&) {
      std::erase_if(common_, [&](const auto& copy) { return index_of(copy.second) >= routines; });
      result_.actors.resize(actors);
      result_.is_recursive.resize(routines);
      tables_.program().routines.resize(routines);
      shares_locals_ = true;
      add_actor({id}, nullptr, false, source_[id].kind == Routine::Kind::Initial);
    }
  }

  uint32_t add_actor(const Callee& callee, Making* spawner, bool is_many, bool is_once) {
    Making making{static_cast<uint32_t>(result_.actors.size()), callee.key(),
                  &reaches_.calls_under(callee.source)};
    for (const Making* older = spawner; older != nullptr; older = older->spawner) {
      if (older->key != making.key) continue;
      result_.actors[older->actor].spawners.push_back(spawner->actor);
      return older->actor;
    }
    const Routine& routine = source_[callee.source];
    making.is_logic = routine.is_combinational() || routine.kind == Routine::Kind::Always;
    making.spawner = spawner;
    Actor actor{.source = callee.source, .root = making.actor, .is_many = is_many};
    if (spawner != nullptr) {
      actor.root = result_.actors[spawner->actor].root;
      actor.spawners = {spawner->actor};
    }
    result_.actors.push_back(std::move(actor));
    const RoutineId body = tables_.add(Routine{});
    result_.actors[making.actor].body = body;
    fill(body, callee, making, is_once, false);
    return making.actor;
  }

  /// Whether all procedural actors can run one copy of it.
  [[nodiscard]] bool is_common(RoutineId id, const Making& making) const {
    const Doings& reach = reaches_[id];
    const Routine& caller = source_[result_.actors[making.actor].source];
    return reach.has_lists && !reach.is_personal && !reach.recurses && !caller.is_combinational() &&
           caller.kind != Routine::Kind::Initializer;
  }

  RoutineId copy_of(const Callee& callee, Making& making) {
    const auto [entry, is_new] =
        (is_common(callee.source, making) ? common_ : making.copies).try_emplace(callee.key());
    if (!is_new) return entry->second;
    const RoutineId id = entry->second = tables_.add(Routine{});
    result_.is_recursive.resize(index_of(id) + 1);
    result_.is_recursive.back() = reaches_[callee.source].calls_itself;
    fill(id, callee, making, false, true);
    return id;
  }

  /// A library such as UVM forks in many places, and each child can reach most of it.
  void count_copy(const Routine& routine) {
    constexpr uint64_t kMostCopied = 4'000'000;
    copied_ += routine.code.size();
    if (copied_ > kMostCopied)
      throw input_error("too-large", "",
                        "a kernel needs a copy of each subroutine for each process that calls it, and these "
                        "have over 4,000,000 instructions",
                        "use --backend interp");
  }

  void fill(RoutineId id, const Callee& callee, Making& making, bool is_once, bool is_called);

  const Program& source_;
  Tables& tables_;
  Reaches reaches_;
  Unfolded result_;
  std::map<std::vector<int64_t>, RoutineId> common_;
  bool shares_locals_ = false;
  uint64_t copied_ = 0;
};

/// Makes one routine.
class Unfolder::Copier {
 public:
  Copier(Unfolder& unfolder, Making& making, Routine& routine, bool is_once, bool is_called)
      : u_(unfolder),
        making_(making),
        b_(unfolder.tables_, routine),
        is_once_(is_once),
        is_called_(is_called) {}

  void run(const Callee& callee) {
    Frame frame(source_[callee.source]);
    Routine& routine = b_.routine();
    const auto parameter = [&](Type type) {
      ++routine.parameters;
      return b_.temporary(type);
    };
    std::vector<Value> arguments;
    for (size_t i = 0; i < callee.bindings.size(); ++i) {
      Value value = Value::None;
      if (callee.bindings[i].empty()) value = b_.load(parameter(source_[frame.routine.locals[i]].type));
      Value operand = Value::None;
      for (const Instruction& step : callee.bindings[i]) {
        if (step.code == Code::Load) {
          operand = b_.load(parameter(step.type));
        } else if (step.code == Code::Variable) {
          value = b_.variable(step.n < 0 ? parameter(step.type) : static_cast<VariableId>(step.n));
        } else {
          value = b_.add(step.code, step.type,
                         operand == Value::None ? std::vector{value} : std::vector{value, operand}, step.n,
                         step.m);
          operand = Value::None;
        }
      }
      arguments.push_back(value);
    }
    const Value result = enter(frame, arguments);
    if (result == Value::None) return;
    routine.result = b_.temporary(b_.type(result));
    b_.store(routine.result, result);
  }

 private:
  /// The variables that are known to hold constants; empty where the code cannot be reached.
  using Known = std::optional<std::map<VariableId, Bits>>;

  struct Target {
    Value copy = Value::None;
    Known at_end;
    bool was_tested = false;  ///< A constant has decided not to take an Exit to it.
  };
  /// One call of a routine of the source.
  struct Frame {
    explicit Frame(const Routine& given) : routine(given) {}
    const Routine& routine;
    std::vector<uint32_t> closers = find_closers(routine);
    std::vector<Value> values = std::vector<Value>(routine.code.size(), Value::None);
    std::map<VariableId, Value> places;  ///< Of its locals.
    std::map<uint32_t, Target> targets;
    std::vector<int64_t> scopes;  ///< Of the Blocks that are open.

    Value operator[](Value old) const { return values[index_of(old)]; }
  };

  static void meet(Known& all, const Known& more) {
    if (!all || !more) {
      if (!all) all = more;
      return;
    }
    std::erase_if(*all, [&](const auto& entry) {
      const auto other = more->find(entry.first);
      return other == more->end() || other->second != entry.second;
    });
  }

  Value enter(Frame& frame, std::span<const Value> arguments) {
    const Routine& routine = frame.routine;
    if (is_called_ || making_.spawner != nullptr) u_.count_copy(routine);
    std::set<VariableId> passed;
    std::set<VariableId> outliving;
    for (const Instruction& step : routine.code) {
      if (step.code != Code::Call && step.code != Code::Spawn) continue;
      const Doings& reach = u_.reaches_[static_cast<RoutineId>(step.n)];
      for (const Value operand : step.operands) {
        if (!is_place(routine[operand].code)) continue;
        passed.insert(root_of(routine, operand));
        if (step.code == Code::Spawn || reach.spawns || reach.recurses)
          outliving.insert(root_of(routine, operand));
      }
    }
    for (size_t i = 0; i < routine.locals.size(); ++i) {
      const VariableId local = routine.locals[i];
      const Type type = source_[local].type;
      if (source_[local].lifetime == Lifetime::Reference) {
        frame.places[local] = arguments[i];
        continue;
      }
      const bool is_boxed = u_.shares_locals_ && outliving.contains(local);
      const VariableId own = b_.temporary(
          is_boxed ? b_.tables().aggregate(Type::Kind::Record, {.parts = {type}, .is_key_signed = true})
                   : type);
      u_.tables_.program().variables.back().name = source_[local].name;
      if (!passed.contains(local)) private_.insert(own);
      if (source_[local].is_hidden() && type.is_bits() && !outliving.contains(local)) carriers_.insert(own);
      frame.places[local] = is_boxed ? b_.add(Code::Field, type, {b_.variable(own)}) : b_.variable(own);
      if (i >= routine.parameters || is_boxed) declare(frame.places[local]);
      if (i < routine.parameters) store(frame.places[local], arguments[i]);
    }
    walk(frame, 0, routine.code.size());
    return routine.result == VariableId::None ? Value::None : load(frame.places[routine.result]);
  }

  void walk(Frame& frame, uint32_t first, uint32_t end) {
    for (uint32_t at = first; at < end && known_; ++at) {
      const Instruction& old = frame.routine.code[at];
      b_.set_location(old.location != 0 ? old.location : frame.routine.location);
      if (old.code == Code::If) {
        at = branch(frame, at);
      } else if (old.code == Code::Block || old.code == Code::Loop) {
        if (old.code == Code::Block) block(frame, at);
        if (old.code == Code::Loop && !unroll(frame, at)) loop(frame, at);
        at = frame.closers[at];
      } else if (old.code == Code::Exit) {
        Target& target = frame.targets.at(index_of(old.operands[0]));
        b_.exit(target.copy);
        meet(target.at_end, std::exchange(known_, std::nullopt));
      } else {
        frame.values[at] = copy(frame, at);
      }
    }
  }

  /// Returns the index of its End.
  uint32_t branch(Frame& frame, uint32_t at) {
    const std::vector<Instruction>& code = frame.routine.code;
    const uint32_t middle = frame.closers[at];
    const uint32_t end = code[middle].code == Code::Else ? frame.closers[middle] : middle;
    const Value condition = frame[code[at].operands[0]];
    if (const Constant* constant = b_.constant_of(condition)) {
      if (code[at + 1].code == Code::Exit)
        frame.targets.at(index_of(code[at + 1].operands[0])).was_tested = true;
      constant->value.is_zero() ? walk(frame, middle + 1, end) : walk(frame, at + 1, middle);
      return end;
    }
    Known other = known_;
    b_.when(condition, [&] {
      walk(frame, at + 1, middle);
      std::swap(other, known_);
      if (middle == end) return;
      b_.act(Code::Else);
      walk(frame, middle + 1, end);
    });
    meet(known_, other);
    return end;
  }

  void block(Frame& frame, uint32_t at) {
    frame.scopes.push_back(frame.routine.code[at].n);
    Target& target = frame.targets[at] = {b_.act(Code::Block, {}, frame.scopes.back())};
    const uint64_t waits = waits_;
    walk(frame, at + 1, frame.closers[at]);
    b_.act(Code::End);
    meet(known_, target.at_end);
    if (frame.scopes.back() >= 0 && waits_ != waits) known_.emplace();  // A Disable may lead here.
    frame.scopes.pop_back();
  }

  /// Whether any instruction of a loop, or of what it calls, may let other processes run.
  bool may_wait(const Frame& frame, uint32_t at) {
    return std::any_of(&frame.routine.code[at], &frame.routine.code[frame.closers[at]],
                       [&](const Instruction& step) {
                         if (step.code != Code::Call) return may_yield(step.code);
                         const Doings& reach = u_.reaches_[static_cast<RoutineId>(step.n)];
                         return reach.waits || reach.recurses;
                       });
  }

  bool unroll(Frame& frame, uint32_t at) {
    constexpr uint32_t kMostPasses = 256;
    const size_t budget = making_.is_logic ? 12000 : 600;
    if (may_wait(frame, at)) return false;
    Routine& routine = b_.routine();
    const size_t code = routine.code.size();
    const size_t locals = routine.locals.size();
    const Known before = known_;
    const std::map<uint32_t, Target> targets = frame.targets;
    Target& target = frame.targets[at] = {b_.act(Code::Block, {}, -1), {}, true};
    for (uint32_t passes = 0; known_ && std::exchange(target.was_tested, false) && passes <= kMostPasses &&
                              routine.code.size() - code < budget;
         ++passes)
      walk(frame, at + 1, frame.closers[at]);
    if (!known_) {
      b_.act(Code::End);
      known_ = target.at_end;
      return true;
    }
    routine.code.resize(code);
    routine.locals.resize(locals);
    known_ = before;
    for (const auto& [index, old] : targets) frame.targets[index] = old;
    b_.set_location(frame.routine.code[at].location);
    return false;
  }

  void loop(Frame& frame, uint32_t at) {
    for (const Instruction& step : std::span(frame.routine.code).subspan(at, frame.closers[at] - at)) {
      if (step.code == Code::Call || may_yield(step.code)) forget_shared();
      if (step.code != Code::Store && step.code != Code::Declare) continue;
      const VariableId old = step.code == Code::Store ? root_of(frame.routine, step.operands[0])
                                                      : static_cast<VariableId>(step.n);
      known_->erase(frame.places.contains(old) ? root_of(b_.routine(), frame.places[old]) : old);
    }
    const bool was_once = std::exchange(is_once_, false);
    const bool was_in_loop = std::exchange(is_in_loop_, true);
    Target& target = frame.targets[at] = {b_.act(Code::Loop)};
    walk(frame, at + 1, frame.closers[at]);
    b_.act(Code::End);
    known_ = target.at_end;
    is_once_ = was_once;
    is_in_loop_ = was_in_loop;
  }

  void forget_shared() {
    std::erase_if(*known_, [&](const auto& entry) { return !private_.contains(entry.first); });
  }

  Value copy(Frame& frame, uint32_t at) {
    Instruction made = frame.routine.code[at];
    for (Value& operand : made.operands) operand = frame[operand];
    const auto place_of = [&] {
      const auto local = frame.places.find(static_cast<VariableId>(made.n));
      return local != frame.places.end() ? local->second : b_.variable(static_cast<VariableId>(made.n));
    };
    switch (made.code) {
      case Code::Variable: return place_of();
      case Code::Declare: declare(place_of()); return Value::None;
      case Code::Index:
      case Code::SignedIndex: fix_index(made); break;
      case Code::Load: return load(made.operands[0]);
      case Code::Store: store(made.operands[0], made.operands[1]); return Value::None;
      case Code::Call: return call(made);
      case Code::Spawn: made.n = spawn(frame, at, made); break;
      case Code::Rises:
      case Code::Falls:
      case Code::Changes:
        made.n = frame.places.contains(root_of(frame.routine, frame.routine.code[at].operands[0])) ? 1 : 0;
        break;
      case Code::Format:
      case Code::Scan:
      case Code::ScanFile:
      case Code::Report:
      case Code::Check: made.m |= static_cast<int64_t>(index_of(frame.routine.scope)) << 32; break;
      default:
        if (const Value folded = fold(made); folded != Value::None) return folded;
    }
    if (may_yield(made.code)) {
      ++waits_;
      forget_shared();
    }
    return b_.add(made.code, made.type, std::move(made.operands), made.n, made.m);
  }

  Value fold(const Instruction& made) {
    if (!can_evaluate(made.code) || made.type.number > 1024) return Value::None;
    std::vector<const Bits*> values;
    for (const Value operand : made.operands)
      values.push_back(b_.constant_of(operand) != nullptr ? &b_.constant_of(operand)->value : nullptr);
    if (made.code == Code::Mux && values[0] != nullptr) return made.operands[values[0]->is_zero() ? 2 : 1];
    for (size_t i = 0; i < 2 && (made.code == Code::And || made.code == Code::Or); ++i)
      if (values[i] != nullptr && (values[i]->is_zero() || values[i]->is_ones()))
        return made.operands[values[i]->is_zero() == (made.code == Code::And) ? i : 1 - i];
    return std::ranges::count(values, nullptr) == 0 ? b_.constant(evaluate(made, values)) : Value::None;
  }

  void fix_index(Instruction& made) const {
    constexpr __int128 kFarOutside = int64_t{1} << 33;
    const Constant* constant = b_.constant_of(made.operands[1]);
    if (constant == nullptr) return;
    const Bits& index = constant->value;
    const bool is_negative = made.code == Code::SignedIndex && index.bit(index.width() - 1);
    const __int128 distance = std::min<uint64_t>((is_negative ? ~index : index).saturated(), INT64_MAX);
    const __int128 move = made.n + made.m * (is_negative ? ~distance : distance);
    made = {Code::Part,
            made.type,
            {made.operands[0]},
            static_cast<int64_t>(std::clamp(move, -kFarOutside, kFarOutside))};
  }

  void declare(Value place) {
    const Type type = b_.type(place);
    const Value zeros = type.is_bits() ? b_.constant(type.number, 0) : b_.add(Code::Default, type);
    if (b_.routine()[place].code == Code::Variable) return store(place, zeros);
    const Value box = b_.routine()[place].operands[0];
    b_.store(box, b_.add(Code::Make, b_.type(box), {zeros}));
  }

  Value load(Value place) {
    const Instruction& step = b_.routine()[place];
    if (known_ && step.code == Code::Variable)
      if (const auto found = known_->find(static_cast<VariableId>(step.n)); found != known_->end())
        return b_.constant(found->second);
    return b_.load(place);
  }

  void store(Value place, Value value) {
    constexpr size_t kMostKnown = 64;  // Each branch copies them.
    b_.store(place, value);
    if (!known_) return;
    const VariableId variable = root_of(b_.routine(), place);
    known_->erase(variable);
    const Constant* constant = b_.constant_of(value);
    if (constant == nullptr || b_.routine()[place].code != Code::Variable || constant->value.width() > 64)
      return;
    if (known_->size() == kMostKnown) known_->erase(known_->begin());
    known_->emplace(variable, constant->value);
  }

  /// Leaves only values among the operands.
  Callee bind(Instruction& made, bool may_outlive) {
    Callee callee{static_cast<RoutineId>(made.n)};
    std::vector<Value> values;
    for (Value operand : made.operands) {
      Binding& binding = callee.bindings.emplace_back();
      std::vector<Value> steps;
      if (!is_place(b_.routine()[operand].code)) values.push_back(operand);
      for (; is_place(b_.routine()[operand].code); operand = b_.routine()[operand].operands[0]) {
        steps.insert(steps.begin(), operand);
        if (b_.routine()[operand].code == Code::Variable) break;
      }
      for (const Value place : steps) {
        Instruction step = b_.routine()[place];
        if (step.code == Code::Variable && b_.program().variables[step.n].lifetime != Lifetime::Static) {
          const bool is_box = step.type.kind == Type::Kind::Record && b_.program()[step.type].is_key_signed;
          if (may_outlive && !is_box) throw NeedsSharing();
          if (is_box) values.push_back(b_.load(place));
          if (is_box) step.n = -1;
        } else if (step.operands.size() > 1) {
          values.push_back(step.operands[1]);
          binding.push_back({Code::Load, b_.type(step.operands[1])});
        }
        binding.push_back(std::move(step));
      }
    }
    made.operands = std::move(values);
    return callee;
  }

  Value call(Instruction& made) {
    const auto id = static_cast<RoutineId>(made.n);
    const Doings& reach = u_.reaches_[id];
    const uint64_t places = making_.calls->at(id);
    const bool is_small = (places == 1 && !u_.is_common(id, making_)) || reach.size <= 4 ||
                          reach.size * places <= (making_.is_logic ? 2000 : 200);
    if (!reach.calls_itself && (is_small || reach.spawns)) {
      Frame frame(source_[id]);
      return enter(frame, made.operands);
    }
    const std::vector<std::pair<Value, Value>> outputs = share_carriers(made);
    const RoutineId copy = u_.copy_of(bind(made, reach.calls_itself), making_);
    ++waits_;
    forget_shared();
    const Value result = b_.add(Code::Call, made.type, made.operands, index_of(copy));
    for (const auto& [own, shared] : outputs) store(own, b_.load(shared));
    return result;
  }

  /// Each call has temporaries of its own for its `output` arguments, and each such place would get its own
  /// copy of the callee. So all pass the same ones. Returns the places that were passed, and those that stand
  /// for them.
  std::vector<std::pair<Value, Value>> share_carriers(Instruction& call) {
    std::vector<std::pair<Value, Value>> outputs;
    for (size_t i = 0; i < call.operands.size(); ++i) {
      const Value own = call.operands[i];
      const Instruction place = b_.routine()[own];
      if (place.code != Code::Variable || !carriers_.contains(static_cast<VariableId>(place.n))) continue;
      VariableId& shared = shared_carriers_.try_emplace({call.n, i}, VariableId::None).first->second;
      // A loop that could not be unrolled has given back its locals.
      if (std::ranges::count(b_.routine().locals, shared) == 0) shared = b_.temporary(place.type);
      call.operands[i] = outputs.emplace_back(own, b_.variable(shared)).second;
      b_.store(shared, load(own));
    }
    return outputs;
  }

  /// Whether the child has surely ended before its spawner can come to the Spawn again.
  static bool is_waited_out(const Frame& frame, uint32_t at) {
    const std::vector<Instruction>& code = frame.routine.code;
    if (code[at].m != 0) return false;
    int depth = 0;
    int least = 0;
    int64_t spawns = 1;
    for (uint32_t i = at + 1; i < code.size(); ++i) {
      const Instruction& step = code[i];
      spawns += step.code == Code::Spawn ? 1 : 0;
      if (opens_region(step.code)) ++depth;
      if (step.code == Code::Exit && index_of(step.operands[0]) < at) return false;
      if (depth != least) {
        depth -= step.code == Code::End ? 1 : 0;
        continue;
      }
      if (step.code == Code::End || step.code == Code::Else) {
        const auto opener = std::ranges::find(frame.closers, i) - frame.closers.begin();
        if (code[opener].code != Code::Block) return false;
        least = --depth;
      }
      if (step.code == Code::Join && step.n == step.m && spawns <= step.n) return true;
      // A Disable of a block that the Spawn is not in could lead past these.
      if (step.code == Code::Disable) return std::ranges::count(frame.scopes, step.n) != 0;
      if (step.code == Code::WaitFork || step.code == Code::DisableFork) return true;
    }
    return false;
  }

  int64_t spawn(const Frame& frame, uint32_t at, Instruction& made) {
    const Doings& reach = u_.reaches_[static_cast<RoutineId>(made.n)];
    // A deferred child has run, or never will, by the time its spawner runs again. But it may outlive that.
    const bool is_deferred_once =
        made.m == 2 && !reach.waits && !is_in_loop_ && u_.result_.actors[making_.actor].root == making_.actor;
    const bool is_many = u_.result_.actors[making_.actor].is_many || is_called_ || reach.reaches_itself ||
                         !(is_once_ || is_deferred_once || is_waited_out(frame, at));
    return u_.add_actor(bind(made, is_many), &making_, is_many, is_once_ && !is_many);
  }

  Unfolder& u_;
  const Program& source_ = u_.source_;
  Making& making_;
  Builder b_;
  Known known_ = std::map<VariableId, Bits>();
  std::set<VariableId> private_;   ///< The locals that no call or process can change.
  std::set<VariableId> carriers_;  ///< Those that the front end made, and that no other process can reach.
  std::map<std::pair<int64_t, size_t>, VariableId> shared_carriers_;  ///< By callee and parameter.
  uint64_t waits_ = 0;
  bool is_once_;  ///< This code runs at most once in the whole simulation.
  bool is_called_;
  bool is_in_loop_ = false;
};

void Unfolder::fill(RoutineId id, const Callee& callee, Making& making, bool is_once, bool is_called) {
  const Routine& old = source_[callee.source];
  Routine routine{.kind = old.kind, .scope = old.scope, .location = old.location};
  Copier(*this, making, routine, is_once, is_called).run(callee);
  tables_.program().routines[index_of(id)] = std::move(routine);
}

}  // namespace

Unfolded unfold(const Program& source, Tables& tables) { return Unfolder(source, tables).run(); }

std::vector<uint32_t> find_closers(const Routine& routine) {
  std::vector<uint32_t> closers(routine.code.size());
  std::vector<uint32_t> open;
  for (uint32_t at = 0; at < routine.code.size(); ++at) {
    const Code code = routine.code[at].code;
    if (code == Code::Else || code == Code::End) {
      closers[open.back()] = at;
      open.pop_back();
    }
    if (code >= Code::If && code <= Code::Loop) open.push_back(at);
  }
  return closers;
}

}  // namespace verilane::program
