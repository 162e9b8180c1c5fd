// One allocation of SVM, and what must end before it is freed.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "cltape/raii/svm.h"

namespace cltape::internal {

class SvmAllocation {
 public:
  SvmAllocation(ICL20& backend, Context context, void* pointer, bool owns);
  ~SvmAllocation();

  void* pointer() const { return pointer_; }
  void MarkFreed() { pointer_ = nullptr; }

  // These throw Error if it is freed. The second also notes a queue to finish before clSVMFree.
  std::byte* At(size_t offset) const;
  std::byte* UseOn(const Reference& queue, size_t offset);

  ICL20& api;
  const bool owned;
  std::atomic<int> maps = 0;

 private:
  Context context_;
  std::atomic<void*> pointer_;
  std::mutex mutex_;
  std::vector<Reference> queues_;
};

}  // namespace cltape::internal
