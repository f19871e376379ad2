// How a lane asks the host. An answer that holds for a whole test, such as a plusarg or a memory file, is
// kept in the heap, where the test's other lanes find it.
#ifndef VL_LOCKSTEP_QUESTIONS_H
#define VL_LOCKSTEP_QUESTIONS_H

#include "runtime/lockstep/heap.h"

namespace vl {

/// The operands of Call::Ask. The places of its strings follow, and then the words of its Bits.
struct Question {
  enum Sharing : u32 { Never, IfStringsAre, UnlessFiles, Always, OpensFile };
  static constexpr u32 kWords = 10;
  static constexpr u32 kOfStrings = ~0U;

  u32 location;
  u32 number;
  u32 time[2];
  u32 sharing;
  u32 result_words;
  u32 result_place;   ///< 0 unless the result is an object,
  u32 result_stride;  ///< and then 0 for a string, or kOfStrings, or that of a list of Bits.
  u32 strings;
  u32 words;
};

#ifdef __CUDACC__
VL_FUNCTION u32 exchange_if(u32* word, u32 expected, u32 wanted) { return atomicCAS(word, expected, wanted); }
VL_FUNCTION void publish(u32* word, u32 value) {
  __threadfence_system();
  *static_cast<volatile u32*>(word) = value;
}
VL_FUNCTION u32 await_change(u32* word, u32 from) {
  u32 now = 0;
  while ((now = *static_cast<volatile u32*>(word)) == from) __nanosleep(500);
  __threadfence_system();
  return now;
}
#else
VL_FUNCTION u32 exchange_if(u32* word, u32 expected, u32 wanted) {
  const u32 old = *word;
  if (old == expected) *word = wanted;
  return old;
}
VL_FUNCTION void publish(u32* word, u32 value) { *word = value; }
VL_FUNCTION u32 await_change(const u32* word, u32 /*from*/) { return *word; }
#endif

/// Holds a line for as long as it lives.
class Wire {
 public:
  VL_FUNCTION explicit Wire(const Heap& heap)
      : job_(heap.job), number_((heap.base - job_.first_arena) / job_.arena_words % job_.line_count) {
    while (exchange_if(job_.line_locks + number_, 0, 1) != 0) await_change(job_.line_locks + number_, 1);
  }
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  VL_FUNCTION ~Wire() { publish(job_.line_locks + number_, 0); }

  VL_APART void put(u32 word) {
    if (at_ == Line::kWords) send(Line::More);
    words()[at_++] = word;
  }
  VL_APART u32 take() {
    if (at_ == Line::kWords) send(Line::Next);
    return words()[at_++];
  }
  VL_APART void send(Line::Signal signal) {
    Line& line = job_.lines[number_];
    line.count = at_;
    publish(&line.signal, signal);
#ifndef __CUDACC__
    job_.serve(job_.host, &line);
#endif
    await_change(&line.signal, signal);
    at_ = 0;
  }

 private:
  [[nodiscard]] VL_FUNCTION volatile u32* words() const { return job_.lines[number_].words; }

  const Job& job_;
  u32 number_;
  u32 at_ = 0;
};

class Asking {
 public:
  VL_FUNCTION Asking(Heap heap, const u32* operands, u32* result)
      : heap_(heap),
        question_(*reinterpret_cast<const Question*>(operands)),
        strings_(operands + Question::kWords),
        result_(result) {}

  VL_FUNCTION void run() {
    if (heap_.arena().has_ended != 0) return;
    if (question_.sharing == Question::OpensFile) heap_.arena().has_files = 1;
    if (may_share() && look_up()) return;
    Wire wire(heap_);
    const Long lane = heap_.arena().lane;
    const u32 head[] = {static_cast<u32>(lane), static_cast<u32>(lane >> 32), question_.time[0],
                        question_.time[1]};
    for (const u32 word : head) wire.put(word);
    each_word([&](u32 word) { wire.put(word); });
    wire.send(Line::Asked);
    const auto answer = static_cast<Answer>(wire.take());
    if (answer >= Answer::Refused) heap_.end(answer == Answer::Refused ? End::Refused : End::Crowded);
    is_shared_ = entry_ != 0 && answer == Answer::ForWholeTest;
    if (answer < Answer::Refused) receive(wire);
    if (entry_ != 0) share();
  }

 private:
  // A slot of the table holds one of these, or the address of an entry: the length of a question, its test,
  // its words, whether its answer is shared, and that answer.
  static constexpr u32 kEmpty = 0;
  static constexpr u32 kBeingAsked = 1;

  [[nodiscard]] VL_FUNCTION bool may_share() const {
    for (u32 i = 0; i < question_.strings && question_.sharing == Question::IfStringsAre; ++i)
      if (heap_.object(heap_.words[strings_[i]]).count != 0) return false;
    if (question_.sharing == Question::UnlessFiles) return heap_.arena().has_files == 0;
    return question_.sharing == Question::IfStringsAre || question_.sharing == Question::Always;
  }

  template <class Visit>
  VL_FUNCTION void each_word(Visit visit) const {
    visit(question_.number);
    for (u32 i = 0; i < question_.words; ++i) visit(strings_[question_.strings + i]);
    for (u32 i = 0; i < question_.strings; ++i) {
      const u32 handle = heap_.words[strings_[i]];
      const u32 size = heap_.object(handle).size;
      const u32 stride = heap_.object(handle).stride;  // A list of Bits goes as a string of its bytes.
      visit(stride == 0 ? size : size * stride * 4);
      for (u32 at = 0; at < size * stride; ++at)
        visit(heap_.words[heap_.address(handle, at / stride) + at % stride]);
      for (u32 at = 0; at < size && stride == 0; at += 4)
        visit(heap_.words[handle + Object::kWords + at / 4] &
              (size - at < 4 ? (1U << 8 * (size - at)) - 1 : ~0U));
    }
  }

  /// Returns 0 if there is no room.
  [[nodiscard]] VL_FUNCTION u32 take_shared(Long count) const {
    u32* const top = &heap_.job.counters->pool_top;
    if (*static_cast<volatile u32*>(top) + count > heap_.job.first_arena) return 0;
    const u32 at = add_at_once(top, count);
    return at + count <= heap_.job.first_arena ? at : 0;
  }

  /// Takes a shared answer, if there is one. If this lane is the first to ask, it makes an entry.
  VL_FUNCTION bool look_up() {
    constexpr u32 kMostProbes = 4;
    const auto test = static_cast<u32>(heap_.arena().lane / heap_.job.seeds);
    u32 hash = test;
    u32 length = 0;
    each_word([&](u32 word) {
      hash = (hash ^ hash >> 15 ^ word) * 0x9e3779b1U;
      ++length;
    });
    for (u32 probe = 0; probe < kMostProbes; ++probe) {
      slot_ = heap_.words + kPageWords + ((hash >> 12) + probe) % kAnswerSlots;
      if (*static_cast<volatile u32*>(slot_) == kEmpty && exchange_if(slot_, kEmpty, kBeingAsked) == kEmpty)
        return begin_entry(test, length);
      const volatile u32* word = heap_.words + await_change(slot_, kBeingAsked);
      if (word[0] != length || word[1] != test) continue;
      word += 2;
      bool is_same = true;
      each_word([&](u32 own) { is_same &= own == *word++; });
      if (!is_same) continue;
      if (*word++ == 0) return false;
      for (u32 i = 0; i < question_.result_words; ++i) result_[i] = word[i];
      if (question_.result_place != 0) heap_.put(question_.result_place, *word);
      return true;
    }
    return false;
  }

  VL_FUNCTION bool begin_entry(u32 test, u32 length) {
    entry_ = take_shared(Long{4} + length + question_.result_words);
    if (entry_ == 0) {
      publish(slot_, kEmpty);
      return false;
    }
    u32* word = heap_.words + entry_;
    *word++ = length;
    *word++ = test;
    each_word([&](u32 own) { *word++ = own; });
    return false;
  }

  VL_FUNCTION void share() const {
    u32* word = heap_.words + entry_ + 2 + heap_.words[entry_];
    *word++ = is_shared_ ? 1 : 0;
    *word = heap_.words[question_.result_place];
    for (u32 i = 0; i < question_.result_words; ++i) word[i] = result_[i];
    publish(slot_, entry_);
  }

  VL_FUNCTION void receive(Wire& wire) {
    for (u32 i = 0; i < question_.result_words; ++i) result_[i] = wire.take();
    if (question_.result_place == 0) return;
    if (question_.result_stride != Question::kOfStrings)
      return heap_.put(question_.result_place, receive_flat(wire, question_.result_stride));
    const u32 size = wire.take();
    const u32 list = heap_.make(size, 1, 1);
    for (u32 i = 0; i < size && heap_.arena().has_ended == 0; ++i)
      heap_.words[heap_.address(list, heap_.object(list).size++)] = receive_flat(wire, 0);
    heap_.put(question_.result_place, list);
  }

  VL_APART u32 receive_flat(Wire& wire, u32 stride) {
    const u32 size = wire.take();
    const Long count = stride == 0 ? (size + Long{3}) / 4 : Long{size} * stride;
    u32 handle = is_shared_ ? take_shared(Object::kWords + count) : 0;
    is_shared_ = handle != 0;
    if (is_shared_) heap_.object(handle) = {0, 0, size, 0, stride, 0, 0, 0};
    if (!is_shared_) handle = heap_.make(size, stride, 0);
    if (handle == 0) return 0;
    heap_.object(handle).size = size;
    for (u32 i = 0; i < count; ++i) heap_.words[handle + Object::kWords + i] = wire.take();
    return handle;
  }

  Heap heap_;
  const Question& question_;
  const u32* strings_;
  u32* result_;
  u32* slot_ = nullptr;
  u32 entry_ = 0;  ///< If this lane is to fill one.
  bool is_shared_ = false;
};

VL_APART void ask(Heap heap, const u32* operands, u32* result) { Asking(heap, operands, result).run(); }

}  // namespace vl

#endif
