// What Verilator's and Icarus's command lines hold that ours have no use for, and where they mean another
// thing.
#pragma once
#include <optional>

#include "codegen/frontend/design_arguments.h"

namespace verilane {

/// If the option concerns only their own builds, warnings or traces: whether a value follows it.
[[nodiscard]] std::optional<bool> idle_option(std::string_view word, bool is_in_list);

/// Whether it is a C++ program around a Verilated model.
[[nodiscard]] bool is_harness(const std::filesystem::path& file);

/// The arguments' own remarks, notes of the C files that are skipped, and warnings where Verilator would read
/// another design.
[[nodiscard]] std::vector<Diagnostic> remarks_on(const DesignArguments& arguments,
                                                 std::span<const SourceFile> files_read, bool imports_c);

}  // namespace verilane
