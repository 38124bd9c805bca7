#pragma once

// Khronos's declarations, for the library's own use.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_1_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS

#include <CL/cl_platform.h>

#include <cstdint>

// Others may call our entry points, but our dispatch table must always lead to them, and never to the loader's
// functions of the same names, which would call the table again.
#pragma GCC visibility push(protected)
#include <CL/cl_icd.h>
#include <clq/cl_ext_clq.h>

namespace clq::runtime {

/// How every handle begins. The ICD loader follows `dispatch`; `tag` turns a wrong handle into an error code.
struct HandleHeader {
  const cl_icd_dispatch* dispatch;
  std::uint32_t tag;
};

}  // namespace clq::runtime

// NOLINTBEGIN(bugprone-reserved-identifier): Khronos's names
struct _cl_platform_id : clq::runtime::HandleHeader {};
struct _cl_device_id : clq::runtime::HandleHeader {};
struct _cl_context : clq::runtime::HandleHeader {};
struct _cl_command_queue : clq::runtime::HandleHeader {};
struct _cl_mem : clq::runtime::HandleHeader {};
struct _cl_sampler : clq::runtime::HandleHeader {};
struct _cl_program : clq::runtime::HandleHeader {};
struct _cl_kernel : clq::runtime::HandleHeader {};
struct _cl_event : clq::runtime::HandleHeader {};
struct _cl_command_buffer_khr : clq::runtime::HandleHeader {};
struct _cl_param_clq : clq::runtime::HandleHeader {};
struct _cl_graph_clq : clq::runtime::HandleHeader {};
struct _cl_resident_clq : clq::runtime::HandleHeader {};
struct _cl_cuda_module_clq : clq::runtime::HandleHeader {};
struct _cl_cuda_kernel_clq : clq::runtime::HandleHeader {};
// NOLINTEND(bugprone-reserved-identifier)
#pragma GCC visibility pop

namespace clq::runtime {

/// Defined with the entry points.
const cl_icd_dispatch& dispatch_table();

}  // namespace clq::runtime
