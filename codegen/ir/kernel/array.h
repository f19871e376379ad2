// The kernel IR for array kernels, which run one lane at a time: a graph, a home for each of its values, and
// the steps that compute them. All is decided here, and the printer only spells it.
#pragma once
#include <functional>
#include <map>
#include <variant>

#include "codegen/ir/graph/state_layout.h"
#include "codegen/ir/kernel/target.h"
#include "runtime/kernel.h"

namespace verilane {

/// Where a value lies. An index into a buffer counts 64-bit words.
struct Home {
  enum class Kind : uint8_t {
    None,
    Literal,  ///< A constant of up to 64 bits.
    Local,    ///< A variable of up to 64 bits, which lasts for one cycle.
    Table,    ///< `tables[index]`
    Column,   ///< This cycle's element of `columns[index]`.
    State,
    Fixed,  ///< The buffer for values that are the same in every cycle.
    Scratch,
    Row,     ///< This cycle's outputs.
    Thread,  ///< Each of a GPU's threads has one vector of the array's copies in registers, for one cycle.
  };
  Kind kind = Kind::None;
  uint64_t index = 0;

  [[nodiscard]] bool is_scalar() const { return kind == Kind::Literal || kind == Kind::Local; }
};

/// A plane of an array node, or one bit of a word for all copies.
struct PlaneOf {
  NodeId node = NodeId::None;
  uint32_t bit = 0;
};

/// Sliced logic, run a vector of copies at a time.
struct PlaneLoop {
  uint32_t copies = 0;
  std::vector<PlaneOf> reads;  ///< One for each input of `logic`.
  LutNetwork logic;
  std::vector<NodeId> results;      ///< The outputs are all planes of these nodes,
  std::vector<uint32_t> registers;  ///< then of these registers' next values.
};

struct Step;

namespace step {

/// Gives a node that is not sliced its value.
struct Compute {
  enum class Method : uint8_t {
    Local,      ///< Each of a GPU's threads has the value for itself.
    Single,     ///< One word, which one thread stores.
    Words,      ///< Word by word, which threads share.
    Carry,      ///< Wide arithmetic, on one thread.
    Deposit,    ///< A concatenation, part by part, on one thread.
    Transpose,  ///< A word into planes, or planes into a word.
    Bytes,      ///< The same, bit by bit, where a GPU has threads enough to make a byte each.
  };
  NodeId node = NodeId::None;
  Method method = Method::Local;
};

/// A gather, as whole vectors loaded at an offset.
struct Shift {
  struct Term {
    int64_t by = 0;
    std::optional<uint32_t> mask;  ///< The table of the copies that take it, unless all do.
    bool strays = false;  ///< For other copies it could read beyond the guards, so its index is clamped.
  };
  /// Consecutive copies that need the same shifts.
  struct Range {
    size_t first = 0;
    size_t end = 0;
    std::vector<Term> terms;
  };
  NodeId node = NodeId::None;
  std::vector<Range> ranges;
};

/// A gather, by the two tables of `vl::gather`.
struct Pick {
  NodeId node = NodeId::None;
  uint32_t starts = 0;
  uint32_t moves = 0;
  uint32_t moves_each = 0;  ///< Unless it is 0, all words have this many, which spares a GPU a loop.
};

/// Copies a value that is no array.
struct Move {
  NodeId value = NodeId::None;
  Home from;
  Home to;
  std::string name;  ///< Of the output or the register.
};

struct WriteMemory {
  uint32_t memory = 0;
  WritePort port;
};

/// A register of up to 64 bits takes its next value.
struct Commit {
  uint32_t reg = 0;
};

/// Takes a local from one function to a later one, through a slot.
struct Pass {
  NodeId value = NodeId::None;
  uint32_t slot = 0;
  bool is_taken = false;
};

/// A GPU's threads wait for each other.
struct Barrier {};

/// Steps that run only if a bit is 1. What they compute is gone afterwards.
struct When {
  NodeId condition = NodeId::None;
  std::vector<Step> steps;
};

}  // namespace step

struct Step : std::variant<step::Compute, PlaneLoop, step::Shift, step::Pick, step::Move, step::WriteMemory,
                           step::Commit, step::Pass, step::Barrier, step::When> {
  using variant::variant;
  /// Of a GPU's block, the one that takes its first item. Steps between two barriers start on different
  /// warps.
  std::optional<uint32_t> first_thread;
};

/// A window that moves over an invariant word, copy k reading bit `first_bit + index * stride + k`.
/// Pre-shifted copies of the word, its banks, make each window one load.
struct BankedWindow {
  NodeId word = NodeId::None;
  NodeId index = NodeId::None;
  uint32_t first_bit = 0;
  uint32_t stride = 1;
  uint64_t last_index = 0;  ///< Any larger index reads the same zeros as this one.
  uint32_t alignment = 8;   ///< In bits, and so the number of banks.
  size_t bank_words = 0;
  size_t first_word = 0;  ///< Of its banks, among those of all windows.
};

/// What the word-level part hands the copies in each cycle: one bit of a word, or the place of a window.
using Feed = PlaneOf;

/// Where an input of a stream kernel's logic comes from.
struct StreamRead {
  enum class From { Copy, Tally, Fixed, Fed, CounterPlane };
  From from = From::Copy;
  uint32_t index = 0;  ///< The plane of the copy state or the tallies, the feed, or the counter's register.
  uint32_t cycle = 0;  ///< For a feed.
  PlaneOf plane;       ///< For an invariant; only `bit` for a counter.
};

struct StreamLogic {
  uint32_t cycles = 0;
  std::vector<StreamRead> reads;
  LutNetwork logic;
};

/// Independent copies, unrolled in time. Counters are not touched in the loop: each distinct bit of a step
/// has a tally, a short count of the cycles in which it was 1, and `flush` adds the weighted tallies in.
struct StreamPlan {
  std::vector<uint32_t> state_registers;  ///< Their planes, in order, are the copy state.
  std::vector<uint32_t> counter_registers;
  std::vector<Feed> feeds;
  uint32_t tallies = 0;
  uint32_t tally_planes = 0;
  uint32_t flush_planes = 0;  ///< Of each tally as `flush` reads it.
  StreamLogic many_cycles;    ///< Outputs: the copy state, then the tallies.
  StreamLogic one_cycle;
  StreamLogic flush;  ///< Outputs: the counters' planes.

  std::map<NodeId, BankedWindow> windows;
  size_t bank_offset = 0;      ///< In the fixed values.
  bool banks_on_chip = false;  ///< Whether each block of a GPU builds them for itself, in shared memory.
  // A GPU's block.
  uint32_t vector_bytes = 4;  ///< What one thread has of a plane.
  uint32_t columns = 1;       ///< Vectors of copies.
  uint32_t sum_planes = 0;    ///< Of the sum of its tallies.
};

struct ArrayPlan {
  struct Table {
    bool is_wide = true;  ///< Whether its elements have 64 bits, or 32.
    std::vector<uint64_t> elements;
  };

  Graph graph;
  Target target;
  StateLayout layout{graph};
  std::vector<Home> homes;  ///< For each node.
  std::vector<Table> tables;
  std::vector<uint32_t> columns;  ///< The inputs that it reads, in the order in which it takes them.

  std::vector<uint32_t> narrow_registers;  ///< Those of up to 64 bits that change, which are kept in locals.
  std::optional<uint32_t> register_table;  ///< If set, they are one array, and this has their offsets.
  std::vector<uint32_t> counters;          ///< The registers to which cycles only add.

  std::vector<Step> setup;               ///< Computes the fixed values.
  std::vector<std::vector<Step>> cycle;  ///< Its functions. In a stream kernel, just the word-level part.
  uint32_t passed_locals = 0;
  std::optional<StreamPlan> stream;

  vl::Kernel launch;
  bool is_on_chip =
      false;  ///< A GPU's block keeps the state, the fixed values and its scratch in shared memory.
  /// Where each *team* of a GPU's threads ends. A team has its own copy of the cycle, with only the steps
  /// that it shares.
  std::vector<uint32_t> team_ends;
  vl::Row row{};
  size_t spare_row = 0;  ///< Where in the scratch memory the row goes if nothing is recorded.

  [[nodiscard]] const Home& home(NodeId id) const { return homes[index_of(id)]; }
  /// Vector instructions for one cycle of one vector of each array.
  [[nodiscard]] double instructions_per_cycle() const;
};

/// The length of its loop, which a GPU's threads share; 0 if it has none.
[[nodiscard]] uint64_t items_of(const step::Compute& compute, const Graph& graph);

using VisitNode = std::function<void(NodeId)>;
/// Calls `read` with each node that a step reads, and then `define` with each to which it gives a value.
void for_each_node(const Step& step, const Graph& graph, const VisitNode& read, const VisitNode& define);
/// The nodes that a stream's copies read.
void for_each_node(const StreamPlan& stream, const VisitNode& read);

/// What is wrong with a plan, if anything.
[[nodiscard]] std::optional<std::string> find_defect(const ArrayPlan& plan);

/// The text form: the graph's, and then a step a line.
[[nodiscard]] std::string to_text(const ArrayPlan& plan);

}  // namespace verilane
