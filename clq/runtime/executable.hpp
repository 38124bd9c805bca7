#pragma once

#include <memory>
#include <vector>

#include "clq/binary/program.hpp"
#include "clq/runtime/device.hpp"
#include "clq/schedule/operation.hpp"

namespace clq::runtime {

/// A built program, loaded on a device with every one of its kernels. Immutable.
///
/// Loading waits for running kernels, so it happens here, on the building thread, and never on the engine.
class Executable {
 public:
  struct Entry {
    const binary::Kernel& info;
    Ref<schedule::Code> code;  ///< Keeps the module loaded.
  };

  Executable(Device& device, std::shared_ptr<const binary::Program> program);
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;
  ~Executable();

  const std::vector<Entry>& kernels() const { return kernels_; }
  /// Null if it has no such kernel.
  const Entry* find(std::string_view name) const;

 private:
  Device& device_;
  std::vector<Entry> kernels_;
};

}  // namespace clq::runtime
