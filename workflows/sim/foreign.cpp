#include "workflows/sim/foreign.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "runtime/dpi/open_array.h"
#include "support/process.h"
#include "support/text.h"

namespace verilane {
namespace {

using program::ForeignType;
using program::ForeignValue;
using CKind = ForeignType::Kind;

/// By their values in C: `aval` is the low bit, and `bval` the high one.
constexpr std::string_view kLogicLevels = "01zx";

Error broken_call() { return input_error("bad-program", "", "a call of C does not match its declaration"); }

size_t c_bytes(const ForeignType& type) {
  switch (type.kind) {
    case CKind::Signed:
    case CKind::Unsigned: return type.width / 8;
    case CKind::Shortreal: return sizeof(float);
    case CKind::Bit:
    case CKind::Logic: return 1;
    case CKind::BitVector: return 4 * ceil_div(type.width, 32);
    case CKind::LogicVector: return 8 * ceil_div(type.width, 32);
    default: return 8;
  }
}

template <class Value>
Value read_as(const char* place) {
  Value value{};
  std::memcpy(static_cast<void*>(&value), place, sizeof value);
  return value;
}

/// The place must hold zeros. The value must outlive the call.
void put_in_c(const ForeignValue& value, const ForeignType& type, char* place) {
  if (type.kind == CKind::String) {
    const char* text = value.text.c_str();
    std::memcpy(place, static_cast<const void*>(&text), sizeof text);
  } else if (type.kind == CKind::Shortreal) {
    const auto single = static_cast<float>(std::bit_cast<double>(value.bits.low_word()));
    std::memcpy(place, &single, sizeof single);
  } else if (type.has_four_states()) {
    for (size_t bit = 0; bit < std::min<size_t>(type.width, value.text.size()); ++bit) {
      const size_t level = kLogicLevels.find(value.text[value.text.size() - 1 - bit]) & 3;
      if (type.kind == CKind::Logic) return void(*place = static_cast<char>(level));
      for (size_t half = 0; half < 2; ++half)
        place[bit / 32 * 8 + half * 4 + bit % 32 / 8] |= static_cast<char>((level >> half & 1) << bit % 8);
    }
  } else {
    std::memcpy(place, value.bits.resized(8 * c_bytes(type)).words().data(), c_bytes(type));
  }
}

ForeignValue take_from_c(const ForeignType& type, const char* place) {
  if (type.kind == CKind::String)
    return {.text = read_as<const char*>(place) == nullptr ? "" : read_as<const char*>(place)};
  if (type.kind == CKind::Shortreal)
    return {Bits(64, std::bit_cast<uint64_t>(double{read_as<float>(place)}))};
  if (type.kind == CKind::Logic) return {.text = {'b', kLogicLevels[*place & 3]}};
  if (type.kind == CKind::LogicVector) {
    std::string token = "b";
    for (size_t bit = type.width; bit-- > 0;) {
      const auto half = [&](size_t offset) {
        return read_as<uint32_t>(place + bit / 32 * 8 + offset) >> bit % 32 & 1;
      };
      token += kLogicLevels[half(0) | half(4) << 1];
    }
    return {.text = std::move(token)};
  }
  std::vector<uint64_t> words(ceil_div(c_bytes(type), 8));
  std::memcpy(words.data(), place, c_bytes(type));
  return {Bits::from_words(type.width, words)};
}

/// An argument or a result, as C lays it out.
class CStorage {
 public:
  /// Takes its values from the front of those. A result has none.
  CStorage(const ForeignType& type, std::span<const ForeignValue>* values) : type_(type) {
    const auto next = [&]() -> const ForeignValue& {
      if (values->empty()) throw broken_call();
      return std::exchange(*values, values->subspan(1)).front();
    };
    for (int* number : {&array_.left, &array_.right, &array_.count})
      *number = type.shape == ForeignType::Shape::Single ? 1 : static_cast<int>(next().bits.low_word());
    if (values != nullptr && static_cast<size_t>(array_.count) > values->size()) throw broken_call();
    array_.element_bytes = static_cast<int>(c_bytes(type));
    array_.element_bits = static_cast<int>(type.width);
    words_.resize(ceil_div(array_.count * c_bytes(type), 8));
    array_.elements = reinterpret_cast<char*>(words_.data());
    for (int i = 0; i < array_.count && values != nullptr; ++i) put_in_c(next(), type, element(i));
  }

  [[nodiscard]] void* address() {
    return type_.shape == ForeignType::Shape::OpenArray ? static_cast<void*>(&array_) : array_.elements;
  }

  void add_outputs(std::vector<ForeignValue>& values) const {
    for (int i = 0; i < array_.count && type_.direction == ForeignType::Direction::Output; ++i)
      values.push_back(take_from_c(type_, element(i)));
  }

 private:
  [[nodiscard]] char* element(int i) const { return array_.elements + i * c_bytes(type_); }

  ForeignType type_;
  vl::OpenArray array_{};
  std::vector<uint64_t> words_;
};

}  // namespace

ForeignCode::ForeignCode(const Testbench& bench) : bench_(bench) {
  for (const program::Routine& routine : bench.program.routines)
    for (const program::Instruction& step : routine.code) {
      if (step.code != program::Code::Foreign) continue;
      const std::string& declaration = bench.program.texts[step.n];
      if (declaration == program::kSystemCall) {
        has_effects_ |= bench.foreign.allows_system;
      } else if (!imports_.contains(declaration)) {
        imports_[declaration] = {program::parse_declaration(declaration), step.location};
        has_effects_ |= !imports_[declaration].declared.is_pure;
      }
    }
}

void ForeignCode::load(bool has_several_lanes, const Cache& cache) {
  if (imports_.empty()) return;
  std::vector<program::ForeignFunction> functions;
  for (const auto& [declaration, import] : imports_) {
    if (has_several_lanes && !import.declared.is_pure && !bench_.foreign.may_share_state)
      throw input_error(
          "dpi-shared", bench_.program.locations[import.location],
          fmt::format("'{}' is not pure, and all lanes would share its state", import.declared.name),
          "declare it pure, run one lane at a time with --lane, or allow that with --allow-impure-dpi");
    functions.push_back(import.declared);
  }
  library_.emplace(functions, bench_.foreign, bench_.name(), cache);
  for (auto& [declaration, import] : imports_) {
    import.function = library_->function(import.declared.name);
    if (import.function == nullptr)
      throw input_error("dpi-missing", bench_.program.locations[import.location],
                        fmt::format("no C file or library defines '{}'", import.declared.name),
                        "name its file among the sources; in C++, define it as extern \"C\"");
    import.caller = library_->caller(import.declared.name);
    if (!import.declared.scope.empty()) import.scope = scopes_.insert(import.declared.scope).first->c_str();
  }
}

ForeignValue ForeignCode::run_command(const std::string& command, program::Host& lane) const {
  if (!bench_.foreign.allows_system)
    throw input_error("run-time-error", "", "$system may not run " + excerpt(command), "add --allow-system");
  lane.flush();
  const ProcessResult result = run_process({{"/bin/sh", "-c", "--", command}});
  lane.print(result.output);
  return {Bits(32, result.status)};
}

std::vector<ForeignValue> ForeignCode::call(const std::string& declaration,
                                            std::span<const ForeignValue> values, program::Host& lane) {
  if (declaration == program::kSystemCall) return {run_command(values.empty() ? "" : values[0].text, lane)};
  const Import& import = imports_.at(declaration);
  std::vector<CStorage> storage;
  storage.reserve(1 + import.declared.arguments.size());
  std::vector<void*> addresses = {storage.emplace_back(import.declared.result, nullptr).address()};
  for (const ForeignType& type : import.declared.arguments)
    addresses.push_back(storage.emplace_back(type, &values).address());

  // It is held until the results are copied, since a string may lie in a static buffer.
  std::unique_lock lock(mutex_, std::defer_lock);
  if (!import.declared.is_pure || import.declared.result.kind == CKind::String) lock.lock();
  library_->enter_scope(import.scope);
  import.caller(import.function, addresses.data());
  std::vector<ForeignValue> results;
  for (const CStorage& each : storage) each.add_outputs(results);
  return results;
}

ForeignValue ForeignCall::step(ForeignCode& code, const std::string& declaration, program::ForeignStep kind,
                               std::vector<ForeignValue> operands, program::Host& lane) {
  std::ranges::move(operands, std::back_inserter(given_));
  if (kind == program::ForeignStep::Give) return {};
  if (kind == program::ForeignStep::Call) {
    left_ = code.call(declaration, std::exchange(given_, {}), lane);
    std::ranges::reverse(left_);
  }
  if (left_.empty()) throw broken_call();
  ForeignValue next = std::move(left_.back());
  left_.pop_back();
  return next;
}

}  // namespace verilane
