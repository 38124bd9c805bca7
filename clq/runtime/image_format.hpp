#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "backend/image_abi.hpp"
#include "clq/runtime/opencl.hpp"

namespace clq::runtime {

/// They are the same for every type of image, for reading and for writing.
std::vector<cl_image_format> image_formats();

/// Fills in the format of `image`. Throws if it is invalid or not supported.
void set_format(abi::Image& image, const cl_image_format& format);

/// The pixel that a kernel would write for a colour: four floats, or four integers for a format of integers.
std::array<std::byte, 16> pixel_for(const abi::Image& image, const void* colour);

}  // namespace clq::runtime
