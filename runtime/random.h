// Verilog's random numbers: $random and $dist_* as IEEE 1800 defines them in annex N, and our $urandom.
#ifndef VL_RANDOM_H
#define VL_RANDOM_H

#include "runtime/portable.h"

namespace vl {

/// The standard's generator. Each method is the system function of its name, and advances `seed`.
/// An argument that must be positive, and is not, gives 0.
class StandardRandom {
 public:
  unsigned seed = 0;

  VL_FUNCTION int random() { return uniform(kLowest, kHighest); }

  VL_FUNCTION int uniform(int low, int high) {
    if (low >= high) return low;
    double real = 0;
    if (high != kHighest)
      real = between(low, high + 1.0);
    else if (low != kLowest)
      real = between(low - 1.0, high) + 1.0;
    else
      real = (between(low, high) + 2147483648.0) / 4294967295.0 * 4294967296.0 - 2147483648.0;
    const auto whole = static_cast<long long>(real >= 0 ? real : real - 1);
    if (low == kLowest && high == kHighest) return static_cast<int>(whole);
    return static_cast<int>(whole < low ? low : whole > high ? high : whole);
  }

  VL_FUNCTION int normal(int mean, int deviation) { return rounded(gaussian() * deviation + mean); }
  VL_FUNCTION int exponential(int mean) { return mean > 0 ? rounded(decay() * mean) : 0; }
  VL_FUNCTION int chi_square(int freedom) { return freedom > 0 ? rounded(squares(freedom)) : 0; }

  VL_FUNCTION int poisson(int mean) {
    if (mean <= 0) return 0;
    const double bound = VL_MATH(exp)(-static_cast<double>(mean));
    int count = 0;
    double product = between(0, 1);
    for (; bound < product; ++count) product *= between(0, 1);
    return count;
  }

  VL_FUNCTION int t(int freedom) {
    if (freedom <= 0) return 0;
    const double root = VL_MATH(sqrt)(squares(freedom) / freedom);
    return rounded(gaussian() / root);
  }

  VL_FUNCTION int erlang(int stages, int mean) {
    if (stages <= 0) return 0;
    double product = 1;
    for (int i = 0; i < stages; ++i) product *= between(0, 1);
    return rounded(-static_cast<double>(mean) * VL_MATH(log)(product) / stages);
  }

 private:
  static constexpr int kHighest = 0x7fffffff;
  static constexpr int kLowest = -kHighest - 1;

  VL_FUNCTION static int rounded(double real) {
    if (!(real > -9e18 && real < 9e18)) return 0;
    return static_cast<int>(static_cast<long long>(real >= 0 ? real + 0.5 : real - 0.5));
  }

  VL_FUNCTION double between(double low, double high) {
    seed = 69069U * (seed == 0 ? 259341593U : seed) + 1;
    constexpr double kStep = 1.0 / (1 << 23);
    const double one_to_two = 1.0 + (seed >> 9) * kStep;
    return (high - low) * (one_to_two + one_to_two * kStep - 1.0) + low;
  }

  VL_FUNCTION double gaussian() {
    for (;;) {
      const double x = between(-1, 1);
      const double y = between(-1, 1);
      const double square = x * x + y * y;
      if (square < 1 && square != 0) return x * VL_MATH(sqrt)(-2.0 * VL_MATH(log)(square) / square);
    }
  }

  VL_FUNCTION double decay() {
    const double real = between(0, 1);
    return real == 0 ? 0 : -VL_MATH(log)(real);
  }

  VL_FUNCTION double squares(int freedom) {
    const double odd = freedom % 2 != 0 ? gaussian() : 0;
    double sum = odd * odd;
    for (int pairs = freedom / 2; pairs > 0; --pairs) sum += 2 * decay();
    return sum;
  }
};

/// One process's $urandom: SplitMix64, whose every state starts a good stream.
struct RandomStream {
  Long state = 0;

  VL_FUNCTION Long next_word() {
    Long x = state += 0x9e3779b97f4a7c15ULL;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
    x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
    return x ^ x >> 31;
  }
  VL_FUNCTION unsigned next() { return static_cast<unsigned>(next_word() >> 32); }

  /// Another stream for each `key`. This one does not advance.
  [[nodiscard]] VL_FUNCTION RandomStream branch(Long key) const {
    return {RandomStream{RandomStream{state}.next_word() ^ key}.next_word()};
  }
  /// The stream of a process that this one spawns.
  VL_FUNCTION RandomStream child() { return {next_word()}; }
};

/// The stream from which all of a lane's others branch.
VL_FUNCTION RandomStream lane_stream(Long seed, Long lane) { return RandomStream{seed}.branch(lane); }

}  // namespace vl

#endif
