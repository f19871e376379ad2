// Where faults can be, and how users name them.
#pragma once
#include "workflows/model/simulator.h"

namespace verilane {

enum class FaultModel { Stuck, Seu };

/// A register, net or memory of the source.
struct FaultSite {
  std::string name;
  uint32_t width = 1;
  bool is_net = false;
  uint32_t scope = 0;
  uint32_t variable = 0;    ///< In a bench.
  uint32_t word = 0;        ///< The width of a memory's words, which lie side by side. 0 for any other site.
  int64_t first_index = 0;  ///< The source's index of its first word.

  [[nodiscard]] bool is_memory() const { return word != 0; }
};

struct BitFault {
  uint32_t site = 0;
  uint32_t bit = 0;
  uint64_t setting = 0;  ///< The stuck value, or the cycle or the time of the upset.
  auto operator<=>(const BitFault&) const = default;
};

/// Registers, then nets, then memories. A net that is a register under the same name is not listed again.
[[nodiscard]] std::vector<FaultSite> all_sites(const Graph& netlist);

/// The kinds of site that a pattern gives even if it matches a register.
struct FurtherSites {
  bool nets = false;
  bool memories = false;
};

/// Each pattern gives the registers that match it, or else the nets, or else the memories. Upsets strike no
/// nets. A pattern that gives nothing is the input error `unknown-signal`.
[[nodiscard]] std::vector<FaultSite> find_sites(std::vector<FaultSite> sites,
                                                std::span<const std::string> patterns, FaultModel model,
                                                FurtherSites further);

/// The design with inputs that force those sites that are nets.
[[nodiscard]] Design with_forcible_sites(const Design& design, std::span<const FaultSite> sites,
                                         const Cache& cache);

/// `NAME[BIT]=VALUE` or `NAME[BIT]@CYCLE`, with no index for a single bit. A memory's NAME has the word's
/// index.
[[nodiscard]] std::string fault_name(const FaultSite& site, const BitFault& fault, FaultModel model);

struct NamedFault {
  FaultModel model = FaultModel::Stuck;
  FaultSite site;
  BitFault fault;
};
[[nodiscard]] NamedFault parse_fault(std::vector<FaultSite> sites, const std::string& name);

/// Plants the fault of that name, in the design that it returns or in `setup`'s model.
[[nodiscard]] Design with_fault(const Design& design, const std::string& name, Setup& setup);

}  // namespace verilane
