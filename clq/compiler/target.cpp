#include "clq/compiler/target.hpp"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <algorithm>
#include <map>

#include "clq/compiler/error.hpp"

namespace clq::compiler {
namespace {

#if LLVM_VERSION_MAJOR >= 21
using TripleArgument = llvm::Triple;
#else
using TripleArgument = std::string;
#endif

const llvm::Target& code_generator(const std::string& triple) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  std::string error;
  const llvm::Target* generator = llvm::TargetRegistry::lookupTarget(TripleArgument(triple), error);
  if (generator == nullptr) throw BuildError("this clq-cc cannot generate code for " + triple);
  return *generator;
}

Target find_gpu(unsigned capability) {
  // The oldest PTX version that has each architecture, newest first: a driver refuses PTX newer than itself.
  constexpr std::pair<unsigned, unsigned> ptx_versions[] = {
      {121, 88}, {120, 87}, {110, 90}, {103, 88}, {100, 86}, {90, 78}, {89, 78}, {87, 74}, {86, 71},
      {80, 70},  {75, 63},  {72, 63},  {70, 63},  {62, 63},  {61, 63}, {60, 63}, {52, 63}, {50, 63}};
  const std::unique_ptr<llvm::MCSubtargetInfo> known(
      code_generator(source_triple).createMCSubtargetInfo(TripleArgument(source_triple), "", ""));
  for (const auto& [architecture, ptx] : ptx_versions) {
    const std::string processor = "sm_" + std::to_string(architecture);
    if (architecture <= capability && known->isCPUStringValid(processor)) {
      return {source_triple, processor, "+ptx" + std::to_string(ptx), architecture};
    }
  }
  throw BuildError("sm_" + std::to_string(capability) + " is too old: the oldest supported GPU is sm_50");
}

}  // namespace

Target find_target(const std::string& name) {
  llvm::StringRef digits = name;
  unsigned capability = 0;
  if (digits.consume_front("sm_") && !digits.getAsInteger(10, capability)) return find_gpu(capability);

  // Level 3 is just the features that host::target_name() tests for.
  const std::map<std::string, Target> hosts = {
      {"host-x86_64", {"x86_64-unknown-linux-gnu", "x86-64", ""}},
      {"host-x86_64-v3",
       {"x86_64-unknown-linux-gnu", "x86-64-v2", "+avx2,+fma,+f16c,+bmi,+bmi2,-slow-unaligned-mem-32"}},
  };
  const auto host = hosts.find(name);
  if (host == hosts.end()) {
    throw BuildError("unknown target '" + name + "': use sm_50 or later, host-x86_64 or host-x86_64-v3");
  }
  return host->second;
}

std::unique_ptr<llvm::TargetMachine> retarget(llvm::Module& module, const Target& target, bool optimise) {
  const TripleArgument triple(target.triple);
  const auto full = target.is_gpu() ? llvm::CodeGenOptLevel::Aggressive : llvm::CodeGenOptLevel::Default;
  // In the large model every address in host code is a whole 64-bit word, so the loader needs one kind of fixup.
  const auto model = target.is_gpu() ? llvm::CodeModel::Small : llvm::CodeModel::Large;
  llvm::TargetOptions options;
  options.MCOptions.AsmVerbose = false;
  std::unique_ptr<llvm::TargetMachine> machine(code_generator(target.triple)
                                                   .createTargetMachine(triple, target.processor, target.features,
                                                                        options, llvm::Reloc::Static, model,
                                                                        optimise ? full : llvm::CodeGenOptLevel::Less));
  module.setTargetTriple(triple);
  module.setDataLayout(machine->createDataLayout());
  return machine;
}

}  // namespace clq::compiler
