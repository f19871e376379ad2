#include "support/cache.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <random>
#include <set>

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

TEST_CASE_FIXTURE(CacheFixture,
                  "an entry that is damaged, or that another user could have changed, is built again") {
  const fs::path entry = obtain();
  SUBCASE("changed") { write_file(entry / "first", "One"); }
  SUBCASE("cut short") { write_file(entry / "second", ""); }
  SUBCASE("missing a file") { fs::remove(entry / "second"); }
  SUBCASE("missing its checksums") { fs::remove(entry / ".checksums"); }
  SUBCASE("not a folder") {
    fs::remove_all(entry);
    write_file(entry, "one");
  }
  SUBCASE("open to others") { fs::permissions(entry, fs::perms::others_write, fs::perm_options::add); }
  SUBCASE("with a file open to the group") {
    fs::permissions(entry / "first", fs::perms::group_write, fs::perm_options::add);
  }
  SUBCASE("with a link to a file elsewhere") {
    fs::rename(entry / "first", folder / "elsewhere");
    fs::create_symlink(folder / "elsewhere", entry / "first");
  }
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
  CHECK(fs::is_empty(cache.root() / "building"));
}

TEST_CASE_FIXTURE(CacheFixture, "a cache that others can write to is not loaded from") {
  fs::path opened = obtain().parent_path();
  SUBCASE("a kind's folder") {}
  SUBCASE("the root") { opened = cache.root(); }
  fs::permissions(opened, fs::perms::group_write, fs::perm_options::add);
  CHECK_FALSE(cache.find("things", "key"));
  CHECK(diagnostic_of([&] { std::ignore = obtain(); }).name == "cache-unsafe");

  fs::permissions(opened, fs::perms::group_write, fs::perm_options::remove);
  REQUIRE(cache.find("things", "key"));
  // Only root can give a folder away.
  if (chown(opened.c_str(), geteuid() + 1, getegid()) == 0) CHECK_FALSE(cache.find("things", "key"));
}

TEST_CASE_FIXTURE(CacheFixture, "a lax umask does not make the cache's own entries unsafe") {
  CHECK(status_of(in_child([&] { return umask(0), contents() == "onetwo"; })) == 0);
  CHECK(cache.find("things", "key"));
}

TEST_CASE_FIXTURE(CacheFixture, "a full cache drops its least recently used entries, but none in use") {
  const auto use = [&](const Cache& user, const std::string& key) {
    std::mt19937 random;
    std::string filling(1 << 20, ' ');
    std::ranges::generate(filling, random);  // Some file systems compress.
    user.obtain("things", key, [&](const fs::path& entry) { write_file(entry / "data", filling); });
  };
  const auto kept = [&] {
    std::string keys;
    for (const fs::path& entry : std::set<fs::path>(fs::directory_iterator(cache.root() / "things"), {}))
      keys += entry.filename();
    return keys;
  };
  setenv("VERILANE_CACHE_SIZE", "5800K", 1);
  use(cache, "a");
  for (const char* key : {"b", "c", "d", "e"}) use(Cache(cache.root()), key);
  auto date = fs::file_time_type::clock::now() - std::chrono::hours(9);
  for (const char* key : {"a", "b", "c", "d", "e"})
    fs::last_write_time(cache.root() / "things" / key, date += std::chrono::hours(1));
  use(Cache(cache.root()), "b");
  CHECK(kept() == "abcde");
  use(Cache(cache.root()), "f");
  CHECK(kept() == "abef");

  setenv("VERILANE_CACHE_SIZE", "lots", 1);
  CHECK(diagnostic_of([&] { use(cache, "g"); }).where == "VERILANE_CACHE_SIZE");
  unsetenv("VERILANE_CACHE_SIZE");
}

TEST_CASE_FIXTURE(CacheFixture, "a cache that cannot be written to says so") {
  write_file(cache.root(), "a file is in the way");
  CHECK(diagnostic_of([&] { std::ignore = obtain(); }).name == "cache-unwritable");
}

TEST_CASE("a key depends on where its fields end") {
  CHECK(Digest().add("ab").add("c").hex() != Digest().add("a").add("bc").hex());
  CHECK(Digest().add("a").add("b").hex() != Digest().add("b").add("a").hex());
  CHECK(Digest().add("").hex() != Digest().hex());
}

}  // namespace
}  // namespace verilane::testing
