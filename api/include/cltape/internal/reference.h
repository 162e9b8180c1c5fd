// One reference to an OpenCL object, which the copies of a wrapper share.
#pragma once

#include <cstdint>
#include <memory>

#include "cltape/interfaces.h"
#include "cltape/object_name.h"

namespace cltape {

// What a wrapper does with a raw handle that it is given.
enum class Ownership : uint8_t {
  kAdopt,   // Takes over the caller's reference, even if the constructor throws.
  kRetain,  // Adds a reference of its own.
  kBorrow,  // Neither retains nor releases.
};

namespace internal {

// Copying calls no clRetain, so it can't fail, and traces and mocks don't depend on how often values are copied.
struct Reference {
  Reference() = default;
  Reference(ICL12& backend, ObjectKind kind, void* handle, Ownership ownership);

  template <typename Handle>
  Handle As() const {
    return static_cast<Handle>(object.get());
  }

  ICL12* api = nullptr;
  std::shared_ptr<void> object;
};

[[noreturn]] void ThrowEmpty(ObjectKind kind);

}  // namespace internal
}  // namespace cltape
