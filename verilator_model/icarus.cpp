// The Icarus harness: a test bench that runs one job in each process.
#include <fmt/format.h>

#include <chrono>

#include "support/diagnostic.h"
#include "support/text.h"
#include "support/tools.h"
#include "verilator_model/harness.h"
#include "verilator_model/source_links.h"
#include "verilator_model/wrapper.h"

namespace verilane {
namespace {

// Inputs are x until the first cycle, so a reset of either polarity that is asserted then has an edge.
// The design inherits the time scale unless it has its own, and each step outlasts its delays.
constexpr std::string_view kBench = R"(`timescale 1ns / 1ps
module verilane_bench;
  localparam STEP = 1000000;
{declarations}  reg load = 0;
  reg [31:0] job;
  wire stop;
  verilane_wrapper wrapper (.*);

  integer stimulus, rows, marker, status;
  reg [63:0] cycle = 0, cycles_left;
  reg [31:0] recorded;
  reg stopped = 0, verilane_ended = 0;

  task sample;
    begin
{write_row}      stopped = stop === 1'b1;
    end
  endtask

  initial begin
    status = $value$plusargs("verilane_job=%d", job);
    stimulus = $fopen($sformatf("verilane-%0d.stimulus", job), "rb");
    rows = $fopen($sformatf("verilane-%0d.rows", job), "wb");
    #STEP load = 1;
    #STEP marker = $fopen($sformatf("verilane-%0d.start", job), "w");
    $info("verilane starts");
    verilane_ended = 0;
    while (!stopped && $fscanf(stimulus, "%u%u", cycles_left, recorded) == 2) begin
{read_held}      while (!stopped && cycles_left != 0) begin
{read_varying}        #STEP {sample_before};
{raise}        #STEP {sample_after};
{lower}        #STEP cycle = cycle + 1;
        cycles_left = cycles_left - 1;
        stopped = stopped || verilane_ended && {heeds_ends};
      end
    end
    $fclose(rows);
    marker = $fopen($sformatf("verilane-%0d.end", job), "w");
    $fdisplay(marker, "%0d %0d", cycle, stopped);
    $fclose(marker);
    $finish_and_return(0);
  end
endmodule
)";

constexpr std::string_view kMarkedRead = R"(begin
          status = $fscanf(stimulus, "%u", marked_{0});
          for (int b = 0; b < {1}; b++)
            next_{0}[b] = marked_{0}[2*{1}+b] ? 1'bz : marked_{0}[{1}+b] ? 1'bx : marked_{0}[b];
          in_{0} = next_{0};
        end
)";

std::string bench_source(const ReferenceDesign& design) {
  std::string declarations, raise, lower, read_held, read_varying, write_row;
  for (size_t i = 0; i < design.clocking.clocks.size(); ++i) {
    declarations += fmt::format("  reg clock_{} = 0;\n", i);
    raise += fmt::format("        clock_{} = cycle % 64'd{} == 0;\n", i, design.clocking.clocks[i].period);
    lower += fmt::format("        clock_{} = 0;\n", i);
  }
  for (size_t i = 0; i < design.inputs.size(); ++i) {
    const uint32_t width = design.inputs[i].own_width();
    declarations += fmt::format("  reg [{1}:0] in_{0};\n  reg [31:0] varies_{0};\n", i, width - 1);
    std::string read = fmt::format("status = $fscanf(stimulus, \"%u\", in_{});\n", i);
    if (design.inputs[i].is_marked) {
      declarations +=
          fmt::format("  reg [{1}:0] marked_{0};\n  reg [{2}:0] next_{0};\n", i, 3 * width - 1, width - 1);
      read = fmt::format(kMarkedRead, i, width);
    }
    read_held += fmt::format("      status = $fscanf(stimulus, \"%u\", varies_{});\n", i);
    read_held += fmt::format("      if (!varies_{}) {}", i, read);
    read_varying += fmt::format("        if (varies_{}) {}", i, read);
  }
  const std::vector<Signal> observed = observed_signals(design);
  for (size_t i = 0; i < observed.size(); ++i) {
    const uint32_t width = observed[i].width;
    declarations += fmt::format("  wire [{}:0] out_{};\n", width - 1, i);
    write_row +=
        fmt::format("      if (recorded) $fwrite(rows, \"%z\", {}'(out_{}));\n", round_up(width, 64), i);
  }
  const bool before = design.clocking.sample == SamplePoint::BeforeEdge;
  return fmt::format(kBench, fmt::arg("declarations", declarations), fmt::arg("write_row", write_row),
                     fmt::arg("read_held", read_held), fmt::arg("read_varying", read_varying),
                     fmt::arg("heeds_ends", design.on_assertion ? 1 : 0), fmt::arg("raise", raise),
                     fmt::arg("lower", lower), fmt::arg("sample_before", before ? "sample" : ""),
                     fmt::arg("sample_after", before ? "" : "sample"));
}

/// A task that ends the simulation would leave a cycle unfinished, and its row unwritten. In the compiled
/// program, each becomes an `$error` that also tells the bench to stop.
std::string without_ending_tasks(std::string_view program) {
  const std::vector<std::string_view> lines = split(program, '\n');
  std::string_view flag;
  for (const std::string_view line : lines)
    if (line.find(" .var \"verilane_ended\"") != std::string_view::npos)
      flag = line.substr(0, line.find(' '));
  std::string result;
  for (const std::string_view line : lines) {
    const size_t open = trim(line).starts_with("%vpi_call") ? line.find('"') : std::string_view::npos;
    const std::string_view task = open == std::string_view::npos ? "" : split(line, '"')[1];
    if (task != "$finish" && task != "$stop" && task != "$fatal") {
      result += fmt::format("{}\n", line);
      continue;
    }
    result += fmt::format("{}\"$error\", \"verilane {} \"{}\n", line.substr(0, open), task,
                          line.substr(open + task.size() + 2));
    result += fmt::format("    %pushi/vec4 1, 0, 1;\n    %store/vec4 {}, 0, 1;\n", flag);
  }
  return result;
}

/// Icarus prints `ERROR: FILE:LINE: ...` and then `Time: T ...`, and runs on. The bench's own `$info` gives
/// the unit of T: it comes after two steps, and a cycle takes three.
void end_at_first_failure(const HarnessJob& job, std::string_view output,
                          const std::set<uint64_t>& initial_lines) {
  const std::vector<std::string_view> lines = split(output, '\n');
  uint64_t start = 0;
  std::optional<uint64_t> failed_in;
  std::string places;
  for (size_t i = 0; i + 1 < lines.size(); ++i) {
    const std::vector<std::string_view> stamp = split(trim(lines[i + 1]), ' ');
    if (stamp.size() < 2 || stamp[0] != "Time:") continue;
    const uint64_t time = parse_decimal(stamp[1]).value_or(0);
    if (start == 0 && lines[i].ends_with("verilane starts")) start = time;
    constexpr std::string_view kError = "ERROR: ";
    const size_t error = lines[i].find(kError);
    if (error == std::string_view::npos) continue;
    const std::string_view message = lines[i].substr(error + kError.size());
    const std::string_view place = message.substr(0, message.find(": "));
    if (start == 0 && !initial_lines.contains(parse_decimal(split(place, ':').back()).value_or(0))) continue;
    const uint64_t cycle = start == 0 ? 0 : (time - start) / (start / 2 * 3);
    if (failed_in.value_or(cycle) != cycle) break;
    failed_in = cycle;
    const bool finishes = message.substr(place.size()).starts_with(": verilane $finish");
    places += fmt::format("{}{}\n", finishes ? kFinishMark : "", place);
  }
  if (failed_in) write_file(job.file("end"), fmt::format("{} 1\n{}", *failed_in + 1, places));
}

class IcarusBackend final : public HarnessBackend {
 public:
  IcarusBackend(ReferenceDesign design, const Cache& cache)
      : HarnessBackend("Icarus", RowFormat::FourState, std::move(design), cache) {}

 private:
  [[nodiscard]] fs::path obtain_program() const override {
    const std::string source_text = read_source_text(design().sources, design().files_read);
    const std::string bench = bench_source(design()) + wrapper_source(design(), source_text);
    const std::vector<std::string> arguments = {
        iverilog_,
        "-g2012",
        design().on_assertion ? "-gassertions" : "-gno-assertions",
        "-grelative-include",
        "-gstrict-expr-width",  // Or an unsized number widens its expression.
        "-Y.sv",
        "-sverilane_bench",
        "-o../harness.vvp",
        "../bench.sv"};
    Digest key =
        source_digest(design().sources, source_text).add(bench).add_program(iverilog_).add_program(vvp_);
    for (const std::string& argument : arguments) key.add(argument);

    const fs::path entry = cache().obtain("icarus", key.hex(), [&](const fs::path& folder) {
      write_file(folder / "bench.sv", bench);
      fs::create_directory(folder / "scratch");
      // iverilog puts the paths of its temporary files in a shell command, unescaped.
      translate({arguments, folder / "scratch", {"TMP=.", "TMPDIR=.", "TEMP=."}});
      if (!fs::exists(folder / "harness.vvp"))
        throw environment_error("tool-failed", fmt::format("'{}' wrote no program", iverilog_.string()));
      write_file(folder / "harness.vvp", without_ending_tasks(read_file(folder / "harness.vvp")));
    });
    return entry / "harness.vvp";
  }

  [[nodiscard]] double simulate(const fs::path& program, std::span<const HarnessJob> jobs) const override {
    std::chrono::duration<double> total{};
    for (const HarnessJob& job : jobs) {
      const std::string output =
          run_harness({vvp_, "-n", program, fmt::format("+verilane_job={}", job.number), "-none"}, job);
      if (design().on_assertion) end_at_first_failure(job, output, design().initial_lines);
      // Verilog cannot read the time of day, but a file's date tells when loading was over.
      total += fs::file_time_type::clock::now() - fs::last_write_time(job.file("start"));
    }
    return total.count();
  }

  fs::path iverilog_ = require_tool(Tool::Iverilog);
  fs::path vvp_ = require_tool(Tool::Vvp);
};

}  // namespace

std::unique_ptr<Backend> make_icarus_backend(ReferenceDesign design, const Cache& cache) {
  return std::make_unique<IcarusBackend>(std::move(design), cache);
}

}  // namespace verilane
