#include <algorithm>
#include <bit>
#include <charconv>

#include "sim/formats/csv_text.h"
#include "sim/results/result_writers.h"
#include "sim/results/row_visitor.h"

namespace verilane {
namespace {

constexpr size_t kDecimalDigits = 20;
constexpr size_t kBufferBytes = size_t{1} << 16;

/// Writes hex digits without leading zeros, and an x for each digit that has an unknown bit.
char* put_hex(char* out, const uint64_t* words, const uint64_t* unknown, size_t count) {
  const auto unknown_in = [&](size_t i) { return unknown != nullptr ? unknown[i] : 0; };
  size_t top = count - 1;
  while (top > 0 && (words[top] | unknown_in(top)) == 0) --top;
  int shift = (63 - std::countl_zero(words[top] | unknown_in(top) | 1)) / 4 * 4;
  for (size_t i = top + 1; i-- > 0; shift = 60)
    for (const uint64_t word = words[i], mask = unknown_in(i); shift >= 0; shift -= 4)
      *out++ = (mask >> shift & 15) != 0 ? 'x' : "0123456789abcdef"[word >> shift & 15];
  return out;
}

class CsvWriter final : public TraceSink {
 public:
  CsvWriter(const fs::path& path, const ResultLayout& layout)
      : file_(path.empty() ? OutputFile() : OutputFile(path)),
        by_lane_(layout.by_lane),
        signals_(layout.signals) {
    buffer_ = by_lane_ ? "lane,cycle" : "cycle";
    size_t longest_row = 2 * (kDecimalDigits + 1);
    for (const Signal& signal : layout.signals) {
      buffer_ += ',' + name_cell(signal.name);
      longest_row += std::string_view(",0x").size() + (signal.is_marked ? 64 : 16) * words_for(signal.width);
    }
    buffer_ += '\n';
    used_ = buffer_.size();
    buffer_.resize(used_ + kBufferBytes + longest_row);
  }

  void write(const RowBlock& block) override {
    size_t at = 0;
    for (size_t row = 0; row < block.cycles; ++row) {
      char* out = &buffer_[used_];
      if (by_lane_) {
        out = std::to_chars(out, out + kDecimalDigits, block.lane).ptr;
        *out++ = ',';
      }
      out = std::to_chars(out, out + kDecimalDigits, block.first_cycle + row).ptr;
      for (const Signal& signal : signals_) {
        const size_t count = words_for(signal.width);
        *out++ = ',';
        if (signal.is_marked) {
          out = std::ranges::copy(value_text(block, at, signal), out).out;
        } else {
          for (const char c : {'0', 'x'}) *out++ = c;
          out = put_hex(out, &block.words[at], block.unknown.empty() ? nullptr : &block.unknown[at], count);
        }
        at += count;
      }
      *out++ = '\n';
      used_ = out - buffer_.data();
      if (used_ >= kBufferBytes) flush();
    }
  }

  void finish() override {
    flush();
    file_.commit();
  }

 private:
  void flush() {
    file_.write({buffer_.data(), used_});
    used_ = 0;
  }

  OutputFile file_;
  bool by_lane_;
  std::vector<Signal> signals_;
  std::string buffer_;
  size_t used_ = 0;
};

}  // namespace

std::unique_ptr<TraceSink> make_csv_writer(const fs::path& path, const ResultLayout& layout) {
  return std::make_unique<CsvWriter>(path, layout);
}

}  // namespace verilane
