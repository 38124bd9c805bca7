#include <map>
#include <span>

#include "clq/api/entry.hpp"
#include "clq/runtime/program.hpp"

using namespace clq::api;

namespace {

using BuildNotify = void(CL_CALLBACK*)(cl_program, void*);

/// What building, compiling and linking all take. All three finish before they return, callback or not.
struct Request {
  Request(const Context& context, const Program::Devices& all, cl_uint count, const cl_device_id* list,
          const char* text, BuildNotify its_notify, void* its_data)
      : options(text != nullptr ? text : ""), notify(its_notify), data(its_data) {
    require((count == 0) == (list == nullptr), CL_INVALID_VALUE, "the device list is ", static_cast<const void*>(list),
            " and its length is ", count);
    check_callback(notify, data);
    devices = context.choose({list, count}, all);
    for (Device* device : devices)
      require(std::ranges::count(all, device) != 0, CL_INVALID_DEVICE, "the device is not the program's");
  }

  /// Does `step` for each device, and keeps the first failure.
  void run(Program& program, const auto& step) {
    for (Device* device : devices) {
      const cl_int own = step(*device);
      if (result != CL_SUCCESS || own == CL_SUCCESS) continue;
      result = own;
      log = program.latest(*device)->log;
    }
  }

  void conclude(Program& program) const {
    if (notify != nullptr) notify(program.handle(), data);
    require(result == CL_SUCCESS, result, log);
  }

  Program::Devices devices;
  cl_int result = CL_SUCCESS;
  std::string log;
  std::string options;
  BuildNotify notify;
  void* data;
};

/// What all of the programs hold for a device, or nothing if none of them has anything.
std::vector<std::string> linkable(const Device& device, std::span<const cl_program> inputs) {
  std::vector<std::string> containers;
  for (cl_program handle : inputs) {
    const Program& input = Program::from(handle);
    if (input.context->index_of(device) == input.context->devices.size()) continue;
    const auto build = input.latest(device);
    if (build->binary && build->binary->kind != clq::binary::ProgramKind::executable)
      containers.push_back(build->container);
  }
  require(containers.empty() || containers.size() == inputs.size(), CL_INVALID_OPERATION,
          inputs.size() - containers.size(), " of the programs are neither a compiled object nor a library");
  return containers;
}

}  // namespace

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      BuildNotify notify, void* data) {
  return guarded([&] {
    Program& ours = Program::from(program);
    Request request(*ours.context, ours.devices, count, devices, options, notify, data);
    request.run(ours, [&](Device& device) { return ours.build(device, request.options); });
    request.conclude(ours);
  });
}

cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                        cl_uint header_count, const cl_program* headers, const char** names, BuildNotify notify,
                        void* data) {
  return guarded([&] {
    Program& ours = Program::from(program);
    Request request(*ours.context, ours.devices, count, devices, options, notify, data);
    require((header_count == 0) == (headers == nullptr) && (header_count == 0) == (names == nullptr), CL_INVALID_VALUE,
            "the headers and their names do not go with a count of ", header_count);
    std::vector<clq::binary::Header> included;
    for (cl_uint i = 0; i < header_count; ++i) {
      const std::optional<std::string>& text = Program::from(headers[i]).source;
      require(names[i] != nullptr, CL_INVALID_VALUE, "header ", i, " has no name");
      if (!text) refuse(CL_INVALID_OPERATION, "header ", names[i], " has no source");
      included.push_back({names[i], *text});
    }
    request.run(ours, [&](Device& device) { return ours.compile(device, request.options, included); });
    request.conclude(ours);
  });
}

cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id* devices, const char* options,
                         cl_uint input_count, const cl_program* inputs, BuildNotify notify, void* data, cl_int* error) {
  cl_program linked = nullptr;  // Returned even if the link fails, for its log.
  const cl_int code = guarded([&] {
    Context& ours = Context::from(context);
    Request request(ours, ours.devices, count, devices, options, notify, data);
    require(input_count != 0 && inputs != nullptr, CL_INVALID_VALUE, "there are no programs to link");
    const clq::Ref<Program> program = clq::make_ref<Program>(ours, request.devices);
    std::map<Device*, std::vector<std::string>> containers;
    for (Device* device : request.devices) containers[device] = linkable(*device, {inputs, input_count});
    std::erase_if(request.devices, [&](Device* device) { return containers[device].empty(); });
    require(!request.devices.empty(), CL_INVALID_OPERATION, "no program is a compiled object or a library");
    request.run(*program, [&](Device& device) { return program->link(device, request.options, containers[&device]); });
    require(request.result == CL_SUCCESS || request.result == CL_LINK_PROGRAM_FAILURE, request.result, request.log);
    linked = program->retain();
    request.conclude(*program);
  });
  if (error != nullptr) *error = code;
  return linked;
}
