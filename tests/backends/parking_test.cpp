// The kernel interface must serve test benches too, whose lanes each have their own time and ask things of
// the host. This is such a bench, compiled by hand: a driver reads packets from a file and queues them, and a
// monitor takes each out after a delay and prints it.
#include <utility>

#include "engine/machine.h"
#include "tests/testing.h"

namespace verilane::testing {
namespace {

constexpr uint32_t kPackets = 20;

uint32_t file_word(uint64_t lane, uint32_t position) { return 1 + (lane * 7 + position * position) % 9; }

struct BenchLane {
  enum Request : uint32_t { None, ReadFile, TakeLog, End };
  Request request = None;
  uint32_t answer = 0;
  uint32_t time = 0;
  uint32_t sent = 0;
  uint32_t received = 0;
  std::array<uint32_t, 4> queue{};
  uint32_t logged = 0;
  std::array<uint32_t, 3> log{};

  void run_one_event() {
    if (answer != 0) {
      queue.at(sent++ % queue.size()) = std::exchange(answer, 0);
    } else if (sent < kPackets && sent - received < queue.size()) {
      request = ReadFile;
    } else if (logged == log.size() || received == kPackets) {
      request = logged != 0 ? TakeLog : End;
    } else {
      log.at(logged++) = time += queue.at(received++ % queue.size());
    }
  }
};

/// A launch's cycles are a budget of events for each lane.
void bench_kernel(const vl::Launch& launch) {
  for (uint32_t frame = 0; frame < launch.frames; ++frame) {
    BenchLane& lane = reinterpret_cast<BenchLane*>(launch.state)[frame];
    for (uint32_t event = 0; event < launch.cycles && launch.tallies[frame].lanes == 0; ++event) {
      lane.run_one_event();
      launch.tallies[frame].lanes = lane.request != BenchLane::None ? 1 : 0;
    }
  }
}

struct BenchHost {
  static uint64_t multiprocessors() { return 0; }

  bool give(vl::Launch& launch) const {
    launch.cycles = budget;
    return std::ranges::count(std::span(launch.tallies, launch.frames), 0U, &vl::Tally::lanes) != 0;
  }

  static void start(const vl::Start* /*starts*/, size_t /*count*/, const vl::Launch& launch) {
    bench_kernel(launch);
  }

  void take(const vl::Launch& launch) {
    for (uint32_t frame = 0; frame < launch.frames; ++frame) {
      BenchLane& lane = reinterpret_cast<BenchLane*>(launch.state)[frame];
      const uint64_t number = launch.first_lane + frame;
      if (lane.request == BenchLane::End) continue;
      if (lane.request == BenchLane::ReadFile) lane.answer = file_word(number, lane.sent);
      if (lane.request == BenchLane::TakeLog)
        std::copy_n(lane.log.begin(), std::exchange(lane.logged, 0), std::back_inserter(printed[number]));
      lane.request = BenchLane::None;
      launch.tallies[frame] = {};
    }
  }

  uint32_t budget = 1;
  std::map<uint64_t, std::vector<uint32_t>> printed;
};

TEST_CASE(
    "lanes that park for a file or a full log are resumed, and give the same text whatever the budget") {
  std::map<uint64_t, std::vector<uint32_t>> expected;
  for (uint64_t lane = 0; lane < 7; ++lane)
    for (uint32_t i = 0, time = 0; i < kPackets; ++i) expected[lane].push_back(time += file_word(lane, i));

  for (const auto& [budget, together] : {std::pair(1U, 7U), {3, 1}, {1000, 3}}) {
    std::vector<BenchLane> lanes(7);
    std::vector<vl::Tally> tallies(7);
    BenchHost host{budget};
    vl::run(host, {},
            {.lanes_end = 7,
             .frames = 7,
             .state = reinterpret_cast<uint32_t*>(lanes.data()),
             .state_pitch = sizeof(BenchLane) / 4,
             .tallies = tallies.data()},
            together, 1 << 30);
    CHECK((host.printed == expected));
  }
}

}  // namespace
}  // namespace verilane::testing
