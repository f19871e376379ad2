// GTKWave's FST format: a header, the variables' widths, their hierarchy, and blocks of changes. A block
// keeps each variable's changes in a compressed chain of its own. Fixed-size numbers are big-endian.
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>
#include <unordered_map>
#include <utility>

#include "sim/formats/wave_file.h"
#include "support/diagnostic.h"

namespace verilane {
namespace {

enum class FstSection : char { Header = 0, Geometry = 3, Hierarchy = 4, Changes = 8 };

/// Appends the format's kinds of number.
struct FstBytes : std::string {
  void word(uint64_t value) {
    for (int shift = 56; shift >= 0; shift -= 8) push_back(static_cast<char>(value >> shift));
  }
  void varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) push_back(static_cast<char>(value | 0x80));
    push_back(static_cast<char>(value));
  }
  void signed_varint(int64_t value) {
    for (; value >= 0x40 || value < -0x40; value >>= 7) push_back(static_cast<char>(value | 0x80));
    push_back(static_cast<char>(value & 0x7f));
  }
  void padded(std::string_view text, size_t size) { append(text).append(size - text.size(), '\0'); }
};

/// In the machine's own byte order, which the header shows by an example.
std::string double_bytes(double value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
  return {bytes.begin(), bytes.end()};
}

std::string deflated(std::string_view bytes, bool as_gzip) {
  constexpr int kLevel = 4;
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, kLevel, Z_DEFLATED, MAX_WBITS + (as_gzip ? 16 : 0), kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  const int status = deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  if (status != Z_STREAM_END || stream.total_in != bytes.size())
    throw internal_error("a part of an FST file could not be compressed");
  packed.resize(stream.total_out);
  return packed;
}

/// Readers take bytes that are no shorter than the original for the original.
std::string packed_if_shorter(const std::string& bytes) {
  constexpr size_t kFewBytes = 32;
  if (bytes.size() <= kFewBytes) return bytes;
  std::string packed = deflated(bytes, false);
  if (packed.size() < bytes.size()) return packed;
  return bytes;
}

class FstFile final : public WaveFile {
 public:
  explicit FstFile(WaveOutput output) : output_(std::move(output)) {}

  void begin(int precision) override { precision_ = precision; }

  void enter(WaveScope kind, std::string_view name) override {
    constexpr std::array<char, 3> kKinds = {0, 1, 3};
    hierarchy_.append({'\xfe', kKinds.at(static_cast<size_t>(kind))});
    hierarchy_.padded(name, name.size() + 2);  // The name of its module follows, and is empty.
    ++scopes_;
  }

  void leave() override { hierarchy_ += '\xff'; }

  void declare(const WaveVariable& variable) override {
    constexpr std::array<char, 4> kKinds = {16, 5, 3, 0};
    const bool is_real = variable.kind == WaveVariable::Kind::Real;
    hierarchy_.append({kKinds.at(static_cast<size_t>(variable.kind)), 0});  // It has no direction.
    hierarchy_.padded(variable.name, variable.name.size() + 1);
    hierarchy_.varint(is_real ? sizeof(double) : variable.width);
    hierarchy_.varint(0);  // It is no alias.
    geometry_.varint(is_real ? 0 : variable.width);
    if (variable.id >= positions_.size()) positions_.resize(variable.id + 1);
    positions_[variable.id] = chains_.size();
    const std::string first = is_real ? double_bytes(0) : std::string(variable.width, 'x');
    chains_.push_back({values_.size(), first.size()});
    values_ += first;
  }

  /// These come first, so that the finished blocks of a run that is killed can be read.
  void end_declarations() override {
    write_header();
    FstBytes geometry;
    geometry.word(geometry_.size());
    geometry.word(chains_.size());
    write_section(FstSection::Geometry, geometry + packed_if_shorter(geometry_));
    FstBytes hierarchy;
    hierarchy.word(hierarchy_.size());
    write_section(FstSection::Hierarchy, hierarchy + deflated(hierarchy_, true));
    first_values_ = values_;
  }

  void advance(uint64_t time) override {
    constexpr size_t kBlockBytes = 32 << 20;
    if (held_bytes_ > kBlockBytes + values_.size()) write_block();
    if (blocks_ == 0 && times_.empty()) first_time_ = time;
    times_.push_back(last_time_ = time);
    held_bytes_ += sizeof time;
  }

  void put(size_t id, std::string_view digits) override {
    Chain& chain = chains_[positions_[id]];
    char* const value = &values_[chain.offset];
    std::ranges::copy(digits,
                      std::fill_n(value, chain.size - digits.size(), digits[0] == '1' ? '0' : digits[0]));
    const bool is_binary = std::ranges::all_of(digits, [](char c) { return c == '0' || c == '1'; });
    const uint64_t steps = step(chain);
    if (chain.size == 1)
      return chain.changes.varint(is_binary ? steps << 2 | (*value == '1' ? 2 : 0)
                                            : steps << 4 | (*value == 'z' ? 3 : 1));
    chain.changes.varint(steps << 1 | (is_binary ? 0 : 1));
    if (!is_binary) return void(chain.changes.append(value, chain.size));
    for (size_t first = 0; first < chain.size; first += 8) {
      unsigned byte = 0;
      for (size_t i = first; i < first + 8; ++i)
        byte = byte << 1 | (i < chain.size && value[i] == '1' ? 1 : 0);
      chain.changes += static_cast<char>(byte);
    }
  }

  void put_real(size_t id, double value) override {
    Chain& chain = chains_[positions_[id]];
    values_.replace(chain.offset, chain.size, double_bytes(value));
    chain.changes.varint(step(chain) << 1 | 1);
    chain.changes += double_bytes(value);
  }

  /// In a pipe the header keeps its zeros, and readers then take the times from the blocks.
  void finish() override {
    if (!times_.empty()) write_block();
    if (output_.rewind()) write_header();
  }

 private:
  struct Chain {
    size_t offset = 0;  ///< Of its value in `values_`.
    size_t size = 0;
    size_t last_step = 0;  ///< The place in `times_` of its last change.
    FstBytes changes;
  };

  /// How many times have passed since the chain's last change.
  uint64_t step(Chain& chain) {
    held_bytes_ += chain.size + 1;
    return times_.size() - 1 - std::exchange(chain.last_step, times_.size() - 1);
  }

  void write_section(FstSection kind, std::string_view body) const {
    FstBytes head;
    head += static_cast<char>(kind);
    head.word(sizeof(uint64_t) + body.size());
    output_.write(head);
    output_.write(body);
  }

  void write_header() const {
    constexpr size_t kVersionBytes = 128;
    constexpr size_t kDateBytes = 119;
    FstBytes body;
    body.word(first_time_);
    body.word(last_time_);
    body += double_bytes(std::numbers::e);
    for (const uint64_t count : {uint64_t{0}, scopes_, chains_.size(), chains_.size(), blocks_})
      body.word(count);
    body += static_cast<char>(precision_);
    body.padded("verilane", kVersionBytes);
    body.padded("", kDateBytes);  // The same run gives the same bytes.
    body += '\0';                 // The language is Verilog.
    body.word(0);                 // No offset is added to times.
    write_section(FstSection::Header, body);
  }

  /// Appends the chains, and then where each lies. Equal ones, as of a clock in each module, are stored once.
  void add_chains(FstBytes& body) const {
    body.varint(chains_.size());
    size_t previous = body.size();
    body += 'Z';
    FstBytes index;
    std::unordered_map<std::string_view, int64_t> numbers;
    uint64_t unchanged = 0;
    const auto end_run = [&] {
      if (unchanged != 0) index.varint(std::exchange(unchanged, 0) << 1);
    };
    for (int64_t number = 1; const Chain& chain : chains_) {
      const auto [first, is_new] = numbers.emplace(chain.changes, number++);
      if (chain.changes.empty()) {
        ++unchanged;
        continue;
      }
      end_run();
      const auto distance = static_cast<int64_t>(body.size() - previous);
      index.signed_varint((is_new ? distance : -first->second) * 2 + 1);
      if (!is_new) continue;
      previous = body.size();
      const std::string packed = packed_if_shorter(chain.changes);
      body.varint(packed.size() < chain.changes.size() ? chain.changes.size() : 0);
      body += packed;
    }
    end_run();
    body += index;
    body.word(index.size());
  }

  void add_times(FstBytes& body) const {
    FstBytes steps;
    for (uint64_t before = 0; const uint64_t time : times_) steps.varint(time - std::exchange(before, time));
    const std::string packed = packed_if_shorter(steps);
    body += packed;
    for (const uint64_t count : {steps.size(), packed.size(), times_.size()}) body.word(count);
  }

  void write_block() {
    uint64_t unpacked = 0;
    for (const Chain& chain : chains_) unpacked += chain.changes.size();
    FstBytes body;
    for (const uint64_t number : {times_.front(), times_.back(), unpacked}) body.word(number);
    const std::string first = packed_if_shorter(first_values_);
    for (const uint64_t count : {first_values_.size(), first.size(), chains_.size()}) body.varint(count);
    body += first;
    add_chains(body);
    add_times(body);
    write_section(FstSection::Changes, body);

    ++blocks_;
    for (Chain& chain : chains_) chain = {chain.offset, chain.size};
    first_values_ = values_;
    times_.clear();
    held_bytes_ = 0;
  }

  WaveOutput output_;
  int precision_ = 0;
  uint64_t scopes_ = 0;
  uint64_t blocks_ = 0;
  uint64_t first_time_ = 0;
  uint64_t last_time_ = 0;
  FstBytes hierarchy_;
  FstBytes geometry_;
  std::vector<size_t> positions_;  ///< In `chains_`, by id.
  std::vector<Chain> chains_;      ///< In the order of their declarations.
  std::string values_;             ///< All of them now, with a character for each bit.
  std::string first_values_;       ///< Likewise as this block began.
  std::vector<uint64_t> times_;
  size_t held_bytes_ = 0;
};

}  // namespace

std::unique_ptr<WaveFile> make_fst_file(WaveOutput output) {
  return std::make_unique<FstFile>(std::move(output));
}

}  // namespace verilane
