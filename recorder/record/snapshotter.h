// Stores the memory that a launch can reach, as it was before and after. The reads stand on the launch's own queue,
// and the launch waits for them if it can; if not, they follow as late data.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "cltape/call.h"
#include "recorder/record/data_recorder.h"
#include "recorder/record/own_commands.h"
#include "recorder/record/threads/recording_mutex.h"

namespace cltape {

// But for Pass(), its methods are called with the recording's lock held. Those that take it may let go of it.
class Snapshotter {
 public:
  struct Snapshot {
    ReadTarget target;
    uint32_t slot = 0;
    bool wanted = true;
    bool writable = true;
    std::string_view before = {};
    std::string_view after = {};
  };

  // What a call has in hand between its steps.
  struct Plan {
    std::vector<Snapshot> snapshots;
    std::vector<std::shared_ptr<OwnCommands>> earlier;  // Reads that the command must not overtake.
    std::shared_ptr<OwnCommands> reads;
    bool in_order = true;
    bool waits = true;
    OwnCommands::State state = OwnCommands::State::kFailed;
  };

  // With no `kernels`, every launch is taken. `warn` is told what the user should know.
  Snapshotter(Backend& driver, TraceWriter& writer, DataRecorder& data, std::vector<std::string> kernels,
              std::function<void(const std::string&)> warn);

  // A thread that is in a callback must not wait for commands: the driver may need it to run them.
  Plan Before(const CallRecord& call, const Step& step, bool in_callback);
  void Pass(Call& call, Plan& plan, const std::function<void(Call&)>& to_driver) const;
  void After(TracedCall& call, const Step& step, Plan& plan, RecordingLock& lock);

  // Stores the late snapshots that have arrived, and waits for those whose launch the program knows to be over.
  void Collect(bool in_callback, RecordingLock& lock);

  // Gives up on the rest.
  void Drop(RecordingLock& lock);

  std::vector<std::string> NeverLaunched() const;

 private:
  struct Late {
    uint64_t call = 0;
    CommandPtr launch;  // Null if the driver refused it.
    ObjectName in_order_queue;
    std::vector<Snapshot> snapshots;
    std::shared_ptr<OwnCommands> reads;
    bool stalled = false;  // It was waited for in vain.
  };

  void ChooseSnapshots(const Effects& effects, const Step& step, Plan& plan);
  Transfer ToTransfer(const Snapshot& snapshot, OwnCommands::State state, RecordingLock& lock);

  Backend& driver_;
  TraceWriter& writer_;
  DataRecorder& data_;
  std::vector<std::string> kernels_;
  std::function<void(const std::string&)> warn_;
  std::set<std::string> launched_;
  std::list<Late> late_;
};

}  // namespace cltape
