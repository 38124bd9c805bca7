#include "clq/runtime/task.hpp"

#include <span>

#include "backend/interop.hpp"
#include "clq/runtime/buffer.hpp"
#include "clq/schedule/failure.hpp"
#include "clq/schedule/workers.hpp"

namespace clq::runtime {

Task::~Task() {
  if (destroy_ != nullptr)
    schedule::run_program_code([destroy = destroy_, data = data_, token = token_] { destroy(data); });
}

void Task::declare(const cl_task_clq& given, Context& context, Device& device) {
  require(run_ != nullptr, CL_INVALID_VALUE, "the task has no function to run");
  require(given.accesses != nullptr || given.access_count == 0, CL_INVALID_VALUE, "the task's accesses are null");
  interop_ = on_stream_ ? &device.interop() : device.backend().interop();
  auto declared = std::make_shared<schedule::Declaration>();
  if (given.name != nullptr) declared->name = given.name;
  for (const cl_access_clq& access : std::span(given.accesses, given.access_count)) {
    schedule::Address begin = backend::address_of(access.host);
    std::size_t size = access.size;
    if (access.buffer != nullptr) {
      Storage& storage = Buffer::plain(access.buffer).storage();
      require(&storage.context() == &context, CL_INVALID_CONTEXT, "the task names a buffer of another context");
      declared->buffers.emplace_back(&storage);
      begin = storage.address;
      size = storage.size;
    }
    declared->accesses.push_back({begin, begin + size, access.buffer == nullptr, access.writes != CL_FALSE});
  }
  declared_ = std::move(declared);
}

schedule::Operation Task::operation(schedule::Variables values) const {
  auto body = [self = shared_from_this(), values = std::move(values)](void* stream = nullptr) {
    self->run(values, stream);
  };
  if (on_stream_) return schedule::StreamWork{std::move(body), declared_};
  return schedule::HostTask{std::move(body), declared_};
}

void Task::run(const schedule::Variables& values, void* stream) const {
  std::vector<const void*> pointers;
  for (const auto& value : values) pointers.push_back(value->bytes.data());
  if (interop_ != nullptr) interop_->make_current();
  const cl_int status = run_(data_, pointers.data(), static_cast<CUstream_st*>(stream));
  if (status < 0) throw schedule::Failure::Status{status};
}

}  // namespace clq::runtime
