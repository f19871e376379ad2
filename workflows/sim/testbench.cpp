#include "workflows/sim/testbench.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "codegen/frontend/design_arguments.h"
#include "codegen/frontend/other_simulators.h"
#include "codegen/frontend/read_program.h"
#include "codegen/passes/plain/bench_changes.h"
#include "codegen/passes/plain/make_plain.h"
#include "support/files.h"
#include "support/text.h"
#include "workflows/sim/foreign.h"

namespace verilane {
namespace {

/// Each is a thousand times the one before.
constexpr auto kTimeUnits = std::to_array<std::string_view>({"fs", "ps", "ns", "us", "ms", "s"});
constexpr int kFemtosecond = -15;

Testbench load_compiled(const DesignSources& given, const std::string& path) {
  const bool has_options = !given.top.empty() || !given.parameters.empty() || !given.defines.empty() ||
                           !given.undefines.empty() || !given.include_dirs.empty() ||
                           !given.library_dirs.empty() || !given.reader_arguments.empty();
  if (given.files.size() > 1 || has_options)
    throw input_error("bad-option", "", "Verilog sources and their options cannot go with a compiled design",
                      "give sources, parameters and defines to verilane compile --for sim");
  Testbench bench{.plusargs = given.plusargs};
  StoredDesign design = parse_vlane(read_file(path), path);
  require_reading(design, program::Reading::Sim, path);
  auto& stored = std::get<StoredProgram>(design);
  bench.program = std::move(stored.program);
  bench.files = std::move(stored.files);
  bench.plusargs.insert(bench.plusargs.end(), stored.plusargs.begin(), stored.plusargs.end());
  return bench;
}

Testbench read_sources(const DesignSources& sources, CoverKinds kinds) {
  SourceProgram read =
      read_program(kinds.has_code() ? with_lines_marked(sources) : sources, program::Reading::Sim);
  return {std::move(read.program),  sources.plusargs,           {},
          std::move(read.warnings), std::move(read.files_read), sources};
}

}  // namespace

Testbench Testbench::open(std::span<const std::string> arguments, bool has_four_states, CoverKinds kinds) {
  const DesignArguments given = read_design_arguments(arguments);
  const std::vector<fs::path>& files = given.sources.files;
  const auto compiled = std::ranges::find_if(
      files, [](const fs::path& file) { return to_lower(file.native()).ends_with(".vlane"); });
  Testbench bench =
      compiled == files.end() ? read_sources(given.sources, kinds) : load_compiled(given.sources, *compiled);
  bench.foreign = given.foreign;
  std::ranges::move(remarks_on(given, bench.files_read, ForeignCode(bench).imports_c()),
                    std::back_inserter(bench.warnings));
  bench.kinds = kinds;
  program::choose_marks(bench.program, kinds);
  if (has_four_states) {
    bench.four_state = std::make_shared<program::Program>(bench.program);
    bench.counters = bench.make_plain(bench.program, {}).second;
  } else {
    bench.program = program::make_plain(std::move(bench.program), bench.warnings);
    bench.counters = program::add_counters(bench.program, kinds);
  }
  return bench;
}

std::pair<program::FourStates, program::Counters> Testbench::make_plain(
    program::Program& copy, program::FourStateOptions options) const {
  options.shows_all |= kinds.has(CoverKind::Toggle);
  program::FourStates states = make_plain_in_four_states(copy, options);
  return {std::move(states), add_counters(copy, kinds)};
}

void Testbench::start_at_random() {
  if (four_state)
    throw input_error("conflicting-options", "", "in four states, registers start at x, not at random");
  program::start_at_random(program);
  is_altered = true;
}

bool Testbench::runs_itself() const {
  using program::Code;
  return std::ranges::any_of(program.routines, [](const program::Routine& routine) {
    return std::ranges::any_of(routine.code, [&](const program::Instruction& step) {
      return routine.kind == program::Routine::Kind::Initial
                 ? step.code == Code::Wait || step.code == Code::Call || step.code == Code::Print ||
                       step.code == Code::Finish
                 : step.code == Code::After;
    });
  });
}

std::string Testbench::name() const {
  const auto top = std::ranges::find(program.scopes, program::Scope::Kind::Instance, &program::Scope::kind);
  return top == program.scopes.end() ? "" : top->name;
}

std::string time_text(uint64_t ticks, int precision) {
  if (ticks == 0) return "time 0";
  std::string digits = std::to_string(ticks) + std::string(precision - kFemtosecond, '0');
  const size_t unit = std::min((digits.size() - 1) / 3, kTimeUnits.size() - 1);
  digits.insert(digits.size() - unit * 3, ".");
  digits.resize(digits.find_last_not_of('0') + 1);
  if (digits.ends_with('.')) digits.pop_back();
  return fmt::format("{} {}", digits, kTimeUnits.at(unit));
}

uint64_t Testbench::ticks_in(std::string_view time, const std::string& option) const {
  const size_t end = std::min(time.find_first_not_of("0123456789._"), time.size());
  const auto unit = std::ranges::find(kTimeUnits, trim(time.substr(end)));
  std::string digits(time.substr(0, end));
  std::erase(digits, '_');
  const size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  if (unit == kTimeUnits.end() || digits.empty() || digits.find('.') != std::string::npos)
    throw input_error("bad-option", option, fmt::format("'{}' is not a time", time),
                      "write a number and one of s, ms, us, ns, ps and fs, as in 10ms");
  const int64_t whole =
      static_cast<int64_t>(point) + kFemtosecond + 3 * (unit - kTimeUnits.begin()) - program.precision;
  digits.resize(std::max<int64_t>(whole, 0), '0');
  return parse_decimal('0' + digits).value_or(UINT64_MAX);
}

std::string tick_text(int precision) {
  std::string text = time_text(1, precision);
  std::erase(text, ' ');
  return text;
}

}  // namespace verilane
