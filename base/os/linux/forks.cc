#include "base/os/forks.h"

#include <pthread.h>

namespace cltape {

unsigned ForkDepth() {
  static unsigned depth = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++depth; });
  return depth;
}

}  // namespace cltape
