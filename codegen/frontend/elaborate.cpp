// The cache around read_design. Which files a design reads is known only afterwards, so an entry lists them
// with their fingerprints. If they have changed, their new fingerprints give the key of the next entry to
// try.
#include "codegen/frontend/elaborate.h"

#include "codegen/frontend/dependencies.h"
#include "codegen/frontend/read_design.h"
#include "codegen/ir/compiler_version.h"
#include "codegen/ir/text.h"
#include "support/digest.h"
#include "support/text.h"
#include "support/threads.h"
#include "support/tools.h"

namespace verilane {
namespace {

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

Digest key_of(const DesignSources& sources, const fs::path& yosys) {
  Digest key;
  key.add(compiler_version()).add_program(yosys).add(fs::current_path().string()).add(sources.top);
  for (const fs::path& file : sources.files) {
    key.add("file").add(file.string()).add(read_file(file));
    if (!fs::is_regular_file(file))
      throw input_error("unreadable-file", file.string(), "a source must be a regular file");
    key.add(fs::canonical(file).string());
  }
  for (const Setting& parameter : sources.parameters) key.add("-G").add(parameter.name).add(parameter.value);
  for (const Setting& define : sources.defines) key.add("-D").add(define.name).add(define.value);
  for (const fs::path& folder : sources.include_dirs) key.add("-I").add(folder.string());
  for (const fs::path& folder : sources.library_dirs) key.add("-y").add(folder.string());
  for (const std::string& argument : sources.reader_arguments) key.add("argument").add(argument);
  for (const std::string& net : sources.forcible_nets) key.add("force").add(net);
  return key.add(sources.reader == Reader::Slang ? "slang" : "verilog");
}

/// Yosys may have seen either version of a file that was saved while it ran, so that one matches nothing.
std::string fingerprint_since(const fs::path& path, fs::file_time_type start) {
  const std::string print = frontend::fingerprint(path);
  std::error_code ignored;
  const fs::file_time_type saved = fs::last_write_time(path, ignored);
  const bool is_unsettled = saved >= start && saved <= fs::file_time_type::clock::now();
  return is_unsettled && fs::is_regular_file(path) ? "unsettled" : print;
}

void store(const frontend::FreshElaboration& fresh, fs::file_time_type start, const fs::path& entry) {
  std::vector<Row> watched;
  for (const fs::path& path : fresh.watched) watched.push_back({path, fingerprint_since(path, start)});
  std::vector<Row> warnings;
  for (const Diagnostic& warning : fresh.result.warnings)
    warnings.push_back({warning.name, warning.where, warning.message, warning.detail, warning.help});
  std::vector<Row> files;
  for (const SourceFile& file : fresh.result.files_read)
    files.push_back({file.path, file.digest, file.readmem_name});
  write_table(entry / "watched", watched);
  write_table(entry / "warnings", warnings);
  write_table(entry / "files", files);
  write_file(entry / "graph", to_text(fresh.result.netlist));
}

Elaboration load(const fs::path& entry) {
  Elaboration result = {parse_graph(read_file(entry / "graph"), (entry / "graph").string())};
  for (const Row& row : read_table(entry / "warnings", 5))
    result.warnings.push_back({Severity::Warning, row[0], row[1], row[2], row[3], row[4]});
  for (const Row& row : read_table(entry / "files", 3)) result.files_read.push_back({row[0], row[1], row[2]});
  return result;
}

}  // namespace

Elaboration elaborate(const DesignSources& sources, const Cache& cache) {
  if (sources.files.empty()) throw input_error("no-design", "", "no Verilog file was given");
  const fs::path yosys = require_tool(Tool::Yosys);
  const fs::file_time_type start = fs::file_time_type::clock::now();
  for (Digest key = key_of(sources, yosys);;) {
    bool is_fresh = false;
    const fs::path entry = cache.obtain("designs", key.hex(), [&](const fs::path& folder) {
      on_large_stack([&] { store(frontend::read_design(yosys, sources), start, folder); });
      is_fresh = true;
    });
    bool is_current = true;
    for (const Row& row : read_table(entry / "watched", 2)) {
      const std::string print = frontend::fingerprint(row[0]);
      is_current = is_current && print == row[1];
      key.add(print);
    }
    if (is_fresh || is_current) return load(entry);
  }
}

}  // namespace verilane
