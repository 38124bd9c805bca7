#pragma once

// How a kernel sees an image, on every device. Stored program binaries depend on it, as on kernel_abi.hpp.
//
// An image argument is the address of an Image in global memory. A sampler argument is 64 bits that hold the CLK_
// constants of OpenCL C. clq/compiler/builtins/pixels.cl is the kernel's side.

#include <cstdint>

namespace clq::abi {

/// A 1D image is a flat one of one row, and an array of them has layers of one row.
enum class Geometry : std::uint32_t {
  flat,
  layered,
  volume,
  row,  ///< A 1D image over a buffer, which needs no texture.
};

inline bool has_slices(Geometry geometry) { return geometry == Geometry::layered || geometry == Geometry::volume; }

enum class Number : std::uint8_t { unorm, snorm, unsigned_integer, signed_integer, floating };

struct Image {
  std::uint64_t data;  ///< Of the first pixel. A kernel uses it and the pitches only if there is no surface.
  std::uint64_t row_pitch;
  std::uint64_t slice_pitch;
  std::uint64_t surface;
  /// On a GPU: nearest with the edge and with the border, linear with the edge and with the border, and then, in
  /// normalised coordinates, linear repeated.
  std::uint64_t textures[5];
  std::uint32_t size[3];  ///< Width, height, and slices or layers.
  Geometry geometry;
  std::uint32_t order;  ///< The cl_channel_order.
  std::uint32_t type;   ///< The cl_channel_type.
  // A kernel loads these four as one word.
  std::uint8_t channels;
  std::uint8_t channel_bytes;
  Number number;
  bool is_bgra;

  std::uint32_t pixel_bytes() const { return channels * channel_bytes; }
};
static_assert(sizeof(Image) == 104);

inline constexpr std::uint64_t sampler_normalised = 1;
/// Times the position of the addressing mode among none, edge, border, repeat and mirror.
inline constexpr std::uint64_t sampler_addressing = 2;
inline constexpr std::uint64_t sampler_nearest = 0x10;
inline constexpr std::uint64_t sampler_linear = 0x20;

}  // namespace clq::abi
