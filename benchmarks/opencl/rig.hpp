#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "benchmarks/common/shapes.hpp"
#include "benchmarks/common/suite.hpp"
#include "benchmarks/common/timing.hpp"
#include "benchmarks/opencl/owned.hpp"

namespace bench {

using Context = Owned<cl_context, clReleaseContext>;
using Queue = Owned<cl_command_queue, clReleaseCommandQueue>;
using Buffer = Owned<cl_mem, clReleaseMemObject>;
using Program = Owned<cl_program, clReleaseProgram>;
using Kernel = Owned<cl_kernel, clReleaseKernel>;
using Event = Owned<cl_event, clReleaseEvent>;

enum class Order { in_order, out_of_order };

/// Throws unless the call succeeded.
void check(cl_int status, const char* call);

inline void flush(const Queue& queue) { check(clFlush(queue.get()), "clFlush"); }
inline void finish(const Queue& queue) { check(clFinish(queue.get()), "clFinish"); }
void wait(const Event& event);
Kernel kernel_of(const Program& program, const char* name);

template <class Value>
void set_argument(const Kernel& kernel, cl_uint index, const Value& value) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle.
  check(clSetKernelArg(kernel.get(), index, sizeof(Value), &value), "clSetKernelArg");
}

/// The device under test, with a context and the benchmarks' kernels. Used by the main thread alone.
class Rig {
 public:
  explicit Rig(const Options& options);

  /// Prints which platform, device and driver this is.
  void describe() const;
  Queue queue(Order order) const;
  Buffer buffer(std::size_t bytes, cl_mem_flags flags = CL_MEM_READ_WRITE) const;
  /// A square or a cube, with a copy of `pixels` unless that is null.
  Buffer image(cl_mem_object_type type, const cl_image_format& format, std::size_t side, void* pixels) const;
  Event user_event() const;
  cl_uint compute_units() const;
  /// The benchmarks' kernels and some more. Any thread may call this.
  Program build(const std::string& more_source) const;
  Kernel kernel(const char* name) const { return kernel_of(program_, name); }
  /// A copy of the node kernel under a name not used before, so that no batch of it can have been seen.
  Kernel unseen_kernel();

  /// Calibrates the node's loop when first called.
  const Pace& pace();
  /// The full size, or the one for a smoke test.
  template <class Size>
  Size size(Size full, Size quick) const {
    return sample.quick ? quick : full;
  }

  const Sampler sample;

 private:
  cl_platform_id platform_;
  cl_device_id device_ = nullptr;
  Context context_;
  Program program_;
  Program copies_;
  unsigned copies_used_ = 0;
  std::optional<Pace> pace_;
};

/// A queue, cells on the device and the node kernel, with a model of what the cells should hold.
class Cells {
 public:
  Cells(const Rig& rig, Order order, std::size_t count, Kernel node = nullptr);
  ~Cells();

  /// Sets the kernel's arguments, with a salt that it has not had before.
  void prepare(const Operands& operands, unsigned steps);
  /// Enqueues the kernel as last prepared.
  void enqueue(std::span<const cl_event> after = {}, cl_event* event = nullptr);
  void launch(const Operands& operands, unsigned steps = 0);
  Event launch_after(std::span<const cl_event> after, const Operands& operands, unsigned steps = 0);
  /// Launches one node and finishes the queue; returns the seconds that took.
  double round_trip(unsigned steps);
  /// Finishes the queue, and throws unless the device agrees with the model.
  void verify();

  const Queue queue;
  const Buffer buffer;
  Model model;

 private:
  Kernel kernel_;
  Operands operands_{};
  unsigned salt_ = 0;
};

/// A node that updates one cell from itself.
constexpr Operands in_place(unsigned cell) { return {cell, cell, 0, 0}; }

void add_graphs(Suite& suite, Rig& rig);
void add_loops(Suite& suite, Rig& rig);
void add_transfers(Suite& suite, Rig& rig);
void add_round_trips(Suite& suite, Rig& rig);
void add_waiting(Suite& suite, Rig& rig);
void add_compute(Suite& suite, Rig& rig);
void add_images(Suite& suite, Rig& rig);
void add_gemm(Suite& suite, Rig& rig);
void add_builds(Suite& suite, Rig& rig);

}  // namespace bench
