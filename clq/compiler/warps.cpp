#include "clq/compiler/warps.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>

#include "clq/compiler/entry.hpp"
#include "clq/compiler/target.hpp"

namespace clq::compiler {
namespace {

using llvm::BasicBlock;

/// Gives back its operand, which is the same in all lanes of a warp.
constexpr const char* same_in_warp = "__clq_same_in_warp";

bool is_lane_mask(const llvm::Use& use) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(use.getUser());
  if (call == nullptr || use.getOperandNo() != 0) return false;
  const llvm::StringRef name = call->getCalledFunction()->getName();
  return name.starts_with("llvm.nvvm.shfl.sync.idx.") || name == "llvm.nvvm.vote.ballot.sync";
}

/// Whether it gives all lanes one result whatever their values are, unless they ask a shuffle for different lanes.
bool unites(const llvm::User& user) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&user);
  if (call == nullptr || call->arg_empty()) return false;
  const auto* mask = llvm::dyn_cast<llvm::ConstantInt>(call->getArgOperand(0));
  return call->getCalledOperand()->getName() == same_in_warp ||
         (mask != nullptr && mask->isMinusOne() && is_lane_mask(call->getArgOperandUse(0)));
}

/// Whether an instruction can give the lanes of a warp different results from the same operands.
bool differs_by_itself(const llvm::Instruction& instruction) {
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    return !load->isSimple() || load->getPointerAddressSpace() == generic_space;  // That may be private memory.
  }
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call == nullptr) return instruction.isAtomic();
  if (unites(*call)) return false;
  const llvm::StringRef name = call->getCalledOperand()->getName();
  if (name.starts_with("llvm.nvvm.read.ptx.sreg.")) return !name.contains(".ntid.") && !name.contains(".ctaid.");
  return !llvm::isa<llvm::IntrinsicInst>(call) || !call->doesNotAccessMemory();
}

/// Finds the blocks that the lanes of a warp may not all run equally often. LLVM's analysis of uniformity takes every
/// call to diverge, group ids and sizes included, and says nothing of blocks.
class Divergence {
 public:
  explicit Divergence(llvm::Function& kernel) : joins_(kernel) {
    for (const BasicBlock& block : kernel) {
      for (const llvm::Instruction& instruction : block) {
        if (differs_by_itself(instruction)) values_.insert(&instruction);
      }
    }
    for (std::size_t next = 0; next < values_.size(); ++next) {
      const llvm::Instruction* value = values_[next];
      if (value->isTerminator()) add_branch(*value->getParent());
      for (const llvm::Use& use : value->uses()) {
        constexpr unsigned source_lane = 2;
        if (!unites(*use.getUser()) || use.getOperandNo() == source_lane)
          values_.insert(llvm::cast<llvm::Instruction>(use.getUser()));
      }
    }
  }

  bool reaches(const BasicBlock* block) const { return blocks_.contains(block); }

 private:
  /// Lanes part at the end of `from`, and have all come to the block that post-dominates it.
  void add_branch(const BasicBlock& from) {
    const BasicBlock* join = joins_.getNode(&from)->getIDom()->getBlock();
    llvm::df_iterator_default_set<const BasicBlock*> seen;
    if (join != nullptr) {
      seen.insert(join);
      for (const llvm::PHINode& choice : join->phis()) values_.insert(&choice);
    }
    for (const BasicBlock* side : llvm::successors(&from)) {
      for (const BasicBlock* block : llvm::depth_first_ext(side, seen)) {
        if (!blocks_.insert(block).second) continue;
        for (const llvm::Instruction& instruction : *block) {
          if (!instruction.isTerminator()) values_.insert(&instruction);
        }
      }
    }
  }

  llvm::PostDominatorTree joins_;
  llvm::SetVector<const llvm::Instruction*> values_;
  llvm::SmallPtrSet<const BasicBlock*, 32> blocks_;
};

void widen_masks(llvm::Function& kernel) {
  const std::vector<llvm::CallInst*> masks = calls_to(kernel, lane_mask);
  if (masks.empty()) return;
  const Divergence divergence(kernel);
  for (llvm::CallInst* mask : masks) {
    if (divergence.reaches(mask->getParent()) || !llvm::all_of(mask->uses(), is_lane_mask)) continue;
    mask->replaceAllUsesWith(llvm::Constant::getAllOnesValue(mask->getType()));
    mask->eraseFromParent();
  }
}

}  // namespace

void gather_warps(llvm::Function& kernel) {
  widen_masks(kernel);
  replace_calls(kernel, same_in_warp, [](llvm::IRBuilderBase&, llvm::CallInst& call) { return call.getArgOperand(0); });
}

}  // namespace clq::compiler
