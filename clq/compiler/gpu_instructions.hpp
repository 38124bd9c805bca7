#pragma once

#include "clq/compiler/options.hpp"

namespace llvm {
class Function;
}

namespace clq::compiler {

/// Rewrites the operations for which LLVM would pick slow PTX. It comes after optimisation, which it would hinder.
void choose_instructions(llvm::Function& function, const CodeOptions& options);

}  // namespace clq::compiler
