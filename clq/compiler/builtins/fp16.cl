// cl_khr_fp16, for every target. It is a library of its own, so that other programs do not pay for opening it.
//
// A float holds any half with 13 bits to spare and is never subnormal for it, so most functions round the float one's
// result. Defining an overload hides Clang's declarations of the others, so each declares those that it calls.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define VECTORS(DEFINE, ...) \
  DEFINE(2, __VA_ARGS__) DEFINE(3, __VA_ARGS__) DEFINE(4, __VA_ARGS__) DEFINE(8, __VA_ARGS__) DEFINE(16, __VA_ARGS__)
#define WIDTHS(DEFINE, ...) DEFINE(, __VA_ARGS__) VECTORS(DEFINE, __VA_ARGS__)

// clang-format off
#include "common.h"
#include "fp16_conversions.cl"
#include "fp16_math.cl"
#include "fp16_bits.cl"
// clang-format on
