#include "model/state/model.h"

#include <algorithm>
#include <functional>

#include "base/bytes/raw.h"
#include "model/effects/effects.h"
#include "model/state/command_buffers.h"

namespace cltape {
namespace {

constexpr size_t kUsesScanned = 16;

bool MayName(const Value& value) { return value.object || !value.items.empty(); }

void AddUses(const ObjectTable& objects, const Value& value, Access access, int position, Step& step) {
  for (const Value& item : value.items) AddUses(objects, item, access, position, step);
  if (!value.object) return;
  ObjectPtr object = objects.Find(value.object);
  if (!object) object = step.Find(value.object);
  const bool adopts = !object;
  if (adopts) {
    object = NewObject(value.object, Object::Origin::kForeign);
    object->handle = value.pointer;
  }
  step.Add({std::move(object), access, position, adopts});
}

// A command buffer runs on its own queue unless the call gives another. Of several, the model follows the first.
const ObjectPtr& QueueOf(const CallRecord& call, const Step& step) {
  const ObjectPtr& buffer = step.Named(call, Param::kCommandBuffer);
  if (!buffer) return step.Named(call, Param::kCommandQueue);
  const ObjectPtr& given = step.Named(call, Param::kQueues);
  return given ? given : buffer->parent;
}

void Order(const CallRecord& call, Step& step) {
  for (const Use& use : step.uses) {
    const EventObject* event = As<EventObject>(use.object);
    if (event != nullptr && event->command) step.waits.push_back(event->command);
    const auto* semaphore =
        call.function == Function::kEnqueueWaitSemaphoresKHR ? As<SemaphoreObject>(use.object) : nullptr;
    if (semaphore != nullptr && semaphore->signal) step.waits.push_back(semaphore->signal);
  }
  const ObjectPtr& object = QueueOf(call, step);
  const QueueObject* queue = As<QueueObject>(object);
  if (queue == nullptr) return;
  step.queue = object;
  // Taken on entry: a command that another thread is still enqueuing may land before or after this one.
  if (!queue->out_of_order() || FollowsWholeQueue(call)) {
    step.implied = queue->last;
  } else if (queue->barrier) {
    step.implied = {queue->barrier};
  }
}

// Those that are complete go whenever the list would have to grow.
void AddIncomplete(std::vector<CommandPtr>& commands, const CommandPtr& added) {
  if (commands.size() == commands.capacity()) {
    std::erase_if(commands, std::mem_fn(&Command::complete));
    commands.reserve(2 * commands.size());
  }
  commands.push_back(added);
}

void Enqueue(const CallRecord& call, Step& step) {
  step.command = Command::Enqueued(call.number, step.implied, step.waits);
  for (const ObjectPtr& object : step.AllNamed(call, Param::kSemaObjects)) {
    if (auto* semaphore = As<SemaphoreObject>(object)) semaphore->Follow(call.function, step.command);
  }
  for (const Use& use : step.uses) {
    Memory* memory = As<Memory>(use.object);
    if (memory != nullptr && memory->root().unified != Unified::kNo) AddIncomplete(memory->root().users, step.command);
  }
  QueueObject* queue = As<QueueObject>(step.queue);
  if (queue == nullptr) return;
  std::vector<CommandPtr>& last = queue->last;
  if (!queue->out_of_order() || FollowsWholeQueue(call)) {
    std::ranges::sort(step.implied);
    std::erase_if(last, [&](const CommandPtr& command) { return std::ranges::binary_search(step.implied, command); });
  }
  AddIncomplete(last, step.command);
  if (RuleOf(call.function).kind == EffectKind::kBarrier) queue->barrier = step.command;
}

void UpdateMappings(const CallRecord& call, const Step& step) {
  if (const Value& pointer = MappedPointer(call); Memory* mapped = As<Memory>(step.Find(pointer.object))) {
    const HostAccess access = EffectsOf(call, step).download.value_or(HostAccess{});
    mapped->mappings.Open(
        {pointer.number, pointer.pointer, access.region, access.place, call[Param::kMapFlags].number, step.command});
  } else if (Memory* memory = As<Memory>(step.Find(UnmappedPointer(call).object))) {
    memory->mappings.Close(UnmappedPointer(call));
  }
}

void UpdateKernel(const CallRecord& call, const Step& step, KernelSettings& settings) {
  if (call.info().Has(Param::kArgValue)) {
    KernelArgument& argument = settings.arguments[static_cast<uint32_t>(call[Param::kArgIndex].number)];
    argument.call = call.number;
    argument.size = call[Param::kArgSize].number;
    argument.value = call[Param::kArgValue];
    argument.objects = step.AllNamed(call, Param::kArgValue);
    argument.plain_memory = PassesPlainMemoryAsSvm(call);
  } else if (call.info().Has(Role::kExecInfo)) {
    settings.SetExecInfo(call[Param::kParamName].number, call[Role::kExecInfo],
                         step.AllNamed(call, Param::kParamValue));
  }
}

ObjectPtr ParentOf(ObjectKind kind, const CallRecord& call, const Step& step) {
  switch (kind) {
    case ObjectKind::kDevice:
    case ObjectKind::kQueue:
      return step.Named(call, Param::kDevice);
    case ObjectKind::kEvent:
      return step.queue;
    case ObjectKind::kCommandBuffer:
      return step.Named(call, Param::kQueues);
    case ObjectKind::kKernel: {
      const ObjectPtr& original = step.Named(call, Param::kKernel);
      return original ? original->parent : step.Named(call, Param::kProgram);
    }
    case ObjectKind::kBuffer:
    case ObjectKind::kImage:
      for (const Use& use : step.uses) {
        const bool copies = use.position == call.info().Position(Param::kHostPtr) &&
                            (call[Param::kFlags].number & CL_MEM_USE_HOST_PTR) == 0;
        if (IsMemory(use.object->name.kind) && !copies) return use.object;
      }
      return nullptr;
    default:
      return nullptr;
  }
}

void Initialize(const ObjectPtr& object, const CallRecord& call, const Step& step) {
  object->parent = ParentOf(object->name.kind, call, step);
  object->context = step.Named(call, Param::kContext);
  if (!object->context && object->parent) object->context = object->parent->context;
  object->properties = call[Param::kProperties];
  if (object->name.kind == ObjectKind::kMutableCommand) object->references = 0;  // Only its command buffer has one.
  if (auto* memory = As<Memory>(object)) {
    DescribeMemory(*memory, call);
  } else if (auto* queue = As<QueueObject>(object)) {
    queue->flags = PropertyOf(object->properties, CL_QUEUE_PROPERTIES, object->properties.number);
  } else if (auto* event = As<EventObject>(object)) {
    event->command = call.function == Function::kCreateUserEvent ? Command::UserEvent(call.number) : step.command;
  } else if (auto* kernel = As<KernelObject>(object)) {
    kernel->function_name = call[Param::kKernelName].bytes;
    if (const KernelObject* original = As<KernelObject>(step.Named(call, Param::kKernel))) {
      kernel->function_name = original->function_name;
      kernel->settings = original->settings;
    }
  }
}

}  // namespace

const ObjectPtr& Step::Find(ObjectName name) const {
  for (const Use& use : std::span(uses).first(std::min(uses.size(), kUsesScanned))) {
    if (use.object->name == name) return use.object;
  }
  const auto found = first_uses.find(name);
  return found != first_uses.end() ? uses[found->second].object : NoObject();
}

std::vector<ObjectPtr> Step::AllNamed(const CallRecord& call, Param param) const {
  std::vector<ObjectPtr> objects;
  const int position = call.info().Position(param);
  for (size_t i = 0; position >= 0 && i < uses.size(); ++i) {
    if (uses[i].position == position) objects.push_back(uses[i].object);
  }
  return objects;
}

void Step::Add(Use use) {
  if (uses.size() >= kUsesScanned) first_uses.try_emplace(use.object->name, uses.size());
  uses.push_back(std::move(use));
}

const ObjectPtr& Step::subject() const { return uses.empty() ? NoObject() : uses[0].object; }

bool Step::gated() const {
  return std::ranges::any_of(implied, &Command::gated) || std::ranges::any_of(waits, &Command::gated);
}

bool IsBlocking(const CallRecord& call) {
  return call[Role::kBlocking].number != 0 || call.function == Function::kFinish ||
         call.function == Function::kWaitForEvents || call.function == Function::kMemBlockingFreeINTEL;
}

bool FollowsWholeQueue(const CallRecord& call) {
  return call.function == Function::kFinish || (OnlyOrders(call.function) && call[Param::kEventList].items.empty());
}

bool AsksForDeviceAddress(const CallRecord& call) {
  return call.function == Function::kGetMemObjectInfo && call[Role::kQuery].number == CL_MEM_DEVICE_ADDRESS_EXT;
}

bool IsStatusPoll(const CallRecord& call) {
  return call.function == Function::kGetEventInfo && call[Role::kQuery].number == CL_EVENT_COMMAND_EXECUTION_STATUS;
}

std::optional<cl_int> PolledStatus(const CallRecord& call) {
  const std::string& answer = call.Output(Role::kAnswer).bytes;
  if (!IsStatusPoll(call) || answer.size() != sizeof(cl_int)) return std::nullopt;
  return ValueIn<cl_int>(answer);
}

Step Model::Begin(const CallRecord& call) const {
  Step step;
  const FunctionInfo& info = call.info();
  step.uses.reserve(4);
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const Value& argument = call.arguments[i];
    if (MayName(argument)) AddUses(objects_, argument, info.parameters[i].access, static_cast<int>(i), step);
  }
  if (info.id == Function::kMemBlockingFreeINTEL) {
    if (const Memory* freed = As<Memory>(step.Named(call, Param::kSvmPtr))) step.waits = freed->users;
  }
  const bool runs = info.category == Category::kCommand || info.category == Category::kWait;
  if (!runs && info.category != Category::kRecord) return step;
  if (const KernelObject* kernel = As<KernelObject>(step.Named(call, Param::kKernel))) {
    AddKernelUses(*kernel, kernel->settings, objects_, runs, step);
  }
  if (!runs) return step;
  if (const auto* buffer = As<CommandBufferObject>(step.Named(call, Param::kCommandBuffer)))
    AddBufferUses(*buffer, objects_, step);
  Order(call, step);
  const Value& unmapped = UnmappedPointer(call);
  for (Use& use : step.uses) {
    const Memory* memory = use.object->name == unmapped.object ? As<Memory>(use.object) : nullptr;
    const Mapping* mapping = memory != nullptr ? memory->MappingAt(unmapped) : nullptr;
    if (mapping != nullptr && mapping->writable()) use.access = Access::kWrites;
  }
  return step;
}

void Model::End(const CallRecord& call, Step& step) {
  if (call.succeeded()) Apply(call, step);
  if (MayName(call.result)) AddResult(call, step, call.result);
  for (const Value& output : call.outputs) {
    if (MayName(output)) AddResult(call, step, output);
  }
  const bool has_commands =
      call.info().category == Category::kRecord || call.info().result_kind == ObjectKind::kCommandBuffer;
  if (has_commands && call.succeeded()) UpdateCommandBuffer(call, step);
  for (const Description& description : call.descriptions) {
    if (const ObjectPtr& object = objects_.Find(description.object)) Describe(*object, description);
  }
}

void Model::NameLinkedProgram(CallRecord& call, Step& step, void* handle) {
  if (call.function != Function::kLinkProgram || handle == nullptr) return;
  call.result = Value::Object(objects_.NextName(ObjectKind::kProgram), handle);
  End(call, step);
}

ObjectPtr Model::PinForCallback(const CallRecord& call, const Step& step) {
  if (call.info().returns != Returns::kStatus || !step.subject()) return nullptr;
  ObjectTable::Pin(*step.subject());
  return step.subject();
}

void Model::Apply(const CallRecord& call, Step& step) {
  for (const Use& use : step.uses) {
    if (use.adopts) objects_.Add(use.object);
  }
  const Category category = call.info().category;
  if (category == Category::kCommand) {
    Enqueue(call, step);
    UpdateMappings(call, step);
  }
  const bool frees = RuleOf(call.function).kind == EffectKind::kFree && call[Role::kCallback].null();
  for (const Use& use : step.uses) {
    const bool is_svm = use.object->name.kind == ObjectKind::kSvm;
    if (category == Category::kRetain) ++use.object->references;
    if (category == Category::kRelease ? is_svm == FreesSvm(call.info()) : frees && is_svm) {
      objects_.Release(use.object, step.destroyed);
    }
  }
  if (const Value& told = call.Output(Role::kAnswer)[0];
      told.object && told.pointer != nullptr && AsksForDeviceAddress(call)) {
    objects_.SetDeviceAddress(As<Memory>(step.subject())->root(), static_cast<char*>(told.pointer) - told.number);
  }
  if (category != Category::kSetting) return;
  if (auto* kernel = As<KernelObject>(step.Named(call, Param::kKernel))) UpdateKernel(call, step, kernel->settings);
  if (auto* queue = As<QueueObject>(step.Named(call, Param::kCommandQueue))) {
    const uint64_t changed = call[Param::kProperties].number;
    queue->flags = call[Param::kEnable].number != 0 ? queue->flags | changed : queue->flags & ~changed;
  }
}

void Model::AddResult(const CallRecord& call, Step& step, const Value& value) {
  for (const Value& item : value.items) AddResult(call, step, item);
  if (value.type != Value::Type::kObject || objects_.Find(value.object)) return;
  const bool found = call.info().category == Category::kQuery;
  const ObjectPtr object = NewObject(value.object, found ? Object::Origin::kFound : Object::Origin::kCreated);
  object->created_by = call.number;
  object->handle = value.pointer;
  if (!found) Initialize(object, call, step);
  objects_.Add(object);
  step.created.push_back(object);
}

std::vector<CommandPtr> Model::Learn(const CallRecord& call, const Step& step) {
  std::vector<CommandPtr> newly;
  if (!call.succeeded()) return newly;
  if (IsBlocking(call)) {
    newly.reserve(4);
    for (const auto* list : {&step.implied, &step.waits}) {
      for (const CommandPtr& command : *list) Command::Complete(command, newly);
    }
    std::ranges::sort(newly, {}, &Command::call);
    if (step.command) Command::Complete(step.command, newly);
    // Or each later clFinish would go through all of them again.
    QueueObject* queue = call.function == Function::kFinish ? As<QueueObject>(step.queue) : nullptr;
    if (queue != nullptr && queue->out_of_order()) std::erase_if(queue->last, std::mem_fn(&Command::complete));
    return newly;
  }
  const EventObject* event =
      call.info().category != Category::kCommand ? As<EventObject>(step.Named(call, Param::kEvent)) : nullptr;
  if (event == nullptr || !event->command) return newly;
  std::optional<cl_int> status = PolledStatus(call);
  if (call.function == Function::kSetUserEventStatus)
    status = static_cast<cl_int>(call[Param::kExecutionStatus].number);
  if (call.function == Function::kGetEventProfilingInfo && !call.Output(Role::kAnswer).null() &&
      call[Role::kQuery].number >= CL_PROFILING_COMMAND_END) {
    status = CL_COMPLETE;
  }
  return status ? Command::SetStatus(event->command, *status) : newly;
}

}  // namespace cltape
