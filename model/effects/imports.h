// Memory objects whose bytes belong to the program or to another API: cl_arm_import_memory, cl_qcom_ext_host_ptr and
// cl_khr_external_memory. In a CallRecord, the host_ptr of such a call points to those bytes, or is null if the host
// can't reach them. From there on they are a host_ptr like any other.
#pragma once

#include <optional>

#include "cltape/call.h"
#include "cltape/call_record.h"

namespace cltape {

// With neither a pointer nor a descriptor, it is a handle of another kind.
struct Import {
  void* host = nullptr;
  int descriptor = -1;
  uint64_t size = 0;  // Of a buffer.
};

// None if the call makes no such object.
std::optional<Import> ImportOf(const Call& call);
bool Imports(const CallRecord& call);

// Whether a call makes an object that lives in its host_ptr.
bool UsesHostPointer(const CallRecord& call);

// Makes the call a core one with CL_MEM_USE_HOST_PTR, if it imports memory that the trace has.
void Unimport(CallRecord& call);

// A property whose value is a file descriptor, or a handle of the system.
bool IsExternalHandle(uint64_t property);

}  // namespace cltape
