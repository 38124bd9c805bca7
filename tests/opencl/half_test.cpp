// cl_khr_fp16.

#include <CL/cl_half.h>

#include <cmath>

#include "fixture.hpp"

namespace opencl_test {
namespace {

using Half = OpenCl;

std::string enable_half() { return "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"; }

TEST_F(Half, FunctionsOfEveryValueAreWithinTheirBounds) {
  struct Function {
    const char* call;
    double (*exact)(double);
    int steps;  ///< How far from the nearest half a result may be.
  };
  const Function functions[] = {
      {"x * x", [](double x) { return x * x; }, 0},
      {"3 / x", [](double x) { return 3 / x; }, 1},
      {"fma(x, (half2)1.5h, (half2)0x1p-24h)", [](double x) { return x * 1.5 + 0x1p-24; }, 0},
      {"fmax(x, 2.0h)", [](double x) { return std::fmax(x, 2); }, 0},
      {"ldexp(x, -9)", [](double x) { return std::ldexp(x, -9); }, 0},
      {"rint(x)", [](double x) { return std::rint(x); }, 0},
      {"sqrt(x)", [](double x) { return std::sqrt(x); }, 1},
      {"sin(x)", [](double x) { return std::sin(x); }, 1},
      {"exp(x)", [](double x) { return std::exp(x); }, 1},
      {"select(x, -x, signbit(x))", [](double x) { return std::fabs(x); }, 0},
  };
  constexpr size_t values = 65536;
  std::string code = enable_half() + R"(
    kernel void k(global half* out) {
      const half2 x = as_half2((ushort)(2 * get_global_id(0)) + (ushort2)(0, 1)) * 1.0h;)";
  for (const Function& one : functions)
    code.append("vstore2(").append(one.call).append(", get_global_id(0), out); out += 65536;");
  for (const char* options : {"", "-cl-denorms-are-zero"}) {
    cl_kernel function = kernel((code + "}").c_str(), options);
    cl_mem out = buffer(std::size(functions) * values * sizeof(cl_half));
    set_arguments(function, out);
    launch(ordered, function, {values / 2});
    const std::vector<cl_half> results = contents<cl_half>(out);
    for (size_t at = 0; at < results.size(); ++at) {
      const Function& one = functions[at / values];
      const float x = cl_half_to_float(at % values);
      const double exact = one.exact(x);
      const bool is_right = std::isnan(exact)
                                ? std::isnan(cl_half_to_float(results[at]))
                                : std::abs(results[at] - cl_half_from_double(exact, CL_HALF_RTE)) <= one.steps;
      if (!is_right) FAIL() << one.call << " of " << x << " is " << cl_half_to_float(results[at]) << " " << options;
    }
  }
}

TEST_F(Half, AStoreKeepsASubnormalThoughFloatsMayBeFlushed) {
  cl_kernel function =
      kernel("kernel void k(global half* out, float a, float b) { vstore_half(copysign(a, b), 0, out); }",
             "-cl-denorms-are-zero");
  cl_mem out = buffer(sizeof(cl_half));
  set_arguments(function, out, 0x1p-24F, -1.0F);
  launch(ordered, function, {1});
  EXPECT_EQ(contents<cl_half>(out)[0], 0x8001);
}

TEST_F(Half, FloatsBesideThemAreEitherFlushedOrKept) {
  const char* code = R"(
    kernel void k(global float* out, global half* narrow, float tiny, float power) {
      out[0] = fabs(tiny) < FLT_MIN ? 0 : 1 / tiny;
      out[1] = pow(tiny, power);
      vstore_half(power, 0, narrow);
    })";
  cl_kernel function = kernel(code, "-cl-denorms-are-zero");
  cl_mem out = buffer(2 * sizeof(float));
  set_arguments(function, out, buffer(sizeof(cl_half)), 0x1p-140F, 0.5F);
  launch(ordered, function, {1});
  const std::vector<float> results = contents<float>(out);
  EXPECT_EQ(results[0], 0);
  EXPECT_TRUE(results[1] == 0 || std::abs(results[1] - 0x1p-70F) <= 0x1p-89F) << results[1];
}

TEST_F(Half, ArgumentsConvertAndPrint) {
  const std::string code = enable_half() + R"(
    kernel void k(char c, half h, half4 v, int large, double fine) {
      half whole;
      printf("%d %g %v4hg|", c, h, v);
      printf("%g %g %g %a|", convert_half_rtz(large), convert_half(large), convert_half_rtn(-large), (half)fine);
      printf("%v4hhd %a %a %g", convert_char4_sat_rte(v), nextafter(h, v.w), fract(-0x1p-24h, &whole), dot(v.xy, v.xy));
    })";
  cl_kernel function = kernel(code.c_str());
  set_arguments(function, cl_char{7}, cl_half{0x3c00}, cl_half4{{0x3e00, 0x4100, 0x5c00, 0xfc00}}, cl_int{70000},
                1 + 0x1p-11 + 0x1p-40);
  testing::internal::CaptureStdout();
  launch(ordered, function, {1});
  ok(clFinish(ordered));
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "7 1 1.5,2.5,256,-inf|65504 inf -inf 0x1.004p+0|2,2,127,-128 0x1.ffcp-1 0x1.ffcp-1 8.5");
}

}  // namespace
}  // namespace opencl_test
