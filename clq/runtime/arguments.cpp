#include "clq/runtime/arguments.hpp"

#include <algorithm>
#include <cstring>

#include "backend/kernel_abi.hpp"
#include "clq/runtime/buffer.hpp"

namespace clq::runtime {
namespace {

using binary::ArgumentKind;

/// Far above any device's local memory, and low enough that a sum of them cannot overflow.
constexpr std::size_t absurd_local_bytes = std::size_t{1} << 48;

std::uint64_t round_up(std::uint64_t value, std::uint64_t step) { return (value + step - 1) / step * step; }

/// Whether a number of this kind is not of this type for sure. A type's name may be any typedef's.
bool is_mistyped(cl_uint kind, std::string_view type) {
  constexpr std::string_view integers[] = {"int", "uint", "long", "ulong"};
  if (kind == CL_ARG_INTEGER_CLQ) return type == "float" || type == "double";
  return kind == CL_ARG_FLOAT_CLQ && std::ranges::count(integers, type) != 0;
}

/// One parameter, and what is wrong with its argument.
struct Checker {
  const binary::Kernel& kernel;
  std::size_t index;
  bool foreign;

  void operator()(bool condition, cl_int code, const auto&... problem) const {
    if (condition) return;
    const std::string& name = kernel.arguments[index].name;
    refuse(code, "argument ", index, name.empty() ? "" : " (" + name + ")", " of ", kernel.name, " ", problem...);
  }

  void fits(cl_uint kind, std::size_t size) const {
    const binary::Argument& wanted = kernel.arguments[index];
    const Checker& check = *this;
    check(kind <= CL_ARG_LOCAL_CLQ, CL_INVALID_ARG_VALUE, "is given as kind ", kind, ", which does not exist");
    const bool local = wanted.kind == ArgumentKind::local;
    check(local == (kind == CL_ARG_LOCAL_CLQ), CL_INVALID_ARG_VALUE, local ? "is __local" : "is not __local");
    if (local) return check(size != 0, CL_INVALID_ARG_SIZE, "is __local, so its size must not be 0");
    if (is_buffer(kind)) {
      const bool pointer = foreign ? wanted.size == sizeof(schedule::Address) : binary::is_pointer(wanted.kind);
      return check(pointer, CL_INVALID_ARG_VALUE, "is not a pointer, and is given a buffer");
    }
    check(wanted.kind == ArgumentKind::value, CL_INVALID_ARG_VALUE, "is a ", wanted.type_name,
          ", and is given a plain value");
    check(size == wanted.size, CL_INVALID_ARG_SIZE, "has ", wanted.size, " bytes, not ", size);
    check(!is_mistyped(kind, wanted.type_name), CL_INVALID_ARG_VALUE, "has type ", wanted.type_name, ", and is given ",
          kind == CL_ARG_FLOAT_CLQ ? "a floating-point number" : "an integer");
  }
};

}  // namespace

std::uint32_t LocalMemory::add(const binary::Argument& argument, std::size_t bytes) {
  const std::uint64_t offset = round_up(dynamic_, argument.alignment);
  dynamic_ = offset + std::min(bytes, absurd_local_bytes);
  return static_cast<std::uint32_t>(offset);
}

std::uint64_t LocalMemory::total_bytes(const binary::Kernel& kernel) const {
  return dynamic_ == 0 ? kernel.local_bytes : round_up(kernel.local_bytes, abi::local_alignment) + dynamic_;
}

void LocalMemory::check(const binary::Kernel& kernel, const backend::DeviceInfo& device) const {
  require(total_bytes(kernel) <= device.local_bytes, CL_OUT_OF_RESOURCES, kernel.name, " needs ", total_bytes(kernel),
          " bytes of local memory, and the device has ", device.local_bytes);
}

void set_arguments(schedule::Launch& launch, const binary::Kernel& kernel, std::span<const cl_arg_clq> given,
                   std::size_t first, const Context& context, Device& device, Unsettled& unsettled) {
  require(first + given.size() == kernel.arguments.size(), CL_INVALID_KERNEL_ARGS, kernel.name, " takes ",
          kernel.arguments.size(), " arguments, and is given ", given.size(), first != 0 ? " besides its clq_box" : "");
  const bool foreign = launch.code->foreign;
  launch.arguments.resize(launch.code->argument_bytes);
  LocalMemory local;
  for (std::size_t index = first; index < kernel.arguments.size(); ++index) {
    const auto& [kind, size, value] = given[index - first];
    const binary::Argument& wanted = kernel.arguments[index];
    const std::uint32_t offset = wanted.offset - (foreign ? 0 : sizeof(abi::LaunchHeader));
    std::byte* const place = launch.arguments.data() + offset;
    const Checker check{kernel, index, foreign};
    if (kind == CL_ARG_PARAM_CLQ) {
      Param& param = Param::from(static_cast<cl_param_clq>(const_cast<void*>(value)), CL_INVALID_ARG_VALUE);
      check.fits(param.kind, param.size);
      unsettled.bind(param, {0, offset, wanted.may_read, wanted.may_write && param.kind != CL_ARG_INPUT_CLQ});
      continue;
    }
    check.fits(kind, size);
    if (kind == CL_ARG_LOCAL_CLQ) {
      const std::uint32_t start = local.add(wanted, size);
      std::memcpy(place, &start, sizeof start);
    } else if (!is_buffer(kind)) {
      check(value != nullptr, CL_INVALID_ARG_VALUE, "needs a value");
      std::memcpy(place, value, size);
    } else if (value != nullptr) {
      const Buffer& buffer = Buffer::plain(static_cast<cl_mem>(const_cast<void*>(value)));
      check(&buffer.context() == &context, CL_INVALID_MEM_OBJECT, "is from another context");
      Storage& storage = buffer.storage(device);
      std::memcpy(place, &storage.address, sizeof storage.address);
      launch.use(storage, wanted.may_read, wanted.may_write && kind != CL_ARG_INPUT_CLQ && !buffer.is_shared());
    }
  }
  local.check(kernel, device.info());
  launch.local_bytes = local.dynamic_bytes();
}

}  // namespace clq::runtime
