// The instructions that have no op of their own: those on wide values, text, aggregates and the outside.
#include <cstring>
#include <numeric>
#include <utility>

#include "codegen/ir/interpret/executor.h"
#include "codegen/ir/program/evaluate.h"
#include "codegen/ir/solver/solve.h"

namespace verilane::program::interpret {
namespace {

/// Outside any variable, and yet far from overflow when the steps of a place are added up.
constexpr int64_t kFarOutside = int64_t{1} << 40;

/// About how many ops a trip through `evaluate` is worth, beyond the size of its result.
uint64_t arithmetic_work(Code code, const Bits& a, const Bits& b) {
  const uint64_t words = a.words().size();
  switch (code) {
    case Code::Mul: return words * words;
    case Code::Power: return b.significant_bits() * (words * words + 8);
    case Code::Div:
    case Code::Rem:
    case Code::SignedDiv:
    case Code::SignedRem: return words > 1 ? a.width() * (words + 32) : 0;
    default: return words;
  }
}

}  // namespace

// Operands and results.

Bits Executor::bits_of(Value value) const {
  const uint32_t width = type_of(value).number;
  return Bits::from_words(width, {words_of(value), words_for(width)});
}

const std::string& Executor::text_of(Value value) const {
  return view<std::string>(state_.items[code_->slots[index_of(value)]]);
}

Item Executor::item_of(Value value) const {
  const Type type = type_of(value);
  return type.is_bits() ? items_.of_words(words_of(value), type.number)
                        : state_.items[code_->slots[index_of(value)]];
}

void Executor::set(Value value, Item item) const {
  const Type type = type_of(value);
  if (type.is_bits())
    std::copy_n(items_.words_of(item, type.number), words_for(type.number), words_of(value));
  else
    state_.items[code_->slots[index_of(value)]] = std::move(item);
}

void Executor::set_number(Value value, uint64_t number) const {
  if (type_of(value).is_bits()) *words_of(value) = number & low_mask(type_of(value).number);
}

int64_t Executor::index_value(Value value, bool is_signed) const {
  const Bits index = bits_of(value);
  const bool is_negative = is_signed && index.bit(index.width() - 1);
  const auto distance =
      static_cast<int64_t>(std::min<uint64_t>((is_negative ? ~index : index).saturated(), INT64_MAX));
  return is_negative ? ~distance : distance;
}

void Executor::resolve(Value place, Reference& result, bool is_sampled) const {
  const Instruction& step = routine()[place];
  if (step.code == Code::Variable) {
    const Home& home = bytecode_.homes[step.n];
    const uint32_t slot = is_sampled ? home.sampled_slot : home.slot;
    if (home.is_in_words)
      state_.refer(result, static_cast<VariableId>(step.n), slot);
    else
      result = state_.references[slot];
    return;
  }
  resolve(step.operands[0], result, is_sampled);
  if (step.code == Code::Element || step.code == Code::Field) {
    Reference::Selector& selector = result.path.emplace_back(Reference::Selector{result.type, step.n});
    if (result.type.kind == Type::Kind::Map)
      selector.key = items_.key_of(item_of(step.operands[1]), result.type);
    if (result.type.kind == Type::Kind::List) selector.index = int_of(step.operands[1]);
    result.leaf = step.type;
    result.end = step.type.number;
  } else {
    __int128 move = step.n;
    if (step.code != Code::Part)
      move += __int128{step.m} * index_value(step.operands[1], step.code == Code::SignedIndex);
    result.origin += static_cast<int64_t>(std::clamp<__int128>(move, -kFarOutside, kFarOutside));
    result.first = std::max(result.first, result.origin);
    result.end = std::min(result.end, result.origin + step.type.number);
  }
  result.type = step.type;
}

bool Executor::perform(Value value) {
  const Instruction& instruction = routine()[value];
  if (instruction.type.is_bits()) work_ += instruction.type.number / 64;
  try {
    if (instruction.code <= Code::Sort || instruction.code == Code::Draw)
      compute(instruction, value);
    else if (instruction.code >= Code::Load && instruction.code <= Code::Resize)
      access(instruction, value);
    else
      return act(instruction, value);
    return true;
  } catch (const Error& error) {
    if (error.fault() != Fault::Input || !error.diagnostic().where.empty()) throw;
    Diagnostic located = error.diagnostic();
    located.where = program_.locations[location_of(value)];
    throw Error(Fault::Input, std::move(located));
  }
}

// Values.

/// The commonest operations on wide Bits, where they lie. `evaluate` would copy their operands.
bool Executor::compute_wide(const Instruction& instruction, uint64_t* result) {
  const std::vector<Value>& operands = instruction.operands;
  const uint32_t width = instruction.type.number;
  const size_t count = words_for(width);
  const uint64_t* const a = words_of(operands[0]);
  const uint64_t* const b = words_of(operands[operands.size() > 1 ? 1 : 0]);
  const uint32_t a_width = type_of(operands[0]).number;
  switch (instruction.code) {
    case Code::Not:
      std::transform(a, a + count, result, std::bit_not());
      result[count - 1] &= low_mask(width - (count - 1) * 64);
      return true;
    case Code::And: std::transform(a, a + count, b, result, std::bit_and()); return true;
    case Code::Or: std::transform(a, a + count, b, result, std::bit_or()); return true;
    case Code::Xor: std::transform(a, a + count, b, result, std::bit_xor()); return true;
    case Code::Eq: *result = std::equal(a, a + words_for(a_width), b); return true;
    case Code::ReduceOr:
      *result = std::any_of(a, a + words_for(a_width), [](uint64_t word) { return word != 0; });
      return true;
    case Code::Mux: std::copy_n(*a != 0 ? b : words_of(operands[2]), count, result); return true;
    case Code::Extract: copy_bits(result, 0, a, instruction.n, width); return true;
    case Code::Extend:
    case Code::Concat:
      // The slot's other bits have always been 0.
      for (uint64_t offset = 0; const Value part : operands) {
        copy_bits(result, offset, words_of(part), 0, type_of(part).number);
        offset += type_of(part).number;
      }
      return true;
    default: return false;
  }
}

void Executor::compute(const Instruction& instruction, Value value) {
  const std::vector<Value>& operands = instruction.operands;
  const Value a = operands.empty() ? Value::None : operands[0];
  const Value b = operands.size() < 2 ? a : operands[1];
  if (can_evaluate(instruction.code) && type_of(b).is_bits()) {
    if (compute_wide(instruction, words_of(value))) return;
    std::array<Bits, 3> values;
    for (size_t i = 0; i < operands.size(); ++i) values.at(i) = bits_of(operands[i]);
    work_ += arithmetic_work(instruction.code, values[0], values[1]);
    const std::array<const Bits*, 3> pointers{values.data(), &values[1], &values[2]};
    return set(value, evaluate(instruction, std::span(pointers).first(operands.size())));
  }
  switch (instruction.code) {
    case Code::Eq: return set_number(value, items_.equal(item_of(a), item_of(b), type_of(a)));
    case Code::Mux: return set(value, item_of(*words_of(a) != 0 ? b : operands[2]));

    case Code::StringOfBits:
      return set_text(value, string_of_bits({words_of(a), words_for(type_of(a).number)}));
    case Code::BitsOfString: return set(value, bits_of_string(text_of(a), instruction.type.number));
    case Code::JoinStrings: {
      std::string text;
      for (const Value part : operands) {
        check_heap(value, text.size() + text_of(part).size());
        text += text_of(part);
      }
      work_ += text.size() / 16;
      return set_text(value, std::move(text));
    }
    case Code::Length: return set_number(value, text_of(a).size());
    case Code::Substring: return set_text(value, substring(text_of(a), int_of(b), int_of(operands[2])));
    case Code::Compare: return set_number(value, compare_strings(text_of(a), text_of(b)));
    case Code::ChangeCase: return set_text(value, change_case(text_of(a), instruction.n == 1));
    case Code::Format: return set(value, format(instruction));
    case Code::Scan: return set(value, list_of(scan(text_of(a), text_of(b), text_context())));
    case Code::BitsOfToken:
      return set(value, bits_of_token(text_of(a), instruction.type.number, digits_in(instruction.n)));
    case Code::RealOfToken: return set_number(value, std::bit_cast<uint64_t>(real_of_token(text_of(a))));

    case Code::Default: return set(value, Item{});
    case Code::Make: {
      Fields parts;
      for (const Value part : operands) parts.push_back(item_of(part));
      return set(value, instruction.type.kind == Type::Kind::List
                            ? items_.make(List(parts.begin(), parts.end()))
                            : items_.make(std::move(parts)));
    }
    case Code::Sort:
      work_ += 64 * items_.size(item_of(a), instruction.type);
      return set(value, sort(instruction));
    default: throw internal_error("the interpreter needs a plain program");
  }
}

TextContext Executor::text_context() {
  const ScopeId scope = routine().scope;
  const auto [path, is_new] = paths_.try_emplace(scope);
  if (is_new) path->second = path_of(program_, scope);
  return {path->second, program_[scope].time_unit, time_format_};
}

Item Executor::format(const Instruction& instruction) {
  const std::string& letters = program_.texts[instruction.n];
  format_arguments_.clear();
  for (size_t i = 0; i < letters.size(); ++i) {
    const Value operand = instruction.operands[i + 1];
    if (letters[i] == 't')
      format_arguments_.emplace_back(text_of(operand));
    else
      format_arguments_.emplace_back(letters[i], type_of(operand).number, words_of(operand));
  }
  std::string text;
  format_text(text, text_of(instruction.operands[0]), format_arguments_, text_context());
  work_ += 64 + 4 * text.size();
  return items_.make(std::move(text));
}

Item Executor::list_of(Tokens tokens) const {
  List list;
  for (std::string& token : tokens) list.push_back(items_.make(std::move(token)));
  return items_.make(std::move(list));
}

Item Executor::sort(const Instruction& instruction) const {
  const Item list = item_of(instruction.operands[0]);
  const Item key_list = item_of(instruction.operands[1]);
  const Type key_type = type_of(instruction.operands[1]);
  std::vector<std::pair<std::string, Item>> entries;
  for (size_t i = 0; i < items_.size(list, instruction.type); ++i)
    entries.emplace_back(items_.key_of(Items::element(key_list, key_type, i), program_[key_type].parts[0],
                                       static_cast<char>(instruction.n)),
                         Items::element(list, instruction.type, i));
  std::ranges::stable_sort(entries, [&](const auto& a, const auto& b) {
    return instruction.m == 1 ? b.first < a.first : a.first < b.first;
  });
  List sorted;
  for (auto& entry : entries) sorted.push_back(std::move(entry.second));
  return items_.make(std::move(sorted));
}

Item Executor::solve(const Instruction& instruction) const {
  const Item problem = item_of(instruction.operands[0]);
  const Item before = item_of(instruction.operands[1]);
  std::vector<solver::Node> nodes;
  for (const Item& item : view<List>(problem))
    if (solver::Node& node = nodes.emplace_back(); item.body)
      std::memcpy(static_cast<void*>(&node), view<Words>(item).data(), sizeof node);
  Words last;
  for (const Item& item : view<List>(before)) last.push_back(item.word);
  List answer;
  for (const uint64_t word : solver::solve(program_, nodes, last, *words_of(instruction.operands[2])))
    answer.push_back({word});
  return items_.make(std::move(answer));
}

// Places.

void Executor::access(const Instruction& instruction, Value value) {
  if (instruction.code == Code::Declare) return state_.declare(static_cast<VariableId>(instruction.n));
  const std::vector<Value>& operands = instruction.operands;
  resolve(operands[0], place_, instruction.code == Code::Sampled);
  const Type type = place_.type;
  switch (instruction.code) {
    case Code::Load:
    case Code::Sampled:
      if (type.is_bits())
        state_.load(place_, words_of(value));
      else
        set(value, state_.leaf_of(place_));
      break;
    case Code::Store:
      if (type.is_bits()) {
        work_ += type.number / 16;
        state_.store(place_, words_of(operands[1]));
      } else {
        state_.store(place_, item_of(operands[1]));
      }
      break;
    case Code::StoreLater: store_later(instruction); break;
    case Code::Size: set_number(value, items_.size(state_.leaf_of(place_), type)); break;
    case Code::HasKey:
      set_number(value, view<Map>(state_.leaf_of(place_)).count(items_.key_of(item_of(operands[1]), type)));
      break;
    case Code::NextKey: set(value, next_key(instruction, view<Map>(state_.leaf_of(place_)), type)); break;
    default: edit_aggregate(instruction, value);
  }
  place_.cell = nullptr;  // So that the next Declare finds that nothing else refers to the cell.
}

void Executor::store_later(const Instruction& instruction) {
  const Value value = instruction.operands[1];
  const uint64_t ticks = instruction.operands.size() > 2 ? *words_of(instruction.operands[2]) : 0;
  scheduler_.store_after(ticks, process_->is_reactive, [&](PendingStores& stores) {
    if (place_.cell) {
      stores.words.emplace_back();
      stores.others.push_back({item_of(value), place_});
    } else if (place_.first < place_.end) {
      for_each_word(place_.first, words_of(value), place_.first - place_.origin, place_.end - place_.first,
                    [&](uint32_t word, uint64_t mask, uint64_t bits) {
                      stores.words.push_back({place_.variable, place_.slot + word, mask, bits});
                    });
    }
  });
}

void Executor::edit_aggregate(const Instruction& instruction, Value value) {
  const Type type = place_.type;
  const Value b = instruction.operands[1];
  const auto change = [&](Item& leaf) {
    if (type.kind == Type::Kind::Map)
      return items_.edit<Map>(leaf, type).erase(items_.key_of(item_of(b), type)) > 0;
    List& list = items_.edit<List>(leaf, type);
    const size_t size = list.size();
    const auto at = static_cast<size_t>(int64_t{int_of(b)});
    if (instruction.code == Code::Insert && at <= size) {
      list.insert(list.begin() + at, item_of(instruction.operands[2]));
    } else if (instruction.code == Code::Erase && at < size) {
      list.erase(list.begin() + at);
    } else if (instruction.code == Code::Resize) {
      const size_t length = std::max(int_of(b), 0);
      check_heap(value, length > size ? (length - size) * sizeof(Item) : 0);
      list.resize(length);
      work_ += std::max(length, size) - std::min(length, size);
    }
    return list.size() != size;
  };
  state_.edit(place_, [&](Item& leaf) {
    const bool has_changed = change(leaf);
    leaf.body->recount();
    return has_changed;
  });
}

Item Executor::next_key(const Instruction& instruction, const Map& map, Type type) const {
  const bool has_key = instruction.operands.size() > 1;
  const bool is_backwards = instruction.n == 1;
  Item given = has_key ? item_of(instruction.operands[1]) : Item{};
  auto next = is_backwards ? map.end() : map.begin();
  if (has_key) {
    const std::string key = items_.key_of(given, type);
    next = is_backwards ? map.lower_bound(key) : map.upper_bound(key);
  }
  if (next == (is_backwards ? map.begin() : map.end())) return given;
  return items_.value_of_key((is_backwards ? std::prev(next) : next)->first, type);
}

// Effects.

bool Executor::act(const Instruction& instruction, Value value) {
  const std::vector<Value>& operands = instruction.operands;
  switch (instruction.code) {
    case Code::Postpone: agenda_.postponed.push_back(static_cast<RoutineId>(instruction.n)); break;
    case Code::Now: set_number(value, scheduler_.now()); break;
    case Code::Self:
      set_number(value, process_->birth != 0 ? process_->birth : kUnspawned | index_of(process_->root));
      break;
    case Code::IsAlive: {
      const uint64_t self = *words_of(operands[0]);
      set_number(value, self >= kUnspawned || scheduler_.find(self) != nullptr ? 1 : 0);
      break;
    }
    case Code::Solve: set(value, solve(instruction)); break;
    case Code::Report: return report(instruction);
    case Code::Check: {
      const auto kind = static_cast<CheckKind>(instruction.n);
      const bool holds = *words_of(operands[0]) != 0;
      if (kind == CheckKind::Mark) {
        host_.mark(instruction, holds, operands.size() > 1 ? *words_of(operands[1]) : 0, routine().scope);
        break;
      }
      const std::string& label = program_.texts[instruction.m];
      if (!holds && (kind == CheckKind::Assert || kind == CheckKind::Assume))
        fail(instruction, kind == CheckKind::Assert ? "assert" : "assume", label);
      host_.check(kind, holds, label, routine().scope, instruction.location);
      break;
    }
    case Code::Finish:
      if (instruction.n == 1 && !options_.stop_passes) fail(instruction, "stop", "");
      finish(instruction);
      return false;
    case Code::SetTimeFormat:
      time_format_ = {int_of(operands[0]), int_of(operands[1]), text_of(operands[2]), int_of(operands[3])};
      break;
    case Code::Random: set_number(value, random_.random()); break;
    case Code::Urandom: set_number(value, random_stream().next()); break;
    case Code::Reseed: set_number(value, std::exchange(random_stream().state, *words_of(operands[0]))); break;
    case Code::HasPlusarg: set_number(value, has_plusarg(options_.plusargs, text_of(operands[0]))); break;
    case Code::ScanPlusarg: set_text(value, scan_plusarg(options_.plusargs, text_of(operands[0]))); break;
    case Code::DumpFile: host_.name_dump_file(text_of(operands[0])); break;
    case Code::DumpScope: host_.dump(instruction, *words_of(operands[0])); break;
    case Code::DumpVariable:
    case Code::DumpSwitch: host_.dump(instruction, 0); break;
    default: use_file(instruction, value);
  }
  return true;
}

void Executor::use_file(const Instruction& instruction, Value value) {
  const std::vector<Value>& operands = instruction.operands;
  const auto number = [&](size_t i) { return i < operands.size() ? int_of(operands[i]) : 0; };
  work_ += 64;
  switch (instruction.code) {
    case Code::Print: return files_.print(number(0), text_of(operands[1]));
    case Code::Open: {
      const auto mode = operands.size() > 1 ? std::optional(text_of(operands[1])) : std::nullopt;
      return set_number(value,
                        files_.open(text_of(operands[0]), mode, program_.locations[instruction.location]));
    }
    case Code::File:
      return set_number(value,
                        files_.act(static_cast<FileAction>(instruction.n), number(0), number(1), number(2)));
    case Code::FileError: return set_text(value, files_.error_text(number(0)));
    case Code::ReadLine: return set_text(value, files_.read_line(number(0), number(1)));
    case Code::ScanFile:
      return set(value, list_of(files_.scan(number(0), text_of(operands[1]), text_context())));
    case Code::ReadImage: return set(value, read_memory_file(instruction));
    case Code::Foreign: {
      std::vector<ForeignValue> given;
      for (const Value operand : operands)
        given.push_back(routine()[operand].type.is_bits() ? ForeignValue{bits_of(operand)}
                                                          : ForeignValue{.text = text_of(operand)});
      ForeignValue result = host_.foreign(instruction, std::move(given));
      return instruction.type.is_bits() ? set(value, result.bits.resized(instruction.type.number))
                                        : set_text(value, std::move(result.text));
    }
    default: throw internal_error("the interpreter needs a plain program");
  }
}

Item Executor::read_memory_file(const Instruction& instruction) {
  const std::vector<Value>& operands = instruction.operands;
  const auto index = [&](size_t i) {
    return i < operands.size() ? std::optional(static_cast<int64_t>(*words_of(operands[i]))) : std::nullopt;
  };
  const uint32_t width = program_[instruction.type].parts[0].number;
  List list;
  for (const Bits& word :
       read_image(host_, {text_of(operands[0]), static_cast<uint32_t>(instruction.n % 8), width - 64,
                          static_cast<uint64_t>(instruction.m), *index(1), *index(2), index(3), index(4),
                          program_.locations[instruction.location], digits_in(instruction.n)}))
    list.push_back(items_.of_words(word.words().data(), width));
  return items_.make(std::move(list));
}

bool Executor::report(const Instruction& instruction) {
  const auto kind = static_cast<ReportKind>(instruction.n);
  const std::string& message = text_of(instruction.operands[0]);
  if (kind == ReportKind::Refusal)
    throw input_error("run-time-error", program_.locations[instruction.location], message);
  if (kind == ReportKind::Violation) {
    agenda_.violations.push_back(
        {process_->root, process_->birth, message, routine().scope, instruction.location});
    work_ += 1024;  // It is kept until the time step ends, so an endless loop must not make many.
    return true;
  }
  if (kind == ReportKind::Error || kind == ReportKind::Fatal)
    fail(instruction, kind == ReportKind::Error ? "error" : "fatal", message);
  host_.report(kind, message, routine().scope, instruction.location);
  if (kind == ReportKind::Fatal) finish(instruction);
  return kind != ReportKind::Fatal;
}

void Executor::fail(const Instruction& instruction, const char* kind, const std::string& message) {
  if (!agenda_.outcome.failure)
    agenda_.outcome.failure = {scheduler_.now(), instruction.location, kind, message};
}

void Executor::finish(const Instruction& instruction) {
  ++agenda_.finishes;
  if (agenda_.outcome.end != Outcome::End::None) return;
  agenda_.outcome.end = Outcome::End::Finished;
  agenda_.outcome.location = instruction.location;
}

}  // namespace verilane::program::interpret
