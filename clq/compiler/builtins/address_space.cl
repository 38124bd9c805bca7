// What a generic pointer points into. Clang calls these functions for to_global, to_local and to_private.

#ifdef GPU
static bool is_local(void* p) { return __nvvm_isspacep_shared(p); }
static bool is_private(void* p) { return __nvvm_isspacep_local(p); }
#else
// Placeholders (host.cpp). Local memory lies below the frames, and a kernel that asks has all its variables in them.
PURE size_t __clq_local_start(void);
PURE size_t __clq_frame_start(void);
PURE size_t __clq_frame_end(void);
static bool is_local(void* p) { return (size_t)p >= __clq_local_start() && (size_t)p < __clq_frame_start(); }
static bool is_private(void* p) { return (size_t)p >= __clq_frame_start() && (size_t)p <= __clq_frame_end(); }
#endif

// A kernel must hold these itself: see local_null.hpp.
#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
global void* __to_global(void* p) { return is_local(p) || is_private(p) ? 0 : (global void*)p; }
local void* __to_local(void* p) { return is_local(p) ? (local void*)p : 0; }
void* __to_private(void* p) { return is_private(p) ? p : 0; }
#pragma clang attribute pop

// Both flags are right for a pointer into any address space.
BUILTIN cl_mem_fence_flags get_fence(void* p) { return CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE; }
BUILTIN cl_mem_fence_flags get_fence(const void* p) { return CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE; }
