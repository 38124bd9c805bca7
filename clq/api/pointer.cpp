#include "backend/interop.hpp"
#include "clq/api/entry.hpp"
#include "clq/runtime/buffer.hpp"

using namespace clq::api;

cl_mem clCreateBufferFromPointerCLQ(cl_context context, void* pointer, size_t size, cl_int* error) {
  return guarded(error, [&] {
    Context& ours = Context::from(context);
    const clq::backend::Address begin = clq::backend::address_of(pointer);
    require(size != 0 && size <= UINT64_MAX - begin, CL_INVALID_BUFFER_SIZE, "a buffer cannot have ", size, " bytes");
    clq::backend::Interop* const gpu = ours.only("wrapping a pointer").backend().interop();
    require(gpu != nullptr ? gpu->holds(begin, begin + size) : pointer != nullptr, CL_INVALID_VALUE, "the ", size,
            " bytes at ", pointer, " are not within one allocation that ", ours.first().info().name, " can use");
    const auto storage = clq::make_ref<Storage>(ours, Storage::Reachable{begin, size});
    return clq::make_ref<Buffer>(storage, Buffer::Description{CL_MEM_READ_WRITE})->retain();
  });
}

cl_int clGetBufferPointerCLQ(cl_mem buffer, void** pointer) {
  return guarded([&] {
    const Buffer& ours = Buffer::plain(buffer);
    Device& device = ours.context().only("a buffer's pointer");
    required(pointer, "the place for the pointer") = clq::backend::pointer_to(ours.storage(device).address);
  });
}
