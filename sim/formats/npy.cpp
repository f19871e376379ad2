#include "sim/formats/npy.h"

#include <fmt/core.h>

#include "sim/formats/byte_order.h"
#include "sim/stimulus/value_text.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kLengthOffset = 8;  // After the magic and two bytes of version.

Error damaged_npy(const std::string& where) {
  return input_error("bad-npy", where, "the array's header is damaged");
}

/// The dictionary's text from the value of `key` on.
std::string_view value_of(std::string_view dictionary, std::string_view key, const std::string& where) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) throw damaged_npy(where);
  return trim(dictionary.substr(colon + 1));
}

void read_dtype(std::string_view value, NpyArray& array, const std::string& where) {
  const bool is_plain = value.find_first_of("'\"") == 0;
  const std::string_view type = is_plain ? value.substr(1, value.find(value[0], 1) - 1) : "record";
  const bool is_integer = type.size() == 3 && type.find_first_of("<>|=") == 0 &&
                          type.find_first_of("biu") == 1 && type.find_first_of("1248") == 2;
  if (!is_integer) {
    const bool is_float = type.find('f') == 1;
    throw input_error(
        "bad-dtype", where,
        fmt::format("the array holds {} ({})", is_float ? "floats" : "no integers", excerpt(type)),
        "save it with an integer or bool dtype, as with astype(numpy.uint64)");
  }
  array.item_bytes = type[2] - '0';
  array.is_signed = type[1] == 'i';
  array.big_endian = type[0] == '>' && array.item_bytes > 1;
}

std::vector<uint64_t> read_shape(std::string_view value, const std::string& where) {
  const size_t close = value.find(')');
  if (!value.starts_with('(') || close == std::string_view::npos) throw damaged_npy(where);
  std::vector<std::string_view> fields = split(value.substr(1, close - 1), ',');
  if (trim(fields.back()).empty()) fields.pop_back();
  std::vector<uint64_t> shape;
  for (const std::string_view field : fields) {
    const std::optional<uint64_t> length = parse_decimal(trim(field));
    if (!length) throw damaged_npy(where);
    shape.push_back(*length);
  }
  return shape;
}

}  // namespace

NpyArray parse_npy(std::string_view bytes, const std::string& where) {
  if (!bytes.starts_with(kMagic) || bytes.size() < kLengthOffset + sizeof(uint32_t))
    throw input_error("bad-npy", where, "this is not a NumPy array file", "write it with numpy.save");
  const size_t length_bytes = bytes[kMagic.size()] == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
  const uint64_t length = load_integer(bytes.substr(kLengthOffset, length_bytes));
  bytes.remove_prefix(kLengthOffset + length_bytes);
  if (length > bytes.size()) throw damaged_npy(where);
  const std::string_view dictionary = bytes.substr(0, length);

  NpyArray array{.data = bytes.substr(length)};
  read_dtype(value_of(dictionary, "descr", where), array, where);
  array.shape = read_shape(value_of(dictionary, "shape", where), where);
  const std::string_view order = value_of(dictionary, "fortran_order", where);
  array.fortran_order = order.starts_with("True");
  if (!array.fortran_order && !order.starts_with("False")) throw damaged_npy(where);

  uint64_t size = array.item_bytes;
  for (const uint64_t axis : array.shape)
    if (__builtin_mul_overflow(size, axis, &size)) throw damaged_npy(where);
  if (size != array.data.size())
    throw input_error("bad-npy", where,
                      fmt::format("the shape {} needs {} bytes of data, but there are {}",
                                  shape_text(array.shape), size, array.data.size()));
  return array;
}

std::string npy_header(size_t item_bytes, std::span<const uint64_t> shape) {
  constexpr size_t kAlignment = 64;
  constexpr size_t kPreamble = kLengthOffset + sizeof(uint16_t);
  std::string dictionary = fmt::format("{{'descr': '{}u{}', 'fortran_order': False, 'shape': {}, }}",
                                       item_bytes == 1 ? '|' : '<', item_bytes, shape_text(shape));
  dictionary.resize(round_up(kPreamble + dictionary.size() + 1, kAlignment) - kPreamble, ' ');
  dictionary.back() = '\n';
  std::string header(kMagic);
  append_little_endian(header, 1, 2);  // Version 1.0.
  append_little_endian(header, dictionary.size(), sizeof(uint16_t));
  return header + dictionary;
}

std::string shape_text(std::span<const uint64_t> shape) {
  std::string text;
  for (const uint64_t axis : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", axis);
  return fmt::format("({}{})", text, shape.size() == 1 ? "," : "");
}

ZipSource npy_member(std::string name, size_t item_bytes, const std::vector<uint64_t>& shape, Fill fill) {
  uint64_t bytes = item_bytes;
  for (const uint64_t length : shape) bytes *= length;
  return {std::move(name), npy_header(item_bytes, shape), bytes, std::move(fill)};
}

}  // namespace verilane
