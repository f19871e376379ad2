#pragma once
#include <filesystem>
#include <optional>
#include <string_view>

namespace verilane {

enum class Tool { Frontend, Iverilog, Vvp, Verilator, Make, Cxx };

[[nodiscard]] std::string_view tool_name(Tool tool);

/// The tool's environment variable decides if it is set; otherwise the copy found at build time, then PATH.
/// The front end is part of verilane, and is sought by its place beside the running program or library.
[[nodiscard]] std::optional<std::filesystem::path> find_tool(Tool tool);

/// The same, but throws the environment error `missing-tool`.
[[nodiscard]] std::filesystem::path require_tool(Tool tool);

}  // namespace verilane
