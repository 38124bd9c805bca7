#pragma once

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace clq::compiler {

/// Sets the processor's flush-to-zero and denormals-are-zero modes. The caller of a group function restores them.
void flush_subnormals(llvm::Function& group);

/// The C library is not written for those modes: it tells a subnormal by its bits, and scales it by a multiplication
/// that then gives zero. So it is given zero in the place of one. This comes after optimisation, which does not know
/// the modes either, and would drop the test for a negative subnormal that follows a comparison with zero.
void flush_library_arguments(llvm::Module& module);

}  // namespace clq::compiler
