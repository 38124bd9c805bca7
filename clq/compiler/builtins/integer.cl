// The 24-bit forms are defined only for operands that fit, and a whole multiplication costs no more.
BINARY(mul24, int, int, as_uint(x) * y)
BINARY(mul24, uint, uint, (x * y))
#ifdef GPU
// LLVM would factor a chain of these, at the cost of an addition for every two.
static uint multiply_add(uint x, uint y, uint z) {
  uint sum;
  __asm__("mad.lo.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(x), "r"(y), "r"(z));
  return sum;
}
#else
static uint multiply_add(uint x, uint y, uint z) { return x * y + z; }
#endif
TERNARY(mad24, int, multiply_add(x, y, z))
TERNARY(mad24, uint, multiply_add(x, y, z))

// libclc multiplies longs in four parts, and its older versions lack mad_hi and ctz.
#define INTEGER_FUNCTIONS(T, Wide)                     \
  BINARY(mul_hi, T, T, ((Wide)x * y) >> 8 * sizeof(T)) \
  TERNARY(mad_hi, T, (ulong)mul_hi(x, y) + z)          \
  UNARY(ctz, T, x == 0 ? 8 * sizeof(T) : sizeof(T) == 8 ? __builtin_ctzl(x) : __builtin_ctz(x))

INTEGER_FUNCTIONS(char, int)
INTEGER_FUNCTIONS(uchar, uint)
INTEGER_FUNCTIONS(short, int)
INTEGER_FUNCTIONS(ushort, uint)
INTEGER_FUNCTIONS(int, long)
INTEGER_FUNCTIONS(uint, ulong)
INTEGER_FUNCTIONS(long, __int128)
INTEGER_FUNCTIONS(ulong, unsigned __int128)
