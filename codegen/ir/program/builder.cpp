#include "codegen/ir/program/builder.h"

namespace verilane::program {
namespace {

size_t hash_of(const Constant& constant) {
  return constant.value.hash() ^ constant.x.hash() * 3 ^ constant.z.hash() * 5;
}

/// The index of `entry` in `table`, to which it is added if `known` lacks it.
template <class Known, class Entry>
auto intern(Known& known, std::vector<Entry>& table, const Entry& entry) {
  const auto [found, is_new] =
      known.try_emplace(entry, static_cast<typename Known::mapped_type>(table.size()));
  if (is_new) table.push_back(entry);
  return found->second;
}

template <class Known, class Entry>
void learn(Known& known, const std::vector<Entry>& table) {
  for (size_t i = 0; i < table.size(); ++i)
    known.emplace(table[i], static_cast<typename Known::mapped_type>(i));
}

bool gives_one_bit(Code code) {
  return code == Code::Eq || code == Code::Less || code == Code::SignedLess || code == Code::ReduceOr ||
         code == Code::ReduceXor || code == Code::RealEq || code == Code::RealLess ||
         (code >= Code::Same && code <= Code::MatchPattern);
}

}  // namespace

Tables::Tables(Program& program) : program_(program) {
  for (uint32_t i = 0; i < program.constants.size(); ++i)
    constants_.emplace(hash_of(program.constants[i]), ConstantId{i});
  learn(texts_, program.texts);
  learn(shapes_, program.shapes);
  learn(aggregates_, program.aggregates);
}

ConstantId Tables::constant(Constant value) {
  if (value.x.is_zero()) value.x = {};
  if (value.z.is_zero()) value.z = {};
  const size_t hash = hash_of(value);
  for (auto [at, end] = constants_.equal_range(hash); at != end; ++at)
    if (program_[at->second] == value) return at->second;
  program_.constants.push_back(std::move(value));
  return constants_.emplace(hash, static_cast<ConstantId>(program_.constants.size() - 1))->second;
}

uint32_t Tables::text(std::string_view text) { return intern(texts_, program_.texts, std::string(text)); }

Location Tables::location(const std::string& where) {
  if (locations_.empty())
    learn(locations_, program_.locations);  // Few come here, and a netlist has millions.
  return intern(locations_, program_.locations, where);
}

ShapeId Tables::shape(const Shape& shape) { return intern(shapes_, program_.shapes, shape); }

Type Tables::aggregate(Type::Kind kind, const Aggregate& aggregate) {
  return {kind, intern(aggregates_, program_.aggregates, aggregate)};
}

VariableId Tables::add(Variable variable) {
  program_.variables.push_back(std::move(variable));
  return static_cast<VariableId>(program_.variables.size() - 1);
}

RoutineId Tables::add(Routine routine) {
  routine.code.shrink_to_fit();
  program_.routines.push_back(std::move(routine));
  return static_cast<RoutineId>(program_.routines.size() - 1);
}

const Constant* Builder::constant_of(Value value) const {
  return routine_[value].code == Code::Const ? &program().constants[routine_[value].n] : nullptr;
}

Value Builder::add(Code code, Type type, std::vector<Value> operands, int64_t n, int64_t m) {
  routine_.code.push_back({code, type, std::move(operands), n, m, location_});
  return static_cast<Value>(routine_.code.size() - 1);
}

Value Builder::constant(Constant value) {
  const Type type = Type::bits(value.value.width());
  return add(Code::Const, type, {}, index_of(tables_.constant(std::move(value))));
}

Value Builder::unary(Code code, Value a) {
  return add(code, gives_one_bit(code) ? Type::bits(1) : type(a), {a});
}

Value Builder::binary(Code code, Value a, Value b) {
  return add(code, gives_one_bit(code) ? Type::bits(1) : type(a), {a, b});
}

Value Builder::mux(Value select, Value if_one, Value if_zero) {
  return add(Code::Mux, type(if_one), {select, if_one, if_zero});
}

Value Builder::blend(Value mask, Value if_one, Value if_zero) {
  const Value ones = binary(Code::And, mask, if_one);
  return binary(Code::Or, ones, binary(Code::And, invert(mask), if_zero));
}

Value Builder::extract(Value a, uint32_t offset, uint32_t width) {
  if (width == this->width(a)) return a;
  if (const Constant* whole = constant_of(a))
    return constant({whole->value.extract(offset, width), whole->x.extract(offset, width),
                     whole->z.extract(offset, width)});
  return add(Code::Extract, Type::bits(width), {a}, offset);
}

Value Builder::concat(std::vector<Value> lowest_first) {
  if (lowest_first.size() == 1) return lowest_first[0];
  uint32_t total = 0;
  for (const Value part : lowest_first) total += width(part);
  return add(Code::Concat, Type::bits(total), std::move(lowest_first));
}

Value Builder::replicate(Value a, uint32_t width) {
  return width == this->width(a) ? a : add(Code::Replicate, Type::bits(width), {a});
}

Value Builder::resize(Value a, uint32_t width, bool is_signed) {
  if (width <= this->width(a)) return extract(a, 0, width);
  return add(is_signed ? Code::SignedExtend : Code::Extend, Type::bits(width), {a});
}

Value Builder::variable(VariableId id) { return add(Code::Variable, program()[id].type, {}, index_of(id)); }

Value Builder::part(Value place, int64_t offset, uint32_t width) {
  return offset == 0 && width == this->width(place) ? place
                                                    : add(Code::Part, Type::bits(width), {place}, offset);
}

Value Builder::place_of(const Extent& extent) {
  const Value whole = variable(extent.variable);
  return type(whole).is_bits() ? part(whole, extent.first, extent.end - extent.first) : whole;
}

Value Builder::rebased(Value place, VariableId root) {
  Instruction step = routine_[place];
  if (step.code == Code::Variable) return variable(root);
  step.operands[0] = rebased(step.operands[0], root);
  return add(step.code, step.type, std::move(step.operands), step.n, step.m);
}

VariableId Builder::temporary(Type type) {
  return routine_.locals.emplace_back(tables_.add(Variable{.name = "$t",
                                                           .scope = routine_.scope,
                                                           .type = type,
                                                           .lifetime = Lifetime::Automatic,
                                                           .location = location_}));
}

}  // namespace verilane::program
