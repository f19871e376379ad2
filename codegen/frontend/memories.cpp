#include "codegen/frontend/memories.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "codegen/frontend/hazards.h"
#include "codegen/ir/verify.h"
#include "support/diagnostic.h"

namespace verilane::frontend {
namespace {

/// Up to this many ports are what a real RAM might have.
constexpr size_t kFewPorts = 4;

struct Ports {
  std::vector<const Cell*> reads;
  std::vector<const Cell*> writes;
  std::vector<const Cell*> fills;
};

class MemoryImporter {
 public:
  MemoryImporter(Draft& draft, const Outline& outline, const Array& array, Ports ports)
      : draft_(draft), build_(draft.builder()), outline_(outline), array_(array), ports_(std::move(ports)) {}

  void import() {
    std::ranges::stable_sort(ports_.writes, {}, [](const Cell* port) { return port->number("PORTID"); });
    std::ranges::stable_sort(ports_.fills, {}, [](const Cell* port) { return port->number("PRIORITY"); });
    for (const Cell* port : ports_.writes)
      if (!port->flag("CLK_ENABLE")) refuse(*port, "is written without a clock");
    for (const Cell* port : ports_.reads)
      if (port->flag("CLK_ENABLE")) refuse(*port, "has a clocked read port");

    Memory memory = {std::string(array_.name),
                     array_.width,
                     array_.depth,
                     array_.first_index,
                     Bits(size_t{array_.width} * array_.depth),
                     Bits(array_.depth)};
    // A table that Yosys made of a case statement has no start-up state: its gaps are x literals.
    if (array_.is_named) memory.undefined = Bits::ones(array_.depth);
    const bool is_placed = !array_.source.empty() || ports_.reads.empty();
    memory.location = draft_.locate(is_placed ? array_.source : ports_.reads[0]->source);
    for (const Cell* port : ports_.fills) fill(memory, *port);
    if (is_better_as_registers()) return import_as_registers(memory);
    import_as_memory(std::move(memory));
  }

 private:
  [[noreturn]] void refuse(const Cell& port, std::string_view problem) const {
    throw input_error(
        "unsupported-memory",
        draft_.source_map().location(port.source.empty() ? array_.source : port.source, array_.name),
        fmt::format("'{}' {}", array_.name, problem));
  }

  /// The netlist does not say whether an address is signed.
  [[nodiscard]] bool has_signed_address(const Cell& port) const {
    const Sig& bits = port.input("ADDR");
    // With its top bit set, an address may miss the array whether it is negative or large.
    const int64_t top = bits.empty() || bits.size() > 40 ? INT64_MAX : int64_t{1} << (bits.size() - 1);
    if (array_.first_index >= 0 && top >= array_.first_index + array_.depth) return false;
    const auto known = outline_.index_signs.find({std::string(array_.name), bits.size()});
    if (known == outline_.index_signs.end() || port.type.starts_with("$meminit"))
      return bits.size() >= 32;  // An integer that Yosys made, or that the older reader read.
    if (known->second.some_signed && known->second.some_unsigned) {
      // Such an unsigned index is negative only by wrapping, and Icarus takes it for negative too.
      if (bits.size() >= 32) return true;
      throw input_error(
          "mixed-index-signs", draft_.source_map().location(array_.source, array_.name),
          fmt::format("'{}' has both signed and unsigned indices of {} bits, which Yosys does not tell apart",
                      array_.name, bits.size()),
          "widen the signed ones, as in int'(i), or pass --frontend-arg=--no-implicit-memories");
    }
    return known->second.some_signed;
  }

  /// Counts from word 0. Wide enough that an address below the first wraps to one past the last.
  NodeId address(const Cell& port) {
    const NodeId given = draft_.read(port.input("ADDR"));
    const bool is_signed = has_signed_address(port);
    if (array_.first_index == 0 && !is_signed) return given;
    const uint64_t reach = std::abs(array_.first_index) + uint64_t{array_.depth};
    const uint32_t width = std::max<uint32_t>(build_.width(given), std::bit_width(reach)) + 1;
    const NodeId index = build_.resize(given, width, is_signed);
    const NodeId distance = build_.constant(width, std::abs(array_.first_index));
    return build_.binary(array_.first_index < 0 ? Op::Add : Op::Sub, index, distance);
  }

  /// The same for a constant address.
  [[nodiscard]] std::optional<uint64_t> fixed_address(const Cell& port) const {
    const std::optional<Bits> given = draft_.literal(port.input("ADDR"));
    if (!given) return std::nullopt;
    const bool is_negative = given->width() > 0 && given->bit(given->width() - 1) && has_signed_address(port);
    const uint64_t magnitude = std::min((is_negative ? ~*given : *given).saturated(), uint64_t{1} << 62);
    return (is_negative ? ~magnitude : magnitude) - array_.first_index;
  }

  void fill(Memory& memory, const Cell& port) const {
    const std::optional<uint64_t> first = fixed_address(port);
    const std::optional<Bits> mask =
        port.has("EN") ? draft_.literal(port.input("EN")) : Bits::ones(memory.width);
    const Sig data = draft_.connectivity().nets(port.input("DATA"));
    if (!first || !mask || !std::ranges::all_of(data, is_constant))
      refuse(port, "has an initial value that is not constant");
    for (size_t i = 0; i < data.size(); ++i) {
      const uint64_t word = *first + i / memory.width;
      if (word >= memory.depth || !mask->bit(i % memory.width)) continue;
      memory.initial.set_bit(word * memory.width + i % memory.width, data[i] == kOne);
      if (data[i] != kUndefined) memory.undefined.set_bit(word, false);
    }
  }

  void add_hazard(const Cell& port, NodeId word) {
    // A constant address is out of range only in a loop's dead branches, such as the i - 1 of i = 0.
    if (!array_.is_named || fixed_address(port)) return;
    const Bounds given = bounds_of(draft_, port.input("ADDR"), has_signed_address(port));
    if (given.low >= array_.first_index && given.high < array_.first_index + array_.depth) return;
    draft_.graph().hazards.push_back({fmt::format("out-of-range read of '{}'", array_.name),
                                      build_.invert(build_.below(word, array_.depth)),
                                      draft_.locate(port.source)});
  }

  void import_as_memory(Memory memory) {
    for (const Cell* port : ports_.writes) {
      draft_.locate(port->source.empty() ? array_.source : port->source);
      memory.writes.push_back({address(*port), draft_.read(port->input("DATA")),
                               draft_.read(port->input("EN")), draft_.read_control(*port, "CLK")});
    }
    draft_.graph().memories.push_back(std::move(memory));
    for (const Cell* port : ports_.reads) {
      draft_.locate(port->source);
      const NodeId word = address(*port);
      draft_.define(*port, build_.mem_read(draft_.graph().memories.size() - 1, word));
      add_hazard(*port, word);
    }
  }

  [[nodiscard]] bool is_better_as_registers() const {
    const auto is_fixed = [&](const Cell* port) { return fixed_address(*port).has_value(); };
    const size_t fixed =
        std::ranges::count_if(ports_.reads, is_fixed) + std::ranges::count_if(ports_.writes, is_fixed);
    const auto clock_of = [&](const Cell* port) {
      return std::pair(draft_.connectivity().nets(port->input("CLK")), port->flag("CLK_POLARITY"));
    };
    return fixed > kFewPorts && fixed * 2 >= array_.depth && !ports_.writes.empty() &&
           uint64_t{array_.width} * array_.depth <= kMaxValueBits &&
           std::ranges::all_of(ports_.writes,
                               [&](auto* port) { return clock_of(port) == clock_of(ports_.writes[0]); });
  }

  void import_as_registers(const Memory& memory) {
    std::vector<std::vector<const Cell*>> writers(memory.depth);
    for (const Cell* port : ports_.writes) {
      const std::optional<uint64_t> fixed = fixed_address(*port);
      if (fixed && *fixed < memory.depth) writers[*fixed].push_back(port);
      for (size_t word = 0; !fixed && word < memory.depth; ++word) writers[word].push_back(port);
    }
    std::vector<NodeId> words;
    for (uint32_t word = 0; word < memory.depth; ++word)
      words.push_back(import_word(memory, word, writers[word]));

    const NodeId all = build_.concat(words);
    for (const Cell* port : ports_.reads) {
      draft_.locate(port->source);
      const std::optional<uint64_t> fixed = fixed_address(*port);
      const NodeId word = address(*port);
      const bool is_direct = fixed && *fixed < memory.depth;
      draft_.define(*port, is_direct ? words[*fixed] : build_.window(all, word, memory.width, memory.width));
      add_hazard(*port, word);
    }
  }

  /// One register for each run of bits that are always written together, such as an inner array's element.
  NodeId import_word(const Memory& memory, uint32_t word, const std::vector<const Cell*>& writers) {
    const std::string name = fmt::format("{}[{}]", memory.name, memory.first_index + word);
    std::vector<NodeId> parts;
    for (uint32_t low = 0, end = 1; low < memory.width; ++end) {
      const auto goes_on = [&](const Cell* port) { return enable(*port, end) == enable(*port, low); };
      if (end < memory.width && std::ranges::all_of(writers, goes_on)) continue;
      const uint32_t width = end - low;
      draft_.graph().registers.push_back(
          {.name = Wire{.name = name, .width = memory.width}.part_name(low, width),
           .width = width,
           .initial = memory.initial.extract(size_t{word} * memory.width + low, width),
           .undefined = memory.undefined.bit(word) ? Bits::ones(width) : Bits(width),
           .location = memory.location});
      parts.push_back(connect_last_register(word, low, writers));
      low = end;
    }
    const NodeId value = build_.concat(std::move(parts));
    draft_.graph().nets.push_back({name, memory.width, false, value});
    return value;
  }

  NodeId connect_last_register(uint32_t word, uint32_t low, const std::vector<const Cell*>& writers) {
    Register& reg = draft_.graph().registers.back();
    build_.set_location(reg.location);
    const NodeId state = build_.state(draft_.graph().registers.size() - 1);
    reg.clock = draft_.read_control(*ports_.writes[0], "CLK");
    reg.next = state;
    for (const Cell* port : writers) {
      if (enable(*port, low) == kZero) continue;
      NodeId writes = draft_.read_bit(port->input("EN")[low]);
      if (!fixed_address(*port)) writes = build_.binary(Op::And, writes, build_.equals(address(*port), word));
      reg.next =
          build_.mux(writes, draft_.read(std::span(port->input("DATA")).subspan(low, reg.width)), reg.next);
    }
    return state;
  }

  Bit enable(const Cell& port, uint32_t bit) { return draft_.representative(port.input("EN")[bit]); }

  Draft& draft_;
  Builder& build_;
  const Outline& outline_;
  const Array& array_;
  Ports ports_;
};

}  // namespace

void import_memories(Draft& draft, const Outline& outline) {
  std::unordered_map<std::string_view, Ports> ports;
  for (const Cell& cell : draft.netlist().cells) {
    if (cell.type.starts_with("$memrd")) ports[cell.array].reads.push_back(&cell);
    if (cell.type.starts_with("$memwr")) ports[cell.array].writes.push_back(&cell);
    if (cell.type.starts_with("$meminit")) ports[cell.array].fills.push_back(&cell);
  }
  for (const Array& array : draft.netlist().arrays)
    MemoryImporter(draft, outline, array, std::move(ports[array.name])).import();
}

}  // namespace verilane::frontend
