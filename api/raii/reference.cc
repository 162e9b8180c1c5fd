#include "cltape/internal/reference.h"

#include "api/raii/calls.h"
#include "base/text/text.h"
#include "cltape/call.h"

namespace cltape::internal {
namespace {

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
  if (ownership == Ownership::kRetain) {
    const Function retain = CountingFunction(Category::kRetain, kind).id;
    ThrowIfFailed(retain, Count(backend, retain, handle));
  }
  object = {handle, [&backend, release = CountingFunction(Category::kRelease, kind).id](void* last) {
              WarnIfFailed(release, Count(backend, release, last));
            }};
}

void ThrowEmpty(ObjectKind kind) {
  throw Error(Format("the {} is empty: it was never created, or was moved from", ToString(kind)));
}

}  // namespace cltape::internal
