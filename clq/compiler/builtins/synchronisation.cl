#ifdef GPU
static void wait_for_group(void) { __syncthreads(); }
static void fence_group(void) { __nvvm_membar_cta(); }
static void fence_device(void) { __nvvm_membar_gl(); }
#else
void __clq_barrier(void);  // A placeholder: see frames.hpp.
static void wait_for_group(void) { __clq_barrier(); }
// One thread runs all the work-items of a group.
static void fence_group(void) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
static void fence_device(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
#endif

static bool reaches_other_groups(cl_mem_fence_flags flags, memory_scope scope) {
  return (flags & CLK_GLOBAL_MEM_FENCE) != 0 && scope != memory_scope_work_group && scope != memory_scope_sub_group &&
         scope != memory_scope_work_item;
}

static void fence(cl_mem_fence_flags flags, memory_scope scope) {
  if (reaches_other_groups(flags, scope)) {
    fence_device();
  } else {
    fence_group();
  }
}

BUILTIN void barrier(cl_mem_fence_flags flags) { wait_for_group(); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { wait_for_group(); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  if (reaches_other_groups(flags, scope)) fence_device();
  wait_for_group();
}

// OpenCL 1.2 promises order only within a group, but programs pass data between groups with a global fence.
BUILTIN void mem_fence(cl_mem_fence_flags flags) { fence(flags, memory_scope_device); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
  if (order != memory_order_relaxed) fence(flags, scope);
}
