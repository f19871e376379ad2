#include "codegen/passes/sequence/writer.h"

namespace verilane::program {

void repeat(Builder& b, uint32_t count, Passes passes, const std::function<void(Value)>& body) {
  if (count == 0) return;
  body(b.add(Code::Loop, Type::bits(32), {}, count, passes == Passes::Independent ? 1 : 0));
  b.act(Code::End);
}

Writer::Writer(Workshop& shop, RoutineId routine_id) : Builder(shop.tables, made), id(routine_id) {
  made.scope = ScopeId{0};
}

void Writer::finish() { tables().program().routines[index_of(id)] = std::move(made); }

Value Writer::kept(Value value) {
  const VariableId copy = temporary(type(value));
  store(copy, value);
  return variable(copy);
}

Value Writer::equal(Value a, Value b) {
  const Type whole = type(a);
  if (!whole.is_aggregate()) return binary(Code::Eq, a, b);
  const std::vector<Type> parts = program()[whole].parts;
  const std::array places = {kept(a), kept(b)};
  const Value result = kept(flag(true));
  const auto demand = [&](Value holds) { store(result, both(load(result), holds)); };
  const auto compare = [&](Code code, Type part, const std::vector<Value>& key, int64_t n) {
    std::array values = {Value::None, Value::None};
    for (size_t side = 0; side < 2; ++side) {
      std::vector operands = {places.at(side)};
      operands.insert(operands.end(), key.begin(), key.end());
      values.at(side) = load(add(code, part, operands, n));
    }
    demand(equal(values[0], values[1]));
  };
  for (size_t i = 0; i < parts.size() && whole.kind == Type::Kind::Record; ++i)
    compare(Code::Field, parts[i], {}, static_cast<int64_t>(i));
  if (whole.kind != Type::Kind::Record) {
    const Value size = add(Code::Size, Type::bits(32), {places[0]});
    demand(binary(Code::Eq, size, add(Code::Size, Type::bits(32), {places[1]})));
    const Value key =
        whole.kind == Type::Kind::Map ? kept(add(Code::NextKey, parts[0], {places[0]})) : Value::None;
    count(
        integer(0), [&] { return mux(load(result), size, integer(0)); },
        [&](Value index) {
          compare(Code::Element, parts.back(), {key == Value::None ? index : load(key)}, 0);
          if (key == Value::None) return;
          demand(add(Code::HasKey, Type::bits(1), {places[1], load(key)}));
          store(key, add(Code::NextKey, parts[0], {places[0], load(key)}));
        });
  }
  for (const Value place : places) store(place, nothing(whole));
  return load(result);
}

Value Writer::any_of(std::span<const VariableId> flags) {
  Value result = flag(false);
  for (const VariableId each : flags)
    if (each != VariableId::None) result = either(result, load(each));
  return result;
}

void Writer::set(VariableId variable, uint64_t number) {
  if (variable != VariableId::None) store(variable, constant(program()[variable].type.number, number));
}

void Writer::raise(VariableId variable, Value condition) {
  if (variable != VariableId::None) store(variable, either(load(variable), condition));
}

void Writer::count(Value first, const std::function<Value()>& end, const std::function<void(Value)>& body) {
  const Value counter = kept(first);
  loop([&](Value all) {
    const Value index = load(counter);
    exit_if(invert(less(index, end())), all);
    store(counter, plus(index, 1));
    body(index);
  });
}

VariableId Workshop::variable(const std::string& name, Type type, uint64_t initial) {
  return tables.add(
      Variable{.name = '$' + name,
               .scope = ScopeId{0},
               .type = type,
               .initial = initial == 0 ? ConstantId::None : tables.constant({Bits(type.number, initial)})});
}

VariableId Workshop::scratch(const std::string& name, Type type) {
  const VariableId id = variable(name, type);
  sequence.program.variables.back().lifetime = Lifetime::Automatic;
  return id;
}

VariableId Workshop::companion(VariableId of, const std::string& role) {
  return variable(role + '.' + sequence.program[of].name, sequence.program[of].type);
}

RoutineId Workshop::reserve(std::string name) {
  const RoutineId id = tables.add(Routine{});
  sequence.functions.resize(index_of(id));
  sequence.functions.push_back({std::move(name)});
  return id;
}

RoutineId Workshop::define(std::string name, const Script& script) {
  Writer w(*this, reserve(std::move(name)));
  script(w);
  w.finish();
  return w.id;
}

RoutineId Workshop::promise(std::string name, Script script, bool is_last) {
  return promises_.at(is_last ? 1 : 0).emplace_back(reserve(std::move(name)), std::move(script)).first;
}

void Workshop::keep_promises() {
  for (auto& queue : promises_)
    for (; !queue.empty(); queue.pop_front()) {
      Writer w(*this, queue.front().first);
      queue.front().second(w);
      w.finish();
    }
}

Table::Table(Workshop& shop, std::string name)
    : shop_(shop), name_(std::move(name)), bits_(new_list(Type::bits(32))) {}

/// Its type is its own, since that of the Bits grows.
VariableId Table::new_list(Type element) {
  std::vector<Aggregate>& aggregates = shop_.sequence.program.aggregates;
  aggregates.push_back({.parts = {element}, .is_key_signed = true});
  return shop_.variable(name_, Type{Type::Kind::List, static_cast<uint32_t>(aggregates.size() - 1)});
}

void Table::add(VariableId variable) {
  Program& program = shop_.sequence.program;
  if (offsets_.contains(variable) || lists_.contains(variable)) return;
  if (const Type type = program[variable].type; !type.is_bits()) {
    lists_[variable] = new_list(type);
    return;
  }
  offsets_[variable] = width_;
  width_ += round_up(program[variable].type.number, 32);
  program.aggregates[program[bits_].type.number].parts[0].number = width_;
}

std::vector<VariableId> Table::storage() const {
  std::vector variables = {bits_};
  for (const auto& [variable, list] : lists_) variables.push_back(list);
  return variables;
}

Value Table::place(Writer& w, VariableId variable, Value row) {
  add(variable);
  const Type type = w.program()[variable].type;
  if (!type.is_bits()) return w.add(Code::Element, type, {w.variable(lists_[variable]), row});
  return w.add(Code::Part, type, {bits_in(w, row)}, offsets_[variable]);
}

Value Table::bits_in(Writer& w, Value row) const {
  return w.add(Code::Element, Type::bits(width_), {w.variable(bits_), row});
}

Value Table::joined_bits(Writer& w) const {
  std::map<uint32_t, Value> parts;
  for (const auto& [variable, offset] : offsets_)
    parts[offset] = w.resize(w.load(variable), round_up(w.program()[variable].type.number, 32));
  std::vector<Value> in_order;
  for (const auto& [offset, part] : parts) in_order.push_back(part);
  return w.concat(std::move(in_order));
}

void Table::insert(Writer& w, Value row, bool is_blank) {
  w.act(Code::Insert, {w.variable(bits_), row,
                       is_blank || width_ == 0 ? w.constant(std::max(width_, 32U), 0) : joined_bits(w)});
  for (const auto& [variable, list] : lists_)
    w.act(Code::Insert, {w.variable(list), row, w.nothing(w.program()[variable].type)});
  if (is_blank) return;
  for (const auto& [variable, list] : lists_) w.store(place(w, variable, row), w.load(variable));
}

void Table::erase(Writer& w, Value row) const {
  w.act(Code::Erase, {w.variable(bits_), row});
  for (const auto& [variable, list] : lists_) w.act(Code::Erase, {w.variable(list), row});
}

void Table::load(Writer& w, Value row) {
  const Value all = width_ == 0 ? Value::None : w.load(bits_in(w, row));
  for (const auto& [variable, offset] : offsets_)
    w.store(variable, w.extract(all, offset, w.program()[variable].type.number));
  for (const auto& [variable, list] : lists_) {
    w.store(variable, w.load(place(w, variable, row)));
    w.store(place(w, variable, row), w.nothing(w.program()[variable].type));
  }
}

void Table::save(Writer& w, Value row) {
  if (width_ != 0) w.store(bits_in(w, row), joined_bits(w));
  for (const auto& [variable, list] : lists_) {
    w.store(place(w, variable, row), w.load(variable));
    w.store(variable, w.nothing(w.program()[variable].type));
  }
}

void Table::settle_types(Program& program) {
  for (Routine& routine : program.routines)
    for (Instruction& step : routine.code)
      if (step.code == Code::Element) step.type = program[routine[step.operands[0]].type].parts.back();
}

KeptPlace::KeptPlace(Writer& w, Value place, const std::function<VariableId(Value)>& keep) {
  for (bool is_root = false; !is_root;) {
    const Instruction step = w.routine()[place];
    is_root = step.code == Code::Variable;
    VariableId kept = VariableId::None;
    if (is_root && is_shared(w.program(), step.type)) kept = keep(w.load(place));
    if (step.operands.size() > 1) kept = keep(step.operands[1]);
    steps_.emplace(steps_.begin(), step, kept);
    if (!is_root) place = step.operands[0];
  }
}

Value KeptPlace::rebuild(Writer& w, const std::function<Value(VariableId)>& place_of) const {
  Value place = Value::None;
  for (const auto& [step, kept] : steps_) {
    if (step.code == Code::Variable) {
      place = kept == VariableId::None ? w.variable(static_cast<VariableId>(step.n)) : place_of(kept);
      continue;
    }
    std::vector operands = {place};
    if (kept != VariableId::None) operands.push_back(w.load(place_of(kept)));
    place = w.add(step.code, step.type, std::move(operands), step.n, step.m);
  }
  return place;
}

}  // namespace verilane::program
