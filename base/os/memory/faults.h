// Handles SIGSEGV beside the program's own handlers, which get each fault that is not ours as they would without us.
#pragma once

#include <cstdint>
#include <string>

namespace cltape {

// It runs in the signal handler, and returns whether the access can be tried again. `write` is false also where the
// processor doesn't say.
using FaultRepair = bool (*)(uintptr_t address, bool write);

// A process has one.
void SetFaultRepair(FaultRepair repair);

// Goes before the handler that has the signal now. False if too many different ones have come before.
bool TakeFaults();

// Has abort() run `handler` before the one that it has now. LLVM's, which comes with the first build, passes on no
// abort. Only the first call counts.
void CallFirstAtAbort(void (*handler)());

// While it lives, a fault that ends the process puts these lines on standard error. They must outlive it.
class LastWords {
 public:
  // Whose faults the lines are about.
  enum class Threads : uint8_t { kAll, kOthers };

  LastWords(const std::string& lines, Threads threads);
  LastWords(const LastWords&) = delete;
  LastWords& operator=(const LastWords&) = delete;
  ~LastWords();
};

}  // namespace cltape
