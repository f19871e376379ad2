#pragma once
#include <map>
#include <unordered_map>

#include "support/design_sources.h"
#include "support/files.h"

namespace verilane::frontend {

/// Undoes the backslash escapes in a string that Yosys or slang printed.
[[nodiscard]] std::string unescape(std::string_view text);

/// Turns the places that Yosys names into "file:line", with the file as the user spelt it.
class SourceMap {
 public:
  explicit SourceMap(const DesignSources& sources);

  /// Tells `declaration` where to look: the files, and the module of each instance (the top's has no name).
  void set_design(std::vector<fs::path> files, std::map<std::string, std::string> modules);

  [[nodiscard]] std::string spelling(const fs::path& file) const;
  /// The place in a `src` attribute; empty if it has none.
  [[nodiscard]] const std::string& location(std::string_view source);
  /// The same, or else the declaration of `name`.
  [[nodiscard]] std::string location(std::string_view source, std::string_view name);
  /// slang records no place for a net, so this is the first mention of a hierarchical name's last part in
  /// the text of its module.
  [[nodiscard]] std::string declaration(std::string_view name) const;
  [[nodiscard]] std::string first_mention(std::string_view word, std::string_view module) const;

 private:
  const DesignSources& sources_;
  std::vector<fs::path> files_;
  std::map<std::string, std::string> modules_;
  std::unordered_map<std::string, std::string> spellings_;
  std::unordered_map<std::string, std::string> locations_;
};

}  // namespace verilane::frontend
