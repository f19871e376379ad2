#include "workflows/shards/gather.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sim/stimulus/value_text.h"
#include "support/digest.h"
#include "support/file_blocks.h"

namespace verilane {
namespace {

constexpr size_t kMostShownLines = 10;
constexpr std::array kKindNames = {"CSV rows", ".npz rows", "--summary", "--junit"};

/// A result that was named, with the parts of its record that do not grow with the job.
struct NamedResult {
  std::string path;
  ShardRecord record;

  [[nodiscard]] const ResultFile& file() const { return record.files[record.beside]; }
};

NamedResult read_named(std::string path) {
  if (path.ends_with(kRecordEnding)) path.resize(path.size() - kRecordEnding.size());
  const std::string record_path = path + std::string(kRecordEnding);
  if (!fs::exists(record_path))
    throw input_error(
        "bad-shard", path,
        fs::exists(path) ? fmt::format("its record '{}' is not there", record_path) : "there is no such file",
        "name the results of runs with --shard, and keep each one's .shard file beside it");
  NamedResult named{path, parse_record(read_file(record_path), record_path)};
  ShardRecord& record = named.record;
  record.outcome = {};
  record.job.push_back({"the number of shards", std::to_string(record.shard.count)});
  for (ResultFile& file : record.files) file.path = fs::path(path).parent_path() / file.path;
  record.files[record.beside].path = path;
  return named;
}

/// Empty if the file is as its shard left it.
std::string defect_of(const ResultFile& file) {
  if (!fs::is_regular_file(file.path)) return fmt::format("  {}: there is no such file\n", file.path);
  if (checksum_of_file(file.path) == file.digest) return "";
  return fmt::format("  {}: cut short, or changed since its shard wrote it\n", file.path);
}

std::string job_key(const NamedResult& named) {
  Checksum digest;
  for (const Setting& fact : named.record.job) digest.add(fact.name).add(fact.value);
  return digest.hex();
}

/// The job that most results are of is taken to be the one that was meant.
const NamedResult& most_usual(const std::vector<NamedResult>& results) {
  std::map<std::string, size_t> votes;
  for (const NamedResult& named : results) ++votes[job_key(named)];
  return *std::ranges::max_element(results, {},
                                   [&](const NamedResult& named) { return votes[job_key(named)]; });
}

std::string first_differing_fact(const NamedResult& odd, const NamedResult& usual) {
  const auto [ours, theirs] =
      std::ranges::mismatch(odd.record.job, usual.record.job, {}, &Setting::value, &Setting::value);
  if (ours == odd.record.job.end() || theirs == usual.record.job.end())
    return fmt::format("  {}: another version of verilane wrote it\n", odd.path);
  const auto shown = [](const std::string& value) { return value.empty() ? "not given" : excerpt(value); };
  const bool is_digest = std::max(ours->value.size(), theirs->value.size()) >= checksum_of("").size();
  if (is_digest) return fmt::format("  {}: {} differs from that of {}\n", odd.path, ours->name, usual.path);
  return fmt::format("  {}: {} is {}, but {} for {}\n", odd.path, ours->name, shown(ours->value),
                     shown(theirs->value), usual.path);
}

/// As `sbatch --array` takes them: "1,4-6".
std::string index_list(const std::vector<uint64_t>& indices) {
  std::string text;
  for (size_t first = 0, last = 0; first < indices.size(); first = ++last) {
    while (last + 1 < indices.size() && indices[last + 1] == indices[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ",", indices[first]);
    if (last > first) text += fmt::format("-{}", indices[last]);
  }
  return text;
}

/// "shard 1 of 4 is" or "shards 1,3 of 4 are"
std::string these_are(const std::vector<uint64_t>& indices, uint64_t count) {
  const bool one = indices.size() == 1;
  return fmt::format("shard{} {} of {} {}", one ? "" : "s", index_list(indices), count, one ? "is" : "are");
}

void add_named(GatheredShard& shard, const NamedResult& named) {
  const ResultFile& file = named.file();
  for (const ResultFile& other : std::span(shard.files).first(shard.named))
    if (other.kind == file.kind && fs::path(other.path).extension() == fs::path(file.path).extension())
      throw input_error(
          "repeated-shard", "",
          fmt::format("shard {} of {} is given twice: as '{}' and as '{}'", named.record.shard.index,
                      named.record.shard.count, other.path, file.path),
          "name each shard's result once");
  if (shard.named == 0) shard = {named.path + std::string(kRecordEnding), named.record.files};
  shard.files.insert(shard.files.begin(), file);
  ++shard.named;
}

}  // namespace

ShardSet::ShardSet(std::span<const std::string> names, RerunLine rerun_line)
    : rerun_line_(std::move(rerun_line)) {
  const std::set<std::string> all_names(names.begin(), names.end());
  std::vector<NamedResult> results;
  std::vector<Error> unreadable;
  for (const std::string& name : names) {
    // A pattern such as part* names both a result and its record.
    if (name.ends_with(kRecordEnding) && all_names.contains(name.substr(0, name.rfind('.')))) continue;
    try {
      results.push_back(read_named(name));
    } catch (const Error& error) {
      unreadable.push_back(error);
    }
  }
  if (results.empty()) throw Error(unreadable.at(0));

  const NamedResult& usual = most_usual(results);
  words_ = usual.record.words;
  shards_.resize(usual.record.shard.count);
  std::string strangers;
  std::string defects;
  for (const NamedResult& named : results) {
    if (job_key(named) != job_key(usual)) {
      strangers += first_differing_fact(named, usual);
    } else if (const std::string defect = defect_of(named.file()); !defect.empty()) {
      defects += defect;
    } else {
      add_named(shards_[named.record.shard.index], named);
    }
  }

  std::vector<uint64_t> lacking;
  for (uint64_t i = 0; i < shards_.size(); ++i)
    if (shards_[i].named == 0) lacking.push_back(i);
  std::string detail = strangers + defects;
  for (const Error& error : unreadable)
    detail += fmt::format("  {}: {}\n", error.diagnostic().where, error.diagnostic().message);
  if (!strangers.empty())
    throw with_rerun(input_error("mismatched-shard", "", "the results are not all of one job"), lacking,
                     detail);
  if (!defects.empty())
    throw with_rerun(input_error("bad-shard", "", "a result is damaged"), lacking, detail);
  if (!lacking.empty())
    throw with_rerun(input_error("missing-shard", "", these_are(lacking, shards_.size()) + " missing"),
                     lacking, detail);
  if (!unreadable.empty()) throw Error(unreadable[0]);
}

std::vector<fs::path> ShardSet::files_of(ResultKind kind) const {
  std::vector<fs::path> paths;
  std::vector<uint64_t> without;
  std::vector<uint64_t> damaged;
  std::string defects;
  for (uint64_t i = 0; i < shards_.size(); ++i) {
    const std::vector<ResultFile>& files = shards_[i].files;
    const size_t at = std::ranges::find(files, kind, &ResultFile::kind) - files.begin();
    if (at == files.size()) {
      without.push_back(i);
    } else if (const std::string defect = at < shards_[i].named ? "" : defect_of(files[at]);
               !defect.empty()) {
      damaged.push_back(i);
      defects += defect;
    } else {
      paths.emplace_back(files[at].path);
    }
  }
  if (!without.empty())
    throw input_error("missing-shard", "",
                      fmt::format("{} without {}", these_are(without, shards_.size()),
                                  kKindNames.at(static_cast<size_t>(kind))),
                      "merge gives what the shards were asked for, in the same format");
  if (!damaged.empty())
    throw with_rerun(input_error("bad-shard", "", "a result is damaged"), damaged, defects);
  return paths;
}

Error ShardSet::with_rerun(const Error& error, const std::vector<uint64_t>& indices,
                           std::string detail) const {
  Diagnostic diagnostic = error.diagnostic();
  if (!detail.empty()) detail.pop_back();
  diagnostic.detail = std::move(detail);
  diagnostic.help = indices.empty() ? "leave out the files above"
                                    : fmt::format("rerun shard{} {} of {}", indices.size() == 1 ? "" : "s",
                                                  index_list(indices), shards_.size());
  for (size_t i = 0; i < indices.size() && indices.size() <= kMostShownLines; ++i)
    if (const std::string line = rerun_line_(words_, {indices[i], shards_.size()}); !line.empty())
      diagnostic.help += "\n  " + line;
  return {error.fault(), diagnostic};
}

}  // namespace verilane
