#include <algorithm>
#include <set>

#include "sim/stimulus/random.h"
#include "support/text.h"
#include "tests/sim/workbench.h"

namespace verilane::testing {

TEST_CASE_FIXTURE(Workbench, "inputs start at 0 and keep their last values through later phases") {
  write_file("one.csv", "a\n1\n2\n");
  write_file("two.csv", "en\n1\n0\n");
  const Stimulus stimulus = build({.phases = {"one.csv", "two.csv"}, .cycles = 6});
  CHECK(values(stimulus, "a") == "1 2 2 2 2 2");
  CHECK(values(stimulus, "en") == "0 0 1 0 0 0");
  CHECK(outline(stimulus) == "0+2:HRH 2+2:RHH 4+2:HHH");
  CHECK(outline(build({.phases = {"one.csv", "two.csv"}, .cycles = 3})) == "0+2:HRH 2+1:HHH");
}

TEST_CASE_FIXTURE(Workbench, "each lane keeps its own last value, also through a later phase's empty cells") {
  write_file("one.csv", "lane,a\n0,1\n0,2\n1,7\n");
  write_file("two.csv", "a,en\n,1\n9,1\n");
  const Stimulus rested = build({.phases = {"one.csv"}, .cycles = 4});
  CHECK(outline(rested) == "0+2:HRH 2+2:HFH");
  CHECK(values(rested, "a", 1) == "7 7 7 7");
  const Stimulus followed = build({.phases = {"one.csv", "two.csv"}});
  CHECK(values(followed, "a", 0) == "1 2 2 9");
  CHECK(values(followed, "a", 1) == "7 7 7 9");
}

TEST_CASE_FIXTURE(Workbench, "a column is held only where every cycle and lane agrees") {
  CHECK(outline(csv("lane,en,a,wide\n0,1,5,1\n0,1,5,1\n1,1,6,1\n1,1,6,2\n")) == "0+2:HFR");
}

TEST_CASE_FIXTURE(Workbench, "recording starts with a segment of its own") {
  write_file("in.csv", "a\n1\n1\n2\n3\n");
  CHECK(outline(build({.phases = {"in.csv"}, .record_from = 2})) == "(0+2:HHH) 2+2:HRH");
  CHECK(outline(build({.phases = {"in.csv"}, .record = false})) == "(0+4:HRH)");
}

TEST_CASE_FIXTURE(Workbench, "a reset overrides its port at first, without delaying the phases") {
  CHECK(values(build({.resets = {"en"}, .cycles = 6}), "en") == "1 1 1 1 0 0");
  write_file("in.csv", "en,a\n1,1\n1,2\n1,3\n0,4\n");
  const Stimulus driven = build({.phases = {"in.csv"}, .resets = {"en=0:2"}, .cycles = 5});
  CHECK(values(driven, "en") == "0 0 1 0 0");
  CHECK(values(driven, "a") == "1 2 3 4 4");
  CHECK(values(build({.phases = {"in.csv"}, .resets = {"en=0:4"}, .cycles = 5}), "en") == "0 0 0 0 1");
}

TEST_CASE_FIXTURE(Workbench, "a held input ignores the phases") {
  write_file("in.csv", "a\n1\n2\n");
  CHECK(values(build({.phases = {"in.csv"}, .holds = {"a=-2"}, .cycles = 3}), "a") == "fe fe fe");
}

TEST_CASE_FIXTURE(Workbench, "random values follow the last phase, and spare resets and held inputs") {
  write_file("in.csv", "a\n1\n");
  const Stimulus stimulus = build({.phases = {"in.csv"},
                                   .holds = {"wide=3"},
                                   .resets = {"en=1:2"},
                                   .cycles = 5,
                                   .lanes = 100,
                                   .seed = 7,
                                   .random = true,
                                   .init_random = true});
  CHECK(outline(stimulus) == "0+1:HHH 1+1:H?H 2+3:H?H");
  CHECK(stimulus.lanes == 100);
  CHECK(stimulus.init_seed == 7);
  CHECK(std::get<Random>(stimulus.segments[2].drives[1]).key == random_key(7, "a"));
}

TEST_CASE_FIXTURE(Workbench, "a single lane has the values that it has in the full run") {
  const Stimulus all = build({.cycles = 8, .lanes = 64, .random = true});
  const Stimulus one = build({.cycles = 8, .lane = 40, .random = true});
  CHECK(one.first_lane == 40);
  CHECK(one.lanes == 1);
  CHECK(values(one, "a", 40) == values(all, "a", 40));
  CHECK(values(one, "a", 40) != values(all, "a", 0));
}

TEST_CASE_FIXTURE(Workbench, "ranges include both bounds, and weights set the share of ones") {
  const Stimulus stimulus =
      build({.ranges = {"a=-2:2", "wide=9:9"}, .weights = {"en=0.125"}, .cycles = 4000, .random = true});
  const std::string text = values(stimulus, "a");
  const std::vector<std::string_view> seen = split(text, ' ');
  CHECK(std::set(seen.begin(), seen.end()) == std::set<std::string_view>{"fe", "ff", "0", "1", "2"});
  CHECK(std::abs(std::ranges::count(values(stimulus, "en"), '1') - 500) < 80);
  CHECK(outline(stimulus) == "0+4000:??H");
  CHECK(values(build({.weights = {"a=1"}, .cycles = 2, .random = true}), "a") == "ff ff");
}

TEST_CASE_FIXTURE(Workbench, "an exhaustive run gives the first free input the lowest lane bits") {
  const Stimulus stimulus = build({.holds = {"wide=0"}, .exhaustive = true});
  CHECK(stimulus.lanes == 512);
  CHECK(values(stimulus, "en", 0x1a3) == "1");
  CHECK(values(stimulus, "a", 0x1a3) == "d1");
  const Stimulus reset = build({.holds = {"wide=0"}, .resets = {"en"}, .exhaustive = true});
  CHECK(reset.lanes == 256);
  CHECK(outline(reset) == "0+4:HLH 4+1:HLH");
}

TEST_CASE_FIXTURE(Workbench, "long rests of a control input become segments of their own") {
  target.inputs = {{"load", 1}, {"valid", 1}, {"symbol", 12}};
  constexpr size_t kRows = 100000;
  std::vector<uint8_t> load(kRows, 0);
  std::vector<uint8_t> valid(kRows, 1);
  std::vector<uint16_t> symbol(kRows);
  for (size_t i = 0; i < kRows; ++i) symbol[i] = i % 2300;
  load[0] = 1;
  std::fill(valid.end() - 2300, valid.end(), 0);
  const auto outline_now = [&] {
    write_file("load.npy", npy("|b1", "(100000,)", bytes_of(load)));
    write_file("valid.npy", npy("|u1", "(100000,)", bytes_of(valid)));
    write_file("symbol.npy", npy("<u2", "(100000,)", bytes_of(symbol)));
    return outline(build({.phases = {"load=load.npy,valid=valid.npy,symbol=symbol.npy"}}));
  };
  CHECK(outline_now() == "0+1:HHH 1+97699:HHR 97700+2300:HHR");

  SUBCASE("from 4096 rows on, wherever they lie") {
    for (size_t i = 0; i < kRows; ++i) valid[i] = i % 2;
    std::fill_n(valid.begin() + 10001, 4095, 1);
    std::fill_n(valid.begin() + 50001, 4096, 1);
    valid[54097] = 0;
    CHECK(outline_now() == "0+1:HHH 1+50000:HRR 50001+4096:HHR 54097+45903:HRR");
  }
  SUBCASE("but not if there are many") {
    for (size_t i = 0; i < kRows; ++i) valid[i] = i / 5000 % 2;
    CHECK(outline_now() == "0+1:HHH 1+99999:HRR");
  }
}

TEST_CASE_FIXTURE(Workbench, "skipped cycles take no room") {
  CHECK(outline(csv("cycle,en\n0,1\n1,0\n1000000000000,1\n")) ==
        "0+1:HHH 1+999999999999:HHH 1000000000000+1:HHH");
}

TEST_CASE_FIXTURE(Workbench, "lane counts must agree") {
  write_file("two.csv", "lane,a\n0,1\n1,2\n");
  write_file("three.csv", "lane,a\n0,\n1,\n2,\n0,1\n1,2\n2,3\n");
  CHECK(build({.phases = {"two.csv"}, .lanes = 2}).lanes == 2);
  CHECK_REFUSAL(refusal({.phases = {"two.csv"}, .lanes = 3}), "two.csv", "lane-count-mismatch", "--lanes 3");
  CHECK_REFUSAL(refusal({.phases = {"two.csv", "three.csv"}}), "three.csv", "lane-count-mismatch", "gives 2");
  CHECK_REFUSAL(refusal({.phases = {"two.csv"}, .lane = 2}), "--lane 2", "bad-option", "last lane is 1");
}

TEST_CASE_FIXTURE(Workbench, "meaningless and contradictory options are refused") {
  CHECK_REFUSAL(refusal({}), "error", "no-cycles", "--cycles");
  CHECK_REFUSAL(refusal({.random = true}), "--random", "no-cycles", "--cycles");
  CHECK_REFUSAL(refusal({.cycles = UINT64_MAX}), "--cycles", "too-many-cycles", "limit");
  CHECK_REFUSAL(refusal({.cycles = 3, .record_from = 3}), "--record-from 3", "bad-option", "last cycle is 2");
  CHECK_REFUSAL(refusal({.cycles = 1, .lanes = 0}), "--lanes 0", "bad-option", "at least one");
  CHECK_REFUSAL(refusal({.cycles = 1, .lanes = (1ULL << 36) + 1}), "--lanes", "too-many-lanes", "2^36");
  CHECK_REFUSAL(refusal({.exhaustive = true}), "--exhaustive", "too-many-lanes", "79 free bits");
  CHECK_REFUSAL(refusal({.random = true, .exhaustive = true}), "error", "conflicting-options", "exclude");
  CHECK_REFUSAL(refusal({.holds = {"clk=1"}}), "--hold clk=1", "driven-clock", "'clk'");
  CHECK_REFUSAL(refusal({.holds = {"q=1"}}), "--hold q=1", "not-an-input", "output");
  CHECK_REFUSAL(refusal({.holds = {"a"}}), "--hold a", "bad-option", "PORT=VALUE");
  CHECK_REFUSAL(refusal({.holds = {"en=1"}, .resets = {"en"}}), "--reset en", "conflicting-options",
                "--hold en=1");
  CHECK_REFUSAL(refusal({.resets = {"a"}}), "--reset a", "bad-option", "one bit");
  CHECK_REFUSAL(refusal({.resets = {"en=1:x"}}), "--reset en=1:x", "bad-option", "cycles");
  CHECK_REFUSAL(refusal({.ranges = {"a=1:2"}}), "--range a=1:2", "conflicting-options", "add --random");
  CHECK_REFUSAL(refusal({.ranges = {"a=2:1"}, .random = true}), "--range", "bad-option", "above");
  CHECK_REFUSAL(refusal({.ranges = {"a=-1:255"}, .random = true}), "--range", "bad-option", "more values");
  CHECK_REFUSAL(refusal({.ranges = {"a=0:256"}, .random = true}), "--range", "value-too-wide", "'256'");
  CHECK_REFUSAL(refusal({.weights = {"a=50"}, .random = true}), "--weight", "bad-option", "from 0 to 1");
  CHECK_REFUSAL(refusal({.weights = {"a=1e-9"}, .random = true}), "--weight", "bad-option", "would become 0");
  CHECK_REFUSAL(refusal({.phases = {"a.npy"}}), "--stimulus a.npy", "bad-option", "PORT=FILE.npy");
  CHECK_REFUSAL(refusal({.phases = {"absent.csv"}}), "error", "unreadable-file", "absent.csv");
}

}  // namespace verilane::testing
