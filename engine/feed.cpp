#include "engine/feed.h"

#include <algorithm>
#include <cstring>

namespace verilane {
namespace {

/// Calls `use` with a value of the type in which elements of that width are read, 32 bits at most at a time.
template <class Use>
void with_element_type(uint32_t width, Use use) {
  width <= 8 ? use(uint8_t{}) : width <= 16 ? use(uint16_t{}) : use(uint32_t{});
}

struct FeedSources {
  const Graph& graph_;
  const Kernel& kernel_;
  const Segment& segment_;
  Machine& machine_;
  const Capacity& capacity_;
};

/// For batch kernels, which make random values and the lanes' numbers themselves.
class RowFeeder final : public InputFeeder, FeedSources {
 public:
  explicit RowFeeder(const FeedSources& sources) : FeedSources(sources) {
    for (size_t i = 0; i < graph_.inputs.size(); ++i) {
      const auto* rows = std::get_if<Rows>(&segment_.drives[i]);
      if (kernel_.shape.inputs[i].kind == InputShape::Kind::Shared && rows != nullptr && !rows->frozen)
        shared_pitch_ = shared_offsets_.back();
    }
  }

  [[nodiscard]] double bytes_per_cycle(uint64_t frames) const override {
    return 4.0 * static_cast<double>(shared_pitch_ + frames * frame_words_);
  }

  void make_room(uint64_t frames, uint64_t cycles, vl::Launch& launch) override {
    launch.shared_pitch = shared_pitch_;
    launch.shared_inputs =
        machine_.reserve<uint32_t>(Buffer::SharedInputs, shared_offsets_.back() + cycles * shared_pitch_);
    launch.lane_inputs = machine_.reserve<uint32_t>(Buffer::LaneInputs, frames * cycles * frame_words_);
    launch.keys = machine_.make<vl::u64>(Buffer::Keys, segment_.drives.size(), [&](vl::u64* keys) {
      for (const Drive& drive : segment_.drives)
        *keys++ = std::holds_alternative<Random>(drive) ? std::get<Random>(drive).key : 0;
    });
  }

  void give(const Frames& frames, vl::Launch& launch) override {
    const uint64_t offset = launch.first_cycle - segment_.first_cycle;
    const size_t shared_cycles = shared_pitch_ != 0 ? launch.cycles : 1;
    machine_.make<uint32_t>(Buffer::SharedInputs, shared_cycles * shared_offsets_.back(),
                            [&](uint32_t* words) { pack_shared(offset, shared_cycles, words); });
    machine_.make<uint32_t>(
        Buffer::LaneInputs, frames.count * launch.cycles * frame_words_, [&](uint32_t* words) {
          parallel_for(frames.count, capacity_.helpers, [&](size_t i) {
            pack_lanes(frames.part(i), offset, launch.cycles, words + i * launch.cycles * frame_words_);
          });
        });
  }

 private:
  void pack_shared(uint64_t offset, size_t cycles, uint32_t* words) const {
    ByteBuffer buffer;
    for (size_t i = 0; i < kernel_.shape.inputs.size(); ++i) {
      if (kernel_.shape.inputs[i].kind != InputShape::Kind::Shared) continue;
      const uint32_t width = graph_.inputs[i].width;
      const std::byte* column = read_drive(segment_, i, width, 0, offset, cycles, buffer);
      with_element_type(width, [&]<class Element>(Element) {
        for (size_t cycle = 0; cycle < cycles; ++cycle)
          std::copy_n(reinterpret_cast<const Element*>(column + cycle * element_bytes(width)), words32(width),
                      words + cycle * shared_offsets_.back() + shared_offsets_[i]);
      });
    }
  }

  void pack_lanes(const Frames& frame, uint64_t offset, size_t cycles, uint32_t* rows) const {
    std::vector<ByteBuffer> buffers(frame.groups());
    std::vector<const std::byte*> columns(frame.groups());
    for (size_t i = 0; i < kernel_.shape.inputs.size(); ++i) {
      if (kernel_.shape.inputs[i].kind != InputShape::Kind::PerLane) continue;
      const uint32_t width = graph_.inputs[i].width;
      const ByteBuffer padding(cycles * element_bytes(width));
      // One lane of each group at a time: those are neighbours in a row.
      for (uint32_t bit = 0; bit < 32; ++bit) {
        for (uint32_t group = 0; group < frame.groups(); ++group) {
          const uint64_t lane = frame.first_lane + 32 * group + bit;
          columns[group] = frame.runs(lane)
                               ? read_drive(segment_, i, width, lane, offset, cycles, buffers[group])
                               : padding.data();
        }
        with_element_type(width, [&]<class Element>(Element) {
          for (size_t cycle = 0; cycle < cycles; ++cycle) {
            for (uint32_t word = 0; word < words32(width); ++word) {
              uint32_t* row = rows +
                              (cycle * lane_offsets_.back() + lane_offsets_[i] + word) * frame.lanes_each +
                              bit * frame.groups();
              const size_t at = cycle * element_bytes(width) + 4 * size_t{word};
              for (const std::byte* column : columns) *row++ = *reinterpret_cast<const Element*>(column + at);
            }
          }
        });
      }
    }
  }

  const std::vector<uint32_t> shared_offsets_ =
      input_offsets(graph_, kernel_.shape, InputShape::Kind::Shared);
  const std::vector<uint32_t> lane_offsets_ = input_offsets(graph_, kernel_.shape, InputShape::Kind::PerLane);
  const uint64_t frame_words_ = lane_offsets_.back() * kernel_.launch.frame_lanes;
  uint64_t shared_pitch_ = 0;  ///< 0 if one cycle of the shared inputs serves the whole segment.
};

/// For array kernels. A CPU reads the columns where they lie, and a GPU gets copies or makes its own.
class ColumnFeeder final : public InputFeeder, FeedSources {
 public:
  explicit ColumnFeeder(const FeedSources& sources) : FeedSources(sources) {
    for (const uint32_t input : kernel_.columns) {
      cycle_bytes_ += element_bytes(graph_.inputs[input].width);
      needs_host_ |= own_rows(input) == nullptr;
    }
  }

  /// What a GPU makes for itself needs none of the host's pinned memory, so there is room for more.
  [[nodiscard]] double bytes_per_cycle(uint64_t /*frames*/) const override {
    return static_cast<double>(cycle_bytes_) / (needs_host_ ? 1 : 4);
  }

  void make_room(uint64_t /*frames*/, uint64_t cycles, vl::Launch& launch) override {
    launch.columns = static_cast<const void*>(elements_.data());
    if (!capacity_.is_gpu()) return;
    launch.columns = columns_ = machine_.reserve(Buffer::LaneInputs, cycle_bytes_ * round_up(cycles, 16));
    if (needs_host_) machine_.expect_writes(cycle_bytes_ * round_up(cycles, 16));
  }

  void give(const Frames& frames, vl::Launch& launch) override {
    const uint64_t offset = launch.first_cycle - segment_.first_cycle;
    launch.column_rows = round_up(launch.cycles, 16);
    if (capacity_.is_gpu()) return upload(frames.first_lane, offset, launch);
    for (size_t i = 0; i < elements_.size(); ++i)
      elements_[i] = read(kernel_.columns[i], frames.first_lane, offset, launch.cycles, buffers_[i]);
  }

 private:
  /// The rows behind an input, if the machine can make them.
  [[nodiscard]] const Rows* own_rows(uint32_t input) const {
    const auto* rows = std::get_if<Rows>(&segment_.drives[input]);
    return rows != nullptr && !rows->frozen && machine_.can_make(*rows->column) ? rows : nullptr;
  }

  const std::byte* read(uint32_t input, uint64_t lane, uint64_t offset, size_t count,
                        ByteBuffer& buffer) const {
    return read_drive(segment_, input, graph_.inputs[input].width, lane, offset, count, buffer);
  }

  void upload(uint64_t lane, uint64_t offset, const vl::Launch& launch) {
    constexpr uint64_t kPiece = 1 << 16;
    const auto each_column = [&](std::byte* column, const auto& visit) {
      for (const uint32_t input : kernel_.columns) {
        const size_t size = element_bytes(graph_.inputs[input].width);
        visit(input, size, column);
        column += launch.column_rows * size;
      }
    };
    if (needs_host_)
      machine_.write(Buffer::LaneInputs, 0, cycle_bytes_ * launch.column_rows, [&](std::byte* bytes) {
        parallel_for(ceil_div(launch.cycles, kPiece), capacity_.helpers, [&](size_t piece) {
          const uint64_t first = piece * kPiece;
          const uint64_t count = std::min(kPiece, launch.cycles - first);
          ByteBuffer made;
          each_column(bytes, [&](uint32_t input, size_t size, std::byte* column) {
            if (own_rows(input) == nullptr)
              std::memcpy(column + first * size, read(input, lane, offset + first, count, made),
                          count * size);
          });
        });
      });
    each_column(columns_, [&](uint32_t input, size_t /*size*/, std::byte* column) {
      if (const Rows* rows = own_rows(input))
        machine_.make_elements(*rows->column, lane, rows->first_row + offset, launch.cycles, column);
    });
  }

  size_t cycle_bytes_ = 0;
  bool needs_host_ = false;
  std::vector<const void*> elements_ = std::vector<const void*>(kernel_.columns.size());
  std::vector<ByteBuffer> buffers_{kernel_.columns.size()};
  std::byte* columns_ = nullptr;
};

}  // namespace

std::unique_ptr<InputFeeder> make_feeder(const Graph& graph, const Kernel& kernel, const Segment& segment,
                                         Machine& machine, const Capacity& capacity) {
  const FeedSources sources{graph, kernel, segment, machine, capacity};
  if (kernel.launch.frame_lanes == 1) return std::make_unique<ColumnFeeder>(sources);
  return std::make_unique<RowFeeder>(sources);
}

}  // namespace verilane
