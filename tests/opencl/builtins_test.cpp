// The built-in functions and build options, on the device itself. tests/compiler goes deeper, on the host device alone.

#include <bit>
#include <cfloat>
#include <cmath>
#include <limits>

#include "../rounds.hpp"
#include "fixture.hpp"

namespace opencl_test {
namespace {

class Builtins : public OpenCl {
 protected:
  /// The values of an expression in `x`, which takes each of the inputs. `T` is spelled `type` in OpenCL C.
  template <class T>
  std::vector<T> apply(const std::string& type, const std::string& expression, std::vector<T> inputs,
                       const std::string& options = "") {
    cl_kernel function = kernel(("kernel void k(global " + type + "* v) { const " + type +
                                 " x = v[get_global_id(0)]; v[get_global_id(0)] = " + expression + "; }")
                                    .c_str(),
                                options.c_str());
    cl_mem values = make(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, inputs.size() * sizeof(T), inputs.data());
    set_arguments(function, values);
    launch(ordered, function, {inputs.size()});
    return contents<T>(values);
  }

  /// Runs one work-group of a kernel, and gives the words of its only argument.
  Words run_group(const char* code, size_t items, size_t words, const char* options = "") {
    cl_kernel function = kernel(code, options);
    cl_mem out = buffer(words * sizeof(cl_uint));
    set_arguments(function, out);
    enqueue({}, clEnqueueNDRangeKernel, ordered, function, 1, nullptr, &items, &items);
    return contents<cl_uint>(out);
  }

  template <class T>
  void check_accuracy(const char* type);
};

template <class T>
void Builtins::check_accuracy(const char* type) {
  struct Function {
    const char* expression;
    long double (*exact)(long double);
    double ulps;
  };
  const Function functions[] = {
      {"sin(x)", sinl, 4},
      {"exp(-x)", [](long double x) { return expl(-x); }, 3},
      {"log(x)", logl, 3},
      {"sqrt(x)", sqrtl, 3},
      {"3 / (x + x)", [](long double x) { return 1.5L / x; }, 2.5},
      {"pow(x, fmin(x, 2))", [](long double x) { return powl(x, fminl(x, 2)); }, 16},
  };
  std::vector<T> inputs;
  for (int step = -400; step < 200; ++step) inputs.push_back(static_cast<T>(std::pow(1.07, step)));
  for (const auto& [expression, exact, ulps] : functions) {
    const std::vector<T> results = apply(type, expression, inputs);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const long double expected = exact(inputs[i]);
      const T nearest = std::abs(static_cast<T>(expected));
      const T ulp = std::nextafter(nearest, std::numeric_limits<T>::infinity()) - nearest;
      ASSERT_LE(std::abs(results[i] - expected), ulps * static_cast<long double>(ulp))
          << expression << " at " << inputs[i];
    }
  }
}

TEST_F(Builtins, FloatFunctionsAreWithinTheirBounds) { check_accuracy<float>("float"); }

TEST_F(Builtins, DoubleFunctionsAreWithinTheirBounds) { check_accuracy<double>("double"); }

TEST_F(Builtins, HypotOverflowsOnlyWhenItsResultDoes) {
  EXPECT_EQ(apply<double>("double", "hypot(x, -DBL_MAX)", {0x1.0000000000001p64, DBL_MAX, INFINITY}),
            (std::vector<double>{DBL_MAX, INFINITY, INFINITY}));
  EXPECT_EQ(apply<float>("float", "hypot(x, FLT_MAX)", {0x1p60F, FLT_MAX}), (std::vector<float>{FLT_MAX, INFINITY}));
}

TEST_F(Builtins, SubnormalsAreKeptUnlessTheOptionFlushesThem) {
  const std::vector<float> inputs{FLT_MIN, 4 * FLT_MIN};
  EXPECT_EQ(apply("float", "x * 0.25f", inputs), (std::vector<float>{FLT_MIN / 4, FLT_MIN}));
  EXPECT_EQ(apply("float", "x * 0.25f", inputs, "-cl-denorms-are-zero"), (std::vector<float>{0, FLT_MIN}));
  EXPECT_EQ(apply("double", "x * 0.25", std::vector{DBL_MIN}), std::vector{DBL_MIN / 4});
}

TEST_F(Builtins, TakeASubnormalForZeroIfTheOptionFlushesIt) {
  const std::vector<float> inputs{0x1p-140F, -0x1p-140F, 1};
  for (const char* call : {"pow(x, 0.5f)", "powr(x, 0.5f)", "exp2(log2(x) / 2)"})
    EXPECT_EQ(apply("float", call, inputs, "-cl-denorms-are-zero"), (std::vector<float>{0, 0, 1})) << call;
}

TEST_F(Builtins, DivisionAndSquareRootAreExactOnRequest) {
  std::vector<float> inputs;
  std::vector<float> expected;
  for (int step = 1; step < 1000; ++step) {
    const float x = inputs.emplace_back(static_cast<float>(step) * 0.37F);
    expected.push_back(std::sqrt(x) / x);
  }
  EXPECT_EQ(apply("float", "sqrt(x) / x", inputs, "-cl-fp32-correctly-rounded-divide-sqrt"), expected);
}

TEST_F(Builtins, FloatDivisionIsWithinItsBoundForOperandsOfAnySize) {
  std::vector<float> values{0, -0.0F, FLT_MAX, INFINITY, -INFINITY, NAN};
  for (int exponent = -149; exponent < 128; ++exponent) {
    values.insert(values.end(), {std::ldexp(1.0F, exponent), std::ldexp(-1.37F, exponent), std::ldexp(1.9F, exponent)});
  }
  cl_kernel function = kernel(R"(kernel void k(global float* out, global const float* in) {
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = in[get_global_id(1)] / in[get_global_id(0)];
  })");
  const size_t count = values.size();
  cl_mem out = buffer(count * count * sizeof(float));
  set_arguments(function, out,
                make(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, count * sizeof(float), values.data()));
  launch(ordered, function, {count, count});
  const std::vector<float> results = contents<float>(out);
  // Infinity stands for the power of two that follows the largest float.
  const auto bounded = [](double value) { return std::clamp(value, -0x1p128, 0x1p128); };
  for (size_t i = 0; i < results.size(); ++i) {
    const double exact = bounded(double{values[i / count]} / values[i % count]);
    const double ulp = std::ldexp(1.0, std::clamp(std::ilogb(exact), -126, 127) - 23);
    const bool is_close =
        std::abs(bounded(results[i]) - exact) <= 2.5 * ulp && std::signbit(results[i]) == std::signbit(exact);
    ASSERT_TRUE(std::isnan(exact) ? std::isnan(results[i]) : is_close)
        << values[i / count] << " / " << values[i % count] << " gave " << results[i];
  }
}

TEST_F(Builtins, ATableIsTheSameHoweverAKernelIndexesIt) {
  cl_program program = source(R"(
    constant uint table[] = {3, 1, 4, 1, 5};
    constant uint* constant ends[] = {table, table + 4};
    kernel void together(global uint* out, uint i) { out[get_global_id(0)] = table[i]; }
    kernel void apart(global uint* out, uint i) { out[get_global_id(0)] = table[i + get_global_id(0)]; }
    kernel void compared(global uint* out, uint i) { out[get_global_id(0)] = ends[i / 2] - table + table[i]; })");
  ok(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
  for (const auto& [name, expected] :
       {std::pair{"together", Words{4, 4, 4}}, {"apart", {4, 1, 5}}, {"compared", {8, 8, 8}}}) {
    cl_kernel function = make(clCreateKernel, program, name);
    cl_mem out = buffer(3 * sizeof(cl_uint));
    set_arguments(function, out, 2U);
    launch(ordered, function, {3});
    EXPECT_EQ(contents<cl_uint>(out), expected) << name;
  }
}

TEST_F(Builtins, HalvesKeepTheirSubnormalsAndFollowTheRoundingMode) {
  const char* code = R"(kernel void k(global uint* out) {
    volatile uint zero = *out;
    ushort bits[2] = {zero + 1, zero + 0x3c01};
    vstore2(as_uint2(vload_half2(0, (half*)bits)), 0, out);
    const float between = as_float(zero + 0x3f800001);
    vstore_half_rtp(between, 4, (global half*)out);
    vstore_half_rtz(between, 5, (global half*)out);
  })";
  const Words expected{std::bit_cast<cl_uint>(0x1p-24F), std::bit_cast<cl_uint>(1 + 0x1p-10F), 0x3c00'3c01};
  EXPECT_EQ(run_group(code, 1, 3), expected);
  EXPECT_EQ(run_group(code, 1, 3, "-cl-denorms-are-zero"), expected);
}

TEST_F(Builtins, AtomicsOfBothWidthsCountEveryWorkItem) {
  cl_kernel function = kernel(R"(kernel void k(global ulong* out) {
    local uint count;
    if (get_local_id(0) == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (atomic_inc(&count) == get_local_size(0) - 1) atomic_add((global uint*)out, get_local_size(0));
    atom_add(out + 1, 1UL << 32);
    atom_max(out + 2, get_global_id(0) << 32);
  })");
  cl_mem out = buffer(3 * sizeof(cl_ulong));
  set_arguments(function, out);
  launch(ordered, function, {65'536});
  EXPECT_EQ(contents<cl_ulong>(out), (std::vector<cl_ulong>{65'536, 65'536ULL << 32, 65'535ULL << 32}));
}

TEST_F(Builtins, AsyncCopiesGoThroughLocalMemory) {
  const char* code = R"(kernel void k(global uint* out) {
    local uint tile[3];
    out[get_local_id(0)] = 10 + get_local_id(0);
    barrier(CLK_GLOBAL_MEM_FENCE);
    event_t copied = async_work_group_strided_copy(tile, out, 3, 2, 0);
    wait_group_events(1, &copied);
    copied = async_work_group_copy(out + 5, tile, 3, 0);
    wait_group_events(1, &copied);
  })";
  EXPECT_EQ(run_group(code, 5, 8), (Words{10, 11, 12, 13, 14, 10, 12, 14}));
}

TEST_F(Builtins, AnArrayMayBeReadAsVectors) {
  const char* code = R"(
    constant char odd = 1;
    constant uint table[4] = {1, 2, 3, 4};
    kernel void k(global uint* out) {
      local volatile char before[3];
      local uint shared[4];
      volatile char own_before[3];
      ushort own[16];
      for (int i = 0; i < 16; ++i) own[i] = 0x4000 + *out;
      before[*out] = own_before[*out] = (&odd)[*out];
      *(local uint4*)shared = ((constant uint4*)table)[*out];
      volatile size_t addresses = (size_t)shared | (size_t)own | (size_t)table;
      vstore2((uint2)(shared[*out + 3] + vloada_half16(*out, (half*)own).sf, addresses % 16), 0, out);
    })";
  EXPECT_EQ(run_group(code, 1, 2), (Words{6, 0}));
}

TEST_F(Builtins, PrintfHasWrittenScalarsVectorsAndStringsWhenItsKernelIsComplete) {
  cl_kernel function = kernel(R"(kernel void k(int n) {
    printf("%d %s %.1v3hlf %#v2hhx %lu\n", n, n > 0 ? "up" : "down", (float3)(0.5f, n, 2), (uchar2)(10, 255), 1UL << 40);
  })");
  set_arguments(function, 7);
  testing::internal::CaptureStdout();
  const cl_int status = wait({launch(queue, function, {2})});
  const std::string line = "7 up 0.5,7.0,2.0 0xa,0xff 1099511627776\n";
  EXPECT_EQ(testing::internal::GetCapturedStdout(), line + line);
  EXPECT_EQ(status, CL_SUCCESS);
}

TEST_F(Builtins, PrintfHoldsAsMuchAsTheDeviceSaysThoughItComesALetterAtATime) {
  cl_kernel function = kernel(R"(kernel void k(char letter) { printf("%c", letter); })");
  set_arguments(function, 'x');
  const size_t size = rounds(info<size_t>(clGetDeviceInfo, device, CL_DEVICE_PRINTF_BUFFER_SIZE));
  testing::internal::CaptureStdout();
  const cl_int status = wait({launch(queue, function, {size})});
  EXPECT_EQ(testing::internal::GetCapturedStdout().size(), size);
  EXPECT_EQ(status, CL_SUCCESS);
}

}  // namespace
}  // namespace opencl_test
