// Stores what kernels print. A driver prints at a time of its own choosing, so the recorder waits for each launch that
// may print, inside the call that lets it run, and has standard output captured meanwhile.
#pragma once

#include <atomic>
#include <mutex>

#include "base/os/output_capture.h"
#include "cltape/call.h"
#include "model/state/model.h"
#include "recorder/record/notes.h"
#include "recorder/record/own_commands.h"

namespace cltape {

class KernelOutput {
 public:
  KernelOutput(Backend& driver, Notes& notes) : driver_(driver), notes_(notes) {}

  // For each program that has been built. `may_print` is as in ProgramMaking.
  void NoteProgram(bool may_print) { any_ = any_ || may_print; }

  // A command may be waiting for the host, so no wait for one can be endless.
  void NoteHostTakesPart() { impatient_ = true; }

  // One call's part. It begins before the call takes the recording's lock.
  class Watch {
   public:
    Watch(KernelOutput& output, const Call& call, bool in_callback);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    // With the lock, as the step begins and after it has ended.
    void Begin(const CallRecord& record, const Step& step);
    void End(const Step& step);

    // Without the lock: passes the call on through `pass`, and adds what was printed to its transfers.
    void Pass(Call& call, TracedCall& record, const ChunkSink& keep, const std::function<void(Call&)>& pass);

    bool active() const { return prints_ || !due_.empty(); }

   private:
    void Await(OutputCapture& capture) const;

    KernelOutput& output_;
    bool in_callback_;
    bool concerned_;
    std::unique_lock<std::mutex> turn_;
    bool prints_ = false;
    bool gated_ = false;
    cl_event event_ = nullptr;
    std::vector<cl_event> due_;
  };

 private:
  Backend& driver_;
  Notes& notes_;
  std::atomic<bool> any_ = false;
  std::atomic<bool> impatient_ = false;
  std::mutex turn_;
  std::vector<std::pair<CommandPtr, cl_event>> gated_;  // Under the recording's lock.
};

}  // namespace cltape
