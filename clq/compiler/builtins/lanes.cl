// What sub-group functions are made of. A sub-group is a warp on a GPU, and one work-item on the host device.
//
// `lanes` has a bit for each work-item that takes part, and the operation waits for them. It does not wait for one that
// has returned or that a short warp lacks. Such a one has no vote, and what is read from it means nothing.

#ifdef GPU
#define LANES 32
#define ALL_LANES 0xffffffffu
static uint lane(void) { return __nvvm_read_ptx_sreg_laneid(); }
// For the functions that only some of a sub-group may call. See warps.hpp.
static uint lanes_here(void) { return __nvvm_activemask(); }
PURE uint __clq_same_in_warp(uint value);
static uint same_in_all_lanes(uint value) { return __clq_same_in_warp(value); }
static uint word_from(uint lanes, uint word, uint source) { return __nvvm_shfl_sync_idx_i32(lanes, word, source, 31); }
static uint votes(uint lanes, bool vote) { return __nvvm_vote_ballot_sync(lanes, vote); }
static void wait_for_lanes(void) { __nvvm_bar_warp_sync(ALL_LANES); }
#else
#define LANES 1
#define ALL_LANES 1u
static uint lane(void) { return 0; }
static uint lanes_here(void) { return ALL_LANES; }
static uint same_in_all_lanes(uint value) { return value; }
static uint word_from(uint lanes, uint word, uint source) { return word; }
static uint votes(uint lanes, bool vote) { return vote; }
static void wait_for_lanes(void) {}
#endif

// The `x` of lane `source`.
#define VALUE_FROM(T)                                                    \
  static BUILTIN T value_from(uint lanes, T x, uint source) {            \
    union {                                                              \
      uint words[(sizeof(T) + 3) / 4];                                   \
      T value;                                                           \
    } bits = {{0}};                                                      \
    bits.value = x;                                                      \
    _Pragma("unroll") for (uint i = 0; i < sizeof bits.words / 4; ++i) { \
      bits.words[i] = word_from(lanes, bits.words[i], source);           \
    }                                                                    \
    return bits.value;                                                   \
  }
