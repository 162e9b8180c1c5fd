#include "recorder/replay/data_player.h"

#include <cstring>

#include "base/bytes/raw.h"
#include "base/os/readable.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "model/decode/decode.h"
#include "recorder/data/capture.h"
#include "recorder/replay/unset_read_back.h"

namespace cltape {
namespace {

// Kept with a memory object: its shared memory as the latest of the pending commands found it.
struct HandedOver {
  struct Place {
    std::string bytes;
    size_t commands = 0;
  };
  std::map<std::pair<const char*, const char*>, Place> places;
};

// Returns how many bytes the host has changed since an earlier command, still pending, was handed them.
uint64_t HandOver(const HostAccess& access) {
  HandedOver::Place& place = access.memory->Part<HandedOver>().places[{access.begin(), access.end()}];
  const std::string_view now(access.begin(), access.end());
  const bool first = place.commands++ == 0;
  if (!IsStillMapped(now.data(), now.size())) {
    place.bytes.resize(now.size());
    return 0;
  }
  if (!first && now == place.bytes) return 0;
  uint64_t changed = 0;
  for (size_t i = 0; !first && i < now.size(); ++i) changed += now[i] != place.bytes[i] ? 1 : 0;
  place.bytes = now;
  return changed;
}

ChunkSink Keeper(Chunks& chunks) {
  return [&chunks](const Digest& digest, std::string_view bytes) { chunks.Keep(digest, bytes); };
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

const std::map<uint32_t, HostAccess>& LiveInputs::Uploads() {
  if (uploads_) return *uploads_;
  auto& uploads = uploads_.emplace();
  const Effects effects = EffectsOf(*record_, *step_);
  if (effects.upload) uploads.emplace(0, *effects.upload);
  for (uint32_t i = 0; i < effects.shared.size(); ++i) {
    if (effects.shared[i].host_writes) uploads.emplace(kFirstSharedSlot + i, effects.shared[i]);
  }
  return uploads;
}

const std::vector<IncludedFile>& LiveInputs::Code(Purpose purpose) {
  if (code_) return *code_;
  if (purpose == Purpose::kHeader)
    return code_.emplace(FindIncludes(*record_, *step_, player_.trace_->header().unevaluated_includes).files);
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
  input.transfer = Capture(access, FeedsOf(access, feeders), &player_.objects_, Keeper(*chunks));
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
    input.content = {MakeData(file.text, Keeper(*chunks)), chunks};
  }
  return &read_.emplace(std::pair{purpose, slot}, std::move(input)).first->second;
}

bool LiveInputs::SameTarget(ObjectName recorded, ObjectName now) {
  return player_.matcher_.SameTarget(recorded, player_.objects_.Find(now));
}

DataPlayer::Plan DataPlayer::Before(const CallRecord& record, const Step& step, LiveInputs& inputs) {
  Plan plan;
  if (!record.succeeded()) return plan;
  inputs.Uploads();
  const Effects effects = EffectsOf(record, step);
  ForgetUnsetBytes(effects);
  for (uint32_t i = 0; i < effects.shared.size(); ++i) {
    if (effects.shared[i].device_writes) plan.emplace_back(kFirstSharedSlot + i, effects.shared[i]);
  }
  if (effects.download) plan.emplace_back(0, *effects.download);
  return plan;
}

void DataPlayer::KeepBaselines(LiveInputs& inputs, const ObjectPtr& created) {
  for (auto [slot, access] : inputs.Uploads()) {
    if (!access.memory) access.memory = created;
    const auto read = inputs.read_.find({Purpose::kUpload, slot});
    const bool settled = read != inputs.read_.end() && read->second.transfer.feeds.empty();
    SetBaseline(access, settled ? std::optional(read->second.content) : std::nullopt);
  }
}

uint64_t DataPlayer::After(const RecordedPtr& recorded, const Step& step, LiveInputs& inputs, const Plan& plan) {
  uint64_t unchecked = 0;
  if (!recorded->call.succeeded()) return unchecked;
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
    for (const auto& [slot, access] : inputs.Uploads()) late_.push_back({access, slot, step.command, recorded});
  } else {
    KeepBaselines(inputs, created);
  }
  for (auto [slot, access] : plan) {
    if (slot >= kFirstSharedSlot) unchecked += HandOver(access);
    if (step.command) {
      pending_.Add({access, step.command, recorded->call.number, slot, recorded,
                    slot == 0 ? UnsetBytesOf(access) : UnsetBytes{}});
    } else {
      access.memory = created;
      Deliver(access, *recorded, slot);
    }
  }
  return unchecked;
}

void DataPlayer::Completed(const std::vector<CommandPtr>& commands, const Compare& compare) {
  for (size_t i = 0; i < late_.size();) {
    if (late_[i].command->gated()) {
      ++i;
      continue;
    }
    const LateUpload upload = std::move(late_[i]);
    late_.erase(late_.begin() + static_cast<ptrdiff_t>(i));
    if (upload.command->failed()) continue;
    LiveInputs inputs(*this, upload.command, upload.slot, upload.access);
    compare(*upload.recorded, upload.slot, inputs);
    KeepBaselines(inputs, nullptr);
  }
  for (const DownloadPtr& download : pending_.Take(commands)) {
    if (download->slot >= kFirstSharedSlot) {
      DeliverShared(*download);
    } else if (!download->command->failed()) {
      Deliver(download->access, *download->recorded, download->slot);
      if (IsStillMapped(download->access.begin(), download->access.region.span().size))
        WriteUnsetBytes(download->access, download->unset_bytes);
    }
  }
}

void DataPlayer::DeliverShared(const PendingDownload& download) const {
  auto& handed = download.access.memory->Part<HandedOver>().places;
  const auto place = handed.find({download.access.begin(), download.access.end()});
  if (!download.command->failed())
    Deliver(download.access, *download.recorded, download.slot, place->second.bytes.data());
  if (--place->second.commands == 0) handed.erase(place);
}

void DataPlayer::Deliver(const HostAccess& access, const RecordedCall& recorded, uint32_t slot, char* handed) const {
  const std::optional<Input> download = RecordedInput(recorded, Purpose::kDownload, slot);
  if (!download) return;
  const Content& content = download->content;
  if (content.data.size != access.region.size() || !IsStillMapped(access.begin(), access.region.span().size)) {
    throw MismatchError(
        Format("mismatch: the {} of call {} have no memory to go to: the program has freed it, or it has another size",
               ByteSize(content.data.size), recorded.call.number));
  }
  auto relocation = download->transfer.relocations.begin();
  for (size_t index = 0; index < content.pieces(); ++index) {
    if (download->baseline && content.SamePiece(*download->baseline, index)) continue;
    const Range range = content.PieceRange(index);
    std::string piece = content.Piece(index);
    for (; relocation != download->transfer.relocations.end() && relocation->offset < range.end(); ++relocation) {
      const Memory* target = As<Memory>(matcher_.Counterpart(relocation->target));
      if (target == nullptr || !range.Contains({relocation->offset, sizeof(void*)})) continue;
      const uintptr_t pointer =
          ValueIn(piece, relocation->offset - range.offset) + reinterpret_cast<uintptr_t>(target->host);
      std::memcpy(&piece[relocation->offset - range.offset], &pointer, sizeof pointer);
    }
    const std::string before = download->baseline ? download->baseline->Piece(index) : "";
    access.region.ForEachRun(range, [&](uint64_t offset, uint64_t packed, uint64_t size) {
      const size_t at = packed - range.offset;
      char* to = access.base + offset;
      if (slot < kFirstSharedSlot) return void(std::memcpy(to, &piece[at], size));
      // Shared memory stays the program's too, and may be read-only: only what the device changed is written,
      // and not what the host has written since it last enqueued a command on it.
      for (size_t i = 0; i < size; ++i) {
        char& then = handed[offset - access.region.offset + i];
        if (to[i] == then && piece[at + i] != (before.empty() ? then : before[at + i])) to[i] = then = piece[at + i];
      }
    });
  }
  if (!download->baseline || handed == nullptr) return SetBaseline(access, content);
  // The bytes that the device left alone are still this run's own.
  HostAccess copy = access;
  copy.base = handed;
  copy.region.offset = 0;
  const auto chunks = std::make_shared<Chunks>(trace_);
  const Transfer kept = Capture(copy, {}, nullptr, Keeper(*chunks));
  SetBaseline(access, Content{kept.data, chunks});
}

}  // namespace cltape
