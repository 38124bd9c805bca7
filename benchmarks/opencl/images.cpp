// Bilinear resampling of a 2D image to one and a half times its size.

#include <algorithm>
#include <array>
#include <cmath>

#include "benchmarks/opencl/rig.hpp"

namespace bench {
namespace {

constexpr const char* resample_source = R"(
constant sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void resample(read_only image2d_t from, write_only image2d_t to, float scale) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(to, at, read_imagef(from, sampler, (convert_float2(at) + 0.5f) * scale));
}
)";

constexpr std::size_t channels = 4;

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

/// A channel of `Channel` holds a shade as it is.
template <class Channel>
double time_resample(const Rig& rig, cl_channel_type type) {
  const std::size_t side = rig.size(4096, 64);
  const std::array<std::size_t, 3> size{side * 3 / 2, side * 3 / 2, 1};
  const std::array<std::size_t, 3> origin{};
  const float scale = 2.0F / 3;
  std::vector<Channel> pixels(side * side * channels);
  for (std::size_t i = 0; i < pixels.size(); ++i)
    pixels[i] = static_cast<Channel>(shade(i / channels % side, i / channels / side, i % channels));
  const Buffer from = rig.image({CL_RGBA, type}, side, pixels.data());
  const Buffer to = rig.image({CL_RGBA, type}, size[0], nullptr);

  const Queue queue = rig.queue(Order::in_order);
  const Kernel kernel = kernel_of(rig.build(resample_source), "resample");
  set_argument(kernel, 0, from.get());
  set_argument(kernel, 1, to.get());
  set_argument(kernel, 2, scale);
  const unsigned launches = rig.size(10, 1);
  const std::size_t local[] = {16, 16};
  const double seconds = rig.sample(steady, [&] {
    return seconds_of([&] {
      for (unsigned i = 0; i < launches; ++i) {
        check(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 2, nullptr, size.data(), local, 0, nullptr, nullptr),
              "clEnqueueNDRangeKernel");
      }
      finish(queue);
    });
  });

  pixels.resize(size[0] * size[1] * channels);
  check(clEnqueueReadImage(queue.get(), to.get(), CL_TRUE, origin.data(), size.data(), 0, 0, pixels.data(), 0, nullptr,
                           nullptr),
        "clEnqueueReadImage");
  const auto centre = [scale](std::size_t pixel) { return (static_cast<double>(pixel) + 0.5) * scale; };
  for (std::size_t i = 0; i < pixels.size(); i += 101) {
    const double expected =
        bilinear_shade({centre(i / channels % size[0]), centre(i / channels / size[0])}, side, i % channels);
    // A GPU's weights have 8 bits.
    require(std::abs(pixels[i] - expected) <= 2.5, "wrong result");
  }
  return seconds / launches;
}

}  // namespace

void add_images(Suite& suite, Rig& rig) {
  suite.add("image.resample_bytes", microseconds, [&] { return time_resample<cl_uchar>(rig, CL_UNORM_INT8); });
  suite.add("image.resample_floats", microseconds, [&] { return time_resample<cl_float>(rig, CL_FLOAT); });
}

}  // namespace bench
