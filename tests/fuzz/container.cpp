// Fuzzes all that reads a stored program binary before its code runs.

#include "backend/host/code/image.hpp"
#include "backend/kernel_abi.hpp"
#include "clq/binary/envelope.hpp"
#include "clq/binary/printf.hpp"
#include "clq/binary/target.hpp"
#include "target.hpp"

namespace {

using namespace clq;

constexpr std::string_view magic = "\211CLQ\r\n\032\n";
constexpr std::size_t version_end = 12;
constexpr std::size_t header_size = 24;

/// What the runtime relies on when it copies arguments into the block.
void check_block(const binary::Kernel& kernel) {
  insist(kernel.block_size >= sizeof(abi::LaunchHeader) && kernel.block_size <= abi::max_block_size, "a bad block");
  for (const binary::Argument& argument : kernel.arguments) {
    insist(argument.offset >= sizeof(abi::LaunchHeader) && argument.offset <= kernel.block_size &&
               argument.size <= kernel.block_size - argument.offset,
           "an argument outside its block");
  }
}

/// One record of each format, with the start of the code for its arguments.
void print_each_format(const binary::Program& program) {
  for (std::uint64_t index = 0; index < program.formats.size(); ++index) {
    const std::string number(reinterpret_cast<const char*>(&index), sizeof index);
    binary::format_printf_records(program, number + std::string(8, '\0') + program.code.substr(0, 256));
  }
}

void read(std::string_view container) try {
  const binary::Program program = binary::decode_program(container);
  const std::string again = binary::encode(program);
  const bool is_older = container.substr(0, version_end) != again.substr(0, version_end);
  insist(is_older ? binary::decode_program(again) == program : again == container, "two containers hold one program");
  insist(binary::runs_on(program.target, program.target), "a target does not suit itself");
  for (const binary::Kernel& kernel : program.kernels) check_block(kernel);
  print_each_format(program);
  const backend::host::Image image(program.code);
  for (const binary::Kernel& kernel : program.kernels) image.entry(kernel.symbol);
} catch (const std::runtime_error& refusal) {
  insist(*refusal.what() != '\0', "a refusal without a reason");
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  read(bytes);
  // Hardly any mutation would get past the checksum.
  if (size < header_size) return 0;
  for (const std::uint32_t version : {1, 2}) read(binary::Envelope{magic, version}.seal(bytes.substr(header_size)));
  return 0;
}
