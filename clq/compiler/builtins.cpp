#include "clq/compiler/builtins.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include <map>
#include <vector>

#include "clq/compiler/embedded.hpp"
#include "clq/compiler/error.hpp"

namespace clq::compiler {
namespace {

using NameTest = bool (*)(llvm::StringRef);

bool is_builtin(llvm::StringRef name) { return name.starts_with("_Z") || name.starts_with("__to_"); }
bool is_from_libdevice(llvm::StringRef name) { return name.starts_with("__nv_"); }

/// "Dh" is half, mangled. The other two only return it.
bool may_be_of_half(llvm::StringRef name) {
  return name.contains("Dh") || name.contains("convert_half") || name.starts_with("_Z3nan");
}

bool is_image_function(llvm::StringRef name) {
  return name.contains("ocl_image") || name == "__translate_sampler_initializer";
}

bool is_group_function(llvm::StringRef name) {
  const bool is_collective =
      name.contains("work_group_") && !name.contains("async_") && !name.contains("work_group_barrier");
  return is_collective || name.contains("sub_group");
}

/// Links what `module` needs from a library. Opening one takes milliseconds even though its bodies are read on demand,
/// so one that can supply nothing is left closed.
void link_library(llvm::Module& module, std::string_view bitcode, NameTest may_supply) {
  const bool is_needed = llvm::any_of(module, [&](const llvm::Function& function) {
    return function.isDeclaration() && may_supply(function.getName());
  });
  if (!is_needed || bitcode.empty()) return;

  auto library = llvm::getLazyBitcodeModule(llvm::MemoryBufferRef(bitcode, "built-ins"), module.getContext());
  if (!library) throw BuildError("cannot read the built-in library: " + llvm::toString(library.takeError()));
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(*library), llvm::Linker::LinkOnlyNeeded)) throw BuildError("");
}

/// A conversion or a store counts, since LLVM may yet move an operation on floats across it.
bool uses_half(const llvm::Function& function) {
  const auto is_half = [](const llvm::Value* value) { return value->getType()->getScalarType()->isHalfTy(); };
  return llvm::any_of(llvm::instructions(function),
                      [&](const llvm::Instruction& step) { return llvm::any_of(step.operands(), is_half); });
}

/// Libraries ask `__nvvm_reflect("NAME")` how the program is being built.
void answer_queries(llvm::Module& module, const Target& target, const CodeOptions& options) {
  const std::map<llvm::StringRef, unsigned> answers = {
      {"__CUDA_ARCH", target.compute_capability * 10}, {"__CUDA_FTZ", options.flush_subnormals},
      {"__CUDA_PREC_SQRT", !options.relaxed_math},     {"RELAXED_MATH", options.relaxed_math},
      {"EXACT_SQRT", options.exact_divide_sqrt},
  };
  for (const char* name : {"__nvvm_reflect", "__clq_build_option"}) {
    llvm::Function* query = module.getFunction(name);
    if (query == nullptr) continue;
    for (llvm::User* user : llvm::make_early_inc_range(query->users())) {
      auto* call = llvm::cast<llvm::CallInst>(user);
      llvm::StringRef key;
      llvm::getConstantStringInfo(call->getArgOperand(0), key);
      const auto answer = answers.find(key);
      call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), answer == answers.end() ? 0 : answer->second));
      call->eraseFromParent();
    }
    query->eraseFromParent();
  }
}

}  // namespace

std::set<const llvm::Function*> users_of_group_functions(const llvm::Module& module) {
  std::set<const llvm::Function*> users;
  std::vector<const llvm::Function*> pending;
  for (const llvm::Function& function : module) {
    if (function.isDeclaration() && is_group_function(function.getName())) pending.push_back(&function);
  }
  while (!pending.empty()) {
    const llvm::Function* function = pending.back();
    pending.pop_back();
    if (!users.insert(function).second) continue;
    for (const llvm::User* user : function->users()) {
      if (const auto* call = llvm::dyn_cast<llvm::CallInst>(user)) pending.push_back(call->getFunction());
    }
  }
  return users;
}

void link_builtins(llvm::Module& module, const Target& target, CodeOptions options) {
  std::set<const llvm::Function*> program;
  for (const llvm::Function& function : module) {
    if (!function.isDeclaration()) program.insert(&function);
  }

  link_library(module, target.is_gpu() ? embedded::gpu_group_builtins() : embedded::host_group_builtins(),
               is_group_function);
  link_library(module, target.is_gpu() ? embedded::gpu_image_builtins() : embedded::host_image_builtins(),
               is_image_function);
  link_library(module, embedded::fp16_builtins(), may_be_of_half);
  // Ours take precedence over libclc's, and each library calls the other.
  const std::string_view ours = target.is_gpu() ? embedded::gpu_builtins() : embedded::host_builtins();
  for (const std::string_view library : {ours, embedded::libclc(), ours, embedded::libclc()}) {
    link_library(module, library, is_builtin);
  }
  if (target.is_gpu()) link_library(module, embedded::libdevice(), is_from_libdevice);
  // For a GPU, LLVM flushes halves wherever it flushes floats. OpenCL forbids the first, and only permits the second.
  // It is settled here, as the libraries' variants and the optimiser both rely on the flushing that they are promised.
  if (target.is_gpu() && options.flush_subnormals) options.flush_subnormals = llvm::none_of(module, uses_half);
  answer_queries(module, target, options);

  for (llvm::GlobalVariable& variable : module.globals()) {
    if (!variable.isDeclaration()) variable.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  for (llvm::Function& function : module) {
    if (function.isIntrinsic()) continue;
    if (!function.isDeclaration() && !program.contains(&function)) {
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
    }
    // Each library was compiled for some oldest GPU, and functions inline only into their like.
    for (const char* name :
         {"target-cpu", "target-features", "frame-pointer", "denormal-fp-math", "denormal-fp-math-f32"}) {
      function.removeFnAttr(name);
    }
    if (target.is_gpu() && options.flush_subnormals) {
      function.addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
    }
  }
}

}  // namespace clq::compiler
