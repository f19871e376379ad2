// Covergroups, as ordinary code. Each `new` in the source is a *site*, with bins worked out from its own
// arguments. A handle has 32 bits each for the site's number plus 1, for that of the site's instance, and for
// the object that holds it, if any. The collector need not see that one: the handle is reached only through
// it.
#pragma once
#include <deque>

#include "codegen/frontend/slang/bins.h"

namespace verilane::lowering {

class Body;

inline constexpr Type kCovergroup = Type::bits(96);

class Covergroups {
 public:
  explicit Covergroups(Design& design) : design_(design) {}

  [[nodiscard]] static bool owns(const ast::SubroutineSymbol& method);
  /// For `group.option.NAME` and its like, the NAME. Otherwise empty.
  [[nodiscard]] static std::string_view option_in(const ast::Expression& expression);
  /// Only one that labels the report can be set as the design runs.
  void set_option(std::string_view name) const;
  Value make(Body& body, const ast::NewCovergroupExpression& expression);
  Value call(Body& body, const ast::CallExpression& call);
  /// Writes the routines that those have called, now that it is known what each group must keep.
  void finish();

 private:
  class Sampling;
  struct Site {
    const ast::CovergroupType* type = nullptr;
    std::string name;
    bool is_single = false;  ///< It runs at most once, so its fields are plain variables and not lists.
    std::map<const ast::ValueSymbol*, slang::ConstantValue> constants;
    std::map<const ast::ValueSymbol*, const ast::Expression*> references;
    std::vector<const ast::ValueSymbol*> kept;  ///< The other arguments, which are fields.
    bins::Group group;
    VariableId made = VariableId::None;  ///< Counts its instances.
    std::map<std::string, VariableId> fields;
    RoutineId make = RoutineId::None;
    RoutineId sample = RoutineId::None;
  };
  struct Method {
    const ast::CovergroupType* type = nullptr;
    const ast::SubroutineSymbol* symbol = nullptr;
    RoutineId routine = RoutineId::None;
  };

  /// Whether it is the same place whenever it is evaluated.
  [[nodiscard]] static bool is_fixed(Body& body, const ast::Expression& place);
  [[nodiscard]] bool is_called(const Site& site, std::string_view ending) const;
  Value field(Builder& b, Site& site, Value instance, const std::string& name, Type type);
  /// One that the instances of a type share if it merges them.
  Value tally_field(Builder& b, Site& site, Value instance, const std::string& name, Type type);
  void define(RoutineId id, Body& body);
  void count_hits(Site& site, Body& body, Value instance);  // In covergroup_sampling.cpp.
  void write_sample(Site& site);
  void bind_values(Body& body, Site& site, Value instance);
  void listen(Body& body, Site& site, Value instance);
  void write_make(Site& site);
  void each_site(Body& body, const Method& method, Value handle,
                 const std::function<void(Site&, Value)>& visit);
  Value percentage(Body& body, Site& site, Value instance, const ast::Symbol& item,
                   std::array<Value, 2> totals);
  void write_query(Body& body, const Method& method, Value handle);
  void write_method(const Method& method);

  Design& design_;
  std::deque<Site> sites_;
  std::deque<Method> methods_;
  bool is_finishing_ = false;
};

}  // namespace verilane::lowering
