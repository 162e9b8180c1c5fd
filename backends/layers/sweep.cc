// The runs of a sweep, as children of this process. A child tells its parent what happens through a pipe: a letter, a
// text and a NUL at a time.
#include "cltape/sweep.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "backends/layers/fallible_calls.h"
#include "backends/layers/sweep_plan.h"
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

class ChildRuns {
 public:
  ChildRuns(ICL10& backend, const SweepBody& body, const SweepOptions& options)
      : backend_(backend), body_(body), options_(options) {}

  SweepRun Run(const std::optional<Fault>& fault, milliseconds timeout) const {
    std::array<int, 2> ends = {};
    std::fflush(nullptr);
    const steady_clock::time_point start = steady_clock::now();
    const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) throw Error(Format("cannot start a run of the sweep: {}", std::strerror(errno)));
    if (child == 0) BeChild(fault, ends[1]);
    close(ends[1]);

    SweepRun run;
    const bool in_time = Listen(ends[0], start + timeout, run);
    run.time = std::chrono::duration_cast<milliseconds>(steady_clock::now() - start);
    close(ends[0]);
    kill(child, SIGKILL);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (!in_time) {
      run.end = SweepRun::End::kHung;
      run.how = Format("had not ended after {} ms", timeout.count());
    } else if (run.end == SweepRun::End::kCrashed) {
      run.how = WIFSIGNALED(status)
                    ? Format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
                    : Format("ended the process with status {}", WEXITSTATUS(status));
    }
    return run;
  }

 private:
  [[noreturn]] void BeChild(const std::optional<Fault>& fault, int pipe) const noexcept {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    if (fault) {
      const int nowhere = open("/dev/null", O_WRONLY);
      dup2(nowhere, STDOUT_FILENO);
      dup2(nowhere, STDERR_FILENO);
    }
    const auto send = [pipe](Letter letter, const std::string& text) {
      dprintf(pipe, "%c%s%c", letter, text.c_str(), '\0');
    };

    FaultInjector faults(backend_, [&](const Fault& /*fault*/, const std::string& call) { send(kStruck, call); });
    if (fault) faults.Add(*fault);
    FallibleCalls calls(faults, [&](const std::string& call) { send(kCalled, call); });
    LeakChecker checker(fault ? static_cast<Backend&>(faults) : calls);
    bool succeeded = false;
    const std::optional<std::string> error = Thrown([&] { succeeded = body_(checker); });

    if (const auto failure = options_.check ? Thrown(options_.check) : std::nullopt) send(kCheck, *failure);
    for (const Leak& leak : checker.leaks()) send(kLeak, leak.message);
    std::fflush(nullptr);
    send(succeeded ? kSuccess : kError, error ? "threw: " + *error : "returned an error");
    _exit(0);
  }

  // Reads until the child has had its last word, or is gone. False if the deadline came first.
  static bool Listen(int pipe, steady_clock::time_point deadline, SweepRun& run) {
    std::string unread;
    std::array<char, 4096> block{};
    while (run.end == SweepRun::End::kCrashed) {
      const int64_t left = std::chrono::ceil<milliseconds>(deadline - steady_clock::now()).count();
      if (left <= 0) return false;
      pollfd readable = {pipe, POLLIN, 0};
      if (poll(&readable, 1, static_cast<int>(std::min<int64_t>(left, INT_MAX))) <= 0) continue;
      const ssize_t size = TEMP_FAILURE_RETRY(read(pipe, block.data(), block.size()));
      if (size <= 0) break;
      unread.append(block.data(), static_cast<size_t>(size));
      for (size_t end = 0; (end = unread.find('\0')) != std::string::npos; unread.erase(0, end + 1)) {
        Take(unread.front(), unread.substr(1, end - 1), run);
      }
    }
    return true;
  }

  static void Take(char letter, const std::string& text, SweepRun& run) {
    if (letter == kCalled) run.calls.push_back(text);
    if (letter == kStruck) run.struck = text;
    if (letter == kLeak) run.leaks.push_back(text);
    if (letter == kCheck) run.failed_checks.push_back(text);
    if (letter != kSuccess && letter != kError) return;
    run.end = letter == kSuccess ? SweepRun::End::kSucceeded : SweepRun::End::kReportedError;
    run.how = text;
  }

  ICL10& backend_;
  const SweepBody& body_;
  const SweepOptions& options_;
};

}  // namespace

SweepReport SweepInChildren(ICL10& backend, const SweepBody& body, const SweepOptions& options) {
  const ChildRuns runs(backend, body, options);
  const SweepRun clean = runs.Run(std::nullopt, std::max(kCleanRunTimeout, options.timeout.value_or(milliseconds())));
  if (clean.end != SweepRun::End::kSucceeded) {
    const bool hung = clean.end == SweepRun::End::kHung;
    throw Error(Format("a sweep needs a body that succeeds when no call fails, but it {}{}", clean.how,
                       hung ? "; a driver that this process has used before can't work in a child of fork()" : ""));
  }
  return Sweep(clean, true, options,
               [&](const Fault& fault, milliseconds timeout) { return runs.Run(fault, timeout); });
}

}  // namespace cltape::internal
