#include "clq/compiler/host_subnormals.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "clq/compiler/builtins.hpp"

namespace clq::compiler {
namespace {

void flush_arguments(llvm::CallInst& call) {
  llvm::IRBuilder<> builder(&call);
  for (llvm::Use& argument : call.args()) {
    llvm::Type* type = argument->getType();
    if (!type->isFloatingPointTy()) continue;
    llvm::Value* zero = builder.CreateCopySign(llvm::ConstantFP::getZero(type), argument);
    // With zero included, since the test may become a comparison, to which a subnormal is zero.
    llvm::Value* is_tiny = builder.createIsFPClass(argument, llvm::fcSubnormal | llvm::fcZero);
    argument = builder.CreateSelect(is_tiny, zero, argument);
  }
}

}  // namespace

void flush_subnormals(llvm::Function& group) {
  constexpr std::uint32_t default_modes = 0x1f80;
  constexpr std::uint32_t flushing = 0x8040;
  llvm::IRBuilder<> builder(&group.getEntryBlock().front());
  llvm::Value* modes = builder.CreateAlloca(builder.getInt32Ty());
  builder.CreateStore(builder.getInt32(default_modes | flushing), modes);
  builder.CreateCall(
      group.getParent()->getOrInsertFunction("llvm.x86.sse.ldmxcsr", builder.getVoidTy(), modes->getType()), modes);
}

void flush_library_arguments(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (!function.getName().starts_with(import_prefix)) continue;
    for (llvm::User* user : function.users()) {
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(user)) flush_arguments(*call);
    }
  }
}

}  // namespace clq::compiler
