// Lets a launcher take signals one at a time, in place of dying of them.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <optional>

namespace cltape::cli {

class Signal {
 public:
  explicit Signal(const siginfo_t& info) : info_(info) {}

  int number() const { return info_.si_signo; }
  bool AsksToStop() const;

  // Sends it to `process`, unless that has it already.
  void PassOn(pid_t process) const;

 private:
  siginfo_t info_;
};

// Holds back the signals that are meant for the program, for as long as it exists.
class SignalWatch {
 public:
  SignalWatch();
  ~SignalWatch();
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;

  // None if the time is up or a child has ended.
  std::optional<Signal> Wait(std::chrono::milliseconds time) const;

  // For a child, which should find its signals as the launcher did.
  void Restore() const;

 private:
  sigset_t watched_;
  sigset_t earlier_mask_;
  struct sigaction earlier_child_action_;
};

}  // namespace cltape::cli
