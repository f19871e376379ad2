#include "api/design.h"
#include "library/verilane.h"

namespace verilane {
namespace {

std::vector<SignalInfo> infos_of(const std::vector<Signal>& signals) {
  std::vector<SignalInfo> infos;
  for (const Signal& signal : signals) infos.push_back({signal.name, signal.width, signal.is_signed});
  return infos;
}

}  // namespace

std::string_view version() { return VERILANE_VERSION; }

CompiledDesign::CompiledDesign(const DesignSources& sources)
    : CompiledDesign(of(Design::elaborate(sources))) {}

CompiledDesign CompiledDesign::of(const Design& design) {
  CompiledDesign compiled;
  compiled.design_ = std::make_shared<Design>(design);
  return compiled;
}

CompiledDesign CompiledDesign::open(const std::vector<std::string>& arguments) {
  return of(Design::open(arguments));
}

void CompiledDesign::save(const std::filesystem::path& path) const { design_->save(path); }
std::string CompiledDesign::top() const { return design_->netlist().name; }
std::vector<SignalInfo> CompiledDesign::inputs() const { return infos_of(design_->netlist().inputs); }
std::vector<SignalInfo> CompiledDesign::outputs() const { return infos_of(design_->netlist().outputs); }
std::vector<SignalInfo> CompiledDesign::signals() const { return infos_of(design_->netlist().nets); }
std::vector<Diagnostic> CompiledDesign::warnings() const { return design_->warnings(); }

std::vector<MemoryInfo> CompiledDesign::memories() const {
  std::vector<MemoryInfo> infos;
  for (const Memory& memory : design_->netlist().memories)
    infos.push_back({memory.name, memory.width, memory.depth, memory.first_index});
  return infos;
}

}  // namespace verilane
