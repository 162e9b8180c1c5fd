// Launches of kernels and of native kernels, within the device's limits.
#include "simulator/commands/launch.h"

#include <cstring>

#include "base/os/memory/faults.h"
#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"
#include "simulator/commands/enqueue.h"
#include "simulator/hazards/host_memory.h"
#include "simulator/hazards/host_ptr_alignment.h"
#include "simulator/hazards/kernel_effects.h"
#include "simulator/hazards/reporter.h"
#include "simulator/kernels/checked_launch.h"
#include "simulator/objects/kernel.h"
#include "simulator/objects/memory/storage.h"
#include "simulator/objects/memory/svm_table.h"
#include "simulator/objects/sampler.h"

namespace cltape::sim {
namespace {

uint64_t Volume(const Triple& sizes) {
  uint64_t volume = 1;
  for (const uint64_t size : sizes) {
    if (__builtin_mul_overflow(volume, size, &volume)) return ~uint64_t{0};
  }
  return volume;
}

void ReadWorkSizes(const Request& request, const DeviceProfile& profile, Launch& launch) {
  if (request.function() == Function::kEnqueueTask) {
    launch.local_given = true;
    return;
  }
  launch.dimensions = request.Get<cl_uint>(Param::kWorkDim);
  Require(launch.dimensions >= 1 && launch.dimensions <= 3, CL_INVALID_WORK_DIMENSION, "work_dim is not 1, 2 or 3");
  const auto read = [&](Param param, Triple& sizes) {
    const auto* given = request.Get<const size_t*>(param);
    if (given != nullptr) std::copy_n(given, launch.dimensions, sizes.begin());
    return given != nullptr;
  };
  if (!read(Param::kGlobalWorkSize, launch.global)) launch.global[0] = 0;
  read(Param::kGlobalWorkOffset, launch.offset);
  launch.local_given = request.call.Has(Param::kLocalWorkSize) && read(Param::kLocalWorkSize, launch.local);
  Require(Volume(launch.global) != 0 || profile.version >= 21, CL_INVALID_GLOBAL_WORK_SIZE,
          "the global size is null or 0, which needs OpenCL 2.1. Leave the launch out when there is no work");
  const uint64_t largest = ~uint64_t{0} >> (64 - profile.address_bits);
  for (size_t i = 0; i < launch.dimensions; ++i) {
    Require(launch.global[i] <= largest, CL_INVALID_GLOBAL_WORK_SIZE, "a global size is beyond the device's size_t");
    Require(launch.offset[i] <= largest - launch.global[i], CL_INVALID_GLOBAL_OFFSET,
            "an offset plus its global size is beyond the device's size_t");
  }
}

// The largest that divides the range, as drivers choose.
Triple ChooseGroup(const Triple& global, uint64_t limit, const DeviceProfile& profile) {
  constexpr uint64_t kUsualSize = 256;
  Triple local = {1, 1, 1};
  uint64_t room = std::min(kUsualSize, limit);
  for (size_t i = 0; i < local.size(); ++i) {
    local[i] = std::max<uint64_t>(1, std::min({room, global[i], profile.max_work_item_sizes[i]}));
    while (global[i] % local[i] != 0) --local[i];
    room /= local[i];
  }
  return local;
}

void CheckGroup(const Kernel& kernel, const KernelCode& code, const DeviceProfile& profile, Launch& launch) {
  if (!launch.local_given) {
    Require(!code.required_group_size || profile.version >= 20, CL_INVALID_WORK_GROUP_SIZE,
            "{} has reqd_work_group_size, so the local size must be given", kernel);
    launch.local =
        code.required_group_size ? *code.required_group_size : ChooseGroup(launch.global, code.group_limit, profile);
  }
  const Triple& local = launch.local;
  Require(Volume(local) != 0, CL_INVALID_WORK_GROUP_SIZE, "a local size is 0");
  Require(code.required_group_size.value_or(local) == local, CL_INVALID_WORK_GROUP_SIZE,
          "the local size is not the reqd_work_group_size of {}", kernel);
  RequireWithinLimit(Volume(local) <= profile.max_work_group_size, CL_INVALID_WORK_GROUP_SIZE,
                     "the work-group size of {} is {}, and the device allows {} (CL_DEVICE_MAX_WORK_GROUP_SIZE). Ask "
                     "for CL_KERNEL_WORK_GROUP_SIZE, or pass no local size",
                     kernel, Volume(local), profile.max_work_group_size);
  RequireWithinLimit(Volume(local) <= code.group_limit, CL_INVALID_WORK_GROUP_SIZE,
                     "the work-group size of {} is {}, and the device allows {} for this kernel. Ask for "
                     "CL_KERNEL_WORK_GROUP_SIZE, or pass no local size",
                     kernel, Volume(local), code.group_limit);
  for (size_t i = 0; i < local.size(); ++i) {
    RequireWithinLimit(local[i] <= profile.max_work_item_sizes[i], CL_INVALID_WORK_ITEM_SIZE,
                       "the work-group of {} has {} work-items in dimension {}, and the device allows {} "
                       "(CL_DEVICE_MAX_WORK_ITEM_SIZES). Give it another shape",
                       kernel, local[i], i, profile.max_work_item_sizes[i]);
    Require(launch.global[i] % local[i] == 0 || code.non_uniform, CL_INVALID_WORK_GROUP_SIZE,
            "the global size {} is no multiple of the local size {}", launch.global[i], local[i]);
  }
}

void CheckResources(const Kernel& kernel, const KernelCode& code, const DeviceProfile& profile, const Launch& launch) {
  uint64_t local = code.local_size;
  uint64_t parameters = 0;
  uint64_t constants = 0;
  uint64_t samplers = 0;
  std::array<uint64_t, 2> images = {};  // Read-only, and written.
  const auto check = [&](uint64_t used, uint64_t limit, std::string_view what, std::string_view query) {
    RequireWithinLimit(used <= limit, CL_OUT_OF_RESOURCES,
                       "{} needs {} {}, and the device has {} (CL_DEVICE_{}). Ask for that limit, and stay within it",
                       kernel, used, what, limit, query);
  };
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const LaunchArgument& argument = launch.arguments[i];
    const KernelParameter& parameter = code.parameters[i];
    parameters += argument.kind == ArgumentKind::kValue ? argument.bytes.size() : profile.address_bits / 8;
    if (argument.kind == ArgumentKind::kLocal) local += std::min(argument.size, uint64_t{1} << 48);
    if (argument.kind == ArgumentKind::kSampler) ++samplers;
    if (argument.kind == ArgumentKind::kImage) ++images[parameter.access == CL_KERNEL_ARG_ACCESS_READ_ONLY ? 0 : 1];
    if (parameter.address != CL_KERNEL_ARG_ADDRESS_CONSTANT) continue;
    ++constants;
    if (argument.kind != ArgumentKind::kBuffer) continue;
    check(argument.size, profile.max_constant_buffer_size, "bytes of constant memory", "MAX_CONSTANT_BUFFER_SIZE");
  }
  check(local, profile.local_mem_size, "bytes of local memory", "LOCAL_MEM_SIZE");
  check(parameters, profile.max_parameter_size, "bytes of arguments", "MAX_PARAMETER_SIZE");
  check(constants, profile.max_constant_args, "constant arguments", "MAX_CONSTANT_ARGS");
  check(samplers, profile.max_samplers, "samplers", "MAX_SAMPLERS");
  check(images[0], profile.max_read_image_args, "images to read", "MAX_READ_IMAGE_ARGS");
  check(images[1], profile.max_write_image_args, "images to write", "MAX_WRITE_IMAGE_ARGS");
}

uint64_t ElementSize(const Memory& memory, std::string_view type) {
  if (memory.image) return memory.image->pixel_size;
  return std::max<uint64_t>(1, BuiltInTypeSize(type.substr(0, type.find('*'))));
}

// A launch with its arguments as they are now.
struct BoundLaunch {
  std::shared_ptr<Kernel> kernel;
  std::shared_ptr<KernelCode> code;
  Launch launch;
  std::vector<KernelMemory> memory;
  bool uses_system_svm = false;
  bool reaches_host = false;
  Reach reach;
};

MemoryPtr BindSvm(const Request& request, const Queue& queue, const void* pointer, BoundLaunch& bound) {
  const cl_device_svm_capabilities capabilities = queue.profile().svm_capabilities;
  MemoryPtr memory = request.state.svm->FindForKernel(pointer, request.site);
  RequireWithinLimit(memory || pointer == nullptr || !queue.profile().HasExtension("cl_ext_buffer_device_address") ||
                         (capabilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0,
                     CL_INVALID_OPERATION,
                     "{} is given an address that is neither shared memory's nor that of a buffer that still exists. "
                     "Release the buffer later",
                     *bound.kernel);
  Require(memory || capabilities != 0, CL_INVALID_OPERATION, "the device has no SVM");
  if (pointer == nullptr) return nullptr;
  bound.uses_system_svm |= !memory;
  RequireWithinLimit(memory || (capabilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0, CL_INVALID_OPERATION,
                     "{} is given a pointer that is not from clSVMAlloc, and the device has no "
                     "CL_DEVICE_SVM_FINE_GRAIN_SYSTEM. Allocate the memory as SVM",
                     *bound.kernel);
  return memory;
}

void BindArguments(const Request& request, const Queue& queue, BoundLaunch& bound) {
  const Kernel& kernel = *bound.kernel;
  bound.launch.arguments.reserve(kernel.arguments.size());
  for (size_t i = 0; i < kernel.arguments.size(); ++i) {
    const KernelArgument& given = *kernel.arguments[i];
    LaunchArgument& argument = bound.launch.arguments.emplace_back(given.value);
    MemoryPtr memory;
    if (argument.kind == ArgumentKind::kSampler) {
      request.Lookup<Sampler>(given.handle, CL_INVALID_KERNEL_ARGS);
    } else if (argument.kind == ArgumentKind::kSvm) {
      memory = BindSvm(request, queue, argument.data, bound);
      // The extent of other memory is not known.
      argument.size = memory                     ? memory->storage->data() + memory->range().end() - argument.data
                      : argument.data != nullptr ? 1ULL << 40
                                                 : 0;
    } else if (given.handle != nullptr) {
      memory = request.Lookup<Memory>(given.handle, CL_INVALID_KERNEL_ARGS);
      argument.data = memory->storage->data() + memory->offset;
      argument.size = memory->size;
      if (memory->image) argument.image = *memory->image;
    }
    if (!memory) continue;
    CheckUsable(*memory, queue);
    const KernelParameter& parameter = bound.code->parameters[i];
    CheckHostPtrAlignment(request, kernel, *bound.code, i, *memory);
    const uint64_t start = memory->size - argument.size;
    bound.memory.push_back(
        {memory, static_cast<int>(i), parameter.IsReadOnly(), start, ElementSize(*memory, parameter.type)});
  }
  for (const auto& [name, pointers] : kernel.pointers) {
    for (const void* pointer : pointers) {
      if (const MemoryPtr memory = BindSvm(request, queue, pointer, bound)) bound.memory.push_back({memory});
    }
  }
  bound.reach = kernel.reach;
}

BoundLaunch Bind(Request& request, const Queue& queue, const std::shared_ptr<Kernel>& given) {
  BoundLaunch bound{given};
  Kernel& kernel = *given;
  Require(kernel.context == queue.context, CL_INVALID_CONTEXT, "{} and {} are of two contexts", kernel, queue);
  for (size_t i = 0; i < kernel.arguments.size(); ++i) {
    Require(kernel.arguments[i].has_value(), CL_INVALID_KERNEL_ARGS, "argument {} of {} is not set", i, kernel);
  }
  ReadWorkSizes(request, queue.profile(), bound.launch);
  bound.code = CodeForLaunch(request, kernel, *queue.device);
  CheckGroup(kernel, *bound.code, queue.profile(), bound.launch);
  BindArguments(request, queue, bound);
  bound.reaches_host = (queue.profile().svm_capabilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0;
  CheckResources(kernel, *bound.code, queue.profile(), bound.launch);
  return bound;
}

void RunLaunch(const Execution& run, const BoundLaunch& bound) {
  if (bound.uses_system_svm) run.state.host->NoteUnknownWrites();
  const PageWatch::Lift lift(nullptr, bound.uses_system_svm ? UINT64_MAX : 0);  // It may use what a read has filled.
  if (bound.code->checked != nullptr)
    return RunChecked(run, *bound.code, bound.launch, bound.memory, bound.reaches_host, bound.reach);
  const KernelLabel label = [&] { return bound.kernel->Label(); };
  RunKernel(run, label, bound.memory, [&] {
    // PoCL runs kernels on threads of its own, so a crash on this one is not the kernel's.
    const bool on_pocl = !bound.kernel->definition && run.state.options.kernels == KernelRunner::kPocl;
    const LastWords last_words(bound.code->crash_report,
                               on_pocl ? LastWords::Threads::kOthers : LastWords::Threads::kAll);
    for (const std::string& fault : bound.code->run(bound.launch)) {
      run.state.reporter->Report(HazardKind::kKernelFault, "{} in {}: {}", *bound.kernel, run.command->site, fault);
    }
  });
}

void EnqueueKernel(Request& request) {
  const QueuePtr queue = QueueOf(request);
  Enqueue(request, queue, LaunchWork(request, *queue, request.Object<Kernel>(Param::kKernel)));
  request.state.reporter->NoteLaunch();
}

void SuggestGroup(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const auto kernel = request.Object<Kernel>(Param::kKernel);
  auto* suggested = request.Get<size_t*>(Role::kOutNumbers);
  Require(request.Get(Param::kGlobalWorkSize) != 0, CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size is null");
  const BoundLaunch bound = Bind(request, *queue, kernel);
  Require(Volume(bound.launch.global) != 0, CL_INVALID_GLOBAL_WORK_SIZE, "a global size is 0");
  Require(suggested != nullptr, CL_INVALID_VALUE, "suggested_local_work_size is null");
  std::copy_n(bound.launch.local.begin(), bound.launch.dimensions, suggested);
}

void EnqueueNativeKernel(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const auto function = request.Get<NativeKernel>(Param::kUserFunc);
  const auto* given = request.Get<const char*>(Param::kArgs);
  const uint64_t size = request.Get(Param::kCbArgs);
  const auto* places = request.Get<const char* const*>(Param::kArgsMemLoc);
  Work work{.memory = request.Objects<Memory>(Param::kMemObjects), .observed = true};
  Require(function != nullptr, CL_INVALID_VALUE, "user_func is null");
  Require((given == nullptr) == (size == 0), CL_INVALID_VALUE, "only one of args and cb_args is given");
  Require((places == nullptr) == work.memory.empty(), CL_INVALID_VALUE,
          "only one of mem_list and args_mem_loc is given");
  RequireWithinLimit((queue->profile().execution_capabilities & CL_EXEC_NATIVE_KERNEL) != 0, CL_INVALID_OPERATION,
                     "the device runs no native kernels (CL_DEVICE_EXECUTION_CAPABILITIES). Map the buffers, and do "
                     "the work on the host");
  std::vector<char> arguments(given, given + size);
  std::vector<KernelMemory> uses;
  for (size_t i = 0; i < work.memory.size(); ++i) {
    const Memory& memory = *work.memory[i];
    Require(!memory.image, CL_INVALID_MEM_OBJECT, "{} is no buffer", memory);
    CheckUsable(memory, *queue);
    Require(AddressRange(given, size).Contains(AddressRange(places[i], sizeof(void*))), CL_INVALID_VALUE,
            "args_mem_loc[{}] is not inside args", i);
    const char* data = memory.storage->data() + memory.offset;
    std::memcpy(&arguments[places[i] - given], &data, sizeof data);
    uses.push_back({work.memory[i], static_cast<int>(i)});
  }
  work.run = [function, arguments, uses](Execution& run) mutable {
    run.state.host->NoteUnknownWrites();
    const PageWatch::Lift lift(nullptr, UINT64_MAX);  // It may use what a read has filled.
    RunKernel(
        run, [] { return "the native kernel"; }, uses,
        [&] { function(arguments.empty() ? nullptr : arguments.data()); });
  };
  Enqueue(request, queue, std::move(work));
}

}  // namespace

Work LaunchWork(Request& request, const Queue& queue, const std::shared_ptr<Kernel>& kernel) {
  BoundLaunch bound = Bind(request, queue, kernel);
  Work work{.amount = Volume(bound.launch.global), .observed = bound.uses_system_svm};
  for (const KernelMemory& use : bound.memory) {
    work.memory.push_back(use.memory);
    work.observed |= (use.memory->flags & CL_MEM_SVM_ATOMICS) != 0;
  }
  if (work.amount != 0) work.run = [bound = std::move(bound)](Execution& run) { RunLaunch(run, bound); };
  return work;
}

Handlers LaunchHandlers() {
  return {{Function::kEnqueueNDRangeKernel, EnqueueKernel},
          {Function::kEnqueueTask, EnqueueKernel},
          {Function::kGetKernelSuggestedLocalWorkSize, SuggestGroup},
          {Function::kEnqueueNativeKernel, EnqueueNativeKernel}};
}

}  // namespace cltape::sim
