#include "workflows/session/session.h"

#include <fmt/core.h>

#include <cstring>

#include "codegen/passes/word/rewrite.h"
#include "cuda/gpu.h"
#include "native/cpu.h"
#include "sim/stimulus/stimulus.h"
#include "sim/stimulus/value_text.h"
#include "workflows/model/signals.h"
#include "workflows/session/rearrange.h"

namespace verilane {
namespace {

BackendKind stepping_backend(std::optional<BackendKind> named) {
  if (!named) return backend_of(native::best_isa());
  if (is_reference(*named))
    throw input_error("own-backends-only", "",
                      fmt::format("{} cannot be stepped from a program", backend_name(*named)),
                      "use verilane run or verilane check");
  if (std::optional<Diagnostic> obstacle = why_unavailable(*named))
    throw Error(Fault::Environment, *std::move(obstacle));
  return *named;
}

/// Appends the registers whose bits lie side by side in a node, lowest first. Returns whether it has no
/// others.
bool find_registers(const Graph& netlist, NodeId id, std::vector<uint32_t>& registers) {
  const Node& node = netlist[id];
  if (node.op == Op::State) registers.push_back(node.param);
  return node.op == Op::State ||
         (node.op == Op::Concat && std::ranges::all_of(node.operands, [&](NodeId part) {
            return find_registers(netlist, part, registers);
          }));
}

}  // namespace

Session::Session(Design design, SessionOptions options)
    : design_(std::move(design)),
      options_(std::move(options)),
      backend_(stepping_backend(options_.backend)),
      clocking_{parse_clocks(design_.netlist(), options_.clocks), options_.sample} {
  if (lanes() == 0) throw input_error("bad-option", "lanes", "a simulator needs at least one lane");
  if (lanes() > kMaxLanes)
    throw input_error("too-many-lanes", "lanes", fmt::format("the limit is 2^{} lanes", kMaxLaneBits));
  if (options_.unobserved == Unobserved::Drop)
    design_ = Design::of(
        sweep_netlist(design_.netlist(), find_signals(design_.netlist(), options_.watches, "watch")));
  const Graph& netlist = design_.netlist();
  for (const auto* signals : {&netlist.inputs, &netlist.outputs, &netlist.nets})
    for (const Signal& signal : *signals) signals_.emplace(signal.name, &signal);
  Needs needs;
  for (const std::vector<Signal>& signals :
       {netlist.outputs, match_signals(netlist, clocking_.clocks, options_.watches)})
    for (const Signal& signal : signals)
      needs.probes.insert(needs.probes.end(),
                          {{Probe::Kind::Sampled, signal.name}, {Probe::Kind::Settled, signal.name}});
  rebuild(std::move(needs));
  target_ = {build_->graph().inputs, netlist.outputs, clocking_.clocks, netlist.memories};
}

Session::~Session() try { build(); } catch (const Error&) {
  return;  // The GPU has failed, and its memory went with it.
}

const Signal& Session::signal(std::string_view name) const {
  const auto found = signals_.find(name);
  if (found != signals_.end()) return *found->second;
  if (std::ranges::count(target_.memories, name, &Memory::name) != 0)
    throw input_error("unknown-signal", "", fmt::format("{} is a memory", excerpt(name)),
                      "use get_memory or set_memory");
  Diagnostic unknown = unknown_signal(design_.netlist(), name, "").diagnostic();
  if (options_.unobserved == Unobserved::Drop)
    unknown.detail = "with keep=observed, watch must name what no output depends on";
  throw Error(Fault::Input, unknown);
}

void Session::read(const Signal& signal, LaneTarget target) {
  const Graph& netlist = design_.netlist();
  if (const std::optional<size_t> input = input_of(signal))
    return build().state().read({build_->input_variable(*input)}, {0, lanes()}, target);
  // A register that only the driven clocks can change needs no kernel.
  if (signal.value != NodeId::None && netlist[signal.value].op == Op::State &&
      !build_->inputs_clock_registers() &&
      netlist.registers[netlist[signal.value].param].load == NodeId::None)
    return build().state().read({netlist[signal.value].param}, {0, lanes()}, target);

  const size_t output = outputs_for({{Probe::Kind::Settled, signal.name}})[0];
  if (settled_.empty()) settle();
  std::ranges::copy(settled_.at(output), target.data);
}

void Session::write(const Signal& signal, LaneSource source) {
  settled_.clear();
  if (signal.value == NodeId::None)
    return build().state().write({build_->input_variable(require_input(target_, signal.name, ""))}, source);
  std::vector<uint32_t> registers;
  if (!find_registers(design_.netlist(), signal.value, registers))
    throw input_error("not-settable", "",
                      fmt::format("{} is neither an input nor a register", excerpt(signal.name)),
                      "set the inputs or the registers that drive it");
  if (registers.size() == 1) return build().state().write({registers[0]}, source);

  uint64_t offset = 0;
  for (const uint32_t reg : registers) {
    const uint32_t width = design_.netlist().registers[reg].width;
    const size_t size = element_bytes(width);
    ByteBuffer part((source.pitch == 0 ? 1 : lanes()) * size);
    for (size_t lane = 0; lane < part.size() / size; ++lane)
      store_element(&part[lane * size], element_value(source[lane], 0, signal.width).extract(offset, width));
    build().state().write({reg}, {part.data(), source.pitch == 0 ? 0 : size});
    offset += width;
  }
}

void Session::read(const MemoryPart& part, LaneTarget target) {
  build().state().read({build_->state().of_memory(part.memory), part.first, part.words}, {0, lanes()},
                       target);
}

void Session::write(const MemoryPart& part, LaneSource source) {
  settled_.clear();
  const size_t variable = build_->state().of_memory(part.memory);
  if (build_->state().is_fixed(variable)) allow_writes({target_.memories[part.memory].name});
  build().state().write({variable, part.first, part.words}, source);
}

std::vector<uint64_t> Session::run(const SessionRun& run) {
  if (run.cycles > kMaxCycles - cycle_)
    throw input_error("too-many-cycles", "", fmt::format("the limit is {} cycles", kMaxCycles));
  choose_form(run.cycles);
  std::vector<Probe> probes;
  std::vector<LaneTarget> rows;
  for (const auto& [name, target] : run.records) {
    probes.push_back({Probe::Kind::Sampled, name});
    rows.push_back(target);
  }
  if (!run.until.empty()) probes.push_back({Probe::Kind::Condition, run.until});
  Routine routine{.results = outputs_for(probes)};
  routine.feeds = feeds_for(run);
  if (!run.until.empty()) {
    routine.stop = routine.results.back();
    routine.results.pop_back();
  }
  Segment segment{cycle_, run.cycles, std::vector<Drive>(target_.inputs.size())};
  for (const auto& [input, drive] : run.drives) segment.drives[input] = drive;

  settled_.clear();
  std::vector<uint64_t> stopped_after(routine.stop ? lanes() : 0);
  const std::function<void(uint64_t)> checkpoint = [&](uint64_t done) {
    cycle_ = segment.first_cycle + done;
    if (options_.checkpoint) options_.checkpoint();
  };
  build().stepper().run({routine, segment, rows, stopped_after, checkpoint});
  const bool all_stopped = routine.stop && std::ranges::count(stopped_after, 0) == 0;
  cycle_ = segment.first_cycle + (all_stopped ? std::ranges::max(stopped_after) : run.cycles);
  for (const LaneTarget& target : rows)
    for (size_t lane = 0; lane < stopped_after.size(); ++lane)
      if (stopped_after[lane] != 0)
        std::fill(target[lane] + stopped_after[lane] * (target.pitch / run.cycles), target[lane + 1],
                  std::byte{0});
  return stopped_after;
}

LaneStates Session::take(LaneRange lanes) {
  LaneStates states = build().state().take(lanes);
  states.cycle = cycle_;
  return states;
}

void Session::restore(const LaneStates& states) {
  if (states.layout != build().state().layout().digest) return restore(rearrange(states, take({0, 1})));
  if (states.cycle > kMaxCycles)
    throw input_error("snapshot-mismatch", "", "the snapshot's cycle is past the limit");
  allow_writes(build().state().check(states));
  settled_.clear();
  build_->state().restore(states);
  cycle_ = states.cycle;
}

std::vector<BrokenCheck> Session::broken_checks() {
  std::vector<BrokenCheck> all;
  for (Ending& check : find_checks(design_.netlist())) all.push_back({std::move(check)});
  if (all.empty()) return all;
  const size_t size = element_bytes(all.size());
  ByteBuffer flags(lanes() * size);
  build().state().read({build_->state().find(kBrokenRegister)}, {0, lanes()}, {flags.data(), size});
  for (uint64_t lane = 0; lane < lanes(); ++lane)
    for (size_t i = 0; i < all.size(); ++i)
      if ((flags[lane * size + i / 8] >> i % 8 & std::byte{1}) != std::byte{0}) all[i].lanes.push_back(lane);
  std::erase_if(all, [](const BrokenCheck& check) { return check.lanes.empty(); });
  return all;
}

Build& Session::build() {
  if (backend_ == BackendKind::Cuda) cuda::use_device(options_.engine.device);
  return *build_;
}

void Session::rebuild(Needs needs) {
  auto fresh = std::make_unique<Build>(design_.netlist(), clocking_, needs,
                                       Stimulus{.lanes = lanes(), .init_seed = options_.init_seed}, backend_,
                                       options_.engine);
  if (build_) fresh->state().restore(take({0, lanes()}));
  build_ = std::move(fresh);
  needs_ = std::move(needs);
  settled_.clear();
}

/// A long run may move the state to word kernels. A spell of short ones moves it back.
void Session::choose_form(uint64_t cycles) {
  constexpr uint64_t kShortRun = 64;
  constexpr uint64_t kMostShortRuns = 50;
  short_runs_ = cycles < kShortRun ? short_runs_ + 1 : 0;
  const bool takes_words = needs_.takes_words ? short_runs_ <= kMostShortRuns
                                              : static_cast<double>(cycles) >= build_->words_pay_from();
  if (takes_words == needs_.takes_words) return;
  Needs needs = needs_;
  needs.takes_words = takes_words;
  rebuild(std::move(needs));
}

void Session::allow_writes(const std::vector<std::string>& roms) {
  if (roms.empty()) return;
  Needs needs = needs_;
  needs.written_roms.insert(needs.written_roms.end(), roms.begin(), roms.end());
  rebuild(std::move(needs));
}

std::vector<size_t> Session::outputs_for(const std::vector<Probe>& probes) {
  std::vector<size_t> outputs;
  std::vector<Probe> missing;
  for (const Probe& probe : probes) {
    outputs.push_back(std::ranges::find(needs_.probes, probe) - needs_.probes.begin());
    if (outputs.back() < needs_.probes.size()) continue;
    outputs.back() += missing.size();
    missing.push_back(probe);
  }
  if (!missing.empty()) {
    Needs needs = needs_;
    needs.probes.insert(needs.probes.end(), missing.begin(), missing.end());
    rebuild(std::move(needs));
  }
  return outputs;
}

std::optional<size_t> Session::input_of(const Signal& signal) const {
  const auto input = std::ranges::find(target_.inputs, signal.name, &Signal::name);
  return input == target_.inputs.end() ? std::nullopt : std::optional<size_t>(input - target_.inputs.begin());
}

/// One kernel gives all settled probes, since programs tend to read several between steps.
void Session::settle() {
  Routine routine{.feeds = std::vector<InputFeed>(target_.inputs.size()), .advances = false};
  std::map<size_t, ByteBuffer> values;
  std::vector<LaneTarget> rows;
  for (size_t i = 0; i < needs_.probes.size(); ++i) {
    if (needs_.probes[i].kind != Probe::Kind::Settled) continue;
    const size_t size = element_bytes(build_->graph().outputs[i].width);
    routine.results.push_back(i);
    rows.push_back({(values[i] = ByteBuffer(lanes() * size)).data(), size});
  }
  build().stepper().run({routine, {cycle_, 1, std::vector<Drive>(target_.inputs.size())}, rows, {}, {}});
  settled_ = std::move(values);
}

/// A long run takes narrow inputs on which all lanes agree, such as resets and enables, as constants. Wider
/// ones are data, and a kernel for each of their values would cost more than it saved.
std::vector<InputFeed> Session::feeds_for(const SessionRun& run) {
  constexpr uint32_t kWidestControl = 4;
  constexpr size_t kMostSpecialised = 16;
  std::vector<InputFeed> feeds(target_.inputs.size());
  for (const auto& [input, drive] : run.drives) {
    const auto* rows = std::get_if<Rows>(&drive);
    feeds[input].kind = rows == nullptr            ? InputFeed::Kind::Random
                        : rows->column->per_lane() ? InputFeed::Kind::PerLane
                                                   : InputFeed::Kind::Shared;
  }
  if (run.cycles < build_->long_run()) return feeds;

  std::vector<InputFeed> special = feeds;
  ByteBuffer values(lanes());
  for (size_t i = 0; i < feeds.size(); ++i) {
    const uint32_t width = target_.inputs[i].width;
    if (feeds[i].is_driven() || width > kWidestControl) continue;
    build().state().read({build_->input_variable(i)}, {0, lanes()}, {values.data(), 1});
    if (std::ranges::count(values, values[0]) == std::ssize(values))
      special[i] = {InputFeed::Kind::Constant, element_value(values.data(), 0, width)};
  }
  if (std::ranges::count(specialised_, special) != 0) return special;
  if (specialised_.size() == kMostSpecialised) return feeds;
  specialised_.push_back(special);
  return special;
}

}  // namespace verilane
