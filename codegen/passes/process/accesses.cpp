#include "codegen/passes/process/accesses.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/passes/process/feedback.h"
#include "codegen/passes/process/names.h"

namespace verilane::process {

void Place::take(const Draft& draft, Step step) {
  if (const Bits* index = step.index != NodeId::None ? draft.literal(step.index) : nullptr) {
    constexpr uint64_t kFar = uint64_t{3} << 30;  // Outside any variable, and no stride overflows it.
    const bool is_negative = step.is_signed && index->bit(index->width() - 1);
    const auto size = static_cast<int64_t>(std::min((is_negative ? ~*index : *index).saturated(), kFar));
    step = {.offset = step.offset + (is_negative ? ~size : size) * step.stride, .width = step.width};
  }
  if (step.stride == 0) step.index = NodeId::None;
  if (steps.empty() && step.index == NodeId::None && step.offset >= 0 && step.offset + step.width <= width) {
    first += step.offset;
    width = step.width;
  } else {
    steps.push_back(step);
  }
}

Accesses::Accesses(Setting& setting, const Process& process, Slots& slots, Activation& activation,
                   std::function<NodeId()> path)
    : setting_(setting),
      draft_(setting.draft),
      process_(process),
      slots_(slots),
      activation_(activation),
      path_(std::move(path)) {}

void Accesses::add_hazard(std::string what, NodeId happens) {
  if (!draft_.is_zero(happens))
    activation_.hazards.push_back({std::move(what), draft_.both(path_(), happens), location});
}

SlotId Accesses::slot_of(const Place& place, bool is_blocking) {
  if (place.slot != SlotId::None) return place.slot;
  Static& slots = statics_[place.variable];
  SlotId& slot = is_blocking ? slots.now : slots.later;
  if (slot != SlotId::None) return slot;
  WireId wire = wire_of(place.variable);
  const uint32_t width = draft_[wire].width;
  setting_.check_width(width, setting_.program[place.variable].location);
  if (is_blocking && setting_.usage(place.variable).is_scratch) wire = draft_.add_wire(place.variable, width);
  // Nonblocking stores land on what the blocking ones leave, which is not known yet.
  if (!is_blocking && std::ranges::binary_search(process_.stored_at_once, place.variable))
    wire = draft_.add_wire(VariableId::None, width);
  return slot = slots_.add({width, wire, place.variable, is_blocking});
}

NodeId Accesses::load_fixed_bits(const Place& place, bool is_sampled) {
  if (place.slot != SlotId::None) return slots_.read(place.slot, place.first, place.width).node;
  const Usage& usage = setting_.usage(place.variable);
  if (usage.writers == 0 && !usage.is_input && !setting_.forcible.contains(place.variable))
    return draft_.constant(setting_.start_of(place.variable).value.extract(place.first, place.width));
  Tap tap = {wire_of(place.variable), place.first, place.width};
  Slots::Value value = {.is_complete = false};
  if (!is_sampled && std::ranges::binary_search(process_.stored_at_once, place.variable)) {
    const SlotId slot = slot_of(place, true);
    tap.wire = slots_[slot].wire;
    value = slots_.read(slot, place.first, place.width);
  }
  if (value.is_complete) return value.node;
  if (!setting_.program[place.variable].type.is_bits())
    setting_.refuse(location, "a string that one process leaves for another, or for later,");
  draft_[tap.wire].is_read = true;
  activation_.reads.push_back(tap);
  return value.node != NodeId::None ? value.node : draft_.read(tap);
}

NodeId Accesses::follow(NodeId value, std::span<const Step> steps) {
  for (const Step& step : steps) {
    if (step.index != NodeId::None)
      add_hazard("out-of-range select", misses(draft_, draft_.width(value), step));
    value = select(draft_, value, step);
  }
  return value;
}

NodeId Accesses::load(const Place& place, bool is_sampled) {
  if (setting_.usage(place.variable).word != 0) return load_word(place, is_sampled);
  setting_.check_width(place.width, location);
  return follow(load_fixed_bits(place, is_sampled), place.steps);
}

void Accesses::store(const Place& place, NodeId value, bool is_blocking) {
  if (setting_.usage(place.variable).word != 0) return store_word(place, value, is_blocking);
  const SlotId slot = slot_of(place, is_blocking);
  if (place.steps.empty()) return slots_.write(slot, place.first, {value});
  const program::ShapeId shape = setting_.program[place.variable].shape;
  const bool is_array =
      shape != program::ShapeId::None &&
      leaf_at(setting_.program, place.variable, place.first).end < place.first + place.width;
  for (const Patch& patch : patches_of(draft_, place.width, place.steps, value, is_array)) {
    const auto first = static_cast<uint32_t>(place.first + patch.first);
    Slots::Value result = {patch.data};
    if (!draft_.is_ones(patch.mask)) {
      result = slots_.read(slot, first, draft_.width(patch.data));
      result.node = draft_.overlay(patch.mask, patch.data, result.node);
    }
    slots_.write(slot, first, result);
  }
}

Accesses::Word Accesses::word_at(const Place& place, bool is_write) {
  const uint32_t word = setting_.usage(place.variable).word;
  const uint32_t total = setting_.program[place.variable].type.number;
  Activation::Tally& tally = activation_.tallies[place.variable];
  Word result = {draft_.constant(32, place.first / word), draft_.bit(true)};
  std::span<const Step> steps = place.steps;
  Step within = {.offset = place.first % word, .width = place.width};
  for (; within.offset + within.width > word; steps = steps.subspan(1)) {
    const bool is_outside = !steps.empty() && steps[0].index == NodeId::None &&
                            (steps[0].offset >= within.width || steps[0].offset + steps[0].width <= 0);
    if (is_outside) return {};
    Step step = steps.empty() ? Step{} : steps[0];
    const int64_t rest = (step.offset % word + word) % word;
    const bool is_row = step.width > word;
    if (steps.empty() || within.offset != 0 || within.width % word != 0 || step.stride % word != 0 ||
        (is_row ? step.offset % step.width != 0 || step.stride % step.width != 0 ||
                      within.width % step.width != 0
                : rest + step.width > word)) {
      tally.spans_words = true;
      return {};
    }
    step.offset -= rest;
    NodeId address = NodeId::None;
    if (step.index == NodeId::None) {
      address = draft_.constant(32, step.offset / word);
    } else {
      const NodeId is_missed = misses(draft_, within.width, step);
      if (!is_write)
        add_hazard(fmt::format("out-of-range read of '{}'", name_of(setting_.program, place.variable)),
                   is_missed);
      // Ports see to addresses past the memory's end themselves.
      if (within.width != total) result.is_inside = draft_.both(result.is_inside, draft_.invert(is_missed));
      address = word_address(draft_, step, word, total / word);
    }
    if (!draft_.is_zero(result.address)) {
      const uint32_t bits = std::max(draft_.width(address), draft_.width(result.address)) + 1;
      const NodeId base = draft_.resize(result.address, bits);
      address = draft_.binary(Op::Add, base, draft_.resize(address, bits));
    }
    result.address = address;
    within = {.offset = rest, .width = step.width};
  }
  const bool is_fixed = draft_.literal(result.address) != nullptr;
  tally.fixed += is_fixed ? 1 : 0;
  if (is_write) (is_fixed ? tally.has_fixed_write : tally.has_moving_write) = true;
  result.steps = {within};
  result.steps.insert(result.steps.end(), steps.begin(), steps.end());
  return result;
}

NodeId Accesses::load_word(const Place& place, bool is_sampled) {
  const uint32_t width = setting_.usage(place.variable).word;
  const uint32_t loaded = place.steps.empty() ? place.width : place.steps.back().width;
  setting_.check_width(std::max(width, loaded), location);
  const Word word = word_at(place, false);
  if (word.address == NodeId::None) return draft_.zeros(loaded);
  NodeId value = draft_.add({Op::MemRead, width, 1, static_cast<uint32_t>(place.variable), {word.address}});
  const uint32_t depth = setting_.program[place.variable].type.number / width;
  for (const WritePort& port : is_sampled ? std::span<WritePort>() : blocking_ports_[place.variable]) {
    const Bits* fixed = draft_.literal(word.address);
    if (fixed != nullptr && draft_.literal(port.address) != nullptr &&
        fixed->saturated() != draft_.literal(port.address)->saturated())
      continue;
    const uint32_t bits = std::max(draft_.width(word.address), draft_.width(port.address));
    const auto [read, written] =
        std::pair{draft_.resize(word.address, bits), draft_.resize(port.address, bits)};
    const NodeId is_same = draft_.binary(Op::Eq, read, written);
    const NodeId hits = draft_.both(is_same, draft_.below(word.address, depth));
    value = draft_.mux(
        hits, draft_.is_ones(port.mask) ? port.data : draft_.blend(port.mask, port.data, value), value);
  }
  return follow(draft_.mux(word.is_inside, value, draft_.zeros(width)), word.steps);
}

void Accesses::store_word(const Place& place, NodeId value, bool is_blocking) {
  const uint32_t width = setting_.usage(place.variable).word;
  setting_.check_width(width, location);
  const Word word = word_at(place, true);
  if (word.address == NodeId::None) return;
  const NodeId enable = draft_.both(path_(), word.is_inside);
  std::vector<Patch> patches = patches_of(draft_, width, word.steps, value, false);
  for (Patch& patch : patches) {
    const uint32_t bits = draft_.width(patch.mask);
    patch.mask =
        bits == 1 ? draft_.both(enable, patch.mask) : draft_.mux(enable, patch.mask, draft_.zeros(bits));
  }
  const Patch patch = as_one_patch(draft_, width, std::move(patches));
  const WritePort port = {word.address, patch.data, patch.mask};
  activation_.tallies[place.variable].has_blocking_write |= is_blocking;
  if (is_blocking) return blocking_ports_[place.variable].push_back(port);
  activation_.ports.emplace_back(place.variable, port);
}

void Accesses::finish() {
  std::vector<std::pair<VariableId, WritePort>> ports;
  for (const auto& [variable, list] : blocking_ports_)
    for (const WritePort& port : list) ports.emplace_back(variable, port);
  activation_.ports.insert(activation_.ports.begin(), ports.begin(), ports.end());

  for (auto& [variable, slots] : statics_) {
    if (!setting_.program[variable].type.is_bits()) continue;
    const bool is_blocking = slots.now != SlotId::None;
    if (slots.later != SlotId::None && slots_[slots.later].wire != wire_of(variable)) {
      const SlotId now = slot_of({variable}, true);
      FeedbackTracer tracer(draft_, slots_[slots.later].wire);
      for (const Slots::Stored& run : slots_.stored(slots.later))
        for (const auto& [first, width, happens, value] : tracer.trace(run.node, run.first))
          if (value != NodeId::None)
            slots_.write(now, first, {draft_.mux(happens, value, slots_.read(now, first, width).node)});
    }
    const SlotId slot = slots.now != SlotId::None ? slots.now : slots.later;
    const bool may_keep =
        slots_[slot].shows_wire || (!is_blocking && std::ranges::binary_search(process_.loaded, variable));
    for (const Slots::Stored& run : slots_.stored(slot))
      activation_.writes.push_back({slots_[slot].wire, run.first, run.node, is_blocking, may_keep});
  }
}

}  // namespace verilane::process
