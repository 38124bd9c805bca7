#pragma once

#include "clq/binary/program.hpp"
#include "clq/runtime/recording.hpp"

namespace clq::api {

/// Checks what the program describes, makes `launch` of it, and says what kernel that is. The program gives the
/// arguments from `first_argument` on.
const binary::Kernel& prepare_launch(schedule::Launch& launch, runtime::Unsettled& unsettled,
                                     const cl_launch_clq* description, runtime::Context& context,
                                     runtime::Device& device, std::size_t first_argument);

}  // namespace clq::api
