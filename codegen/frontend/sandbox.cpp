#include "codegen/frontend/sandbox.h"

#include <fmt/core.h>

namespace verilane::frontend {
namespace {

/// Where the whole file system is mounted.
constexpr std::string_view kHostMount = "verilane-host-root";

}  // namespace

std::vector<std::string> Sandbox::environment() const {
  if (!is_used_) return {};
  // The others serve paths that the design itself spells: relative, or absolute unless that would hide those.
  std::string mounts = fmt::format("YOWASP_MOUNT=/=.:/{}=/", kHostMount);
  std::string up = "..";
  for (fs::path folder = fs::current_path(); folder.has_relative_path();
       folder = folder.parent_path(), up += "/..")
    mounts += fmt::format(":/{0}={0}", up);
  for (const fs::path& folder : fs::directory_iterator("/")) {
    std::error_code unreadable;
    const fs::directory_iterator trial(folder, unreadable);
    if (!unreadable && folder.string().find_first_of(":=") == std::string::npos &&
        !fs::exists(folder.filename(), unreadable))
      mounts += fmt::format(":{0}={0}", folder.string());
  }
  return {mounts};
}

std::string Sandbox::inside(const fs::path& path) const {
  return is_used_ ? fmt::format("/{}{}", kHostMount, path.string()) : path.string();
}

std::string Sandbox::outside(std::string text) const {
  if (!is_used_) return text;
  std::string plain;
  size_t done = 0;
  for (size_t at = 0; (at = text.find(kHostMount, done)) != std::string::npos; done = at + kHostMount.size())
    plain.append(text, done, at - done - (at > done && text[at - 1] == '/' ? 1 : 0));
  return plain.append(text, done);
}

}  // namespace verilane::frontend
