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
#include "trace/write/chunk_journals.h"
#include "trace/write/stream.h"

namespace cltape {
namespace {

using trace::BlockKind;
using trace::Stream;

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
  return (stream.tenant.tid == 0 || stream.tenant.tid == SystemThreadId() || ThreadHasEnded(stream.tenant.tid)) &&
         stream.records_in_backlog() == 0;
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
  explicit Busy(Stream& stream) : flag_(stream.tenant.busy) { flag_.store(true, std::memory_order_relaxed); }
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
        file_(path, run, WithKeyId(header, key_), process, CheckedLimit(max_size), first_journal_),
        on_failure_(std::move(on_failure)) {
    streams_.emplace_back(0, std::move(first_journal_));
    if (file_.full_from_start()) Fail(trace::SizeLimitReached());
  }

  // Gives `use` the call as the trace may have it.
  template <typename Use>
  void WithStoredForm(const TracedCall& call, Use use) {
    if (!key_) [[likely]]
      return use(call);
    TracedCall bare = call;
    LeaveOutData(bare, key_);
    use(bare);
  }

  template <typename Body>
  void Write(const Body& body) {
    Attempt([&](ThreadState& thread) {
      Stream* stream = thread.writer_id == id_ ? thread.stream : FindStream(thread);
      if (stream != nullptr) WithTicks(*stream, 1, [&](uint64_t tick) { stream->Add(packer_, tick, body); });
    });
  }

  Stream* OwnStream() const { return this_thread.writer_id == id_ ? this_thread.stream : nullptr; }

  bool AddEntryToBacklog(Stream& stream, const TracedCall& call) {
    bool added = false;
    Attempt([&](ThreadState&) {
      if (failed()) return;
      WithStoredForm(call, [&](const TracedCall& stored) { added = stream.AddToBacklog(trace::EntryOf{stored}); });
    });
    return added;
  }

  void AddResultToBacklog(Stream& stream, const TracedCall& call) {
    Attempt([&](ThreadState&) { stream.AddToBacklog(trace::ResultOf{call}); });
  }

  void NumberBacklog(Stream& stream, uint64_t first_call) {
    Attempt([&](ThreadState&) {
      WithTicks(stream, stream.records_in_backlog(), [&](uint64_t tick) { stream.NumberBacklog(tick, first_call); });
    });
  }

  void MakeRoom(Stream& stream) {
    Attempt([&](ThreadState&) { WithTicks(stream, 0, [&](uint64_t) { stream.MakeRoomForBacklog(packer_); }); });
  }

  void WriteExitMark() {
    Attempt([&](ThreadState&) {
      chunk_journals_.Close();
      if (!stopped()) packer_.Add(BlockKind::kExit, {.process = file_.process()}, {});
    });
  }

  void WriteDevice(const DeviceInfo& device) {
    Attempt([&](ThreadState&) {
      const std::string payload = trace::Encode(device);
      AddOnce(Hash(payload), devices_, [&] { packer_.Add(BlockKind::kDevice, {.process = file_.process()}, payload); });
    });
  }

  void StoreChunk(const Digest& digest, std::string_view bytes) {
    if (key_) return;
    Attempt([&](ThreadState&) {
      if (bytes.size() > kChunkSize) throw std::length_error(Format("a chunk is larger than {}", ByteSize(kChunkSize)));
      AddOnce(digest, chunks_, [&] {
        if (!chunk_journals_.Add({digest, bytes}))
          packer_.Add(BlockKind::kChunk, std::bit_cast<trace::Owner>(digest), bytes);
      });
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
        while (stream.tenant.busy.load(std::memory_order_acquire)) std::this_thread::yield();
        stream.Close();
      }
      Attempt([&](ThreadState&) { chunk_journals_.Close(); });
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

  // Gives `change` the first of so many ticks, unless the writer has stopped.
  template <typename Change>
  void WithTicks(Stream& stream, uint64_t count, Change change) {
    // Either Close() sees this flag, or the tick shows that it has begun.
    const Busy busy(stream);
    const uint64_t tick = ticks_.fetch_add(count, std::memory_order_acq_rel) + 1;
    if ((tick & kStopped) == 0) change(tick);
  }

  Stream* FindStream(ThreadState& thread) {
    if (stopped()) return nullptr;
    const bool is_new = thread.id == 0;
    if (is_new) thread.id = NewId();
    const std::lock_guard guard(streams_mutex_);
    if (closed_) return nullptr;
    const auto own =
        is_new ? streams_.end()
               : std::ranges::find(streams_, thread.id, [](const Stream& one) { return one.tenant.thread_id; });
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
      if (IsFree(next) && !next.tenant.busy.load(std::memory_order_acquire)) free = &next;
    }
    Stream& stream = free != nullptr ? *free : NewStream();
    stream.tenant.tid = SystemThreadId();
    stream.tenant.thread_id = thread_id;
    stream.StartThread(++threads_);
    return stream;
  }

  Stream& NewStream() {
    const auto number = static_cast<uint32_t>(streams_.size());
    return streams_.emplace_back(number, file_.AddJournal(number));
  }

  // A block counts as known only once it is on file, since a record may name it from then on. Two threads
  // can therefore store the same one, as two processes can.
  template <typename Add>
  void AddOnce(const Digest& digest, std::unordered_set<Digest>& known, Add add) {
    if (const std::lock_guard guard(mutex_); stopped() || known.contains(digest)) return;
    add();
    const std::lock_guard guard(mutex_);
    known.insert(digest);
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

  trace::Journal first_journal_;  // Until its stream is made.
  trace::TraceFile file_;
  trace::Packer packer_{file_};
  trace::ChunkJournals chunk_journals_{packer_};
  const FailureHandler on_failure_;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> full_ = false;

  std::mutex mutex_;  // For what follows. Never held across a write.
  std::unordered_set<Digest> chunks_;
  std::unordered_set<Digest> devices_;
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

void TraceWriter::WriteEntry(const TracedCall& call) {
  impl_->WithStoredForm(call, [&](const TracedCall& stored) { impl_->Write(trace::EntryOf{stored}); });
}

void TraceWriter::WriteResult(const TracedCall& call) {
  impl_->WithStoredForm(call, [&](const TracedCall& stored) { impl_->Write(trace::ResultOf{stored}); });
}

Stream* TraceWriter::OwnStream() const { return impl_->OwnStream(); }
bool TraceWriter::AddEntryToBacklog(Stream& stream, const TracedCall& call) {
  return impl_->AddEntryToBacklog(stream, call);
}
void TraceWriter::AddResultToBacklog(Stream& stream, const TracedCall& call) {
  impl_->AddResultToBacklog(stream, call);
}
void TraceWriter::NumberBacklog(Stream& stream, uint64_t first_call) { impl_->NumberBacklog(stream, first_call); }
void TraceWriter::MakeRoom(Stream& stream) { impl_->MakeRoom(stream); }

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
