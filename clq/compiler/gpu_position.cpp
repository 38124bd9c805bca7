#include "clq/compiler/gpu_position.hpp"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "backend/kernel_abi.hpp"
#include "clq/base/text.hpp"

namespace clq::compiler {
namespace {

using llvm::IRBuilderBase;
using llvm::Value;
using Ids = std::array<Value*, 3>;

/// Reads one dimension of a PTX special register, whose value is known to be below `bound` unless that is 0.
Value* special_register(IRBuilderBase& builder, const char* name, unsigned dimension, unsigned bound = 0) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  const std::string intrinsic = concat("llvm.nvvm.read.ptx.sreg.", name, '.', "xyz"[dimension]);
  llvm::CallInst* value = builder.CreateCall(module.getOrInsertFunction(intrinsic, builder.getInt32Ty()));
  if (bound != 0) value->addRangeRetAttr(llvm::ConstantRange(llvm::APInt(32, 0), llvm::APInt(32, bound)));
  return builder.CreateZExt(value, builder.getInt64Ty());
}

Value* thread_id(IRBuilderBase& builder, const Entry& entry, unsigned dimension) {
  return special_register(builder, "tid", dimension, entry.kernel.required_group_size[dimension]);
}

Value* block_size(IRBuilderBase& builder, const Entry& entry, unsigned dimension) {
  const std::uint32_t required = entry.kernel.required_group_size[dimension];
  return required != 0 ? builder.getInt64(required) : special_register(builder, "ntid", dimension);
}

Value* items_in_block(IRBuilderBase& builder, const Entry& entry, unsigned dimension) {
  return own_group_size(builder, entry, entry.function->getArg(0), dimension,
                        special_register(builder, "ctaid", dimension), block_size(builder, entry, dimension));
}

/// A thread's place in the order that warps are cut from.
Value* thread_rank(IRBuilderBase& builder, const Entry& entry) {
  Value* rank = thread_id(builder, entry, 2);
  for (const unsigned dimension : {1U, 0U}) {
    Value* before = builder.CreateMul(rank, block_size(builder, entry, dimension));
    rank = builder.CreateAdd(before, thread_id(builder, entry, dimension));
  }
  return rank;
}

/// Starts the kernel with a block that runs only in a non-uniform NDRange, and gives its last instruction.
llvm::Instruction* start_with_partial_case(llvm::Function& kernel) {
  llvm::IRBuilder<> builder(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value* flag = header_field(builder, kernel.getArg(0), offsetof(abi::LaunchHeader, has_partial_groups), 2);
  return llvm::SplitBlockAndInsertIfThen(builder.CreateIsNotNull(flag), builder.GetInsertPoint(), false);
}

/// Local ids that put a partial group's work-items in its first threads, so that no warp has gaps.
Ids packed_ids(const Entry& entry) {
  llvm::Instruction* end = start_with_partial_case(*entry.function);
  llvm::BasicBlock* start = &entry.function->getEntryBlock();
  llvm::IRBuilder<> always(start->getTerminator());
  llvm::IRBuilder<> partial(end);
  llvm::IRBuilder<> joined(&end->getSuccessor(0)->front());
  llvm::Type* narrow = partial.getInt32Ty();
  Value* rest = partial.CreateTrunc(thread_rank(partial, entry), narrow);
  Ids ids{};
  for (unsigned dimension = 0; dimension < ids.size(); ++dimension) {
    Value* size = partial.CreateTrunc(items_in_block(partial, entry, dimension), narrow);
    llvm::PHINode* id = joined.CreatePHI(joined.getInt64Ty(), 2);
    id->addIncoming(thread_id(always, entry, dimension), start);
    id->addIncoming(partial.CreateZExt(partial.CreateURem(rest, size), id->getType()), end->getParent());
    rest = partial.CreateUDiv(rest, size);
    ids[dimension] = id;
  }
  return ids;
}

Value* is_spare(IRBuilderBase& builder, const Entry& entry) {
  Value* items = builder.getInt64(1);
  Value* is_outside = builder.getFalse();
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    Value* size = items_in_block(builder, entry, dimension);
    items = builder.CreateMul(size, items);
    is_outside = builder.CreateOr(builder.CreateICmpUGE(thread_id(builder, entry, dimension), size), is_outside);
  }
  return entry.has_sub_groups ? builder.CreateICmpUGE(thread_rank(builder, entry), items) : is_outside;
}

}  // namespace

void lower_gpu_position(const Entry& entry) {
  llvm::Function& kernel = *entry.function;
  const bool is_packed = entry.kernel.allows_partial_groups && entry.has_sub_groups;
  const Ids packed = is_packed ? packed_ids(entry) : Ids{};
  replace_query(kernel, "__clq_local_id", [&](IRBuilderBase& builder, unsigned dimension) {
    return is_packed ? packed[dimension] : thread_id(builder, entry, dimension);
  });
  replace_query(kernel, "__clq_local_size",
                [&](IRBuilderBase& builder, unsigned dimension) { return items_in_block(builder, entry, dimension); });
  replace_query(kernel, "__clq_enqueued_size",
                [&](IRBuilderBase& builder, unsigned dimension) { return block_size(builder, entry, dimension); });
  replace_query(kernel, "__clq_group", [](IRBuilderBase& builder, unsigned dimension) {
    return special_register(builder, "ctaid", dimension);
  });
}

void dismiss_spare_threads(const Entry& entry) {
  if (!entry.kernel.allows_partial_groups) return;
  llvm::Instruction* end = start_with_partial_case(*entry.function);
  llvm::IRBuilder<> builder(end);
  llvm::BasicBlock* leave = llvm::BasicBlock::Create(builder.getContext(), "", entry.function);
  builder.CreateCondBr(is_spare(builder, entry), leave, end->getSuccessor(0));
  end->eraseFromParent();
  builder.SetInsertPoint(leave);
  builder.CreateRetVoid();
}

}  // namespace clq::compiler
