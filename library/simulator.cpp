// Checks and converts what users pass, and leaves the work to a session.
#include <fmt/core.h>

#include <atomic>

#include "library/elements.h"
#include "sim/stimulus/random.h"
#include "sim/stimulus/stimulus_files.h"
#include "sim/stimulus/value_text.h"
#include "support/text.h"
#include "workflows/session/session.h"

namespace verilane {
namespace {

SessionOptions session_options(const SimulatorOptions& options) {
  SessionOptions session{
      .lanes = options.lanes,
      .backend = parse_backend(options.backend),
      .clocks = options.clocks,
      .sample = static_cast<SamplePoint>(choice_of("sample", options.sample, "after-edge|before-edge")),
      .watches = options.watch,
      .unobserved = static_cast<Unobserved>(choice_of("keep", options.keep, "observed|all")),
      .engine = {.cache = Cache()},
      .checkpoint = options.checkpoint};
  if (choice_of("init", options.init, "zero|random") == 1) session.init_seed = options.seed;
  session.engine.form = static_cast<KernelForm>(choice_of("kernels", options.kernels, kKernelFormNames));
  session.engine.device = options.device;
  if (options.threads != 0) session.engine.threads = options.threads;
  return session;
}

/// Whether elements with `axes` axes for each lane have one for the lanes too.
bool has_lane_axis(const Elements& elements, size_t axes, uint64_t lanes, std::string_view name,
                   const std::string& wanted) {
  if (elements.shape.size() == axes) return false;
  if (elements.shape.size() == axes + 1 && elements.shape[0] == lanes) return true;
  throw bad_shape(name, elements.shape, fmt::format(fmt::runtime(wanted), lanes));
}

MemoryPart part_of(const Session& session, std::string_view name, uint64_t first,
                   std::optional<uint64_t> count) {
  const Memory& memory = require_memory(session.target(), name, "");
  if (first > memory.depth || count > memory.depth - first)
    throw input_error("bad-shape", "",
                      fmt::format("'{}' has words 0 to {}, and {} from word {} would not fit", memory.name,
                                  memory.depth - 1, count.value_or(1), first));
  return {static_cast<uint32_t>(&memory - session.target().memories.data()), static_cast<uint32_t>(first),
          static_cast<uint32_t>(count.value_or(memory.depth - first))};
}

/// Lays each lane's image over the words that it has now, since images need not cover the same ones.
void load_images(Session& session, const MemoryPart& whole, const std::vector<Image>& images) {
  const uint32_t width = session.target().memories[whole.memory].width;
  const auto lay = [&](const ImagePiece& piece, std::byte* elements) {
    for (uint64_t word = 0; word < piece.words.width() / width; ++word)
      store_element(elements + word * element_bytes(width), piece.words.extract(word * width, width));
  };
  if (images.size() == 1) {
    for (const ImagePiece& piece : images[0]) {
      const MemoryPart part{whole.memory, piece.first_word,
                            static_cast<uint32_t>(piece.words.width() / width)};
      ByteBuffer elements(part.words * element_bytes(width));
      lay(piece, elements.data());
      session.write(part, {elements.data()});
    }
    return;
  }
  uint32_t first = whole.words;
  uint32_t end = 0;
  for (const Image& image : images) {
    if (image.empty()) continue;
    first = std::min(first, image.front().first_word);
    end = std::max<uint32_t>(end, image.back().first_word + image.back().words.width() / width);
  }
  if (first >= end) return;
  const Results words(width, {session.lanes(), end - first});
  session.read(MemoryPart{whole.memory, first, end - first}, words.target);
  for (size_t lane = 0; lane < images.size(); ++lane)
    for (const ImagePiece& piece : images[lane])
      lay(piece, words.target[lane] + (piece.first_word - first) * element_bytes(width));
  session.write(MemoryPart{whole.memory, first, end - first}, {words.target.data, words.target.pitch});
}

SessionRun drives_for(const Session& session, const RunRequest& request, uint64_t seed) {
  SessionRun run{.until = request.until};
  const auto drive_of = [&](const std::string& name) -> std::pair<const Signal&, Drive&> {
    const size_t input = require_input(session.target(), name, "");
    const auto [entry, is_new] = run.drives.try_emplace(input);
    if (!is_new)
      throw input_error("conflicting-options", "", fmt::format("{} is driven twice", excerpt(name)));
    return {session.target().inputs[input], entry->second};
  };
  std::optional<uint64_t> cycles = request.cycles;
  for (const auto& [name, array] : request.inputs) {
    const auto [input, drive] = drive_of(name);
    const Elements elements = to_elements(array, input.width, name);
    const bool per_lane = has_lane_axis(elements, 1, session.lanes(), name, "(cycles) or ({}, cycles)");
    const uint64_t rows = elements.shape.back();
    if (request.cycles ? rows < *cycles : rows != cycles.value_or(rows))
      throw bad_shape(name, elements.shape, fmt::format("{} cycles", *cycles));
    cycles = cycles.value_or(rows);
    drive = Rows{make_array_column(input.width, per_lane ? session.lanes() : 1, rows, elements.data)};
  }
  for (const std::string& name : request.random) {
    const auto [input, drive] = drive_of(name);
    drive = Random{random_key(seed, input.name), RandomShape::uniform(input.width)};
  }
  if (!cycles)
    throw input_error("no-cycles", "", "there are no cycles to run", "give cycles, or an array in inputs");
  run.cycles = *cycles;
  return run;
}

}  // namespace

class Simulator::Internals {
 public:
  Internals(const Design& design, const SimulatorOptions& options)
      : session(design, session_options(options)), seed(options.seed) {}

  /// Holds the session for one call. Waiting would deadlock a checkpoint that called back.
  [[nodiscard]] auto claim() {
    if (is_busy_.exchange(true))
      throw input_error("simulator-busy", "", "this simulator is in the middle of another call",
                        "give each thread a simulator of its own");
    const auto release = [this](Session*) { is_busy_ = false; };
    return std::unique_ptr<Session, decltype(release)>(&session, release);
  }

  Session session;
  const uint64_t seed;

 private:
  std::atomic<bool> is_busy_ = false;
};

Simulator::Simulator(const CompiledDesign& design, const SimulatorOptions& options)
    : internals_(std::make_unique<Internals>(*design.design_, options)) {}
Simulator::Simulator(Simulator&& other) noexcept = default;
Simulator& Simulator::operator=(Simulator&& other) noexcept = default;
Simulator::~Simulator() = default;

uint64_t Simulator::lanes() const { return internals_->session.lanes(); }
std::string Simulator::backend() const { return std::string(backend_name(internals_->session.backend())); }
uint64_t Simulator::cycle() const { return internals_->session.cycle(); }

SignalInfo Simulator::signal(std::string_view name) const {
  const Signal& signal = internals_->session.signal(name);
  return {signal.name, signal.width, signal.is_signed};
}

MemoryInfo Simulator::memory(std::string_view name) const {
  const Memory& memory = require_memory(internals_->session.target(), name, "");
  return {memory.name, memory.width, memory.depth, memory.first_index};
}

void Simulator::set(std::string_view name, const Array& values) {
  const auto session = internals_->claim();
  const Signal& signal = session->signal(name);
  const Elements elements = to_elements(values, signal.width, name);
  const bool per_lane = has_lane_axis(elements, 0, lanes(), name, "one value, or ({})");
  session->write(signal, {elements.data.get(), per_lane ? element_bytes(signal.width) : 0});
}

Array Simulator::get(std::string_view name) {
  const auto session = internals_->claim();
  const Signal& signal = session->signal(name);
  const Results values(signal.width, {lanes()});
  session->read(signal, values.target);
  return values.array;
}

void Simulator::set_memory(std::string_view name, const Array& words, uint64_t first) {
  const auto session = internals_->claim();
  const uint32_t width = memory(name).width;
  const Elements elements = to_elements(words, width, name);
  const bool per_lane = has_lane_axis(elements, 1, lanes(), name, "(words) or ({}, words)");
  const MemoryPart part = part_of(*session, name, first, elements.shape.back());
  if (part.words != 0)
    session->write(part, {elements.data.get(), per_lane ? part.words * element_bytes(width) : 0});
}

Array Simulator::get_memory(std::string_view name, uint64_t first, std::optional<uint64_t> count) {
  const auto session = internals_->claim();
  const MemoryPart part = part_of(*session, name, first, count);
  const Results words(memory(name).width, {lanes(), part.words});
  if (part.words != 0) session->read(part, words.target);
  return words.array;
}

void Simulator::load_memory(std::string_view name, const std::filesystem::path& file) {
  const auto session = internals_->claim();
  const MemoryPart whole = part_of(*session, name, 0, {});
  const LoadedFiles files = read_load(fmt::format("{}={}", name, file.string()), session->target());
  if (files.per_lane && files.loads[0].images.size() != lanes())
    throw input_error(
        "lane-count-mismatch", file.string(),
        fmt::format("this matches {} files, and there are {} lanes", files.loads[0].images.size(), lanes()));
  load_images(*session, whole, files.loads[0].images);
}

void Simulator::step(uint64_t cycles) { internals_->claim()->run({.cycles = cycles}); }

Trace Simulator::run(const RunRequest& request) {
  const auto session = internals_->claim();
  SessionRun run = drives_for(*session, request, internals_->seed);
  Trace trace;
  for (const std::string& name : request.record) {
    if (trace.signals.contains(name)) continue;
    const Results rows(session->signal(name).width, {lanes(), run.cycles});
    trace.signals.emplace(name, rows.array);
    run.records.emplace_back(name, rows.target);
  }
  trace.stopped_after = session->run(run);
  return trace;
}

Array Simulator::run_until(const std::string& condition, uint64_t most_cycles) {
  if (condition.empty()) throw input_error("bad-condition", "until", "the condition is empty");
  return run({.cycles = most_cycles, .until = condition}).stopped_after;
}

std::vector<Failure> Simulator::failures() {
  std::vector<Failure> failures;
  for (auto& [check, lanes] : internals_->claim()->broken_checks())
    failures.push_back({check.name, check.where, check.verdict == Verdict::Discarded, std::move(lanes)});
  return failures;
}

Snapshot Simulator::snapshot(std::optional<uint64_t> lane) {
  if (lane >= lanes())
    throw input_error("bad-option", "lane", fmt::format("the last lane is {}, not {}", lanes() - 1, *lane),
                      "lanes count from 0");
  return Snapshot(internals_->claim()->take(lane ? LaneRange{*lane, 1} : LaneRange{0, lanes()}));
}

void Simulator::restore(const Snapshot& snapshot) { internals_->claim()->restore(*snapshot.states_); }
void Simulator::broadcast(uint64_t lane) { restore(snapshot(lane)); }

Snapshot::Snapshot(LaneStates states) : states_(std::make_shared<LaneStates>(std::move(states))) {}
Snapshot Snapshot::load(const std::filesystem::path& path) { return Snapshot(LaneStates::load(path)); }
void Snapshot::save(const std::filesystem::path& path) const { states_->save(path); }
uint64_t Snapshot::lanes() const { return states_->lanes; }
uint64_t Snapshot::cycle() const { return states_->cycle; }

}  // namespace verilane
