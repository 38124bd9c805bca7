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

void Program::adopt_binary(std::string container) {
  Build build;
  try {
    build.binary = std::make_shared<binary::Program>(binary::decode_program(container));
  } catch (const binary::FormatError& error) {
    refuse(CL_INVALID_BINARY, error.what());
  }
  const std::string& target = context->device.info().target;
  require(binary::runs_on(build.binary->target, target), CL_INVALID_BINARY, "the binary is for ", build.binary->target,
          ", and the device is ", target);
  build.container = given_binary_ = std::move(container);
  set(std::move(build));
}

cl_int Program::build(std::string options) {
  require(source || !given_binary_.empty(), CL_INVALID_OPERATION, "a linked program cannot be built");
  binary::Job job{.action = binary::Action::build, .options = std::move(options), .source = source.value_or("")};
  if (!source) job.inputs.push_back(given_binary_);
  return run(std::move(job), CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS);
}

cl_int Program::compile(std::string options, std::vector<binary::Header> headers) {
  require(source.has_value(), CL_INVALID_OPERATION, "the program has no source");
  return run({.action = binary::Action::compile,
              .options = std::move(options),
              .source = source.value_or(""),
              .headers = std::move(headers)},
             CL_COMPILE_PROGRAM_FAILURE, CL_INVALID_COMPILER_OPTIONS);
}

cl_int Program::link(std::string options, std::vector<std::string> inputs) {
  return run({.action = binary::Action::link, .options = std::move(options), .inputs = std::move(inputs)},
             CL_LINK_PROGRAM_FAILURE, CL_INVALID_LINKER_OPTIONS);
}

cl_int Program::run(binary::Job job, cl_int failure, cl_int bad_options) {
  const std::shared_ptr<const Build> before = begin(job.options);
  Build build{.status = CL_BUILD_ERROR, .options = job.options};
  cl_int result = failure;
  try {
    job.target = context->device.info().target;
    // A stored executable needs no compiler.
    const bool stored = !given_binary_.empty() && before->binary && before->binary->kind == ProgramKind::executable;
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
      if (made->kind == ProgramKind::executable) build.executable = std::make_shared<Executable>(context->device, made);
      build.binary = std::move(made);
      build.container = std::move(outcome.container);
      build.status = CL_BUILD_SUCCESS;
      result = CL_SUCCESS;
    }
  } catch (const std::exception& error) {
    build.log += concat("error: ", error.what(), "\n");
  }
  if (result != CL_SUCCESS && !given_binary_.empty()) {
    build.binary = before->binary;
    build.container = before->container;
  }
  set(std::move(build));
  return result;
}

std::shared_ptr<const Program::Build> Program::begin(const std::string& options) {
  const std::lock_guard lock(mutex_);
  require(latest_->status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION, "the program is being built already");
  require(latest_->executable.use_count() <= 1, CL_INVALID_OPERATION, "the program still has kernel objects");
  return std::exchange(latest_, std::make_shared<Build>(Build{.status = CL_BUILD_IN_PROGRESS, .options = options}));
}

void Program::set(Build build) {
  auto made = std::make_shared<const Build>(std::move(build));
  const std::lock_guard lock(mutex_);
  latest_ = std::move(made);
}

std::shared_ptr<const Program::Build> Program::latest() const {
  const std::lock_guard lock(mutex_);
  return latest_;
}

bool Program::describes_arguments() const {
  return !source || latest()->options.find("-cl-kernel-arg-info") != std::string::npos;
}

std::shared_ptr<const Executable> Program::executable() {
  const std::lock_guard lock(mutex_);
  if (latest_->status == CL_BUILD_NONE && latest_->binary_type() == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
    Build loaded = *latest_;
    loaded.executable = std::make_shared<Executable>(context->device, loaded.binary);
    loaded.status = CL_BUILD_SUCCESS;
    latest_ = std::make_shared<const Build>(std::move(loaded));
  }
  require(latest_->executable != nullptr, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
  return latest_->executable;
}

}  // namespace clq::runtime
