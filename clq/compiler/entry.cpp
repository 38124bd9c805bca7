#include "clq/compiler/entry.hpp"

#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include "backend/kernel_abi.hpp"
#include "clq/compiler/signature.hpp"
#include "clq/compiler/target.hpp"

namespace clq::compiler {
namespace {

using abi::LaunchHeader;
using binary::ArgumentKind;
using llvm::IRBuilderBase;
using llvm::Value;

/// Vectors and structures are passed as bytes behind a pointer, so that no target gives them an alignment of its own.
llvm::Type* parameter_type(const binary::Argument& argument, const llvm::Argument& original) {
  llvm::LLVMContext& context = original.getContext();
  if (argument.kind == ArgumentKind::local) return llvm::Type::getInt32Ty(context);
  if (argument.kind == ArgumentKind::sampler) return llvm::Type::getInt64Ty(context);
  if (argument.kind != ArgumentKind::value) return llvm::PointerType::get(context, global_space);
  return original.getType()->isVectorTy() ? llvm::PointerType::get(context, generic_space) : original.getType();
}

/// Turns an entry's parameter into what the kernel itself takes.
Value* unpack(IRBuilderBase& builder, const binary::Argument& argument, llvm::Argument& parameter,
              const llvm::Argument& original) {
  llvm::Type* type = original.getType();
  if (argument.kind == ArgumentKind::local) {
    llvm::Module& module = *parameter.getParent()->getParent();
    llvm::CallInst* start = builder.CreateCall(module.getOrInsertFunction(dynamic_local_placeholder, type));
    start->setDoesNotAccessMemory();
    Value* offset = builder.CreateZExt(&parameter, builder.getInt64Ty());
    // The mask changes no valid offset, and tells the optimiser of the alignment.
    return builder.CreateInBoundsPtrAdd(start, builder.CreateAnd(offset, ~std::uint64_t{argument.alignment - 1}));
  }
  if (argument.kind == ArgumentKind::sampler) return builder.CreateIntToPtr(&parameter, type);
  if (is_image(argument.kind)) {  // It points to a description of the image, which never changes.
    parameter.addAttr(llvm::Attribute::NoAlias);
    parameter.addAttr(llvm::Attribute::ReadOnly);
    parameter.addAttr(llvm::Attribute::getWithAlignment(builder.getContext(), llvm::Align(16)));
  }
  if (argument.kind != ArgumentKind::value) return builder.CreateAddrSpaceCast(&parameter, type);
  if (!parameter.getType()->isPointerTy()) return &parameter;

  const llvm::Align alignment(block_alignment(argument));
  parameter.addAttr(llvm::Attribute::getWithAlignment(builder.getContext(), alignment));
  // Nothing writes the block, so the optimiser can drop the copy of a structure that the kernel only reads.
  parameter.addAttr(llvm::Attribute::NoAlias);
  parameter.addAttr(llvm::Attribute::ReadOnly);
  if (type->isVectorTy()) return builder.CreateAlignedLoad(type, &parameter, alignment);
  return &parameter;  // See copy_structure_parameters.
}

}  // namespace

Entry make_entry(llvm::Function& kernel, llvm::ArrayRef<llvm::Type*> added_parameters) {
  Entry entry{describe_kernel(kernel), nullptr};
  llvm::IRBuilder<> builder(kernel.getContext());
  std::vector<llvm::Type*> types{llvm::ArrayType::get(builder.getInt64Ty(), sizeof(LaunchHeader) / 8)};
  for (const auto& [argument, original] : llvm::zip(entry.kernel.arguments, kernel.args())) {
    types.push_back(parameter_type(argument, original));
  }
  llvm::append_range(types, added_parameters);

  entry.function = llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), types, false),
                                          llvm::Function::ExternalLinkage, "entry.", kernel.getParent());
  entry.function->addFnAttr(llvm::Attribute::Convergent);
  entry.function->addFnAttr(llvm::Attribute::NoUnwind);
  builder.SetInsertPoint(llvm::BasicBlock::Create(builder.getContext(), "", entry.function));
  std::vector<Value*> values;
  for (const llvm::Argument& original : kernel.args()) {
    const unsigned index = original.getArgNo();
    values.push_back(unpack(builder, entry.kernel.arguments[index], *entry.parameter(index), original));
  }
  builder.CreateCall(&kernel, values);
  builder.CreateRetVoid();
  return entry;
}

void copy_structure_parameters(llvm::Function& function) {
  llvm::AttributeMask attributes;
  attributes.addAttribute(llvm::Attribute::ByVal).addAttribute(llvm::Attribute::Alignment);
  for (llvm::Argument& parameter : function.args()) {
    if (!parameter.hasByValAttr()) continue;
    llvm::IRBuilder<> builder(&function.getEntryBlock().front());
    llvm::AllocaInst* copy = builder.CreateAlloca(parameter.getParamByValType());
    copy->setAlignment(parameter.getParamAlign().valueOrOne());
    parameter.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, copy->getAlign(), &parameter,
                         std::min(copy->getAlign(), llvm::Align(max_block_alignment)),
                         function.getParent()->getDataLayout().getTypeAllocSize(copy->getAllocatedType()));
    parameter.removeAttrs(attributes);
    for (llvm::User* user : function.users()) {
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(user)) call->removeParamAttrs(parameter.getArgNo(), attributes);
    }
  }
}

Value* header_field(IRBuilderBase& builder, Value* header, std::size_t offset, std::size_t bytes) {
  Value* word = builder.CreateLShr(builder.CreateExtractValue(header, offset / 8), offset % 8 * 8);
  return builder.CreateZExt(builder.CreateTrunc(word, builder.getIntNTy(bytes * 8)), builder.getInt64Ty());
}

Value* own_group_size(IRBuilderBase& builder, const Entry& entry, Value* header, std::size_t dimension, Value* group,
                      Value* enqueued_size) {
  if (!entry.kernel.allows_partial_groups) return enqueued_size;
  const auto field = [&](std::size_t offset) { return header_field(builder, header, offset + 8 * dimension, 8); };
  Value* before =
      builder.CreateMul(builder.CreateAdd(field(offsetof(LaunchHeader, first_group)), group), enqueued_size);
  Value* left = builder.CreateSub(field(offsetof(LaunchHeader, global_size)), before);
  return builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, left, enqueued_size);
}

std::vector<llvm::CallInst*> calls_to(llvm::Function& caller, llvm::StringRef name) {
  std::vector<llvm::CallInst*> calls;
  llvm::Function* callee = caller.getParent()->getFunction(name);
  if (callee == nullptr || !callee->isDeclaration()) return calls;
  for (llvm::User* user : callee->users()) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(user);
    if (call != nullptr && call->getFunction() == &caller) calls.push_back(call);
  }
  return calls;
}

void replace_calls(llvm::Function& caller, llvm::StringRef name,
                   llvm::function_ref<Value*(IRBuilderBase&, llvm::CallInst&)> make) {
  for (llvm::CallInst* call : calls_to(caller, name)) {
    llvm::IRBuilder<> builder(call);
    call->replaceAllUsesWith(make(builder, *call));
    call->eraseFromParent();
  }
}

void replace_query(llvm::Function& caller, llvm::StringRef name,
                   llvm::function_ref<Value*(IRBuilderBase&, unsigned)> make) {
  replace_calls(caller, name, [&](IRBuilderBase& builder, llvm::CallInst& call) {
    Value* chosen = make(builder, 0);
    for (const unsigned dimension : {1U, 2U}) {
      Value* is_asked = builder.CreateICmpEQ(call.getArgOperand(0), builder.getInt32(dimension));
      chosen = builder.CreateSelect(is_asked, make(builder, dimension), chosen);
    }
    return chosen;
  });
}

void lower_header_queries(const Entry& entry) {
  constexpr std::pair<const char*, std::size_t> arrays[] = {
      {"__clq_first_global_id", offsetof(LaunchHeader, first_global_id)},
      {"__clq_first_group", offsetof(LaunchHeader, first_group)},
      {"__clq_global_offset", offsetof(LaunchHeader, global_offset)},
      {"__clq_global_size", offsetof(LaunchHeader, global_size)},
      {"__clq_group_count", offsetof(LaunchHeader, group_count)},
  };
  llvm::Function& function = *entry.function;
  Value* header = function.getArg(0);
  for (const auto& array : arrays) {
    replace_query(function, array.first, [&](IRBuilderBase& builder, std::size_t dimension) {
      return header_field(builder, header, array.second + 8 * dimension, 8);
    });
  }
  replace_calls(function, "__clq_work_dim", [&](IRBuilderBase& builder, llvm::CallInst&) {
    return header_field(builder, header, offsetof(LaunchHeader, work_dim), 2);
  });
}

void lower_group_scratch(const Entry& entry) {
  constexpr unsigned most_warps = 32;
  llvm::GlobalVariable* scratch = nullptr;
  replace_calls(*entry.function, "__clq_group_scratch", [&](IRBuilderBase& builder, llvm::CallInst& call) {
    if (scratch != nullptr) return scratch;
    llvm::Type* type = llvm::ArrayType::get(builder.getInt64Ty(), most_warps);
    scratch = new llvm::GlobalVariable(*call.getModule(), type, false, llvm::GlobalValue::InternalLinkage,
                                       llvm::UndefValue::get(type), "group_scratch", nullptr,
                                       llvm::GlobalValue::NotThreadLocal, local_space);
    scratch->setAlignment(llvm::Align(16));
    return scratch;
  });
}

LocalLayout lay_out_local_variables(llvm::Function& entry) {
  const llvm::DataLayout& sizes = entry.getParent()->getDataLayout();
  LocalLayout layout;
  for (llvm::GlobalVariable& variable : entry.getParent()->globals()) {
    if (variable.getAddressSpace() != local_space || variable.isDeclaration()) continue;
    llvm::convertUsersOfConstantsToInstructions({&variable});
    const bool is_used = llvm::any_of(variable.users(), [&](const llvm::User* user) {
      const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user);
      return instruction != nullptr && instruction->getFunction() == &entry;
    });
    if (!is_used) continue;
    const llvm::Align alignment = variable.getAlign().value_or(sizes.getABITypeAlign(variable.getValueType()));
    layout.alignment = std::max(layout.alignment, alignment);
    layout.size = llvm::alignTo(layout.size, alignment);
    layout.variables.emplace_back(&variable, layout.size);
    layout.size += sizes.getTypeAllocSize(variable.getValueType());
  }
  return layout;
}

}  // namespace clq::compiler
