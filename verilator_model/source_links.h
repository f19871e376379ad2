// Gives a reference the user's files. Neither copes with every file name, so both reach them through links.
#pragma once
#include "support/design_sources.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/process.h"

namespace verilane {

/// Begins the name that a reference has for each of the user's files.
inline constexpr std::string_view kLinkPrefix = "verilane-link-";

/// Every Verilog file of the design as it is now, one after another.
[[nodiscard]] std::string read_source_text(const DesignSources& sources,
                                           const std::vector<SourceFile>& files_read);
/// The start of a cache key: the design's source, and the options that it is read with.
[[nodiscard]] Digest source_digest(const DesignSources& sources, std::string_view source_text);
/// Runs a reference's compiler, with the design's files and options after the command's own arguments.
void translate(const std::string& tool, const DesignSources& sources, Command command);

/// Throws for failures that are no fault of the design's.
void check_survived(const std::string& tool, const ProcessResult& result, const fs::path& folder);
/// As much of a tool's output as a diagnostic shows.
[[nodiscard]] std::string last_of(const std::string& output);

/// Makes and returns a folder below `scratch` from which each `$readmem` name leads to the file that the
/// front end read.
[[nodiscard]] fs::path link_memory_files(const std::vector<SourceFile>& files, const fs::path& scratch);

}  // namespace verilane
