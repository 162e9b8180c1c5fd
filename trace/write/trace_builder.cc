#include "trace/write/trace_builder.h"

#include <algorithm>
#include <bit>
#include <map>
#include <type_traits>
#include <unordered_set>
#include <utility>

#include "base/os/signals.h"
#include "base/text/text.h"
#include "trace/file/append.h"
#include "trace/file/cursor.h"
#include "trace/file/destination.h"
#include "trace/format/compression.h"
#include "trace/format/decode.h"
#include "trace/format/encode.h"
#include "trace/write/trace_writer.h"

namespace cltape {

class TraceBuilder::Impl {
 public:
  Impl(const std::string& path, const TraceHeader& header, uint64_t run, const Readers& limit)
      : destination_(path),
        draft_(destination_.path, path, limit),
        append_(draft_.file(), trace::FileHeader{.run = run != 0 ? run : NewRunId()}),
        no_data_(header.no_data) {
    CheckWritable(path);
    append_.Add(MakeBlock(Kind::kHeader, {}, trace::Encode(header)));
  }

  void BeginProcess(const ProcessInfo& process) {
    EndProcess();
    process_ = append_.AddProcess(trace::Encode(process));
  }

  void AddDevice(const DeviceInfo& device) { devices_.push_back(trace::Encode(device)); }

  void Add(const Record& record) {
    ReturnBefore(record.tick);
    const uint32_t thread = std::max(record.thread, 1U);
    if (const auto* call = std::get_if<TracedCall>(&record.body)) {
      AddEntry(thread, *call);
      if (!call->returned) return;
      if (call->result_tick <= record.tick + 1) return AddResult(thread, *call);
      running_.emplace(call->result_tick, std::pair(thread, *call));
      return;
    }
    if (const auto* late = std::get_if<LateData>(&record.body)) RequireChunks(late->transfer);
    exited_ |= std::holds_alternative<Exit>(record.body);
    Write(StreamOf(thread), record.body);
  }

  void AddEntry(uint32_t thread, const TracedCall& call) {
    Stream& stream = StreamOf(thread);
    if (call.number == 0) throw Error("a call has the number 0");
    if (++stream.depth > trace::kMaxCallDepth) {
      throw Error(Format("calls are nested more than {} deep", trace::kMaxCallDepth));
    }
    Write(stream, trace::EntryOf{call});
  }

  void AddResult(uint32_t thread, const TracedCall& call) {
    Stream& stream = StreamOf(thread);
    if (stream.depth == 0) throw Error("a result belongs to no call");
    --stream.depth;
    for (const Transfer& transfer : call.transfers) RequireChunks(transfer);
    Write(stream, trace::ResultOf{call});
  }

  bool Needs(const Digest& digest) const { return !no_data_ && !chunks_.contains(digest); }

  void StoreChunk(const Digest& digest, std::string_view bytes) {
    if (bytes.size() > kChunkSize) throw Error(Format("a chunk is larger than {}", ByteSize(kChunkSize)));
    if (!Needs(digest)) return;
    append_.Add(compressor_.Pack(Kind::kChunk, std::bit_cast<trace::Owner>(digest), bytes));
    chunks_.insert(digest);
  }

  void Finish(const std::optional<Ending>& ending) {
    EndProcess();
    for (const std::string& device : devices_) append_.Add(compressor_.Pack(Kind::kDevice, {}, device));
    if (ending) {
      const std::string payload = trace::Encode(*ending);
      const uint32_t processes = append_.header().processes;
      trace::DecodeEnding(payload, processes);  // Throws if a reader would.
      append_.Add(compressor_.Pack(Kind::kEnding, {.process = processes}, payload));
    }
    append_.Commit();
    const ProcessLock one_thread;
    const DeferredStop uninterrupted;
    draft_.Stage();
    const trace::Claim claim(destination_, trace::Claim::IfMissing::kCreate);
    trace::RequireReplaceable(claim.file());
    draft_.Install();
  }

 private:
  using Kind = trace::BlockKind;
  static constexpr size_t kBlockSize = size_t{64} << 10;

  struct Stream {
    trace::Owner owner;
    trace::StreamEncoder encoder;
    std::string records;
    uint32_t depth = 0;
  };

  Stream& StreamOf(uint32_t thread) {
    if (!process_) throw Error("a record belongs to no process");
    if (thread == 0) throw Error("a record belongs to no thread");
    const auto [place, added] = streams_.try_emplace(thread);
    if (added) {
      place->second.owner = {.process = *process_, .stream = static_cast<uint32_t>(streams_.size() - 1)};
      place->second.encoder.StartThread(thread);
    }
    return place->second;
  }

  void RequireChunks(const Transfer& transfer) const {
    const auto lacks = [&](const Data& data) {
      return std::ranges::any_of(data.chunks, [&](const Digest& digest) { return Needs(digest); });
    };
    if (lacks(transfer.data) || (transfer.baseline && lacks(*transfer.baseline))) {
      throw Error("a record names a chunk that the trace lacks");
    }
  }

  template <typename Body>
  static void CheckAsAReaderWould(std::string_view bytes, const Body& body) {
    trace::Outline outline;
    TakeRecord(bytes, outline);
    Record record;
    auto& call = std::get<TracedCall>(record.body);
    if constexpr (std::is_same_v<Body, trace::EntryOf>) {
      trace::DecodeEntry(outline.body, call);
    } else if constexpr (std::is_same_v<Body, trace::ResultOf>) {
      call.function = body.call.function;
      trace::DecodeResult(outline.body, call);
    } else {
      DecodeBody(outline, record);
    }
  }

  template <typename Body>
  void Write(Stream& stream, const Body& body) {
    const std::string_view bytes = stream.encoder.Encode(++tick_, body);
    CheckAsAReaderWould(bytes, body);
    if (stream.records.size() + bytes.size() > kBlockSize) Seal(stream);
    stream.records += bytes;
  }

  void Seal(Stream& stream) {
    if (stream.records.empty()) return;
    append_.Add(compressor_.Pack(Kind::kRecords, stream.owner, stream.records));
    ++stream.owner.sequence;
    stream.records.clear();
  }

  void ReturnBefore(uint64_t tick) {
    while (!running_.empty() && running_.begin()->first < tick) {
      const auto node = running_.extract(running_.begin());
      AddResult(node.mapped().first, node.mapped().second);
    }
  }

  void EndProcess() {
    if (!process_) return;
    ReturnBefore(UINT64_MAX);
    for (auto& [thread, stream] : streams_) Seal(stream);
    if (exited_) append_.Add(MakeBlock(Kind::kExit, {.process = *process_}, {}));
    streams_.clear();
    tick_ = 0;
    exited_ = false;
  }

  const trace::Destination destination_;
  DraftFile draft_;
  trace::Append append_;
  trace::Compressor compressor_;
  const bool no_data_;
  std::unordered_set<Digest> chunks_;
  std::vector<std::string> devices_;

  std::optional<uint32_t> process_;
  std::map<uint32_t, Stream> streams_;                                // By thread.
  std::multimap<uint64_t, std::pair<uint32_t, TracedCall>> running_;  // By result_tick, with their threads.
  uint64_t tick_ = 0;
  bool exited_ = false;
};

TraceBuilder::TraceBuilder(const std::string& path, const TraceHeader& header, uint64_t run, const Readers& limit)
    : impl_(std::make_unique<Impl>(path, header, run, limit)) {}
TraceBuilder::~TraceBuilder() = default;

void TraceBuilder::BeginProcess(const ProcessInfo& process) { impl_->BeginProcess(process); }
void TraceBuilder::Add(const DeviceInfo& device) { impl_->AddDevice(device); }
void TraceBuilder::Add(const Record& record) { impl_->Add(record); }
void TraceBuilder::AddEntry(uint32_t thread, const TracedCall& call) { impl_->AddEntry(thread, call); }
void TraceBuilder::AddResult(uint32_t thread, const TracedCall& call) { impl_->AddResult(thread, call); }
void TraceBuilder::Finish(const std::optional<Ending>& ending) { impl_->Finish(ending); }

Digest TraceBuilder::StoreChunk(std::string_view bytes) {
  const Digest digest = Hash(bytes);
  impl_->StoreChunk(digest, bytes);
  return digest;
}

Data TraceBuilder::Store(std::string_view bytes) {
  return MakeData(bytes, [&](const Digest& digest, std::string_view chunk) { impl_->StoreChunk(digest, chunk); });
}

void TraceBuilder::CopyData(const TraceReader& from, const Data& data) {
  for (const Digest& digest : data.chunks) {
    if (impl_->Needs(digest)) impl_->StoreChunk(digest, from.ReadChunk(digest));
  }
}

void TraceBuilder::CopyData(const TraceReader& from, const Record& record) {
  const auto copy = [&](const Transfer& transfer) {
    CopyData(from, transfer.data);
    if (transfer.baseline) CopyData(from, *transfer.baseline);
  };
  if (const auto* call = std::get_if<TracedCall>(&record.body)) std::ranges::for_each(call->transfers, copy);
  if (const auto* late = std::get_if<LateData>(&record.body)) copy(late->transfer);
}

void CreateTrace(const std::string& path, uint64_t run, const TraceHeader& header) {
  TraceBuilder(path, header, run).Finish(std::nullopt);
}

}  // namespace cltape
