#include "workflows/run/dump.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/initial_state.h"
#include "sim/stimulus/stimulus.h"
#include "sim/stimulus/value_text.h"
#include "support/text.h"
#include "workflows/model/memory_shadow.h"

namespace verilane {
namespace {

/// As `$readmemh` and `--load` read it.
void write_image(const MemoryShadow& shadow, const fs::path& folder, uint64_t lane) {
  const Memory& memory = shadow.memory();
  std::string text;
  for (uint64_t address = 0; address < memory.depth; ++address)
    text += fmt::format("{:0>{}}\n", shadow.word(address).hex(), ceil_div(memory.width, 4));
  std::string name = memory.name;
  std::ranges::replace(name, '/', '_');
  write_file(folder / fmt::format("{}.{}.hex", name, lane), text);
}

}  // namespace

std::vector<MemoryDump> prepare_dumps(const Graph& netlist, std::span<const std::string> options) {
  std::vector<std::string> names;
  for (const Memory& memory : netlist.memories) names.push_back(memory.name);
  std::vector<MemoryDump> dumps;
  for (const std::string& option : options) {
    const size_t equals = option.find('=');
    if (equals == std::string::npos || equals + 1 == option.size())
      throw input_error("bad-option", "--dump", fmt::format("expected MEMORY=DIR, not {}", excerpt(option)));
    const std::string name = option.substr(0, equals);
    const size_t memory = std::ranges::find(names, name) - names.begin();
    if (memory == names.size())
      throw input_error("unknown-memory", "--dump", fmt::format("the design has no memory {}", excerpt(name)),
                        suggest(name, names));
    dumps.push_back({memory, option.substr(equals + 1)});
    fs::create_directories(dumps.back().folder);
  }
  return dumps;
}

void dump_memories(Rerun job, std::span<const MemoryDump> dumps) {
  std::vector<MemoryShadow> shadows;
  const auto probe = [&](Graph& graph) {
    graph.outputs.clear();
    for (const MemoryDump& dump : dumps) shadows.emplace_back(graph, dump.memory);
  };
  std::optional<uint64_t> lane;
  const auto end_lane = [&] {
    for (size_t i = 0; i < dumps.size() && lane; ++i) write_image(shadows[i], dumps[i].folder, *lane);
  };
  job.stimulus = recorded_from(job.stimulus, 0);
  job.visit(probe, [&](const Row& row) {
    if (lane != row.lane) {
      end_lane();
      lane = row.lane;
      for (MemoryShadow& shadow : shadows)
        shadow.contents = initial_memory(shadow.memory(), job.stimulus, row.lane);
    }
    for (MemoryShadow& shadow : shadows) shadow.apply(row);
  });
  end_lane();
}

}  // namespace verilane
