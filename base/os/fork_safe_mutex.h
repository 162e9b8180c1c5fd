// A mutex that no other thread holds at a fork(), so that the child finds it free and what it guards whole.
#pragma once

#include <mutex>

namespace cltape::internal {

class ForkSafeMutex : public std::mutex {
 public:
  ForkSafeMutex();
  ForkSafeMutex(const ForkSafeMutex&) = delete;
  ForkSafeMutex& operator=(const ForkSafeMutex&) = delete;
  ~ForkSafeMutex();
};

}  // namespace cltape::internal
