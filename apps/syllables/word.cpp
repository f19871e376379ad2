#include "apps/syllables/word.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "apps/syllables/with_isa.h"
#include "native/cpu.h"
#include "support/diagnostic.h"
#include "support/files.h"

namespace verilane::syllables {
namespace {

/// Enough for any input within the contest's limits.
constexpr size_t kMostInMemory = size_t{1} << 23;

Error spill_failed() {
  return environment_error(
      "unwritable-file",
      fmt::format("cannot keep the given symbols in '{}': {}", temp_folder().string(), std::strerror(errno)),
      "free some space there, or set TMPDIR to another folder");
}

/// Runs many generators, a step apart, so that one vector instruction serves several.
void generate(uint64_t state, const Alphabet alphabet, std::span<uint16_t> symbols) {
  constexpr size_t kStreams = 64;
  constexpr Jump kStep = Jump::over(1);
  constexpr Jump kStride = Jump::over(kStreams);
  std::array<uint64_t, kStreams> states{};
  for (uint64_t& stream : states) stream = std::exchange(state, kStep(state));
  for (; symbols.size() >= kStreams; symbols = symbols.subspan(kStreams))
    for (size_t i = 0; i < kStreams; ++i) {
      symbols[i] = static_cast<uint16_t>(alphabet.symbol(states[i]));
      states[i] = kStride(states[i]);
    }
  for (size_t i = 0; i < symbols.size(); ++i) symbols[i] = static_cast<uint16_t>(alphabet.symbol(states[i]));
}

}  // namespace

void Word::give(uint16_t symbol) {
  if (recent_.size() == kMostInMemory) spill();
  recent_.push_back(symbol);
}

void Word::spill() {
  if (!file_) {
    const TempDir folder;  // Takes the name with it; the open file stays.
    std::FILE* const file = std::fopen((folder / "symbols").c_str(), "w+be");
    if (file == nullptr) throw spill_failed();
    file_.reset(file, std::fclose);
  }
  if (std::fwrite(recent_.data(), sizeof(uint16_t), recent_.size(), file_.get()) != recent_.size() ||
      std::fflush(file_.get()) != 0)
    throw spill_failed();
  spilled_ += recent_.size();
  recent_.clear();
}

void Word::read(uint64_t first, std::span<uint16_t> symbols) const {
  const auto take_before = [&](uint64_t end) {
    const std::span<uint16_t> part = symbols.first(std::min<uint64_t>(symbols.size(), end - first));
    symbols = symbols.subspan(part.size());
    return std::pair(std::exchange(first, first + part.size()), part);
  };
  if (first < spilled_) {
    const auto [start, part] = take_before(spilled_);
    const auto offset = static_cast<off_t>(start * sizeof(uint16_t));
    if (std::cmp_not_equal(pread(fileno(file_.get()), part.data(), part.size_bytes(), offset),
                           part.size_bytes()))
      throw spill_failed();
  }
  if (!symbols.empty() && first < given()) {
    const auto [start, part] = take_before(given());
    std::copy_n(&recent_[start - spilled_], part.size(), part.begin());
  }
  if (!symbols.empty()) with_isa(native::best_isa(), [&] { generate(state_at(first), alphabet_, symbols); });
}

}  // namespace verilane::syllables
