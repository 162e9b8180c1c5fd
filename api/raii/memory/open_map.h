// A map that has yet to be unmapped, and all that the unmap needs.
#pragma once

#include "cltape/raii/event.h"
#include "cltape/raii/svm.h"

namespace cltape::internal {

struct OpenMap {
  Reference queue;
  Reference memory;  // Of a buffer or an image.
  SvmReference svm;  // In place of that.
  Event event;
};

}  // namespace cltape::internal
