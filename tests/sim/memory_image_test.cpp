#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"
#include "tests/sim/workbench.h"

namespace verilane::testing {
namespace {

struct Loading : Workbench {
  Loading() { target.memories = {&ram, 1}; }

  /// Each piece as `@FIRST` and its words.
  [[nodiscard]] std::string words(const Image& image) const {
    std::string text;
    for (const auto& [first_word, bits] : image) {
      text += fmt::format("@{} ", first_word);
      for (size_t at = 0; at < bits.width(); at += ram.width) text += bits.extract(at, ram.width).hex() + ' ';
    }
    return std::string(trim(text));
  }

  [[nodiscard]] std::string load(const std::string& name, std::string_view contents) const {
    write_file(name, contents);
    return words(build({.loads = {"core.ram=" + name}, .cycles = 1}).loads.at(0).images.at(0));
  }

  [[nodiscard]] std::string load_refusal(const std::string& name, std::string_view contents) const {
    return to_string(diagnostic_of([&] { (void)load(name, contents); }));
  }

  Memory ram{.name = "core.ram", .width = 32, .depth = 8};
};

struct Part {
  uint32_t address = 0;
  std::string bytes;
  uint32_t zeros = 0;
};

template <class FileHeader, class ProgramHeader>
std::string elf(unsigned char file_class, const std::vector<Part>& parts) {
  FileHeader file{.e_ident = {ELFMAG0, 'E', 'L', 'F', file_class, ELFDATA2LSB}};
  file.e_phoff = sizeof file;
  file.e_phentsize = sizeof(ProgramHeader);
  file.e_phnum = parts.size();
  std::vector<ProgramHeader> headers;
  std::string data;
  for (const Part& part : parts) {
    ProgramHeader& header = headers.emplace_back(ProgramHeader{.p_type = PT_LOAD});
    header.p_offset = sizeof file + parts.size() * sizeof header + data.size();
    header.p_paddr = header.p_vaddr = part.address;
    header.p_filesz = part.bytes.size();
    header.p_memsz = part.bytes.size() + part.zeros;
    data += part.bytes;
  }
  return bytes_of<FileHeader>({file}) + bytes_of(headers) + data;
}

std::string elf32(const std::vector<Part>& parts) { return elf<Elf32_Ehdr, Elf32_Phdr>(ELFCLASS32, parts); }
std::string elf64(const std::vector<Part>& parts) { return elf<Elf64_Ehdr, Elf64_Phdr>(ELFCLASS64, parts); }

}  // namespace

TEST_CASE_FIXTURE(Loading, "hex images are read as $readmemh reads them") {
  CHECK(load("a.hex", "// start\n@5 dead_BEEF /* gap\n */ 2// two\r\n@1 3 4x @5 7") == "@1 3 40 @5 7 2");
  CHECK(load("a.hex", "# words\r0x12\r0XAB") == "@0 12 ab");
  ram.first_index = 16;
  CHECK(load("a.hex", "1 @12 2") == "@0 1 @2 2");
}

TEST_CASE_FIXTURE(Loading, "raw images are little-endian, with the last word padded") {
  CHECK(load("a.bin", "\1\2\3\4\5") == "@0 4030201 5");
}

TEST_CASE_FIXTURE(Loading, "ELF segments go where the memory's address bits put them") {
  const std::vector<Part> parts = {{0x80000004, "\1\2\3\4\5"}, {0x8000000a, "\6", 4}, {0x90000000, "", 64}};
  CHECK(load("a.elf", elf32(parts)) == "@1 4030201 60005 0");
  CHECK(load("a", elf64(parts)) == "@1 4030201 60005 0");
  ram.first_index = 3;
  CHECK(load("a.elf", elf32({{16, "\7"}})) == "@1 7");
}

TEST_CASE_FIXTURE(Loading, "one ELF file fills several memories, by their indices or their addresses") {
  std::array memories = {Memory{.name = "rom", .width = 32, .depth = 2},
                         Memory{.name = "ram", .width = 32, .depth = 2}};
  target.memories = memories;
  write_file("a.elf", elf32({{0x80000004, "\1\2\3\4\5", 4}}));
  const auto both = [&](const std::string& second) {
    const Stimulus stimulus = build({.loads = {"rom=a.elf", second + "=./a.elf"}, .cycles = 1});
    return words(stimulus.loads.at(0).images.at(0)) + ", " + words(stimulus.loads.at(1).images.at(0));
  };
  CHECK(both("ram@0x80000008") == "@1 4030201, @0 5 0");
  CHECK_REFUSAL(refusal({.loads = {"rom=a.elf", "ram=a.elf"}}), "a.elf", "image-does-not-fit",
                "MEMORY@ADDRESS");
  memories[1].first_index = 0x20000002;
  CHECK(both("ram") == "@1 4030201, @0 5 0");
}

TEST_CASE_FIXTURE(Loading, "an image with no words, or with bytes for words, gets a warning") {
  const auto warnings = [&](const std::string& name, std::string_view contents) {
    write_file(name, contents);
    std::string names;
    (void)build({.loads = {"core.ram=" + name}, .cycles = 1, .warn = [&](const Diagnostic& each) {
                   names += each.name;
                 }});
    return names;
  };
  CHECK(warnings("a.hex", "// nothing") == "memory-file-short");
  CHECK(warnings("a.bin", "") == "memory-file-short");
  CHECK(warnings("a.hex", "@00000000\r\n37 05 00 20\r\n") == "memory-file-bytes");
  CHECK(warnings("a.hex", "@00000000\r\n20000537 00000001\r\n").empty());
  ram.width = 8;
  CHECK(warnings("a.hex", "@00000000\r\n37 05 00 20\r\n").empty());
}

TEST_CASE_FIXTURE(Loading, "a big-endian ELF file fills words from their top") {
  std::string file = elf32({{4, "\1\2\3\4\5"}});
  const auto reverse = [&](size_t at, size_t size) { std::reverse(&file[at], &file[at + size]); };
  file[EI_DATA] = ELFDATA2MSB;
  reverse(offsetof(Elf32_Ehdr, e_phoff), 4);
  reverse(offsetof(Elf32_Ehdr, e_phentsize), 2);
  reverse(offsetof(Elf32_Ehdr, e_phnum), 2);
  for (size_t at = 0; at < sizeof(Elf32_Phdr); at += 4) reverse(sizeof(Elf32_Ehdr) + at, 4);
  CHECK(load("a.elf", file) == "@1 1020304 5000000");
}

TEST_CASE_FIXTURE(Loading, "a pattern gives each lane one file, in sorted order") {
  write_file("b.bin", "\2");
  write_file("a.bin", "\1\1\1\1\1");
  const Stimulus stimulus = build({.loads = {"core.ram=*.bin"}, .cycles = 1});
  CHECK(stimulus.lanes == 2);
  const MemoryLoad& loaded = stimulus.loads.at(0);
  CHECK(loaded.file_names == std::vector<std::string>{"a.bin", "b.bin"});
  CHECK(words(loaded.images.at(1)) == "@0 2");
  CHECK(build({.loads = {"core.ram=a.bin"}, .cycles = 1, .lanes = 5}).lanes == 5);
  CHECK_REFUSAL(refusal({.loads = {"core.ram=*.bin"}, .lanes = 5}), "--load", "lane-count-mismatch", "of 2");
  CHECK_REFUSAL(refusal({.loads = {"core.ram=*.hex"}}), "--load", "unreadable-file", "no file matches");
  CHECK_REFUSAL(refusal({.loads = {"ram=a.bin"}}), "--load", "unknown-memory", "'core.ram'");
}

TEST_CASE_FIXTURE(Loading, "an image that is bad or does not fit is refused") {
  CHECK_REFUSAL(load_refusal("a.hex", "@7 1\n2"), "a.hex:2", "image-does-not-fit", "word 8");
  CHECK_REFUSAL(load_refusal("a.hex", "@100"), "a.hex:1", "image-does-not-fit", "'@100'");
  CHECK_REFUSAL(load_refusal("a.hex", "100000000"), "a.hex:1", "image-does-not-fit", "32-bit");
  CHECK_REFUSAL(load_refusal("a.hex", "1\r1g"), "a.hex:2", "bad-image", "'1g'");
  CHECK_REFUSAL(load_refusal("a.hex", ":00000001FF"), "a.hex:1", "bad-image", "Intel HEX");
  CHECK_REFUSAL(load_refusal("a.hex", "1 /* 2"), "a.hex:1", "bad-image", "never ends");
  CHECK_REFUSAL(load_refusal("a.bin", std::string(33, 'a')), "a.bin", "image-does-not-fit", "33 bytes");
  CHECK_REFUSAL(load_refusal("a.elf", elf32({{0, "\1"}, {32, "\1"}})), "a.elf", "image-does-not-fit",
                "at 0x20");
  CHECK_REFUSAL(load_refusal("a.elf", elf32({{0, "\1", 32}})), "a.elf", "image-does-not-fit", "32 bytes");
  CHECK_REFUSAL(load_refusal("a.elf", elf64({{0, "\1"}}).substr(0, 70)), "a.elf", "bad-image", "cut short");
  ram.width = 9;
  CHECK_REFUSAL(load_refusal("a.bin", "ab"), "a.bin", "bad-image", "9-bit");
}

}  // namespace verilane::testing
