#include "apps/syllables/columns.h"

#include <algorithm>
#include <numeric>

#include "apps/syllables/gpu/gpu.h"
#include "cuda/device_column.h"
#include "sim/stimulus/phase.h"
#include "support/diagnostic.h"

namespace verilane::syllables {
namespace {

class SymbolColumn final : public cuda::DeviceColumn {
 public:
  explicit SymbolColumn(std::shared_ptr<const Word> word) : word_(std::move(word)) {}

  [[nodiscard]] bool per_lane() const override { return false; }

  const std::byte* read(uint64_t /*lane*/, uint64_t first_row, size_t count,
                        ByteBuffer& buffer) const override {
    buffer.resize(count * sizeof(uint16_t));
    word_->read(first_row, {reinterpret_cast<uint16_t*>(buffer.data()), count});
    return buffer.data();
  }

  void make_on_device(uint64_t /*lane*/, uint64_t first_row, size_t count, void* elements,
                      cuda::Stream& stream) const override {
    gpu::read_word(*word_, first_row, count, static_cast<uint16_t*>(elements), stream);
  }

 private:
  std::shared_ptr<const Word> word_;
};

}  // namespace

Rows symbol_rows(const Problem& problem) { return {std::make_shared<SymbolColumn>(problem.word)}; }

Rows counting_rows(uint32_t count) {
  std::vector<uint16_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto bytes = std::as_bytes(std::span(numbers));
  return {make_array_column(12, 1, count, ByteBuffer(bytes.begin(), bytes.end()))};
}

Rows frozen_rows(const Bits& value) { return {.column = KeptValue::constant(value).column, .frozen = true}; }

void add_segment(Stimulus& stimulus, std::span<const Signal> inputs, uint64_t cycles, bool recorded,
                 const std::vector<std::pair<std::string_view, Drive>>& drives) {
  if (cycles == 0) return;
  Segment segment{.first_cycle = stimulus.cycles(), .cycles = cycles, .recorded = recorded};
  for (const Signal& input : inputs) {
    const auto named = std::ranges::find(drives, input.name, &std::pair<std::string_view, Drive>::first);
    segment.drives.push_back(named != drives.end() ? named->second : Held{Bits(input.width)});
  }
  stimulus.segments.push_back(std::move(segment));
}

void RowCollector::write(const RowBlock& block) {
  if (std::ranges::any_of(block.unknown, [](uint64_t bits) { return bits != 0; }))
    throw internal_error("the design gave an unknown answer");
  words.insert(words.end(), block.words.begin(), block.words.end());
}

}  // namespace verilane::syllables
