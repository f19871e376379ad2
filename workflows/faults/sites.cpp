#include "workflows/faults/sites.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "codegen/passes/instrument/inject_faults.h"
#include "sim/stimulus/stimulus.h"
#include "sim/stimulus/value_text.h"
#include "support/text.h"

namespace verilane {
namespace {

void drop_unfit(std::vector<FaultSite>& sites, FaultModel model) {
  if (model == FaultModel::Seu) std::erase_if(sites, std::mem_fn(&FaultSite::is_net));
}

Error unknown_site(const std::vector<FaultSite>& sites, std::string_view name, FaultModel model,
                   std::string option) {
  std::vector<std::string> names;
  names.reserve(sites.size());
  for (const FaultSite& site : sites) names.push_back(site.name);
  return input_error(
      "unknown-signal", std::move(option),
      fmt::format("there is no register{} {}", model == FaultModel::Seu ? "" : " or net", excerpt(name)),
      suggest(name, names));
}

/// A name such as `r[3]` may be a register of its own, or a bit of `r`.
std::pair<FaultSite, uint32_t> find_bit(const std::vector<FaultSite>& sites, std::string_view name,
                                        FaultModel model) {
  const auto whole = std::ranges::find(sites, name, &FaultSite::name);
  if (whole != sites.end() && whole->width == 1) return {*whole, 0};
  const size_t open = name.ends_with(']') ? name.rfind('[') : std::string_view::npos;
  const auto site =
      whole != sites.end() ? whole : std::ranges::find(sites, name.substr(0, open), &FaultSite::name);
  if (site == sites.end()) throw unknown_site(sites, name.substr(0, open), model, "--fault");
  const uint64_t bit =
      site == whole ? UINT64_MAX
                    : parse_decimal(name.substr(open + 1, name.size() - open - 2)).value_or(UINT64_MAX);
  if (bit >= site->width)
    throw input_error("bad-option", "--fault",
                      fmt::format("name one bit, from {0}[0] to {0}[{1}]", site->name, site->width - 1));
  return {*site, bit};
}

}  // namespace

std::vector<FaultSite> all_sites(const Graph& netlist) {
  std::vector<FaultSite> sites;
  std::set<std::string> taken;
  for (const Register& reg : netlist.registers)
    if (!reg.name.starts_with('$') && taken.insert(reg.name).second)
      sites.push_back({reg.name, reg.width, false, reg.scope});
  for (const auto* signals : {&netlist.outputs, &netlist.nets})
    for (const Signal& net : *signals)
      if (taken.insert(net.name).second) sites.push_back({net.name, net.width, true, net.scope});
  return sites;
}

std::vector<FaultSite> find_sites(std::vector<FaultSite> sites, std::span<const std::string> patterns,
                                  FaultModel model, bool nets) {
  drop_unfit(sites, model);
  std::vector<bool> chosen(sites.size());
  for (const std::string& pattern : patterns) {
    bool has_register = false;
    bool has_any = false;
    for (size_t i = 0; i < sites.size(); ++i) {
      if (!matches_pattern(pattern, sites[i].name) || (sites[i].is_net && has_register && !nets)) continue;
      chosen[i] = has_any = true;
      has_register = has_register || !sites[i].is_net;
    }
    if (!has_any) throw unknown_site(sites, pattern, model, "--sites");
  }
  std::vector<FaultSite> found;
  for (size_t i = 0; i < sites.size(); ++i)
    if (chosen[i]) found.push_back(sites[i]);
  std::ranges::sort(found, {}, &FaultSite::name);
  return found;
}

Design with_forcible_sites(const Design& design, std::span<const FaultSite> sites, const Cache& cache) {
  std::vector<std::string> nets;
  for (const FaultSite& site : sites)
    if (site.is_net) nets.push_back(site.name);
  return design.with_forcible(std::move(nets), cache);
}

std::string fault_name(const FaultSite& site, const BitFault& fault, FaultModel model) {
  return fmt::format("{}{}{}{}", site.name, site.width > 1 ? fmt::format("[{}]", fault.bit) : "",
                     model == FaultModel::Stuck ? '=' : '@', fault.setting);
}

NamedFault parse_fault(std::vector<FaultSite> sites, const std::string& name) {
  const size_t mark = name.find_last_of("=@");
  const std::optional<uint64_t> setting = parse_decimal(name.substr(mark + 1));
  if (mark == std::string::npos || !setting || (name[mark] == '=' && *setting > 1))
    throw input_error("bad-option", "--fault", fmt::format("{} is not a fault", excerpt(name)),
                      "write NAME[BIT]=0, NAME[BIT]=1 or NAME[BIT]@CYCLE");
  const FaultModel model = name[mark] == '=' ? FaultModel::Stuck : FaultModel::Seu;
  drop_unfit(sites, model);
  const auto [site, bit] = find_bit(sites, std::string_view(name).substr(0, mark), model);
  return {model, site, {0, bit, *setting}};
}

Design with_fault(const Design& design, const std::string& name, Setup& setup) {
  const NamedFault named = parse_fault(all_sites(design.netlist()), name);
  const auto mask = [named](Builder& builder, const std::string& owner, uint32_t width) {
    if (owner != named.site.name) return NodeId::None;
    Bits bits(width);
    bits.set_bit(named.fault.bit, true);
    return builder.constant(bits);
  };

  if (named.model == FaultModel::Stuck) {
    const Design forcible = with_forcible_sites(design, {&named.site, 1}, setup.engine.cache);
    return Design::of(stick_bits(forcible.netlist(), {}, {mask, [&](Builder& builder) {
                                                            return builder.constant(1, named.fault.setting);
                                                          }}));
  }
  setup.model.alter = [mask, cycle = named.fault.setting](Graph& graph) {
    const size_t counter = add_cycle_counter(graph, kMaxCycles);
    graph = flip_bits(
        graph, {mask, [&](Builder& builder) { return builder.equals(builder.state(counter), cycle); }});
  };
  return design;
}

}  // namespace verilane
