// Queues and dynamic arrays whose headers are in slots. Indexing one, pushing at its back and popping at
// either end are then a few instructions for all lanes.
#include "codegen/passes/lockstep/function.h"

namespace verilane::lockstep {

bool FunctionLowering::has_header(Old place) const {
  return routine_[place].code == program::Code::Variable &&
         homes_[static_cast<VariableId>(routine_[place].n)].header;
}

const Home& FunctionLowering::home_of_list(Old list) const {
  return homes_[static_cast<VariableId>(routine_[list].n)];
}

Value FunctionLowering::header(Old list, Header part) {
  if (part == Header::Head && !home_of_list(list).may_turn) return b_.word(0);
  return cache_.load(*home_of_list(list).header + static_cast<uint32_t>(part));
}

void FunctionLowering::set_header(Old list, Header part, Value value) {
  cache_.store(*home_of_list(list).header + static_cast<uint32_t>(part), value, condition_);
}

void FunctionLowering::with_heap_header(Old list, const std::function<void()>& act_on_heap) {
  const Value place = address_of(list, false);
  act(vl::Call::PutHeader, {place, header(list, Header::Size), header(list, Header::Head)});
  act_on_heap();
  const std::vector<Value> parts = call(vl::Call::Header, {place}, static_cast<uint32_t>(Header::Room) + 1);
  for (uint32_t part = 0; part < parts.size(); ++part)
    set_header(list, static_cast<Header>(part), parts[part]);
}

void FunctionLowering::rarely(Value condition, Old list, const std::function<void()>& act_on_heap) {
  under(condition, [&] {
    in_branch({.written = {static_cast<uint32_t>(routine_[list].n)}},
              [&] { with_heap_header(list, act_on_heap); });
  });
}

/// Makes it unshared, with room for that many elements, unless that ends the lane.
void FunctionLowering::make_room(Old list, Value count) {
  rarely(b_.binary(Kind::Less, header(list, Header::Room), count), list, [&] {
    std::vector<Value> operands = layout_of(routine_[list].type);
    operands.insert(operands.begin(), address_of(list, false));
    operands.push_back(count);
    act(vl::Call::Reserve, operands);
  });
}

/// 0 if there is none.
Value FunctionLowering::element_of(Old list, Value index, bool is_stored) {
  const Value size = header(list, Header::Size);
  Value is_there = b_.binary(Kind::Less, index, size);
  if (is_stored && home_of_list(list).may_share && !program::is_shared(program_, routine_[list].type)) {
    under(is_there, [&] { make_room(list, size); });
    is_there = b_.both(is_there, b_.binary(Kind::Less, index, header(list, Header::Room)));
  }
  const Value capacity = header(list, Header::Capacity);
  const Value at = b_.binary(Kind::Add, header(list, Header::Head), index);
  const Value wrapped = !home_of_list(list).may_turn ? index
                                                     : b_.select(b_.binary(Kind::Less, at, capacity), at,
                                                                 b_.binary(Kind::Sub, at, capacity));
  const Value offset = b_.binary(Kind::Mul, wrapped, layout_of(routine_[list].type)[0]);
  return b_.select(is_there, b_.binary(Kind::Add, header(list, Header::First), offset), b_.word(0));
}

void FunctionLowering::insert(uint32_t at) {
  constexpr uint32_t kLongestCleared = 512;
  const Step& step = routine_.code[at];
  const Old list = step.operands[0];
  const Value size = header(list, Header::Size);
  const Value is_last = is_at_end(routine_, step, program_)
                            ? b_.mask(true)
                            : b_.binary(Kind::Equal, word_of(step.operands[1]), size);
  // The heap clears a new element with a loop.
  if ((*this)[step.operands[2]].width() > kLongestCleared && constant_in((*this)[step.operands[2]]) == 0U)
    return with_heap_header(list, [&] { access_heap(at); });
  rarely(b_.invert(is_last), list, [&] { access_heap(at); });
  under(is_last, [&] {
    const Value grown = b_.binary(Kind::Add, size, b_.word(1));
    make_room(list, grown);
    under(b_.binary(Kind::Less, size, header(list, Header::Room)), [&] {
      set_header(list, Header::Size, grown);
      const Rope& value = (*this)[step.operands[2]];
      write({nullptr, element_of(list, size, false), b_.mask(true), 0, value.width()}, value);
    });
  });
}

void FunctionLowering::erase(uint32_t at) {
  const Step& step = routine_.code[at];
  const Old list = step.operands[0];
  const Value index = word_of(step.operands[1]);
  const Value size = header(list, Header::Size);
  const Value left = b_.binary(Kind::Sub, size, b_.word(1));
  const Value is_first = b_.binary(Kind::Equal, index, b_.word(0));
  const Value is_there = b_.binary(Kind::Less, index, size);
  if (!home_of_list(list).may_turn) return under(is_there, [&] { set_header(list, Header::Size, left); });
  const Value is_easy = b_.both(b_.either(is_first, b_.binary(Kind::Equal, index, left)),
                                b_.binary(Kind::Less, index, header(list, Header::Room)));
  rarely(b_.both(is_there, b_.invert(is_easy)), list, [&] { access_heap(at); });
  under(b_.both(is_there, is_easy), [&] {
    const Value head = header(list, Header::Head);
    const Value next = b_.binary(Kind::Add, head, b_.word(1));
    const Value wrapped =
        b_.select(b_.binary(Kind::Equal, next, header(list, Header::Capacity)), b_.word(0), next);
    set_header(list, Header::Head, b_.select(is_first, wrapped, head));
    set_header(list, Header::Size, left);
  });
}

}  // namespace verilane::lockstep
