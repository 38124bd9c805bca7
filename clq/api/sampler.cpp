#include "clq/runtime/sampler.hpp"

#include "clq/api/entry.hpp"

using namespace clq::api;

namespace {

cl_sampler create_sampler(Context& context, cl_ulong normalised, cl_ulong addressing, cl_ulong filter,
                          std::vector<cl_sampler_properties> list) {
  require(normalised <= CL_TRUE, CL_INVALID_VALUE, normalised, " is not a cl_bool");
  require(addressing >= CL_ADDRESS_NONE && addressing <= CL_ADDRESS_MIRRORED_REPEAT, CL_INVALID_VALUE, Hex{addressing},
          " is not an addressing mode");
  require(filter == CL_FILTER_NEAREST || filter == CL_FILTER_LINEAR, CL_INVALID_VALUE, Hex{filter},
          " is not a filter mode");
  const Sampler::Modes modes{static_cast<cl_bool>(normalised), static_cast<cl_addressing_mode>(addressing),
                             static_cast<cl_filter_mode>(filter)};
  return clq::make_ref<Sampler>(context, modes, std::move(list))->retain();
}

}  // namespace

cl_sampler clCreateSampler(cl_context context, cl_bool normalised, cl_addressing_mode addressing, cl_filter_mode filter,
                           cl_int* error) {
  return guarded(error, [&] { return create_sampler(Context::from(context), normalised, addressing, filter, {}); });
}

cl_sampler clCreateSamplerWithProperties(cl_context context, const cl_sampler_properties* properties, cl_int* error) {
  return guarded(error, [&] {
    Context& ours = Context::from(context);
    std::vector<cl_sampler_properties> list = copy_properties(properties, CL_INVALID_VALUE);
    static_assert(CL_SAMPLER_FILTER_MODE == CL_SAMPLER_NORMALIZED_COORDS + 2);
    std::array<cl_ulong, 3> modes{CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
    for (std::size_t i = 0; i + 1 < list.size(); i += 2) {
      const cl_ulong index = list[i] - CL_SAMPLER_NORMALIZED_COORDS;
      require(index < modes.size(), CL_INVALID_VALUE, Hex{list[i]}, " is not a sampler property that clq supports");
      modes[index] = list[i + 1];
    }
    return create_sampler(ours, modes[0], modes[1], modes[2], std::move(list));
  });
}

cl_int clRetainSampler(cl_sampler sampler) {
  return guarded([&] { Sampler::from(sampler).retain(); });
}

cl_int clReleaseSampler(cl_sampler sampler) {
  return guarded([&] { Sampler::from(sampler).release(); });
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t size, void* value, size_t* size_ret) {
  return guarded([&] {
    const Sampler& ours = Sampler::from(sampler);
    Reply{size, value, size_ret}.choose(name, {
                                                  {CL_SAMPLER_REFERENCE_COUNT, ours.references()},
                                                  {CL_SAMPLER_CONTEXT, ours.context->handle()},
                                                  {CL_SAMPLER_NORMALIZED_COORDS, ours.modes.normalised},
                                                  {CL_SAMPLER_ADDRESSING_MODE, ours.modes.addressing},
                                                  {CL_SAMPLER_FILTER_MODE, ours.modes.filter},
                                                  {CL_SAMPLER_PROPERTIES, ours.properties},
                                              });
  });
}
