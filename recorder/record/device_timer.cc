#include "recorder/record/device_timer.h"

#include <utility>

#include "base/os/memory/readable.h"
#include "cltape/own_calls.h"
#include "model/device/answer.h"

namespace cltape {

void DeviceTimer::Handle(Call& call) {
  if (call.info().result_kind == ObjectKind::kQueue) return CreateQueue(call);
  if (call.function() == Function::kGetCommandQueueInfo) return QueryQueue(call);
  if (call.function() == Function::kGetEventProfilingInfo) {
    const OwnCalls own;
    cl_command_queue queue = nullptr;
    next().GetEventInfo(call.Get<cl_event>(Param::kEvent), CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue,
                        nullptr);
    if (IsForced(queue)) return call.Fail(CL_PROFILING_INFO_NOT_AVAILABLE);
  }
  if (call.Has(Role::kNewEvent) && call.function() != Function::kEnqueueMarker) return Enqueue(call);
  // Our events keep their queue, context and memory alive, so drop the finished ones before the program's release.
  if (call.info().category == Category::kRelease && call.function() != Function::kReleaseEvent) Collect();
  Invoke(next(), call);
  if (call.info().category == Category::kWait && call.function() != Function::kFlush) Collect();
}

void DeviceTimer::CreateQueue(Call& call) {
  Call profiled = call;
  std::vector<cl_queue_properties> own;
  std::vector<cl_queue_properties> list;
  cl_command_queue_properties flags = 0;
  if (call.function() == Function::kCreateCommandQueue) {
    flags = call.Get(Param::kProperties);
    profiled.Set(Param::kProperties, flags | CL_QUEUE_PROFILING_ENABLE);
  } else {
    const auto* given = call.Get<const cl_queue_properties*>(Param::kProperties);
    for (; IsReadable(given, sizeof *given) && *given != 0 && IsReadable(given + 1, sizeof *given); given += 2) {
      own.insert(own.end(), given, given + 2);
      if (*given == CL_QUEUE_PROPERTIES) flags = given[1];
      if (*given != CL_QUEUE_PROPERTIES) list.insert(list.end(), given, given + 2);
    }
    if (given != nullptr) own.push_back(0);
    list.insert(list.end(), {CL_QUEUE_PROPERTIES, flags | CL_QUEUE_PROFILING_ENABLE, 0});
    profiled.Set(Param::kProperties, list.data());
  }
  const bool forces = (flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) == 0;
  Invoke(next(), forces ? profiled : call);
  if (forces) call.Return(profiled.result(), profiled.status());
  const std::lock_guard lock(mutex_);
  forced_.erase(call.result());
  if (forces && call.result() != nullptr) forced_[call.result()] = std::move(own);
}

void DeviceTimer::QueryQueue(Call& call) {
  const void* queue = call.Get<void*>(Param::kCommandQueue);
  void* answer = call.Get<void*>(Role::kAnswer);
  if (call.Get(Role::kQuery) == CL_QUEUE_PROPERTIES_ARRAY && IsForced(queue)) {
    const std::lock_guard lock(mutex_);
    return Answer::Array(forced_[queue]).WriteTo(call, {});
  }
  Invoke(next(), call);
  if (call.Get(Role::kQuery) == CL_QUEUE_PROPERTIES && call.status() == CL_SUCCESS && answer != nullptr &&
      IsForced(queue)) {
    *static_cast<cl_command_queue_properties*>(answer) &= ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
  }
}

void DeviceTimer::Enqueue(Call& call) {
  auto* wanted = call.Get<cl_event*>(Role::kNewEvent);
  cl_event event = nullptr;
  Call timed = call;
  if (wanted == nullptr) timed.Set(Role::kNewEvent, &event);
  Invoke(next(), timed);
  call.Return(timed.result(), timed.status());
  if (call.status() != CL_SUCCESS) return;
  const OwnCalls own;
  if (wanted != nullptr) next().RetainEvent(event = *wanted);
  std::unique_lock lock(mutex_);
  running_.emplace_back(current_call_(), event);
  const bool due = running_.size() > next_collection_ || (call.Has(Role::kBlocking) && call.Get(Role::kBlocking) != 0);
  lock.unlock();
  if (due) Collect();
}

// No lock is held around the driver: releasing an event can run the program's callbacks.
void DeviceTimer::Collect() {
  const OwnCalls own;
  std::unique_lock lock(mutex_);
  auto open = std::exchange(running_, {});
  lock.unlock();
  open.remove_if([&](const auto& entry) {
    const auto& [call, event] = entry;
    cl_int status = CL_COMPLETE;
    next().GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    if (status > CL_COMPLETE) return false;
    DeviceTimes times{call};
    cl_profiling_info query = CL_PROFILING_COMMAND_QUEUED;
    bool known = true;
    for (uint64_t* time : {&times.queued, &times.submitted, &times.started, &times.ended}) {
      known &= next().GetEventProfilingInfo(event, query++, sizeof *time, time, nullptr) == CL_SUCCESS;
    }
    if (known) report_(times);
    next().ReleaseEvent(event);
    return true;
  });
  lock.lock();
  running_.splice(running_.begin(), open);
  next_collection_ = 2 * running_.size() + 256;
}

bool DeviceTimer::IsForced(const void* queue) {
  const std::lock_guard lock(mutex_);
  return forced_.contains(queue);
}

}  // namespace cltape
