#include "backend/cuda/device.hpp"

#include <array>
#include <bit>
#include <utility>

#include "backend/cuda/graph.hpp"
#include "backend/cuda/images.hpp"
#include "backend/cuda/interop.hpp"
#include "backend/cuda/memory.hpp"
#include "backend/cuda/shadows.hpp"
#include "backend/cuda/stream.hpp"

namespace clq::backend::cuda {
namespace {

DeviceInfo describe(CUdevice device) {
  const auto attribute = [device](CUdevice_attribute name) {
    int value = 0;
    CLQ_CUDA_CALL(cuDeviceGetAttribute, &value, name, device);
    return static_cast<std::uint32_t>(value);
  };
  std::array<char, 256> name{};
  CLQ_CUDA_CALL(cuDeviceGetName, name.data(), name.size(), device);
  std::size_t memory = 0;
  CLQ_CUDA_CALL(cuDeviceTotalMem, &memory, device);
  CUuuid uuid{};
  CLQ_CUDA_CALL(cuDeviceGetUuid_v2, &uuid, device);

  const NvidiaInfo nvidia{
      .ordinal = device,
      .major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
      .minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      .registers_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
      .copy_engines = attribute(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT),
      .pci_domain = attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
      .pci_bus = attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
      .pci_slot = attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID),
      .uuid = std::bit_cast<decltype(NvidiaInfo::uuid)>(uuid),
      .kernel_timeout = attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0,
      .integrated = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0,
  };
  return {
      .name = name.data(),
      .vendor = "NVIDIA Corporation",
      .driver_version = driver_version(),
      .target = "sm_" + std::to_string(nvidia.major * 10 + nvidia.minor),
      .vendor_id = 0x10DE,
      .error_correction = attribute(CU_DEVICE_ATTRIBUTE_ECC_ENABLED) != 0,
      .fast_frees = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0,
      .compute_units = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .clock_mhz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000,
      .warp_size = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
      .max_group_size = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .max_local = {attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                    attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
      .max_groups = max_grid,
      .memory_bytes = memory,
      .cache_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
      .cache_line_bytes = 128,
      .local_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
      .max_image_size = attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH),
      .max_volume_size = attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH),
      .nvidia = nvidia,
  };
}

/// One GPU, through its primary context, which stays retained until the process ends.
class CudaDevice : public Device {
 public:
  explicit CudaDevice(CUdevice ordinal) : ordinal_(ordinal), info_(describe(ordinal)) {}

  const DeviceInfo& info() const override { return info_; }

  void start() override {
    if (interop_) return;
    if (context_ == nullptr) CLQ_CUDA_CALL(cuDevicePrimaryCtxRetain, &context_, ordinal_);
    const Scope scope(*this);
    heap_ = std::make_unique<Heap>(*this, ordinal_);
    builtins_ = std::make_unique<Builtins>(*this);
    chains_ = std::make_unique<Chains>(*this, *builtins_);
    interop_ = make_interop(*this, context_, *chains_);
  }

  std::unique_ptr<Stream> make_stream() override { return new_stream(false); }
  std::unique_ptr<Stream> make_priority_stream() override { return new_stream(true); }

  std::unique_ptr<Fence> make_fence(bool timed) override {
    const Scope scope(*this);
    return with_room(*this, [&] { return cuda::make_fence(*this, timed); });
  }

  std::unique_ptr<Graph> make_graph(std::span<const Node> nodes) override {
    return with_room(*this, [&] { return std::make_unique<CudaGraph>(*this, *builtins_, nodes); });
  }

  std::unique_ptr<Module> load(const std::string& code) override {
    const auto forget = [this](const Module& module) { chains_->forget(module); };
    return with_room(*this, [&] { return std::make_unique<CudaModule>(*this, code, forget); });
  }

  std::unique_ptr<Allocation> allocate(std::size_t bytes) override { return heap_->allocate(bytes); }

  std::unique_ptr<Allocation> allocate_pinned(std::size_t bytes) override {
    return cuda::allocate_pinned(*this, bytes);
  }

  std::unique_ptr<Allocation> allocate_shadowed(std::size_t bytes) override { return shadows_.allocate(bytes); }
  std::unique_ptr<Allocation> allocate_image(const abi::Image& shape) override { return images_.allocate(shape); }
  std::unique_ptr<Resource> bind_image(abi::Image& image) override { return images_.bind(image); }

  // A refusal means that it was done before, or that the driver must go through the host.
  bool open_to(Device& other) noexcept override {
    const CUdevice peer = other.info().nvidia.ordinal;
    if (peer == ordinal_) return true;
    int possible = 0;
    if (driver.cuDeviceCanAccessPeer(&possible, peer, ordinal_) != CUDA_SUCCESS || possible == 0 ||
        !heap_->open_to(peer))
      return false;
    const Scope scope(other);
    const CUresult result = driver.cuCtxEnablePeerAccess(context_, 0);
    return result == CUDA_SUCCESS || result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
  }

  bool reaches(Address begin, Address end) override {
    const Scope scope(*this);
    return is_pinned(begin, end);
  }

  void trim() noexcept override {
    if (heap_) heap_->trim();
  }

  std::uint64_t resident_groups(const Launch& launch) override {
    const Scope scope(*this);
    const auto& [x, y, z] = launch.range.local;
    int each = 0;
    CLQ_CUDA_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &each,
                  static_cast<const CudaFunction*>(launch.function)->handle, static_cast<int>(x * y * z),
                  launch.local_bytes);
    return std::uint64_t{info_.compute_units} * each;
  }

  Interop* interop() override { return interop_.get(); }

 private:
  std::unique_ptr<Stream> new_stream(bool priority) {
    const Scope scope(*this);
    return with_room(*this, [&] { return cuda::make_stream(*this, *builtins_, *chains_, words_, priority); });
  }

  // A thread that is capturing a CUDA graph may call us, so capture is relaxed meanwhile. Its own mode, 0 to 2,
  // is kept in the low bits of its context's address.
  static constexpr std::uintptr_t mode_bits = 3;
  // Entering again costs nothing. A thread that enters another device in between has this one put back.
  static constexpr std::uintptr_t again = mode_bits;
  static inline thread_local const CudaDevice* entered = nullptr;

  std::uintptr_t enter() noexcept override {
    if (std::exchange(entered, this) == this) return again;
    CUcontext current = nullptr;
    driver.cuCtxGetCurrent(&current);
    if (current != context_) driver.cuCtxSetCurrent(context_);
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    driver.cuThreadExchangeStreamCaptureMode(&mode);
    return reinterpret_cast<std::uintptr_t>(current) | mode;
  }

  void leave(std::uintptr_t saved) noexcept override {
    if (saved == again) return;
    entered = nullptr;
    auto mode = static_cast<CUstreamCaptureMode>(saved & mode_bits);
    driver.cuThreadExchangeStreamCaptureMode(&mode);
    auto* const previous = reinterpret_cast<CUcontext>(saved & ~mode_bits);
    if (previous != context_) driver.cuCtxSetCurrent(previous);
  }

  CUdevice ordinal_;
  DeviceInfo info_;
  CUcontext context_ = nullptr;
  std::unique_ptr<Heap> heap_;
  std::unique_ptr<Builtins> builtins_;
  std::unique_ptr<Chains> chains_;
  std::unique_ptr<Interop> interop_;
  Words words_{*this};
  Images images_{*this};
  Shadows shadows_{*this, ordinal_};
};

}  // namespace

std::vector<std::unique_ptr<Device>> find_devices() {
  std::vector<std::unique_ptr<Device>> devices;
  if (!load_driver()) return devices;
  const CUresult started = driver.cuInit(0);
  if (started == CUDA_ERROR_NO_DEVICE || started == CUDA_ERROR_STUB_LIBRARY) return devices;
  check(started, "cuInit");

  int count = 0;
  CLQ_CUDA_CALL(cuDeviceGetCount, &count);
  for (int index = 0; index < count; ++index) {
    CUdevice ordinal = 0;
    CLQ_CUDA_CALL(cuDeviceGet, &ordinal, index);
    devices.push_back(std::make_unique<CudaDevice>(ordinal));
  }
  return devices;
}

}  // namespace clq::backend::cuda
