#include "clq/runtime/platform.hpp"

#include <pthread.h>

#include <algorithm>

#include "backend/host/device.hpp"
#include "clq/base/log.hpp"

#if CLQ_CUDA
#include "backend/cuda/device.hpp"
#endif

namespace clq::runtime {
namespace {

std::vector<std::unique_ptr<backend::Device>> find_gpus() {
#if CLQ_CUDA
  return backend::cuda::find_devices();
#else
  log(LogLevel::info, "this build has no CUDA back end");
  return {};
#endif
}

}  // namespace

Platform& Platform::get() {
  static Platform& platform = *new Platform;
  return platform;
}

void Platform::find_devices() {
  const BackendChoice choice = settings().backend;
  std::vector<std::unique_ptr<backend::Device>> found;
  try {
    for (unsigned copy = 0; copy < settings().device_copies; ++copy) {
      std::vector<std::unique_ptr<backend::Device>> more;
      if (choice != BackendChoice::host) more = find_gpus();
      if (more.empty() && choice != BackendChoice::cuda) more.push_back(backend::host::make_device());
      std::ranges::move(more, std::back_inserter(found));
    }
    if (found.empty()) trouble_ = "CLQ_BACKEND is cuda, and there is no GPU, driver or CUDA back end";
  } catch (const backend::Error& error) {
    // Running on the CPU instead would hide a broken driver behind a slow program.
    driver_failed_ = true;
    trouble_ = concat("the NVIDIA driver failed to start (", error.what(), "); CLQ_BACKEND=host runs on the CPU");
  }
  for (std::unique_ptr<backend::Device>& device : found) {
    log(LogLevel::info, "found ", device->info().name);
    devices_.push_back(std::make_unique<Device>(std::move(device)));
  }
  pthread_atfork(nullptr, nullptr, [] { forked_ = true; });
}

std::vector<cl_device_id> Platform::devices(cl_device_type type) {
  constexpr cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                   CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  require(type == CL_DEVICE_TYPE_ALL || (type != 0 && (type & ~known) == 0), CL_INVALID_DEVICE_TYPE, Hex{type},
          " is not a device type");
  std::call_once(searched_, [this] { find_devices(); });
  require(!devices_.empty(), CL_DEVICE_NOT_FOUND, trouble_);

  std::vector<cl_device_id> result;
  for (const std::unique_ptr<Device>& device : devices_) {
    const bool is_default = device == devices_.front() && (type & CL_DEVICE_TYPE_DEFAULT) != 0;
    if (is_default || (type & device->type()) != 0) result.push_back(device->handle());
  }
  require(!result.empty(), CL_DEVICE_NOT_FOUND, "no device has type ", Hex{type}, "; the first is ",
          devices_.front()->info().name);
  return result;
}

}  // namespace clq::runtime
