#include "cltape/internal/reference.h"

#include "api/raii/calls.h"
#include "base/text/text.h"
#include "cltape/call.h"

namespace cltape::internal {
namespace {

struct Counting {
  Function retain;
  Function release;
};

Counting CountingOf(ObjectKind kind) {
  using enum Function;
  switch (kind) {
    case ObjectKind::kDevice:
      return {kRetainDevice, kReleaseDevice};
    case ObjectKind::kContext:
      return {kRetainContext, kReleaseContext};
    case ObjectKind::kQueue:
      return {kRetainCommandQueue, kReleaseCommandQueue};
    case ObjectKind::kSampler:
      return {kRetainSampler, kReleaseSampler};
    case ObjectKind::kProgram:
      return {kRetainProgram, kReleaseProgram};
    case ObjectKind::kKernel:
      return {kRetainKernel, kReleaseKernel};
    case ObjectKind::kEvent:
      return {kRetainEvent, kReleaseEvent};
    default:
      return {kRetainMemObject, kReleaseMemObject};
  }
}

cl_int Count(ICL12& api, Function function, void* handle) {
  Call call(function, handle);
  InvokeUnchecked(api, call);
  return call.status();
}

}  // namespace

Reference::Reference(ICL12& backend, ObjectKind kind, void* handle, Ownership ownership) : api(&backend) {
  if (handle == nullptr) throw Error(Format("the {} to wrap is a null handle", ToString(kind)));
  if (ownership == Ownership::kBorrow) {
    object = {std::shared_ptr<void>(), handle};
    return;
  }
  const Counting counting = CountingOf(kind);
  if (ownership == Ownership::kRetain) ThrowIfFailed(counting.retain, Count(backend, counting.retain, handle));
  object = {handle, [&backend, release = counting.release](void* last) {
              WarnIfFailed(release, Count(backend, release, last));
            }};
}

void ThrowEmpty(ObjectKind kind) {
  throw Error(Format("the {} is empty: it was never created, or was moved from", ToString(kind)));
}

}  // namespace cltape::internal
