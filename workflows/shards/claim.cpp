#include "workflows/shards/claim.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "support/file_blocks.h"

namespace verilane {
namespace {

constexpr const char* kOwnNames = "put {shard} in the name, as in part{shard}.csv";

std::string record_path(const std::string& result) { return result + std::string(kRecordEnding); }

/// The other shard of this job whose result has that name, if any.
std::optional<Shard> earlier_owner(const std::string& result, const ShardRecord& ours) {
  try {
    const ShardRecord theirs = parse_record(read_file(record_path(result)), result);
    const bool same_job = std::ranges::equal(theirs.job, ours.job, {}, &Setting::value, &Setting::value);
    if (same_job && theirs.shard.count == ours.shard.count && theirs.shard.index != ours.shard.index &&
        fs::exists(result))
      return theirs.shard;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // Nothing that could be merged is lost.
  }
}

}  // namespace

ShardClaim::Lock::Lock(const std::string& result)
    : path_(record_path(result)), file_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (file_ < 0)
    throw Error(errno == ENOENT || errno == ENOTDIR ? Fault::Input : Fault::Environment,
                {.name = "unwritable-file",
                 .message = fmt::format("cannot write '{}': {}", path_, std::strerror(errno))});
  // Some cluster file systems have no locks. There, `merge` still finds the shard that was lost.
  if (flock(file_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  close(file_);
  throw input_error("shard-collision", result, "another shard is writing this file", kOwnNames);
}

ShardClaim::Lock::~Lock() {
  if (std::error_code ignored; fs::is_empty(path_, ignored)) fs::remove(path_, ignored);
  close(file_);
}

ShardClaim::ShardClaim(const Placement& placement, ShardRecord record, Monitor& monitor)
    : record_(std::move(record)) {
  record_.shard = placement.shard;
  for (const ResultFile& file : record_.files) {
    locks_.emplace_back(file.path);
    const std::optional<Shard> owner = earlier_owner(file.path, record_);
    if (!owner) continue;
    if (placement.is_auto)
      throw input_error("shard-collision", file.path,
                        fmt::format("this file holds shard {} of the same job", owner->text()), kOwnNames);
    monitor.note({Severity::Warning, "shard-replaced", file.path,
                  fmt::format("replacing shard {} of the same job", owner->text()), "", kOwnNames});
  }
}

void ShardClaim::seal(JobOutcome outcome, double elaborate_seconds, double program_seconds) {
  record_.outcome = std::move(outcome);
  record_.elaborate_seconds = elaborate_seconds;
  record_.program_seconds = program_seconds;
  // A shard with no lanes has no waveform.
  std::erase_if(record_.files, [](const ResultFile& file) { return !fs::exists(file.path); });
  for (ResultFile& file : record_.files) file.digest = checksum_of_file(file.path);
  for (const ResultFile& result : record_.files) {
    ShardRecord copy = record_;
    const fs::path folder = fs::absolute(result.path).parent_path();
    for (ResultFile& file : copy.files) file.path = fs::relative(file.path, folder);
    write_file(record_path(result.path), record_text(std::move(copy)));
    ++record_.beside;
  }
}

}  // namespace verilane
