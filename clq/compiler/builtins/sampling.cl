// From coordinates to colours: by a GPU's textures, and otherwise by the specification's formulas.
//
// A pixel is named by three whole floats. Only the first `dimensions` of a place are scaled, wrapped and filtered.

#define FLOOR __builtin_elementwise_floor
#define RINT __builtin_elementwise_rint

static uint bits_of(sampler_t sampler) { return __builtin_astype(sampler, ulong); }
static uint addressing(uint sampler) { return sampler & 0xe; }
static bool wraps(uint sampler) { return addressing(sampler) >= CLK_ADDRESS_REPEAT; }
static float3 as_coordinates(int3 at) { return VECTOR_AS(float3, at); }

static float3 in_a_layer(Image image, Geometry geometry, float3 place) {
  if (geometry == layered) place.z = fmin(fmax(RINT(place.z), 0.0f), (float)(image->size[2] - 1));
  return place;
}

static int3 sampled_axes(uint dimensions) { return (int3)(0, 1, 2) < (int)dimensions; }

// The place, in pixels.
static float3 unnormalised(Image image, uint dimensions, uint sampler, float3 place) {
  if (!wraps(sampler) && (sampler & CLK_NORMALIZED_COORDS_TRUE) == 0) return place;
  float3 share = place;
  if (addressing(sampler) == CLK_ADDRESS_REPEAT) share = place - FLOOR(place);
  if (addressing(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
    share = __builtin_elementwise_abs(place - 2 * RINT(0.5f * place));
  return sampled_axes(dimensions) ? share * as_coordinates(size_of(image)) : place;
}

// For a pixel that is at most one size outside.
static float3 wrapped(Image image, uint sampler, float3 pixel) {
  if (addressing(sampler) != CLK_ADDRESS_REPEAT) return pixel;
  const float3 size = as_coordinates(size_of(image));
  return pixel < 0 ? pixel + size : pixel >= size ? pixel - size : pixel;
}

#ifdef GPU

#define FETCH(T, type, to)                                                        \
  static T##4 fetch_##T(ulong texture, Geometry geometry, float3 at, int layer) { \
    T x, y, z, w;                                                                 \
    if (geometry == flat) {                                                       \
      __asm__("tex.2d.v4." type ".f32 {%0, %1, %2, %3}, [%4, {%5, %6}];"          \
              : to(x), to(y), to(z), to(w)                                        \
              : "l"(texture), "f"(at.x), "f"(at.y));                              \
    } else if (geometry == layered) {                                             \
      __asm__("tex.a2d.v4." type ".f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];" \
              : to(x), to(y), to(z), to(w)                                        \
              : "l"(texture), "r"(layer), "f"(at.x), "f"(at.y));                  \
    } else {                                                                      \
      __asm__("tex.3d.v4." type ".f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];"  \
              : to(x), to(y), to(z), to(w)                                        \
              : "l"(texture), "f"(at.x), "f"(at.y), "f"(at.z));                   \
    }                                                                             \
    return (T##4)(x, y, z, w);                                                    \
  }
FETCH(float, "f32", "=f")
FETCH(uint, "u32", "=r")

static float4 f_at(Image image, Geometry geometry, float3 pixel, bool border) {
  return arranged(image, fetch_float(image->textures[border], geometry, pixel + 0.5f, pixel.z));
}

// A texture of signed integers extends their signs by itself.
static uint4 ui_at(Image image, Geometry geometry, float3 pixel, bool border) {
  return arranged(image, fetch_uint(image->textures[border], geometry, pixel + 0.5f, pixel.z));
}

static int4 i_at(Image image, Geometry geometry, float3 pixel, bool border) {
  return as_int4(ui_at(image, geometry, pixel, border));
}

#else

static uint4 load_at(Image image, float3 pixel, bool border) {
  const float3 size = as_coordinates(size_of(image));
  return load_within(image, VECTOR_AS(int3, fmin(fmax(pixel, border ? -1.0f : 0.0f), border ? size : size - 1)));
}

#define PIXEL_AT(T, suffix)                                                            \
  static T##4 suffix##_at(Image image, Geometry geometry, float3 pixel, bool border) { \
    return suffix##_from(image, load_at(image, pixel, border));                        \
  }
PIXEL_AT(float, f)
PIXEL_AT(int, i)
PIXEL_AT(uint, ui)

#endif

static float4 weighed(Image image, Geometry geometry, uint dimensions, uint sampler, float3 place) {
  const float3 centred =
      unnormalised(image, dimensions, sampler, place) - (sampled_axes(dimensions) ? (float3)0.5f : 0);
  const float3 first = FLOOR(centred);
  const float3 far = centred - first;
  float4 sum = 0;
#ifdef GPU
#pragma nounroll  // It is seldom run, and inlined at every read.
#endif
  for (int corner = 0; corner < 1 << dimensions; ++corner) {
    const int3 is_far = (corner & (int3)(1, 2, 4)) != 0;
    const float3 weights = is_far ? far : 1 - far;
    const float3 pixel = wrapped(image, sampler, is_far ? first + 1 : first);
    sum += weights.x * weights.y * weights.z * f_at(image, geometry, pixel, addressing(sampler) == CLK_ADDRESS_CLAMP);
  }
  return sum;
}

#ifdef GPU
// A texture rounds the eight weights of a volume's pixels, which is more error than the CTS allows where their signs
// differ. So it filters each slice alone. `depth` is in pixels, and `thickness` is a slice's in the texture's units.
static float4 fetch_by_slices(ulong texture, float2 at, float depth, float thickness) {
  const float centre = FLOOR(depth - 0.5f) + 0.5f;
  const float far = depth - centre;
  return (1 - far) * fetch_float(texture, volume, (float3)(at, centre * thickness), 0) +
         far * fetch_float(texture, volume, (float3)(at, (centre + 1) * thickness), 0);
}
#endif

static float4 filtered(Image image, Geometry geometry, uint dimensions, uint sampler, float3 place) {
#ifdef GPU
  // An image has no texture that mirrors, so the place is mirrored here.
  const bool repeats = addressing(sampler) == CLK_ADDRESS_REPEAT;
  const ulong texture = image->textures[repeats ? 4 : 2 + (addressing(sampler) == CLK_ADDRESS_CLAMP)];
  const float3 in_pixels = unnormalised(image, dimensions, sampler, place);
  float3 at = repeats ? place : in_pixels;
  if (dimensions == 1) at.y = 0.5f;
  const Format format = image->format;
  const float4 channels = geometry == volume && number(format) != unorm
                              ? fetch_by_slices(texture, at.xy, in_pixels.z, repeats ? 1.0f / image->size[2] : 1)
                              : fetch_float(texture, geometry, at, place.z);
  if (__builtin_expect(format == USUAL_FORMAT, true)) return channels;
  // A texture weighs a byte of -128 as less than -1.
  if (number(format) != snorm || channel_bytes(format) != 1) return arranged(image, channels);
#endif
  return weighed(image, geometry, dimensions, sampler, place);
}

static half4 h_at(Image image, Geometry geometry, float3 pixel, bool border) {
  return VECTOR_AS(half4, f_at(image, geometry, pixel, border));
}

#define NEAREST(name, T, suffix)                                                                          \
  static T##4 name(Image image, Geometry geometry, uint dimensions, uint sampler, float3 place) {         \
    const float3 pixel = wrapped(image, sampler, FLOOR(unnormalised(image, dimensions, sampler, place))); \
    return suffix##_at(image, geometry, pixel, addressing(sampler) == CLK_ADDRESS_CLAMP);                 \
  }
NEAREST(nearest, float, f)
NEAREST(sample_i, int, i)
NEAREST(sample_ui, uint, ui)

static float4 sample_f(Image image, Geometry geometry, uint dimensions, uint sampler, float3 place) {
  if ((sampler & CLK_FILTER_LINEAR) != 0) return filtered(image, geometry, dimensions, sampler, place);
  return nearest(image, geometry, dimensions, sampler, place);
}

static half4 sample_h(Image image, Geometry geometry, uint dimensions, uint sampler, float3 place) {
  return VECTOR_AS(half4, sample_f(image, geometry, dimensions, sampler, place));
}
