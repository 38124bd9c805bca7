#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "clq/runtime/destructor_callbacks.hpp"
#include "clq/runtime/device.hpp"

namespace clq::runtime {

/// A context. Its devices are all GPUs, or all on the host. Thread-safe.
class Context : public Counted, public Object<Context, _cl_context, CL_INVALID_CONTEXT> {
 public:
  static constexpr const char* noun = "a context";
  static constexpr std::size_t most_devices = 64;
  using Notify = std::function<void(const std::string&)>;

  Context(std::vector<Device*> its_devices, std::vector<cl_context_properties> given, Notify callback);
  ~Context() override;

  /// Its engine has the user events.
  Device& first() const { return *devices.front(); }
  bool has_several() const { return devices.size() > 1; }
  /// For what clq's extensions offer only in a context of one device.
  Device& only(const char* for_what) const;
  /// Throws unless `handle` is one of its devices.
  Device& device(cl_device_id handle) const;
  /// The same for a list, which has each once. An empty one stands for `otherwise`.
  std::vector<Device*> choose(std::span<const cl_device_id> handles, const std::vector<Device*>& otherwise) const;
  std::size_t index_of(const Device& one) const { return std::ranges::find(devices, &one) - devices.begin(); }
  std::uint64_t max_allocation() const;
  /// Null unless a setting asks for one.
  inspect::Inspector* inspector() const { return first().inspector(); }

  const std::vector<Device*> devices;
  const std::vector<cl_context_properties> properties;  ///< As given, with the final zero; or empty.
  const Notify notify;                                  ///< May be empty.
  DestructorCallbacks destructor_callbacks;
};

std::vector<Device*> distinct_devices(std::span<const cl_device_id> handles);
std::vector<cl_device_id> handles_of(const std::vector<Device*>& devices);

}  // namespace clq::runtime
