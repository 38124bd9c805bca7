#pragma once

// Where a work-item is, on a GPU.
//
// Every block of a grid has the enqueued size. In a partial work-group the spare threads return at once, so a
// non-uniform NDRange is one launch like any other, in a stream or in a graph.

#include "clq/compiler/entry.hpp"

namespace clq::compiler {

/// Replaces the placeholders for ids and sizes within the grid.
void lower_gpu_position(const Entry& entry);

/// Makes spare threads return. It comes after optimisation, which therefore sees every thread enter the kernel.
void dismiss_spare_threads(const Entry& entry);

}  // namespace clq::compiler
