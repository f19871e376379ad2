// Files, processes and threads.
#include <algorithm>
#include <csignal>

#include "support/files.h"
#include "support/process.h"
#include "support/threads.h"
#include "tests/testing.h"

namespace verilane::testing {
namespace {

TEST_CASE("an output file replaces the earlier one only when it is complete") {
  const TempDir folder;
  const fs::path path = folder / "r\xc3\xa9sult; 1.csv";
  write_file(path, "earlier");
  OutputFile(path).write("abandoned");
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);

  OutputFile file(path);
  file.write(std::string("la\0ter", 6));
  CHECK(read_file(path) == "earlier");
  file.commit();
  CHECK(read_file(path) == std::string("la\0ter", 6));
}

TEST_CASE("an output file is written through a link") {
  const TempDir folder;
  write_file(folder / "real", "earlier");
  fs::create_symlink("real", folder / "link");
  write_file(folder / "link", "later");
  CHECK(read_file(folder / "real") == "later");
}

TEST_CASE("a file that cannot be read or written is named") {
  const TempDir folder;
  const Diagnostic missing = diagnostic_of([&] { std::ignore = read_file(folder / "absent.csv"); });
  CHECK(missing.name == "unreadable-file");
  CHECK(contains(missing.message, "absent.csv"));
  CHECK(diagnostic_of([&] { std::ignore = read_file(folder.path()); }).name == "unreadable-file");
  CHECK(diagnostic_of([&] { write_file(folder / "absent/out.csv", ""); }).name == "unwritable-file");
  CHECK(contains(diagnostic_of([] { write_file("/dev/full", "text"); }).message, "No space"));
}

TEST_CASE("a process takes its arguments as text, in its own folder and environment") {
  CHECK(run_process({{"/bin/echo", "$HOME; `a` *"}}).output == "$HOME; `a` *\n");
  const TempDir folder;
  write_file(folder / "here", "found ");
  const ProcessResult result =
      run_process({{"/bin/sh", "-c", "cat here -; echo $HOME >&2; exit 7"}, folder.path(), {"HOME=set"}});
  CHECK(result.output == "found set\n");
  CHECK(result.status == 7);
}

TEST_CASE("a process may write more than a pipe holds") {
  CHECK(run_process({{"/bin/sh", "-c", "head -c 1000000 /dev/zero"}}).output.size() == 1'000'000);
}

TEST_CASE("a process that crashes or cannot start has a status that says so") {
  CHECK(run_process({{"/bin/sh", "-c", "kill -KILL $$"}}).status == 128 + SIGKILL);
  const ProcessResult absent = run_process({{"/absent/tool"}});
  CHECK(absent.status == 127);
  CHECK(contains(absent.output, "/absent/tool"));
}

TEST_CASE("what a process started ends with it") {
  const pid_t orphan = std::stoi(run_process({{"/bin/sh", "-c", "sleep 600 & echo $!"}}).output);
  CHECK(kill(orphan, 0) != 0);
}

TEST_CASE("a new scratch folder clears away abandoned ones, and nothing else") {
  const TempDir parent;
  const TempDir in_use(parent.path());
  const fs::path abandoned = TempDir(parent.path()).path();
  for (const fs::path& folder : {abandoned, parent / "verilane-master"})
    fs::create_directories(folder / "inner");
  const TempDir next(parent.path());
  CHECK_FALSE(fs::exists(abandoned));
  CHECK(fs::exists(in_use.path()));
  CHECK(fs::exists(parent / "verilane-master/inner"));
}

TEST_CASE("parallel_for runs each task once, and passes an error on") {
  std::vector<int> runs(1000);
  parallel_for(runs.size(), 4, [&](size_t i) { ++runs[i]; });
  CHECK(std::ranges::count(runs, 1) == 1000);
  const auto fail_once = [](size_t i) {
    if (i == 500) throw input_error("bad-option", "", "no");
  };
  CHECK(diagnostic_of([&] { parallel_for(1000, 4, fail_once); }).name == "bad-option");
}

}  // namespace
}  // namespace verilane::testing
