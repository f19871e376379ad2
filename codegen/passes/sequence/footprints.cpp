#include "codegen/passes/sequence/footprints.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace verilane::program {
namespace {

void append(auto& to, const auto& more) { to.insert(to.end(), more.begin(), more.end()); }

/// Follows what is surely stored, along the ways through a routine.
class Definitions {
 public:
  void add(const Extent& extent) {
    places_[extent.variable].push_back(log_.size());
    log_.push_back(extent);
  }
  /// Other processes may now store anything.
  void forget() { barrier_ = log_.size(); }

  [[nodiscard]] bool has(const Extent& extent) {
    std::vector<Extent> found;
    const std::vector<size_t>& places = places_[extent.variable];
    for (auto place = places.rbegin(); place != places.rend() && *place >= barrier_; ++place) {
      if (log_[*place].first <= extent.first && log_[*place].end >= extent.end) return true;
      if (overlap(log_[*place], extent)) found.push_back(log_[*place]);
    }
    return covers(joined(std::move(found)), {extent});
  }

  /// Where several ways meet.
  struct Meeting {
    size_t mark = 0;
    std::optional<Extents> on_all;
  };
  [[nodiscard]] Meeting begin() const { return {log_.size()}; }
  void arrive(Meeting& meeting) const {
    const Extents here =
        joined({log_.begin() + static_cast<ptrdiff_t>(std::max(meeting.mark, barrier_)), log_.end()});
    meeting.on_all = meeting.on_all ? common(*meeting.on_all, here) : here;
  }
  void go_back(const Meeting& meeting) {
    for (; log_.size() > meeting.mark; log_.pop_back()) places_[log_.back().variable].pop_back();
    barrier_ = std::min(barrier_, meeting.mark);
  }

 private:
  std::vector<Extent> log_;
  std::unordered_map<VariableId, std::vector<size_t>> places_;
  size_t barrier_ = 0;
};

class FootprintFinder {
 public:
  FootprintFinder(const Program& program, const Unfolded& unfolded, const Wishes& wishes)
      : program_(program), unfolded_(unfolded), wishes_(wishes), all_(program.routines.size()) {}

  std::vector<Footprint> run() {
    for (const Actor& actor : unfolded_.actors) {
      Footprint& whole = find(actor.body);
      if (std::ranges::none_of(whole.routines,
                               [&](RoutineId id) { return unfolded_.is_recursive[index_of(id)]; }))
        continue;
      // A routine that was still being followed has told its callers too little.
      for (const RoutineId id : whole.routines) append(whole.exposed, all_[index_of(id)].exposed);
      whole.exposed = joined(std::move(whole.exposed));
    }
    return std::move(all_);
  }

 private:
  Footprint& find(RoutineId id) {
    Footprint& footprint = all_[index_of(id)];
    if (!footprint.routines.empty()) return footprint;
    footprint.routines = {id};
    Footprint found{.routines = {id}};
    follow(program_[id], found);
    if (const auto part = unfolded_.folded_parts.find(id); part != unfolded_.folded_parts.end()) {
      found.size += part->second.work;
      found.is_straight = false;
    }
    for (Extents* extents : {&found.exposed, &found.stores, &found.later, &found.sampled})
      *extents = joined(std::move(*extents));
    std::ranges::sort(found.routines);
    found.routines.erase(std::unique(found.routines.begin(), found.routines.end()), found.routines.end());
    return footprint = std::move(found);
  }

  [[nodiscard]] bool is_wait(const Instruction& step) {
    if (step.code != Code::Call) return step.code >= Code::Wait && step.code <= Code::Disable;
    return unfolded_.is_recursive[step.n] || find(static_cast<RoutineId>(step.n)).waits != 0;
  }

  void follow(const Routine& routine, Footprint& found) {
    const std::vector<uint32_t> closers = find_closers(routine);
    Definitions definitions;
    Definitions::Meeting whole = definitions.begin();
    std::vector<std::pair<uint32_t, Definitions::Meeting>> open;
    bool is_reached = true;
    for (uint32_t at = 0; at < routine.code.size(); ++at) {
      const Instruction& step = routine.code[at];
      if (step.code == Code::Loop) {
        const bool waits =
            std::any_of(&step, &routine.code[closers[at]], [&](const auto& each) { return is_wait(each); });
        if (waits) definitions.forget();
        found.has_busy_loops |= !waits;
      }
      if (opens_region(step.code)) {
        open.emplace_back(at, definitions.begin());
        if (step.code == Code::If && routine.code[closers[at]].code == Code::End)
          open.back().second.on_all.emplace();
        found.has_loops |= step.code == Code::Loop;
      } else if (step.code == Code::Exit) {
        definitions.arrive(
            std::ranges::find(open, index_of(step.operands[0]), &decltype(open)::value_type::first)->second);
        is_reached = false;
      } else if (step.code == Code::Else || step.code == Code::End) {
        auto& [opener, meeting] = open.back();
        if (is_reached && routine.code[opener].code != Code::Loop) definitions.arrive(meeting);
        // A Disable may lead here from anywhere inside.
        if (routine.code[opener].code == Code::Block && routine.code[opener].n >= 0 && found.waits > 1)
          meeting.on_all.emplace();
        definitions.go_back(meeting);
        is_reached = step.code == Code::Else || meeting.on_all;
        if (step.code == Code::Else) continue;
        for (const Extent& extent : meeting.on_all.value_or(Extents())) definitions.add(extent);
        open.pop_back();
      } else {
        note(routine, step, definitions, found);
      }
    }
    definitions.arrive(whole);
    found.defined = whole.on_all.value_or(Extents());
    found.is_straight &= !found.has_loops;
  }

  void note(const Routine& routine, const Instruction& step, Definitions& definitions, Footprint& found) {
    if (!is_wanted(program_, routine, step, wishes_)) return;
    const Code code = step.code;
    found.size += does_work(code) ? 1 : 0;
    found.is_straight &= code != Code::Call && code < Code::Insert && !needs_host(routine, step) &&
                         (step.type.is_bits() || step.type == Type());
    found.reads_time |= code == Code::Now;
    const bool is_violation =
        code == Code::Report && static_cast<ReportKind>(step.n) == ReportKind::Violation;
    found.has_violations |= is_violation;
    found.may_quit |= code == Code::Finish ||
                      (code == Code::Report && static_cast<ReportKind>(step.n) == ReportKind::Fatal);
    found.has_effects |=
        code >= Code::Postpone && code != Code::Now && code != Code::Urandom && code != Code::Draw;
    found.has_effects |= code == Code::Format || code == Code::Scan;  // They depend on $timeformat.
    if (code == Code::Call) add_callee(find(static_cast<RoutineId>(step.n)), definitions, found);
    if (is_wait(step)) {
      ++found.waits;
      definitions.forget();
    }
    if (code < Code::Load || code > Code::Resize) return;
    const Extent extent = extent_of(routine, step.operands[0]);
    if (program_[extent.variable].lifetime != Lifetime::Static || extent.first == extent.end) return;
    const bool is_whole = code == Code::Store && is_fixed(routine, step.operands[0]);
    if (code == Code::Sampled) found.sampled.push_back(extent);
    if (code == Code::StoreLater) found.later.push_back(extent);
    if (code == Code::Store || code >= Code::Insert) found.stores.push_back(extent);
    if (is_whole) definitions.add(extent);
    const bool is_edit = (code == Code::Store && !is_whole && !program_[extent.variable].type.is_bits()) ||
                         code >= Code::Insert;
    if ((is_edit || (code <= Code::NextKey && code != Code::Sampled)) && !definitions.has(extent))
      found.exposed.push_back(extent);
  }

  static void add_callee(const Footprint& callee, Definitions& definitions, Footprint& found) {
    for (const Extent& load : callee.exposed)
      if (callee.waits != 0 || !definitions.has(load)) found.exposed.push_back(load);
    for (const Extent& store : callee.defined) definitions.add(store);
    append(found.stores, callee.stores);
    append(found.later, callee.later);
    append(found.sampled, callee.sampled);
    append(found.routines, callee.routines);
    found.size += callee.size;
    found.has_effects |= callee.has_effects;
    found.may_quit |= callee.may_quit;
    found.reads_time |= callee.reads_time;
    found.has_violations |= callee.has_violations;
    found.has_loops |= callee.has_loops;
    found.has_busy_loops |= callee.has_busy_loops;
  }

  const Program& program_;
  const Unfolded& unfolded_;
  const Wishes& wishes_;
  std::vector<Footprint> all_;
};

}  // namespace

Extents joined(std::vector<Extent> extents) {
  std::ranges::sort(extents);
  Extents result;
  for (const Extent& extent : extents) {
    if (!result.empty() && result.back().variable == extent.variable && result.back().end >= extent.first)
      result.back().end = std::max(result.back().end, extent.end);
    else
      result.push_back(extent);
  }
  return result;
}

Extents common(const Extents& a, const Extents& b) {
  Extents result;
  for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end();) {
    if (overlap(*x, *y))
      result.push_back({x->variable, std::max(x->first, y->first), std::min(x->end, y->end)});
    ++(std::pair(x->variable, x->end) < std::pair(y->variable, y->end) ? x : y);
  }
  return result;
}

Extents without(const Extents& all, const Extents& some) {
  Extents result;
  const Extents gaps = common(all, some);
  auto gap = gaps.begin();
  for (Extent rest : all) {
    for (; gap != gaps.end() && overlap(*gap, rest); rest.first = gap++->end)
      if (rest.first < gap->first) result.push_back({rest.variable, rest.first, gap->first});
    if (rest.first < rest.end) result.push_back(rest);
  }
  return result;
}

void ExtentIndex::add(const Extent& extent, uint32_t number) {
  entries_[extent.variable][std::bit_ceil(uint64_t{extent.end} - extent.first)].insert(
      {extent.first, {extent.end, number}});
}

std::vector<uint32_t> ExtentIndex::find(std::span<const Extent> extents) const {
  std::vector<uint32_t> numbers;
  for (const Extent& extent : extents)
    if (const auto entries = entries_.find(extent.variable); entries != entries_.end())
      for (const auto& [longest, shelf] : entries->second)
        for (auto entry = shelf.lower_bound(extent.first - std::min<uint64_t>(extent.first, longest));
             entry != shelf.end() && entry->first < extent.end; ++entry)
          if (entry->second.first > extent.first) numbers.push_back(entry->second.second);
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

bool is_wanted(const Program& program, const Routine& routine, const Instruction& instruction,
               const Wishes& wishes) {
  switch (instruction.code) {
    case Code::Print: {
      const Instruction& file = routine[instruction.operands[0]];
      return wishes.output || file.code != Code::Const || program.constants[file.n].value.low_word() != 1;
    }
    case Code::Report: {
      const auto kind = static_cast<ReportKind>(instruction.n);
      return wishes.messages || kind == ReportKind::Error || kind == ReportKind::Fatal ||
             kind == ReportKind::Refusal;
    }
    case Code::Check: return static_cast<CheckKind>(instruction.n) <= CheckKind::Assume;
    default: return instruction.code < Code::DumpFile || wishes.is_alone;
  }
}

bool needs_host(const Routine& routine, const Instruction& instruction) {
  const uint32_t width = instruction.type.number;
  const auto operand_width = [&](size_t i) { return routine[instruction.operands[i]].type.number; };
  switch (instruction.code) {
    case Code::Mul: return width > 256;
    case Code::Div:
    case Code::Rem:
    case Code::SignedDiv:
    case Code::SignedRem:
    case Code::BitsOfReal: return width > 64;
    case Code::Power: return width > 64 || operand_width(1) > 64;
    case Code::RealOfBits: return operand_width(0) > 64;
    case Code::RealMath: {
      const auto function = static_cast<RealFunction>(instruction.n);
      return function > RealFunction::Sqrt && (function < RealFunction::Add || function > RealFunction::Div);
    }
    case Code::Draw: return static_cast<Distribution>(instruction.n) > Distribution::Uniform;
    case Code::SetTimeFormat: return true;
    default:
      return (instruction.code >= Code::Format && instruction.code <= Code::RealOfToken) ||
             instruction.code >= Code::HasPlusarg;
  }
}

std::vector<Footprint> find_footprints(const Program& program, const Unfolded& unfolded,
                                       const Wishes& wishes) {
  return FootprintFinder(program, unfolded, wishes).run();
}

}  // namespace verilane::program
