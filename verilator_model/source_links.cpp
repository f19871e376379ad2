#include "verilator_model/source_links.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "codegen/frontend/exchange.h"
#include "support/diagnostic.h"

namespace verilane {
namespace {

constexpr size_t kShownBytes = 4000;

bool is_plain(const std::string& name) {
  return std::ranges::all_of(
      name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '-'; });
}

/// Links with plain names to a design's files and folders, for a tool that runs in `scratch`.
class SourceLinks {
 public:
  SourceLinks(const DesignSources& sources, fs::path scratch);

  /// The `-D`, `-I` and `-y` options and the files, which the two references spell alike.
  [[nodiscard]] const std::vector<std::string>& arguments() const { return arguments_; }
  /// A tool's output with the user's own names put back.
  [[nodiscard]] std::string with_real_names(std::string output) const;

 private:
  std::string link(const fs::path& target, std::string_view suffix);

  fs::path scratch_;
  std::vector<fs::path> targets_;
  std::vector<std::string> names_;
  std::vector<std::string> arguments_;
};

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
  for (const fs::path& folder : sources.include_dirs)
    arguments_.insert(arguments_.end(), {"-y", link(folder, "d")});
  for (const std::string& argument : sources.reader_arguments) {
    if (!argument.starts_with(frontend::kTimescale)) continue;
    write_file(scratch_ / "timescale.v",
               fmt::format("`timescale {}\n", argument.substr(frontend::kTimescale.size())));
    files.insert(files.begin(), "timescale.v");
  }
  // Last, because Verilator looks for modules in include folders too.
  arguments_.push_back("-I" + link(fs::current_path(), "d"));
  arguments_.insert(arguments_.end(), files.begin(), files.end());
}

std::string SourceLinks::link(const fs::path& target, std::string_view suffix) {
  targets_.push_back(fs::absolute(target));
  names_.push_back(fmt::format("{}{}.{}", kLinkPrefix, names_.size(), suffix));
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

}  // namespace

std::string read_source_text(const DesignSources& sources, const std::vector<SourceFile>& files_read) {
  std::set<fs::path> paths;
  for (const fs::path& file : sources.files) paths.insert(fs::absolute(file));
  for (const SourceFile& file : files_read)
    if (file.readmem_name.empty()) paths.insert(file.path);  // Memory files are read anew by every run.
  std::string text;
  for (const fs::path& path : paths) text += fmt::format("// {}\n{}\n", path.string(), read_file(path));
  return text;
}

Digest source_digest(const DesignSources& sources, std::string_view source_text) {
  Digest digest;
  digest.add(source_text);
  for (const Setting& define : sources.defines) digest.add(define.name).add(define.value);
  for (const std::string& name : sources.undefines) digest.add("-U").add(name);
  for (const std::string& argument : sources.reader_arguments) digest.add("argument").add(argument);
  for (const auto* paths : {&sources.files, &sources.include_dirs, &sources.library_dirs}) {
    digest.add("");
    for (const fs::path& path : *paths) digest.add(fs::absolute(path).string());
  }
  return digest;
}

void translate(const std::string& tool, const DesignSources& sources, Command command) {
  const SourceLinks links(sources, command.directory);
  command.arguments.insert(command.arguments.end(), links.arguments().begin(), links.arguments().end());
  command.environment.emplace_back(kTemporariesHere);
  const ProcessResult result = run_process(command);
  check_survived(tool, result, command.directory);
  if (result.status == 0) return;
  throw Error(Fault::Input, {.name = "reference-rejected",
                             .message = fmt::format("{} does not accept the design", tool),
                             .detail = links.with_real_names(result.output).substr(0, kShownBytes),
                             .help = "choose another back end"});
}

void check_survived(const std::string& tool, const ProcessResult& result, const fs::path& folder) {
  check_resources(tool, result);
  require_room(folder);
  if (crashed(result))
    throw environment_error("tool-failed",
                            fmt::format("{} ended with {}", tool, describe_status(result.status)),
                            "choose another back end", last_of(result.output));
}

std::string last_of(const std::string& output) {
  return output.substr(output.size() - std::min(output.size(), kShownBytes));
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
