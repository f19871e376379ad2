#include "verilator_model/source_links.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace verilane {
namespace {

bool is_plain(const std::string& name) {
  return std::ranges::all_of(
      name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '-'; });
}

}  // namespace

SourceLinks::SourceLinks(const DesignSources& sources, fs::path scratch) : scratch_(std::move(scratch)) {
  std::vector<Setting> defines = {{"SYNTHESIS", "1"}, {"VERILANE", "1"}};
  std::erase_if(defines,
                [&](const Setting& ours) { return std::ranges::count(sources.undefines, ours.name) != 0; });
  defines.insert(defines.end(), sources.defines.begin(), sources.defines.end());
  for (const Setting& define : defines)
    arguments_.push_back(fmt::format("-D{}={}", define.name, define.value));

  std::vector<std::string> files;
  for (const fs::path& given : sources.files) {
    const fs::path file = fs::canonical(given);
    if (is_plain(file.filename())) {
      // Linking the folder keeps the includes beside the file in reach.
      files.push_back(fmt::format("{}/{}", link(file.parent_path(), "d"), file.filename().string()));
    } else {
      files.push_back(link(file, "sv"));
      arguments_.push_back("-I" + link(file.parent_path(), "d"));
    }
  }
  for (const fs::path& folder : sources.include_dirs) arguments_.push_back("-I" + link(folder, "d"));
  for (const fs::path& folder : sources.library_dirs)
    arguments_.insert(arguments_.end(), {"-y", link(folder, "d")});
  // Last, because Verilator looks for modules in include folders too.
  arguments_.push_back("-I" + link(fs::current_path(), "d"));
  arguments_.insert(arguments_.end(), files.begin(), files.end());
}

std::string SourceLinks::link(const fs::path& target, std::string_view suffix) {
  targets_.push_back(fs::absolute(target));
  names_.push_back(fmt::format("verilane-link-{}.{}", names_.size(), suffix));
  fs::create_symlink(targets_.back(), scratch_ / names_.back());
  return names_.back();
}

std::string SourceLinks::with_real_names(std::string output) const {
  for (size_t i = 0; i < names_.size(); ++i) {
    const std::string real = targets_[i];
    for (size_t at = 0; (at = output.find(names_[i], at)) != std::string::npos; at += real.size())
      output.replace(at, names_[i].size(), real);
  }
  return output;
}

fs::path link_memory_files(const std::vector<SourceFile>& files, const fs::path& scratch) {
  // Deep enough that no name climbs out of the scratch folder.
  ptrdiff_t depth = 0;
  for (const SourceFile& file : files) {
    const fs::path name = file.readmem_name;
    depth = std::max(depth, std::count(name.begin(), name.end(), ".."));
  }
  fs::path folder = scratch;
  for (ptrdiff_t level = 0; level < depth; ++level) folder /= "below";
  fs::create_directories(folder);

  for (const SourceFile& file : files) {
    if (file.readmem_name.empty() || fs::path(file.readmem_name).is_absolute()) continue;
    const fs::path link = folder / file.readmem_name;
    fs::create_directories(link.parent_path());
    if (!fs::is_symlink(link)) fs::create_symlink(file.path, link);
  }
  return folder;
}

}  // namespace verilane
