#include "tests/random/part.h"

namespace verilane::testing {
namespace {

/// The one way, if any, in which a design breaks the condition of a time pass.
enum class Miss {
  None,
  Saturates,
  StepReadsCounter,
  CounterIsRead,
  CounterClears,
  NeverForgets,
  SharedNeverForgets,
  WordChanges,
  ReadsNeighbour,
  MemoryIsWritten,
};

class StreamMaker {
 public:
  explicit StreamMaker(Part& part)
      : part_(part),
        builder_(part.builder),
        dice_(part.dice),
        shared_(builder_, Dice(dice_.next()), 12, {part.data.begin(), part.data.end() - 1}),
        miss_(static_cast<Miss>(dice_.one_in(2) ? 0
                                                : dice_.between(1, static_cast<int>(Miss::MemoryIsWritten)))),
        lanes_(dice_.among({24, 33, 65, 129, 257})),
        history_(dice_.below(4)),
        counter_widths_(dice_.between(1, 2)) {}

  void run() {
    add_shared_logic();
    const NodeId window = add_window();
    for (uint32_t& width : counter_widths_) width = dice_.among({1, 3, 11, 16, 33});
    counts_.resize(counter_widths_.size());
    const uint64_t seed = dice_.next();
    for (uint32_t k = 0; k < lanes_; ++k) add_lane(k, Dice(seed), builder_.extract(window, k, 1));
    for (const std::vector<NodeId>& counts : counts_) part_.add_output(builder_.concat(counts));
  }

 private:
  /// Takes `next` while `valid` is 1, and `loaded` while `load` is.
  void clock(NodeId state, NodeId loaded, NodeId next) {
    part_.register_of(state).next = builder_.mux(part_.load, loaded, builder_.mux(part_.valid, next, state));
  }
  NodeId zero(NodeId like) { return builder_.constant(builder_.width(like), 0); }

  void add_shared_logic() {
    if (dice_.one_in(2)) {
      const NodeId delayed = part_.add_register("delayed", dice_.between(1, 12));
      clock(delayed, zero(delayed), shared_.value(builder_.width(delayed)));
      shared_.add(delayed);
    }
    if (dice_.one_in(2) || miss_ == Miss::SharedNeverForgets) {
      const NodeId total = part_.add_register("total", dice_.among({5, 20, 64}));
      clock(total, zero(total), builder_.binary(Op::Add, total, shared_.value(builder_.width(total))));
      part_.add_output(total);
      if (miss_ == Miss::SharedNeverForgets) shared_.add(total);
    }
    if (dice_.one_in(4) || miss_ == Miss::MemoryIsWritten) {
      const size_t table = part_.add_memory("table", 9, 20);
      if (miss_ == Miss::MemoryIsWritten) part_.add_write_port(table, shared_, part_.clock);
      shared_.add(builder_.mem_read(table, shared_.value(5)));
    }
    broadcast_ = shared_.value(dice_.between(1, 3));
  }

  /// A part-select, a right shift or a left shift of a word that only `load` changes.
  NodeId add_window() {
    const uint32_t width = lanes_ + dice_.below(lanes_);
    const NodeId ring = part_.add_register("ring", width);
    const NodeId next = miss_ == Miss::WordChanges ? builder_.invert(ring) : ring;
    clock(ring, part_.logic(1).value(width), next);
    const NodeId word = dice_.one_in(2) ? ring : builder_.concat({ring, ring});
    const NodeId index = shared_.index(lanes_);
    const uint32_t first = dice_.below(width - lanes_ + 1);
    switch (dice_.below(4)) {
      case 0: return builder_.extract(builder_.window(word, index, 1, builder_.width(word)), first, lanes_);
      case 1: return builder_.extract(builder_.binary(Op::Shl, word, index), first, lanes_);
      default: return builder_.window(word, index, dice_.among({1, 1, 3}), lanes_);
    }
  }

  void add_lane(uint32_t k, Dice dice, NodeId bit) {
    const std::string name = "lanes[" + std::to_string(k) + "].";
    RandomLogic logic(builder_, dice, 3, {broadcast_, bit});
    if (dice.one_in(3)) logic.add(builder_.constant(dice_.bits(2)));
    if (miss_ == Miss::ReadsNeighbour) logic.add(k == 0 ? broadcast_bit() : neighbour_);
    NodeId earlier = bit;
    for (uint32_t age = 1; age <= std::max(history_, miss_ == Miss::None ? 0U : 1U); ++age) {
      const NodeId state = neighbour_ = part_.add_register(name + std::string(age, 'h'), 1);
      clock(state, zero(state),
            miss_ == Miss::NeverForgets ? builder_.binary(Op::Xor, state, earlier) : earlier);
      logic.add(earlier = state);
    }
    if (dice.one_in(3)) {
      const NodeId shifter = logic.add(part_.add_register(name + "shifter", 3));
      const NodeId kept = builder_.extract(shifter, miss_ == Miss::NeverForgets ? 1 : 0, 2);
      clock(shifter, zero(shifter), builder_.concat({bit, kept}));
    }
    const NodeId rise = earlier == bit ? bit : builder_.binary(Op::And, bit, builder_.invert(earlier));
    for (size_t i = 0; i < counts_.size(); ++i) {
      const NodeId count =
          counts_[i].emplace_back(part_.add_register(name + std::string(i + 1, 'n'), counter_widths_[i]));
      if (miss_ == Miss::StepReadsCounter) logic.add(count);
      clock(count, zero(count), counted(count, rise, logic));
      if (miss_ == Miss::CounterIsRead) logic.add(count);
    }
  }

  NodeId broadcast_bit() { return builder_.extract(broadcast_, 0, 1); }

  NodeId counted(NodeId count, NodeId rise, RandomLogic& logic) {
    Dice& dice = logic.dice();
    const uint32_t width = builder_.width(count);
    const NodeId event = dice.one_in(2) ? rise : builder_.binary(Op::Xor, rise, logic.value(1));
    const NodeId amount = dice.one_in(2) ? builder_.constant(width, dice.among({1, 1, 5}))
                                         : builder_.resize(logic.grow(), width, dice.one_in(2));
    const NodeId up = builder_.binary(Op::Add, count, amount);
    const uint32_t widened = width + dice.among({0, 20});
    const NodeId down = builder_.resize(
        builder_.binary(Op::Sub, builder_.resize(count, widened), builder_.constant(widened, 1)), width);
    if (miss_ == Miss::CounterClears) return builder_.mux(event, up, zero(count));
    if (miss_ == Miss::Saturates) {
      const NodeId room = builder_.below(count, low_mask(std::min(width, 5U)));
      return builder_.mux(builder_.binary(Op::And, event, room), up, count);
    }
    switch (dice.below(4)) {
      case 0: return builder_.mux(event, up, down);
      case 1: return builder_.binary(Op::Add, builder_.resize(event, width), up);
      case 2: return builder_.mux(event, up, builder_.mux(logic.value(1), down, count));
      default: return builder_.mux(event, up, count);
    }
  }

  Part& part_;
  Builder& builder_;
  Dice& dice_;
  RandomLogic shared_;
  Miss miss_;
  uint32_t lanes_;
  uint32_t history_;
  std::vector<uint32_t> counter_widths_;
  std::vector<std::vector<NodeId>> counts_;
  NodeId broadcast_ = NodeId::None;
  NodeId neighbour_ = NodeId::None;
};

}  // namespace

void add_stream(Part& part) { StreamMaker(part).run(); }

}  // namespace verilane::testing
