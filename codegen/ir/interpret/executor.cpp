#include "codegen/ir/interpret/executor.h"

#include <utility>

namespace verilane::program::interpret {
namespace {

/// A pass of more ops than this counts as several, so that a long loop too is stopped within seconds.
constexpr uint64_t kOpsPerPass = 8;
/// About what an instruction costs, in ops, if it has no op of its own.
constexpr uint64_t kGeneralWork = 24;

uint64_t work_limit(const SimulationLimits& limits) {
  return std::min(limits.loop_passes, UINT64_MAX / kOpsPerPass) * kOpsPerPass;
}

int64_t signed_word(uint64_t word, uint32_t bits_above) {
  return static_cast<int64_t>(word << bits_above) >> bits_above;
}

bool is_inside(const Activation& activation, const Translation::Block& block, const Op* ops) {
  return activation.next > ops + block.first && activation.next <= ops + block.end;
}

}  // namespace

Executor::Executor(const Program& program, const SimulationOptions& options, Host& host,
                   const Bytecode& bytecode, const Items& items, uint64_t& heap_bytes, Scheduler& scheduler,
                   State& state, Agenda& agenda)
    : program_(program),
      options_(options),
      host_(host),
      bytecode_(bytecode),
      items_(items),
      heap_bytes_(heap_bytes),
      scheduler_(scheduler),
      state_(state),
      agenda_(agenda),
      tenants_(program.routines.size()),
      near_passes_(options.limits.loop_passes - options.limits.loop_passes / 4),
      near_work_(work_limit(options.limits) - work_limit(options.limits) / 4),
      files_(host),
      time_format_{program.precision} {
  if (options.lane != 0 || options.seed != 0)
    random_.seed = vl::lane_stream(options.seed, options.lane).next();
}

bool Executor::run(Process& process) {
  process_ = &process;
  if (!agenda_.violations.empty())
    std::erase_if(agenda_.violations, [&](const Agenda::Violation& violation) {
      return violation.root == process.root && violation.birth == process.birth;
    });
  if (!agenda_.deferred.empty())
    std::erase_if(agenda_.deferred, [&](const Agenda::Deferred& deferred) {
      if (deferred.process->root != process.root || deferred.spawner_birth != process.birth) return false;
      scheduler_.end(*deferred.process);
      return true;
    });
  const Op* const ops = bytecode_.ops.data();
  uint64_t* const w = state_.words.data();
  const Op* next = process.stack.empty() ? enter(bytecode_[process.routine], process.arguments) : resume();
  if (next != ops + code_->first_op && next[-1].code == Opcode::Wait) w[next[-1].to] = process.was_timed_out;

  for (uint64_t work = 0;; ++work) {
    const Op& op = *next++;
    switch (op.code) {
      case Opcode::Extract: w[op.to] = w[op.a] >> op.shift & op.mask; break;
      case Opcode::Not: w[op.to] = w[op.a] ^ op.mask; break;
      case Opcode::And: w[op.to] = w[op.a] & w[op.b]; break;
      case Opcode::Or: w[op.to] = w[op.a] | w[op.b]; break;
      case Opcode::Xor: w[op.to] = w[op.a] ^ w[op.b]; break;
      case Opcode::Add: w[op.to] = (w[op.a] + w[op.b]) & op.mask; break;
      case Opcode::Sub: w[op.to] = (w[op.a] - w[op.b]) & op.mask; break;
      case Opcode::Mul: w[op.to] = w[op.a] * w[op.b] & op.mask; break;
      case Opcode::Div: w[op.to] = w[op.b] == 0 ? 0 : w[op.a] / w[op.b]; break;
      case Opcode::Rem: w[op.to] = w[op.b] == 0 ? 0 : w[op.a] % w[op.b]; break;
      case Opcode::Eq: w[op.to] = w[op.a] == w[op.b]; break;
      case Opcode::Less: w[op.to] = w[op.a] < w[op.b]; break;
      case Opcode::ReduceOr: w[op.to] = w[op.a] != 0; break;
      case Opcode::ReduceXor: w[op.to] = __builtin_parityll(w[op.a]); break;
      case Opcode::Mux: w[op.to] = w[w[op.a] != 0 ? op.b : op.c]; break;
      case Opcode::Shl: w[op.to] = w[op.b] < 64 ? w[op.a] << w[op.b] & op.mask : 0; break;
      case Opcode::Shr: w[op.to] = w[op.b] < 64 ? w[op.a] >> w[op.b] : 0; break;
      case Opcode::Append: w[op.to] = w[op.a] | w[op.b] << op.shift; break;
      case Opcode::SignedShr:
        w[op.to] = signed_word(w[op.a], op.shift) >> std::min<uint64_t>(w[op.b], 63) & op.mask;
        break;
      case Opcode::SignedLess:
        w[op.to] = signed_word(w[op.a], op.shift) < signed_word(w[op.b], op.shift);
        break;
      case Opcode::SignedExtend: w[op.to] = signed_word(w[op.a], op.shift) & op.mask; break;

      case Opcode::Splice: w[op.to] = (w[op.to] & ~op.mask) | w[op.a] << op.shift; break;
      case Opcode::Store: state_.put(VariableId{op.c}, op.to, op.mask, w[op.a] << op.shift); break;
      case Opcode::StoreLater:
        scheduler_.regions(process.is_reactive)
            .stores.words.push_back({VariableId{op.c}, op.to, op.mask, w[op.a] << op.shift});
        break;

      case Opcode::Jump: next = ops + op.to; break;
      case Opcode::JumpIfEqual:
        if (w[op.a] == w[op.b]) next = ops + op.to;
        break;
      case Opcode::JumpUnlessEqual:
        if (w[op.a] != w[op.b]) next = ops + op.to;
        break;
      case Opcode::Repeat:
        work_ += std::exchange(work, 0);
        count_pass(op);
        if (passes_ % 1024 == 0) check_heap(op.source);
        if (op.source == Value::None)
          for (const VariableId local : routine().locals) state_.declare(local);
        next = ops + op.to;
        break;

      case Opcode::Call:
        work_ += std::exchange(work, 0);
        next = call(op);
        break;
      case Opcode::Return:
        if (process.stack.size() == 1) {
          work_ += work;
          process.stack.pop_back();
          return true;
        }
        next = leave();
        break;
      case Opcode::Wait:
        work_ += work;
        process.stack.back().next = next;
        wait(op);
        return false;
      case Opcode::Control:
        process.stack.back().next = next;
        work += kGeneralWork;
        if (!control(routine()[op.source])) return false;
        next = resume();
        check_heap(Value::None);
        break;

      case Opcode::ListSize:
      case Opcode::LoadElement:
      case Opcode::StoreElement:
        work += kGeneralWork;
        run_on_list(op);
        break;

      case Opcode::LoadIndexed:
      case Opcode::SpliceIndexed:
      case Opcode::StoreIndexed:
      case Opcode::StoreIndexedLater:
        work += 2;
        if (run_indexed(op)) break;
        [[fallthrough]];
      case Opcode::General:
        work += kGeneralWork;
        if (!perform(op.source)) {
          scheduler_.end(process);
          return false;
        }
        check_heap(op.source);
        break;
    }
  }
}

/// The bit at which an indexed op's place begins; negative unless all of it exists.
int64_t Executor::locate(const Op& op) const {
  int64_t bit = 0;
  for (const Step& step : std::span(bytecode_.steps).subspan(op.b, op.shift)) {
    const int64_t index = signed_word(state_.words[step.index], step.sign_shift);
    if (!std::in_range<int32_t>(index)) return -1;
    const int64_t move = step.offset + index * step.stride;
    if (move < 0 || move > step.room) return -1;
    bit += move;
  }
  return bit;
}

bool Executor::run_indexed(const Op& op) {
  const int64_t bit = locate(op);
  if (bit < 0) return false;
  Words& words = state_.words;
  if (op.code == Opcode::LoadIndexed) {
    words[op.a] = read_bits(&words[op.to], bit, std::bit_width(op.mask));
    return true;
  }

  for_each_word(bit, &words[op.a], 0, std::bit_width(op.mask),
                [&](uint32_t word, uint64_t mask, uint64_t bits) {
                  const uint32_t slot = op.to + word;
                  if (op.code == Opcode::SpliceIndexed)
                    words[slot] = (words[slot] & ~mask) | bits;
                  else if (op.code == Opcode::StoreIndexed)
                    state_.put(VariableId{op.c}, slot, mask, bits);
                  else
                    scheduler_.regions(process_->is_reactive)
                        .stores.words.push_back({VariableId{op.c}, slot, mask, bits});
                });
  return true;
}

void Executor::run_on_list(const Op& op) {
  const Reference& place = state_.references[op.to];
  const List& list = view<List>(place.cell->value);
  const uint64_t index = state_.words[op.b];
  uint64_t& value = state_.words[op.a];
  if (op.code != Opcode::StoreElement) {
    value = op.code == Opcode::ListSize ? list.size() : index < list.size() ? list[index].word : 0;
  } else if (index < list.size() && list[index].word != value) {
    state_.edit(place, [&](Item& whole) {
      items_.edit<List>(whole, place.type)[index].word = value;
      return true;
    });
    check_heap(op.source);
  }
}

// Limits.

void Executor::begin_step() {
  passes_ = work_ = 0;
  suspect_ = {};
}

// The limit usually falls in an inner loop, but the endless one is the outermost that still goes round.
void Executor::accuse(const Op& op) {
  const Suspect suspect{process_->stack.size(), op.code == Opcode::Repeat ? bytecode_.ops.data() - &op : 0,
                        location_of(op.source)};
  if (std::pair(suspect.depth, suspect.nesting) < std::pair(suspect_.depth, suspect_.nesting))
    suspect_ = suspect;
  if (passes_ > options_.limits.loop_passes || work_ > work_limit(options_.limits))
    throw Stuck(suspect_.location, stuck_reason(Runaway::Loop, options_.limits));
}

void Executor::check_heap(Value at, uint64_t more) const {
  if (heap_bytes_ + scheduler_.bytes() + more <= options_.limits.heap_bytes) return;
  throw heap_error(program_.locations[location_of(at)], options_.limits);
}

Location Executor::location_of(Value value) const {
  return value == Value::None || routine()[value].location == 0 ? routine().location
                                                                : routine()[value].location;
}

// Calls.

void Executor::evict(const Translation& code) {
  const auto [process, depth] =
      std::exchange(tenants_[&code - bytecode_.routines.data()], {process_, process_->stack.size() - 1});
  if (process == nullptr || depth >= process->stack.size()) return;
  Activation& tenant = process->stack[depth];
  if (tenant.code != &code || tenant.saved || &tenant == &process_->stack.back()) return;
  const auto take = [](auto& slots, SlotRange range) {
    return std::vector(std::move_iterator(slots.begin() + range.first),
                       std::move_iterator(slots.begin() + range.end));
  };
  tenant.saved = std::make_unique<Activation::Saved>(
      Activation::Saved{Charge(heap_bytes_), take(state_.words, code.words), take(state_.items, code.items),
                        take(state_.references, code.references)});
  Activation::Saved& saved = *tenant.saved;
  saved.charge.set(sizeof(saved) + saved.words.size() * sizeof(uint64_t) + saved.items.size() * sizeof(Item) +
                   saved.references.size() * sizeof(Reference));
}

const Op* Executor::enter(const Translation& code, std::span<Argument> arguments) {
  process_->stack.push_back({&code});
  code_ = &code;
  const Routine& callee = *code.routine;
  if (callee.kind == Routine::Kind::Subroutine) evict(code);
  for (size_t i = 0; i < callee.locals.size(); ++i) {
    const Variable& local = program_[callee.locals[i]];
    const Home& home = bytecode_[callee.locals[i]];
    if (local.lifetime == Lifetime::Reference) {
      state_.references[home.slot] = arguments[i].place;
      arguments[i].place.cell = nullptr;
    } else if (home.is_in_words && is_narrow(local.type)) {
      state_.words[home.slot] = i < callee.parameters ? arguments[i].value.word : 0;
    } else {
      state_.declare(callee.locals[i]);
      if (i >= callee.parameters) continue;
      if (home.is_in_words)
        std::ranges::copy(view<Words>(arguments[i].value), &state_.words[home.slot]);
      else
        state_.references[home.slot].cell->value = std::move(arguments[i].value);
    }
  }
  return &bytecode_.ops[code.first_op];
}

const Op* Executor::resume() {
  Activation& activation = process_->stack.back();
  code_ = activation.code;
  if (activation.saved) {
    evict(*code_);
    const std::unique_ptr<Activation::Saved> saved = std::move(activation.saved);
    std::ranges::copy(saved->words, state_.words.begin() + code_->words.first);
    std::ranges::move(saved->items, state_.items.begin() + code_->items.first);
    std::ranges::move(saved->references, state_.references.begin() + code_->references.first);
  }
  return activation.next;
}

void Executor::gather(const Instruction& instruction, std::vector<Argument>& arguments) {
  if (arguments.size() < instruction.operands.size()) arguments.resize(instruction.operands.size());
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    const Value operand = instruction.operands[i];
    if (is_place(routine()[operand].code))
      resolve(operand, arguments[i].place);
    else
      arguments[i].value = item_of(operand);
  }
}

const Op* Executor::call(const Op& op) {
  work_ += kGeneralWork;
  count_pass(op);
  check_heap(op.source);
  if (process_->stack.size() > options_.limits.call_depth)
    throw depth_error(program_.locations[location_of(op.source)], options_.limits);
  const Instruction& instruction = routine()[op.source];
  gather(instruction, arguments_);
  process_->stack.back().next = &op + 1;
  return enter(bytecode_.routines[instruction.n], arguments_);
}

const Op* Executor::leave() {
  const VariableId variable = routine().result;
  Item result;
  if (variable != VariableId::None) {
    const Home& home = bytecode_[variable];
    result = home.is_in_words ? items_.of_words(&state_.words[home.slot], program_[variable].type.number)
                              : state_.references[home.slot].cell->value;
  }
  process_->stack.pop_back();
  const Op* const next = resume();
  if (type_of(next[-1].source).kind != Type::Kind::None) set(next[-1].source, std::move(result));
  return next;
}

// Processes.

void Executor::wait(const Op& op) {
  process_->loose_triggers.clear();
  for (const Trigger& trigger : std::span(bytecode_.triggers).subspan(op.a, op.b - op.a)) {
    if (trigger.watch != kNone) {
      state_.await(*process_, trigger.watch, trigger.code);
    } else if (trigger.code == Code::After) {
      scheduler_.wake_after(*process_, *words_of(trigger.operand));
    } else {
      Reference place;
      resolve(trigger.operand, place);
      state_.await(*process_, std::move(place), trigger.code);
    }
  }
}

bool Executor::control(const Instruction& instruction) {
  Process& process = *process_;
  switch (instruction.code) {
    case Code::AwaitObserved: enlist(scheduler_.observed(), process); return false;
    case Code::Spawn: spawn(instruction); return true;
    case Code::Join:
      process.join_above = process.children_spawned - instruction.n;
      process.join_left = instruction.m;
      return process.join_left == 0;
    case Code::WaitFork:
      process.join_above = 0;
      process.join_left = process.children_alive;
      return process.join_left == 0;
    case Code::DisableFork: scheduler_.end_descendants(process); return true;
    case Code::Kill:
      if (Process* const found = scheduler_.find(*words_of(instruction.operands[0]))) {
        scheduler_.end_descendants(*found);
        scheduler_.end(*found);
      }
      return process.is_alive;
    default: return disable(static_cast<ScopeId>(instruction.n));
  }
}

void Executor::spawn(const Instruction& instruction) {
  const bool is_detached = instruction.m != 0;
  Process& child = scheduler_.spawn(*process_, static_cast<RoutineId>(instruction.n), is_detached);
  gather(instruction, child.arguments);
  if (instruction.m == 2) {
    ++child.epoch;                   // It is not ready after all.
    child.random = random_stream();  // A copy, so that an assertion changes no stimulus.
    agenda_.deferred.push_back({process_->birth, &child});
    return;
  }
  child.random = random_stream().child();
  if (is_detached) return;
  child.origins = process_->origins;
  for (const Activation& activation : process_->stack)
    for (const Translation::Block& block : activation.code->blocks)
      if (is_inside(activation, block, bytecode_.ops.data()) &&
          std::ranges::count(child.origins, block.scope) == 0)
        child.origins.push_back(block.scope);
}

bool Executor::disable(ScopeId scope) {
  const auto leave_block = [&](Process& process) {
    for (size_t depth = 0; depth < process.stack.size(); ++depth) {
      for (const Translation::Block& block : process.stack[depth].code->blocks) {
        if (block.scope != scope || !is_inside(process.stack[depth], block, bytecode_.ops.data())) continue;
        process.stack.resize(depth + 1);
        process.stack.back().next = &bytecode_.ops[block.end];
        return true;
      }
    }
    return false;
  };
  for (Process& process : scheduler_.processes()) {
    if (std::ranges::count(process.origins, scope) != 0)
      scheduler_.end(process);
    else if (leave_block(process) && &process != process_)
      scheduler_.wake(process);
  }
  work_ += scheduler_.processes().size();
  return process_->is_alive;
}

vl::RandomStream& Executor::random_stream() {
  if (process_->birth > 0) return process_->random;
  const auto [entry, is_new] = random_streams_.try_emplace(process_->root);
  if (is_new) {
    if (stream_keys_.empty()) stream_keys_ = stream_keys(program_);
    entry->second =
        vl::lane_stream(options_.seed, options_.lane).branch(stream_keys_[index_of(process_->root)]);
  }
  return entry->second;
}

}  // namespace verilane::program::interpret
