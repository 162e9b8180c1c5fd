// Shared virtual memory. It takes an ICL20, so code that has only an ICL12 can't make any.
//
//   const cltape::Svm<int> numbers(api, context, 64);
//   queue.Fill(numbers, 7);
//   for (const int number : queue.Map(numbers, CL_MAP_READ)) ...
#pragma once

#include <memory>

#include "cltape/raii/array.h"
#include "cltape/raii/context.h"

namespace cltape {

namespace internal {
class SvmAllocation;
using SvmReference = std::shared_ptr<SvmAllocation>;
using SvmLocation = Location<SvmReference>;

SvmReference NewSvm(ICL20& api, const Context& context, cl_svm_mem_flags flags, size_t size, size_t alignment);
SvmReference WrapSvm(ICL20& api, const Context& context, void* pointer, Ownership ownership);

// Null if there is none, or if it is freed.
void* SvmPointer(const SvmReference& svm);
}  // namespace internal

template <typename T>
using SvmPart = ArrayPart<T, internal::SvmReference>;

// Copies name the same memory. clSVMFree waits for nothing, so the last copy first finishes each Queue that was given
// the memory; Queue::Free() frees it with no wait.
template <DeviceValue T>
class Svm {
 public:
  using value_type = T;

  Svm() = default;

  Svm(ICL20& api, const Context& context, size_t count, cl_svm_mem_flags flags = CL_MEM_READ_WRITE)
      : svm_(internal::NewSvm(api, context, flags, internal::ArrayBytes(count, sizeof(T)), alignof(T))),
        count_(count) {}

  // SVM has no reference count, so Ownership::kRetain is refused.
  Svm(ICL20& api, const Context& context, T* pointer, size_t count, Ownership ownership)
      : svm_(internal::WrapSvm(api, context, pointer, ownership)),
        count_(internal::ArrayBytes(count, sizeof(T)) / sizeof(T)) {}

  // The host may use coarse-grained memory only while it is mapped.
  T* data() const { return static_cast<T*>(internal::SvmPointer(svm_)); }
  size_t size() const { return *this ? count_ : 0; }
  explicit operator bool() const { return data() != nullptr; }

  // Throws Error if it isn't inside.
  SvmPart<T> Part(size_t first, size_t count) const { return {LocationOf(*this), first, count}; }

  friend internal::SvmLocation LocationOf(const Svm& svm) {
    if (!svm.svm_) internal::ThrowEmpty(ObjectKind::kSvm);
    return {svm.svm_, {sizeof(T), 0, svm.count_}};
  }

 private:
  internal::SvmReference svm_;
  size_t count_ = 0;
};

}  // namespace cltape
