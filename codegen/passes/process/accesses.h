#pragma once
#include <functional>

#include "codegen/passes/process/execution.h"
#include "codegen/passes/process/selects.h"
#include "codegen/passes/process/slots.h"

namespace verilane::process {

/// Where a load or a store acts: fixed bits of a variable, and then the steps that are known only at run time
/// or that reach outside.
struct Place {
  VariableId variable = VariableId::None;
  SlotId slot = SlotId::None;  ///< Of an automatic variable.
  uint32_t first = 0;
  uint32_t width = 0;
  std::vector<Step> steps;

  void take(const Draft& draft, Step step);
};

/// The loads and stores of one process: on slots for variables, and through ports for memories.
class Accesses {
 public:
  /// `path` gives the condition under which the process gets to where it is.
  Accesses(Setting& setting, const Process& process, Slots& slots, Activation& activation,
           std::function<NodeId()> path);

  /// A load that is `sampled` does not see the process's own stores.
  NodeId load(const Place& place, bool is_sampled);
  void store(const Place& place, NodeId value, bool is_blocking);
  void add_hazard(std::string what, NodeId happens);
  /// Adds the writes and ports to the activation.
  void finish();

  Location location = 0;

 private:
  struct Static {
    SlotId now = SlotId::None;
    SlotId later = SlotId::None;
  };
  struct Word {
    NodeId address = NodeId::None;  ///< None if there is nothing to access.
    NodeId is_inside = NodeId::None;
    std::vector<Step> steps;  ///< Within the word.
  };

  SlotId slot_of(const Place& place, bool is_blocking);
  NodeId load_fixed_bits(const Place& place, bool is_sampled);
  NodeId follow(NodeId value, std::span<const Step> steps);
  Word word_at(const Place& place, bool is_write);
  NodeId load_word(const Place& place, bool is_sampled);
  void store_word(const Place& place, NodeId value, bool is_blocking);

  Setting& setting_;
  Draft& draft_;
  const Process& process_;
  Slots& slots_;
  Activation& activation_;
  std::function<NodeId()> path_;
  std::map<VariableId, Static> statics_;
  std::map<VariableId, std::vector<WritePort>> blocking_ports_;
};

}  // namespace verilane::process
