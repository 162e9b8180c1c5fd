// The replay's side of host memory: reads what the program hands over, and delivers recorded bytes when
// the program could first know that they have arrived.
#pragma once

#include "cltape/call.h"
#include "recorder/data/build_inputs.h"
#include "recorder/data/held_back.h"
#include "recorder/data/pending_downloads.h"
#include "recorder/data/pending_sources.h"
#include "recorder/match/matcher.h"
#include "recorder/replay/host/early_touches.h"
#include "recorder/replay/host/native_player.h"

namespace cltape {

class DataPlayer;

// The inputs of a live call. Each is read only when a recorded call that succeeded asks for it, so never
// through a pointer that the driver rejected.
class LiveInputs final : public InputSource {
 public:
  LiveInputs(DataPlayer& player, const Call& call, const CallRecord& record, const Step& step);

  // Just one upload of an earlier call.
  LiveInputs(DataPlayer& player, const CommandPtr& command, uint32_t slot, const HostAccess& access);

  void Describe(std::span<const Description> descriptions) override;
  void TakeAnswers(const DriverAnswers& answers) override;
  size_t Count(Purpose purpose) override { return Code(purpose).size(); }
  const Input* Get(Purpose purpose, uint32_t slot) override;
  bool SameTarget(ObjectName recorded, ObjectName now) override;

 private:
  friend class DataPlayer;

  const Effects& EffectsAtEntry();
  const std::map<uint32_t, HostAccess>& Uploads();
  const std::vector<IncludedFile>& Code(Purpose purpose);
  Input ReadUpload(const HostAccess& access, uint32_t slot);

  DataPlayer& player_;
  const Call* call_ = nullptr;
  const CallRecord* record_ = nullptr;
  const Step* step_ = nullptr;
  std::vector<Description> descriptions_;
  CommandPtr command_;
  uint64_t number_;
  bool gated_ = false;
  std::optional<Effects> effects_;
  std::optional<std::map<uint32_t, HostAccess>> uploads_;
  DriverAnswers answers_;
  std::optional<std::vector<IncludedFile>> code_;
  std::map<std::pair<Purpose, uint32_t>, Input> read_;
};

class DataPlayer {
 public:
  struct Listener {
    // Given an upload to compare: as its user events are set, or `again`, when the device is done with it.
    std::function<void(const RecordedCall&, uint32_t slot, InputSource&, bool again)> compare;
    std::function<void(const Explanation&)> mismatch;
    std::function<void(const std::string& cause)> limit;
  };

  DataPlayer(std::shared_ptr<const TraceReader> trace, ObjectTable& objects, Matcher& matcher, std::mutex& mutex,
             Listener listener)
      : trace_(std::move(trace)),
        objects_(objects),
        matcher_(matcher),
        listener_(std::move(listener)),
        natives_(mutex) {}

  // What a matched call has in hand while its step ends. The downloads have their slots.
  struct Plan {
    std::vector<std::pair<uint32_t, HostAccess>> downloads;
    bool leaves_source = false;
  };
  Plan Before(const RecordedCall& recorded, const CallRecord& record, const Step& step, LiveInputs& inputs);
  void After(const RecordedPtr& recorded, const Step& step, LiveInputs& inputs, const Plan& plan);

  // Goes on with the commands that no user event holds back any longer, and delivers the bytes of these.
  // With `unrecorded`, the program has waited for them where the recorded one did not.
  void Completed(const std::vector<CommandPtr>& commands, bool unrecorded = false);

  // Before anything but a further read.
  void EndWatches();
  void Abandon() { touches_.End(); }

  // Waits for the native kernels that have begun.
  void Settle();

  NativePlayer& natives() { return natives_; }
  const PendingDownloads& pending() const { return pending_; }

 private:
  friend class LiveInputs;

  static void KeepBaselines(LiveInputs& inputs, const ObjectPtr& created);
  void WhenFree(const CommandPtr& command, std::function<void()> work);
  void WatchSource(LiveInputs& inputs, const RecordedPtr& recorded, const CommandPtr& command);
  void RequireOrder(const RecordedCall& recorded, const Step& step, const RecordedCall& earlier,
                    const Command& command) const;
  void CompareAgain(const std::vector<PendingSource>& sources);
  void StartNativeKernel(const RecordedPtr& recorded, const Step& step, const LiveInputs& inputs);
  void DeliverSeen(PendingDownload& download) const;
  void DeliverShared(const PendingDownload& download) const;
  void Deliver(const HostAccess& access, const RecordedCall& recorded, uint32_t slot, const Input& download) const;

  std::shared_ptr<const TraceReader> trace_;
  ObjectTable& objects_;
  Matcher& matcher_;
  Listener listener_;
  PendingDownloads pending_;
  PendingSources sources_;
  EarlyTouches touches_;
  HeldBack<std::function<void()>> held_;
  HeldBack<std::function<void()>> held_natives_;  // They start after the uploads are compared, as those were stored.
  NativePlayer natives_;
};

}  // namespace cltape
