// libFuzzer's entry to the parser that $VERILANE_PARSER names. An input must be read, or refused as bad
// input.
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "codegen/frontend/design_arguments.h"
#include "codegen/frontend/file_list.h"
#include "codegen/ir/graph/interpreter.h"
#include "codegen/ir/graph/text.h"
#include "codegen/ir/interpret/files.h"
#include "codegen/ir/program/foreign.h"
#include "codegen/ir/vlane_file.h"
#include "codegen/passes/word/lower_clocks.h"
#include "codegen/passes/word/rewrite.h"
#include "sim/stimulus/build_stimulus.h"
#include "support/digest.h"
#include "support/text.h"
#include "workflows/coverage/coverage.h"
#include "workflows/model/signals.h"
#include "workflows/session/lane_states.h"
#include "workflows/shards/join_files.h"
#include "workflows/shards/record.h"
#include "workflows/sim/test_list.h"

namespace verilane {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

const TempDir& scratch() {
  static const TempDir folder;
  return folder;
}

/// A pipe is read into the heap, where ASan sees a read past the end; in a mapped file it would not.
std::string as_pipe(std::string_view bytes, const char* name) {
  constexpr int kDescriptor = 100;
  std::array<int, 2> ends{};
  require(pipe(ends.data()) == 0 && write(ends[1], bytes.data(), bytes.size()) == std::ssize(bytes));
  require(dup2(ends[0], kDescriptor) == kDescriptor && close(ends[0]) == 0 && close(ends[1]) == 0);
  const fs::path path = scratch() / name;
  if (!fs::is_symlink(path)) fs::create_symlink(fmt::format("/dev/fd/{}", kDescriptor), path);
  return path;
}

const Graph& netlist() {
  static const Graph graph = parse_graph(R"(graph "ports"
    input "en" 1
    input "a" 8
    input "wide" 70
    %0 = input 8 1
    memory "ram" 32x64 from 0
    memory "odd" 72x5 from 3
    output "q" 8 = %0)",
                                         "ports");
  return graph;
}

/// Also reads the ends of each segment, as a back end would.
void read_stimulus(const StimulusOptions& options) {
  const std::vector<Signal>& inputs = netlist().inputs;
  const Stimulus stimulus =
      build_stimulus(options, {inputs, netlist().outputs, {{"clk"}}, netlist().memories});
  ByteBuffer buffer;
  for (const Segment& segment : stimulus.segments) {
    const uint64_t count = std::min<uint64_t>(segment.cycles, 16);
    for (size_t i = 0; i < inputs.size(); ++i)
      for (const uint64_t offset : {uint64_t{0}, segment.cycles - count}) {
        const std::byte* elements =
            read_drive(segment, i, inputs[i].width, stimulus.lanes - 1, offset, count, buffer);
        static_cast<void>(element_value(elements, count - 1, inputs[i].width));
      }
  }
}

void read_image(std::string_view bytes) {
  const char* name = bytes.size() % 8 == 7 ? "image.bin" : "image.hex";
  read_stimulus({.loads = {(bytes.size() % 2 == 0 ? "ram=" : "odd=") + as_pipe(bytes, name)}, .cycles = 1});
}

void read_array(std::string_view bytes) {
  const char* port = bytes.size() % 16 == 0 ? "wide=" : "a=";
  read_stimulus({.phases = {port + as_pipe(bytes, "in.npy")}});
}

/// A checksum would stop nearly every mutation, so an input that begins with an empty line is given its own.
std::string with_header(std::string_view mark, std::string_view bytes, int version = 1) {
  return bytes.starts_with('\n') ? fmt::format("{} {} {}{}", mark, version, checksum_of(bytes), bytes)
                                 : std::string(bytes);
}

/// What the verifier accepts must also lower and run.
void read_vlane(std::string_view bytes) {
  const StoredDesign design = parse_vlane(with_header("vlane", bytes), "in.vlane");
  if (!std::holds_alternative<Graph>(design)) return;
  const auto& graph = std::get<Graph>(design);
  require(vlane_text(std::get<Graph>(parse_vlane(vlane_text(graph), "again.vlane"))) == vlane_text(graph));
  for (const Node& node : graph.nodes)
    if (node.width * node.copies > 4096) return;  // Sound, but slow.
  const Graph lowered = sweep(lower_clocks(graph, {parse_clocks(graph, {})}), KeepEdges::Yes);
  std::vector<Bits> inputs;
  for (const Signal& input : lowered.inputs) inputs.push_back(Bits::ones(input.width));
  Interpreter(lowered).step(inputs);
}

void read_record(std::string_view bytes) {
  const std::string text = record_text(parse_record(with_header("verilane-shard", bytes), "in.shard"));
  require(record_text(parse_record(text, "again.shard")) == text);
}

void read_program(std::string_view bytes) {
  const StoredDesign design = parse_vlane(with_header("vlane", bytes, 2), "in.vlane");
  if (!std::holds_alternative<StoredProgram>(design)) return;
  const std::string text = vlane_text(std::get<StoredProgram>(design));
  require(vlane_text(std::get<StoredProgram>(parse_vlane(text, "again.vlane"))) == text);
}

/// Other lists could be any file of this machine, so none is followed.
void read_list(std::string_view bytes) {
  for (const ListDialect dialect : {ListDialect::Icarus, ListDialect::Verilator}) {
    std::vector<std::string> words;
    for (const auto& [text, where] : read_file_list(bytes, "in.f", dialect))
      if (!text.starts_with("-f") && !text.starts_with("-F") && !text.starts_with("-c"))
        words.push_back(text);
    static_cast<void>(read_design_arguments(words));
  }
}

void read_memory_file(std::string_view bytes) {
  program::Host host;
  static_cast<void>(
      program::read_image(host, {.name = as_pipe(bytes, "in.mem"),
                                 .digit_bits = bytes.size() % 2 == 0 ? 4U : 1U,
                                 .word_bits = 72,
                                 .lowest = -2,
                                 .highest = 40,
                                 .digits = static_cast<program::Digits>(bytes.size() / 2 % 4)}));
}

/// The first line is a format, and the rest is what it scans.
void use_format(std::string_view bytes) {
  const std::string_view format = bytes.substr(0, bytes.find('\n'));
  const program::TimeFormat time_format;
  const program::TextContext context{"tb", 0, time_format};
  const Bits wide = Bits::ones(70);
  const Bits real(64, 0x4009'21fb'5444'2d18);
  std::string text;
  format_text(text, format,
              std::array{program::FormatArgument('s', wide), program::FormatArgument('r', real),
                         program::FormatArgument("text")},
              context);
  static_cast<void>(program::scan_plusarg(std::array{std::string(bytes.substr(format.size()))}, format));
  for (const std::string& token : program::scan(bytes.substr(format.size()), format, context)) {
    static_cast<void>(program::bits_of_token(token, 70));
    static_cast<void>(program::real_of_token(token));
  }
}

void read_snapshot(std::string_view bytes) {
  const std::string text = fmt::format("vlsnap {} {}\n{}", 1 + bytes.size() % 2, checksum_of(bytes), bytes);
  static_cast<void>(LaneStates::load(as_pipe(text, "in.snapshot")));
}

void join_arrays(std::string_view bytes) {
  write_file(scratch() / "part.npz", bytes);
  const fs::path other = VERILANE_SOURCE_DIR "/tests/parsers/seeds/join/part.npz";
  join_npz(std::array{scratch() / "part.npz", other}, "/dev/null");
}

/// The page is left out, since it would read whatever file a point names.
void read_coverage(std::string_view bytes) {
  const Coverage coverage = read_coverage_data(std::array{as_pipe(bytes, "in.dat")});
  write_coverage(coverage, {.files = {"/dev/null"}, .lcov = "/dev/null"}, "top", {});
}

void read_exclusions(std::string_view bytes) {
  const std::string points = VERILANE_SOURCE_DIR "/tests/parsers/seeds/coverage/points.txt";
  read_coverage_data(std::array{points}).exclude(as_pipe(bytes, "in.vlt"));
}

void parse(std::string_view parser, std::string_view bytes) {
  if (parser == "csv" || parser == "vcd" || parser == "npz")
    return read_stimulus({.phases = {as_pipe(bytes, fmt::format("in.{}", parser).c_str())}});
  if (parser == "npy") return read_array(bytes);
  if (parser == "image") return read_image(bytes);
  if (parser == "vlane") return read_vlane(bytes);
  if (parser == "program") return read_program(bytes);
  if (parser == "list") return read_list(bytes);
  if (parser == "readmem") return read_memory_file(bytes);
  if (parser == "format") return use_format(bytes);
  if (parser == "import") return void(program::parse_declaration(bytes));
  if (parser == "tests") return void(read_tests(as_pipe(bytes, "tests")));
  if (parser == "snapshot") return read_snapshot(bytes);
  if (parser == "record") return read_record(bytes);
  if (parser == "coverage") return read_coverage(bytes);
  if (parser == "exclusions") return read_exclusions(bytes);
  if (parser == "join") return join_arrays(bytes);
  require(parser == "condition" && !parse_condition(netlist(), bytes, "--until").empty());
}

}  // namespace
}  // namespace verilane

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const char* const parser = std::getenv("VERILANE_PARSER");
  try {
    verilane::parse(parser != nullptr ? parser : "csv", {data, size});
  } catch (const verilane::Error& error) {
    if (error.fault() != verilane::Fault::Input) throw;
  }
  return 0;
}
