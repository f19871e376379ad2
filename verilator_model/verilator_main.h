// The Verilator harness: `harness N PLUSARG...` runs jobs 0 to N - 1 of the current folder (see job_files.h).
// This file is embedded as text and compiled with each design, after a generated header that defines
// each_input, each_output, raise_clocks, lower_clocks and the constants used here.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace harness {

using Clock = std::chrono::steady_clock;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Small enough to leave the processor's caches to the model.
constexpr size_t kBlockWords = 4096;

/// The place of each assertion that has failed in this lane and of each task that has ended it, a line each.
inline std::string failures;

inline void note_end(const char* mark, const char* file, int line) {
  if (kAsserts) failures += std::string(mark) + file + ":" + std::to_string(line) + "\n";
}

inline void require(bool done) {
  if (done) return;
  std::perror("harness");
  std::exit(1);
}

inline File open_file(const std::string& name, const char* mode) {
  File file(std::fopen(name.c_str(), mode), std::fclose);
  require(file != nullptr);
  return file;
}

template <class Word, class Port>
constexpr size_t words_in(const Port& port) {
  return (sizeof port + sizeof(Word) - 1) / sizeof(Word);
}

class Lane {
 public:
  Lane(uint32_t job, int argc, char** argv)
      : prefix_("verilane-" + std::to_string(job)),
        stimulus_(open_file(prefix_ + ".stimulus", "rb")),
        rows_(open_file(prefix_ + ".rows", "wb")) {
    context_.threads(1);
    context_.commandArgs(argc, argv);
    top_ = std::make_unique<Top>(&context_);
    top_->job = job;
    each_output(*top_, [&](const auto& port) { row_words_ += words_in<uint64_t>(port); });
  }

  /// Returns the time spent on cycles.
  Clock::duration run() {
    for (uint64_t cycles = 0; !stopped_ && std::fread(&cycles, sizeof cycles, 1, stimulus_.get()) == 1;)
      run_segment(cycles);
    require(std::fflush(rows_.get()) == 0);
    const File end = open_file(prefix_ + ".end", "w");
    std::fprintf(end.get(), "%s %d\n%s", std::to_string(cycle_).c_str(), stopped_,
                 std::exchange(failures, "").c_str());
    require(std::fflush(end.get()) == 0);
    return elapsed_;
  }

 private:
  void read_words(void* words, size_t count) {
    require(std::fread(words, 4, count, stimulus_.get()) == count);
  }

  void run_segment(uint64_t cycles) {
    uint32_t recorded = 0;
    read_words(&recorded, 1);
    size_t input_words = 0;
    each_input(*top_, [&](size_t input, auto& port) {
      read_words(&varies_[input], 1);
      if (varies_[input]) {
        input_words += words_in<uint32_t>(port);
      } else {
        inputs_.resize(words_in<uint32_t>(port));
        read_words(inputs_.data(), inputs_.size());
        std::memcpy(&port, inputs_.data(), sizeof port);
      }
    });

    const uint64_t block = kBlockWords / std::max<size_t>(input_words + recorded * row_words_, 1) + 1;
    for (uint64_t done = 0; done < cycles && !stopped_; done += block) {
      const size_t count = std::min(block, cycles - done);
      inputs_.resize(count * input_words);
      read_words(inputs_.data(), inputs_.size());
      outputs_.assign(count * recorded * row_words_, 0);
      if (cycle_ == 0) power_up();

      const Clock::time_point start = Clock::now();
      const size_t words = run_block(count, recorded != 0) * recorded * row_words_;
      elapsed_ += Clock::now() - start;
      require(std::fwrite(outputs_.data(), 8, words, rows_.get()) == words);
    }
  }

  const uint32_t* apply(const uint32_t* values) {
    each_input(*top_, [&](size_t input, auto& port) {
      if (!varies_[input]) return;
      std::memcpy(&port, values, sizeof port);
      values += words_in<uint32_t>(port);
    });
    return values;
  }

  /// Verilator notes each input's value, runs the initial blocks, settles, and then looks for edges.
  /// With one-bit inputs inverted for the first step alone, a reset of either polarity that is asserted
  /// in cycle 0 has an edge, and no latch sees a value that the stimulus does not have.
  void power_up() {
    const auto invert = [&] {
      each_input(*top_, [](size_t, auto& port) { *reinterpret_cast<uint8_t*>(&port) ^= 1; });
    };
    apply(inputs_.data());
    invert();
    on_initial = [&] {
      invert();
      top_->load = 1;
    };
    top_->eval();
#if VERILATOR_VERSION_INTEGER < 5052000
    // Older releases note the values after the initial blocks, and so saw no edge.
    for (const int level : {0, 1}) {
      top_->load = level;
      top_->eval();
    }
#endif
  }

  /// Returns the number of cycles run.
  size_t run_block(size_t count, bool recorded) {
    Top& top = *top_;
    const uint32_t* values = inputs_.data();
    uint64_t* row = outputs_.data();
    const auto sample = [&] {
      if (recorded)
        each_output(top, [&](const auto& port) {
          std::memcpy(row, &port, sizeof port);
          row += words_in<uint64_t>(port);
        });
      if (kHasStop) stopped_ = top.stop;
    };

    size_t done = 0;
    const auto failed = [&] { return kAsserts && done > 0 && !failures.empty(); };
    for (; done < count && !(kHasStop && stopped_) && !failed(); ++done) {
      values = apply(values);
      top.eval();
      if (!kHasClock || kSampleBeforeEdge) sample();
      if (!kHasClock) continue;
      raise_clocks(top, cycle_ + done);
      top.eval();
      if (!kSampleBeforeEdge) sample();
      lower_clocks(top);
      if (!kRiseOnly) top.eval();  // Otherwise the next cycle's first evaluation serves for both.
    }
    stopped_ = stopped_ || failed();
    cycle_ += done;
    return done;
  }

  std::string prefix_;
  File stimulus_;
  File rows_;
  VerilatedContext context_;
  std::unique_ptr<Top> top_;
  std::array<uint32_t, kInputs> varies_{};
  std::vector<uint32_t> inputs_;
  std::vector<uint64_t> outputs_;
  size_t row_words_ = 0;
  uint64_t cycle_ = 0;
  bool stopped_ = false;
  Clock::duration elapsed_{};
};

}  // namespace harness

// The runtime's own versions of these print to standard output, which is discarded.
void vl_fatal(const char* file, int line, const char*, const char* message) {
  std::fprintf(stderr, "%s:%d: %s\n", file, line, message);
  std::exit(1);
}
void vl_stop(const char* file, int line, const char*) { harness::note_end("", file, line); }
void vl_finish(const char* file, int line, const char*) { harness::note_end("finish ", file, line); }

int main(int argc, char** argv) {
  using namespace harness;
  require(std::freopen("/dev/null", "w", stdout) != nullptr);
  Clock::duration elapsed{};
  for (uint32_t job = 0; job < std::stoul(argv[1]); ++job) elapsed += Lane(job, argc, argv).run();
  const File seconds = open_file("verilane.seconds", "w");
  std::fprintf(seconds.get(), "%.9f\n", std::chrono::duration<double>(elapsed).count());
  require(std::fflush(seconds.get()) == 0);
}
