#include "workflows/faults/bench_sites.h"

#include <algorithm>
#include <set>

#include "codegen/passes/plain/bench_changes.h"

namespace verilane {

std::vector<FaultSite> all_sites(const Testbench& bench) {
  using program::Role;
  const program::Program& code = bench.program;
  const std::vector<Role> roles = program::find_roles(code);
  std::vector<FaultSite> sites;
  std::set<std::string> taken;
  for (const Role role : {Role::Register, Role::Net})
    for (uint32_t i = 0; i < roles.size(); ++i) {
      if (roles[i] != role) continue;
      program::ScopeId scope = code.variables[i].scope;
      while (code[scope].kind != program::Scope::Kind::Instance &&
             code[scope].parent != program::ScopeId::None)
        scope = code[scope].parent;
      if (code[scope].parent == program::ScopeId::None) continue;
      const std::string path = path_of(code, program::VariableId{i});
      if (!taken.insert(path).second) continue;  // A primitive's state has the name of its net.
      sites.push_back({path.substr(path.find('.') + 1), code.variables[i].type.number, role == Role::Net,
                       static_cast<uint32_t>(scope), i});
    }
  return sites;
}

void make_faultable(Testbench& bench, std::span<const FaultSite> sites, FaultModel model) {
  std::vector<program::VariableId> variables;
  for (const FaultSite& site : sites) variables.push_back(program::VariableId{site.variable});
  program::make_faultable(bench.program, variables, model == FaultModel::Seu);
  bench.is_altered = true;
}

std::string plusarg_of(const BitFault& fault) {
  return program::fault_plusarg(fault.site, fault.bit, fault.setting);
}

void plant_fault(Testbench& bench, const std::string& name) {
  const NamedFault named = parse_fault(all_sites(bench), name);
  make_faultable(bench, {&named.site, 1}, named.model);
  bench.plusargs.push_back(plusarg_of(named.fault));
}

}  // namespace verilane
