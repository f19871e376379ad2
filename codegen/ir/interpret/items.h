// The interpreter's values. Bits lie in plain words wherever they can; an Item holds a value of any type.
#pragma once
#include <deque>
#include <map>
#include <memory>
#include <variant>

#include "codegen/ir/program/program.h"

namespace verilane::program::interpret {

/// The `width` bits from `offset` up, which are 64 at most.
[[nodiscard]] inline uint64_t read_bits(const uint64_t* words, uint64_t offset, uint64_t width) {
  const uint64_t shift = offset % 64;
  uint64_t bits = words[offset / 64] >> shift;
  if (shift + width > 64) bits |= words[offset / 64 + 1] << (64 - shift);
  return bits & low_mask(width);
}

/// Cuts a copy of `count` bits into `put(word, mask, bits)` for each word that it lands in.
void for_each_word(uint64_t to, const uint64_t* source, uint64_t from, uint64_t count, const auto& put) {
  while (count > 0) {
    const uint64_t shift = to % 64;
    const uint64_t width = std::min(count, 64 - shift);
    put(static_cast<uint32_t>(to / 64), low_mask(width) << shift, read_bits(source, from, width) << shift);
    to += width;
    from += width;
    count -= width;
  }
}

/// Returns whether any bit changed.
bool copy_bits(uint64_t* target, uint64_t to, const uint64_t* source, uint64_t from, uint64_t count);

[[nodiscard]] constexpr bool is_narrow(Type type) { return type.is_bits() && type.number <= 64; }

/// Bytes that count against the lane's heap for as long as this lives.
class Charge {
 public:
  explicit Charge(uint64_t& total, uint64_t bytes = 0) : total_(total) { set(bytes); }
  Charge(const Charge& other) : Charge(other.total_, other.bytes_) {}
  Charge& operator=(const Charge&) = delete;
  ~Charge() { set(0); }

  void set(uint64_t bytes) {
    total_ += bytes - bytes_;
    bytes_ = bytes;
  }

 private:
  uint64_t& total_;
  uint64_t bytes_ = 0;
};

struct Body;

/// It does not know its type. `Item{}` is every type's default.
struct Item {
  uint64_t word = 0;           ///< Bits, if they are narrow.
  std::shared_ptr<Body> body;  ///< Anything else. Copies share it until one of them is edited.
};

using Words = std::vector<uint64_t>;
using List = std::deque<Item>;
using Fields = std::vector<Item>;
using Map = std::map<std::string, Item>;  ///< By `Items::key_of`.

struct Body {
  std::variant<Words, std::string, List, Fields, Map> content;
  Charge charge;

  /// To be called when the content's size has changed.
  void recount();
};

/// It is empty for a default, even of a type whose default has elements.
template <class Content>
[[nodiscard]] const Content& view(const Item& item) {
  static const Content empty;
  return item.body ? std::get<Content>(item.body->content) : empty;
}

/// What can be done with Items, given their types.
class Items {
 public:
  Items(const Program& program, uint64_t& heap_bytes) : program_(program), heap_bytes_(heap_bytes) {}

  template <class Content>
  [[nodiscard]] Item make(Content content) const {
    auto body = std::make_shared<Body>(Body{std::move(content), Charge(heap_bytes_)});
    body->recount();
    return {0, std::move(body)};
  }
  [[nodiscard]] Item of_words(const uint64_t* words, uint32_t width) const;
  /// They are valid until the item changes or this is next called.
  [[nodiscard]] const uint64_t* words_of(const Item& item, uint32_t width) const;

  /// Gives the item a body that nothing else shares.
  template <class Content>
  Content& edit(Item& item, Type type) const {
    if (!item.body)
      item = spelled_out(type);
    else if (item.body.use_count() > 1)
      item.body = std::make_shared<Body>(*item.body);
    return std::get<Content>(item.body->content);
  }

  /// Of a List or a Map.
  [[nodiscard]] size_t size(const Item& item, Type type) const;
  /// Of a List or a Record; the default if there is none.
  [[nodiscard]] static const Item& element(const Item& item, Type type, uint64_t index);
  [[nodiscard]] bool equal(const Item& a, const Item& b, Type type) const;

  /// Bytes that sort as the value does. `letter` is as for Format.
  [[nodiscard]] std::string key_of(const Item& value, Type type, char letter) const;
  [[nodiscard]] std::string key_of(const Item& value, Type map) const;
  [[nodiscard]] Item value_of_key(const std::string& key, Type map) const;

 private:
  [[nodiscard]] Item spelled_out(Type type) const;

  const Program& program_;
  uint64_t& heap_bytes_;
  mutable Words zeros_;
};

}  // namespace verilane::program::interpret
