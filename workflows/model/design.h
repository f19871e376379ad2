#pragma once
#include <memory>
#include <span>

#include "codegen/elaborate/elaborate.h"

namespace verilane {

[[nodiscard]] bool names_compiled_design(const std::string& argument);
/// Whether a word of DESIGN is for the design itself, and not for its reader.
[[nodiscard]] bool is_plusarg(const std::string& argument);

/// An elaborated design. Copies share it.
class Design {
 public:
  [[nodiscard]] static Design elaborate(const DesignSources& sources, const Cache& cache = Cache(),
                                        CoverKinds marked = {});
  /// Reads a `.vlane` file, which needs no front end.
  [[nodiscard]] static Design load(const fs::path& path, std::vector<std::string> plusargs = {},
                                   const Cache& cache = Cache(), CoverKinds marked = {});
  /// A netlist that a program has built. It must pass `find_defect`.
  [[nodiscard]] static Design of(Graph netlist) { return {{std::move(netlist)}, std::nullopt}; }
  /// Takes DESIGN as the commands do: one `.vlane` file, or sources with their options; and plusargs. Its
  /// lines and branches get statements if they are `marked`.
  [[nodiscard]] static Design open(std::span<const std::string> arguments, const Cache& cache = Cache(),
                                   CoverKinds marked = {});

  /// The same design, elaborated again with inputs that force these nets; see codegen/ir/graph/forcing.h.
  [[nodiscard]] Design with_forcible(std::vector<std::string> nets, const Cache& cache) const;

  /// The same design with x and z, which those inputs may be given. See support/marked_bits.h.
  [[nodiscard]] Design in_four_states(std::vector<std::string> unknown_inputs, const Cache& cache) const;
  [[nodiscard]] bool has_four_states() const { return has_four_states_; }

  void save(const fs::path& path) const;

  [[nodiscard]] const Graph& netlist() const { return elaboration_->netlist; }
  [[nodiscard]] const std::vector<Diagnostic>& warnings() const { return elaboration_->warnings; }
  [[nodiscard]] const std::vector<SourceFile>& files_read() const { return elaboration_->files_read; }
  [[nodiscard]] const std::vector<std::string>& inouts() const { return elaboration_->inouts; }
  [[nodiscard]] const std::vector<std::string>& uncounted() const { return elaboration_->uncounted; }
  /// With `top` filled in. A loaded design has none, and so cannot run on Icarus or Verilator.
  [[nodiscard]] const std::optional<DesignSources>& sources() const { return sources_; }

 private:
  Design(Elaboration elaboration, std::optional<DesignSources> sources, CoverKinds marked = {})
      : elaboration_(std::make_shared<Elaboration>(std::move(elaboration))),
        sources_(std::move(sources)),
        marked_(marked) {}

  std::shared_ptr<const Elaboration> elaboration_;
  std::optional<DesignSources> sources_;
  CoverKinds marked_;
  bool has_four_states_ = false;
};

}  // namespace verilane
