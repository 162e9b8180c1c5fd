// Intel's unified shared memory is SVM with allocators of its own, which kernels can reach without being told of it.
#pragma once

#include <cstdint>

#include "cltape/identifiers.h"
#include "cltape/internal/newer_constants.h"

namespace cltape {

enum class Unified : uint8_t { kNo, kHost, kDevice, kShared };

// What a function that allocates SVM makes.
inline Unified UnifiedBy(Function function) {
  return function == Function::kHostMemAllocINTEL     ? Unified::kHost
         : function == Function::kDeviceMemAllocINTEL ? Unified::kDevice
         : function == Function::kSharedMemAllocINTEL ? Unified::kShared
                                                      : Unified::kNo;
}

// Its CL_MEM_ALLOC_TYPE_INTEL.
inline cl_uint AllocationType(Unified kind) { return CL_MEM_TYPE_UNKNOWN_INTEL + static_cast<cl_uint>(kind); }

// The kinds of SVM of which a kernel may use every allocation.
class Reach {
 public:
  // Whether this setting of clSetKernelExecInfo is a switch for some.
  static bool IsSwitch(uint64_t name) { return KindsOf(name) != 0; }

  void Set(uint64_t name, bool on) { kinds_ = on ? kinds_ | KindsOf(name) : kinds_ & ~KindsOf(name); }
  bool Has(Unified kind) const { return (kinds_ & Bit(kind)) != 0; }
  bool empty() const { return kinds_ == 0; }

 private:
  static unsigned Bit(Unified kind) { return 1U << static_cast<unsigned>(kind); }
  static unsigned KindsOf(uint64_t name) {
    return name == CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL     ? Bit(Unified::kHost)
           : name == CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL ? Bit(Unified::kDevice)
           : name == CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL ? Bit(Unified::kShared)
           : name == CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR      ? ~0U
                                                                      : 0;
  }

  unsigned kinds_ = 0;
};

// Whether a setting of clSetKernelExecInfo is a list of pointers, and whether it is the switch for system SVM.
inline bool ListsPointers(uint64_t name) {
  return name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_SVM_PTRS_ARM ||
         name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL || name == CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT;
}
inline bool AllowsSystemSvm(uint64_t name) {
  return name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM || name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM_ARM;
}

}  // namespace cltape
