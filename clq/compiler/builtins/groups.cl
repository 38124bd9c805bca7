// The functions by which the work-items of a sub-group or a work-group act together. They are a library of their own,
// compiled once for GPUs and once for the host device, and signed sums wrap in it.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
// Which lanes are at a call shows only once it is in its kernel.
#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)

// clang-format off
#include "common.h"
#include "lanes.cl"
#include "sub_group.cl"
#include "work_group.cl"
// clang-format on

#pragma clang attribute pop
