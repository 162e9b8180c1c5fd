#include "recorder/record/host/kernel_output.h"

#include <thread>

#include "cltape/own_calls.h"
#include "recorder/record/programs/origin_recorder.h"

namespace cltape {
namespace {

void FlushQueueOf(Backend& driver, cl_event event) {
  cl_command_queue queue = nullptr;
  driver.GetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, nullptr);
  if (queue != nullptr) driver.Flush(queue);
}

}  // namespace

KernelOutput::Watch::Watch(KernelOutput& output, const Call& call, bool in_callback)
    : output_(output),
      in_callback_(in_callback),
      concerned_(output.any_ && (RuleOf(call.function()).kind == EffectKind::kLaunch ||
                                 call.function() == Function::kSetUserEventStatus)) {
  // The thread whose turn it is may be waiting for the driver's thread that runs this callback.
  if (concerned_ && !in_callback) turn_ = std::unique_lock(output.turn_);
}

KernelOutput::Watch::~Watch() {
  if (due_.empty()) return;
  const OwnCalls own;
  for (cl_event event : due_) output_.driver_.ReleaseEvent(event);
}

void KernelOutput::Watch::Begin(const CallRecord& record, const Step& step) {
  if (!concerned_) return;
  const ObjectPtr& kernel = step.Named(record, Param::kKernel);
  const ProgramMaking* making = kernel && kernel->parent ? kernel->parent->FindPart<ProgramMaking>() : nullptr;
  prints_ = making != nullptr && making->prints;
  gated_ = prints_ && step.gated();
  if (!kernel) {
    std::erase_if(output_.gated_, [&](const auto& launch) {
      if (!launch.first->gated()) due_.push_back(launch.second);
      return !launch.first->gated();
    });
  }
  if (!active() && turn_) turn_.unlock();
}

void KernelOutput::Watch::Pass(Call& call, TracedCall& record, const ChunkSink& keep,
                               const std::function<void(Call&)>& pass) {
  std::optional<OutputCapture> capture;
  try {
    if (!gated_ && !in_callback_) capture.emplace();
  } catch (const FileError& error) {
    output_.notes_.Add(Note::Kind::kLimit, error.what());
  }
  Call own = call;
  auto* wanted = prints_ ? call.Get<cl_event*>(Role::kNewEvent) : nullptr;
  if (prints_ && wanted == nullptr) own.Set(Role::kNewEvent, &event_);
  pass(own);
  call.Return(own.result(), own.status());

  const OwnCalls own_calls;
  if (prints_ && call.status() == CL_SUCCESS) {
    if (wanted != nullptr) output_.driver_.RetainEvent(event_ = *wanted);
    if (!gated_) due_.push_back(event_);
    for (const Value& earlier : record[Param::kEventList].items) {
      FlushQueueOf(output_.driver_, static_cast<cl_event>(earlier.pointer));
    }
  }
  if (in_callback_ && !due_.empty()) {
    output_.notes_.Add(Note::Kind::kLimit,
                       "a callback starts a kernel that has a printf, whose text can't be captured there");
  }
  if (!capture) return;
  Await(*capture);
  const OutputCapture::Result printed = capture->Finish();
  if (printed.text.empty()) return;
  record.transfers.push_back(
      {.purpose = Purpose::kPrinted, .slot = printed.flushed ? 1U : 0U, .data = MakeData(printed.text, keep)});
  if (printed.mixed) {
    output_.notes_.Add(Note::Kind::kLimit,
                       "another thread was writing while a kernel printed, so the kernel's text can't be told apart");
  }
}

void KernelOutput::Watch::Await(OutputCapture& capture) const {
  using Clock = std::chrono::steady_clock;
  constexpr Clock::duration kLongestPause = std::chrono::milliseconds(2);
  Backend& driver = output_.driver_;
  const Clock::time_point start = Clock::now();
  for (cl_event event : due_) FlushQueueOf(driver, event);
  for (cl_event event : due_) {
    for (cl_int status = CL_QUEUED; status > CL_COMPLETE;) {
      if (driver.GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr) != CL_SUCCESS)
        return;
      const Clock::duration waited = Clock::now() - start;
      if (status > CL_COMPLETE && output_.impatient_ && waited > OwnCommands::kPatience) {
        return output_.notes_.Add(Note::Kind::kLimit, "a kernel that has a printf seems to wait for the host");
      }
      capture.Forward();
      if (status > CL_COMPLETE) std::this_thread::sleep_for(std::min(waited / 8, kLongestPause));
    }
    driver.WaitForEvents(1, &event);  // Some drivers print only in a wait.
  }
}

void KernelOutput::Watch::End(const Step& step) {
  if (gated_ && event_ != nullptr) output_.gated_.emplace_back(step.command, event_);
}

}  // namespace cltape
