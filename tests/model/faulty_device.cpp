#include "faulty_device.hpp"

#include <algorithm>

#include "backend/host/device.hpp"

namespace model {

namespace backend = clq::backend;

template <class Interface>
struct FaultyDevice::Wrapper : Interface {
  Wrapper(FaultyDevice& owner, std::unique_ptr<Interface> wrapped) : device(owner), inner(std::move(wrapped)) {
    ++device.plan_.resources;
  }
  ~Wrapper() override { --device.plan_.resources; }

  /// Counts a call, and holds the device's lock for the rest of the caller's expression.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> call(const char* name) const {
    std::unique_lock lock(device.mutex_);
    device.call(name);
    return lock;
  }

  FaultyDevice& device;
  const std::unique_ptr<Interface> inner;
};

struct FaultyDevice::Fence : Wrapper<backend::Fence> {
  using Wrapper::Wrapper;

  bool reached() override {
    if (!inner->reached()) return false;
    device.call("reached");
    return true;
  }

  std::chrono::nanoseconds since(const backend::Fence& other) const override {
    device.call("since");
    return inner->since(*static_cast<const Fence&>(other).inner);
  }
};

struct FaultyDevice::Graph : Wrapper<backend::Graph> {
  using Wrapper::Wrapper;

  void update(std::size_t node, const backend::Work& work) override {
    device.call("update");
    inner->update(node, work);
  }
};

struct FaultyDevice::Stream : Wrapper<backend::Stream> {
  explicit Stream(FaultyDevice& owner) : Wrapper(owner, owner.host_->make_stream()) {
    const std::lock_guard lock(device.mutex_);
    device.streams_.insert(inner.get());
  }

  ~Stream() override {
    const std::lock_guard lock(device.mutex_);
    device.streams_.erase(inner.get());
  }

  void submit(const backend::Work& work) override {
    const auto lock = call("submit");
    inner->submit(work);
  }

  void launch(backend::Graph& graph) override {
    const auto lock = call("launch");
    ++device.plan_.graph_launches;
    inner->launch(*static_cast<Graph&>(graph).inner);
  }

  void record(backend::Fence& fence) override {
    const auto lock = call("record");
    inner->record(*static_cast<Fence&>(fence).inner);
  }

  void wait(const backend::Fence& fence) override {
    const auto lock = call("wait");
    if (!device.plan_.drops_waits) inner->wait(*static_cast<const Fence&>(fence).inner);
  }

  void drain() override {
    const auto lock = call("drain");
    inner->drain();
  }
};

struct FaultyDevice::Module : Wrapper<backend::Module> {
  using Wrapper::Wrapper;

  const backend::Function& load(const std::string& symbol) override {
    device.call("load a function");
    return inner->load(symbol);
  }
};

struct FaultyDevice::Allocation : Wrapper<backend::Allocation> {
  Allocation(FaultyDevice& owner, std::size_t bytes, bool on_host)
      : Wrapper(owner, owner.host_->allocate(bytes)), size(bytes) {
    address = inner->address;
    on_host ? void(device.pinned_.insert(this)) : void(device.plan_.bytes += size);
  }

  ~Allocation() override {
    const std::lock_guard lock(device.mutex_);
    if (device.pinned_.erase(this) == 0) device.plan_.bytes -= size;
  }

  const std::size_t size;
};

FaultyDevice::FaultyDevice(Plan& plan) : plan_(plan), host_(backend::host::make_device()), info_(host_->info()) {
  info_.is_host = false;
  info_.memory_bytes = plan.memory_bytes;
  info_.fast_frees = plan.fast_frees;
}

void FaultyDevice::call(const char* name) {
  const std::lock_guard lock(mutex_);
  if (lost_) throw Error(Error::Kind::fault, "the device is lost");
  const char* const only = plan_.only;
  if (only != nullptr && std::string_view(only) != name) return;
  if (++plan_.calls != plan_.failing_call && (plan_.failing_call != 0 || only == nullptr)) return;
  plan_.failed = name;
  lost_ = plan_.kind == Error::Kind::fault;
  if (lost_) std::ranges::for_each(streams_, &backend::Stream::drain);  // A lost device touches no more memory.
  throw Error(plan_.kind, std::string(name) + " was made to fail");
}

std::unique_ptr<backend::Stream> FaultyDevice::make_stream() {
  call("make a stream");
  return std::make_unique<Stream>(*this);
}

std::unique_ptr<backend::Fence> FaultyDevice::make_fence(bool timed) {
  call("make a fence");
  return std::make_unique<Fence>(*this, host_->make_fence(timed));
}

std::unique_ptr<backend::Graph> FaultyDevice::make_graph(std::span<const backend::Node> nodes) {
  call("make a graph");
  return std::make_unique<Graph>(*this, host_->make_graph(nodes));
}

std::unique_ptr<backend::Module> FaultyDevice::load(const std::string& code) {
  call("load a module");
  return std::make_unique<Module>(*this, host_->load(code));
}

std::unique_ptr<backend::Allocation> FaultyDevice::allocate(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  call("allocate");
  if (plan_.bytes + bytes > plan_.memory_bytes) throw Error(Error::Kind::out_of_memory, "the device is full");
  return std::make_unique<Allocation>(*this, bytes, false);
}

std::unique_ptr<backend::Allocation> FaultyDevice::allocate_pinned(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  call("pin");
  return std::make_unique<Allocation>(*this, bytes, true);
}

bool FaultyDevice::reaches(backend::Address begin, backend::Address end) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(pinned_, [=](const backend::Allocation* one) {
    return one->address <= begin && end <= one->address + static_cast<const Allocation*>(one)->size;
  });
}

}  // namespace model
