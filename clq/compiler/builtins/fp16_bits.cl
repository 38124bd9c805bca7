// The functions that compare halves, or move their bits without arithmetic.

#define BITS(n, x) as_ushort##n(x)
#define MAGNITUDE(n, x) (ushort##n)(BITS(n, x) & (ushort)0x7fff)

#define SIGNS(n, ...)                                                                                        \
  BUILTIN half##n bitselect(half##n x, half##n y, half##n which) {                                           \
    return as_half##n((ushort##n)((BITS(n, x) & ~BITS(n, which)) | (BITS(n, y) & BITS(n, which))));          \
  }                                                                                                          \
  BUILTIN half##n select(half##n x, half##n y, short##n which) { return which ? y : x; }                     \
  BUILTIN half##n select(half##n x, half##n y, ushort##n which) { return select(x, y, as_short##n(which)); } \
  BUILTIN half##n fabs(half##n x) { return as_half##n(MAGNITUDE(n, x)); }                                    \
  BUILTIN half##n copysign(half##n x, half##n y) { return bitselect(x, y, (half##n)(-0.0h)); }               \
  BUILTIN half##n nan(ushort##n code) { return as_half##n((ushort##n)((code & (ushort)0x1ff) | (ushort)0x7e00)); }
WIDTHS(SIGNS)

static half next_half(half x, half y) {
  if (x != x || y != y) return x + y;
  if (x == y) return y;
  if (x == 0) return copysign(0x1p-24h, y);
  return as_half((ushort)(as_ushort(x) + ((x < y) == (x > 0) ? 1 : -1)));
}
BINARY(nextafter, half, half, next_half(x, y))

// The operators give what the functions must: 1 for a scalar, and -1 in each element of a vector.
#define RELATIONS(n, Truth)                                                                     \
  BUILTIN Truth isequal(half##n x, half##n y) { return x == y; }                                \
  BUILTIN Truth isnotequal(half##n x, half##n y) { return x != y; }                             \
  BUILTIN Truth isgreater(half##n x, half##n y) { return x > y; }                               \
  BUILTIN Truth isgreaterequal(half##n x, half##n y) { return x >= y; }                         \
  BUILTIN Truth isless(half##n x, half##n y) { return x < y; }                                  \
  BUILTIN Truth islessequal(half##n x, half##n y) { return x <= y; }                            \
  BUILTIN Truth islessgreater(half##n x, half##n y) { return x < y || x > y; }                  \
  BUILTIN Truth isordered(half##n x, half##n y) { return x == x && y == y; }                    \
  BUILTIN Truth isunordered(half##n x, half##n y) { return x != x || y != y; }                  \
  BUILTIN Truth isfinite(half##n x) { return MAGNITUDE(n, x) < (ushort)0x7c00; }                \
  BUILTIN Truth isinf(half##n x) { return MAGNITUDE(n, x) == (ushort)0x7c00; }                  \
  BUILTIN Truth isnan(half##n x) { return MAGNITUDE(n, x) > (ushort)0x7c00; }                   \
  BUILTIN Truth isnormal(half##n x) { return MAGNITUDE(n, x) >= (ushort)0x400 && isfinite(x); } \
  BUILTIN Truth signbit(half##n x) { return as_short##n(x) < (short)0; }
#define VECTOR_RELATIONS(n, ...) RELATIONS(n, short##n)
RELATIONS(, int)
VECTORS(VECTOR_RELATIONS)

#define SHUFFLE(n, m)                                                                                  \
  BUILTIN ushort##n shuffle(ushort##m, ushort##n);                                                     \
  BUILTIN ushort##n shuffle2(ushort##m, ushort##m, ushort##n);                                         \
  BUILTIN half##n shuffle(half##m x, ushort##n mask) { return as_half##n(shuffle(BITS(m, x), mask)); } \
  BUILTIN half##n shuffle2(half##m x, half##m y, ushort##n mask) {                                     \
    return as_half##n(shuffle2(BITS(m, x), BITS(m, y), mask));                                         \
  }
#define SHUFFLES(n) SHUFFLE(n, 2) SHUFFLE(n, 4) SHUFFLE(n, 8) SHUFFLE(n, 16)
SHUFFLES(2)
SHUFFLES(4)
SHUFFLES(8)
SHUFFLES(16)

#define LOAD(space, n)                                           \
  BUILTIN half##n vload##n(size_t offset, const space half* p) { \
    half##n x;                                                   \
    __builtin_memcpy(&x, p + offset * n, 2 * n);                 \
    return x;                                                    \
  }
#define STORE(space, n) \
  BUILTIN void vstore##n(half##n x, size_t offset, space half* p) { __builtin_memcpy(p + offset * n, &x, 2 * n); }
#define LOADS_AND_STORES(n, ...) LOAD(constant, n) WRITABLE_SPACES(LOAD, n) WRITABLE_SPACES(STORE, n)
VECTORS(LOADS_AND_STORES)

#define COPY(n, to_space, from_space)                                                                               \
  BUILTIN event_t async_work_group_strided_copy(to_space ushort##n*, const from_space ushort##n*, size_t, size_t,   \
                                                event_t);                                                           \
  BUILTIN event_t async_work_group_strided_copy(to_space half##n* to, const from_space half##n* from, size_t count, \
                                                size_t stride, event_t event) {                                     \
    return async_work_group_strided_copy((to_space ushort##n*)to, (const from_space ushort##n*)from, count, stride, \
                                         event);                                                                    \
  }                                                                                                                 \
  BUILTIN event_t async_work_group_copy(to_space half##n* to, const from_space half##n* from, size_t count,         \
                                        event_t event) {                                                            \
    return async_work_group_strided_copy(to, from, count, 1, event);                                                \
  }
#define COPIES(n, ...)   \
  COPY(n, local, global) \
  COPY(n, global, local) BUILTIN void prefetch(const global half##n* p, size_t count) {}
WIDTHS(COPIES)
