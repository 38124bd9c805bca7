#include "clq/compiler/gpu.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>

#include <numeric>

#include "backend/kernel_abi.hpp"
#include "clq/base/text.hpp"
#include "clq/compiler/constant_space.hpp"
#include "clq/compiler/gpu_instructions.hpp"
#include "clq/compiler/gpu_position.hpp"
#include "clq/compiler/local_null.hpp"
#include "clq/compiler/rounds.hpp"
#include "clq/compiler/tables.hpp"
#include "clq/compiler/warps.hpp"

namespace clq::compiler {
namespace {

using llvm::IRBuilderBase;
using llvm::Value;

/// Adds a directive such as .reqntid to a kernel.
void annotate(llvm::Function& kernel, const std::string& name, llvm::ArrayRef<std::uint32_t> values) {
#if LLVM_VERSION_MAJOR >= 21
  kernel.addFnAttr("nvvm." + name, llvm::join(llvm::map_range(values, concat<std::uint32_t>), ","));
#else
  llvm::LLVMContext& context = kernel.getContext();
  for (const auto& [index, value] : llvm::enumerate(values)) {
    llvm::Metadata* fields[] = {
        llvm::ValueAsMetadata::get(&kernel),
        llvm::MDString::get(context, values.size() == 1 ? name : name + "xyz"[index]),
        llvm::ValueAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), value))};
    kernel.getParent()->getOrInsertNamedMetadata("nvvm.annotations")->addOperand(llvm::MDNode::get(context, fields));
  }
#endif
}

/// Profilers show the symbol, so it is the kernel's own name wherever PTX allows that.
std::string symbol_for(const std::string& name) {
  const bool is_plain = llvm::all_of(name, [](char letter) { return llvm::isAlnum(letter) || letter == '_'; });
  const bool is_reserved = name == "_" || name == "WARP_SZ" || name == "function_name" || name == "inlined_at";
  return is_plain && !is_reserved ? name : "clq$" + llvm::toHex(name);
}

void make_kernel(Entry& entry, const CodeOptions& options) {
  llvm::Function& function = *entry.function;
  llvm::LLVMContext& context = function.getContext();
  function.setCallingConv(llvm::CallingConv::PTX_Kernel);
  function.setName(symbol_for(entry.kernel.name));
  entry.kernel.symbol = function.getName();
  for (const auto& [index, argument] : llvm::enumerate(entry.kernel.arguments)) {
    llvm::Argument& parameter = *entry.parameter(index);
    if (argument.kind != binary::ArgumentKind::value || !parameter.getType()->isPointerTy()) continue;
    // Where LLVM copies a parameter it goes element by element, so make those wide.
    const unsigned unit = std::gcd(argument.size, std::min(argument.alignment, 8U));
    llvm::Type* units = llvm::ArrayType::get(llvm::Type::getIntNTy(context, 8 * unit), argument.size / unit);
    parameter.addAttr(llvm::Attribute::getWithByValType(context, units));
  }
  // A size that no GPU can launch is for the enqueue to refuse. In PTX it would fail the other kernels too.
  const auto [x, y, z] = entry.kernel.required_group_size;
  if (x != 0 && z <= 64 && std::uint64_t{x} * y <= 1024 / z) annotate(function, "reqntid", {x, y, z});
  if (options.max_registers != 0) annotate(function, "maxnreg", options.max_registers);
}

/// Lets the kernel be launched while the one before it is ending: see kernel_abi.hpp.
///
/// LLVM and ptxas both move loads of read-only data ahead of a plain wait. Neither moves them ahead of a loop, so the
/// wait repeats while the NDRange has no dimensions, which is never.
void wait_for_predecessor(llvm::Function& kernel) {
  llvm::BasicBlock& start = kernel.getEntryBlock();
  llvm::BasicBlock* loop = start.splitBasicBlock(start.getFirstNonPHIOrDbgOrAlloca());
  llvm::BasicBlock* body = loop->splitBasicBlock(loop->begin());
  loop->getTerminator()->eraseFromParent();
  llvm::IRBuilder<> builder(loop);
  llvm::FunctionType* type = llvm::FunctionType::get(builder.getVoidTy(), false);
  builder.CreateCall(llvm::InlineAsm::get(type, "griddepcontrol.wait;", "~{memory}", true));
  Value* dimensions = header_field(builder, kernel.getArg(0), offsetof(abi::LaunchHeader, work_dim), 4);
  builder.CreateCondBr(builder.CreateIsNull(dimensions), loop, body);
}

/// A private array stays in registers only if the loops over it are unrolled, and a GPU pays for each branch with an
/// issue slot. So unroll more than LLVM would for a CPU.
void tune_llvm() {
  const char* arguments[] = {"clq-cc", "-unroll-threshold=1200", "-unroll-partial-threshold=200"};
  llvm::cl::ParseCommandLineOptions(std::size(arguments), arguments);
}

}  // namespace

std::string make_ptx(llvm::Module& module, std::vector<Entry>& entries, const Target& target,
                     llvm::TargetMachine& machine, const CodeOptions& options) {
  make_constant_pointers_generic(module);
  // No other symbol may take a kernel's name, or be a word that PTX reserves.
  for (llvm::GlobalValue& value : module.global_values()) {
    if (value.hasLocalLinkage()) value.setName("clq$" + value.getName().str());
  }
  auto* dynamic_local =
      new llvm::GlobalVariable(module, llvm::ArrayType::get(llvm::Type::getInt8Ty(module.getContext()), 0), false,
                               llvm::GlobalValue::ExternalLinkage, nullptr, "clq$local", nullptr,
                               llvm::GlobalValue::NotThreadLocal, local_space);
  dynamic_local->setAlignment(llvm::Align(abi::local_alignment));
  for (Entry& entry : entries) {
    lower_gpu_position(entry);
    replace_calls(*entry.function, dynamic_local_placeholder,
                  [&](IRBuilderBase&, llvm::CallInst&) { return dynamic_local; });
    make_kernel(entry, options);
  }
  lower_local_null(module);

  tune_llvm();
  run_passes(module, machine, options.unoptimised ? "function(instsimplify,dce),globaldce" : "default<O3>");
  place_tables(module, machine);
  for (llvm::Function& function : module) choose_instructions(function, options);
  for (Entry& entry : entries) {
    entry.function = module.getFunction(entry.kernel.symbol);
    settle_rounds(*entry.function);
    gather_warps(*entry.function);
    dismiss_spare_threads(entry);
    if (target.compute_capability >= abi::waiting_architecture) wait_for_predecessor(*entry.function);
  }
  return emit_code(module, machine);
}

}  // namespace clq::compiler
