#include "recorder/replay/data_player.h"

#include <cstring>

#include "base/bytes/raw.h"
#include "base/os/memory/readable.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "model/decode/decode.h"
#include "recorder/data/capture.h"
#include "recorder/replay/host/handed_over.h"
#include "recorder/replay/unset_read_back.h"

namespace cltape {
namespace {

// A recording has the bytes of a read only if it was waited for, and of shared memory only as they were at a wait.
bool LacksBytes(const PendingDownload& download) {
  const RecordedCall& recorded = *download.recorded;
  if (download.command->failed() || recorded.seen || RecordedInput(recorded, Purpose::kDownload, download.slot))
    return false;
  const Completion& completion = *recorded.completion;
  if (download.slot == 0) return !completion.known && recorded.process->threads() == 1;
  const RecordedPtr next = recorded.process->FirstOwed();
  return IsFineGrained(*As<Memory>(download.access.memory)) && next && completion.wait.number > next->call.number;
}

}  // namespace

LiveInputs::LiveInputs(DataPlayer& player, const Call& call, const CallRecord& record, const Step& step)
    : player_(player),
      call_(&call),
      record_(&record),
      step_(&step),
      number_(record.number),
      gated_(record.info().category == Category::kCommand && step.gated()) {}

LiveInputs::LiveInputs(DataPlayer& player, const CommandPtr& command, uint32_t slot, const HostAccess& access)
    : player_(player),
      command_(command),
      number_(command->call()),
      uploads_(std::map<uint32_t, HostAccess>{{slot, access}}) {}

void LiveInputs::Describe(std::span<const Description> descriptions) {
  if (std::ranges::equal(descriptions, descriptions_)) return;
  descriptions_.assign(descriptions.begin(), descriptions.end());
  effects_.reset();
  uploads_.reset();
  read_.clear();
}

const Effects& LiveInputs::EffectsAtEntry() {
  return effects_ ? *effects_ : effects_.emplace(EffectsOf(*record_, *step_, descriptions_));
}

const std::map<uint32_t, HostAccess>& LiveInputs::Uploads() {
  if (uploads_) return *uploads_;
  auto& uploads = uploads_.emplace();
  const Effects& effects = EffectsAtEntry();
  if (effects.upload) uploads.emplace(0, *effects.upload);
  for (uint32_t i = 0; i < effects.shared.size(); ++i) {
    if (effects.shared[i].host_writes) uploads.emplace(kFirstSharedSlot + i, effects.shared[i]);
  }
  return uploads;
}

void LiveInputs::TakeAnswers(const DriverAnswers& answers) {
  if (std::exchange(answers_, answers) == answers) return;
  code_.reset();
  read_.clear();
}

const std::vector<IncludedFile>& LiveInputs::Code(Purpose purpose) {
  if (code_) return *code_;
  if (purpose == Purpose::kHeader)
    return code_.emplace(FindIncludes(*record_, *step_, player_.trace_->header().unevaluated_includes, answers_).files);
  auto& code = code_.emplace();
  for (std::string& piece : DecodeCode(*call_)) code.push_back({"", std::move(piece)});
  return code;
}

Input LiveInputs::ReadUpload(const HostAccess& access, uint32_t slot) {
  Input input;
  std::vector<DownloadPtr> feeders = player_.pending_.Overlapping(access, number_);
  // What the recording has no bytes for leaves the memory as it is.
  std::erase_if(feeders, [](const DownloadPtr& download) {
    return download->recorded->process->Await(*download->recorded, Purpose::kDownload, download->slot) == nullptr;
  });
  for (const DownloadPtr& download : feeders) {
    input.feeders.push_back(download->recorded);
    const bool ordered = command_ ? download->command->Precedes({&command_, 1}) : step_->Follows(*download->command);
    input.races |= !ordered && download->slot < kFirstSharedSlot;
  }
  const auto chunks = std::make_shared<Chunks>(player_.trace_);
  input.transfer = Capture(access, FeedsOf(access, feeders), &player_.objects_, chunks->sink(),
                           [&](const Digest& digest) { return player_.trace_->HasChunk(digest); });
  input.transfer.slot = slot;
  input.content = {input.transfer.data, chunks};
  input.baseline = FindBaseline(access);
  return input;
}

const Input* LiveInputs::Get(Purpose purpose, uint32_t slot) {
  const auto known = read_.find({purpose, slot});
  if (known != read_.end()) return &known->second;
  Input input;
  if (purpose == Purpose::kUpload) {
    if (gated_) return nullptr;
    const auto access = Uploads().find(slot);
    // Without such memory now, the input is empty, and so differs.
    if (access != Uploads().end()) {
      if (IsUnsettled(slot, player_.pending_.Overlapping(access->second, number_))) return nullptr;
      input = ReadUpload(access->second, slot);
    }
  } else {
    if (slot >= Count(purpose)) return nullptr;
    const IncludedFile& file = Code(purpose)[slot];
    const auto chunks = std::make_shared<Chunks>(player_.trace_);
    input.transfer.name = file.name;
    input.transfer.included_by = file.included_by;
    input.content = {MakeData(file.text, chunks->sink()), chunks};
  }
  return &read_.emplace(std::pair{purpose, slot}, std::move(input)).first->second;
}

bool LiveInputs::SameTarget(ObjectName recorded, ObjectName now) {
  return player_.matcher_.SameTarget(recorded, player_.objects_.Find(now));
}

DataPlayer::Plan DataPlayer::Before(const RecordedCall& recorded, const CallRecord& record, const Step& step,
                                    LiveInputs& inputs) {
  Plan plan;
  if (!record.succeeded()) return plan;
  inputs.Uploads();
  if (!IsSettledAtEntry(inputs.EffectsAtEntry())) inputs.effects_ = EffectsOf(record, step, inputs.descriptions_);
  const Effects& effects = inputs.EffectsAtEntry();
  ForgetUnsetBytes(effects);
  const std::vector<PendingSource> overwritten =
      sources_.empty() ? std::vector<PendingSource>() : sources_.TakeOverwritten(effects);
  for (const PendingSource& source : overwritten) RequireOrder(recorded, step, *source.recorded, *source.command);
  CompareAgain(overwritten);
  if (const std::optional<HostAccess>& own = effects.download ? effects.download : effects.upload;
      own && recorded.on_host) {
    for (const DownloadPtr& read : pending_.Overlapping(*own, record.number))
      RequireOrder(recorded, step, *read->recorded, *read->command);
  }
  plan.leaves_source = PendingSources::Leaves(record, effects);
  AlignSharedTarget(effects, recorded, inputs);
  for (uint32_t i = 0; i < effects.shared.size(); ++i) {
    if (effects.shared[i].device_writes) plan.downloads.emplace_back(kFirstSharedSlot + i, effects.shared[i]);
  }
  if (effects.download) plan.downloads.emplace_back(0, *effects.download);
  return plan;
}

// Two transfers use the same bytes of the host.
void DataPlayer::RequireOrder(const RecordedCall& recorded, const Step& step, const RecordedCall& earlier,
                              const Command& command) const {
  if (!recorded.on_host || !earlier.on_host || earlier.call.number > recorded.call.number || command.failed()) return;
  const Unordered& allowed = *recorded.on_host;
  if (std::ranges::count(allowed.ids, earlier.id) != 0 || (allowed.cut_short && earlier.call.number < allowed.oldest) ||
      step.Follows(command))
    return;
  listener_.mismatch(ExplainCall(
      recorded, Format(" is not ordered after {}, with which it shares memory on the host. In the recording it was",
                       ToString(CallName{earlier.call.number, earlier.call.function}))));
}

void DataPlayer::KeepBaselines(LiveInputs& inputs, const ObjectPtr& created) {
  for (auto [slot, access] : inputs.Uploads()) {
    if (!access.memory) access.memory = created;
    const auto read = inputs.read_.find({Purpose::kUpload, slot});
    const bool settled = read != inputs.read_.end() && read->second.transfer.feeds.empty();
    SetBaseline(access, settled ? std::optional(read->second.content) : std::nullopt);
  }
}

void DataPlayer::After(const RecordedPtr& recorded, const Step& step, LiveInputs& inputs, const Plan& plan) {
  if (!recorded->call.succeeded()) return;
  const ObjectPtr created = step.created.empty() ? nullptr : step.created[0];
  if (created && inputs.call_->Has(Param::kStrings) && inputs.Count(Purpose::kSource) == 1) {
    created->Part<ProgramSource>().text = inputs.Code(Purpose::kSource)[0].text;
  }
  const Transfer* upload = recorded->Find(Purpose::kUpload, 0);
  const auto read = inputs.read_.find({Purpose::kUpload, 0});
  if (upload != nullptr && read != inputs.read_.end() && inputs.Uploads().contains(0)) {
    HostAccess access = inputs.Uploads().at(0);
    if (!access.memory) access.memory = created;
    KeepUnsetBytes(access, read->second, recorded->terms[upload - recorded->call.transfers.data()].never_set);
  }
  if (inputs.gated_) {
    for (const auto& upload : inputs.Uploads()) {
      WhenFree(step.command, [this, upload, recorded, command = step.command, watched = plan.leaves_source] {
        LiveInputs late(*this, command, upload.first, upload.second);
        listener_.compare(*recorded, upload.first, late, false);
        KeepBaselines(late, nullptr);
        if (watched) WatchSource(late, recorded, command);
      });
    }
  } else {
    KeepBaselines(inputs, created);
    if (plan.leaves_source) WatchSource(inputs, recorded, step.command);
  }
  for (auto [slot, access] : plan.downloads) {
    if (slot >= kFirstSharedSlot) HandedOver::Begin(access);
    if (!step.command) {
      access.memory = created;
      if (const auto download = RecordedInput(*recorded, Purpose::kDownload, slot))
        Deliver(access, *recorded, slot, *download);
      continue;
    }
    const DownloadPtr download = pending_.Add(
        {access, step.command, recorded->call.number, slot, recorded, slot == 0 ? UnsetBytesOf(access) : UnsetBytes{}});
    if (IsBlocking(recorded->call) && !IsBlocking(*inputs.record_) && slot == 0) touches_.Watch(access, recorded);
    if (IsBlocking(recorded->call) || slot != 0) continue;
    recorded->process->Await(*recorded, Purpose::kDownload, slot);
    if (recorded->seen) WhenFree(step.command, [this, download] { DeliverSeen(*download); });
  }
  if (recorded->call.function == Function::kEnqueueNativeKernel) StartNativeKernel(recorded, step, inputs);
}

void DataPlayer::WhenFree(const CommandPtr& command, std::function<void()> work) {
  if (!command->gated()) return command->failed() ? void() : work();
  held_.Add(command, [command, work = std::move(work)] {
    if (!command->failed()) work();
  });
}

void DataPlayer::WatchSource(LiveInputs& inputs, const RecordedPtr& recorded, const CommandPtr& command) {
  const auto read = inputs.read_.find({Purpose::kUpload, 0});
  if (read == inputs.read_.end() || !read->second.feeders.empty()) return;
  const HostAccess& access = inputs.Uploads().at(0);
  sources_.Add({access, command, GlanceAtUpload(access, read->second.transfer), recorded});
}

void DataPlayer::CompareAgain(const std::vector<PendingSource>& sources) {
  for (const PendingSource& source : sources) {
    const RecordedCall& recorded = *source.recorded;
    if (source.command->failed() || Glance(source.access) == source.data ||
        (!IsBlocking(recorded.call) && !recorded.process->KeptSource(recorded.call.number)))
      continue;
    LiveInputs inputs(*this, source.command, 0, source.access);
    listener_.compare(recorded, 0, inputs, true);
  }
}

// The function may use what earlier commands bring to the host.
void DataPlayer::StartNativeKernel(const RecordedPtr& recorded, const Step& step, const LiveInputs& inputs) {
  const std::optional<NativeArguments> arguments = NativeArgumentsOf(*inputs.call_);
  if (!arguments) return;
  const auto start = [this, recorded, step, arguments = *arguments] {
    if (step.command->failed()) return;
    Completed(LearnFromCallback(recorded->call, step, CL_RUNNING, pending_));
    natives_.Start(arguments, recorded, step.command);
  };
  step.command->gated() ? held_natives_.Add(step.command, start) : start();
}

void DataPlayer::EndWatches() {
  if (const RecordedPtr read = touches_.End())
    listener_.mismatch(ExplainCall(*read, " no longer blocks, and the program has used its memory before any wait"));
}

void DataPlayer::Settle() {
  EndWatches();
  if (const std::optional<Explanation> explanation = natives_.FinishAll()) listener_.mismatch(*explanation);
}

void DataPlayer::Completed(const std::vector<CommandPtr>& commands, bool unrecorded) {
  if (commands.empty()) return;
  EndWatches();
  for (const std::function<void()>& work : held_.TakeFree(commands)) work();
  for (const std::function<void()>& start : held_natives_.TakeFree(commands)) start();
  CompareAgain(sources_.Take(commands));
  for (const CommandPtr& command : commands) {
    if (const std::optional<Explanation> explanation = natives_.Finish(*command)) listener_.mismatch(*explanation);
  }
  for (const DownloadPtr& download : pending_.Take(commands)) {
    const HostAccess& access = download->access;
    if (unrecorded && LacksBytes(*download))
      listener_.limit(
          Format("the program waits for call {} earlier than it did, and the trace lacks its bytes at that time",
                 download->call));
    if (download->slot >= kFirstSharedSlot) {
      DeliverShared(*download);
      continue;
    }
    if (download->command->failed()) continue;
    const std::optional<Input> data = RecordedInput(*download->recorded, Purpose::kDownload, 0);
    // What was seen in the recording has the program's changes in it, which it has now made a second time.
    if (download->seen && data && download->recorded->Find(Purpose::kDownload, 0)->feeds.empty() &&
        Glance(access) != download->seen) {
      listener_.limit(Format("the program changes the results of call {} before it waits for them", download->call));
    }
    if (data) Deliver(access, *download->recorded, 0, *data);
    if (!download->unset_bytes.empty() && IsStillMapped(access.begin(), access.region.span().size))
      WriteUnsetBytes(access, download->unset_bytes, trace_);
  }
}

void DataPlayer::DeliverSeen(PendingDownload& download) const {
  const Transfer& transfer = download.recorded->seen.value();
  if (transfer.state != Transfer::State::kStored) return;
  const Input seen{transfer, {transfer.data, download.recorded->process->chunks()}};
  Deliver(download.access, *download.recorded, download.slot, seen);
  WriteUnsetBytes(download.access, download.unset_bytes, trace_);
  if (pending_.Overlapping(download.access, download.command->call()).empty()) download.seen = Glance(download.access);
}

void DataPlayer::DeliverShared(const PendingDownload& download) const {
  const HostAccess& access = download.access;
  const std::optional<Input> data =
      download.command->failed() ? std::nullopt : RecordedInput(*download.recorded, Purpose::kDownload, download.slot);
  if (data) {
    const Ranges accepted =
        download.recorded->process->rules().ForData(matcher_.RecordedName(*access.memory), access.place);
    if (!HandedOver::Of(access).Confirms(*data, accepted)) {
      listener_.limit(
          Format("the host writes to {} while call {} is pending on it, and the recording can't confirm those bytes",
                 ToString(matcher_.RecordedName(*access.memory)), download.call));
    }
    Deliver(access, *download.recorded, download.slot, *data);
  }
  HandedOver::End(access);
}

void DataPlayer::Deliver(const HostAccess& access, const RecordedCall& recorded, uint32_t slot,
                         const Input& download) const {
  HandedOver* handed = slot >= kFirstSharedSlot ? &HandedOver::Of(access) : nullptr;
  const Content& content = download.content;
  if (content.data.size != access.region.size() || !MayBeTouched(access.begin(), access.region.span().size)) {
    throw MismatchError(
        Format("mismatch: the {} of call {} have no memory to go to: the program has freed it, or it has another size",
               ByteSize(content.data.size), recorded.call.number));
  }
  auto relocation = download.transfer.relocations.begin();
  for (size_t index = 0; index < content.pieces(); ++index) {
    if (download.baseline && content.SamePiece(*download.baseline, index)) continue;
    const Range range = content.PieceRange(index);
    std::string piece = content.Piece(index);
    for (; relocation != download.transfer.relocations.end() && relocation->offset < range.end(); ++relocation) {
      const Memory* target = As<Memory>(matcher_.Counterpart(relocation->target));
      if (target == nullptr || !range.Contains({relocation->offset, sizeof(void*)})) continue;
      const uintptr_t pointer =
          ValueIn(piece, relocation->offset - range.offset) + reinterpret_cast<uintptr_t>(target->address);
      std::memcpy(&piece[relocation->offset - range.offset], &pointer, sizeof pointer);
    }
    const std::string before = download.baseline ? download.baseline->Piece(index) : "";
    access.region.ForEachRun(range, [&](uint64_t offset, uint64_t packed, uint64_t size) {
      const size_t at = packed - range.offset;
      char* to = access.base + offset;
      if (handed == nullptr) return void(std::memcpy(to, &piece[at], size));
      handed->Deliver(to, offset - access.region.offset, std::string_view(piece).substr(at, size),
                      std::string_view(before).substr(std::min(at, before.size()), size));
    });
  }
  SetBaseline(access, download.baseline && handed != nullptr ? handed->AsContent(access, trace_) : content);
}

}  // namespace cltape
