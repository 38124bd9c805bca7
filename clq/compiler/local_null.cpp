#include "clq/compiler/local_null.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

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

bool holds_local_pointer(const llvm::Type* type) {
  return is_local_pointer(type) || llvm::any_of(type->subtypes(), holds_local_pointer);
}

llvm::Constant* with_new_nulls(llvm::Constant* constant) {
  llvm::Type* type = constant->getType();
  if (llvm::isa<llvm::ConstantPointerNull>(constant->stripPointerCasts())) return null_of(type);
  llvm::SmallVector<llvm::Constant*> parts;
  if (auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(constant)) {
    for (llvm::Value* part : expression->operands()) parts.push_back(with_new_nulls(llvm::cast<llvm::Constant>(part)));
    return expression->getWithOperands(parts);
  }
  if (!type->isAggregateType() || !holds_local_pointer(type)) return constant;
  while (llvm::Constant* part = constant->getAggregateElement(parts.size())) parts.push_back(with_new_nulls(part));
  if (auto* array = llvm::dyn_cast<llvm::ArrayType>(type)) return llvm::ConstantArray::get(array, parts);
  return llvm::ConstantStruct::get(llvm::cast<llvm::StructType>(type), parts);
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

void lower_in(llvm::Function& kernel) {
  std::vector<llvm::AddrSpaceCastInst*> casts;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    for (llvm::Use& operand : instruction.operands()) {
      if (auto* constant = llvm::dyn_cast<llvm::Constant>(operand)) operand.set(with_new_nulls(constant));
    }
    auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastInst>(&instruction);
    const bool is_local = cast != nullptr && (is_local_pointer(cast->getSrcTy()) || is_local_pointer(cast->getType()));
    if (is_local && may_be_null(cast->getPointerOperand())) casts.push_back(cast);
  }
  for (llvm::AddrSpaceCastInst* cast : casts) keep_null(*cast);
}

}  // namespace

void lower_local_null(llvm::Module& module) {
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (variable.hasInitializer()) variable.setInitializer(with_new_nulls(variable.getInitializer()));
  }
  for (llvm::Function& function : module) {
    if (!function.hasLocalLinkage()) lower_in(function);  // Only built-ins are still apart, and they test no pointer.
  }
}

}  // namespace clq::compiler
