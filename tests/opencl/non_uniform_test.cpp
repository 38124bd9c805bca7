// Work-group sizes that do not divide the global size.

#include <array>

#include "fixture.hpp"

namespace opencl_test {
namespace {

using NonUniform = OpenCl;

constexpr const char* counts_its_group = R"(
  kernel void k(global uint* out) {
    local uint items;
    if (get_local_id(0) == 0) items = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&items);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] += items;
  })";

TEST_F(NonUniform, EachWorkItemRunsOnceAndKnowsItsPlace) {
  const char* code = R"(
    kernel ATTRIBUTE void k(global uint* out) {
      for (uint d = 0; d < 3; ++d) {
        global uint* own = out + 24 * get_global_linear_id() + 8 * d;
        const size_t facts[] = {get_global_id(d), get_local_id(d), get_group_id(d), get_local_size(d),
                                get_enqueued_local_size(d), get_num_groups(d), get_global_size(d), get_work_dim()};
        for (int i = 0; i < 8; ++i) atomic_add(own + i, facts[i]);
      }
    })";
  const std::array<size_t, 3> offset{5, 0, 70};
  const std::array<size_t, 3> global{19, 3, 5};
  const std::array<size_t, 3> local{8, 4, 2};
  const size_t items = global[0] * global[1] * global[2];
  Words expected;
  for (size_t item = 0; item < items; ++item) {
    const std::array place{item % global[0], item / global[0] % global[1], item / global[0] / global[1]};
    for (size_t d = 0; d < 3; ++d) {
      const size_t group = place[d] / local[d];
      expected.insert(expected.end(), {cl_uint(offset[d] + place[d]), cl_uint(place[d] % local[d]), cl_uint(group),
                                       cl_uint(std::min(local[d], global[d] - group * local[d])), cl_uint(local[d]),
                                       cl_uint((global[d] + local[d] - 1) / local[d]), cl_uint(global[d]), 3});
    }
  }
  expected.resize(4 * expected.size());  // Room for a work-item that should not exist to show.
  for (const char* options :
       {"-cl-std=CL2.0 -DATTRIBUTE=", "-cl-std=CL3.0 -DATTRIBUTE=__attribute__((reqd_work_group_size(8,4,2)))"}) {
    cl_kernel function = kernel(code, options);
    cl_mem out = buffer(4 * expected.size());
    set_arguments(function, out);
    enqueue({}, clEnqueueNDRangeKernel, ordered, function, 3, offset.data(), global.data(), local.data());
    EXPECT_EQ(contents<cl_uint>(out), expected) << options;
  }
}

TEST_F(NonUniform, ARepeatedBatchFollowsItsSizes) {
  cl_kernel function = kernel(counts_its_group, "-cl-std=CL3.0");
  Words model(512);
  cl_mem out = buffer(4 * model.size());
  set_arguments(function, out);
  const size_t local = 64;
  for (size_t repeat = 0; repeat < 80; ++repeat) {
    for (size_t i = 0; i < 12; ++i) {
      const size_t global = repeat < 40 || i % 3 == 0 ? 128 : 1 + (repeat * 37 + i) % 400;
      ok(clEnqueueNDRangeKernel(ordered, function, 1, nullptr, &global, &local, 0, nullptr, nullptr));
      for (size_t at = 0; at < global; ++at) model[at] += std::min(local, global - at / local * local);
    }
    ok(clFinish(ordered));
  }
  EXPECT_EQ(contents<cl_uint>(out), model);
}

TEST_F(NonUniform, NeedsEveryPartOfTheProgramToAllowIt) {
  const auto launch_code = [&](cl_kernel function) {
    const size_t global = 5;
    const size_t local = 4;
    set_arguments(function, buffer(4 * global));
    return clEnqueueNDRangeKernel(ordered, function, 1, nullptr, &global, &local, 0, nullptr, nullptr);
  };
  const auto linked_with = [&](const char* helper_options) {
    const std::array parts{source(counts_its_group), source("int helper() { return 1; }")};
    ok(clCompileProgram(parts[0], 0, nullptr, "-cl-std=CL3.0", 0, nullptr, nullptr, nullptr, nullptr));
    ok(clCompileProgram(parts[1], 0, nullptr, helper_options, 0, nullptr, nullptr, nullptr, nullptr));
    return make(clCreateKernel, make(clLinkProgram, context, 0, nullptr, "", 2, parts.data(), nullptr, nullptr), "k");
  };
  EXPECT_EQ(launch_code(kernel(counts_its_group)), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch_code(kernel(counts_its_group, "-cl-std=CL3.0 -cl-uniform-work-group-size")),
            CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch_code(linked_with("")), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch_code(linked_with("-cl-std=CL2.0")), CL_SUCCESS);
}

}  // namespace
}  // namespace opencl_test
