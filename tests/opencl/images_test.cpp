// Images and samplers.

#include <array>
#include <cmath>
#include <cstring>

#include "fixture.hpp"

namespace opencl_test {
namespace {

using Triple = std::array<size_t, 3>;
using Floats = std::vector<float>;

constexpr cl_image_format one_float{CL_R, CL_FLOAT};
constexpr cl_image_format four_bytes{CL_RGBA, CL_UNSIGNED_INT8};
constexpr Triple corner{0, 0, 0};

struct ImageKind {
  cl_image_desc descriptor;
  Triple size;  ///< As a region.
  const char* type;
  const char* coordinates;  ///< From the int4 `at`.
};

constexpr ImageKind image_kinds[] = {
    {{CL_MEM_OBJECT_IMAGE1D, 37}, {37, 1, 1}, "image1d_t", "at.x"},
    {{CL_MEM_OBJECT_IMAGE1D_ARRAY, 37, 0, 0, 5}, {37, 5, 1}, "image1d_array_t", "at.xy"},
    {{CL_MEM_OBJECT_IMAGE2D, 37, 9}, {37, 9, 1}, "image2d_t", "at.xy"},
    {{CL_MEM_OBJECT_IMAGE2D_ARRAY, 37, 9, 0, 3}, {37, 9, 3}, "image2d_array_t", "at"},
    {{CL_MEM_OBJECT_IMAGE3D, 37, 9, 4}, {37, 9, 4}, "image3d_t", "at"},
};

size_t pixels_in(const Triple& size) { return size[0] * size[1] * size[2]; }

class Images : public OpenCl {
 protected:
  cl_mem image(const cl_image_format& format, const cl_image_desc& descriptor, void* contents = nullptr) {
    return make(clCreateImage, context, contents != nullptr ? CL_MEM_COPY_HOST_PTR : 0, &format, &descriptor, contents);
  }

  template <class T = unsigned char>
  std::vector<T> pixels(cl_mem of, const Triple& size, const Triple& origin = corner) {
    std::vector<T> values(pixels_in(size) * info<size_t>(clGetImageInfo, of, CL_IMAGE_ELEMENT_SIZE) / sizeof(T));
    enqueue({}, clEnqueueReadImage, ordered, of, CL_TRUE, origin.data(), size.data(), 0, 0, values.data());
    return values;
  }

  /// Reads a row of 10, 20, 30 and 40 at each place, as a 2D image.
  Floats sample(bool normalised, cl_addressing_mode addressing, cl_filter_mode filter, Floats places) {
    Floats row{10, 20, 30, 40};
    cl_sampler sampler = create(clCreateSampler, context, normalised, addressing, filter);
    cl_mem values = make(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 4 * places.size(), places.data());
    cl_kernel function = kernel(R"(
      kernel void k(read_only image2d_t from, sampler_t sampler, global float* v) {
        v[get_global_id(0)] = read_imagef(from, sampler, (float2)(v[get_global_id(0)], 0.5f)).x;
      })");
    set_arguments(function, image(one_float, {CL_MEM_OBJECT_IMAGE2D, 4, 1}, row.data()), sampler, values);
    launch(ordered, function, {places.size()});
    ok(clReleaseSampler(sampler));
    return contents<float>(values);
  }
};

TEST_F(Images, OfEveryTypeAreReadAndWrittenByKernels) {
  for (const auto& [descriptor, size, type, coordinates] : image_kinds) {
    SCOPED_TRACE(type);
    Bytes expected = noise(4 * pixels_in(size));
    cl_mem from = image(four_bytes, descriptor, expected.data());
    cl_mem to = image(four_bytes, descriptor);
    cl_kernel function = kernel(R"(
      #pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
      kernel void k(read_only T from, write_only T to) {
        const int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
        write_imageui(to, AT, read_imageui(from, AT) + get_image_width(to));
      })",
                                (std::string("-DT=") + type + " -DAT=" + coordinates).c_str());
    set_arguments(function, from, to);
    launch(ordered, function, {size.begin(), size.end()});
    for (unsigned char& byte : expected) byte = std::min(byte + 37, 255);
    EXPECT_EQ(pixels(to, size), expected);
  }
}

TEST_F(Images, OfEveryFormatGiveBackAColourThatWasWrittenOrFilled) {
  cl_uint count = 0;
  std::vector<cl_image_format> formats(100);
  ok(clGetSupportedImageFormats(context, 0, CL_MEM_OBJECT_IMAGE2D, formats.size(), formats.data(), &count));
  ASSERT_GE(count, 11U);
  formats.resize(count);
  const char* const source = R"(
    kernel void k(write_only image2d_t to, read_only image2d_t from, T colour, global float4* seen) {
      WRITE(to, (int2)(1, 0), colour);
      *seen = convert_float4(READ(from, (int2)(0, 0)));
    })";
  const std::array kernels{kernel(source, "-DT=float4 -DWRITE=write_imagef -DREAD=read_imagef"),
                           kernel(source, "-DT=int4 -DWRITE=write_imagei -DREAD=read_imagei"),
                           kernel(source, "-DT=uint4 -DWRITE=write_imageui -DREAD=read_imageui")};
  for (const auto& [order, type] : formats) {
    SCOPED_TRACE(testing::Message() << std::hex << order << " " << type);
    const bool is_integer = type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32;
    const bool is_unsigned =
        type == CL_UNORM_INT8 || type == CL_UNORM_INT16 || (is_integer && type >= CL_UNSIGNED_INT8);
    const cl_int4 whole{{is_unsigned ? 100 : -100, 25, 75, 50}};
    Floats expected(whole.s, whole.s + 4);
    for (float& channel : expected) channel /= is_integer ? 1 : 100;
    std::array<cl_uint, 4> colour{};
    std::memcpy(colour.data(), is_integer ? static_cast<const void*>(&whole) : expected.data(), sizeof colour);

    cl_mem written = image({order, type}, {CL_MEM_OBJECT_IMAGE2D, 2, 1});
    cl_mem filled = image({order, type}, {CL_MEM_OBJECT_IMAGE2D, 2, 1});
    const Triple one{1, 1, 1};
    enqueue({}, clEnqueueFillImage, ordered, filled, colour.data(), corner.data(), one.data());
    cl_kernel function = kernels[is_integer ? 1 + (is_unsigned ? 1 : 0) : 0];
    cl_mem seen = buffer(sizeof colour);
    set_arguments(function, written, filled, colour, seen);
    launch(ordered, function, {1});
    EXPECT_EQ(pixels(written, one, {1, 0, 0}), pixels(filled, one));

    if (order == CL_R) expected[1] = 0;
    if (order == CL_R || order == CL_RG) expected = {expected[0], expected[1], 0, 1};
    const Floats got = contents<float>(seen);
    for (size_t channel = 0; channel < 4; ++channel) EXPECT_NEAR(got[channel], expected[channel], 0.005);
  }
}

TEST_F(Images, AreSampledInEveryAddressingAndFilterMode) {
  EXPECT_EQ(sample(false, CL_ADDRESS_NONE, CL_FILTER_NEAREST, {0, 0.999F, 3.5F}), (Floats{10, 10, 40}));
  EXPECT_EQ(sample(false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, {-9, 1, 1e20F}), (Floats{10, 20, 40}));
  EXPECT_EQ(sample(true, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, {-0.1F, 0.5F, 1}), (Floats{0, 30, 0}));
  EXPECT_EQ(sample(true, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, {-0.1F, 1, 2.3F}), (Floats{40, 10, 20}));
  EXPECT_EQ(sample(true, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST, {-0.3F, 1, 1.4F}), (Floats{20, 40, 30}));
  EXPECT_EQ(sample(false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, {0, 1, 1.75F, 5}), (Floats{10, 15, 22.5, 40}));
  EXPECT_EQ(sample(true, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR, {0, 0.5F, 1}), (Floats{5, 25, 20}));
  EXPECT_EQ(sample(true, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, {0, 1.25F}), (Floats{25, 15}));
  EXPECT_EQ(sample(true, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_LINEAR, {0, 1.25F}), (Floats{10, 35}));
}

TEST_F(Images, AreFilteredBetweenSlicesButNotBetweenLayers) {
  Floats values{0, 8, 16, 24, 32, 40, 48, 56};
  cl_kernel function = kernel(R"(
    constant sampler_t sampler = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_NORMALIZED_COORDS_FALSE;
    kernel void k(read_only image3d_t volume, read_only image2d_array_t layers, read_only image1d_array_t rows,
                  global float* out) {
      out[0] = read_imagef(volume, sampler, (float4)1).x;
      out[1] = read_imagef(layers, sampler, (float4)(1, 1, 0.6f, 0)).x;
      out[2] = read_imagef(rows, sampler, (float2)(1, 9)).x;
    })");
  cl_mem out = buffer(12);
  set_arguments(function, image(one_float, {CL_MEM_OBJECT_IMAGE3D, 2, 2, 2}, values.data()),
                image(one_float, {CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, 2, 0, 2}, values.data()),
                image(one_float, {CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, 0, 0, 4}, values.data()), out);
  launch(ordered, function, {1});
  EXPECT_EQ(contents<float>(out), (Floats{28, 44, 52}));
}

TEST_F(Images, PartsAreCopiedFilledAndMapped) {
  for (const ImageKind& kind : image_kinds) {
    SCOPED_TRACE(kind.type);
    Bytes bytes = noise(4 * pixels_in(kind.size));
    cl_mem first = image(four_bytes, kind.descriptor, bytes.data());
    cl_mem second = image(four_bytes, kind.descriptor);
    Triple origin{}, part{};
    for (size_t axis = 0; axis < 3; ++axis) part[axis] = kind.size[axis] - (origin[axis] = kind.size[axis] / 3);
    const Bytes expected = pixels(first, part, origin);
    ASSERT_TRUE(std::equal(bytes.end() - 4, bytes.end(), expected.end() - 4));

    enqueue({}, clEnqueueCopyImage, ordered, first, second, origin.data(), corner.data(), part.data());
    EXPECT_EQ(pixels(second, part), expected);
    cl_mem between = buffer(expected.size());
    enqueue({}, clEnqueueCopyImageToBuffer, ordered, first, between, origin.data(), part.data(), 0);
    enqueue({}, clEnqueueCopyBufferToImage, ordered, between, second, 0, origin.data(), part.data());
    EXPECT_EQ(pixels(second, part, origin), expected);

    const cl_uint4 colour{{7, 7, 7, 7}};
    enqueue({}, clEnqueueFillImage, ordered, first, &colour, origin.data(), part.data());
    size_t row_pitch = 0, slice_pitch = 0;
    auto* const mapped =
        static_cast<unsigned char*>(create(clEnqueueMapImage, ordered, first, CL_TRUE, CL_MAP_WRITE, origin.data(),
                                           part.data(), &row_pitch, &slice_pitch, 0, nullptr, nullptr));
    mapped[(part[2] - 1) * slice_pitch + (part[1] - 1) * row_pitch + 4 * part[0] - 1] += 2;
    enqueue({}, clEnqueueUnmapMemObject, ordered, first, mapped);
    Bytes filled(expected.size(), 7);
    filled.back() = 9;
    EXPECT_EQ(pixels(first, part, origin), filled);
    EXPECT_EQ(pixels(first, {origin[0], 1, 1}), Bytes(bytes.data(), &bytes[4 * origin[0]]));
  }
}

TEST_F(Images, LargeOnesKeepTheProgramsPitch) {
  constexpr size_t width = 1000, height = 700, pitch = 4 * width + 12;
  Bytes own = noise(pitch * height);
  const Bytes before = own;
  const cl_image_desc descriptor{CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, pitch};
  cl_mem large = make(clCreateImage, context, CL_MEM_USE_HOST_PTR, &four_bytes, &descriptor, own.data());
  const Bytes all = pixels(large, {width, height, 1});
  for (size_t row = 0; row < height; ++row)
    ASSERT_EQ(std::memcmp(&all[4 * width * row], &before[pitch * row], 4 * width), 0);

  const Triple origin{3, 2, 0}, part{5, 5, 1};
  size_t mapped_pitch = 0;
  void* const mapped = create(clEnqueueMapImage, ordered, large, CL_TRUE, CL_MAP_READ, origin.data(), part.data(),
                              &mapped_pitch, nullptr, 0, nullptr, nullptr);
  EXPECT_EQ(mapped, &own[2 * pitch + 12]);
  EXPECT_EQ(mapped_pitch, pitch);
  ok(wait({enqueue({}, clEnqueueUnmapMemObject, ordered, large, mapped)}));
  EXPECT_EQ(own, before);
}

TEST_F(Images, OfSignedBytesFilterTheLowestValueAsMinusOne) {
  std::array<cl_char, 2> row{-128, 127};
  cl_kernel function = kernel(R"(
    constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    kernel void k(read_only image2d_t from, global float* v) { *v = read_imagef(from, linear, (float2)(0.75f, 0.5f)).x; })");
  cl_mem value = buffer(sizeof(float));
  set_arguments(function, image({CL_R, CL_SNORM_INT8}, {CL_MEM_OBJECT_IMAGE2D, 2, 1}, row.data()), value);
  launch(ordered, function, {1});
  EXPECT_NEAR(contents<float>(value)[0], -0.5, 1e-4);
}

TEST_F(Images, WeighTheSignedPixelsOfAVolumeToSevenBits) {
  constexpr std::array<float, 3> far{0.4F, 0.6F, 0.4F};
  cl_kernel function = kernel(R"(
    constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    constant sampler_t repeat = CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR | CLK_NORMALIZED_COORDS_TRUE;
    kernel void k(read_only image3d_t from, float x, float y, float z, global float* v) {
      const float4 at = (float4)(x, y, z, 0) + 0.5f;
      v[0] = read_imagef(from, edge, at).x;
      v[1] = read_imagef(from, repeat, at / 2 - 3).x;
    })");
  cl_mem values = buffer(2 * sizeof(float));
  // The sum is the error for the worst choice of signs.
  std::array<float, 2> errors{};
  for (size_t lit = 0; lit < 8; ++lit) {
    std::array<float, 8> cube{};
    cube.at(lit) = 1;
    float weight = 1;
    for (size_t axis = 0; axis < 3; ++axis) weight *= (lit >> axis & 1U) != 0 ? far.at(axis) : 1 - far.at(axis);
    set_arguments(function, image(one_float, {CL_MEM_OBJECT_IMAGE3D, 2, 2, 2}, cube.data()), far[0], far[1], far[2],
                  values);
    launch(ordered, function, {1});
    const Floats weights = contents<float>(values);
    for (size_t i = 0; i < errors.size(); ++i) errors.at(i) += std::abs(weights[i] - weight);
  }
  for (const float error : errors) EXPECT_LT(error, 1.0 / 128);
}

TEST_F(Images, OverABufferShareItsBytes) {
  constexpr size_t width = 64, height = 3;
  const Bytes bytes = noise(4 * width * height);
  const std::array<cl_mem, 2> buffers{buffer_of(bytes), buffer(bytes.size())};
  const auto over = [&](cl_mem memory, cl_image_desc descriptor) {
    descriptor.buffer = memory;
    return image(four_bytes, descriptor);
  };
  const cl_image_desc as_row{CL_MEM_OBJECT_IMAGE1D_BUFFER, width * height},
      as_rows{CL_MEM_OBJECT_IMAGE2D, width, height};
  cl_kernel to_row = kernel(R"(kernel void k(read_only image2d_t from, write_only image1d_buffer_t to) {
    const int i = get_global_id(0);
    write_imageui(to, i, 255 - read_imageui(from, (int2)(i % 64, i / 64)));
  })");
  cl_kernel to_rows = kernel(R"(kernel void k(read_only image1d_buffer_t from, write_only image2d_t to) {
    const int i = get_global_id(0);
    write_imageui(to, (int2)(i % 64, i / 64), (255 - read_imageui(from, i)) / 2);
  })");
  set_arguments(to_row, over(buffers[0], as_rows), over(buffers[1], as_row));
  set_arguments(to_rows, over(buffers[1], as_row), over(buffers[0], as_rows));
  launch(ordered, to_row, {width * height});
  launch(ordered, to_rows, {width * height});
  Bytes expected = bytes;
  for (unsigned char& byte : expected) byte /= 2;
  EXPECT_EQ(contents(buffers[0]), expected);
}

TEST_F(Images, OverABufferAreFilledOnlyInTheirRegion) {
  constexpr size_t width = 64, height = 13;
  cl_image_desc descriptor{CL_MEM_OBJECT_IMAGE2D, width, height};
  descriptor.buffer = buffer_of(Bytes(4 * width * height));
  const Triple origin{3, 1, 0}, part{5, 11, 1};
  const cl_uint4 colour{{9}};
  enqueue({}, clEnqueueFillImage, ordered, image(four_bytes, descriptor), &colour, origin.data(), part.data());
  Words expected(width * height);
  for (size_t row = 1; row < 12; ++row) std::fill_n(&expected[row * width + 3], 5, 9);
  EXPECT_EQ(contents<cl_uint>(descriptor.buffer), expected);
}

TEST_F(Images, KeepTheirOrderInABatchThatRepeats) {
  const cl_image_desc descriptor{CL_MEM_OBJECT_IMAGE2D, 8, 8};
  const Triple size{8, 8, 1};
  std::array both{image(one_float, descriptor), image(one_float, descriptor)};
  cl_kernel add = kernel(R"(kernel void k(read_only image2d_t from, write_only image2d_t to) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, 7 - at) + 1);
  })");
  for (int round = 0; round < 200; ++round) {
    const cl_float4 start{{static_cast<float>(round)}};
    enqueue({}, clEnqueueFillImage, ordered, both[0], &start, corner.data(), size.data());
    for (int step = 0; step < 9; ++step, std::swap(both[0], both[1])) {
      set_arguments(add, both[0], both[1]);
      launch(ordered, add, {8, 8});
    }
    ASSERT_EQ(pixels<float>(both[0], size), Floats(64, start.s[0] + 9));
  }
}

TEST_F(Images, BadOnesGetTheSpecifiedCode) {
  const auto refused = [&](const cl_image_format& format, const cl_image_desc& descriptor) {
    return refusal(clCreateImage, context, 0, &format, &descriptor, nullptr);
  };
  const cl_image_desc small{CL_MEM_OBJECT_IMAGE2D, 4, 4};
  const auto widest = info<size_t>(clGetDeviceInfo, device, CL_DEVICE_IMAGE2D_MAX_WIDTH);
  EXPECT_EQ(refused({CL_RGB, CL_UNORM_SHORT_565}, small), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  EXPECT_EQ(refused({CL_RGB, CL_FLOAT}, small), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  EXPECT_EQ(refused(one_float, {CL_MEM_OBJECT_IMAGE2D, widest + 1, 1}), CL_INVALID_IMAGE_SIZE);
  EXPECT_EQ(refused(one_float, {CL_MEM_OBJECT_IMAGE2D, 4, 4, 0, 0, 64}), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(refused(one_float, {CL_MEM_OBJECT_IMAGE1D_BUFFER, 4}), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(refusal(clCreateSampler, context, CL_FALSE, CL_FILTER_NEAREST, CL_FILTER_NEAREST), CL_INVALID_VALUE);

  cl_mem floats = image(one_float, small);
  const Triple too_large{4, 5, 1}, part{2, 2, 1}, inside{1, 1, 0};
  Floats host(32);
  EXPECT_EQ(clEnqueueReadImage(queue, floats, CL_TRUE, corner.data(), too_large.data(), 0, 0, host.data(), 0, nullptr,
                               nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueReadBuffer(queue, floats, CL_TRUE, 0, 4, host.data(), 0, nullptr, nullptr), CL_INVALID_MEM_OBJECT);
  const auto copy = [&](cl_mem to) {
    return clEnqueueCopyImage(queue, floats, to, corner.data(), inside.data(), part.data(), 0, nullptr, nullptr);
  };
  EXPECT_EQ(copy(floats), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy(image(four_bytes, small)), CL_IMAGE_FORMAT_MISMATCH);

  cl_kernel function = kernel("kernel void k(read_only image3d_t volume, write_only image2d_t out, global int* v) {}");
  cl_mem read_only = make(clCreateImage, context, CL_MEM_READ_ONLY, &one_float, &small, nullptr);
  EXPECT_EQ(clSetKernelArg(function, 0, sizeof(cl_mem), &floats), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(function, 1, sizeof(cl_mem), &read_only), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clSetKernelArg(function, 2, sizeof(cl_mem), &floats), CL_INVALID_MEM_OBJECT);
}

}  // namespace
}  // namespace opencl_test
