#include "workflows/faults/equivalence.h"

#include <unordered_map>

#include "codegen/ir/graph/forcing.h"

namespace verilane {
namespace {

constexpr uint32_t kNoSite = UINT32_MAX;

struct Readers {
  uint32_t count = 0;
  NodeId last = NodeId::None;  ///< None for a register, a memory or an output.
};

std::vector<Readers> readers_in(const Graph& netlist) {
  std::vector<Readers> readers(netlist.nodes.size());
  for_each_root(netlist, [&](NodeId root) { ++readers[index_of(root)].count; });
  for (uint32_t i = readers.size(); i-- > 0;)
    for (size_t k = 0; readers[i].count != 0 && k < netlist.nodes[i].operands.size(); ++k) {
      Readers& each = readers[index_of(netlist.nodes[i].operands[k])];
      each = {each.count + 1, NodeId{i}};
    }
  return readers;
}

/// For each input, the site whose bits it forces.
std::vector<uint32_t> forced_sites(const Graph& netlist, std::span<const FaultSite> sites) {
  std::unordered_map<std::string_view, uint32_t> numbers;
  for (uint32_t i = 0; i < sites.size(); ++i)
    if (sites[i].is_net) numbers.emplace(sites[i].name, i);
  std::vector<uint32_t> forced(netlist.inputs.size(), kNoSite);
  for (size_t i = 0; i < forced.size(); ++i) {
    const std::string_view name = netlist.inputs[i].name;
    if (!name.starts_with(kForcePrefix)) continue;
    if (const auto site = numbers.find(name.substr(kForcePrefix.size())); site != numbers.end())
      forced[i] = site->second;
  }
  return forced;
}

}  // namespace

FaultClasses::FaultClasses(const Graph& netlist, std::span<const FaultSite> sites)
    : is_unread_(sites.size()), leaders_(sites.size()) {
  const std::vector<Readers> readers = readers_in(netlist);
  const std::vector<uint32_t> forced = forced_sites(netlist, sites);
  for (const uint32_t site : forced)
    if (site != kNoSite) is_unread_[site] = true;
  // A forcible bit is a multiplexer between the stuck value and its driver.
  const auto site_at = [&](const Node& node) {
    if (node.op != Op::Mux || node.width != 1 || readers[index_of(node.operands[0])].count != 1)
      return kNoSite;
    const Node& mask = netlist[node.operands[0]];
    return mask.op == Op::Input ? forced[mask.param] : kNoSite;
  };

  std::vector<std::array<std::optional<BitFault>, 2>> same_as(netlist.nodes.size());  // With the node stuck.
  for (uint32_t i = netlist.nodes.size(); i-- > 0;) {
    const Node& node = netlist.nodes[i];
    if (readers[i].count == 0) continue;
    if (node.op == Op::Input && forced[node.param] != kNoSite) is_unread_[forced[node.param]] = false;
    if (node.width == 1 && readers[i].count == 1 && readers[i].last != NodeId::None) {
      const Node& reader = netlist[readers[i].last];
      const auto& beyond = same_as[index_of(readers[i].last)];
      if (reader.op == Op::Not) same_as[i] = {beyond[1], beyond[0]};
      if (reader.op == Op::And) same_as[i][0] = beyond[0];
      if (reader.op == Op::Or) same_as[i][1] = beyond[1];
      if (site_at(reader) != kNoSite && reader.operands[2] == NodeId{i}) same_as[i] = beyond;
    }
    if (const uint32_t site = site_at(node); site != kNoSite) {
      leaders_[site] = same_as[i];
      for (const uint64_t value : {0, 1})
        if (!same_as[i].at(value)) same_as[i].at(value) = {site, 0, value};
    }
  }
}

std::optional<BitFault> FaultClasses::leader_of(const BitFault& stuck) const {
  if (is_unread_[stuck.site]) return std::nullopt;
  return leaders_[stuck.site].at(stuck.setting).value_or(stuck);
}

}  // namespace verilane
