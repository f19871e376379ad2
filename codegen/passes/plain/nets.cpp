// Nearly every net has one driver for each bit, whose Drive just becomes a Store. The others are *shared*.
// They are cut into segments that are driven alike. Segments that are one net, through an inout port or as a
// simulator collapses any port, make a node, and a routine gives each node its value.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include "codegen/passes/plain/steps.h"

namespace verilane::program {
namespace {

/// Strengths, with room for what drives an inout port from outside: it beats a pull, and no more.
constexpr int level_of(Strength strength) { return 2 * static_cast<int>(strength); }
constexpr int kOutsideLevel = level_of(Strength::Pull) + 1;
constexpr int kStrongLevel = level_of(Strength::Strong);

uint32_t width_of(const Extent& extent) { return extent.end - extent.first; }
Extent part_of(const Extent& extent, uint32_t offset, uint32_t width) {
  return {extent.variable, extent.first + offset, extent.first + offset + width};
}

struct DriveSite {
  Extent target;
  uint32_t routine = 0;
  Value drive = Value::None;
};

struct Driver {
  Extent target;
  Extent source;  ///< Of the variable that holds what it drives.
  int zero_level = kStrongLevel;
  int one_level = kStrongLevel;
  Location location = 0;
  VariableId enable = VariableId::None;  ///< For the outside: gets the bits that the design drives instead.
};

struct Node {
  std::vector<Extent> nets;
  std::vector<Driver> drivers;
};

/// Bits of a value that are those of a net, or with no variable, anything else.
using Piece = Extent;

/// Appends the pieces of `value[first +: width]`, lowest first.
void split_value(const Program& program, const Routine& routine, Value value, uint32_t first, uint32_t width,
                 std::vector<Piece>& pieces) {
  const Instruction& made = routine[value];
  if (made.code == Code::Extract)
    return split_value(program, routine, made.operands[0], first + made.n, width, pieces);
  if (made.code == Code::Concat || made.code == Code::Extend || made.code == Code::SignedExtend) {
    for (const Value part : made.operands) {
      const uint32_t size = routine[part].type.number;
      const uint32_t taken = first < size ? std::min(size - first, width) : 0;
      if (taken > 0) split_value(program, routine, part, first, taken, pieces);
      first -= std::min(first, size);
      width -= taken;
    }
  } else if (made.code == Code::Load) {
    Value place = made.operands[0];
    while (routine[place].code == Code::Part) place = routine[place].operands[0];
    const Extent whole = extent_of(routine, made.operands[0]);
    if (routine[place].code == Code::Variable && program[whole.variable].net != Net::None &&
        width_of(whole) == made.type.number)
      return pieces.push_back(part_of(whole, first, width));
  }
  if (width > 0) pieces.push_back({VariableId::None, 0, width});
}

/// Builds the code that gives a node's nets their value.
class Resolver {
 public:
  Resolver(Builder& builder, const Node& node, States states)
      : b_(builder), node_(node), width_(width_of(node.nets[0])), has_x_(states == States::Four) {}

  void build() {
    const Driver* only = node_.drivers.size() == 1 ? node_.drivers.data() : nullptr;
    if (only != nullptr && std::min(only->zero_level, only->one_level) > level_of(Strength::Pull) &&
        !has(Net::Supply0) && !has(Net::Supply1) && !has(Net::Trireg) && !has(Net::Tri0) && !has(Net::Tri1))
      return store({b_.load(b_.place_of(only->source))});

    for (const Driver& driver : node_.drivers) add_driver(driver);
    add_constant(Net::Tri0, Strength::Pull, false);
    add_constant(Net::Tri1, Strength::Pull, true);
    add_constant(Net::Supply0, Strength::Supply, false);
    add_constant(Net::Supply1, Strength::Supply, true);
    levels_.erase(level_of(Strength::HighZ));

    Value value = Value::None;
    Value driven = Value::None;
    Value strongly_driven = Value::None;
    for (const auto& [strength, level] : levels_) {
      const Value own = has(Net::And) ? b_.binary(Code::And, level.active, b_.invert(or_zeros(level.zeros)))
                                      : or_zeros(level.ones);
      if (!has_x_) value = value == Value::None ? own : b_.blend(level.active, own, value);
      add_to(driven, level.active);
      if (strength > kOutsideLevel) add_to(strongly_driven, level.active);
    }
    if (has_x_) value = value_with_x();
    for (const Driver& driver : node_.drivers)
      if (driver.enable != VariableId::None)
        b_.store(b_.place_of({driver.enable, driver.source.first, driver.source.end}),
                 or_zeros(strongly_driven));
    if (is_always_driven_) return store({value});
    if (has(Net::Trireg)) return store_driven_bits(or_zeros(value), or_zeros(driven));
    store({or_zeros(value), b_.invert(or_zeros(driven))});
  }

  [[nodiscard]] bool has(Net kind) const {
    return std::ranges::any_of(node_.nets,
                               [&](const Extent& net) { return b_.program()[net.variable].net == kind; });
  }

 private:
  /// The bits that are driven at one strength.
  struct Level {
    Value active = Value::None;
    Value zeros = Value::None;  ///< In two states, only on a wired AND.
    Value ones = Value::None;
    Value maybe_zeros = Value::None;  ///< An x is either, each with its own strength.
    Value maybe_ones = Value::None;
  };

  Value or_zeros(Value bits) { return bits != Value::None ? bits : b_.constant(width_, 0); }
  void add_to(Value& sum, Value bits) { sum = sum == Value::None ? bits : b_.binary(Code::Or, sum, bits); }

  /// A bit is 0 or 1 only if no driver that is as strong may have it otherwise (IEEE 1800, 28.12).
  Value value_with_x() {
    Level sure;
    Level stronger;
    for (const auto& [strength, level] : levels_ | std::views::reverse) {
      const Level before = stronger;
      for (const Value bits : {level.zeros, level.maybe_zeros}) add_to(stronger.zeros, or_zeros(bits));
      for (const Value bits : {level.ones, level.maybe_ones}) add_to(stronger.ones, or_zeros(bits));
      const auto unless = [&](Value bits, Value rivals) {
        const Value unopposed = b_.invert(or_zeros(rivals));
        return b_.binary(Code::And, or_zeros(bits), unopposed);
      };
      add_to(sure.ones, unless(level.ones, (has(Net::Or) ? before : stronger).zeros));
      add_to(sure.zeros, unless(level.zeros, (is_wired_and_ ? before : stronger).ones));
    }
    // Taking the drivers' own x, where they have one, keeps the trail to where it began.
    Value unknown = b_.constant({Bits(width_), Bits::ones(width_)});
    if (drivers_x_ != Value::None) unknown = b_.binary(Code::Xor, drivers_x_, unknown);
    unknown = b_.binary(Code::And, unknown, b_.invert(or_zeros(sure.zeros)));
    return b_.binary(Code::Or, or_zeros(sure.ones), unknown);
  }

  void add_driver_with_x(const Driver& driver, Value source) {
    const Value x = b_.unary(Code::XBits, source);
    add_to(drivers_x_, b_.binary(Code::And, source, x));
    for (const bool is_one : {false, true}) {
      Level& level = levels_[is_one ? driver.one_level : driver.zero_level];
      const Value bits = b_.unary(Code::Known, is_one ? source : b_.invert(source));
      add_to(is_one ? level.ones : level.zeros, bits);
      add_to(is_one ? level.maybe_ones : level.maybe_zeros, x);
      add_to(level.active, b_.binary(Code::Or, bits, x));
    }
  }

  void add_driver(const Driver& driver) {
    const Value source = b_.load(b_.place_of(driver.source));
    if (has_x_) return add_driver_with_x(driver, source);
    const Value ones = b_.unary(Code::Known, source);
    const Value active = b_.invert(b_.unary(Code::ZBits, source));
    const bool is_even = driver.zero_level == driver.one_level;
    const Value zeros =
        is_even && !is_wired_and_ ? Value::None : b_.binary(Code::And, active, b_.invert(ones));
    add_to(levels_[driver.one_level].ones, ones);
    add_to(levels_[driver.one_level].active, is_even ? active : ones);
    if (is_wired_and_) add_to(levels_[driver.zero_level].zeros, zeros);
    if (!is_even) add_to(levels_[driver.zero_level].active, zeros);
  }

  void add_constant(Net kind, Strength strength, bool is_one) {
    if (!has(kind)) return;
    Level& level = levels_[level_of(strength)];
    level.active = b_.constant(Bits::ones(width_));
    add_to(is_one ? level.ones : level.zeros, level.active);
    is_always_driven_ = true;
  }

  void store(std::vector<Value> operands) {
    operands.insert(operands.begin(), Value::None);
    for (const Extent& net : node_.nets) {
      operands[0] = b_.place_of(net);
      b_.act(Code::Store, operands);
    }
  }

  void store_driven_bits(Value value, Value driven) {
    b_.routine().kind = Routine::Kind::Latch;
    for (uint32_t bit = 0; bit < width_; ++bit)
      b_.when(b_.extract(driven, bit, 1), [&] {
        for (const Extent& net : node_.nets)
          b_.store(b_.place_of(part_of(net, bit, 1)), b_.extract(value, bit, 1));
      });
  }

  Builder& b_;
  const Node& node_;
  uint32_t width_;
  bool has_x_;
  Value drivers_x_ = Value::None;
  bool is_wired_and_ = has(Net::And);
  bool is_always_driven_ = false;
  std::map<int, Level> levels_;
};

class NetLowering {
 public:
  NetLowering(Tables& tables, States states)
      : tables_(tables),
        states_(states),
        program_(tables.program()),
        sites_(program_.variables.size()),
        is_shared_(program_.variables.size()) {}

  std::vector<Contest> lower() && {
    find_sites();
    std::vector<bool> is_input(sites_.size());
    for (const Port& port : program_.ports) {
      is_input[index_of(port.variable)] = port.direction == Port::Direction::Input;
      if (port.direction == Port::Direction::Inout ||
          (port.direction == Port::Direction::Input && !sites_[index_of(port.variable)].empty()))
        share(port.variable);
    }
    for (uint32_t i = 0; i < sites_.size(); ++i)
      if (needs_resolving(VariableId{i})) share(VariableId{i});
    for (size_t i = 0; i < shared_.size(); ++i) add_drivers(shared_[i]);
    for (uint32_t i = 0; i < sites_.size(); ++i)
      if (!is_shared_[i] && !is_input[i]) let_undriven_bits_float(VariableId{i});
    for (Port& port : program_.ports) add_outside_driver(port);

    cut_segments();
    make_nodes();
    for (const Extent& side : switched_)
      for_each_segment(side, [&](const Extent&, size_t node) { switched_nodes_.insert(node); });
    add_inout_ports();
    for (size_t i = 0; i < program_.routines.size(); ++i) lower_routine(i);
    std::vector<Contest> contests;
    for (const Node& node : nodes_) resolve(node, contests);
    return contests;
  }

 private:
  void share(VariableId net) {
    if (!is_shared_[index_of(net)]) shared_.push_back(net);
    is_shared_[index_of(net)] = true;
  }

  void find_sites() {
    for (uint32_t r = 0; r < program_.routines.size(); ++r) {
      const Routine& routine = program_.routines[r];
      for (uint32_t i = 0; routine.kind == Routine::Kind::Assign && i < routine.code.size(); ++i) {
        const Instruction& instruction = routine.code[i];
        if (instruction.code == Code::Connect) connect(routine, instruction);
        if (instruction.code != Code::Drive) continue;
        const Extent target = extent_of(routine, instruction.operands[0]);
        if (program_[target.variable].net == Net::None || width_of(target) == 0) continue;
        sites_[index_of(target.variable)].push_back({target, r, Value{i}});
        if (std::min(zero_strength(instruction.n), one_strength(instruction.n)) == Strength::HighZ)
          share(target.variable);
      }
    }
  }

  void connect(const Routine& routine, const Instruction& instruction) {
    Extent sides[2];
    int64_t origins[2];
    int64_t first = 0;
    int64_t end = INT64_MAX;
    for (int i = 0; i < 2; ++i) {
      sides[i] = extent_of(routine, instruction.operands[i]);
      origins[i] = origin_of(routine, instruction.operands[i]);
      first = std::max(first, sides[i].first - origins[i]);
      end = std::min(end, sides[i].end - origins[i]);
      if (program_[sides[i].variable].net == Net::None)
        throw input_error(
            "unsupported-net", program_.locations[instruction.location],
            fmt::format("'{}' is on an inout port, but is no net", path_of(program_, sides[i].variable)),
            "declare it as a wire");
    }
    if (first >= end) return;
    const auto side = [&](int i) {
      return Extent{sides[i].variable, static_cast<uint32_t>(origins[i] + first),
                    static_cast<uint32_t>(origins[i] + end)};
    };
    link(side(0), side(1));
    if (instruction.n == 1) switched_.push_back(side(0));
  }

  void link(const Extent& a, const Extent& b) {
    share(a.variable);
    share(b.variable);
    links_[a.variable].emplace_back(a, b);
    links_[b.variable].emplace_back(b, a);
  }

  bool needs_resolving(VariableId net) {
    std::vector<DriveSite>& sites = sites_[index_of(net)];
    if (sites.size() > 1)
      std::ranges::stable_sort(sites, {}, [](const DriveSite& site) { return site.target.first; });
    const auto overlap = [](const DriveSite& a, const DriveSite& b) { return a.target.end > b.target.first; };
    return program_[net].net > Net::Wire || std::ranges::adjacent_find(sites, overlap) != sites.end();
  }

  /// A port from another net makes the two one, so that strengths and drivers pass through it either way.
  void add_drivers(VariableId net) {
    for (const DriveSite& site : sites_[index_of(net)]) {
      const Routine& routine = program_.routines[site.routine];
      const Instruction& drive = routine[site.drive];
      const auto skipped = static_cast<uint32_t>(site.target.first - origin_of(routine, drive.operands[0]));
      std::vector<Piece> pieces;
      if (drive.m == 1)
        split_value(program_, routine, drive.operands[1], skipped, width_of(site.target), pieces);
      else
        pieces.push_back({VariableId::None, 0, width_of(site.target)});
      VariableId& holder = holders_.try_emplace({site.routine, site.drive}, VariableId::None).first->second;
      uint32_t offset = 0;
      for (const Piece& piece : pieces) {
        const Extent target = part_of(site.target, offset, width_of(piece));
        if (piece.variable != VariableId::None) {
          link(target, piece);
        } else {
          if (holder == VariableId::None) {
            holder = add_companion(tables_, net, "drive", routine[drive.operands[1]].type);
            program_.variables.back().is_four_state = true;  // An edge from x passes through it.
          }
          drivers_.push_back({target, part_of({holder}, skipped + offset, width_of(piece)),
                              level_of(zero_strength(drive.n)), level_of(one_strength(drive.n)),
                              drive.location});
        }
        offset += width_of(piece);
      }
    }
  }

  void let_undriven_bits_float(VariableId id) {
    Variable& net = program_.variables[index_of(id)];
    if (net.net == Net::None || net.initial != ConstantId::None) return;
    uint64_t driven = 0;
    for (const DriveSite& site : sites_[index_of(id)]) driven += width_of(site.target);
    if (driven == net.type.number) return;
    Bits floating = Bits::ones(net.type.number);
    for (const DriveSite& site : sites_[index_of(id)])
      floating.insert(site.target.first, Bits(width_of(site.target)));
    net.initial =
        tables_.constant({Bits(net.type.number), states_ == States::Four ? ~floating : Bits(), floating});
  }

  void add_outside_driver(Port& port) {
    if (port.direction == Port::Direction::Output || !is_shared_[index_of(port.variable)]) return;
    const VariableId net = port.variable;
    const Type type = program_[net].type;
    const int level = port.direction == Port::Direction::Inout ? kOutsideLevel : kStrongLevel;
    port.variable = add_companion(tables_, net, "outside", type);
    drivers_.push_back(
        {{net, 0, type.number}, {port.variable, 0, type.number}, level, level, program_[net].location});
  }

  /// The segments that make up an extent, all of whose ends are cuts.
  void for_each_segment(const Extent& extent, const auto& visit) const {
    for (auto at = segments_.find({extent.variable, extent.first}); at->first.second < extent.end; ++at)
      visit(Extent{extent.variable, at->first.second, std::next(at)->first.second}, at->second);
  }

  /// Cuts each net where a driver or a link begins or ends, and wherever a net that is linked to it is cut.
  void cut_segments() {
    std::set<VariableId> changed;
    const auto cut = [&](VariableId net, uint32_t bit) {
      if (segments_.try_emplace({net, bit}, segments_.size()).second && links_.contains(net))
        changed.insert(net);
    };
    const auto cut_around = [&](const Extent& extent) {
      cut(extent.variable, extent.first);
      cut(extent.variable, extent.end);
    };
    for (const VariableId net : shared_) cut_around(whole_extent(program_, net));
    for (const Driver& driver : drivers_) cut_around(driver.target);
    for (const auto& [net, links] : links_)
      for (const Link& link : links) cut_around(link.first);
    while (!changed.empty())
      for (const VariableId net : std::exchange(changed, {}))
        for (const Link& link : links_.at(net))
          for_each_segment(link.first, [&](const Extent& here, size_t) {
            cut(link.second.variable, link.second.first + here.first - link.first.first);
          });
  }

  void make_nodes() {
    std::vector<size_t> leaders(segments_.size());
    std::iota(leaders.begin(), leaders.end(), 0);
    const auto leader_of = [&](size_t segment) {
      while (leaders[segment] != segment) segment = leaders[segment] = leaders[leaders[segment]];
      return segment;
    };
    for (const auto& [net, links] : links_)
      for (const Link& link : links)
        for_each_segment(link.first, [&](const Extent& here, size_t segment) {
          const Cut there = {link.second.variable, link.second.first + here.first - link.first.first};
          leaders[leader_of(segment)] = leader_of(segments_.at(there));
        });
    for (auto& [cut, segment] : segments_) segment = leader_of(segment);

    nodes_.resize(segments_.size());
    std::ranges::sort(shared_);
    for (const VariableId net : shared_)
      for_each_segment(whole_extent(program_, net),
                       [&](const Extent& bits, size_t node) { nodes_[node].nets.push_back(bits); });
    for (const Driver& driver : drivers_)
      for_each_segment(driver.target, [&](const Extent& bits, size_t node) {
        Driver& part = nodes_[node].drivers.emplace_back(driver);
        part.source = part_of(driver.source, bits.first - driver.target.first, width_of(bits));
      });
  }

  /// An inout port stays as the input from outside. If the design can drive it, two outputs show how.
  void add_inout_ports() {
    for (size_t i = 0, count = program_.ports.size(); i < count; ++i) {
      const Port port = program_.ports[i];
      if (port.direction != Port::Direction::Inout) continue;
      program_.ports[i].direction = Port::Direction::Input;
      const auto is_outside = [&](const Driver& driver) { return driver.source.variable == port.variable; };
      const Extent pin = std::ranges::find_if(drivers_, is_outside)->target;
      bool is_driven = false;
      for_each_segment(pin,
                       [&](const Extent&, size_t node) { is_driven |= nodes_[node].drivers.size() > 1; });
      if (!is_driven) continue;
      const VariableId enable = add_companion(tables_, pin.variable, "enable", Type::bits(pin.end));
      for_each_segment(pin, [&](const Extent&, size_t node) {
        for (Driver& driver : nodes_[node].drivers)
          if (is_outside(driver)) driver.enable = enable;
      });
      program_.ports.push_back({port.name + "__out", Port::Direction::Output, port.is_signed, pin.variable});
      program_.ports.push_back({port.name + "__en", Port::Direction::Output, false, enable});
    }
  }

  void lower_routine(uint32_t index) {
    Routine& routine = program_.routines[index];
    bool needs_rewriting = false;
    for (uint32_t i = 0; i < routine.code.size(); ++i) {
      Instruction& instruction = routine.code[i];
      if (instruction.code == Code::Drive && !holders_.contains({index, Value{i}})) {
        instruction.code = Code::Store;
        instruction.n = instruction.m = 0;
      }
      needs_rewriting |= instruction.code >= Code::Drive && instruction.code <= Code::Release;
    }
    if (!needs_rewriting) return;
    Rewriter::rewrite(tables_, index, [&](Rewriter& b, const Instruction& instruction, Value value) {
      if (instruction.code < Code::Drive || instruction.code > Code::Release) return b.keep(instruction);
      if (instruction.code >= Code::Force) force_whole_nodes(b, instruction);
      if (instruction.code == Code::Drive)
        if (const VariableId holder = holders_.at({index, value}); holder != VariableId::None)
          b.store(holder, b.now(instruction.operands[1]));
      return Value::None;
    });
  }

  /// A Force or Release of a net is one of all the nets that are one with it.
  void force_whole_nodes(Rewriter& b, const Instruction& instruction) const {
    const Extent forced = extent_of(b.old(), instruction.operands[0]);
    if (!links_.contains(forced.variable)) {
      b.keep(instruction);
      return;
    }
    const int64_t origin = origin_of(b.old(), instruction.operands[0]);
    for_each_segment({forced.variable, 0, program_[forced.variable].type.number}, [&](const Extent& bits,
                                                                                      size_t node) {
      const uint32_t first = std::max(bits.first, forced.first);
      const uint32_t end = std::min(bits.end, forced.end);
      if (first < end && switched_nodes_.contains(node))  // Its far side would still have its own drivers.
        throw input_error(
            "unsupported-net", program_.locations[instruction.location],
            fmt::format("'{}' is forced, but is on a 'tran'", path_of(program_, forced.variable)),
            "force what drives it");
      for (size_t i = 0; first < end && i < nodes_[node].nets.size(); ++i) {
        std::vector<Value> operands = {
            b.place_of(part_of(nodes_[node].nets[i], first - bits.first, end - first))};
        if (instruction.code == Code::Force) {
          operands.push_back(b.part(b.now(instruction.operands[1]), first - origin, end - first));
          operands.push_back(b.extract(b.now(instruction.operands[2]), first - origin, end - first));
        }
        b.like(instruction, std::move(operands));
      }
    });
  }

  void resolve(const Node& node, std::vector<Contest>& contests) {
    if (node.nets.empty()) return;
    const Variable& net = program_[node.nets[0].variable];
    bool is_wired = false;
    add_routine(tables_, {.kind = Routine::Kind::Assign, .scope = net.scope, .location = net.location},
                [&](Builder& b) {
                  Resolver resolver(b, node, states_);
                  resolver.build();
                  is_wired = resolver.has(Net::And) || resolver.has(Net::Or) || resolver.has(Net::Supply0) ||
                             resolver.has(Net::Supply1);
                });
    Contest contest{node.nets};
    for (const Driver& driver : node.drivers)
      if (driver.zero_level == kStrongLevel && driver.one_level == kStrongLevel)
        contest.drivers.push_back({driver.source.variable, driver.location});
    if (!is_wired && contest.drivers.size() > 1) contests.push_back(std::move(contest));
  }

  using Cut = std::pair<VariableId, uint32_t>;
  using Link = std::pair<Extent, Extent>;

  Tables& tables_;
  States states_;
  Program& program_;
  std::vector<std::vector<DriveSite>> sites_;  ///< By net.
  std::vector<bool> is_shared_;
  std::vector<VariableId> shared_;
  std::map<VariableId, std::vector<Link>> links_;  ///< By the net of their first extent.
  std::vector<Extent> switched_;                   ///< One side of each `tran`.
  std::set<size_t> switched_nodes_;
  /// For each Drive of a shared net, the variable that holds its value, unless links stand for all of it.
  std::map<std::pair<uint32_t, Value>, VariableId> holders_;
  std::vector<Driver> drivers_;
  std::map<Cut, size_t>
      segments_;  ///< The number of the segment that begins at each cut; later, of its node.
  std::vector<Node> nodes_;
};

}  // namespace

std::vector<Contest> lower_nets(Tables& tables, States states) { return NetLowering(tables, states).lower(); }

}  // namespace verilane::program
