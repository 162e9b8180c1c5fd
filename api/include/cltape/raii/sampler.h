// How a kernel reads an image.
//
//   kernel.SetArgs(image, cltape::Sampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR));
#pragma once

#include "cltape/raii/context.h"
#include "cltape/raii/wrapper.h"

namespace cltape {

class Sampler : public Wrapper<ObjectKind::kSampler, EnumGroup::kSamplerInfo> {
 public:
  using Wrapper::Wrapper;

  Sampler(const Context& context, cl_bool normalized_coords, cl_addressing_mode addressing, cl_filter_mode filter);
};

}  // namespace cltape
