// What the RAII objects have in common. Copies name the same OpenCL object, and the last one releases it. The backend
// must outlive them all.
//
//   cltape::Queue queue(api, raw_queue, cltape::Ownership::kRetain);
//   const cl_command_queue_properties properties = queue.Info<CL_QUEUE_PROPERTIES>();
//   queue.api().Flush(queue.handle());
#pragma once

#include <utility>

#include "cltape/internal/reference.h"  // IWYU pragma: export
#include "cltape/internal/typed_query.h"

namespace cltape {

template <ObjectKind Kind, EnumGroup... Queries>
class Wrapper {
 public:
  using Handle = decltype(internal::HandleTypeOf<Kind>());

  // Empty, as after a move: handle() is null, and what needs the object throws Error.
  Wrapper() = default;

  // Throws Error for a null handle.
  Wrapper(ICL12& api, Handle handle, Ownership ownership) : reference_(api, Kind, handle, ownership) {}

  Handle handle() const { return reference_.As<Handle>(); }
  ICL12& api() const { return *ReferenceOf(*this).api; }
  explicit operator bool() const { return handle() != nullptr; }
  bool operator==(const Wrapper& other) const { return handle() == other.handle(); }

  // The answer as a number, a raw handle, a std::string or a std::vector. A query of another kind of object doesn't
  // compile.
  template <cl_uint Name>
    requires internal::QueryIn<Name, Queries...>
  auto Info() const {
    return internal::AskTyped<Name>(ReferenceOf(*this));
  }

  // For cltape's own use. Both throw Error if it is empty.
  friend const internal::Reference& ReferenceOf(const Wrapper& wrapper) {
    if (!wrapper) internal::ThrowEmpty(Kind);
    return wrapper.reference_;
  }
  friend Handle HandleOf(const Wrapper& wrapper) { return ReferenceOf(wrapper).template As<Handle>(); }

 protected:
  explicit Wrapper(internal::Reference reference) : reference_(std::move(reference)) {}

 private:
  internal::Reference reference_;
};

}  // namespace cltape
