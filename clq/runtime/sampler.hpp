#pragma once

#include <vector>

#include "clq/runtime/context.hpp"

namespace clq::runtime {

/// Immutable.
class Sampler : public Counted, public Object<Sampler, _cl_sampler, CL_INVALID_SAMPLER> {
 public:
  static constexpr const char* noun = "a sampler";

  struct Modes {
    cl_bool normalised;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
  };

  Sampler(Context& its_context, const Modes& chosen, std::vector<cl_sampler_properties> given)
      : context(&its_context), modes(chosen), properties(std::move(given)) {}

  /// What a kernel is given for it.
  std::uint64_t argument() const {
    return (modes.normalised != CL_FALSE ? abi::sampler_normalised : 0) |
           (modes.addressing - CL_ADDRESS_NONE) * abi::sampler_addressing |
           (modes.filter == CL_FILTER_LINEAR ? abi::sampler_linear : abi::sampler_nearest);
  }

  const Ref<Context> context;
  const Modes modes;
  const std::vector<cl_sampler_properties> properties;  ///< As given, with the final zero; or empty.
};

}  // namespace clq::runtime
