// The state that all lowering shares: the program that grows, and what each of slang's symbols has become.
#pragma once
#include <fmt/format.h>
#include <slang/ast/ASTVisitor.h>
#include <slang/ast/Compilation.h>
#include <slang/ast/EvalContext.h>
#include <slang/text/SourceManager.h>

#include <functional>
#include <set>

#include "codegen/frontend/slang/cell_instances.h"
#include "codegen/frontend/slang/classes/findings.h"
#include "codegen/frontend/slang/marks.h"
#include "codegen/frontend/slang/repairs.h"
#include "codegen/ir/program/builder.h"
#include "support/design_sources.h"
#include "support/diagnostic.h"

namespace verilane::lowering {

namespace ast = slang::ast;
using namespace program;
using ast::ArgumentDirection;
using ast::ExpressionKind;
using ast::StatementKind;
using ast::SymbolKind;

inline constexpr Type kBit = Type::bits(1);
inline constexpr Type kInt = Type::bits(32);

/// An event counts its triggers in its low bits. Above them it holds the time of the last one, plus 1.
inline constexpr uint32_t kEventCountBits = 32;
inline constexpr uint32_t kEventBits = kEventCountBits + 64;

/// The variables behind a clocking block.
struct Clocking {
  VariableId edge;   ///< An event, at its clock's edge.
  VariableId event;  ///< Its own event, once the inputs are sampled.
};

/// From now on, places name their files as the user would: a source as it was given, and any other file from
/// the folder that it was found in.
void spell_files_as_in(const DesignSources& sources);

/// The bits of the variable that $assertoff and its kin set for a scope.
enum class AssertionMode : uint8_t { Off, Killed, NoPass, NoVacuous, NoFail };
/// Above those bits is a count of the kills, since `$asserton` may follow one at once.
inline constexpr uint32_t kKillBits = 8;
inline constexpr uint32_t kAssertionModeBits = 16;
inline Value kills_in(Builder& b, VariableId modes) {
  return b.part(b.variable(modes), kAssertionModeBits - kKillBits, kKillBits);
}
/// What becomes of the source's assertions.
enum class AssertionPolicy : uint8_t { Check, SkipUnsupported, Ignore };

/// A call of one of those tasks.
struct AssertionSwitch {
  RoutineId routine;  ///< It gets its code once all assertions are known.
  std::vector<AssertionMode> modes;
  bool sets = false;
  int64_t levels = 0;
  std::set<ScopeId> scopes;  ///< Empty for the tops.
};

/// Older names for $fopen, each with its mode.
inline constexpr auto kOpeners = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"$fopenr", "r"}, {"$fopenw", "w"}, {"$fopena", "a"}});

/// Other tools' tasks that only record waveforms or coverage.
inline constexpr auto kToolTasks =
    std::to_array<std::string_view>({"$fsdbDumpfile",       "$fsdbDumpvars",       "$fsdbDumpon",
                                     "$fsdbDumpoff",        "$fsdbDumpflush",      "$fsdbDumpMDA",
                                     "$fsdbDumpSVA",        "$fsdbDumpMem",        "$fsdbAutoSwitchDumpfile",
                                     "$fsdbSwitchDumpfile", "$vcdplusfile",        "$vcdpluson",
                                     "$vcdplusoff",         "$vcdplusmemon",       "$vcdplusclose",
                                     "$vcdplusflush",       "$vcdplusautoflushon", "$vcdplusdeltacycleon",
                                     "$vcdplusglitchon",    "$shm_open",           "$shm_probe",
                                     "$shm_close",          "$recordfile",         "$recordvars",
                                     "$recordon",           "$recordoff",          "$wlfdumpvars",
                                     "$set_toggle_region",  "$toggle_start",       "$toggle_stop",
                                     "$toggle_report"});

/// A diagnostic at a place in the source, whose line it shows.
[[nodiscard]] Diagnostic diagnostic_at(const slang::SourceManager& sources, slang::SourceLocation where,
                                       Severity severity, std::string name, std::string message);
/// The scope that a member opens for more members, or null.
[[nodiscard]] const ast::Scope* inner_scope(const ast::Symbol& member);
/// Such as -9 for 1ns.
[[nodiscard]] int power_of_ten(slang::TimeScaleValue value);
[[nodiscard]] Constant constant_of(const slang::SVInt& value);
[[nodiscard]] Constant joined(std::span<const Constant* const> lowest_first);
[[nodiscard]] Constant unknown(uint32_t width);
[[nodiscard]] Constant floating(uint32_t width);
[[nodiscard]] std::vector<const ast::FieldSymbol*> fields_of(const ast::Type& type);
/// Whether it is or holds a structure with an initialiser on a member, or with members of two and four
/// states.
[[nodiscard]] bool has_member_defaults(const ast::Type& type);
/// Whether an unpacked array's leftmost element has its lowest index.
[[nodiscard]] bool is_ascending(const ast::Type& type);
/// Whether two arrays that may be assigned to each other hold their elements in the same order.
[[nodiscard]] bool have_one_layout(const ast::Type& a, const ast::Type& b);
/// Whether the leftmost element of each array in it lies highest.
[[nodiscard]] bool is_in_stream_order(const ast::Type& type);

class Heap;
class Covergroups;

class Design {
 public:
  Design(ast::Compilation& compilation, Repairs& repairs, Program& program,
         std::vector<Diagnostic>& diagnostics, AssertionPolicy assertions, bool marks_lines)
      : compilation_(compilation),
        repairs_(repairs),
        tables_(program),
        diagnostics_(diagnostics),
        assertions_(assertions),
        marks_(*compilation.getSourceManager(), marks_lines) {}

  [[nodiscard]] ast::Compilation& compilation() const { return compilation_; }
  [[nodiscard]] const ast::Type& long_type() const {
    return compilation_.getType(64, ast::IntegralFlags::Signed);
  }
  [[nodiscard]] Repairs& repairs() const { return repairs_; }
  /// It starts with what an earlier lowering has found.
  void make_heap(const Findings& known);
  [[nodiscard]] Heap& heap() const { return *heap_; }
  [[nodiscard]] Tables& tables() { return tables_; }
  [[nodiscard]] Marks& marks() { return marks_; }
  [[nodiscard]] Covergroups& covergroups();  // In covergroups.cpp.
  [[nodiscard]] Program& program() const { return tables_.program(); }
  [[nodiscard]] bool is_sim() const { return program().reading == Reading::Sim; }
  [[nodiscard]] bool ignores_assertions() const { return assertions_ == AssertionPolicy::Ignore; }
  [[nodiscard]] bool skips_assertions() const { return assertions_ == AssertionPolicy::SkipUnsupported; }

  /// What diagnostics point at from now on.
  void look_at(slang::SourceLocation where) {
    if (where.valid() && where != slang::SourceLocation::NoLocation) here_ = where;
  }
  [[nodiscard]] Location location(slang::SourceLocation where);
  [[nodiscard]] Location location() { return location(here_); }
  [[noreturn]] void fail(std::string name, std::string message, std::string help = {}) const;
  /// `what` is the subject of "is not supported".
  [[noreturn]] void refuse(std::string_view what, std::string help = {}) const;
  /// Each message is given once, at its first place.
  void warn(std::string name, std::string message);
  [[nodiscard]] bool has_failed() const {
    return std::ranges::count(diagnostics_, Severity::Error, &Diagnostic::severity) != 0;
  }
  /// Runs a step, and records its error, so that one run shows them all.
  void attempt(const std::function<void()>& step);

  // In types.cpp.
  [[nodiscard]] Type type_of(const ast::Type& type);
  [[nodiscard]] uint32_t width_of(const ast::Type& type);
  [[nodiscard]] ShapeId shape_of(const ast::Type& type);
  /// Of a member of a structure or union that is Bits.
  [[nodiscard]] uint32_t offset_of(const ast::Type& type, const ast::FieldSymbol& field);
  /// Needs a type that is Bits.
  [[nodiscard]] Constant bits_of(const slang::ConstantValue& value, const ast::Type& type);

  ScopeId scope_of(const ast::Scope& scope);
  /// A static variable or a net. The first call also lowers its initialiser.
  VariableId variable_of(const ast::ValueSymbol& symbol);
  /// Describes a variable of the source, and leaves its initial value to the caller.
  VariableId add_variable(const ast::ValueSymbol& symbol, Lifetime lifetime);
  VariableId add_hidden(std::string_view name, const ast::Scope& scope, Type type);
  /// A variable that holds a parameter's value, for indexing at run time. Equal ones share it.
  VariableId table_of(const ast::ValueSymbol& parameter, const slang::ConstantValue& value);
  /// One hidden variable of this name for the whole design.
  VariableId global(const std::string& name, const ast::Scope& scope, Type type);
  /// Where a net's drivers act: on the net itself or, if it has a delay, on one that it follows.
  [[nodiscard]] VariableId driven_side(VariableId net) const;
  /// The variable through which a clocking block drives its output, if that is a net.
  VariableId driver_of(const ast::ClockVarSymbol& output);
  Clocking clocking_of(const ast::ClockingBlockSymbol& block);

  // In assertions.cpp.
  /// A bit for each AssertionMode of the scope. None if nothing in the design could set one.
  VariableId assertion_modes(const ast::Scope& scope);
  void add_assertion_switch(AssertionSwitch made) { assertion_switches_.push_back(std::move(made)); }
  void finish_assertion_switches();

  /// The first call lowers it.
  RoutineId routine_of(const ast::SubroutineSymbol& subroutine);
  /// Whether any of these instructions, or of a routine that they call, has a code from `first` to `last`.
  [[nodiscard]] bool reaches(std::span<const Instruction> code, Code first, Code last) const;

 private:
  [[nodiscard]] Type make_type(const ast::Type& type);
  [[nodiscard]] Shape make_shape(const ast::Type& type);
  [[nodiscard]] Type checked_bits(uint64_t width) const;
  [[nodiscard]] std::optional<Scope> describe(const ast::Symbol& symbol);
  void initialise(VariableId id, const ast::ValueSymbol& symbol, const ast::Expression* initializer);
  void delay_net(VariableId id, const ast::NetSymbol& net);

  ast::Compilation& compilation_;
  Repairs& repairs_;
  Tables tables_;
  std::vector<Diagnostic>& diagnostics_;
  AssertionPolicy assertions_;
  std::shared_ptr<Heap> heap_;
  Marks marks_;
  std::shared_ptr<Covergroups> covergroups_;
  slang::SourceLocation here_;
  uint64_t net_bits_ = 0;
  std::set<std::string> warnings_;

  std::set<std::string> file_names_;
  /// By buffer, and by the name that any `line directive gives it.
  std::map<std::pair<uint32_t, const char*>, const std::string*> files_;
  slang::flat_hash_map<std::pair<const std::string*, size_t>, Location> locations_;  ///< By file and line.
  std::pair<slang::SourceLocation, Location> last_located_;
  std::unordered_map<const ast::Type*, Type> types_;
  std::unordered_map<const ast::Type*, ShapeId> shapes_;
  std::unordered_map<const ast::Scope*, ScopeId> scopes_;
  slang::flat_hash_map<const ast::Symbol*, VariableId> variables_;
  std::unordered_map<const ast::Symbol*, VariableId> clock_drivers_;
  std::unordered_map<const ast::Symbol*, Clocking> clockings_;
  std::unordered_map<const ast::Symbol*, RoutineId> routines_;
  std::map<ConstantId, VariableId> constant_tables_;
  std::map<std::string, VariableId> globals_;
  std::map<VariableId, VariableId> driven_sides_;
  std::optional<bool> may_switch_assertions_;
  std::map<ScopeId, VariableId> assertion_modes_;
  std::vector<AssertionSwitch> assertion_switches_;
};

/// Lowers the tops of the compilation, and all that they use. In hierarchy.cpp.
void lower_hierarchy(Design& design, const CellCopies& cell_copies);
/// In gates.cpp.
void lower_gate(Design& design, const ast::PrimitiveInstanceSymbol& instance);

}  // namespace verilane::lowering
