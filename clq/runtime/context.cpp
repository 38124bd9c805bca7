#include "clq/runtime/context.hpp"

namespace clq::runtime {

Context::Context(std::vector<Device*> its_devices, std::vector<cl_context_properties> given, Notify callback)
    : devices(std::move(its_devices)), properties(std::move(given)), notify(std::move(callback)) {
  require(devices.size() <= most_devices, CL_OUT_OF_RESOURCES, "a context can have ", most_devices, " devices, not ",
          devices.size());
  for (std::size_t attached = 0; attached < devices.size(); ++attached) {
    try {
      devices[attached]->attach();
    } catch (const backend::Error& error) {
      for (Device* earlier : std::span(devices).first(attached)) earlier->detach();
      refuse(CL_DEVICE_NOT_AVAILABLE, devices[attached]->info().name, " could not be started: ", error.what());
    }
  }
  for (Device* one : devices) {
    for (Device* other : devices) one->courier().meet(other->courier());
  }
}

Context::~Context() {
  for (Device* one : devices) one->detach();
  destructor_callbacks.run(nullptr);
}

Device& Context::only(const char* for_what) const {
  require(!has_several(), CL_INVALID_OPERATION, for_what, " needs a context of one device, and this has ",
          devices.size());
  return first();
}

Device& Context::device(cl_device_id handle) const {
  Device& found = Device::from(handle);
  require(index_of(found) != devices.size(), CL_INVALID_DEVICE, "the device is not the context's");
  return found;
}

std::vector<Device*> Context::choose(std::span<const cl_device_id> handles,
                                     const std::vector<Device*>& otherwise) const {
  for (cl_device_id handle : handles) device(handle);
  return handles.empty() ? otherwise : distinct_devices(handles);
}

std::uint64_t Context::max_allocation() const {
  return std::ranges::max(devices, {}, &Device::max_allocation)->max_allocation();
}

std::vector<Device*> distinct_devices(std::span<const cl_device_id> handles) {
  std::vector<Device*> devices;
  for (cl_device_id handle : handles) {
    if (Device* const one = &Device::from(handle); std::ranges::count(devices, one) == 0) devices.push_back(one);
  }
  return devices;
}

std::vector<cl_device_id> handles_of(const std::vector<Device*>& devices) {
  std::vector<cl_device_id> handles(devices.size());
  std::ranges::transform(devices, handles.begin(), [](Device* one) { return one->handle(); });
  return handles;
}

}  // namespace clq::runtime
