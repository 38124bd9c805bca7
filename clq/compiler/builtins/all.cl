// clq's own built-ins: those that libclc lacks, gets wrong or does slowly. They are compiled once for GPUs (with GPU
// defined, and LIBDEVICE if NVIDIA's library is at hand) and once for the host device. fp16.cl and groups.cl are
// libraries of their own.
//
// Defining one overload of a built-in hides Clang's declarations of the others, so a function here may call only
// overloads that are defined above it, or built-ins that no file here defines.

// clang-format off
#include "common.h"
#include "work_item.cl"
#include "synchronisation.cl"
#include "address_space.cl"
#include "async_copy.cl"
#include "atomics.cl"
#include "integer.cl"
#include "native.cl"
#include "math.cl"
#include "conversions.cl"
#include "half.cl"
// clang-format on
