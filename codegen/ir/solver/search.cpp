#include "codegen/ir/solver/search.h"

#include <algorithm>
#include <array>
#include <utility>

namespace verilane::solver {
namespace {

/// A diagram of more gates may take long to fail, so chance gets the first try.
constexpr size_t kFewGates = 3000;

struct FormulaHash {
  size_t operator()(const Formula& formula) const {
    size_t hash = formula.roots.size();
    for (const Gate& gate : formula.gates) hash = (hash * 31 + gate.a) * 0x9e3779b97f4a7c15 + gate.b;
    return hash;
  }
};

/// A bench asks the same again and again. Null if it is too large; it lasts until the next call.
const Diagram* diagram_of(const Formula& formula) {
  constexpr size_t kMostKept = 1 << 21;
  thread_local std::unordered_map<Formula, std::optional<Diagram>, FormulaHash> known;
  thread_local size_t kept = 0;
  if (kept > kMostKept) {
    known.clear();
    kept = 0;
  }
  const auto [entry, is_new] = known.try_emplace(formula);
  std::optional<Diagram>& diagram = entry->second;
  if (is_new) {
    diagram = Diagram::of(formula);
    kept += 16 + formula.gates.size() + (diagram ? diagram->size() : 0);
  }
  return diagram ? &*diagram : nullptr;
}

}  // namespace

struct Search::Question {
  Formula formula;
  std::vector<uint32_t> origins;  ///< Of its gates.
  Values values;
  std::vector<bool> is_shown;
  bool hides_some = false;
  std::optional<Diagram> projection;

  /// Null if it is too large.
  const Diagram* diagram() {
    const Diagram* whole = diagram_of(formula);
    if (whole == nullptr || !hides_some) return whole;
    projection = whole->projected(values, is_shown);
    return projection ? &*projection : nullptr;
  }
};

uint8_t& Search::slot(Literal literal) {
  values_.resize(circuit_.gates().size(), kOpen);
  return values_[literal / 2];
}

uint8_t Search::value_of(Literal literal) const {
  const uint8_t value = literal / 2 < values_.size() ? values_[literal / 2] : kOpen;
  return value == kOpen ? kOpen : value ^ (literal & 1);
}

Search::Question Search::pose(const Word& demand, const Word& inputs) {
  const std::vector<Gate>& gates = circuit_.gates();
  moved_.resize(gates.size());
  Question question;
  std::vector<uint32_t>& origins = question.origins = {0};
  const auto reach = [&](Literal literal) {
    if (literal > kTrue && std::exchange(moved_[literal / 2], 1) == 0) origins.push_back(literal / 2);
  };
  std::ranges::for_each(demand, reach);
  for (size_t i = 1; i < origins.size(); ++i)
    if (const Gate& gate = gates[origins[i]]; gate.kind != Gate::Input)
      std::ranges::for_each(std::array{gate.a, gate.b}, reach);
  std::ranges::sort(origins);

  const auto moved = [&](Literal literal) { return 2 * moved_[literal / 2] + (literal & 1); };
  for (const uint32_t origin : origins) {
    moved_[origin] = question.formula.gates.size();
    Gate& gate = question.formula.gates.emplace_back(gates[origin]);
    if (gate.kind != Gate::Input) gate = {gate.kind, moved(gate.a), moved(gate.b)};
    question.values.push_back(value_of(2 * origin));
  }
  for (const Literal root : demand) question.formula.roots.push_back(moved(root));
  question.is_shown.resize(origins.size());
  for (const Literal input : inputs) question.is_shown[moved_[input / 2]] = true;
  for (size_t i = 1; i < origins.size(); ++i) {
    question.hides_some |=
        circuit_.is_input(2 * origins[i]) && question.values[i] == kOpen && !question.is_shown[i];
    moved_[origins[i]] = 0;
  }
  return question;
}

/// Tries random values, 64 at a time. What it finds is uniform among all solutions.
bool Search::guess(Question& question) {
  constexpr size_t kMostWork = 1 << 20;
  const std::vector<Gate>& gates = question.formula.gates;
  std::vector<uint64_t> planes(gates.size());
  const auto plane = [&](Literal literal) { return planes[literal / 2] ^ (0 - uint64_t{literal & 1}); };
  for (size_t work = 0; work < kMostWork; work += gates.size()) {
    for (size_t i = 1; i < gates.size(); ++i) {
      const auto [kind, a, b] = gates[i];
      planes[i] = kind == Gate::And             ? plane(a) & plane(b)
                  : kind == Gate::Xor           ? plane(a) ^ plane(b)
                  : question.values[i] == kOpen ? random_.next_word()
                                                : 0 - uint64_t{question.values[i]};
    }
    uint64_t hits = UINT64_MAX;
    for (const Literal root : question.formula.roots) hits &= plane(root);
    if (hits == 0) continue;
    for (size_t i = 1; i < gates.size(); ++i) question.values[i] = (planes[i] & hits & -hits) != 0 ? 1 : 0;
    return true;
  }
  return false;
}

bool Search::is_possible(const Word& demand) {
  Question question = pose(demand, {});
  if (question.origins.size() > kFewGates && guess(question)) return true;
  if (const Diagram* diagram = diagram_of(question.formula)) return diagram->share(question.values) != 0;
  return satisfy(question.formula, question.values, random_);
}

std::optional<long double> Search::share(const Word& demand, const Word& inputs) {
  Question question = pose(demand, inputs);
  const Diagram* diagram = question.diagram();
  return diagram != nullptr ? std::optional(diagram->share(question.values)) : std::nullopt;
}

bool Search::draw(const Word& demand, const Word& inputs) {
  Question question = pose(demand, inputs);
  const bool guesses_first = question.origins.size() > kFewGates && !question.hides_some;
  if (!guesses_first || !guess(question)) {
    const Diagram* diagram = question.diagram();
    if (diagram != nullptr
            ? !diagram->draw(question.values, random_)
            : (guesses_first || !guess(question)) && !satisfy(question.formula, question.values, random_))
      return false;
  }
  for (size_t i = 1; i < question.origins.size(); ++i)
    if (question.is_shown[i]) slot(2 * question.origins[i]) = question.values[i];
  for (const Literal input : inputs)
    if (value_of(input) == kOpen) decide(input ^ (random_.next() & 1));
  return true;
}

}  // namespace verilane::solver
