#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>

#include "apps/syllables/ntt/ntt.h"
#include "apps/syllables/ntt/tables.h"
#include "apps/syllables/with_isa.h"
#include "support/stopwatch.h"

namespace verilane::syllables {
namespace {

/// Rows are transformed side by side, one in each lane of a vector, so that no stage needs a shuffle.
constexpr size_t kTileRows = 16;

/// The histogram of adjacent symbols, in tiles as the transform wants them. Counting is bound by cache
/// misses, so each thread counts in bytes of its own, and only their carries go to a shared table.
class PairCounts {
 public:
  PairCounts(const Problem& problem, unsigned threads)
      : size_(problem.alphabet_size()), cells_(round_up(size_, kTileRows) * size_) {
    constexpr uint64_t kMostTables = 24;  // Bounds memory.
    const uint64_t pairs = std::max<uint64_t>(problem.length, 1) - 1;
    bytes_.resize(std::clamp<uint64_t>(pairs / std::max<size_t>(cells_ / 4, 1 << 16), 1,
                                       std::min<uint64_t>(threads, kMostTables)));
    std::vector<double> seconds(bytes_.size());
    parallel_for(bytes_.size(), threads, [&](size_t i) {
      seconds[i] =
          count(*problem.word, pairs * i / bytes_.size(), pairs * (i + 1) / bytes_.size(), bytes_[i]);
    });
    seconds_ = std::ranges::max(seconds);
  }

  [[nodiscard]] size_t tiles() const { return ceil_div(size_, kTileRows); }
  /// The slowest thread's time, without making symbols.
  [[nodiscard]] double seconds() const { return seconds_; }

  /// Adds a tile's rows, reversed, to `points`.
  void add_tile(size_t tile, uint32_t* __restrict points) const {
    const size_t cells = size_ * kTileRows;
    for (const std::vector<uint8_t>& table : bytes_)
      for (size_t i = 0; i < cells; ++i) points[i] += table[tile * cells + i];
    for (size_t i = 0; i < cells && !carries_.empty(); ++i) points[i] += carries_[tile * cells + i];
  }

 private:
  double count(const Word& word, uint64_t first, uint64_t end, std::vector<uint8_t>& table) {
    constexpr size_t kBlock = 1 << 12;
    constexpr size_t kAhead = 32;  // How far prefetches run before the counting.
    table.resize(cells_);
    uint8_t* const bytes = table.data();
    std::array<uint16_t, kBlock + 1> symbols{};
    std::array<uint32_t, kBlock + kAhead> places{};
    double seconds = 0;
    for (; first < end; first += kBlock) {
      const size_t pairs = std::min<uint64_t>(kBlock, end - first);
      word.read(first, std::span(symbols).first(pairs + 1));
      const Stopwatch watch;
      for (size_t i = 0; i < pairs; ++i) places[i] = place(symbols[i], symbols[i + 1]);
      for (size_t i = 0; i < pairs; ++i) {
        __builtin_prefetch(bytes + places[i + kAhead]);
        if (++bytes[places[i]] == 0) carry(places[i]);
      }
      seconds += watch.seconds();
    }
    return seconds;
  }

  [[nodiscard]] uint32_t place(uint32_t previous, uint32_t symbol) const {
    constexpr uint32_t kRows = kTileRows;
    return (symbol / kRows * size_ + size_ - 1 - previous) * kRows + symbol % kRows;
  }

  void carry(uint32_t place) {
    std::call_once(first_carry_, [&] { carries_.resize(cells_); });
    std::atomic_ref(carries_[place]).fetch_add(256, std::memory_order_relaxed);
  }

  uint32_t size_;
  size_t cells_;
  std::vector<std::vector<uint8_t>> bytes_;
  std::vector<uint32_t> carries_;
  std::once_flag first_carry_;
  double seconds_ = 0;
};

/// Convolves tiles of rows with the consonants, and sums their shares of the answers.
class Convolver {
 public:
  explicit Convolver(const NttTables& tables)
      : tables_(tables), alphabet_size_(tables.vowel_masks.size() / 2), points_(tables.size * kTileRows) {}

  void add_tile(const PairCounts& pairs, size_t tile, std::vector<uint32_t>& answers) {
    // The upper half starts as zeros, so the first stage only copies.
    const size_t half = points_.size() / 2;
    std::fill_n(points_.begin(), half, 0);
    pairs.add_tile(tile, points_.data());
    std::copy_n(points_.begin(), half, &points_[half]);
    convolve();
    const size_t rows = std::min(kTileRows, alphabet_size_ - tile * kTileRows);
    for (size_t k = 0; k < alphabet_size_; ++k) {
      const uint32_t* results = &points_[(alphabet_size_ - 1 + k) * kTileRows];
      const uint32_t* masks = &tables_.vowel_masks[tile * kTileRows + k];
      uint32_t sum = 0;
      for (size_t row = 0; row < rows; ++row) sum += fold_below(results[row], kPrime) & masks[row];
      answers[k] += sum;
    }
  }

 private:
  /// Depth first: a leaf that fits the first-level cache goes there and back before the next is touched.
  void convolve() {
    const size_t size = tables_.size;
    const size_t leaf = std::min<size_t>(256, size / 2);
    for (size_t first = 0; first < size; first += leaf) {
      for (size_t block = size / 2; block > 1; block /= 2)
        if (first % block == 0) stage<forward_butterfly>(tables_.forward, block, first, first + leaf);
      for (size_t i = first; i < first + leaf; ++i) scale(&points_[i * kTileRows], tables_.spectrum[i]);
      for (size_t block = 2, end = first + leaf; block <= size && end % block == 0; block *= 2)
        stage<inverse_butterfly>(tables_.inverse, block, end - std::max(block, leaf), end);
    }
  }

  /// Runs the blocks of `block` points that start from `first` up to `end`.
  template <auto Butterfly>
  void stage(const std::vector<Factor>& twiddles, size_t block, size_t first, size_t end) {
    for (const Factor* twiddle = &twiddles[first / block]; first < end; first += block, ++twiddle)
      butterflies<Butterfly>(&points_[first * kTileRows], &points_[(first + block / 2) * kTileRows],
                             block / 2, *twiddle);
  }

  template <auto Butterfly>
  static void butterflies(uint32_t* __restrict a, uint32_t* __restrict b, size_t points, Factor twiddle) {
    for (size_t i = 0; i < points * kTileRows; ++i) Butterfly(a[i], b[i], twiddle);
  }

  static void scale(uint32_t* point, Factor factor) {
#pragma GCC unroll 1  // Leaves a loop for the vectoriser.
    for (size_t row = 0; row < kTileRows; ++row) point[row] = factor.times(point[row]);
  }

  const NttTables& tables_;
  size_t alphabet_size_;
  std::vector<uint32_t> points_;  ///< Point i of row r is at i * kTileRows + r.
};

}  // namespace

Solution ntt_on_cpu(const Problem& problem, Isa isa, unsigned threads) {
  const Stopwatch whole;
  const PairCounts pairs(problem, threads);

  const Stopwatch transforms;
  const NttTables tables(problem.vowels);
  std::vector<std::vector<uint32_t>> shares(std::min<size_t>({threads, pairs.tiles(), 64}));
  parallel_for(shares.size(), threads, [&](size_t i) {
    Convolver convolver(tables);
    shares[i].resize(problem.alphabet_size());
    for (size_t tile = i; tile < pairs.tiles(); tile += shares.size())
      with_isa(isa, [&] { convolver.add_tile(pairs, tile, shares[i]); });
  });
  Solution solution{first_syllables(problem)};
  for (const std::vector<uint32_t>& share : shares)
    std::ranges::transform(solution.answers, share, solution.answers.begin(), std::plus{});
  solution.transform_seconds = transforms.seconds();
  solution.stats = {.compute_seconds = pairs.seconds() + transforms.seconds(),
                    .pipeline_seconds = whole.seconds()};
  return solution;
}

}  // namespace verilane::syllables
