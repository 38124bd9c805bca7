#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernel.hpp"
#include "queue.hpp"

namespace clq {

/// Built OpenCL C kernels.
class Program : public detail::Handle<cl_program> {
 public:
  Program() = default;
  explicit Program(cl_program program) : Handle(program) {}

  /// If the build fails, the Error holds its log.
  Program(const Queue& queue, const std::string& source, const std::string& options = "") {
    const char* text = source.c_str();
    const std::size_t size = source.size();
    build(detail::create(clCreateProgramWithSource, queue.context(), 1U, &text, &size), options);
  }

  /// From what `binary` gave. This needs no compiler.
  static Program from_binary(const Queue& queue, std::string_view binary) {
    cl_device_id device = queue.device().get();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t size = binary.size();
    Program program;
    program.build(detail::create(clCreateProgramWithBinary, queue.context(), 1U, &device, &size, &bytes, nullptr), "");
    return program;
  }

  Kernel kernel(const std::string& name) const {
    return Kernel(detail::create(clCreateKernel, get(), name.c_str()).get());
  }

  /// For the first of its devices.
  std::string binary() const {
    std::vector<char*> places(device_count());
    std::string bytes(of_first_device<std::size_t>(CL_PROGRAM_BINARY_SIZES), '\0');
    places.front() = bytes.data();
    detail::check(clGetProgramInfo(get(), CL_PROGRAM_BINARIES, places.size() * sizeof(char*), places.data(), nullptr));
    return bytes;
  }

  /// The compiler's warnings.
  std::string log() const {
    auto* const device = of_first_device<cl_device_id>(CL_PROGRAM_DEVICES);
    return detail::text(clGetProgramBuildInfo, get(), device, CL_PROGRAM_BUILD_LOG);
  }

 private:
  cl_uint device_count() const { return detail::info<cl_uint>(clGetProgramInfo, get(), CL_PROGRAM_NUM_DEVICES); }

  template <class T>
  T of_first_device(cl_program_info name) const {
    std::vector<T> all(device_count());
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle
    detail::check(clGetProgramInfo(get(), name, all.size() * sizeof(T), static_cast<void*>(all.data()), nullptr));
    return all.front();
  }

  void build(Handle made, const std::string& options) {
    detail::check(clBuildProgram(made.get(), 0, nullptr, options.c_str(), nullptr, nullptr));
    Handle::operator=(std::move(made));
  }
};

/// CUDA kernels that are loaded at run time.
class CudaModule : public detail::Handle<cl_cuda_module_clq> {
 public:
  CudaModule() = default;
  explicit CudaModule(cl_cuda_module_clq module) : Handle(module) {}

  /// From the bytes of PTX, a cubin or a fatbin.
  static CudaModule load(const Queue& queue, std::string_view image) {
    return CudaModule(detail::create(clCreateCudaModuleCLQ, queue.device().get(), image.data(), image.size()).get());
  }

  /// From CUDA C++, with NVRTC's options. If that fails, the Error holds its log.
  static CudaModule compile(const Queue& queue, const std::string& source,
                            const std::vector<std::string>& options = {}) {
    std::vector<const char*> words;
    words.reserve(options.size());
    for (const std::string& option : options) words.push_back(option.c_str());
    return CudaModule(detail::create(clCompileCudaModuleCLQ, queue.device().get(), source.c_str(),
                                     static_cast<cl_uint>(words.size()), words.data())
                          .get());
  }

  /// By its C++ name, such as "scale<float>", or by its symbol.
  CudaKernel kernel(const std::string& name) const {
    return CudaKernel(detail::create(clCreateCudaKernelCLQ, get(), name.c_str()).get());
  }
};

}  // namespace clq
