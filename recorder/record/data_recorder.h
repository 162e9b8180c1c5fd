// Stores the bytes that cross between host and device, each at the moment when they are settled.
#pragma once

#include <chrono>

#include "recorder/data/capture.h"
#include "recorder/data/held_back.h"
#include "recorder/data/pending_downloads.h"
#include "recorder/data/pending_sources.h"
#include "recorder/record/threads/early_capture.h"
#include "recorder/record/threads/recording_mutex.h"
#include "trace/write/trace_writer.h"

namespace cltape {

// Its methods are called with the recording's lock held.
class DataRecorder {
 public:
  // An upload that waits for a user event, and what a call has in hand between its two steps.
  struct LateUpload {
    HostAccess access;
    uint32_t slot = 0;
    CommandPtr command = {};
    bool watched = false;  // See PendingSources.
  };
  struct Plan {
    bool gated = false;
    std::vector<SharedAccess> shared;
    std::vector<LateUpload> late;
    std::unique_ptr<EarlyCapture> early;
    Effects effects;  // Whole once the driver has accepted the call.
  };

  DataRecorder(TraceWriter& writer, const ObjectTable& objects);

  // Before the driver sees the call: mapped and shared memory, which the command may change. It also begins an
  // EarlyCapture.
  Plan Before(TracedCall& call, const Step& step);

  // After the driver has accepted it, and before the step ends: the program's own memory, which is
  // otherwise not read if the call is invalid. May let go of the lock meanwhile.
  void Accepted(TracedCall& call, const Step& step, Plan& plan, RecordingLock& lock);

  // After the step has ended. May let go of the lock meanwhile.
  void After(TracedCall& call, const Step& step, Plan& plan, RecordingLock& lock);

  // Stores what these commands brought to the host, and the uploads that they no longer hold back.
  void Completed(const std::vector<CommandPtr>& commands);

  // This thread is back from so long a sleep or other work: notes what it could see of its pending downloads.
  void Look(std::chrono::nanoseconds absence);

  // Stores what the memory of a pending download holds now, for a replay to deliver without a wait.
  void StoreSeen(PendingDownload& download);

  // Stores settled bytes. May let go of the lock meanwhile.
  Transfer CaptureUnlocked(std::string_view bytes, RecordingLock& lock) {
    return CaptureUnlocked(HostAccess{const_cast<char*>(bytes.data()), Region::Line(0, bytes.size())}, lock);
  }

  // For the devices of each context. Only a CPU's writes to host memory show in the system's record of written pages.
  void NoteDevice(const DeviceInfo& device);

  const PendingDownloads& pending() const { return pending_; }
  const ChunkSink& sink() const { return sink_; }

 private:
  Transfer CaptureUnlocked(const HostAccess& access, RecordingLock& lock);
  bool MayCaptureEarly(const TracedCall& call, const Step& step, const Plan& plan) const;
  Transfer CaptureUpload(const HostAccess& access, uint32_t slot, uint64_t call);
  void WatchSource(const HostAccess& access, const CommandPtr& command, const Transfer& upload);
  void NoteChanged(const std::vector<PendingSource>& sources);
  void PlanUpload(TracedCall& call, const HostAccess& access, uint32_t slot, Plan& plan);
  Transfer CaptureDownload(const PendingDownload& download, const PendingDownload* previous);

  TraceWriter& writer_;
  const ObjectTable& objects_;
  ChunkSink sink_;
  HasChunk has_chunk_ = [](const Digest&) { return true; };
  PendingDownloads pending_;
  PendingSources sources_;
  HeldBack<LateUpload> late_;
  std::vector<LateUpload> free_;
};

}  // namespace cltape
