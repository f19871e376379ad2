#include "codegen/ir/interpret/files.h"

#include <fmt/core.h>

#include "support/files.h"
#include "tests/testing.h"

namespace verilane::program {
namespace {

struct RecordingHost : Host {
  void print(std::string_view text) override { out += text; }
  void print_error(std::string_view text) override { error += text; }
  void memory_file_problem(const Diagnostic& problem) override {
    error += fmt::format("{} at {} ", problem.name, problem.where);
  }
  std::string out;
  std::string error;
};

/// The problems, then POSITION=WORD for each word, of an image that lies beside its source.
std::string loaded(std::string_view text,
                   ImageRequest request = {.word_bits = 6, .lowest = 1, .highest = 3}) {
  const TempDir folder;
  write_file(folder / "m.hex", text);
  request.name = "m.hex";
  request.where = (folder / "top.sv:3").string();
  RecordingHost host;
  for (const Bits& word : read_image(host, request))
    host.error += fmt::format("{}={} ", word.extract(request.word_bits, 64).low_word(),
                              word.resized(request.word_bits).hex());
  return host.error;
}

TEST_CASE("memory files are read as people save them") {
  for (const char* text : {"1 2a\n3f\n",
                           "\xef\xbb\xbf"
                           "01\r\n2A\r\n3_F\r\n\x1a",
                           "1//a /*\r2a/*/ 5 */3f # b", "@0x1\t0x01 0X2a @0000_0003 x3f//"})
    CHECK(loaded(text) == "0=1 1=2a 2=3f ");
  CHECK(loaded("1x1 z", {.digit_bits = 1, .word_bits = 3, .highest = 1}) == "0=5 1=0 ");
}

TEST_CASE("a memory file fills the range that is asked for, row by row") {
  CHECK(loaded("a b", {.word_bits = 4, .lowest = -2, .highest = 5, .first = 1, .last = 0}) == "3=a 2=b ");
  CHECK(loaded("a b", {.word_bits = 4, .highest = 5, .first = 4}) == "4=a 5=b ");
  CHECK(loaded("a @2 b c d", {.word_bits = 4, .words_per_index = 2, .highest = 3}) == "0=a 4=b 5=c 6=d ");
}

TEST_CASE("a memory file's faults are named with their lines") {
  CHECK(loaded("1 2\r\n3\r\n4\r\n") == "memory-file-too-large at m.hex:3 0=1 1=2 2=3 ");
  CHECK(loaded("/* one\ntwo */ 41 2") == "memory-file-too-large at m.hex:2 0=1 1=2 ");
  CHECK(loaded("1 /* 2") == "bad-memory-file at m.hex:1 0=1 ");
  CHECK(loaded("@0 1") == "memory-file-too-large at m.hex:1 ");
  CHECK(loaded("1\n2g 3") == "bad-memory-file at m.hex:2 0=1 ");
  for (const char* text : {"1,2", "@", "@x", "_", ":10010000", "\xff\xfe\x31"})
    CHECK(loaded(text) == "bad-memory-file at m.hex:1 ");
  CHECK(loaded("// nothing").starts_with("memory-file-short"));
  CHECK(loaded("1", {.word_bits = 1, .highest = 1, .first = 0, .last = 1}).starts_with("memory-file-short"));
  Host strict;
  CHECK(testing::diagnostic_of([&] { (void)read_image(strict, {.name = "absent.hex"}); }).name ==
        "unreadable-file");
}

TEST_CASE("channels are written together") {
  const TempDir folder;
  RecordingHost host;
  Files files(host);
  CHECK(files.open(folder / "a", std::nullopt, "") == 2);
  CHECK(files.open(folder / "b", std::nullopt, "") == 4);
  files.print(7, "all ");
  files.print(4, "b");
  files.print(0x8000'0002, "error");
  files.act(FileAction::Close, 6);
  files.print(3, "out");
  CHECK(host.out == "all out");
  CHECK(host.error == "error");
  CHECK(read_file(folder / "a") == "all ");
  CHECK(read_file(folder / "b") == "all b");
}

TEST_CASE("a file is written, read back and sought in") {
  const TempDir folder;
  RecordingHost host;
  Files files(host);
  CHECK(files.open(folder / "f", "r", "") == 0);
  CHECK(files.act(FileAction::ErrorNumber, 0) == ENOENT);
  CHECK(files.open(folder / "f", "q", "") == 0);
  const uint32_t file = files.open(folder / "f", "w+", "");
  CHECK(file == 0x8000'0003);
  files.print(file, "first line\n12 ff");
  CHECK(files.act(FileAction::Tell, file) == 16);
  CHECK(files.act(FileAction::Seek, file, 0, 0) == 0);
  CHECK(files.read_line(file, 5) == "first");
  CHECK(files.read_line(file, 80) == " line\n");
  CHECK(files.act(FileAction::Get, file) == '1');
  CHECK(files.act(FileAction::Unget, file, '3') == 0);
  CHECK(files.act(FileAction::IsAtEnd, file) == 0);
  CHECK(files.scan(file, "%d %h", {"", 0, {}}) == Tokens{"d32", "hff"});
  CHECK(files.act(FileAction::IsAtEnd, file) == 1);
  CHECK(files.scan(file, "%d", {"", 0, {}}) == Tokens{""});
  files.act(FileAction::Close, file);
  CHECK(files.act(FileAction::Get, file) == -1);
  CHECK(files.act(FileAction::ErrorNumber, file) == EBADF);
}

TEST_CASE("text that a full disk loses is an error") {
  RecordingHost host;
  Files files(host);
  files.print(files.open("/dev/full", "w", ""), "lost");
  CHECK(testing::diagnostic_of([&] { files.act(FileAction::Flush, 0); }).name == "unwritable-file");
}

}  // namespace
}  // namespace verilane::program
