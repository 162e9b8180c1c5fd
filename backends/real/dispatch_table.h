// What a driver's ICD dispatch table holds. A loader jumps through it blindly, though entries may be
// null, and an old driver's table ends before the functions that came later.
#pragma once

#include <array>

#include "cltape/call.h"

namespace cltape::internal {

class DispatchTable {
 public:
  // `platform` must start with a dispatch pointer, as cl_khr_icd has it.
  explicit DispatchTable(cl_platform_id platform);

  cl_platform_id platform() const { return platform_; }
  const void* address() const { return address_; }

  // Null if the driver lacks the function.
  void* Entry(Function function) const { return entries_[static_cast<size_t>(function)]; }

  // Under version 2 of cl_khr_icd the loader keeps a table of its own, which has no gaps.
  bool managed_by_loader() const { return managed_by_loader_; }

 private:
  cl_platform_id platform_;
  const void* address_;
  bool managed_by_loader_;
  std::array<void*, kFunctionCount + 1> entries_{};
};

// The dispatch pointer at the start of an object; null if it can't be read.
const void* DispatchOf(const void* object);

// Null if it can't be read.
void* EntryAt(const void* dispatch, Function function);

// The object by which a loader picks the driver for a call.
struct DispatchKey {
  ObjectKind kind = ObjectKind::kPlatform;
  void* object = nullptr;  // A null platform stands for the first.
};
DispatchKey KeyOf(const Call& call);

// What a loader returns for a call whose key is no object.
cl_int InvalidKeyStatus(const Call& call);

}  // namespace cltape::internal
