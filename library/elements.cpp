#include "library/elements.h"

#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "sim/stimulus/value_text.h"
#include "support/text.h"

namespace verilane {
namespace {

template <class Use>
auto with_items(const Array& array, Use use) {
  const auto as = [&]<class T>(T) {
    return array.is_signed() ? use(static_cast<const T*>(array.data()))
                             : use(static_cast<const std::make_unsigned_t<T>*>(array.data()));
  };
  const size_t size = array.item_bytes();
  return size == 1 ? as(int8_t{}) : size == 2 ? as(int16_t{}) : size == 4 ? as(int32_t{}) : as(int64_t{});
}

std::string shape_text(const Array::Shape& shape) {
  std::string text;
  for (const size_t length : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", length);
  return fmt::format("({})", text);
}

/// The count, or the largest size_t if it is larger.
size_t count_of(const Array::Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), size_t{1}, [](size_t count, size_t length) {
    return __builtin_mul_overflow(count, length, &count) ? SIZE_MAX : count;
  });
}

/// Large blocks are zeroed by the system as they are touched, which spares a pass over them.
std::shared_ptr<std::byte> zeroed(size_t count, size_t size) {
  auto* bytes = static_cast<std::byte*>(std::calloc(std::max<size_t>(count, 1), size));
  if (bytes == nullptr) throw environment_error("out-of-memory", fmt::format("no room for {} values", count));
  return {bytes, std::free};
}

Error too_wide(const Array& array, size_t index, uint32_t width, std::string_view name) {
  const std::string value =
      array.is_signed() ? std::to_string(static_cast<int64_t>(array[index])) : std::to_string(array[index]);
  return input_error(
      "value-too-wide", "",
      fmt::format("{}{} does not fit the {} bits of '{}'", value,
                  array.shape().empty() ? "" : fmt::format(", item {} of the array,", index), width, name));
}

/// Whether no item is negative or has a bit outside the mask.
template <class T>
bool all_within(const T* items, size_t count, uint64_t mask) {
  T any = 0;
  for (size_t i = 0; i < count; ++i) any |= items[i];
  return std::cmp_less_equal(0, any) && static_cast<uint64_t>(any) <= mask;
}

Elements narrow_elements(const Array& array, uint32_t width, std::string_view name) {
  const size_t size = element_bytes(width);
  const size_t count = array.size();
  const uint64_t mask = low_mask(width);
  return with_items(array, [&](const auto* items) -> Elements {
    if (sizeof *items == size && all_within(items, count, mask))
      return {{std::shared_ptr<void>(), reinterpret_cast<const std::byte*>(items)}, array.shape()};
    const std::shared_ptr<std::byte> data = zeroed(count, size);
    const auto convert = [&]<class Element>(Element) {
      for (size_t i = 0; i < count; ++i) {
        const auto value = static_cast<uint64_t>(items[i]);  // NOLINT(bugprone-signed-char-misuse): a number.
        if (std::cmp_less(items[i], 0) ? ~value > mask / 2 : value > mask)
          throw too_wide(array, i, width, name);
        reinterpret_cast<Element*>(data.get())[i] = value & mask;
      }
    };
    size == 1   ? convert(uint8_t{})
    : size == 2 ? convert(uint16_t{})
    : size == 4 ? convert(uint32_t{})
                : convert(uint64_t{});
    return {data, array.shape()};
  });
}

Elements wide_elements(const Array& array, uint32_t width, std::string_view name) {
  const size_t words = words_for(width);
  if (array.shape().empty()) {
    const bool is_negative = array.is_signed() && static_cast<int64_t>(array[0]) < 0;
    const std::shared_ptr<std::byte> data = zeroed(words, 8);
    store_element(data.get(), is_negative ? ~Bits(width, ~array[0]) : Bits(width, array[0]));
    return {data, {}};
  }
  if (array.shape().back() != words || array.item_bytes() != 8)
    throw bad_shape(name, array.shape(),
                    fmt::format("a last axis of {} 64-bit words, low word first", words));
  for (size_t i = words - 1; i < array.size(); i += words)
    if (array[i] > low_mask(width - 64 * (words - 1))) throw too_wide(array, i, width, name);
  return {{std::shared_ptr<void>(), static_cast<const std::byte*>(array.data())},
          {array.shape().begin(), array.shape().end() - 1}};
}

}  // namespace

Array::Array(std::shared_ptr<const void> items, size_t item_bytes, bool is_signed, Shape shape)
    : items_(std::move(items)), item_bytes_(item_bytes), is_signed_(is_signed), shape_(std::move(shape)) {
  if (!std::has_single_bit(item_bytes) || item_bytes > 8)
    throw input_error("bad-shape", "", fmt::format("an item has 1, 2, 4 or 8 bytes, not {}", item_bytes));
}

size_t Array::size() const { return count_of(shape_); }

uint64_t Array::operator[](size_t index) const {
  return with_items(*this, [&](const auto* items) { return static_cast<uint64_t>(items[index]); });
}

std::vector<uint64_t> Array::to_vector() const {
  return with_items(*this, [&](const auto* items) { return std::vector<uint64_t>(items, items + size()); });
}

void Array::require_size(size_t count) const {
  if (count != size())
    throw input_error("bad-shape", "",
                      fmt::format("{} values cannot have the shape {}", count, shape_text(shape_)));
}

Elements to_elements(const Array& array, uint32_t width, std::string_view name) {
  return width <= 64 ? narrow_elements(array, width, name) : wide_elements(array, width, name);
}

Results::Results(uint32_t width, Array::Shape shape) {
  const size_t size = element_bytes(width);
  const std::shared_ptr<std::byte> data = zeroed(count_of(shape), size);
  target = {data.get(), count_of(shape) / shape[0] * size};
  if (width > 64) shape.push_back(size / 8);
  array = Array(data, std::min<size_t>(size, 8), false, std::move(shape));
}

Error bad_shape(std::string_view name, const Array::Shape& found, const std::string& wanted) {
  return input_error(
      "bad-shape", "",
      fmt::format("the array for '{}' has the shape {}, and needs {}", name, shape_text(found), wanted));
}

size_t choice_of(const std::string& option, const std::string& value, std::string_view choices) {
  const std::vector<std::string_view> names = split(choices, '|');
  const auto found = std::ranges::find(names, to_lower(value));
  if (found == names.end())
    throw input_error("bad-option", option, fmt::format("{} is not one of {}", excerpt(value), choices));
  return found - names.begin();
}

}  // namespace verilane
