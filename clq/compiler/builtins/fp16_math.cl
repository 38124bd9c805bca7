// The mathematical, common and geometric functions of half.

#define WIDE(n, x) convert_float##n(x)

#define OF_ONE(n, name)            \
  BUILTIN float##n name(float##n); \
  BUILTIN half##n name(half##n x) { return convert_half##n(name(WIDE(n, x))); }
#define OF_TWO(n, name)                      \
  BUILTIN float##n name(float##n, float##n); \
  BUILTIN half##n name(half##n x, half##n y) { return convert_half##n(name(WIDE(n, x), WIDE(n, y))); }
#define OF_THREE(n, name)                                             \
  BUILTIN float##n name(float##n, float##n, float##n);                \
  BUILTIN half##n name(half##n x, half##n y, half##n z) {             \
    return convert_half##n(name(WIDE(n, x), WIDE(n, y), WIDE(n, z))); \
  }
#define WITH_INT(n, name)                  \
  BUILTIN float##n name(float##n, int##n); \
  BUILTIN half##n name(half##n x, int##n y) { return convert_half##n(name(WIDE(n, x), y)); }

WIDTHS(OF_ONE, acos)
WIDTHS(OF_ONE, acosh)
WIDTHS(OF_ONE, acospi)
WIDTHS(OF_ONE, asin)
WIDTHS(OF_ONE, asinh)
WIDTHS(OF_ONE, asinpi)
WIDTHS(OF_ONE, atan)
WIDTHS(OF_ONE, atanh)
WIDTHS(OF_ONE, atanpi)
WIDTHS(OF_ONE, cbrt)
WIDTHS(OF_ONE, ceil)
WIDTHS(OF_ONE, cos)
WIDTHS(OF_ONE, cosh)
WIDTHS(OF_ONE, cospi)
WIDTHS(OF_ONE, degrees)
WIDTHS(OF_ONE, erf)
WIDTHS(OF_ONE, erfc)
WIDTHS(OF_ONE, exp)
WIDTHS(OF_ONE, exp2)
WIDTHS(OF_ONE, exp10)
WIDTHS(OF_ONE, expm1)
WIDTHS(OF_ONE, floor)
WIDTHS(OF_ONE, lgamma)
WIDTHS(OF_ONE, log)
WIDTHS(OF_ONE, log2)
WIDTHS(OF_ONE, log10)
WIDTHS(OF_ONE, log1p)
WIDTHS(OF_ONE, logb)
WIDTHS(OF_ONE, radians)
WIDTHS(OF_ONE, rint)
WIDTHS(OF_ONE, round)
WIDTHS(OF_ONE, rsqrt)
WIDTHS(OF_ONE, sign)
WIDTHS(OF_ONE, sin)
WIDTHS(OF_ONE, sinh)
WIDTHS(OF_ONE, sinpi)
WIDTHS(OF_ONE, sqrt)
WIDTHS(OF_ONE, tan)
WIDTHS(OF_ONE, tanh)
WIDTHS(OF_ONE, tanpi)
WIDTHS(OF_ONE, tgamma)
WIDTHS(OF_ONE, trunc)
WIDTHS(OF_TWO, atan2)
WIDTHS(OF_TWO, atan2pi)
WIDTHS(OF_TWO, fdim)
WIDTHS(OF_TWO, fmod)
WIDTHS(OF_TWO, hypot)
WIDTHS(OF_TWO, maxmag)
WIDTHS(OF_TWO, minmag)
WIDTHS(OF_TWO, pow)
WIDTHS(OF_TWO, powr)
WIDTHS(OF_TWO, remainder)
WIDTHS(OF_TWO, step)
WIDTHS(OF_THREE, mix)
WIDTHS(OF_THREE, smoothstep)
WIDTHS(WITH_INT, ldexp)
WIDTHS(WITH_INT, pown)
WIDTHS(WITH_INT, rootn)

// These stay whole vectors, which a GPU takes two elements at a time. GPUs before sm_53 and the host have no fma of
// halves, and one of floats would round twice. Where a sum of doubles is inexact, the product is too small to matter.
#define INSTRUCTIONS(n, ...)                                                                    \
  BUILTIN half##n mad(half##n x, half##n y, half##n z) {                                        \
    _Pragma("OPENCL FP_CONTRACT ON");                                                           \
    return x * y + z;                                                                           \
  }                                                                                             \
  BUILTIN half##n fma(half##n x, half##n y, half##n z) {                                        \
    if (__clq_build_option("__CUDA_ARCH") >= 530) return __builtin_elementwise_fma(x, y, z);    \
    return convert_half##n(convert_double##n(x) * convert_double##n(y) + convert_double##n(z)); \
  }                                                                                             \
  BUILTIN half##n fmin(half##n x, half##n y) { return __builtin_elementwise_min(x, y); }        \
  BUILTIN half##n fmax(half##n x, half##n y) { return __builtin_elementwise_max(x, y); }        \
  BUILTIN half##n min(half##n x, half##n y) { return fmin(x, y); }                              \
  BUILTIN half##n max(half##n x, half##n y) { return fmax(x, y); }                              \
  BUILTIN half##n clamp(half##n x, half##n low, half##n high) { return fmin(fmax(x, low), high); }
WIDTHS(INSTRUCTIONS)

#define WITH_SCALARS(n, ...)                                                                              \
  WITH_SCALAR_FORM(n, , , fmin, half, half)                                                               \
  WITH_SCALAR_FORM(n, , , fmax, half, half)                                                               \
  WITH_SCALAR_FORM(n, , , min, half, half)                                                                \
  WITH_SCALAR_FORM(n, , , max, half, half)                                                                \
  WITH_SCALAR_FORM(n, , , ldexp, half, int)                                                               \
  BUILTIN half##n clamp(half##n x, half low, half high) { return clamp(x, (half##n)low, (half##n)high); } \
  BUILTIN half##n mix(half##n x, half##n y, half part) { return mix(x, y, (half##n)part); }               \
  BUILTIN half##n step(half edge, half##n x) { return step((half##n)edge, x); }                           \
  BUILTIN half##n smoothstep(half low, half high, half##n x) { return smoothstep((half##n)low, (half##n)high, x); }
VECTORS(WITH_SCALARS)

#define EXPONENT(n, ...)          \
  BUILTIN int##n ilogb(float##n); \
  BUILTIN int##n ilogb(half##n x) { return ilogb(WIDE(n, x)); }
WIDTHS(EXPONENT)

#define AND_HALF(space, n, name)                                    \
  BUILTIN float##n name(float##n, float##n*);                       \
  BUILTIN half##n name(half##n x, space half##n* second) {          \
    float##n wide;                                                  \
    const half##n first = convert_half##n(name(WIDE(n, x), &wide)); \
    *second = convert_half##n(wide);                                \
    return first;                                                   \
  }
#define AND_INT(space, n, name)                   \
  BUILTIN float##n name(float##n, space int##n*); \
  BUILTIN half##n name(half##n x, space int##n* second) { return convert_half##n(name(WIDE(n, x), second)); }

// A fraction must not round up to 1.
#define TWO_RESULTS(space, n)                                            \
  AND_HALF(space, n, modf)                                               \
  AND_HALF(space, n, sincos)                                             \
  AND_INT(space, n, frexp)                                               \
  AND_INT(space, n, lgamma_r)                                            \
  BUILTIN float##n fract(float##n, float##n*);                           \
  BUILTIN half##n fract(half##n x, space half##n* whole) {               \
    float##n wide;                                                       \
    const half##n part = convert_half##n(fract(WIDE(n, x), &wide));      \
    *whole = convert_half##n(wide);                                      \
    return part == (half)1 ? (half##n)0x1.ffcp-1h : part;                \
  }                                                                      \
  BUILTIN float##n remquo(float##n, float##n, space int##n*);            \
  BUILTIN half##n remquo(half##n x, half##n y, space int##n* quotient) { \
    return convert_half##n(remquo(WIDE(n, x), WIDE(n, y), quotient));    \
  }
#define TWO_RESULTS_ANYWHERE(n, ...) WRITABLE_SPACES(TWO_RESULTS, n)
WIDTHS(TWO_RESULTS_ANYWHERE)

// The squares of halves neither overflow nor underflow a float.
#define GEOMETRY(n)                                                                            \
  BUILTIN float dot(float##n, float##n);                                                       \
  static BUILTIN half wide_length(float##n p) { return sqrt(dot(p, p)); }                      \
  BUILTIN half dot(half##n p, half##n q) { return dot(WIDE(n, p), WIDE(n, q)); }               \
  BUILTIN half length(half##n p) { return wide_length(WIDE(n, p)); }                           \
  BUILTIN half distance(half##n p, half##n q) { return wide_length(WIDE(n, p) - WIDE(n, q)); } \
  OF_ONE(n, normalize)
GEOMETRY()
GEOMETRY(2)
GEOMETRY(3)
GEOMETRY(4)
OF_TWO(3, cross)
OF_TWO(4, cross)
