#pragma once

#include <llvm/IR/Function.h>

namespace clq::compiler {

/// A work-item's memory that is not on the stack. With barriers it starts with a 32-bit state, which says where the
/// work-item goes on.
struct Frame {
  static constexpr std::uint32_t finished = 0;  ///< The state of a work-item that has returned.
  static constexpr std::uint32_t yielded = 1;   ///< Set in the state of one that has stopped, but not at a barrier.

  std::uint64_t size = 0;
  llvm::Align alignment;
  bool has_barriers = false;  ///< Or yields.
  bool has_yields = false;
};

/// Whether this reads memory in a way that another work-item's write must reach.
bool may_poll(const llvm::Instruction& instruction);

struct FrameOptions {
  bool yields = false;  ///< Stop before each poll in a loop, which may be waiting for another item.
  bool holds_all_variables = false;
};

/// Makes `item` return at each barrier, and go on from there when it is called again with `is_first_call` false.
/// What must last from call to call moves to the memory at `frame`, and so do private arrays too large for the stack.
/// Both values are parameters of `item`. Throws BuildError.
Frame move_to_frame(llvm::Function& item, llvm::Value* frame, llvm::Value* is_first_call, FrameOptions options);

}  // namespace clq::compiler
