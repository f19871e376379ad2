#include "tests/sim/workbench.h"

#include <fmt/core.h>

#include "support/text.h"

namespace verilane::testing {

Workbench::Workbench() { fs::current_path(folder_.path()); }

Workbench::~Workbench() {
  std::error_code ignored;
  fs::current_path(before_, ignored);
}

Stimulus Workbench::csv(std::string_view text) const {
  write_file("in.csv", text);
  return build({.phases = {"in.csv"}});
}

std::string Workbench::refusal(const StimulusOptions& options) const {
  return to_string(diagnostic_of([&] { (void)build(options); }));
}

std::string Workbench::csv_refusal(std::string_view text) const {
  return to_string(diagnostic_of([&] { (void)csv(text); }));
}

std::string Workbench::values(const Stimulus& stimulus, std::string_view input, uint64_t lane) const {
  const size_t index = require_input(target, input, "");
  const uint32_t width = target.inputs[index].width;
  std::string text;
  ByteBuffer buffer;
  for (const Segment& segment : stimulus.segments) {
    const std::byte* elements = read_drive(segment, index, width, lane, 0, segment.cycles, buffer);
    // Read at the element's full width, so that stray upper bits would show.
    for (size_t i = 0; i < segment.cycles; ++i)
      text += element_value(elements, i, 8 * element_bytes(width)).hex() + ' ';
  }
  return std::string(trim(text));
}

std::string outline(const Stimulus& stimulus) {
  std::string text;
  for (const Segment& segment : stimulus.segments) {
    std::string part = fmt::format("{}+{}:", segment.first_cycle, segment.cycles);
    for (const Drive& drive : segment.drives) {
      const auto* rows = std::get_if<Rows>(&drive);
      part += rows != nullptr && rows->frozen ? 'F' : "HR?L"[drive.index()];
    }
    text += segment.recorded ? part + " " : "(" + part + ") ";
  }
  return std::string(trim(text));
}

std::string npy(std::string_view dtype, std::string_view shape, std::string_view data, bool fortran_order) {
  const std::string dictionary = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", dtype,
                                             fortran_order ? "True" : "False", shape);
  return fmt::format("\x93NUMPY\1{0}{1:c}{0}{2:117}\n{3}", '\0', 118, dictionary, data);
}

}  // namespace verilane::testing
