// The program: what the source means, with the language's variety gone. It stands above the word graph.
//
// A program is flat: each instance has variables and routines of its own. It comes in two forms. As the
// front end writes it, constants hold x and z, nets have drivers, and variables can be forced. Passes turn
// those into plain two-state loads and stores, which leaves a *plain* program: the form that runs.
#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/bits.h"

namespace verilane::program {

// Indices into Program's tables. A Value is an index into its routine's code.
enum class ScopeId : uint32_t { None = UINT32_MAX };
enum class VariableId : uint32_t { None = UINT32_MAX };
enum class RoutineId : uint32_t { None = UINT32_MAX };
enum class ShapeId : uint32_t { None = UINT32_MAX };
enum class ConstantId : uint32_t { None = UINT32_MAX };
enum class Value : uint32_t { None = UINT32_MAX };
using Location = uint32_t;

template <class Id>
requires std::is_enum_v<Id>
[[nodiscard]] constexpr size_t index_of(Id id) { return static_cast<size_t>(id); }

/// Whatever has a fixed size is Bits, however it was declared. A real is the 64 bits of a double. In an
/// unpacked array the lowest index comes lowest, and in a structure the last member does.
/// All types are values: a store copies.
struct Type {
  enum class Kind : uint8_t { None, Bits, String, List, Map, Record };
  Kind kind = Kind::None;
  uint32_t number = 0;  ///< The width of Bits, at least 1; an index into Program::aggregates from List on.

  [[nodiscard]] static constexpr Type bits(uint32_t width) { return {Kind::Bits, width}; }
  [[nodiscard]] static constexpr Type string() { return {Kind::String}; }
  [[nodiscard]] constexpr bool is_bits() const { return kind == Kind::Bits; }
  [[nodiscard]] constexpr bool is_aggregate() const { return kind >= Kind::List; }
  auto operator<=>(const Type&) const = default;
};

/// A type's *default* is zeros, an empty string or map, or a list or record of defaults.
struct Aggregate {
  /// A List's element; a Map's key, which is Bits or String, and its element; a Record's fields.
  /// Those that are aggregates come before this one.
  std::vector<Type> parts;
  uint32_t length = 0;         ///< Of a List's default. It is not 0 for a fixed array of, say, strings.
  bool is_key_signed = false;  ///< Decides the order of a Map.
  auto operator<=>(const Aggregate&) const = default;
};

struct Constant {
  Bits value;  ///< 0 where the constant is x or z.
  Bits x;      ///< These two have the value's width, or no width if they would be all zeros.
  Bits z;
  bool operator==(const Constant&) const = default;
};

/// How the source divides a variable's bits. It gives names to parts, and has no bearing on values.
struct Shape {
  enum class Kind : uint8_t { Bit, Real, Event, PackedArray, UnpackedArray, Structure };
  struct Member {
    std::string name;
    uint32_t offset = 0;
    ShapeId shape = ShapeId::None;
    auto operator<=>(const Member&) const = default;
  };
  Kind kind = Kind::Bit;
  uint32_t width = 1;
  bool is_signed = false;
  int32_t left = 0;  ///< An array's range. The right end of a packed array comes lowest.
  int32_t right = 0;
  ShapeId element = ShapeId::None;  ///< Shapes refer only to earlier ones.
  std::vector<Member> members;      ///< Those of a union overlap.
  auto operator<=>(const Shape&) const = default;
};

struct Scope {
  enum class Kind : uint8_t { Package, Instance, Generate, Block, Subroutine };
  Kind kind = Kind::Instance;
  std::string name;                ///< Without the indices. Empty for a block that the source does not name.
  std::vector<int64_t> indices;    ///< Its place in a generate loop or an array of instances.
  std::string module;              ///< Of an Instance.
  ScopeId parent = ScopeId::None;  ///< An earlier scope; None for a top or a package.
  int time_unit = 0;               ///< As a power of ten of seconds.
  Location location = 0;
};

enum class Lifetime : uint8_t {
  Static,
  Automatic,  ///< One for each call. If it is passed to Spawn, it lives for as long as anything refers to it.
  Reference,  ///< A parameter that stands for the caller's place.
};

/// How a net combines its drivers. `trireg` holds its value while nothing drives it.
enum class Net : uint8_t { None, Wire, And, Or, Tri0, Tri1, Supply0, Supply1, Trireg };
enum class Strength : uint8_t { HighZ, Weak, Pull, Strong, Supply };

struct Variable {
  std::string name;  ///< Within its scope. Those that the compiler makes begin with `$`.
  ScopeId scope = ScopeId::None;
  Type type;
  ShapeId shape = ShapeId::None;  ///< Given for the source's own variables that are Bits.
  Lifetime lifetime = Lifetime::Static;
  Net net = Net::None;  ///< Passes leave it, though they take the drivers away.
  /// With no `initial`, the source starts it at x, or at z if it is a net. Two states start it at 0.
  bool is_four_state = false;
  ConstantId initial = ConstantId::None;  ///< For Static Bits; otherwise it starts at its type's default.
  Location location = 0;
  bool is_uncounted = false;  ///< Coverage leaves out its toggles.

  [[nodiscard]] bool is_hidden() const { return name.starts_with('$'); }
};

/// Operands are called a, b and c in order, and the two numbers of an instruction n and m. Values are
/// unsigned and wrap at the result's width, unless the name says Signed. An `int` is 32 bits, signed.
/// Until a program is plain, an operation treats x and z as Verilog's operator does, and all else as 0.
enum class Code : uint8_t {
  Const,  ///< constants[n]
  Text,   ///< the string texts[n]

  // The word graph's operations, as in graph.h.
  Not,
  And,
  Or,
  Xor,
  Add,
  Sub,
  Mul,
  Div,
  Rem,
  Eq,  ///< also of two values of any one type
  Less,
  ReduceOr,
  ReduceXor,
  Mux,  ///< also of two values of any one type
  Shl,
  Extract,  ///< a[n +: width], which lies inside a
  Concat,

  // Those that the graph spells with several.
  Shr,           ///< a >> b, where b has any width
  SignedShr,     ///< a >>> b
  SignedDiv,     ///< rounds towards zero; 0 if b is 0
  SignedRem,     ///< has a's sign; 0 if b is 0
  SignedLess,    ///< a < b
  Power,         ///< a ** b, where b has any width. Bit 0 of n says that a is signed, and bit 1 that b is.
  Extend,        ///< a, with zeros above it
  SignedExtend,  ///< a, with its top bit above it
  Replicate,     ///< as many copies of a as fill the width
  Reverse,       ///< a's blocks of n bits in the opposite order; n divides the width
  CountOnes,     ///< an int
  Log2,          ///< the int $clog2(a)

  // Those that see x and z. A plain program has none.
  Same,          ///< a === b, of two values of any one type
  MatchZ,        ///< as casez compares a and b
  MatchX,        ///< as casex compares a and b
  MatchPattern,  ///< a ==? b
  XBits,         ///< 1 for each bit of a that is x
  ZBits,         ///< 1 for each bit of a that is z
  Known,         ///< a, with 0 for x and z

  // Reals.
  RealMath,     ///< the RealFunction n of a, or of a and b
  RealEq,       ///< a == b
  RealLess,     ///< a < b
  RealOfBits,   ///< the number a, which is signed if n is 1
  BitsOfReal,   ///< a rounded, with halves away from zero, in two's complement; 0 if a is not finite
  RealOfFloat,  ///< the real that the 32 bits of a float stand for
  FloatOfReal,  ///< the 32 bits of the float nearest to a

  // Strings. They hold no zero byte, except those from Format, which are printed with them.
  StringOfBits,  ///< a's bytes, highest first, without those that are 0
  BitsOfString,  ///< a's last character lowest, cut or filled with zeros above
  JoinStrings,   ///< its operands one after another
  Length,        ///< an int
  Substring,     ///< characters b to c, both ints; empty unless 0 <= b <= c < length
  Compare,       ///< the int -1, 0 or 1
  ChangeCase,    ///< to upper case if n is 1, or else to lower
  /// As $sformatf(a, b...). texts[n] has a letter for each operand after a: `u`nsigned, `s`igned, `r`eal or
  /// `t` for a string; runtime/format.h has two more, for x and z. `%m` gives the routine's scope, and `%t`
  /// takes times in that scope's unit.
  Format,
  /// As $sscanf(a, b): a List of Strings with a *token* for each field that is assigned. A token is a letter
  /// of `b`, `o`, `d`, `h`, `f` and `s`, and then the field's text. If the input ends before the first field
  /// is converted, the list holds one empty string.
  Scan,
  /// Token a as a number: its leading digits; `s` as BitsOfString. A plain program gives x and z as 0, and
  /// asks where they are with `with_digits` in n, as it does of ReadImage.
  BitsOfToken,
  RealOfToken,  ///< token a as a real

  // Aggregates.
  Default,  ///< the default of the result's type
  Make,     ///< a List of its operands, or a Record with them as its fields
  /// List a in the order of the keys in list b, which is as long. Stable. The letter n is the keys' kind, as
  /// for Format; descending if m is 1.
  Sort,

  // Places. A place is no value, but says where Load and Store act; its type is that of what it holds. It is
  // looked up when it is used. Bits outside the place that they are taken from, a missing element and a
  // missing key read as the default, and a store to them does nothing, except that it adds a key.
  Variable,     ///< variables[n], which is static or this routine's own
  Part,         ///< the bits of place a from bit n up; n may be negative
  Index,        ///< the bits of place a from bit n + b * m up; n and m may be negative
  SignedIndex,  ///< the same with b signed
  Element,      ///< element b, an int counted from 0, of the List at place a; or key b of a Map
  Field,        ///< field n of the Record at place a

  Load,     ///< what place a holds
  Sampled,  ///< what the static place a held as this time step began; in step 0, its initial value
  Size,     ///< the elements of the List or Map at place a, as an int
  HasKey,   ///< whether the Map at place a has key b
  /// The key of the Map at place a that follows b or, if n is 1, that comes before it. With no b, its first
  /// key or, if n is 1, its last. If there is no such key: b, or with no b the default.
  NextKey,

  Declare,  ///< Makes the automatic variables[n] anew, with its default. A call begins with all of them new.
  Store,    ///< Puts b in place a.
  /// The same in the nonblocking region, c ticks from now if there is a c. The indices are those of now.
  StoreLater,
  Insert,  ///< Puts c before element b of the List at place a; nothing unless 0 <= b <= its size.
  Erase,   ///< Removes element or key b, if there is one, from place a.
  Resize,  ///< Cuts the List at place a to b elements, or fills it with defaults.

  // Nets and forces. A plain program has none. Their places are static, with no step but Part.
  /// In an Assign routine: drives the net at place a with b. n is `strengths(...)`. m is 1 for a port, whose
  /// two nets are one if the direction turns out not to hold. A variable is driven with Store instead,
  /// unless there are delays: further operands give those for rise, fall and turn-off, in ticks.
  Drive,
  Connect,  ///< In an Assign routine: the nets at places a and b are one, by a port or (n is 1) a switch.
  /// Place a follows the hidden variable at place b, which an Assign routine keeps current and which is about
  /// to become c. n is 1 for `force`, and 0 for a procedural `assign`, which a force overrides.
  Force,
  Release,  ///< Undoes the Forces of kind n on place a.

  // Structure. If, Block and Loop each run to their End. A value or place can be used from its instruction
  // to the Else or End of the innermost of these around it.
  If,     ///< on the one bit a
  Else,   ///< optional
  Block,  ///< n is the ScopeId by which Disable knows it, or -1
  Loop,   ///< repeats until an Exit
  End,
  Exit,  ///< Goes on after the End of a, which is a Block or Loop around this.
  /// Runs routines[n] with an operand for each parameter: a place for a Reference, or else a value. Yields
  /// its result, if it has one. The callee may wait.
  Call,

  // Triggers, for Wait. Their places have no step but Part. A clock of hardware in four states also has a
  // place b, whose going the other way is the same edge.
  Rises,    ///< the one bit at place a goes to 1
  Falls,    ///< it goes to 0
  Changes,  ///< what place a holds changes
  After,    ///< a ticks have passed; with 0, the inactive region has come

  /// Suspends the process until one of its triggers fires, or for ever if it has none. At most one is an
  /// After, and the one-bit result says whether that one ended the wait.
  Wait,
  AwaitObserved,  ///< Suspends it until the active and nonblocking regions of this time step are empty.
  /// Starts routines[n], with operands as for Call, as a child process. It first runs once this process waits
  /// or ends. If m is 1 it is nobody's child, so that no Join and no disabling concerns it. If m is 2 it is
  /// also *deferred*: it starts in the observed region, and never if this process runs again before that.
  Spawn,
  /// Waits until m of the last n children that this process spawned have ended. It follows their Spawns.
  Join,
  WaitFork,     ///< Waits until all children of this process have ended.
  DisableFork,  ///< Ends all descendants of this process.
  Kill,         ///< Ends the spawned process whose Self is a, with its descendants. This may be one of them.
  /// Each process that is inside a Block of scope n, in any call, goes on after its End. The processes that
  /// were spawned in there end, with their descendants.
  Disable,
  Postpone,  ///< Runs routines[n], which has no parameters and does not wait, as this time step ends.

  // Effects, and questions to the outside. Files go by int descriptors, as in Verilog.
  Now,  ///< the time in ticks, in 64 bits
  /// 64 bits that no other process has. The top one is set unless this process was spawned. Back ends differ
  /// in the others.
  Self,
  IsAlive,  ///< whether the process whose Self is a has yet to end; always, unless it was spawned
  Print,    ///< Writes string b to the file or channels a. Standard output is 1.
  Report,   ///< A message a of the ReportKind n.
  /// The CheckKind n of the one bit a, with the label texts[m]. The source's action blocks follow in an If
  /// on the same a. A Mark may have an index b.
  Check,
  Finish,         ///< $finish or, if n is 1, $stop
  SetTimeFormat,  ///< $timeformat(a, b, c, d), of two ints, a string and an int
  Random,         ///< the next int of the lane's $random
  Urandom,        ///< the next 32 bits of this process's $urandom
  Reseed,         ///< Starts that stream again from a, of at most 64 bits, and gives the state that it had.
  /// The Distribution n from the seed a, with the ints b and c as its arguments, and 0 for those that it
  /// lacks. The low 32 bits are the result and the high 32 the next seed. It has no effect.
  Draw,
  HasPlusarg,   ///< whether some plusarg begins with string a
  ScanPlusarg,  ///< the token for $value$plusargs with format a; empty if no plusarg matches
  /// The answer to the constraints in list a, after the answer b, with the seed c. See ../solver/problem.h.
  Solve,
  Open,       ///< $fopen of the name a in mode b or, with no b, as a channel
  File,       ///< the int from the FileAction n on descriptor a, with the ints b and c where it takes them
  FileError,  ///< the text of the last error on descriptor a
  ReadLine,   ///< up to b characters from descriptor a, as far as the end of the line
  ScanFile,   ///< as Scan, from descriptor a
  /// The words of the memory file named a, with digits of n bits, for a memory whose indices run from b up to
  /// c and which has m words at each. If the source gives them, d and e are the first and last index to
  /// load. All indices are 64 bits, signed. The result is a List of Bits: each has a word below, and in its
  /// top 64 bits that word's position, counted from the memory's first word.
  ReadImage,
  /// The ForeignStep m of a call of the C function that texts[n] declares, or of $system: see foreign.h. Its
  /// operands and its result are Bits or strings.
  Foreign,
  DumpFile,      ///< $dumpfile(a)
  DumpScope,     ///< $dumpvars of scope n, or of all if n is -1, to the depth a
  DumpVariable,  ///< $dumpvars of variables[n]
  DumpSwitch,    ///< the DumpAction n
};

/// Those from Add on take two operands. Short rounds to the nearest float.
enum class RealFunction : uint8_t {
  // clang-format off
  Negate, Short, Truncate, Floor, Ceil, Sqrt, Exp, Ln, Log10, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh,
  Asinh, Acosh, Atanh, Add, Sub, Mul, Div, Pow, Atan2, Hypot,
  // clang-format on
};
/// A Violation is of `unique` or `priority`. It counts only if its process does not run again in that time
/// step. Fatal also finishes. Refusal ends the run as the input error `run-time-error`.
enum class ReportKind : uint8_t { Info, Warning, Error, Fatal, Violation, Refusal };
/// A Handled check has an `else`, which in a bench decides what its failure means. A Mark says that a
/// point of coverage is reached; see points.h.
enum class CheckKind : uint8_t { Assert, Assume, Cover, HandledAssert, HandledAssume, Mark };
enum class Distribution : uint8_t { Random, Uniform, Normal, Exponential, Poisson, ChiSquare, T, Erlang };
/// Unget takes the character, and Seek the offset and its origin. Flush of descriptor 0 flushes all.
enum class FileAction : uint8_t { Close, Flush, Get, Unget, IsAtEnd, Tell, Seek, ErrorNumber };
enum class DumpAction : uint8_t { On, Off, All, Flush };

/// The name of each variable that a Force follows.
inline constexpr const char* kForceSource = "$force_source";

/// The top bit of Self.
inline constexpr uint64_t kUnspawned = uint64_t{1} << 63;

[[nodiscard]] constexpr int64_t strengths(Strength zero, Strength one) {
  return static_cast<int64_t>(zero) | static_cast<int64_t>(one) << 4;
}
[[nodiscard]] constexpr bool suspends(Code code) {
  return code == Code::Wait || code == Code::AwaitObserved || code == Code::Join || code == Code::WaitFork;
}
[[nodiscard]] constexpr bool is_place(Code code) { return code >= Code::Variable && code <= Code::Field; }
[[nodiscard]] constexpr bool is_trigger(Code code) { return code >= Code::Rises && code <= Code::After; }
/// Whether it runs to an End.
[[nodiscard]] constexpr bool opens_region(Code code) {
  return code == Code::If || code == Code::Block || code == Code::Loop;
}
/// Whether the result follows from the operands alone, and nothing else happens.
[[nodiscard]] constexpr bool is_pure(Code code) {
  return (code <= Code::Sort && code != Code::Format && code != Code::Scan) || code == Code::Draw;
}

struct Instruction {
  Code code = Code::Const;
  Type type;  ///< Of its result or its place; None if it has neither.
  std::vector<Value> operands;
  int64_t n = 0;
  int64_t m = 0;
  Location location = 0;
};

/// A subroutine, or a process. Processes stand in Program::routines in the order that decides races.
struct Routine {
  enum class Kind : uint8_t {
    Subroutine,   ///< Run by Call, Spawn or Postpone.
    Initializer,  ///< Gives static variables their values before time begins. Its stores wake nothing.

    // Combinational processes never wait. Each runs at time 0, and again when something that it loads has
    // changed. Only an Assign is woken by its own stores.
    Assign,  ///< A continuous assignment, a port or a gate. What the routines that it calls load is left out.
    Star,    ///< `always @*`. Likewise.
    Comb,    ///< `always_comb`. What its callees load counts too, but for those subroutines' own variables.
    Latch,   ///< `always_latch`. Likewise.

    Always,  ///< Starts again when it ends.
    Initial,
    Final,
  };
  Kind kind = Kind::Subroutine;
  ScopeId scope = ScopeId::None;
  bool is_reactive = false;              ///< It belongs to a `program`, as its children then do.
  bool is_primitive = false;             ///< It is made from the table of a user-defined primitive.
  std::vector<VariableId> locals;        ///< All of its variables that are not static, parameters first.
  uint32_t parameters = 0;               ///< How many of those are.
  VariableId result = VariableId::None;  ///< An automatic local. Its last value is the Call's.
  std::vector<Instruction> code;
  Location location = 0;

  const Instruction& operator[](Value value) const { return code[index_of(value)]; }
  [[nodiscard]] bool is_combinational() const { return kind >= Kind::Assign && kind <= Kind::Latch; }
};

/// A port of the top module. Its variable is Bits, with any array's leftmost element highest.
struct Port {
  enum class Direction : uint8_t { Input, Output, Inout };
  std::string name;
  Direction direction = Direction::Input;
  bool is_signed = false;
  VariableId variable = VariableId::None;
};

/// How the sources were read: as hardware under a stimulus, or as a bench that makes its own time.
enum class Reading : uint8_t { Run, Sim };

struct Program {
  Reading reading = Reading::Run;
  bool is_plain = false;
  int precision = 0;  ///< The length of a tick, as a power of ten of seconds.
  std::vector<Scope> scopes;
  std::vector<Port> ports;  ///< Only for Reading::Run, which has one top.
  std::vector<Variable> variables;
  std::vector<Routine> routines;
  std::vector<Aggregate> aggregates;
  std::vector<Shape> shapes;
  std::vector<Constant> constants;
  std::vector<std::string> texts;
  std::vector<std::string> locations = {""};  ///< "file:line"; the first is for what has no source.

  const Scope& operator[](ScopeId id) const { return scopes[index_of(id)]; }
  const Variable& operator[](VariableId id) const { return variables[index_of(id)]; }
  const Routine& operator[](RoutineId id) const { return routines[index_of(id)]; }
  const Shape& operator[](ShapeId id) const { return shapes[index_of(id)]; }
  const Constant& operator[](ConstantId id) const { return constants[index_of(id)]; }
  const Aggregate& operator[](Type type) const { return aggregates[type.number]; }
};

/// Such as `tb.lanes[3].core`. Scopes with no name are left out.
[[nodiscard]] std::string path_of(const Program& program, ScopeId scope);
[[nodiscard]] std::string path_of(const Program& program, VariableId variable);

/// The task or function that a scope is, or is a block of. None if there is none.
[[nodiscard]] ScopeId subroutine_of(const Program& program, ScopeId scope);

/// Bits of one variable. If it is not Bits, the range is 0 to 1 and stands for all of it.
struct Extent {
  VariableId variable = VariableId::None;
  uint32_t first = 0;
  uint32_t end = 0;
  auto operator<=>(const Extent&) const = default;
};

[[nodiscard]] Extent whole_extent(const Program& program, VariableId variable);

/// The variable that a place lies in.
[[nodiscard]] VariableId root_of(const Routine& routine, Value place);

/// The bits that a place can touch, whatever its indices are. It is empty if the place lies outside its
/// variable.
[[nodiscard]] Extent extent_of(const Routine& routine, Value place);

/// Whether a place has no step but Part, so that it always means the same bits.
[[nodiscard]] bool is_fixed(const Routine& routine, Value place);

}  // namespace verilane::program
