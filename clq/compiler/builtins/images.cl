// The image functions. They are a library of their own, compiled once for GPUs and once for the host device.
// They use nothing of libclc, so that the stored binaries among the tests hold only clq's code.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
// A constant sampler, and the type of the image, decide most branches.
#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)

// clang-format off
#include "common.h"
#include "pixels.cl"
#include "sampling.cl"
// clang-format on

#define IMAGE __builtin_astype(image, Image)

// Each type has its coordinates widened to x, y and z, where z is a layer or a slice.
#define WIDEN_1d(T, at) (T##3)(at, 0, 0)
#define WIDEN_1d_buffer(T, at) (T##3)(at, 0, 0)
#define WIDEN_1d_array(T, at) (T##3)(at.x, 0, at.y)
#define WIDEN_2d(T, at) (T##3)(at, 0)
#define WIDEN_2d_array(T, at) at.xyz
#define WIDEN_3d(T, at) at.xyz

#define PLAIN_READ(kind, n, geometry, T, suffix)                                       \
  BUILTIN T##4 read_image##suffix(read_only image##kind##_t image, int##n at) {        \
    return suffix##_at(IMAGE, geometry, as_coordinates(WIDEN_##kind(int, at)), false); \
  }

#define SAMPLED_READ(kind, n, geometry, dimensions, T, suffix)                                       \
  BUILTIN T##4 read_image##suffix(read_only image##kind##_t image, sampler_t sampler, int##n at) {   \
    const float3 pixel = in_a_layer(IMAGE, geometry, as_coordinates(WIDEN_##kind(int, at)));         \
    return suffix##_at(IMAGE, geometry, pixel, addressing(bits_of(sampler)) == CLK_ADDRESS_CLAMP);   \
  }                                                                                                  \
  BUILTIN T##4 read_image##suffix(read_only image##kind##_t image, sampler_t sampler, float##n at) { \
    const float3 place = in_a_layer(IMAGE, geometry, WIDEN_##kind(float, at));                       \
    return sample_##suffix(IMAGE, geometry, dimensions, bits_of(sampler), place);                    \
  }

#define WRITE(kind, n, geometry, T, suffix)                                                    \
  BUILTIN void write_image##suffix(write_only image##kind##_t image, int##n at, T##4 colour) { \
    write_##suffix(IMAGE, geometry, WIDEN_##kind(int, at), colour);                            \
  }

#define FOR_COLOURS(DEFINE, ...) \
  DEFINE(__VA_ARGS__, float, f) DEFINE(__VA_ARGS__, half, h) DEFINE(__VA_ARGS__, int, i) DEFINE(__VA_ARGS__, uint, ui)

#define QUERY(T, name, kind, value)                                             \
  BUILTIN T get_image_##name(read_only image##kind##_t image) { return value; } \
  BUILTIN T get_image_##name(write_only image##kind##_t image) { return value; }

#define ANY_TYPE(kind, n, geometry)             \
  FOR_COLOURS(WRITE, kind, n, geometry)         \
  QUERY(int, width, kind, IMAGE->size[0])       \
  QUERY(int, channel_order, kind, IMAGE->order) \
  QUERY(int, channel_data_type, kind, IMAGE->type)

#define SAMPLED_TYPE(kind, n, geometry, dimensions) \
  ANY_TYPE(kind, n, geometry)                       \
  FOR_COLOURS(PLAIN_READ, kind, n, geometry)        \
  FOR_COLOURS(SAMPLED_READ, kind, n, geometry, dimensions)

SAMPLED_TYPE(1d, , flat, 1)
SAMPLED_TYPE(1d_array, 2, layered, 1)
SAMPLED_TYPE(2d, 2, flat, 2)
SAMPLED_TYPE(2d_array, 4, layered, 2)
SAMPLED_TYPE(3d, 4, volume, 3)

// Its coordinates may be too large for a float.
#define BUFFER_READ(unused, T, suffix)                                        \
  BUILTIN T##4 read_image##suffix(read_only image1d_buffer_t image, int at) { \
    return suffix##_from(IMAGE, load_within(IMAGE, (int3)(at, 0, 0)));        \
  }
FOR_COLOURS(BUFFER_READ, )
ANY_TYPE(1d_buffer, , row)

QUERY(int, height, 2d, IMAGE->size[1])
QUERY(int, height, 2d_array, IMAGE->size[1])
QUERY(int, height, 3d, IMAGE->size[1])
QUERY(int, depth, 3d, IMAGE->size[2])
QUERY(size_t, array_size, 1d_array, IMAGE->size[2])
QUERY(size_t, array_size, 2d_array, IMAGE->size[2])
QUERY(int2, dim, 2d, size_of(IMAGE).xy)
QUERY(int2, dim, 2d_array, size_of(IMAGE).xy)
QUERY(int4, dim, 3d, (int4)(size_of(IMAGE), 0))

// Clang calls this for a sampler that is written in the source.
constant void* __translate_sampler_initializer(int bits) { return (constant void*)(ulong)bits; }

#pragma clang attribute pop
