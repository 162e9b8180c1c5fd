#include "trace/write/trace_writer.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <deque>
#include <mutex>
#include <thread>
#include <unordered_set>
#include <utility>

#include "base/os/forks.h"
#include "base/os/threads.h"
#include "base/text/text.h"
#include "trace/file/finish.h"
#include "trace/file/trace_file.h"
#include "trace/format/encode.h"
#include "trace/format/no_data.h"

namespace cltape {
namespace {

using trace::BlockKind;

// Written by one thread at a time. When that has ended, the next new thread takes it over.
struct alignas(64) Stream {
  std::atomic<bool> busy = false;
  trace::Journal journal;
  trace::StreamEncoder encoder;
  uint32_t number = 0;
  uint64_t tid = 0;
  uint64_t thread_id = 0;
};

// It has no destructor, because exit handlers make calls after those have run.
struct ThreadState {
  uint64_t id = 0;  // Unlike the kernel's ids, never reused.
  uint64_t writer_id = 0;
  Stream* stream = nullptr;  // In that writer.
  bool writing = false;      // Seen by a signal handler that calls exit(), and by the exit handlers after it.
};
thread_local constinit ThreadState this_thread;

uint64_t NewId() {
  static constinit std::atomic<uint64_t> last = 0;
  return ++last;
}

bool IsFree(const Stream& stream) {
  return stream.tid == 0 || stream.tid == SystemThreadId() || ThreadHasEnded(stream.tid);
}

uint64_t CheckedLimit(uint64_t max_size) {
  if (max_size < kSmallestMaxSize) throw Error(Format("a trace needs at least {}", ByteSize(kSmallestMaxSize)));
  return max_size;
}

TraceHeader WithKeyId(TraceHeader header, const std::optional<HashKey>& key) {
  if (key) header.key_id = key->id();
  return header;
}

class Busy {
 public:
  explicit Busy(Stream& stream) : flag_(stream.busy) { flag_.store(true, std::memory_order_relaxed); }
  ~Busy() { flag_.store(false, std::memory_order_release); }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;

 private:
  std::atomic<bool>& flag_;
};

}  // namespace

class TraceWriter::Impl {
 public:
  Impl(const std::string& path, uint64_t run, const TraceHeader& header, const ProcessInfo& process,
       FailureHandler on_failure, uint64_t max_size)
      : key_(header.no_data ? std::optional(HashKey::ForRecording()) : std::nullopt),
        streams_(1),
        file_(path, run, WithKeyId(header, key_), process, CheckedLimit(max_size), streams_[0].journal),
        on_failure_(std::move(on_failure)) {
    if (file_.full_from_start()) Fail(trace::SizeLimitReached());
  }

  // `Half` is EntryOf or ResultOf.
  template <typename Half>
  void WriteHalf(const TracedCall& call) {
    if (!key_) [[likely]]
      return Write(Half{call});
    TracedCall bare = call;
    LeaveOutData(bare, key_);
    Write(Half{bare});
  }

  template <typename Body>
  void Write(const Body& body) {
    Attempt([&](ThreadState& thread) {
      Stream* stream = thread.writer_id == id_ ? thread.stream : FindStream(thread);
      if (stream == nullptr) return;
      // Either Close() sees this flag, or the tick shows that it has begun.
      const Busy busy(*stream);
      const uint64_t tick = ticks_.fetch_add(1, std::memory_order_acq_rel) + 1;
      if ((tick & kStopped) != 0) return;
      Add(*stream, stream->encoder.Encode(tick, body));
    });
  }

  void WriteExitMark() {
    Attempt([&](ThreadState&) {
      if (!stopped()) Add(BlockKind::kExit, {.process = file_.process()}, {});
    });
  }

  void WriteDevice(const DeviceInfo& device) {
    Attempt([&](ThreadState&) {
      const std::string payload = trace::Encode(device);
      AddOnce(Hash(payload), devices_, BlockKind::kDevice, {.process = file_.process()}, payload);
    });
  }

  void StoreChunk(const Digest& digest, std::string_view bytes) {
    if (key_) return;
    Attempt([&](ThreadState&) {
      if (bytes.size() > kChunkSize) throw std::length_error(Format("a chunk is larger than {}", ByteSize(kChunkSize)));
      AddOnce(digest, chunks_, BlockKind::kChunk, std::bit_cast<trace::Owner>(digest), bytes);
    });
  }

  const std::optional<HashKey>& key() const { return key_; }
  bool failed() const { return failed_.load(); }
  bool full() const { return full_.load(); }

  // False in the child of a fork(), and under a signal handler that has interrupted a write: the state may
  // be half changed and its locks held.
  bool Usable() const { return !this_thread.writing && forks_ == ForkDepth(); }

  // Returns the message of the failure, if there was one.
  std::string Close() {
    ticks_.fetch_or(kStopped, std::memory_order_acq_rel);
    const std::lock_guard guard(streams_mutex_);
    if (!std::exchange(closed_, true)) {
      for (Stream& stream : streams_) {
        while (stream.busy.load(std::memory_order_acquire)) std::this_thread::yield();
        stream.journal = {};
      }
      file_.Close();
      TakeBackRoom();
    }
    const std::lock_guard failure_guard(mutex_);
    return failure_;
  }

 private:
  static constexpr uint64_t kStopped = uint64_t{1} << 63;

  bool stopped() const { return (ticks_.load(std::memory_order_acquire) & kStopped) != 0; }

  template <typename Work>
  void Attempt(Work work) {
    if (!Usable()) [[unlikely]]
      return;
    ThreadState& thread = this_thread;
    const int saved_errno = errno;
    thread.writing = true;
    try {
      work(thread);
    } catch (const std::exception& error) {
      Fail(error);
    }
    thread.writing = false;
    errno = saved_errno;
  }

  Stream* FindStream(ThreadState& thread) {
    if (stopped()) return nullptr;
    const bool is_new = thread.id == 0;
    if (is_new) thread.id = NewId();
    const std::lock_guard guard(streams_mutex_);
    if (closed_) return nullptr;
    const auto own = is_new ? streams_.end() : std::ranges::find(streams_, thread.id, &Stream::thread_id);
    thread.stream = own != streams_.end() ? &*own : &TakeStream(thread.id);
    thread.writer_id = id_;
    return thread.stream;
  }

  Stream& TakeStream(uint64_t thread_id) {
    // Each look is a system call, so a new thread looks at only a few streams, and the next goes on from there.
    constexpr size_t kLooks = 8;
    Stream* free = nullptr;
    for (size_t i = 0; i < std::min(kLooks, streams_.size()) && free == nullptr; ++i) {
      Stream& next = streams_[looks_++ % streams_.size()];
      // The load also orders the last owner's writes before this thread's.
      if (IsFree(next) && !next.busy.load(std::memory_order_acquire)) free = &next;
    }
    Stream& stream = free != nullptr ? *free : NewStream();
    stream.tid = SystemThreadId();
    stream.thread_id = thread_id;
    stream.encoder.StartThread(++threads_);
    return stream;
  }

  Stream& NewStream() {
    const auto number = static_cast<uint32_t>(streams_.size());
    trace::Journal journal = file_.AddJournal(number);
    Stream& stream = streams_.emplace_back();
    stream.number = number;
    stream.journal = std::move(journal);
    return stream;
  }

  void Add(Stream& stream, std::string_view record) {
    if (stream.journal.Add(record)) [[likely]]
      return;
    if (!stream.journal.records().empty()) Seal(stream, stream.journal.records());
    if (stream.journal.Add(record)) return;
    Seal(stream, record);
    stream.encoder.ReleaseMemory();
  }

  void Seal(Stream& stream, std::string_view records) {
    Add(BlockKind::kRecords, {file_.process(), stream.number, stream.journal.sequence()}, records);
    stream.journal.StartNext();
  }

  // A block counts as known only once it is on file, since a record may name it from then on. Two threads
  // can therefore store the same one, as two processes can.
  void AddOnce(const Digest& digest, std::unordered_set<Digest>& known, BlockKind kind, trace::Owner owner,
               std::string_view raw) {
    if (const std::lock_guard guard(mutex_); stopped() || known.contains(digest)) return;
    Add(kind, owner, raw);
    const std::lock_guard guard(mutex_);
    known.insert(digest);
  }

  void Add(BlockKind kind, trace::Owner owner, std::string_view raw) {
    trace::Compressor compressor = TakeCompressor();
    file_.Add(compressor.Pack(kind, owner, raw, /*hurry=*/true));
    const std::lock_guard guard(mutex_);
    if (raw.size() <= kChunkSize) idle_compressors_.push_back(std::move(compressor));
  }

  trace::Compressor TakeCompressor() {
    const std::lock_guard guard(mutex_);
    if (idle_compressors_.empty()) return {};
    trace::Compressor compressor = std::move(idle_compressors_.back());
    idle_compressors_.pop_back();
    return compressor;
  }

  void Fail(const std::exception& error) noexcept {
    ticks_.fetch_or(kStopped, std::memory_order_acq_rel);
    if (failed_.exchange(true)) return;
    full_ = ErrorCode(error) == trace::kSizeLimitReached;
    file_.NoteFailure(ErrorCode(error));
    try {
      if (full_) {
        return Warn(Format("warning: {} has reached --max-size, so the recording stops here; the program goes on",
                           file_.destination().name));
      }
      const bool names_file = dynamic_cast<const FileError*>(&error) != nullptr;
      const std::string message =
          names_file ? error.what() : Format("cannot write {}: {}", file_.destination().name, error.what());
      {
        const std::lock_guard guard(mutex_);
        failure_ = message;
      }
      if (on_failure_) on_failure_(message);
    } catch (const std::exception&) {
      return;  // No memory even for the message. The file's header has the cause.
    }
  }

  static int ErrorCode(const std::exception& error) {
    if (dynamic_cast<const trace::SizeLimitReached*>(&error) != nullptr) return trace::kSizeLimitReached;
    if (const auto* system = dynamic_cast<const SystemError*>(&error)) return system->code();
    if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return ENOMEM;
    return dynamic_cast<const std::length_error*>(&error) != nullptr ? EMSGSIZE : EIO;
  }

  void TakeBackRoom() const noexcept {
    try {
      Compact(trace::Claim(file_.destination(), trace::Claim::IfMissing::kThrow));
    } catch (const std::exception&) {
      return;  // The file has been moved or removed, which is its owner's right.
    }
  }

  const std::optional<HashKey> key_;  // Of a trace without data.
  const uint64_t id_ = NewId();
  const unsigned forks_ = ForkDepth();

  std::mutex streams_mutex_;
  std::deque<Stream> streams_;
  size_t looks_ = 0;
  uint32_t threads_ = 0;
  bool closed_ = false;

  trace::TraceFile file_;
  const FailureHandler on_failure_;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> full_ = false;

  std::mutex mutex_;  // For what follows. Never held across a write.
  std::unordered_set<Digest> chunks_;
  std::unordered_set<Digest> devices_;
  std::vector<trace::Compressor> idle_compressors_;
  std::string failure_;

  alignas(64) std::atomic<uint64_t> ticks_ = 0;  // With kStopped, after a failure or Close().
};

TraceWriter::TraceWriter(const std::string& path, uint64_t run, const TraceHeader& header, const ProcessInfo& process,
                         FailureHandler on_failure, uint64_t max_size)
    : impl_(std::make_unique<Impl>(path, run, header, process, std::move(on_failure), max_size)) {}

TraceWriter::~TraceWriter() {
  if (impl_->Usable()) {
    impl_->Close();
  } else {
    [[maybe_unused]] const Impl* abandoned = impl_.release();
  }
}

void TraceWriter::WriteEntry(const TracedCall& call) { impl_->WriteHalf<trace::EntryOf>(call); }
void TraceWriter::WriteResult(const TracedCall& call) { impl_->WriteHalf<trace::ResultOf>(call); }
void TraceWriter::Write(const DeviceInfo& device) { impl_->WriteDevice(device); }

void TraceWriter::Write(Record::Body body) {
  if (const auto* call = std::get_if<TracedCall>(&body)) {
    WriteEntry(*call);
    return WriteResult(*call);
  }
  if (impl_->key()) LeaveOutData(body, impl_->key());
  impl_->Write(body);
  if (std::holds_alternative<Exit>(body)) impl_->WriteExitMark();
}

void TraceWriter::StoreChunk(const Digest& digest, std::string_view bytes) { impl_->StoreChunk(digest, bytes); }

bool TraceWriter::failed() const { return impl_->failed(); }

void TraceWriter::Close() {
  if (!impl_->Usable()) return;
  const std::string failure = impl_->Close();
  if (impl_->failed() && !impl_->full()) throw FileError(failure);
}

bool ReachedMaxSize(const std::string& path) {
  return trace::Identify(File(path, FileAccess::kRead, path)).header.error() == trace::kSizeLimitReached;
}

}  // namespace cltape
