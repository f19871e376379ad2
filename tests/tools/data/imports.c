#include <stdio.h>
#include <stdlib.h>

#include "Vtb__Dpi.h"

long long widen(char a, unsigned short b, int c, short d) { return (signed char)a + b + c * 10000000000LL + d; }
float halve(float value) { return value / 2; }

const char* greet(const char* name, const char** echo) {
  static char text[20];
  snprintf(text, sizeof text, "hello %s", name);
  *echo = name;
  return text;
}

void* make_counter(int start) {
  int* counter = (int*)malloc(sizeof(int));
  *counter = start;
  return counter;
}
int count(void* counter) { return ++*(int*)counter; }

void reverse(const svBitVecVal* from, svBitVecVal* to, svBitVecVal* pair) {
  for (int i = 0; i < 70; ++i) svPutBitselBit(to, i, svGetBitselBit(from, 69 - i));
  *pair = *pair >> 4 | *pair << 4; /* It leaves bits above the width. */
}

svLogic levels(const svLogicVecVal* from, svLogicVecVal* to, svLogic one) {
  to[0] = from[0];
  for (int i = 0; i < 4; ++i) svPutBitselLogic(to, 32 + i, svGetBitselLogic(from, 35 - i));
  return one;
}

int number(const svOpenArrayHandle values) {
  for (int i = 0; i < svSize(values, 1); ++i) *(int*)svGetArrElemPtr1(values, svLow(values, 1) + i) += 100 * i;
  return 10 * svLeft(values, 1) + svSize(values, 1);
}

void corners(const char* grid, char* found) {
  found[0] = grid[0];
  found[1] = grid[5];
}

int tick(int* ticks) {
  ++*ticks;
  return 0;
}

const char* visit(void) {
  static char text[40];
  const intptr_t visits = (intptr_t)svGetUserData(svGetScope(), text) + 1;
  svPutUserData(svGetScope(), text, (void*)visits);
  snprintf(text, sizeof text, "%s %d", svGetNameFromScope(svGetScope()), (int)visits);
  return text;
}
