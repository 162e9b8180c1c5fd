// The runs of a sweep, as children of this process. A child tells its parent what happens: a letter and a text each
// time.
#include "cltape/sweep.h"

#include "backends/layers/fallible_calls.h"
#include "backends/layers/sweep_plan.h"
#include "base/os/children.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/fault_injector.h"
#include "cltape/leak_checker.h"

namespace cltape::internal {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

constexpr milliseconds kCleanRunTimeout = std::chrono::minutes(2);

enum Letter : char { kCalled = 'c', kStruck = 'f', kLeak = 'l', kCheck = 'k', kSuccess = 's', kError = 'e' };

// What `work` threw; none if it returned.
std::optional<std::string> Thrown(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception";
  }
}

void BeChild(ICL10& backend, const SweepBody& body, const SweepOptions& options, const std::optional<Fault>& fault,
             const SendToParent& send_text) {
  const auto send = [send_text](char letter, const std::string& text) { send_text(letter + text); };
  // Never destroyed: the body may have left threads and callbacks that still use them.
  auto& faults =
      *new FaultInjector(backend, [send](const Fault& /*fault*/, const std::string& call) { send(kStruck, call); });
  if (fault) faults.Add(*fault);
  auto& calls = *new FallibleCalls(faults, [send](const std::string& call) { send(kCalled, call); });
  auto& checker = *new LeakChecker(fault ? static_cast<Backend&>(faults) : calls);
  bool succeeded = false;
  const std::optional<std::string> error = Thrown([&] { succeeded = body(checker); });
  if (const auto failure = options.check ? Thrown(options.check) : std::nullopt) send(kCheck, *failure);
  for (const Leak& leak : checker.leaks()) send(kLeak, leak.message);
  send(succeeded ? kSuccess : kError, error ? "threw: " + *error : "returned an error");
}

void Take(char letter, const std::string& text, SweepRun& run) {
  if (letter == kCalled) run.calls.push_back(text);
  if (letter == kStruck) run.struck = text;
  if (letter == kLeak) run.leaks.push_back(text);
  if (letter == kCheck) run.failed_checks.push_back(text);
  if (letter != kSuccess && letter != kError) return;
  run.end = letter == kSuccess ? SweepRun::End::kSucceeded : SweepRun::End::kReportedError;
  run.how = text;
}

SweepRun RunChild(const ChildWork& work, bool quiet, milliseconds timeout) {
  const std::string output = quiet ? kNullDevice : "";
  const steady_clock::time_point start = steady_clock::now();
  const ForkedRun child = RunForked(work, {.output = output, .errors = output, .core_dumps = false}, timeout);
  SweepRun run;
  run.time = std::chrono::duration_cast<milliseconds>(steady_clock::now() - start);
  run.how = child.end.signal != 0 ? child.end.Describe() : Format("ended the process with status {}", child.end.status);
  for (const std::string& message : child.messages) Take(message.front(), message.substr(1), run);
  if (child.timed_out) {
    run.end = SweepRun::End::kHung;
    run.how = Format("had not ended after {} ms", timeout.count());
  }
  return run;
}

}  // namespace

SweepReport SweepInChildren(ICL10& backend, const SweepBody& body, const SweepOptions& options) {
  const auto run = [&](const std::optional<Fault>& fault, milliseconds timeout) {
    return RunChild([&](const SendToParent& send) { BeChild(backend, body, options, fault, send); }, fault.has_value(),
                    timeout);
  };
  const SweepRun clean = run(std::nullopt, std::max(kCleanRunTimeout, options.timeout.value_or(milliseconds())));
  if (clean.end != SweepRun::End::kSucceeded) {
    const bool hung = clean.end == SweepRun::End::kHung;
    throw Error(Format("a sweep needs a body that succeeds when no call fails, but it {}{}", clean.how,
                       hung ? "; a driver that this process has used before can't work in a child of fork()" : ""));
  }
  return Sweep(clean, true, options, run);
}

}  // namespace cltape::internal
