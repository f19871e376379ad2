#include "codegen/frontend/slang/design.h"

#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/classes/heap.h"

namespace verilane::lowering {
namespace {

constexpr uint64_t kMaxNetBits = uint64_t{1} << 28;

Net net_of(const Design& design, const ast::NetType& type) {
  switch (type.netKind) {
    case ast::NetType::Wire:
    case ast::NetType::Tri:
    case ast::NetType::UWire: return Net::Wire;
    case ast::NetType::WAnd:
    case ast::NetType::TriAnd: return Net::And;
    case ast::NetType::WOr:
    case ast::NetType::TriOr: return Net::Or;
    case ast::NetType::Tri0: return Net::Tri0;
    case ast::NetType::Tri1: return Net::Tri1;
    case ast::NetType::TriReg: return Net::Trireg;
    case ast::NetType::Supply0: return Net::Supply0;
    case ast::NetType::Supply1: return Net::Supply1;
    case ast::NetType::UserDefined:
      if (type.getResolutionFunction() == nullptr) return Net::Wire;
      design.refuse("a net type with a resolution function");
    case ast::NetType::Interconnect:
    case ast::NetType::Unknown: break;
  }
  design.refuse("an interconnect net", "declare it as a wire");
}

const ast::PortSymbol* port_of(const ast::ValueSymbol& symbol) {
  const auto* reference = symbol.getFirstPortBackref();
  return reference == nullptr ? nullptr : reference->port.get();
}

/// An `int` or a handle is a bench's own affair, and no signal.
bool is_made_of_bits(const ast::Type& type) {
  if (type.isUnpackedArray()) return is_made_of_bits(*type.getArrayElementType());
  return type.isUnpackedStruct() || (type.isIntegral() && !type.isPredefinedInteger());
}

bool holds_net(const ast::Expression& target) {
  if (const auto* parts = target.as_if<ast::ConcatenationExpression>())
    return std::ranges::any_of(parts->operands(),
                               [](const ast::Expression* part) { return holds_net(*part); });
  const ast::Symbol* root = target.getSymbolReference();
  return root != nullptr && root->kind == SymbolKind::Net;
}

/// An instance's place in the arrays that hold it, outermost first.
std::vector<int64_t> indices_of(const ast::InstanceSymbol& instance) {
  slang::SmallVector<slang::ConstantRange> ranges;
  instance.getArrayDimensions(ranges);
  std::vector<int64_t> indices;
  for (size_t i = 0; i < ranges.size(); ++i)
    indices.push_back(int64_t{ranges[i].lower()} + instance.arrayPath[i]);
  return indices;
}

namespace fs = std::filesystem;

struct Spellings {
  std::map<fs::path, std::string> files;               ///< By their real paths.
  std::vector<std::pair<fs::path, fs::path>> folders;  ///< Real, and as given.
} spellings;

fs::path real_path(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path.empty() ? "." : path), ignored);
}

std::string file_of(const slang::SourceManager& sources, slang::SourceLocation where) {
  const fs::path& path = sources.getFullPath(where.buffer());
  const std::string_view name = sources.getFileName(where);
  if (path.empty() || name != sources.getRawFileName(where.buffer())) return std::string(name);  // `line
  const auto [known, is_new] = spellings.files.try_emplace(path, path.is_absolute() ? path : fs::path(name));
  if (!is_new) return known->second;
  const fs::path real = real_path(path);
  if (const auto given = spellings.files.find(real); given != known && given != spellings.files.end())
    return known->second = given->second;
  for (const auto& [folder, given] : spellings.folders)
    if (const fs::path below = real.lexically_relative(folder); !below.empty() && *below.begin() != "..")
      return known->second = given / below;
  return known->second;
}

}  // namespace

void spell_files_as_in(const DesignSources& sources) {
  std::vector<fs::path> folders = sources.include_dirs;
  folders.insert(folders.end(), sources.library_dirs.begin(), sources.library_dirs.end());
  for (const fs::path& file : sources.files) {
    spellings.files.emplace(real_path(file), file);
    folders.push_back(file.parent_path());
  }
  folders.emplace_back();
  for (const fs::path& folder : folders) spellings.folders.emplace_back(real_path(folder), folder);
}

Diagnostic diagnostic_at(const slang::SourceManager& sources, slang::SourceLocation where, Severity severity,
                         std::string name, std::string message) {
  Diagnostic diagnostic = {severity, std::move(name), "", std::move(message)};
  if (!where.valid() || where == slang::SourceLocation::NoLocation) return diagnostic;
  where = sources.getFullyExpandedLoc(where);
  const size_t column = sources.getColumnNumber(where);
  diagnostic.where = fmt::format("{}:{}:{}", file_of(sources, where), sources.getLineNumber(where), column);

  constexpr size_t kContext = 100;  // Generated code has very long lines.
  const size_t before = std::min(column - 1, kContext);
  std::string_view line =
      sources.getSourceText(where.buffer()).substr(where.offset() - before, before + kContext);
  line = line.substr(0, line.find_first_of(std::string_view("\r\n\0", 3)));
  std::string shown(line);
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' '; }, ' ');
  diagnostic.detail = fmt::format("{}\n{:{}}^", shown, "", before);
  return diagnostic;
}

const ast::Scope* inner_scope(const ast::Symbol& member) {
  if (const auto* instance = member.as_if<ast::InstanceSymbol>()) return &instance->body;
  if (const auto* block = member.as_if<ast::GenerateBlockSymbol>())
    return block->isUninstantiated ? nullptr : block;
  const bool is_array =
      member.kind == SymbolKind::InstanceArray || member.kind == SymbolKind::GenerateBlockArray;
  return is_array ? &member.as<ast::Scope>() : nullptr;
}

int power_of_ten(slang::TimeScaleValue value) {
  const int magnitude = static_cast<int>(value.magnitude);
  return -3 * static_cast<int>(value.unit) + (magnitude >= 10 ? 1 : 0) + (magnitude >= 100 ? 1 : 0);
}

void Design::make_heap(const Findings& known) { heap_ = std::make_shared<Heap>(*this, known); }

Location Design::location(slang::SourceLocation where) {
  if (!where.valid() || where == slang::SourceLocation::NoLocation) return 0;
  if (where == last_located_.first) return last_located_.second;
  const slang::SourceManager& sources = *compilation_.getSourceManager();
  const slang::SourceLocation written = sources.getFullyExpandedLoc(where);
  const std::string*& file = files_[{written.buffer().getId(), sources.getFileName(written).data()}];
  if (file == nullptr) file = &*file_names_.insert(file_of(sources, written)).first;
  const size_t line = sources.getLineNumber(written);
  const auto [found, is_new] = locations_.try_emplace({file, line}, program().locations.size());
  if (is_new) program().locations.push_back(fmt::format("{}:{}", *file, line));
  last_located_ = {where, found->second};
  return found->second;
}

void Design::fail(std::string name, std::string message, std::string help) const {
  Diagnostic diagnostic = diagnostic_at(*compilation_.getSourceManager(), here_, Severity::Error,
                                        std::move(name), std::move(message));
  diagnostic.help = std::move(help);
  throw Error(Fault::Input, std::move(diagnostic));
}

void Design::refuse(std::string_view what, std::string help) const {
  fail("unsupported", fmt::format("{} is not supported", what), std::move(help));
}

void Design::warn(std::string name, std::string message) {
  if (!warnings_.insert(message).second) return;
  diagnostics_.push_back(diagnostic_at(*compilation_.getSourceManager(), here_, Severity::Warning,
                                       std::move(name), std::move(message)));
}

void Design::attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    if (error.fault() != Fault::Input) throw;
    diagnostics_.push_back(error.diagnostic());
  }
}

/// Nothing for a symbol that only groups others, such as an array of instances.
std::optional<Scope> Design::describe(const ast::Symbol& symbol) {
  Scope scope = {.kind = Scope::Kind::Block, .name = std::string(symbol.name)};
  if (const auto* body = symbol.as_if<ast::InstanceBodySymbol>()) {
    scope = {Scope::Kind::Instance, std::string(body->parentInstance->getArrayName()),
             indices_of(*body->parentInstance), std::string(body->getDefinition().name)};
  } else if (const auto* checker = symbol.as_if<ast::CheckerInstanceBodySymbol>()) {
    scope = {Scope::Kind::Instance,
             std::string(checker->parentInstance->name),
             {},
             std::string(checker->checker.name)};
  } else if (const auto* block = symbol.as_if<ast::GenerateBlockSymbol>()) {
    const auto* loop = symbol.getParentScope()->asSymbol().as_if<ast::GenerateBlockArraySymbol>();
    scope = {Scope::Kind::Generate, loop != nullptr ? loop->getExternalName() : block->getExternalName()};
    if (const slang::SVInt* index = block->getArrayIndex())
      scope.indices = {index->as<int64_t>().value_or(0)};
  } else if (symbol.kind == SymbolKind::Package) {
    scope.kind = Scope::Kind::Package;
  } else if (symbol.kind == SymbolKind::CompilationUnit) {
    scope = {Scope::Kind::Package, "$unit"};
  } else if (symbol.kind == SymbolKind::Subroutine) {
    scope.kind = Scope::Kind::Subroutine;
  } else if (symbol.kind != SymbolKind::StatementBlock && symbol.kind != SymbolKind::ClockingBlock &&
             symbol.kind != SymbolKind::ClassType) {
    return std::nullopt;
  }
  return scope;
}

ScopeId Design::scope_of(const ast::Scope& scope) {
  if (const auto found = scopes_.find(&scope); found != scopes_.end()) return found->second;
  const ast::Symbol& symbol = scope.asSymbol();
  const auto* body = symbol.as_if<ast::InstanceBodySymbol>();
  const auto* checker = symbol.as_if<ast::CheckerInstanceBodySymbol>();
  const ast::Symbol& placed = body != nullptr      ? *body->parentInstance
                              : checker != nullptr ? *checker->parentInstance
                                                   : symbol;
  std::optional<Scope> described = describe(symbol);
  const bool is_outermost =
      placed.getParentScope() == nullptr || (described && described->kind == Scope::Kind::Package);
  const ScopeId parent = is_outermost ? ScopeId::None : scope_of(*placed.getParentScope());
  if (!described) return parent;

  described->parent = parent;
  described->time_unit = power_of_ten(scope.getTimeScale().value_or(slang::TimeScale()).base);
  described->location = location(placed.location);
  program().scopes.push_back(std::move(*described));
  return scopes_[&scope] = static_cast<ScopeId>(program().scopes.size() - 1);
}

VariableId Design::add_variable(const ast::ValueSymbol& symbol, Lifetime lifetime) {
  const Scoped looking(here_, symbol.location);
  const ast::Type& type = symbol.getType();
  Variable variable = {.name = std::string(symbol.name),
                       .scope = scope_of(*symbol.getParentScope()),
                       .type = type_of(type),
                       .lifetime = lifetime,
                       .is_four_state = type.isFourState(),
                       .location = location()};
  variable.is_uncounted = lifetime == Lifetime::Static &&
                          (marks_.is_off(symbol.location) || (is_sim() && !is_made_of_bits(type)));
  if (variable.type.is_bits()) variable.shape = shape_of(type);
  if (const auto* net = symbol.as_if<ast::NetSymbol>()) {
    if (!type.isFloating()) variable.net = net_of(*this, net->netType);
    net_bits_ += width_of(type);
    if (net_bits_ > kMaxNetBits)
      fail("too-large", fmt::format("the design has more than {} bits of wire", kMaxNetBits));
  }
  const VariableId id = tables_.add(std::move(variable));
  heap().declare(id, type);
  return id;
}

VariableId Design::variable_of(const ast::ValueSymbol& symbol) {
  if (const auto found = variables_.find(&symbol); found != variables_.end()) return found->second;
  const Scoped looking(here_, symbol.location);
  const ast::PortSymbol* port = port_of(symbol);
  if (port != nullptr && port->direction == ArgumentDirection::Ref) {
    const auto& body = symbol.getParentScope()->asSymbol().as<ast::InstanceBodySymbol>();
    const ast::PortConnection* connection = body.parentInstance->getPortConnection(*port);
    const ast::Expression* outside = connection == nullptr ? nullptr : connection->getExpression();
    if (outside == nullptr || !ast::ValueExpressionBase::isKind(outside->kind) ||
        !outside->type->isMatching(symbol.getType()))
      refuse("a ref port that is not connected to a whole variable of its own type");
    return variables_[&symbol] = variable_of(outside->as<ast::ValueExpressionBase>().symbol);
  }

  const VariableId id = variables_[&symbol] = add_variable(symbol, Lifetime::Static);
  if (const auto* net = symbol.as_if<ast::NetSymbol>()) {
    delay_net(id, *net);
  } else if (symbol.kind == SymbolKind::Variable || symbol.kind == SymbolKind::ClassProperty) {
    const bool port_initialises =
        port != nullptr && port->direction == ArgumentDirection::Out && port->hasInitializer();
    initialise(id, symbol, port_initialises ? port->getInitializer() : symbol.getInitializer());
  }
  return id;
}

void Design::initialise(VariableId id, const ast::ValueSymbol& symbol, const ast::Expression* initializer) {
  if (initializer == nullptr && !has_member_defaults(symbol.getType())) return;
  Body body(*this, Routine::Kind::Initializer, *symbol.getParentScope());
  Builder& builder = body.builder();
  const Value value = initializer != nullptr ? body.value_as(*initializer, symbol.getType())
                                             : body.default_of(symbol.getType());
  const bool is_alone =
      std::ranges::all_of(builder.routine().code, [](const Instruction& step) { return is_pure(step.code); });
  if (is_alone && builder.constant_of(value) != nullptr) {
    program().variables[index_of(id)].initial = static_cast<ConstantId>(builder.routine()[value].n);
    builder.routine().code.clear();
    if (builder.routine().locals.empty()) return;
  } else {
    builder.store(id, value);
  }
  body.finish();
}

void Design::delay_net(VariableId id, const ast::NetSymbol& net) {
  // With an initialiser, the delay is that assignment's.
  if (!is_sim() || net.getDelay() == nullptr || net.getInitializer() != nullptr) return;
  Variable early = program()[id];
  early.name = "$early";
  early.shape = ShapeId::None;
  const VariableId side = tables_.add(std::move(early));
  Body body(*this, Routine::Kind::Assign, *net.getParentScope());
  body.drive({.place = body.builder().variable(id)}, body.builder().load(side), {.delay = net.getDelay()});
  body.finish();
  driven_sides_[id] = side;
}

VariableId Design::driven_side(VariableId net) const {
  const auto found = driven_sides_.find(net);
  return found == driven_sides_.end() ? net : found->second;
}

VariableId Design::add_hidden(std::string_view name, const ast::Scope& scope, Type type) {
  return tables_.add(
      Variable{.name = std::string(name), .scope = scope_of(scope), .type = type, .location = location()});
}

VariableId Design::table_of(const ast::ValueSymbol& parameter, const slang::ConstantValue& value) {
  if (const auto known = variables_.find(&parameter); known != variables_.end()) return known->second;
  const ConstantId constant = tables_.constant(bits_of(value, parameter.getType()));
  const auto [found, is_new] = constant_tables_.try_emplace(constant);
  if (is_new) {
    found->second =
        add_hidden("$table", *parameter.getParentScope(), Type::bits(program()[constant].value.width()));
    Variable& table = program().variables[index_of(found->second)];
    table.initial = constant;
    table.is_four_state = program()[constant].x.width() != 0 || program()[constant].z.width() != 0;
  }
  return variables_[&parameter] = found->second;
}

VariableId Design::global(const std::string& name, const ast::Scope& scope, Type type) {
  const auto [found, is_new] = globals_.try_emplace(name);
  if (is_new) found->second = add_hidden(name, scope, type);
  return found->second;
}

VariableId Design::driver_of(const ast::ClockVarSymbol& output) {
  const ast::Expression& signal = *output.getInitializer();
  if (!holds_net(signal)) return VariableId::None;
  if (const auto found = clock_drivers_.find(&output); found != clock_drivers_.end()) return found->second;

  const VariableId id = clock_drivers_[&output] =
      add_hidden("$driver", *output.getParentScope(), type_of(*signal.type));
  program().variables[index_of(id)].is_four_state = true;
  program().variables[index_of(id)].initial = tables_.constant(floating(width_of(*signal.type)));
  Body body(*this, Routine::Kind::Assign, *output.getParentScope());
  body.drive(body.target(signal), body.builder().load(id), {});
  body.finish();
  return id;
}

Clocking Design::clocking_of(const ast::ClockingBlockSymbol& block) {
  const auto [found, is_new] = clockings_.try_emplace(&block);
  if (is_new)
    found->second = {add_hidden("$edge", block, Type::bits(kEventBits)),
                     add_hidden("$event", block, Type::bits(kEventBits))};
  return found->second;
}

RoutineId Design::routine_of(const ast::SubroutineSymbol& subroutine) {
  if (const auto found = routines_.find(&subroutine); found != routines_.end()) return found->second;
  const Scoped looking(here_, subroutine.location);
  const RoutineId id = routines_[&subroutine] = tables_.add(Routine{});  // It may call itself.
  Routine routine = Body(*this, Routine::Kind::Subroutine, subroutine).subroutine(subroutine);
  program().routines[index_of(id)] = std::move(routine);
  return id;
}

bool Design::reaches(std::span<const Instruction> code, Code first, Code last) const {
  std::set<int64_t> seen;
  std::vector<std::span<const Instruction>> pending = {code};
  while (!pending.empty()) {
    const std::span<const Instruction> next = pending.back();
    pending.pop_back();
    for (const Instruction& instruction : next) {
      if (instruction.code == Code::Spawn && instruction.m == 2) continue;  // It only reports.
      if (instruction.code >= first && instruction.code <= last) return true;
      if (instruction.code == Code::Call && seen.insert(instruction.n).second)
        pending.emplace_back(program().routines[instruction.n].code);
    }
  }
  return false;
}

}  // namespace verilane::lowering
