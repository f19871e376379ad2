#include <fmt/core.h>

#include <map>

#include "support/process.h"
#include "support/text.h"
#include "tests/cli/workbench.h"
#include "workflows/shards/placement.h"

namespace verilane::testing {
namespace {

/// `settings` are `NAME=VALUE`, separated by spaces.
Placement placed(const std::string& option, std::string_view settings) {
  std::map<std::string, std::string> values;
  for (const std::string_view setting : split(settings, ' '))
    values.emplace(split(setting, '=').front(), split(setting, '=').back());
  return place_shard(
      option, [&](const char* name) { return values.contains(name) ? values[name].c_str() : nullptr; });
}

std::string array_task(int id, int first, int last, int step, int count) {
  return fmt::format(
      "SLURM_ARRAY_TASK_ID={} SLURM_ARRAY_TASK_MIN={} SLURM_ARRAY_TASK_MAX={} SLURM_ARRAY_TASK_STEP={} "
      "SLURM_ARRAY_TASK_COUNT={}",
      id, first, last, step, count);
}

/// Without the lines that hold times.
std::string untimed(std::string_view text) {
  std::string kept;
  bool in_seconds = false;
  for (const std::string_view line : split(text, '\n')) {
    in_seconds = in_seconds ? !contains(line, "}") : contains(line, "\"seconds\"");
    if (!in_seconds) kept.append(line.starts_with("ran ") ? line.substr(0, line.find(" in ")) : line) += '\n';
  }
  return kept;
}

class Cluster : public Workbench {
 public:
  Cluster() { fs::copy(source_path("rtl/tutorial"), path(""), fs::copy_options::recursive); }

  void run_shards(const std::string& job, int count) const {
    for (int i = 0; i < count; ++i) {
      const Outcome shard = verilane(fmt::format("{} --shard {}/{}", job, i, count));
      REQUIRE_MESSAGE(shard.status <= 1, shard.err);
    }
  }

  /// `results` pairs each option with the ending of its file.
  void check_like_one_run(const std::string& job, int count,
                          const std::vector<std::pair<std::string, std::string>>& results) const {
    INFO(job, " in ", count);
    const auto named = [&](std::string_view stem) {
      std::string options;
      for (const auto& [option, ending] : results) options += fmt::format(" {} {}.{}", option, stem, ending);
      return options;
    };
    const Outcome one = verilane(job + named("one"));
    REQUIRE_MESSAGE(one.status <= 1, one.err);
    run_shards(job + named("part{shard}"), count);
    const Outcome merged =
        verilane(fmt::format("merge $(ls -r part*.{}){}", results[0].second, named("all")));
    CHECK_MESSAGE(merged.status == one.status, merged.err);
    CHECK(untimed(merged.out) == untimed(one.out));
    for (const auto& [option, ending] : results)
      CHECK_MESSAGE(untimed(read("all." + ending)) == untimed(read("one." + ending)), option);
    REQUIRE(shell("rm part* all.* one.*").status == 0);
  }
};

const std::string kTraffic = "run fifo.sv fifo_bench.sv --reset rst --random --cycles 40 --backend interp";

TEST_CASE("shards cover every lane once, in order") {
  for (const uint64_t lanes : {uint64_t{1}, uint64_t{5}, uint64_t{64}, uint64_t{1} << 36}) {
    uint64_t next = 0;
    for (Shard shard{0, 7}; shard.index < shard.count; next += shard.share_of(lanes), ++shard.index) {
      CHECK(shard.first_of(lanes) == next);
      CHECK(shard.share_of(lanes) - lanes / 7 <= 1);
    }
    CHECK(next == lanes);
  }
}

TEST_CASE("--shard auto reads each launcher's variables") {
  const auto shard = [](const std::string& settings) { return placed("auto", settings).shard.text(); };
  CHECK(shard(array_task(0, 0, 3, 1, 4)) == "0/4");
  CHECK(shard(array_task(4, 1, 4, 1, 4)) == "3/4");
  CHECK(shard(array_task(20, 10, 30, 5, 5)) == "2/5");
  CHECK(shard(array_task(2, 0, 3, 1, 4) + " SLURM_PROCID=0 SLURM_NTASKS=8") == "2/4");
  CHECK(shard(array_task(2, 0, 3, 1, 4) + " SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2") == "5/8");
  CHECK(shard("SLURM_PROCID=2 SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=3") == "2/3");
  CHECK(shard("SLURM_PROCID=2 SLURM_NTASKS=8") == "2/8");
  CHECK(shard("OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=6 SLURM_PROCID=1 SLURM_NTASKS=2") == "5/6");
  CHECK(shard("SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_STEP_ID=0") == "0/8");
  for (const char* script :
       {"SLURM_PROCID=0 SLURM_NTASKS=8", "SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_STEP_ID=4294967290"}) {
    CHECK(shard(script) == "0/1");
    CHECK(placed("auto/8", script).lacks_srun);
  }
  CHECK(shard("PMI_RANK=1 PMI_SIZE=3") == "1/3");
  CHECK(shard("PMIX_RANK=1 SLURM_STEP_NUM_TASKS=3") == "1/3");
  CHECK(placed("auto/4", "PMIX_RANK=3").shard.text() == "3/4");
  CHECK(placed("auto/8", array_task(5, 2, 5, 3, 2)).shard.text() == "5/8");

  for (const std::string& settings : {std::string(), std::string("PMIX_RANK=3"),
                                      std::string("PMI_RANK=x PMI_SIZE=2"), array_task(3, 1, 7, 1, 3)})
    CHECK(diagnostic_of([&] { shard(settings); }).name == "no-launcher");
  for (const char* option : {"2/2", "0/0", "1", "-1/2", "0/1/2", "0/9999999"})
    CHECK(diagnostic_of([&] { placed(option, ""); }).where == "--shard");
}

TEST_CASE("ranks on one host take different GPUs") {
  const std::string ranks = "OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_RANK=";
  CHECK(placed("auto", ranks + "2 OMPI_COMM_WORLD_LOCAL_RANK=0").device(2) == 0);
  CHECK(placed("auto", ranks + "6 OMPI_COMM_WORLD_LOCAL_RANK=1").device(2) == 1);
  CHECK(placed("auto", "PMI_RANK=4 PMI_SIZE=8 MPI_LOCALRANKID=3").device(4) == 3);
  CHECK(placed("auto", "SLURM_PROCID=4 SLURM_NTASKS=8 SLURM_LOCALID=3").device(1) == 0);
  CHECK(placed("auto", array_task(3, 0, 3, 1, 4) + " SLURM_PROCID=0 SLURM_LOCALID=0").device(2) == 1);
  CHECK(placed("5/8", "").device(4) == 1);
}

TEST_CASE("merged shards are one run") {
  if (!have(Tool::Frontend)) return;
  const Cluster cluster;
  cluster.check_like_one_run(kTraffic + " --lanes 50", 3,
                             {{"--report", "json"},
                              {"--out", "csv"},
                              {"--summary", "lanes"},
                              {"--junit", "xml"},
                              {"--coverage", "dat"},
                              {"--coverage", "html"}});
  // More shards than lanes, which end in different cycles, one of them before recording starts.
  cluster.check_like_one_run(
      "run cpu.v --load 'ram=programs/*.hex' --until halted --cycles 30 --record-from 4", 5,
      {{"--out", "npz"}, {"--report", "json"}, {"--coverage", "dat"}});
  cluster.check_like_one_run("run timer.v --reset rst --cycles 9", 2, {{"--out", "npz"}});
  cluster.check_like_one_run("run timer.v --reset rst --cycles 9", 2, {{"--out", "csv"}});
  const std::string adders = "equiv adder.v --against select_adder.v --exhaustive --backend interp";
  cluster.check_like_one_run(adders + " --hold b=17", 3, {{"--report", "json"}});
  cluster.write("and.v", "module m(input [2:0] a, output y); assign y = &a; endmodule");
  cluster.check_like_one_run("equiv and.v --against and.v --exhaustive", 3, {{"--report", "json"}});
  CHECK(cluster.verilane("equiv and.v --against and.v --exhaustive --shard 0/2").out ==
        "no difference in 4 vectors\n");
  const std::string upsets = "faults timer.v --reset rst --cycles 20 --model seu --backend interp --samples ";
  cluster.check_like_one_run(upsets + "50", 3, {{"--summary", "csv"}, {"--report", "json"}});
  cluster.check_like_one_run(upsets + "2", 3, {{"--report", "json"}});
}

TEST_CASE("merge takes results as users name them") {
  if (!have(Tool::Frontend)) return;
  const Cluster cluster;
  const std::string job = "run counter.v --random --lanes 2 --cycles 3 --record-from 0";
  const std::string rows = cluster.verilane(job).out;
  CHECK(cluster.verilane(job + " --shard 1/2 --report 'r {shard}.json' > 'é; 1.csv'").status == 0);
  CHECK(cluster.verilane(job + " --shard 0/2 --report 'r {shard}.json' > 'é; 0.csv'").status == 0);
  CHECK(cluster.read("é; 1.csv").starts_with("lane,cycle,count\n1,0,"));
  CHECK_HAS(cluster.verilane(job + " --shard 0/2").err, "[not-mergeable]");
  CHECK(cluster.shell("mkdir moved && mv é* r\\ * moved && verilane merge moved/é*").out == rows);
  CHECK(cluster.shell("verilane merge moved/*.json -o all.csv > /dev/null && cat all.csv").out == rows);
  CHECK_HAS(cluster.shell("verilane merge moved/*.json -o all.json && cat all.json").out, "\"lanes\": 2");
}

TEST_CASE("merge refuses shards that are missing, repeated, mismatched or damaged, and names them") {
  if (!have(Tool::Frontend)) return;
  const Cluster cluster;
  cluster.write("steps.csv", "en\n1\n");
  const std::string job = "run counter.v --stimulus steps.csv --random --lanes 9 --cycles 3 -o p{shard}.csv";
  cluster.run_shards(job, 4);
  cluster.write("all.csv", "earlier");
  const auto refusal = [&](const std::string& arguments, const char* name, const std::string& part) {
    const Outcome outcome = cluster.verilane("merge " + arguments + " --out all.csv");
    CHECK(outcome.refusal() == std::string("2 ") + name);
    CHECK_HAS(outcome.err, part);
    CHECK(cluster.read("all.csv") == "earlier");
  };
  refusal("p1.csv", "missing-shard", "rerun shards 0,2-3 of 4");
  refusal("p?.csv p2.csv", "repeated-shard", "shard 2 of 4");
  refusal("p?.csv steps.csv", "bad-shard", "'steps.csv.shard' is not there");
  refusal("p?.csv --junit all.xml", "missing-shard", "shards 0-3 of 4 are without --junit");
  refusal("p?.csv --summary p0.csv", "conflicting-options", "p0.csv");

  const auto redo = [&](const std::string& line) { REQUIRE(cluster.shell(line).status == 0); };
  const std::string third = "verilane " + job + " --shard 2/4";
  redo(third + " --seed 7");
  refusal("p?.csv", "mismatched-shard",
          "p2.csv: --seed is '7', but '0' for p0.csv\nhelp: rerun shard 2 of 4");
  redo(third + " -GWIDTH=5");
  refusal("p?.csv", "mismatched-shard", "the design differs");
  redo("echo 0 >> steps.csv; " + third + "; printf 'en\\n1\\n' > steps.csv");
  refusal("p?.csv", "mismatched-shard", "--stimulus differs");
  redo("verilane " + job + " --shard 2/5");
  refusal("p?.csv", "mismatched-shard", "the number of shards is '5'");
  redo(third + "; sed -i '$d' p2.csv");
  refusal("p?.csv", "bad-shard", "p2.csv: cut short");
  redo(third + "; truncate -s -9 p2.csv.shard");
  refusal("p?.csv", "missing-shard", "p2.csv.shard: the record is damaged");
  redo(third + "; sed -i '1s/ 2 / 3 /' p2.csv.shard");
  refusal("p2.csv", "bad-shard", "the record has format 3");
  redo(third + " --threads 1 --backend interp; verilane merge p?.csv");
}

TEST_CASE("a rank does not write over another's result") {
  if (!have(Tool::Frontend)) return;
  const Cluster cluster;
  const std::string job = " verilane run counter.v --random --lanes 2 --cycles 1 -o same.csv --shard ";
  REQUIRE(cluster.shell("PMI_RANK=0 PMI_SIZE=2" + job + "auto").status == 0);
  CHECK(cluster.shell("PMI_RANK=1 PMI_SIZE=2" + job + "auto").refusal() == "2 shard-collision");
  CHECK(cluster.shell("flock same.csv.shard" + job + "0/2").refusal() == "2 shard-collision");
  CHECK_HAS(cluster.read("same.csv"), "\n0,0,");
  CHECK_HAS(cluster.shell(job + "1/2").err, "[shard-replaced]");
  CHECK(cluster.shell(job + "1/2 --max-failures 1").refusal() == "2 conflicting-options");
  CHECK(cluster.shell(job + "1/2 --lane 1").refusal() == "2 conflicting-options");
}

TEST_CASE("the sbatch examples give the verdicts of one run") {
  if (!have(Tool::Frontend)) return;
  const Cluster cluster;
  fs::copy(source_path("examples/cluster"), cluster.path(""));
  const Outcome outcome = cluster.shell(R"(verilane compile fifo.sv fifo_bench.sv -o design.vlane
    for task in 0 1 2 3 4 5 6 7; do LANES=1000 SLURM_ARRAY_TASK_ID=$task bash regression.sbatch; done > log
    bash merge.sbatch)");
  CHECK(outcome.status == 1);
  CHECK_HAS(outcome.out, "792 passed, 208 failed");
}

TEST_CASE("merge names a rank of mpirun that was killed" * doctest::test_suite("mpirun")) {
  if (!have(Tool::Frontend)) return;
  if (!find_program("mpirun.openmpi")) return skip("Open MPI is not installed");
  const Cluster cluster;
  const std::string job = kTraffic + " --lanes 300";
  const Outcome one = cluster.verilane(job + " -o one.csv");
  // Rank 1 blocks on a pipe that nobody reads, with its rows begun, until the others are done.
  cluster.write("rank.sh", R"(
    [ $OMPI_COMM_WORLD_RANK = 1 ] || exec "$@"
    mkfifo stall
    "$@" --summary stall &
    for try in $(seq 600); do
      [ -e part1.csv.shard -a -s part0.csv.shard -a -s part2.csv.shard ] && break
      sleep 0.1
    done
    kill -KILL $! $$)");
  const Outcome launch = cluster.shell(
      "mpirun.openmpi --allow-run-as-root --oversubscribe -n 3 --enable-recovery --timeout 90 "
      "sh rank.sh verilane " +
      job + " --shard auto -o part{shard}.csv");
  INFO(launch.out, launch.err);
  const Outcome refused = cluster.verilane("merge part*.csv -o all.csv");
  CHECK(refused.refusal() == "2 missing-shard");
  REQUIRE(contains(refused.err, "rerun shard 1 of 3\n"));

  CHECK(cluster.shell(refused.err.substr(refused.err.rfind("verilane run"))).status == 1);
  CHECK(cluster.verilane("merge part*.csv -o all.csv").status == one.status);
  CHECK(cluster.read("all.csv") == cluster.read("one.csv"));
}

}  // namespace
}  // namespace verilane::testing
