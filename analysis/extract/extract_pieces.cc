#include "analysis/extract/extract_pieces.h"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_set>

#include "analysis/extract/extract_touches.h"
#include "analysis/plan/plan_arguments.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "model/effects/effects.h"
#include "model/state/model.h"

namespace cltape::extract {
namespace {

// Kept with each object.
struct History {
  std::vector<size_t> setup;               // The piece that made it, then those that changed it.
  std::map<uint64_t, uint64_t> exec_info;  // Of a kernel: the call that set each name.
  std::map<uint64_t, size_t> maps;         // Of memory: the latest map at each offset.
  CommandPtr last_writer;                  // Of the owner of memory.
  bool has_first_contents = false;         // The same: the call that made it gave or showed them.
};

class PieceFinder {
 public:
  PieceFinder(const TraceReader& trace, uint64_t target) : trace_(trace), target_(target) {}

  void Add(const Record& record) {
    if (const auto* call = std::get_if<TracedCall>(&record.body)) AddCall(*call);
    if (const auto* late = std::get_if<LateData>(&record.body)) {
      pieces_.printed |= late->transfer.purpose == Purpose::kPrinted;
      AddSharedCheck(*late);
    }
    if (const auto* checkpoint = std::get_if<Checkpoint>(&record.body); checkpoint != nullptr && !found_) {
      pieces_.before.skipped_calls += checkpoint->skipped_calls - checkpoint->calls;
      pieces_.before.skipped_launches += checkpoint->skipped_launches;
    }
  }

  Pieces Finish() {
    if (!found_) throw Error(Format("{} has no call {}; its last is {}", trace_.path(), target_, last_call_));
    for (const auto& [position, gated] : gated_) Open(gated);
    return std::move(pieces_);
  }

 private:
  struct Gated {
    CommandPtr command;
    size_t first;
    size_t end;
    std::vector<CommandPtr> before;  // Those that may still hold it back.
  };

  void AddCall(const TracedCall& call) {
    if (!numbers_.insert(call.number).second) throw Error(Format("two calls have the number {}", call.number));
    last_call_ = std::max(last_call_, call.number);
    is_target_ = call.number == target_;
    found_ |= is_target_;
    if (!found_) ++pieces_.before.skipped_calls;
    if (!found_ && IsLaunch(call.function)) ++pieces_.before.skipped_launches;
    Step step = model_.Begin(call);
    const size_t first = pieces_.all.size();
    const bool command = call.info().category == Category::kCommand;
    if (is_target_) DescribeTarget(call, step);
    const Effects effects = EffectsOf(call, step);
    if (command && (call.succeeded() || is_target_)) AddCommand(call, step, effects);
    model_.End(call, step);
    if (!command && (call.succeeded() || is_target_)) AddSetup(call, step);
    for (const ObjectAccess& access : effects.objects) {
      if (step.command && access.writes) access.memory().root().Part<History>().last_writer = step.command;
    }
    Model::Learn(call, step);
    if (command && step.gated()) {
      Gated& held = gated_[numbers_.size()] = {step.command, first, pieces_.all.size(), step.implied};
      held.before.insert(held.before.end(), step.waits.begin(), step.waits.end());
      HoldBack(numbers_.size());
    } else {
      Schedule(first, pieces_.all.size());
    }
    const EventObject* event = As<EventObject>(step.Named(call, Param::kEvent));
    if (call.function == Function::kSetUserEventStatus && event != nullptr) OpenGates(event->command);
  }

  void DescribeTarget(const TracedCall& call, const Step& step) {
    pieces_.description = call.info().name;
    if (const ObjectPtr& kernel = step.Named(call, Param::kKernel)) {
      pieces_.description += " of " + model_.Label(kernel->name);
    }
    if (call.info().category == Category::kCommand) return;
    for (const Use& use : step.uses) {
      if (use.object->name.kind != ObjectKind::kEvent) continue;
      throw Error(Format("call {} ({}) concerns {}, and an extract has no events; call {} made it", call.number,
                         call.info().name, ToString(use.object->name), use.object->created_by));
    }
  }

  void Schedule(size_t first, size_t end) {
    for (size_t id = first; id < end; ++id) pieces_.order.push_back(id);
  }

  // Each gated command is listed under one that it follows, and is looked at again only when that can run.
  bool HoldBack(size_t position) {
    Gated& gated = gated_.at(position);
    if (gated.command && gated.command->failed()) return false;
    while (!gated.before.empty() && !gated.before.back()->gated()) gated.before.pop_back();
    if (!gated.before.empty()) held_by_[gated.before.back()].push_back(position);
    return !gated.before.empty();
  }

  void Open(const Gated& gated) {
    const bool has_target = found_ && gated.first <= pieces_.target && pieces_.target < gated.end;
    if (has_target || (gated.command && !gated.command->failed())) Schedule(gated.first, gated.end);
  }

  // A command that waited for a user event runs after all that was enqueued meanwhile without waiting.
  void OpenGates(const CommandPtr& event) {
    std::map<size_t, Gated> opened;
    for (std::vector<CommandPtr> free = {event}; !free.empty();) {
      const auto held = held_by_.extract(free.back());
      free.pop_back();
      if (!held) continue;
      for (const size_t position : held.mapped()) {
        if (!HoldBack(position)) free.push_back(opened.insert(gated_.extract(position)).position->second.command);
      }
    }
    for (const auto& [position, gated] : opened) Open(gated);
  }

  static void Need(Piece& piece, const ObjectPtr& object) {
    if (!object || object->name.kind == ObjectKind::kEvent) return;
    const std::vector<size_t>& setup = object->Part<History>().setup;
    piece.needs.insert(piece.needs.end(), setup.begin(), setup.end());
    if (setup.empty() && object->name.kind != ObjectKind::kPlatform && object->name.kind != ObjectKind::kDevice) {
      piece.obstacle = Format("it uses {}, which no call of the trace made", ToString(object->name));
    }
  }

  static void NeedSettings(Piece& piece, const ObjectPtr& object) {
    const KernelObject* kernel = As<KernelObject>(object);
    if (kernel == nullptr) return;
    Need(piece, kernel->context);
    for (const auto& [index, argument] : kernel->settings.arguments) piece.settings.push_back(argument.call);
    for (const auto& [name, setter] : object->Part<History>().exec_info) piece.settings.push_back(setter);
  }

  void NeedSourcesOf(Piece& piece, const Transfer& transfer) {
    for (const auto* relocations : {&transfer.relocations, &transfer.baseline_relocations}) {
      for (const Relocation& relocation : *relocations) Need(piece, model_.objects().Find(relocation.target));
    }
    if (transfer.purpose == Purpose::kDownload) return;
    for (const Feed& feed : transfer.feeds) {
      const auto download = pieces_.downloads.find({feed.call, feed.slot});
      if (download != pieces_.downloads.end()) piece.needs.push_back(download->second);
      piece.computes = true;
    }
    if (transfer.purpose == Purpose::kUpload && !IsStored(&transfer)) {
      piece.obstacle = "the trace lacks the bytes that it uploads";
    }
  }

  Piece& NewPiece(Piece::Kind kind, const TracedCall& call, const Step& step) {
    Piece& piece = pieces_.all.emplace_back(Piece{.kind = kind, .call = call.number});
    if (const QueueObject* queue = As<QueueObject>(step.queue)) {
      piece.queue = queue->name;
      piece.out_of_order = queue->out_of_order();
    }
    return piece;
  }
  size_t newest() const { return pieces_.all.size() - 1; }

  Piece& AddRecorded(const TracedCall& call, const Step& step) {
    Piece& piece = NewPiece(Piece::Kind::kCall, call, step);
    if (is_target_) pieces_.target = newest();
    for (const Use& use : step.uses) Need(piece, use.object);
    return piece;
  }

  Piece& AddTransfer(Piece::Kind kind, const TracedCall& call, const Step& step, const Transfer& transfer,
                     const ObjectPtr& memory, const Region& place) {
    Piece& piece = NewPiece(kind, call, step);
    piece.purpose = transfer.purpose;
    piece.slot = transfer.slot;
    piece.memory = memory;
    piece.place = place;
    const bool download = kind == Piece::Kind::kDownload;
    piece.touches = {TouchOf(*As<Memory>(memory), place, download ? Access::kReads : Access::kWrites)};
    Need(piece, step.queue);
    Need(piece, memory);
    NeedSourcesOf(piece, transfer);
    NotePointers(*As<Memory>(memory), transfer);
    if (download) pieces_.downloads[{call.number, transfer.slot}] = newest();
    return piece;
  }

  void AddSetup(const TracedCall& call, const Step& step) {
    const Category category = call.info().category;
    const ObjectPtr& kernel = step.Named(call, Param::kKernel);
    if (kernel && call.info().Has(Role::kExecInfo)) {
      kernel->Part<History>().exec_info[call[Param::kParamName].number] = call.number;
    }
    if (category == Category::kRelease && !is_target_) return AddRelease(call, step);
    const auto changed = std::ranges::find(step.uses, Access::kWrites, &Use::access);
    const bool changes = changed != step.uses.end() && changed->object->name.kind != ObjectKind::kEvent;
    if (!is_target_ && !changes && step.created.empty()) return;
    if (changes && call.function == Function::kBuildProgram && call[Param::kDeviceList].null()) {
      std::erase_if(changed->object->Part<History>().setup, [&](size_t id) { return pieces_.all[id].computes; });
    }
    Piece& piece = AddRecorded(call, step);
    piece.computes = call.function == Function::kBuildProgram;  // So that a later build can replace it.
    NoteCode(trace_, call, step);
    if (category == Category::kRecord) NeedSettings(piece, kernel);
    // Each change to a command buffer needs the one before.
    if (changes && category == Category::kRecord) changed->object->Part<History>().setup.clear();
    if (changes) changed->object->Part<History>().setup.push_back(newest());
    for (const ObjectPtr& object : step.created) {
      object->Part<History>().setup = {newest()};
      object->Part<History>().has_first_contents = !call.transfers.empty();
      if (kernel) object->Part<History>().exec_info = kernel->Part<History>().exec_info;
      // Kernels can enqueue on the default queue of a device without naming it.
      if (object->name.kind == ObjectKind::kQueue && object->context &&
          (plan::QueueFlagsIn(object->properties) & CL_QUEUE_ON_DEVICE) != 0) {
        object->context->Part<History>().setup.push_back(newest());
      }
    }
    const Transfer* contents = FindTransfer(call, Purpose::kUpload, 0);
    if (contents == nullptr || step.created.empty() || As<Memory>(step.created[0]) == nullptr) return;
    AddTransfer(Piece::Kind::kContents, call, step, *contents, step.created[0],
                WholePlace(*As<Memory>(step.created[0])));
    if (is_target_) piece.needs.push_back(newest());
  }

  // Without these, a chain of temporary buffers would fill the device, and a program could not be built again.
  void AddRelease(const TracedCall& call, const Step& step) {
    if (call.function != Function::kReleaseMemObject && call.function != Function::kReleaseKernel) return;
    if (step.uses.empty() || step.uses[0].object->references != 0) return;
    const std::vector<size_t>& setup = step.uses[0].object->Part<History>().setup;
    if (!setup.empty()) NewPiece(Piece::Kind::kRelease, call, step).needs = {setup[0]};
  }

  void AddCommand(const TracedCall& call, const Step& step, const Effects& effects) {
    const std::vector<SharedAccess>& shared = effects.shared;
    for (const Transfer& transfer : call.transfers) {
      const bool is_shared = transfer.purpose == Purpose::kUpload && transfer.slot - 1 < shared.size();
      if (is_shared && HostWrote(transfer, shared[transfer.slot - 1])) {
        AddTransfer(Piece::Kind::kUpload, call, step, transfer, shared[transfer.slot - 1].memory,
                    shared[transfer.slot - 1].place);
      }
      if (is_target_ && transfer.baseline && WasWritten(transfer.object)) AddSnapshot(call, step, transfer);
    }
    AddWork(call, step, effects);
    for (const Transfer& transfer : call.transfers) {
      if (transfer.purpose == Purpose::kDownload && transfer.slot - 1 < shared.size()) {
        AddTransfer(Piece::Kind::kDownload, call, step, transfer, shared[transfer.slot - 1].memory,
                    shared[transfer.slot - 1].place);
      }
      if (!is_target_ && IsStored(&transfer)) AddSnapshot(call, step, transfer);
    }
    const auto is_whole = [](const Transfer& one) { return one.purpose != Purpose::kSnapshot || IsStored(&one); };
    pieces_.snapshotted |= is_target_ && std::ranges::all_of(call.transfers, is_whole) &&
                           std::ranges::count(call.transfers, Purpose::kSnapshot, &Transfer::purpose) != 0;
  }

  // To restore the litter of new memory would hide a kernel that fails to write a value that lay there already.
  bool WasWritten(ObjectName name) const {
    Memory* memory = As<Memory>(model_.objects().Find(name));
    if (memory == nullptr) return false;
    const History& history = memory->root().Part<History>();
    return history.last_writer || history.has_first_contents || memory->root().uses_host;
  }

  // A device with memory of its own leaves a host_ptr as it was, so there only a change shows what the host meant.
  static bool HostWrote(const Transfer& transfer, const SharedAccess& access) {
    if (!IsStored(&transfer)) return false;
    Memory& root = As<Memory>(access.memory)->root();
    if (root.name.kind == ObjectKind::kSvm || !transfer.feeds.empty()) return true;
    return transfer.baseline ? *transfer.baseline != transfer.data : !root.Part<History>().last_writer;
  }

  void AddSnapshot(const TracedCall& call, const Step& step, const Transfer& transfer) {
    const ObjectPtr& memory = model_.objects().Find(transfer.object);
    if (transfer.purpose != Purpose::kSnapshot || As<Memory>(memory) == nullptr) return;
    AddTransfer(Piece::Kind::kUpload, call, step, transfer, memory, WholePlace(*As<Memory>(memory))).computes = true;
  }

  void AddWork(const TracedCall& call, const Step& step, const Effects& effects) {
    const Transfer* upload = FindTransfer(call, Purpose::kUpload, 0);
    const Transfer* download = FindTransfer(call, Purpose::kDownload, 0);
    const Value& unmapped = UnmappedPointer(call);
    if ((effects.kind == EffectKind::kFree || unmapped.object) && !is_target_) {
      const std::optional<HostAccess>& access = effects.upload;
      if (access && upload) AddTransfer(Piece::Kind::kUpload, call, step, *upload, access->memory, access->place);
      return;
    }
    Piece& piece = AddRecorded(call, step);
    std::vector<ObjectPtr> reached;
    piece.touches = TouchesOf(call, step, effects, model_.objects(), is_target_, reached);
    for (const ObjectPtr& object : reached) Need(piece, object);
    for (const Transfer& transfer : call.transfers) {
      if (transfer.purpose == Purpose::kSnapshot ? is_target_ : transfer.slot == 0) NeedSourcesOf(piece, transfer);
    }
    if (Memory* memory = upload != nullptr ? As<Memory>(step.Find(upload->object)) : nullptr) {
      NotePointers(*memory, *upload);
    }
    piece.computes |= effects.kind == EffectKind::kLaunch || !effects.unknown.empty();
    NeedSettings(piece, step.Named(call, Param::kKernel));
    if (const ObjectPtr& memory = step.Find(unmapped.object)) {
      const auto map = memory->Part<History>().maps.find(unmapped.number);
      if (map != memory->Part<History>().maps.end()) piece.needs.push_back(map->second);
    }
    if (effects.kind == EffectKind::kMap) return AddMap(call, step, effects, download);
    if (download != nullptr) pieces_.downloads[{call.number, 0}] = newest();
    piece.checks = IsStored(download);
  }

  // The map itself is only kept for the sake of an unmap. As a check, a read stands for it.
  void AddMap(const TracedCall& call, const Step& step, const Effects& effects, const Transfer* download) {
    const Value& pointer = MappedPointer(call);
    if (const ObjectPtr& memory = step.Find(pointer.object)) memory->Part<History>().maps[pointer.number] = newest();
    if (!effects.download || download == nullptr) return;
    AddTransfer(Piece::Kind::kDownload, call, step, *download, effects.download->memory, effects.download->place)
        .checks = IsStored(download) && !effects.discards;
  }

  // Fine-grained SVM is stored when the program learns that commands are complete, and shows the work of them all.
  void AddSharedCheck(const LateData& late) {
    const auto found = pieces_.downloads.find({late.call, late.transfer.slot});
    if (late.transfer.purpose != Purpose::kDownload || late.transfer.slot == 0 || !IsStored(&late.transfer) ||
        found == pieces_.downloads.end()) {
      return;
    }
    Piece check = pieces_.all[found->second];
    Memory& root = As<Memory>(check.memory)->root();
    const CommandPtr& writer = root.Part<History>().last_writer;
    check.checks = (root.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0 && writer && writer->complete();
    pieces_.all.push_back(std::move(check));
    Schedule(newest(), newest() + 1);
  }

  const TraceReader& trace_;
  const uint64_t target_;
  Model model_;
  Pieces pieces_;
  std::map<size_t, Gated> gated_;  // By how many calls came up to theirs.
  std::map<CommandPtr, std::vector<size_t>> held_by_;
  std::unordered_set<uint64_t> numbers_;
  uint64_t last_call_ = 0;
  bool found_ = false;
  bool is_target_ = false;  // The call in hand is.
};

}  // namespace

Pieces FindPieces(const TraceReader& trace, size_t process, LateTransfers& late, uint64_t target) {
  PieceFinder finder(trace, target);
  RecordStream records = trace.Records(process);
  while (std::optional<Record> record = records.Next()) {
    if (auto* call = std::get_if<TracedCall>(&record->body)) late.Settle(*call);
    finder.Add(*record);
  }
  return finder.Finish();
}

}  // namespace cltape::extract
