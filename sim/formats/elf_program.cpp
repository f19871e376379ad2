#include "sim/formats/elf_program.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "sim/formats/byte_order.h"
#include "support/diagnostic.h"

namespace verilane {
namespace {

template <class FileHeader, class ProgramHeader, class SectionHeader>
class ElfReader {
 public:
  ElfReader(std::string_view bytes, const std::string& where) : bytes_(bytes), where_(where) {}

  [[nodiscard]] ElfProgram read() const {
    ElfProgram program{.big_endian = is_big_endian()};
    for (uint64_t i = 0; i < number(file_.e_phnum); ++i) {
      const auto header = table_entry<ProgramHeader>(number(file_.e_phoff), number(file_.e_phentsize), i);
      if (number(header.p_type) != PT_LOAD) continue;
      const uint64_t stored = number(header.p_filesz);
      const std::string_view contents = stored > 0 ? slice(number(header.p_offset), stored) : "";
      const uint64_t skipped = number(header.p_offset) == 0 ? std::min(program_start(header), stored) : 0;
      program.segments.push_back({number(header.p_paddr) + skipped, contents.substr(skipped),
                                  number(header.p_vaddr) + stored,
                                  std::max(number(header.p_memsz), stored) - stored});
    }
    return program;
  }

 private:
  [[nodiscard]] bool is_big_endian() const { return file_.e_ident[EI_DATA] == ELFDATA2MSB; }
  [[nodiscard]] uint64_t number(const auto& field) const {
    return load_integer({reinterpret_cast<const char*>(&field), sizeof field}, is_big_endian());
  }

  [[nodiscard]] std::string_view slice(uint64_t offset, uint64_t size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset)
      throw input_error("bad-image", where_, "the ELF file is damaged or cut short");
    return bytes_.substr(offset, size);
  }

  template <class Record>
  [[nodiscard]] Record record(uint64_t offset) const {
    Record copy{};
    std::memcpy(&copy, slice(offset, sizeof copy).data(), sizeof copy);
    return copy;
  }

  /// Entries that overlap would let a few bytes stand for billions of them.
  template <class Record>
  [[nodiscard]] Record table_entry(uint64_t table, uint64_t stride, uint64_t index) const {
    if (stride < sizeof(Record)) throw input_error("bad-image", where_, "the ELF file is damaged");
    return record<Record>(table + index * stride);
  }

  /// Linkers begin the first segment with the file's headers and notes, and pad it to where the program
  /// begins.
  [[nodiscard]] uint64_t program_start(const ProgramHeader& segment) const {
    uint64_t start = UINT64_MAX;
    for (uint64_t i = 0; i < number(file_.e_shnum); ++i) {
      const auto section = table_entry<SectionHeader>(number(file_.e_shoff), number(file_.e_shentsize), i);
      const uint64_t type = number(section.sh_type);
      if ((number(section.sh_flags) & SHF_ALLOC) != 0 && type != SHT_NOBITS && type != SHT_NOTE &&
          number(section.sh_size) != 0)
        start = std::min(start, number(section.sh_offset));
    }
    if (number(file_.e_shnum) != 0) return start;
    // With no sections, the padding can be told only if the program's entry ends it.
    const uint64_t headers = number(file_.e_phoff) + number(file_.e_phnum) * number(file_.e_phentsize);
    const uint64_t entry = number(file_.e_entry) - number(segment.p_vaddr);
    return entry >= headers && entry <= bytes_.find_first_not_of('\0', headers) ? entry : headers;
  }

  std::string_view bytes_;
  const std::string& where_;
  FileHeader file_ = record<FileHeader>(0);
};

}  // namespace

bool is_elf(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

ElfProgram parse_elf(std::string_view bytes, const std::string& where) {
  return bytes.size() > EI_CLASS && bytes[EI_CLASS] == ELFCLASS64
             ? ElfReader<Elf64_Ehdr, Elf64_Phdr, Elf64_Shdr>(bytes, where).read()
             : ElfReader<Elf32_Ehdr, Elf32_Phdr, Elf32_Shdr>(bytes, where).read();
}

}  // namespace verilane
