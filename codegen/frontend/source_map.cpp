#include "codegen/frontend/source_map.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/frontend/scanning.h"
#include "support/text.h"

namespace verilane::frontend {
namespace {

fs::path real_path(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path.empty() ? "." : path), ignored);
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

size_t find_word(const std::string& text, std::string_view word, size_t from) {
  const auto in_word = [&](size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  size_t at = text.find(word, from);
  while (at != kNowhere && (in_word(at - 1) || in_word(at + word.size()))) at = text.find(word, at + 1);
  return at;
}

size_t find_module(const std::string& text, std::string_view name) {
  for (const std::string_view keyword : {"module", "interface"})
    for (size_t at = 0; (at = find_word(text, keyword, at)) != kNowhere;) {
      at = text.find_first_not_of(" \t\r\n\\", at + keyword.size());
      if (find_word(text, name, at) == at) return at;
    }
  return kNowhere;
}

std::string without_comments(std::string text) {
  for (size_t at = 0; (at = text.find('/', at)) != kNowhere; ++at) {
    const char kind = text[at + 1];
    if (kind != '/' && kind != '*') continue;
    const size_t end = std::min(text.size(), text.find(kind == '/' ? "\n" : "*/", at + 2));
    for (; at < end; ++at)
      if (text[at] != '\n') text[at] = ' ';
  }
  return text;
}

}  // namespace

std::string unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool escaped = text[i] == '\\' && i + 1 < text.size();
    if (escaped) ++i;
    if (!escaped) {
      plain += text[i];
    } else if (is_digit(text[i])) {
      plain += static_cast<char>(std::stoi(std::string(text.substr(i, 3)), nullptr, 8));
      i += 2;
    } else {
      const size_t control = std::string_view("nt").find(text[i]);
      plain += control == kNowhere ? text[i] : "\n\t"[control];
    }
  }
  return plain;
}

SourceMap::SourceMap(const DesignSources& sources) : sources_(sources) {}

void SourceMap::set_design(std::vector<fs::path> files, std::map<std::string, std::string> modules) {
  files_ = std::move(files);
  modules_ = std::move(modules);
}

std::string SourceMap::spelling(const fs::path& file) const {
  const fs::path real = real_path(file);
  std::vector<fs::path> folders = sources_.include_dirs;
  folders.insert(folders.end(), sources_.library_dirs.begin(), sources_.library_dirs.end());
  for (const fs::path& source : sources_.files) {
    if (real_path(source) == real) return source.string();
    folders.push_back(source.parent_path());
  }
  folders.emplace_back();
  for (const fs::path& folder : folders) {
    const fs::path below = real.lexically_relative(real_path(folder));
    if (!below.empty() && *below.begin() != "..") return (folder / below).string();
  }
  return real.string();
}

const std::string& SourceMap::location(std::string_view source) {
  const auto [entry, is_new] = locations_.emplace(source, "");
  if (!is_new) return entry->second;
  // The form is FILE:LINE.COLUMN, perhaps with a range and further places. A file's name may hold anything.
  for (size_t colon = 0; (colon = source.find(':', colon + 1)) != kNowhere;) {
    const size_t end = source.find_first_not_of("0123456789.", colon + 1);
    const std::vector<std::string_view> numbers = split(source.substr(colon + 1, end - colon - 1), '.');
    if (numbers.size() != 2 || numbers[0].empty() || numbers[1].empty()) continue;
    if (numbers[0] == "0") break;
    const auto [file, is_unseen] = spellings_.emplace(unescape(source.substr(0, colon)), "");
    if (is_unseen) file->second = spelling(file->first);
    entry->second = fmt::format("{}:{}", file->second, numbers[0]);
    break;
  }
  return entry->second;
}

std::string SourceMap::location(std::string_view source, std::string_view name) {
  const std::string& place = location(source);
  return place.empty() ? declaration(name) : place;
}

std::string SourceMap::declaration(std::string_view name) const {
  std::vector<std::string_view> parts = split(name, '.');
  for (std::string_view& part : parts) part = part.substr(0, part.find('['));
  auto module = modules_.find("");
  for (const std::string_view part : std::span(parts).first(parts.size() - 1))
    if (const auto inner = modules_.find(std::string(part)); inner != modules_.end()) module = inner;
  return module == modules_.end() ? "" : first_mention(parts.back(), module->second);
}

std::string SourceMap::first_mention(std::string_view word, std::string_view module) const {
  for (const fs::path& file : files_) {
    const std::string text = without_comments(read_file(file));
    const size_t start = find_module(text, module);
    if (start == kNowhere) continue;
    const size_t mention = word.empty() ? kNowhere : find_word(text, word, start);
    const std::string_view before = std::string_view(text).substr(0, mention == kNowhere ? start : mention);
    return fmt::format("{}:{}", spelling(file), std::ranges::count(before, '\n') + 1);
  }
  return "";
}

}  // namespace verilane::frontend
