#include "backend/cuda/images.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace clq::backend::cuda {
namespace {

using abi::Geometry;

constexpr unsigned pixel_sizes = 5;  // From 1 byte to 16.

/// Each thread stores one pixel after another. `store` is the geometry times 5, plus the logarithm of a pixel's size.
std::string fill_ptx() {
  std::string text = R"(.version 7.0
.target sm_50
.address_size 64
.visible .entry clq_fill_image(.param .align 16 .b8 pixel[16], .param .align 4 .b8 origin[12],
                               .param .align 4 .b8 size[12], .param .u64 surface, .param .u32 store, .param .u32 bytes) {
  .reg .pred %p;
  .reg .b16 %h;
  .reg .b32 %a, %b, %c, %d, %x, %y, %z, %x0, %y0, %z0, %store, %bytes, %n, %m;
  .reg .b64 %surface, %width, %height, %depth, %at, %step, %row, %slice, %rest;
  ld.param.v4.u32 {%a, %b, %c, %d}, [pixel];
  ld.param.u16 %h, [pixel];
  ld.param.u32 %x0, [origin];
  ld.param.u32 %y0, [origin + 4];
  ld.param.u32 %z0, [origin + 8];
  ld.param.u32 %width, [size];
  ld.param.u32 %height, [size + 4];
  ld.param.u32 %depth, [size + 8];
  ld.param.u64 %surface, [surface];
  ld.param.u32 %store, [store];
  ld.param.u32 %bytes, [bytes];
  mov.u32 %n, %ntid.x;
  mov.u32 %m, %nctaid.x;
  mul.wide.u32 %step, %n, %m;
  mov.u32 %m, %ctaid.x;
  mov.u32 %x, %tid.x;
  mad.lo.u32 %x, %n, %m, %x;
  cvt.u64.u32 %at, %x;
next:
  div.u64 %row, %at, %width;
  div.u64 %slice, %row, %height;
  setp.ge.u64 %p, %slice, %depth;
  @%p ret;
  rem.u64 %rest, %at, %width;
  cvt.u32.u64 %x, %rest;
  rem.u64 %rest, %row, %height;
  cvt.u32.u64 %y, %rest;
  cvt.u32.u64 %z, %slice;
  add.u32 %x, %x, %x0;
  add.u32 %y, %y, %y0;
  add.u32 %z, %z, %z0;
  mul.lo.u32 %x, %x, %bytes;
)";
  constexpr std::pair<const char*, const char*> places[] = {
      {"2d", "%x, %y"}, {"a2d", "%z, %x, %y, %y"}, {"3d", "%x, %y, %z, %z"}};
  constexpr std::pair<const char*, const char*> values[pixel_sizes] = {
      {"b8", "%h"}, {"b16", "%h"}, {"b32", "%a"}, {"v2.b32", "%a, %b"}, {"v4.b32", "%a, %b, %c, %d"}};
  unsigned store = 0;
  for (const auto& [geometry, place] : places) {
    for (const auto& [type, value] : values) {
      text += "  setp.eq.u32 %p, %store, " + std::to_string(store++) + ";\n  @%p sust.b." + geometry + "." + type +
              ".zero [%surface, {" + place + "}], {" + value + "};\n";
    }
  }
  return text + "  add.u64 %at, %at, %step;\n  bra next;\n}\n";
}

CUarray_format format_of(const abi::Image& image) {
  if (image.number == abi::Number::floating) return image.channel_bytes == 2 ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT;
  const bool is_signed = image.number == abi::Number::snorm || image.number == abi::Number::signed_integer;
  const int narrowest = is_signed ? CU_AD_FORMAT_SIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT8;
  return static_cast<CUarray_format>(narrowest + std::countr_zero(image.channel_bytes));
}

CUDA_RESOURCE_DESC resource_of(CUarray array) {
  CUDA_RESOURCE_DESC whole{};
  whole.resType = CU_RESOURCE_TYPE_ARRAY;
  whole.res.array.hArray = array;
  return whole;
}

/// One array. It has a range of tiled addresses to itself, in which its pixels seem to lie without gaps.
struct Array : Allocation {
  static constexpr Address range_bytes = Address{1} << 40;

  struct Directory {
    std::mutex mutex;
    std::map<Address, const Array*> arrays;
    std::vector<Address> free;
  };

  /// A byte's place in its array.
  struct Position {
    const Array& array;
    std::size_t x, y, z;
  };

  static Directory& directory() {
    static Directory& only = *new Directory;
    return only;
  }

  static Position find(Address at) {
    const std::lock_guard lock(directory().mutex);
    const std::size_t offset = at % range_bytes;
    const Array& array = *directory().arrays.at(at - offset);
    const abi::Image& shape = array.shape;
    return {array, offset % shape.row_pitch, offset % shape.slice_pitch / shape.row_pitch, offset / shape.slice_pitch};
  }

  Array(Device& owner, const abi::Image& its_shape, CUfunction fill_kernel)
      : device(owner), shape(its_shape), fill(fill_kernel) {
    frees_slowly = true;
    const Device::Scope scope(device);
    const unsigned layered = shape.geometry == Geometry::layered ? CUDA_ARRAY3D_LAYERED : 0;
    const CUDA_ARRAY3D_DESCRIPTOR descriptor{.Width = shape.size[0],
                                             .Height = shape.size[1],
                                             .Depth = shape.geometry == Geometry::flat ? 0 : shape.size[2],
                                             .Format = format_of(shape),
                                             .NumChannels = shape.channels,
                                             .Flags = CUDA_ARRAY3D_SURFACE_LDST | layered};
    CUarray made = nullptr;
    CLQ_CUDA_CALL(cuArray3DCreate, &made, &descriptor);
    decltype(handle) owned(made);  // If the surface is refused, the member would outlast the scope.
    const CUDA_RESOURCE_DESC whole = resource_of(made);
    CLQ_CUDA_CALL(cuSurfObjectCreate, &surface, &whole);
    handle = std::move(owned);

    auto& [mutex, arrays, free] = directory();
    const std::lock_guard lock(mutex);
    if (free.empty()) free.push_back(first_tiled_address + arrays.size() * range_bytes);
    arrays.emplace(address = free.back(), this);
    free.pop_back();
  }

  ~Array() override {  // NOLINT(bugprone-exception-escape): only a lack of host memory, as elsewhere on release
    const Device::Scope scope(device);
    driver.cuSurfObjectDestroy(surface);
    handle.reset();
    const std::lock_guard lock(directory().mutex);
    directory().arrays.erase(address);
    directory().free.push_back(address);
  }

  Device& device;
  const abi::Image shape;
  CUfunction fill;
  Owned<CUarray, &Driver::cuArrayDestroy> handle;
  CUsurfObject surface = 0;
};

struct Textures : Resource {
  explicit Textures(Device& owner) : device(owner) { handles.reserve(std::size(abi::Image{}.textures)); }

  ~Textures() override {
    const Device::Scope scope(device);
    for (const CUtexObject handle : handles) driver.cuTexObjectDestroy(handle);
  }

  Device& device;
  std::vector<CUtexObject> handles;
};

CUDA_RESOURCE_DESC pixels_of(const abi::Image& image) {
  if (is_tiled(image.data)) return resource_of(Array::find(image.data).array.handle.get());
  CUDA_RESOURCE_DESC pitched{};
  pitched.resType = CU_RESOURCE_TYPE_PITCH2D;
  pitched.res.pitch2D = {image.data, format_of(image), image.channels, image.size[0], image.size[1], image.row_pitch};
  return pitched;
}

/// One side of a driver's copy.
struct Side {
  explicit Side(const Place& place) {
    if (is_tiled(place.address)) {
      const Array::Position position = Array::find(place.address);
      type = CU_MEMORYTYPE_ARRAY;
      array = position.array.handle.get();
      origin = {position.x, position.y, position.z};
    } else {
      address = place.address;
      pitch = place.row_pitch;
      height = place.slice_pitch / place.row_pitch;
    }
  }

  CUmemorytype type = CU_MEMORYTYPE_UNIFIED;
  CUarray array = nullptr;
  std::array<std::size_t, 3> origin{};
  CUdeviceptr address = 0;
  std::size_t pitch = 0;
  std::size_t height = 0;
};

}  // namespace

CUDA_MEMCPY3D driver_copy(const Copy& copy) {
  const Side from(copy.from);
  const Side to(copy.to);
  return {.srcXInBytes = from.origin[0],
          .srcY = from.origin[1],
          .srcZ = from.origin[2],
          .srcMemoryType = from.type,
          .srcDevice = from.address,
          .srcArray = from.array,
          .srcPitch = from.pitch,
          .srcHeight = from.height,
          .dstXInBytes = to.origin[0],
          .dstY = to.origin[1],
          .dstZ = to.origin[2],
          .dstMemoryType = to.type,
          .dstDevice = to.address,
          .dstArray = to.array,
          .dstPitch = to.pitch,
          .dstHeight = to.height,
          .WidthInBytes = copy.extent.width,
          .Height = copy.extent.rows,
          .Depth = copy.extent.slices};
}

CUfunction Images::fill_kernel() {
  const std::lock_guard lock(mutex_);
  if (!module_) module_.emplace(device_, fill_ptx());
  if (fill_ == nullptr) fill_ = module_->load("clq_fill_image").handle;
  return fill_;
}

std::unique_ptr<Allocation> Images::allocate(const abi::Image& shape) {
  return with_room(device_, [&] { return std::make_unique<Array>(device_, shape, fill_kernel()); });
}

std::unique_ptr<Resource> Images::bind(abi::Image& image) {
  if (image.geometry == Geometry::row) return nullptr;
  if (is_tiled(image.data)) image.surface = Array::find(image.data).array.surface;
  const bool is_integer = image.number == abi::Number::signed_integer || image.number == abi::Number::unsigned_integer;
  constexpr CUaddress_mode modes[] = {CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_BORDER, CU_TR_ADDRESS_MODE_CLAMP,
                                      CU_TR_ADDRESS_MODE_BORDER, CU_TR_ADDRESS_MODE_WRAP};
  constexpr std::size_t first_linear = 2;

  const Device::Scope scope(device_);
  const CUDA_RESOURCE_DESC pixels = pixels_of(image);
  auto textures = std::make_unique<Textures>(device_);
  for (std::size_t index = 0; index < std::size(modes); ++index) {
    if (is_integer && index >= first_linear) {  // Integers cannot be filtered.
      image.textures[index] = image.textures[0];
      continue;
    }
    CUDA_TEXTURE_DESC sampling{};
    std::ranges::fill(sampling.addressMode, modes[index]);
    sampling.filterMode = index >= first_linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
    if (is_integer) sampling.flags = CU_TRSF_READ_AS_INTEGER;
    if (modes[index] == CU_TR_ADDRESS_MODE_WRAP) sampling.flags = CU_TRSF_NORMALIZED_COORDINATES;
    CUtexObject handle = 0;
    with_room(device_, [&] { CLQ_CUDA_CALL(cuTexObjectCreate, &handle, &pixels, &sampling, nullptr); });
    image.textures[index] = textures->handles.emplace_back(handle);
  }
  return textures;
}

std::vector<CUDA_MEMCPY3D> tiled_run(Address to, Address from, std::size_t bytes) {
  const Address tiled = is_tiled(to) ? to : from;
  const abi::Image& shape = Array::find(tiled).array.shape;
  const Extent whole{shape.row_pitch, shape.size[1], shape.size[2]};
  std::vector<CUDA_MEMCPY3D> parts;
  for (std::size_t done = 0; done < bytes;) {
    const Extent box = whole.box_from(tiled % Array::range_bytes + done, bytes - done);
    const auto packed = [&](Address side) { return Place{side + done, box.width, box.width * box.rows}; };
    parts.push_back(driver_copy({packed(to), packed(from), box}));
    done += box.bytes();
  }
  return parts;
}

void launch_tiled_fill(const Fill& fill, CUstream stream) {
  constexpr unsigned width = 256;
  constexpr std::size_t most_groups = 16384;
  const auto [array, x, y, z] = Array::find(fill.to.address);
  const std::uint32_t bytes = array.shape.pixel_bytes();
  const auto triple = [](auto... sizes) { return std::array{static_cast<std::uint32_t>(sizes)...}; };
  struct {
    std::array<std::byte, 16> pixel;
    std::array<std::uint32_t, 3> origin, size;
    CUsurfObject surface;
    std::uint32_t store, bytes;
  } block{{},
          triple(x / bytes, y, z),
          triple(fill.extent.width / bytes, fill.extent.rows, fill.extent.slices),
          array.surface,
          static_cast<std::uint32_t>(array.shape.geometry) * pixel_sizes + std::countr_zero(bytes),
          bytes};
  std::ranges::copy(fill.pattern, block.pixel.begin());
  std::size_t size = sizeof block;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &block, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  const unsigned groups = std::min(fill.extent.bytes() / bytes / width + 1, most_groups);
  CLQ_CUDA_CALL(cuLaunchKernel, array.fill, groups, 1, 1, width, 1, 1, 0, stream, nullptr, extra);
}

}  // namespace clq::backend::cuda
