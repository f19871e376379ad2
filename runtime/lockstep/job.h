// The interface between a lockstep kernel and its host. Both compile this same text.
//
// The kernel runs *groups* of lanes: a vector's, a warp's, or one. A lane that ends gives its place to the
// next *ticket*, and leaves an Ending. Whatever needs the outside, such as text and files, is a question to
// the host, for whose answer the lane waits.
//
// The *heap* is an array of 32-bit words, and an *address* is an index into it. It holds, in order: a page of
// zeros, the table of shared answers, the kernel's constants, those answers, and an *arena* for each place.
#ifndef VL_LOCKSTEP_JOB_H
#define VL_LOCKSTEP_JOB_H

#include "runtime/portable.h"

namespace vl {

using u32 = unsigned;

constexpr u32 kPageShift = 12;
constexpr u32 kPageWords = 1 << kPageShift;
constexpr u32 kAnswerSlots = 1 << 14;
constexpr u32 kFirstConstant = kPageWords + kAnswerSlots;

enum class End : u32 {
  Finished,
  OutOfEvents,
  TimedOut,
  Decided,  ///< The time step of its first failure is over.
  Stuck,    ///< And the four after it, as for program::Runaway.
  TooDeep = Stuck + 5,
  TooLarge,  ///< It needs more than `heap_bytes`.
  Refused,   ///< The host could not answer, and knows why.
  // After these two the lane is run again from its start.
  Outgrown,  ///< Its arena is too small.
  Crowded,   ///< The host has no room for one more such lane.
};

struct Ending {
  Long lane;
  Long time;
  End end;
  u32 location;
};

/// A question or an answer passes through one of these, a part at a time.
struct Line {
  enum Signal : u32 { Idle, More, Asked, Next };
  static constexpr u32 kWords = 254;

  u32 signal;  ///< The kernel sets it, and the host puts it back to Idle.
  u32 count;
  u32 words[kWords];
};

/// A question is: the lane and the time in two words each, its number, its Bits, and then its strings. A
/// string is its length and its bytes, in whole words. An answer is one of these, and then a value. A list is
/// its length and its elements.
enum class Answer : u32 { Given, ForWholeTest, Refused, Crowded };

struct Counters {
  u32 taken;  ///< Tickets. It may pass their number.
  u32 ended;
  u32 pool_top;  ///< Where the next shared answer goes.
};

/// A counter of coverage, summed over lanes. It starts as zeros.
struct Sum {
  Long count;
  Long witness;  ///< The first lane that has added to it, inverted.
};

struct Job {
  u32* heap;
  u32* rows;
  u32* state;
  u32 places;  ///< How many lanes run at once.
  u32 first_arena;
  u32 arena_words;
  u32 steps;  ///< For each group, in this launch.

  const Long* tickets;  ///< Lanes' numbers.
  u32 ticket_count;
  u32 has_more;  ///< If set, a CPU returns for more tickets rather than leave places empty.
  Counters* counters;
  Ending* endings;
  Sum* sums;

  Long seeds;              ///< Lanes in each test.
  const Long* test_seeds;  ///< For each test.
  Long timeout;
  Long heap_bytes;

  Line* lines;
  u32 line_count;
  u32* line_locks;
  void (*serve)(void* host, Line* line);  ///< On a CPU. A GPU's host watches the lines.
  void* host;
};

/// What a kernel does a lane at a time. calls.h has the operands of each.
enum class Call : u32 {
  // clang-format off
  Size, Header, Find, FindKey, NextKey, Compare, BitsOfString,
  Divide, Power, RealMath, RealCompare, RealOfBits, BitsOfReal, RealOfFloat, FloatOfReal, Uniform,
  // Those from here on have effects.
  Given, End, Tally, Ask, NewPage, Assign, PutHeader, Reserve, Open, Insert, Erase, Resize, OpenKey, EraseKey, Sort,
  StringOfBits, Join, Substring, ChangeCase,
  // clang-format on
};

/// The start of a string, a list, a record or a map. Its elements follow. A *handle* is the address of one,
/// or 0 for its type's default.
struct Object {
  static constexpr u32 kWords = 8;

  u32 count;  ///< Of the handles to it; 0 if it lives for ever.
  u32 size;
  u32 capacity;
  u32 head;     ///< A list is a ring, and this is where it begins.
  u32 stride;   ///< The words of an element; 0 in a string.
  u32 handles;  ///< How many of the first of those are handles.
  u32 order;    ///< It takes 2^order words.
  u32 root;     ///< Of a map's tree, counted from 1.
};

/// The start of an arena. The handles of variables follow, and then objects.
struct Arena {
  static constexpr u32 kWords = 40;

  Long lane;
  Long charged;  ///< Against `heap_bytes`.
  u32 top;
  u32 has_ended;
  u32 has_files;  ///< It may have written what it reads, so it shares no answer.
  u32 keys;       ///< How many its maps have been given.
  u32 free[32];   ///< A list of blocks for each order.
};

}  // namespace vl

#endif
