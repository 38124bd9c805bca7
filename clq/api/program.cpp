#include "clq/runtime/program.hpp"

#include <span>

#include "clq/api/entry.hpp"

using namespace clq::api;

namespace {

std::string kernel_names(Program& program) {
  std::string names;
  const Program::Executables all = program.executables();
  for (const Executable::Entry& kernel : Program::any(all).kernels())
    names.append(names.empty() ? "" : ";").append(kernel.info.name);
  return names;
}

/// Unlike other answers, this one goes where the caller's array of pointers says.
void give_binaries(const Reply& reply, const Program& program) {
  std::vector<char*> targets(program.devices.size());
  if (reply.bytes != nullptr && reply.capacity >= targets.size() * sizeof(char*))
    std::copy_n(static_cast<char**>(reply.bytes), targets.size(), targets.begin());
  reply.give(targets);
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (targets[i] != nullptr) std::ranges::copy(program.latest(*program.devices[i])->container, targets[i]);
  }
}

std::vector<size_t> binary_sizes(const Program& program) {
  std::vector<size_t> sizes(program.devices.size());
  std::ranges::transform(program.devices, sizes.begin(),
                         [&](Device* one) { return program.latest(*one)->container.size(); });
  return sizes;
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
    return clq::make_ref<Program>(ours, ours.devices, std::move(source))->retain();
  });
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* lengths, const unsigned char** binaries, cl_int* statuses,
                                     cl_int* error) {
  return guarded(error, [&] {
    Context& ours = Context::from(context);
    require(count != 0 && devices != nullptr, CL_INVALID_VALUE, "no device is given");
    const Program::Devices chosen = ours.choose({devices, count}, {});
    require(lengths != nullptr && binaries != nullptr, CL_INVALID_VALUE, "the binaries or their lengths are null");
    const clq::Ref<Program> program = clq::make_ref<Program>(ours, chosen);
    for (cl_uint i = 0; i < count; ++i) {
      cl_int unwanted = 0;
      cl_int& status = statuses != nullptr ? statuses[i] : unwanted;
      status = CL_INVALID_VALUE;
      require(lengths[i] != 0 && binaries[i] != nullptr, CL_INVALID_VALUE, "binary ", i, " is empty");
      status = CL_INVALID_BINARY;
      program->adopt_binary(ours.device(devices[i]), {reinterpret_cast<const char*>(binaries[i]), lengths[i]});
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
    if (name == CL_PROGRAM_BINARIES) return give_binaries(reply, ours);
    if (name == CL_PROGRAM_NUM_KERNELS) return reply.give(Program::any(ours.executables()).kernels().size());
    if (name == CL_PROGRAM_KERNEL_NAMES) return reply.give(kernel_names(ours));
    reply.choose(name, {
                           {CL_PROGRAM_REFERENCE_COUNT, ours.references()},
                           {CL_PROGRAM_CONTEXT, ours.context->handle()},
                           {CL_PROGRAM_NUM_DEVICES, static_cast<cl_uint>(ours.devices.size())},
                           {CL_PROGRAM_DEVICES, handles_of(ours.devices)},
                           {CL_PROGRAM_IL, {}},
                           {CL_PROGRAM_BINARY_SIZES, binary_sizes(ours)},
                           {CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, cl_bool{CL_FALSE}},
                           {CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, cl_bool{CL_FALSE}},
                       });
  });
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name, size_t size,
                             void* value, size_t* size_ret) {
  return guarded([&] {
    const Program& ours = Program::from(program);
    const auto build = ours.latest(ours.context->device(device));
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
