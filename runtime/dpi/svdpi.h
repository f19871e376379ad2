/* The part of IEEE 1800's C interface (Annex I) that verilane has. Users' C and C++ files include it. */
#ifndef INCLUDED_SVDPI
#define INCLUDED_SVDPI
#include <inttypes.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DPI_DLLISPEC
#define DPI_DLLESPEC

#define sv_0 0
#define sv_1 1
#define sv_z 2
#define sv_x 3

typedef uint8_t svScalar;
typedef svScalar svBit;
typedef svScalar svLogic;
typedef uint32_t svBitVecVal;
#ifndef VPI_VECVAL
#define VPI_VECVAL
typedef struct t_vpi_vecval {
  uint32_t aval;
  uint32_t bval;
} s_vpi_vecval, *p_vpi_vecval;
#endif
typedef s_vpi_vecval svLogicVecVal;
typedef void* svScope;
typedef void* svOpenArrayHandle;

#define SV_PACKED_DATA_NELEMS(WIDTH) (((WIDTH) + 31) >> 5)
#define SV_MASK(N) (~(0xffffffffU << (N)))
#define SV_GET_UNSIGNED_BITS(VALUE, N) ((N) == 32 ? (VALUE) : ((VALUE)&SV_MASK(N)))
#define SV_GET_SIGNED_BITS(VALUE, N) \
  ((N) == 32 ? (VALUE) : (((VALUE) & (1 << (N))) ? ((VALUE) | ~SV_MASK(N)) : ((VALUE)&SV_MASK(N))))

const char* svDpiVersion(void);

svBit svGetBitselBit(const svBitVecVal* source, int bit);
svLogic svGetBitselLogic(const svLogicVecVal* source, int bit);
void svPutBitselBit(svBitVecVal* target, int bit, svBit value);
void svPutBitselLogic(svLogicVecVal* target, int bit, svLogic value);
void svGetPartselBit(svBitVecVal* target, const svBitVecVal* source, int first, int width);
void svGetPartselLogic(svLogicVecVal* target, const svLogicVecVal* source, int first, int width);
void svPutPartselBit(svBitVecVal* target, svBitVecVal source, int first, int width);
void svPutPartselLogic(svLogicVecVal* target, svLogicVecVal source, int first, int width);

/* An open array has one unpacked dimension, which is number 1. Number 0 is its elements' packed one. */
int svLeft(svOpenArrayHandle array, int dimension);
int svRight(svOpenArrayHandle array, int dimension);
int svLow(svOpenArrayHandle array, int dimension);
int svHigh(svOpenArrayHandle array, int dimension);
int svIncrement(svOpenArrayHandle array, int dimension);
int svSize(svOpenArrayHandle array, int dimension);
int svDimensions(svOpenArrayHandle array);
void* svGetArrayPtr(svOpenArrayHandle array);
int svSizeOfArray(svOpenArrayHandle array);
void* svGetArrElemPtr1(svOpenArrayHandle array, int index);
void svGetBitArrElem1VecVal(svBitVecVal* target, svOpenArrayHandle array, int index);
void svGetLogicArrElem1VecVal(svLogicVecVal* target, svOpenArrayHandle array, int index);
void svPutBitArrElem1VecVal(svOpenArrayHandle array, const svBitVecVal* source, int index);
void svPutLogicArrElem1VecVal(svOpenArrayHandle array, const svLogicVecVal* source, int index);
svBit svGetBitArrElem1(svOpenArrayHandle array, int index);
svLogic svGetLogicArrElem1(svOpenArrayHandle array, int index);
void svPutBitArrElem1(svOpenArrayHandle array, svBit value, int index);
void svPutLogicArrElem1(svOpenArrayHandle array, svLogic value, int index);
#define svGetArrElemPtr svGetArrElemPtr1
#define svGetBitArrElemVecVal svGetBitArrElem1VecVal
#define svGetLogicArrElemVecVal svGetLogicArrElem1VecVal
#define svPutBitArrElemVecVal svPutBitArrElem1VecVal
#define svPutLogicArrElemVecVal svPutLogicArrElem1VecVal
#define svGetBitArrElem svGetBitArrElem1
#define svGetLogicArrElem svGetLogicArrElem1
#define svPutBitArrElem svPutBitArrElem1
#define svPutLogicArrElem svPutLogicArrElem1

svScope svGetScope(void);
const char* svGetNameFromScope(svScope scope);
int svPutUserData(svScope scope, void* key, void* data);
void* svGetUserData(svScope scope, void* key);
int svIsDisabledState(void);

#ifdef __cplusplus
}
#endif
#endif
