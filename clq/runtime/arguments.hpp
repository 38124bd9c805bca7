#pragma once

// Kernel arguments that come all at once, with the launch.

#include <span>

#include "clq/binary/program.hpp"
#include "clq/runtime/recording.hpp"

namespace clq::runtime {

/// Lays out a launch's __local arguments, in their order.
class LocalMemory {
 public:
  /// Gives the new argument's offset.
  std::uint32_t add(const binary::Argument& argument, std::size_t bytes);
  std::uint32_t dynamic_bytes() const { return static_cast<std::uint32_t>(dynamic_); }
  /// With the kernel's own variables.
  std::uint64_t total_bytes(const binary::Kernel& kernel) const;
  /// Throws unless that fits the device.
  void check(const binary::Kernel& kernel, const backend::DeviceInfo& device) const;

 private:
  std::uint64_t dynamic_ = 0;
};

/// Fills in the arguments of `launch`, which has its code, from number `first` on. Params go to `unsettled`.
void set_arguments(schedule::Launch& launch, const binary::Kernel& kernel, std::span<const cl_arg_clq> given,
                   std::size_t first, const Context& context, Device& device, Unsettled& unsettled);

}  // namespace clq::runtime
