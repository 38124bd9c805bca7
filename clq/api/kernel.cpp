#include "clq/runtime/kernel.hpp"

#include <algorithm>

#include "clq/api/entry.hpp"

using namespace clq::api;
using clq::binary::ArgumentKind;

namespace {

cl_kernel_arg_address_qualifier address_qualifier(ArgumentKind kind) {
  if (kind == ArgumentKind::global || is_image(kind)) return CL_KERNEL_ARG_ADDRESS_GLOBAL;
  if (kind == ArgumentKind::constant) return CL_KERNEL_ARG_ADDRESS_CONSTANT;
  return kind == ArgumentKind::local ? CL_KERNEL_ARG_ADDRESS_LOCAL : CL_KERNEL_ARG_ADDRESS_PRIVATE;
}

cl_kernel_arg_access_qualifier access_qualifier(const clq::binary::Argument& argument) {
  if (!is_image(argument.kind)) return CL_KERNEL_ARG_ACCESS_NONE;
  return argument.may_read ? CL_KERNEL_ARG_ACCESS_READ_ONLY : CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
}

cl_kernel_arg_type_qualifier type_qualifier(const clq::binary::Argument& argument) {
  return (argument.is_const ? CL_KERNEL_ARG_TYPE_CONST : 0) | (argument.is_restrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
         (argument.is_volatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
}

}  // namespace

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* error) {
  return guarded(error, [&] {
    Program& ours = Program::from(program);
    Program::Executables executables = ours.executables();
    require(name != nullptr, CL_INVALID_VALUE, "the name is null");
    return clq::make_ref<Kernel>(ours, std::move(executables), name)->retain();
  });
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel* kernels, cl_uint* count) {
  return guarded([&] {
    Program& ours = Program::from(program);
    const Program::Executables executables = ours.executables();
    const std::vector<Executable::Entry>& entries = Program::any(executables).kernels();
    if (kernels != nullptr) {
      require(capacity >= entries.size(), CL_INVALID_VALUE, "the program has ", entries.size(),
              " kernels, and there is room for ", capacity);
      std::vector<clq::Ref<Kernel>> made;
      made.reserve(entries.size());
      for (const Executable::Entry& entry : entries)
        made.push_back(clq::make_ref<Kernel>(ours, executables, entry.info.name));
      std::ranges::transform(made, kernels, [](const clq::Ref<Kernel>& kernel) { return kernel->retain(); });
    }
    if (count != nullptr) *count = entries.size();
  });
}

cl_kernel clCloneKernel(cl_kernel kernel, cl_int* error) {
  return guarded(error, [&] { return Kernel::from(kernel).clone()->retain(); });
}

cl_int clRetainKernel(cl_kernel kernel) {
  return guarded([&] { Kernel::from(kernel).retain(); });
}

cl_int clReleaseKernel(cl_kernel kernel) {
  return guarded([&] { Kernel::from(kernel).release(); });
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  return guarded([&] { Kernel::from(kernel).set_argument(index, size, value); });
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void* pointer) {
  return guarded([&] { Kernel::from(kernel).set_shared_argument(index, pointer); });
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value) {
  return guarded([&] {
    Kernel& ours = Kernel::from(kernel);
    const bool is_list = name == CL_KERNEL_EXEC_INFO_SVM_PTRS;
    require(is_list || name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, CL_INVALID_VALUE, Hex{name},
            " is not a kind of execution information");
    require((value != nullptr || size == 0) && (is_list ? size % sizeof(void*) == 0 : size == sizeof(cl_bool)),
            CL_INVALID_VALUE, size, " bytes at ", value, " are not a value of this kind");
    if (is_list) return ours.set_indirect({static_cast<const void* const*>(value), size / sizeof(void*)});
    require(*static_cast<const cl_bool*>(value) == CL_FALSE, CL_INVALID_OPERATION,
            "clq has no fine-grained system memory");
  });
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t size, void* value, size_t* size_ret) {
  return guarded([&] {
    const Kernel& ours = Kernel::from(kernel);
    Reply{size, value, size_ret}.choose(name,
                                        {
                                            {CL_KERNEL_FUNCTION_NAME, ours.info.name},
                                            {CL_KERNEL_NUM_ARGS, static_cast<cl_uint>(ours.info.arguments.size())},
                                            {CL_KERNEL_REFERENCE_COUNT, ours.references()},
                                            {CL_KERNEL_CONTEXT, ours.program->context->handle()},
                                            {CL_KERNEL_PROGRAM, ours.program->handle()},
                                            {CL_KERNEL_ATTRIBUTES, ours.info.attributes},
                                        });
  });
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t size, void* value,
                          size_t* size_ret) {
  return guarded([&] {
    const Kernel& ours = Kernel::from(kernel);
    const clq::binary::Argument& argument = ours.argument(index);
    require(ours.program->describes_arguments(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the program was built without -cl-kernel-arg-info");
    Reply{size, value, size_ret}.choose(name, {
                                                  {CL_KERNEL_ARG_ADDRESS_QUALIFIER, address_qualifier(argument.kind)},
                                                  {CL_KERNEL_ARG_ACCESS_QUALIFIER, access_qualifier(argument)},
                                                  {CL_KERNEL_ARG_TYPE_NAME, argument.type_name},
                                                  {CL_KERNEL_ARG_TYPE_QUALIFIER, type_qualifier(argument)},
                                                  {CL_KERNEL_ARG_NAME, argument.name},
                                              });
  });
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t size,
                                void* value, size_t* size_ret) {
  return guarded([&] {
    const Kernel& ours = Kernel::from(kernel);
    const Device& asked = ours.asked_device(device);
    const Executable::Entry& entry = ours.on(asked);
    const auto& [x, y, z] = entry.info.required_group_size;
    Reply{size, value, size_ret}.choose(
        name, {
                  {CL_KERNEL_WORK_GROUP_SIZE, size_t{entry.code->function->max_group_size}},
                  {CL_KERNEL_COMPILE_WORK_GROUP_SIZE, std::array<size_t, 3>{x, y, z}},
                  {CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong{ours.local_bytes(asked)}},
                  {CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t{asked.info().warp_size}},
                  {CL_KERNEL_PRIVATE_MEM_SIZE, cl_ulong{entry.code->function->private_bytes}},
              });
  });
}
