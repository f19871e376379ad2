#include "workflows/run/dump.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "sim/stimulus/value_text.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {
namespace {

std::string dump_name(std::string memory, uint64_t lane) {
  std::ranges::replace(memory, '/', '_');
  return fmt::format("{}.{}.hex", memory, lane);
}

/// As `$readmemh` and `--load` read it.
std::string image_text(const Memory& memory, std::span<const std::byte> elements) {
  static constexpr auto kPairs = [] {
    std::array<std::array<char, 2>, 256> pairs{};
    for (size_t i = 0; i < pairs.size(); ++i)
      pairs[i] = {"0123456789abcdef"[i / 16], "0123456789abcdef"[i % 16]};
    return pairs;
  }();
  const size_t digits = ceil_div(memory.width, 4);
  const size_t size = element_bytes(memory.width);
  std::string text(memory.depth * (digits + 1), '\n');
  for (char* out = text.data(); !elements.empty(); elements = elements.subspan(size), ++out) {
    if (digits % 2 != 0) *out++ = kPairs[std::to_integer<size_t>(elements[digits / 2])][1];
    for (size_t byte = digits / 2; byte-- > 0; out += 2)
      std::memcpy(out, &kPairs[std::to_integer<size_t>(elements[byte])], 2);
  }
  return text;
}

}  // namespace

Dumps::Dumps(const Graph& netlist, std::span<const std::string> options, bool is_provisional) {
  std::vector<std::string> names;
  for (const Memory& memory : netlist.memories) names.push_back(memory.name);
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

void Dumps::attach(Graph& graph) const {
  for (Memory& memory : graph.memories)
    memory.is_dumped = std::ranges::count(dumps_, memory.name, &Dump::memory) != 0;
}

void Dumps::write(uint64_t lane, const Memory& memory, std::span<const std::byte> elements) const {
  const std::string text = image_text(memory, elements);
  for (const auto& [name, folder, waiting] : dumps_)
    if (name == memory.name) write_file((waiting.empty() ? folder : waiting) / dump_name(name, lane), text);
}

void Dumps::keep(uint64_t first_lane, uint64_t lanes) const {
  for (const auto& [name, folder, waiting] : dumps_)
    for (uint64_t lane = first_lane; lane < first_lane + lanes && !waiting.empty(); ++lane)
      fs::rename(waiting / dump_name(name, lane), folder / dump_name(name, lane));
}

}  // namespace verilane
