// Each function streams the files of all shards, in order, into the one that a single run writes.
#pragma once
#include "workflows/run/judge.h"

namespace verilane {

void join_csv(std::span<const fs::path> parts, OutputFile& whole);

/// `verdicts` are those of all lanes.
void join_junit(std::span<const fs::path> parts, const std::string& top, const Verdicts& verdicts,
                OutputFile& whole);

/// The shards that have no lanes must be left out.
void join_npz(std::span<const fs::path> parts, const fs::path& whole);

}  // namespace verilane
