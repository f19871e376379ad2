#include "codegen/frontend/dependencies.h"

#include <algorithm>

#include "codegen/frontend/memory_image.h"
#include "support/digest.h"

namespace verilane::frontend {
namespace {

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

/// The names in a source's `include directives, live or not.
void collect_includes(std::string_view text, std::set<fs::path>& names) {
  for (size_t at = 0; (at = text.find("`include", at)) != std::string_view::npos; ++at) {
    const std::string_view line = text.substr(at, text.find('\n', at) - at);
    const size_t open = line.find('"') + 1;
    if (open != 0) names.emplace(line.substr(open, line.find('"', open) - open));
  }
}

class DependencyFinder {
 public:
  DependencyFinder(const DesignSources& sources, const SourceMap& source_map)
      : sources_(sources), source_map_(source_map) {}

  Dependencies find(const std::vector<fs::path>& files, const Outline& outline) {
    for (const fs::path& file : sources_.files) add_source(fs::canonical(file));
    for (const fs::path& file : files)
      if (add_source(file)) include_names_.insert(file.filename());  // A macro may have named it.
    for (const ImageLoad& load : outline.image_loads)
      if (!load.file.empty()) add_image(load);

    for (const auto* folders : {&sources_.include_dirs, &sources_.library_dirs})
      for (const fs::path& folder : *folders) include_folders_.insert(fs::absolute(folder));
    for (const fs::path& folder : include_folders_)
      for (const fs::path& name : include_names_) found_.watched.insert(folder / name);
    for (const fs::path& folder : sources_.library_dirs) found_.watched.insert(fs::absolute(folder));
    for (const std::string& argument : sources_.reader_arguments)
      if (is_file(argument)) found_.watched.insert(fs::absolute(argument));
    return std::move(found_);
  }

 private:
  bool add_source(const fs::path& file) {
    if (!found_.watched.insert(file).second) return false;
    const std::string text = read_file(file);
    found_.files_read.push_back({file, digest_of(text)});
    collect_includes(text, include_names_);
    if (text.find("`include") != std::string::npos) include_folders_.insert(file.parent_path());
    if (text.find("$readmem") != std::string::npos) image_folders_.insert(file.parent_path());
    return true;
  }

  /// Yosys looks in the working directory, then beside the source with the call, which slang does not name.
  void add_image(const ImageLoad& load) {
    std::set<fs::path> places = {fs::absolute(load.file)};
    if (!is_file(load.file))
      for (const fs::path& folder : image_folders_) places.insert(folder / load.file);
    found_.watched.insert(places.begin(), places.end());
    std::erase_if(places, [](const fs::path& place) { return !is_file(place); });
    for (const fs::path& place : places) {
      const std::string text = read_file(place);
      if (places.size() == 1) check_memory_image(load, text, source_map_.spelling(place));
      const SourceFile image = {fs::canonical(place), digest_of(text), load.file};
      std::erase_if(found_.files_read, [&](const SourceFile& file) {
        return file.path == image.path && (file.readmem_name.empty() || file.readmem_name == load.file);
      });
      found_.files_read.push_back(image);
    }
  }

  const DesignSources& sources_;
  const SourceMap& source_map_;
  Dependencies found_;
  std::set<fs::path> include_names_;
  std::set<fs::path> include_folders_ = {fs::current_path()};
  std::set<fs::path> image_folders_;
};

}  // namespace

Dependencies find_dependencies(const DesignSources& sources, const std::vector<fs::path>& files,
                               const Outline& outline, const SourceMap& source_map) {
  return DependencyFinder(sources, source_map).find(files, outline);
}

std::string fingerprint(const fs::path& path) {
  if (is_file(path)) return digest_of(read_file(path));
  std::error_code ignored;
  std::set<fs::path> modules;
  for (const fs::path& entry : fs::directory_iterator(path, ignored))
    if (entry.extension() == ".v" || entry.extension() == ".sv") modules.insert(entry);
  Digest listing;
  for (const fs::path& file : modules) listing.add(file.string()).add(fs::canonical(file, ignored).string());
  return modules.empty() ? "" : listing.hex();
}

}  // namespace verilane::frontend
