// A sampler.
#pragma once

#include "cltape/internal/launch.h"
#include "simulator/objects/context.h"

namespace cltape::sim {

struct Sampler : Object {
  static constexpr ObjectKind kKind = ObjectKind::kSampler;

  ContextPtr context;
  SamplerSettings settings;
  Properties properties;
};

}  // namespace cltape::sim
