// Cycle c begins at 10c ns, when the clocks fall and the inputs change. The clocks rise at 10c + 5 ns.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <set>

#include "sim/results/result_writers.h"
#include "support/diagnostic.h"
#include "support/marked_bits.h"
#include "support/text.h"

namespace verilane {
namespace {

constexpr uint64_t kPeriod = 10;
constexpr int kNanosecond = -9;

struct Declaration {
  std::vector<std::string_view> scopes;
  std::string name;
  uint32_t width = 1;
  size_t id = 0;
};

Declaration declaration_of(std::span<const NamedScope> scopes, const auto& item, size_t id) {
  Declaration declaration{{}, item.name, item.width, id};
  for (uint32_t scope = item.scope; scope != 0; scope = scopes[scope].parent) {
    declaration.scopes.insert(declaration.scopes.begin(), scopes[scope].name);
    declaration.name.erase(0, scopes[scope].name.size() + 1);
  }
  return declaration;
}

void declare_all(WaveFile& file, const std::string& top, std::vector<Declaration> declarations) {
  std::ranges::stable_sort(declarations, {}, &Declaration::scopes);
  const auto enter = [&](std::string_view name) { file.enter(WaveScope::Module, wave_identifier(name)); };
  const auto leave = [&](size_t levels) {
    for (; levels > 0; --levels) file.leave();
  };
  file.begin(kNanosecond);
  enter(top);
  std::span<const std::string_view> open;
  for (const auto& [scopes, name, width, id] : declarations) {
    const auto [closed, opened] = std::ranges::mismatch(open, scopes);
    leave(open.end() - closed);
    std::for_each(opened, scopes.end(), enter);
    open = scopes;
    const std::string range = width > 1 ? fmt::format(" [{}:0]", width - 1) : "";
    file.declare({id, WaveVariable::Kind::Wire, width, wave_identifier(name) + range});
  }
  leave(open.size() + 1);
  file.end_declarations();
}

class CycleWaves final : public WaveWriter {
 public:
  CycleWaves(std::unique_ptr<WaveFile> file, const WaveLayout& layout)
      : file_(std::move(file)), first_cycle_(layout.first_cycle) {
    const Clocking& clocking = layout.clocking;
    std::vector<Declaration> declarations;
    for (const DrivenClock& clock : clocking.clocks) {
      declarations.push_back({{}, clock.name, 1, declarations.size()});
      clocks_.push_back({declarations.back().id, clock.period});
    }
    sampled_early_ = clocks_.empty() || clocking.sample == SamplePoint::BeforeEdge;
    for (const WaveSignal& wave : layout.signals) {
      declarations.push_back(declaration_of(layout.scopes, wave.signal, declarations.size()));
      declarations.back().width = wave.signal.own_width();
      (wave.is_input || sampled_early_ ? early_ : at_edge_)
          .push_back({declarations.back().id, wave.signal.width, row_words_, wave.signal.is_marked});
      row_words_ += words_for(wave.signal.width);
    }
    shown_.assign(row_words_, 0);
    shown_unknown_.assign(row_words_, ~uint64_t{0});
    std::map<std::string, size_t> starts;  // Of each memory in `shown_`.
    for (const Memory& memory : layout.memories) {
      starts[memory.name] = shown_.size();
      for (uint64_t address = 0; address < memory.depth; ++address) {
        const Bits value = memory.initial.extract(address * memory.width, memory.width);
        shown_.insert(shown_.end(), value.words().begin(), value.words().end());
      }
    }
    std::map<std::string, size_t> first_words;
    for (const Memory& memory : layout.memories) {
      const bool is_rail = owner_of_rail(memory.name) != memory.name;
      const size_t first =
          first_words.try_emplace(owner_of_rail(memory.name), memory_words_.size()).first->second;
      memories_.push_back({first, starts[memory.name]});
      if (!is_rail) declare_words(layout, memory, starts, declarations);
    }
    shown_unknown_.resize(shown_.size());
    declare_all(*file_, layout.top, std::move(declarations));
  }

  void store(uint64_t cycle, size_t memory, uint64_t address, const Bits& value) override {
    const auto& [first_word, start] = memories_[memory];
    stores_.push_back(
        {cycle, &memory_words_[first_word + address], start + address * value.words().size(), value});
    show_stores(first_cycle_, false);
  }

  void write(const RowBlock& block) override {
    for (size_t row = 0; row < block.cycles; ++row) {
      if (lane_.value_or(block.lane) != block.lane)
        throw internal_error("a waveform was given several lanes");
      const uint64_t cycle = block.first_cycle + row;
      const uint64_t* words = block.words.data() + row * row_words_;
      const uint64_t* unknown = block.unknown.empty() ? nullptr : block.unknown.data() + row * row_words_;
      begin_cycle(cycle);
      lane_ = block.lane;
      show(early_, words, unknown);
      if (!clocks_.empty()) raise_clocks(cycle);
      show(at_edge_, words, unknown);
      if (!sampled_early_) show_stores(cycle + 1, true);
      end_cycle_ = cycle + 1;
    }
  }

  void finish() override {
    if (lane_) begin_cycle(end_cycle_);  // Gives the last cycle its length.
    file_->finish();
  }

 private:
  struct Clock {
    size_t id = 0;
    uint32_t period = 1;
  };

  struct Variable {
    size_t id = 0;
    uint32_t width = 1;
    size_t offset = 0;  ///< Of its first word in a row.
    bool is_marked = false;
    std::optional<size_t> known;  ///< Likewise for the rails of a memory's word.
    std::optional<size_t> floating;
  };

  struct Store {
    uint64_t cycle = 0;
    const Variable* word = nullptr;
    size_t offset = 0;  ///< That of the word, or of one of its rails.
    Bits value;
  };

  void declare_words(const WaveLayout& layout, const Memory& memory,
                     const std::map<std::string, size_t>& starts, std::vector<Declaration>& declarations) {
    Declaration word = declaration_of(layout.scopes, memory, 0);
    const std::string name = word.name;
    const std::array found = {starts.find(memory.name), starts.find(memory.name + std::string(kKnownSuffix)),
                              starts.find(memory.name + std::string(kFloatingSuffix))};
    for (uint64_t address = 0; address < memory.depth; ++address) {
      word.name = fmt::format("{}[{}]", name, memory.first_index + static_cast<int64_t>(address));
      word.id = declarations.size();
      declarations.push_back(word);
      const auto offset = [&](size_t i) -> std::optional<size_t> {
        if (found.at(i) == starts.end()) return std::nullopt;
        return found.at(i)->second + address * words_for(memory.width);
      };
      memory_words_.push_back({word.id, memory.width, *offset(0), false, offset(1), offset(2)});
    }
  }

  /// Makes the stores of the cycles before `end`.
  void show_stores(uint64_t end, bool writes_changes) {
    std::set<const Variable*> changed;
    for (; !stores_.empty() && stores_.front().cycle < end; stores_.pop_front()) {
      const auto& [cycle, word, offset, value] = stores_.front();
      const std::span<uint64_t> shown = std::span(shown_).subspan(offset, value.words().size());
      if (std::ranges::equal(shown, value.words())) continue;
      std::ranges::copy(value.words(), shown.begin());
      changed.insert(word);
    }
    for (const Variable* word : changed)
      if (writes_changes) put_value(*word);
  }

  void begin_cycle(uint64_t cycle) {
    file_->advance(cycle * kPeriod);
    const bool is_first = !lane_;
    for (const Clock& clock : clocks_)
      if (is_first || (cycle - 1) % clock.period == 0) file_->put(clock.id, "0");
    show_stores(cycle, !is_first);
    if (!is_first) return;
    for (const Variable& variable : at_edge_) put_value(variable);
    for (const Variable& word : memory_words_) put_value(word);
  }

  void raise_clocks(uint64_t cycle) {
    file_->advance(cycle * kPeriod + kPeriod / 2);
    for (const Clock& clock : clocks_)
      if (cycle % clock.period == 0) file_->put(clock.id, "1");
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
    const uint32_t width = variable.is_marked ? variable.width / 3 : variable.width;
    const auto level = [&](uint32_t bit) {
      const auto is_set = [&](size_t offset, size_t at) {
        return (shown_[offset + at / 64] >> at % 64 & 1) != 0;
      };
      if ((shown_unknown_[variable.offset + bit / 64] >> bit % 64 & 1) != 0) return 'x';
      if (variable.is_marked && is_set(variable.offset, width + bit))
        return is_set(variable.offset, 2 * width + bit) ? 'z' : 'x';
      if (variable.known && !is_set(*variable.known, bit))
        return variable.floating && is_set(*variable.floating, bit) ? 'z' : 'x';
      return is_set(variable.offset, bit) ? '1' : '0';
    };
    // Readers extend a leading x or z, so the zero before one has to stay.
    uint32_t bits = width;
    while (bits > 1 && level(bits - 1) == '0' && !is_unknown_digit(level(bits - 2))) --bits;
    digits_.clear();
    while (bits-- > 0) digits_ += level(bits);
    file_->put(variable.id, digits_);
  }

  std::unique_ptr<WaveFile> file_;
  uint64_t first_cycle_;
  bool sampled_early_ = false;
  std::string digits_;
  std::vector<Clock> clocks_;
  std::vector<Variable> early_;
  std::vector<Variable> at_edge_;
  std::vector<Variable> memory_words_;
  std::vector<std::pair<size_t, size_t>> memories_;  ///< Where each begins among those, and in `shown_`.
  std::deque<Store> stores_;
  size_t row_words_ = 0;
  std::vector<uint64_t> shown_;  ///< The values that the file shows so far: a row, then the memories.
  std::vector<uint64_t> shown_unknown_;
  std::optional<uint64_t> lane_;  ///< Set by the first row.
  uint64_t end_cycle_ = 0;
};

}  // namespace

std::unique_ptr<WaveWriter> make_wave_writer(std::unique_ptr<WaveFile> file, const WaveLayout& layout) {
  return std::make_unique<CycleWaves>(std::move(file), layout);
}

}  // namespace verilane
