// The launches in a command buffer, and cl_khr_command_buffer_mutable_dispatch, which changes them.
#include "api/call/mutable_dispatch.h"
#include "base/os/memory/readable.h"
#include "cltape/own_calls.h"
#include "simulator/calls/handlers.h"
#include "simulator/commands/launch.h"
#include "simulator/extensions/command_buffer.h"

namespace cltape::sim {
namespace {

void ReadSizes(const size_t* given, cl_uint dimensions, std::vector<size_t>& sizes) {
  if (given == nullptr) return;
  Require(IsReadable(given, dimensions * sizeof *given), CL_INVALID_VALUE, "a list of sizes can't be read");
  sizes.assign(given, given + dimensions);
}

std::shared_ptr<Kernel> OwnCopy(const Request& request, const Kernel& kernel) {
  std::shared_ptr<Kernel> copy = CopyOfKernel(request.state, kernel);
  copy->name = kernel.name;
  return copy;
}

std::span<const MutableSetting> SettingsOf(const MutableSetting* list, cl_uint count) {
  Require((list == nullptr) == (count == 0) && IsReadable(list, count * sizeof *list), CL_INVALID_VALUE,
          "only one of a list and its length is given");
  return {list, count};
}

// The command stays as it is, since an update is made whole or not at all.
std::shared_ptr<MutableCommand> Updated(const Request& request, const MutableCommand& command,
                                        const MutableDispatch& config) {
  const std::array sizes = {config.global_work_offset, config.global_work_size, config.local_work_size};
  const uint64_t changed = (sizes[0] != nullptr ? CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR : 0) |
                           (sizes[1] != nullptr ? CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR : 0) |
                           (sizes[2] != nullptr ? CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR : 0) |
                           (config.num_args != 0 || config.num_svm_args != 0 ? CL_MUTABLE_DISPATCH_ARGUMENTS_KHR : 0) |
                           (config.num_exec_infos != 0 ? CL_MUTABLE_DISPATCH_EXEC_INFO_KHR : 0);
  Require((changed & ~command.updatable) == 0, CL_INVALID_OPERATION, "its command was not recorded with {}",
          EnumName(EnumGroup::kMutableDispatchFields, changed & ~command.updatable));
  Require(config.work_dim == 0 || config.work_dim == command.dimensions, CL_INVALID_OPERATION,
          "work_dim is {}, and was recorded as {}", config.work_dim, command.dimensions);
  auto next = std::make_shared<MutableCommand>();
  next->kernel = OwnCopy(request, *command.kernel);
  next->updatable = command.updatable;
  next->dimensions = command.dimensions;
  next->sizes = command.sizes;
  for (size_t i = 0; i < sizes.size(); ++i) ReadSizes(sizes.at(i), command.dimensions, next->sizes.at(i));
  for (const MutableSetting& one : SettingsOf(config.args, config.num_args)) {
    CheckArgumentIndex(request.state, *next->kernel, one.key);
    SetArgument(request, *next->kernel, one.key, one.size, one.value);
  }
  for (const MutableSetting& one : SettingsOf(config.svm_args, config.num_svm_args))
    SetPointerArgument(request, *next->kernel, one.key, one.value);
  for (const MutableSetting& one : SettingsOf(config.exec_infos, config.num_exec_infos))
    SetExecInfo(request, *next->kernel, one.key, one.size, one.value);
  return next;
}

void UpdateCommands(Request& request) {
  const auto buffer = request.Object<CommandBuffer>(Param::kCommandBuffer);
  Require(buffer->finalized, CL_INVALID_OPERATION, "{} is not finalized", *buffer);
  Require((buffer->flags() & CL_COMMAND_BUFFER_MUTABLE_KHR) != 0, CL_INVALID_OPERATION,
          "{} was not made with CL_COMMAND_BUFFER_MUTABLE_KHR", *buffer);
  const std::span configs = request.Pointers(Param::kConfigs, CL_INVALID_VALUE);
  const auto* types = request.Get<const cl_uint*>(Param::kConfigTypes);
  Require((types == nullptr) == configs.empty() && IsReadable(types, configs.size() * sizeof *types), CL_INVALID_VALUE,
          "only one of config_types and configs is given");
  std::map<std::shared_ptr<MutableCommand>, std::pair<std::shared_ptr<MutableCommand>, Work>> updates;
  for (size_t i = 0; i < configs.size(); ++i) {
    Require(types[i] == kMutableDispatchType && IsReadable(configs[i], sizeof(MutableDispatch)), CL_INVALID_VALUE,
            "config {} is no cl_mutable_dispatch_config_khr", i);
    const auto& config = *static_cast<const MutableDispatch*>(configs[i]);
    const auto command = request.Lookup<MutableCommand>(config.command);
    Require(command->buffer.lock() == buffer, CL_INVALID_MUTABLE_COMMAND_KHR, "{} is not in {}", *command, *buffer);
    auto& [next, work] = updates[command];
    next = Updated(request, next ? *next : *command, config);
    const OwnCalls own;  // The command buffer keeps its earlier arguments alive.
    work = WorkOf(request, *next, *buffer->queue);
  }
  for (auto& [command, update] : updates) {
    command->kernel = update.first->kernel;
    command->sizes = update.first->sizes;
    buffer->entries[command->position].work = std::move(update.second);
  }
}

void GetCommandInfo(Request& request) {
  const auto command = request.Object<MutableCommand>(Param::kCommand);
  const auto buffer = command->buffer.lock();
  const auto sizes = [&](size_t which) {
    return Answer::Array(command->sizes.at(which).empty() ? std::vector<size_t>(command->dimensions)
                                                          : command->sizes.at(which));
  };
  request.ReplyFrom({{CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR, buffer->queue},
                     {CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR, buffer},
                     {CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR, CL_COMMAND_NDRANGE_KERNEL},
                     {CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR, command->properties.ToAnswer()},
                     {CL_MUTABLE_DISPATCH_KERNEL_KHR, command->original},
                     {CL_MUTABLE_DISPATCH_DIMENSIONS_KHR, command->dimensions},
                     {CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR, sizes(0)},
                     {CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR, sizes(1)},
                     {CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR, sizes(2)}});
}

}  // namespace

std::shared_ptr<MutableCommand> RecordLaunch(const Request& request, const CommandBuffer& buffer) {
  const DeviceProfile& profile = buffer.queue->profile();
  auto launch = std::make_shared<MutableCommand>();
  launch->original = request.Object<Kernel>(Param::kKernel);
  launch->kernel = OwnCopy(request, *launch->original);
  launch->properties = request.ReadProperties(
      {CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_ASSERTS_KHR}, CL_INVALID_VALUE);
  Require(profile.HasExtension("cl_khr_command_buffer_mutable_dispatch") ||
              (launch->properties.words.empty() && request.Get(Role::kNewHandles) == 0),
          CL_INVALID_VALUE, "properties and mutable_handle need cl_khr_command_buffer_mutable_dispatch");
  const uint64_t possible = profile.other.Number(CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR);
  launch->updatable = launch->properties.Find(CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR).value_or(possible);
  RequireWithinLimit((launch->updatable & ~possible) == 0, CL_INVALID_OPERATION, "the device can't update {}",
                     EnumName(EnumGroup::kMutableDispatchFields, launch->updatable & ~possible));
  launch->dimensions = request.Get<cl_uint>(Param::kWorkDim);
  Require(launch->dimensions >= 1 && launch->dimensions <= 3, CL_INVALID_WORK_DIMENSION, "work_dim is not 1, 2 or 3");
  constexpr std::array kSizes = {Param::kGlobalWorkOffset, Param::kGlobalWorkSize, Param::kLocalWorkSize};
  for (size_t i = 0; i < kSizes.size(); ++i)
    ReadSizes(request.Get<const size_t*>(kSizes.at(i)), launch->dimensions, launch->sizes.at(i));
  return launch;
}

Work WorkOf(const Request& request, const MutableCommand& launch, const Queue& queue) {
  const auto sizes = [&](size_t which) {
    return launch.sizes.at(which).empty() ? nullptr : launch.sizes.at(which).data();
  };
  Call call(Function::kEnqueueNDRangeKernel, nullptr, nullptr, launch.dimensions, sizes(0), sizes(1), sizes(2));
  Request enqueue(request.state, call, request.site, request.lock);
  return LaunchWork(enqueue, queue, launch.kernel);
}

Handlers MutableCommandHandlers() {
  return {{Function::kUpdateMutableCommandsKHR, UpdateCommands}, {Function::kGetMutableCommandInfoKHR, GetCommandInfo}};
}

}  // namespace cltape::sim
