#include "support/cache.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "support/digest.h"
#include "tests/testing.h"

namespace verilane::testing {
namespace {

/// A cache with one entry to obtain, and a count of its builds that processes share.
struct CacheFixture {
  TempDir folder;
  Cache cache{folder / "cache"};

  [[nodiscard]] fs::path obtain() const {
    return cache.obtain("things", "key", [&](const fs::path& entry) {
      std::ofstream(folder / "builds", std::ios::app) << '.';
      write_file(entry / "first", "one");
      usleep(20'000);  // Leaves a racing run time to see a half-built entry.
      write_file(entry / "second", "two");
    });
  }
  [[nodiscard]] std::string contents() const {
    const fs::path entry = obtain();
    return read_file(entry / "first") + read_file(entry / "second");
  }
  [[nodiscard]] size_t builds() const { return read_file(folder / "builds").size(); }
};

pid_t in_child(const std::function<bool()>& task) {
  const pid_t child = fork();
  if (child == 0) _exit(task() ? 0 : 1);
  return child;
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST_CASE_FIXTURE(CacheFixture, "eight racing processes build an entry once, and all see it whole") {
  std::vector<pid_t> children(8);
  for (pid_t& child : children) child = in_child([&] { return contents() == "onetwo"; });
  for (const pid_t child : children) CHECK(status_of(child) == 0);
  CHECK(builds() == 1);
}

TEST_CASE_FIXTURE(CacheFixture, "a damaged entry is built again") {
  const fs::path entry = obtain();
  SUBCASE("changed") { write_file(entry / "first", "One"); }
  SUBCASE("cut short") { write_file(entry / "second", ""); }
  SUBCASE("missing a file") { fs::remove(entry / "second"); }
  SUBCASE("missing its checksums") { fs::remove(entry / ".checksums"); }
  CHECK_FALSE(cache.find("things", "key"));
  CHECK(contents() == "onetwo");
  CHECK(builds() == 2);
}

TEST_CASE_FIXTURE(CacheFixture, "a build that is killed or fails leaves no entry and no lock") {
  const auto build_then = [&](const std::function<void()>& end) {
    cache.obtain("things", "key", [&](const fs::path& entry) {
      write_file(entry / "first", "half");
      end();
    });
    return true;
  };
  CHECK(WIFSIGNALED(status_of(in_child([&] { return build_then([] { raise(SIGKILL); }); }))));
  CHECK(diagnostic_of([&] { build_then([] { throw environment_error("compiler-failed", "no"); }); }).name ==
        "compiler-failed");
  CHECK_FALSE(cache.find("things", "key"));
  CHECK(contents() == "onetwo");
}

TEST_CASE_FIXTURE(CacheFixture, "a cache that cannot be written to says so") {
  write_file(cache.root(), "a file is in the way");
  CHECK(diagnostic_of([&] { std::ignore = obtain(); }).name == "cache-unwritable");
}

TEST_CASE("a key depends on where its fields end") {
  CHECK(Digest().add("ab").add("c").hex() != Digest().add("a").add("bc").hex());
}

}  // namespace
}  // namespace verilane::testing
