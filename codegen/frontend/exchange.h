// What passes between verilane and its front end, as files in a folder.
#pragma once
#include <set>

#include "codegen/ir/program/program.h"
#include "support/design_sources.h"
#include "support/diagnostic.h"

namespace verilane::frontend {

/// How `-v FILE`, `+libext+`, `--timescale` and a second `-s` begin among the reader's arguments. The file is
/// also one of the files.
inline constexpr std::string_view kSkipAssertions = "--skip-unsupported-assertions";
inline constexpr std::string_view kLibraryFile = "--library-file=";
inline constexpr std::string_view kLibraryExtension = "--library-extension=";
inline constexpr std::string_view kTimescale = "--timescale=";
inline constexpr std::string_view kFurtherTop = "--further-top=";
/// A bench has it as well as the last `--top`. A design has only the last.
inline constexpr std::string_view kEarlierTop = "--earlier-top=";
/// A module that must be a top, since parameters are meant for it.
inline constexpr std::string_view kParametersOf = "--parameters-of=";
/// Asks for a mark in each block and arm.
inline constexpr std::string_view kMarkLines = "--mark-lines";

struct Request {
  DesignSources sources;
  program::Reading reading = program::Reading::Run;
};

struct Reply {
  std::string program;  ///< Its text form; empty if there is an error.
  std::vector<Diagnostic> diagnostics;
  std::vector<SourceFile> files_read;
  std::set<std::filesystem::path> watched;
};

void write_request(const std::filesystem::path& folder, const Request& request);
[[nodiscard]] Request read_request(const std::filesystem::path& folder);
void write_reply(const std::filesystem::path& folder, const Reply& reply);
[[nodiscard]] Reply read_reply(const std::filesystem::path& folder);

}  // namespace verilane::frontend
