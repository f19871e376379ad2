#include "native/cpu.h"

#include <fmt/core.h>

#include "engine/tuning.h"
#include "support/diagnostic.h"
#include "support/process.h"
#include "support/shared_library.h"
#include "support/tools.h"

namespace verilane::native {
namespace {

/// Never -march=native: a kernel must run wherever `supports` says so, even from a shared cache.
std::vector<std::string> flags_for(Isa isa, const Tuning& tuning, Lines lines) {
  std::vector<std::string> flags = {"-std=c++17",      "-ftree-vectorize",    "-fPIC",           "-shared",
                                    "-pipe",           "-fvisibility=hidden", "-fno-exceptions", "-fno-rtti",
                                    "-Wl,--as-needed", "-ffp-contract=off"};
  flags.insert(flags.end(),
               {fmt::format("-O{}", tuning.optimisation), lines == Lines::Kernel ? "-g1" : "-g0"});
  if (isa != Isa::Portable) flags.insert(flags.end(), {"-mavx2", "-mbmi2", "-mpopcnt"});
  if (isa == Isa::Avx512) flags.insert(flags.end(), {"-mavx512f", "-mavx512bw", "-mavx512vl", "-mavx512dq"});
  return flags;
}

class Cpu final : public HostProcessor {
 public:
  Cpu(Isa isa, EngineOptions options)
      : HostProcessor(options.threads), isa_(isa), options_(std::move(options)) {}

  [[nodiscard]] std::optional<Target> target() const override {
    return tuned(Target::of(isa_), options_.tuning);
  }

  void load(std::span<const Kernel> kernels) override {
    using Entry = void(const vl::Launch*);
    const bool is_array = kernels[0].launch.frame_lanes == 1;
    const bool is_assembly = kernels[0].launch.frame_lanes > kWordFrameLanes && isa_ != Isa::Portable;
    const Toolchain compiler =
        toolchain(isa_, options_.tuning.value_or(Tuning()), is_assembly ? Lines::Verilog : Lines::Kernel);
    for (const fs::path& path : compiled_kernels(kernels, compiler, options_)) {
      const SharedLibrary& library = libraries_.emplace_back(path);
      add_kernel({is_array ? library.function<Entry>("vl_setup") : nullptr, library.function<Entry>("vl_run"),
                  nullptr});
    }
  }

 private:
  Isa isa_;
  EngineOptions options_;
  std::vector<SharedLibrary> libraries_;
};

}  // namespace

#ifdef __x86_64__
std::vector<Isa> compilable_isas() { return {Isa::Portable, Isa::Avx2, Isa::Avx512}; }

bool supports(Isa isa) {
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
  return isa == Isa::Portable || (isa == Isa::Avx2 && avx2) || (isa == Isa::Avx512 && avx2 && avx512);
}
#else
std::vector<Isa> compilable_isas() { return {Isa::Portable}; }
bool supports(Isa isa) { return isa == Isa::Portable; }
#endif

Isa best_isa() {
  return supports(Isa::Avx512) ? Isa::Avx512 : supports(Isa::Avx2) ? Isa::Avx2 : Isa::Portable;
}

Toolchain toolchain(Isa isa, const Tuning& tuning, Lines lines) {
  const auto compiler = [chosen = tuning.compiler] {
    return chosen.empty() ? require_tool(Tool::Cxx) : chosen;
  };
  const std::vector<std::string> flags = flags_for(isa, tuning, lines);
  const auto identify = [=](Digest& key) {
    key.add_program(compiler());
    for (const std::string& flag : flags) key.add(flag);
  };
  const auto compile = [=](const fs::path& source, const fs::path& binary) {
    Command command{flags, source.parent_path(), {kTemporariesHere}};
    command.arguments.insert(command.arguments.begin(), compiler());
    // The folder is about to be renamed; profilers find the source beside the library.
    command.arguments.push_back(fmt::format("-fdebug-prefix-map={}=.", source.parent_path().string()));
    // Clang's own assembler writes a line table that nothing points to.
    if (lines == Lines::Verilog && compiler().filename().string().starts_with("clang"))
      command.arguments.emplace_back("-fno-integrated-as");
    command.arguments.insert(command.arguments.end(), {source.filename(), "-o", binary});
    const ProcessResult result = run_process(command);
    check_resources("the C++ compiler", result);
    if (result.status != 0 || !fs::exists(binary))
      throw environment_error("compiler-failed",
                              fmt::format("'{}' failed on a kernel, with {}", command.arguments[0],
                                          describe_status(result.status)),
                              "set VERILANE_CXX to a working g++ or clang++", result.output.substr(0, 4000));
  };
  return {std::string(isa_name(isa)), ".cpp", identify, compile};
}

std::unique_ptr<Processor> make_processor(Isa isa, const EngineOptions& options) {
  return std::make_unique<Cpu>(isa, options);
}

}  // namespace verilane::native
