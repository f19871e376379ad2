#include "workflows/shards/placement.h"

#include <fmt/core.h>

#include <array>

#include "sim/stimulus/value_text.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {
namespace {

struct LauncherNames {
  const char* rank;
  const char* size;
  const char* host_rank;
};

/// MPI comes first: under `mpirun` in a Slurm job, Slurm's variables describe its daemons, not its ranks.
constexpr auto kLaunchers = std::to_array<LauncherNames>({
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"},
});

class Launcher {
 public:
  explicit Launcher(const Variables& environment)
      : environment_(environment), task_(number("SLURM_ARRAY_TASK_ID")) {
    for (const LauncherNames& names : kLaunchers) {
      rank_ = number(names.rank);
      if (!rank_) continue;
      size_ = number(names.size);
      host_rank_ = number(names.host_rank);
      if (!host_rank_ && number("SLURM_PROCID") == rank_) host_rank_ = number("SLURM_LOCALID");
      break;
    }
    // A batch script has a task's variables too, but is one process until it calls srun.
    if (task_ && !size_) rank_ = host_rank_ = std::nullopt;
    if (task_ || size_) return;
    size_ = number("SLURM_NTASKS");
    constexpr uint64_t kFirstSpecialStep = 0xffff'fff0;  // Those of a batch script and of salloc's shell.
    const bool is_step = number("SLURM_STEP_ID").value_or(kFirstSpecialStep) < kFirstSpecialStep;
    lacks_srun_ = rank_ == 0 && size_ > 1 && !is_step && !number("PMIX_RANK") && !number("PMI_RANK");
    if (lacks_srun_) size_ = 1;
  }

  [[nodiscard]] std::optional<uint64_t> host_rank() const { return host_rank_; }

  [[nodiscard]] bool lacks_srun() const { return lacks_srun_; }

  /// Each task of an array takes as many shards as it has ranks.
  [[nodiscard]] Shard shard() const {
    require_launcher();
    if (rank_ && !size_) throw unclear("the launcher gives a rank, but not how many there are");
    const Shard task = task_ ? array_task() : Shard{};
    return {task.index * size_.value_or(1) + rank_.value_or(0), task.count * size_.value_or(1)};
  }

  /// With the count stated, a task's number is taken as it is, so that any tasks can be run again.
  [[nodiscard]] uint64_t plain_index() const {
    require_launcher();
    return task_.value_or(0) * size_.value_or(1) + rank_.value_or(0);
  }

 private:
  static Error unclear(std::string cause) {
    return input_error("no-launcher", "--shard auto", std::move(cause),
                       "state the number of shards, as in --shard auto/8");
  }

  void require_launcher() const {
    if (!task_ && !rank_)
      throw input_error("no-launcher", "--shard auto",
                        "neither Slurm nor an MPI launcher started this process",
                        "use sbatch --array, srun or mpirun, or write --shard I/N");
  }

  [[nodiscard]] Shard array_task() const {
    const uint64_t first = number("SLURM_ARRAY_TASK_MIN").value_or(0);
    const uint64_t step = std::max<uint64_t>(number("SLURM_ARRAY_TASK_STEP").value_or(1), 1);
    const std::optional<uint64_t> last = number("SLURM_ARRAY_TASK_MAX");
    const std::optional<uint64_t> count = number("SLURM_ARRAY_TASK_COUNT");
    if (!last && !count) throw unclear("Slurm does not say how many tasks the array has");
    const uint64_t steps = last ? (*last - first) / step + 1 : *count;
    if (*task_ < first || (*task_ - first) % step != 0 || count.value_or(steps) != steps)
      throw unclear("the array's tasks are not evenly spaced");
    return {(*task_ - first) / step, steps};
  }

  [[nodiscard]] std::optional<uint64_t> number(const char* name) const {
    const char* text = environment_(name);
    if (text == nullptr || *text == '\0') return std::nullopt;
    const std::optional<uint64_t> value = parse_decimal(text);
    if (!value || *value > UINT32_MAX)
      throw input_error("no-launcher", "--shard", fmt::format("{} is {}, not a number", name, excerpt(text)));
    return value;
  }

  const Variables& environment_;
  std::optional<uint64_t> task_;
  std::optional<uint64_t> rank_;
  std::optional<uint64_t> size_;
  std::optional<uint64_t> host_rank_;
  bool lacks_srun_ = false;
};

}  // namespace

Placement place_shard(const std::string& option, const Variables& environment) {
  const Launcher launcher(environment);
  const std::vector<std::string_view> parts = split(option, '/');
  Placement placement{.is_auto = parts[0] == "auto"};
  Shard& shard = placement.shard;
  if (option == "auto") {
    shard = launcher.shard();
  } else {
    const std::optional<uint64_t> index =
        placement.is_auto ? launcher.plain_index() : parse_decimal(parts[0]);
    const std::optional<uint64_t> count = parse_decimal(parts.back());
    if (parts.size() != 2 || !index || !count)
      throw input_error("bad-option", "--shard",
                        fmt::format("expected I/N, auto or auto/N, not {}", excerpt(option)));
    shard = {*index, *count};
  }
  if (shard.count == 0 || shard.count > Shard::kMost)
    throw input_error("bad-option", "--shard", fmt::format("a job has from 1 to {} shards", Shard::kMost));
  if (shard.index >= shard.count)
    throw input_error("bad-option", "--shard",
                      fmt::format("there is no shard {}; the last is {}", shard.text(), shard.count - 1),
                      "shards count from 0");
  placement.host_rank = launcher.host_rank().value_or(shard.index);
  placement.lacks_srun = placement.is_auto && launcher.lacks_srun();
  return placement;
}

}  // namespace verilane
