#include "clq/compiler/local_null.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "clq/compiler/target.hpp"

namespace clq::compiler {
namespace {

bool is_local_pointer(const llvm::Type* type) {
  return type->isPointerTy() && type->getPointerAddressSpace() == local_space;
}

llvm::Constant* null_of(llvm::Type* pointer) {
  if (!is_local_pointer(pointer)) return llvm::Constant::getNullValue(pointer);
  llvm::Constant* ones = llvm::Constant::getAllOnesValue(llvm::Type::getInt64Ty(pointer->getContext()));
  return llvm::ConstantExpr::getIntToPtr(ones, pointer);
}

bool may_be_null(const llvm::Value* pointer) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, 0);
  return !llvm::all_of(objects, llvm::IsaPred<llvm::GlobalVariable, llvm::AllocaInst, llvm::Argument>);
}

void keep_null(llvm::AddrSpaceCastInst& cast) {
  llvm::IRBuilder<> builder(&cast);
  llvm::Value* is_null = builder.CreateICmpEQ(cast.getPointerOperand(), null_of(cast.getSrcTy()));
  cast.replaceAllUsesWith(builder.CreateSelect(is_null, null_of(cast.getType()), builder.Insert(cast.clone())));
  cast.eraseFromParent();
}

}  // namespace

void lower_local_null(llvm::Function& kernel) {
  std::vector<llvm::AddrSpaceCastInst*> casts;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    for (llvm::Use& operand : instruction.operands()) {
      if (llvm::isa<llvm::Constant>(operand) && llvm::isa<llvm::ConstantPointerNull>(operand->stripPointerCasts())) {
        operand.set(null_of(operand->getType()));
      }
    }
    auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastInst>(&instruction);
    const bool is_local = cast != nullptr && (is_local_pointer(cast->getSrcTy()) || is_local_pointer(cast->getType()));
    if (is_local && may_be_null(cast->getPointerOperand())) casts.push_back(cast);
  }
  for (llvm::AddrSpaceCastInst* cast : casts) keep_null(*cast);
}

}  // namespace clq::compiler
