#include "clq/runtime/queue.hpp"

#include "clq/api/entry.hpp"

using namespace clq::api;

namespace {

constexpr cl_command_queue_properties on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;

cl_command_queue create_queue(Context& context, Device& device, cl_command_queue_properties properties,
                              std::vector<cl_queue_properties> list, bool high_priority = false) {
  require((properties & ~(Queue::supported | on_device)) == 0, CL_INVALID_VALUE, Hex{properties},
          " has bits that are not queue properties");
  if ((properties & on_device) != 0) {
    constexpr cl_command_queue_properties needed = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    refuse((properties & needed) == needed ? CL_INVALID_QUEUE_PROPERTIES : CL_INVALID_VALUE,
           "clq has no device queues");
  }
  return clq::make_ref<Queue>(context, device, properties, std::move(list), high_priority)->retain();
}

}  // namespace

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                      cl_int* error) {
  return guarded(error, [&] {
    Context& ours = Context::from(context);
    return create_queue(ours, ours.device(device), properties, {});
  });
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties* properties, cl_int* error) {
  return guarded(error, [&] {
    Context& ours = Context::from(context);
    Device& chosen = ours.device(device);
    std::vector<cl_queue_properties> list = copy_properties(properties, CL_INVALID_VALUE);
    cl_command_queue_properties bits = 0;
    cl_queue_properties priority = CL_QUEUE_PRIORITY_MED_KHR;
    bool sized = false;
    for (std::size_t i = 0; i + 1 < list.size(); i += 2) {
      if (list[i] == CL_QUEUE_PROPERTIES) {
        bits = list[i + 1];
      } else if (list[i] == CL_QUEUE_PRIORITY_KHR) {
        priority = list[i + 1];
      } else {
        require(list[i] == CL_QUEUE_SIZE, CL_INVALID_VALUE, Hex{list[i]}, " is not a queue property");
        sized = true;
      }
    }
    require(!sized || (bits & CL_QUEUE_ON_DEVICE) != 0, CL_INVALID_VALUE, "CL_QUEUE_SIZE is for device queues");
    // CUDA has nothing below its default, so low is the same as medium.
    const bool high = priority == CL_QUEUE_PRIORITY_HIGH_KHR;
    require(high || priority == CL_QUEUE_PRIORITY_MED_KHR || priority == CL_QUEUE_PRIORITY_LOW_KHR, CL_INVALID_VALUE,
            Hex{priority}, " is not a priority");
    return create_queue(ours, chosen, bits, std::move(list), high);
  });
}

cl_command_queue clCreateCommandQueueWithPropertiesKHR(cl_context context, cl_device_id device,
                                                       const cl_queue_properties_khr* properties, cl_int* error) {
  return clCreateCommandQueueWithProperties(context, device, properties, error);
}

cl_int clRetainCommandQueue(cl_command_queue queue) {
  return guarded([&] { Queue::from(queue).retain(); });
}

cl_int clReleaseCommandQueue(cl_command_queue queue) {
  return guarded([&] { Queue::from(queue).release(); });
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t size, void* value,
                             size_t* size_ret) {
  return guarded([&] {
    const Queue& ours = Queue::from(queue);
    require(name != CL_QUEUE_SIZE, CL_INVALID_COMMAND_QUEUE, "only a device queue has a size");
    Reply{size, value, size_ret}.choose(name, {
                                                  {CL_QUEUE_CONTEXT, ours.context->handle()},
                                                  {CL_QUEUE_DEVICE, ours.device.handle()},
                                                  {CL_QUEUE_REFERENCE_COUNT, ours.references()},
                                                  {CL_QUEUE_PROPERTIES, ours.properties},
                                                  {CL_QUEUE_PROPERTIES_ARRAY, ours.property_list},
                                                  {CL_QUEUE_DEVICE_DEFAULT, cl_command_queue{}},
                                              });
  });
}

cl_int clFlush(cl_command_queue queue) {
  return guarded([&] { Queue::from(queue).flush(); });
}

cl_int clFinish(cl_command_queue queue) {
  return guarded([&] { Queue::from(queue).finish(); });
}
