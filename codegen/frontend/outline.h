#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "codegen/frontend/async_resets.h"
#include "codegen/frontend/side_effects.h"
#include "codegen/frontend/signed_selects.h"

namespace verilane::frontend {

/// A call of `$readmemh` or `$readmemb`.
struct ImageLoad {
  std::string file;  ///< As the design spells it.
  bool is_hex = true;
  std::string array;
  std::optional<uint64_t> word_bits;
  int64_t start = 0;  ///< The first address that it fills.
  int64_t finish = 0;
  bool has_rows = false;  ///< Whether the array has several unpacked dimensions.

  auto operator<=>(const ImageLoad&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// What slang knows of a design and leaves out of the netlist.
struct Outline {
  struct Port {
    std::string name;
    bool is_signed = false;
  };

  struct Net {
    std::string name;
    std::string module;
  };

  /// A construct on which read_slang aborts without saying where.
  struct Suspect {
    Net word;
    std::string description;
  };

  struct IndexSigns {
    bool some_signed = false;
    bool some_unsigned = false;
  };

  std::vector<std::string> tops;        ///< The modules that nothing instantiates, or the one asked for.
  std::vector<Port> ports;              ///< Of the top, as declared.
  std::vector<std::string> parameters;  ///< Of the top: those that may be overridden.
  std::map<std::string, std::string> modules;  ///< By instance name, without its path.
  std::set<ImageLoad> image_loads;
  std::optional<Net> special_net;  ///< One that is pulled or wired, on which read_slang aborts.
  /// A variable that a process assigns, if that process waits where slang would run straight on.
  std::optional<Net> timed_variable;
  SkippableEffects skippable;
  std::optional<Suspect> suspect;
  std::optional<MisreadSelect> misread_select;
  /// By an array's path and the width of an index.
  std::map<std::pair<std::string, uint64_t>, IndexSigns> index_signs;
  std::vector<AsyncReset> async_resets;
};

/// Reads the output of `read_slang --dump-ast`.
[[nodiscard]] Outline parse_outline(std::string_view dump);

}  // namespace verilane::frontend
