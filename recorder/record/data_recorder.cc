#include "recorder/record/data_recorder.h"

#include "base/bytes/raw.h"
#include "base/os/memory/page_watch.h"
#include "base/os/memory/readable.h"

namespace cltape {
namespace {

Transfer Placeholder(Purpose purpose, uint32_t slot, Transfer::State state, const HostAccess& access) {
  return {
      .purpose = purpose, .slot = slot, .state = state, .object = access.memory ? access.memory->name : ObjectName{}};
}

bool IsStored(const Transfer& transfer) { return transfer.state == Transfer::State::kStored; }

std::optional<Content> Stored(const Transfer& transfer) {
  return IsStored(transfer) ? std::optional(Content{transfer.data}) : std::nullopt;
}

}  // namespace

DataRecorder::DataRecorder(TraceWriter& writer, const ObjectTable& objects)
    : writer_(writer),
      objects_(objects),
      sink_([&writer](const Digest& digest, std::string_view bytes) { writer.StoreChunk(digest, bytes); }) {}

void DataRecorder::NoteDevice(const DeviceInfo& device) {
  const auto type = device.answers.find(CL_DEVICE_TYPE);
  if (type == device.answers.end() || (ValueIn(type->second) & CL_DEVICE_TYPE_CPU) == 0) has_chunk_ = nullptr;
}

Transfer DataRecorder::CaptureUpload(const HostAccess& access, uint32_t slot, uint64_t call) {
  const std::vector<DownloadPtr> feeders = pending_.Overlapping(access, call);
  if (IsUnsettled(slot, feeders)) {
    SetBaseline(access, std::nullopt);
    return Placeholder(Purpose::kUpload, slot, Transfer::State::kWithheld, access);
  }
  Transfer transfer = Capture(access, FeedsOf(access, feeders), &objects_, sink_, has_chunk_);
  transfer.purpose = Purpose::kUpload;
  transfer.slot = slot;
  const std::optional<Content> baseline = FindBaseline(access);
  if (baseline && IsStored(transfer)) transfer.baseline = baseline->data;
  SetBaseline(access, feeders.empty() ? Stored(transfer) : std::nullopt);
  return transfer;
}

void DataRecorder::PlanUpload(TracedCall& call, const HostAccess& access, uint32_t slot, Plan& plan) {
  if (!plan.gated) return call.transfers.push_back(CaptureUpload(access, slot, call.number));
  call.transfers.push_back(Placeholder(Purpose::kUpload, slot, Transfer::State::kPending, access));
  plan.late.push_back({access, slot});
}

// Hashing and storing a large transfer must not hold up the program's other threads.
Transfer DataRecorder::CaptureUnlocked(const HostAccess& access, RecordingLock& lock) {
  if (objects_.HasPointees() || access.region.size() <= kInlineLimit) return Capture(access, {}, &objects_, sink_);
  lock.unlock();
  Transfer transfer = Capture(access, {}, nullptr, sink_);
  lock.lock();
  return transfer;
}

DataRecorder::Plan DataRecorder::Before(TracedCall& call, const Step& step) {
  Plan plan;
  if (call.info().category != Category::kCommand) return plan;
  // A blocking call is not back before its gates open, and its command may have run by then.
  plan.gated = step.gated() && !IsBlocking(call);
  Effects& effects = plan.effects = EffectsOf(call, step);
  if (!sources_.empty()) NoteChanged(sources_.TakeOverwritten(effects));
  if (effects.download) {
    for (const DownloadPtr& earlier : pending_.Overlapping(*effects.download, call.number)) {
      if (earlier->seen) StoreSeen(*earlier);
    }
  }
  plan.shared = std::move(effects.shared);
  for (uint32_t i = 0; i < plan.shared.size(); ++i) {
    if (!plan.shared[i].host_writes) continue;
    if (step.gated() && IsBlocking(call)) {
      call.transfers.push_back(
          Placeholder(Purpose::kUpload, kFirstSharedSlot + i, Transfer::State::kWithheld, plan.shared[i]));
      SetBaseline(plan.shared[i], std::nullopt);
    } else {
      PlanUpload(call, plan.shared[i], kFirstSharedSlot + i, plan);
    }
  }
  if (effects.kind == EffectKind::kUnmap && effects.upload) PlanUpload(call, *effects.upload, 0, plan);
  if (MayCaptureEarly(call, step, plan)) plan.early = std::make_unique<EarlyCapture>(*effects.upload, sink_);
  return plan;
}

// A line of bytes, whose extent no answer of the driver can change, and that no earlier command is yet to fill.
bool DataRecorder::MayCaptureEarly(const TracedCall& call, const Step& step, const Plan& plan) const {
  const std::optional<HostAccess>& source = plan.effects.upload;
  return source && source->region.size() >= EarlyCapture::kLeastSize && plan.effects.kind == EffectKind::kCopy &&
         RuleOf(call.function).from.shape == Operand::Shape::kLine && IsBlocking(call) && !step.gated() &&
         plan.shared.empty() && !objects_.HasPointees() && pending_.Overlapping(*source, call.number).empty();
}

void DataRecorder::Accepted(TracedCall& call, const Step& step, Plan& plan, RecordingLock& lock) {
  if (call.info().category != Category::kCommand || !IsSettledAtEntry(plan.effects) || !call.descriptions.empty())
    plan.effects = EffectsOf(call, step);
  const std::optional<HostAccess>& upload = plan.effects.upload;
  if (!upload || plan.effects.kind == EffectKind::kUnmap) return;
  if (plan.gated || !pending_.Overlapping(*upload, call.number).empty()) return PlanUpload(call, *upload, 0, plan);
  std::optional<Data> early;
  if (plan.early) {
    lock.unlock();
    early = plan.early->Take();
    lock.lock();
  }
  call.transfers.push_back(early ? Placeholder(Purpose::kUpload, 0, Transfer::State::kStored, *upload)
                                 : CaptureUnlocked(*upload, lock));
  if (early) call.transfers.back().data = std::move(*early);
  call.transfers.back().purpose = Purpose::kUpload;
}

void DataRecorder::After(TracedCall& call, const Step& step, Plan& plan, RecordingLock& lock) {
  const bool leaves_source = PendingSources::Leaves(call, plan.effects);
  for (LateUpload& upload : plan.late) {
    upload.command = step.command;
    upload.watched = leaves_source && upload.slot == 0;
    // Another thread may have set the user event while the driver had the call.
    step.command->gated() ? late_.Add(step.command, std::move(upload)) : free_.push_back(std::move(upload));
  }
  if (leaves_source && !plan.gated) WatchSource(plan.effects.upload.value(), step.command, call.transfers.back());
  const auto expect = [&](PendingDownload download) {
    call.transfers.push_back(
        Placeholder(Purpose::kDownload, download.slot, Transfer::State::kPending, download.access));
    pending_.Add(std::move(download));
  };
  for (uint32_t i = 0; i < plan.shared.size(); ++i) {
    if (plan.shared[i].device_writes) expect({plan.shared[i], step.command, call.number, kFirstSharedSlot + i});
  }
  if (plan.effects.download) {
    PendingDownload read{*plan.effects.download, step.command, call.number};
    read.queue = step.queue;
    if (step.command) NoteOverwrites(read, step, pending_);
    if (step.command && !IsBlocking(call)) {
      expect(std::move(read));
    } else {
      Transfer& transfer = call.transfers.emplace_back(CaptureUnlocked(read.access, lock));
      transfer.purpose = Purpose::kDownload;
      if (IsStored(transfer)) transfer.feeds = std::move(read.overwritten);
      SetBaseline(read.access, Stored(transfer));
    }
  }
  // The first contents of a new object are the baseline of its host memory.
  if (step.created.empty() || call.transfers.empty() || !IsMemory(step.created[0]->name.kind)) return;
  call.transfers[0].object = step.created[0]->name;
  if (std::optional<HostAccess> access = plan.effects.download ? plan.effects.download : plan.effects.upload) {
    access->memory = step.created[0];
    SetBaseline(*access, Stored(call.transfers[0]));
  }
}

Transfer DataRecorder::CaptureDownload(const PendingDownload& download, const PendingDownload* previous) {
  const HostAccess& access = download.access;
  const bool optional = download.slot >= kFirstSharedSlot && !download.feeds;
  const bool repeats =
      previous != nullptr && previous->access.base == access.base && previous->access.region == access.region;
  // Freed SVM may hold something else by now.
  const bool released = download.slot >= kFirstSharedSlot && access.memory->name.kind == ObjectKind::kSvm &&
                        access.memory->references == 0;
  const PageWatch::Lift lift(access.begin(), access.region.span().size);
  const bool gone = released || !IsStillMapped(access.begin(), access.region.span().size);
  if (download.command->failed() || gone || (optional && repeats)) {
    return Placeholder(Purpose::kDownload, download.slot, Transfer::State::kWithheld, access);
  }
  Transfer transfer = Capture(access, {}, &objects_, sink_, has_chunk_);
  transfer.purpose = Purpose::kDownload;
  transfer.slot = download.slot;
  if (IsStored(transfer)) transfer.feeds = download.overwritten;
  const std::optional<Content> baseline = FindBaseline(access);
  SetBaseline(access, Stored(transfer));
  // A pointer to SVM is stored as its offset, so equal bytes would not show that it is unchanged.
  if (download.slot < kFirstSharedSlot || !baseline || !IsStored(transfer) || objects_.HasPointees()) return transfer;
  if (optional && baseline->data == transfer.data) {
    return Placeholder(Purpose::kDownload, download.slot, Transfer::State::kWithheld, access);
  }
  transfer.baseline = baseline->data;
  return transfer;
}

void DataRecorder::WatchSource(const HostAccess& access, const CommandPtr& command, const Transfer& upload) {
  if (!IsStored(upload) || !upload.feeds.empty()) return;
  sources_.Add({access, command, GlanceAtUpload(access, upload)});
}

void DataRecorder::NoteChanged(const std::vector<PendingSource>& sources) {
  for (const PendingSource& source : sources) {
    if (Glance(source.access) == source.data) continue;
    writer_.Write(
        LateData{source.command->call(), Placeholder(Purpose::kChanged, 0, Transfer::State::kWithheld, source.access)});
  }
}

// It hashes at most as many bytes as the program could have read meanwhile, so the cost stays below the program's own.
void DataRecorder::Look(std::chrono::nanoseconds absence) {
  constexpr int64_t kBytesPerNanosecond = 8;
  constexpr int64_t kCostOfOne = 8 << 10;
  int64_t allowance = absence.count() * kBytesPerNanosecond;
  pending_.ForEach([&](PendingDownload& download) {
    const auto size = static_cast<int64_t>(download.access.region.size());
    if (download.thread == std::this_thread::get_id() && !download.early && !download.command->gated()) {
      download.exposed = true;
      if (download.slot == 0 && size < allowance) {
        download.seen = Glance(download.access);
        allowance -= size;
      }
    }
    return (allowance -= kCostOfOne) > 0;
  });
}

void DataRecorder::StoreSeen(PendingDownload& download) {
  if (std::exchange(download.early, true)) return;
  Transfer transfer = Capture(download.access, {}, &objects_, sink_);
  transfer.purpose = Purpose::kSeen;
  transfer.slot = download.slot;
  writer_.Write(LateData{download.call, transfer});
}

void DataRecorder::Completed(const std::vector<CommandPtr>& commands) {
  if (commands.empty() && free_.empty()) return;
  std::ranges::move(late_.TakeFree(commands), std::back_inserter(free_));
  for (const LateUpload& upload : std::exchange(free_, {})) {
    const Transfer transfer =
        upload.command->failed() ? Placeholder(Purpose::kUpload, upload.slot, Transfer::State::kWithheld, upload.access)
                                 : CaptureUpload(upload.access, upload.slot, upload.command->call());
    if (upload.watched) WatchSource(upload.access, upload.command, transfer);
    writer_.Write(LateData{upload.command->call(), transfer});
  }
  NoteChanged(sources_.Take(commands));
  // Many launches on one shared buffer end together: its bytes are stored with the first.
  std::unordered_map<const char*, const PendingDownload*> captured;
  const std::vector<DownloadPtr> downloads = pending_.Take(commands);
  for (const DownloadPtr& download : downloads) {
    const PendingDownload*& previous = captured[download->access.begin()];
    if (download->seen && download->overwritten.empty() && !download->command->failed() &&
        download->seen == Glance(download->access)) {
      StoreSeen(*download);
    }
    writer_.Write(LateData{download->call, CaptureDownload(*download, previous)});
    if (!download->command->failed()) previous = download.get();
  }
}

}  // namespace cltape
