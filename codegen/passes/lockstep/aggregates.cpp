#include <algorithm>

#include "codegen/ir/kernel/shape.h"
#include "codegen/passes/lockstep/function.h"

namespace verilane::lockstep {
namespace {

std::vector<Value> in_turn(std::initializer_list<std::vector<Value>> lists) {
  std::vector<Value> all;
  for (const std::vector<Value>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace

using Op = program::Code;

std::vector<Value> FunctionLowering::layout_of(Type type) {
  const Elements elements(program_, type);
  return {b_.word(elements.stride), b_.word(elements.handles), b_.word(elements.length)};
}

/// The heap compares keys as unsigned.
Rope FunctionLowering::flipped_if_signed(Type map, const Rope& key) {
  return program_[map].is_key_signed ? with_sign_flipped(key) : key;
}

/// Its count of words, and then those or the place of its string.
std::vector<Value> FunctionLowering::key_of(Type map, Old key) {
  const Type type = program_[map].parts[0];
  if (!type.is_bits()) return {b_.word(0), key == Old::None ? b_.word(0) : word_of(key)};
  return in_turn({{b_.word(words32(type.number))},
                  b_.words_of(key == Old::None ? zeros(type.number) : flipped_if_signed(map, (*this)[key]))});
}

/// Of a handle, or of an element's Bits; 0 if there is none.
Value FunctionLowering::address_of(Old place, bool is_stored) {
  const Step& step = routine_[place];
  if (step.code == Op::Variable)
    return b_.binary(Kind::Add, b_.add({Kind::LaneNumber}),
                     b_.word(homes_[static_cast<VariableId>(step.n)].base));
  if (has_header(step.operands[0])) return element_of(step.operands[0], word_of(step.operands[1]), is_stored);
  const Type type = routine_[step.operands[0]].type;
  is_stored &= !program::is_shared(program_, type);
  const Value outer = address_of(step.operands[0], is_stored);
  const std::vector<uint32_t> offsets = Elements(program_, type).offsets;
  const Value offset = b_.word(step.code == Op::Field ? offsets[step.n] : offsets.back());
  if (type.kind == Type::Kind::Map) {
    const std::vector<Value> key = key_of(type, step.operands[1]);
    return is_stored ? act(vl::Call::OpenKey, in_turn({{outer}, layout_of(type), {offset}, key}), 1)[0]
                     : call(vl::Call::FindKey, in_turn({{outer, offset}, key}), 1)[0];
  }
  const Value index = step.code == Op::Field ? b_.word(0) : word_of(step.operands[1]);
  return is_stored ? act(vl::Call::Open, in_turn({{outer}, layout_of(type), {index, offset}}), 1)[0]
                   : call(vl::Call::Find, {outer, index, offset}, 1)[0];
}

void FunctionLowering::put(Value address, Old value) {
  const Type type = routine_[value].type;
  if (!type.is_bits()) return void(act(vl::Call::Assign, {address, word_of(value)}));
  if (constant_in((*this)[value]) == 0U) return;  // Only new elements are given Bits this way.
  write({nullptr, address, b_.binary(Kind::Overlap, address, address), 0, type.number}, (*this)[value]);
}

Value FunctionLowering::new_temporary() {
  return b_.binary(Kind::Add, b_.add({Kind::LaneNumber}), b_.word(homes_.new_root()));
}

Value FunctionLowering::kept_copy(Value address) {
  const Value copy = new_temporary();
  act(vl::Call::Assign, {copy, address});
  return copy;
}

/// Whether nothing can change a Load's place before its one use. It then needs no handle of its own, which
/// would make the next edit copy it.
bool FunctionLowering::is_used_at_once(uint32_t at) const {
  const bool is_variable = routine_[routine_.code[at].operands[0]].code == Op::Variable;
  for (const Step& step : std::span(routine_.code).subspan(at + 1)) {
    const bool is_user = std::ranges::count(step.operands, Old{at}) != 0;
    const bool edits = step.code >= Op::Store && step.code <= Op::Resize;
    if (is_user)
      return uses_[at] == 1 && !is_place(step.code) && step.code != Op::Mux &&
             (is_variable || !edits ||
              (step.code == Op::Store && routine_[step.operands[0]].code == Op::Variable));
    if (step.code > Op::NextKey) break;
  }
  return false;
}

Rope FunctionLowering::access(uint32_t at) {
  const Step& step = routine_.code[at];
  const Old place = step.operands[0];
  const Type type = routine_[place].type;
  if (type.is_bits() && step.code == Op::Load) return load(place);
  if (type.is_bits()) {
    store(place, (*this)[step.operands[1]]);
    return {};
  }
  if (step.code == Op::NextKey) return next_key(step);
  if (!has_header(place)) return access_heap(at);
  if (step.code == Op::Size) return as_rope(header(place, Header::Size));
  Rope result;
  if (step.code == Op::Insert) {
    insert(at);
  } else if (step.code == Op::Erase) {
    erase(at);
  } else {
    with_heap_header(place, [&] { result = access_heap(at); });
  }
  return result;
}

Rope FunctionLowering::access_heap(uint32_t at) {
  const Step& step = routine_.code[at];
  const Old place = step.operands[0];
  const Type type = routine_[place].type;
  const Value address = address_of(place, step.code >= Op::Store);
  const auto edit = [&](vl::Call what, const std::vector<Value>& more, uint32_t results = 0) {
    return act(what, in_turn({{address}, layout_of(type), more}), results);
  };
  switch (step.code) {
    case Op::Load: return as_rope(!has_header(place) && is_used_at_once(at) ? address : kept_copy(address));
    case Op::Size: return as_rope(call(vl::Call::Size, {address, layout_of(type)[2]}, 1)[0]);
    case Op::HasKey: {
      const Value node =
          call(vl::Call::FindKey, in_turn({{address, b_.word(0)}, key_of(type, step.operands[1])}), 1)[0];
      return words::WordBuilder::repeat(b_.binary(Kind::Overlap, node, node));
    }
    case Op::Store: put(address, step.operands[1]); break;
    case Op::Insert: put(edit(vl::Call::Insert, {word_of(step.operands[1])}, 1)[0], step.operands[2]); break;
    case Op::Resize: edit(vl::Call::Resize, {word_of(step.operands[1])}); break;
    default:
      type.kind == Type::Kind::Map
          ? edit(vl::Call::EraseKey, in_turn({{b_.word(0)}, key_of(type, step.operands[1])}))
          : edit(vl::Call::Erase, {word_of(step.operands[1])});
  }
  return {};
}

Rope FunctionLowering::next_key(const Step& step) {
  const Type map = routine_[step.operands[0]].type;
  const Old given = step.operands.size() > 1 ? step.operands[1] : Old::None;
  const Value node =
      call(vl::Call::NextKey,
           in_turn({{address_of(step.operands[0], false), b_.word(step.n), b_.word(step.operands.size() - 1)},
                    key_of(map, given)}),
           1)[0];
  const Value is_found = b_.binary(Kind::Overlap, node, node);
  if (!step.type.is_bits())
    return as_rope(kept_copy(b_.select(is_found, node, given == Old::None ? b_.word(0) : word_of(given))));
  const uint32_t width = step.type.number;
  const Rope key = read({nullptr, node, is_found, int64_t{32} * Elements(program_, map).offsets[0]}, width);
  return b_.mux(is_found, flipped_if_signed(map, key), given == Old::None ? zeros(width) : (*this)[given]);
}

Value FunctionLowering::make(const Step& step) {
  const bool is_record = step.type.kind == Type::Kind::Record;
  const Elements elements(program_, step.type);
  const Value made = kept_copy(b_.word(0));
  act(vl::Call::Resize, {made, b_.word(elements.stride), b_.word(elements.handles), b_.word(0),
                         b_.word(is_record ? 1 : step.operands.size())});
  for (uint32_t i = 0; i < step.operands.size(); ++i)
    put(call(vl::Call::Find, {made, b_.word(is_record ? 0 : i), b_.word(is_record ? elements.offsets[i] : 0)},
             1)[0],
        step.operands[i]);
  return made;
}

}  // namespace verilane::lockstep
