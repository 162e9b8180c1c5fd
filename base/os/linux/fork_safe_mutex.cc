#include "base/os/fork_safe_mutex.h"

#include <pthread.h>

#include <vector>

namespace cltape::internal {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<std::mutex*> members;
};

Registry& TheRegistry();

// Latest first: a layer is made after what it wraps, and locks before it.
void LockAll() {
  Registry& registry = TheRegistry();
  registry.mutex.lock();
  for (auto member = registry.members.rbegin(); member != registry.members.rend(); ++member) (*member)->lock();
}

void UnlockAll() {
  Registry& registry = TheRegistry();
  for (std::mutex* member : registry.members) member->unlock();
  registry.mutex.unlock();
}

Registry& TheRegistry() {
  static Registry* const registry = [] {
    pthread_atfork(LockAll, UnlockAll, UnlockAll);
    return new Registry;  // Never destroyed: programs call OpenCL during exit.
  }();
  return *registry;
}

}  // namespace

ForkSafeMutex::ForkSafeMutex() {
  const std::lock_guard lock(TheRegistry().mutex);
  TheRegistry().members.push_back(this);
}

ForkSafeMutex::~ForkSafeMutex() {
  const std::lock_guard lock(TheRegistry().mutex);
  std::erase(TheRegistry().members, this);
}

}  // namespace cltape::internal
