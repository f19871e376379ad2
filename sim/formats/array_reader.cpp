// Stimulus from .npy and .npz files.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "sim/formats/npy.h"
#include "sim/formats/phase_readers.h"
#include "sim/formats/zip.h"
#include "sim/stimulus/value_text.h"
#include "support/diagnostic.h"
#include "support/file_blocks.h"

namespace verilane {
namespace {

/// An array as the values of one port: lanes x rows x words, whichever of those axes the file has.
struct PortArray {
  const Signal& port;
  std::string where;
  NpyArray array;
  bool has_lanes = false;
  uint64_t lanes = 1;
  uint64_t rows = 0;
  uint64_t words = 1;

  /// The bits of the port in the last word of a value.
  [[nodiscard]] uint32_t top_bits() const { return (port.width - 1) % 64 + 1; }
};

PortArray read_axes(std::string_view bytes, const Signal& port, const std::string& where) {
  PortArray values{port, where, parse_npy(bytes, where)};
  std::vector<uint64_t> axes = values.array.shape;
  values.words = words_for(port.width);
  const bool wide = values.words > 1;
  const bool has_words = wide && !axes.empty() && axes.back() == values.words;
  if (has_words) axes.pop_back();
  if (wide != has_words || axes.empty() || axes.size() > 2 || (axes.size() == 2 && axes[0] == 0))
    throw input_error(
        "bad-shape", where,
        fmt::format("the shape {} does not suit the {}-bit '{}'", shape_text(values.array.shape), port.width,
                    port.name),
        wide
            ? fmt::format("use (cycles, {0}) or (lanes, cycles, {0}) of uint64, low word first", values.words)
            : "use (cycles,) or (lanes, cycles)");
  if (wide && (values.array.item_bytes != sizeof(uint64_t) || values.array.is_signed))
    throw input_error("bad-dtype", where,
                      fmt::format("the words of the {}-bit '{}' must be uint64", port.width, port.name));
  values.has_lanes = axes.size() == 2;
  values.lanes = values.has_lanes ? axes[0] : 1;
  values.rows = axes.back();
  return values;
}

/// The OR of all 8-byte words of `data`, the last one padded with zeros.
uint64_t or_of_words(std::string_view data) {
  std::array<uint64_t, 8> sums{};  // A fixed block, which compilers vectorise without being pressed.
  const auto add = [&](const char* block) {
    for (size_t i = 0; i < sums.size(); ++i) {
      uint64_t word = 0;
      std::memcpy(&word, block + i * sizeof word, sizeof word);
      sums[i] |= word;
    }
  };
  for (; data.size() >= sizeof sums; data.remove_prefix(sizeof sums)) add(data.data());
  std::array<char, sizeof sums> rest{};
  std::ranges::copy(data, rest.begin());
  add(rest.data());
  uint64_t total = 0;
  for (const uint64_t sum : sums) total |= sum;
  return total;
}

bool has_bits_above_width(const PortArray& values) {
  const size_t item_bits = 8 * values.array.item_bytes;
  if (values.top_bits() == item_bits) return false;
  uint64_t seen = 0;
  if (values.words == 1) {
    seen = or_of_words(values.array.data);
    for (size_t half = 32; half >= item_bits; half /= 2) seen = (seen | seen >> half) & low_mask(half);
  } else {
    const auto* words = reinterpret_cast<const uint64_t*>(values.array.data.data());
    for (uint64_t i = 1; i <= values.lanes * values.rows; ++i) seen |= words[i * values.words - 1];
  }
  return seen > low_mask(values.top_bits());
}

bool usable_in_place(const PortArray& values) {
  const NpyArray& array = values.array;
  return array.item_bytes * values.words == element_bytes(values.port.width) && !array.big_endian &&
         !array.fortran_order && reinterpret_cast<uintptr_t>(array.data.data()) % array.item_bytes == 0 &&
         !has_bits_above_width(values);
}

[[noreturn]] void refuse_value(const PortArray& values, uint64_t lane, uint64_t row,
                               const std::string& value) {
  throw input_error("value-too-wide", values.where,
                    fmt::format("{} at [{}{}{}] does not fit the {}-bit '{}'", value,
                                values.has_lanes ? fmt::format("{}, ", lane) : "", row,
                                values.words > 1 ? fmt::format(", {}", values.words - 1) : "",
                                values.port.width, values.port.name));
}

template <class Item>
Item load_item(const char* bytes, bool big_endian) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(Item));
  return static_cast<Item>(big_endian ? __builtin_bswap64(word) >> (64 - 8 * sizeof(Item)) : word);
}

template <class Item>
bool fits(Item item, uint64_t mask) {
  if constexpr (std::is_signed_v<Item>)
    if (item < 0) return ~static_cast<uint64_t>(int64_t{item}) <= mask / 2;
  return static_cast<uint64_t>(item) <= mask;
}

template <class Item>
ByteBuffer converted_from(const PortArray& values) {
  const uint64_t lanes = values.lanes;
  const uint64_t rows = values.rows;
  const uint64_t words = values.words;
  const auto [lane_stride, row_stride, word_stride] = values.array.fortran_order
                                                          ? std::array<uint64_t, 3>{1, lanes, lanes * rows}
                                                          : std::array<uint64_t, 3>{rows * words, words, 1};
  const char* items = values.array.data.data();
  const bool big_endian = values.array.big_endian;
  const uint64_t top_mask = low_mask(values.top_bits());
  const size_t step = element_bytes(values.top_bits() == values.port.width ? values.port.width : 64);
  // Every store is a whole word, whose upper bytes the next one overwrites.
  ByteBuffer elements(lanes * rows * words * step + sizeof(uint64_t));
  std::byte* out = elements.data();
  for (uint64_t lane = 0; lane < lanes; ++lane) {
    for (uint64_t row = 0; row < rows; ++row) {
      for (uint64_t word = 0; word < words; ++word, out += step) {
        const uint64_t index = lane * lane_stride + row * row_stride + word * word_stride;
        const auto item = load_item<Item>(items + index * sizeof(Item), big_endian);
        const uint64_t mask = word + 1 == words ? top_mask : ~uint64_t{0};
        if (!fits(item, mask)) refuse_value(values, lane, row, std::to_string(item));
        const uint64_t bits = static_cast<uint64_t>(item) & mask;
        std::memcpy(out, &bits, sizeof bits);
      }
    }
  }
  return elements;
}

ByteBuffer converted(const PortArray& values) {
  const bool is_signed = values.array.is_signed;
  switch (values.array.item_bytes) {
    case 1: return is_signed ? converted_from<int8_t>(values) : converted_from<uint8_t>(values);
    case 2: return is_signed ? converted_from<int16_t>(values) : converted_from<uint16_t>(values);
    case 4: return is_signed ? converted_from<int32_t>(values) : converted_from<uint32_t>(values);
    default: return is_signed ? converted_from<int64_t>(values) : converted_from<uint64_t>(values);
  }
}

/// Gathers the arrays of one phase, which must agree in cycles and lanes.
class ArrayPhase {
 public:
  explicit ArrayPhase(const StimulusTarget& target)
      : target_(target), phase_{.columns = std::vector<ColumnPtr>(target.inputs.size())} {}

  /// `owner` keeps `bytes` alive.
  void add(size_t input, std::string_view bytes, const std::shared_ptr<const void>& owner,
           const std::string& where) {
    const PortArray values = read_axes(bytes, target_.inputs[input], where);
    if (phase_.columns[input])
      throw input_error("duplicate-port", where,
                        fmt::format("there are two arrays for '{}'", values.port.name));
    agree_with_earlier(values);
    const auto* data = reinterpret_cast<const std::byte*>(values.array.data.data());
    phase_.columns[input] =
        values.rows == 0 || usable_in_place(values)
            ? make_array_column(values.port.width, values.lanes, values.rows,
                                std::shared_ptr<const std::byte>(owner, data))
            : make_array_column(values.port.width, values.lanes, values.rows, converted(values));
  }

  [[nodiscard]] const Phase& phase() const { return phase_; }

 private:
  void agree_with_earlier(const PortArray& values) {
    if (!rows_from_.empty() && values.rows != phase_.rows)
      throw input_error("bad-shape", values.where,
                        fmt::format("it has {} cycles, but {} has {}", values.rows, rows_from_, phase_.rows),
                        "the arrays of a phase need the same number of cycles");
    phase_.rows = values.rows;
    rows_from_ = values.where;
    if (!values.has_lanes) return;
    if (phase_.lanes && values.lanes != *phase_.lanes)
      throw input_error(
          "lane-count-mismatch", values.where,
          fmt::format("it has {} lanes, but {} has {}", values.lanes, lanes_from_, *phase_.lanes));
    phase_.lanes = values.lanes;
    lanes_from_ = values.where;
  }

  const StimulusTarget& target_;
  Phase phase_;
  std::string rows_from_;
  std::string lanes_from_;
};

}  // namespace

Phase read_npy_phase(std::span<const PortFile> files, const StimulusTarget& target) {
  ArrayPhase arrays(target);
  for (const auto& [input, path] : files) {
    const auto file = std::make_shared<MappedFile>(path);
    arrays.add(input, file->bytes(), file, path.string());
  }
  return arrays.phase();
}

Phase read_npz_phase(const fs::path& path, const StimulusTarget& target) {
  constexpr std::string_view kEnding = ".npy";
  const auto file = std::make_shared<MappedFile>(path);
  ArrayPhase arrays(target);
  for (const ZipMember& member : read_zip(file->bytes(), path.string())) {
    std::string_view name = member.name;
    if (name.ends_with(kEnding)) name.remove_suffix(kEnding.size());
    const size_t input = require_input(target, name, path.string());
    const std::string where = fmt::format("{}[{}]", path.string(), excerpt(name));
    arrays.add(input, member.bytes, member.inflated ? std::shared_ptr<const void>(member.inflated) : file,
               where);
  }
  return arrays.phase();
}

}  // namespace verilane
