#include "clq/compiler/rounds.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "clq/compiler/entry.hpp"
#include "clq/compiler/warps.hpp"

namespace clq::compiler {
namespace {

using llvm::BasicBlock;
using llvm::CallInst;
using llvm::Function;

/// The lanes that are there together. That tells a loop's rounds apart, since lanes only ever leave it.
constexpr const char* round_marker = "__clq_round";
/// Takes a mask and a round, and gives the mask's lanes that have the same round.
constexpr const char* round_filter = "__clq_of_round";

/// What `match.any` does from sm_70 on.
constexpr const char* filter_ptx = R"({
  .reg .b32 left, first, value, same;
  .reg .pred p;
  mov.b32 left, $1;
next:
  bfind.u32 first, left;
  shfl.sync.idx.b32 value, $2, first, 31, $1;
  setp.eq.u32 p, value, $2;
  vote.sync.ballot.b32 same, p, $1;
  @p mov.b32 $0, same;
  xor.b32 left, left, same;
  setp.ne.u32 p, left, 0;
  @p bra next;
})";

/// Calls a function from words to a word, which LLVM treats as it does the lane mask.
CallInst* call_like_mask(llvm::Instruction* before, const char* name, llvm::ArrayRef<llvm::Value*> operands = {}) {
  llvm::IRBuilder<> builder(before);
  llvm::Module& module = *before->getModule();
  const std::vector<llvm::Type*> words(operands.size(), builder.getInt32Ty());
  auto* type = llvm::FunctionType::get(builder.getInt32Ty(), words, false);
  return builder.CreateCall(module.getOrInsertFunction(name, type, module.getFunction(lane_mask)->getAttributes()),
                            operands);
}

/// Clang lays a loop's body out between its header and its last branch back, with the branches that leave.
bool is_written_in(const BasicBlock& block, const llvm::Loop& loop) {
  const auto in_loop = [&](const BasicBlock& one) { return loop.contains(&one); };
  return std::any_of(block.getIterator(), block.getParent()->end(), in_loop);
}

/// Marks the round of each loop that may pass `call` by, where its lanes are last together.
std::vector<CallInst*> mark_rounds(CallInst& call, const llvm::DominatorTree& tree, const llvm::LoopInfo& loops) {
  std::vector<CallInst*> rounds;
  BasicBlock* const block = call.getParent();
  if (!tree.isReachableFromEntry(block)) return rounds;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (!tree.dominates(loop->getHeader(), block) || !is_written_in(*block, *loop)) continue;
    llvm::SmallVector<BasicBlock*> latches;
    loop->getLoopLatches(latches);
    BasicBlock* fork = block;
    for (BasicBlock* latch : latches) fork = tree.findNearestCommonDominator(fork, latch);
    if (fork != block) rounds.push_back(call_like_mask(fork->getTerminator(), round_marker));
  }
  return rounds;
}

void tie(CallInst& mask, const std::vector<CallInst*>& rounds) {
  for (CallInst* round : rounds) {
    CallInst* narrowed = call_like_mask(mask.getNextNode(), round_filter, {&mask, round});
    mask.replaceUsesWithIf(narrowed, [&](const llvm::Use& use) { return use.getUser() != narrowed; });
  }
}

/// Inlines the functions that take a lane mask, callees first. Inlining merges a callee's blocks, but not a caller's.
class Tier {
 public:
  explicit Tier(Function& mask) { add_callers(mask); }

  void run() {
    for (Function* function : llvm::SmallVector<Function*>(takers_.getArrayRef())) flatten(*function);
  }

 private:
  void add_callers(Function& callee) {
    for (llvm::User* user : callee.users()) {
      auto* call = llvm::dyn_cast<CallInst>(user);
      if (call == nullptr || !call->getFunction()->hasLocalLinkage()) continue;
      if (takers_.insert(call->getFunction())) add_callers(*call->getFunction());
    }
  }

  void flatten(Function& function) {
    if (!flattened_.insert(&function).second) return;
    const llvm::DominatorTree tree(function);
    const llvm::LoopInfo loops(tree);
    std::vector<std::pair<CallInst*, std::vector<CallInst*>>> sites;
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<CallInst>(&instruction);
      if (call != nullptr && takers_.contains(call->getCalledFunction()))
        sites.emplace_back(call, mark_rounds(*call, tree, loops));
    }
    for (const auto& [call, rounds] : sites) {
      flatten(*call->getCalledFunction());
      const std::vector<CallInst*> earlier = calls_to(function, lane_mask);
      llvm::InlineFunctionInfo info;
      llvm::InlineFunction(*call, info);
      for (CallInst* mask : calls_to(function, lane_mask)) {
        if (!llvm::is_contained(earlier, mask)) tie(*mask, rounds);
      }
    }
  }

  llvm::SetVector<Function*> takers_;
  llvm::SmallPtrSet<Function*, 16> flattened_;
};

}  // namespace

void tie_masks_to_rounds(llvm::Module& module) {
  if (Function* mask = module.getFunction(lane_mask)) Tier(*mask).run();
}

void settle_rounds(Function& kernel) {
  if (kernel.getParent()->getFunction(round_marker) == nullptr) return;
  const llvm::DominatorTree tree(kernel);
  const llvm::LoopInfo loops(tree);
  replace_calls(kernel, round_filter, [&](llvm::IRBuilderBase& builder, CallInst& call) -> llvm::Value* {
    if (const auto* round = llvm::dyn_cast<CallInst>(call.getArgOperand(1))) {
      const llvm::Loop* loop = loops.getLoopFor(round->getParent());
      if (loop == nullptr || loop->contains(&call)) return call.getArgOperand(0);
    }
    CallInst* narrowed = builder.CreateCall(llvm::InlineAsm::get(call.getFunctionType(), filter_ptx, "=&r,r,r", true),
                                            {call.getArgOperand(0), call.getArgOperand(1)});
    narrowed->setConvergent();
    return narrowed;
  });
  replace_calls(kernel, round_marker, [&](llvm::IRBuilderBase& builder, CallInst& call) -> llvm::Value* {
    if (call.use_empty()) return llvm::PoisonValue::get(call.getType());
    return builder.CreateCall(kernel.getParent()->getOrInsertFunction(lane_mask, call.getType()));
  });
}

}  // namespace clq::compiler
