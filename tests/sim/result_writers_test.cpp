#include "sim/results/result_writers.h"

#include <map>

#include "sim/formats/npy.h"
#include "sim/formats/zip.h"
#include "tests/recording.h"
#include "tests/sim/workbench.h"

namespace verilane::testing {
namespace {

using Words = std::vector<uint64_t>;

/// Each array of an archive as its shape, then its data.
std::map<std::string, std::string> arrays_in(const fs::path& path) {
  const std::string archive = read_file(path);
  std::map<std::string, std::string> arrays;
  for (const ZipMember& member : read_zip(archive, "")) {
    const NpyArray array = parse_npy(member.bytes, "");
    arrays[std::string(member.name)] = shape_text(array.shape).append(array.data);
  }
  return arrays;
}

}  // namespace

TEST_CASE_FIXTURE(Workbench, "CSV results are hex without leading zeros, with x for unknown digits") {
  const auto writer = make_csv_writer("out.csv", {.signals = {{"q", 12}, {"wide", 70}}, .by_lane = true});
  writer->write({3, 10, 2, Words{0, 0, 0, 0xabc, 5, 0x3f}});
  writer->write({4, 10, 1, Words{0x00c, 1, 0}, Words{0x100, 0, 1}});
  CHECK(!fs::exists("out.csv"));
  writer->finish();
  CHECK(read_file("out.csv") ==
        "lane,cycle,q,wide\n"
        "3,10,0x0,0x0\n"
        "3,11,0xabc,0x3f0000000000000005\n"
        "4,10,0xx0c,0xx0000000000000001\n");
}

TEST_CASE_FIXTURE(Workbench, "a CSV header is quoted where needed, holds no formula, and reads back") {
  target.inputs = {{"a,b", 1}, {"say\"", 1}, {"=1+1", 1}, {"v[0]", 1}};
  make_csv_writer("out.csv", {.signals = target.inputs})->finish();
  CHECK(read_file("out.csv") == "cycle,\"a,b\",\"say\"\"\",\\=1+1,v[0]\n");
  const Stimulus stimulus = csv(read_file("out.csv") + "0,1,1,1,1\n");
  for (const Signal& input : target.inputs) CHECK(values(stimulus, input.name) == "1");
}

TEST_CASE_FIXTURE(Workbench, "a long CSV result reads back row for row") {
  target.inputs = {{"a", 32}};
  Words words(30000);
  std::string expected;
  for (uint32_t i = 0; i < words.size(); ++i) expected += Bits(32, words[i] = i * 2654435761U).hex() + ' ';
  const auto writer = make_csv_writer("out.csv", {.signals = target.inputs});
  writer->write({0, 0, words.size(), words});
  writer->finish();
  CHECK((values(build({.phases = {"out.csv"}}), "a") + ' ' == expected));
}

TEST_CASE_FIXTURE(Workbench, "npz results pad the lanes that end early") {
  const auto writer = make_npz_writer(
      "out.npz", {.signals = {{"q", 12}, {"wide", 70}}, .by_lane = true, .first_lane = 5, .lanes = 3});
  writer->write({5, 10, 1, Words{1, 2, 3}});
  writer->write({7, 10, 1, Words{4, 5, 6}});
  writer->write({7, 11, 1, Words{7, 8, 9}});
  writer->finish();
  auto arrays = arrays_in("out.npz");
  CHECK(arrays["lane.npy"] == "(3,)" + bytes_of<uint64_t>({5, 6, 7}));
  CHECK(arrays["cycle.npy"] == "(2,)" + bytes_of<uint64_t>({10, 11}));
  CHECK(arrays["rows.npy"] == "(3,)" + bytes_of<uint64_t>({1, 0, 2}));
  CHECK(arrays["q.npy"] == "(3, 2)" + bytes_of<uint16_t>({1, 0, 0, 0, 4, 7}));
  CHECK(arrays["wide.npy"] == "(3, 2, 2)" + bytes_of<uint64_t>({2, 3, 0, 0, 0, 0, 0, 0, 5, 6, 8, 9}));
}

TEST_CASE_FIXTURE(Workbench, "npz results larger than the spool's memory come back whole") {
  constexpr size_t kRows = 1100;
  constexpr size_t kWords = 1024;
  Words rows;
  Words wide;
  std::vector<uint8_t> narrow;
  for (size_t row = 0; row < kRows; ++row) {
    rows.push_back(narrow.emplace_back(row % 251));
    for (size_t i = 0; i < kWords; ++i) rows.push_back(wide.emplace_back(row * kWords + i));
  }
  const auto writer = make_npz_writer("out.npz", {.signals = {{"cycle", 8}, {"wide", 64 * kWords}}});
  writer->write({0, 0, kRows, rows});
  writer->finish();
  auto arrays = arrays_in("out.npz");
  CHECK((arrays["cycle.npy"] == "(1100,)" + bytes_of(narrow)));
  CHECK((arrays["wide.npy"] == "(1100, 1024)" + bytes_of(wide)));
  CHECK(arrays["_cycle.npy"].starts_with("(1100,)"));
  CHECK(std::distance(fs::directory_iterator("."), {}) == 1);
}

TEST_CASE_FIXTURE(Workbench, "a waveform has scopes and clocks, and only inputs change before the edge") {
  const auto writer = make_wave_writer(open_waveforms("out.vcd", ""),
                                       {.top = "top",
                                        .clocking = {{{"clk"}, {"slow", 2}}},
                                        .signals = {{{.name = "core.alu.sum", .width = 4, .scope = 2}},
                                                    {{"en", 1}, true},
                                                    {{.name = "core.busy", .scope = 1}}},
                                        .scopes = {{}, {"core"}, {"alu", 1}}});
  writer->write({0, 0, 2, Words{5, 1, 0, 1, 0, 0}, Words{0, 0, 0, 2, 0, 0}});
  writer->finish();
  CHECK(read_file("out.vcd") ==
        "$version verilane $end\n$timescale 1ns $end\n"
        "$scope module top $end\n"
        "$var wire 1 A clk $end\n$var wire 1 B slow $end\n$var wire 1 D en $end\n"
        "$scope module core $end\n$var wire 1 E busy $end\n"
        "$scope module alu $end\n$var wire 4 C sum [3:0] $end\n"
        "$upscope $end\n$upscope $end\n$upscope $end\n$enddefinitions $end\n"
        "#0\n0A\n0B\nbxxxx C\nxE\n1D\n"
        "#5\n1A\n1B\nb101 C\n0E\n"
        "#10\n0A\n0B\n0D\n"
        "#15\n1A\nb0x1 C\n"
        "#20\n0A\n");
}

TEST_CASE_FIXTURE(Workbench, "a waveform reads back as the stimulus that made it") {
  SUBCASE("with a clock") { target.clocks = {{"clk"}}; }
  SUBCASE("without") { target.clocks = {}; }
  target.inputs = {{"a.b", 8}, {"$end", 70}};
  const auto writer =
      make_wave_writer(open_waveforms("out.vcd", ""),
                       {"top", {target.clocks}, {{target.inputs[0], true}, {target.inputs[1], true}}});
  writer->write({0, 0, 4, Words{0, 0, 0, 1, 2, 3, 4, 2, 3, 4, 2, 3}});
  writer->finish();
  const Stimulus stimulus = build({.phases = {"out.vcd"}});
  CHECK(values(stimulus, "a.b") == "0 1 4 4");
  CHECK(values(stimulus, "$end") == "0 30000000000000002 30000000000000002 30000000000000002");
}

TEST_CASE("a recording finds values and unknown bits by lane and cycle") {
  Recording recording({{"wide", 70}, {"q", 8}});
  recording.write({2, 5, 1, Words{1, 2, 3}});
  recording.write({2, 6, 1, Words{4, 5, 6}, Words{0, 0, 0xf0}});
  recording.write({2, 7, 1, Words{7, 8, 9}});
  CHECK(recording.lanes() == Words{2});
  CHECK(recording.cycles(2) == Recording::Cycles{5, 8});
  CHECK(recording.rows(1).cycles == 0);
  CHECK(recording.value(2, 6, 0).hex() == "50000000000000004");
  CHECK(recording.value(2, 7, 1).hex() == "9");
  CHECK(recording.unknown(2, 5, 1).is_zero());
  CHECK(recording.unknown(2, 6, 1).hex() == "f0");
  CHECK(recording.unknown(2, 7, 1).is_zero());
  CHECK(diagnostic_of([&] { (void)recording.value(2, 8, 0); }).name == "internal");
}

}  // namespace verilane::testing
