#include "library/verilane.h"
#include "workflows/model/design.h"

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

/// DesignSources as it is in programs that were linked against release 0.1.0.
struct FirstDesignSources {
  std::vector<std::filesystem::path> files;
  std::string top;
  std::vector<Setting> parameters, defines;
  std::vector<std::filesystem::path> include_dirs, library_dirs;
  Reader reader;
  std::vector<std::string> reader_arguments, forcible_nets;
};

/// The constructor that those programs call.
void construct_as_at_first(CompiledDesign* place, const FirstDesignSources& sources) asm(
    "_ZN8verilane14CompiledDesignC1ERKNS_13DesignSourcesE");
void construct_as_at_first(CompiledDesign* place, const FirstDesignSources& sources) {
  std::construct_at(place, DesignSources{sources.files, sources.top, sources.parameters, sources.defines,
                                         sources.include_dirs, sources.library_dirs, sources.reader,
                                         sources.reader_arguments, sources.forcible_nets});
}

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
