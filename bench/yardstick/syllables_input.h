// Reads a well-formed "Caeser Syllables" input (K <= 2304) from stdin; see docs/syllables.md.
#pragma once
#include <cstdint>
#include <iostream>
#include <vector>

struct Input {
  int k = 0;
  std::vector<uint16_t> symbols;
  std::vector<int> vowel;
};

inline Input read_input() {
  Input in;
  size_t n = 0, given = 0;
  uint64_t state = 0;
  std::cin >> n >> in.k >> state >> given;
  in.symbols.resize(n);
  in.vowel.resize(in.k);
  for (size_t i = 0; i < given; ++i) std::cin >> in.symbols[i];
  for (int& v : in.vowel) std::cin >> v;
  for (size_t i = given; i < n; ++i) {
    const auto mixed = static_cast<uint32_t>((state ^ state >> 18) >> 27);
    const auto turn = static_cast<uint32_t>(state >> 59);
    in.symbols[i] = (mixed >> turn | mixed << (-turn & 31)) % in.k;
    state = state * 6364136223846793005ULL + 2026081520260815ULL;
  }
  return in;
}
