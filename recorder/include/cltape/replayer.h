// A backend that answers a program from a trace, with no driver, and checks that it still does the same.
//
//   cltape::Replayer replayer("saxpy.cltape");
//   Saxpy(replayer);
//   replayer.Verify();
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cltape/generic_backend.h"

namespace cltape {

// What becomes of a replay whose kernels or build options have been edited.
enum class ChangedKernels : uint8_t {
  kFail,
  kRerun,  // It passes if the edited kernels, run on the simulator, give the recorded results.
};

struct ReplayOptions {
  // What to leave unchecked: "arg:KERNEL:INDEX", "data:OBJECT", "data", "source", "options". The first
  // two can end in a range of bytes, as in "arg:k:1:1-3".
  std::vector<std::string> ignore = {};

  // If a call must follow another thread's recorded call, how long it waits with no progress before that is a mismatch.
  std::chrono::milliseconds stall_time = std::chrono::seconds(10);

  // The command that records the trace afresh, for the mismatch message.
  std::string record_command = {};

  // Told of the first mismatch as it happens. By default it goes to standard error.
  std::function<void(const std::string& message)> on_mismatch = {};

  // `on_break` is told as the program makes the recorded call of this number, in that thread. It must not call the
  // replayer. By default it raises SIGTRAP, for a debugger.
  uint64_t break_at = 0;
  std::function<void(const std::string& function)> on_break = {};

  // For a launcher, such as `cltape replay`: where each process notes its progress, to be judged even after a crash.
  std::string progress_folder = {};

  // For a launcher or a fixture, which does the rerun. With kRerun, the replayer itself accepts any code.
  std::optional<ChangedKernels> changed_kernels = {};

  // For a fixture whose test has objects from earlier tests: it need not create all that the recording did.
  bool inherits_objects = false;
};

// After the first mismatch every call fails with CL_INVALID_OPERATION, but for releases.
class Replayer final : public GenericBackend {
 public:
  // Throws FileError if the trace can't be read or replayed, IncompleteTraceError if it is truncated or
  // damaged, MismatchError if it has no calls, and Error for a bad rule, or a `break_at` beyond the last call.
  explicit Replayer(const std::string& path, const ReplayOptions& options = {});
  ~Replayer() override;

  void Handle(Call& call) override;

  // Throws MismatchError if there was one, or if recorded work was left out. Says on standard error how
  // much was left unchecked, if anything was.
  void Verify();

  // Waits until the callbacks that should have run by now have returned. Verify() does so too.
  void Settle();

  // The bytes of arguments, data, source and options that were not compared.
  uint64_t unchecked_bytes() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cltape
