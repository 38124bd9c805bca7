// Generic pointers, program-scope variables, and atomics with orders and scopes.

#include "fixture.hpp"

namespace opencl_test {
namespace {

using Generic = OpenCl;

TEST_F(Generic, APointerChosenAtRunTimeKnowsItsAddressSpace) {
  cl_kernel function = kernel(R"(
    global uint variable;
    kernel void k(global uint* out, local uint* argument) {
      local uint shared;
      uint own;
      local uint* volatile none = NULL;
      uint* const choices[] = {out + 6, &variable, &shared, argument + 1, &own, none};
      uint* p = choices[get_global_id(0)];
      if (p != NULL) *p = 8;
      local uint* volatile as_local = to_local(p);
      out[get_global_id(0)] = (to_global(p) ? *to_global(p) + 1 : 0) + (as_local != NULL ? *as_local + 2 : 0) +
                              (to_private(p) ? *to_private(p) + 3 : 0);
    })",
                              "-cl-std=CL3.0");
  cl_mem out = buffer(28);
  set_arguments(function, out);
  ok(clSetKernelArg(function, 1, 8, nullptr));
  launch(ordered, function, {6});
  EXPECT_EQ(contents<cl_uint>(out), (Words{9, 9, 10, 10, 11, 0, 8}));
}

TEST_F(Generic, ALockInAProgramVariableOrdersPlainAccessesAcrossWorkGroups) {
  cl_kernel function = kernel(R"(
    global atomic_flag lock;
    global uint entered;
    kernel void k(global uint* tickets) {
      for (uint tries = 1 << 24; atomic_flag_test_and_set_explicit(&lock, memory_order_acquire, memory_scope_device);) {
        if (--tries == 0) return;
      }
      ++tickets[entered++];
      atomic_flag_clear_explicit(&lock, memory_order_release, memory_scope_device);
    })",
                              "-cl-std=CL3.0");
  const size_t groups = 500;
  const size_t one = 1;
  cl_mem tickets = buffer(8 * groups);
  set_arguments(function, tickets);
  for (int i = 0; i < 2; ++i) enqueue({}, clEnqueueNDRangeKernel, ordered, function, 1, nullptr, &groups, &one);
  EXPECT_EQ(contents<cl_uint>(tickets), Words(2 * groups, 1));
  auto* program = info<cl_program>(clGetKernelInfo, function, CL_KERNEL_PROGRAM);
  EXPECT_EQ(info<size_t>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE), 8U);
}

}  // namespace
}  // namespace opencl_test
