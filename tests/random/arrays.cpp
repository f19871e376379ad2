#include "tests/random/part.h"

namespace verilane::testing {
namespace {

using Row = std::vector<NodeId>;  ///< A value for each lane.

class ArrayMaker {
 public:
  explicit ArrayMaker(Part& part)
      : part_(part),
        builder_(part.builder),
        dice_(part.dice),
        shared_(part.logic(17)),
        columns_(dice_.among({1, 1, 1, 1, 8, 9, 16})),
        lanes_(columns_ > 1 ? columns_ * dice_.between(8, 10)
                            : dice_.among({24, 25, 31, 33, 64, 65, 70, 130, 257, 600})) {}

  void run() {
    const NodeId total = shared_.add(part_.add_register("total", 7));
    add_registers();
    pool_ = states_;
    for (uint32_t count = dice_.between(2, 5); count > 0; --count) pool_.push_back(wiring());
    add_bodies();
    // A second stage reads its neighbours' logic, and not only their registers.
    if (dice_.one_in(2)) {
      pool_.push_back(neighbours(pool_.back()));
      add_bodies();
    }
    set_next_values();
    part_.register_of(total).next = builder_.resize(readout(any_row()), 7);
    if (!dice_.one_in(4)) part_.add_output(builder_.concat(states_[0]));
    for (uint32_t count = dice_.between(1, 3); count > 0; --count) part_.add_output(readout(any_row()));
  }

 private:
  template <class Make>
  Row each_lane(Make make) {
    Row row(lanes_);
    for (uint32_t k = 0; k < lanes_; ++k) row[k] = make(k);
    return row;
  }

  Row any_row() { return pool_[dice_.below(pool_.size())]; }

  [[nodiscard]] std::string lane_name(uint32_t k) const {
    if (columns_ == 1) return "lanes[" + std::to_string(k) + "].";
    return "rows[" + std::to_string(k / columns_) + "].cells[" + std::to_string(k % columns_) + "].";
  }

  void add_registers() {
    for (uint32_t count = dice_.between(1, 3); count > 0; --count) {
      const uint32_t width = dice_.one_in(12) ? 66 : dice_.between(1, 9);
      const std::string name(count, 'q');
      if (!dice_.one_in(4)) {
        states_.push_back(
            each_lane([&](uint32_t k) { return part_.add_register(lane_name(k) + name, width); }));
        vectors_.push_back(NodeId::None);
        continue;
      }
      const NodeId vector = vectors_.emplace_back(part_.add_register(name, width * lanes_));
      states_.push_back(lanes_of(vector));
    }
  }

  Row wiring() {
    const uint32_t width = dice_.between(1, 6);
    switch (dice_.below(11)) {
      case 5: return selects(width);
      case 6: return vector_logic(any_row());
      case 7: return sliced_counter();
      case 0: return Row(lanes_, shared_.grow());
      case 1: return each_lane([&](uint32_t) { return builder_.constant(dice_.bits(width)); });
      case 2: return fields(width);
      case 3: {
        const Row source = any_row();
        return each_lane([&](uint32_t) { return source[dice_.below(lanes_)]; });
      }
      case 4: {
        Row one_for_each_row;
        for (uint32_t k = 0; k < lanes_; k += 8) one_for_each_row.push_back(part_.logic(1).value(width));
        return each_lane([&](uint32_t k) { return one_for_each_row[k / 8]; });
      }
      default: return neighbours(any_row());
    }
  }

  /// Parts of one word, which may overlap, leave gaps or run backwards.
  Row fields(uint32_t width) {
    const uint32_t step = dice_.among({width, width, 1, width + 2});
    const uint32_t first = dice_.below(4);
    const bool backwards = dice_.one_in(4);
    const NodeId word = shared_.value(first + (lanes_ - 1) * step + width + dice_.below(3));
    return each_lane([&](uint32_t k) {
      return builder_.extract(word, first + (backwards ? lanes_ - 1 - k : k) * step, width);
    });
  }

  /// Each lane selects its own element of a shared word, with an index that may or may not wrap.
  Row selects(uint32_t width) {
    const NodeId word = shared_.value(width * (lanes_ + dice_.below(lanes_)));
    const uint32_t bits = dice_.among({7, 32, 32});
    const NodeId start = builder_.resize(shared_.value(dice_.between(1, 9)), bits);
    const uint32_t first = dice_.below(3);
    const uint32_t step = dice_.among({1, 1, 1, 2});
    const uint32_t modulus = dice_.among({0, 0, lanes_, lanes_ - 1, lanes_ + 5});
    return each_lane([&](uint32_t k) {
      NodeId index = builder_.binary(Op::Add, start, builder_.constant(bits, first + k * step));
      if (modulus != 0) index = builder_.binary(Op::Rem, index, builder_.constant(bits, modulus));
      return builder_.window(word, index, width, width);
    });
  }

  Row lanes_of(NodeId vector) {
    const uint32_t width = builder_.width(vector) / lanes_;
    return each_lane([&](uint32_t k) { return builder_.extract(vector, k * width, width); });
  }

  /// A register that works on a whole row as one vector, and shifts by whole lanes or by odd bits.
  Row vector_logic(const Row& source) {
    const NodeId vector = builder_.concat(source);
    const uint32_t width = builder_.width(vector);
    const NodeId state = part_.add_register(std::string(pool_.size(), 'v'), width);
    const uint32_t shift = dice_.between(1, 3) * dice_.among({1, width / lanes_, width / lanes_});
    const NodeId entering =
        dice_.one_in(2) ? shared_.value(shift) : builder_.extract(state, width - shift, shift);
    const NodeId shifted = builder_.concat({entering, builder_.extract(state, 0, width - shift)});
    const NodeId mixed =
        builder_.binary(dice_.among<Op>({Op::And, Op::Or, Op::Xor}), builder_.invert(state), vector);
    const NodeId other = dice_.one_in(2) ? shifted : builder_.binary(Op::Shl, shifted, shared_.index(lanes_));
    const NodeId next = builder_.mux(shared_.value(1), mixed, other);
    part_.register_of(state).next = next;
    return lanes_of(dice_.one_in(2) ? state : next);
  }

  /// A counter in each lane, kept as a vector for each bit. A stage may go the wrong way or miss its enable.
  Row sliced_counter() {
    const bool counts_down = dice_.one_in(2);
    const NodeId enable = shared_.value(1);
    NodeId carry = shared_.value(lanes_);
    std::vector<Row> planes;
    for (uint32_t bits = dice_.between(2, 5); bits > 0; --bits) {
      const NodeId plane =
          part_.add_register(std::string(pool_.size(), 'p') + std::string(bits, 'b'), lanes_);
      const NodeId toggled = builder_.binary(Op::Xor, plane, carry);
      part_.register_of(plane).next = dice_.one_in(8) ? toggled : builder_.mux(enable, toggled, plane);
      carry =
          builder_.binary(Op::And, carry, counts_down != dice_.one_in(8) ? builder_.invert(plane) : plane);
      planes.push_back(lanes_of(plane));
    }
    return each_lane([&](uint32_t k) {
      std::vector<NodeId> bits(planes.size());
      for (size_t i = 0; i < bits.size(); ++i) bits[i] = planes[i][k];
      return builder_.concat(bits);
    });
  }

  /// A shift within the whole array or within each of its rows, which wraps or lets a shared value in.
  Row neighbours(const Row& source) {
    const auto span = static_cast<int>(columns_ > 1 && dice_.one_in(2) ? columns_ : lanes_);
    const int distance = dice_.among<int>({-1, 1, 1, 2, -7, static_cast<int>(columns_), 64}) % span;
    const NodeId edge = dice_.one_in(2) ? NodeId::None : shared_.value(builder_.width(source[0]));
    return each_lane([&](uint32_t k) {
      const int place = static_cast<int>(k) % span + distance;
      if (edge != NodeId::None && (place < 0 || place >= span)) return edge;
      return source[k / span * span + (place + span) % span];
    });
  }

  /// The same logic in every lane but perhaps one. It may hold a memory, and may chain from lane to lane.
  void add_bodies() {
    const uint64_t seed = dice_.next();
    const uint32_t stray = dice_.one_in(4) ? dice_.below(lanes_) : lanes_;
    const uint32_t operations = dice_.between(2, 7);
    const uint32_t depth = dice_.one_in(5) ? dice_.between(2, 5) : 0;
    const bool chained = lanes_ < 100 && dice_.one_in(8);
    NodeId carry = shared_.value(1);
    pool_.push_back(each_lane([&](uint32_t k) {
      RandomLogic logic = lane_logic(k, seed + (k == stray ? 1 : 0));
      if (chained) logic.add(carry);
      if (depth > 0) {
        const size_t memory = part_.add_memory(lane_name(k) + std::string(pool_.size(), 'm'), 3, depth);
        part_.add_write_port(memory, logic, part_.clock);
        logic.add(builder_.mem_read(memory, logic.index(depth)));
      }
      for (uint32_t i = 0; i < operations; ++i) logic.grow();
      carry = builder_.binary(Op::Xor, carry, logic.value(1));
      const NodeId last = builder_.resize(logic.grow(), 5);
      return builder_.binary(Op::Xor, last, logic.value(5));
    }));
  }

  RandomLogic lane_logic(uint32_t k, uint64_t seed) {
    std::vector<NodeId> values;
    values.reserve(pool_.size());
    for (const Row& row : pool_) values.push_back(row[k]);
    return {builder_, Dice(seed), 9, values};
  }

  void set_next_values() {
    for (size_t i = 0; i < states_.size(); ++i) {
      const uint64_t seed = dice_.next();
      const Op op = dice_.among<Op>({Op::Xor, Op::Add});
      const Row next = each_lane([&](uint32_t k) {
        const uint32_t width = builder_.width(states_[i][k]);
        return builder_.binary(op, lane_logic(k, seed).value(width), builder_.resize(pool_.back()[k], width));
      });
      if (vectors_[i] != NodeId::None) {
        part_.register_of(vectors_[i]).next = builder_.concat(next);
      } else {
        for (uint32_t k = 0; k < lanes_; ++k) part_.register_of(states_[i][k]).next = next[k];
      }
    }
  }

  NodeId readout(Row row) {
    const uint32_t width = builder_.width(row[0]);
    if (dice_.one_in(4)) row = Row(row.rbegin(), row.rend() - dice_.below(2));
    switch (dice_.below(6)) {
      case 0: return row[dice_.below(row.size())];
      case 1: return builder_.concat(row);
      case 2: return builder_.unary(dice_.among<Op>({Op::ReduceOr, Op::ReduceXor}), builder_.concat(row));
      case 3: return reduction(row);
      default:
        if (dice_.one_in(3)) row.insert(row.begin(), builder_.constant(width * dice_.between(1, 3), 0));
        return builder_.window(builder_.concat(row), shared_.index(lanes_), width, dice_.between(1, width));
    }
  }

  /// A chain, as a loop leaves it, or a tree.
  NodeId reduction(Row row) {
    const Op op = dice_.among<Op>({Op::Add, Op::Add, Op::Or, Op::Xor, Op::And});
    const uint32_t width = builder_.width(row[0]) + dice_.below(8);
    const bool chain = dice_.one_in(2);
    for (NodeId& term : row) term = builder_.resize(term, width);
    if (dice_.one_in(2)) row.insert(row.begin(), shared_.value(width));
    for (size_t i = 0; i + 1 < row.size(); i += chain ? 1 : 2) {
      const NodeId both = builder_.binary(op, row[i], row[i + 1]);
      (chain ? row[i + 1] : row.emplace_back()) = both;
    }
    return row.back();
  }

  Part& part_;
  Builder& builder_;
  Dice& dice_;
  RandomLogic shared_;
  uint32_t columns_;
  uint32_t lanes_;
  std::vector<Row> states_;
  std::vector<NodeId> vectors_;  ///< For each of `states_`, the one register that holds it, if one does.
  std::vector<Row> pool_;
};

}  // namespace

void add_array(Part& part) { ArrayMaker(part).run(); }

}  // namespace verilane::testing
