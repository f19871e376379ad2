// Compiles and loads the C side of a bench's DPI imports.
#pragma once
#include "codegen/frontend/design_arguments.h"
#include "codegen/ir/program/foreign.h"
#include "support/cache.h"
#include "support/shared_library.h"

namespace verilane {

/// Each has global variables of its own, so a run never sees what an earlier one left.
class DpiLibrary {
 public:
  /// Calls a function with each argument from the storage that it points to, after that of the result.
  using Caller = void(void* function, void* const* storage);

  /// The files may include `VTOP__Dpi.h`, as for Verilator. Throws the input error `dpi-build`.
  DpiLibrary(std::span<const program::ForeignFunction> imports, const ForeignSources& sources,
             const std::string& top, const Cache& cache);

  /// Null if nothing defines it.
  [[nodiscard]] void* function(const std::string& name) const;
  [[nodiscard]] Caller* caller(const std::string& name) const;
  /// What svGetScope gives on this thread from now on.
  void (*enter_scope)(const char* name) = nullptr;

 private:
  std::optional<SharedLibrary> library_;
};

}  // namespace verilane
