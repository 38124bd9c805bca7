#include "clq/runtime/storage.hpp"

#include "clq/inspect/inspector.hpp"

namespace clq::runtime {

Storage::Storage(Context& context, cl_mem_flags flags, std::size_t bytes, void* host, const abi::Image* shape)
    : context_(&context), is_own_mirror_(would_be_own_mirror(context)) {
  const auto allocate = [bytes, image = shape != nullptr ? std::optional(*shape) : std::nullopt](Device& device) {
    return image ? device.allocate_image(*image) : device.allocate(padded(bytes));
  };
  size = bytes;
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) mirror_ = static_cast<std::byte*>(host);
  if (context.has_several()) {
    replicas_ = std::make_shared<Replicas>(context, bytes, allocate);
  } else {
    // Programs that see a CPU skip their transfers, so there the buffer must be the program's own memory.
    if (mirror_ == nullptr || !is_own_mirror_) allocation_ = allocate(context.first());
    address = allocation_ ? allocation_->address : backend::address_of(host);
  }
  if (is_own_mirror_) {
    mirror_ = backend::pointer_to(address);
  } else if ((flags & CL_MEM_ALLOC_HOST_PTR) != 0) {
    pinned_mirror_ = context.first().backend().allocate_pinned(bytes);
    mirror_ = backend::pointer_to(pinned_mirror_->address);
  }
  if (inspect::Inspector* inspector = context.inspector()) inspector->created(*this, true);
}

Storage::Storage(Ref<Storage> parent, std::size_t origin, std::size_t bytes)
    : context_(parent->context_),
      parent_(std::move(parent)),
      replicas_(parent_->replicas_),
      device_(parent_->device_),
      is_own_mirror_(parent_->is_own_mirror_) {
  address = parent_->address + origin;
  base = parent_->base;
  size = bytes;
  memo = parent_->memo;
}

Storage::Storage(Context& context, Reachable memory)
    : context_(&context), is_own_mirror_(memory.is_coherent || context.first().info().is_host) {
  const bool is_ours = memory.owned != nullptr;
  (memory.is_shadowed ? allocation_ : pinned_mirror_) = std::move(memory.owned);
  address = memory.at;
  size = memory.bytes;
  if (is_own_mirror_ || memory.is_shadowed) mirror_ = backend::pointer_to(address);
  if (inspect::Inspector* inspector = context.inspector()) inspector->created(*this, is_ours);
}

Storage::~Storage() {
  replicas_.reset();
  if (allocation_) context_->first().free(std::move(allocation_), size, released_);
  context_->first().discard(std::move(pinned_mirror_), size);
  destructor_callbacks.run(std::pair(parent_, context_));
}

Ref<Storage> Storage::on(Device& device) {
  if (!replicas_) return this;
  Ref<Storage> view = make_ref<Storage>(this, 0, size);
  view->device_ = context_->index_of(device);
  view->base = replicas_->address_on(view->device_);
  view->address += view->base;
  return view;
}

schedule::Claim Storage::from_first_byte(schedule::Claim wanted) const {
  wanted.begin -= base;
  wanted.end -= base;
  return wanted;
}

bool Storage::try_claim(const schedule::Claim& wanted) {
  return !replicas_ || replicas_->try_claim(device_, from_first_byte(wanted));
}

void Storage::claim(const schedule::Claim& wanted) {
  if (replicas_) replicas_->claim(device_, from_first_byte(wanted));
}

std::byte* Storage::mirror() {
  if (parent_) return parent_->mirror() + ((address - base) - (parent_->address - parent_->base));
  std::call_once(mirrored_, [this] {
    if (mirror_ != nullptr) return;
    // Not pinned, since a map must make no driver call; and pages that are never mapped cost nothing.
    plain_mirror_.reset(new std::byte[size + Device::base_alignment]);
    mirror_ = plain_mirror_.get() + -backend::address_of(plain_mirror_.get()) % Device::base_alignment;
  });
  return mirror_;
}

void Storage::note_released() {
  if (allocation_ && !std::exchange(released_, true)) context_->first().note_released();
  if (replicas_ && !parent_) replicas_->note_released();
}

}  // namespace clq::runtime
