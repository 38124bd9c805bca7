#include "clq/runtime/buffer.hpp"

#include "clq/api/memory_flags.hpp"

using namespace clq::api;

namespace {

cl_mem create_buffer(cl_context handle, const cl_mem_properties* properties, cl_mem_flags flags, size_t size,
                     void* host) {
  Context& context = Context::from(handle);
  require(properties == nullptr || *properties == 0, CL_INVALID_PROPERTY, "clq has no buffer properties");
  flags = own_flags(flags, host);
  const std::uint64_t most = context.max_allocation();
  require(size != 0 && size <= most, CL_INVALID_BUFFER_SIZE, "size ", size, " is not between 1 and ", most);
  return Buffer::create(context, flags, size, host, properties != nullptr)->retain();
}

}  // namespace

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* error) {
  return guarded(error, [&] { return create_buffer(context, nullptr, flags, size, host); });
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                                    size_t size, void* host, cl_int* error) {
  return guarded(error, [&] { return create_buffer(context, properties, flags, size, host); });
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type, const void* info,
                         cl_int* error) {
  return guarded(error, [&] {
    Buffer& whole = Buffer::plain(buffer);
    require(whole.parent() == nullptr, CL_INVALID_MEM_OBJECT, "a sub-buffer cannot have sub-buffers");
    const cl_mem_flags all_flags = inherited_flags(whole.flags, flags);
    require(type == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE, Hex{type}, " is not CL_BUFFER_CREATE_TYPE_REGION");
    require(info != nullptr, CL_INVALID_VALUE, "the region is null");
    const auto [origin, size] = *static_cast<const cl_buffer_region*>(info);
    whole.box(origin, size);
    require(size != 0, CL_INVALID_BUFFER_SIZE, "the size is 0");
    require(origin % Device::base_alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET, "origin ", origin,
            " is not a multiple of ", Device::base_alignment);
    return whole.part(all_flags, origin, size)->retain();
  });
}

cl_int clRetainMemObject(cl_mem buffer) {
  return guarded([&] {
    Buffer& ours = Buffer::from(buffer);
    ours.storage();
    ours.retain();
  });
}

cl_int clReleaseMemObject(cl_mem buffer) {
  return guarded([&] { Buffer::from(buffer).release(); });
}

cl_int clGetMemObjectInfo(cl_mem buffer, cl_mem_info name, size_t size, void* value, size_t* size_ret) {
  return guarded([&] {
    const Buffer& ours = Buffer::from(buffer);
    Reply{size, value, size_ret}.choose(
        name, {
                  {CL_MEM_TYPE, ours.type},
                  {CL_MEM_FLAGS, ours.flags},
                  {CL_MEM_SIZE, ours.size},
                  {CL_MEM_HOST_PTR, ours.host_pointer},
                  {CL_MEM_MAP_COUNT, ours.mappings.count()},
                  {CL_MEM_REFERENCE_COUNT, ours.references()},
                  {CL_MEM_CONTEXT, ours.context().handle()},
                  {CL_MEM_ASSOCIATED_MEMOBJECT, ours.parent() != nullptr ? ours.parent()->handle() : nullptr},
                  {CL_MEM_OFFSET, ours.offset},
                  {CL_MEM_USES_SVM_POINTER, static_cast<cl_bool>(ours.uses_svm)},
                  {CL_MEM_PROPERTIES, ours.has_property_list ? Value(cl_mem_properties{0}) : Value()},
              });
  });
}

cl_int clSetMemObjectDestructorCallback(cl_mem buffer, void(CL_CALLBACK* callback)(cl_mem, void*), void* data) {
  return guarded([&] {
    Storage& storage = Buffer::from(buffer).storage();
    require(callback != nullptr, CL_INVALID_VALUE, "the callback is null");
    storage.destructor_callbacks.add([=] { callback(buffer, data); });
  });
}
