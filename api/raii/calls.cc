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

Reference Created(ICL12& api, Function function, void* handle, cl_int status, std::string_view detail) {
  if (status != CL_SUCCESS) throw CallError(function, status, detail);
  if (handle == nullptr) throw Error(Format("{} gave a null handle, and no error", Info(function).name));
  return {api, Info(function).result_kind, handle, Ownership::kAdopt};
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

Enqueuing::Enqueuing(ICL12& api, Function function, const WaitList& after) : api_(api), function_(function) {
  waits_.reserve(after.size());
  for (const Event& event : after) waits_.push_back(HandleOf(event));
}

void Enqueuing::CheckFits(size_t size, const Elements& room) const {
  RefuseIfEmpty(function_, size);
  if (size <= room.size()) return;
  Refuse(Format("it would use {} of an array of {} ({})", ByteSize(size), Plural(room.count, "element"),
                ByteSize(room.size())));
}

Event Enqueuing::Done(cl_int status) const {
  ThrowIfFailed(function_, status);
  return event_ == nullptr ? Event() : Event(api_, event_, Ownership::kAdopt);
}

Event Enqueuing::DoneWithHostMemory(cl_int status) const {
  Event event = Done(status);
  if (!event) return event;
  Reference guarded = ReferenceOf(event);
  guarded.object = {std::make_shared<WaitWhenUnwinding>(std::move(event)), event_};
  return Event(std::move(guarded));
}

}  // namespace cltape::internal
