#include "backend/cuda/shadows.hpp"

#include <sys/mman.h>

namespace clq::backend::cuda {
namespace {

bool map_host_pages(Address address, std::size_t bytes, int access) {
  constexpr int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  return mmap(pointer_to(address), bytes, access, flags, -1, 0) != MAP_FAILED;
}

}  // namespace

class Shadows::Range : public Resource {
 public:
  Range(Device& device, std::size_t size) : bytes(size), device_(device) {
    CLQ_CUDA_CALL(cuMemAddressReserve, &address, bytes, 0, 0, 0);
  }

  ~Range() override {
    const Device::Scope scope(device_);
    map_host_pages(address, bytes, PROT_NONE);
    if (mapped_) driver.cuMemUnmap(address, bytes);
    driver.cuMemAddressFree(address, bytes);
  }

  void fill(const CUmemAllocationProp& properties) {
    CUmemGenericAllocationHandle memory = 0;
    with_room(device_, [&] { CLQ_CUDA_CALL(cuMemCreate, &memory, bytes, &properties, 0); });
    const CUresult result = driver.cuMemMap(address, bytes, 0, memory, 0);
    driver.cuMemRelease(memory);  // The mapping keeps it.
    check(result, "cuMemMap");
    mapped_ = true;
    const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CLQ_CUDA_CALL(cuMemSetAccess, address, bytes, &access, 1);
    if (!map_host_pages(address, bytes, PROT_READ | PROT_WRITE)) {
      throw Error(Error::Kind::out_of_memory, "cannot map " + std::to_string(bytes) + " bytes on the host");
    }
  }

  CUdeviceptr address = 0;
  const std::size_t bytes;

 private:
  Device& device_;
  bool mapped_ = false;
};

struct Shadows::Share : Allocation {
  std::shared_ptr<Range> range;
};

std::unique_ptr<Allocation> Shadows::allocate(std::size_t bytes) {
  int supported = 0;
  CLQ_CUDA_CALL(cuDeviceGetAttribute, &supported, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, ordinal_);
  if (supported == 0) return nullptr;

  const Device::Scope scope(device_);
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = ordinal_;
  std::size_t unit = 0;
  CLQ_CUDA_CALL(cuMemGetAllocationGranularity, &unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  const auto make_range = [&] {
    auto range = std::make_shared<Range>(device_, bytes + -bytes % unit);
    range->fill(properties);
    return range;
  };

  auto share = std::make_unique<Share>();
  share->frees_slowly = true;
  if (bytes > unit / 4) {
    share->range = make_range();
    share->address = share->range->address;
    return share;
  }
  constexpr std::size_t alignment = 512;
  const std::lock_guard lock(mutex_);
  share->range = used_ + bytes <= unit ? open_.lock() : nullptr;
  if (!share->range) {
    open_ = share->range = make_range();
    used_ = 0;
  }
  share->address = share->range->address + used_;
  used_ += bytes + -bytes % alignment;
  return share;
}

}  // namespace clq::backend::cuda
