#include "support/tools.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <array>

#include "support/diagnostic.h"
#include "support/files.h"
#include "support/process.h"

namespace verilane {
namespace {

struct ToolEntry {
  const char* name;
  const char* variable;
  std::string found_at_build;
};

constexpr const char* kFrontEnd = "verilane-frontend";

/// The program or shared library that this code is part of.
fs::path own_file() {
  Dl_info symbol{};
  void* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_file), &symbol, &object, RTLD_DL_LINKMAP);
  const std::string_view library = object == nullptr ? "" : static_cast<link_map*>(object)->l_name;
  std::error_code ignored;
  return fs::canonical(library.empty() ? "/proc/self/exe" : library, ignored);
}

// Found on loading, since a library's path may be relative to a working directory that later changes.
const fs::path own_folder = own_file().parent_path();

std::string own_front_end() {
  for (const char* prefix : {PREFIX_FROM_LIBRARY, ".."})
    if (const auto path = find_program((own_folder / prefix / FRONT_END_FOLDER / kFrontEnd).string()))
      return path->lexically_normal();
  return "";
}

const ToolEntry& entry_for(Tool tool) {
  static const std::array<ToolEntry, 6> tools = {{{kFrontEnd, "VERILANE_FRONTEND", own_front_end()},
                                                  {"iverilog", "VERILANE_IVERILOG", IVERILOG_PATH},
                                                  {"vvp", "VERILANE_VVP", VVP_PATH},
                                                  {"verilator", "VERILANE_VERILATOR", VERILATOR_PATH},
                                                  {"make", "VERILANE_MAKE", ""},
                                                  {"c++", "VERILANE_CXX", CXX_PATH}}};
  return tools.at(static_cast<size_t>(tool));
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

std::string_view tool_name(Tool tool) { return entry_for(tool).name; }

std::optional<fs::path> find_tool(Tool tool) {
  const ToolEntry& entry = entry_for(tool);
  if (const std::string_view chosen = variable(entry.variable); !chosen.empty()) return find_program(chosen);
  if (auto path = find_program(entry.found_at_build)) return path;
  return find_program(entry.name);
}

fs::path require_tool(Tool tool) {
  if (auto path = find_tool(tool)) return *path;
  const ToolEntry& entry = entry_for(tool);
  const std::string_view chosen = variable(entry.variable);
  throw environment_error(
      "missing-tool",
      chosen.empty() ? fmt::format("{} was not found", entry.name)
                     : fmt::format("{} was not found: {} is '{}'", entry.name, entry.variable, chosen),
      fmt::format("install it (./dev build does), or set {} to its path", entry.variable));
}

}  // namespace verilane
