// Other optional features of OpenCL 3.0 that are absent. Each call gives the code that the specification has for that.

#include "clq/api/absent.hpp"

using namespace clq::api;

namespace {

constexpr const char* svm = "shared virtual memory";

}  // namespace

void* clSVMAlloc(cl_context context, cl_svm_mem_flags, size_t, cl_uint) {
  return nothing(nullptr, absent<Context>(context, svm));
}

void clSVMFree(cl_context context, void*) { absent<Context>(context, svm); }

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint, void**,
                        void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*), void*, cl_uint, const cl_event*,
                        cl_event*) {
  return absent<Queue>(queue, svm);
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool, void*, const void*, size_t, cl_uint, const cl_event*,
                          cl_event*) {
  return absent<Queue>(queue, svm);
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void*, const void*, size_t, size_t, cl_uint, const cl_event*,
                           cl_event*) {
  return absent<Queue>(queue, svm);
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool, cl_map_flags, void*, size_t, cl_uint, const cl_event*,
                       cl_event*) {
  return absent<Queue>(queue, svm);
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void*, cl_uint, const cl_event*, cl_event*) {
  return absent<Queue>(queue, svm);
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint, const void**, const size_t*, cl_mem_migration_flags,
                              cl_uint, const cl_event*, cl_event*) {
  return absent<Queue>(queue, svm);
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint, const void*) { return absent<Kernel>(kernel, svm); }

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info, size_t, const void*) {
  return absent<Kernel>(kernel, svm);
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags, cl_uint, cl_uint, const cl_pipe_properties*, cl_int* error) {
  return nothing(error, absent<Context>(context, "pipes"));
}

cl_int clGetPipeInfo(cl_mem memory, cl_pipe_info, size_t, void*, size_t*) {
  return absent<Buffer>(memory, "pipes", CL_INVALID_MEM_OBJECT);
}

cl_program clCreateProgramWithIL(cl_context context, const void*, size_t, cl_int* error) {
  return nothing(error, absent<Context>(context, "intermediate languages"));
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint, size_t, const void*) {
  return absent<Program>(program, "intermediate languages");
}

cl_int clSetProgramReleaseCallback(cl_program program, void(CL_CALLBACK*)(cl_program, void*), void*) {
  return absent<Program>(program, "program-scope destructors");
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint, const cl_device_id*, const char*,
                                             cl_int* error) {
  return nothing(error, absent<Context>(context, "built-in kernels", CL_INVALID_VALUE));
}

cl_int clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id, cl_command_queue) {
  return absent<Context>(context, "device queues");
}

cl_int clSetCommandQueueProperty(cl_command_queue queue, cl_command_queue_properties, cl_bool,
                                 cl_command_queue_properties*) {
  return absent<Queue>(queue, "changing a queue's properties");
}

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property*, cl_uint, cl_device_id*, cl_uint*) {
  return absent<Device>(device, "sub-devices", CL_INVALID_VALUE);
}

cl_int clCreateSubDevicesEXT(cl_device_id device, const cl_device_partition_property_ext*, cl_uint, cl_device_id*,
                             cl_uint*) {
  return absent<Device>(device, "sub-devices", CL_INVALID_VALUE);
}

cl_int clRetainDeviceEXT(cl_device_id device) { return clRetainDevice(device); }

cl_int clReleaseDeviceEXT(cl_device_id device) { return clReleaseDevice(device); }
