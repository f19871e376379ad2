#include "verilator_model/verilator_compile.h"

#include <fmt/core.h>

#include <cstdlib>
#include <set>

#include "support/diagnostic.h"
#include "support/text.h"
#include "support/threads.h"
#include "support/tools.h"

namespace verilane {
namespace {

constexpr std::string_view kCommonOptions =
    "-std=gnu++20 -w -pthread -fcf-protection=none -DVERILATOR=1 -DVL_TIME_CONTEXT -DVL_USER_FATAL "
    "-DVL_USER_FINISH -DVL_USER_STOP";
constexpr std::string_view kFastOptions = "-O3 -march=native";
constexpr std::string_view kSlowOptions = "-O0";
constexpr std::string_view kRuntimeOptions = "-O2";
constexpr std::string_view kRuntimeSource = R"(#include "verilated.cpp"
#include "verilated_threads.cpp"
)";

// Every unit spends about a second on Verilator's headers, so files are compiled in bundles.
constexpr uintmax_t kUnitBytes = 1'000'000;

/// A translation unit.
struct Unit {
  std::string text;
  std::string_view options;
  uintmax_t included_bytes = 0;
};

std::string run_or_throw(Command command, std::string_view failure, const fs::path& product = ".") {
  command.environment.emplace_back(kTemporariesHere);
  const ProcessResult result = run_process(command);
  check_resources("Verilator's build", result);
  if (result.status != 0) require_room(command.directory);
  if (result.status != 0 || !fs::exists(command.directory / product))
    throw environment_error("tool-failed",
                            fmt::format("{}, with {}", failure, describe_status(result.status)), "",
                            result.output);
  return result.output;
}

/// Compiles `NAME.cpp` to `NAME.o` in the folder.
void compile_unit(const Unit& unit, const fs::path& folder, const std::string& name,
                  const fs::path& headers) {
  write_file(folder / (name + ".cpp"), unit.text);
  Command command{{require_tool(Tool::Cxx), "-I", headers, "-I", headers / "vltstd", "-c", name + ".cpp"},
                  folder};
  for (const std::string_view options : {kCommonOptions, unit.options})
    for (const std::string_view option : split(options, ' ')) command.arguments.emplace_back(option);
  run_or_throw(command, "the C++ compiler failed on Verilator's code", name + ".o");
}

fs::path obtain_runtime(const fs::path& headers, const Cache& cache) {
  Digest key;
  add_toolchain(key);
  require_executable(cache.root());
  const fs::path entry = cache.obtain("verilator-runtime", key.hex(), [&](const fs::path& folder) {
    compile_unit({std::string(kRuntimeSource), kRuntimeOptions}, folder, "runtime", headers);
  });
  return entry / "runtime.o";
}

/// Code that runs once is left unoptimised, as Verilator's makefiles leave it, unless there is little.
std::vector<Unit> bundle(const fs::path& folder, std::string_view main) {
  std::vector<fs::path> fast;
  std::vector<fs::path> slow;
  uintmax_t slow_bytes = 0;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    if (file.extension() != ".cpp") continue;
    const bool is_slow = file.stem().string().ends_with("__Slow");
    (is_slow ? slow : fast).push_back(file);
    if (is_slow) slow_bytes += fs::file_size(file);
  }

  std::vector<Unit> units = {{std::string(main), kFastOptions}};
  const auto add = [&](const fs::path& file, std::string_view options) {
    if (units.back().options != options || units.back().included_bytes > kUnitBytes)
      units.push_back({"", options});
    units.back().text += fmt::format("#include \"{}\"\n", file.filename().string());
    units.back().included_bytes += fs::file_size(file);
  };
  for (const fs::path& file : fast) add(file, kFastOptions);
  for (const fs::path& file : slow) add(file, slow_bytes < kUnitBytes / 20 ? kFastOptions : kSlowOptions);
  return units;
}

}  // namespace

Command verilator_command(std::vector<std::string> arguments, const fs::path& directory) {
  const fs::path verilator = require_tool(Tool::Verilator);
  const char* path = std::getenv("PATH");
  arguments.insert(arguments.begin(), verilator);
  return {std::move(arguments),
          directory,
          {fmt::format("PATH={}:{}", verilator.parent_path().string(),
                       path != nullptr ? path : "/usr/bin:/bin")}};
}

void add_toolchain(Digest& key) {
  key.add_program(require_tool(Tool::Verilator)).add_program(require_tool(Tool::Cxx));
  key.add(kCommonOptions).add(kFastOptions).add(kSlowOptions).add(kRuntimeOptions).add(kRuntimeSource);
  const std::string processors = read_file("/proc/cpuinfo");
  for (const std::string_view line : split(processors, '\n')) {
    if (line.empty()) break;
    if (line.starts_with("model") || line.starts_with("flags") || line.starts_with("Features")) key.add(line);
  }
}

void compile_model(const fs::path& folder, std::string_view main, const fs::path& program,
                   const Cache& cache) {
  const std::string root = run_or_throw(verilator_command({"--getenv", "VERILATOR_ROOT"}, folder),
                                        "Verilator cannot say where it is installed");
  // The last line: Perl may first warn about the locale.
  const fs::path headers = fs::path(trim(split(trim(root), '\n').back())) / "include";

  const std::vector<Unit> units = bundle(folder, main);
  std::vector<std::string> objects(units.size() + 1);
  parallel_for(objects.size(), available_threads(), [&](size_t i) {
    if (i == 0) {
      objects[i] = obtain_runtime(headers, cache);
    } else {
      compile_unit(units[i - 1], folder, fmt::format("unit{}", i), headers);
      objects[i] = fmt::format("unit{}.o", i);
    }
  });

  Command link{{require_tool(Tool::Cxx), "-pthread", "-s", "-o", program}, folder};
  link.arguments.insert(link.arguments.end(), objects.begin(), objects.end());
  run_or_throw(link, "the C++ compiler could not link Verilator's model", program);
}

}  // namespace verilane
