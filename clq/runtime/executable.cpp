#include "clq/runtime/executable.hpp"

#include <algorithm>
#include <cstdio>

#include "backend/kernel_abi.hpp"
#include "clq/binary/printf.hpp"
#include "clq/schedule/scheduler.hpp"

namespace clq::runtime {
namespace {

struct Loaded {
  Loaded(Device& its_device, std::shared_ptr<const binary::Program> its_program)
      : device(its_device), program(std::move(its_program)), module(device.backend().load(program->code)) {}
  Loaded(const Loaded&) = delete;
  Loaded& operator=(const Loaded&) = delete;
  ~Loaded() { device.discard(std::move(module)); }

  Device& device;
  std::shared_ptr<const binary::Program> program;
  std::unique_ptr<backend::Module> module;
};

struct LoadedCode : schedule::Code {
  std::shared_ptr<Loaded> loaded;
};

void print(const binary::Program& program, std::string_view records) {
  const std::string text = binary::format_printf_records(program, records);
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace

Executable::Executable(Device& device, std::shared_ptr<const binary::Program> program) : device_(device) {
  const auto loaded = std::make_shared<Loaded>(device, std::move(program));
  for (const binary::Kernel& kernel : loaded->program->kernels) {
    const Ref<LoadedCode> code = make_ref<LoadedCode>();
    code->loaded = loaded;
    code->name = kernel.name;
    code->function = &loaded->module->load(kernel.symbol);
    code->argument_bytes = kernel.block_size - sizeof(abi::LaunchHeader);
    if (kernel.required_group_size[0] != 0) code->valid_group = kernel.required_group_size;
    if (kernel.prints) code->print = [&source = *loaded->program](std::string_view records) { print(source, records); };
    kernels_.push_back({kernel, code});
  }
}

const Executable::Entry* Executable::find(std::string_view name) const {
  const auto found = std::ranges::find_if(kernels_, [name](const Entry& one) { return one.info.name == name; });
  return found != kernels_.end() ? &*found : nullptr;
}

Executable::~Executable() {
  for (const Entry& kernel : kernels_) kernel.code->obsolete = true;
  device_.scheduler().inbox().post({schedule::Message::Kind::sweep, nullptr});
}

}  // namespace clq::runtime
