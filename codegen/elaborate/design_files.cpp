#include "codegen/elaborate/design_files.h"

#include <algorithm>
#include <cerrno>

#include "support/digest.h"

namespace verilane {

const std::string* DesignFiles::read(const std::string& name, const std::string& where) {
  if (name.empty()) return nullptr;
  // Sources in two folders may each have a file of one name. The second goes by its path.
  const std::string beside = fs::path(where.substr(0, where.rfind(':'))).parent_path() / name;
  for (const std::string& key : {beside, name})
    if (const auto stored = stored_.find(key); stored != stored_.end()) return &stored->second;

  for (const fs::path place : {name, beside}) {
    watched_.insert(fs::absolute(place));
    if (std::error_code ignored; !fs::is_regular_file(place, ignored)) continue;
    std::string text = read_file(place);
    const SourceFile file = {fs::canonical(place), digest_of(text), name};
    if (std::ranges::none_of(files_read_, [&](const SourceFile& known) {
          return known.path == file.path && known.readmem_name == name;
        }))
      files_read_.push_back(file);
    const auto namesake = found_.find(name);
    const bool clashes = namesake != found_.end() && namesake->second != text;
    return &found_.try_emplace(clashes ? beside : name, std::move(text)).first->second;
  }
  return nullptr;
}

std::FILE* DesignFiles::open(const std::string& name, const std::string& mode, const std::string& where) {
  if (const auto own = written_.find(name); own != written_.end())
    return std::fopen(own->second.c_str(), mode.c_str());
  const std::string* text = mode.starts_with('w') ? nullptr : read(name, where);
  if (text == nullptr && mode.starts_with('r')) {
    errno = ENOENT;
    return nullptr;
  }
  if (mode.find_first_of("wa+") == std::string::npos)
    return fmemopen(const_cast<char*>(text->data()), text->size(), "r");

  if (!scratch_) scratch_.emplace();
  const fs::path path = *scratch_ / std::to_string(written_.size());
  write_file(path, text != nullptr ? *text : "");
  written_[name] = path;
  return std::fopen(path.c_str(), mode.c_str());
}

FileContents DesignFiles::contents() const {
  FileContents all = stored_;
  all.insert(found_.begin(), found_.end());
  return all;
}

}  // namespace verilane
