#include "codegen/ir/interpret/items.h"

#include <algorithm>

namespace verilane::program::interpret {
namespace {

constexpr uint64_t kMapEntryBytes = 96;

void flip_bit(Words& words, uint32_t bit) { words[bit / 64] ^= uint64_t{1} << bit % 64; }

}  // namespace

bool copy_bits(uint64_t* target, uint64_t to, const uint64_t* source, uint64_t from, uint64_t count) {
  uint64_t changed = 0;
  for_each_word(to, source, from, count, [&](uint32_t word, uint64_t mask, uint64_t bits) {
    const uint64_t difference = (target[word] ^ bits) & mask;
    target[word] ^= difference;
    changed |= difference;
  });
  return changed != 0;
}

void Body::recount() {
  const auto bytes = []<class Content>(const Content& parts) -> uint64_t {
    return parts.size() * (std::is_same_v<Content, Map> ? kMapEntryBytes : sizeof(*parts.begin()));
  };
  charge.set(sizeof(Body) + std::visit(bytes, content));
}

Item Items::of_words(const uint64_t* words, uint32_t width) const {
  return width <= 64 ? Item{*words} : make(Words(words, words + words_for(width)));
}

const uint64_t* Items::words_of(const Item& item, uint32_t width) const {
  if (width <= 64) return &item.word;
  if (item.body) return view<Words>(item).data();
  if (zeros_.size() < words_for(width)) zeros_.resize(words_for(width));
  return zeros_.data();
}

Item Items::spelled_out(Type type) const {
  switch (type.kind) {
    case Type::Kind::Bits: return make(Words(words_for(type.number)));
    case Type::Kind::List: return make(List(program_[type].length));
    case Type::Kind::Map: return make(Map());
    case Type::Kind::Record: return make(Fields(program_[type].parts.size()));
    default: return make(std::string());
  }
}

size_t Items::size(const Item& item, Type type) const {
  if (type.kind == Type::Kind::Map) return view<Map>(item).size();
  return item.body ? view<List>(item).size() : program_[type].length;
}

const Item& Items::element(const Item& item, Type type, uint64_t index) {
  static const Item missing;
  const auto pick = [&](const auto& parts) -> const Item& {
    return index < parts.size() ? parts[index] : missing;
  };
  return type.kind == Type::Kind::List ? pick(view<List>(item)) : pick(view<Fields>(item));
}

bool Items::equal(const Item& a, const Item& b, Type type) const {
  if (a.body == b.body) return a.word == b.word;
  if (type.kind == Type::Kind::String) return view<std::string>(a) == view<std::string>(b);
  if (type.is_bits())
    return std::ranges::equal(std::span(words_of(a, type.number), words_for(type.number)),
                              std::span(words_of(b, type.number), words_for(type.number)));
  const std::vector<Type>& parts = program_[type].parts;
  if (type.kind == Type::Kind::Map)
    return std::ranges::equal(view<Map>(a), view<Map>(b), [&](const auto& x, const auto& y) {
      return x.first == y.first && equal(x.second, y.second, parts[1]);
    });
  const bool is_list = type.kind == Type::Kind::List;
  if (is_list && size(a, type) != size(b, type)) return false;
  for (size_t i = 0; i < (is_list ? size(a, type) : parts.size()); ++i)
    if (!equal(element(a, type, i), element(b, type, i), parts[is_list ? 0 : i])) return false;
  return true;
}

std::string Items::key_of(const Item& value, Type type, char letter) const {
  if (!type.is_bits()) return view<std::string>(value);
  const uint64_t* source = words_of(value, type.number);
  Words words(source, source + words_for(type.number));
  if (letter == 'r' && static_cast<int64_t>(words[0]) < 0)
    words[0] = 0 - words[0];
  else if (letter != 'u')
    flip_bit(words, type.number - 1);
  std::string key;
  for (size_t byte = ceil_div(type.number, 8); byte-- > 0;)
    key += static_cast<char>(read_bits(words.data(), byte * 8, 8));
  return key;
}

std::string Items::key_of(const Item& value, Type map) const {
  return key_of(value, program_[map].parts[0], program_[map].is_key_signed ? 's' : 'u');
}

Item Items::value_of_key(const std::string& key, Type map) const {
  const Type type = program_[map].parts[0];
  if (!type.is_bits()) return make(key);
  Words words(words_for(type.number));
  for (size_t byte = 0; byte < key.size(); ++byte)
    words[byte / 8] |= uint64_t{static_cast<uint8_t>(key[key.size() - 1 - byte])} << byte % 8 * 8;
  if (program_[map].is_key_signed) flip_bit(words, type.number - 1);
  return of_words(words.data(), type.number);
}

}  // namespace verilane::program::interpret
