#pragma once

#include "clq/api/entry.hpp"

namespace clq::api {

/// Checks the flags and the host pointer of an object with memory of its own, and fills in the default.
cl_mem_flags own_flags(cl_mem_flags flags, const void* host);
/// An object over a buffer inherits what it does not choose, and cannot choose more access than the buffer has.
cl_mem_flags inherited_flags(cl_mem_flags parent, cl_mem_flags flags);

}  // namespace clq::api
