// The mock's reserved addresses, and the memory that is mapped into them. The host's pages there are others.

#include <sys/mman.h>

#include "serve.hpp"

namespace mock {
namespace {

constexpr std::size_t granule = std::size_t{2} << 20;

}  // namespace

extern "C" {

CUresult cuMemGetAllocationGranularity(std::size_t* bytes, const CUmemAllocationProp* /*properties*/,
                                       CUmemAllocationGranularity_flags /*option*/) {
  return serve(__func__, [&] { *bytes = granule; });
}

CUresult cuMemAddressReserve(CUdeviceptr* address, std::size_t bytes, std::size_t /*alignment*/, CUdeviceptr /*hint*/,
                             unsigned long long /*flags*/) {
  return serve(__func__, [&] {
    *address = reinterpret_cast<CUdeviceptr>(mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    ++control.live["range"];
  });
}

CUresult cuMemAddressFree(CUdeviceptr address, std::size_t bytes) {
  return release(__func__, Needs::start, [&] {
    demand(!gpu.memory.mapped.contains(address), "the range is still mapped");
    munmap(reinterpret_cast<void*>(address), bytes);
    --control.live["range"];
  });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* memory, std::size_t bytes, const CUmemAllocationProp* /*properties*/,
                     unsigned long long /*flags*/) {
  return serve(__func__, [&] {
    demand(bytes % granule == 0, "the size is not a multiple of the granularity");
    *memory = gpu.memory.allocate(bytes, Memory::plain);
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle memory) {
  return release(__func__, Needs::start, [&] {
    const auto holds = [memory](const auto& range) { return range.second == memory; };
    if (std::ranges::none_of(gpu.memory.mapped, holds)) gpu.memory.free(memory, Memory::plain);
  });
}

CUresult cuMemMap(CUdeviceptr address, std::size_t /*bytes*/, std::size_t /*offset*/,
                  CUmemGenericAllocationHandle memory, unsigned long long /*flags*/) {
  return serve(__func__, [&] { demand(gpu.memory.mapped.emplace(address, memory).second, "it is mapped already"); });
}

CUresult cuMemSetAccess(CUdeviceptr address, std::size_t bytes, const CUmemAccessDesc* /*access*/,
                        std::size_t /*count*/) {
  return serve(__func__, [&] { gpu.memory.reach(address, bytes); });
}

CUresult cuMemUnmap(CUdeviceptr address, std::size_t /*bytes*/) {
  return release(__func__, Needs::start, [&] {
    const auto range = gpu.memory.mapped.extract(address);
    demand(!range.empty(), "the range is not mapped");
    gpu.memory.free(range.mapped(), Memory::plain);
  });
}

}  // extern "C"
}  // namespace mock
