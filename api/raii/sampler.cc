#include "cltape/raii/sampler.h"

#include "api/raii/calls.h"

namespace cltape {

Sampler::Sampler(const Context& context, cl_bool normalized_coords, cl_addressing_mode addressing,
                 cl_filter_mode filter)
    : Wrapper(internal::Create(
          context.api(), Call(Function::kCreateSampler, context.handle(), normalized_coords, addressing, filter))) {}

}  // namespace cltape
