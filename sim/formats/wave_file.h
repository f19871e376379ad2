// Waveform files, as a stream of declarations and then of changes.
#pragma once
#include <functional>
#include <memory>
#include <vector>

#include "support/files.h"

namespace verilane {

enum class WaveFormat : uint8_t { Vcd, Fst };

/// That which the name's ending stands for, if it is `.vcd` or `.fst`.
[[nodiscard]] WaveFormat wave_format_of(const fs::path& path, WaveFormat otherwise = WaveFormat::Vcd);

enum class WaveScope : uint8_t { Module, Task, Block };

struct WaveVariable {
  enum class Kind : uint8_t { Wire, Reg, Real, Event };
  size_t id = 0;  ///< They count from 0, in any order.
  Kind kind = Kind::Wire;
  uint32_t width = 1;
  std::string name;  ///< With any range, as in `data [7:0]`.
};

/// A name as one word that is not a keyword.
[[nodiscard]] std::string wave_identifier(std::string_view name);

class WaveFile {
 public:
  virtual ~WaveFile() = default;

  /// A tick is ten to the `precision` seconds.
  virtual void begin(int precision) = 0;
  virtual void enter(WaveScope kind, std::string_view name) = 0;
  virtual void leave() = 0;
  virtual void declare(const WaveVariable& variable) = 0;
  virtual void end_declarations() = 0;

  /// Times increase, and one comes before the first value.
  virtual void advance(uint64_t time) = 0;
  /// Digits of `01xz`, highest first. As in a literal, the bits above them are 0 or a leading x or z.
  virtual void put(size_t id, std::string_view digits) = 0;
  virtual void put_real(size_t id, double value) = 0;
  /// A VCD keyword such as `dumpvars` before some values, or `end` after them.
  virtual void mark(std::string_view /*keyword*/) {}
  /// Writes what a reader could use already.
  virtual void flush() {}
  virtual void finish() = 0;
};

struct WaveOutput {
  std::function<void(std::string_view)> write;
  std::function<bool()> rewind;  ///< False for a pipe.
};

[[nodiscard]] std::unique_ptr<WaveFile> make_fst_file(WaveOutput output);
[[nodiscard]] std::unique_ptr<WaveFile> make_wave_file(WaveFormat format, WaveOutput output);

/// The files of `--vcd` and `--fst`, either of which may be empty. They are opened at once, and appear under
/// their names when they are finished.
[[nodiscard]] std::unique_ptr<WaveFile> open_waveforms(const fs::path& vcd, const fs::path& fst);

}  // namespace verilane
