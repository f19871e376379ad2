#include "codegen/passes/process/feedback.h"

#include <algorithm>

namespace verilane::process {

std::optional<FeedbackTracer::Blend> FeedbackTracer::blend_of(NodeId id) const {
  if (!draft_.is(id, Op::Or)) return std::nullopt;
  const NodeId ones = draft_.operand(id, 0);
  const NodeId zeros = draft_.operand(id, 1);
  if (!draft_.is(ones, Op::And) || !draft_.is(zeros, Op::And)) return std::nullopt;
  const NodeId inverse = draft_.operand(zeros);
  if (!draft_.is(inverse, Op::Not) || draft_.operand(inverse) != draft_.operand(ones)) return std::nullopt;
  return Blend{draft_.operand(ones), draft_.operand(ones, 1), draft_.operand(zeros, 1)};
}

bool FeedbackTracer::feeds_back(NodeId id) {
  if (const std::optional<Tap> tap = draft_.tap_of(id)) return tap->wire == wire_;
  const Node& node = draft_.graph()[id];
  const std::optional<Blend> blend = blend_of(id);
  if (node.op != Op::Mux && node.op != Op::Concat && node.op != Op::Extract && !blend) return false;
  if (const auto known = feeds_back_.find(id); known != feeds_back_.end()) return known->second;
  const bool result =
      blend ? feeds_back(blend->if_zero)
            : std::any_of(node.operands.begin() + (node.op == Op::Mux ? 1 : 0), node.operands.end(),
                          [&](NodeId operand) { return feeds_back(operand); });
  return feeds_back_[id] = result;
}

std::vector<Update> FeedbackTracer::trace(Wiring::Cut cut, uint32_t first) {
  if (!feeds_back(cut.node))
    return {{first, cut.width, draft_.bit(true), draft_.extract(cut.node, cut.offset, cut.width)}};
  const std::tuple key = {cut.node, cut.offset, cut.width, first};
  if (const auto known = traced_.find(key); known != traced_.end()) return known->second;

  const std::vector<Update> parts = split(cut, first);
  std::vector<Update> updates;
  for (auto part = parts.begin(); part != parts.end();) {
    Update update = {part->first, 0, part->happens};
    std::vector<NodeId> values;
    for (; part != parts.end() && part->happens == update.happens; ++part) {
      update.width += part->width;
      values.push_back(part->value);
    }
    if (!draft_.is_zero(update.happens)) update.value = draft_.concat(std::move(values));
    updates.push_back(update);
  }
  return traced_[key] = updates;
}

std::vector<Update> FeedbackTracer::split(Wiring::Cut cut, uint32_t first) {
  const auto [id, offset, width] = cut;
  if (const std::optional<Tap> tap = draft_.tap_of(id)) {
    const bool moves = tap->first + offset != first;  // As in a shift, which is no feedback.
    return {{first, width, draft_.bit(moves), moves ? draft_.extract(id, offset, width) : NodeId::None}};
  }
  if (draft_.is(id, Op::Extract))
    return trace({draft_.operand(id), draft_.graph()[id].param + offset, width}, first);
  std::vector<Update> updates;
  if (draft_.is(id, Op::Concat)) {
    for (const Wiring::Cut& part : draft_.cuts_of(id, offset, width)) {
      std::ranges::copy(trace(part, first), std::back_inserter(updates));
      first += part.width;
    }
  } else if (const std::optional<Blend> blend = blend_of(id)) {
    for (uint32_t i = 0; i < width; ++i) {
      const std::vector<Update> zeros = trace({blend->if_zero, offset + i, 1}, first + i);
      const Update one = {first + i, 1, draft_.bit(true), draft_.extract(blend->if_one, offset + i, 1)};
      choose(draft_.extract(blend->mask, offset + i, 1), {one}, zeros, updates);
    }
  } else {
    const std::vector<Update> ones = trace({draft_.operand(id, 1), offset, width}, first);
    const std::vector<Update> zeros = trace({draft_.operand(id, 2), offset, width}, first);
    choose(draft_.operand(id), ones, zeros, updates);
  }
  return updates;
}

void FeedbackTracer::choose(NodeId select, const std::vector<Update>& ones, const std::vector<Update>& zeros,
                            std::vector<Update>& updates) {
  uint32_t at = ones[0].first;
  for (auto one = ones.begin(), zero = zeros.begin(); one != ones.end();) {
    const uint32_t end = std::min(one->first + one->width, zero->first + zero->width);
    const auto part_of = [&](const Update& update) {
      return update.value == NodeId::None ? update.value
                                          : draft_.extract(update.value, at - update.first, end - at);
    };
    const auto [a, b] = std::pair{part_of(*one), part_of(*zero)};
    const NodeId happens = b == NodeId::None   ? draft_.both(select, one->happens)
                           : a == NodeId::None ? draft_.both(draft_.invert(select), zero->happens)
                                               : draft_.mux(select, one->happens, zero->happens);
    updates.push_back({at, end - at, happens,
                       b == NodeId::None   ? a
                       : a == NodeId::None ? b
                                           : draft_.mux(select, a, b)});
    at = end;
    if (end == one->first + one->width) ++one;
    if (end == zero->first + zero->width) ++zero;
  }
}

NodeId Cofactor::operator()(NodeId id) {
  if (const auto known = known_.find(id); known != known_.end()) return known->second;
  const std::optional<bool> level = oracle_ && draft_.width(id) == 1 ? oracle_(id) : std::nullopt;
  const NodeId result = level ? draft_.bit(*level) : rebuild(id);
  return known_[id] = result;
}

NodeId Cofactor::rebuild(NodeId id) {
  if (const std::optional<Tap> tap = draft_.tap_of(id)) {
    const uint32_t end = tap->first + tap->width;
    const uint32_t from = std::max(tap->first, bits_.first);
    const uint32_t to = std::min(end, bits_.first + bits_.width);
    if (tap->wire != bits_.wire || from >= to) return id;
    std::vector<NodeId> parts;
    if (tap->first < from) parts.push_back(draft_.read({tap->wire, tap->first, from - tap->first}));
    parts.push_back(draft_.repeat(draft_.bit(level_), to - from));
    if (to < end) parts.push_back(draft_.read({tap->wire, to, end - to}));
    return draft_.concat(std::move(parts));
  }
  Node node = draft_.node(id);
  if (node.op == Op::Mux)
    if (const NodeId select = (*this)(node.operands[0]); draft_.literal(select) != nullptr)
      return (*this)(node.operands[draft_.is_zero(select) ? 2 : 1]);
  for (NodeId& operand : node.operands) operand = (*this)(operand);
  if (node.operands == draft_.graph()[id].operands) return id;
  draft_.set_location(node.location);
  return draft_.add(std::move(node));
}

}  // namespace verilane::process
