#include "clq/runtime/context.hpp"

#include <span>

#include "clq/api/entry.hpp"

using namespace clq::api;

namespace {

using Notify = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);

std::vector<cl_context_properties> checked_properties(const cl_context_properties* list) {
  std::vector<cl_context_properties> properties = copy_properties(list, CL_INVALID_PROPERTY);
  for (std::size_t i = 0; i + 1 < properties.size(); i += 2) {
    const auto value = static_cast<std::uint64_t>(properties[i + 1]);
    if (properties[i] == CL_CONTEXT_PLATFORM) {
      require(reinterpret_cast<cl_platform_id>(value) == Platform::get().handle(), CL_INVALID_PLATFORM, Hex{value},
              " is not ", Platform::noun);
    } else {
      require(properties[i] == CL_CONTEXT_INTEROP_USER_SYNC, CL_INVALID_PROPERTY,
              Hex{static_cast<std::uint64_t>(properties[i])}, " is not a context property that clq supports");
      require(value <= CL_TRUE, CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is ", value, ", not a cl_bool");
    }
  }
  return properties;
}

cl_context create_context(std::span<const cl_device_id> handles, std::vector<cl_context_properties> properties,
                          Notify notify, void* data) {
  std::vector<Device*> devices = distinct_devices(handles);
  Context::Notify callback;
  if (notify != nullptr)
    callback = [notify, data](const std::string& message) { notify(message.c_str(), nullptr, 0, data); };
  return clq::make_ref<Context>(std::move(devices), std::move(properties), std::move(callback))->retain();
}

}  // namespace

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                           Notify notify, void* data, cl_int* error) {
  return guarded(error, [&] {
    std::vector<cl_context_properties> list = checked_properties(properties);
    require(devices != nullptr && count != 0, CL_INVALID_VALUE, "no device is given");
    check_callback(notify, data);
    return create_context({devices, count}, std::move(list), notify, data);
  });
}

cl_context clCreateContextFromType(const cl_context_properties* properties, cl_device_type type, Notify notify,
                                   void* data, cl_int* error) {
  return guarded(error, [&] {
    std::vector<cl_context_properties> list = checked_properties(properties);
    check_callback(notify, data);
    return create_context(Platform::get().devices(type), std::move(list), notify, data);
  });
}

cl_int clRetainContext(cl_context context) {
  return guarded([&] { Context::from(context).retain(); });
}

cl_int clReleaseContext(cl_context context) {
  return guarded([&] { Context::from(context).release(); });
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t size, void* value, size_t* size_ret) {
  return guarded([&] {
    const Context& ours = Context::from(context);
    Reply{size, value, size_ret}.choose(name, {
                                                  {CL_CONTEXT_REFERENCE_COUNT, ours.references()},
                                                  {CL_CONTEXT_NUM_DEVICES, static_cast<cl_uint>(ours.devices.size())},
                                                  {CL_CONTEXT_DEVICES, handles_of(ours.devices)},
                                                  {CL_CONTEXT_PROPERTIES, ours.properties},
                                              });
  });
}

cl_int clSetContextDestructorCallback(cl_context context, void(CL_CALLBACK* callback)(cl_context, void*), void* data) {
  return guarded([&] {
    Context& ours = Context::from(context);
    require(callback != nullptr, CL_INVALID_VALUE, "the callback is null");
    ours.destructor_callbacks.add([=] { callback(context, data); });
  });
}
