#include "codegen/passes/lockstep/homes.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "codegen/ir/interpret/network.h"
#include "codegen/ir/kernel/shape.h"

namespace verilane::lockstep {
namespace {

using Step = program::Code;

int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

}  // namespace

bool is_at_end(const Routine& routine, const program::Instruction& edit, const Program& program) {
  const program::Instruction* index = &routine[edit.operands[1]];
  if (edit.code == Step::Erase) {
    const program::Instruction* amount = index->code == Step::Sub ? &routine[index->operands[1]] : nullptr;
    if (amount == nullptr || amount->code != Step::Const ||
        program.constants[amount->n].value.low_word() != 1)
      return false;
    index = &routine[index->operands[0]];
  }
  return index->code == Step::Size && routine[index->operands[0]].code == Step::Variable &&
         routine[index->operands[0]].n == routine[edit.operands[0]].n &&
         std::all_of(index, &edit,
                     [](const program::Instruction& step) { return step.code < Step::Declare; });
}

Positions::Positions(const Routine& routine, const program::Instruction& step) : stride(std::abs(step.m)) {
  const int64_t width = step.type.number;
  const int64_t outer = routine[step.operands[0]].type.number;
  const uint32_t index_width = routine[step.operands[1]].type.number;
  const int64_t indices = int64_t{1} << std::min(index_width, 32U);
  const int64_t least = step.code == Step::SignedIndex ? -indices / 2 : 0;
  const int64_t below = 1 - width - step.n;  // The least and the greatest move.
  const int64_t above = outer - 1 - step.n;
  lowest_index = step.m == 0 ? least : std::max(least, -floor_div(-(step.m > 0 ? below : above), step.m));
  highest_index =
      std::min(least + indices - 1, step.m == 0 ? INT64_MAX : floor_div(step.m > 0 ? above : below, step.m));
  first_bit = step.n + step.m * (step.m > 0 ? lowest_index : highest_index);
  is_every_index = index_width <= 32 && count() == indices;
  are_inside = first_bit >= 0 && first_bit + stride * (count() - 1) + width <= outer;
}

Elements::Elements(const Program& program, Type type)
    : length(type.kind == Type::Kind::Record ? 1 : program[type].length),
      offsets(program[type].parts.size()) {
  constexpr uint32_t kLinkWords = 3;
  const std::vector<Type>& parts = program[type].parts;
  for (size_t i = 0; i < parts.size(); ++i)
    if (!parts[i].is_bits()) offsets[i] = handles++;
  stride = handles;
  for (size_t i = 0; i < parts.size(); ++i)
    if (parts[i].is_bits()) offsets[i] = std::exchange(stride, stride + words32(parts[i].number));
  stride = std::max(stride + (type.kind == Type::Kind::Map ? kLinkWords : 0), 1U);
}

Homes::Homes(const Program& program, Plan& plan)
    : program_(program), plan_(plan), homes_(program.variables.size()) {
  std::vector<Use> uses(homes_.size());
  for (const Routine& routine : program.routines)
    for (const program::Instruction& step : routine.code) note(routine, step, uses);
  const std::vector<bool> is_memory = program::find_memories(program);
  for (uint32_t i = 0; i < homes_.size(); ++i) {
    if (!homes_[i].is_read && !uses[i].is_written) continue;
    if (!program.variables[i].type.is_bits()) {
      homes_[i] = {.kind = Home::Kind::Handle,
                   .base = new_root(),
                   .may_share = uses[i].may_share,
                   .may_turn = uses[i].may_turn,
                   .is_read = true};
      if (uses[i].is_indexed) give_header(VariableId{i});
    } else if (is_memory[i] && homes_[i].is_read) {
      give_memory(VariableId{i}, uses[i]);
    } else if (uses[i].is_written && homes_[i].is_read) {
      give_slots(VariableId{i}, std::move(uses[i].cuts));
    } else if (program.variables[i].initial != program::ConstantId::None) {
      homes_[i].fixed = &program[program.variables[i].initial].value;
    }
  }
}

void Homes::note(const Routine& routine, const program::Instruction& step, std::vector<Use>& uses) {
  constexpr int64_t kMostElements = 64;
  constexpr uint32_t kWidestWhole = 256;
  const bool is_index = step.code == Step::Index || step.code == Step::SignedIndex;
  if (step.code == Step::Element)
    uses[index_of(extent_of(routine, step.operands[0]).variable)].is_indexed = true;
  if (!is_index && (step.code < Step::Load || step.code > Step::Resize)) return;
  const program::Extent extent = extent_of(routine, step.operands[0]);
  Use& use = uses[index_of(extent.variable)];
  if (!is_index) {
    if (const program::Instruction& place = routine[step.operands[0]];
        place.code == Step::Variable && place.type.kind == Type::Kind::List) {
      const bool is_copy = step.code == Step::Load ||
                           (step.code == Step::Store && routine[step.operands[1]].code != Step::Default);
      use.may_share |= is_copy;
      use.may_turn |= is_copy || ((step.code == Step::Insert || step.code == Step::Erase) &&
                                  !is_at_end(routine, step, program_));
    }
    (step.code >= Step::Store ? use.is_written : homes_[index_of(extent.variable)].is_read) = true;
    if (step.code == Step::Store) use.cuts.insert(use.cuts.end(), {extent.first, extent.end});
    return;
  }
  const Positions positions(routine, step);
  const program::Instruction& outer = routine[step.operands[0]];
  if (outer.code == Step::Variable || outer.type.number > kWidestWhole)
    use.pitch = std::gcd(use.pitch, positions.are_inside ? positions.stride : 1);
  if (positions.are_inside && positions.stride > 1 && positions.stride >= step.type.number &&
      positions.count() <= kMostElements && outer.type.number == extent.end - extent.first)
    for (int64_t i = 0; i < positions.count(); ++i)
      use.cuts.push_back(extent.first + positions.first_bit + i * positions.stride);
}

void Homes::give_slots(VariableId variable, std::vector<uint32_t> cuts) {
  Home& home = homes_[index_of(variable)];
  home.kind = Home::Kind::Slots;
  cuts.push_back(program_[variable].type.number);
  std::ranges::sort(cuts);
  for (uint32_t at = 0; const uint32_t cut : cuts)
    for (; at < cut; at += home.fields.back().bits) {
      home.fields.push_back({at, std::min(cut - at, 32U), static_cast<uint32_t>(slots.size())});
      slots.push_back({static_cast<uint32_t>(variable), home.fields.back().bits,
                       program_[variable].lifetime == program::Lifetime::Static});
    }
}

void Homes::give_header(VariableId variable) {
  const Type type = program_[variable].type;
  if (type.kind != Type::Kind::List || !program_[type].parts[0].is_bits() || program_[type].length != 0)
    return;
  homes_[index_of(variable)].header = slots.size();
  slots.insert(slots.end(), static_cast<size_t>(Header::Room) + 1,
               {static_cast<uint32_t>(variable), 32, true});
}

void Homes::give_memory(VariableId variable, const Use& use) {
  constexpr uint64_t kMostRows = 1 << 14;
  constexpr int64_t kLeastPitch = 4;
  Home& home = homes_[index_of(variable)];
  if (use.pitch >= kLeastPitch) home.pitch = use.pitch;
  const uint32_t width = program_[variable].type.number;
  const uint64_t words = ceil_div(width, home.pitch) * words32(home.pitch);
  if (use.is_written) {
    home.kind = words > kMostRows ? Home::Kind::Paged : Home::Kind::Rows;
    const uint32_t pages = home.kind == Home::Kind::Paged ? ceil_div(words, vl::kPageWords) : 0;
    home.base = std::exchange(plan_.rows, plan_.rows + (pages != 0 ? pages : words));
    plan_.most_pages += pages;
    return;
  }
  home.kind = Home::Kind::Constant;
  if (program_[variable].initial == program::ConstantId::None) return;
  home.base = vl::kFirstConstant + plan_.constants.size();
  const Bits& value = program_[program_[variable].initial].value;
  for (uint64_t first = 0; first < width; first += home.pitch)
    for (uint32_t bit = 0; bit < home.pitch; bit += 32)
      plan_.constants.push_back(value.extract(first + bit, std::min(32U, home.pitch - bit)).low_word());
}

uint32_t Homes::new_slot(uint32_t bits) {
  slots.push_back({static_cast<uint32_t>(homes_.size() + slots.size()), bits});
  return slots.size() - 1;
}

uint32_t Homes::new_root() { return vl::Arena::kWords + plan_.roots++; }

uint32_t Homes::place_of_text(const std::string& text) {
  std::vector<uint32_t>& words = plan_.constants;
  const auto [entry, is_new] = texts_.try_emplace(text, vl::kFirstConstant + words.size());
  if (!is_new) return entry->second;
  const size_t first = words.size();
  const auto size = static_cast<uint32_t>(text.size());
  const vl::Object header{.size = size, .capacity = size};
  words.push_back(entry->second + 1);
  words.resize(first + 1 + vl::Object::kWords + ceil_div(size, 4));
  std::memcpy(&words[first + 1], &header, sizeof header);
  std::ranges::copy(text, reinterpret_cast<char*>(words.data() + first + 1 + vl::Object::kWords));
  return entry->second;
}

}  // namespace verilane::lockstep
