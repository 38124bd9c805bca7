// The work-group collective functions. They all share one piece of local memory, so each starts with a barrier, behind
// which nobody still reads what the one before left there.

PURE local void* __clq_group_scratch(void);  // A placeholder (entry.hpp): 8 bytes for each warp.

#define SCRATCH(T) ((local T*)__clq_group_scratch())

// Given a sub-group's inclusive scan, earlier_add gives the sum of the sub-groups before it, and whole_add that of all.
#ifdef GPU
#define TOTALS(T, operation, identity)                                                                       \
  static BUILTIN T first_##operation(T scanned, uint sub_groups) {                                           \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                            \
    if (lane() == last_lane()) SCRATCH(T)[get_sub_group_id()] = scanned;                                     \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                            \
    T total = identity;                                                                                      \
    for (uint i = 0; i < sub_groups; ++i) total = COMBINE_##operation(total, SCRATCH(T)[i]);                 \
    return total;                                                                                            \
  }                                                                                                          \
  static BUILTIN T earlier_##operation(T scanned) { return first_##operation(scanned, get_sub_group_id()); } \
  static BUILTIN T whole_##operation(T scanned) { return first_##operation(scanned, get_num_sub_groups()); }
#else
// Work-items leave a barrier one after another, in order.
#define TOTALS(T, operation, identity)                                   \
  static BUILTIN T earlier_##operation(T scanned) {                      \
    barrier(CLK_LOCAL_MEM_FENCE);                                        \
    const T total = get_sub_group_id() == 0 ? (T)identity : *SCRATCH(T); \
    *SCRATCH(T) = COMBINE_##operation(total, scanned);                   \
    return total;                                                        \
  }                                                                      \
  static BUILTIN T whole_##operation(T scanned) {                        \
    earlier_##operation(scanned);                                        \
    barrier(CLK_LOCAL_MEM_FENCE);                                        \
    return *SCRATCH(T);                                                  \
  }
#endif

#define GROUP_SCANS(T, operation, identity)                                                                           \
  TOTALS(T, operation, identity)                                                                                      \
  BUILTIN T work_group_reduce_##operation(T x) { return whole_##operation(sub_group_scan_inclusive_##operation(x)); } \
  BUILTIN T work_group_scan_inclusive_##operation(T x) {                                                              \
    const T scanned = sub_group_scan_inclusive_##operation(x);                                                        \
    return COMBINE_##operation(earlier_##operation(scanned), scanned);                                                \
  }                                                                                                                   \
  BUILTIN T work_group_scan_exclusive_##operation(T x) {                                                              \
    const T scanned = sub_group_scan_inclusive_##operation(x);                                                        \
    return COMBINE_##operation(earlier_##operation(scanned), exclusive_##operation(scanned));                         \
  }

#define WORK_GROUP_FUNCTIONS(T, lowest, highest)                          \
  EACH_OPERATION(GROUP_SCANS, T, lowest, highest)                         \
  BUILTIN T work_group_broadcast(T value, size_t source) {                \
    barrier(CLK_LOCAL_MEM_FENCE);                                         \
    if (get_local_linear_id() == source) *SCRATCH(T) = value;             \
    barrier(CLK_LOCAL_MEM_FENCE);                                         \
    return *SCRATCH(T);                                                   \
  }                                                                       \
  BUILTIN T work_group_broadcast(T value, size_t x, size_t y) {           \
    return work_group_broadcast(value, y * get_local_size(0) + x);        \
  }                                                                       \
  BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) { \
    return work_group_broadcast(value, x, z * get_local_size(1) + y);     \
  }

EACH_MAIN_TYPE(WORK_GROUP_FUNCTIONS)

BUILTIN int work_group_any(int vote) { return whole_max(sub_group_any(vote)); }
BUILTIN int work_group_all(int vote) { return whole_min(sub_group_all(vote)); }
