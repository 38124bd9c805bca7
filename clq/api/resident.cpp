#include "clq/runtime/resident.hpp"

#include <clq/resident.h>

#include "clq/api/enqueue.hpp"
#include "clq/api/launch.hpp"

using namespace clq::api;
using namespace clq::schedule;

namespace {

/// Process exit, like cudaFree, may wait for an idle kernel.
constexpr cl_ulong longest_idle_time = 1'000'000'000;

Launch resident_launch(Context& context, const cl_launch_clq* description) {
  Launch launch;
  Unsettled unsettled;
  const clq::binary::Kernel& kernel =
      prepare_launch(launch, unsettled, description, context, context.only("a resident kernel"), 1);
  const clq::binary::Argument& box = kernel.arguments.front();
  require(launch.code->foreign ? box.size == sizeof(Address) : box.kind == clq::binary::ArgumentKind::global,
          CL_INVALID_KERNEL_ARGS, "the first parameter of ", kernel.name, " must point to a global clq_box");
  require(unsettled.params.empty(), CL_INVALID_ARG_VALUE, "a resident kernel takes no params: send it a message");
  require(!kernel.prints, CL_INVALID_KERNEL, "a resident kernel cannot call printf");
  require(launch.range.items() != 0, CL_INVALID_GLOBAL_WORK_SIZE, "a resident kernel needs at least one work-item");
  return launch;
}

}  // namespace

cl_resident_clq clCreateResidentCLQ(cl_context context, const cl_launch_clq* launch, size_t state_size,
                                    cl_ulong idle_time, cl_int* error) {
  return guarded(error, [&] {
    Context& ours = Context::from(context);
    require(idle_time <= longest_idle_time, CL_INVALID_VALUE, "an idle time of ", idle_time, " ns is over a second");
    require(state_size <= ours.max_allocation(), CL_INVALID_BUFFER_SIZE, "a state block of ", state_size,
            " bytes exceeds the device's ", ours.max_allocation());
    return clq::make_ref<Resident>(ours, resident_launch(ours, launch), state_size, clq::Duration(idle_time))->retain();
  });
}

cl_int clGetResidentLimitCLQ(cl_context context, const cl_launch_clq* launch, size_t* groups) {
  return guarded([&] {
    Context& ours = Context::from(context);
    required(groups, "the place for the answer") = Resident::limit(ours.first(), resident_launch(ours, launch));
  });
}

cl_int clEnqueueResidentCLQ(cl_command_queue queue, cl_resident_clq resident, cl_uint action, cl_ulong message,
                            cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  static_assert(static_cast<int>(Letter::Kind::stop) == CL_RESIDENT_STOP_CLQ);
  return enqueue(queue, CL_COMMAND_RESIDENT_CLQ, {wait_count, wait_list, event}, [&](Enqueue& call) {
    Resident& ours = Resident::from(resident);
    require(ours.context == call.queue().context, CL_INVALID_CONTEXT, "the resident kernel is from another context");
    require(action <= CL_RESIDENT_STOP_CLQ, CL_INVALID_VALUE, action, " is not an action");
    call.submit_as(ours.letter(static_cast<Letter::Kind>(action), message));
  });
}

cl_int clGetReplyCLQ(cl_event event, cl_ulong* reply) {
  return guarded([&] {
    const Event& ours = Event::from(event);
    require(ours.type == CL_COMMAND_RESIDENT_CLQ, CL_INVALID_EVENT, "the event is not of a message");
    require(ours.status() == Status::complete, CL_INVALID_OPERATION, "the message has not been answered");
    required(reply, "the place for the reply") = ours.reply;
  });
}

cl_mem clCreateStopFlagCLQ(cl_context context, cl_int* error) {
  return guarded(error, [&] {
    Context& ours = Context::from(context);
    std::unique_ptr<clq::backend::Allocation> memory = ours.first().backend().allocate_pinned(sizeof(clq_stop_flag));
    const Address address = memory->address;
    new (clq::backend::pointer_to(address)) clq_stop_flag{};
    const auto storage =
        clq::make_ref<Storage>(ours, Storage::Reachable{address, sizeof(clq_stop_flag), std::move(memory)});
    storage->is_flag = true;
    return clq::make_ref<Buffer>(storage, Buffer::Description{CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS})->retain();
  });
}

cl_int clSetStopFlagCLQ(cl_mem flag, cl_bool stop) {
  return guarded([&] {
    const Storage& storage = Buffer::from(flag).storage();
    require(storage.is_flag, CL_INVALID_MEM_OBJECT, "the buffer is not a stop flag");
    std::atomic_ref(reinterpret_cast<clq_stop_flag*>(storage.address)->stop) = stop != CL_FALSE ? 1 : 0;
  });
}
