#include "clq/runtime/kernel.hpp"

#include <algorithm>
#include <cstring>

#include "backend/kernel_abi.hpp"
#include "clq/runtime/arguments.hpp"
#include "clq/runtime/image.hpp"
#include "clq/runtime/sampler.hpp"
#include "clq/runtime/shared_memory.hpp"

namespace clq::runtime {
namespace {

using binary::ArgumentKind;

std::size_t place_in_block(const binary::Argument& argument) { return argument.offset - sizeof(abi::LaunchHeader); }

const binary::Kernel& info_of(const Program::Executables& executables, std::string_view name) {
  for (const auto& executable : executables) {
    if (const Executable::Entry* entry = executable ? executable->find(name) : nullptr) return entry->info;
  }
  refuse(CL_INVALID_KERNEL_NAME, "the program has no kernel named ", name);
}

bool takes_the_same(const binary::Kernel& one, const binary::Kernel& other) {
  const auto outline = [](const binary::Argument& argument) {
    return std::tie(argument.kind, argument.offset, argument.size, argument.type_name);
  };
  return std::ranges::equal(one.arguments, other.arguments, {}, outline, outline);
}

}  // namespace

Kernel::Kernel(Program& its_program, Program::Executables executables, std::string_view name)
    : program(its_program),
      info(info_of(executables, name)),
      executables_(std::move(executables)),
      block_(info.block_size - sizeof(abi::LaunchHeader)),
      settings_(info.arguments.size()) {
  for (const auto& executable : executables_) {
    const Executable::Entry* const entry = entries_.emplace_back(executable ? executable->find(name) : nullptr);
    require(!executable || (entry != nullptr && takes_the_same(entry->info, info)), CL_INVALID_KERNEL_DEFINITION, name,
            " is not the same on all devices that the program is built for");
  }
}

Ref<Kernel> Kernel::clone() const {
  Ref<Kernel> copy = make_ref<Kernel>(*program.get(), executables_, info.name);
  copy->block_ = block_;
  copy->settings_ = settings_;
  copy->indirect_ = indirect_;
  return copy;
}

const binary::Argument& Kernel::argument(cl_uint index) const {
  require(index < info.arguments.size(), CL_INVALID_ARG_INDEX, "there is no argument ", index, ": ", info.name, " has ",
          info.arguments.size());
  return info.arguments[index];
}

void Kernel::check(cl_uint index, bool condition, cl_int code, const auto&... problem) const {
  require(condition, code, "argument ", index, " (", info.arguments[index].name, ") of ", info.name, " ", problem...);
}

void Kernel::set_word(cl_uint index, std::uint64_t word) {
  std::memcpy(block_.data() + place_in_block(info.arguments[index]), &word, sizeof word);
}

void Kernel::set_argument(cl_uint index, std::size_t size, const void* value) {
  const binary::Argument& wanted = argument(index);
  if (wanted.kind == ArgumentKind::local) {
    check(index, value == nullptr, CL_INVALID_ARG_VALUE, "is __local, so its value must be null");
    check(index, size != 0, CL_INVALID_ARG_SIZE, "is __local, so its size must not be 0");
    settings_[index].local_bytes = size;
  } else if (wanted.kind == ArgumentKind::value) {
    check(index, value != nullptr, CL_INVALID_ARG_VALUE, "needs a value");
    check(index, size == wanted.size, CL_INVALID_ARG_SIZE, "has ", wanted.size, " bytes, not ", size);
    std::memcpy(block_.data() + place_in_block(wanted), value, size);
  } else {
    void* handle = nullptr;
    check(index, size == sizeof handle, CL_INVALID_ARG_SIZE, "is a handle of ", sizeof handle, " bytes, not ", size);
    check(index, value != nullptr || !is_image(wanted.kind), CL_INVALID_ARG_VALUE, "needs a value");
    if (value != nullptr) std::memcpy(static_cast<void*>(&handle), value, size);
    if (wanted.kind == ArgumentKind::sampler) {
      const Sampler& sampler = Sampler::from(static_cast<cl_sampler>(handle));
      check(index, sampler.context == program->context, CL_INVALID_SAMPLER, "is from another context");
      set_word(index, sampler.argument());
    } else {
      set_object(index, static_cast<cl_mem>(handle));
    }
  }
  settings_[index].set = true;
}

void Kernel::set_object(cl_uint index, cl_mem handle) {
  const binary::Argument& wanted = info.arguments[index];
  Buffer* object = nullptr;
  if (is_image(wanted.kind)) {
    object = &Image::from(handle);
    const auto position = static_cast<cl_uint>(wanted.kind) - static_cast<cl_uint>(ArgumentKind::image2d);
    check(index, object->type == CL_MEM_OBJECT_IMAGE2D + position, CL_INVALID_MEM_OBJECT, "has type ", wanted.type_name,
          ", and is given another type of image");
    check(index, (object->flags & (wanted.may_write ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY)) == 0, CL_INVALID_ARG_VALUE,
          "is ", wanted.may_write ? "write_only" : "read_only", ", which the image's flags do not allow");
  } else if (handle != nullptr) {
    object = &Buffer::plain(handle);
  }
  check(index, object == nullptr || &object->context() == program->context, CL_INVALID_MEM_OBJECT,
        "is from another context");
  Setting& setting = settings_[index];
  if (setting.buffer != object) setting.buffer = object;
  setting.shared = nullptr;
  set_word(index, 0);
}

void Kernel::set_shared_argument(cl_uint index, const void* pointer) {
  check(index, is_pointer(argument(index).kind), CL_INVALID_ARG_VALUE, "is not a __global or __constant pointer");
  const void* within = pointer;
  if (pointer != nullptr && !SharedMemory::find(*program->context, pointer)) {
    within = static_cast<const std::byte*>(pointer) - 1;  // It may be the end of an array.
    check(index, SharedMemory::find(*program->context, within) != nullptr, CL_INVALID_ARG_VALUE, "is given ", pointer,
          ", which is not in shared virtual memory of this context");
  }
  settings_[index] = {.set = true, .shared = within};
  set_word(index, backend::address_of(pointer));
}

void Kernel::set_indirect(std::span<const void* const> pointers) {
  for (const void* pointer : pointers) {
    if (pointer != nullptr) SharedMemory::at(*program->context, pointer, CL_INVALID_VALUE);
  }
  indirect_.assign(pointers.begin(), pointers.end());
}

const Executable::Entry& Kernel::on(const Device& device) const {
  const Executable::Entry* const entry = entries_[program->context->index_of(device)];
  require(entry != nullptr, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built for ", device.info().name);
  return *entry;
}

Device& Kernel::asked_device(cl_device_id handle) const {
  require(handle != nullptr || program->devices.size() == 1, CL_INVALID_DEVICE,
          "the kernel has several devices, and none is named");
  Device& device = handle != nullptr ? program->context->device(handle) : *program->devices.front();
  require(entries_[program->context->index_of(device)] != nullptr, CL_INVALID_DEVICE,
          "the kernel is not built for the device");
  return device;
}

std::uint64_t Kernel::local_bytes(const Device& device) const {
  const binary::Kernel& built = on(device).info;
  LocalMemory local;
  for (std::size_t index = 0; index < settings_.size(); ++index) {
    if (settings_[index].local_bytes != 0) local.add(built.arguments[index], settings_[index].local_bytes);
  }
  return local.total_bytes(built);
}

const Executable::Entry& Kernel::prepare(schedule::Launch& launch, Device& device) const {
  const Executable::Entry& entry = on(device);
  launch.code = entry.code;
  launch.arguments.assign(block_.begin(), block_.end());
  LocalMemory local;
  for (cl_uint index = 0; index < settings_.size(); ++index) {
    const Setting& setting = settings_[index];
    const binary::Argument& wanted = entry.info.arguments[index];
    std::byte* const place = launch.arguments.data() + place_in_block(wanted);
    check(index, setting.set, CL_INVALID_KERNEL_ARGS, "is not set");
    if (setting.buffer) {
      Storage& storage = setting.buffer->storage(device);
      const schedule::Address address = storage.argument();
      std::memcpy(place, &address, sizeof address);
      launch.use(storage, wanted.may_read, wanted.may_write && !setting.buffer->is_shared());
    } else if (setting.shared != nullptr) {
      const Ref<SharedMemory> memory = SharedMemory::find(*program->context, setting.shared);
      check(index, memory != nullptr, CL_INVALID_KERNEL_ARGS, "points to shared virtual memory that has been freed");
      launch.use(*memory, wanted.may_read, wanted.may_write);
    } else if (setting.local_bytes != 0) {
      const std::uint32_t offset = local.add(wanted, setting.local_bytes);
      std::memcpy(place, &offset, sizeof offset);
    }
  }
  for (const void* pointer : indirect_) {
    const Ref<SharedMemory> memory = SharedMemory::find(*program->context, pointer);
    if (memory) launch.use(*memory, true, !memory->is_read_only);
  }
  local.check(entry.info, device.info());
  launch.local_bytes = local.dynamic_bytes();
  return entry;
}

}  // namespace clq::runtime
