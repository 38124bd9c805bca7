#pragma once

#include <llvm/IR/IRBuilder.h>

#include <vector>

#include "clq/binary/program.hpp"

namespace clq::compiler {

/// A kernel behind the calling convention of kernel_abi.hpp. The function's parameters are the header as an array of
/// words, then the arguments as they lie in the block, then any that the target adds.
struct Entry {
  binary::Kernel kernel;
  llvm::Function* function;
  bool has_sub_groups = false;  ///< It may tell which work-items share a sub-group.

  llvm::Argument* parameter(std::size_t argument) const { return function->getArg(1 + argument); }
  llvm::Argument* added_parameter(std::size_t index) const { return parameter(kernel.arguments.size() + index); }
};

/// Throws BuildError.
Entry make_entry(llvm::Function& kernel, llvm::ArrayRef<llvm::Type*> added_parameters);

/// Makes a function copy the structures that it takes by value, so that callers may pass them from the block, which is
/// read-only and aligns them less. The inliner's own copy would be over-aligned, which stops its removal when unneeded.
void copy_structure_parameters(llvm::Function& function);

/// The field of abi::LaunchHeader that has `bytes` bytes at `offset`, as 64 bits.
llvm::Value* header_field(llvm::IRBuilderBase& builder, llvm::Value* header, std::size_t offset, std::size_t bytes);

/// get_local_size in one dimension, for the launch's work-group number `group`. All are 64 bits.
llvm::Value* own_group_size(llvm::IRBuilderBase& builder, const Entry& entry, llvm::Value* header,
                            std::size_t dimension, llvm::Value* group, llvm::Value* enqueued_size);

// Placeholders are functions that builtins/ declares and nobody defines, since what they stand for depends on the
// kernel. Whatever calls one is inlined into the entries, and there the calls are replaced.
inline constexpr const char* placeholder_prefix = "__clq_";
/// The start of the launch's dynamic local memory.
inline constexpr const char* dynamic_local_placeholder = "__clq_dynamic_local";

std::vector<llvm::CallInst*> calls_to(llvm::Function& caller, llvm::StringRef name);

/// Replaces each call to `name` with what `make` builds in its place.
void replace_calls(llvm::Function& caller, llvm::StringRef name,
                   llvm::function_ref<llvm::Value*(llvm::IRBuilderBase&, llvm::CallInst&)> make);

/// The same for a placeholder that takes a dimension. `make` builds its value in dimension 0, 1 or 2.
void replace_query(llvm::Function& caller, llvm::StringRef name,
                   llvm::function_ref<llvm::Value*(llvm::IRBuilderBase&, unsigned)> make);

/// Replaces the placeholders whose value is in the header.
void lower_header_queries(const Entry& entry);

/// Gives the work-group collective functions their __local variable, if the entry calls one.
void lower_group_scratch(const Entry& entry);

/// The __local variables that an entry uses, with their offsets when laid end to end.
struct LocalLayout {
  std::vector<std::pair<llvm::GlobalVariable*, std::uint64_t>> variables;
  std::uint64_t size = 0;
  llvm::Align alignment;
};

/// Afterwards, only instructions use these variables.
LocalLayout lay_out_local_variables(llvm::Function& entry);

}  // namespace clq::compiler
