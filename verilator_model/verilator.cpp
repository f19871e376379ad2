// The Verilator harness. It is also the baseline for every speed figure, so it is tuned as a user would.
#include <fmt/format.h>

#include "support/text.h"
#include "verilator_model/harness.h"
#include "verilator_model/source_links.h"
#include "verilator_model/verilator_compile.h"
#include "verilator_model/wrapper.h"

namespace verilane {

std::string_view harness_text(std::string_view name);

namespace {

constexpr std::string_view kOptions =
    "--cc -O3 --x-assign 0 --x-initial 0 --output-split-cfuncs 500 --no-timing --timescale 1ns/1ps "
    "--relative-includes --max-num-width 16777216 -Wno-fatal -Wno-lint -Wno-style -Wno-BLKANDNBLK "
    "-Wno-ENUMVALUE --top-module verilane_wrapper --prefix Vharness --Mdir . ../wrapper.sv";
/// Distributions' releases know only some of these.
constexpr std::array kNewerOptions = {"--no-assert-case", "--unroll-limit 1000000", "--public-ignore"};

/// Lets the harness act between the steps of the first evaluation; see Lane::power_up.
constexpr std::string_view kInitialHook = R"(module verilane_hook;
  initial $c("void verilane_initial(); verilane_initial();");
endmodule
bind verilane_wrapper verilane_hook hook ();
)";

constexpr std::string_view kPorts = R"(#include <functional>

#include "Vharness.h"

namespace harness {{
using Top = Vharness;
constexpr size_t kInputs = {inputs};
constexpr bool kHasClock = {has_clock}, kRiseOnly = {rise_only}, kSampleBeforeEdge = {before}, kHasStop = {has_stop};
constexpr bool kAsserts = {asserts};
inline std::function<void()> on_initial;

template <class Visit>
void each_input(Top& top, Visit visit) {{
{each_input}}}
template <class Visit>
void each_output(Top& top, Visit visit) {{
{each_output}}}
inline void raise_clocks(Top& top, uint64_t cycle) {{
{raise}}}
inline void lower_clocks(Top& top) {{
{lower}}}
}}  // namespace harness

void verilane_initial() {{ harness::on_initial(); }}
)";

std::string main_source(const ReferenceDesign& design) {
  std::string each_input, each_output, raise, lower;
  for (size_t i = 0; i < design.inputs.size(); ++i)
    each_input += fmt::format("  visit({0}, top.in_{0});\n", i);
  for (size_t i = 0; i < design.outputs.size() + design.watched.size(); ++i)
    each_output += fmt::format("  visit(top.out_{});\n", i);
  const Clocking& clocking = design.clocking;
  for (size_t i = 0; i < clocking.clocks.size(); ++i) {
    raise += fmt::format("  top.clock_{} = cycle % {}u == 0;\n", i, clocking.clocks[i].period);
    lower += fmt::format("  top.clock_{} = 0;\n", i);
  }
  return fmt::format(kPorts, fmt::arg("inputs", design.inputs.size()),
                     fmt::arg("has_clock", !clocking.clocks.empty()), fmt::arg("rise_only", design.rise_only),
                     fmt::arg("before", clocking.sample == SamplePoint::BeforeEdge),
                     fmt::arg("has_stop", !design.stop.empty()),
                     fmt::arg("asserts", design.on_assertion != nullptr), fmt::arg("each_input", each_input),
                     fmt::arg("each_output", each_output), fmt::arg("raise", raise), fmt::arg("lower", lower))
      .append(harness_text("verilator_main.h"));
}

/// Verilator 5.052 loses the value of a register that is first used as a task's `inout` argument. The
/// option that avoids this costs speed, so it is kept for sources that may have such a task.
bool may_have_inout_task(std::string_view text) {
  constexpr std::string_view kEnd = "endtask";
  for (size_t end = 0; (end = text.find(kEnd)) != std::string_view::npos;
       text.remove_prefix(end + kEnd.size()))
    if (text.find("inout", text.find("task")) < end) return true;
  return false;
}

void add_newer_options(std::vector<std::string>& options) {
  for (const std::string_view option : kNewerOptions) {
    const std::vector<std::string_view> words = split(option, ' ');
    std::vector<std::string> trial(words.begin(), words.end());
    trial.emplace_back("--version");
    if (run_process(verilator_command(trial, {})).status == 0)
      options.insert(options.end(), words.begin(), words.end());
  }
}

class VerilatorBackend final : public HarnessBackend {
 public:
  VerilatorBackend(ReferenceDesign design, const Cache& cache)
      : HarnessBackend("Verilator", RowFormat::TwoState, std::move(design), cache) {
    add_toolchain(toolchain_);
  }

 private:
  [[nodiscard]] fs::path obtain_program() const override {
    const std::string source_text = read_source_text(design().sources, design().files_read);
    const std::string wrapper = wrapper_source(design(), source_text).append(kInitialHook);
    const std::string main = main_source(design());
    const std::vector<std::string_view> words = split(kOptions, ' ');
    std::vector<std::string> options(words.begin(), words.end());
    options.insert(options.begin(), design().on_assertion ? "--assert" : "--no-assert");
    if (may_have_inout_task(source_text)) options.emplace_back("-fno-localize");
    Digest key = source_digest(design().sources, source_text).add(wrapper).add(main).add(toolchain_.hex());
    for (const std::string& option : options) key.add(option);

    const fs::path entry = cache().obtain("verilator", key.hex(), [&](const fs::path& folder) {
      write_file(folder / "wrapper.sv", wrapper);
      fs::create_directory(folder / "scratch");
      add_newer_options(options);
      translate(verilator_command(options, folder / "scratch"));
      compile_model(folder / "scratch", main, folder / "harness", cache());
    });
    return entry / "harness";
  }

  [[nodiscard]] double simulate(const fs::path& program, std::span<const HarnessJob> jobs) const override {
    run_harness({program, std::to_string(jobs.size())}, jobs.back());
    return std::stod(read_file(jobs.back().folder / "verilane.seconds"));
  }

  Digest toolchain_;
};

}  // namespace

std::unique_ptr<Backend> make_verilator_backend(ReferenceDesign design, const Cache& cache) {
  return std::make_unique<VerilatorBackend>(std::move(design), cache);
}

}  // namespace verilane
