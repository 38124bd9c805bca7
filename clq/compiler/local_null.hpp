#pragma once

namespace llvm {
class Module;
}

namespace clq::compiler {

/// On a GPU, 0 is a valid address in shared memory, and a cast between that and the generic space does not keep null.
/// So make the null __local pointer all ones, and test for null in the casts that may meet it.
void lower_local_null(llvm::Module& module);

}  // namespace clq::compiler
