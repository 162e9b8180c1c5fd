#include "cltape/callback.h"

#include <memory>
#include <mutex>
#include <unordered_map>

namespace cltape {
namespace {

using Receiver = std::function<void(const Notification&)>;

// The driver's user_data is a token and not a pointer, because it is not specified whether a failed
// build still notifies. Never destroyed: drivers call back during exit.
struct Receivers {
  std::mutex mutex;
  std::unordered_map<uintptr_t, std::shared_ptr<Receiver>> by_token;
  uintptr_t last_token = 0;
};

Receivers& AllReceivers() {
  static auto* const receivers = new Receivers;
  return *receivers;
}

uintptr_t AddReceiver(Receiver receiver) {
  Receivers& all = AllReceivers();
  const std::lock_guard lock(all.mutex);
  all.by_token[++all.last_token] = std::make_shared<Receiver>(std::move(receiver));
  return all.last_token;
}

std::shared_ptr<Receiver> TakeReceiver(uintptr_t token, bool for_good) {
  Receivers& all = AllReceivers();
  const std::lock_guard lock(all.mutex);
  const auto found = all.by_token.find(token);
  if (found == all.by_token.end()) return nullptr;
  return for_good ? all.by_token.extract(found).mapped() : found->second;
}

void Notify(void* token, const Notification& note, bool repeats = false) {
  if (auto receiver = TakeReceiver(reinterpret_cast<uintptr_t>(token), !repeats)) (*receiver)(note);
}

void CL_CALLBACK OnError(const char* text, const void* info, size_t size, void* token) {
  Notify(token, {.error_text = text, .private_info = info, .private_size = size}, /*repeats=*/true);
}
template <typename Handle>
void CL_CALLBACK OnObject(Handle handle, void* token) {
  Notify(token, {.handle = handle});
}
void CL_CALLBACK OnEvent(cl_event event, cl_int status, void* token) {
  Notify(token, {.handle = event, .status = status});
}
void CL_CALLBACK OnSvmFree(cl_command_queue queue, cl_uint count, void** pointers, void* token) {
  Notify(token, {.handle = queue, .num_pointers = count, .pointers = pointers});
}

void* TrampolineFor(Function function) {
  if (CallbackRepeats(function)) return reinterpret_cast<void*>(&OnError);
  switch (Info(function).like) {
    case Function::kSetEventCallback:
      return reinterpret_cast<void*>(&OnEvent);
    case Function::kEnqueueSVMFree:
      return reinterpret_cast<void*>(&OnSvmFree);
    case Function::kSetMemObjectDestructorCallback:
      return reinterpret_cast<void*>(&OnObject<cl_mem>);
    case Function::kSetContextDestructorCallback:
      return reinterpret_cast<void*>(&OnObject<cl_context>);
    default:
      return reinterpret_cast<void*>(&OnObject<cl_program>);
  }
}

}  // namespace

Callback::Callback(const Call& call) : function_(call.function()) {
  if (!call.Has(Role::kCallback)) return;
  target_ = call.Get<void*>(Role::kCallback);
  user_data_ = call.Get<void*>(Role::kUserData);
}

void Callback::operator()(const Notification& note) const {
  if (CallbackRepeats(function_)) {
    return reinterpret_cast<ErrorCallback>(target_)(note.error_text, note.private_info, note.private_size, user_data_);
  }
  switch (Info(function_).like) {
    case Function::kSetEventCallback:
      return reinterpret_cast<EventCallback>(target_)(static_cast<cl_event>(note.handle), note.status, user_data_);
    case Function::kEnqueueSVMFree:
      return reinterpret_cast<SvmFreeCallback>(target_)(static_cast<cl_command_queue>(note.handle), note.num_pointers,
                                                        note.pointers, user_data_);
    case Function::kSetMemObjectDestructorCallback:
      return reinterpret_cast<MemCallback>(target_)(static_cast<cl_mem>(note.handle), user_data_);
    case Function::kSetContextDestructorCallback:
      return reinterpret_cast<ContextCallback>(target_)(static_cast<cl_context>(note.handle), user_data_);
    default:
      return reinterpret_cast<ProgramCallback>(target_)(static_cast<cl_program>(note.handle), user_data_);
  }
}

bool IsBuildFailure(cl_int error) {
  return error == CL_BUILD_PROGRAM_FAILURE || error == CL_COMPILE_PROGRAM_FAILURE || error == CL_LINK_PROGRAM_FAILURE;
}

bool CallbackRepeats(Function function) {
  return function == Function::kCreateContext || function == Function::kCreateContextFromType;
}

void InvokeIntercepted(Backend& backend, Call& call, Receiver receiver) {
  const uintptr_t token = AddReceiver(std::move(receiver));
  Call intercepted = call;
  intercepted.Set(Role::kCallback, TrampolineFor(call.function()));
  intercepted.Set(Role::kUserData, token);
  Invoke(backend, intercepted);
  call.Return(intercepted.result(), intercepted.status());
  if (call.status() != CL_SUCCESS && !IsBuildFailure(call.status())) TakeReceiver(token, true);
}

}  // namespace cltape
