// Runs a test bench, as it is, on Icarus or Verilator.
#pragma once
#include "support/cache.h"
#include "support/design_sources.h"

namespace verilane {

struct ReferenceBench {
  enum class Simulator : uint8_t { Icarus, Verilator };
  Simulator simulator = Simulator::Icarus;
  DesignSources sources;
  std::vector<SourceFile> files_read;
  std::vector<std::string> tops;
  std::string tick;  ///< Such as "10ps".
};

/// What a run printed, with the simulator's own words taken out of the bench's text.
struct ReferenceOutput {
  struct Item {
    enum class Kind : uint8_t { Text, Note, Error, Fatal, Stop, Finish, Timeout };
    Kind kind = Kind::Text;
    std::string text;
    std::string where;  ///< "file:line", with the file's name alone.
    std::optional<uint64_t> time;
  };
  std::vector<Item> items;
  uint64_t end_time = 0;  ///< In ticks.
};

class ReferenceProgram {
 public:
  /// Compiles it, or finds it in the cache. Throws the input error `reference-rejected`.
  ReferenceProgram(const ReferenceBench& bench, const Cache& cache);

  /// Only Verilator takes the seed.
  [[nodiscard]] ReferenceOutput run(std::vector<std::string> plusargs, uint32_t seed,
                                    std::optional<uint64_t> timeout, const fs::path& directory) const;

 private:
  bool is_icarus_;
  fs::path program_;
};

}  // namespace verilane
