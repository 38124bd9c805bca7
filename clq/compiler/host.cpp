#include "clq/compiler/host.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "backend/kernel_abi.hpp"
#include "clq/compiler/error.hpp"
#include "clq/compiler/frames.hpp"
#include "clq/compiler/host_image.hpp"
#include "clq/compiler/host_subnormals.hpp"
#include "clq/compiler/target.hpp"

namespace clq::compiler {
namespace {

using llvm::BasicBlock;
using llvm::IRBuilderBase;
using llvm::Value;
namespace format = backend::host::format;

/// Indices into host_parameters(). The ids take three each.
enum Added : unsigned { local_memory, frame_memory, is_first_call, group_id, local_id = group_id + 3 };

/// In OpenCL an integer division by zero, or one that overflows, gives some value. On a CPU it ends the process.
void guard_division(llvm::Instruction& division) {
  llvm::IRBuilder<> builder(&division);
  llvm::Type* type = division.getType();
  Value* divisor = builder.CreateFreeze(division.getOperand(1));
  Value* traps = builder.CreateIsNull(divisor);
  if (division.getOpcode() == llvm::Instruction::SDiv || division.getOpcode() == llvm::Instruction::SRem) {
    Value* dividend = builder.CreateFreeze(division.getOperand(0));
    Value* lowest = llvm::ConstantInt::get(type, llvm::APInt::getSignedMinValue(type->getScalarSizeInBits()));
    Value* is_minus_one = builder.CreateICmpEQ(divisor, llvm::Constant::getAllOnesValue(type));
    traps = builder.CreateOr(traps, builder.CreateAnd(is_minus_one, builder.CreateICmpEQ(dividend, lowest)));
    division.setOperand(0, dividend);
  }
  division.setOperand(1, builder.CreateSelect(traps, llvm::ConstantInt::get(type, 1), divisor));
}

bool may_be_buffer(const Value* pointer) {
  const unsigned space = pointer->getType()->getPointerAddressSpace();
  return space != local_space && !llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(pointer));
}

/// A buffer may be the program's own memory, which is aligned only as malloc leaves it. Unaligned instructions cost
/// nothing more, and do not fault.
void assume_no_alignment(llvm::Instruction& access) {
  const llvm::Align any(1);
  if (access.isAtomic()) return;
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&access);
      load != nullptr && may_be_buffer(load->getPointerOperand())) {
    load->setAlignment(any);
  }
  if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&access);
      store != nullptr && may_be_buffer(store->getPointerOperand())) {
    store->setAlignment(any);
  }
  if (auto* move = llvm::dyn_cast<llvm::MemIntrinsic>(&access); move != nullptr && may_be_buffer(move->getRawDest())) {
    move->setDestAlignment(any);
  }
  if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&access);
      copy != nullptr && may_be_buffer(copy->getRawSource())) {
    copy->setSourceAlignment(any);
  }
}

bool is_gpu_code(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call == nullptr) return false;
  return call->isInlineAsm() || call->getCalledOperand()->getName().starts_with("llvm.nvvm.");
}

Value* enqueued_size(IRBuilderBase& builder, const Entry& entry, Value* header, std::size_t dimension) {
  if (const std::uint32_t size = entry.kernel.required_group_size[dimension]; size != 0) return builder.getInt64(size);
  return header_field(builder, header, offsetof(abi::LaunchHeader, group_size) + 4 * dimension, 4);
}

void lower_position(const Entry& entry) {
  llvm::Function& item = *entry.function;
  replace_query(item, "__clq_local_id",
                [&](IRBuilderBase&, unsigned dimension) { return entry.added_parameter(local_id + dimension); });
  replace_query(item, "__clq_group",
                [&](IRBuilderBase&, unsigned dimension) { return entry.added_parameter(group_id + dimension); });
  replace_query(item, "__clq_enqueued_size", [&](IRBuilderBase& builder, unsigned dimension) {
    return enqueued_size(builder, entry, item.getArg(0), dimension);
  });
  replace_query(item, "__clq_local_size", [&](IRBuilderBase& builder, unsigned dimension) {
    return own_group_size(builder, entry, item.getArg(0), dimension, entry.added_parameter(group_id + dimension),
                          enqueued_size(builder, entry, item.getArg(0), dimension));
  });
}

/// Replaces the placeholders by which a generic pointer's address space is told.
void lower_bounds(const Entry& entry, const Frame& frame) {
  const auto lower = [&](const char* name, Added start, std::uint64_t offset) {
    replace_calls(*entry.function, name, [&](IRBuilderBase& builder, llvm::CallInst& call) {
      Value* address = builder.CreatePtrToInt(entry.added_parameter(start), call.getType());
      return builder.CreateAdd(address, builder.getInt64(offset));
    });
  };
  lower("__clq_local_start", local_memory, 0);
  lower("__clq_frame_start", frame_memory, 0);
  lower("__clq_frame_end", frame_memory, frame.size);
}

/// Puts the kernel's __local variables at the start of the work-group's local memory, and dynamic local memory next.
format::Needs lower_local_memory(const Entry& entry) {
  llvm::Function& item = *entry.function;
  const LocalLayout layout = lay_out_local_variables(item);
  llvm::IRBuilder<> builder(&item.getEntryBlock().front());
  const auto address = [&](std::uint64_t offset) {
    return builder.CreateInBoundsPtrAdd(entry.added_parameter(local_memory), builder.getInt64(offset));
  };
  for (const auto& [variable, offset] : layout.variables) {
    variable->replaceUsesWithIf(address(offset), [&](const llvm::Use& use) {
      const auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
      return user != nullptr && user->getFunction() == &item;
    });
  }
  const std::uint64_t size = llvm::alignTo(layout.size, abi::local_alignment);
  Value* dynamic = address(size);
  replace_calls(item, dynamic_local_placeholder, [&](IRBuilderBase&, llvm::CallInst&) { return dynamic; });
  return {.local_bytes = size,
          .frame_alignment = std::max<std::uint64_t>(abi::local_alignment, layout.alignment.value())};
}

/// Builds `for (index = 0; index < count; ++index) body(index)` for a count of at least 1.
void build_loop(IRBuilderBase& builder, Value* count, llvm::function_ref<void(Value*)> body) {
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* top = BasicBlock::Create(builder.getContext(), "", before->getParent());
  BasicBlock* after = BasicBlock::Create(builder.getContext(), "", before->getParent());
  builder.CreateBr(top);
  builder.SetInsertPoint(top);
  llvm::PHINode* index = builder.CreatePHI(builder.getInt64Ty(), 2);
  body(index);
  Value* next = builder.CreateAdd(index, builder.getInt64(1), "", true, true);
  index->addIncoming(builder.getInt64(0), before);
  index->addIncoming(next, builder.GetInsertBlock());
  builder.CreateCondBr(builder.CreateICmpULT(next, count), top, after);
  builder.SetInsertPoint(after);
}

/// The header and the kernel's arguments, as an entry takes them.
std::vector<Value*> read_block(IRBuilderBase& builder, const Entry& entry, Value* block) {
  std::vector<Value*> values{builder.CreateLoad(entry.function->getArg(0)->getType(), block)};
  for (const auto& [index, argument] : llvm::enumerate(entry.kernel.arguments)) {
    llvm::Type* type = entry.parameter(index)->getType();
    Value* address = builder.CreateInBoundsPtrAdd(block, builder.getInt64(argument.offset));
    values.push_back(type == block->getType() ? address : builder.CreateLoad(type, address));
  }
  return values;
}

/// Makes the format::GroupFunction. It calls each work-item in turn, round after round until all have finished.
/// Those at a barrier sit out any round that follows one in which a work-item yielded.
llvm::Function* make_group_function(const Entry& entry, const Frame& frame) {
  llvm::IRBuilder<> builder(entry.function->getContext());
  llvm::Type* word = builder.getInt64Ty();
  llvm::Type* parameters[] = {builder.getPtrTy(), builder.getPtrTy(local_space), builder.getPtrTy(), word, word, word};
  llvm::Function* group = llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), parameters, false),
                                                 llvm::Function::ExternalLinkage, "kernel." + entry.kernel.name,
                                                 entry.function->getParent());
  group->addFnAttr(llvm::Attribute::NoUnwind);
  BasicBlock* start = BasicBlock::Create(builder.getContext(), "", group);
  BasicBlock* round = BasicBlock::Create(builder.getContext(), "", group);
  BasicBlock* done = BasicBlock::Create(builder.getContext(), "", group);

  builder.SetInsertPoint(start);
  Value* states = builder.CreateAlloca(builder.getInt32Ty());  // Those of this round, or-ed together.
  builder.CreateStore(builder.getInt32(Frame::finished), states);
  std::vector<Value*> arguments = read_block(builder, entry, group->getArg(0));
  std::array<Value*, 3> size{};
  for (std::size_t dimension = 0; dimension < size.size(); ++dimension) {
    size[dimension] = own_group_size(builder, entry, arguments.front(), dimension, group->getArg(3 + dimension),
                                     enqueued_size(builder, entry, arguments.front(), dimension));
  }
  builder.CreateBr(round);

  builder.SetInsertPoint(round);
  llvm::PHINode* is_first_round = builder.CreatePHI(builder.getInt1Ty(), 2);
  const auto load = [&](Value* state) { return builder.CreateLoad(builder.getInt32Ty(), state); };
  const auto has_yielded = [&](Value* state) {
    return builder.CreateIsNotNull(builder.CreateAnd(load(state), Frame::yielded));
  };
  Value* holds_barriers = has_yielded(states);
  builder.CreateStore(builder.getInt32(Frame::finished), states);
  const auto call_item = [&](Value* x, Value* y, Value* z) {
    Value* row = builder.CreateAdd(builder.CreateMul(z, size[1]), y);
    Value* index = builder.CreateAdd(builder.CreateMul(row, size[0]), x);
    Value* offset = builder.CreateMul(index, builder.getInt64(frame.has_barriers ? frame.size : 0));
    Value* own_frame = builder.CreatePtrAdd(group->getArg(2), offset);
    arguments.insert(arguments.end(), {group->getArg(1), own_frame, is_first_round, group->getArg(3), group->getArg(4),
                                       group->getArg(5), x, y, z});
    if (frame.has_yields) {
      BasicBlock* turn = BasicBlock::Create(builder.getContext(), "", group);
      BasicBlock* after = BasicBlock::Create(builder.getContext(), "", group);
      builder.CreateCondBr(builder.CreateSelect(holds_barriers, has_yielded(own_frame), builder.getTrue()), turn,
                           after);
      builder.SetInsertPoint(turn);
      builder.CreateCall(entry.function, arguments);
      builder.CreateBr(after);
      builder.SetInsertPoint(after);
    } else {
      builder.CreateCall(entry.function, arguments);
    }
    if (frame.has_barriers) builder.CreateStore(builder.CreateOr(load(states), load(own_frame)), states);
  };
  build_loop(builder, size[2], [&](Value* z) {
    build_loop(builder, size[1],
               [&](Value* y) { build_loop(builder, size[0], [&](Value* x) { call_item(x, y, z); }); });
  });
  is_first_round->addIncoming(builder.getTrue(), start);
  is_first_round->addIncoming(builder.getFalse(), builder.GetInsertBlock());
  builder.CreateCondBr(builder.CreateIsNotNull(load(states)), round, done);
  builder.SetInsertPoint(done);
  builder.CreateRetVoid();
  return group;
}

}  // namespace

std::vector<llvm::Type*> host_parameters(llvm::LLVMContext& context) {
  std::vector<llvm::Type*> types(local_id + 3, llvm::Type::getInt64Ty(context));
  types[local_memory] = llvm::PointerType::get(context, local_space);
  types[frame_memory] = llvm::PointerType::get(context, generic_space);
  types[is_first_call] = llvm::Type::getInt1Ty(context);
  return types;
}

void adapt_to_host(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Argument& parameter : function.args()) {
      if (parameter.getType()->isPointerTy() && may_be_buffer(&parameter)) {
        parameter.removeAttr(llvm::Attribute::Alignment);
      }
    }
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (instruction.isIntDivRem()) guard_division(instruction);
      assume_no_alignment(instruction);
      if (is_gpu_code(instruction)) throw BuildError("the program has inline PTX, which the host device cannot run");
    }
  }
}

std::string make_host_image(llvm::Module& module, std::vector<Entry>& entries, llvm::TargetMachine& machine,
                            const CodeOptions& options) {
  for (const Entry& entry : entries) lower_position(entry);
  // Whatever is folded away now need not be kept across a barrier.
  run_passes(module, machine, "function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg)");

  KernelNeeds kernels;
  for (Entry& entry : entries) {
    format::Needs needs = lower_local_memory(entry);
    llvm::Function& item = *entry.function;
    llvm::Argument* own_frame = entry.added_parameter(frame_memory);
    const FrameOptions wishes{.yields = entry.has_sub_groups,
                              .holds_all_variables = !calls_to(item, "__clq_frame_start").empty()};
    const Frame frame = move_to_frame(item, own_frame, entry.added_parameter(is_first_call), wishes);
    lower_bounds(entry, frame);
    needs.frame_bytes = frame.size;
    needs.frame_alignment = std::max(needs.frame_alignment, frame.alignment.value());
    needs.frame_is_per_item = frame.has_barriers ? 1 : 0;

    // What was inferred no longer holds, now that the entry uses its frame.
    for (llvm::Argument* added : {own_frame, entry.added_parameter(local_memory)}) {
      item.setAttributes(item.getAttributes().removeParamAttributes(item.getContext(), added->getArgNo()));
    }
    item.setAttributes(item.getAttributes().removeFnAttributes(item.getContext()));
    item.addFnAttr(llvm::Attribute::AlwaysInline);
    item.addFnAttr(llvm::Attribute::NoUnwind);
    item.setLinkage(llvm::GlobalValue::InternalLinkage);
    own_frame->addAttr(llvm::Attribute::NoAlias);
    llvm::Function* group = make_group_function(entry, frame);
    if (options.flush_subnormals) flush_subnormals(*group);
    // With relaxed math LLVM would divide by an estimate, which is less accurate than OpenCL allows even then.
    group->addFnAttr("reciprocal-estimates", "none");
    entry.kernel.symbol = group->getName();
    kernels[entry.kernel.symbol] = needs;
  }
  // No symbol of the program may stand in for a C library function that the code generator calls.
  for (llvm::GlobalValue& value : module.global_values()) {
    if (value.hasLocalLinkage()) value.setName("clq." + value.getName().str());
  }
  run_passes(module, machine, options.unoptimised ? "always-inline,globaldce" : "default<O2>");
  if (options.flush_subnormals) flush_library_arguments(module);
  return link_host_image(emit_code(module, machine), kernels);
}

}  // namespace clq::compiler
