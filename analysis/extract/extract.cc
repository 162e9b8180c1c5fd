// Writes the chosen pieces as calls that run one after another, with no events and no callbacks.
#include "analysis/extract/extract.h"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "analysis/extract/extract_pieces.h"
#include "analysis/walk/printed_text.h"
#include "analysis/walk/transfers.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "model/effects/imports.h"
#include "model/effects/made_up_calls.h"
#include "model/effects/rules.h"
#include "model/state/model.h"
#include "trace/write/trace_builder.h"

namespace cltape::extract {
namespace {

// The new object gets its own copy of the host's bytes or none, and the host may read and write it.
void DetachFromHost(TracedCall& call, bool with_contents) {
  Unimport(call);
  cl_mem_flags flags = call[Param::kFlags].number;
  const bool in_svm = (flags & CL_MEM_USE_HOST_PTR) != 0 && call[Param::kHostPtr].type == Value::Type::kAddress;
  flags &= ~cl_mem_flags{CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY};
  if (!in_svm && !call[Param::kHostPtr].null()) {
    flags &= ~cl_mem_flags{CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR};
    if (with_contents) flags |= CL_MEM_COPY_HOST_PTR;
    SetArgument(call, Param::kHostPtr, with_contents ? HostPointer() : Value{});
    // Pitches describe the host_ptr, and must be 0 without one.
    if (Value desc = call[Role::kImageDesc]; !with_contents && desc.items.size() > kDescSlicePitch) {
      desc.items[kDescRowPitch] = desc.items[kDescSlicePitch] = Value::Number(0);
      SetArgument(call, Role::kImageDesc, desc);
    } else if (!with_contents) {
      SetArgument(call, Param::kImageRowPitch, Value::Number(0));
      SetArgument(call, Param::kImageSlicePitch, Value::Number(0));
    }
  }
  SetArgument(call, Param::kFlags, Value::Number(flags));
  if (!with_contents) call.transfers.clear();
}

// A transfer also becomes blocking.
void DropEventsAndCallback(TracedCall& call) {
  SetArgument(call, Param::kNumEvents, Value::Number(0));
  SetArgument(call, Param::kEventList, {});
  SetArgument(call, Role::kNewEvent, {});
  if (call.info().Has(Role::kNewEvent) && !call.outputs.empty())
    call.outputs[call.info().Position(Role::kNewEvent)] = {};
  SetArgument(call, Role::kBlocking, Value::Number(1));
  if (call.info().category == Category::kSetting) return;  // It would be invalid without its callback.
  SetArgument(call, Role::kCallback, {});
  SetArgument(call, Role::kUserData, {});
}

class SliceWriter {
 public:
  using Sink = std::function<void(const Record&)>;

  SliceWriter(const TraceReader& trace, size_t process, LateTransfers& late, const Pieces& pieces,
              const std::vector<size_t>& slice, Sink sink)
      : trace_(trace),
        records_(trace.Records(process)),
        recorded_late_(late),
        pieces_(pieces),
        slice_(slice),
        sink_(std::move(sink)) {
    for (const size_t id : slice_) {
      const Piece& piece = pieces.all[id];
      if (!piece.obstacle.empty()) throw Error(Format("call {} is needed, but {}", piece.call, piece.obstacle));
      if (piece.kind != Piece::Kind::kContents) ++uses_[piece.call];
      for (const uint64_t setter : piece.settings) ++uses_[setter];
      for (const size_t need : piece.needs) {
        if (pieces.all[need].kind == Piece::Kind::kDownload || pieces.all[need].checks) feeders_.insert(need);
      }
    }
  }

  Extraction Write() {
    const auto writes = [](const Touch& touch) { return touch.writes; };
    made_.description = pieces_.description;
    made_.unchecked = !pieces_.snapshotted && std::ranges::any_of(pieces_.all[pieces_.target].touches, writes);
    for (size_t i = 0; i < slice_.size() && !crashed_; ++i) {
      const bool with_contents = i + 1 < slice_.size() && pieces_.all[slice_[i + 1]].kind == Piece::Kind::kContents;
      if (pieces_.all[slice_[i]].kind != Piece::Kind::kContents) WritePiece(slice_[i], with_contents);
    }
    if (running_ != nullptr) Finish();
    for (const LateData& late : late_) sink_({.body = late});
    return made_;
  }

  // What its launches printed; nothing, unless all of that can be told from the text of the others.
  std::vector<Transfer> OwnText(const PrintedText& text) const {
    std::unordered_set<uint64_t> calls;
    for (const auto& [id, number] : numbers_) {
      if (pieces_.all[id].kind == Piece::Kind::kCall) calls.insert(pieces_.all[id].call);
    }
    std::vector<size_t> kept_before = {0};
    for (const uint64_t launch : text.launches) kept_before.push_back(kept_before.back() + calls.count(launch));
    std::vector<Transfer> own;
    for (const PrintedText::Piece& piece : text.pieces) {
      const size_t kept = kept_before[piece.end_launch] - kept_before[piece.first_launch];
      if (kept == 0) continue;
      if (kept != piece.end_launch - piece.first_launch || !text.all_ended) return {};
      own.push_back(piece.transfer);
    }
    return own;
  }

  // Which bytes of the results differed between two runs of the program.
  Ending EndingOf(const Ending& recorded, size_t process) const {
    Ending ending;
    for (Unchecked unchecked : recorded.unchecked) {
      const auto download = pieces_.downloads.find({unchecked.call, unchecked.slot});
      const bool downloads = unchecked.purpose == Purpose::kDownload && download != pieces_.downloads.end();
      const auto number = numbers_.find(downloads ? download->second : pieces_.target);
      if (unchecked.process != process || number == numbers_.end() ||
          (!downloads && unchecked.call != pieces_.all[pieces_.target].call)) {
        continue;
      }
      unchecked.process = 0;
      unchecked.call = number->second;
      if (downloads) unchecked.slot = 0;
      ending.unchecked.push_back(std::move(unchecked));
    }
    return ending;
  }

 private:
  // Calls are needed in about their order, so each is held only until its last use.
  TracedCall TakeRecorded(uint64_t number) {
    while (!held_.contains(number)) {
      std::optional<Record> record = records_.Next();
      if (!record) throw FileError(trace_.path() + " changed while it was read");
      auto* call = std::get_if<TracedCall>(&record->body);
      if (call == nullptr || !uses_.contains(call->number)) continue;
      recorded_late_.Settle(*call);
      held_.emplace(call->number, *call);
    }
    return --uses_[number] > 0 ? held_.at(number) : std::move(held_.extract(number).mapped());
  }

  void WritePiece(size_t id, bool with_contents) {
    const Piece& piece = pieces_.all[id];
    const bool is_target = id == pieces_.target;
    if (piece.queue && running_ != nullptr && (running_->queue != piece.queue || running_->out_of_order)) Finish();
    TracedCall call = TakeRecorded(piece.call);
    // Most command buffers can't be enqueued or changed while they are pending.
    if (running_ != nullptr && call.info().Has(Param::kCommandBuffer)) Finish();
    SetArguments(call[Param::kKernel], piece.settings);
    const bool made_up = piece.kind == Piece::Kind::kUpload || piece.kind == Piece::Kind::kDownload;
    call = made_up ? Moved(piece, call) : Recorded(std::move(call), is_target, with_contents);
    bool overwritten = false;
    for (Transfer& transfer : call.transfers) {
      if (transfer.purpose != Purpose::kDownload) {
        Renumber(transfer.feeds);
        continue;
      }
      // The bytes stay marked, but the read that overwrote them need not be in the extract.
      for (Feed& feed : transfer.feeds) feed = {feed.range};
      overwritten |= !transfer.feeds.empty();
    }
    if (feeders_.contains(id)) LeavePending(call);
    if (piece.queue) running_ = IsBlocking(call) || !call.succeeded() ? nullptr : &piece;
    if (piece.checks && !overwritten && made_.call != 0) made_.unchecked = false;
    if (is_target) {
      made_.call = made_.calls + 1;
      made_.failed = call.returned && !call.succeeded();
      sink_({.body = Note{.text = Format("extracted: call {} was call {}", made_.call, piece.call)}});
    }
    crashed_ = !call.returned;
    Add(std::move(call));
    numbers_[id] = made_.calls;
  }

  void Add(TracedCall call) {
    call.number = ++made_.calls;
    call.entry_time = call.result_time = std::nullopt;
    call.result_tick = 0;
    if (IsLaunch(call.function)) ++made_.launches;
    sink_({.body = std::move(call)});
  }

  void Finish() {
    Add({MadeUpCall(Function::kFinish, {{Param::kCommandQueue, Value::Object(running_->queue)}})});
    running_ = nullptr;
  }

  // A clone has the arguments that were set on its original.
  void SetArguments(const Value& kernel, const std::vector<uint64_t>& setters) {
    for (const uint64_t number : setters) {
      TracedCall setter = TakeRecorded(number);
      SetArgument(setter, Param::kKernel, kernel);
      const bool exec_info = setter.info().Has(Role::kExecInfo);
      auto& current = set_[{kernel.object, exec_info, setter[exec_info ? Param::kParamName : Param::kArgIndex].number}];
      if (std::exchange(current, setter.arguments) != setter.arguments) Add(std::move(setter));
    }
  }

  static TracedCall Recorded(TracedCall call, bool is_target, bool with_contents) {
    DropEventsAndCallback(call);
    if (call.succeeded() && IsMemory(call.info().result_kind) && call.info().Has(Param::kFlags))
      DetachFromHost(call, with_contents);
    // A write from SVM brings its recorded bytes.
    const EffectRule& rule = RuleOf(call.function);
    if (rule.kind == EffectKind::kCopy && FindTransfer(call, Purpose::kUpload, 0) != nullptr &&
        rule.from.where == Operand::Where::kHost) {
      SetArgument(call, *rule.from.base, HostPointer());
    }
    std::erase_if(call.transfers, [&](const Transfer& transfer) {
      if (transfer.purpose == Purpose::kSnapshot) return !is_target || !IsStored(&transfer);
      return (transfer.purpose == Purpose::kUpload || transfer.purpose == Purpose::kDownload) && transfer.slot != 0;
    });
    if (call.function == Function::kEnqueueWaitForEvents) {
      return {MadeUpCall(Function::kEnqueueBarrier, {{Param::kCommandQueue, call[Param::kCommandQueue]}})};
    }
    return call;
  }

  TracedCall Moved(const Piece& piece, const TracedCall& recorded) const {
    Transfer transfer = *FindTransfer(recorded, piece.purpose, piece.slot);
    const bool before_target = piece.purpose == Purpose::kSnapshot && piece.call == pieces_.all[pieces_.target].call;
    if (before_target && transfer.baseline) {
      transfer.data = *transfer.baseline;
      transfer.relocations = transfer.baseline_relocations;
    }
    if (IsStored(&transfer) && transfer.data.size != piece.place.size()) {
      throw Error(Format("call {} has {} for {}, which takes {}", piece.call, ByteSize(transfer.data.size),
                         ToString(piece.memory->name), ByteSize(piece.place.size())));
    }
    transfer.purpose = piece.kind == Piece::Kind::kUpload ? Purpose::kUpload : Purpose::kDownload;
    transfer.slot = 0;
    transfer.baseline.reset();
    transfer.baseline_relocations.clear();
    TracedCall call{
        MadeUpTransfer(piece.queue, *As<Memory>(piece.memory), piece.place, piece.kind == Piece::Kind::kUpload)};
    call.transfers = {std::move(transfer)};
    return call;
  }

  // A feed names a download whose bytes come later.
  void LeavePending(TracedCall& call) {
    SetArgument(call, Role::kBlocking, Value::Number(0));
    for (Transfer& transfer : call.transfers) {
      late_.push_back({made_.calls + 1, transfer});
      transfer = {.purpose = transfer.purpose, .state = Transfer::State::kPending, .object = transfer.object};
    }
  }

  void Renumber(std::vector<Feed>& feeds) const {
    for (Feed& feed : feeds) {
      const auto download = pieces_.downloads.find({feed.call, feed.slot});
      if (download == pieces_.downloads.end() || !numbers_.contains(download->second)) {
        throw Error(Format("an upload takes bytes from call {}, which does not download them before it", feed.call));
      }
      feed.call = numbers_.at(download->second);
      feed.slot = 0;
    }
  }

  const TraceReader& trace_;
  RecordStream records_;
  LateTransfers& recorded_late_;
  const Pieces& pieces_;
  const std::vector<size_t>& slice_;
  const Sink sink_;
  std::unordered_map<uint64_t, size_t> uses_;  // Of each recorded call, those still to come.
  std::unordered_map<uint64_t, TracedCall> held_;
  Extraction made_;
  std::unordered_set<size_t> feeders_;  // Downloads whose bytes are uploaded again.
  std::vector<LateData> late_;
  std::unordered_map<size_t, uint64_t> numbers_;                              // Of pieces, in the new trace.
  std::map<std::tuple<ObjectName, bool, uint64_t>, std::vector<Value>> set_;  // The last setting of each argument.
  const Piece* running_ = nullptr;  // The last command, unless it was waited for.
  bool crashed_ = false;            // The last call never returned, so none can follow.
};

}  // namespace
}  // namespace cltape::extract

namespace cltape {

Extraction Extract(const TraceReader& trace, size_t process, uint64_t call, const std::string& path) {
  if (trace.header().no_data) {
    throw Error(Format("{} was recorded with --no-data, so it has no inputs to extract", trace.path()));
  }
  LateTransfers late(trace, process);
  const extract::Pieces pieces = extract::FindPieces(trace, process, late, call);
  const std::vector<size_t> slice = extract::Slice(pieces);
  // The checkpoint comes first, and says how many calls restore it.
  Extraction extraction = extract::SliceWriter(trace, process, late, pieces, slice, [](const Record&) {}).Write();

  TraceHeader header = trace.header();
  header.timing = false;
  TraceBuilder out(path, header, 0, Readers::Of(trace.path()));
  out.BeginProcess(trace.processes()[process]);
  for (const DeviceInfo& device : trace.devices()) out.Add(device);
  Checkpoint checkpoint = pieces.before;
  checkpoint.calls = extraction.call - 1;
  out.Add(Record{.body = checkpoint});
  const auto add = [&](const Record& record) {
    out.CopyData(trace, record);
    out.Add(record);
  };
  extract::SliceWriter writer(trace, process, late, pieces, slice, add);
  writer.Write();
  if (pieces.printed) {
    for (Transfer& text : writer.OwnText(ReadPrintedText(trace, process)))
      add({.body = LateData{extraction.calls, std::move(text)}});
  }
  out.Add(Record{.body = Exit{}});
  out.Finish(writer.EndingOf(trace.ending().value_or(Ending{}), process));
  return extraction;
}

}  // namespace cltape
