// One lane's strings, lists, records and maps. Copies share an object until one of them is edited.
//
// Functions take a *place*: the address of a handle. Place 0 stands for a missing element; it reads as the
// default, and an edit of it does nothing. Once a lane has ended they may do nothing, but they stay safe.
#ifndef VL_LOCKSTEP_HEAP_H
#define VL_LOCKSTEP_HEAP_H

#include "runtime/lockstep/job.h"

namespace vl {

VL_FUNCTION u32 add_at_once(u32* counter, u32 amount) {
#ifdef __CUDACC__
  return atomicAdd(counter, amount);
#else
  return (*counter += amount) - amount;
#endif
}

/// Of an aggregate type. A record is a list of one element.
struct Layout {
  u32 stride;
  u32 handles;
  u32 length;  ///< Of the default.
};

/// A map's key: some words, or if there are none the place of a string.
struct Key {
  u32 words;
  const u32* value;
};

class Heap {
 public:
  /// An error is blamed on `location`.
  VL_FUNCTION Heap(const Job& given, u32* all, u32 arena_address, u32 at = 0)
      : job(given), words(all), base(arena_address), location(at) {}

  const Job& job;
  u32* words;
  u32 base;
  u32 location;

  [[nodiscard]] VL_FUNCTION Arena& arena() const { return *reinterpret_cast<Arena*>(words + base); }
  /// Handle 0 gives an empty one.
  [[nodiscard]] VL_FUNCTION Object& object(u32 handle) const {
    return *reinterpret_cast<Object*>(words + handle);
  }
  [[nodiscard]] VL_FUNCTION unsigned char* bytes(u32 handle) const {
    return reinterpret_cast<unsigned char*>(words + handle + Object::kWords);
  }
  [[nodiscard]] VL_FUNCTION u32 address(u32 handle, u32 index) const {
    const Object& list = object(handle);
    const u32 at = list.head + index;
    return handle + Object::kWords + (at < list.capacity ? at : at - list.capacity) * list.stride;
  }
  [[nodiscard]] VL_FUNCTION u32 find(u32 place, u32 index, u32 offset) const {
    const u32 handle = words[place];
    return index < object(handle).size ? address(handle, index) + offset : 0;
  }

  VL_FUNCTION void begin(Long lane, u32 roots) const {
    arena() = {lane, 0, Arena::kWords + roots, 0, 0, 0, {}};
    for (u32 i = 0; i < roots; ++i) words[base + Arena::kWords + i] = 0;
  }

  VL_APART void end(End how, Long time = 0) const {
    if (arena().has_ended != 0) return;
    arena().has_ended = 1;
    job.endings[add_at_once(&job.counters->ended, 1)] = {arena().lane, time, how, location};
  }

  /// Returns 0 if the lane has ended instead.
  [[nodiscard]] VL_FUNCTION u32 take(Long count) const {
    if (arena().top + count > job.arena_words) end(End::Outgrown);
    if (arena().has_ended != 0) return 0;
    arena().top += count;
    return base + arena().top - count;
  }

  /// An empty object with room for that many elements. Likewise.
  [[nodiscard]] VL_APART u32 make(Long size, u32 stride, u32 handles) const {
    const Long needed = Object::kWords + (stride == 0 ? (size + 3) / 4 : size * stride);
    u32 order = 4;
    while (Long{1} << order < needed) ++order;
    if (arena().charged + charge(order, stride) > job.heap_bytes) end(End::TooLarge);
    if (order > 29) end(End::Outgrown);
    if (arena().has_ended != 0) return 0;
    u32 handle = arena().free[order];
    if (handle != 0) arena().free[order] = words[handle];
    if (handle == 0) handle = take(Long{1} << order);
    if (handle == 0) return 0;
    arena().charged += charge(order, stride);
    const u32 room = (1U << order) - Object::kWords;
    object(handle) = {1, 0, stride == 0 ? room * 4 : room / stride, 0, stride, handles, order, 0};
    return handle;
  }

  VL_FUNCTION void retain(u32 handle) const {
    if (object(handle).count != 0) ++object(handle).count;
  }

  /// The objects that die wait in a list, so that nothing recurses.
  VL_APART void release(u32 first) const {
    u32 dead = 0;
    const auto drop = [&](u32 handle) {
      if (object(handle).count == 0) return;
      if (--object(handle).count != 0) return;
      object(handle).count = dead;
      dead = handle;
    };
    for (drop(first); dead != 0;) {
      const u32 handle = dead;
      dead = object(handle).count;
      each_handle(handle, drop);
      give_back(handle);
    }
  }

  /// The place takes over one count of the handle.
  VL_FUNCTION void put(u32 place, u32 handle) const {
    const u32 old = place == 0 ? handle : words[place];
    if (place != 0) words[place] = handle;
    if (old != 0) release(old);
  }
  VL_FUNCTION void assign(u32 place, u32 handle) const {
    retain(handle);
    put(place, handle);
  }

  /// Gives the place an object that nothing shares, with room for that many elements, or else returns 0.
  [[nodiscard]] VL_FUNCTION u32 own(u32 place, Layout layout, Long room = 0) const {
    const Object& now = object(words[place]);
    return now.count == 1 && room <= now.capacity ? words[place] : copy(place, layout, room);
  }

  [[nodiscard]] VL_FUNCTION u32 size(u32 place, u32 length) const {
    return words[place] == 0 ? length : object(words[place]).size;
  }

  /// Returns the address of the new element, which is zeros.
  [[nodiscard]] VL_FUNCTION u32 insert(u32 place, Layout layout, u32 index) const {
    const u32 before = size(place, layout.length);
    const u32 handle = index <= before ? own(place, layout, before + Long{1}) : 0;
    if (handle == 0) return 0;
    ++object(handle).size;
    if (index != before) make_gap(handle, index);
    const u32 at = address(handle, index);
    for (u32 i = 0; i < layout.stride; ++i) words[at + i] = 0;
    return at;
  }

  VL_FUNCTION void erase(u32 place, Layout layout, u32 index) const {
    const u32 handle = index < size(place, layout.length) ? own(place, layout) : 0;
    if (handle == 0) return;
    Object& list = object(handle);
    for (u32 i = 0; i < layout.handles; ++i) release(words[address(handle, index) + i]);
    const bool is_early = index < list.size / 2;
    if (index != 0 && index + 1 != list.size) slide(handle, index, is_early ? 0 : list.size - 1);
    if (is_early) list.head = list.head + 1 == list.capacity ? 0 : list.head + 1;
    --list.size;
  }

  VL_APART void resize(u32 place, Layout layout, u32 wanted) const {
    const u32 handle = own(place, layout, wanted);
    if (handle == 0) return;
    Object& list = object(handle);
    for (; list.size > wanted; --list.size)
      for (u32 i = 0; i < layout.handles; ++i) release(words[address(handle, list.size - 1) + i]);
    for (; list.size < wanted; ++list.size)
      for (u32 i = 0; i < layout.stride; ++i) words[address(handle, list.size) + i] = 0;
  }

  /// Of two strings: below, at or above 0.
  [[nodiscard]] VL_APART int compare_strings(u32 a, u32 b) const {
    const u32 a_size = object(a).size;
    const u32 b_size = object(b).size;
    for (u32 i = 0; i < a_size && i < b_size; ++i)
      if (bytes(a)[i] != bytes(b)[i]) return bytes(a)[i] < bytes(b)[i] ? -1 : 1;
    return a_size == b_size ? 0 : a_size < b_size ? -1 : 1;
  }

  // A map's elements are the nodes of a treap (Seidel and Aragon, 1996), in no order. Each ends with its two
  // children and its priority. A string key is its first handle, and any other key follows the handles.

  [[nodiscard]] VL_FUNCTION u32 find_key(u32 handle, Key key) const {
    const u32 node = *link_to(handle, key);
    return node == 0 ? 0 : address(handle, node - 1);
  }

  /// With no key, the first or the last.
  [[nodiscard]] VL_APART u32 next_key(u32 handle, Key key, bool is_backwards) const {
    u32 best = 0;
    for (u32 node = object(handle).root; node != 0;) {
      const int order = key.value == nullptr ? 0 : compare(handle, node, key);
      const bool is_beyond = key.value == nullptr || (is_backwards ? order > 0 : order < 0);
      if (is_beyond) best = address(handle, node - 1);
      node = links(handle, node)[is_beyond == is_backwards ? 1 : 0];
    }
    return best;
  }

  [[nodiscard]] VL_APART u32 open_key(u32 place, Layout layout, Key key) const {
    const bool is_new = find_key(words[place], key) == 0;
    const u32 at = is_new ? insert(place, layout, size(place, 0)) : own(place, layout);
    const u32 handle = words[place];
    if (at == 0 || !is_new) return at == 0 ? 0 : find_key(handle, key);
    if (key.words == 0) assign(at, words[*key.value]);
    for (u32 i = 0; i < key.words; ++i) words[at + layout.handles + i] = key.value[i];

    const u32 node = object(handle).size;
    u32 priority = ++arena().keys * 0x9e3779b9U;
    priority = links(handle, node)[2] = (priority ^ priority >> 15) * 0x85ebca6bU;
    u32* link = &object(handle).root;
    while (*link != 0 && links(handle, *link)[2] > priority)
      link = links(handle, *link) + (compare(handle, *link, key) > 0 ? 1 : 0);
    u32* sides[] = {links(handle, node), links(handle, node) + 1};
    for (u32 rest = *link; rest != 0;) {
      const int side = compare(handle, rest, key) > 0 ? 0 : 1;
      *sides[side] = rest;
      sides[side] = links(handle, rest) + (1 - side);
      rest = *sides[side];
    }
    *sides[0] = *sides[1] = 0;
    *link = node;
    return at;
  }

  VL_APART void erase_key(u32 place, Layout layout, Key key) const {
    const u32 handle = find_key(words[place], key) != 0 ? own(place, layout) : 0;
    if (handle == 0) return;
    u32* link = link_to(handle, key);
    const u32 node = *link;
    u32 sides[] = {links(handle, node)[0], links(handle, node)[1]};
    while (sides[0] != 0 && sides[1] != 0) {
      const int side = links(handle, sides[0])[2] > links(handle, sides[1])[2] ? 0 : 1;
      *link = sides[side];
      link = links(handle, sides[side]) + (1 - side);
      sides[side] = *link;
    }
    *link = sides[0] | sides[1];
    const u32 hole = address(handle, node - 1);
    for (u32 i = 0; i < layout.handles; ++i) release(words[hole + i]);
    const u32 last = address(handle, --object(handle).size);
    if (last == hole) return;
    *link_to(handle, {key.words, key.words == 0 ? &last : words + last + layout.handles}) = node;
    move(hole, last, layout.stride);
  }

  VL_FUNCTION void move(u32 to, u32 from, u32 count) const {
    for (u32 i = 0; i < count; ++i) words[to + i] = words[from + i];
  }
  template <class Visit>
  VL_FUNCTION void each_handle(u32 handle, Visit visit) const {
    const Object& list = object(handle);
    for (u32 i = 0; i < list.size && list.handles != 0; ++i)
      for (u32 j = 0; j < list.handles; ++j) visit(words[address(handle, i) + j]);
  }

 private:
  /// What the interpreter counts for a block that is half full, as one is when it has just grown.
  VL_FUNCTION static Long charge(u32 order, u32 stride) {
    const Long bytes = Long{2} << order;
    return 64 + (stride == 0 ? bytes : stride <= 2 ? bytes * 6 / stride : bytes + bytes * 24 / stride);
  }

  VL_FUNCTION void give_back(u32 handle) const {
    const Object& old = object(handle);
    arena().charged -= charge(old.order, old.stride);
    words[handle] = arena().free[old.order];
    arena().free[old.order] = handle;
  }

  [[nodiscard]] VL_APART u32 copy(u32 place, Layout layout, Long room) const {
    if (place == 0) return 0;
    const u32 old = words[place];
    const u32 count = size(place, layout.length);
    const Long replaced = object(old).count == 1 ? charge(object(old).order, layout.stride) : 0;
    arena().charged -= replaced;
    const u32 handle = make(room > count ? room : count, layout.stride, layout.handles);
    arena().charged += replaced;
    if (handle == 0) return 0;
    object(handle).size = count;
    object(handle).root = object(old).root;
    for (u32 i = 0; i < count; ++i)
      for (u32 j = 0; j < layout.stride; ++j)
        words[address(handle, i) + j] = old == 0 ? 0 : words[address(old, i) + j];
    each_handle(handle, [&](u32 inner) { retain(inner); });
    put(place, handle);
    return handle;
  }

  /// Moves the elements between, so that the gap at `from` comes to lie at `to`.
  VL_APART void slide(u32 handle, u32 from, u32 to) const {
    for (const u32 step = from < to ? 1 : ~0U; from != to; from += step)
      move(address(handle, from), address(handle, from + step), object(handle).stride);
  }

  VL_APART void make_gap(u32 handle, u32 index) const {
    Object& list = object(handle);
    const bool is_early = index < list.size / 2;
    if (is_early) list.head = (list.head == 0 ? list.capacity : list.head) - 1;
    slide(handle, is_early ? 0 : list.size - 1, index);
  }

  [[nodiscard]] VL_FUNCTION u32* links(u32 handle, u32 node) const {
    return words + address(handle, node - 1) + object(handle).stride - 3;
  }

  /// Whether the key lies below, at or above the node's.
  [[nodiscard]] VL_FUNCTION int compare(u32 handle, u32 node, Key key) const {
    const u32* const own = words + address(handle, node - 1);
    if (key.words == 0) return compare_strings(words[*key.value], own[0]);
    for (u32 i = key.words; i-- > 0;)
      if (const u32 other = own[object(handle).handles + i]; key.value[i] != other)
        return key.value[i] < other ? -1 : 1;
    return 0;
  }

  [[nodiscard]] VL_APART u32* link_to(u32 handle, Key key) const {
    u32* link = &object(handle).root;
    for (int order = 0; *link != 0 && (order = compare(handle, *link, key)) != 0;)
      link = links(handle, *link) + (order > 0 ? 1 : 0);
    return link;
  }
};

}  // namespace vl

#endif
