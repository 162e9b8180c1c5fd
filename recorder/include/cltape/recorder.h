// A layer that writes every call, and the data that goes with it, to a trace.
//
//   cltape::RealBackend real;
//   cltape::Recorder recorder(real, "saxpy.cltape");
//   Saxpy(recorder);
//   recorder.Close();
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cltape/layer.h"

namespace cltape {

struct RecordOptions {
  // Store each command's device times. Profiling is turned on without the program seeing it.
  bool timing = false;

  // Refuse program binaries that were not made in this run, so that a program with a kernel cache
  // builds from source, here and in the replay.
  bool from_source = false;

  // Let the program call extension functions that cltape can't record. The trace can't be replayed then.
  bool passthrough = false;

  // Store the memory of each launch's arguments, before and after it; or only for the kernels that are named.
  bool snapshots = false;
  std::vector<std::string> snapshot_kernels = {};

  // Store keyed hashes in place of contents, source, build options and kernel arguments. The trace can be compared, but
  // not replayed.
  bool no_data = false;

  // Stop recording before the file passes this many bytes. The trace is then cut short.
  std::optional<uint64_t> max_size = {};

  // Start at this launch, counted from 1, or at the first one after this signal, whose handler the recorder takes. The
  // trace opens with calls that recreate the live objects (a checkpoint). It can be rerun, but not replayed.
  uint64_t start_at_launch = 0;
  int start_at_signal = 0;

  // For a launcher, such as `cltape record`: the id under which its processes share a trace. The launcher finishes it.
  std::optional<uint64_t> run = {};

  // For a launcher: its options, which the trace keeps for the command that records it again.
  std::string launcher_options = {};

  // Told once if the trace can't be written. The program's calls go on as if nothing had happened.
  std::function<void(const std::string& message)> on_failure = {};

  // Store where in the program's source each call was made.
  bool stacks = false;
};

// For a launcher: keeps the signal of `start_at_signal` from ending a process that has no recorder yet.
void CatchStartSignal(int signal);

class Recorder final : public Layer {
 public:
  // Throws FileError if the trace can't be created, or if the path has a file that is no trace. An earlier trace stays
  // until Close() succeeds. Until then the new one is t.failed.cltape, where it stays after a crash, a failed write, or
  // an exception that destroys the recorder.
  Recorder(ICL10& next, const std::string& path, const RecordOptions& options = {});

  // Closes the trace, and reports a failure on standard error.
  ~Recorder() override;

  void Handle(Call& call) override;

  // Ends the trace; later calls are passed on unrecorded. Throws FileError if it could not be written.
  void Close();

  // For a launcher: notes the exit status of a process that ends without Close(). Later calls are still recorded.
  // With run 0, which no launcher judges, it throws IncompleteTraceError if status 0 would hide a trace at `max_size`.
  void NoteExit(int status);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cltape
