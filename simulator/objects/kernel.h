// A kernel object, its arguments, and the code that a launch of it runs.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cltape/internal/launch.h"
#include "language/kernel_signatures.h"
#include "model/effects/unified.h"
#include "simulator/calls/request.h"
#include "simulator/objects/memory/memory.h"

namespace cltape::engine {
struct Kernel;
}

namespace cltape::sim {

class Executable;
struct KernelCode;
struct Program;

// A kernel does not keep its arguments alive.
struct KernelArgument {
  LaunchArgument value;    // The launch fills in `data`, `size` and `image` of a memory object.
  void* handle = nullptr;  // Of a memory object or a sampler. The pointer of kSvm is value.data.
  bool untyped = false;    // It was set before anything told what the kernel takes.
};

// What a kernel takes for one argument, as far as that is known.
struct ArgumentSlot {
  std::optional<ArgumentKind> kind;  // As in DefinedParameter.
  uint64_t size = 0;                 // Of the value, or of what a pointer points to; 0 if it is not known.
  cl_mem_object_type image_type = 0;
  bool depth = false;
};

struct Kernel : Object {
  static constexpr ObjectKind kKind = ObjectKind::kKernel;
  ~Kernel() override;
  std::string Label() const override;

  ContextPtr context;
  std::shared_ptr<Program> program;
  KernelSignature signature;
  std::vector<std::optional<KernelArgument>> arguments;
  std::map<cl_uint, std::vector<void*>> pointers;  // CL_KERNEL_EXEC_INFO_SVM_PTRS and its kin.
  Reach reach;

  // The signature is that of the source where that is certain, and else that of the definition. If there is
  // neither, it is open: any index can be set.
  std::optional<KernelSignature> declared;
  std::shared_ptr<const KernelDefinition> definition;
  std::vector<ArgumentSlot> slots;
  bool open = false;
  std::string contradiction;  // Between the two, for the launch to refuse.
  std::vector<std::pair<const Executable*, std::shared_ptr<KernelCode>>> codes;
};

struct KernelCode {
  // Returns the faults that the kernel driver saw, such as a read out of bounds. Throws if the kernel could not
  // run to its end: a Refusal for what is not simulated, and any other exception for a fault of the kernel.
  std::function<std::vector<std::string>(const Launch&)> run;

  // In place of `run`, for the engine.
  const engine::Kernel* checked = nullptr;
  std::shared_ptr<Executable> executable;

  std::vector<KernelParameter> parameters;  // A C++ kernel's span of const counts as a const pointer.
  std::string crash_report;
  std::optional<Triple> required_group_size;
  uint64_t group_limit = 0;
  uint64_t local_size = 0;   // Of the variables that it declares.
  bool non_uniform = false;  // Its global size need not be a multiple of the group's.
};

// Works out the kernel's signature and slots, with its C++ definition of the moment.
void BindKernel(const State& state, Kernel& kernel);

// Binds it again if it has been defined since, or defined anew.
void FollowDefinition(const State& state, Kernel& kernel);

// With the same arguments. It has no handle yet.
std::shared_ptr<Kernel> CopyOfKernel(const State& state, const Kernel& original);

// Checks what clSetKernelArg was given against the slot, and sets the argument.
void SetArgument(const Request& request, Kernel& kernel, size_t index, size_t size, const void* value);

// The same for the other two ways to tell a kernel something.
void SetPointerArgument(const Request& request, Kernel& kernel, size_t index, const void* pointer);
void SetExecInfo(const Request& request, Kernel& kernel, cl_uint name, size_t size, const void* value);

void CheckArgumentIndex(const State& state, Kernel& kernel, size_t index);

// Refuses a kernel that is not built for the device, that nothing can run, or whose arguments don't suit its C++
// definition. All its arguments are set.
std::shared_ptr<KernelCode> CodeForLaunch(Request& request, Kernel& kernel, Device& device);

}  // namespace cltape::sim
