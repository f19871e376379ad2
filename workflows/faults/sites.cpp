#include "workflows/faults/sites.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "codegen/passes/instrument/inject_faults.h"
#include "sim/stimulus/stimulus.h"
#include "sim/stimulus/value_text.h"
#include "support/text.h"

namespace verilane {
namespace {

std::string bit_name(const FaultSite& site, uint32_t bit) {
  const uint32_t width = site.is_memory() ? site.word : site.width;
  return site.name + (site.is_memory() ? fmt::format("[{}]", site.first_index + bit / width) : "") +
         (width > 1 ? fmt::format("[{}]", bit % width) : "");
}

void drop_unfit(std::vector<FaultSite>& sites, FaultModel model) {
  if (model == FaultModel::Seu) std::erase_if(sites, std::mem_fn(&FaultSite::is_net));
}

Error unknown_site(const std::vector<FaultSite>& sites, std::string_view name, FaultModel model,
                   std::string option) {
  std::vector<std::string> names;
  names.reserve(sites.size());
  for (const FaultSite& site : sites) names.push_back(site.name);
  return input_error("unknown-signal", std::move(option),
                     fmt::format("there is no register{} or memory {}",
                                 model == FaultModel::Seu ? "" : ", net", excerpt(name)),
                     suggest(name, names));
}

/// Takes `[INDEX]` off the front.
std::optional<int64_t> take_index(std::string_view& text) {
  int64_t index = 0;
  if (!text.starts_with('[')) return std::nullopt;
  const auto [end, error] = std::from_chars(text.data() + 1, text.data() + text.size(), index);
  text.remove_prefix(end - text.data());
  if (error != std::errc() || !text.starts_with(']')) return std::nullopt;
  text.remove_prefix(1);
  return index;
}

uint32_t find_memory_bit(const FaultSite& memory, std::string_view indices) {
  const std::optional<int64_t> word = take_index(indices);
  const std::optional<int64_t> bit = memory.word == 1 ? 0 : take_index(indices);
  const int64_t last_index = memory.first_index + memory.width / memory.word - 1;
  if (!word || !bit || !indices.empty() || *word < memory.first_index || *word > last_index || *bit < 0 ||
      *bit >= memory.word)
    throw input_error(
        "bad-option", "--fault",
        fmt::format("name one bit, from {} to {}", bit_name(memory, 0), bit_name(memory, memory.width - 1)));
  return (*word - memory.first_index) * memory.word + *bit;
}

/// A name such as `r[3]` may be a register of its own, or a bit of `r`.
std::pair<FaultSite, uint32_t> find_bit(const std::vector<FaultSite>& sites, std::string_view name,
                                        FaultModel model) {
  for (const FaultSite& site : sites)
    if (site.is_memory() && (name == site.name || name.starts_with(site.name + '[')))
      return {site, find_memory_bit(site, name.substr(site.name.size()))};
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
  for (const Memory& memory : netlist.memories)
    if (!memory.name.starts_with('$') && taken.insert(memory.name).second)
      sites.push_back({memory.name, memory.width * memory.depth, false, memory.scope, 0, memory.width,
                       memory.first_index});
  return sites;
}

std::vector<FaultSite> find_sites(std::vector<FaultSite> sites, std::span<const std::string> patterns,
                                  FaultModel model, FurtherSites further) {
  drop_unfit(sites, model);
  std::vector<bool> chosen(sites.size());
  for (const std::string& pattern : patterns) {
    bool has_register = false;
    bool has_signal = false;
    bool has_any = false;
    for (size_t i = 0; i < sites.size(); ++i) {
      const FaultSite& site = sites[i];
      const bool is_passed_over =
          site.is_memory() ? has_signal && !further.memories : site.is_net && has_register && !further.nets;
      if (is_passed_over || !matches_pattern(pattern, site.name)) continue;
      chosen[i] = has_any = true;
      has_signal = has_signal || !site.is_memory();
      has_register = has_register || (!site.is_net && !site.is_memory());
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
  return fmt::format("{}{}{}", bit_name(site, fault.bit), model == FaultModel::Stuck ? '=' : '@',
                     fault.setting);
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
  const auto one_hot = [bit = named.fault.bit](Builder& builder, uint32_t width) {
    Bits bits(width);
    bits.set_bit(bit % width, true);
    return builder.constant(bits);
  };
  FaultLogic logic;
  logic.mask = [=](Builder& builder, const std::string& owner, uint32_t width) {
    return owner == named.site.name && !named.site.is_memory() ? one_hot(builder, width) : NodeId::None;
  };
  logic.word = [=](Builder& builder, const Memory& memory) -> std::optional<FaultyWord> {
    if (memory.name != named.site.name || !named.site.is_memory()) return std::nullopt;
    return FaultyWord{builder.constant(32, named.fault.bit / memory.width), one_hot(builder, memory.width)};
  };
  const uint64_t setting = named.fault.setting;

  if (named.model == FaultModel::Stuck) {
    logic.control = [=](Builder& builder) { return builder.constant(1, setting); };
    if (named.site.is_memory()) setup.model.alter = [=](Graph& graph) { store_stuck_bits(graph, logic); };
    const Design forcible = with_forcible_sites(design, {&named.site, 1}, setup.engine.cache);
    return Design::of(stick_bits(forcible.netlist(), {}, logic));
  }
  setup.model.alter = [=](Graph& graph) {
    const size_t counter = add_cycle_counter(graph, kMaxCycles);
    const auto now = [&](Builder& builder) { return builder.equals(builder.state(counter), setting); };
    graph = flip_bits(graph, {logic.mask, now, logic.word});
  };
  return design;
}

}  // namespace verilane
