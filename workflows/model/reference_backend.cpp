#include "workflows/model/reference_backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sim/stimulus/stimulus.h"
#include "verilator_model/reference.h"

namespace verilane {
namespace {

/// Takes every row of a harness, with the signals of the endings' terms after the results, and passes on what
/// one of our own back ends would.
class EndingSink final : public TraceSink {
 public:
  EndingSink(const Model& model, const Stimulus& stimulus, TraceSink& sink)
      : endings_(model.endings()),
        stimulus_(stimulus),
        sink_(sink),
        until_(model.stop()),
        first_recorded_(first_recorded_cycle(stimulus)),
        result_words_(row_words(model.design().netlist().outputs) + row_words(model.watched())),
        row_words_(result_words_) {
    add_terms(until_);
    for (const Ending& ending : endings_) {
      add_terms(ending.when);
      add_terms(ending.unless);
    }
  }

  [[nodiscard]] const std::vector<Signal>& term_signals() const { return term_signals_; }
  [[nodiscard]] const RunStats& counts() const { return counts_; }

  void note_failures(uint64_t lane, uint64_t cycle, std::span<const std::string> places) {
    failed_at_ = {lane, cycle};
    failed_ = Bits(endings_.size());
    for (std::string_view place : places) {
      const bool is_finish = place.starts_with(kFinishMark);
      const Ending& found = statement_at(place.substr(is_finish ? kFinishMark.size() : 0), is_finish);
      for (size_t i = 0; i < endings_.size(); ++i)
        if (endings_[i].statements == found.statements) failed_.set_bit(i, true);
    }
  }

  void write(const RowBlock& block) override {
    for (size_t i = 0; i < block.cycles && stopped_lane_ != block.lane; ++i)
      write_row({block.lane, block.first_cycle + i, 1, block.words.subspan(i * row_words_, row_words_),
                 block.unknown.empty() ? block.unknown : block.unknown.subspan(i * row_words_, row_words_)});
  }

 private:
  void add_terms(std::span<const StopTerm> terms) {
    for (const StopTerm& term : terms) {
      if (!offsets_.emplace(term.signal.name, row_words_).second) continue;
      term_signals_.push_back(term.signal);
      row_words_ += words_for(term.signal.width);
    }
  }

  /// A reference names the line of an `else $error`, so this is the nearest assertion at or above the place.
  [[nodiscard]] const Ending& statement_at(std::string_view place, bool is_finish) const {
    const auto reported = file_and_line(place);
    const auto is_other = [&](const Ending& ending) {
      return ending.statements.empty() || ending.is_finish != is_finish;
    };
    const auto distance = [&](const Ending& ending) {
      const auto [file, line] = file_and_line(ending.where);
      return std::tuple(is_other(ending), fs::path(file).filename() != fs::path(reported.first).filename(),
                        reported.second - line);
    };
    const Ending& nearest = *std::ranges::min_element(endings_, {}, distance);
    if (is_other(nearest))
      throw environment_error(
          "reference-stopped",
          fmt::format("the reference ended a lane at {}, which verilane does not run",
                      fs::path(place).filename().string()),
          "the references read translate_off regions; -USYNTHESIS makes verilane read them too");
    return nearest;
  }

  /// A term with an unknown bit does not hold.
  [[nodiscard]] bool holds(std::span<const StopTerm> terms, const RowBlock& row) const {
    return std::ranges::all_of(terms, [&](const StopTerm& term) {
      const auto field = [&](std::span<const uint64_t> words) {
        return Bits::from_words(term.signal.width, words.subspan(offsets_.at(term.signal.name)));
      };
      return (row.unknown.empty() || field(row.unknown).is_zero()) &&
             !(term.needs_known_bits() && has_marks(field(row.words))) &&
             (field(row.words) == term.value) == term.equal;
    });
  }

  void write_row(const RowBlock& row) {
    Bits happened = failed_at_ == std::pair(row.lane, row.first_cycle) ? failed_ : Bits(endings_.size());
    bool stops = !until_.empty() && holds(until_, row);
    for (size_t i = 0; i < endings_.size(); ++i) {
      const Ending& ending = endings_[i];
      const bool is_due = ending.statements.empty() ? holds(ending.when, row) : happened.bit(i);
      happened.set_bit(i, is_due && (ending.unless.empty() || !holds(ending.unless, row)));
      stops = stops || (ending.stops && happened.bit(i));
    }
    ++counts_.lane_cycles;
    if (stops) {
      ++counts_.lanes_finished;
      stopped_lane_ = row.lane;
    }
    const bool is_last =
        stops ? stimulus_.last_rows != LastRows::None
              : stimulus_.last_rows == LastRows::All && row.first_cycle + 1 == stimulus_.cycles();
    if (row.first_cycle < first_recorded_ && !is_last) return;

    words_.assign(row.words.data(), row.words.data() + result_words_);
    words_.insert(words_.end(), happened.words().begin(), happened.words().end());
    unknown_.assign(row.unknown.data(), row.unknown.data() + std::min(result_words_, row.unknown.size()));
    if (!row.unknown.empty()) unknown_.resize(words_.size());
    sink_.write({row.lane, row.first_cycle, 1, words_, unknown_});
  }

  const std::vector<Ending>& endings_;
  const Stimulus& stimulus_;
  TraceSink& sink_;
  const std::vector<StopTerm>& until_;
  uint64_t first_recorded_;
  size_t result_words_;
  size_t row_words_;
  std::vector<Signal> term_signals_;
  std::map<std::string, size_t> offsets_;  ///< Of those signals in a row.
  std::optional<std::pair<uint64_t, uint64_t>> failed_at_;
  Bits failed_;
  std::optional<uint64_t> stopped_lane_;
  RunStats counts_;
  std::vector<uint64_t> words_;
  std::vector<uint64_t> unknown_;
};

/// A harness depends on which memories are loaded, so it is made for each run.
class ReferenceBackend final : public Backend {
 public:
  ReferenceBackend(BackendKind kind, Model model, DesignSources sources, Cache cache)
      : kind_(kind), model_(std::move(model)), sources_(std::move(sources)), cache_(std::move(cache)) {}

  RunStats run(const Stimulus& stimulus, TraceSink& sink, const Progress& progress) override {
    const auto make = kind_ == BackendKind::Icarus ? make_icarus_backend : make_verilator_backend;
    ReferenceDesign design = describe(stimulus);
    if (model_.endings().empty() && stimulus.last_rows == LastRows::None)
      return make(std::move(design), cache_)->run(stimulus, sink, progress);

    EndingSink endings(model_, stimulus, sink);
    design.watched.insert(design.watched.end(), endings.term_signals().begin(), endings.term_signals().end());
    if (std::ranges::any_of(model_.endings(),
                            [](const Ending& ending) { return !ending.statements.empty(); }))
      design.on_assertion = std::bind_front(&EndingSink::note_failures, &endings);
    RunStats stats = make(std::move(design), cache_)->run(recorded_from(stimulus, 0), endings, progress);
    stats.lane_cycles = endings.counts().lane_cycles;
    stats.lanes_finished = endings.counts().lanes_finished;
    return stats;
  }

 private:
  [[nodiscard]] ReferenceDesign describe(const Stimulus& stimulus) const {
    const Graph& netlist = model_.design().netlist();
    ReferenceDesign design{sources_,          model_.design().files_read(),
                           model_.clocking(), model_.cycle_graph().inputs,
                           netlist.outputs,   model_.watched(),
                           model_.stop()};
    for (const MemoryLoad& load : stimulus.loads)
      design.loaded.push_back(*std::ranges::find(netlist.memories, load.memory, &Memory::name));
    for (const Statement& statement : netlist.statements)
      if (statement.once)
        design.initial_lines.insert(file_and_line(netlist.locations[statement.location]).second);
    design.inouts.insert(model_.design().inouts().begin(), model_.design().inouts().end());
    design.rise_only = acts_on_rise_only(netlist, model_.clocking());
    return design;
  }

  BackendKind kind_;
  Model model_;
  DesignSources sources_;
  Cache cache_;
};

}  // namespace

std::unique_ptr<Backend> make_reference_backend(BackendKind kind, Model model, DesignSources sources,
                                                Cache cache) {
  if (kind == BackendKind::Verilator && model.design().has_four_states())
    throw input_error("conflicting-options", "--four-state", "Verilator has two states", "use Icarus");
  return std::make_unique<ReferenceBackend>(kind, std::move(model), std::move(sources), std::move(cache));
}

}  // namespace verilane
