#include <algorithm>
#include <bit>
#include <utility>

#include "codegen/ir/kernel/shape.h"
#include "codegen/passes/array/array_kernel.h"

namespace verilane {
namespace {

/// g++ -O2 takes about a millisecond a statement up to this length, and then grows faster than linearly.
constexpr size_t kLongestFunction = 2000;

class Placer {
 public:
  Placer(ArraySchedule schedule, const Target& target)
      : schedule_(std::move(schedule)), plan_{std::move(schedule_.graph), target} {
    plan_.homes.resize(graph_.nodes.size());
    if (std::ranges::count(graph_.nodes, Op::Gather, &Node::op) != 0) fixed_ = scratch_ = Arena(kGuardWords);
  }

  ArrayPlan run() {
    keep_registers();
    for (Work& work : schedule_.setup) add(std::move(work));
    plan_.setup = std::exchange(steps_, {});
    schedule_.stream ? add_stream(*std::move(schedule_.stream), *schedule_.copies) : add_cycle();

    plan_.launch.warm_up =
        facts_.memory_span && plan_.row.counted_words == 0 ? *facts_.memory_span : vl::kNever;
    plan_.launch.fixed_bytes =
        plan_.setup.empty() && (!plan_.stream || plan_.stream->windows.empty() || plan_.stream->banks_on_chip)
            ? 0
            : 8 * fixed_.words();
    plan_.launch.slot_bytes = 8 * scratch_.words();
    if (gpu_ && plan_.stream) shape_stream_block(*plan_.stream);
    return std::move(plan_);
  }

 private:
  using Kind = Home::Kind;
  using Method = step::Compute::Method;

  [[nodiscard]] bool is_narrow(NodeId id) const { return graph_[id].copies == 1 && graph_[id].width <= 64; }

  uint32_t table(bool is_wide, std::vector<uint64_t> elements) {
    const auto [entry, is_new] = tables_.emplace(std::pair(is_wide, elements), plan_.tables.size());
    if (is_new) plan_.tables.push_back({is_wide, std::move(elements)});
    return entry->second;
  }

  Home home_of(NodeId id) {
    Home& home = plan_.homes[index_of(id)];
    if (home.kind != Kind::None) return home;
    const Node& node = graph_[id];
    const bool is_fixed = facts_.invariant[index_of(id)];
    if (node.op == Op::Const)
      return home = is_narrow(id)
                        ? Home{Kind::Literal}
                        : Home{Kind::Table, table(true, to_storage(*graph_.constant(id), node.copies))};
    if (node.op == Op::Input) {
      const size_t column = std::ranges::find(plan_.columns, node.param) - plan_.columns.begin();
      if (column == plan_.columns.size()) plan_.columns.push_back(node.param);
      return home = {is_narrow(id) ? Kind::Local : Kind::Column, column};
    }
    if (is_narrow(id) && !is_fixed) return home = {Kind::Local};
    if (node.op == Op::State) return home = {Kind::State, plan_.layout.registers[node.param]};
    // A division needs room for the quotient and the remainder.
    const size_t size =
        storage_words(node.width, node.copies) * (node.op == Op::Div || node.op == Op::Rem ? 2 : 1);
    return home = {is_fixed ? Kind::Fixed : Kind::Scratch, (is_fixed ? fixed_ : scratch_).allocate(size)};
  }

  void push(Step step) {
    const VisitNode place = [&](NodeId id) { home_of(id); };
    for_each_node(step, graph_, place, place);
    steps_.push_back(std::move(step));
  }

  [[nodiscard]] Method method_for(NodeId id) const {
    constexpr uint64_t kMostBitsByBytes = 16384;
    const size_t most_fields = gpu_ ? 16 : 4;
    const Node& node = graph_[id];
    if (is_narrow(id)) return Method::Single;
    if (const Node& array = node.op == Op::Pack ? graph_[node.operands[0]] : node;
        array.copies > 1 && array.width > 1)
      return gpu_ && uint64_t{array.width} * array.copies <= kMostBitsByBytes ? Method::Bytes
                                                                              : Method::Transpose;
    if (node.op >= Op::Add && node.op <= Op::Rem) return Method::Carry;
    return node.op == Op::Concat && node.operands.size() > most_fields ? Method::Deposit : Method::Words;
  }

  void add(Work work) {
    if (auto* loop = std::get_if<PlaneLoop>(&work)) {
      // Other threads of a GPU block may still be reading the registers that this loop overwrites.
      if (!loop->registers.empty()) push(step::Barrier{});
      push(std::move(*loop));
      return push(step::Barrier{});
    }
    const NodeId id = std::get<NodeId>(work);
    if (is_narrow(id) && home_of(id).kind == Kind::Local) return push(step::Compute{id});
    if (graph_[id].operands.empty()) return;
    push(graph_[id].op == Op::Gather
             ? choose_gather(graph_, id, plan_.target, std::bind_front(&Placer::table, this))
             : step::Compute{id, method_for(id)});
    push(step::Barrier{});
  }

  void keep_registers() {
    // g++ takes time quadratic in a run of loads and stores, so many registers go through a loop.
    constexpr size_t kMostNamedRegisters = 500;
    std::vector<uint64_t> offsets;
    for (uint32_t i = 0; i < graph_.registers.size(); ++i) {
      if (!facts_.changes[i] || graph_.registers[i].copies > 1 || graph_.registers[i].width > 64) continue;
      plan_.narrow_registers.push_back(i);
      offsets.push_back(plan_.layout.registers[i]);
    }
    if (offsets.size() > kMostNamedRegisters && !schedule_.stream)
      plan_.register_table = table(false, offsets);
    for (const Counter& counter : facts_.counters) plan_.counters.push_back(counter.reg);
  }

  void add_cycle() {
    // Outputs and memory writes read wide state in place, so they come before anything overwrites it.
    for (Work& work : schedule_.cycle) add(std::move(work));
    add_outputs();
    for (Work& work : schedule_.commit) add(std::move(work));
    for (uint32_t memory = 0; memory < graph_.memories.size(); ++memory) {
      for (const WritePort& port : graph_.memories[memory].writes) {
        push(step::Barrier{});
        push(step::WriteMemory{memory, port});
      }
    }
    commit_wide_registers();
    for (const uint32_t reg : plan_.narrow_registers) push(step::Commit{reg});
    push(step::Barrier{});
    if (gpu_) shape_cycle_block();
    cut_into_functions();
  }

  void add_outputs() {
    const RowLayout layout(graph_, KernelForm::Array, true);
    plan_.row = {0, layout.counted.first_bit / 64, static_cast<unsigned>(words_for(layout.counted.width)),
                 layout.has_stop};
    std::vector<step::Move> at_stop;
    for (const Signal& output : graph_.outputs) {
      step::Move move{output.value, home_of(output.value), {Kind::Row, plan_.row.words}, output.name};
      output.effect == Effect::AtStop ? at_stop.push_back(std::move(move)) : push(std::move(move));
      plan_.row.words += words_for(output.width);
    }
    if (layout.has_stop && !at_stop.empty()) {
      std::vector<Step> outer = std::exchange(steps_, {});
      for (Work& work : schedule_.at_stop) add(std::move(work));
      for (step::Move& move : at_stop) push(std::move(move));
      outer.emplace_back(step::When{graph_.outputs.back().value, std::move(steps_)});
      steps_ = std::move(outer);
    }
    plan_.spare_row = scratch_.allocate(plan_.row.words);
  }

  void commit_wide_registers() {
    std::vector<step::Move> moves;
    for (size_t i = 0; i < graph_.registers.size(); ++i) {
      const Register& reg = graph_.registers[i];
      if (!facts_.changes[i] || reg.copies > 1 || reg.width <= 64) continue;
      Home from = home_of(reg.next);
      if (from.kind == Kind::State) {  // That register may be overwritten first.
        const Home spare{Kind::Scratch, scratch_.allocate(words_for(reg.width))};
        push(step::Move{reg.next, std::exchange(from, spare), spare});
      }
      moves.push_back({reg.next, from, {Kind::State, plan_.layout.registers[i]}, reg.name});
    }
    if (!moves.empty()) push(step::Barrier{});
    for (step::Move& move : moves) push(std::move(move));
  }

  void cut_into_functions() {
    constexpr size_t kPartLength = 250;
    if (steps_.size() <= kLongestFunction) return plan_.cycle.push_back(std::move(steps_));

    struct Local {
      size_t function = 0;  ///< The latest to have it.
      std::optional<uint32_t> slot;
    };
    std::map<NodeId, Local> locals;
    for (size_t i = 0; i < steps_.size(); ++i) {
      const size_t function = i / kPartLength;
      for_each_node(
          steps_[i], graph_,
          [&](NodeId id) {
            const auto local = locals.find(id);
            if (local != locals.end() && local->second.function != function && !local->second.slot)
              local->second.slot = plan_.passed_locals++;
          },
          [&](NodeId id) {
            if (plan_.home(id).kind == Kind::Local) locals[id] = {function};
          });
    }
    for (size_t i = 0; i < steps_.size(); ++i) {
      const size_t function = i / kPartLength;
      std::vector<Step>& steps = i % kPartLength == 0 ? plan_.cycle.emplace_back() : plan_.cycle.back();
      std::vector<Step> given;
      const auto pass = [&](NodeId id, bool is_taken) {
        const auto local = locals.find(id);
        if (local == locals.end() || !local->second.slot) return;
        if (std::exchange(local->second.function, function) != function || !is_taken)
          (is_taken ? steps : given).emplace_back(step::Pass{id, *local->second.slot, is_taken});
      };
      for_each_node(
          steps_[i], graph_, [&](NodeId id) { pass(id, true); }, [&](NodeId id) { pass(id, false); });
      steps.push_back(std::move(steps_[i]));
      steps.insert(steps.end(), given.begin(), given.end());
    }
  }

  void shape_cycle_block() {
    constexpr uint64_t kSerialCycles = 1 << 12;  // A launch must end before a display's watchdog acts.
    constexpr uint64_t kMostScratchWords = 4 << 20;
    if (!facts_.memory_span || plan_.row.counted_words != 0 || plan_.row.has_stop ||
        std::ranges::count(facts_.changes, true) != 0) {
      plan_.launch.longest_launch = kSerialCycles;
    } else {
      plan_.launch.cycle_blocks = std::clamp<uint64_t>(kMostScratchWords / (scratch_.words() + 1), 1, 4096);
    }
    const uint64_t bytes = 8 * (plan_.layout.words + fixed_.words() + scratch_.words());
    plan_.is_on_chip = plan_.launch.cycle_blocks == 1 && bytes <= plan_.target.shared_bytes;
    if (plan_.is_on_chip) plan_.launch.shared_bytes = bytes;
    // There is a barrier after each step at most.
    const bool is_one_function = 2 * steps_.size() < kLongestFunction;
    steps_ = share_among_threads(plan_, std::move(steps_), is_one_function);
  }

  void add_stream(StreamPlan stream, const IndependentCopies& copies) {
    for (Work& work : schedule_.cycle) add(std::move(work));
    for (const uint32_t reg : copies.word_registers) push(step::Commit{reg});
    plan_.cycle.push_back(std::move(steps_));

    stream.windows = copies.windows;
    for_each_node(stream, [&](NodeId id) { home_of(id); });
    for (auto& [id, window] : stream.windows) {
      window.first_word = bank_words_;
      bank_words_ += window.alignment * window.bank_words;
    }
    const Target& target = plan_.target;
    stream.banks_on_chip =
        gpu_ && target.bank_alignment == 128 && bank_words_ > 0 && bank_words_ * 8 <= target.shared_bytes;
    if (!stream.banks_on_chip) stream.bank_offset = fixed_.allocate(bank_words_);

    vl::Kernel& launch = plan_.launch;
    launch.copies = copies.copies;
    launch.unroll = stream.many_cycles.cycles;
    launch.longest_chunk = (1U << stream.tally_planes) - launch.unroll;
    if (!gpu_) scratch_.allocate(ceil_div(stream.feeds.size() * launch.longest_chunk, 2));
    plan_.stream = std::move(stream);
  }

  void shape_stream_block(StreamPlan& stream) {
    // The usual 512 threads leave each 128 registers: room for about 17 planes of 128 copies, and their
    // logic. 576 load the four schedulers unevenly, and were 6% slower on an H200.
    constexpr uint32_t kMostWidePlanes = 17;
    vl::Kernel& launch = plan_.launch;
    uint32_t planes = stream.tallies * stream.tally_planes;
    for (const uint32_t reg : stream.state_registers) planes += graph_.registers[reg].width;
    stream.vector_bytes = planes <= kMostWidePlanes ? 16 : 4;
    const uint64_t vectors = ceil_div(launch.copies, 8 * uint64_t{stream.vector_bytes});
    launch.tiles = ceil_div(vectors, 96);
    stream.columns = ceil_div(vectors, launch.tiles);
    for (launch.rows = facts_.memory_span ? plan_.target.block_threads / stream.columns : 1;; --launch.rows) {
      stream.sum_planes = stream.tally_planes + std::bit_width(launch.rows - 1);
      launch.shared_bytes =
          stream.sum_planes * ((launch.rows + 1) / 2) * stream.columns * stream.vector_bytes;
      if (launch.shared_bytes <= plan_.target.shared_bytes) break;
    }
    if (stream.banks_on_chip) launch.shared_bytes = std::max<uint64_t>(launch.shared_bytes, bank_words_ * 8);
    launch.threads = launch.rows * stream.columns;
    launch.totals_bytes = 4 * launch.copies * stream.tallies;
  }

  ArraySchedule schedule_;
  ArrayPlan plan_;
  const Graph& graph_ = plan_.graph;
  const TimeFacts& facts_ = schedule_.facts;
  const bool gpu_ = plan_.target.isa == Isa::Cuda;
  Arena fixed_;
  Arena scratch_;
  size_t bank_words_ = 0;
  std::map<std::pair<bool, std::vector<uint64_t>>, uint32_t> tables_;
  std::vector<Step> steps_;  ///< Those of the function that is being made.
};

}  // namespace

ArrayPlan place_values(ArraySchedule schedule, const Target& target) {
  return Placer(std::move(schedule), target).run();
}

}  // namespace verilane
