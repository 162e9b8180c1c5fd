#include "testkit/mock/mock_call.h"

#include <cstring>
#include <limits>
#include <utility>

#include "api/call/ask.h"
#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/callback.h"
#include "cltape/format.h"
#include "cltape/own_calls.h"

namespace cltape::internal {
namespace {

constexpr cl_int kErrcodeUnset = std::numeric_limits<cl_int>::min();

std::string AskKernelName(Backend& backend, cl_kernel kernel) {
  const OwnCalls own;
  return std::string(UpToNul(AskBytes(&ICL10::GetKernelInfo, backend, kernel, CL_KERNEL_FUNCTION_NAME).value_or("")));
}

template <typename T>
T* OutputOf(const Call& call, Role role) {
  return call.Has(role) ? call.Get<T*>(role) : nullptr;
}

}  // namespace

MockCall::MockCall(Call& call, std::shared_ptr<MockModel> known, Backend& next)
    : call_(call), observed_(call), known_(std::move(known)), next_(next), outer_(innermost_) {
  if (auto* given = OutputOf<cl_int>(call, Role::kStatus)) errcode_ = given;
  const std::lock_guard lock(known_->mutex);
  record_.number = ++known_->calls;
  DecodeEntry(call, known_->model.objects(), record_);
  step_ = known_->model.Begin(record_);
  // Name unknown handles at once. The model does so only when a call succeeds, so each message would have another name.
  for (const Use& use : step_.uses) {
    if (use.adopts) known_->model.objects().Add(use.object);
  }
  innermost_ = this;
}

MockCall::~MockCall() {
  innermost_ = outer_;
  // These may hold the last references to commands, whose destructors change others.
  const std::lock_guard lock(known_->mutex);
  step_ = {};
  read_.reset();
}

MockCall* MockCall::Current(std::string_view user) {
  if (innermost_ == nullptr) ADD_FAILURE() << user << " works only in a call of a cltape::MockBackend";
  return innermost_;
}

void MockCall::LearnKernelName() {
  std::unique_lock lock(known_->mutex);
  KernelObject* kernel = As<KernelObject>(step_.Named(record_, Param::kKernel));
  if (kernel == nullptr || !kernel->function_name.empty() || !kernel->alive()) return;
  lock.unlock();
  std::string name = AskKernelName(next_, call_.Get<cl_kernel>(Param::kKernel));
  lock.lock();
  kernel->function_name = std::move(name);
}

// A callback can tell the program that a read is complete with no further call, so the read's bytes must be there
// first.
void MockCall::InvokeNext() {
  const Callback callback(call_);
  CommandPtr command;
  if (call_.function() == Function::kSetEventCallback && callback &&
      call_.Get<cl_int>(Param::kCommandExecCallbackType) == CL_COMPLETE) {
    const std::lock_guard lock(known_->mutex);
    const EventObject* event = As<EventObject>(step_.Named(record_, Param::kEvent));
    if (event != nullptr && !known_->reads.empty()) command = event->command;
  }
  if (!command) return Invoke(next_, observed_.call());
  InvokeIntercepted(next_, observed_.call(), [known = known_, command, callback](const Notification& note) {
    {
      const std::lock_guard lock(known->mutex);
      std::vector<CommandPtr> newly;
      (note.status == CL_COMPLETE ? Command::Complete : Command::Fail)(command, newly);
      known->DeliverReads();
    }
    callback(note);
  });
}

ActionResult MockCall::Delegate() {
  InvokeNext();
  observed_.Finish();
  return Return(call_.result(), call_.status());
}

ActionResult MockCall::Return(void* pointer, cl_int status) {
  *errcode_ = status;
  return {pointer, status};
}

void MockCall::FillRead(const HostAccess& target, std::string bytes) { read_ = {target, std::move(bytes), nullptr}; }

// The action gets the program's own pointers, so what it writes there is copied to the observer afterwards.
void MockCall::Perform(const ErasedAction& action) {
  Call acting = call_;
  if (acting.Has(Role::kStatus)) acting.Set(Role::kStatus, errcode_);
  *errcode_ = kErrcodeUnset;
  auto* event = OutputOf<cl_event>(call_, Role::kNewEvent);
  cl_event earlier_event = event != nullptr ? *event : nullptr;

  const ActionResult result = action(acting);

  if (call_.info().returns == Returns::kStatus) {
    call_.Return(nullptr, result.status);
  } else if (!call_.Has(Role::kStatus)) {
    call_.Return(result.pointer);
  } else {
    // Return(handle) says nothing of errcode_ret, and null with CL_SUCCESS is no outcome that OpenCL has.
    const cl_int implied = result.pointer != nullptr ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
    call_.Return(result.pointer, *errcode_ != kErrcodeUnset ? *errcode_ : implied);
  }
  Call& seen = observed_.call();
  seen.Return(call_.result(), call_.status());
  if (event != nullptr && *event != earlier_event) *seen.Get<cl_event*>(Role::kNewEvent) = *event;
  const auto* size = OutputOf<const void>(call_, Role::kAnswerSize);
  if (size != nullptr && call_.status() == CL_SUCCESS) {
    std::memcpy(seen.Get<void*>(Role::kAnswerSize), size, call_.info().Parameter(Role::kAnswerSize).element_size);
  }
  Finish();
}

void MockCall::Finish() {
  const std::lock_guard lock(known_->mutex);
  DecodeOutcome(observed_, known_->model.objects(), record_);
  known_->model.End(record_, step_);
  Model::Learn(record_, step_);
  if (read_ && record_.succeeded()) {
    if (step_.queue) read_->command = step_.command;
    known_->reads.push_back(std::move(*read_));
  }
  known_->DeliverReads();
}

void MockCall::ReportMisuse(const std::string& message) {
  if (!reported_.insert(message).second) return;
  ADD_FAILURE_AT(source_.file, source_.line) << message << "\n    Function call: " << EntryText();
}

Labeler MockCall::labeler() const {
  return [this](ObjectName name) {
    const std::lock_guard lock(known_->mutex);
    return known_->model.Label(name);
  };
}

std::string MockCall::EntryText() const { return FormatEntry(record_, labeler()); }

std::string MockCall::ArgumentText(size_t position) const {
  // A record leaves errcode_ret out.
  if (call_.info().parameters[position].role == Role::kStatus && call_.At(position) != 0) return "pointer";
  return FormatArgument(record_, position, labeler());
}

std::string MockCall::OutcomeText() const {
  const std::string after_entry = FormatCall(record_, labeler()).substr(EntryText().size());
  const size_t start = after_entry.find_first_not_of(" =->");
  return start != std::string::npos ? after_entry.substr(start) : "nothing";
}

}  // namespace cltape::internal
