#include "base/os/signals.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>

#include "base/text/text.h"

namespace cltape {
namespace {

constexpr std::array kCrashSignals = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};
constexpr std::array kStopSignals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

constinit std::atomic<int> deferred_signal = 0;
void (*crash_handler)() = nullptr;
constinit std::array<struct sigaction, NSIG> actions_before_crash_handler = {};

struct sigaction ActionOf(int number) {
  struct sigaction action = {};
  sigaction(number, nullptr, &action);
  return action;
}

void SetSignalHandler(int number, void (*handler)(int), int flags) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(number, &action, nullptr);
}

void DeferSignal(int number) { deferred_signal = number; }

void OnCrashSignal(int number) {
  crash_handler();
  sigaction(number, &actions_before_crash_handler[number], nullptr);
  raise(number);
}

}  // namespace

constinit const std::array<int, 2> kUserSignals = {SIGUSR1, SIGUSR2};
constinit const int kDebuggerSignal = SIGTRAP;

std::string SignalText(int number) { return Format("signal {} ({})", number, strsignal(number)); }

bool IsCrashSignal(int number) { return std::ranges::count(kCrashSignals, number) != 0; }
bool IsWorthTelling(int number) { return number != 0 && number != SIGINT && number != SIGPIPE; }

void CatchSignal(int number, void (*handler)(int)) { SetSignalHandler(number, handler, SA_RESTART); }

void CallAtCrash(void (*handler)(), HandledCrashes handled) {
  crash_handler = handler;
  for (const int number : kCrashSignals) {
    actions_before_crash_handler[number] = ActionOf(number);
    if (handled == HandledCrashes::kGoFirst || actions_before_crash_handler[number].sa_handler == SIG_DFL) {
      SetSignalHandler(number, OnCrashSignal, SA_ONSTACK);
    }
  }
}

// A mask would not do, since another thread could take the signal.
DeferredStop::DeferredStop() {
  for (const int number : kStopSignals) {
    if (ActionOf(number).sa_handler == SIG_DFL) CatchSignal(number, DeferSignal);
  }
}

DeferredStop::~DeferredStop() {
  for (const int number : kStopSignals) {
    if (ActionOf(number).sa_handler == DeferSignal) SetSignalHandler(number, SIG_DFL, 0);
  }
  if (const int number = deferred_signal.exchange(0); number != 0) raise(number);
}

bool Signal::AsksToStop() const { return std::ranges::count(kStopSignals, number) != 0; }

void Signal::PassOn(ProcessId process) const {
  if (process != sender && !(from_key && getpgid(process) == getpgrp())) kill(process, number);
}

struct SignalWatch::State {
  sigset_t watched;
  sigset_t earlier_mask;
  struct sigaction earlier_child_action;
};

SignalWatch::SignalWatch() : state_(std::make_unique<State>()) {
  sigemptyset(&state_->watched);
  sigaddset(&state_->watched, SIGCHLD);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    if (ActionOf(number).sa_handler != SIG_IGN) sigaddset(&state_->watched, number);
  }
  sigprocmask(SIG_BLOCK, &state_->watched, &state_->earlier_mask);

  // While SIGCHLD is ignored, the kernel throws a child's exit status away.
  state_->earlier_child_action = ActionOf(SIGCHLD);
  SetSignalHandler(SIGCHLD, SIG_DFL, 0);

  // A closed standard error or a limit on file size must not end the launcher before it has cleaned up.
  sigset_t write_errors;
  sigemptyset(&write_errors);
  sigaddset(&write_errors, SIGPIPE);
  sigaddset(&write_errors, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &write_errors, nullptr);
}

SignalWatch::~SignalWatch() {
  sigaction(SIGCHLD, &state_->earlier_child_action, nullptr);
  // The signals of failed writes stay blocked: one may be pending, and the exit status tells of it better.
  sigprocmask(SIG_UNBLOCK, &state_->watched, nullptr);
}

std::optional<Signal> SignalWatch::Wait(std::chrono::milliseconds time) const {
  const timespec limit = {.tv_sec = time.count() / 1000, .tv_nsec = time.count() % 1000 * 1'000'000};
  siginfo_t info = {};
  if (sigtimedwait(&state_->watched, &info, &limit) < 0 || info.si_signo == SIGCHLD) return std::nullopt;
  return Signal{.number = info.si_signo,
                .sender = info.si_code == SI_USER ? info.si_pid : 0,
                .from_key = info.si_code == SI_KERNEL && (info.si_signo == SIGINT || info.si_signo == SIGQUIT)};
}

void SignalWatch::Restore() const {
  sigaction(SIGCHLD, &state_->earlier_child_action, nullptr);
  sigprocmask(SIG_SETMASK, &state_->earlier_mask, nullptr);
}

}  // namespace cltape
