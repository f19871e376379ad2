#include "codegen/frontend/slang/classes/heap.h"

namespace verilane::lowering {

const ast::ClassType& class_of(const ast::Type& type) { return type.getCanonicalType().as<ast::ClassType>(); }

const ast::ClassType* class_within(const ast::Type& type) {
  if (type.isUnpackedArray()) return class_within(*type.getArrayElementType());
  return type.isClass() ? &class_of(type) : nullptr;
}

const ast::ClassType* base_of(const ast::ClassType& type) {
  return type.getBaseClass() == nullptr ? nullptr : &class_of(*type.getBaseClass());
}

Classes ancestry_of(const ast::ClassType& type) {
  Classes all;
  for (const ast::ClassType* each = &type; each != nullptr; each = base_of(*each))
    all.insert(all.begin(), each);
  return all;
}

const ast::ClassType* owner_of(const ast::Symbol& member) {
  return member.getParentScope()->asSymbol().as_if<ast::ClassType>();
}

bool is_built_in(const ast::ClassType& type, std::string_view name) {
  return type.name == name && type.getParentScope() == &type.getCompilation().getStdPackage();
}

bool holds_handles(const Program& program, Type type) {
  if (!type.is_aggregate()) return type == kHandle;
  return std::ranges::any_of(program[type].parts, [&](Type part) { return holds_handles(program, part); });
}

Value size_of(Builder& b, Value place) { return b.add(Code::Size, kInt, {place}); }

Value element_of(Builder& b, Value place, Value key) {
  return b.add(Code::Element, b.program()[b.type(place)].parts.back(), {place, key});
}

Value nothing_of(Builder& b, Type type) {
  return type.is_bits()        ? b.constant(type.number, 0)
         : type.is_aggregate() ? b.add(Code::Default, type)
                               : b.text("");
}

void append_to(Builder& b, Value list, Value element) {
  b.act(Code::Insert, {list, size_of(b, list), element});
}

Value take_last(Builder& b, Value list) {
  const Value size = size_of(b, list);
  const Value last = b.binary(Code::Sub, size, b.integer(1));
  const Value taken = b.load(element_of(b, list, last));
  b.act(Code::Erase, {list, last});
  return taken;
}

void add_to(Builder& b, Value place, int64_t amount) {
  const Value before = b.load(place);
  b.store(place, b.binary(Code::Add, before, b.constant(b.width(place), amount)));
}

void report(Builder& b, ReportKind kind, std::string_view message) {
  b.act(Code::Report, {b.text(message)}, static_cast<int64_t>(kind));
}

void for_each_element(Builder& b, Value place, const std::function<void(Value, Value)>& visit) {
  const bool is_map = b.type(place).kind == Type::Kind::Map;
  const Type key_type = is_map ? b.program()[b.type(place)].parts[0] : kInt;
  const Value cursor = b.variable(b.temporary(key_type));
  const Value left = b.variable(b.temporary(kInt));
  b.store(cursor, is_map ? b.add(Code::NextKey, key_type, {place}) : b.integer(0));
  b.store(left, size_of(b, place));
  b.loop([&](Value end) {
    b.exit_if(b.invert(b.any(b.load(left))), end);
    add_to(b, left, -1);
    const Value key = b.load(cursor);
    is_map ? b.store(cursor, b.add(Code::NextKey, key_type, {place, key})) : add_to(b, cursor, 1);
    visit(element_of(b, place, key), key);
  });
}

void for_each_handle(Builder& b, Value place, const std::function<void(Value)>& visit) {
  const Type type = b.type(place);
  if (!holds_handles(b.program(), type)) return;
  if (type == kHandle) return visit(b.unary(Code::Known, b.load(place)));
  if (type.kind == Type::Kind::Record) {
    for (int64_t field = 0; const Type part : std::vector(b.program()[type].parts))
      for_each_handle(b, b.add(Code::Field, part, {place}, field++), visit);
    return;
  }
  for_each_element(b, place, [&](Value element, Value key) {
    if (b.type(key) == kHandle) visit(key);
    for_each_handle(b, element, visit);
  });
}

/// The classes under any one get neighbouring tags.
Heap::Heap(Design& design, const Findings& known) : design_(design), known_(known), classes_(known.classes) {
  Classes met;
  std::map<const ast::ClassType*, std::vector<size_t>> paths;
  for (const ast::ClassType* type : classes_)
    for (const ast::ClassType* ancestor : ancestry_of(*type))
      paths[type].push_back(position_among(met, ancestor));
  std::ranges::sort(classes_, {}, [&](const ast::ClassType* type) { return paths.at(type); });
  for (const ast::ClassType* type : classes_)
    if (Kind& kind = kind_of(*type); kind.tag == 0) kind.tag = ++tags_;
}

bool Heap::has_handles(const ast::Type& type) const {
  if (type.isUnpackedStruct())
    return std::ranges::any_of(fields_of(type),
                               [&](const ast::FieldSymbol* field) { return has_handles(field->getType()); });
  if (!type.isUnpackedArray()) return is_handle(type);
  const ast::Type* key = type.getAssociativeIndexType();
  return has_handles(*type.getArrayElementType()) || (key != nullptr && has_handles(*key));
}

void Heap::declare(VariableId variable, const ast::Type& type) {
  if (may_hold_handles(variable) && !has_handles(type)) lookalikes_.insert(variable);
}

bool Heap::may_hold_handles(VariableId variable) const {
  return holds_handles(design_.program(), design_.program()[variable].type) &&
         !lookalikes_.contains(variable);
}

bool Heap::may_hold_handles(const Routine& routine, Value value) const {
  const Instruction& step = routine[value];
  if (!holds_handles(design_.program(), step.type)) return false;
  switch (step.code) {
    case Code::Variable: return may_hold_handles(static_cast<VariableId>(step.n));
    case Code::Element:
    case Code::Field:
    case Code::Load: return may_hold_handles(routine, step.operands[0]);
    default: return !is_place(step.code) && step.code != Code::Const && step.code != Code::Default;
  }
}

Heap::Kind& Heap::kind_of(const ast::ClassType& type) {
  if (known_.has_untyped_mailbox && is_built_in(type, "mailbox")) return kind_named("mailbox");
  Kind*& kind = kinds_by_class_[&type];
  if (kind != nullptr) return *kind;
  kind = &kinds_.emplace_back();
  kind->name = type.name;
  if (const ast::ClassType* base = base_of(type)) {
    kind->base = &kind_of(*base);
    kind->root = kind->base->root;
  }
  return *kind;
}

Heap::Kind& Heap::kind_named(const std::string& name) {
  Kind*& kind = kinds_by_name_[name];
  if (kind == nullptr) kind = &kinds_.emplace_back();
  kind->name = name;
  return *kind;
}

Classes Heap::classes_under(const ast::Type& type) const {
  Classes under;
  std::ranges::copy_if(classes_, std::back_inserter(under),
                       [&](const ast::ClassType* each) { return type.isAssignmentCompatible(*each); });
  return under;
}

VariableId Heap::column(Kind& kind, const std::string& name, Type element, bool is_four_state) {
  const auto [entry, is_new] = columns_.try_emplace({&kind, name});
  if (!is_new) return entry->second;
  entry->second = design_.tables().add(Variable{.name = fmt::format("${}.{}", kind.name, name),
                                                .scope = ScopeId{0},
                                                .type = design_.tables().list_of(element),
                                                .is_four_state = is_four_state,
                                                .location = design_.location()});
  is_column_.insert(entry->second);
  return kind.columns.emplace_back(entry->second);
}

VariableId Heap::column_of(const ast::ValueSymbol& property) {
  const VariableId id = column(kind_of(*owner_of(property)), std::string(property.name),
                               design_.type_of(property.getType()), property.getType().isFourState());
  declare(id, property.getType());
  return id;
}

VariableId Heap::changes_of(const Awaited& awaited) {
  return column(kind_of(*owner_of(*awaited.property)),
                fmt::format("{}${}", awaited.property->name, toString(awaited.edge)), kLong);
}

Value Heap::slot_of(Builder& b, Value handle) { return b.resize(b.extract(handle, 0, kSlotBits), 32); }

Value Heap::at(Builder& b, VariableId column, Value handle) {
  const Value list = b.variable(column);
  return element_of(b, list, slot_of(b, handle));
}

void Heap::add_members_read(RoutineId routine, std::set<Extent>& reads) const {
  if (is_column_.empty() && static_members_.empty()) return;
  std::vector<RoutineId> reached = {routine};
  for (size_t i = 0; i < reached.size(); ++i) {
    const Routine& callee = design_.program()[reached[i]];
    for (const Instruction& step : callee.code) {
      if (step.code == Code::Call) position_among(reached, static_cast<RoutineId>(step.n));
      if (step.code < Code::Load || step.code > Code::NextKey) continue;
      const Extent extent = extent_of(callee, step.operands[0]);
      if (extent.first < extent.end &&
          (is_column(extent.variable) || static_members_.contains(extent.variable)))
        reads.insert(extent);
    }
  }
}

RoutineId Heap::reserve() {
  return design_.tables().add(Routine{.scope = ScopeId{0}, .location = design_.location()});
}

Value Heap::allocate(Builder& b, Kind& kind) {
  if (kind.tag == 0) kind.tag = ++tags_;
  if (kind.tag >> kTagBits != 0)
    design_.fail("too-large",
                 fmt::format("the bench makes objects of more than {} classes", low_mask(kTagBits)));
  if (kind.allocate == RoutineId::None) kind.allocate = reserve();
  return b.add(Code::Call, kHandle, {}, index_of(kind.allocate));
}

Value Heap::copy(Builder& b, Kind& kind, Value handle) {
  if (kind.copy == RoutineId::None) kind.copy = reserve();
  const Value made = allocate(b, kind);
  b.act(Code::Call, {made, handle}, index_of(kind.copy));
  return made;
}

Value Heap::has_tag(Builder& b, Value handle, std::vector<uint32_t> tags) {
  std::ranges::sort(tags);
  const Value tag = b.extract(handle, kSlotBits, kTagBits);
  Value found = b.constant(1, 0);
  for (size_t first = 0, last = 0; first < tags.size(); first = ++last) {
    while (last + 1 < tags.size() && tags[last + 1] <= tags[last] + 1) ++last;
    const Value offset = b.binary(Code::Sub, tag, b.constant(kTagBits, tags[first]));
    const Value is_inside = b.binary(Code::Less, offset, b.constant(kTagBits, tags[last] - tags[first] + 1));
    found = first == 0 ? is_inside : b.binary(Code::Or, found, is_inside);
  }
  return found;
}

Value Heap::is_any_of(Builder& b, Value handle, const Classes& classes) {
  std::vector<uint32_t> tags;
  for (const ast::ClassType* type : classes) tags.push_back(kind_of(*type).tag);
  return has_tag(b, handle, std::move(tags));
}

void Heap::dispatch(Builder& b, Value handle, const std::vector<Classes>& groups,
                    const std::function<void(size_t)>& act) {
  if (groups.size() == 1) return act(0);
  b.block([&](Value end) {
    for (size_t i = 0; i + 1 < groups.size(); ++i)
      b.when(is_any_of(b, handle, groups[i]), [&] {
        act(i);
        b.exit(end);
      });
    if (!groups.empty()) act(groups.size() - 1);
  });
}

void Heap::dispatch(Builder& b, Value handle, const Classes& classes,
                    const std::function<void(const ast::ClassType&)>& act) {
  std::vector<Classes> groups;
  for (const ast::ClassType* type : classes) groups.push_back({type});
  dispatch(b, handle, groups, [&](size_t i) { act(*classes[i]); });
}

VariableId Heap::global(const std::string& name, Type type) {
  const auto [entry, is_new] = globals_.try_emplace(name);
  if (is_new)
    entry->second = design_.tables().add(
        Variable{.name = name, .scope = ScopeId{0}, .type = type, .location = design_.location()});
  return entry->second;
}

VariableId Heap::find_global(const std::string& name) const {
  return globals_.contains(name) ? globals_.at(name) : VariableId::None;
}

RoutineId Heap::find_routine(const std::string& name) const {
  return routines_.contains(name) ? routines_.at(name) : RoutineId::None;
}

Value Heap::call(Builder& b, const std::string& name, const std::vector<Value>& arguments, Type result,
                 const Script& script) {
  const auto [entry, is_new] = routines_.try_emplace(name);
  if (is_new) {
    entry->second = reserve();
    std::vector<Instruction> parameters;
    for (const Value argument : arguments) parameters.push_back(b.routine()[argument]);
    fill(entry->second, parameters, script);
  }
  return b.add(Code::Call, result, arguments, index_of(entry->second));
}

void Heap::fill(RoutineId id, const std::vector<Instruction>& parameters, const Script& script) {
  Routine routine = design_.program()[id];
  Builder b(design_.tables(), routine);
  std::vector<Value> values;
  for (const Instruction& parameter : parameters) {
    const VariableId own = b.temporary(parameter.type);
    if (is_place(parameter.code)) design_.program().variables[index_of(own)].lifetime = Lifetime::Reference;
    values.push_back(is_place(parameter.code) ? b.variable(own) : b.load(own));
  }
  routine.parameters = parameters.size();
  if (const Value result = script(b, values); result != Value::None) {
    routine.result = b.temporary(b.type(result));
    b.store(routine.result, result);
  }
  design_.program().routines[index_of(id)] = std::move(routine);
}

}  // namespace verilane::lowering
