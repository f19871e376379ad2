// Which files a design reads is known only afterwards, so a cache entry lists them with their fingerprints.
// If they have changed, their new fingerprints give the key of the next entry to try.
#include "codegen/elaborate/elaborate.h"

#include <fmt/format.h>

#include "codegen/frontend/other_simulators.h"
#include "codegen/frontend/read_program.h"
#include "codegen/ir/compiler_version.h"
#include "codegen/ir/graph/text.h"
#include "codegen/ir/interpret/text.h"
#include "codegen/ir/program/text.h"
#include "codegen/passes/plain/counters.h"
#include "codegen/passes/plain/make_plain.h"
#include "codegen/passes/process/names.h"
#include "support/digest.h"
#include "support/text.h"
#include "support/threads.h"
#include "support/tools.h"

namespace verilane {
namespace {

struct FreshElaboration {
  Elaboration result;
  std::set<fs::path> watched;
};

FreshElaboration elaborate_program(SourceProgram source, FileContents stored, const NetlistOptions& options) {
  std::vector<std::string> inouts;
  for (const program::Port& port : source.program.ports)
    if (port.direction == program::Port::Direction::Inout) inouts.push_back(port.name);
  std::vector<std::string> uncounted;
  for (uint32_t i = 0; i < source.program.variables.size(); ++i)
    if (source.program.variables[i].is_uncounted)
      uncounted.push_back(process::name_of(source.program, program::VariableId{i}));
  DesignFiles files(std::move(stored));
  Graph netlist = to_netlist(std::move(source.program), options, files, source.warnings);
  source.files_read.insert(source.files_read.end(), files.files_read().begin(), files.files_read().end());
  source.watched.insert(files.watched().begin(), files.watched().end());
  return {{std::move(netlist), std::move(source.warnings), std::move(source.files_read), std::move(inouts),
           std::move(uncounted), vlane_text(source.text, files.contents(), options.plusargs)},
          std::move(source.watched)};
}

using Row = std::vector<std::string>;

/// Each field ends in a zero byte, which no path or message holds.
void write_table(const fs::path& path, const std::vector<Row>& rows) {
  std::string text;
  for (const Row& row : rows)
    for (std::string field : row) {
      std::erase(field, '\0');
      text += field + '\0';
    }
  write_file(path, text);
}

std::vector<Row> read_table(const fs::path& path, size_t columns) {
  const std::string text = read_file(path);
  const std::vector<std::string_view> fields = split(text, '\0');
  std::vector<Row> rows;
  for (size_t i = 0; i + columns < fields.size(); i += columns)
    rows.emplace_back(&fields[i], &fields[i + columns]);
  return rows;
}

Digest key_of(const NetlistOptions& options) {
  Digest key;
  key.add(compiler_version())
      .add(fs::current_path().string())
      .add(options.marked.has_code() ? options.marked.text() : "");
  for (const std::string& plusarg : options.plusargs) key.add("+").add(plusarg);
  for (const std::string& net : options.forcible_nets) key.add("force").add(net);
  if (options.unknown_inputs) key.add(fmt::format("four states {}", fmt::join(*options.unknown_inputs, " ")));
  return key;
}

void add_sources(Digest& key, const DesignSources& sources) {
  key.add_program(require_tool(Tool::Frontend)).add(sources.top);
  for (const fs::path& file : sources.files) {
    key.add("file").add(file.string()).add(read_file(file));
    if (!fs::is_regular_file(file))
      throw input_error("unreadable-file", file.string(), "a source must be a regular file");
    key.add(fs::canonical(file).string());
  }
  for (const Setting& parameter : sources.parameters) key.add("-G").add(parameter.name).add(parameter.value);
  for (const Setting& define : sources.defines) key.add("-D").add(define.name).add(define.value);
  for (const std::string& name : sources.undefines) key.add("-U").add(name);
  for (const fs::path& folder : sources.include_dirs) key.add("-I").add(folder.string());
  for (const fs::path& folder : sources.library_dirs) key.add("-y").add(folder.string());
  for (const std::string& argument : sources.reader_arguments) key.add("argument").add(argument);
  key.add(sources.reader == Reader::Slang ? "slang" : "verilog");
}

/// A digest of a file's contents or of a library folder's listing; empty if there is nothing at `path`.
std::string fingerprint(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored)) return digest_of(read_file(path));
  std::set<fs::path> modules;
  for (const fs::path& entry : fs::directory_iterator(path, ignored))
    if (entry.extension() == ".v" || entry.extension() == ".sv") modules.insert(entry);
  Digest listing;
  for (const fs::path& file : modules) listing.add(file.string()).add(fs::canonical(file, ignored).string());
  return modules.empty() ? "" : listing.hex();
}

/// Either version may have been read of a file that was saved meanwhile, so that one matches nothing.
std::string fingerprint_since(const fs::path& path, fs::file_time_type start) {
  const std::string print = fingerprint(path);
  std::error_code ignored;
  const fs::file_time_type saved = fs::last_write_time(path, ignored);
  const bool is_unsettled = saved >= start && saved <= fs::file_time_type::clock::now();
  return is_unsettled && fs::is_regular_file(path) ? "unsettled" : print;
}

void store(const FreshElaboration& fresh, fs::file_time_type start, const fs::path& entry) {
  std::vector<Row> watched;
  for (const fs::path& path : fresh.watched) watched.push_back({path, fingerprint_since(path, start)});
  std::vector<Row> warnings;
  for (const Diagnostic& warning : fresh.result.warnings)
    warnings.push_back({warning.name, warning.where, warning.message, warning.detail, warning.help});
  std::vector<Row> files;
  for (const SourceFile& file : fresh.result.files_read)
    files.push_back({file.path, file.digest, file.readmem_name});
  write_table(entry / "inouts", {fresh.result.inouts});
  write_table(entry / "uncounted", {fresh.result.uncounted});
  write_table(entry / "watched", watched);
  write_table(entry / "warnings", warnings);
  write_table(entry / "files", files);
  write_file(entry / "graph", to_text(fresh.result.netlist));
  write_file(entry / "vlane", fresh.result.vlane);
}

Elaboration load(const fs::path& entry) {
  Elaboration result = {parse_graph(read_file(entry / "graph"), (entry / "graph").string())};
  for (const Row& row : read_table(entry / "warnings", 5))
    result.warnings.push_back({Severity::Warning, row[0], row[1], row[2], row[3], row[4]});
  for (const Row& row : read_table(entry / "files", 3)) result.files_read.push_back({row[0], row[1], row[2]});
  for (const Row& row : read_table(entry / "inouts", 1)) result.inouts.push_back(row[0]);
  for (const Row& row : read_table(entry / "uncounted", 1)) result.uncounted.push_back(row[0]);
  result.vlane = read_file(entry / "vlane");
  return result;
}

Elaboration through_cache(const Cache& cache, Digest key, const std::function<FreshElaboration()>& make) {
  const fs::file_time_type start = fs::file_time_type::clock::now();
  for (;;) {
    std::optional<FreshElaboration> fresh;
    const fs::path entry = cache.obtain("designs", key.hex(), [&](const fs::path& folder) {
      on_large_stack([&] { fresh = make(); });
      store(*fresh, start, folder);
    });
    if (fresh) return std::move(fresh->result);
    bool is_current = true;
    for (const Row& row : read_table(entry / "watched", 2)) {
      const std::string print = fingerprint(row[0]);
      is_current = is_current && print == row[1];
      key.add(print);
    }
    if (is_current) return load(entry);
  }
}

bool is_usable(const Cache& cache) try {
  cache.require_usable();
  return true;
} catch (const Error&) {
  return false;
}

void require_files(const DesignSources& sources) {
  if (sources.files.empty()) throw input_error("no-design", "", "no Verilog file was given");
}

/// A string that is a literal, or the bits of one.
std::optional<std::string> literal_text(const program::Program& design, const program::Routine& routine,
                                        program::Value value) {
  using program::Code;
  const program::Instruction& instruction = routine[value];
  if (instruction.code == Code::Text) return design.texts[instruction.n];
  if (instruction.code != Code::StringOfBits || routine[instruction.operands[0]].code != Code::Const)
    return std::nullopt;
  return program::string_of_bits(design.constants[routine[instruction.operands[0]].n].value.words());
}

}  // namespace

Elaboration elaborate(const DesignSources& sources, const Cache& cache, CoverKinds marked) {
  require_files(sources);
  const NetlistOptions options = {sources.plusargs, sources.forcible_nets, std::nullopt, marked};
  Digest key = key_of(options);
  add_sources(key, sources);
  return through_cache(cache, key, [&] {
    return elaborate_program(
        read_program(marked.has_code() ? with_lines_marked(sources) : sources, program::Reading::Run), {},
        options);
  });
}

Elaboration elaborate_vlane(const std::string& text, const std::string& file_name,
                            const NetlistOptions& options, const Cache& cache) {
  const auto make = [&]() -> FreshElaboration {
    StoredDesign design = parse_vlane(text, file_name);
    require_reading(design, program::Reading::Run, file_name);
    if (auto* stored = std::get_if<StoredProgram>(&design)) {
      NetlistOptions all = options;
      all.plusargs.insert(all.plusargs.end(), stored->plusargs.begin(), stored->plusargs.end());
      SourceProgram source = {std::move(stored->program)};
      source.text = program::to_text(source.program);
      return elaborate_program(std::move(source), std::move(stored->files), all);
    }
    return {{std::get<Graph>(std::move(design))}};
  };
  if (!text.starts_with("vlane 1 ") && is_usable(cache))
    return through_cache(cache, key_of(options).add("vlane").add(text), make);
  Elaboration result;
  on_large_stack([&] { result = make().result; });
  return result;
}

std::vector<std::pair<std::string, std::string>> named_images(const program::Program& bench) {
  std::vector<std::pair<std::string, std::string>> images;
  for (const program::Routine& routine : bench.routines)
    for (const program::Instruction& instruction : routine.code)
      if (instruction.code == program::Code::ReadImage)
        if (const std::optional<std::string> name = literal_text(bench, routine, instruction.operands[0]))
          images.emplace_back(*name, bench.locations[instruction.location]);
  return images;
}

std::string compile_for_sim(const DesignArguments& arguments, std::vector<Diagnostic>& warnings) {
  const DesignSources& sources = arguments.sources;
  require_files(sources);
  std::string text;
  on_large_stack([&] {
    SourceProgram source = read_program(with_lines_marked(sources), program::Reading::Sim);
    DesignFiles files;
    for (const auto& [name, where] : named_images(source.program)) files.read(name, where);
    text = vlane_text(source.text, files.contents(), sources.plusargs);
    warnings = std::move(source.warnings);
    std::ranges::move(remarks_on(arguments, source.files_read, false), std::back_inserter(warnings));
    program::choose_marks(source.program, {});
    (void)program::make_plain(std::move(source.program), warnings);  // For what it refuses.
  });
  return text;
}

}  // namespace verilane
