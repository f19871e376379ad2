#pragma once
#include "sim/stimulus/build_stimulus.h"
#include "support/files.h"
#include "tests/testing.h"

namespace verilane::testing {

/// A design's ports, and a folder for stimulus files. The folder is the current one while this lives.
class Workbench {
 public:
  Workbench();
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;
  ~Workbench();

  [[nodiscard]] Stimulus build(const StimulusOptions& options) const {
    return build_stimulus(options, target);
  }
  /// Writes the text to `in.csv`, and builds from that alone.
  [[nodiscard]] Stimulus csv(std::string_view text) const;
  /// The diagnostic that building gives, as printed.
  [[nodiscard]] std::string refusal(const StimulusOptions& options) const;
  [[nodiscard]] std::string csv_refusal(std::string_view text) const;

  /// An input's value in each cycle, in hex, with spaces between.
  [[nodiscard]] std::string values(const Stimulus& stimulus, std::string_view input, uint64_t lane = 0) const;

  StimulusTarget target = {
      .inputs = {{"en", 1}, {"a", 8}, {"wide", 70}}, .outputs = {{"q", 8}}, .clocks = {{"clk"}}};

 private:
  fs::path before_ = fs::current_path();
  TempDir folder_;
};

/// Each segment as `FIRST+CYCLES:` and a letter a drive: Held, Rows, Frozen, random (?) or Lane bits.
/// One that is not recorded is in parentheses.
[[nodiscard]] std::string outline(const Stimulus& stimulus);

/// An .npy file with the given header fields.
[[nodiscard]] std::string npy(std::string_view dtype, std::string_view shape, std::string_view data,
                              bool fortran_order = false);

template <class Item>
[[nodiscard]] std::string bytes_of(const std::vector<Item>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)};
}

/// Checks a printed diagnostic's place and name, and a part of its wording.
#define CHECK_REFUSAL(printed, where, name, part) \
  do {                                            \
    const std::string refusal_text = (printed);   \
    CAPTURE(refusal_text);                        \
    CHECK(refusal_text.starts_with(where));       \
    CHECK(contains(refusal_text, "[" name "]"));  \
    CHECK(contains(refusal_text, part));          \
  } while (false)

}  // namespace verilane::testing
