#include "sim/formats/elf.h"

#include <elf.h>

#include <cstring>

#include "sim/formats/byte_order.h"
#include "support/diagnostic.h"

namespace verilane {
namespace {

template <class FileHeader, class ProgramHeader>
ElfProgram parse_class(std::string_view bytes, const std::string& where) {
  const auto slice = [&](uint64_t offset, uint64_t size) {
    if (offset > bytes.size() || size > bytes.size() - offset)
      throw input_error("bad-image", where, "the ELF file is damaged or cut short");
    return bytes.substr(offset, size);
  };
  FileHeader file{};
  std::memcpy(&file, slice(0, sizeof file).data(), sizeof file);
  ElfProgram program{.big_endian = file.e_ident[EI_DATA] == ELFDATA2MSB};
  const auto number = [&](const auto& field) {
    return load_integer({reinterpret_cast<const char*>(&field), sizeof field}, program.big_endian);
  };
  for (uint64_t i = 0; i < number(file.e_phnum); ++i) {
    ProgramHeader header{};
    const uint64_t offset = number(file.e_phoff) + i * number(file.e_phentsize);
    std::memcpy(&header, slice(offset, sizeof header).data(), sizeof header);
    if (number(header.p_type) != PT_LOAD) continue;
    const uint64_t stored = number(header.p_filesz);
    program.segments.push_back(
        {number(header.p_paddr), stored > 0 ? slice(number(header.p_offset), stored) : "",
         number(header.p_vaddr) + stored, std::max(number(header.p_memsz), stored) - stored});
  }
  return program;
}

}  // namespace

bool is_elf(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

ElfProgram parse_elf(std::string_view bytes, const std::string& where) {
  return bytes.size() > EI_CLASS && bytes[EI_CLASS] == ELFCLASS64
             ? parse_class<Elf64_Ehdr, Elf64_Phdr>(bytes, where)
             : parse_class<Elf32_Ehdr, Elf32_Phdr>(bytes, where);
}

}  // namespace verilane
