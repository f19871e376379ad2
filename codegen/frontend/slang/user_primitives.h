// User-defined primitives. Their code is right with two states and with four. The instructions that stand
// for a table have no location, by which make_plain knows to fold away what only four states need.
#pragma once
#include "codegen/frontend/slang/design.h"
#include "codegen/frontend/slang/primitive_table.h"

namespace verilane::lowering {

class UserPrimitives {
 public:
  explicit UserPrimitives(Design& design) : design_(design) {}

  void lower(const ast::PrimitiveInstanceSymbol& instance);

  /// What all instances of one primitive share.
  struct Table {
    std::vector<TableRow> rows;
    Levels initial = kUnknown;
    std::optional<Storage> storage;
    RoutineId step = RoutineId::None;  ///< In a bench, it takes a sequential table through the changes.
  };

 private:
  const Table& table_of(const ast::PrimitiveSymbol& primitive);

  Design& design_;
  std::map<const ast::PrimitiveSymbol*, Table> tables_;
};

/// Empties the processes that wait for a primitive's notifier if nothing assigns it, as no timing check does.
void drop_quiet_notifiers(Program& program);

}  // namespace verilane::lowering
