#include "clq/runtime/device.hpp"

#include <algorithm>
#include <cstdlib>

#include "clq/base/settings.hpp"
#include "clq/inspect/inspector.hpp"
#include "clq/runtime/platform.hpp"
#include "clq/schedule/scheduler.hpp"

namespace clq::runtime {
namespace {

/// More threads than this do not copy faster.
constexpr unsigned most_copiers = 12;

/// An allocation that is counted until it has been freed.
class SlowFree : public backend::Resource {
 public:
  SlowFree(std::unique_ptr<backend::Allocation> allocation, std::atomic<unsigned>& count)
      : allocation_(std::move(allocation)), count_(count) {
    ++count_;
  }

  ~SlowFree() override {
    allocation_.reset();
    --count_;
  }

 private:
  std::unique_ptr<backend::Allocation> allocation_;
  std::atomic<unsigned>& count_;
};

}  // namespace

Device::Device(std::unique_ptr<backend::Device> backend) : backend_(std::move(backend)), info_(backend_->info()) {}

Device::~Device() { stop(); }

std::uint64_t Device::max_allocation() const {
  // The driver's own context, code and stacks take some of a card's memory.
  constexpr std::uint64_t megabyte = 1 << 20;
  const std::uint64_t total = info_.memory_bytes;
  const std::uint64_t reserve = info_.is_host ? total / 2 : std::min(total / 2, std::max(total / 32, 512 * megabyte));
  return (total - reserve) / megabyte * megabyte;
}

void Device::attach() {
  const std::lock_guard lock(start_mutex_);
  if (!scheduler_) start();
  ++contexts_;
}

void Device::start() {
  backend_->start();
  const unsigned copiers = std::clamp(usable_cores() * 3 / 4, 1U, most_copiers);
  janitors_ = std::make_unique<schedule::Workers>("clq janitor", 1, 8);
  copiers_ = std::make_unique<schedule::Workers>("clq copier", copiers, copiers);
  inspector_ = inspect::Inspector::of_process();
  scheduler_ = std::make_unique<schedule::Scheduler>(
      schedule::Environment{*backend_, schedule::program_workers(), *janitors_, *copiers_, Clock::now,
                            settings().replay, settings().serial, inspector_},
      schedule::Scheduler::Limits{.spin = settings().spin});

  // Registered after the driver's own handlers, so that our threads leave it before it shuts down.
  std::atexit([] {
    if (Platform::forked()) return;
    for (cl_device_id device : Platform::get().devices(CL_DEVICE_TYPE_ALL)) from(device).stop();
  });
}

void Device::stop() {
  const std::lock_guard lock(start_mutex_);
  if (!scheduler_) return;
  scheduler_->stop();
  scheduler_->linger_at_exit(1s);
  janitors_->drain(1s);
}

void Device::detach() {
  if (--contexts_ == 0) backend_->trim();
}

backend::Interop& Device::interop() {
  backend::Interop* const found = backend_->interop();
  require(found != nullptr, CL_INVALID_OPERATION, info_.name, " is not a GPU, and runs no CUDA code");
  return *found;
}

void Device::discard(std::unique_ptr<backend::Resource> resource, std::size_t bytes) {
  if (!info_.is_host) scheduler_->inbox().discard(std::move(resource), bytes);
}

std::unique_ptr<backend::Allocation> Device::make_room_for(const auto& attempt) {
  while (true) {
    const std::uint64_t freed = freed_;
    const bool has_slow_frees = slow_frees_ != 0;
    try {
      return attempt();
    } catch (const backend::Error& error) {
      if (error.kind() != backend::Error::Kind::out_of_memory) throw;
      if (has_slow_frees || !info_.fast_frees) {  // What was released is freed only once the device is idle.
        while (scheduler_->await_progress()) continue;
        janitors_->drain(10s);
        return attempt();
      }
      while (freed_ == freed && released_ != freed && scheduler_->await_progress()) continue;
      if (freed_ == freed) throw;
    }
  }
}

std::unique_ptr<backend::Allocation> Device::allocate(std::size_t bytes) {
  return make_room_for([&] { return backend_->allocate(bytes); });
}

std::unique_ptr<backend::Allocation> Device::allocate_image(const abi::Image& shape) {
  return make_room_for([&] { return backend_->allocate_image(shape); });
}

std::unique_ptr<backend::Allocation> Device::allocate_shadowed(std::size_t bytes) {
  return make_room_for([&] { return backend_->allocate_shadowed(bytes); });
}

void Device::free(std::unique_ptr<backend::Allocation> allocation, std::size_t bytes, bool released) {
  if (info_.fast_frees && !allocation->frees_slowly) {
    allocation.reset();
  } else {
    discard(std::make_unique<SlowFree>(std::move(allocation), slow_frees_), bytes);
  }
  if (released) ++freed_;
}

}  // namespace clq::runtime
