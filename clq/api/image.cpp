// Making images, and asking about them.

#include "clq/runtime/image.hpp"

#include "clq/api/memory_flags.hpp"
#include "clq/runtime/image_format.hpp"

using namespace clq::api;
using clq::abi::Geometry;

namespace {

/// What a type of image takes from its descriptor.
struct ImageType {
  cl_mem_object_type name;
  Geometry geometry;
  bool has_height;
};

const ImageType& image_type(cl_mem_object_type name, cl_int code) {
  static constexpr ImageType types[] = {
      {CL_MEM_OBJECT_IMAGE1D, Geometry::flat, false},          {CL_MEM_OBJECT_IMAGE1D_BUFFER, Geometry::row, false},
      {CL_MEM_OBJECT_IMAGE1D_ARRAY, Geometry::layered, false}, {CL_MEM_OBJECT_IMAGE2D, Geometry::flat, true},
      {CL_MEM_OBJECT_IMAGE2D_ARRAY, Geometry::layered, true},  {CL_MEM_OBJECT_IMAGE3D, Geometry::volume, true},
  };
  const ImageType* const found = std::ranges::find(types, name, &ImageType::name);
  require(found != std::end(types), code, Hex{name}, " is not a type of image");
  return *found;
}

void set_size(clq::abi::Image& layout, const cl_image_desc& given, const Context& context) {
  const ImageType& type = image_type(given.image_type, CL_INVALID_IMAGE_DESCRIPTOR);
  layout.geometry = type.geometry;
  const bool is_volume = type.geometry == Geometry::volume;
  std::size_t side = type.geometry == Geometry::row ? Image::most_buffer_pixels : 0;
  for (const Device* device : context.devices)
    side = std::max<std::size_t>(side, is_volume ? device->info().max_volume_size : device->info().max_image_size);

  const std::size_t slices = is_volume ? given.image_depth : given.image_array_size;
  const std::array<std::size_t, 3> size{given.image_width, type.has_height ? given.image_height : 1,
                                        has_slices(type.geometry) ? slices : 1};
  const std::array<std::size_t, 3> limit{side, side, is_volume ? side : Image::most_layers};
  const std::array names{"width", "height", is_volume ? "depth" : "array size"};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    require(size[axis] != 0 && size[axis] <= limit[axis], CL_INVALID_IMAGE_SIZE, names[axis], " ", size[axis],
            " is not between 1 and ", limit[axis]);
    layout.size[axis] = size[axis];
  }
}

void set_pitches(clq::abi::Image& layout, const cl_image_desc& given, bool has_pixels) {
  const std::size_t slice_pitch = has_slices(layout.geometry) ? given.image_slice_pitch : 0;
  require(has_pixels || (given.image_row_pitch | slice_pitch) == 0, CL_INVALID_IMAGE_DESCRIPTOR,
          "the pitches must be 0 without a host pointer");
  const std::size_t pixel = layout.pixel_bytes();
  layout.row_pitch =
      choose_pitch("row", given.image_row_pitch, layout.size[0] * pixel, pixel, CL_INVALID_IMAGE_DESCRIPTOR);
  layout.slice_pitch =
      choose_pitch("slice", slice_pitch, layout.row_pitch * layout.size[1], pixel, CL_INVALID_IMAGE_DESCRIPTOR);
}

void check_fits(const clq::abi::Image& layout, const Buffer& buffer) {
  require(layout.slice_pitch <= buffer.size, CL_INVALID_IMAGE_SIZE, "the image needs ", layout.slice_pitch,
          " bytes, and its buffer has ", buffer.size);
  const bool is_row = layout.geometry == Geometry::row;
  const std::size_t pitch_unit = std::size_t{Image::pitch_alignment} * layout.pixel_bytes();
  require(is_row || layout.row_pitch % pitch_unit == 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "row pitch ",
          layout.row_pitch, " of an image over a buffer is not a multiple of ", pitch_unit);
  const std::uint64_t origin = buffer.context().first().info().is_host ? buffer.offset : buffer.storage().address;
  const std::size_t alignment = is_row ? layout.pixel_bytes() : Image::base_alignment;
  require(origin % alignment == 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the image's buffer starts ", origin % alignment,
          " bytes past a multiple of ", alignment);
}

cl_mem create_image(cl_context handle, const cl_mem_properties* properties, cl_mem_flags flags,
                    const cl_image_format* format, const cl_image_desc* descriptor, void* host) {
  Context& context = Context::from(handle);
  require(properties == nullptr || *properties == 0, CL_INVALID_PROPERTY, "clq has no image properties");
  require(format != nullptr, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is null");
  require(descriptor != nullptr, CL_INVALID_IMAGE_DESCRIPTOR, "the descriptor is null");
  const cl_image_desc& given = *descriptor;
  require((given.num_mip_levels | given.num_samples) == 0, CL_INVALID_IMAGE_DESCRIPTOR,
          "clq has no mipmaps and no multisampling");

  const bool needs_buffer = given.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
  Buffer* buffer = nullptr;
  if (needs_buffer || given.buffer != nullptr) {
    require(needs_buffer || given.image_type == CL_MEM_OBJECT_IMAGE2D, CL_INVALID_IMAGE_DESCRIPTOR,
            "this type of image cannot lie over a buffer");
    buffer = &Buffer::plain(given.buffer, CL_INVALID_IMAGE_DESCRIPTOR);
    require(&buffer->context() == &context, CL_INVALID_IMAGE_DESCRIPTOR, "the buffer is from another context");
    flags = inherited_flags(buffer->flags, flags);
    require(host == nullptr, CL_INVALID_HOST_PTR, "an image over a buffer takes no host pointer");
  } else {
    flags = own_flags(flags, host);
  }

  clq::abi::Image layout{};
  set_format(layout, *format);
  set_size(layout, given, context);
  set_pitches(layout, given, host != nullptr || buffer != nullptr);
  const std::uint64_t bytes = std::uint64_t{layout.pixel_bytes()} * layout.size[0] * layout.size[1] * layout.size[2];
  require(bytes <= context.max_allocation(), CL_INVALID_IMAGE_SIZE, "the image needs ", bytes,
          " bytes, and the limit is ", context.max_allocation());
  if (buffer != nullptr) check_fits(layout, *buffer);
  const Buffer::Description description{
      .flags = flags, .type = given.image_type, .parent = buffer, .has_property_list = properties != nullptr};
  return Image::create(context, layout, description, host)->retain();
}

/// The calls of OpenCL 1.0 have one code for all that is wrong with a size.
cl_mem create_old_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                        const cl_image_desc& descriptor, void* host) {
  try {
    return create_image(context, nullptr, flags, format, &descriptor, host);
  } catch (const Error& error) {
    if (error.code() != CL_INVALID_IMAGE_DESCRIPTOR) throw;
    refuse(CL_INVALID_IMAGE_SIZE, error.what());
  }
}

}  // namespace

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* descriptor, void* host, cl_int* error) {
  return guarded(error, [&] { return create_image(context, nullptr, flags, format, descriptor, host); });
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                                   const cl_image_format* format, const cl_image_desc* descriptor, void* host,
                                   cl_int* error) {
  return guarded(error, [&] { return create_image(context, properties, flags, format, descriptor, host); });
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                       size_t height, size_t row_pitch, void* host, cl_int* error) {
  return guarded(error, [&] {
    return create_old_image(context, flags, format, {CL_MEM_OBJECT_IMAGE2D, width, height, 1, 1, row_pitch}, host);
  });
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                       size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void* host, cl_int* error) {
  return guarded(error, [&] {
    const cl_image_desc descriptor{CL_MEM_OBJECT_IMAGE3D, width, height, depth, 1, row_pitch, slice_pitch};
    Context::from(context);
    require(depth != 1, CL_INVALID_IMAGE_SIZE, "clCreateImage3D needs a depth above 1");
    return create_old_image(context, flags, format, descriptor, host);
  });
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint capacity,
                                  cl_image_format* formats, cl_uint* count) {
  return guarded([&] {
    Context::from(context);
    const bool at_once = (flags & CL_MEM_KERNEL_READ_AND_WRITE) != 0;
    const bool takes_host = (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
    own_flags(flags & ~cl_mem_flags{CL_MEM_KERNEL_READ_AND_WRITE}, takes_host ? &flags : nullptr);
    image_type(type, CL_INVALID_VALUE);
    require(formats == nullptr || capacity != 0, CL_INVALID_VALUE, "the list has no room");
    give_list(at_once ? std::vector<cl_image_format>() : image_formats(), capacity, formats, count);
  });
}

cl_int clGetImageInfo(cl_mem image, cl_image_info name, size_t size, void* value, size_t* size_ret) {
  return guarded([&] {
    const Image& ours = Image::from(image);
    const clq::abi::Image& shape = ours.shape;
    const auto only_if = [](bool applies, size_t number) { return applies ? number : 0; };
    Reply{size, value, size_ret}.choose(
        name, {
                  {CL_IMAGE_FORMAT, cl_image_format{shape.order, shape.type}},
                  {CL_IMAGE_ELEMENT_SIZE, size_t{shape.pixel_bytes()}},
                  {CL_IMAGE_ROW_PITCH, ours.mirror_pitches.row_pitch},
                  {CL_IMAGE_SLICE_PITCH, only_if(has_slices(shape.geometry), ours.mirror_pitches.slice_pitch)},
                  {CL_IMAGE_WIDTH, size_t{shape.size[0]}},
                  {CL_IMAGE_HEIGHT, only_if(image_type(ours.type, CL_INVALID_VALUE).has_height, shape.size[1])},
                  {CL_IMAGE_DEPTH, only_if(shape.geometry == Geometry::volume, shape.size[2])},
                  {CL_IMAGE_ARRAY_SIZE, only_if(shape.geometry == Geometry::layered, shape.size[2])},
                  {CL_IMAGE_BUFFER, ours.parent() != nullptr ? ours.parent()->handle() : nullptr},
                  {CL_IMAGE_NUM_MIP_LEVELS, cl_uint{0}},
                  {CL_IMAGE_NUM_SAMPLES, cl_uint{0}},
              });
  });
}
