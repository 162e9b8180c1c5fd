// Writes the chosen pieces as calls that run one after another, with no events and no callbacks.
#include "cltape/extract.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "cltape/error.h"
#include "cltape/internal/text.h"
#include "cltape/model.h"
#include "cltape/trace_builder.h"
#include "extract_calls.h"
#include "extract_edits.h"
#include "extract_pieces.h"

namespace cltape::extract {
namespace {

class SliceWriter {
 public:
  SliceWriter(const SettledCalls& settled, const Pieces& pieces) : pieces_(pieces), slice_(Slice(pieces)) {
    for (const size_t id : slice_) {
      const Piece& piece = pieces.all[id];
      if (!piece.obstacle.empty()) throw Error(Format("call {} is needed, but {}", piece.call, piece.obstacle));
      recorded_[piece.call];
      for (const size_t need : piece.needs) {
        if (pieces.all[need].kind == Piece::Kind::kDownload || pieces.all[need].checks) feeders_.insert(need);
      }
      for (const uint64_t setter : piece.settings) recorded_[setter];
    }
    size_t missing = recorded_.size();
    settled.ForEach([&](Record& record) {
      auto* call = std::get_if<TracedCall>(&record.body);
      const auto place = call != nullptr ? recorded_.find(call->number) : recorded_.end();
      if (place == recorded_.end()) return true;
      if (place->second.number != 0) throw Error(Format("two calls have the number {}", call->number));
      place->second = std::move(*call);
      return --missing > 0;
    });
  }

  std::vector<TracedCall> Calls(Extraction& extraction) {
    const auto writes = [](const Touch& touch) { return touch.writes; };
    extraction.unchecked = !pieces_.snapshotted && std::ranges::any_of(pieces_.all[pieces_.target].touches, writes);
    for (size_t i = 0; i < slice_.size(); ++i) {
      const Piece& piece = pieces_.all[slice_[i]];
      if (piece.kind == Piece::Kind::kContents) continue;
      const bool is_target = slice_[i] == pieces_.target;
      const bool with_contents = i + 1 < slice_.size() && pieces_.all[slice_[i + 1]].kind == Piece::Kind::kContents;
      if (piece.queue && running_ != nullptr && (running_->queue != piece.queue || running_->out_of_order)) Finish();
      SetArguments(piece);
      const bool made_up = piece.kind == Piece::Kind::kUpload || piece.kind == Piece::Kind::kDownload;
      TracedCall call = made_up ? Moved(piece) : Recorded(piece, is_target, with_contents);
      const bool checks = piece.checks && extraction.call != 0;
      for (Transfer& transfer : call.transfers) Renumber(transfer.feeds);
      if (feeders_.contains(slice_[i])) LeavePending(call);
      if (piece.queue) running_ = IsBlocking(call) || !call.succeeded() ? nullptr : &piece;
      numbers_[slice_[i]] = Add(std::move(call));
      if (is_target) extraction.call = calls_.size();
      if (checks) extraction.unchecked = false;
      if (!calls_.back().returned) break;
    }
    if (running_ != nullptr) Finish();
    return std::move(calls_);
  }

  const std::vector<LateData>& late() const { return late_; }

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
  uint64_t Add(TracedCall call) {
    call.number = calls_.size() + 1;
    call.entry_time = call.result_time = std::nullopt;
    call.result_tick = 0;
    return calls_.emplace_back(std::move(call)).number;
  }

  void Finish() {
    Add(MadeUp(Function::kFinish, {{Param::kCommandQueue, Value::Object(running_->queue)}}));
    running_ = nullptr;
  }

  // A clone has the arguments that were set on its original.
  void SetArguments(const Piece& launch) {
    const Value& kernel = recorded_.at(launch.call)[Param::kKernel];
    for (const uint64_t number : launch.settings) {
      TracedCall setter = recorded_.at(number);
      SetArgument(setter, Param::kKernel, kernel);
      const bool exec_info = setter.info().Has(Role::kExecInfo);
      size_t& current =
          set_[{kernel.object, exec_info, setter[exec_info ? Param::kParamName : Param::kArgIndex].number}];
      if (current == 0 || calls_[current - 1].arguments != setter.arguments) current = Add(std::move(setter));
    }
  }

  TracedCall Recorded(const Piece& piece, bool is_target, bool with_contents) const {
    TracedCall call = recorded_.at(piece.call);
    DropEventsAndCallback(call);
    if (call.succeeded() && IsMemory(call.info().result_kind)) DetachFromHost(call, with_contents);
    if (call[Param::kPtr].object && FindTransfer(call, Purpose::kUpload, 0) != nullptr) {
      SetArgument(call, Param::kPtr, HostPointer());
    }
    std::erase_if(call.transfers, [&](const Transfer& transfer) {
      if (transfer.purpose == Purpose::kSnapshot) return !is_target || !IsStored(&transfer);
      return (transfer.purpose == Purpose::kUpload || transfer.purpose == Purpose::kDownload) && transfer.slot != 0;
    });
    if (call.function == Function::kEnqueueWaitForEvents) {
      return MadeUp(Function::kEnqueueBarrier, {{Param::kCommandQueue, call[Param::kCommandQueue]}});
    }
    return call;
  }

  TracedCall Moved(const Piece& piece) const {
    Transfer transfer = *FindTransfer(recorded_.at(piece.call), piece.purpose, piece.slot);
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
    TracedCall call = MadeUpTransfer(piece);
    call.transfers = {std::move(transfer)};
    return call;
  }

  // A feed names a download whose bytes come later.
  void LeavePending(TracedCall& call) {
    SetArgument(call, Role::kBlocking, Value::Number(0));
    for (Transfer& transfer : call.transfers) {
      late_.push_back({calls_.size() + 1, transfer});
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

  const Pieces& pieces_;
  const std::vector<size_t> slice_;
  std::unordered_map<uint64_t, TracedCall> recorded_;
  std::unordered_set<size_t> feeders_;  // Downloads whose bytes are uploaded again.
  std::vector<TracedCall> calls_;
  std::vector<LateData> late_;
  std::unordered_map<size_t, uint64_t> numbers_;                  // Of pieces, in the new trace.
  std::map<std::tuple<ObjectName, bool, uint64_t>, size_t> set_;  // The new call that last set each argument.
  const Piece* running_ = nullptr;                                // The last command, unless it was waited for.
};

}  // namespace
}  // namespace cltape::extract

namespace cltape {

Extraction Extract(const TraceReader& trace, size_t process, uint64_t call, const std::string& path) {
  if (trace.header().no_data) {
    throw Error(Format("{} was recorded with --no-data, so it has no inputs to extract", trace.path()));
  }
  const extract::SettledCalls settled(trace, process);
  const extract::Pieces pieces = extract::FindPieces(settled, call);
  Extraction extraction{.description = pieces.description};
  extract::SliceWriter writer(settled, pieces);
  std::vector<TracedCall> calls = writer.Calls(extraction);
  extraction.calls = calls.size();
  extraction.launches = std::ranges::count_if(calls, IsLaunch, &TracedCall::function);

  TraceHeader header = trace.header();
  header.timing = false;
  TraceBuilder out(path, header);
  out.BeginProcess(trace.processes()[process]);
  for (const DeviceInfo& device : trace.devices()) out.Add(device);
  Checkpoint checkpoint = pieces.before;
  checkpoint.calls = extraction.call - 1;
  out.Add(Record{.body = checkpoint});
  const auto add = [&](const Record& record) {
    out.CopyData(trace, record);
    out.Add(record);
  };
  for (TracedCall& one : calls) {
    if (one.number == extraction.call) {
      out.Add(Record{.body = Note{.text = Format("extracted: call {} was call {}", one.number, call)}});
    }
    add({.body = std::move(one)});
  }
  for (const LateData& late : writer.late()) add({.body = late});
  out.Add(Record{.body = Exit{}});
  out.Finish(writer.EndingOf(trace.ending().value_or(Ending{}), process));
  return extraction;
}

}  // namespace cltape
