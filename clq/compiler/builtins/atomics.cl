// Every operation is a relaxed one, with fences round it where an order is asked for. That needs nothing of the GPU
// or of LLVM that the oldest supported ones lack.

#define RELAXED __ATOMIC_RELAXED

// LLVM works out where a generic pointer points only for an operation that is not volatile.
#define TARGET_IN_global volatile global
#define TARGET_IN_local volatile local
#define TARGET_IN_generic generic

// OpenCL C 1.x: atomic_add, atom_add and their kin.

#define FETCH(space, T, name, operation) \
  BUILTIN T name(volatile space T* p, T value) { return operation((TARGET_IN_##space T*)p, value, RELAXED); }

#define OLD_ATOMICS_IN(space, T, prefix)                                                                         \
  FETCH(space, T, prefix##_add, __atomic_fetch_add)                                                              \
  FETCH(space, T, prefix##_sub, __atomic_fetch_sub)                                                              \
  FETCH(space, T, prefix##_and, __atomic_fetch_and)                                                              \
  FETCH(space, T, prefix##_or, __atomic_fetch_or)                                                                \
  FETCH(space, T, prefix##_xor, __atomic_fetch_xor)                                                              \
  FETCH(space, T, prefix##_min, __atomic_fetch_min)                                                              \
  FETCH(space, T, prefix##_max, __atomic_fetch_max)                                                              \
  FETCH(space, T, prefix##_xchg, __atomic_exchange_n)                                                            \
  BUILTIN T prefix##_inc(volatile space T* p) { return prefix##_add(p, (T)1); }                                  \
  BUILTIN T prefix##_dec(volatile space T* p) { return prefix##_sub(p, (T)1); }                                  \
  BUILTIN T prefix##_cmpxchg(volatile space T* p, T expected, T value) {                                         \
    __atomic_compare_exchange_n((TARGET_IN_##space T*)p, (private T*)&expected, value, false, RELAXED, RELAXED); \
    return expected;                                                                                             \
  }

WRITABLE_SPACES(OLD_ATOMICS_IN, int, atomic)
WRITABLE_SPACES(OLD_ATOMICS_IN, uint, atomic)
WRITABLE_SPACES(OLD_ATOMICS_IN, int, atom)
WRITABLE_SPACES(OLD_ATOMICS_IN, uint, atom)
WRITABLE_SPACES(OLD_ATOMICS_IN, long, atom)
WRITABLE_SPACES(OLD_ATOMICS_IN, ulong, atom)

#define FLOAT_EXCHANGE(space, name)                                 \
  BUILTIN float name(volatile space float* p, float value) {        \
    return as_float(name((volatile space uint*)p, as_uint(value))); \
  }
WRITABLE_SPACES(FLOAT_EXCHANGE, atomic_xchg)

// OpenCL C 2.0 and 3.0: atomic_fetch_add_explicit and its kin.

static void fence_before(memory_order order, memory_scope scope) {
  if (order != memory_order_relaxed && order != memory_order_acquire) fence(CLK_GLOBAL_MEM_FENCE, scope);
}

static void fence_after(memory_order order, memory_scope scope) {
  if (order != memory_order_relaxed && order != memory_order_release) fence(CLK_GLOBAL_MEM_FENCE, scope);
}

#define LIST(...) __VA_ARGS__

// Defines `name` and both forms of `name`_explicit, whose result is `value`.
#define ORDERED(R, name, parameters, arguments, value)                                 \
  BUILTIN R name##_explicit(LIST parameters, memory_order order, memory_scope scope) { \
    fence_before(order, scope);                                                        \
    const R result = value;                                                            \
    fence_after(order, scope);                                                         \
    return result;                                                                     \
  }                                                                                    \
  SHORT_FORMS(R, name, parameters, arguments)

#define SHORT_FORMS(R, name, parameters, arguments)                     \
  BUILTIN R name##_explicit(LIST parameters, memory_order order) {      \
    return name##_explicit(LIST arguments, order, memory_scope_device); \
  }                                                                     \
  BUILTIN R name(LIST parameters) { return name##_explicit(LIST arguments, memory_order_seq_cst); }

#define COMPARE_EXCHANGE(expected_space, space, T, Bits, name)                                    \
  BUILTIN bool name##_explicit(volatile space atomic_##T* p, expected_space T* expected, T value, \
                               memory_order success, memory_order failure, memory_scope scope) {  \
    const Bits wanted = as_##Bits(*expected);                                                     \
    fence_before(success, scope);                                                                 \
    const Bits found = atom_cmpxchg((volatile space Bits*)p, wanted, as_##Bits(value));           \
    fence_after(success == memory_order_release ? failure : success, scope);                      \
    if (found != wanted) *expected = as_##T(found);                                               \
    return found == wanted;                                                                       \
  }                                                                                               \
  BUILTIN bool name##_explicit(volatile space atomic_##T* p, expected_space T* expected, T value, \
                               memory_order success, memory_order failure) {                      \
    return name##_explicit(p, expected, value, success, failure, memory_scope_device);            \
  }                                                                                               \
  BUILTIN bool name(volatile space atomic_##T* p, expected_space T* expected, T value) {          \
    return name##_explicit(p, expected, value, memory_order_seq_cst, memory_order_seq_cst);       \
  }

#define COMPARE_EXCHANGES(space, T, Bits, name)  \
  COMPARE_EXCHANGE(global, space, T, Bits, name) \
  COMPARE_EXCHANGE(local, space, T, Bits, name)  \
  COMPARE_EXCHANGE(generic, space, T, Bits, name)

// An aligned volatile access is atomic on every target.
#define ANY_TYPE_ATOMICS(space, T, Bits)                                                                              \
  BUILTIN void atomic_init(volatile space atomic_##T* p, T value) { *(volatile space T*)p = value; }                  \
  BUILTIN void atomic_store_explicit(volatile space atomic_##T* p, T value, memory_order order, memory_scope scope) { \
    fence_before(order, scope);                                                                                       \
    *(volatile space T*)p = value;                                                                                    \
    fence_after(order, scope);                                                                                        \
  }                                                                                                                   \
  SHORT_FORMS(void, atomic_store, (volatile space atomic_##T * p, T value), (p, value))                               \
  ORDERED(T, atomic_load, (volatile space atomic_##T * p), (p), *(volatile space T*)p)                                \
  ORDERED(T, atomic_exchange, (volatile space atomic_##T * p, T value), (p, value),                                   \
          as_##T(atom_xchg((volatile space Bits*)p, as_##Bits(value))))                                               \
  COMPARE_EXCHANGES(space, T, Bits, atomic_compare_exchange_strong)                                                   \
  COMPARE_EXCHANGES(space, T, Bits, atomic_compare_exchange_weak)

#define ORDERED_FETCH(space, T, Operand, operation)                                                \
  ORDERED(T, atomic_fetch_##operation, (volatile space atomic_##T * p, Operand value), (p, value), \
          atom_##operation((volatile space T*)p, (T)value))

#define INTEGER_ATOMICS(space, T) \
  ANY_TYPE_ATOMICS(space, T, T)   \
  ORDERED_FETCH(space, T, T, add) \
  ORDERED_FETCH(space, T, T, sub) \
  ORDERED_FETCH(space, T, T, and) \
  ORDERED_FETCH(space, T, T, or)  \
  ORDERED_FETCH(space, T, T, xor) \
  ORDERED_FETCH(space, T, T, min) \
  ORDERED_FETCH(space, T, T, max)

WRITABLE_SPACES(INTEGER_ATOMICS, int)
WRITABLE_SPACES(INTEGER_ATOMICS, uint)
WRITABLE_SPACES(INTEGER_ATOMICS, long)
WRITABLE_SPACES(INTEGER_ATOMICS, ulong)
WRITABLE_SPACES(ANY_TYPE_ATOMICS, float, uint)
WRITABLE_SPACES(ANY_TYPE_ATOMICS, double, ulong)
// atomic_uintptr_t moves by a ptrdiff_t.
WRITABLE_SPACES(ORDERED_FETCH, ulong, long, add)
WRITABLE_SPACES(ORDERED_FETCH, ulong, long, sub)

#define FLAG_ATOMICS(space, Flag)                                                                                    \
  ORDERED(bool, atomic_flag_test_and_set, (volatile space Flag * p), (p), atom_xchg((volatile space int*)p, 1) != 0) \
  BUILTIN void atomic_flag_clear_explicit(volatile space Flag* p, memory_order order, memory_scope scope) {          \
    atomic_store_explicit(p, 0, order, scope);                                                                       \
  }                                                                                                                  \
  SHORT_FORMS(void, atomic_flag_clear, (volatile space Flag * p), (p))

WRITABLE_SPACES(FLAG_ATOMICS, atomic_flag)
