#include "api/raii/calls.h"

#include <exception>

#include "base/text/text.h"
#include "cltape/function.h"

namespace cltape::internal {
namespace {

// An exception is about to free the memory that the command uses, and skips the program's own wait.
class WaitWhenUnwinding {
 public:
  explicit WaitWhenUnwinding(Event event) : event_(std::move(event)) {}
  WaitWhenUnwinding(const WaitWhenUnwinding&) = delete;
  WaitWhenUnwinding& operator=(const WaitWhenUnwinding&) = delete;

  ~WaitWhenUnwinding() {
    if (std::uncaught_exceptions() <= exceptions_) return;
    cl_event handle = event_.handle();
    api_.WaitForEvents(1, &handle);  // A failure here would only repeat the one on its way.
  }

 private:
  Event event_;
  ICL12& api_ = event_.api();
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace

Reference Create(ICL12& api, Call call, std::string_view detail) {
  InvokeUnchecked(api, call);
  if (call.status() != CL_SUCCESS) throw CallError(call.function(), call.status(), detail);
  if (call.result() == nullptr) throw Error(Format("{} gave a null handle, and no error", call.info().name));
  return {api, call.info().result_kind, call.result(), Ownership::kAdopt};
}

void WarnIfFailed(Function function, cl_int status) noexcept {
  if (status != CL_SUCCESS) Warn(CallError(function, status, " in a destructor").what());
}

void RefuseCall(Function function, std::string_view reason) {
  throw Error(Format("{} was not called: {}", Info(function).name, reason));
}

void RefuseIfEmpty(Function function, size_t size) {
  if (size == 0) RefuseCall(function, "there are no elements");
}

void Enqueuing::CheckFits(size_t size, const Elements& room) const {
  RefuseIfEmpty(function_, size);
  if (size <= room.size()) return;
  Refuse(Format("it would use {} of an array of {} ({})", ByteSize(size), Plural(room.count, "element"),
                ByteSize(room.size())));
}

Event Enqueuing::Invoke(Call call, bool with_host_memory) {
  cl_event handle = nullptr;
  call.Set(Param::kNumEvents, waits_.size());
  if (!waits_.empty()) call.Set(Param::kEventList, waits_.data());
  if (!with_host_memory || call.Get(Role::kBlocking) == CL_FALSE) call.Set(Role::kNewEvent, &handle);
  InvokeUnchecked(api_, call);
  if (call.status() != CL_SUCCESS) throw CallError(function_, call.status(), detail ? detail() : "");
  result = call.result();
  if (handle == nullptr) return {};
  Event event(*queue_.api, handle, Ownership::kAdopt);
  if (!with_host_memory) return event;
  Reference guarded = ReferenceOf(event);
  guarded.object = {std::make_shared<WaitWhenUnwinding>(std::move(event)), handle};
  return Event(std::move(guarded));
}

}  // namespace cltape::internal
