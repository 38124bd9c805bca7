#include "clq/runtime/param.hpp"

#include <cstring>
#include <mutex>

#include "clq/runtime/buffer.hpp"

namespace clq::runtime {

Param::Param(const cl_arg_clq& first)
    : kind(first.kind), size(is_buffer(kind) ? sizeof(schedule::Address) : first.size) {
  require(kind < CL_ARG_LOCAL_CLQ, CL_INVALID_VALUE, "a param is a value or a buffer, and kind ", kind, " is neither");
  set(first);
}

void Param::set(const cl_arg_clq& next) {
  require(next.kind == kind, CL_INVALID_VALUE, "the param is of kind ", kind, ", not ", next.kind);
  auto made = std::make_shared<schedule::Variable>();
  schedule::Address address = 0;
  const auto* bytes = reinterpret_cast<const std::byte*>(&address);
  if (!is_buffer(kind)) {
    require(next.value != nullptr && size != 0, CL_INVALID_ARG_VALUE, "the param needs a value");
    require(next.size == size, CL_INVALID_ARG_SIZE, "the param has ", size, " bytes, not ", next.size);
    bytes = static_cast<const std::byte*>(next.value);
  } else if (next.value != nullptr) {
    made->memory = &Buffer::plain(static_cast<cl_mem>(const_cast<void*>(next.value))).storage();
    address = made->memory->address;
  }
  made->bytes.assign(bytes, bytes + size);

  std::shared_ptr<const schedule::Variable> other = std::move(made);  // The old value outlives the lock.
  const std::lock_guard guard(lock_);
  value_.swap(other);
}

std::shared_ptr<const schedule::Variable> Param::value(const Context& context, Device& device) const {
  std::unique_lock guard(lock_);
  std::shared_ptr<const schedule::Variable> now = value_;
  guard.unlock();
  if (!now->memory) return now;
  auto& storage = static_cast<Storage&>(*now->memory);
  require(&storage.context() == &context, CL_INVALID_MEM_OBJECT, "a param holds a buffer of another context");
  if (!storage.is_replicated()) return now;
  auto here = std::make_shared<schedule::Variable>(schedule::Variable{now->bytes, storage.on(device)});
  std::memcpy(here->bytes.data(), &here->memory->address, size);
  return here;
}

}  // namespace clq::runtime
