// The replay's side of host memory: reads what the program hands over, and delivers recorded bytes when
// the program could first know that they have arrived.
#pragma once

#include "cltape/call.h"
#include "recorder/data/build_inputs.h"
#include "recorder/data/pending_downloads.h"
#include "recorder/match/matcher.h"

namespace cltape {

class DataPlayer;

// The inputs of a live call. Each is read only when a recorded call that succeeded asks for it, so never
// through a pointer that the driver rejected.
class LiveInputs final : public InputSource {
 public:
  LiveInputs(DataPlayer& player, const Call& call, const CallRecord& record, const Step& step);

  // Just one upload of an earlier call.
  LiveInputs(DataPlayer& player, const CommandPtr& command, uint32_t slot, const HostAccess& access);

  size_t Count(Purpose purpose) override { return Code(purpose).size(); }
  const Input* Get(Purpose purpose, uint32_t slot) override;
  bool SameTarget(ObjectName recorded, ObjectName now) override;

 private:
  friend class DataPlayer;

  const std::map<uint32_t, HostAccess>& Uploads();
  const std::vector<IncludedFile>& Code(Purpose purpose);
  Input ReadUpload(const HostAccess& access, uint32_t slot);

  DataPlayer& player_;
  const Call* call_ = nullptr;
  const CallRecord* record_ = nullptr;
  const Step* step_ = nullptr;
  CommandPtr command_;
  uint64_t number_;
  bool gated_ = false;
  std::optional<std::map<uint32_t, HostAccess>> uploads_;
  std::optional<std::vector<IncludedFile>> code_;
  std::map<std::pair<Purpose, uint32_t>, Input> read_;
};

class DataPlayer {
 public:
  DataPlayer(std::shared_ptr<const TraceReader> trace, ObjectTable& objects, Matcher& matcher)
      : trace_(std::move(trace)), objects_(objects), matcher_(matcher) {}

  // What a matched call has in hand while its step ends: its downloads, with their slots.
  using Plan = std::vector<std::pair<uint32_t, HostAccess>>;
  static Plan Before(const CallRecord& record, const Step& step, LiveInputs& inputs);
  // Returns how many bytes of shared memory the host has changed where they can't be checked.
  uint64_t After(const RecordedPtr& recorded, const Step& step, LiveInputs& inputs, const Plan& plan);

  // Compares the uploads that no user event holds back any longer, and delivers the bytes of these
  // commands. `compare` is given each such upload.
  using Compare = std::function<void(const RecordedCall&, uint32_t slot, InputSource&)>;
  void Completed(const std::vector<CommandPtr>& commands, const Compare& compare);

  const PendingDownloads& pending() const { return pending_; }

 private:
  friend class LiveInputs;

  struct LateUpload {
    HostAccess access;
    uint32_t slot;
    CommandPtr command;
    RecordedPtr recorded;
  };

  static void KeepBaselines(LiveInputs& inputs, const ObjectPtr& created);
  void DeliverShared(const PendingDownload& download) const;
  void Deliver(const HostAccess& access, const RecordedCall& recorded, uint32_t slot, char* handed = nullptr) const;

  std::shared_ptr<const TraceReader> trace_;
  ObjectTable& objects_;
  Matcher& matcher_;
  PendingDownloads pending_;
  std::vector<LateUpload> late_;
};

}  // namespace cltape
