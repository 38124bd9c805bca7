// Other optional features of OpenCL 3.0 that are absent. Each call gives the code that the specification has for that.

#include "clq/api/absent.hpp"

using namespace clq::api;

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
