#include "backend/cuda/memory.hpp"

#include <array>

namespace clq::backend::cuda {
namespace {

struct PinnedBlock : Allocation {
  PinnedBlock(Device& owner, std::size_t bytes) : device(owner) {
    const Device::Scope scope(device);
    void* memory = nullptr;
    CLQ_CUDA_CALL(cuMemHostAlloc, &memory, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    address = address_of(memory);
  }

  ~PinnedBlock() override {
    const Device::Scope scope(device);
    driver.cuMemFreeHost(pointer_to(address));
  }

  Device& device;
};

/// What the driver knows of the memory at an address: all zeros if nothing.
struct Pointee {
  explicit Pointee(Address address) {
    std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
                     CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                     CU_POINTER_ATTRIBUTE_RANGE_SIZE,     CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
    std::array<void*, 6> values{&type, &managed, &ordinal, &start, &size, &on_device};
    driver.cuPointerGetAttributes(names.size(), names.data(), values.data(), address);
  }

  bool covers(Address begin, Address end) const { return on_device == begin && end <= start + size; }

  unsigned type = 0;
  unsigned managed = 0;
  int ordinal = 0;
  CUdeviceptr start = 0;
  std::size_t size = 0;
  CUdeviceptr on_device = 0;
};

}  // namespace

struct Heap::Block : Allocation {
  Block(Heap& owner, std::size_t bytes) : heap(owner) {
    CUdeviceptr memory = 0;
    if (heap.pool_) {
      CLQ_CUDA_CALL(cuMemAllocFromPoolAsync, &memory, bytes, heap.pool_.get(), heap.stream_.get());
    } else {
      CLQ_CUDA_CALL(cuMemAlloc, &memory, bytes);
    }
    address = memory;
  }

  ~Block() override {
    const Device::Scope scope(heap.device_);
    heap.pool_ ? driver.cuMemFreeAsync(address, heap.stream_.get()) : driver.cuMemFree(address);
  }

  Heap& heap;
};

Heap::Heap(Device& device, CUdevice ordinal) : device_(device), slabs_(device) {
  if (!device.info().fast_frees) return;
  stream_ = create_stream();
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = ordinal;
  CUmemoryPool pool = nullptr;
  CLQ_CUDA_CALL(cuMemPoolCreate, &pool, &properties);
  pool_.reset(pool);

  cuuint64_t keep_all = UINT64_MAX;
  int never = 0;
  CLQ_CUDA_CALL(cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_all);
  CLQ_CUDA_CALL(cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, &never);
}

std::unique_ptr<Allocation> Heap::allocate(std::size_t bytes) {
  if (std::unique_ptr<Allocation> piece = slabs_.allocate(bytes)) return piece;
  const Device::Scope scope(device_);
  auto block = with_room(device_, [&] { return std::make_unique<Block>(*this, bytes); });
  // Other streams may use the memory only once its own stream has got this far.
  if (pool_) CLQ_CUDA_CALL(cuStreamSynchronize, stream_.get());
  return block;
}

void Heap::trim() noexcept {
  if (!pool_) return;
  const Device::Scope scope(device_);
  driver.cuStreamSynchronize(stream_.get());
  driver.cuMemPoolTrimTo(pool_.get(), 0);
}

bool Heap::open_to(CUdevice peer) noexcept {
  if (!pool_) return true;
  const Device::Scope scope(device_);
  CUmemAccessDesc access{};
  access.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  access.location.id = peer;
  access.flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  return driver.cuMemPoolSetAccess(pool_.get(), &access, 1) == CUDA_SUCCESS;
}

std::unique_ptr<Allocation> allocate_pinned(Device& device, std::size_t bytes) {
  return std::make_unique<PinnedBlock>(device, bytes);
}

bool is_pinned(Address begin, Address end) {
  const Pointee pointee(begin);
  return pointee.covers(begin, end) && (pointee.type == CU_MEMORYTYPE_HOST || pointee.managed != 0);
}

bool is_usable(Address begin, Address end, CUdevice ordinal) {
  const Pointee pointee(begin);
  return pointee.covers(begin, end) &&
         (pointee.type == CU_MEMORYTYPE_HOST || pointee.managed != 0 || pointee.ordinal == ordinal);
}

}  // namespace clq::backend::cuda
