#include "base/os/signal_watch.h"

#include <unistd.h>

namespace cltape::cli {
namespace {

bool IsIgnored(int number) {
  struct sigaction action = {};
  sigaction(number, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

}  // namespace

bool Signal::AsksToStop() const {
  return number() == SIGHUP || number() == SIGINT || number() == SIGQUIT || number() == SIGTERM;
}

void Signal::PassOn(pid_t process) const {
  // A terminal sends the signal of a key to its whole foreground group.
  const bool from_key = info_.si_code == SI_KERNEL && (number() == SIGINT || number() == SIGQUIT);
  if (from_key && getpgid(process) == getpgrp()) return;
  if (info_.si_code == SI_USER && info_.si_pid == process) return;
  kill(process, number());
}

SignalWatch::SignalWatch() {
  sigemptyset(&watched_);
  sigaddset(&watched_, SIGCHLD);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    if (!IsIgnored(number)) sigaddset(&watched_, number);
  }
  sigprocmask(SIG_BLOCK, &watched_, &earlier_mask_);

  // While SIGCHLD is ignored, the kernel throws a child's exit status away.
  struct sigaction by_default = {};
  by_default.sa_handler = SIG_DFL;
  sigaction(SIGCHLD, &by_default, &earlier_child_action_);

  // A closed standard error or a limit on file size must not end the launcher before it has cleaned up.
  sigset_t write_errors;
  sigemptyset(&write_errors);
  sigaddset(&write_errors, SIGPIPE);
  sigaddset(&write_errors, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &write_errors, nullptr);
}

SignalWatch::~SignalWatch() {
  sigaction(SIGCHLD, &earlier_child_action_, nullptr);
  // The signals of failed writes stay blocked: one may be pending, and the exit status tells of it better.
  sigprocmask(SIG_UNBLOCK, &watched_, nullptr);
}

std::optional<Signal> SignalWatch::Wait(std::chrono::milliseconds time) const {
  const timespec limit = {.tv_sec = time.count() / 1000, .tv_nsec = time.count() % 1000 * 1'000'000};
  siginfo_t info = {};
  if (sigtimedwait(&watched_, &info, &limit) < 0 || info.si_signo == SIGCHLD) return std::nullopt;
  return Signal(info);
}

void SignalWatch::Restore() const {
  sigaction(SIGCHLD, &earlier_child_action_, nullptr);
  sigprocmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

}  // namespace cltape::cli
