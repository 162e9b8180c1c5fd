#include "simulator/objects/sampler.h"

#include "simulator/calls/handlers.h"

namespace cltape::sim {
namespace {

void CreateSampler(Request& request) {
  auto sampler = std::make_shared<Sampler>();
  sampler->context = request.Object<Context>(Param::kContext);
  RequireWithinLimit(sampler->context->AnyDevice(std::mem_fn(&DeviceProfile::image_support)), CL_INVALID_OPERATION,
                     "the device has no images (CL_DEVICE_IMAGE_SUPPORT). Use buffers there");
  sampler->properties = request.ReadProperties(
      {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE}, CL_INVALID_VALUE);
  const auto setting = [&](Param param, uint64_t property, uint64_t usual) {
    return request.call.Has(param) ? request.Get<cl_uint>(param) : sampler->properties.Find(property).value_or(usual);
  };
  const uint64_t normalized = setting(Param::kNormalizedCoords, CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE);
  const uint64_t addressing = setting(Param::kAddressingMode, CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP);
  const uint64_t filter = setting(Param::kFilterMode, CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST);
  Require(normalized <= CL_TRUE, CL_INVALID_VALUE, "normalized_coords is neither true nor false");
  Require(addressing >= CL_ADDRESS_NONE && addressing <= CL_ADDRESS_MIRRORED_REPEAT, CL_INVALID_VALUE,
          "the addressing mode is unknown");
  Require(filter == CL_FILTER_NEAREST || filter == CL_FILTER_LINEAR, CL_INVALID_VALUE, "the filter mode is unknown");
  Require(normalized == CL_TRUE || addressing < CL_ADDRESS_REPEAT, CL_INVALID_VALUE,
          "an addressing mode that repeats needs normalized coordinates");
  sampler->settings = {normalized == CL_TRUE, static_cast<cl_addressing_mode>(addressing),
                       static_cast<cl_filter_mode>(filter)};
  request.Return(sampler);
}

void GetSamplerInfo(Request& request) {
  const auto sampler = request.Object<Sampler>(Param::kSampler);
  request.ReplyFrom({{CL_SAMPLER_REFERENCE_COUNT, sampler->ReferenceCount()},
                     {CL_SAMPLER_CONTEXT, sampler->context},
                     {CL_SAMPLER_NORMALIZED_COORDS, sampler->settings.normalized},
                     {CL_SAMPLER_ADDRESSING_MODE, sampler->settings.addressing},
                     {CL_SAMPLER_FILTER_MODE, sampler->settings.filter},
                     {CL_SAMPLER_PROPERTIES, sampler->properties.ToAnswer(), 30}});
}

}  // namespace

Handlers SamplerHandlers() {
  return {{Function::kCreateSampler, CreateSampler},
          {Function::kCreateSamplerWithProperties, CreateSampler},
          {Function::kGetSamplerInfo, GetSamplerInfo}};
}

}  // namespace cltape::sim
