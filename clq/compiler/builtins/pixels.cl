// Pixels as they lie in memory, and their conversion from and to colours. backend/image_abi.hpp is the other side.

typedef enum { flat, layered, volume, row } Geometry;
typedef enum { unorm, snorm, unsigned_integer, signed_integer, floating } Number;

typedef const global struct {
  ulong data, row_pitch, slice_pitch, surface, textures[5];
  uint size[3], geometry, order, type, format;
}* Image;

typedef uint Format;
static uint channel_count(Format format) { return format & 0xff; }
static uint channel_bytes(Format format) { return format >> 8 & 0xff; }
static Number number(Format format) { return format >> 16 & 0xff; }
static bool is_bgra(Format format) { return (format & 1 << 24) != 0; }
static uint pixel_bytes(Format format) { return channel_count(format) * channel_bytes(format); }
// RGBA in normalised bytes is most programs' format, and moves so little memory that the tests of a format would show.
#define USUAL_FORMAT (4 | 1 << 8 | unorm << 16)

#define VECTOR_AS(T, x) __builtin_convertvector(x, T)

static int3 size_of(Image image) { return (int3)(image->size[0], image->size[1], image->size[2]); }

static bool is_within(Image image, int3 at) {
  return (uint)at.x < image->size[0] && (uint)at.y < image->size[1] && (uint)at.z < image->size[2];
}

static global uchar* address_of(Image image, int3 at) {
  const ulong in_row = (ulong)at.x * pixel_bytes(image->format);
  return (global uchar*)(image->data + at.z * image->slice_pitch + at.y * image->row_pitch + in_row);
}

static uint load_channel(const global uchar* pixel, uint bytes, uint index) {
  if (bytes == 1) return pixel[index];
  return bytes == 2 ? ((const global ushort*)pixel)[index] : ((const global uint*)pixel)[index];
}

// The channels as they are stored. Outside the image they are zeros.
static uint4 load_within(Image image, int3 at) {
  uint4 channels = 0;
  if (!is_within(image, at)) return channels;
  const global uchar* const pixel = address_of(image, at);
  const uint bytes = channel_bytes(image->format);
  channels.x = load_channel(pixel, bytes, 0);
  if (channel_count(image->format) > 1) channels.y = load_channel(pixel, bytes, 1);
  if (channel_count(image->format) > 2)
    channels.zw = (uint2)(load_channel(pixel, bytes, 2), load_channel(pixel, bytes, 3));
  return channels;
}

// From the order of the channels to that of a colour.
#define ARRANGE(T)                                                           \
  static BUILTIN T##4 arranged(Image image, T##4 channels) {                 \
    if (is_bgra(image->format)) channels = channels.zyxw;                    \
    if ((channel_count(image->format) & 1) != 0) channels.y = 0;             \
    if ((channel_count(image->format) & 4) == 0) channels.zw = (T##2)(0, 1); \
    return channels;                                                         \
  }
ARRANGE(float)
ARRANGE(uint)

static uint unsigned_limit(uint bytes) { return ~0u >> (32 - 8 * bytes); }
static int signed_limit(uint bytes) { return unsigned_limit(bytes) >> 1; }

static int4 with_sign(Image image, uint4 channels) {
  const int unused = 32 - 8 * channel_bytes(image->format);
  return as_int4(channels << unused) >> unused;
}

static uint4 ui_from(Image image, uint4 channels) { return arranged(image, channels); }
static int4 i_from(Image image, uint4 channels) {
  return as_int4(arranged(image, as_uint4(with_sign(image, channels))));
}

static float4 f_from(Image image, uint4 channels) {
  float4 colour = as_float4(channels);
  if (number(image->format) == unorm) {
    colour = VECTOR_AS(float4, channels) / unsigned_limit(channel_bytes(image->format));
  } else if (number(image->format) == snorm) {
    colour = fmax(VECTOR_AS(float4, with_sign(image, channels)) / signed_limit(channel_bytes(image->format)), -1.0f);
  } else if (channel_bytes(image->format) == 2) {
    colour = VECTOR_AS(float4, as_half4(VECTOR_AS(ushort4, channels)));
  }
  return arranged(image, colour);
}

static half4 h_from(Image image, uint4 channels) { return VECTOR_AS(half4, f_from(image, channels)); }

static uint4 channels_from_ui(Number kind, uint bytes, uint4 colour) {
  return __builtin_elementwise_min(colour, (uint4)unsigned_limit(bytes));
}

static uint4 channels_from_i(Number kind, uint bytes, int4 colour) {
  const int4 most = signed_limit(bytes);
  return as_uint4(__builtin_elementwise_min(__builtin_elementwise_max(colour, -most - 1), most));
}

// Only the bits that fit in a channel count.
static uint4 channels_from_f(Number kind, uint bytes, float4 colour) {
#pragma OPENCL FP_CONTRACT ON
  if (bytes == 4) return as_uint4(colour);
  // Adding this rounds a small number to a whole one, and leaves that in the low bits. A GPU's conversions are slower.
  const float shift = 0x1.8p23f;
  if (kind == unorm) return as_uint4(fmin(fmax(colour, 0.0f), 1.0f) * (float)unsigned_limit(bytes) + shift);
  if (bytes == 2 && kind == floating) return VECTOR_AS(uint4, as_ushort4(VECTOR_AS(half4, colour)));
  const float most = signed_limit(bytes);
  return as_uint4(fmin(fmax(colour == colour ? colour * most : 0, -most - 1), most) + shift);
}

static uint4 channels_from_h(Number kind, uint bytes, half4 colour) {
  return channels_from_f(kind, bytes, VECTOR_AS(float4, colour));
}

// The pixel's bytes, from the first. Each size of channel has a branch of its own, in which the limits are constants.
#define PACKED(T, suffix)                                                                                  \
  static uint4 packed_##suffix(Format format, T##4 colour) {                                               \
    if ((channel_bytes(format) & 1) != 0) {                                                                \
      uint4 words = channels_from_##suffix(number(format), 1, colour);                                     \
      words.x = as_uint(VECTOR_AS(uchar4, words));                                                         \
      if (is_bgra(format)) words.x = as_uint(as_uchar4(words.x).zyxw);                                     \
      return words;                                                                                        \
    }                                                                                                      \
    if ((channel_bytes(format) & 4) != 0) return channels_from_##suffix(number(format), 4, colour);        \
    return (uint4)(as_uint2(VECTOR_AS(ushort4, channels_from_##suffix(number(format), 2, colour))), 0, 0); \
  }
PACKED(float, f)
PACKED(half, h)
PACKED(int, i)
PACKED(uint, ui)

#ifdef GPU
// The operands from 1 on are x in bytes, y, z, the first two bytes and the four words.
#define SURFACE_STORE(geometry, place, size, type, value)                                                    \
  __asm__ volatile("sust.b." geometry "." type ".zero [%0, {" place "}], {" value "};" ::"l"(surface),       \
                   "r"(at.x * size), "r"(at.y), "r"(at.z), "h"((ushort)words.x), "r"(words.x), "r"(words.y), \
                   "r"(words.z), "r"(words.w)                                                                \
                   : "memory")
// A test of bits makes no jump table.
#define SURFACE_STORES(...)                                     \
  if ((bytes & 4) != 0) {                                       \
    SURFACE_STORE(__VA_ARGS__, 4, "b32", "%5");                 \
  } else if ((bytes & 16) != 0) {                               \
    SURFACE_STORE(__VA_ARGS__, 16, "v4.b32", "%5, %6, %7, %8"); \
  } else if ((bytes & 8) != 0) {                                \
    SURFACE_STORE(__VA_ARGS__, 8, "v2.b32", "%5, %6");          \
  } else if ((bytes & 2) != 0) {                                \
    SURFACE_STORE(__VA_ARGS__, 2, "b16", "%4");                 \
  } else {                                                      \
    SURFACE_STORE(__VA_ARGS__, 1, "b8", "%4");                  \
  }                                                             \
  return
#endif

// A write outside the image does nothing.
static void store(Image image, Format format, ulong surface, Geometry geometry, int3 at, uint4 words) {
  const uint bytes = pixel_bytes(format);
#ifdef GPU
  if (geometry == layered) {
    SURFACE_STORES("a2d", "%3, %1, %2, %2");
  } else if (geometry == volume) {
    SURFACE_STORES("3d", "%1, %2, %3, %3");
  } else if (geometry == flat && surface != 0) {
    SURFACE_STORES("2d", "%1, %2");
  }
#endif
  if (!is_within(image, at)) return;
  global uchar* const pixel = address_of(image, at);
  if (bytes == 4) *(global uint*)pixel = words.x;
  if (bytes == 16) *(global uint4*)pixel = words;
  if (bytes == 8) *(global uint2*)pixel = words.xy;
  if (bytes == 2) *(global ushort*)pixel = words.x;
  if (bytes == 1) *pixel = words.x;
}

// The surface is loaded before the format is tested, so one wait serves both loads.
#define WRITE_PIXEL(T, suffix, is_usual)                                                                           \
  static void write_##suffix(Image image, Geometry geometry, int3 at, T##4 colour) {                               \
    const ulong surface = image->surface;                                                                          \
    const Format format = image->format;                                                                           \
    if (is_usual) return store(image, USUAL_FORMAT, surface, geometry, at, packed_##suffix(USUAL_FORMAT, colour)); \
    store(image, format, surface, geometry, at, packed_##suffix(format, colour));                                  \
  }
WRITE_PIXEL(float, f, format == USUAL_FORMAT)
WRITE_PIXEL(half, h, format == USUAL_FORMAT)
WRITE_PIXEL(int, i, false)
WRITE_PIXEL(uint, ui, false)
