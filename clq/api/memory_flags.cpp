#include "clq/api/memory_flags.hpp"

#include <bit>

namespace clq::api {
namespace {

constexpr cl_mem_flags device_access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_access = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags host_memory = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

void check_flags(cl_mem_flags flags, cl_mem_flags allowed) {
  require((flags & ~allowed) == 0, CL_INVALID_VALUE, "flags ", Hex{flags & ~allowed}, " are not allowed here");
  const bool consistent = std::popcount(flags & device_access) <= 1 && std::popcount(flags & host_access) <= 1 &&
                          ((flags & CL_MEM_USE_HOST_PTR) == 0 || (flags & host_memory) == CL_MEM_USE_HOST_PTR);
  require(consistent, CL_INVALID_VALUE, "flags ", Hex{flags}, " contradict each other");
}

}  // namespace

cl_mem_flags own_flags(cl_mem_flags flags, const void* host) {
  check_flags(flags, device_access | host_access | host_memory);
  require((host != nullptr) == ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0), CL_INVALID_HOST_PTR,
          "host pointer ", host, " does not go with flags ", Hex{flags});
  return flags == 0 ? CL_MEM_READ_WRITE : flags;
}

cl_mem_flags inherited_flags(cl_mem_flags parent, cl_mem_flags flags) {
  check_flags(flags, device_access | host_access);
  if ((flags & device_access) == 0) flags |= parent & device_access;
  if ((flags & host_access) == 0) flags |= parent & host_access;
  const cl_mem_flags device_limit = parent & (CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY);
  const cl_mem_flags host_limit = parent & host_access;
  const bool within = (device_limit == 0 || (flags & device_limit) != 0) &&
                      (host_limit == 0 || (flags & (host_limit | CL_MEM_HOST_NO_ACCESS)) != 0);
  require(within, CL_INVALID_VALUE, "flags ", Hex{flags}, " allow more than the buffer's ", Hex{parent});
  return flags | (parent & host_memory);
}

}  // namespace clq::api
