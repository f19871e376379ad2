#include <numeric>
#include <thread>

#include "support/spool.h"
#include "support/threads.h"
#include "tests/testing.h"

namespace verilane {
namespace {

TEST_CASE("results are finished in their jobs' order, whichever thread is first") {
  std::vector<uint64_t> finished;
  run_in_order(200, 4, [&](uint64_t job, unsigned /*worker*/) {
    if (job % 7 == 0) std::this_thread::yield();
    return [&finished, job] { finished.push_back(job); };
  });
  std::vector<uint64_t> expected(200);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(finished == expected);
}

TEST_CASE("a job that fails ends the others' wait") {
  const auto work = [](uint64_t job, unsigned /*worker*/) {
    if (job == 3) throw internal_error("planted");
    return [] {};
  };
  CHECK(testing::diagnostic_of([&] { run_in_order(1000, 4, work); }).name == "internal");
}

TEST_CASE("a spool gives back what it took, from memory and from disk") {
  Spool spool(10);
  std::vector<std::pair<uint64_t, std::string>> written;
  for (const std::string text : {"first", "second", "x", "fourth"})
    written.emplace_back(spool.append(std::as_bytes(std::span(text))), text);
  for (const auto& [offset, text] : written) {
    std::string found(text.size(), ' ');
    spool.read(offset, std::as_writable_bytes(std::span(found)));
    CHECK(found == text);
  }
}

}  // namespace
}  // namespace verilane
