#include "clq/api/extensions.hpp"

#include <algorithm>

#include "clq/api/command_buffer.hpp"
#include "clq/api/entry.hpp"
#include "clq/runtime/cuda_code.hpp"
#include "clq/runtime/graph.hpp"
#include "clq/runtime/resident.hpp"

using namespace clq::api;

namespace {

/// Calls `act` with the object, if it is one of these.
template <class... Kinds>
void visit_as(void* object, const auto& act) {
  auto* const header = static_cast<HandleHeader*>(object);
  const bool known = ((Kinds::is(header) && (act(*static_cast<Kinds*>(header)), true)) || ...);
  require(known, CL_INVALID_VALUE, object, " is not a param, graph, resident kernel, CUDA module or CUDA kernel");
}

void visit(void* object, const auto& act) { visit_as<Param, Graph, Resident, CudaModule, CudaKernel>(object, act); }

}  // namespace

std::vector<cl_name_version> clq::api::common_extensions() {
  std::vector<cl_name_version> all{name_version(command_buffer::extension, command_buffer::version)};
  for (const char* name :
       {"cl_khr_create_command_queue", "cl_khr_icd", "cl_khr_priority_hints", "cl_clq_errors", "cl_clq_graphs",
        "cl_clq_launch", "cl_clq_pointers", "cl_clq_resident_kernels", "cl_clq_tasks", "cl_clq_waits"}) {
    all.push_back(name_version(name, CL_MAKE_VERSION(1, 0, 0)));
  }
  return all;
}

std::string clq::api::names_of(const std::vector<cl_name_version>& extensions) {
  std::string names;
  for (const cl_name_version& extension : extensions) names.append(names.empty() ? "" : " ").append(extension.name);
  return names;
}

cl_int clRetainObjectCLQ(void* object) {
  return guarded([&] { visit(object, [](auto& ours) { ours.retain(); }); });
}

cl_int clReleaseObjectCLQ(void* object) {
  return guarded([&] { visit(object, [](auto& ours) { ours.release(); }); });
}

void* clGetExtensionFunctionAddress(const char* name) {
  if (name == nullptr) return nullptr;
#define CLQ_NAMED(function)                      \
  {                                              \
    #function, reinterpret_cast<void*>(function) \
  }
  const std::pair<std::string_view, void*> functions[] = {
      CLQ_NAMED(clIcdGetPlatformIDsKHR),
      CLQ_NAMED(clCreateCommandQueueWithPropertiesKHR),
      CLQ_NAMED(clGetKernelSubGroupInfoKHR),
      CLQ_NAMED(clRetainObjectCLQ),
      CLQ_NAMED(clReleaseObjectCLQ),
      CLQ_NAMED(clGetLastErrorCLQ),
      CLQ_NAMED(clEnqueueLaunchCLQ),
      CLQ_NAMED(clEnqueueHostTaskCLQ),
      CLQ_NAMED(clSetCommandCleanupCLQ),
      CLQ_NAMED(clWaitForAnyEventCLQ),
      CLQ_NAMED(clWaitForAllEventsCLQ),
      CLQ_NAMED(clDrainQueueCLQ),
      CLQ_NAMED(clAbandonUserEventCLQ),
      CLQ_NAMED(clCreateEventDescriptorCLQ),
      CLQ_NAMED(clCreateParamCLQ),
      CLQ_NAMED(clSetParamCLQ),
      CLQ_NAMED(clCreateRecordingQueueCLQ),
      CLQ_NAMED(clCreateGraphCLQ),
      CLQ_NAMED(clEnqueueGraphCLQ),
      CLQ_NAMED(clGetGraphDotCLQ),
      CLQ_NAMED(clCreateResidentCLQ),
      CLQ_NAMED(clGetResidentLimitCLQ),
      CLQ_NAMED(clEnqueueResidentCLQ),
      CLQ_NAMED(clGetReplyCLQ),
      CLQ_NAMED(clCreateStopFlagCLQ),
      CLQ_NAMED(clSetStopFlagCLQ),
      CLQ_NAMED(clCreateBufferFromPointerCLQ),
      CLQ_NAMED(clGetBufferPointerCLQ),
      CLQ_NAMED(clCreateCudaModuleCLQ),
      CLQ_NAMED(clCompileCudaModuleCLQ),
      CLQ_NAMED(clCreateCudaKernelCLQ),
      CLQ_NAMED(clAdoptCudaKernelCLQ),
      CLQ_NAMED(clEnqueueStreamTaskCLQ),
      CLQ_NAMED(clEnqueueWaitForStreamCLQ),
      CLQ_NAMED(clMakeStreamWaitCLQ),
  };
#undef CLQ_NAMED
  const auto* const found = std::ranges::find(functions, name, [](const auto& one) { return one.first; });
  return found != std::end(functions) ? found->second : command_buffer::function_address(name);
}

void* clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char* name) {
  return guarded(nullptr, [&] {
    Platform::from(platform);
    return clGetExtensionFunctionAddress(name);
  });
}
