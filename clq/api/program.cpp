#include "clq/runtime/program.hpp"

#include <span>

#include "clq/api/entry.hpp"

using namespace clq::api;

namespace {

std::string kernel_names(Program& program) {
  std::string names;
  const auto executable = program.executable();
  for (const Executable::Entry& kernel : executable->kernels())
    names.append(names.empty() ? "" : ";").append(kernel.info.name);
  return names;
}

/// Unlike other answers, this one goes where the caller's array of pointers says.
void give_binary(const Reply& reply, const std::string& container) {
  char* target = nullptr;
  if (reply.bytes != nullptr && reply.capacity >= sizeof target) target = *static_cast<char**>(reply.bytes);
  reply.give(static_cast<void*>(target));
  if (target != nullptr) container.copy(target, container.size());
}

}  // namespace

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** strings, const size_t* lengths,
                                     cl_int* error) {
  return guarded(error, [&] {
    Context& ours = Context::from(context);
    require(count != 0 && strings != nullptr, CL_INVALID_VALUE, "there is no source");
    std::string source;
    for (cl_uint i = 0; i < count; ++i) {
      require(strings[i] != nullptr, CL_INVALID_VALUE, "string ", i, " is null");
      std::string_view part =
          lengths != nullptr && lengths[i] != 0 ? std::string_view(strings[i], lengths[i]) : strings[i];
      while (part.ends_with('\0')) part.remove_suffix(1);  // Lengths often come from sizeof.
      source += part;
    }
    return clq::make_ref<Program>(ours, std::move(source))->retain();
  });
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* lengths, const unsigned char** binaries, cl_int* statuses,
                                     cl_int* error) {
  return guarded(error, [&] {
    Context& ours = Context::from(context);
    require(count != 0 && devices != nullptr, CL_INVALID_VALUE, "no device is given");
    for (cl_device_id device : std::span(devices, count)) ours.check_device(device);
    require(lengths != nullptr && binaries != nullptr, CL_INVALID_VALUE, "the binaries or their lengths are null");
    const clq::Ref<Program> program = clq::make_ref<Program>(ours);
    for (cl_uint i = 0; i < count; ++i) {
      cl_int unwanted = 0;
      cl_int& status = statuses != nullptr ? statuses[i] : unwanted;
      status = CL_INVALID_VALUE;
      require(lengths[i] != 0 && binaries[i] != nullptr, CL_INVALID_VALUE, "binary ", i, " is empty");
      status = CL_INVALID_BINARY;
      program->adopt_binary({reinterpret_cast<const char*>(binaries[i]), lengths[i]});
      status = CL_SUCCESS;
    }
    return program->retain();
  });
}

cl_int clRetainProgram(cl_program program) {
  return guarded([&] { Program::from(program).retain(); });
}

cl_int clReleaseProgram(cl_program program) {
  return guarded([&] { Program::from(program).release(); });
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t size, void* value, size_t* size_ret) {
  return guarded([&] {
    Program& ours = Program::from(program);
    const Reply reply{size, value, size_ret};
    if (name == CL_PROGRAM_SOURCE) return reply.give(ours.source.value_or(""));
    if (name == CL_PROGRAM_BINARIES) return give_binary(reply, ours.latest()->container);
    if (name == CL_PROGRAM_NUM_KERNELS) return reply.give(ours.executable()->kernels().size());
    if (name == CL_PROGRAM_KERNEL_NAMES) return reply.give(kernel_names(ours));
    reply.choose(name, {
                           {CL_PROGRAM_REFERENCE_COUNT, ours.references()},
                           {CL_PROGRAM_CONTEXT, ours.context->handle()},
                           {CL_PROGRAM_NUM_DEVICES, cl_uint{1}},
                           {CL_PROGRAM_DEVICES, ours.context->device.handle()},
                           {CL_PROGRAM_IL, {}},
                           {CL_PROGRAM_BINARY_SIZES, ours.latest()->container.size()},
                           {CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, cl_bool{CL_FALSE}},
                           {CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, cl_bool{CL_FALSE}},
                       });
  });
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name, size_t size,
                             void* value, size_t* size_ret) {
  return guarded([&] {
    const Program& ours = Program::from(program);
    ours.context->check_device(device);
    const auto build = ours.latest();
    const size_t variables = build->binary ? build->binary->global_bytes : 0;
    Reply{size, value, size_ret}.choose(name, {
                                                  {CL_PROGRAM_BUILD_STATUS, build->status},
                                                  {CL_PROGRAM_BUILD_OPTIONS, build->options},
                                                  {CL_PROGRAM_BUILD_LOG, build->log},
                                                  {CL_PROGRAM_BINARY_TYPE, build->binary_type()},
                                                  {CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, variables},
                                              });
  });
}
