#include "workflows/run/dump.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "sim/stimulus/stimulus.h"
#include "sim/stimulus/value_text.h"
#include "support/diagnostic.h"
#include "support/marked_bits.h"
#include "support/text.h"

namespace verilane {
namespace {

std::string dump_name(std::string memory, uint64_t lane) {
  std::ranges::replace(memory, '/', '_');
  return fmt::format("{}.{}.hex", memory, lane);
}

/// Writes eight digits at once, each worked out in a byte of one word.
void write_hex(char* out, const std::byte* four_bytes) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  uint64_t digits = 0;
  std::memcpy(&digits, four_bytes, 4);
  digits = (digits | digits << 16) & 0x0000ffff0000ffff;
  digits = (digits | digits << 8) & 0x00ff00ff00ff00ff;
  digits = (digits | digits << 4) & 15 * kOnes;
  digits = __builtin_bswap64(digits + '0' * kOnes + ((digits + 6 * kOnes) >> 4 & kOnes) * ('a' - '0' - 10));
  std::memcpy(out, &digits, 8);
}

/// As `$readmemh` and `--load` read it.
std::string image_text(const Memory& memory, std::span<const std::byte> elements) {
  const size_t digits = ceil_div(memory.width, 4);
  const size_t size = element_bytes(memory.width);
  std::string text(memory.depth * (digits + 1), '\n');
  for (char* out = text.data(); !elements.empty(); elements = elements.subspan(size), ++out) {
    size_t left = digits;
    while (left % 8 != 0) {
      --left;
      *out++ = "0123456789abcdef"[std::to_integer<size_t>(elements[left / 2]) >> left % 2 * 4 & 15];
    }
    for (; left > 0; left -= 8, out += 8) write_hex(out, &elements[left / 2 - 4]);
  }
  return text;
}

std::string marked_image_text(const Memory& memory, const Bits& ones, const Bits& known,
                              const Bits& floating) {
  std::string text;
  for (uint64_t word = 0; word < memory.depth; ++word) {
    const auto of = [&](const Bits& words) { return words.extract(word * memory.width, memory.width); };
    const Bits value = marked(of(ones), ~of(known), of(floating));
    for (size_t digit = ceil_div(memory.width, 4); digit-- > 0;) text += marked_digit(value, 4 * digit, 4);
    text += '\n';
  }
  return text;
}

}  // namespace

Dumps::Dumps(const Graph& netlist, std::span<const std::string> options, bool is_provisional) {
  std::vector<std::string> names;
  for (const Memory& memory : netlist.memories)
    if (++parts_[owner_of_rail(memory.name)] == 1) names.push_back(memory.name);
  for (const std::string& option : options) {
    const size_t equals = option.find('=');
    if (equals == std::string::npos || equals + 1 == option.size())
      throw input_error("bad-option", "--dump", fmt::format("expected MEMORY=DIR, not {}", excerpt(option)));
    const std::string name = option.substr(0, equals);
    if (std::ranges::count(names, name) == 0)
      throw input_error("unknown-memory", "--dump", fmt::format("the design has no memory {}", excerpt(name)),
                        suggest(name, names));
    dumps_.push_back({name, option.substr(equals + 1)});
    fs::create_directories(dumps_.back().folder);
  }
  for (size_t i = 0; i < dumps_.size() && is_provisional; ++i)
    fs::create_directory(dumps_[i].waiting = dumps_[i].folder / fmt::format(".waiting.{}.{}", getpid(), i));
}

Dumps::~Dumps() {
  std::error_code ignored;
  for (const Dump& dump : dumps_)
    if (!dump.waiting.empty()) fs::remove_all(dump.waiting, ignored);
}

void Dumps::protect(const fs::path& input, uint64_t first_lane, uint64_t lanes) const {
  if (dumps_.empty()) return;
  std::error_code ignored;
  for (const fs::path& name : {input.stem(), fs::canonical(input, ignored).stem()}) {
    const std::optional<uint64_t> lane = parse_decimal(split(name.native(), '.').back());
    if (!lane || *lane - first_lane >= lanes) continue;
    for (const Dump& dump : dumps_)
      if (fs::equivalent(input, dump.folder / dump_name(dump.memory, *lane), ignored))
        throw input_error("conflicting-options", input.string(),
                          "--dump would replace this file, which the run reads", "dump to another folder");
  }
}

void Dumps::attach(Graph& graph) const {
  for (Memory& memory : graph.memories)
    memory.is_dumped = std::ranges::count(dumps_, owner_of_rail(memory.name), &Dump::memory) != 0;
}

void Dumps::write(uint64_t lane, const Memory& memory, std::span<const std::byte> elements) const {
  const std::string owner = owner_of_rail(memory.name);
  std::string text;
  if (parts_.at(owner) == 1) {
    text = image_text(memory, elements);
  } else {
    Bits words(8 * elements.size());
    for (size_t i = 0; i < memory.depth; ++i)
      words.insert(i * memory.width, element_value(elements.data(), i, memory.width));
    std::unique_lock lock(mutex_);
    arrived_[{lane, owner}][memory.name.substr(owner.size())] = std::move(words);
    if (arrived_[{lane, owner}].size() < parts_.at(owner)) return;
    auto parts = std::move(arrived_.extract({lane, owner}).mapped());
    lock.unlock();
    text = marked_image_text(memory, parts[""], parts[std::string(kKnownSuffix)],
                             parts[std::string(kFloatingSuffix)]);
  }
  for (const auto& [name, folder, waiting] : dumps_)
    if (name == owner) write_file((waiting.empty() ? folder : waiting) / dump_name(name, lane), text);
}

void Dumps::keep(uint64_t first_lane, uint64_t lanes) const {
  for (const auto& [name, folder, waiting] : dumps_)
    for (uint64_t lane = first_lane; lane < first_lane + lanes && !waiting.empty(); ++lane) {
      const std::string file = dump_name(name, lane);
      if (fs::exists(folder / file)) fs::permissions(waiting / file, fs::status(folder / file).permissions());
      fs::rename(waiting / file, folder / file);
    }
}

}  // namespace verilane
