// What a lockstep kernel does a lane at a time. Each call takes and gives some words.
#ifndef VL_LOCKSTEP_CALLS_H
#define VL_LOCKSTEP_CALLS_H

#include "runtime/lockstep/questions.h"
#include "runtime/random.h"

namespace vl {

VL_FUNCTION Long long_at(const u32* words) { return Long{words[1]} << 32 | words[0]; }
VL_FUNCTION void set_long(u32* words, Long value) {
  words[0] = static_cast<u32>(value);
  words[1] = static_cast<u32>(value >> 32);
}

/// Makes the string at `place` from `size` bytes, which `byte` gives in order.
template <class Byte>
VL_FUNCTION void make_string(Heap heap, u32 place, Long size, Byte byte) {
  const u32 handle = size == 0 ? 0 : heap.make(size, 0, 0);
  for (u32 i = 0; i < size && handle != 0; ++i) heap.bytes(handle)[i] = byte(i);
  if (handle != 0) heap.object(handle).size = size;
  heap.put(place, handle);
}

VL_APART void string_of_bits(Heap heap, u32 place, u32 count, const u32* words) {
  const auto byte = [&](u32 i) { return words[i / 4] >> i % 4 * 8 & 0xff; };
  u32 size = 0;
  u32 at = 4 * count;
  for (u32 i = 0; i < at; ++i) size += byte(i) != 0 ? 1 : 0;
  make_string(heap, place, size, [&](u32) {
    while (byte(--at) == 0) continue;
    return byte(at);
  });
}

VL_APART void bits_of_string(Heap heap, u32 handle, u32 count, u32* words) {
  const u32 size = heap.object(handle).size;
  for (u32 i = 0; i < count; ++i) words[i] = 0;
  for (u32 i = 0; i < size && i < 4 * count; ++i)
    words[i / 4] |= u32{heap.bytes(handle)[size - 1 - i]} << i % 4 * 8;
}

VL_APART void join(Heap heap, u32 place, u32 count, const u32* parts) {
  Long size = 0;
  for (u32 i = 0; i < count; ++i) size += heap.size(parts[i], 0);
  u32 at = 0;
  make_string(heap, place, size, [&](u32) {
    for (; at == heap.size(*parts, 0); at = 0) ++parts;
    return heap.bytes(heap.words[*parts])[at++];
  });
}

VL_APART void substring(Heap heap, u32 place, u32 handle, u32 first, u32 last) {
  make_string(heap, place, first <= last && last < heap.object(handle).size ? last - first + 1 : 0,
              [&](u32 i) { return heap.bytes(handle)[first + i]; });
}

VL_APART void change_case(Heap heap, u32 place, u32 handle, bool to_upper) {
  make_string(heap, place, heap.object(handle).size, [&](u32 i) {
    const u32 letter = heap.bytes(handle)[i];
    return letter - (to_upper ? 'a' : 'A') < 26 ? letter ^ ' ' : letter;
  });
}

/// A stable merge sort. `letter` is as for Format.
VL_APART void sort(Heap heap, u32 place, u32 list, u32 keys, u32 letter, u32 width, bool descends) {
  const Object& old = heap.object(list);
  const u32 size = old.size;
  if (size < 2 || keys == 0) return heap.assign(place, list);
  const auto key_word = [&](const u32* key, u32 i) {
    if (letter == 'r' && key[1] >> 31 != 0) return static_cast<u32>((0 - long_at(key)) >> 32 * i);
    return letter != 'u' && i == (width - 1) / 32 ? key[i] ^ 1U << (width - 1) % 32 : key[i];
  };
  const auto is_less = [&](u32 a, u32 b) {
    const u32* const x = heap.words + heap.address(keys, a);
    const u32* const y = heap.words + heap.address(keys, b);
    if (letter == 't') return heap.compare_strings(*x, *y) < 0;
    for (u32 i = (width + 31) / 32; i-- > 0;)
      if (key_word(x, i) != key_word(y, i)) return key_word(x, i) < key_word(y, i);
    return false;
  };
  const u32 scratch = heap.make(Long{8} * size, 0, 0);
  const u32 sorted = heap.make(size, old.stride, old.handles);
  if (sorted == 0) return;
  u32* from = heap.words + scratch + Object::kWords;
  u32* to = from + size;
  for (u32 i = 0; i < size; ++i) from[i] = i;
  for (u32 run = 1; run < size; run *= 2) {
    for (u32 first = 0; first < size; first += 2 * run) {
      const u32 middle = size - first < run ? size : first + run;
      const u32 end = size - middle < run ? size : middle + run;
      for (u32 at = first, a = first, b = middle; at < end; ++at)
        to[at] =
            b < end && (a == middle || (descends ? is_less(from[a], from[b]) : is_less(from[b], from[a])))
                ? from[b++]
                : from[a++];
    }
    u32* const done = to;
    to = from;
    from = done;
  }
  for (u32 i = 0; i < size; ++i) heap.move(heap.address(sorted, i), heap.address(list, from[i]), old.stride);
  heap.object(sorted).size = size;
  heap.each_handle(sorted, [&](u32 inner) { heap.retain(inner); });
  heap.release(scratch);
  heap.put(place, sorted);
}

VL_APART u32 new_page(Heap heap) {
  const u32 page = heap.take(kPageWords);
  for (u32 i = 0; i < kPageWords && page != 0; ++i) heap.words[page + i] = 0;
  return page;
}

/// Returns whether this lane is now the witness. One that has ended may yet run again, and adds nothing.
VL_FUNCTION bool tally(Heap heap, Sum& sum, u32 count) {
  const Long witness = ~heap.arena().lane;
  if (heap.arena().has_ended != 0) return false;
#ifdef __CUDACC__
  using Atomic = unsigned long long;
  atomicAdd(reinterpret_cast<Atomic*>(&sum.count), Atomic{count});
  return sum.witness < witness &&
         atomicMax(reinterpret_cast<Atomic*>(&sum.witness), Atomic{witness}) < witness;
#else
  sum.count += count;
  if (sum.witness > witness) return false;
  sum.witness = witness;
  return true;
#endif
}

/// Those that every processor rounds alike.
enum class ExactFunction : u32 { Negate, Short, Truncate, Floor, Ceil, Sqrt, Add, Sub, Mul, Div };

VL_FUNCTION double real_math(ExactFunction function, double a, double b) {
  switch (function) {
    case ExactFunction::Negate: return -a;
    case ExactFunction::Short: return static_cast<float>(a);
    case ExactFunction::Truncate: return VL_MATH(trunc)(a);
    case ExactFunction::Floor: return VL_MATH(floor)(a);
    case ExactFunction::Ceil: return VL_MATH(ceil)(a);
    case ExactFunction::Sqrt: return VL_MATH(sqrt)(a);
    case ExactFunction::Add: return a + b;
    case ExactFunction::Sub: return a - b;
    case ExactFunction::Mul: return a * b;
    default: return a / b;
  }
}

/// The low 64 bits of it, rounded with halves away from zero.
VL_FUNCTION Long whole_of(double real) {
  const Long bits = bits_of(real);
  const int shift = static_cast<int>(bits >> 52 & 0x7ff) - 1075;
  if (shift >= 64 || shift < -53) return 0;
  const Long digits = (bits & ((Long{1} << 52) - 1)) | Long{1} << 52;
  const Long whole = shift >= 0 ? digits << shift : ((digits >> (-shift - 1)) + 1) >> 1;
  return bits >> 63 != 0 ? 0 - whole : whole;
}

VL_FUNCTION Long power(Long base, Long exponent) {
  Long result = 1;
  for (; exponent != 0; exponent /= 2, base *= base) result *= exponent % 2 != 0 ? base : 1;
  return result;
}

/// Those on numbers alone.
VL_ALWAYS void calculate(Call call, const u32* in, u32* out) {
  const auto real = [&](u32 at) { return real_of(long_at(in + at)); };
  switch (call) {
    case Call::Divide: {  // a, b: the quotient and the remainder.
      const Long a = long_at(in);
      const Long b = long_at(in + 2);
      const Long quotient = b == 0 ? 0 : (in[1] | in[3]) == 0 ? in[0] / in[2] : a / b;
      set_long(out, quotient);
      return set_long(out + 2, b == 0 ? 0 : a - quotient * b);
    }
    case Call::Power: return set_long(out, power(long_at(in), long_at(in + 2)));
    case Call::RealMath:
      return set_long(out, result_bits(real_math(static_cast<ExactFunction>(in[4]), real(0), real(2))));
    case Call::RealCompare: *out = (real(0) == real(2) ? 1 : 0) | (real(0) < real(2) ? 2 : 0); return;
    case Call::RealOfBits:  // The number, and whether it is signed.
      return set_long(out, bits_of(in[2] != 0 ? static_cast<double>(static_cast<long long>(long_at(in)))
                                              : static_cast<double>(long_at(in))));
    case Call::BitsOfReal: return set_long(out, whole_of(real(0)));
    case Call::RealOfFloat: return set_long(out, result_bits(float_of(*in)));
    case Call::FloatOfReal: *out = float_bits(real(0)); return;
    default: {  // The seed and the bounds: the result and the next seed.
      StandardRandom generator{in[0]};
      out[0] = generator.uniform(static_cast<int>(in[1]), static_cast<int>(in[2]));
      out[1] = generator.seed;
    }
  }
}

/// The first operand of each is the location to blame, and the second a place.
VL_ALWAYS void edit(Call call, Heap heap, const u32* in, u32* out) {
  heap.location = in[0];
  const u32 place = in[1];
  const auto layout = [&] { return Layout{in[2], in[3], in[4]}; };
  const auto key = [&] { return Key{in[6], in + 7}; };
  switch (call) {
    case Call::Given: {
      const Long lane = heap.arena().lane;
      const Long seed = heap.job.test_seeds[lane / heap.job.seeds];
      RandomStream stream = lane_stream(seed, lane % heap.job.seeds);
      set_long(out, stream.state);
      out[2] = seed == 0 && lane % heap.job.seeds == 0 ? 0 : stream.next();
      return set_long(out + 3, heap.job.timeout);
    }
    case Call::End: return heap.end(static_cast<End>(in[1]), long_at(in + 2));
    case Call::Tally: *out = tally(heap, heap.job.sums[in[1]], in[2]) ? 1 : 0; return;
    case Call::Ask: return ask(heap, in, out);
    case Call::NewPage: *out = new_page(heap); return;
    case Call::Assign: return heap.assign(place, heap.words[in[2]]);

    case Call::PutHeader:  // A size and a head.
      if (Object& list = heap.object(heap.words[place]); list.count == 1)
        list.size = in[2], list.head = in[3];
      return;

    case Call::Reserve: return static_cast<void>(heap.own(place, layout(), in[5]));
    // A layout, and then an index and an offset into the element.
    case Call::Open:
      *out = in[5] < heap.size(place, in[4]) && heap.own(place, layout()) != 0
                 ? heap.find(place, in[5], in[6])
                 : 0;
      return;
    case Call::Insert: *out = heap.insert(place, layout(), in[5]); return;
    case Call::Erase: return heap.erase(place, layout(), in[5]);
    case Call::Resize: return heap.resize(place, layout(), static_cast<int>(in[5]) < 0 ? 0 : in[5]);
    // A layout, an offset into the node, and a key.
    case Call::OpenKey:
      *out = heap.open_key(place, layout(), key());
      *out += *out != 0 ? in[5] : 0;
      return;
    case Call::EraseKey: return heap.erase_key(place, layout(), key());

    case Call::Sort: return sort(heap, place, heap.words[in[2]], heap.words[in[3]], in[4], in[5], in[6] != 0);
    case Call::StringOfBits: return string_of_bits(heap, place, in[2], in + 3);
    case Call::Join: return join(heap, place, in[2], in + 3);
    case Call::Substring: return substring(heap, place, heap.words[in[2]], in[3], in[4]);
    default: return change_case(heap, place, heap.words[in[2]], in[3] != 0);
  }
}

/// Returns whether the lane has ended. A kernel gives a constant `call`, which leaves one case of all this.
VL_ALWAYS bool perform(Call call, Heap heap, const u32* in, u32* out) {
  switch (call) {
    case Call::Size: *out = heap.size(in[0], in[1]); break;
    case Call::Header: {
      const Object& list = heap.object(heap.words[in[0]]);
      const u32 parts[] = {heap.words[in[0]] + Object::kWords, list.size, list.head, list.capacity,
                           list.count == 1 ? list.capacity : 0};
      for (const u32 part : parts) *out++ = part;
      break;
    }
    case Call::Find: *out = heap.find(in[0], in[1], in[2]); break;
    case Call::FindKey:  // A place, an offset into the node, and a key.
      *out = heap.find_key(heap.words[in[0]], {in[2], in + 3});
      *out += *out != 0 ? in[1] : 0;
      break;
    case Call::NextKey:  // A place, whether backwards, whether there is a key, and a key.
      *out = heap.next_key(heap.words[in[0]], {in[3], in[2] != 0 ? in + 4 : nullptr}, in[1] != 0);
      break;
    case Call::Compare: *out = heap.compare_strings(heap.words[in[0]], heap.words[in[1]]); break;
    case Call::BitsOfString: bits_of_string(heap, heap.words[in[0]], in[1], out); break;
    default:
      if (call < Call::Given) {
        calculate(call, in, out);
        break;
      }
      edit(call, heap, in, out);
      return heap.arena().has_ended != 0;
  }
  return false;
}

}  // namespace vl

#endif
