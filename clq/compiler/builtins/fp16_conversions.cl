// convert_half, and conversions from half.

#define CAST(n, To, From, suffix) \
  BUILTIN To##n convert_##To##n##suffix(From##n x) { return __builtin_convertvector(x, To##n); }
#define CASTS(To, From, suffix)                             \
  BUILTIN To convert_##To##suffix(From x) { return (To)x; } \
  VECTORS(CAST, To, From, suffix)

#define EACH_ROUNDING(DEFINE, ...) \
  DEFINE(__VA_ARGS__, )            \
  DEFINE(__VA_ARGS__, _rte) DEFINE(__VA_ARGS__, _rtz) DEFINE(__VA_ARGS__, _rtp) DEFINE(__VA_ARGS__, _rtn)

EACH_ROUNDING(CASTS, half, half)
EACH_ROUNDING(CASTS, float, half)
EACH_ROUNDING(CASTS, double, half)

#define TO_INTEGER(n, To, suffix)                  \
  BUILTIN To##n convert_##To##n##suffix(float##n); \
  BUILTIN To##n convert_##To##n##suffix(half##n x) { return convert_##To##n##suffix(convert_float##n(x)); }
#define TO_INTEGERS(To, suffix) WIDTHS(TO_INTEGER, To, suffix) WIDTHS(TO_INTEGER, To, _sat##suffix)

#define DIRECTED(n, From, suffix)                         \
  BUILTIN half##n convert_half##n##suffix(From##n x) {    \
    half##n result;                                       \
    vstore_half##n##suffix(x, 0, (private half*)&result); \
    return result;                                        \
  }

// An integer that a float cannot hold is far beyond the largest half, however it is rounded.
#define DIRECTED_INTEGER(n, From, suffix)     \
  BUILTIN float##n convert_float##n(From##n); \
  BUILTIN half##n convert_half##n##suffix(From##n x) { return convert_half##n##suffix(convert_float##n(x)); }

#define TO_HALF(From, DEFINE) \
  CASTS(half, From, )         \
  CASTS(half, From, _rte) WIDTHS(DEFINE, From, _rtz) WIDTHS(DEFINE, From, _rtp) WIDTHS(DEFINE, From, _rtn)

TO_HALF(float, DIRECTED)
TO_HALF(double, DIRECTED)

#define INTEGER(T) TO_HALF(T, DIRECTED_INTEGER) EACH_ROUNDING(TO_INTEGERS, T)
INTEGER(char)
INTEGER(uchar)
INTEGER(short)
INTEGER(ushort)
INTEGER(int)
INTEGER(uint)
INTEGER(long)
INTEGER(ulong)
