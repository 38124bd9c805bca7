// Pixels as they lie in memory, and their conversion from and to colours. backend/image_abi.hpp is the other side.

typedef enum { flat, layered, volume, row } Geometry;
typedef enum { unorm, snorm, unsigned_integer, signed_integer, floating } Number;

typedef const global struct {
  ulong data, row_pitch, slice_pitch, surface, textures[6];
  uint size[3], geometry, order, type, channels, channel_bytes, number;
}* Image;

#define VECTOR_AS(T, x) __builtin_convertvector(x, T)

static int3 size_of(Image image) { return (int3)(image->size[0], image->size[1], image->size[2]); }

static bool is_within(Image image, int3 at) {
  return (uint)at.x < image->size[0] && (uint)at.y < image->size[1] && (uint)at.z < image->size[2];
}

static global uchar* address_of(Image image, int3 at) {
  const ulong pixel_bytes = image->channels * image->channel_bytes;
  return (global uchar*)(image->data + at.z * image->slice_pitch + at.y * image->row_pitch + at.x * pixel_bytes);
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
  const uint bytes = image->channel_bytes;
  channels.x = load_channel(pixel, bytes, 0);
  if (image->channels > 1) channels.y = load_channel(pixel, bytes, 1);
  if (image->channels > 2) channels.zw = (uint2)(load_channel(pixel, bytes, 2), load_channel(pixel, bytes, 3));
  return channels;
}

// From the order of the channels to that of a colour.
#define ARRANGE(T)                                           \
  static BUILTIN T##4 arranged(Image image, T##4 channels) { \
    if (image->order == CLK_BGRA) channels = channels.zyxw;  \
    if (image->channels < 2) channels.y = 0;                 \
    if (image->channels < 4) channels.zw = (T##2)(0, 1);     \
    return channels;                                         \
  }
ARRANGE(float)
ARRANGE(uint)

static uint unsigned_limit(Image image) { return ~0u >> (32 - 8 * image->channel_bytes); }
static int signed_limit(Image image) { return unsigned_limit(image) >> 1; }

static int4 with_sign(Image image, uint4 channels) {
  const int unused = 32 - 8 * image->channel_bytes;
  return as_int4(channels << unused) >> unused;
}

static uint4 ui_from(Image image, uint4 channels) { return arranged(image, channels); }
static int4 i_from(Image image, uint4 channels) {
  return as_int4(arranged(image, as_uint4(with_sign(image, channels))));
}

static float4 f_from(Image image, uint4 channels) {
  float4 colour = as_float4(channels);
  if (image->number == unorm) {
    colour = VECTOR_AS(float4, channels) / unsigned_limit(image);
  } else if (image->number == snorm) {
    colour = fmax(VECTOR_AS(float4, with_sign(image, channels)) / signed_limit(image), -1.0f);
  } else if (image->channel_bytes == 2) {
    colour = VECTOR_AS(float4, as_half4(VECTOR_AS(ushort4, channels)));
  }
  return arranged(image, colour);
}

static half4 h_from(Image image, uint4 channels) { return VECTOR_AS(half4, f_from(image, channels)); }

static uint4 channels_from_ui(Image image, uint4 colour) { return min(colour, unsigned_limit(image)); }

static uint4 channels_from_i(Image image, int4 colour) {
  return as_uint4(clamp(colour, -signed_limit(image) - 1, signed_limit(image)));
}

// Only the bits that fit in a channel count.
static uint4 channels_from_f(Image image, float4 colour) {
  // Adding this rounds a small number to a whole one, and leaves that in the low bits. A GPU's conversions are slower.
  const float shift = 0x1.8p23f;
  if (image->number == unorm) return as_uint4(fmin(fmax(colour, 0.0f), 1.0f) * (float)unsigned_limit(image) + shift);
  if (image->number == floating) {
    return image->channel_bytes == 4 ? as_uint4(colour) : VECTOR_AS(uint4, as_ushort4(VECTOR_AS(half4, colour)));
  }
  const float most = signed_limit(image);
  return as_uint4(fmin(fmax(colour == colour ? colour * most : 0, -most - 1), most) + shift);
}

static uint4 channels_from_h(Image image, half4 colour) { return channels_from_f(image, VECTOR_AS(float4, colour)); }

// The pixel's bytes, from the first.
static uint4 packed(Image image, uint4 channels) {
  if (image->order == CLK_BGRA) channels = channels.zyxw;
  if (image->channel_bytes == 1) return (uint4)(as_uint(VECTOR_AS(uchar4, channels)), 0, 0, 0);
  return image->channel_bytes == 2 ? (uint4)(as_uint2(VECTOR_AS(ushort4, channels)), 0, 0) : channels;
}

#ifdef GPU
// The operands from 1 on are x in bytes, y, z, the first two bytes and the four words.
#define SURFACE_STORE(geometry, place, type, value)                                                           \
  __asm__ volatile("sust.b." geometry "." type ".zero [%0, {" place "}], {" value "};" ::"l"(image->surface), \
                   "r"(at.x * bytes), "r"(at.y), "r"(at.z), "h"((ushort)words.x), "r"(words.x), "r"(words.y), \
                   "r"(words.z), "r"(words.w)                                                                 \
                   : "memory")
// A test of bits makes no jump table.
#define SURFACE_STORES(...)                                 \
  if ((bytes & 4) != 0) {                                   \
    SURFACE_STORE(__VA_ARGS__, "b32", "%5");                \
  } else if ((bytes & 16) != 0) {                           \
    SURFACE_STORE(__VA_ARGS__, "v4.b32", "%5, %6, %7, %8"); \
  } else if ((bytes & 8) != 0) {                            \
    SURFACE_STORE(__VA_ARGS__, "v2.b32", "%5, %6");         \
  } else if ((bytes & 2) != 0) {                            \
    SURFACE_STORE(__VA_ARGS__, "b16", "%4");                \
  } else {                                                  \
    SURFACE_STORE(__VA_ARGS__, "b8", "%4");                 \
  }                                                         \
  return
#endif

// A write outside the image does nothing.
static void store(Image image, Geometry geometry, int3 at, uint4 channels) {
  const uint4 words = packed(image, channels);
  const uint bytes = image->channels * image->channel_bytes;
#ifdef GPU
  if (geometry == layered) {
    SURFACE_STORES("a2d", "%3, %1, %2, %2");
  } else if (geometry == volume) {
    SURFACE_STORES("3d", "%1, %2, %3, %3");
  } else if (geometry == flat && image->surface != 0) {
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
