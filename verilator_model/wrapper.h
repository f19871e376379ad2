// The module that both harnesses drive. It hides the design's own names behind numbered ports.
#pragma once
#include "verilator_model/reference.h"

namespace verilane {

/// The outputs, then the watched signals: the columns of a row.
[[nodiscard]] std::vector<Signal> observed_signals(const ReferenceDesign& design);

/// SystemVerilog for `verilane_wrapper`, which holds the design and has these ports:
///
///     clock_0, ...   the driven clocks
///     in_0, ...      the other inputs
///     load, job      when `load` rises, the memory images of that job are read (see job_files.h)
///     out_0, ...     the observed signals
///     stop           the stop condition
///
/// `source_text` is the design's source, which tells an escaped name such as `\a.b ` from a path.
[[nodiscard]] std::string wrapper_source(const ReferenceDesign& design, std::string_view source_text);

/// Whether it is the `NAME__en` of an inout port.
[[nodiscard]] bool is_inout_enable(const ReferenceDesign& design, const std::string& name);

}  // namespace verilane
