#include "workflows/sim/kernel_host.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "codegen/ir/interpret/files.h"
#include "codegen/ir/kernel/shape.h"
#include "codegen/ir/program/evaluate.h"
#include "codegen/ir/solver/solve.h"
#include "workflows/sim/lane.h"

namespace verilane {
namespace {

using lockstep::Question;
using program::Outcome;
using program::ReportKind;
using Asked = program::Code;

/// A question's operands, and its answer.
class Exchange {
 public:
  Exchange(const Question& question, std::span<const uint32_t> words, std::vector<uint32_t>& answer)
      : bits_(question.operands.size()), texts_(bits_.size()), answer_(answer) {
    for (size_t i = 0; i < bits_.size(); ++i) {
      if (!question.operands[i].is_bits()) continue;
      const uint32_t count = words32(question.operands[i].number);
      std::vector<uint64_t> longs(ceil_div(count, 2));
      std::memcpy(longs.data(), words.data(), size_t{4} * count);
      bits_[i] = Bits::from_words(question.operands[i].number, longs);
      words = words.subspan(count);
    }
    for (size_t i = 0; i < bits_.size(); ++i) {
      if (question.operands[i].is_bits()) continue;
      texts_[i].assign(reinterpret_cast<const char*>(words.data() + 1), words[0]);
      words = words.subspan(1 + ceil_div(words[0], 4));
    }
  }

  [[nodiscard]] size_t size() const { return bits_.size(); }
  [[nodiscard]] const Bits& bits(size_t i) const { return bits_[i]; }
  [[nodiscard]] const std::string& text(size_t i) const { return texts_[i]; }
  template <class Element>
  [[nodiscard]] std::vector<Element> list(size_t i) const {
    std::vector<Element> elements(texts_[i].size() / sizeof(Element));
    texts_[i].copy(reinterpret_cast<char*>(elements.data()), texts_[i].size());
    return elements;
  }
  [[nodiscard]] int32_t number(size_t i) const {
    return i < size() ? static_cast<int32_t>(bits_[i].low_word()) : 0;
  }
  [[nodiscard]] std::optional<int64_t> index(size_t i) const {
    return i < size() ? std::optional(static_cast<int64_t>(bits_[i].low_word())) : std::nullopt;
  }

  void give(uint32_t word) { answer_.push_back(word); }
  void give(uint64_t word) { append(&word, sizeof word); }
  void give(const Bits& value) { append(value.words().data(), size_t{4} * words32(value.width())); }
  void give(std::string_view text) {
    give(static_cast<uint32_t>(text.size()));
    append(text.data(), text.size());
  }
  template <class Element>
  void give(const std::vector<Element>& list) {
    give(static_cast<uint32_t>(list.size()));
    for (const Element& element : list) give(element);
  }

 private:
  void append(const void* bytes, size_t count) {
    answer_.resize(answer_.size() + ceil_div(count, 4));
    if (count != 0) std::memcpy(&answer_.back() + 1 - ceil_div(count, 4), bytes, count);
  }

  std::vector<Bits> bits_;
  std::vector<std::string> texts_;
  std::vector<uint32_t>& answer_;
};

class CompiledLane final : public LaneHost {
 public:
  CompiledLane(const SimPlan& plan, uint64_t lane, const LaneTakers& takers)
      : LaneHost(plan, lane, takers.console), takers_(takers) {}

  std::FILE* open(const std::string& name, const std::string& mode, const std::string& where) override {
    std::FILE* const file = LaneHost::open(name, mode, where);
    lacks_descriptor |= file == nullptr && (errno == EMFILE || errno == ENFILE);
    return file;
  }

  /// Returns whether the answer is the same for all lanes of its test.
  bool answer(const Question& question, uint64_t time, Exchange& exchange) {
    now_ = time;
    if (question.purpose == Question::Purpose::Forget) {
      std::erase_if(violations_, [&](const Violation& each) {
        return each.question->root == question.root && each.birth == exchange.bits(0).low_word();
      });
    } else if (question.purpose == Question::Purpose::Flush) {
      report_violations();
    } else if (question.instruction.code >= Asked::Print && question.instruction.code <= Asked::Finish) {
      judge(question, exchange);
      exchange.give(has_failed() ? 1U : 0U);
    } else {
      return compute(question, exchange);
    }
    return false;
  }

  LaneResult conclude(const vl::Ending& ending) {
    const std::string& where = program_.locations[ending.location];
    if (files_) files_->act(program::FileAction::Flush, 0);
    flush();
    if (error) std::rethrow_exception(error);
    if (ending.end == vl::End::TooLarge) throw heap_error(where, plan_.limits());
    if (ending.end == vl::End::TooDeep) throw depth_error(where, plan_.limits());
    now_ = ending.time;
    report_violations();  // A lane that is stuck has not.
    outcome_.location = ending.location;
    outcome_.end = ending.end == vl::End::OutOfEvents ? Outcome::End::OutOfEvents
                   : ending.end == vl::End::TimedOut  ? Outcome::End::TimedOut
                   : ending.end >= vl::End::Stuck     ? Outcome::End::Stuck
                                                      : Outcome::End::Finished;
    if (outcome_.end == Outcome::End::Stuck)
      outcome_.reason = stuck_reason(static_cast<program::Runaway>(static_cast<uint32_t>(ending.end) -
                                                                   static_cast<uint32_t>(vl::End::Stuck)),
                                     plan_.limits());
    return LaneHost::conclude(ending.end == vl::End::Decided);
  }

  std::exception_ptr error;
  bool has_files = false;
  bool lacks_descriptor = false;

 private:
  struct Violation {
    const Question* question;
    uint64_t birth;
    std::string message;
  };

  [[nodiscard]] uint64_t now() const override { return now_; }
  [[nodiscard]] const Outcome& outcome() const override { return outcome_; }

  void report_violations() {
    for (const Violation& each : std::exchange(violations_, {}))
      report(ReportKind::Violation, each.message, each.question->scope, each.question->instruction.location);
  }

  program::Files& files() {
    if (!files_) files_ = std::make_unique<program::Files>(*this);
    return *files_;
  }

  program::TextContext context(const Question& question) {
    path_ = path_of(program_, question.scope);
    return {path_, program_[question.scope].time_unit, time_format_};
  }

  /// The last operands are a format and its values.
  std::string formatted(const Question& question, const Exchange& exchange, const std::string& letters) {
    std::vector<program::FormatArgument> arguments;
    const size_t first = exchange.size() - letters.size();
    for (size_t i = first; i < exchange.size(); ++i)
      arguments.push_back(letters[i - first] == 't'
                              ? program::FormatArgument(exchange.text(i))
                              : program::FormatArgument(letters[i - first], exchange.bits(i)));
    std::string text;
    format_text(text, exchange.text(first - 1), arguments, context(question));
    return text;
  }

  void judge(const Question& question, const Exchange& exchange) {
    const program::Instruction& step = question.instruction;
    const auto fail = [&](const char* kind, const std::string& message) {
      if (!outcome_.failure) outcome_.failure = {now_, step.location, kind, message};
    };
    if (step.code == Asked::Finish) return fail("stop", "");
    if (step.code == Asked::Check) {
      const auto kind = static_cast<program::CheckKind>(step.n);
      fail(kind == program::CheckKind::Assert ? "assert" : "assume", program_.texts[step.m]);
      return check(kind, false, program_.texts[step.m], question.scope, step.location);
    }
    const std::string text = question.letters
                                 ? formatted(question, exchange, program_.texts[*question.letters])
                                 : exchange.text(exchange.size() - 1);
    if (step.code == Asked::Print)
      return exchange.number(0) == 1 ? print(text) : files().print(exchange.number(0), text);
    const auto kind = static_cast<ReportKind>(step.n);
    if (kind == ReportKind::Refusal)
      throw input_error("run-time-error", program_.locations[step.location], text);
    if (kind == ReportKind::Violation)
      return violations_.push_back({&question, exchange.bits(0).low_word(), text});
    if (kind == ReportKind::Error || kind == ReportKind::Fatal)
      fail(kind == ReportKind::Error ? "error" : "fatal", text);
    report(kind, text, question.scope, step.location);
  }

  bool compute(const Question& question, Exchange& in) {
    const program::Instruction& step = question.instruction;
    const std::string& where = program_.locations[step.location];
    switch (step.code) {
      case Asked::HasPlusarg:
      case Asked::ScanPlusarg: return give_plusarg(step.code, in);
      case Asked::BitsOfToken:
        in.give(program::bits_of_token(in.text(0), step.type.number, program::digits_in(step.n)));
        return true;
      case Asked::RealOfToken:
        in.give(Bits(64, vl::bits_of(program::real_of_token(in.text(0)))));
        return true;
      case Asked::ReadImage:
        in.give(read_image(
            *this, {in.text(0), static_cast<uint32_t>(step.n % 8), program_[step.type].parts[0].number - 64,
                    static_cast<uint64_t>(step.m), *in.index(1), *in.index(2), in.index(3), in.index(4),
                    where, program::digits_in(step.n)}));
        return plan_.options.logs.empty() && !is_stream(in.text(0));  // Each log must have its warnings.
      case Asked::Format: in.give(formatted(question, in, program_.texts[step.n])); break;
      case Asked::Scan: in.give(scan(in.text(0), in.text(1), context(question))); break;
      case Asked::Solve:
        in.give(
            solver::solve(program_, in.list<solver::Node>(0), in.list<uint64_t>(1), in.bits(2).low_word()));
        break;
      case Asked::SetTimeFormat: time_format_ = {in.number(0), in.number(1), in.text(2), in.number(3)}; break;
      case Asked::Open:
        in.give(files().open(in.text(0), in.size() > 1 ? std::optional(in.text(1)) : std::nullopt, where));
        break;
      case Asked::File:
        in.give(static_cast<uint32_t>(
            files().act(static_cast<program::FileAction>(step.n), in.number(0), in.number(1), in.number(2))));
        break;
      case Asked::FileError: in.give(files().error_text(in.number(0))); break;
      case Asked::ReadLine: in.give(files().read_line(in.number(0), in.number(1))); break;
      case Asked::ScanFile: in.give(files().scan(in.number(0), in.text(1), context(question))); break;
      case Asked::Foreign: {
        std::vector<program::ForeignValue> operands;
        for (size_t i = 0; i < in.size(); ++i) operands.push_back({in.bits(i), in.text(i)});
        const program::ForeignValue result = foreign(step, std::move(operands));
        step.type.is_bits() ? in.give(result.bits.resized(step.type.number)) : in.give(result.text);
        break;
      }
      case Asked::DumpScope:
      case Asked::DumpVariable: dump_once(); break;
      case Asked::DumpFile:
      case Asked::DumpSwitch: break;
      default: {
        std::vector<const Bits*> operands;
        for (size_t i = 0; i < in.size(); ++i) operands.push_back(&in.bits(i));
        in.give(evaluate(step, operands));
      }
    }
    return false;
  }

  bool give_plusarg(Asked code, Exchange& in) const {
    const auto look_up = [&](const std::vector<std::string>& plusargs) {
      return code == Asked::ScanPlusarg                   ? program::scan_plusarg(plusargs, in.text(0))
             : program::has_plusarg(plusargs, in.text(0)) ? "1"
                                                          : "";
    };
    const std::string found = look_up(plan_.simulation_of(lane_).plusargs);
    code == Asked::ScanPlusarg ? in.give(found) : in.give(found.empty() ? 0U : 1U);
    return !plan_.may_depend_on_seed(
        lane_, in.text(0).substr(0, code == Asked::ScanPlusarg ? in.text(0).find('%') : std::string::npos));
  }

  /// A kernel keeps only the values that matter to it, so a waveform comes from a replay.
  void dump_once() {
    if (std::exchange(has_dumped_, true)) return;
    if (plan_.foreign->has_effects())
      return warn({Severity::Warning, "waves-incomplete", "",
                   "$dumpvars writes nothing, since its replay would repeat the calls outside Verilog", "",
                   "use --backend interp"});
    flush();
    try {
      for (Diagnostic& warning :
           interpret_lane(plan_, lane_,
                          {.goes_on = true, .dumps = true, .look_in = [&](bool) { takers_.look_in(); }})
               .warnings)
        if (warning.name == "waves-incomplete" || warning.name == "unwritable-file") warn(std::move(warning));
    } catch (const Error& replay_error) {
      if (replay_error.fault() != Fault::Input) throw;  // Or else this lane will come to it too.
    }
  }

  const LaneTakers& takers_;
  uint64_t now_ = 0;
  Outcome outcome_;
  std::unique_ptr<program::Files> files_;
  program::TimeFormat time_format_{program_.precision};
  std::string path_;
  std::vector<Violation> violations_;
  bool has_dumped_ = false;
};

class World final : public lockstep::Outside {
 public:
  World(const SimPlan& plan, const LaneTakers& takers) : plan_(plan), takers_(takers) {}

  vl::Answer answer(uint64_t lane, uint64_t time, const Question& question,
                    std::span<const uint32_t> operands, std::vector<uint32_t>& value) override {
    if (question.purpose == Question::Purpose::Reached) {
      const std::scoped_lock lock(mutex_);
      reached_.try_emplace(lane, plan_.bench.counters.size)
          .first->second.insert(uint64_t{32} * operands[0], Bits(32, operands[1]));
      return vl::Answer::Given;
    }
    CompiledLane& host = host_of(lane);
    if (question.instruction.code == Asked::Open && !std::exchange(host.has_files, true) &&
        ++with_files_ > most_with_files_)
      return vl::Answer::Crowded;
    try {
      Exchange exchange(question, operands, value);
      const bool is_shared = host.answer(question, time, exchange);
      if (std::exchange(host.lacks_descriptor, false) && with_files_ > (host.has_files ? 1 : 0))
        return vl::Answer::Crowded;
      if (!is_shared) return vl::Answer::Given;
      if (host.has_used_map) has_used_map_[plan_.test_number(lane)] = true;
      return vl::Answer::ForWholeTest;
    } catch (const Error& error) {
      Diagnostic located = error.diagnostic();
      if (error.fault() == Fault::Input && located.where.empty())
        located.where = plan_.bench.program.locations[question.instruction.location];
      host.error = std::make_exception_ptr(Error(error.fault(), std::move(located)));
    } catch (...) {
      host.error = std::current_exception();
    }
    return vl::Answer::Refused;
  }

  void leave(const vl::Ending& ending) override {
    const std::unique_ptr<CompiledLane> host = release(ending.lane);
    if (!host || ending.end >= vl::End::Outgrown) return;
    Concluded& concluded = concluded_[ending.lane];
    try {
      concluded.result = conclude(*host, ending);
    } catch (...) {
      concluded.error = std::current_exception();
    }
  }

  void take(const vl::Ending& ending) override {
    try {
      if (auto early = concluded_.extract(ending.lane)) {
        if (early.mapped().error) std::rethrow_exception(early.mapped().error);
        last_ = std::move(early.mapped().result);
        last_kind_.reset();
      } else if (const auto kind = std::tuple(plan_.test_number(ending.lane), ending.end, ending.location);
                 kind != last_kind_ || last_.log) {
        CompiledLane silent(plan_, ending.lane, takers_);
        last_ = conclude(silent, ending);
        last_kind_ = kind;
      } else {
        last_.end.lane = ending.lane;
        last_.end.time = ending.time;
      }
    } catch (const Error& error) {
      last_kind_.reset();
      return takers_.take_error(ending.lane, error);
    }
    takers_.take(last_);
  }

  void add(std::span<const vl::Sum> sums) override {
    const std::scoped_lock lock(mutex_);
    sums_.counts.resize(sums.size());
    for (size_t i = 0; i < sums.size(); ++i) sums_.counts[i] += sums[i].count;
  }

  void finish() override {
    sums_.witnesses.add({std::move(reached_)});
    takers_.take_sums(sums_);
  }

  void look_in() override {
    if (takers_.console != nullptr && !hosts_.empty()) hosts_.begin()->second->flush_if_stale();
    takers_.look_in();
  }

 private:
  struct Concluded {
    LaneResult result;
    std::exception_ptr error;
  };

  LaneResult conclude(CompiledLane& host, const vl::Ending& ending) {
    host.has_used_map |= has_used_map_[plan_.test_number(ending.lane)];
    return host.conclude(ending);
  }

  CompiledLane& host_of(uint64_t lane) {
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<CompiledLane>& host = hosts_[lane];
    if (!host) host = std::make_unique<CompiledLane>(plan_, lane, takers_);
    return *host;
  }

  std::unique_ptr<CompiledLane> release(uint64_t lane) {
    const std::scoped_lock lock(mutex_);
    auto entry = hosts_.extract(lane);
    if (entry && entry.mapped()->has_files) --with_files_;
    return entry ? std::move(entry.mapped()) : nullptr;
  }

  /// It leaves each a few descriptors.
  static uint64_t most_lanes_with_files() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    return std::clamp<uint64_t>(limit.rlim_cur / 8, 1, 4096);
  }

  const SimPlan& plan_;
  const LaneTakers& takers_;
  std::mutex mutex_;
  std::unordered_map<uint64_t, std::unique_ptr<CompiledLane>>
      hosts_;  ///< Of the lanes that have asked anything.
  std::unordered_map<uint64_t, Concluded> concluded_;
  Sums sums_;
  std::map<uint64_t, Bits> reached_;  ///< Of the lanes that were witnesses for a while.
  /// Most lanes ask nothing, and end as the one before did.
  LaneResult last_;
  std::optional<std::tuple<size_t, vl::End, uint32_t>> last_kind_;
  std::vector<std::atomic<bool>> has_used_map_ = std::vector<std::atomic<bool>>(plan_.tests().size());
  std::atomic<uint64_t> with_files_ = 0;
  const uint64_t most_with_files_ = most_lanes_with_files();
};

}  // namespace

std::unique_ptr<lockstep::Outside> make_kernel_host(const SimPlan& plan, const LaneTakers& takers) {
  return std::make_unique<World>(plan, takers);
}

}  // namespace verilane
