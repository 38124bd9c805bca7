#include "clq/binary/program.hpp"

#include <bit>
#include <set>

#include "backend/kernel_abi.hpp"
#include "clq/binary/wire.hpp"

namespace clq::binary {

// These lists are format version 1: users have stored binaries that depend on their order.

template <>
constexpr auto last_enumerator<ArgumentKind> = ArgumentKind::image1d_buffer;
template <>
constexpr auto last_enumerator<ProgramKind> = ProgramKind::executable;

template <>
constexpr auto fields<Argument> = std::tuple(
    &Argument::kind, &Argument::offset, &Argument::size, &Argument::alignment, &Argument::name, &Argument::type_name,
    &Argument::is_const, &Argument::is_restrict, &Argument::is_volatile, &Argument::may_read, &Argument::may_write);
template <>
constexpr auto fields<Kernel> =
    std::tuple(&Kernel::name, &Kernel::symbol, &Kernel::attributes, &Kernel::arguments, &Kernel::block_size,
               &Kernel::required_group_size, &Kernel::local_bytes, &Kernel::prints);
template <>
constexpr auto fields<PrintfFormat> = std::tuple(&PrintfFormat::text, &PrintfFormat::argument_sizes);
template <>
constexpr auto fields<Program> = std::tuple(&Program::kind, &Program::target, &Program::code, &Program::kernels,
                                            &Program::formats, &Program::strings);

template <>
constexpr auto fields_since_version_2<Kernel> = std::tuple(&Kernel::allows_partial_groups);
template <>
constexpr auto fields_since_version_2<Program> = std::tuple(&Program::global_bytes);

namespace {

// The magic's high byte and line ends show when a binary has passed through a text-mode file.
constexpr Envelope envelope{"\211CLQ\r\n\032\n", 2, "program binary", 1};

/// The bytes that an argument of this kind takes in the block.
std::size_t proper_size(const Argument& argument) {
  if (argument.kind == ArgumentKind::value) return argument.size;
  return argument.kind == ArgumentKind::local ? sizeof(std::uint32_t) : sizeof(std::uint64_t);
}

void check_arguments(const Kernel& kernel) {
  std::uint64_t first_free = sizeof(abi::LaunchHeader);
  for (const Argument& argument : kernel.arguments) {
    const auto check = [&](bool condition, const auto&... parts) {
      expect(condition, "argument ", &argument - kernel.arguments.data(), " of kernel '", kernel.name, "' ", parts...);
    };
    check(argument.size == proper_size(argument), "has ", argument.size, " bytes, but its kind takes ",
          proper_size(argument));
    check(std::has_single_bit(argument.alignment), "has alignment ", argument.alignment, ", not a power of two");
    check(argument.offset >= first_free, "starts at ", argument.offset, ", but the bytes up to ", first_free,
          " are taken");
    first_free = std::uint64_t{argument.offset} + argument.size;
    check(first_free <= kernel.block_size, "ends at ", first_free, ", outside the block of ", kernel.block_size,
          " bytes");
  }
}

void check_kernel(const Kernel& kernel) {
  expect(!kernel.name.empty() && !kernel.symbol.empty(), "kernel '", kernel.name, "' lacks a name or a symbol");
  expect(kernel.block_size >= sizeof(abi::LaunchHeader) && kernel.block_size <= abi::max_block_size, "kernel '",
         kernel.name, "' has a block of ", kernel.block_size, " bytes, outside ", sizeof(abi::LaunchHeader), " to ",
         abi::max_block_size);
  const auto [x, y, z] = kernel.required_group_size;
  expect((x == 0) == (y == 0) && (x == 0) == (z == 0), "kernel '", kernel.name, "' requires work-groups of ", x, " x ",
         y, " x ", z);
  check_arguments(kernel);
}

}  // namespace

std::string encode(const Program& program) { return pack(envelope, program); }

Program decode_program(std::string_view container) {
  auto program = unpack<Program>(envelope, container);
  expect(!program.target.empty(), "the program binary names no target");
  std::set<std::string_view> names;
  for (const Kernel& kernel : program.kernels) {
    check_kernel(kernel);
    expect(names.insert(kernel.name).second, "two kernels are named '", kernel.name, "'");
  }
  return program;
}

}  // namespace clq::binary
