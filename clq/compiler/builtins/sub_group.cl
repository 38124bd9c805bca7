// cl_khr_subgroups, and its extended types, votes, ballots and shuffles. Sub-groups are consecutive work-items, and
// only a work-group's last one may be short.

static uint items_in_group(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }
static uint sub_groups_for(uint items) { return (items + LANES - 1) / LANES; }

BUILTIN uint get_max_sub_group_size(void) { return LANES; }
BUILTIN uint get_sub_group_local_id(void) { return lane(); }
BUILTIN uint get_sub_group_id(void) { return same_in_all_lanes((uint)get_local_linear_id() / LANES); }
BUILTIN uint get_num_sub_groups(void) { return sub_groups_for(items_in_group()); }

BUILTIN uint get_enqueued_num_sub_groups(void) {
  return sub_groups_for(get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2));
}

// The first case costs nothing for a required work-group size.
BUILTIN uint get_sub_group_size(void) {
  const uint items = items_in_group();
  return items % LANES == 0 || get_sub_group_id() < items / LANES ? LANES : items % LANES;
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { wait_for_lanes(); }
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  if (scope != memory_scope_sub_group) atomic_work_item_fence(flags, memory_order_acq_rel, scope);
  wait_for_lanes();
}

// Votes.

static uint first_of(uint lanes) { return __builtin_ctz(votes(lanes, true)); }
static uint last_lane(void) { return 31 - __builtin_clz(votes(ALL_LANES, true)); }

BUILTIN int sub_group_all(int vote) { return votes(ALL_LANES, vote == 0) == 0; }
BUILTIN int sub_group_any(int vote) { return votes(ALL_LANES, vote != 0) != 0; }
BUILTIN int sub_group_non_uniform_all(int vote) { return votes(lanes_here(), vote == 0) == 0; }
BUILTIN int sub_group_non_uniform_any(int vote) { return votes(lanes_here(), vote != 0) != 0; }
BUILTIN int sub_group_elect(void) { return first_of(lanes_here()) == lane(); }

// Ballots, of which only the first word is used.

static uint4 ballot_of(uint bits) { return (uint4)(bits & ALL_LANES, 0, 0, 0); }
static uint lanes_up_to(uint last) { return (2u << last) - 1; }
static uint lanes_below(uint end) { return (1u << end) - 1; }
static uint cast_in(uint4 ballot) { return ballot.x & ALL_LANES; }

BUILTIN uint4 get_sub_group_eq_mask(void) { return ballot_of(1u << lane()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return ballot_of(lanes_below(lane())); }
BUILTIN uint4 get_sub_group_le_mask(void) { return ballot_of(lanes_up_to(lane())); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return ballot_of(~lanes_up_to(lane())); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return ballot_of(~lanes_below(lane())); }

BUILTIN uint4 sub_group_ballot(int vote) { return ballot_of(votes(lanes_here(), vote != 0)); }
BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint index) { return ballot.x >> index & 1; }
BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return ballot.x >> lane() & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return __builtin_popcount(cast_in(ballot)); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) {
  return __builtin_popcount(ballot.x & lanes_up_to(lane()));
}
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) {
  return __builtin_popcount(ballot.x & lanes_below(lane()));
}
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return __builtin_ctzg(cast_in(ballot), -1); }
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return 31 - __builtin_clzg(cast_in(ballot), 32); }

// Broadcasts and shuffles.

#define BROADCASTS(T)                                                                          \
  VALUE_FROM(T)                                                                                \
  BUILTIN T sub_group_broadcast(T x, uint source) { return value_from(ALL_LANES, x, source); } \
  BUILTIN T sub_group_non_uniform_broadcast(T x, uint source) { return value_from(lanes_here(), x, source); }

#define SHUFFLES(T)                                                                                  \
  BUILTIN T sub_group_shuffle(T x, uint source) { return value_from(lanes_here(), x, source); }      \
  BUILTIN T sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle(x, lane() ^ mask); }    \
  BUILTIN T sub_group_shuffle_up(T x, uint delta) { return sub_group_shuffle(x, lane() - delta); }   \
  BUILTIN T sub_group_shuffle_down(T x, uint delta) { return sub_group_shuffle(x, lane() + delta); } \
  BUILTIN T sub_group_broadcast_first(T x) {                                                         \
    const uint lanes = lanes_here();                                                                 \
    return value_from(lanes, x, first_of(lanes));                                                    \
  }                                                                                                  \
  BUILTIN int sub_group_non_uniform_all_equal(T x) {                                                 \
    const uint lanes = lanes_here();                                                                 \
    return votes(lanes, x != value_from(lanes, x, first_of(lanes))) == 0;                            \
  }

// Scans and reductions. Each lane takes only from lower ones, which even a short warp has.

#define COMBINE_add(x, y) ((x) + (y))
#define COMBINE_min(x, y) __builtin_elementwise_min(x, y)
#define COMBINE_max(x, y) __builtin_elementwise_max(x, y)

#define SCANS(T, operation, identity)                                                     \
  BUILTIN T sub_group_scan_inclusive_##operation(T x) {                                   \
    _Pragma("unroll") for (uint distance = 1; distance < LANES; distance *= 2) {          \
      const T both = COMBINE_##operation(value_from(ALL_LANES, x, lane() - distance), x); \
      x = lane() >= distance ? both : x;                                                  \
    }                                                                                     \
    return x;                                                                             \
  }                                                                                       \
  static BUILTIN T exclusive_##operation(T scanned) {                                     \
    const T below = value_from(ALL_LANES, scanned, lane() - 1);                           \
    return lane() == 0 ? (T)identity : below;                                             \
  }                                                                                       \
  BUILTIN T sub_group_scan_exclusive_##operation(T x) {                                   \
    return exclusive_##operation(sub_group_scan_inclusive_##operation(x));                \
  }                                                                                       \
  BUILTIN T sub_group_reduce_##operation(T x) {                                           \
    return value_from(ALL_LANES, sub_group_scan_inclusive_##operation(x), last_lane());   \
  }

#define EACH_OPERATION(DEFINE, T, lowest, highest) DEFINE(T, add, 0) DEFINE(T, min, highest) DEFINE(T, max, lowest)

#define SUB_GROUP_FUNCTIONS(T, lowest, highest) \
  BROADCASTS(T)                                 \
  BROADCASTS(T##2)                              \
  BROADCASTS(T##3)                              \
  BROADCASTS(T##4) BROADCASTS(T##8) BROADCASTS(T##16) SHUFFLES(T) EACH_OPERATION(SCANS, T, lowest, highest)

// The types that work-groups have functions for too.
#define EACH_MAIN_TYPE(DEFINE)       \
  DEFINE(int, INT_MIN, INT_MAX)      \
  DEFINE(uint, 0, UINT_MAX)          \
  DEFINE(long, LONG_MIN, LONG_MAX)   \
  DEFINE(ulong, 0, ULONG_MAX)        \
  DEFINE(half, -INFINITY, INFINITY)  \
  DEFINE(float, -INFINITY, INFINITY) \
  DEFINE(double, -INFINITY, INFINITY)

EACH_MAIN_TYPE(SUB_GROUP_FUNCTIONS)
SUB_GROUP_FUNCTIONS(char, CHAR_MIN, CHAR_MAX)
SUB_GROUP_FUNCTIONS(uchar, 0, UCHAR_MAX)
SUB_GROUP_FUNCTIONS(short, SHRT_MIN, SHRT_MAX)
SUB_GROUP_FUNCTIONS(ushort, 0, USHRT_MAX)
