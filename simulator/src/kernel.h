// A kernel object, its arguments, and the code that a launch of it runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cltape/internal/launch.h"
#include "cltape/kernel_signatures.h"
#include "memory.h"

namespace cltape::sim {

struct Program;

// A kernel does not keep its arguments alive.
struct KernelArgument {
  CallSite set;
  LaunchArgument value;    // The launch fills in `data`, `size` and `image` of a memory object.
  void* handle = nullptr;  // Of a memory object or a sampler. The pointer of kSvm is value.data.
};

struct Kernel : Object {
  static constexpr ObjectKind kKind = ObjectKind::kKernel;
  ~Kernel() override;
  std::string Label() const override;

  ContextPtr context;
  std::shared_ptr<Program> program;
  KernelSignature signature;
  std::vector<std::optional<KernelArgument>> arguments;
  std::vector<void*> svm_pointers;  // CL_KERNEL_EXEC_INFO_SVM_PTRS
};

class KernelCode {
 public:
  virtual ~KernelCode() = default;

  // Returns the faults that the kernel driver saw, such as a read out of bounds. Throws if the kernel could not
  // run to its end: a Refusal for what is not simulated, and any other exception for a fault of the kernel.
  virtual std::vector<std::string> Run(const Launch& launch) = 0;

  std::vector<KernelParameter> parameters;  // A C++ kernel's span of const counts as a const pointer.
  std::optional<Triple> required_group_size;
  uint64_t local_size = 0;   // Of the variables that it declares.
  bool non_uniform = false;  // Its global size need not be a multiple of the group's.
};

// Refuses a kernel that is not built for the device, that nothing can run, or whose arguments don't suit its C++
// definition. All its arguments are set.
std::shared_ptr<KernelCode> CodeForLaunch(Request& request, Kernel& kernel, Device& device);

}  // namespace cltape::sim
