#include "clq/runtime/image.hpp"

#include "clq/runtime/queue.hpp"

namespace clq::runtime {
namespace {

/// An image's pixels on one device, with what its kernels need to reach them.
class BoundImage : public Storage {
 public:
  BoundImage(const Ref<Storage>& pixels, Device& device, abi::Image image)
      : Storage(pixels, 0, pixels->size), device_(device) {
    image.data = address;
    textures_ = device.backend().bind_image(image);
    descriptor_ = device.allocate(sizeof image);
    device.courier().put(descriptor_->address, std::as_bytes(std::span(&image, 1)));
  }

  ~BoundImage() override {
    if (textures_) device_.discard(std::move(textures_));
    device_.free(std::move(descriptor_), sizeof(abi::Image), false);
  }

  schedule::Address argument() const final { return descriptor_->address; }

 private:
  Device& device_;
  std::unique_ptr<backend::Resource> textures_;
  std::unique_ptr<backend::Allocation> descriptor_;
};

schedule::Extent extent_of(const abi::Image& image) {
  return {std::size_t{image.size[0]} * image.pixel_bytes(), image.size[1], image.size[2]};
}

}  // namespace

Ref<Image> Image::create(Context& context, const abi::Image& layout, Description description, void* host) {
  const schedule::Extent extent = extent_of(layout);
  const schedule::Place given{backend::address_of(host), layout.row_pitch, layout.slice_pitch};
  const bool uses_host = (description.flags & CL_MEM_USE_HOST_PTR) != 0;
  Buffer* const buffer = description.parent;
  const bool keeps_pitches = buffer != nullptr || (uses_host && Storage::would_be_own_mirror(context));
  abi::Image shape = layout;
  if (!keeps_pitches) {
    shape.row_pitch = extent.width;
    shape.slice_pitch = extent.width * extent.rows;
  }
  const std::size_t bytes = shape.slice_pitch * extent.slices;
  if (uses_host) description.host_pointer = buffer != nullptr ? buffer->host_pointer : host;
  const Ref<Storage> storage = buffer != nullptr ? make_ref<Storage>(&buffer->storage(), 0, bytes)
                                                 : make_ref<Storage>(context, description.flags, bytes, host, &shape);
  const abi::Image& mirrored = uses_host ? layout : shape;
  Ref<Image> image =
      make_ref<Image>(storage, description, shape, schedule::Place{0, mirrored.row_pitch, mirrored.slice_pitch});

  // With one device, all that can fail does so now, and no enqueue has to call the driver.
  if (host == nullptr && context.has_several()) return image;
  const Region whole = image->region(context.first(), {{0, shape.row_pitch, shape.slice_pitch}, extent});
  if (host != nullptr && !keeps_pitches)
    transfer_now(context, context.first(), whole.transfer(schedule::Direction::upload, given));
  return image;
}

Image& Image::from(cl_mem handle, cl_int code) {
  Buffer& object = Buffer::from(handle, code);
  require(object.type != CL_MEM_OBJECT_BUFFER, code, "a buffer is given in the place of an image");
  return static_cast<Image&>(object);
}

Image::Image(Ref<Storage> storage, const Description& description, const abi::Image& its_shape,
             const schedule::Place& host)
    : Buffer(std::move(storage), description), shape(its_shape), mirror_pitches(host) {}

Ref<Storage> Image::make_view(Device& device) const {
  return make_ref<BoundImage>(storage().on(device), device, shape);
}

Box Image::box(const std::size_t* origin, const std::size_t* region) const {
  require(origin != nullptr && region != nullptr, CL_INVALID_VALUE, "the origin or the region is null");
  // The API has the layers of a 1D array as its rows.
  const std::size_t rows = type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 2 : 1;
  const std::array<std::size_t, 3> axes{0, rows, 3 - rows};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t limit = shape.size[axes[axis]];
    require(region[axis] != 0 && origin[axis] <= limit && region[axis] <= limit - origin[axis], CL_INVALID_VALUE,
            "in dimension ", axis, ", origin ", origin[axis], " and size ", region[axis],
            " are not a part of the image's ", limit);
  }
  const schedule::Place first{origin[0] * shape.pixel_bytes(), shape.row_pitch, shape.slice_pitch};
  return {{first.at(origin[axes[1]], origin[axes[2]]), shape.row_pitch, shape.slice_pitch},
          {region[0] * shape.pixel_bytes(), region[axes[1]], region[axes[2]]}};
}

schedule::Place Image::in_mirror(const Box& box) const {
  const std::size_t in_slice = box.place.address % shape.slice_pitch;
  schedule::Place place = mirror_pitches;
  place.address =
      place.at(in_slice / shape.row_pitch, box.place.address / shape.slice_pitch) + in_slice % shape.row_pitch;
  return place;
}

std::size_t choose_pitch(const char* name, std::size_t pitch, std::size_t least, std::size_t unit, cl_int code) {
  constexpr std::size_t absurd_pitch = std::size_t{1} << 44;
  if (pitch == 0) return least;
  require(pitch >= least && pitch < absurd_pitch, code, name, " pitch ", pitch, " is not between ", least, " and 2^44");
  require(pitch % unit == 0, code, name, " pitch ", pitch, " is not a multiple of ", unit);
  return pitch;
}

}  // namespace clq::runtime
