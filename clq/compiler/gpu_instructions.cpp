#include "clq/compiler/gpu_instructions.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "clq/base/text.hpp"

namespace clq::compiler {
namespace {

using llvm::Value;

/// The hardware's reciprocal takes and gives only normal numbers, so div.full tests for a huge or tiny divisor and
/// then scales both operands, in eight instructions. This takes six, by always scaling: by the power of two that halves
/// the divisor's exponent. The scaled dividend lies between the dividend and the quotient, so it leaves the range of
/// normal numbers only if one of them does.
constexpr const char* scaled_division = R"({
  .reg .b32 scale, top, bottom;
  mov.b32 scale, $2;
  not.b32 scale, scale;
  and.b32 scale, scale, 0x7f000000;
  shr.u32 scale, scale, 1;
  add.u32 scale, scale, 0x1f800000;
  mul.rn.f32 top, $1, scale;
  mul.rn.f32 bottom, $2, scale;
  rcp.approx.ftz.f32 bottom, bottom;
  mul.f32 $0, top, bottom;
})";

/// Unsafe optimisations allow div.approx, whose range is smaller. div.full is short enough if it may flush subnormals,
/// or if the divisor is known.
std::string division_text(const llvm::BinaryOperator& division) {
  const bool flushes = division.getFunction()->hasFnAttribute("denormal-fp-math-f32");
  if (!division.hasApproxFunc() && !flushes && !llvm::isa<llvm::Constant>(division.getOperand(1)))
    return scaled_division;
  return concat(division.hasApproxFunc() ? "div.approx" : "div.full", flushes ? ".ftz" : "", ".f32 $0, $1, $2;");
}

/// OpenCL allows a float division 2.5 ulp, which Clang notes on the instruction. Multiplying by the hardware's
/// reciprocal is within that, and much faster than an exact division.
void relax_division(llvm::BinaryOperator& division) {
  llvm::IRBuilder<> builder(&division);
  llvm::Type* type = builder.getFloatTy();
  const std::string text = division_text(division);
  llvm::InlineAsm* instruction =
      llvm::InlineAsm::get(llvm::FunctionType::get(type, {type, type}, false), text, "=f,f,f", false);
  const auto divide = [&](Value* dividend, Value* divisor) {
    llvm::CallInst* call = builder.CreateCall(instruction, {dividend, divisor});
    call->setDoesNotAccessMemory();
    return call;
  };

  Value* result = llvm::PoisonValue::get(division.getType());
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(division.getType())) {
    for (unsigned lane = 0; lane < vector->getNumElements(); ++lane) {
      Value* dividend = builder.CreateExtractElement(division.getOperand(0), lane);
      Value* divisor = builder.CreateExtractElement(division.getOperand(1), lane);
      result = builder.CreateInsertElement(result, divide(dividend, divisor), lane);
    }
  } else {
    result = divide(division.getOperand(0), division.getOperand(1));
  }
  division.replaceAllUsesWith(result);
  division.eraseFromParent();
}

/// LLVM turns a copy or fill of 128 bytes or more into a loop over single bytes, and a shorter one into the widest
/// accesses that its alignment allows. So cut it into short ones, unless that makes too much code.
void split_block_move(llvm::MemIntrinsic& move) {
  constexpr std::uint64_t piece = 64;
  constexpr std::uint64_t longest = 4096;
  const auto* length = llvm::dyn_cast<llvm::ConstantInt>(move.getLength());
  if (length == nullptr || length->getZExtValue() <= piece || length->getZExtValue() > longest) return;

  llvm::IRBuilder<> builder(&move);
  const auto align = [](llvm::MaybeAlign whole) { return llvm::commonAlignment(whole.valueOrOne(), piece); };
  for (std::uint64_t offset = 0; offset < length->getZExtValue(); offset += piece) {
    auto* part = llvm::cast<llvm::MemIntrinsic>(move.clone());
    part->setLength(llvm::ConstantInt::get(length->getType(), std::min(piece, length->getZExtValue() - offset)));
    part->setDest(builder.CreateInBoundsPtrAdd(move.getRawDest(), builder.getInt64(offset)));
    part->setAttributes({});
    part->setDestAlignment(align(move.getDestAlign()));
    if (auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&move)) {
      auto* part_copy = llvm::cast<llvm::MemCpyInst>(part);
      part_copy->setSource(builder.CreateInBoundsPtrAdd(copy->getRawSource(), builder.getInt64(offset)));
      part_copy->setSourceAlignment(align(copy->getSourceAlign()));
    }
    builder.Insert(part);
  }
  move.eraseFromParent();
}

}  // namespace

void choose_instructions(llvm::Function& function, const CodeOptions& options) {
  // Left alone, an atomic operation would be ordered with the host and other GPUs too.
  const llvm::SyncScope::ID device = function.getContext().getOrInsertSyncScopeID("device");
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) update->setSyncScopeID(device);
    if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) exchange->setSyncScopeID(device);
    if (instruction.getOpcode() == llvm::Instruction::FDiv && instruction.getType()->getScalarType()->isFloatTy() &&
        llvm::cast<llvm::FPMathOperator>(instruction).getFPAccuracy() >= 2 && !options.exact_divide_sqrt) {
      relax_division(llvm::cast<llvm::BinaryOperator>(instruction));
    } else if (llvm::isa<llvm::MemCpyInst, llvm::MemSetInst>(instruction)) {
      split_block_move(llvm::cast<llvm::MemIntrinsic>(instruction));
    }
  }
}

}  // namespace clq::compiler
