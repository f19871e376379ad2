// Allocation, and a collector that marks and sweeps. It is ordinary code of the program, so every back end
// gives out the same slots.
//
// A family that has no free slot marks the whole heap, sweeps itself, and grows until it has as many free
// slots as the marking took steps. So an object costs a constant time, and memory follows what lives.
#include "codegen/frontend/slang/classes/heap.h"

namespace verilane::lowering {
namespace {

using Kind = Heap::Kind;
using Values = std::vector<Value>;

/// Above its tag, a slot's state has the number of the marking that last reached it.
constexpr Type kEpoch = Type::bits(32 - kTagBits);
/// Most families have only a few objects, and never need a collection.
constexpr int32_t kFirstSlots = 4;
constexpr int32_t kLeastFree = 32;

bool is_under(const Kind& kind, const Kind& ancestor) {
  return &kind == &ancestor || (kind.base != nullptr && is_under(*kind.base, ancestor));
}

class Collector {
 public:
  explicit Collector(Heap& heap) : heap_(heap) {}

  void run() {
    for (uint32_t i = 0; i < program_.variables.size(); ++i) {
      const Variable& variable = program_.variables[i];
      const bool is_signal = variable.type.is_bits() && variable.is_four_state;
      if (variable.lifetime == Lifetime::Static && !is_signal && !heap_.is_column(VariableId{i}) &&
          !variable.name.starts_with("$exposed") && heap_.may_hold_handles(VariableId{i}))
        roots_.push_back(VariableId{i});
    }
    for (Kind& kind : heap_.kinds()) {
      if (kind.allocate == RoutineId::None || kind.root->states != VariableId::None) continue;
      const Type list = heap_.design().tables().list_of(kInt);
      kind.root->states = heap_.global(fmt::format("$states{}", families_.size()), list);
      kind.root->free = heap_.global(fmt::format("$free{}", families_.size()), list);
      families_.push_back(kind.root);
    }
    for (Kind& kind : heap_.kinds()) {
      if (kind.allocate != RoutineId::None)
        heap_.fill(kind.allocate, {}, [&](Builder& b, const Values&) { return allocate(b, kind); });
      if (kind.copy == RoutineId::None) continue;
      heap_.fill(kind.copy, {{.type = kHandle}, {.type = kHandle}}, [&](Builder& b, const Values& handles) {
        for (const VariableId column : columns_of(kind)) {
          const Value value = b.load(Heap::at(b, column, handles[1]));
          b.store(Heap::at(b, column, handles[0]), value);
        }
        return Value::None;
      });
    }
  }

 private:
  static std::vector<VariableId> columns_of(const Kind& kind) {
    std::vector<VariableId> all = kind.base == nullptr ? std::vector<VariableId>() : columns_of(*kind.base);
    all.insert(all.end(), kind.columns.begin(), kind.columns.end());
    return all;
  }

  [[nodiscard]] std::vector<uint32_t> tags_under(const Kind& ancestor) const {
    std::vector<uint32_t> tags;
    for (const Kind& kind : heap_.kinds())
      if (kind.tag != 0 && is_under(kind, ancestor)) tags.push_back(kind.tag);
    return tags;
  }

  Value epoch(Builder& b) { return b.variable(heap_.global("$epoch", kEpoch)); }

  Value allocate(Builder& b, const Kind& kind) {
    const Kind& family = *kind.root;
    const Value free = b.variable(family.free);
    b.when(b.invert(b.any(size_of(b, free))), [&] {
      heap_.call(b, fmt::format("refill{}", index_of(family.free)), {}, {},
                 [&](Builder& inner, const Values&) {
                   refill(inner, family);
                   return Value::None;
                 });
    });
    const Value slot = take_last(b, free);
    const Value tag = b.constant(kTagBits, kind.tag);
    const Value handle = b.concat({b.extract(slot, 0, kSlotBits), tag});
    const Value state = b.concat({tag, b.load(epoch(b))});
    b.store(Heap::at(b, family.states, handle), state);
    for (const VariableId column : columns_of(kind)) {
      const Value place = Heap::at(b, column, handle);
      const bool starts_at_x = b.type(place).is_bits() && program_[column].is_four_state;
      b.store(place, starts_at_x ? b.constant(unknown(b.width(place))) : nothing_of(b, b.type(place)));
    }
    return handle;
  }

  void refill(Builder& b, const Kind& family) {
    const Value states = b.variable(family.states);
    const Value free = b.variable(family.free);
    const Value size = size_of(b, states);
    const Value wanted = b.variable(b.temporary(kInt));
    const auto most = [&](Value x, Value y) { return b.mux(b.binary(Code::Less, x, y), y, x); };
    b.store(wanted, most(size, b.integer(kFirstSlots)));
    b.when(b.binary(Code::Less, b.integer(kLeastFree), size), [&] {
      const Value steps =
          heap_.call(b, "mark", {}, kInt, [&](Builder& inner, const Values&) { return mark(inner); });
      b.store(wanted, most(steps, b.integer(kLeastFree)));
      const Value now = b.load(epoch(b));
      for_each_element(b, states, [&](Value state, Value slot) {
        b.when(b.invert(b.binary(Code::Eq, b.extract(b.load(state), kTagBits, kEpoch.number), now)), [&] {
          b.store(state, b.integer(0));
          append_to(b, free, slot);
        });
      });
    });
    const Value limit = b.integer(1 << kSlotBits);
    b.loop([&](Value end) {
      const Value next = size_of(b, states);
      const Value is_short = b.binary(Code::Less, size_of(b, free), b.load(wanted));
      b.exit_if(b.invert(b.binary(Code::And, is_short, b.binary(Code::Less, next, limit))), end);
      append_to(b, free, next);
      append_to(b, states, b.integer(0));
    });
    b.when(b.invert(b.any(size_of(b, free))), [&] {
      report(b, ReportKind::Refusal,
             fmt::format("more than {} objects of the class '{}' and its kin are in use", 1 << kSlotBits,
                         family.name));
    });
    const Value grown = size_of(b, states);
    b.when(b.binary(Code::Less, size, grown), [&] {
      for (const Kind& kind : heap_.kinds())
        if (kind.root == &family)
          for (const VariableId column : kind.columns) b.act(Code::Resize, {b.variable(column), grown});
    });
  }

  /// Gives the number of its steps. A value that only looks like a handle keeps at most some garbage alive.
  Value mark(Builder& b) {
    const VariableId pending = heap_.global("$reached", heap_.design().tables().list_of(kInt));
    const auto reach = [&](Value handle) {
      heap_.call(b, "reach", {handle}, {}, [&](Builder& inner, const Values& given) {
        inner.when(inner.any(inner.extract(given[0], kSlotBits, kTagBits)),
                   [&] { append_to(inner, inner.variable(pending), inner.resize(given[0], 32)); });
        add_to(inner, inner.variable(heap_.global("$steps", kInt)), 1);
        return Value::None;
      });
    };
    const VariableId steps = heap_.global("$steps", kInt);
    b.store(steps, b.integer(0));
    add_to(b, epoch(b), 1);
    const Value now = b.load(epoch(b));
    for (const VariableId root : roots_) for_each_handle(b, b.variable(root), reach);
    for_each_exposed_root(heap_, b, reach);
    b.loop([&](Value end) {
      b.exit_if(b.invert(b.any(size_of(b, b.variable(pending)))), end);
      const Value handle = b.extract(take_last(b, b.variable(pending)), 0, kHandle.number);
      const Value tag = b.extract(handle, kSlotBits, kTagBits);
      const Value marked = b.concat({tag, now});
      for (const Kind* family : families_)
        b.when(Heap::has_tag(b, handle, tags_under(*family)), [&] {
          const Value place = Heap::at(b, family->states, handle);
          const Value state = b.load(place);
          const Value is_object = b.binary(Code::Eq, b.extract(state, 0, kTagBits), tag);
          b.when(b.binary(Code::And, is_object, b.invert(b.binary(Code::Eq, state, marked))), [&] {
            b.store(place, marked);
            trace(b, *family, handle, reach);
          });
        });
    });
    return b.load(steps);
  }

  void trace(Builder& b, const Kind& family, Value handle, const std::function<void(Value)>& reach) {
    for (const Kind& kind : heap_.kinds()) {
      std::vector<VariableId> columns = kind.columns;
      std::erase_if(columns, [&](VariableId column) { return !heap_.may_hold_handles(column); });
      if (kind.root != &family || columns.empty()) continue;
      b.when(Heap::has_tag(b, handle, tags_under(kind)), [&] {
        for (const VariableId column : columns) for_each_handle(b, Heap::at(b, column, handle), reach);
      });
    }
  }

  Heap& heap_;
  const Program& program_ = heap_.design().program();
  std::vector<VariableId> roots_;
  std::vector<const Kind*> families_;
};

}  // namespace

void add_collector(Heap& heap) {
  if (!heap.kinds().empty()) Collector(heap).run();
}

}  // namespace verilane::lowering
