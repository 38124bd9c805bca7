#pragma once

// The conversions that LLVM calls where the processor has no instruction for them. On x86-64 a half is passed in the
// low 16 bits of the register that would hold a float, so these use that type for it.

namespace clq::backend::host {

float extend_half(float half);
float truncate_double_to_half(double value);
float truncate_float_to_half(float value);

}  // namespace clq::backend::host
