// Linear filters: a 2D image resampled to one and a half times its size, and rays through a volume.

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <type_traits>

#include "benchmarks/opencl/rig.hpp"

namespace bench {
namespace {

constexpr const char* source = R"(
constant sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void resample(read_only image2d_t from, write_only image2d_t to, float scale) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(to, at, read_imagef(from, sampler, (convert_float2(at) + 0.5f) * scale));
}
kernel void rays(read_only image3d_t volume, global float* means) {
  const int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int z = 0; z < SIDE; ++z)
    sum += read_imagef(volume, sampler, (float4)(0.22f * x + 0.1f * z, 0.22f * y, 0.01f * x + 0.93f * z, 0) + 0.5f).x;
  means[y * get_global_size(0) + x] = sum / SIDE;
}
)";

constexpr std::size_t channels = 4;

std::size_t volume_side(const Rig& rig) { return rig.size(256, 16); }

Kernel image_kernel(const Rig& rig, const char* name) {
  return kernel_of(rig.build("#define SIDE " + std::to_string(volume_side(rig)) + source), name);
}

/// The seconds that one launch over a square takes.
double time_launch(const Rig& rig, const Queue& queue, const Kernel& kernel, std::size_t side) {
  const unsigned launches = rig.size(10, 1);
  const std::size_t global[] = {side, side};
  const std::size_t local[] = {16, 16};
  const double seconds = rig.sample(steady, [&] {
    return seconds_of([&] {
      for (unsigned i = 0; i < launches; ++i) {
        check(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 2, nullptr, global, local, 0, nullptr, nullptr),
              "clEnqueueNDRangeKernel");
      }
      finish(queue);
    });
  });
  return seconds / launches;
}

/// Between 0 and 255.
double shade(std::size_t x, std::size_t y, std::size_t channel) {
  return static_cast<double>((7 * x + 13 * y + 50 * channel) % 256);
}

double bilinear_shade(std::array<double, 2> place, std::size_t side, std::size_t channel) {
  for (double& one : place) one = std::clamp(one - 0.5, 0.0, static_cast<double>(side - 1));
  const auto x = static_cast<std::size_t>(place[0]);
  const auto y = static_cast<std::size_t>(place[1]);
  const auto in_row = [&](std::size_t row) {
    return std::lerp(shade(x, row, channel), shade(x + 1, row, channel), place[0] - static_cast<double>(x));
  };
  return std::lerp(in_row(y), in_row(y + 1), place[1] - static_cast<double>(y));
}

template <class Channel>
double time_resample(const Rig& rig, cl_channel_type type) {
  const std::size_t side = rig.size(4096, 64);
  const std::array<std::size_t, 3> size{side * 3 / 2, side * 3 / 2, 1};
  const std::array<std::size_t, 3> origin{};
  const float scale = 2.0F / 3;
  const double black = std::is_same_v<Channel, cl_char> ? -128 : 0;
  std::vector<Channel> pixels(side * side * channels);
  for (std::size_t i = 0; i < pixels.size(); ++i)
    pixels[i] = static_cast<Channel>(black + shade(i / channels % side, i / channels / side, i % channels));
  const Buffer from = rig.image(CL_MEM_OBJECT_IMAGE2D, {CL_RGBA, type}, side, pixels.data());
  const Buffer to = rig.image(CL_MEM_OBJECT_IMAGE2D, {CL_RGBA, type}, size[0], nullptr);

  const Queue queue = rig.queue(Order::in_order);
  const Kernel kernel = image_kernel(rig, "resample");
  set_argument(kernel, 0, from.get());
  set_argument(kernel, 1, to.get());
  set_argument(kernel, 2, scale);
  const double seconds = time_launch(rig, queue, kernel, size[0]);

  pixels.resize(size[0] * size[1] * channels);
  check(clEnqueueReadImage(queue.get(), to.get(), CL_TRUE, origin.data(), size.data(), 0, 0, pixels.data(), 0, nullptr,
                           nullptr),
        "clEnqueueReadImage");
  const auto centre = [scale](std::size_t pixel) { return (static_cast<double>(pixel) + 0.5) * scale; };
  for (std::size_t i = 0; i < pixels.size(); i += 101) {
    const double expected =
        black + bilinear_shade({centre(i / channels % size[0]), centre(i / channels / size[0])}, side, i % channels);
    // A GPU's weights have 8 bits.
    require(std::abs(pixels[i] - expected) <= 2.5, "wrong result");
  }
  return seconds;
}

/// The volume's shade is the mean of its three coordinates, so that of a ray is the shade at its middle.
template <class Channel>
double time_rays(const Rig& rig, cl_channel_type type) {
  const std::size_t side = volume_side(rig);
  const std::size_t rays = 4 * side;
  std::vector<Channel> pixels(side * side * side);
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    const std::size_t coordinates = i % side + i / side % side + i / side / side;
    pixels[i] = static_cast<Channel>(static_cast<double>(coordinates) / 3);
  }
  const Buffer volume = rig.image(CL_MEM_OBJECT_IMAGE3D, {CL_R, type}, side, pixels.data());
  std::vector<float> means(rays * rays);
  const std::size_t bytes = means.size() * sizeof(float);
  const Buffer results = rig.buffer(bytes);

  const Queue queue = rig.queue(Order::in_order);
  const Kernel kernel = image_kernel(rig, "rays");
  set_argument(kernel, 0, volume.get());
  set_argument(kernel, 1, results.get());
  const double seconds = time_launch(rig, queue, kernel, rays);

  check(clEnqueueReadBuffer(queue.get(), results.get(), CL_TRUE, 0, bytes, means.data(), 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
  const double unit = type == CL_UNORM_INT8 ? 255 : 1;
  const double middle = static_cast<double>(side - 1) / 2;
  for (std::size_t i = 0; i < means.size(); ++i) {
    const std::size_t x = i % rays;
    const std::size_t y = i / rays;
    const double expected = (0.23 * static_cast<double>(x) + 0.22 * static_cast<double>(y) + 1.03 * middle) / 3;
    require(std::abs(means[i] * unit - expected) <= 1, "wrong result");
  }
  return seconds;
}

}  // namespace

void add_images(Suite& suite, Rig& rig) {
  suite.add("image.resample_bytes", microseconds, [&] { return time_resample<cl_uchar>(rig, CL_UNORM_INT8); });
  suite.add("image.resample_floats", microseconds, [&] { return time_resample<cl_float>(rig, CL_FLOAT); });
  suite.add("image.resample_signed", microseconds, [&] { return time_resample<cl_char>(rig, CL_SNORM_INT8); });
  suite.add("image.rays_bytes", microseconds, [&] { return time_rays<cl_uchar>(rig, CL_UNORM_INT8); });
  suite.add("image.rays_floats", microseconds, [&] { return time_rays<cl_float>(rig, CL_FLOAT); });
}

}  // namespace bench
