// Cycle c begins at 10c ns, when the clocks fall and the inputs change. The clocks rise at 10c + 5 ns.
#include <fmt/core.h>

#include <algorithm>

#include "sim/formats/vcd_names.h"
#include "sim/results/result_writers.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {
namespace {

constexpr uint64_t kPeriod = 10;
constexpr size_t kVcdBufferBytes = size_t{1} << 16;

struct Declaration {
  std::vector<std::string_view> scopes;
  std::string_view name;
  uint32_t width = 1;
  std::string code;
};

/// An input is a port of the top module, so any dot in its name is part of the name.
Declaration declaration_of(const WaveSignal& wave, std::string code) {
  std::vector<std::string_view> path = split(wave.signal.name, '.');
  if (wave.is_input || std::ranges::any_of(path, &std::string_view::empty)) path = {wave.signal.name};
  return {{path.begin(), path.end() - 1}, path.back(), wave.signal.width, std::move(code)};
}

std::string definitions(const std::string& top, std::vector<Declaration> declarations) {
  std::ranges::stable_sort(declarations, {}, &Declaration::scopes);
  std::string text = "$version verilane $end\n$timescale 1ns $end\n";
  const auto enter = [&](std::string_view name) {
    text += fmt::format("$scope module {} $end\n", vcd_identifier(name));
  };
  const auto leave = [&](size_t levels) {
    for (; levels > 0; --levels) text += "$upscope $end\n";
  };
  enter(top);
  std::span<const std::string_view> open;
  for (const auto& [scopes, name, width, code] : declarations) {
    const auto [closed, opened] = std::ranges::mismatch(open, scopes);
    leave(open.end() - closed);
    std::for_each(opened, scopes.end(), enter);
    open = scopes;
    const std::string range = width > 1 ? fmt::format(" [{}:0]", width - 1) : "";
    text += fmt::format("$var wire {} {} {}{} $end\n", width, code, vcd_identifier(name), range);
  }
  leave(open.size() + 1);
  return text + "$enddefinitions $end\n";
}

class VcdWriter final : public TraceSink {
 public:
  VcdWriter(const fs::path& path, const std::string& top, const std::vector<WaveSignal>& signals,
            const Clocking& clocking)
      : file_(path) {
    std::vector<Declaration> declarations;
    for (const DrivenClock& clock : clocking.clocks) {
      declarations.push_back({{}, clock.name, 1, vcd_code(declarations.size())});
      clocks_.push_back({declarations.back().code, clock.period});
    }
    const bool sampled_early = clocks_.empty() || clocking.sample == SamplePoint::BeforeEdge;
    for (const WaveSignal& wave : signals) {
      declarations.push_back(declaration_of(wave, vcd_code(declarations.size())));
      (wave.is_input || sampled_early ? early_ : at_edge_)
          .push_back({declarations.back().code, wave.signal.width, row_words_});
      row_words_ += words_for(wave.signal.width);
    }
    text_ = definitions(top, std::move(declarations));
    shown_.assign(row_words_, 0);
    shown_unknown_.assign(row_words_, ~uint64_t{0});
  }

  void write(const RowBlock& block) override {
    for (size_t row = 0; row < block.cycles; ++row) {
      if (lane_.value_or(block.lane) != block.lane)
        throw internal_error("a VCD file was given several lanes");
      const uint64_t cycle = block.first_cycle + row;
      const uint64_t* words = block.words.data() + row * row_words_;
      const uint64_t* unknown = block.unknown.empty() ? nullptr : block.unknown.data() + row * row_words_;
      begin_cycle(cycle);
      lane_ = block.lane;
      show(early_, words, unknown);
      if (!clocks_.empty()) raise_clocks(cycle);
      show(at_edge_, words, unknown);
      end_cycle_ = cycle + 1;
      if (text_.size() >= kVcdBufferBytes) flush();
    }
  }

  void finish() override {
    if (lane_) begin_cycle(end_cycle_);  // Gives the last cycle its length.
    flush();
    file_.commit();
  }

 private:
  struct Clock {
    std::string code;
    uint32_t period = 1;
  };

  struct Variable {
    std::string code;
    uint32_t width = 1;
    size_t offset = 0;  ///< Of its first word in a row.
  };

  void put_line(char before, const std::string& code) {
    text_.append(1, before).append(code).append(1, '\n');
  }
  void put_time(uint64_t time) { text_ += fmt::format("#{}\n", time); }

  void begin_cycle(uint64_t cycle) {
    put_time(cycle * kPeriod);
    const bool is_first = !lane_;
    for (const Clock& clock : clocks_)
      if (is_first || (cycle - 1) % clock.period == 0) put_line('0', clock.code);
    if (!is_first) return;
    for (const Variable& variable : at_edge_) put_value(variable);
  }

  void raise_clocks(uint64_t cycle) {
    put_time(cycle * kPeriod + kPeriod / 2);
    for (const Clock& clock : clocks_)
      if (cycle % clock.period == 0) put_line('1', clock.code);
  }

  /// Writes those of the variables that differ from what the file shows.
  void show(const std::vector<Variable>& variables, const uint64_t* words, const uint64_t* unknown) {
    for (const Variable& variable : variables) {
      bool changed = false;
      for (size_t i = variable.offset; i < variable.offset + words_for(variable.width); ++i) {
        const uint64_t mask = unknown != nullptr ? unknown[i] : 0;
        changed = changed || words[i] != shown_[i] || mask != shown_unknown_[i];
        shown_[i] = words[i];
        shown_unknown_[i] = mask;
      }
      if (changed) put_value(variable);
    }
  }

  void put_value(const Variable& variable) {
    const auto level = [&](uint32_t bit) {
      const size_t word = variable.offset + bit / 64;
      if ((shown_unknown_[word] >> bit % 64 & 1) != 0) return 'x';
      return (shown_[word] >> bit % 64 & 1) != 0 ? '1' : '0';
    };
    if (variable.width == 1) {
      put_line(level(0), variable.code);
      return;
    }
    // Readers extend a leading x as x, so the zero before one has to stay.
    uint32_t bits = variable.width;
    while (bits > 1 && level(bits - 1) == '0' && level(bits - 2) != 'x') --bits;
    text_ += 'b';
    while (bits-- > 0) text_ += level(bits);
    put_line(' ', variable.code);
  }

  void flush() {
    file_.write(text_);
    text_.clear();
  }

  OutputFile file_;
  std::string text_;
  std::vector<Clock> clocks_;
  std::vector<Variable> early_;
  std::vector<Variable> at_edge_;
  size_t row_words_ = 0;
  std::vector<uint64_t> shown_;  ///< A row with the values that the file shows so far.
  std::vector<uint64_t> shown_unknown_;
  std::optional<uint64_t> lane_;  ///< Set by the first row.
  uint64_t end_cycle_ = 0;
};

}  // namespace

std::unique_ptr<TraceSink> make_vcd_writer(const fs::path& path, const std::string& top,
                                           const std::vector<WaveSignal>& signals, const Clocking& clocking) {
  return std::make_unique<VcdWriter>(path, top, signals, clocking);
}

}  // namespace verilane
