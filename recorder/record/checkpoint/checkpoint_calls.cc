#include "recorder/record/checkpoint/checkpoint_calls.h"

#include <algorithm>
#include <set>
#include <utility>

#include "model/effects/made_up_calls.h"
#include "recorder/record/own_commands.h"

namespace cltape {
namespace {

// The retain or the release that takes an object of this kind.
TracedCall ReferenceCall(Category category, const Object& object) {
  const ObjectKind kind = object.name.kind;
  if (kind == ObjectKind::kSvm) {
    return {MadeUpCall(
        static_cast<const Memory&>(object).unified != Unified::kNo ? Function::kMemBlockingFreeINTEL
                                                                   : Function::kSVMFree,
        {{Param::kContext, Value::Object(object.context->name)}, {Param::kSvmPtr, Value::Address(object.name, 0)}})};
  }
  const FunctionInfo& info = CountingFunction(category, kind);
  return {MadeUpCall(info.id, {{info.parameters[0].id, Value::Object(object.name)}})};
}

bool HasLevels(const Memory& memory) { return memory.image && memory.image->levels > 1; }

class CheckpointMaker {
 public:
  CheckpointMaker(const LiveObjects& live_objects, const MemoryContents& contents, const ChunkSink& keep)
      : live_(live_objects.live()), contents_(contents), keep_(keep) {}

  std::vector<TracedCall> Run() {
    // SVM comes first, since any memory can hold pointers into it.
    for (const auto& [name, object] : live_) {
      if (name.kind < ObjectKind::kBuffer || name.kind == ObjectKind::kSvm) Make(object);
      if (IsUsableQueue(*object)) queues_.emplace(object->context.get(), name);
    }
    for (const auto& [name, object] : live_) {
      if (name.kind == ObjectKind::kSvm) Fill(*As<Memory>(object));
    }
    for (const auto& [name, object] : live_) name.kind == ObjectKind::kEvent ? MakeEvent(object) : Make(object);
    for (const auto& [name, object] : live_) {
      if (IsMemory(name.kind) && HasLevels(*As<Memory>(object))) Fill(*As<Memory>(object));
      if (IsMemory(name.kind)) Map(*As<Memory>(object));
    }
    for (const ObjectName queue : marked_) {
      calls_.push_back({MadeUpCall(Function::kFinish, {{Param::kCommandQueue, Value::Object(queue)}})});
    }
    for (auto name = created_.rbegin(); name != created_.rend(); ++name) CountReferences(*name);
    return std::move(calls_);
  }

 private:
  void Make(const ObjectPtr& object) {
    const CreationCalls* made_by = object->FindPart<CreationCalls>();
    if (!seen_.emplace(object->name, object).second || made_by == nullptr) return;
    if (made_by->creation && made_.insert(made_by->creation.get()).second) {
      Add(*made_by->creation);
      created_.insert(created_.end(), made_by->creation->makes.begin(), made_by->creation->makes.end());
      if (RuleOf(calls_.back().function).kind == EffectKind::kCreate) GiveContents(*As<Memory>(object), calls_.back());
    }
    ApplySettings(object);
    // Its commands have set the arguments of their kernels.
    if (const auto* buffer = As<CommandBufferObject>(object)) {
      for (const auto& [name, held] : buffer->held) {
        if (name.kind == ObjectKind::kKernel) ApplySettings(held);
      }
    }
    const auto* semaphore = As<SemaphoreObject>(object);
    if (semaphore != nullptr && semaphore->signal && queues_.contains(object->context.get())) {
      calls_.push_back({MadeUpCall(Function::kEnqueueSignalSemaphoresKHR,
                                   {{Param::kCommandQueue, Value::Object(queues_.at(object->context.get()))},
                                    {Param::kNumSemaObjects, Value::Number(1)},
                                    {Param::kSemaObjects, Value::List({Value::Object(object->name)})}})});
    }
  }

  void ApplySettings(const ObjectPtr& object) {
    for (const KeptPtr& setting : object->Part<CreationCalls>().settings) {
      const bool of_kernel = object->name.kind == ObjectKind::kKernel;
      if (of_kernel && !std::ranges::all_of(setting->needs, &Object::alive)) continue;
      Add(*setting);
      if (of_kernel) SetArgument(calls_.back(), Param::kKernel, Value::Object(object->name));  // It may be a clone.
    }
  }

  void Add(const KeptCall& kept) {
    for (const ObjectPtr& need : kept.needs) Make(need);
    for (const auto& [digest, bytes] : kept.chunks) keep_(digest, bytes);
    calls_.push_back(kept.call);
  }

  // At its creation even memory that the host can't write takes contents. A mipmapped image takes none, and must let
  // the host write them later.
  void GiveContents(const Memory& memory, TracedCall& creation) const {
    const auto found = contents_.find(memory.name);
    if (found == contents_.end()) return;
    const cl_mem_flags flags = creation[Param::kFlags].number;
    if (HasLevels(memory)) {
      constexpr cl_mem_flags kNoHostWrites = CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY;
      return SetArgument(creation, Param::kFlags, Value::Number(flags & ~kNoHostWrites));
    }
    SetArgument(creation, Param::kFlags, Value::Number(memory.uses_host ? flags : flags | CL_MEM_COPY_HOST_PTR));
    SetArgument(creation, Param::kHostPtr, HostPointer());
    creation.transfers = found->second;
  }

  // With no queue, only the host can have written SVM, and the first command that uses it will carry that.
  void Fill(const Memory& memory) {
    const auto found = contents_.find(memory.name);
    const auto queue = queues_.find(memory.context.get());
    if (found == contents_.end() || queue == queues_.end()) return;
    const std::vector<Region> parts = PartsOf(ReadTargetOf(memory));
    for (size_t i = 0; i < parts.size(); ++i) {
      calls_.push_back({MadeUpTransfer(queue->second, memory, parts[i], true), {found->second[i]}});
    }
  }

  // A command's event becomes a marker's, and one that has failed a user event.
  void MakeEvent(const ObjectPtr& object) {
    const EventObject& event = *As<EventObject>(object);
    if (event.origin != Object::Origin::kCreated || !event.context) return;
    const Value name = Value::Object(event.name);
    const bool failed = event.command && event.command->failed();
    seen_.emplace(event.name, object);
    created_.push_back(event.name);
    if (event.parent && !failed) {
      TracedCall& marker = calls_.emplace_back(
          TracedCall{MadeUpCall(Function::kEnqueueMarker, {{Param::kCommandQueue, Value::Object(event.parent->name)},
                                                           {Param::kEvent, HostPointer()}})});
      marker.outputs = {{}, name};
      marked_.insert(event.parent->name);
      return;
    }
    calls_.push_back({MadeUpCall(Function::kCreateUserEvent, {{Param::kContext, Value::Object(event.context->name)}})});
    calls_.back().result = name;
    if (event.command && event.command->gated()) return;
    const int64_t status = failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_COMPLETE;
    calls_.push_back({MadeUpCall(Function::kSetUserEventStatus,
                                 {{Param::kEvent, name}, {Param::kExecutionStatus, Value::Number(status)}})});
  }

  void Map(const Memory& memory) {
    const auto queue = queues_.find(memory.context.get());
    if (queue == queues_.end()) return;
    for (const Mapping* mapping : memory.mappings.All()) {
      TracedCall& call = calls_.emplace_back(mapping->command->Part<KeptMap>().call);
      SetArgument(call, Param::kCommandQueue, Value::Object(queue->second));
      call.transfers = {{.purpose = Purpose::kDownload, .state = Transfer::State::kWithheld, .object = memory.name}};
    }
  }

  // What is not among the seen is a sub-device that was made with others, and has been released.
  void CountReferences(ObjectName name) {
    const ObjectPtr object = seen_.contains(name) ? seen_.at(name) : NewObject(name, Object::Origin::kCreated);
    const int64_t references = seen_.contains(name) ? object->references : 0;
    if (references == 0) calls_.push_back(ReferenceCall(Category::kRelease, *object));
    for (int64_t i = 1; i < references; ++i) calls_.push_back(ReferenceCall(Category::kRetain, *object));
  }

  const std::map<ObjectName, ObjectPtr>& live_;
  const MemoryContents& contents_;
  const ChunkSink& keep_;
  std::map<ObjectName, ObjectPtr> seen_;
  std::set<const KeptCall*> made_;
  std::vector<ObjectName> created_;
  std::map<const Object*, ObjectName> queues_;  // By context.
  std::set<ObjectName> marked_;
  std::vector<TracedCall> calls_;
};

}  // namespace

std::vector<TracedCall> CheckpointCalls(const LiveObjects& live_objects, const MemoryContents& contents,
                                        const ChunkSink& keep) {
  return CheckpointMaker(live_objects, contents, keep).Run();
}

bool IsUsableQueue(const Object& object) {
  return object.name.kind == ObjectKind::kQueue && object.references > 0 &&
         (PropertyOf(object.properties, CL_QUEUE_PROPERTIES, 0) & CL_QUEUE_ON_DEVICE) == 0;
}

}  // namespace cltape
