#include "clq/runtime/image_format.hpp"

#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "clq/runtime/error.hpp"

namespace clq::runtime {
namespace {

using abi::Number;

struct ChannelType {
  cl_channel_type name;
  Number number;
  std::uint8_t bytes;
};

constexpr ChannelType channel_types[] = {
    {CL_UNORM_INT8, Number::unorm, 1},
    {CL_UNORM_INT16, Number::unorm, 2},
    {CL_SNORM_INT8, Number::snorm, 1},
    {CL_SNORM_INT16, Number::snorm, 2},
    {CL_UNSIGNED_INT8, Number::unsigned_integer, 1},
    {CL_UNSIGNED_INT16, Number::unsigned_integer, 2},
    {CL_UNSIGNED_INT32, Number::unsigned_integer, 4},
    {CL_SIGNED_INT8, Number::signed_integer, 1},
    {CL_SIGNED_INT16, Number::signed_integer, 2},
    {CL_SIGNED_INT32, Number::signed_integer, 4},
    {CL_HALF_FLOAT, Number::floating, 2},
    {CL_FLOAT, Number::floating, 4},
};

constexpr std::pair<cl_channel_order, std::uint8_t> channel_orders[] = {
    {CL_R, 1}, {CL_RG, 2}, {CL_RGBA, 4}, {CL_BGRA, 4}};

/// Whether OpenCL knows both halves, and lets them go together.
bool is_valid(cl_channel_order order, cl_channel_type type) {
  if (order < CL_R || order > CL_ABGR || type < CL_SNORM_INT8 || type > CL_UNORM_INT_101010_2) return false;
  const bool is_packed = type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555 || type == CL_UNORM_INT_101010;
  if (is_packed || order == CL_RGB || order == CL_RGBx) return is_packed && (order == CL_RGB || order == CL_RGBx);
  const bool is_byte =
      type == CL_UNORM_INT8 || type == CL_SNORM_INT8 || type == CL_SIGNED_INT8 || type == CL_UNSIGNED_INT8;
  return is_byte || (order != CL_BGRA && order != CL_ARGB && order != CL_ABGR);
}

std::uint32_t channel_for(const abi::Image& image, std::uint32_t given) {
  const auto real = std::bit_cast<float>(given);
  if (image.number == Number::floating) {
    return image.channel_bytes == 2 ? cl_half_from_float(real, CL_HALF_RTE) : given;
  }
  const bool is_signed = image.number == Number::snorm || image.number == Number::signed_integer;
  const std::int64_t most = (std::int64_t{1} << (8 * image.channel_bytes - (is_signed ? 1 : 0))) - 1;
  std::int64_t value = is_signed ? std::int64_t{static_cast<std::int32_t>(given)} : given;
  if (image.number == Number::unorm || image.number == Number::snorm) {
    value = std::isnan(real) ? 0 : std::llrint(std::clamp(real, -2.0F, 2.0F) * static_cast<float>(most));
  }
  return static_cast<std::uint32_t>(std::clamp(value, is_signed ? -most - 1 : 0, most));
}

}  // namespace

std::vector<cl_image_format> image_formats() {
  std::vector<cl_image_format> formats;
  for (const auto& [order, channels] : channel_orders) {
    for (const ChannelType& type : channel_types) {
      if (is_valid(order, type.name)) formats.push_back({order, type.name});
    }
  }
  return formats;
}

void set_format(abi::Image& image, const cl_image_format& format) {
  image.order = format.image_channel_order;
  image.type = format.image_channel_data_type;
  require(is_valid(image.order, image.type), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "channel order ", Hex{image.order},
          " with type ", Hex{image.type}, " is not a format");
  const auto* const order = std::ranges::find(channel_orders, image.order, [](const auto& one) { return one.first; });
  const auto* const type = std::ranges::find(channel_types, image.type, &ChannelType::name);
  require(order != std::end(channel_orders) && type != std::end(channel_types), CL_IMAGE_FORMAT_NOT_SUPPORTED,
          "clq has no images of channel order ", Hex{image.order}, " and type ", Hex{image.type},
          ": it has R, RG, RGBA and BGRA, with whole bytes for each channel");
  image.channels = order->second;
  image.channel_bytes = type->bytes;
  image.number = type->number;
  image.is_bgra = image.order == CL_BGRA;
}

std::array<std::byte, 16> pixel_for(const abi::Image& image, const void* colour) {
  std::array<std::uint32_t, 4> given{};
  std::memcpy(given.data(), colour, sizeof given);
  if (image.is_bgra) std::swap(given[0], given[2]);
  std::array<std::byte, 16> pixel{};
  for (std::size_t index = 0; index < image.channels; ++index) {
    const std::uint32_t channel = channel_for(image, given[index]);
    std::memcpy(&pixel[index * image.channel_bytes], &channel, image.channel_bytes);
  }
  return pixel;
}

}  // namespace clq::runtime
