#pragma once
#include "codegen/passes/process/setting.h"

namespace verilane::process {

/// Orders a resolved draft into a graph, leaving out what nothing reads. Words that feed themselves are split
/// into bits, and only those; bits that feed themselves and may not settle are the input error `comb-loop`.
[[nodiscard]] Graph untangle(Setting& setting);

}  // namespace verilane::process
