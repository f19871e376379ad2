#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace verilane::frontend {

/// A call of `$readmemh` or `$readmemb`.
struct ImageLoad {
  std::string file;  ///< As the design spells it.
  bool is_hex = true;
  std::string array;
  std::optional<uint64_t> word_bits;
  int64_t start = 0;  ///< The first address that it fills.
  int64_t finish = 0;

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

  std::vector<std::string> tops;        ///< The modules that nothing instantiates, or the one asked for.
  std::vector<Port> ports;              ///< Of the top, as declared.
  std::vector<std::string> parameters;  ///< Of the top: those that may be overridden.
  std::map<std::string, std::string> modules;  ///< By instance name, without its path.
  std::set<ImageLoad> image_loads;
  std::optional<Net> resistive_net;  ///< A tri0, tri1 or trireg, on which Yosys aborts.
  /// By an array's name, without its path, and the width of an index: whether all such indices are signed.
  std::map<std::pair<std::string, uint64_t>, bool> signed_indices;
};

/// Reads the output of `read_slang --dump-ast`.
[[nodiscard]] Outline parse_outline(std::string_view dump);

}  // namespace verilane::frontend
