#pragma once

// What steps do to their cells, for the model and for the program's host tasks.

#include <span>

#include "program.hpp"

namespace model {

/// An image has rows of this many words, and a rectangle is the first half of each.
inline constexpr std::size_t row_words = 8;

inline constexpr const char* kernel_source = R"(
void mix_word(global uint* target, uint a, global const uint* b, uint salt, uint delay) {
  const size_t i = get_global_id(0);
  const uint result = target[i] * 5 + a * 31 + b[i] * 17 + salt;
  uint x = result | 1;
  for (uint round = i == 0 ? delay : 0; round > 0; --round) x = (x ^ (x >> 15)) * 0x2c1b3c6dU;
  if (x != 0) target[i] = result;
}

int2 pixel(int width) { return (int2)((int)get_global_id(0) % width, (int)get_global_id(0) / width); }

kernel void mix_cells(global uint* target, global const uint* a, global const uint* b, uint salt, uint delay) {
  mix_word(target, a[get_global_id(0)], b, salt, delay);
}

kernel void mix_image(global uint* target, read_only image2d_t a, global const uint* b, uint salt, uint delay) {
  mix_word(target, read_imageui(a, pixel(get_image_width(a))).x, b, salt, delay);
}

kernel void paint(write_only image2d_t target, global const uint* words) {
  write_imageui(target, pixel(get_image_width(target)), (uint4)words[get_global_id(0)]);
})";

inline void mix(std::span<Word> target, const Word* a, const Word* b, Word salt) {
  for (std::size_t i = 0; i < target.size(); ++i) target[i] = target[i] * 5 + a[i] * 31 + b[i] * 17 + salt;
}

inline void initialise(std::span<Word> words, Index cell) {
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = static_cast<Word>((cell << 20) + i) * 0x9e3779b1U;
}

}  // namespace model
