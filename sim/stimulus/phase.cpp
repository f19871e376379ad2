#include "sim/stimulus/phase.h"

#include <algorithm>
#include <cstring>

namespace verilane {
namespace {

/// The length of the common prefix. Whole blocks go to memcmp, which is vectorised for the machine.
size_t common_bytes(const std::byte* a, const std::byte* b, size_t size) {
  constexpr size_t kBlock = 1024;
  size_t at = 0;
  while (at + kBlock < size && std::memcmp(a + at, b + at, kBlock) == 0) at += kBlock;
  return std::mismatch(a + at, a + size, b + at).first - a;
}

class ArrayColumn final : public PhaseColumn {
 public:
  ArrayColumn(uint32_t width, uint64_t lanes, uint64_t rows, std::shared_ptr<const std::byte> elements)
      : PhaseColumn(width, lanes), rows_(rows), size_(element_bytes(width)), elements_(std::move(elements)) {}

  const std::byte* read(uint64_t lane, uint64_t first_row, size_t /*count*/,
                        ByteBuffer& /*buffer*/) const override {
    return element(lane, first_row);
  }

  [[nodiscard]] uint64_t next_change(uint64_t lane, uint64_t row, uint64_t end) const override {
    const std::byte* first = element(lane, row);
    return row + 1 + common_bytes(first, first + size_, (end - row - 1) * size_) / size_;
  }

 private:
  [[nodiscard]] const std::byte* element(uint64_t lane, uint64_t row) const {
    return elements_.get() + ((per_lane() ? lane * rows_ : 0) + row) * size_;
  }

  uint64_t rows_;
  size_t size_;
  std::shared_ptr<const std::byte> elements_;
};

class WiderColumn final : public PhaseColumn {
 public:
  WiderColumn(ColumnPtr column, uint32_t width)
      : PhaseColumn(width, column->lanes()), column_(std::move(column)) {}

  const std::byte* read(uint64_t lane, uint64_t first_row, size_t count, ByteBuffer& buffer) const override {
    ByteBuffer own;
    const std::byte* elements = column_->read(lane, first_row, count, own);
    const size_t size = element_bytes(column_->width());
    buffer.assign(count * element_bytes(width()), {});
    for (size_t i = 0; i < count; ++i)
      std::memcpy(&buffer[i * element_bytes(width())], elements + i * size, size);
    return buffer.data();
  }

  [[nodiscard]] uint64_t next_change(uint64_t lane, uint64_t row, uint64_t end) const override {
    return column_->next_change(lane, row, end);
  }

 private:
  ColumnPtr column_;
};

}  // namespace

ColumnPtr make_wider_column(ColumnPtr column, uint32_t width) {
  return std::make_shared<WiderColumn>(std::move(column), width);
}

Bits PhaseColumn::value(uint64_t lane, uint64_t row) const {
  ByteBuffer buffer;
  return element_value(read(lane, row, 1, buffer), 0, width_);
}

ColumnPtr make_array_column(uint32_t width, uint64_t lanes, uint64_t rows,
                            std::shared_ptr<const std::byte> elements) {
  return std::make_shared<ArrayColumn>(width, lanes, rows, std::move(elements));
}

ColumnPtr make_array_column(uint32_t width, uint64_t lanes, uint64_t rows, ByteBuffer elements) {
  const auto owner = std::make_shared<ByteBuffer>(std::move(elements));
  return make_array_column(width, lanes, rows, std::shared_ptr<const std::byte>(owner, owner->data()));
}

KeptValue KeptValue::constant(const Bits& value) {
  const auto bytes = std::as_bytes(value.words());
  return {make_array_column(value.width(), 1, 1, ByteBuffer(bytes.begin(), bytes.end()))};
}

}  // namespace verilane
