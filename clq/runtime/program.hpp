#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "clq/binary/job.hpp"
#include "clq/runtime/context.hpp"
#include "clq/runtime/executable.hpp"

namespace clq::runtime {

/// A program, and the outcome of its latest build for each device. Thread-safe: `mutex_` guards the outcomes, and is
/// not held while the compiler runs.
class Program : public Counted, public Object<Program, _cl_program, CL_INVALID_PROGRAM> {
 public:
  static constexpr const char* noun = "a program";

  struct Build {
    cl_build_status status = CL_BUILD_NONE;
    std::string options;
    std::string log;
    std::string container;  ///< CL_PROGRAM_BINARIES
    std::shared_ptr<const binary::Program> binary;
    std::shared_ptr<const Executable> executable;

    cl_program_binary_type binary_type() const;
  };

  using Devices = std::vector<Device*>;
  /// One for each device of the context: null for those that it is not built for.
  using Executables = std::vector<std::shared_ptr<const Executable>>;

  /// Without source, it must get binaries or be linked.
  Program(Context& its_context, Devices its_devices, std::optional<std::string> text = {});

  /// Throws CL_INVALID_BINARY unless the device can use it.
  void adopt_binary(Device& device, std::string container);

  /// These three return CL_SUCCESS, or the code for a failure that is in the log. They throw if they cannot start.
  cl_int build(Device& device, std::string options);
  cl_int compile(Device& device, std::string options, std::vector<binary::Header> headers);
  cl_int link(Device& device, std::string options, std::vector<std::string> inputs);

  std::shared_ptr<const Build> latest(const Device& device) const;
  /// Throws unless it has been built, or was given an executable binary, which is then loaded. While anyone holds the
  /// result, the program cannot be built again.
  Executables executables();
  /// The first that is not null.
  static const Executable& any(const Executables& all);
  /// Whether clGetKernelArgInfo may answer.
  bool describes_arguments() const;

  const Ref<Context> context;
  const Devices devices;
  const std::optional<std::string> source;

 private:
  cl_int run(Device& device, binary::Job job, cl_int failure, cl_int bad_options);
  std::shared_ptr<const Build> begin(const Device& device, const std::string& options);
  void set(const Device& device, Build build);

  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<const Build>> latest_;  // These two are in the order of the context's devices.
  std::vector<std::string> given_binaries_;
};

}  // namespace clq::runtime
