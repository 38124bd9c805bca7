#include "clq/compiler/executable.hpp"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include "clq/compiler/builtins.hpp"
#include "clq/compiler/error.hpp"
#include "clq/compiler/frames.hpp"
#include "clq/compiler/gpu.hpp"
#include "clq/compiler/host.hpp"
#include "clq/compiler/passes.hpp"
#include "clq/compiler/printf.hpp"
#include "clq/compiler/rounds.hpp"
#include "clq/compiler/signature.hpp"

namespace clq::compiler {
namespace {

using llvm::Attribute;

/// Marks the functions that may not remain after inlining.
constexpr const char* must_inline = "clq-must-inline";

void force_inlining(llvm::Function& function) {
  function.removeFnAttr(Attribute::OptimizeNone);
  function.removeFnAttr(Attribute::NoInline);
  function.addFnAttr(Attribute::AlwaysInline);
  function.addFnAttr(must_inline);
}

/// Makes all of the program's functions, kernels included, ordinary internal ones that will be inlined into entries.
void demote_to_helpers(llvm::Module& module) {
  if (llvm::NamedMDNode* annotations = module.getNamedMetadata("nvvm.annotations")) annotations->eraseFromParent();
  for (llvm::GlobalVariable& list : llvm::make_early_inc_range(module.globals())) {
    if (list.hasAppendingLinkage()) list.eraseFromParent();  // What __attribute__((used)) and the like would keep.
  }
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
    function.setCallingConv(llvm::CallingConv::C);
    force_inlining(function);
    for (llvm::Argument& parameter : function.args()) parameter.removeAttr(Attribute::NoAlias);  // See note_access.
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) call->setCallingConv(llvm::CallingConv::C);
    }
  }
}

bool is_placeholder(const llvm::GlobalValue& value) {
  return value.getName().starts_with(placeholder_prefix) && !value.getName().starts_with(import_prefix);
}

void inline_callers(llvm::Function& callee) {
  for (llvm::User* user : callee.users()) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(user);
    if (call == nullptr) continue;
    llvm::Function& caller = *call->getFunction();
    if (!caller.hasLocalLinkage() || caller.hasFnAttribute(must_inline)) continue;
    force_inlining(caller);
    inline_callers(caller);
  }
}

/// Objects that were compiled apart can disagree about a function's parameters or result.
bool is_miscalled(const llvm::Function& function) {
  return llvm::any_of(function.users(), [&](const llvm::User* user) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(user);
    return call != nullptr && call->getFunctionType() != function.getFunctionType();
  });
}

/// Reports what inlining has shown to be undefined, mismatched or recursive.
void check_flattened(const llvm::Module& module) {
  std::string faults;
  const auto report = [&](const llvm::GlobalValue& value, const char* fault) {
    std::string name = llvm::demangle(value.getName());
    faults += (faults.empty() ? "'" : "\nerror: '") + name + fault;
  };
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (variable.isDeclaration()) report(variable, "' is used but never defined");
  }
  for (const llvm::Function& function : module) {
    if (function.hasFnAttribute(must_inline)) {
      report(function, is_miscalled(function) ? "' is declared with one type and defined with another"
                                              : "' is recursive, which OpenCL C does not allow");
    }
    const llvm::StringRef name = function.getName();
    const bool is_provided = function.isIntrinsic() || name.starts_with(placeholder_prefix) || name == "printf";
    if (function.isDeclaration() && !is_provided) report(function, "' is called but never defined");
  }
  if (!faults.empty()) throw BuildError(faults);
}

/// Kernels read an array of scalars through a pointer to vectors, and rely on its happening to be aligned for them.
/// So align each variable for the widest access that divides it, which also lets neighbouring accesses merge.
void widen_alignments(llvm::Module& module) {
  const auto widen = [&](auto& variable, llvm::Type* type) {
    const llvm::Align natural =
        llvm::MaybeAlign(variable.getAlign()).value_or(module.getDataLayout().getABITypeAlign(type));
    const llvm::Align widest = llvm::commonAlignment(llvm::Align(16), module.getDataLayout().getTypeAllocSize(type));
    variable.setAlignment(std::max(natural, widest));
  };
  for (llvm::GlobalVariable& variable : module.globals()) widen(variable, variable.getValueType());
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
      if (variable != nullptr && variable->getAllocatedType()->isArrayTy())
        widen(*variable, variable->getAllocatedType());
    }
  }
}

/// Whether this may be a barrier, a fence or an atomic operation.
bool may_synchronise(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call == nullptr) return instruction.isAtomic();
  return call->mayWriteToMemory() && !call->onlyAccessesInaccessibleMemOrArgMem();
}

/// Records how the kernel uses each buffer, and tells LLVM which ones nothing else touches. LLVM takes `noalias` to
/// mean that not even a barrier changes the memory, but other work-items may write through the same restrict pointer.
void note_access(Entry& entry) {
  const bool synchronises = llvm::any_of(llvm::instructions(*entry.function), may_synchronise);
  for (const auto& [index, argument] : llvm::enumerate(entry.kernel.arguments)) {
    const bool is_constant = argument.kind == binary::ArgumentKind::constant;
    if (!is_pointer(argument.kind)) continue;
    llvm::Argument& parameter = *entry.parameter(index);
    argument.may_read = !parameter.hasAttribute(Attribute::WriteOnly) && !parameter.hasAttribute(Attribute::ReadNone);
    argument.may_write = !is_constant && !parameter.onlyReadsMemory();
    if (is_constant || (argument.is_restrict && !(argument.may_write && synchronises))) {
      parameter.addAttr(Attribute::NoAlias);
    }
  }
}

/// The bytes of the program's variables in global memory.
std::uint64_t global_bytes(const llvm::Module& module) {
  std::uint64_t bytes = 0;
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() != global_space || variable.isDeclaration()) continue;
    bytes += module.getDataLayout().getTypeAllocSize(variable.getValueType());
  }
  return bytes;
}

}  // namespace

binary::Program make_executable(llvm::Module& module, const Target& target, const CodeOptions& options) {
  std::vector<llvm::Function*> kernels;
  for (llvm::Function& function : module) {
    if (is_kernel(function)) kernels.push_back(&function);
  }
  demote_to_helpers(module);
  const auto added_parameters = target.is_gpu() ? std::vector<llvm::Type*>() : host_parameters(module.getContext());
  std::vector<Entry> entries;
  entries.reserve(kernels.size());
  for (llvm::Function* kernel : kernels) entries.push_back(make_entry(*kernel, added_parameters));
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) copy_structure_parameters(function);
  }

  const auto machine = retarget(module, target, !options.unoptimised);
  binary::Program program;
  program.global_bytes = global_bytes(module);
  run_passes(module, *machine, "globaldce");
  const auto group_users = users_of_group_functions(module);
  for (Entry& entry : entries) {
    entry.has_sub_groups = group_users.contains(entry.function);
    entry.kernel.allows_partial_groups = options.partial_groups;
  }
  link_builtins(module, target, options);
  target.is_gpu() ? tie_masks_to_rounds(module) : adapt_to_host(module);
  for (llvm::Function& function : module) {
    // On the host a work-item with sub-groups may yield where it polls, which it can only do in its entry.
    const bool may_yield = !target.is_gpu() && !group_users.empty() && function.hasLocalLinkage() &&
                           llvm::any_of(llvm::instructions(function), may_poll);
    if (may_yield) force_inlining(function);
    if (may_yield || is_placeholder(function)) inline_callers(function);
  }
  run_passes(module, *machine,
             "function(sroa,early-cse,simplifycfg),always-inline,globaldce,"
             "function(sroa,early-cse,simplifycfg),globaldce,cgscc(function-attrs)");
  check_flattened(module);
  widen_alignments(module);

  for (Entry& entry : entries) {
    note_access(entry);
    lower_printf(entry, program);
    lower_header_queries(entry);
    lower_group_scratch(entry);
    const std::uint64_t local_bytes = lay_out_local_variables(*entry.function).size;
    entry.kernel.local_bytes = static_cast<std::uint32_t>(std::min<std::uint64_t>(local_bytes, UINT32_MAX));
  }
  program.code = target.is_gpu() ? make_ptx(module, entries, target, *machine, options)
                                 : make_host_image(module, entries, *machine, options);
  for (Entry& entry : entries) program.kernels.push_back(std::move(entry.kernel));
  return program;
}

}  // namespace clq::compiler
