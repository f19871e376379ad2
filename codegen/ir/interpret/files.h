// What the program's codes on files mean.
#pragma once
#include <array>
#include <cstdio>
#include <memory>
#include <optional>

#include "codegen/ir/interpret/simulation.h"
#include "codegen/ir/interpret/text.h"

namespace verilane::program {

/// Whether a mode of $fopen leaves the file as it is.
[[nodiscard]] inline bool is_only_read(std::string_view mode) {
  return mode.starts_with('r') && mode.find('+') == std::string_view::npos;
}

/// The files that one lane has open. `where` is always the "file:line" of the call.
class Files {
 public:
  explicit Files(Host& host) : host_(host) {}

  /// Open. With no mode it is a channel. Gives 0 if it fails.
  [[nodiscard]] uint32_t open(const std::string& name, const std::optional<std::string>& mode,
                              const std::string& where);
  /// Print, to any descriptor. Those of standard output and standard error go to the host.
  void print(uint32_t descriptor, std::string_view text);
  /// File
  int32_t act(FileAction action, uint32_t descriptor, int32_t b = 0, int32_t c = 0);
  /// FileError
  [[nodiscard]] std::string error_text(uint32_t descriptor) const;
  /// ReadLine
  [[nodiscard]] std::string read_line(uint32_t descriptor, int32_t limit);
  /// ScanFile
  [[nodiscard]] Tokens scan(uint32_t descriptor, std::string_view format, const TextContext& context);

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  struct Stream {
    std::unique_ptr<std::FILE, Close> file;
    std::string name;
    bool was_written = false;  ///< Last, rather than read. C wants a seek between the two.
    int error = 0;             ///< The errno of the last action that failed.
  };

  [[nodiscard]] const Stream* stream_of(uint32_t descriptor) const;
  [[nodiscard]] Stream* stream_of(uint32_t descriptor);
  [[nodiscard]] std::FILE* reader_of(uint32_t descriptor);
  [[nodiscard]] int error_number(uint32_t descriptor) const;
  void write(Stream& stream, std::string_view text);
  void flush(Stream& stream);
  void flush_or_close(FileAction action, uint32_t descriptor);

  Host& host_;
  std::array<Stream, 31> channels_;  ///< By their bit. The first is standard output, and stays empty.
  std::vector<Stream> files_ = std::vector<Stream>(3);  ///< The first three are the standard streams.
  int open_error_ = 0;
};

/// The operands of a ReadImage.
struct ImageRequest {
  std::string name;
  uint32_t digit_bits = 4;
  uint32_t word_bits = 0;  ///< The width of the result's elements, less 64.
  uint64_t words_per_index = 1;
  int64_t lowest = 0;
  int64_t highest = 0;
  std::optional<int64_t> first;
  std::optional<int64_t> last;
  std::string where;
  Digits digits = Digits::Ones;
};

/// The elements of ReadImage's result, in the file's order.
[[nodiscard]] std::vector<Bits> read_image(Host& host, const ImageRequest& request);

}  // namespace verilane::program
