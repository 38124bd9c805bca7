#include "backend/host/code/imports.hpp"

#include <math.h>

#include <cstring>
#include <map>

#include "backend/host/code/halves.hpp"

namespace clq::backend::host {
namespace {

template <class Signature>
const void* address(Signature* function) {
  return reinterpret_cast<const void*>(function);
}

// lgamma writes the sign to a global variable, which threads would race for.
double log_gamma(double x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}

float log_gamma_float(float x) { return static_cast<float>(log_gamma(x)); }

// In double precision glibc's cube root is off by more than the 2 ulp that OpenCL allows.
double cube_root(double x) { return static_cast<double>(::cbrtl(x)); }

}  // namespace

#define CLQ_IMPORT(name, ...) \
  {#name, address<double(__VA_ARGS__)>(::name)}, { #name "f", address(::name##f) }
#define CLQ_UNARY(name) CLQ_IMPORT(name, double)
#define CLQ_BINARY(name) CLQ_IMPORT(name, double, double)

const void* find_import(std::string_view name) {
  // clang-format off
  const std::map<std::string_view, const void*> imports = {
      {"memcpy", address(std::memcpy)}, {"memmove", address(std::memmove)}, {"memset", address(std::memset)},
      {"lgamma", address(log_gamma)}, {"lgammaf", address(log_gamma_float)},
      {"__extendhfsf2", address(extend_half)}, {"__truncsfhf2", address(truncate_float_to_half)},
      {"__truncdfhf2", address(truncate_double_to_half)},
      {"cbrt", address(cube_root)}, {"cbrtf", address(::cbrtf)},
      CLQ_UNARY(acos), CLQ_UNARY(acosh), CLQ_UNARY(asin), CLQ_UNARY(asinh), CLQ_UNARY(atan), CLQ_UNARY(atanh),
      CLQ_UNARY(ceil), CLQ_UNARY(cos), CLQ_UNARY(cosh), CLQ_UNARY(erf), CLQ_UNARY(erfc), CLQ_UNARY(exp),
      CLQ_UNARY(exp10), CLQ_UNARY(exp2), CLQ_UNARY(expm1), CLQ_UNARY(floor), CLQ_UNARY(log), CLQ_UNARY(log10),
      CLQ_UNARY(log1p), CLQ_UNARY(log2), CLQ_UNARY(logb), CLQ_UNARY(nearbyint), CLQ_UNARY(rint), CLQ_UNARY(round),
      CLQ_UNARY(sin), CLQ_UNARY(sinh), CLQ_UNARY(tan), CLQ_UNARY(tanh), CLQ_UNARY(tgamma), CLQ_UNARY(trunc),
      CLQ_BINARY(atan2), CLQ_BINARY(fmax), CLQ_BINARY(fmin), CLQ_BINARY(fmod), CLQ_BINARY(hypot),
      CLQ_BINARY(nextafter), CLQ_BINARY(pow), CLQ_BINARY(remainder),
      CLQ_IMPORT(fma, double, double, double), CLQ_IMPORT(ldexp, double, int),
  };
  // clang-format on
  const auto found = imports.find(name);
  return found == imports.end() ? nullptr : found->second;
}

}  // namespace clq::backend::host
