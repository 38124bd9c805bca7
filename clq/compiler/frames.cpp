#include "clq/compiler/frames.hpp"

#include <llvm/IR/CycleInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "clq/compiler/entry.hpp"
#include "clq/compiler/error.hpp"

namespace clq::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

/// What a kernel's private variables may take of the stack, which belongs to the thread that runs it.
constexpr std::uint64_t stack_budget = 65536;

/// Hands out the parts of one frame. Their addresses are worked out in the function's first block.
class FrameBuilder {
 public:
  FrameBuilder(llvm::Function& item, Value* start) : item_(item), start_(start) {}

  Value* reserve(std::uint64_t size, llvm::Align alignment) {
    const std::uint64_t offset = llvm::alignTo(frame_.size, alignment);
    frame_.size = offset + size;
    frame_.alignment = std::max(frame_.alignment, alignment);
    llvm::IRBuilder<> builder(&item_.getEntryBlock().front());
    return builder.CreateInBoundsPtrAdd(start_, builder.getInt64(offset));
  }

  Frame finish(bool has_barriers, bool has_yields) const {
    return {llvm::alignTo(frame_.size, frame_.alignment), frame_.alignment, has_barriers, has_yields};
  }

 private:
  llvm::Function& item_;
  Value* start_;
  Frame frame_;
};

std::vector<Instruction*> find_polls(llvm::Function& item) {
  llvm::CycleInfo loops;
  loops.compute(item);
  std::vector<Instruction*> polls;
  for (Instruction& instruction : llvm::instructions(item)) {
    if (may_poll(instruction) && loops.getCycle(instruction.getParent()) != nullptr) polls.push_back(&instruction);
  }
  return polls;
}

/// Gives `item` a new first block, which jumps to the start, to just behind one of the barriers, or to one of the
/// polls.
void split_at_stops(llvm::Function& item, llvm::ArrayRef<llvm::CallInst*> barriers, llvm::ArrayRef<Instruction*> polls,
                    Value* state, Value* is_first_call) {
  llvm::IRBuilder<> builder(item.getContext());
  for (BasicBlock& block : item) {
    if (!llvm::isa<llvm::ReturnInst>(block.getTerminator())) continue;
    builder.SetInsertPoint(block.getTerminator());
    builder.CreateStore(builder.getInt32(Frame::finished), state);
  }

  BasicBlock* start = &item.getEntryBlock();
  BasicBlock* first = BasicBlock::Create(item.getContext(), "", &item, start);
  BasicBlock* resume = BasicBlock::Create(item.getContext(), "", &item, start);
  BasicBlock* finished = BasicBlock::Create(item.getContext(), "", &item, start);
  builder.SetInsertPoint(first);
  builder.CreateCondBr(is_first_call, start, resume);
  builder.SetInsertPoint(finished);
  builder.CreateRetVoid();
  builder.SetInsertPoint(resume);
  llvm::SwitchInst* jump = builder.CreateSwitch(builder.CreateLoad(builder.getInt32Ty(), state), finished);

  const auto stop_before = [&](Instruction* place, std::uint32_t flags) {
    llvm::ConstantInt* number = builder.getInt32(2 * (jump->getNumCases() + 1) | flags);
    BasicBlock* before = place->getParent();
    jump->addCase(number, before->splitBasicBlock(place));
    before->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(before);
    builder.CreateStore(number, state);
    builder.CreateRetVoid();
  };
  for (llvm::CallInst* barrier : barriers) {
    stop_before(barrier, 0);
    barrier->eraseFromParent();
  }
  for (Instruction* poll : polls) stop_before(poll, Frame::yielded);
}

/// Moves private variables to the frame, except for the first ones that fit in `budget`.
void move_variables(llvm::Function& item, FrameBuilder& frame, std::uint64_t budget) {
  std::vector<llvm::AllocaInst*> variables;
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(item))) {
    if (auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) variables.push_back(variable);
    if (instruction.isLifetimeStartOrEnd()) instruction.eraseFromParent();
  }
  for (llvm::AllocaInst* variable : variables) {
    const auto size = variable->getAllocationSize(item.getParent()->getDataLayout());
    if (!size) throw BuildError("a private array must have a constant size");
    if (budget != 0 && *size <= budget) {
      budget -= *size;
      continue;
    }
    variable->replaceAllUsesWith(frame.reserve(*size, variable->getAlign()));
    variable->eraseFromParent();
  }
}

/// A value lives across a barrier exactly if, after the split, it no longer dominates one of its uses.
void spill_values(llvm::Function& item, FrameBuilder& frame) {
  const llvm::DataLayout& layout = item.getParent()->getDataLayout();
  const llvm::DominatorTree tree(item);
  std::vector<std::pair<Instruction*, std::vector<llvm::Use*>>> spills;
  for (Instruction& value : llvm::instructions(item)) {
    std::vector<llvm::Use*> uses;
    for (llvm::Use& use : value.uses()) {
      if (!tree.dominates(&value, use)) uses.push_back(&use);
    }
    if (!uses.empty()) spills.emplace_back(&value, std::move(uses));
  }

  llvm::IRBuilder<> builder(item.getContext());
  for (const auto& [value, uses] : spills) {
    llvm::Type* type = value->getType();
    const llvm::Align alignment = std::min(layout.getABITypeAlign(type), llvm::Align(16));
    Value* slot = frame.reserve(layout.getTypeAllocSize(type), alignment);
    BasicBlock* block = value->getParent();
    builder.SetInsertPoint(llvm::isa<llvm::PHINode>(value) ? &*block->getFirstInsertionPt() : value->getNextNode());
    builder.CreateAlignedStore(value, slot, alignment);
    for (llvm::Use* use : uses) {
      auto* user = llvm::cast<Instruction>(use->getUser());
      auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
      builder.SetInsertPoint(phi == nullptr ? user : phi->getIncomingBlock(*use)->getTerminator());
      Value* loaded = builder.CreateAlignedLoad(type, slot, alignment);
      if (phi == nullptr) {
        use->set(loaded);
      } else {  // A block that leads here by several edges must give one value on all of them.
        phi->setIncomingValueForBlock(phi->getIncomingBlock(*use), loaded);
      }
    }
  }
}

}  // namespace

bool may_poll(const Instruction& instruction) {
  return (instruction.isAtomic() || instruction.isVolatile()) && !instruction.use_empty();
}

Frame move_to_frame(llvm::Function& item, Value* frame, Value* is_first_call, FrameOptions options) {
  FrameBuilder parts(item, frame);
  const std::vector<llvm::CallInst*> barriers = calls_to(item, "__clq_barrier");
  const std::vector<Instruction*> polls = options.yields ? find_polls(item) : std::vector<Instruction*>();
  if (barriers.empty() && polls.empty()) {
    move_variables(item, parts, options.holds_all_variables ? 0 : stack_budget);
    return parts.finish(false, false);
  }
  split_at_stops(item, barriers, polls, frame, is_first_call);
  parts.reserve(sizeof Frame::finished, llvm::Align(alignof(decltype(Frame::finished))));
  move_variables(item, parts, 0);
  spill_values(item, parts);
  return parts.finish(true, !polls.empty());
}

}  // namespace clq::compiler
