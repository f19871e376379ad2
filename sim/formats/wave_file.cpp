#include "sim/formats/wave_file.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <deque>

#include "support/text.h"

namespace verilane {
namespace {

class VcdFile final : public WaveFile {
 public:
  explicit VcdFile(WaveOutput output) : output_(std::move(output)) {}

  void begin(int precision) override {
    constexpr std::array kUnits = {"fs", "ps", "ns", "us", "ms", "s"};
    const int digits = precision + 15;
    text_ = fmt::format("$version verilane $end\n$timescale 1{}{} $end\n", std::string(digits % 3, '0'),
                        kUnits.at(digits / 3));
  }
  void enter(WaveScope kind, std::string_view name) override {
    constexpr std::array kKinds = {"module", "task", "begin"};
    text_ += fmt::format("$scope {} {} $end\n", kKinds.at(static_cast<size_t>(kind)), name);
  }
  void leave() override { text_ += "$upscope $end\n"; }
  void declare(const WaveVariable& variable) override {
    constexpr std::array kKinds = {"wire", "reg", "real", "event"};
    if (variable.id >= is_vector_.size()) is_vector_.resize(variable.id + 1);
    is_vector_[variable.id] = variable.width > 1;
    text_ += fmt::format("$var {} {} ", kKinds.at(static_cast<size_t>(variable.kind)), variable.width);
    put_code(variable.id);
    text_ += fmt::format(" {} $end\n", variable.name);
  }
  void end_declarations() override { text_ += "$enddefinitions $end\n"; }

  void advance(uint64_t time) override {
    constexpr size_t kHeldBytes = 1 << 16;
    if (text_.size() >= kHeldBytes) flush();
    text_ += fmt::format("#{}\n", time);
  }
  void put(size_t id, std::string_view digits) override {
    if (is_vector_[id])
      text_.append(1, 'b').append(digits) += ' ';
    else
      text_ += digits;
    put_code(id);
    text_ += '\n';
  }
  void put_real(size_t id, double value) override {
    text_ += std::isnan(value) ? "rNaN " : fmt::format("r{} ", value);
    put_code(id);
    text_ += '\n';
  }
  void mark(std::string_view keyword) override { text_ += fmt::format("${}\n", keyword); }
  void flush() override {
    output_.write(text_);
    text_.clear();
  }
  void finish() override { flush(); }

 private:
  /// Letters only, which can be taken neither for a keyword nor for a time.
  void put_code(size_t id) {
    constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    text_ += kLetters[id % kLetters.size()];
    while ((id /= kLetters.size()) > 0) text_ += kLetters[id % kLetters.size()];
  }

  WaveOutput output_;
  std::string text_;
  std::vector<bool> is_vector_;
};

class WaveResults final : public WaveFile {
 public:
  void open(const fs::path& path, WaveFormat otherwise) {
    if (path.empty()) return;
    OutputFile& output = outputs_.emplace_back(path);
    files_.push_back(make_wave_file(wave_format_of(path, otherwise),
                                    {[&output](std::string_view bytes) { output.write(bytes); },
                                     [&output] { return output.seek(0, SEEK_SET) == 0; }}));
  }

  void begin(int precision) override { tell(&WaveFile::begin, precision); }
  void enter(WaveScope kind, std::string_view name) override { tell(&WaveFile::enter, kind, name); }
  void leave() override { tell(&WaveFile::leave); }
  void declare(const WaveVariable& variable) override { tell(&WaveFile::declare, variable); }
  void end_declarations() override { tell(&WaveFile::end_declarations); }
  void advance(uint64_t time) override { tell(&WaveFile::advance, time); }
  void put(size_t id, std::string_view digits) override { tell(&WaveFile::put, id, digits); }
  void put_real(size_t id, double value) override { tell(&WaveFile::put_real, id, value); }
  void mark(std::string_view keyword) override { tell(&WaveFile::mark, keyword); }
  void finish() override {
    tell(&WaveFile::finish);
    for (OutputFile& output : outputs_) output.commit();
  }

 private:
  void tell(auto method, const auto&... arguments) {
    for (const std::unique_ptr<WaveFile>& file : files_) std::invoke(method, *file, arguments...);
  }

  std::deque<OutputFile> outputs_;
  std::vector<std::unique_ptr<WaveFile>> files_;
};

}  // namespace

WaveFormat wave_format_of(const fs::path& path, WaveFormat otherwise) {
  const std::string ending = to_lower(path.extension().string());
  return ending == ".fst" ? WaveFormat::Fst : ending == ".vcd" ? WaveFormat::Vcd : otherwise;
}

std::string wave_identifier(std::string_view name) {
  std::string word = name.find_first_of("$\\") == 0 ? "\\" : "";
  for (const char c : name) word += static_cast<unsigned char>(c) <= ' ' ? '_' : c;
  return word;
}

std::unique_ptr<WaveFile> make_wave_file(WaveFormat format, WaveOutput output) {
  if (format == WaveFormat::Fst) return make_fst_file(std::move(output));
  return std::make_unique<VcdFile>(std::move(output));
}

std::unique_ptr<WaveFile> open_waveforms(const fs::path& vcd, const fs::path& fst) {
  auto results = std::make_unique<WaveResults>();
  results->open(vcd, WaveFormat::Vcd);
  results->open(fst, WaveFormat::Fst);
  return results;
}

}  // namespace verilane
