// Signals: those that a process raises or catches for itself, and those that a launcher takes for its program.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/os/process.h"

namespace cltape {

extern const std::array<int, 2> kUserSignals;  // SIGUSR1 and SIGUSR2.
extern const int kDebuggerSignal;              // SIGTRAP: it stops in a debugger, and otherwise ends the process.

// "signal 11 (Segmentation fault)"
std::string SignalText(int number);

// Whether a process gets this signal for a fault of its own, or from abort().
bool IsCrashSignal(int number);

// Whether a shell tells of a program that this signal has ended. It doesn't for Ctrl-C, or for a closed pipe.
bool IsWorthTelling(int number);

// From now on the signal runs `handler`, and the system calls that it interrupts go on.
void CatchSignal(int number, void (*handler)(int));

// Has a crash run `handler`, which must be safe in a signal handler, and then take its course. At most once in a
// process.
enum class HandledCrashes : uint8_t { kLeaveAlone, kGoFirst };  // Those for which the process has a handler already.
void CallAtCrash(void (*handler)(), HandledCrashes handled);

// While this lasts, a signal that asks the process to stop, and that would end it, waits. For one thread at a time.
class DeferredStop {
 public:
  DeferredStop();
  ~DeferredStop();
  DeferredStop(const DeferredStop&) = delete;
  DeferredStop& operator=(const DeferredStop&) = delete;
};

struct Signal {
  int number = 0;
  ProcessId sender = 0;   // 0 unless a process sent it with kill().
  bool from_key = false;  // A terminal sent it, to its whole foreground group.

  bool AsksToStop() const;

  // Sends it to `process`, unless that has it already.
  void PassOn(ProcessId process) const;
};

// Lets a launcher take the signals that are meant for its program one at a time, in place of dying of them.
class SignalWatch {
 public:
  SignalWatch();
  ~SignalWatch();

  // None if the time is up or a child has ended.
  std::optional<Signal> Wait(std::chrono::milliseconds time) const;

  // For a child, which should find its signals as the launcher did.
  void Restore() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cltape
