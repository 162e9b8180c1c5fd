#include "cltape/fault_injector.h"

#include <optional>

#include "backends/layers/fault_effects.h"
#include "base/os/forks.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/own_calls.h"
#include "model/decode/live_model.h"
#include "model/state/call_notes.h"

namespace cltape {

class FaultInjector::Impl {
 public:
  explicit Impl(Listener on_fault) : on_fault_(std::move(on_fault)) {}

  void Handle(Backend& next, Call& call) {
    const bool own = OwnCalls::active();
    std::unique_lock<std::mutex> lock(mutex_);
    CallRecord record;
    Step step = model_.Enter(call, record);
    ObservedCall observed(call);
    faults::Request request = {next, observed.call(), record, step, model_.objects(), lock, lost_};
    if (own) {
      request.Pass();
    } else if (const std::optional<Fault> fault = TakeDueFault(request)) {
      faults::Strike(request, *fault);
    } else {
      faults::Continue(request);
    }
    model_.Leave(observed, record, step);
    if (!own) Model::Learn(record, step);
    if (request.afterwards) request.afterwards();
  }

 private:
  friend class FaultInjector;

  struct Scheduled {
    Fault fault;
    uint64_t calls = 0;  // Calls of the fault's function since it was added.
    bool struck = false;
  };

  std::vector<Scheduled> Pending() {
    const std::lock_guard lock(mutex_);
    std::vector<Scheduled> pending = schedule_;
    std::erase_if(pending, [](const Scheduled& entry) { return entry.struck; });
    return pending;
  }

  std::optional<Fault> TakeDueFault(const faults::Request& request) {
    Scheduled* due = nullptr;
    for (Scheduled& entry : schedule_) {
      if (entry.fault.function != request.record.function) continue;
      ++entry.calls;
      if (due == nullptr && (entry.fault.nth == 0 || entry.fault.nth == entry.calls)) due = &entry;
    }
    if (due == nullptr) return std::nullopt;
    Fault fault = due->fault;
    if (fault.kind == FaultKind::kLostDevice) lost_ = fault.error;
    CallNotes::Explain("injected by " + ToString(fault));
    if (!std::exchange(due->struck, true) && on_fault_) {
      const uint64_t number = CallNotes::Number() != 0 ? CallNotes::Number() : request.record.number;
      const std::string call = FormatEntry(request.record, model_.label);
      request.Unlocked([&] { on_fault_(fault, Format("call {}, {}", number, call)); });
    }
    return fault;
  }

  const Listener on_fault_;
  ForkSafeMutex mutex_;
  LiveModel model_;
  std::vector<Scheduled> schedule_;
  cl_int lost_ = CL_SUCCESS;
};

FaultInjector::FaultInjector(ICL10& next, Listener on_fault)
    : Layer(next), impl_(std::make_unique<Impl>(std::move(on_fault))) {}
FaultInjector::~FaultInjector() = default;

void FaultInjector::Handle(Call& call) { impl_->Handle(next(), call); }

void FaultInjector::Add(const Fault& fault) {
  CheckFault(fault);
  const std::lock_guard lock(impl_->mutex_);
  impl_->schedule_.push_back({fault});
}

void FaultInjector::LoseDevice(cl_int error) {
  CheckFault({.error = error});
  const std::lock_guard lock(impl_->mutex_);
  impl_->lost_ = error;
}

void FaultInjector::ClearFaults() {
  const std::lock_guard lock(impl_->mutex_);
  impl_->schedule_.clear();
  impl_->lost_ = CL_SUCCESS;
}

void FaultInjector::Fail(Function function, cl_int error, WhichCall which) { Add({function, which.nth, error}); }

void FaultInjector::FailBuild(std::string log, WhichCall which) {
  Add({Function::kBuildProgram, which.nth, CL_BUILD_PROGRAM_FAILURE, FaultKind::kCall, std::move(log)});
}

void FaultInjector::FailLater(Function command, cl_int error, WhichCall which) {
  Add({command, which.nth, error, FaultKind::kLater});
}

void FaultInjector::FailAtFirstUse(Function creation, WhichCall which) {
  Add({creation, which.nth, CL_MEM_OBJECT_ALLOCATION_FAILURE, FaultKind::kFirstUse});
}

void FaultInjector::LoseDeviceAt(Function function, cl_int error, WhichCall which) {
  Add({function, which.nth, error, FaultKind::kLostDevice});
}

std::vector<Fault> FaultInjector::pending() const {
  std::vector<Fault> faults;
  for (const Impl::Scheduled& entry : impl_->Pending()) faults.push_back(entry.fault);
  return faults;
}

void FaultInjector::Verify() const {
  std::vector<std::string> lines;
  for (const Impl::Scheduled& entry : impl_->Pending()) {
    lines.push_back(Format("{}: {} got {}", NeverStruck(entry.fault), Info(entry.fault.function).name,
                           Plural(entry.calls, "call")));
  }
  if (!lines.empty()) throw Error(Join(lines, "\n"));
}

}  // namespace cltape
