#include "backends/stub/stub_objects.h"

#include <algorithm>

#include "backends/stub/stub_programs.h"
#include "cltape/handles.h"

namespace cltape::stub {
namespace {

// The compute units of each sub-device.
std::vector<uint64_t> Partition(const Request& request) {
  const Value& list = request.record[Param::kProperties];
  const uint64_t units = request.subject->Part<DeviceState>().compute_units;
  std::vector<uint64_t> parts;
  if (list[0].number == CL_DEVICE_PARTITION_EQUALLY || list[0].number == CL_DEVICE_PARTITION_EQUALLY_EXT) {
    const uint64_t each = std::clamp<uint64_t>(list[1].number, 1, units);
    parts.assign(units / each, each);
  } else if (list[0].number == CL_DEVICE_PARTITION_BY_COUNTS || list[0].number == CL_DEVICE_PARTITION_BY_COUNTS_EXT) {
    for (size_t i = 1; list[i].number != 0; ++i) parts.push_back(list[i].number);
  }
  return parts.empty() ? std::vector{units} : parts;
}

void CreateMany(Call& call, size_t count) {
  const bool wanted = call.Get(Role::kAnswer) != 0;
  if (wanted && call.Get(Role::kCapacity) < count) return call.Fail(CL_INVALID_VALUE);
  std::vector<void*> handles(count);
  if (wanted) std::ranges::generate(handles, NewHandle);
  WriteList(call, static_cast<const void*>(handles.data()), count);
}

// `index` counts the objects that the call made.
void Initialize(const ObjectPtr& object, size_t index, const Request& request) {
  const Function function = request.record.function;
  const ObjectKind kind = object->name.kind;
  object->Part<Creation>().call = kind == ObjectKind::kEvent ? CallRecord{.function = function} : request.record;
  if (kind == ObjectKind::kDevice) object->Part<DeviceState>().compute_units = Partition(request)[index];
  if (kind == ObjectKind::kQueue && (As<QueueObject>(object)->flags & CL_QUEUE_ON_DEVICE_DEFAULT) != 0 &&
      object->context) {
    object->context->Part<ContextState>().default_queue = object->handle;
  }
  if (kind == ObjectKind::kProgram) InitializeProgram(*object, request);
  if (function == Function::kCreateUserEvent) object->Part<EventState>().status = CL_SUBMITTED;
  if (function == Function::kCreateKernelsInProgram) {
    As<KernelObject>(object)->function_name = request.subject->Part<ProgramState>().kernels[index].name;
  }
}

void Change(const Request& request) {
  const CallRecord& call = request.record;
  Object& subject = *request.subject;
  switch (call.function) {
    case Function::kBuildProgram:
    case Function::kCompileProgram:
      return MarkBuilt(subject, request);
    case Function::kSetUserEventStatus:
      subject.Part<EventState>().status = static_cast<cl_int>(call[Param::kExecutionStatus].number);
      return;
    case Function::kSetDefaultDeviceCommandQueue:
      subject.Part<ContextState>().default_queue = call[Param::kCommandQueue].pointer;
      return;
    default:
      return;
  }
}

void Register(const Request& request, std::vector<DueCallback>& due) {
  const Call& call = request.call;
  const Callback callback(call);
  // A context's callback is for errors, and the stub has none.
  if (!callback || CallbackRepeats(call.function())) return;
  Object& subject = *request.subject;
  if (call.function() == Function::kSetEventCallback) {
    subject.Part<EventState>().waiters.push_back({callback, call.Get<cl_int>(Param::kCommandExecCallbackType)});
  } else if (RuleOf(call.function()).kind == EffectKind::kFree) {
    due.push_back({callback,
                   {.handle = subject.handle,
                    .num_pointers = call.Get<cl_uint>(Param::kNumSvmPointers),
                    .pointers = call.Get<void**>(Param::kSvmPointers)}});
  } else if (call.info().category == Category::kBuild) {
    due.push_back({callback, {.handle = call.result() != nullptr ? call.result() : subject.handle}});
  } else {
    subject.Part<Destructors>().callbacks.push_back(callback);
  }
}

void NotifyWaiters(Object& event, std::vector<DueCallback>& due) {
  auto* state = event.FindPart<EventState>();
  if (state == nullptr) return;
  std::erase_if(state->waiters, [&](const EventState::Waiter& waiter) {
    if (state->status > waiter.status) return false;
    due.push_back(
        {waiter.callback, {.handle = event.handle, .status = state->status < 0 ? state->status : waiter.status}});
    return true;
  });
}

}  // namespace

void Create(const Request& request, std::unique_ptr<Pages>& svm) {
  Call& call = request.call;
  if (call.info().result_kind == ObjectKind::kSvm) {
    svm = std::make_unique<Pages>(call.Get(Param::kSize), request.record[Param::kAlignment].number);
    return call.Return(svm->data());
  }
  if (call.function() == Function::kCreateKernelsInProgram) {
    return CreateMany(call, request.subject->Part<ProgramState>().kernels.size());
  }
  if (call.Has(Role::kAnswer)) return CreateMany(call, Partition(request).size());
  if (call.Has(Role::kOutStatuses) && call.Get(Role::kOutStatuses) != 0) {
    std::fill_n(call.Get<cl_int*>(Role::kOutStatuses), request.record[Param::kDeviceList].items.size(), CL_SUCCESS);
  }
  call.Return(NewHandle());
}

std::vector<DueCallback> Apply(const Request& request) {
  std::vector<DueCallback> due;
  if (request.call.info().category == Category::kQuery) return due;
  for (size_t i = 0; i < request.step.created.size(); ++i) Initialize(request.step.created[i], i, request);
  Change(request);
  Register(request, due);
  NotifyWaiters(*request.subject, due);
  for (const ObjectPtr& object : request.step.destroyed) {
    const auto* destructors = object->FindPart<Destructors>();
    if (destructors == nullptr) continue;
    // The specification has them called in the reverse order of their registration.
    for (auto callback = destructors->callbacks.rbegin(); callback != destructors->callbacks.rend(); ++callback) {
      due.push_back({*callback, {.handle = object->handle}});
    }
  }
  return due;
}

}  // namespace cltape::stub
