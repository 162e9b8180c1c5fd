#include "cltape/raii/sampler.h"

#include "api/raii/calls.h"

namespace cltape {
namespace {

internal::Reference NewSampler(const Context& context, cl_bool normalized_coords, cl_addressing_mode addressing,
                               cl_filter_mode filter) {
  cl_int status = CL_SUCCESS;
  cl_sampler sampler = context.api().CreateSampler(context.handle(), normalized_coords, addressing, filter, &status);
  return internal::Created(context.api(), Function::kCreateSampler, sampler, status);
}

}  // namespace

Sampler::Sampler(const Context& context, cl_bool normalized_coords, cl_addressing_mode addressing,
                 cl_filter_mode filter)
    : Wrapper(NewSampler(context, normalized_coords, addressing, filter)) {}

}  // namespace cltape
