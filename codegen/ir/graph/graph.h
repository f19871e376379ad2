// The word graph: the one IR between the front end and slicing.
#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "support/bits.h"

namespace verilane {

enum class NodeId : uint32_t { None = UINT32_MAX };
[[nodiscard]] constexpr size_t index_of(NodeId id) { return static_cast<size_t>(id); }

/// Values are unsigned and wrap at the node's width. Operands are called a, b and c in order.
///
/// A node holds `copies` words, one for each copy of a folded array. The operations from Not to Repeat
/// work on each copy alone, and an operand with a single copy is shared by all.
enum class Op : uint8_t {
  Const,    ///< constants[param], with copy k at bit k * width
  Input,    ///< inputs[param]
  State,    ///< registers[param], as the cycle began
  MemRead,  ///< word a of memories[param], as the cycle began; 0 past its depth

  Not,        ///< ~a
  And,        ///< a & b
  Or,         ///< a | b
  Xor,        ///< a ^ b
  Add,        ///< a + b
  Sub,        ///< a - b
  Mul,        ///< a * b
  Div,        ///< a / b; 0 if b is 0
  Rem,        ///< a % b; 0 if b is 0
  Eq,         ///< a == b
  Less,       ///< a < b
  ReduceOr,   ///< a != 0
  ReduceXor,  ///< the parity of a
  Mux,        ///< a ? b : c, where a is one bit
  Shl,        ///< a << b, where b has any width
  Window,     ///< a[b * param +: width], with zeros above a: a right shift, part-select or wide multiplexer
  Extract,    ///< a[param +: width], which lies inside a
  Concat,     ///< its operands side by side, lowest first
  Repeat,     ///< the one bit a, in every position

  Spread,  ///< copy k is a[k * width +: width], where a has one copy
  Pack,    ///< the inverse of Spread: the copies of a side by side, lowest first
  Gather,  ///< copy k is copy copy_maps[param][k] of a; 0 where that is kNoCopy
  Pick,    ///< copy b of a; 0 past the last
};

inline constexpr uint32_t kNoCopy = UINT32_MAX;

[[nodiscard]] constexpr bool works_per_copy(Op op) { return op >= Op::Not && op <= Op::Repeat; }
[[nodiscard]] std::string_view op_name(Op op);

/// An index into Graph::locations.
using Location = uint32_t;

struct Node {
  Op op = Op::Const;
  uint32_t width = 1;  ///< At least 1.
  uint32_t copies = 1;
  uint32_t param = 0;
  std::vector<NodeId> operands;  ///< Each comes before this node.
  Location location = 0;
};

/// An instance, or a named block inside one.
struct NamedScope {
  std::string name;     ///< With any indices, such as `rows[3]`. Empty for the top, which is scope 0.
  uint32_t parent = 0;  ///< An earlier scope.
  std::string module;   ///< Of an instance, where it is known.
};

/// What a run does with an output of a cycle graph. Outputs come in this order.
enum class Effect : uint8_t {
  None,    ///< It is a result, and goes into rows.
  Log,     ///< All of these are logged, in each cycle in which the first of them is not 0.
  AtStop,  ///< Its value in the cycle that stops a lane goes with that lane's last row.
  Count,   ///< The rises of its bits are counted, over all lanes. There is at most one.
  Stop,    ///< One bit, of which there is at most one. A lane ends with the first cycle in which it is 1.
};

/// A port, or a named net inside the design.
struct Signal {
  std::string name;  ///< Hierarchical below the top module, such as `core.regs[3].q`.
  uint32_t width = 1;
  bool is_signed = false;
  NodeId value = NodeId::None;  ///< None for an input.
  Effect effect = Effect::None;
  uint32_t scope = 0;  ///< The name begins with its path, as do those of registers and memories.
  /// In four states: its value is the lowest third of its bits, and the rest are as in support/marked_bits.h.
  bool is_marked = false;

  [[nodiscard]] uint32_t own_width() const { return is_marked ? width / 3 : width; }
};

/// A register or memory word of the source, inside a register that a pass made: its bit i is bit
/// `first + i * step` there. Random initial values go by the source's names, so that no pass changes them.
struct Origin {
  std::string name;
  uint32_t word = 0;
  uint32_t width = 1;
  uint32_t first = 0;
  uint32_t step = 1;
};

/// Until clocks are lowered, a register takes `next` when `clock` rises, and follows `load_value` for as
/// long as `load` is 1. Either pair may be absent: an asynchronous reset is a load, and a latch has no
/// clock. Afterwards only `next` is left, and is taken at the end of every cycle.
/// A clock that may be x has two bits, here and elsewhere, and rises when either does.
struct Register {
  std::string name;
  uint32_t width = 1;
  uint32_t copies = 1;
  Bits initial;    ///< width * copies bits; zero where undefined.
  Bits undefined;  ///< The bits of `initial` that the source gives no value.
  NodeId next = NodeId::None;
  NodeId clock = NodeId::None;
  NodeId load = NodeId::None;
  NodeId load_value = NodeId::None;
  Location location = 0;
  std::vector<Origin> origins;  ///< Empty if the register is the source's own.
  uint32_t scope = 0;

  [[nodiscard]] std::vector<Origin> all_origins() const {
    return origins.empty() ? std::vector<Origin>{{name, 0, width * copies}} : origins;
  }
};

/// Sets the bits of word `address` where `mask` is 1; does nothing past the memory's depth. It acts when
/// `clock` rises or, once clocks are lowered, at the end of every cycle.
struct WritePort {
  NodeId address = NodeId::None;
  NodeId data = NodeId::None;
  NodeId mask = NodeId::None;
  NodeId clock = NodeId::None;
};

struct Memory {
  std::string name;
  uint32_t width = 1;
  uint32_t depth = 1;
  int64_t first_index = 0;        ///< The source's index of word 0; addresses here count from 0.
  Bits initial;                   ///< Word i at bit i * width; zero where undefined.
  Bits undefined;                 ///< One bit a word: the source gives it no value.
  std::vector<WritePort> writes;  ///< Later ports win.
  Location location = 0;
  bool is_dumped = false;  ///< An effect: a run hands over its contents as each lane ends.
  uint32_t scope = 0;
};

/// A condition under which the source yields x and we yield 0, such as an out-of-range read.
struct Hazard {
  std::string what;
  NodeId happens = NodeId::None;
  Location location = 0;
};

/// A check, or a system task. It acts if `fires` is 1 when `clock` rises or, with no clock, whenever the
/// design has settled. Once clocks are lowered, `fires` says whether it acted in the cycle.
struct Statement {
  enum class Kind : uint8_t {
    Assert,
    Assume,
    Cover,
    OldPrint,  ///< A `$display` from a `.vlane` file of version 1, with its format in that version's
               ///< notation.
    Print,
    Fail,  ///< `$error`, `$fatal` or `$stop`
    Finish,
    Mark,  ///< A point of coverage, whose text it has. With no clock, it acts just before the clocks rise.
  };
  Kind kind = Kind::Assert;
  std::string text;             ///< A check's label, if any. From Print to Finish, a Message's text form.
  NodeId fires = NodeId::None;  ///< For an Assert or Assume, 1 is a violation.
  NodeId clock = NodeId::None;
  NodeId arguments = NodeId::None;  ///< Of a message that has any: side by side, the first lowest.
  bool once = false;                ///< It is in an `initial` block, and so acts in cycle 0 alone.
  Location location = 0;
};

struct Graph {
  std::string name;
  bool clocks_lowered = false;
  std::vector<Node> nodes;
  std::vector<Signal> inputs;
  std::vector<Signal> outputs;
  std::vector<Signal> nets;           ///< Empty once clocks are lowered: the watched ones become outputs.
  std::vector<Hazard> hazards;        ///< Likewise.
  std::vector<Statement> statements;  ///< Empty once swept.
  std::vector<Register> registers;
  std::vector<Memory> memories;
  std::vector<Bits> constants;
  std::vector<std::vector<uint32_t>> copy_maps;
  std::vector<std::string> locations = {""};  ///< "file:line"; the first is for nodes with no source.
  std::vector<NamedScope> scopes = {{}};

  const Node& operator[](NodeId id) const { return nodes[index_of(id)]; }
  /// The outputs with that effect.
  [[nodiscard]] std::span<const Signal> outputs_with(Effect effect) const;
  [[nodiscard]] bool has(Effect effect) const { return !outputs_with(effect).empty(); }

  /// The node's value if it is a constant.
  [[nodiscard]] const Bits* constant(NodeId id) const {
    return (*this)[id].op == Op::Const ? &constants[(*this)[id].param] : nullptr;
  }
};

/// For each scope, what the names in it begin with: `core.regs[3].`, or nothing for the top.
[[nodiscard]] std::vector<std::string> scope_prefixes(std::span<const NamedScope> scopes);

/// Calls `visit` on each reference to a node from outside `nodes`. Takes a Graph, const or not.
template <class AnyGraph, class Visit>
void for_each_root(AnyGraph& graph, Visit visit) {
  const auto each = [&](auto&... ids) { ((ids != NodeId::None ? visit(ids) : void()), ...); };
  for (auto& output : graph.outputs) each(output.value);
  for (auto& net : graph.nets) each(net.value);
  for (auto& hazard : graph.hazards) each(hazard.happens);
  for (auto& statement : graph.statements) each(statement.fires, statement.clock, statement.arguments);
  for (auto& reg : graph.registers) each(reg.next, reg.clock, reg.load, reg.load_value);
  for (auto& memory : graph.memories)
    for (auto& port : memory.writes) each(port.address, port.data, port.mask, port.clock);
}

/// Marks the nodes that `roots` read within one cycle, themselves included.
[[nodiscard]] std::vector<bool> cone_of(const Graph& graph, const std::vector<NodeId>& roots);

/// The bytes that one value of a port takes in a column of stimulus: 1, 2, 4 or a multiple of 8,
/// little-endian.
[[nodiscard]] constexpr size_t element_bytes(uint32_t width) {
  return width <= 8 ? 1 : width <= 16 ? 2 : width <= 32 ? 4 : 8 * words_for(width);
}

}  // namespace verilane
