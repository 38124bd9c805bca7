#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "backend/backend.hpp"
#include "clq/runtime/courier.hpp"
#include "clq/runtime/object.hpp"

namespace clq::inspect {
class Inspector;
}

namespace clq::schedule {
class Scheduler;
class Workers;
}  // namespace clq::schedule

namespace clq::runtime {

/// A back end's device and its scheduler, which all of its contexts share. Thread-safe.
class Device : public Handled<Device, _cl_device_id, CL_INVALID_DEVICE> {
 public:
  static constexpr const char* noun = "a clq device";
  /// Buffers and sub-buffers start at multiples of this.
  static constexpr std::size_t base_alignment = 128;

  explicit Device(std::unique_ptr<backend::Device> backend);
  ~Device();

  const backend::DeviceInfo& info() const { return info_; }
  cl_device_type type() const { return info_.is_host ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU; }
  std::uint64_t max_allocation() const;

  /// Each context, and each CUDA module, calls these as it begins and ends. What follows may be used only in between.
  void attach();
  void detach();

  backend::Device& backend() { return *backend_; }
  /// Throws unless it is a GPU.
  backend::Interop& interop();
  schedule::Scheduler& scheduler() { return *scheduler_; }
  /// Null unless a setting asks for one.
  inspect::Inspector* inspector() const { return inspector_; }
  /// Destroys `resource` when that will not hold up the device.
  void discard(std::unique_ptr<backend::Resource> resource, std::size_t bytes = 0);

  /// If memory is short, waits for released buffers that commands are still using.
  std::unique_ptr<backend::Allocation> allocate(std::size_t bytes);
  std::unique_ptr<backend::Allocation> allocate_image(const abi::Image& shape);
  std::unique_ptr<backend::Allocation> allocate_shadowed(std::size_t bytes);
  /// The program has let go of an allocation; `free` follows when the last command has.
  void note_released() { ++released_; }
  void free(std::unique_ptr<backend::Allocation> allocation, std::size_t bytes, bool released);
  Courier& courier() { return courier_; }

 private:
  std::unique_ptr<backend::Allocation> make_room_for(const auto& attempt);
  void start();
  void stop();

  const std::unique_ptr<backend::Device> backend_;
  const backend::DeviceInfo& info_;
  Courier courier_{*backend_};
  std::atomic<unsigned> slow_frees_ = 0;  // Allocations that are waiting for the device to be idle.
  std::mutex start_mutex_;
  std::unique_ptr<schedule::Workers> janitors_;
  std::unique_ptr<schedule::Workers> copiers_;
  inspect::Inspector* inspector_ = nullptr;
  std::unique_ptr<schedule::Scheduler> scheduler_;
  std::atomic<unsigned> contexts_ = 0;
  std::atomic<std::uint64_t> released_ = 0;
  std::atomic<std::uint64_t> freed_ = 0;  // Of those.
};

}  // namespace clq::runtime
