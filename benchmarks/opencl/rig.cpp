#include "benchmarks/opencl/rig.hpp"

#include <array>
#include <stdexcept>
#include <utility>

#include "kernel_source.hpp"

namespace bench {
namespace {

template <class Query, class... Keys>
std::string text_of(Query query, Keys... keys) {
  std::size_t size = 0;
  check(query(keys..., 0, nullptr, &size), "clGet*Info");
  std::vector<char> text(size + 1);
  check(query(keys..., size, text.data(), nullptr), "clGet*Info");
  return text.data();
}

cl_platform_id find_platform(const std::string& wanted) {
  std::array<cl_platform_id, 32> platforms{};
  cl_uint count = 0;
  check(clGetPlatformIDs(platforms.size(), platforms.data(), &count), "clGetPlatformIDs");
  std::string seen;
  for (cl_uint i = 0; i < count && i < platforms.size(); ++i) {
    const std::string name = text_of(clGetPlatformInfo, platforms[i], CL_PLATFORM_NAME);
    if (name.find(wanted) != std::string::npos) return platforms[i];
    seen += " '" + name + "'";
  }
  throw std::runtime_error("no platform's name contains '" + wanted + "'; found" + seen);
}

template <class Result, class Create, class... Arguments>
Result create(const char* call, Create function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Result result(function(arguments..., &status));
  check(status, call);
  return result;
}

}  // namespace

void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw std::runtime_error(std::string(call) + " returned " + std::to_string(status));
}

void wait(const Event& event) {
  cl_event handle = event.get();
  check(clWaitForEvents(1, &handle), "clWaitForEvents");
}

Kernel kernel_of(const Program& program, const char* name) {
  return create<Kernel>("clCreateKernel", clCreateKernel, program.get(), name);
}

Rig::Rig(const Options& options) : sample{options.quick}, platform_(find_platform(options.platform)) {
  check(clGetDeviceIDs(platform_, CL_DEVICE_TYPE_ALL, 1, &device_, nullptr), "clGetDeviceIDs");
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform_),
                                              0};
  context_ = create<Context>("clCreateContext", clCreateContext, properties, 1, &device_, nullptr, nullptr);
  program_ = build("");
}

void Rig::describe() const {
  note("platform", text_of(clGetPlatformInfo, platform_, CL_PLATFORM_NAME));
  note("device", text_of(clGetDeviceInfo, device_, CL_DEVICE_NAME));
  note("driver", text_of(clGetDeviceInfo, device_, CL_DRIVER_VERSION));
}

Queue Rig::queue(Order order) const {
  const cl_command_queue_properties properties =
      order == Order::out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0;
  return create<Queue>("clCreateCommandQueue", clCreateCommandQueue, context_.get(), device_, properties);
}

Buffer Rig::buffer(std::size_t bytes, cl_mem_flags flags) const {
  return create<Buffer>("clCreateBuffer", clCreateBuffer, context_.get(), flags, bytes, nullptr);
}

Buffer Rig::image(cl_mem_object_type type, const cl_image_format& format, std::size_t side, void* pixels) const {
  const cl_image_desc descriptor{type, side, side, side};
  const cl_mem_flags flags = pixels != nullptr ? CL_MEM_COPY_HOST_PTR : 0;
  cl_int status = CL_SUCCESS;
  Buffer made(clCreateImage(context_.get(), flags, &format, &descriptor, pixels, &status));
  check(status, "clCreateImage");
  return made;
}

Event Rig::user_event() const { return create<Event>("clCreateUserEvent", clCreateUserEvent, context_.get()); }

cl_uint Rig::compute_units() const {
  cl_uint count = 0;
  check(clGetDeviceInfo(device_, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof count, &count, nullptr), "clGetDeviceInfo");
  return count;
}

Kernel Rig::unseen_kernel() {
  const unsigned batch = size(40U, 8U);
  const auto name = [](unsigned copy) { return "node" + std::to_string(copy); };
  if (copies_used_ % batch == 0) {
    std::string source;
    for (unsigned i = 0; i < batch; ++i) source += "NODE_KERNEL(" + name(copies_used_ + i) + ")\n";
    copies_ = build(source);
  }
  return kernel_of(copies_, name(copies_used_++).c_str());
}

const Pace& Rig::pace() {
  if (pace_) return *pace_;
  Cells cells(*this, Order::in_order, 2);
  const Pace pace(sample, [&](unsigned steps) { return cells.round_trip(steps); });
  cells.verify();
  return pace_.emplace(pace);
}

Program Rig::build(const std::string& more_source) const {
  const std::string source = kernel_source + more_source;
  const char* text = source.c_str();
  auto program =
      create<Program>("clCreateProgramWithSource", clCreateProgramWithSource, context_.get(), 1, &text, nullptr);
  if (clBuildProgram(program.get(), 1, &device_, "", nullptr, nullptr) == CL_SUCCESS) return program;
  throw std::runtime_error("the kernels do not build: " +
                           text_of(clGetProgramBuildInfo, program.get(), device_, CL_PROGRAM_BUILD_LOG));
}

Cells::Cells(const Rig& rig, Order order, std::size_t count, Kernel node)
    : queue(rig.queue(order)),
      buffer(rig.buffer(count * sizeof(unsigned))),
      model(count),
      kernel_(node ? std::move(node) : rig.kernel("node")) {
  check(clEnqueueWriteBuffer(queue.get(), buffer.get(), CL_TRUE, 0, count * sizeof(unsigned), model.cells().data(), 0,
                             nullptr, nullptr),
        "clEnqueueWriteBuffer");
  finish(queue);
  set_argument(kernel_, 0, buffer.get());
}

// A measurement that fails must not leave work behind to disturb the next.
Cells::~Cells() { clFinish(queue.get()); }

void Cells::prepare(const Operands& operands, unsigned steps) {
  operands_ = operands;
  set_argument(kernel_, 1, cl_uint4{{operands[0], operands[1], operands[2], operands[3]}});
  set_argument(kernel_, 2, ++salt_);
  set_argument(kernel_, 3, steps);
}

void Cells::enqueue(std::span<const cl_event> after, cl_event* event) {
  const std::size_t warp = 32;
  check(clEnqueueNDRangeKernel(queue.get(), kernel_.get(), 1, nullptr, &warp, &warp, static_cast<cl_uint>(after.size()),
                               after.empty() ? nullptr : after.data(), event),
        "clEnqueueNDRangeKernel");
  model.apply(operands_, salt_);
}

void Cells::launch(const Operands& operands, unsigned steps) {
  prepare(operands, steps);
  enqueue();
}

Event Cells::launch_after(std::span<const cl_event> after, const Operands& operands, unsigned steps) {
  prepare(operands, steps);
  cl_event event = nullptr;
  enqueue(after, &event);
  return Event(event);
}

double Cells::round_trip(unsigned steps) {
  return seconds_of([&] {
    launch(in_place(1), steps);
    finish(queue);
  });
}

void Cells::verify() {
  finish(queue);
  std::vector<unsigned> actual(model.cells().size());
  check(clEnqueueReadBuffer(queue.get(), buffer.get(), CL_TRUE, 0, actual.size() * sizeof(unsigned), actual.data(), 0,
                            nullptr, nullptr),
        "clEnqueueReadBuffer");
  model.check(actual);
}

}  // namespace bench
