#pragma once

#include "clq/runtime/buffer.hpp"

namespace clq::runtime {

/// An image. To commands its pixels are a box of bytes, whether they lie in rows or in a GPU's tiles.
class Image : public Buffer {
 public:
  /// What textures ask of a 2D image over a buffer, in bytes. In pixels these are enough for every format.
  static constexpr cl_uint pitch_alignment = 32;
  static constexpr cl_uint base_alignment = 512;
  static constexpr std::size_t most_layers = 2048;
  static constexpr std::size_t most_buffer_pixels = std::size_t{1} << 28;

  /// `layout` has its size, format and the pitches of the host's pixels, if there are any, and the description's
  /// parent is the buffer that it lies over.
  static Ref<Image> create(Context& context, const abi::Image& layout, Description description, void* host);
  static Image& from(cl_mem handle, cl_int code = CL_INVALID_MEM_OBJECT);

  Image(Ref<Storage> storage, const Description& description, const abi::Image& its_shape, const schedule::Place& host);

  /// Throws unless the region is within the image. Both are in pixels, as the API has them for its type.
  Box box(const std::size_t* origin, const std::size_t* region) const;
  /// Where the box is in the mirror, counted from its first byte.
  schedule::Place in_mirror(const Box& box) const;

  /// With the pitches that it has on a device, and no addresses.
  const abi::Image shape;
  const schedule::Place mirror_pitches;

 private:
  Ref<Storage> make_view(Device& device) const override;
};

/// The pitch that the program has given, where 0 stands for `least`. Throws `code` if it does not suit.
std::size_t choose_pitch(const char* name, std::size_t pitch, std::size_t least, std::size_t unit, cl_int code);

}  // namespace clq::runtime
