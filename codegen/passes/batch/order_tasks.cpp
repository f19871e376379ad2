// Depth first from each commit, with two additions. A task that is ready and ends a value's life runs at
// once. And before a state plane is computed, the planes that read it are, which runs a pipeline from its
// tail so that it can be updated in place.
#include <algorithm>

#include "codegen/passes/batch/tasks.h"

namespace verilane::batch {
namespace {

class Orderer {
 public:
  Orderer(const TaskGraph& graph, Commits commits)
      : graph_(graph),
        commits_(commits),
        done_(graph.tasks.size()),
        started_(graph.tasks.size()),
        commit_of_(graph.planes, kNoTask),
        feeds_(graph.tasks.size(), kNoTask) {
    for (const std::vector<uint32_t>& readers : graph.readers) unread_.push_back(readers.size());
    for (uint32_t i = graph.tasks.size(); i-- > 0;) {
      const Task& task = graph.tasks[i];
      if (task.kind == Task::Kind::Commit) commit_of_[task.index] = feeds_[i] = i;
      if (task.kind != Task::Kind::Lut) continue;
      for (const uint32_t reader : graph.readers[graph.value_of(task)])
        feeds_[i] = std::min(feeds_[i], feeds_[reader]);
    }
  }

  std::vector<uint32_t> run() {
    // Calls go first, while the state that they read is still in place. Results are mostly next values.
    run_calls(makes_stimulus);
    run_calls([](CallKind kind) { return kind < CallKind::Record; });
    for (const uint32_t commit : commit_of_)
      if (commit != kNoTask) compute_plane(commit);
    for (const uint32_t commit : commit_of_)
      if (commit != kNoTask) demand(commit);
    run_calls(has_effect);
    return std::move(order_);
  }

 private:
  /// Following more readers than this would scatter the work for the sake of one plane.
  static constexpr size_t kMostReaders = 8;

  template <class Chosen>
  void run_calls(Chosen chosen) {
    for (uint32_t i = 0; i < graph_.calls.size(); ++i)
      if (chosen(graph_.calls[i].kind)) demand(graph_.logic.luts.size() + i);
  }

  void compute_plane(uint32_t commit) {
    if (started_[commit] || done_[commit]) return;
    started_[commit] = true;
    const Task& task = graph_.tasks[commit];
    if (commits_ == Commits::AfterReaders && unread_[task.index] <= kMostReaders)
      for (const uint32_t reader : graph_.readers[task.index])
        if (!done_[reader] && feeds_[reader] != kNoTask) compute_plane(feeds_[reader]);
    if (const uint32_t producer = graph_.producer[task.operands[0]]; producer != kNoTask) demand(producer);
    if (is_worthwhile(commit)) demand(commit);
  }

  void demand(uint32_t index) {
    if (done_[index]) return;
    // The latest operand tends to be the deepest, and what is computed first is kept longest.
    const std::vector<uint32_t>& operands = graph_.tasks[index].operands;
    const bool latest_first = graph_.tasks[index].kind == Task::Kind::Lut;
    for (size_t i = 0; i < operands.size(); ++i) {
      const uint32_t producer = graph_.producer[operands[latest_first ? operands.size() - 1 - i : i]];
      if (producer != kNoTask) demand(producer);
    }
    for (std::vector<uint32_t> pending = {index}; !pending.empty();) {
      const uint32_t next = pending.back();
      pending.pop_back();
      if (!done_[next] && (next == index || is_worthwhile(next))) place(next, pending);
    }
  }

  /// Adds the tasks that this one may have made worthwhile.
  void place(uint32_t index, std::vector<uint32_t>& candidates) {
    const Task& task = graph_.tasks[index];
    done_[index] = true;
    order_.push_back(index);
    for (const uint32_t value : task.operands) {
      --unread_[value];
      if (unread_[value] == 1)
        candidates.push_back(
            *std::ranges::find_if(graph_.readers[value], [&](uint32_t reader) { return !done_[reader]; }));
      if (unread_[value] == 0 && value < graph_.planes && commit_of_[value] != kNoTask)
        candidates.push_back(commit_of_[value]);
    }
    if (task.kind != Task::Kind::Lut) return;
    const std::vector<uint32_t>& readers = graph_.readers[graph_.value_of(task)];
    if (commits_ == Commits::AfterReaders && readers.size() <= kMostReaders)
      candidates.insert(candidates.end(), readers.begin(), readers.end());
  }

  [[nodiscard]] bool is_known(uint32_t value) const {
    return graph_.producer[value] == kNoTask || done_[graph_.producer[value]];
  }

  [[nodiscard]] bool is_worthwhile(uint32_t index) const {
    const Task& task = graph_.tasks[index];
    if (task.kind == Task::Kind::Call ||
        !std::ranges::all_of(task.operands, [&](uint32_t value) { return is_known(value); }))
      return false;
    if (task.kind == Task::Kind::Commit) return unread_[task.index] == 0;
    return std::ranges::any_of(task.operands, [&](uint32_t value) {
      return unread_[value] == 1 && (value >= graph_.planes || frees_plane(value));
    });
  }

  /// Whether the plane's next value waits only for the old one to be read.
  [[nodiscard]] bool frees_plane(uint32_t plane) const {
    return commit_of_[plane] != kNoTask && graph_.logic.outputs[plane] >= graph_.planes &&
           is_known(graph_.logic.outputs[plane]);
  }

  const TaskGraph& graph_;
  Commits commits_;
  std::vector<bool> done_;
  std::vector<bool> started_;
  std::vector<uint32_t> commit_of_;  ///< For each state plane.
  std::vector<uint32_t> feeds_;      ///< For each task, a commit that depends on it.
  std::vector<uint32_t> unread_;     ///< For each value, the readers that have not run.
  std::vector<uint32_t> order_;
};

}  // namespace

std::vector<uint32_t> order_tasks(const TaskGraph& graph, Commits commits) {
  return Orderer(graph, commits).run();
}

}  // namespace verilane::batch
