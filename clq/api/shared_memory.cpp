// Coarse-grained shared virtual memory. Its maps are in map.cpp, and its kernel arguments in kernel.cpp.

#include "clq/runtime/shared_memory.hpp"

#include <bit>
#include <cstring>

#include "clq/api/enqueue.hpp"

using namespace clq::api;
using namespace clq::schedule;
using clq::backend::address_of;

namespace {

/// A copy with shared virtual memory on neither side.
HostTask copy_between_host_ranges(void* to, const void* from, size_t size) {
  const auto range = [size](const void* start, bool writes) {
    return Access{address_of(start), address_of(start) + size, true, writes};
  };
  return {[=] { std::memcpy(to, from, size); },
          std::make_shared<Declaration>(Declaration{"copy", {range(from, false), range(to, true)}})};
}

}  // namespace

void* clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  return guarded(nullptr, [&] {
    Context& ours = Context::from(context);
    constexpr cl_svm_mem_flags access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
    require((flags & ~access) == 0 && std::popcount(flags) <= 1, CL_INVALID_VALUE, Hex{flags},
            " are not flags of coarse-grained memory, which is all that clq shares");
    require(size != 0 && size <= ours.max_allocation(), CL_INVALID_BUFFER_SIZE, "size ", size, " is not between 1 and ",
            ours.max_allocation());
    require(std::popcount(alignment) <= 1, CL_INVALID_VALUE, "alignment ", alignment, " is not a power of two");
    return SharedMemory::allocate(ours, size, std::max<size_t>(alignment, Device::base_alignment),
                                  flags == CL_MEM_READ_ONLY);
  });
}

void clSVMFree(cl_context context, void* pointer) {
  if (pointer != nullptr) guarded([&] { SharedMemory::free(Context::from(context), pointer); });
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint pointer_count, void** pointers,
                        void(CL_CALLBACK* function)(cl_command_queue, cl_uint, void**, void*), void* data,
                        cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_SVM_FREE, {count, wait_list, event}, [&](Enqueue& call) {
    call.queue().check_live("free memory");
    require((pointer_count == 0) == (pointers == nullptr), CL_INVALID_VALUE, "the list of pointers is ",
            static_cast<const void*>(pointers), " and its length is ", pointer_count);
    std::vector<void*> list(pointers, pointers + pointer_count);
    std::vector<RegionUse> uses;
    for (const void* pointer : list) {
      if (pointer == nullptr || function != nullptr) continue;
      const clq::Ref<SharedMemory> memory = SharedMemory::at(*call.queue().context, pointer, CL_INVALID_VALUE);
      uses.push_back({memory->region(pointer, memory->size), true});
    }
    call.describe("free", uses);
    call.submit_as(HostTask{[list, function, data, owner = Retained<Queue>(call.queue())]() mutable {
      if (function != nullptr) return function(owner->handle(), list.size(), list.data(), data);
      for (void* pointer : list) clSVMFree(owner->context->handle(), pointer);
    }});
  });
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void* to, const void* from, size_t size,
                          cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_SVM_MEMCPY, {count, wait_list, event}, [&](Enqueue& call) {
    require(to != nullptr && from != nullptr, CL_INVALID_VALUE, "the source or the target is null");
    if (size == 0) return call.submit(blocking);
    const auto [low, high] = std::minmax({address_of(to), address_of(from)});
    require(high - low >= size, CL_MEM_COPY_OVERLAP, "source and target overlap");
    const clq::Ref<SharedMemory> target = SharedMemory::find(*call.queue().context, to);
    const clq::Ref<SharedMemory> source = SharedMemory::find(*call.queue().context, from);
    if (source && target) return call.submit_as(source->region(from, size).copy_to(target->region(to, size)), blocking);
    if (source) return call.submit_as(source->region(from, size).transfer(Direction::download, to), blocking);
    if (target) return call.submit_as(target->region(to, size).transfer(Direction::upload, from), blocking);
    call.submit_as(copy_between_host_ranges(to, from, size), blocking);
  });
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void* pointer, const void* pattern, size_t pattern_size, size_t size,
                           cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_SVM_MEMFILL, {count, wait_list, event}, [&](Enqueue& call) {
    const clq::Ref<SharedMemory> memory = SharedMemory::at(*call.queue().context, pointer, CL_INVALID_VALUE);
    Fill fill = memory->region(pointer, size).fill(pattern, pattern_size);
    size == 0 ? call.submit() : call.submit_as(std::move(fill));
  });
}

// The memory is always where each device of its context reaches it.
cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint pointer_count, const void** pointers, const size_t* sizes,
                              cl_mem_migration_flags flags, cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_SVM_MIGRATE_MEM, {count, wait_list, event}, [&](Enqueue& call) {
    require(pointer_count != 0 && pointers != nullptr, CL_INVALID_VALUE, "there are no pointers to migrate");
    check_migration_flags(flags);
    for (cl_uint i = 0; i < pointer_count; ++i) {
      SharedMemory::at(*call.queue().context, pointers[i], CL_INVALID_VALUE)
          ->region(pointers[i], sizes != nullptr ? sizes[i] : 0);
    }
    call.submit();
  });
}
