#include "clq/runtime/program.hpp"

#include "clq/binary/target.hpp"
#include "clq/toolchain/toolchain.hpp"

namespace clq::runtime {
namespace {

using binary::ProgramKind;

}  // namespace

cl_program_binary_type Program::Build::binary_type() const {
  if (!binary) return CL_PROGRAM_BINARY_TYPE_NONE;
  if (binary->kind == ProgramKind::executable) return CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  return binary->kind == ProgramKind::library ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
}

Program::Program(Context& its_context, Devices its_devices, std::optional<std::string> text)
    : context(&its_context),
      devices(std::move(its_devices)),
      source(std::move(text)),
      latest_(context->devices.size(), std::make_shared<Build>()),
      given_binaries_(context->devices.size()) {}

void Program::adopt_binary(Device& device, std::string container) {
  Build build;
  try {
    build.binary = std::make_shared<binary::Program>(binary::decode_program(container));
  } catch (const binary::FormatError& error) {
    refuse(CL_INVALID_BINARY, error.what());
  }
  const std::string& target = device.info().target;
  require(binary::runs_on(build.binary->target, target), CL_INVALID_BINARY, "the binary is for ", build.binary->target,
          ", and the device is ", target);
  build.container = given_binaries_[context->index_of(device)] = std::move(container);
  set(device, std::move(build));
}

cl_int Program::build(Device& device, std::string options) {
  const std::string& given_binary = given_binaries_[context->index_of(device)];
  require(source || !given_binary.empty(), CL_INVALID_OPERATION, "a linked program cannot be built");
  binary::Job job{.action = binary::Action::build, .options = std::move(options), .source = source.value_or("")};
  if (!source) job.inputs.push_back(given_binary);
  return run(device, std::move(job), CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS);
}

cl_int Program::compile(Device& device, std::string options, std::vector<binary::Header> headers) {
  require(source.has_value(), CL_INVALID_OPERATION, "the program has no source");
  return run(device,
             {.action = binary::Action::compile,
              .options = std::move(options),
              .source = source.value_or(""),
              .headers = std::move(headers)},
             CL_COMPILE_PROGRAM_FAILURE, CL_INVALID_COMPILER_OPTIONS);
}

cl_int Program::link(Device& device, std::string options, std::vector<std::string> inputs) {
  return run(device, {.action = binary::Action::link, .options = std::move(options), .inputs = std::move(inputs)},
             CL_LINK_PROGRAM_FAILURE, CL_INVALID_LINKER_OPTIONS);
}

cl_int Program::run(Device& device, binary::Job job, cl_int failure, cl_int bad_options) {
  const std::shared_ptr<const Build> before = begin(device, job.options);
  const std::string& given_binary = given_binaries_[context->index_of(device)];
  Build build{.status = CL_BUILD_ERROR, .options = job.options};
  cl_int result = failure;
  try {
    job.target = device.info().target;
    // A stored executable needs no compiler.
    const bool stored = !given_binary.empty() && before->binary && before->binary->kind == ProgramKind::executable;
    binary::Outcome outcome =
        stored ? binary::Outcome{binary::Verdict::built, "", before->container} : toolchain::run(job);
    build.log = std::move(outcome.log);
    if (outcome.verdict == binary::Verdict::invalid_options) result = bad_options;
    if (outcome.verdict == binary::Verdict::no_compiler) {
      result = job.action == binary::Action::link ? CL_LINKER_NOT_AVAILABLE : CL_COMPILER_NOT_AVAILABLE;
    }
    if (outcome.verdict == binary::Verdict::built) {
      auto made =
          stored ? before->binary : std::make_shared<binary::Program>(binary::decode_program(outcome.container));
      if (made->kind == ProgramKind::executable) build.executable = std::make_shared<Executable>(device, made);
      build.binary = std::move(made);
      build.container = std::move(outcome.container);
      build.status = CL_BUILD_SUCCESS;
      result = CL_SUCCESS;
    }
  } catch (const std::exception& error) {
    build.log += concat("error: ", error.what(), "\n");
  }
  if (result != CL_SUCCESS && !given_binary.empty()) {
    build.binary = before->binary;
    build.container = before->container;
  }
  set(device, std::move(build));
  return result;
}

std::shared_ptr<const Program::Build> Program::begin(const Device& device, const std::string& options) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const Build>& own = latest_[context->index_of(device)];
  require(own->status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION, "the program is being built already");
  require(std::ranges::all_of(latest_, [](const auto& one) { return one->executable.use_count() <= 1; }),
          CL_INVALID_OPERATION, "the program still has kernel objects");
  return std::exchange(own, std::make_shared<Build>(Build{.status = CL_BUILD_IN_PROGRESS, .options = options}));
}

void Program::set(const Device& device, Build build) {
  auto made = std::make_shared<const Build>(std::move(build));
  const std::lock_guard lock(mutex_);
  latest_[context->index_of(device)] = std::move(made);
}

std::shared_ptr<const Program::Build> Program::latest(const Device& device) const {
  const std::lock_guard lock(mutex_);
  return latest_[context->index_of(device)];
}

bool Program::describes_arguments() const {
  const std::lock_guard lock(mutex_);
  return !source || std::ranges::any_of(latest_, [](const auto& one) {
    return one->options.find("-cl-kernel-arg-info") != std::string::npos;
  });
}

Program::Executables Program::executables() {
  const std::lock_guard lock(mutex_);
  Executables all;
  for (std::shared_ptr<const Build>& one : latest_) {
    if (one->status == CL_BUILD_NONE && one->binary_type() == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
      Build loaded = *one;
      loaded.executable = std::make_shared<Executable>(*context->devices[all.size()], loaded.binary);
      loaded.status = CL_BUILD_SUCCESS;
      one = std::make_shared<const Build>(std::move(loaded));
    }
    all.push_back(one->executable);
  }
  any(all);
  return all;
}

const Executable& Program::any(const Executables& all) {
  const auto found = std::ranges::find_if(all, [](const auto& one) { return one != nullptr; });
  require(found != all.end(), CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
  return **found;
}

}  // namespace clq::runtime
