#pragma once

namespace llvm {
class Function;
}

namespace clq::compiler {

/// The intrinsic that gives the lanes which are at it together.
inline constexpr const char* lane_mask = "llvm.nvvm.activemask";

/// A shuffle or a ballot is among the lanes that are at it together, and from sm_70 on nothing promises that a warp
/// which has diverged comes together again. So where every lane provably gets to one, make it wait for the whole warp.
void gather_warps(llvm::Function& kernel);

}  // namespace clq::compiler
