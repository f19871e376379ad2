// Lanes begin with small arenas. One that outgrows its own is run again in a larger one, which is safe
// because a lane always does the same. Arenas grow eightfold, so the work that is thrown away is a fraction
// of the rest.
#include "engine/lockstep.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "support/diagnostic.h"
#include "support/memory.h"
#include "support/stopwatch.h"

namespace verilane::lockstep {
namespace {

/// A gather's index is a signed 32-bit number.
constexpr uint64_t kMostHeapWords = uint64_t{1} << 31;

/// For one launch.
uint64_t most_tickets(uint64_t places) { return std::max<uint64_t>(1 << 12, 4 * places); }

/// How much room each lane has, and how many may run at once.
struct Berth {
  uint32_t size = 0;
  uint32_t most = 0;
  bool operator==(const Berth&) const = default;
};

/// Hands out lanes, and passes on their ends in order.
class Dispatcher {
 public:
  Dispatcher(const Lanes& lanes, Outside& outside, unsigned machines, uint32_t largest_size)
      : lanes_(lanes),
        outside_(outside),
        machines_(machines),
        largest_size_(largest_size),
        usual_{lanes.may_run_again ? 0 : largest_size, std::max(lanes.most_at_once / machines, 1U)} {}

  /// Waits until there is work, and says what it needs. Empty once the run is over.
  std::optional<Berth> next_berth() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_over() || has_fresh() || !again_.empty(); });
    if (is_over()) return std::nullopt;
    return has_fresh() ? usual_ : Berth{std::max(again_.begin()->second, usual_.size), usual_.most};
  }

  /// Adds tickets until there are that many. Returns whether there are more.
  bool fill(std::vector<uint64_t>& tickets, const Berth& berth, size_t places, size_t wanted) {
    const std::scoped_lock lock(mutex_);
    if (berth.size < usual_.size || berth.most > usual_.most || is_over()) {
      for (const uint64_t lane : std::exchange(tickets, {})) again_[lane] = berth.size;
      changed_.notify_all();
      return false;
    }
    for (auto lane = again_.begin(); lane != again_.end() && tickets.size() < wanted;) {
      if (lane->second <= berth.size) tickets.push_back(lane->first);
      lane = lane->second <= berth.size ? again_.erase(lane) : std::next(lane);
    }
    wanted = std::min<uint64_t>(wanted, std::max<uint64_t>(places, (lanes_.count - issued_) / machines_ / 2));
    while (berth == usual_ && tickets.size() < wanted && has_fresh())
      tickets.push_back(lanes_.first + issued_++);
    return berth == usual_ && has_fresh();
  }

  /// Returns whether the run goes on.
  bool report(std::span<const vl::Ending> endings, const Berth& berth, uint32_t places) {
    const std::scoped_lock lock(mutex_);
    if (has_failed_) return false;
    for (vl::Ending ending : endings) {
      if (ending.end == vl::End::Outgrown && berth.size == largest_size_) ending.end = vl::End::TooLarge;
      outside_.leave(ending);
      if (ending.end >= vl::End::Outgrown) {
        run_again(ending, berth, places);
        continue;
      }
      const uint64_t place = ending.lane - lanes_.first - taken_;
      if (ended_.size() <= place) ended_.resize(place + 1);
      ended_[place] = ending;
      ++fitted_;
    }
    for (; !ended_.empty() && ended_.front(); ended_.pop_front(), ++taken_) {
      has_failed_ = true;  // Until it returns.
      outside_.take(*ended_.front());
      has_failed_ = false;
    }
    outside_.look_in();
    changed_.notify_all();
    return true;
  }

  void fail() {
    const std::scoped_lock lock(mutex_);
    has_failed_ = true;
    changed_.notify_all();
  }

 private:
  [[nodiscard]] bool is_over() const { return has_failed_ || taken_ == lanes_.count; }
  /// Ends wait for those of earlier lanes, so few lanes may run ahead.
  [[nodiscard]] bool has_fresh() const {
    constexpr uint64_t kLaunchesAhead = 4;
    return issued_ < lanes_.count &&
           issued_ - taken_ < kLaunchesAhead * machines_ * most_tickets(lanes_.most_at_once / machines_);
  }

  void run_again(const vl::Ending& ending, const Berth& berth, uint32_t places) {
    constexpr uint64_t kRare = 16;
    const bool is_crowded = ending.end == vl::End::Crowded;
    again_[ending.lane] = berth.size + (is_crowded ? 0 : 1);
    if (berth != usual_) return;
    if (is_crowded) usual_.most = std::max(places / 4, 1U);
    if (is_crowded || ++outgrown_ * kRare < fitted_) return;
    ++usual_.size;
    outgrown_ = fitted_ = 0;
  }

  const Lanes& lanes_;
  Outside& outside_;
  const unsigned machines_;
  const uint32_t largest_size_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Berth usual_;
  uint64_t issued_ = 0;
  uint64_t taken_ = 0;
  uint64_t outgrown_ = 0;
  uint64_t fitted_ = 0;
  std::map<uint64_t, uint32_t> again_;  ///< With the size that each needs.
  std::deque<std::optional<vl::Ending>> ended_;
  bool has_failed_ = false;
};

/// Answers the questions that come over some lines.
class Switchboard {
 public:
  Switchboard(const Plan& plan, Outside& outside, std::span<vl::Line> lines)
      : plan_(plan), outside_(outside), lines_(lines), talks_(lines.size()) {}

  void serve(vl::Line& line) {
    auto& [asked, answer, sent] = talks_[&line - lines_.data()];
    if (line.signal != vl::Line::Next) asked.insert(asked.end(), line.words, line.words + line.count);
    if (line.signal == vl::Line::Asked) {
      const auto long_at = [&words = asked](size_t at) { return uint64_t{words[at + 1]} << 32 | words[at]; };
      answer = {0};
      const vl::Answer kind = outside_.answer(long_at(0), long_at(2), plan_.questions[asked[4]],
                                              std::span(asked).subspan(5), answer);
      answer[0] = static_cast<uint32_t>(kind);
      asked.clear();
      sent = 0;
    }
    if (line.signal != vl::Line::More) {
      const size_t count = std::min<size_t>(answer.size() - sent, vl::Line::kWords);
      std::copy_n(answer.begin() + static_cast<ptrdiff_t>(sent), count, line.words);
      sent += count;
    }
    std::atomic_ref(line.signal).store(vl::Line::Idle, std::memory_order_release);
  }

  /// Serves every `step`-th line until it is told to stop. A lane of a GPU waits on each meanwhile.
  void watch(const std::stop_token& stop, size_t first, size_t step) {
    constexpr unsigned kBusyScans = 1000;
    for (unsigned idle_scans = 0; !stop.stop_requested(); ++idle_scans) {
      for (size_t i = first; i < lines_.size(); i += step) {
        if (std::atomic_ref(lines_[i].signal).load(std::memory_order_acquire) == vl::Line::Idle) continue;
        serve(lines_[i]);
        idle_scans = 0;
      }
      if (idle_scans > kBusyScans) std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }

 private:
  struct Talk {
    std::vector<uint32_t> asked;
    std::vector<uint32_t> answer;
    size_t sent = 0;
  };
  const Plan& plan_;
  Outside& outside_;
  std::span<vl::Line> lines_;
  std::vector<Talk> talks_;
};

/// The sizes of things in one machine.
class Sizes {
 public:
  Sizes(const Plan& plan, const Lanes& lanes, const Capacity& capacity)
      : plan_(plan),
        memory_words_((capacity.is_gpu() ? capacity.memory_bytes : memory_allowed() / 2 / capacity.machines) /
                      4),
        smallest_(capacity.is_gpu() ? 1 << 9 : 1 << 15) {
    const uint64_t pool = std::min<uint64_t>(1 << 24, memory_words_ / 8);
    first_arena = round_up(vl::kFirstConstant + plan.constants.size() + pool, 32);
    // Blocks that have been given back are kept for their own size, so four times the bound may be needed.
    largest_ =
        std::min({lanes.heap_bytes + uint64_t{plan.most_pages} * vl::kPageWords + smallest_,
                  kMostHeapWords - first_arena - head(), capacity.is_gpu() ? memory_words_ / 2 : UINT64_MAX});
    while (arena_words(largest_size) < arena_words(largest_size + 1)) ++largest_size;
  }

  [[nodiscard]] uint32_t arena_words(uint32_t size) const {
    const uint64_t least = smallest_ + uint64_t{std::min(plan_.most_pages, 2U)} * vl::kPageWords;
    return head() + std::min(least << 3 * size, largest_) / 32 * 32;
  }
  /// A lane keeps its slots as 32-bit words, or fewer bits.
  [[nodiscard]] uint64_t state_words() const { return plan_.word_slots + plan_.mask_slots + 16; }
  [[nodiscard]] uint64_t most_places(uint32_t size) const {
    const uint64_t words = arena_words(size);
    return std::max<uint64_t>(std::min((kMostHeapWords - first_arena) / words,
                                       memory_words_ / (words + plan_.rows + state_words())),
                              1);
  }

  uint32_t first_arena = 0;
  uint32_t largest_size = 0;

 private:
  /// It is an odd number of cache lines, which spreads the lanes' arenas over the sets of a cache.
  [[nodiscard]] uint64_t head() const { return round_up(vl::Arena::kWords + plan_.roots, 64) + 32; }

  const Plan& plan_;
  uint64_t memory_words_;
  uint64_t smallest_;
  uint64_t largest_ = 0;
};

/// One machine's lanes, for as long as one berth suits them.
class Crew {
 public:
  Crew(const Plan& plan, const Lanes& lanes, const Capacity& capacity, const Sizes& sizes, Berth berth,
       Machine& machine, Outside& outside)
      : machine_(machine),
        berth_(berth),
        is_gpu_(capacity.is_gpu()),
        overlaps_(is_gpu_ && lanes.may_run_again) {
    constexpr uint32_t kMostLines = 2048;
    const auto places =
        static_cast<uint32_t>(std::min({sizes.most_places(berth.size), uint64_t{berth.most}, lanes.count}));
    groups_ = ceil_div(places, plan.lanes);
    const uint64_t seats = uint64_t{groups_} * plan.lanes;
    const uint32_t lines = is_gpu_ ? std::min(places, kMostLines) : 1;
    job_ = {.heap = machine.reserve<uint32_t>(
                Buffer::Images, sizes.first_arena + uint64_t{places} * sizes.arena_words(berth.size)),
            .rows = machine.reserve<uint32_t>(Buffer::Memories, seats * plan.rows),
            .state = machine.reserve<uint32_t>(Buffer::State, seats * sizes.state_words()),
            .places = places,
            .first_arena = sizes.first_arena,
            .arena_words = sizes.arena_words(berth.size),
            .steps = 1 << 8,
            .counters = machine.reserve<vl::Counters>(Buffer::Tallies, 1),
            .sums = machine.reserve<vl::Sum>(Buffer::Totals, lanes.counters + 1),
            .seeds = lanes.seeds,
            .test_seeds = upload(Buffer::Keys, std::span(lanes.test_seeds)),
            .timeout = lanes.timeout,
            .heap_bytes = lanes.heap_bytes,
            .lines = reinterpret_cast<vl::Line*>(machine.share(lines * sizeof(vl::Line))),
            .line_count = lines,
            .line_locks = machine.reserve<uint32_t>(Buffer::Slots, lines)};
    if (!plan.constants.empty())
      machine.write(Buffer::Images, size_t{4} * vl::kFirstConstant, 4 * plan.constants.size(),
                    [&](std::byte* to) { std::ranges::copy(std::as_bytes(std::span(plan.constants)), to); });
    pool_top_ = vl::kFirstConstant + plan.constants.size();

    job_.host = &switchboard_.emplace(plan, outside, std::span(job_.lines, lines));
    job_.serve = [](void* host, vl::Line* line) { static_cast<Switchboard*>(host)->serve(*line); };
    const unsigned watchers =
        is_gpu_ && !plan.questions.empty() ? std::clamp(capacity.helpers - 1, 1U, std::min(lines, 8U)) : 0;
    for (unsigned i = 0; i < watchers; ++i)
      watchers_.emplace_back(
          [this, i, watchers](const std::stop_token& stop) { switchboard_->watch(stop, i, watchers); });
  }

  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  /// A kernel that is still running may be waiting for the watchers.
  ~Crew() {
    try {
      machine_.finish();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the error that ends the run is on its way.
    }
  }

  void run(Dispatcher& dispatcher) {
    std::vector<uint64_t> tickets;
    std::vector<vl::Ending> endings;
    const auto report = [&] { return dispatcher.report(std::exchange(endings, {}), berth_, job_.places); };
    for (size_t live = 0, wanted = job_.places;;) {
      job_.has_more = dispatcher.fill(tickets, berth_, job_.places, wanted) && !is_gpu_ ? 1 : 0;
      if (tickets.empty() && live == 0) {
        if (endings.empty() || !report()) return;
        continue;
      }
      const Stopwatch watch;
      launch(tickets);
      if (overlaps_ && !report()) return;
      const vl::Counters counters = await(watch);
      const size_t taken = std::min<size_t>(counters.taken, tickets.size());
      if (taken == tickets.size()) wanted = std::min(2 * wanted, most_tickets(job_.places));
      tickets.erase(tickets.begin(), tickets.begin() + static_cast<ptrdiff_t>(taken));
      live += taken - counters.ended;
      if (counters.ended != 0)
        std::copy_n(machine_.read<vl::Ending>(Buffer::Ends, 0, counters.ended), counters.ended,
                    std::back_inserter(endings));
      if (!overlaps_ && !report()) return;
      if (taken < wanted / 4) wanted = std::max<size_t>(wanted / 2, job_.places);
    }
  }

 private:
  template <class T>
  T* upload(Buffer buffer, std::span<const T> values) {
    return machine_.make<T>(buffer, values.size(), [&](T* to) { std::ranges::copy(values, to); });
  }

  void launch(std::span<const uint64_t> tickets) {
    const vl::Counters fresh{.pool_top = pool_top_};
    job_.tickets = upload(Buffer::LaneInputs, tickets);
    job_.ticket_count = tickets.size();
    job_.endings = machine_.reserve<vl::Ending>(Buffer::Ends, job_.places + tickets.size());
    upload<vl::Counters>(Buffer::Tallies, {&fresh, 1});
    const vl::Start start{vl::Run, groups_, 1, 32, 0};
    machine_.start(0, {&start, 1}, {.columns = upload<vl::Job>(Buffer::Fixed, {&job_, 1})});
  }

  vl::Counters await(const Stopwatch& watch) {
    constexpr double kLaunchSeconds = 0.04;
    const vl::Counters counters = *machine_.read<vl::Counters>(Buffer::Tallies, 0, 1);
    machine_.finish();
    job_.steps = std::clamp<double>(job_.steps * std::min(kLaunchSeconds / watch.seconds(), 4.0), 16,
                                    is_gpu_ ? 1 << 16 : 1 << 22);
    pool_top_ = std::min(counters.pool_top, job_.first_arena);
    return counters;
  }

  Machine& machine_;
  Berth berth_;
  bool is_gpu_;
  bool overlaps_;  ///< The ends of one launch are passed on during the next.
  uint32_t groups_ = 0;
  uint32_t pool_top_ = 0;
  vl::Job job_{};
  std::optional<Switchboard> switchboard_;
  std::vector<std::jthread> watchers_;
};

}  // namespace

void run_lanes(const Plan& plan, const Processor& processor, const Lanes& lanes, Outside& outside) {
  Capacity capacity = processor.capacity(KernelForm::Words, lanes.count, false);
  if (capacity.is_gpu()) capacity.helpers *= std::exchange(capacity.machines, 1);
  capacity.machines =
      std::min<uint64_t>({capacity.machines, ceil_div(lanes.count, plan.lanes), lanes.most_at_once});
  Lanes bounded = lanes;
  bounded.most_at_once = std::min(
      lanes.most_at_once,
      plan.lanes * (capacity.is_gpu() ? capacity.multiprocessors * plan.warps() : capacity.machines));
  const Sizes sizes(plan, lanes, capacity);
  Dispatcher dispatcher(bounded, outside, capacity.machines, sizes.largest_size);
  parallel_for(capacity.machines, capacity.machines, [&](size_t) {
    try {
      while (const std::optional<Berth> berth = dispatcher.next_berth()) {
        const std::unique_ptr<Machine> machine = processor.make_machine();
        Crew(plan, lanes, capacity, sizes, *berth, *machine, outside).run(dispatcher);
        if (lanes.counters != 0)
          outside.add({machine->read<vl::Sum>(Buffer::Totals, 0, lanes.counters), lanes.counters});
      }
    } catch (...) {
      dispatcher.fail();
      throw;
    }
  });
  outside.finish();
}

}  // namespace verilane::lockstep
