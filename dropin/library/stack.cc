#include "dropin/library/stack.h"

#include <array>
#include <cstdio>
#include <exception>

#include "backends/layers/breakpoints.h"
#include "backends/layers/fallible_calls.h"
#include "base/os/forks.h"
#include "base/os/memory/faults.h"
#include "base/os/process.h"
#include "base/os/signals.h"
#include "base/os/terminal.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/fault_injector.h"
#include "cltape/logger.h"
#include "cltape/real_backend.h"
#include "cltape/recorder.h"
#include "cltape/replayer.h"
#include "cltape/stub_backend.h"
#include "cltape/version_limit.h"
#include "dropin/launch/settings.h"
#include "dropin/launch/simulation.h"
#include "dropin/library/leak_watch.h"
#include "dropin/library/own_driver.h"
#include "dropin/library/recorded_platforms.h"
#include "dropin/library/running_test.h"

namespace cltape::dropin {
namespace {

constinit std::atomic<Stack*> the_stack = nullptr;
constinit std::atomic<bool> finalizing = false;
constinit std::atomic<Logger*> crash_logger = nullptr;

// The simulator's suspicions, ready for a signal handler, if there is no launcher to tell them.
constinit std::array<char, 16384> crash_text{};
constinit std::atomic<size_t> crash_text_size = 0;

void KeepForCrash(const Suspicions& suspicions) {
  std::string text;
  for (const std::string& message : suspicions.IfFailed()) text += Format("cltape: {}\n", message);
  crash_text_size = 0;
  crash_text_size = text.copy(crash_text.data(), crash_text.size());
}

// In place of a backend that could not be opened.
class FailedBackend final : public GenericBackend {
 public:
  void Handle(Call& call) override {
    // Many programs look at the count of platforms, and not at the status.
    auto* count = call.Has(Param::kNumPlatforms) ? call.Get<cl_uint*>(Param::kNumPlatforms) : nullptr;
    if (count != nullptr) *count = 0;
    call.Fail(CL_INVALID_OPERATION);
  }
};

}  // namespace

// Registers EndExit() so that it runs after everything that could still call OpenCL: libraries' destructors run in the
// last exit handler, and a handler that is registered meanwhile runs after that.
[[gnu::destructor]] void AwaitEndOfExit() {
  finalizing = true;
  if (the_stack != nullptr) CallAtExit(Stack::EndExit);
}

// The signal may come long before the first call, and would end the process.
[[gnu::constructor]] void CatchEarlyStartSignal() {
  try {
    const Settings settings = Settings::FromEnvironment(setting::kAtLoad);
    const int signal = settings.recording.start_at_signal;
    if (signal != 0 && !settings.record.empty()) CatchStartSignal(signal);
  } catch (const Error&) {
    return;  // The first call reports it.
  }
}

Stack& Stack::Build() {
  the_stack = new Stack;
  CallInEachChild(ForgetParent);
  if (finalizing) AwaitEndOfExit();
  CallAtExit(BeginExit);
  return *the_stack;
}

Stack::Stack() : reports_(Settings::FromEnvironment(setting::kForReports).report) {
  Settings settings;
  Try([&] {
    settings = Settings::FromEnvironment();
    launched_ = !settings.report.empty();
    poisons_ = settings.poison;
    sweeping_ = settings.sweep;
    AddBackend(settings);
  });
  if (parts_.empty()) {
    Push<FailedBackend>();
  } else {
    AddLayers(settings);
  }
  if (settings.log) AddLogger();
  if (settings.log || simulator_ != nullptr) CallAtCrash(TellAtCrash, HandledCrashes::kLeaveAlone);
  if (!settings.breaks.empty()) {
    const Breaks breaks = BreaksOf(settings);
    // A replay knows which recorded call this is, however often the program has polled.
    breakpoints_ = Push<Breakpoints>(*parts_.back(), replayer_ != nullptr ? 0 : breaks.call);
    breaks_at_finding_ = breaks.finding;
  }
}

void Stack::NoteCall() {
  called_recently_ = true;
  if (!called_.exchange(true)) reports_.NoteCall();
}

template <typename Part, typename... Arguments>
Part* Stack::Push(Arguments&&... arguments) {
  return static_cast<Part*>(parts_.emplace_back(std::make_unique<Part>(std::forward<Arguments>(arguments)...)).get());
}

void Stack::AddBackend(const Settings& settings) {
  if (!settings.replay.empty()) {
    ReplayOptions options = ReplayOptionsOf(settings);
    options.on_mismatch = [this](const std::string& message) {
      mismatched_ = true;
      ReportFinding("mismatch", message);
    };
    options.on_break = [this, call = options.break_at](const std::string& function) {
      breakpoints_->Break(Format("at call {} ({})", call, function));
    };
    replayer_ = Push<Replayer>(settings.replay, options);
  } else if (settings.backend == BackendKind::kStub) {
    Push<StubBackend>(StubOptions{.keep_calls = false});
    if (settings.platforms_of.empty()) return;
    const auto on_mismatch = [this](const std::string& message) { Report(kExitFailure, message); };
    Push<RecordedPlatforms>(*parts_.back(), settings.platforms_of, ReplayOptions{.on_mismatch = on_mismatch});
  } else if (settings.backend == BackendKind::kSim) {
    SimulatorOptions options = SimulatorOptionsOf(settings);
    options.on_hazard = [this](const Hazard& hazard) { ReportFinding("hazard", hazard.message); };
    options.on_skipped_launch = [this] {
      Report(kExitFailure, "a kernel could not run, so nothing was checked in it");
    };
    options.on_suspicions = [this](const Suspicions& now) { KeepSuspicions(now); };
    options.on_suppressible = [this, to_launcher = SuppressionsTo(reports_)](const std::string& entry,
                                                                             const std::string& used) {
      launched_ ? to_launcher(entry, used) : suppressions_->Note(entry, used);
    };
    if (!launched_) suppressions_.emplace(options.suppress);
    if (BreaksOf(settings).finding) {
      options.break_in_kernel = [this] {
        if (!breaks_at_finding_.exchange(false)) return false;
        Breakpoints::Announce("at the hazard");
        return true;
      };
    }
    simulator_ = Push<BasicSimulator>(std::vector{DeviceProfileOf(settings)}, std::move(options));
  } else if (settings.driver.empty()) {
    real_ = static_cast<RealBackend*>(parts_.emplace_back(OpenProgramsDriver()).get());
  } else {
    real_ = Push<RealBackend>(settings.driver);
  }
}

// The recorder is above the layers that change answers, so that a trace holds what the program saw.
void Stack::AddLayers(const Settings& settings) {
  if (!settings.max_version.empty()) Push<VersionLimit>(*parts_.back(), settings.max_version);
  if (!settings.fail.empty()) {
    AddFaults(settings);
  } else if (sweeping_) {
    Push<internal::FallibleCalls>(*parts_.back(), [this](const std::string& call) {
      reports_.Notify({Notice::Kind::kFallibleCall, call});
    });
  }
  if (!settings.record.empty()) AddRecorder(settings);
  if (settings.leaks) {
    leaks_ = Push<LeakWatch>(*parts_.back(), reports_, [this](const std::string& leak) { Report(kExitFinding, leak); });
  }
}

void Stack::AddFaults(const Settings& settings) {
  faults_ = Push<FaultInjector>(*parts_.back(), [this](const Fault& fault, const std::string& call) {
    reports_.Notify({Notice::Kind::kFaultStruck, ToString(fault)});
    reports_.Notify({Notice::Kind::kFailedCall, call});
    Warn(Format("fault: {} strikes in {}", ToString(fault), call));
  });
  for (const Fault& fault : settings.fail) faults_->Add(fault);
}

// A trace that can't be written must not change what the program computes.
void Stack::AddRecorder(const Settings& settings) {
  RecordOptions options = settings.recording;
  options.run = options.run.value_or(0);  // With no launcher, each process adds itself to the trace that is there.
  options.on_failure = [this](const std::string& message) { Report(kExitFailure, message); };
  Try([&] { recorder_ = Push<Recorder>(*parts_.back(), settings.record, options); });
}

// The log also shows the calls in which the process dies.
void Stack::AddLogger() {
  const Logger::Sink sink = [](std::string_view line) { WriteToStandardError("cltape: ", line, "\n"); };
  crash_logger = Push<Logger>(*parts_.back(), sink);
}

void Stack::ReportFinding(std::string_view kind, const std::string& message) {
  Report(kExitFinding, message);
  if (breaks_at_finding_.exchange(false)) breakpoints_->Break(Format("at the {}", kind));
}

void Stack::KeepSuspicions(const Suspicions& suspicions) {
  launched_ ? reports_.Share(suspicions) : KeepForCrash(suspicions);
  // By the first launch, the kernel driver has installed its handlers.
  if (suspicions.launched && !suspicions.IfFailed().empty()) CallFirstAtAbort(TellSuspicionsAtCrash);
}

void Stack::ReportSuspicions(int status) {
  if (status != 0) reports_.NoteFailure();
  if (launched_) return;  // It judges all processes together.
  suppressions_->Tell();
  const Suspicions suspicions = simulator_->suspicions();
  if (!suspicions.failed_build.empty() && !suspicions.launched) Report(kExitFinding, suspicions.failed_build);
  if (status == 0) return;
  for (const std::string& hazard : suspicions.hazards) Report(kExitFinding, hazard);
  for (const std::string& note : suspicions.notes) Warn(note);
}

void Stack::Report(int status, const std::string& message) {
  if (SendToRunningTest({status, message})) return;
  if (reports_.Send({status, launched_ ? message : SuggestingVariables(message, setting::kLaunchers)})) return;
  int earlier = status_;
  while (!status_.compare_exchange_weak(earlier, CombineStatus(earlier, status))) {
  }
}

void Stack::Try(const std::function<void()>& work) try { work(); } catch (const std::exception& error) {
  Report(StatusFor(error), error.what());
}

void Stack::ForgetParent() {
  Stack& stack = *the_stack;
  stack.called_ = false;
  stack.called_recently_ = false;
  stack.exit_begun_ = false;
  stack.mismatched_ = false;
  stack.status_ = 0;
  if (stack.leaks_ != nullptr) stack.leaks_->ForgetParent();
}

void Stack::TellAtCrash() {
  if (Logger* logger = crash_logger) logger->LogUnfinished();
  TellSuspicionsAtCrash();
}

void Stack::TellSuspicionsAtCrash() {
  if (const Stack* stack = the_stack) stack->reports_.NoteFailure();
  WriteToStandardError({crash_text.data(), crash_text_size.exchange(0)}, "", "");
}

// Before the program's older static objects are destroyed: its callbacks may need them.
void Stack::BeginExit(int status) {
  Stack& stack = *the_stack;
  if (!stack.called_ || stack.exit_begun_.exchange(true)) return;
  stack.Try([&] {
    if (stack.replayer_ != nullptr) stack.replayer_->Settle();
    if (stack.recorder_ != nullptr) stack.recorder_->NoteExit(status);
  });
}

void Stack::EndExit(int status) {
  Stack& stack = *the_stack;
  if (!stack.called_) return;
  BeginExit(status);  // A child of fork() may have made its first call in an exit handler.
  // Under a launcher, other processes may do the rest of the recorded work; it judges them together.
  if (stack.replayer_ != nullptr && !stack.launched_ && !stack.mismatched_) {
    std::fflush(stdout);
    try {
      stack.replayer_->Verify();
    } catch (const std::exception& error) {
      if (!stack.mismatched_) stack.Report(StatusFor(error), error.what());
    }
  }
  if (stack.simulator_ != nullptr) stack.Try([&] { stack.simulator_->CheckUnfinished(); });
  if (stack.simulator_ != nullptr) stack.Try([&] { stack.ReportSuspicions(status); });
  if (stack.leaks_ != nullptr) stack.leaks_->ReportLeaks(stack.sweeping_ ? SIZE_MAX : LeakError::kMaxListed);
  if (stack.faults_ != nullptr && !stack.launched_) {
    for (const Fault& fault : stack.faults_->pending()) Warn("warning: " + NeverStruck(fault));
  }
  if (stack.breakpoints_ != nullptr) stack.breakpoints_->WarnIfNeverReached();
  if (stack.status_ != 0 && stack.status_ != status) ExitInsteadWith(stack.status_);
}

}  // namespace cltape::dropin
