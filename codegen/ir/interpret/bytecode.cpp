#include "codegen/ir/interpret/bytecode.h"

#include <unordered_map>
#include <utility>

#include "codegen/ir/interpret/items.h"
#include "support/diagnostic.h"

namespace verilane::program::interpret {
namespace {

constexpr uint32_t kMaxWords = uint32_t{1} << 30;

uint32_t take_words(Bytecode& bytecode, uint32_t width, const std::string& where) {
  if (bytecode.words + words_for(width) > kMaxWords)
    throw input_error("too-large", where, "the design's variables need more than 8 GiB");
  return std::exchange(bytecode.words, bytecode.words + words_for(width));
}

bool edits_place(Code code) { return code == Code::Store || (code >= Code::Insert && code <= Code::Resize); }
bool is_control(Code code) { return code >= Code::AwaitObserved && code <= Code::Disable; }

std::optional<Opcode> word_opcode(Code code) {
  switch (code) {
    case Code::Not: return Opcode::Not;
    case Code::And: return Opcode::And;
    case Code::Or: return Opcode::Or;
    case Code::Xor: return Opcode::Xor;
    case Code::Add: return Opcode::Add;
    case Code::Sub: return Opcode::Sub;
    case Code::Mul: return Opcode::Mul;
    case Code::Div: return Opcode::Div;
    case Code::Rem: return Opcode::Rem;
    case Code::Eq: return Opcode::Eq;
    case Code::Less: return Opcode::Less;
    case Code::ReduceOr: return Opcode::ReduceOr;
    case Code::ReduceXor: return Opcode::ReduceXor;
    case Code::Mux: return Opcode::Mux;
    case Code::Shl: return Opcode::Shl;
    case Code::Shr: return Opcode::Shr;
    case Code::SignedShr: return Opcode::SignedShr;
    case Code::SignedLess: return Opcode::SignedLess;
    case Code::SignedExtend: return Opcode::SignedExtend;
    default: return std::nullopt;
  }
}

class Translator {
 public:
  Translator(const Program& program, const Network& network, const std::vector<bool>& is_disabled,
             const Routine& routine, Bytecode& bytecode)
      : program_(program),
        network_(network),
        is_disabled_(is_disabled),
        routine_(routine),
        bytecode_(bytecode),
        ops_(bytecode.ops) {}

  Translation run() {
    result_ = {&routine_, next_op(), 0, std::vector<uint32_t>(routine_.code.size())};
    result_.words.first = bytecode_.words;
    result_.items.first = bytecode_.items;
    result_.references.first = bytecode_.references;
    house_locals();
    find_last_uses();
    find_stable_loads();
    for (at_ = 0; at_ < routine_.code.size(); ++at_) translate(routine_.code[at_]);
    if (routine_.kind == Routine::Kind::Always)
      ops_.push_back({.code = Opcode::Repeat, .to = result_.first_op});
    else
      ops_.push_back({.code = Opcode::Return});
    result_.end_op = next_op();
    result_.words.end = bytecode_.words;
    result_.items.end = bytecode_.items;
    result_.references.end = bytecode_.references;
    return std::move(result_);
  }

 private:
  /// An If, Block or Loop whose End is still to come.
  struct Open {
    uint32_t instruction = 0;
    uint32_t first_op = 0;
    std::vector<uint32_t> jumps;  ///< Those that go to its end.
    uint32_t block = kNone;       ///< In Translation::blocks.
  };

  void house_locals() {
    for (const Instruction& instruction : routine_.code) {
      const Code code = instruction.code;
      if (code != Code::Call && code != Code::Spawn && code != Code::StoreLater && !is_trigger(code))
        continue;
      for (const Value operand : instruction.operands)
        if (is_place(routine_[operand].code) && !is_static(root_of(routine_, operand)))
          bytecode_.homes[index_of(root_of(routine_, operand))].is_in_words = false;
    }
    for (const VariableId id : routine_.locals) {
      const Variable& variable = program_[id];
      Home& home = bytecode_.homes[index_of(id)];
      home.is_in_words &= variable.type.is_bits() && variable.lifetime == Lifetime::Automatic;
      home.slot = home.is_in_words ? new_slot(variable.type) : bytecode_.references++;
    }
  }

  // A place, a trigger or an Extend hands its operands on to its own users.
  void find_last_uses() {
    const auto size = static_cast<uint32_t>(routine_.code.size());
    std::vector<uint32_t> ends(size);
    std::vector<uint32_t> open;
    for (uint32_t i = 0; i < size; ++i) {
      const Code code = routine_.code[i].code;
      if (opens_region(code)) open.push_back(i);
      if (code != Code::End) continue;
      ends[i] = open.back();
      open.pop_back();
    }
    last_use_.resize(size);
    uses_.resize(size);
    std::vector<std::pair<uint32_t, uint32_t>> loops;  // Those around i, outermost first, with their Ends.
    for (uint32_t i = size; i-- > 0;) {
      const Instruction& instruction = routine_.code[i];
      const Code code = instruction.code;
      if (code == Code::End && routine_.code[ends[i]].code == Code::Loop) loops.emplace_back(ends[i], i);
      if (code == Code::Loop) loops.pop_back();
      const bool hands_on = is_place(code) || is_trigger(code) || code == Code::Extend;
      for (const Value operand : instruction.operands) {
        const size_t used = index_of(operand);
        const auto loop = std::ranges::partition_point(loops, [&](const auto& l) { return l.first < used; });
        last_use_[used] =
            std::max({last_use_[used], hands_on ? last_use_[i] : 0, loop == loops.end() ? i : loop->second});
        ++uses_[used];
      }
    }
  }

  // A Load needs no copy if nothing can change its variable before its last use.
  void find_stable_loads() {
    is_stable_.resize(routine_.code.size());
    std::unordered_map<VariableId, uint32_t> next_write;
    uint32_t next_barrier = kNone;  // Any static variable may change there.
    for (auto i = static_cast<uint32_t>(routine_.code.size()); i-- > 0;) {
      const Instruction& instruction = routine_.code[i];
      const Code code = instruction.code;
      if (code == Code::Call || code == Code::Wait || is_control(code)) {
        next_barrier = i;
      } else if (code == Code::Declare) {
        next_write[static_cast<VariableId>(instruction.n)] = i;
      } else if (edits_place(code)) {
        const VariableId root = root_of(routine_, instruction.operands[0]);
        next_write[root] = i;
        if (program_[root].lifetime == Lifetime::Reference) next_barrier = i;
      } else if (code == Code::Load) {
        const VariableId root = root_of(routine_, instruction.operands[0]);
        const auto write = next_write.find(root);
        // A wide store goes word by word, so it must not read what it writes.
        const uint32_t last = last_use_[i] + (is_narrow(instruction.type) ? 0 : 1);
        is_stable_[i] = (write == next_write.end() || write->second >= last) &&
                        (!is_static(root) || next_barrier >= last);
      }
    }
  }

  void translate(const Instruction& instruction) {
    switch (instruction.code) {
      case Code::Const: result_.slots[at_] = bytecode_.constant_slots[instruction.n]; return;
      case Code::Text: result_.slots[at_] = instruction.n; return;
      case Code::Load:
      case Code::Sampled: return load(instruction);
      case Code::Store:
      case Code::StoreLater: return store(instruction);
      case Code::Declare: return declare(static_cast<VariableId>(instruction.n));
      case Code::Size:
        if (!is_own_list(instruction.operands[0])) return general();
        emit({Opcode::ListSize, 0, bytecode_[root_of(routine_, instruction.operands[0])].slot, new_result()});
        return;
      case Code::If: return begin_if(instruction.operands[0]);
      case Code::Else: {
        const uint32_t jump = emit({.code = Opcode::Jump});
        land(open_.back());
        open_.back().jumps = {jump};
        return;
      }
      case Code::Block:
      case Code::Loop: return begin_block(instruction);
      case Code::End: return end();
      case Code::Exit: return target_of(instruction).jumps.push_back(emit({.code = Opcode::Jump}));
      case Code::Call: return general(Opcode::Call);
      case Code::Wait: return wait(instruction);
      default:
        if (is_place(instruction.code) || is_trigger(instruction.code)) return;
        if (is_control(instruction.code)) return general(Opcode::Control);
        if (!compute(instruction)) general();
    }
  }

  bool compute(const Instruction& instruction) {
    const std::vector<Value>& operands = instruction.operands;
    if (!is_narrow(instruction.type) || operands.empty()) return false;
    const uint32_t width = instruction.type.number;
    if (instruction.code == Code::Extract) {
      extract(slot(operands[0]), instruction.n, width);
      return true;
    }
    if (!std::ranges::all_of(operands, [&](Value value) { return is_narrow(routine_[value].type); }))
      return false;
    const uint32_t a = slot(operands[0]);
    const uint32_t a_width = routine_[operands[0]].type.number;
    if (instruction.code == Code::Extend) {
      result_.slots[at_] = a;
    } else if (instruction.code == Code::Concat) {
      result_.slots[at_] = a;
      const uint32_t to = new_slot(instruction.type);
      if (operands.size() == 1) extract(a, 0, width);
      for (uint32_t i = 1, offset = a_width; i < operands.size();
           offset += routine_[operands[i++]].type.number)
        emit({Opcode::Append, static_cast<uint8_t>(offset), to, std::exchange(result_.slots[at_], to),
              slot(operands[i])});
    } else if (const auto code = instruction.code == Code::Replicate && a_width == 1
                                     ? Opcode::SignedExtend
                                     : word_opcode(instruction.code)) {
      emit({*code, static_cast<uint8_t>(64 - a_width), new_result(), a,
            slot(operands[operands.size() > 1 ? 1 : 0]), slot(operands.back()), Value::None,
            low_mask(width)});
    } else {
      return false;
    }
    return true;
  }

  void extract(uint32_t from, uint64_t offset, uint32_t width) {
    const auto word = static_cast<uint32_t>(from + offset / 64);
    const auto shift = static_cast<uint8_t>(offset % 64);
    const uint32_t to = new_result();
    emit({.code = Opcode::Extract, .shift = shift, .to = to, .a = word, .mask = low_mask(width)});
    if (shift + width <= 64) return;
    emit({Opcode::Append, static_cast<uint8_t>(64 - shift), to, to, word + 1});
    emit({.code = Opcode::Extract, .to = to, .a = to, .mask = low_mask(width)});
  }

  /// Where a place begins in its variable, if that is constant and no step sticks out.
  std::optional<int64_t> offset_of(Value place) const {
    const Instruction& step = routine_[place];
    if (step.code == Code::Variable) return 0;
    if (step.code != Code::Part || step.n < 0 ||
        step.n > int64_t{routine_[step.operands[0]].type.number} - step.type.number)
      return std::nullopt;
    const std::optional<int64_t> outer = offset_of(step.operands[0]);
    return outer ? std::optional(*outer + step.n) : std::nullopt;
  }

  /// False if the place is not narrow, or has a step that does not fit a Step.
  bool emit_indexed(Opcode code, Value place, uint32_t variable_slot, uint32_t value_slot) {
    const Type type = routine_[place].type;
    std::vector<Step> steps;
    for (; routine_[place].code != Code::Variable; place = routine_[place].operands[0]) {
      const Instruction& step = routine_[place];
      const uint32_t outer_width = routine_[step.operands[0]].type.number;
      if (!std::in_range<int32_t>(step.n) || !std::in_range<int32_t>(step.m) ||
          outer_width < step.type.number)
        return false;
      steps.push_back({static_cast<int32_t>(step.n), static_cast<int32_t>(step.m), Bytecode::kZeroSlot, 0,
                       outer_width - step.type.number});
      if (step.code == Code::Part) continue;
      const Type index = routine_[step.operands[1]].type;
      if (!is_narrow(index) || (index.number == 64 && step.code == Code::Index)) return false;
      steps.back().index = slot(step.operands[1]);
      if (step.code == Code::SignedIndex) steps.back().sign_shift = 64 - index.number;
    }
    if (!is_narrow(type) || steps.size() > UINT8_MAX) return false;
    emit({code, static_cast<uint8_t>(steps.size()), variable_slot, value_slot,
          static_cast<uint32_t>(bytecode_.steps.size()), static_cast<uint32_t>(routine_[place].n),
          Value::None, low_mask(type.number)});
    bytecode_.steps.insert(bytecode_.steps.end(), steps.begin(), steps.end());
    return true;
  }

  [[nodiscard]] bool is_own_list(Value place) const {
    const Instruction& step = routine_[place];
    return step.code == Code::Variable && step.type.kind == Type::Kind::List &&
           program_[step.type].length == 0 && program_.variables[step.n].lifetime != Lifetime::Reference;
  }

  [[nodiscard]] bool is_list_element(Value place) const {
    const Instruction& step = routine_[place];
    return step.code == Code::Element && is_narrow(step.type) && is_own_list(step.operands[0]);
  }

  void emit_element(Opcode code, Value place, uint32_t value_slot) {
    const std::vector<Value>& operands = routine_[place].operands;
    emit({code, 0, bytecode_[root_of(routine_, place)].slot, value_slot, slot(operands[1])});
  }

  void load(const Instruction& instruction) {
    const Value place = instruction.operands[0];
    const VariableId root = root_of(routine_, place);
    const Home& home = bytecode_[root];
    if (instruction.code == Code::Load && is_list_element(place))
      return emit_element(Opcode::LoadElement, place, new_result());
    if (!home.is_in_words) return general();
    const uint32_t from = instruction.code == Code::Sampled ? home.sampled_slot : home.slot;
    const std::optional<int64_t> offset = offset_of(place);
    if (offset && is_stable_[at_] && instruction.type == program_[root].type)
      result_.slots[at_] = from;
    else if (offset && is_narrow(instruction.type))
      extract(from, *offset, instruction.type.number);
    else if (!emit_indexed(Opcode::LoadIndexed, place, from, new_result()))
      emit({.code = Opcode::General});
  }

  void store(const Instruction& instruction) {
    const Value place = instruction.operands[0];
    const VariableId root = root_of(routine_, place);
    const Home& home = bytecode_[root];
    if (instruction.code == Code::Store && is_list_element(place))
      return emit_element(Opcode::StoreElement, place, slot(instruction.operands[1]));
    if (!home.is_in_words || instruction.operands.size() > 2) return general();
    const auto choose = [&](Opcode local, Opcode now, Opcode later) {
      return !is_static(root) ? local : instruction.code == Code::Store ? now : later;
    };
    const uint32_t width = routine_[place].type.number;
    const uint32_t value = slot(instruction.operands[1]);
    if (const std::optional<int64_t> offset = offset_of(place); offset && *offset % 64 + width <= 64)
      emit({choose(Opcode::Splice, Opcode::Store, Opcode::StoreLater), static_cast<uint8_t>(*offset % 64),
            static_cast<uint32_t>(home.slot + *offset / 64), value, 0, static_cast<uint32_t>(root),
            Value::None, low_mask(width) << *offset % 64});
    else if (!emit_indexed(choose(Opcode::SpliceIndexed, Opcode::StoreIndexed, Opcode::StoreIndexedLater),
                           place, home.slot, value))
      general();
  }

  void declare(VariableId variable) {
    if (!bytecode_[variable].is_in_words || !is_narrow(program_[variable].type)) return general();
    emit({.code = Opcode::Extract, .to = bytecode_[variable].slot, .a = Bytecode::kZeroSlot});
  }

  void begin_if(Value condition) {
    Op jump{.code = Opcode::JumpIfEqual, .a = slot(condition), .b = Bytecode::kZeroSlot};
    // The jump takes the place of the tests just before it that nothing else uses.
    const auto invert = [&] {
      jump.code = jump.code == Opcode::JumpIfEqual ? Opcode::JumpUnlessEqual : Opcode::JumpIfEqual;
    };
    while (next_op() > last_label_ && next_op() > result_.first_op && ops_.back().source == condition &&
           uses_[index_of(condition)] == 1 && routine_[condition].type == Type::bits(1)) {
      const Op test = ops_.back();
      if (test.code != Opcode::Not && test.code != Opcode::Eq && test.code != Opcode::ReduceOr) break;
      ops_.pop_back();
      jump.a = test.a;
      if (test.code == Opcode::Eq) jump.b = test.b;
      if (test.code != Opcode::ReduceOr) invert();
      if (test.code != Opcode::Not) break;
      condition = routine_[condition].operands[0];
    }
    if (routine_.code[at_ + 1].code == Code::Exit && routine_.code[at_ + 2].code == Code::End) {
      invert();
      target_of(routine_.code[at_ + 1]).jumps.push_back(emit(jump));
      at_ += 2;
    } else {
      open_.push_back({at_, next_op(), {emit(jump)}});
    }
  }

  void begin_block(const Instruction& instruction) {
    open_.push_back({at_, last_label_ = next_op()});
    if (instruction.code == Code::Loop || instruction.n < 0 || !is_disabled_[instruction.n]) return;
    open_.back().block = result_.blocks.size();
    result_.blocks.push_back({static_cast<ScopeId>(instruction.n), next_op()});
  }

  void end() {
    const Open& open = open_.back();
    if (routine_.code[open.instruction].code == Code::Loop)
      ops_.push_back({.code = Opcode::Repeat, .to = open.first_op, .source = Value{open.instruction}});
    if (open.block != kNone) result_.blocks[open.block].end = next_op();
    land(open);
    open_.pop_back();
  }

  void land(const Open& open) {
    last_label_ = next_op();
    for (const uint32_t jump : open.jumps) ops_[jump].to = last_label_;
  }

  Open& target_of(const Instruction& exit) {
    return *std::ranges::lower_bound(open_, index_of(exit.operands[0]), {}, &Open::instruction);
  }

  void wait(const Instruction& instruction) {
    const auto first = static_cast<uint32_t>(bytecode_.triggers.size());
    for (const Value operand : instruction.operands) {
      Trigger trigger{routine_[operand].code, kNone, routine_[operand].operands[0]};
      if (trigger.code != Code::After && is_static(root_of(routine_, trigger.operand))) {
        trigger.watch = network_.find(extent_of(routine_, trigger.operand));
        if (trigger.watch == kNone) continue;  // It lies outside its variable.
      }
      bytecode_.triggers.push_back(trigger);
    }
    emit({Opcode::Wait, 0, new_result(), first, static_cast<uint32_t>(bytecode_.triggers.size())});
  }

  void general(Opcode code = Opcode::General) { emit({.code = code, .to = new_result()}); }

  uint32_t emit(Op op) {
    op.source = Value{at_};
    ops_.push_back(op);
    return next_op() - 1;
  }
  uint32_t new_slot(Type type) {
    if (type.is_bits()) return take_words(bytecode_, type.number, program_.locations[routine_.location]);
    return type.kind == Type::Kind::None ? Bytecode::kZeroSlot : bytecode_.items++;
  }
  uint32_t new_result() { return result_.slots[at_] = new_slot(routine_.code[at_].type); }
  uint32_t slot(Value value) const { return result_.slots[index_of(value)]; }
  uint32_t next_op() const { return static_cast<uint32_t>(ops_.size()); }
  bool is_static(VariableId variable) const { return program_[variable].lifetime == Lifetime::Static; }

  const Program& program_;
  const Network& network_;
  const std::vector<bool>& is_disabled_;
  const Routine& routine_;
  Bytecode& bytecode_;
  std::vector<Op>& ops_;
  Translation result_;
  std::vector<uint32_t> last_use_;
  std::vector<uint32_t> uses_;
  std::vector<bool> is_stable_;
  std::vector<Open> open_;
  uint32_t at_ = 0;
  uint32_t last_label_ = 0;  ///< The latest op that a jump may lead to.
};

}  // namespace

Bytecode translate(const Program& program, const Network& network) {
  Bytecode bytecode;
  const auto house = [&](const Variable& variable) {
    return variable.type.is_bits()
               ? take_words(bytecode, variable.type.number, program.locations[variable.location])
               : bytecode.references++;
  };
  for (const Variable& variable : program.variables)
    bytecode.homes.push_back(
        variable.lifetime == Lifetime::Static ? Home{house(variable), variable.type.is_bits()} : Home{});
  bytecode.static_words = bytecode.words;
  bytecode.items = program.texts.size();

  bytecode.constant_slots.resize(program.constants.size(), kNone);
  std::vector<bool> is_disabled(program.scopes.size());
  for (const Routine& routine : program.routines) {
    for (const Instruction& instruction : routine.code) {
      if (instruction.code == Code::Disable) {
        is_disabled[instruction.n] = true;
      } else if (instruction.code == Code::Const && bytecode.constant_slots[instruction.n] == kNone) {
        bytecode.constant_slots[instruction.n] =
            take_words(bytecode, instruction.type.number, program.locations[instruction.location]);
      } else if (instruction.code == Code::Sampled) {
        const VariableId root = root_of(routine, instruction.operands[0]);
        Home& home = bytecode.homes[index_of(root)];
        if (home.sampled_slot == kNone) home.sampled_slot = house(program[root]);
      }
    }
  }
  for (const Routine& routine : program.routines)
    bytecode.routines.push_back(Translator(program, network, is_disabled, routine, bytecode).run());
  return bytecode;
}

}  // namespace verilane::program::interpret
