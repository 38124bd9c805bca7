#pragma once

// A branch that ends in `break` or `return` is no part of its loop to LLVM or to the GPU, so lanes that take it in
// different rounds of the loop may run it together. A ballot or a shuffle there must count only those of its own round.

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace clq::compiler {

/// Ties each lane mask in a branch of a loop to the round. The blocks must still be as Clang laid them out.
void tie_masks_to_rounds(llvm::Module& module);

/// After optimisation, narrows the masks that have ended up outside their loops, and unties the others.
void settle_rounds(llvm::Function& kernel);

}  // namespace clq::compiler
