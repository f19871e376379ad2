// Defines what svdpi.h declares. It is compiled once into each library of DPI imports.
#include <map>
#include <utility>

#include "open_array.h"
#include "svdpi.h"

namespace {

thread_local const char* current_scope;  // A scope is its name, which outlives the calls.
std::map<std::pair<svScope, void*>, void*> user_data;

const vl::OpenArray& array_of(svOpenArrayHandle handle) { return *static_cast<vl::OpenArray*>(handle); }

void copy_element(void* target, const void* source, svOpenArrayHandle array) {
  if (target != nullptr && source != nullptr) __builtin_memcpy(target, source, array_of(array).element_bytes);
}

}  // namespace

extern "C" {

void vl_enter_scope(const char* name) { current_scope = name; }

const char* svDpiVersion() { return "1800-2005"; }

svBit svGetBitselBit(const svBitVecVal* source, int bit) { return source[bit / 32] >> bit % 32 & 1; }
svLogic svGetBitselLogic(const svLogicVecVal* source, int bit) {
  return svGetBitselBit(&source[bit / 32].aval, bit % 32) | svGetBitselBit(&source[bit / 32].bval, bit % 32)
                                                                << 1;
}
void svPutBitselBit(svBitVecVal* target, int bit, svBit value) {
  target[bit / 32] = (target[bit / 32] & ~(1U << bit % 32)) | (value & 1U) << bit % 32;
}
void svPutBitselLogic(svLogicVecVal* target, int bit, svLogic value) {
  svPutBitselBit(&target[bit / 32].aval, bit % 32, value);
  svPutBitselBit(&target[bit / 32].bval, bit % 32, value >> 1);
}
void svGetPartselBit(svBitVecVal* target, const svBitVecVal* source, int first, int width) {
  for (int i = 0; i < width; ++i) svPutBitselBit(target, i, svGetBitselBit(source, first + i));
}
void svGetPartselLogic(svLogicVecVal* target, const svLogicVecVal* source, int first, int width) {
  for (int i = 0; i < width; ++i) svPutBitselLogic(target, i, svGetBitselLogic(source, first + i));
}
void svPutPartselBit(svBitVecVal* target, svBitVecVal source, int first, int width) {
  for (int i = 0; i < width; ++i) svPutBitselBit(target, first + i, svGetBitselBit(&source, i));
}
void svPutPartselLogic(svLogicVecVal* target, svLogicVecVal source, int first, int width) {
  for (int i = 0; i < width; ++i) svPutBitselLogic(target, first + i, svGetBitselLogic(&source, i));
}

int svLeft(svOpenArrayHandle array, int dimension) {
  return dimension == 0 ? array_of(array).element_bits - 1 : array_of(array).left;
}
int svRight(svOpenArrayHandle array, int dimension) { return dimension == 0 ? 0 : array_of(array).right; }
int svSize(svOpenArrayHandle array, int dimension) {
  return dimension == 0 ? array_of(array).element_bits : array_of(array).count;
}
int svIncrement(svOpenArrayHandle array, int dimension) {
  return svSize(array, dimension) != 0 && svLeft(array, dimension) >= svRight(array, dimension) ? 1 : -1;
}
int svLow(svOpenArrayHandle array, int dimension) {
  return svIncrement(array, dimension) == 1 ? svRight(array, dimension) : svLeft(array, dimension);
}
int svHigh(svOpenArrayHandle array, int dimension) {
  return svLow(array, dimension) + svSize(array, dimension) - 1;
}
int svDimensions(svOpenArrayHandle /*array*/) { return 1; }
void* svGetArrayPtr(svOpenArrayHandle array) { return array_of(array).elements; }
int svSizeOfArray(svOpenArrayHandle array) { return array_of(array).count * array_of(array).element_bytes; }

void* svGetArrElemPtr1(svOpenArrayHandle array, int index) {
  if (index < svLow(array, 1) || index > svHigh(array, 1)) return nullptr;
  return array_of(array).elements +
         static_cast<long>(index - svLow(array, 1)) * array_of(array).element_bytes;
}
void svGetBitArrElem1VecVal(svBitVecVal* target, svOpenArrayHandle array, int index) {
  if (svSize(array, 0) < 32) *target = 0;
  copy_element(target, svGetArrElemPtr1(array, index), array);
}
void svGetLogicArrElem1VecVal(svLogicVecVal* target, svOpenArrayHandle array, int index) {
  copy_element(target, svGetArrElemPtr1(array, index), array);
}
void svPutBitArrElem1VecVal(svOpenArrayHandle array, const svBitVecVal* source, int index) {
  copy_element(svGetArrElemPtr1(array, index), source, array);
}
void svPutLogicArrElem1VecVal(svOpenArrayHandle array, const svLogicVecVal* source, int index) {
  copy_element(svGetArrElemPtr1(array, index), source, array);
}
svLogic svGetLogicArrElem1(svOpenArrayHandle array, int index) {
  const void* element = svGetArrElemPtr1(array, index);
  return element == nullptr ? sv_x : *static_cast<const svLogic*>(element);
}
svBit svGetBitArrElem1(svOpenArrayHandle array, int index) {
  return svGetLogicArrElem1(array, index) == sv_1;
}
void svPutLogicArrElem1(svOpenArrayHandle array, svLogic value, int index) {
  if (void* element = svGetArrElemPtr1(array, index)) *static_cast<svLogic*>(element) = value;
}
void svPutBitArrElem1(svOpenArrayHandle array, svBit value, int index) {
  svPutLogicArrElem1(array, value & 1, index);
}

svScope svGetScope() { return const_cast<char*>(current_scope); }
const char* svGetNameFromScope(svScope scope) { return static_cast<const char*>(scope); }
int svPutUserData(svScope scope, void* key, void* data) {
  if (scope == nullptr) return -1;
  user_data[{scope, key}] = data;
  return 0;
}
void* svGetUserData(svScope scope, void* key) {
  const auto found = user_data.find({scope, key});
  return found == user_data.end() ? nullptr : found->second;
}
int svIsDisabledState() { return 0; }
}
