#include "model/state/command_buffers.h"

#include <algorithm>

#include "api/call/mutable_dispatch.h"

namespace cltape {
namespace {

// Without the kernel's source, only a memory object's flags say that a launch can't change it.
Access AccessOfKernel(const ObjectPtr& object) {
  const Memory* memory = As<Memory>(object);
  return memory == nullptr                         ? Access::kNames
         : (memory->flags & CL_MEM_READ_ONLY) != 0 ? Access::kReads
                                                   : Access::kWrites;
}

void AddObjectsIn(const Value& value, const Step& step, std::vector<ObjectPtr>& objects) {
  if (value.object) objects.push_back(step.Find(value.object));
  for (const Value& item : value.items) AddObjectsIn(item, step, objects);
}

std::vector<ObjectPtr> ObjectsIn(const Value& value, const Step& step) {
  std::vector<ObjectPtr> objects;
  AddObjectsIn(value, step, objects);
  return objects;
}

void AddCommand(const CallRecord& call, const Step& step, CommandBufferObject& buffer) {
  CommandBufferObject::Entry& entry = buffer.entries.emplace_back();
  entry.dimensions = call[Param::kWorkDim].number;
  entry.kernel = step.Named(call, Param::kKernel);
  if (const KernelObject* kernel = As<KernelObject>(entry.kernel)) entry.settings = kernel->settings;
  for (const ParameterInfo& parameter : Info(call.info().like).parameters) {
    if (parameter.access == Access::kNames) continue;
    const ObjectPtr& memory = step.Named(call, parameter.id);
    if (memory) entry.memory.emplace_back(memory, parameter.access);
    entry.plain_memory |= call[parameter.id].type == Value::Type::kPointer;
  }
  for (const ObjectPtr& handle : step.created) buffer.mutable_entries[handle->name] = buffer.entries.size() - 1;
}

void UpdateCommand(const CallRecord& call, const Value& config, const Step& step, CommandBufferObject& buffer) {
  const auto found = buffer.mutable_entries.find(config[kDispatchCommand].object);
  if (found == buffer.mutable_entries.end()) return;
  KernelSettings& settings = buffer.entries[found->second].settings;
  for (const DispatchField field : {kDispatchArgs, kDispatchSvmArgs}) {
    for (const Value& argument : config[field].items) {
      const Value& value = argument[kSettingValue];
      settings.arguments[static_cast<uint32_t>(argument[kSettingKey].number)] = {
          call.number, argument[kSettingSize].number, value, ObjectsIn(value, step),
          field == kDispatchSvmArgs && value.type == Value::Type::kPointer};
    }
  }
  for (const Value& info : config[kDispatchExecInfos].items) {
    settings.SetExecInfo(info[kSettingKey].number, info[kSettingValue], ObjectsIn(info[kSettingValue], step));
  }
}

// The new handles stand for the same commands as the given ones.
void Remap(const CallRecord& call, const CommandBufferObject& original, CommandBufferObject& buffer) {
  buffer.entries = original.entries;
  for (const auto& [name, object] : original.held) {
    if (name.kind != ObjectKind::kMutableCommand && name.kind != ObjectKind::kQueue) ObjectTable::Hold(buffer, object);
  }
  const Value& made = call.Output(Role::kNewHandles);
  for (size_t i = 0; i < made.items.size(); ++i) {
    const auto found = original.mutable_entries.find(call[Param::kHandles][i].object);
    if (found != original.mutable_entries.end()) buffer.mutable_entries[made[i].object] = found->second;
  }
}

}  // namespace

void AddKernelUses(const KernelObject& kernel, const KernelSettings& settings, const ObjectTable& objects, bool runs,
                   Step& step) {
  const auto add = [&](const ObjectPtr& object, uint32_t index, bool indirect) {
    step.Add({object, runs ? AccessOfKernel(object) : Access::kNames, -1, false, index, indirect, &kernel});
  };
  for (const auto& [index, argument] : settings.arguments) {
    for (const ObjectPtr& object : argument.objects) add(object, index, false);
  }
  uint32_t count = 0;
  for (const auto& [name, list] : settings.indirect) {
    for (const ObjectPtr& object : list.objects) add(object, count++, true);
  }
  if (!runs || settings.reach.empty()) return;
  for (const auto& [name, svm] : objects.live_svm()) {
    const bool reached = svm->context == kernel.context && settings.reach.Has(As<Memory>(svm)->unified);
    if (reached && !step.Find(name)) add(svm, count++, true);
  }
}

void AddBufferUses(const CommandBufferObject& buffer, const ObjectTable& objects, Step& step) {
  Step all;
  for (const CommandBufferObject::Entry& entry : buffer.entries) {
    for (const auto& [memory, access] : entry.memory) all.Add({memory, access});
    if (const KernelObject* kernel = As<KernelObject>(entry.kernel))
      AddKernelUses(*kernel, entry.settings, objects, true, all);
  }
  // Kernels can't read what is CL_MEM_WRITE_ONLY, and copies can, so an object may have a use by each.
  std::map<std::pair<ObjectName, bool>, size_t> places;
  for (const Use& use : all.uses) {
    const auto [place, added] = places.try_emplace({use.object->name, use.kernel == nullptr}, step.uses.size());
    if (added) step.Add(use);
    if (use.access == Access::kWrites) step.uses[place->second].access = Access::kWrites;
  }
}

void UpdateCommandBuffer(const CallRecord& call, const Step& step) {
  const bool creates = call.info().category == Category::kCreate;
  auto* given = As<CommandBufferObject>(step.Named(call, Param::kCommandBuffer));
  auto* buffer = !creates ? given : step.created.empty() ? nullptr : As<CommandBufferObject>(step.created[0]);
  if (buffer == nullptr) return;
  if (creates && given != nullptr) Remap(call, *given, *buffer);
  if (call.info().Has(Param::kSyncPoint)) AddCommand(call, step, *buffer);
  for (const Value& config : call[Role::kConfigs].items) UpdateCommand(call, config, step, *buffer);
  for (const Use& use : step.uses) {
    if (use.object->name.kind < ObjectKind::kCommandBuffer) ObjectTable::Hold(*buffer, use.object);
  }
  for (const ObjectPtr& made : step.created) {
    if (made->name.kind == ObjectKind::kMutableCommand) ObjectTable::Hold(*buffer, made);
  }
}

}  // namespace cltape
