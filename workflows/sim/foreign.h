// What a bench calls outside Verilog: DPI imports and $system.
#pragma once
#include <map>
#include <mutex>
#include <set>

#include "codegen/ir/interpret/simulation.h"
#include "workflows/sim/dpi_library.h"
#include "workflows/sim/testbench.h"

namespace verilane {

/// The C code of one run, which all its lanes call.
class ForeignCode {
 public:
  /// The bench must outlive it.
  explicit ForeignCode(const Testbench& bench);

  [[nodiscard]] bool imports_c() const { return !imports_.empty(); }
  /// Whether a second run of a lane could differ from the first, or do something twice.
  [[nodiscard]] bool has_effects() const { return has_effects_; }

  /// Compiles the imports. If there are several lanes, those that are not pure need the user's leave.
  void load(bool has_several_lanes, const Cache& cache);

  /// Takes and gives values as codegen/ir/program/foreign.h says. Threads may call it at once.
  [[nodiscard]] std::vector<program::ForeignValue> call(const std::string& declaration,
                                                        std::span<const program::ForeignValue> values,
                                                        program::Host& lane);

 private:
  struct Import {
    program::ForeignFunction declared;
    program::Location location = 0;  ///< Of a call.
    void* function = nullptr;
    DpiLibrary::Caller* caller = nullptr;
    const char* scope = nullptr;
  };

  [[nodiscard]] program::ForeignValue run_command(const std::string& command, program::Host& lane) const;

  const Testbench& bench_;
  bool has_effects_ = false;
  std::map<std::string, Import> imports_;  ///< By declaration.
  std::set<std::string> scopes_;
  std::optional<DpiLibrary> library_;
  std::mutex mutex_;
};

/// One lane's call, as its steps come.
class ForeignCall {
 public:
  [[nodiscard]] program::ForeignValue step(ForeignCode& code, const std::string& declaration,
                                           program::ForeignStep kind,
                                           std::vector<program::ForeignValue> operands, program::Host& lane);

 private:
  std::vector<program::ForeignValue> given_;
  std::vector<program::ForeignValue> left_;  ///< The next to take is last.
};

}  // namespace verilane
