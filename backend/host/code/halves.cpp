#include "backend/host/code/halves.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace clq::backend::host {

float extend_half(float half) {
  const auto bits = std::bit_cast<std::uint32_t>(half);
  const std::uint32_t sign = (bits & 0x8000) << 16;
  const std::uint32_t magnitude = bits & 0x7fff;
  std::uint32_t wide = (magnitude << 13) + (112 << 23);
  if (magnitude < 0x400) wide = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  if (magnitude >= 0x7c00) wide |= magnitude == 0x7c00 ? 0x7f800000 : 0x7fc00000;
  return std::bit_cast<float>(sign | wide);
}

float truncate_double_to_half(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const int exponent = std::max(static_cast<int>(bits >> 52 & 0x7ff) - 1023, -14);
  std::uint32_t magnitude = std::isnan(value) ? 0x7e00 : 0x7c00;
  if (exponent <= 15) {
    // In units of the half's last place. A carry out of the significand raises the exponent, as it should.
    const double units = std::abs(value) * std::bit_cast<double>(static_cast<std::uint64_t>(1033 - exponent) << 52);
    magnitude = ((exponent + 14) << 10) + static_cast<int>(std::rint(units));
  }
  return std::bit_cast<float>(static_cast<std::uint32_t>(bits >> 48 & 0x8000) | magnitude);
}

float truncate_float_to_half(float value) { return truncate_double_to_half(value); }

}  // namespace clq::backend::host
