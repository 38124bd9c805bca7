#pragma once

#include <memory>
#include <vector>

#include "clq/runtime/buffer.hpp"
#include "clq/runtime/program.hpp"

namespace clq::runtime {

/// A kernel and its current arguments. As OpenCL has it, `set_argument` must not race with any other use.
class Kernel : public Counted, public Object<Kernel, _cl_kernel, CL_INVALID_KERNEL> {
 public:
  static constexpr const char* noun = "a kernel";

  /// Throws unless each of the executables has a kernel of this name, with the same parameters.
  Kernel(Program& its_program, Program::Executables executables, std::string_view name);
  Ref<Kernel> clone() const;

  const binary::Argument& argument(cl_uint index) const;
  void set_argument(cl_uint index, std::size_t size, const void* value);
  void set_shared_argument(cl_uint index, const void* pointer);
  /// The shared virtual memory that it reaches through stored pointers.
  void set_indirect(std::span<const void* const> pointers);

  /// Throws unless it is built for the device.
  const Executable::Entry& on(const Device& device) const;
  /// The device that a query is about, which need not be named if the program has only one.
  Device& asked_device(cl_device_id handle) const;
  /// Its own __local variables, and the __local arguments that have been set.
  std::uint64_t local_bytes(const Device& device) const;

  /// Fills in all of `launch` but its range, with a snapshot of the arguments.
  const Executable::Entry& prepare(schedule::Launch& launch, Device& device) const;

  const Retained<Program> program;
  /// As it is for one of the devices.
  const binary::Kernel& info;

 private:
  struct Setting {
    bool set = false;
    Ref<Buffer> buffer;
    const void* shared = nullptr;  // Memory is not kept for a kernel's sake, so it is looked up at each launch.
    std::size_t local_bytes = 0;
  };

  void check(cl_uint index, bool condition, cl_int code, const auto&... problem) const;
  void set_object(cl_uint index, cl_mem handle);
  void set_word(cl_uint index, std::uint64_t word);

  const Program::Executables executables_;
  std::vector<const Executable::Entry*> entries_;  // In the same order.
  std::vector<std::byte> block_;  // What follows the header. Memory objects and __local offsets are left to `prepare`.
  std::vector<Setting> settings_;
  std::vector<const void*> indirect_;
};

}  // namespace clq::runtime
