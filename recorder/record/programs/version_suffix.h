// Adds the suffix of recorder/data/binary_index.h to CL_DRIVER_VERSION.
#pragma once

#include "cltape/layer.h"

namespace cltape {

class VersionSuffix final : public Layer {
 public:
  using Layer::Layer;
  void Handle(Call& call) override;
};

}  // namespace cltape
