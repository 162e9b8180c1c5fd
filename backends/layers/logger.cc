#include "cltape/logger.h"

#include <algorithm>
#include <cerrno>

#include "base/os/forks.h"
#include "base/text/text.h"
#include "cltape/callback.h"
#include "cltape/fault.h"
#include "model/decode/live_model.h"
#include "model/program/program_text.h"
#include "model/state/call_notes.h"

namespace cltape {
namespace {

// A call, from its entry until it has returned and its callback has run.
struct Entry {
  CallRecord record;
  Step step;
  ObjectPtr pinned;        // The callback's object; kept so that it still has a name after its release.
  std::string unfinished;  // The line to print if the process ends first.
};

}  // namespace

// Shared with callbacks, which may come after the logger is gone.
class Logger::Impl : public std::enable_shared_from_this<Impl> {
 public:
  explicit Impl(Sink sink) : sink_(std::move(sink)) {}

  void Handle(Backend& next, Call& call) {
    const Callback callback(call);
    const auto entry = Begin(call, static_cast<bool>(callback));
    const Running running(*this);
    const CallNotes notes(entry->record.number);
    ObservedCall observed(call);
    if (callback) {
      InvokeIntercepted(next, observed.call(), [self = shared_from_this(), entry, callback](const Notification& note) {
        self->BeginCallback(*entry, note);
        callback(note);
        const std::lock_guard lock(self->mutex_);
        self->Unpin(*entry);
      });
    } else {
      Invoke(next, observed.call());
    }
    End(observed, *entry, notes.reason());
  }

  void LogUnfinished(bool wait) {
    std::unique_lock lock(mutex_, std::defer_lock);
    if (wait) lock.lock();
    if (!wait && !lock.try_lock()) return;
    for (; logged_ < running_.size(); ++logged_) Print(running_[logged_]->unfinished);
  }

  void Silence() {
    const std::lock_guard lock(mutex_);
    sink_ = nullptr;
  }

 private:
  // Logs the running calls if a driver calls exit(). That unwinds no stack, but does destroy thread_local variables.
  class Running {
   public:
    explicit Running(Impl& logger) : logger_(logger), outer_(std::exchange(innermost_, this)) {
      [[maybe_unused]] thread_local const ExitWatch watch;
    }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running() { innermost_ = outer_; }

   private:
    struct ExitWatch {
      ~ExitWatch() {
        for (const Running* call = innermost_; call != nullptr; call = call->outer_) call->logger_.LogUnfinished(true);
      }
    };

    static inline thread_local const Running* innermost_ = nullptr;
    Impl& logger_;
    const Running* outer_;
  };

  std::shared_ptr<Entry> Begin(const Call& call, bool has_callback) {
    auto entry = std::make_shared<Entry>();
    const std::lock_guard lock(mutex_);
    entry->step = model_.Enter(call, entry->record);
    entry->unfinished =
        FormatEntry(entry->record, model_.label, DeclaredTypes(entry->record, model_.objects())) + " did not return";
    if (has_callback) entry->pinned = Model::PinForCallback(entry->record, entry->step);
    running_.push_back(entry);
    return entry;
  }

  void End(ObservedCall& observed, Entry& entry, const std::string& reason) {
    const std::lock_guard lock(mutex_);
    const auto place = std::ranges::find(running_, &entry, &std::shared_ptr<Entry>::get);
    if (static_cast<size_t>(place - running_.begin()) < logged_) --logged_;
    running_.erase(place);
    model_.Leave(observed, entry.record, entry.step);
    Model::Learn(entry.record, entry.step);
    FollowCode(observed.call(), entry);
    if (entry.record.status != CL_SUCCESS && !IsBuildFailure(entry.record.status)) Unpin(entry);
    const bool explained = entry.record.status != CL_SUCCESS && !reason.empty();
    Print(FormatCall(entry.record, model_.label, DeclaredTypes(entry.record, model_.objects())) +
          (explained ? ": " + reason : ""));
  }

  // No header is read from the disk, so a type that only one of those defines stays unknown.
  static void FollowCode(const Call& call, const Entry& entry) {
    std::vector<TextReader> sources;
    if (entry.record.function == Function::kCreateProgramWithSource && entry.record.succeeded()) {
      for (std::string& source : DecodeCode(call)) {
        sources.emplace_back([text = std::make_shared<std::string>(std::move(source))] { return BuildText{*text}; });
      }
    }
    if (!sources.empty() || entry.record.info().category == Category::kBuild) {
      FollowText(entry.record, entry.step, std::move(sources));
    }
  }

  void BeginCallback(Entry& entry, const Notification& note) {
    const std::lock_guard lock(mutex_);
    CallRecord& record = entry.record;
    if (!record.returned) model_.NameLinkedProgram(record, entry.step, note.handle);
    const ObjectName subject = entry.pinned ? entry.pinned->name : record.result.object;
    std::vector<std::string> parts;
    if (subject) parts.push_back(model_.Label(subject));
    if (note.error_text != nullptr) parts.push_back(Quote(note.error_text));
    if (record.function == Function::kSetEventCallback) {
      parts.push_back(EnumName(EnumGroup::kExecutionStatus, static_cast<uint64_t>(note.status)));
    }
    Print(Format("callback of {}: {}", record.info().name, Join(parts, ", ")));
  }

  void Unpin(Entry& entry) {
    if (entry.pinned) model_.objects().Unpin(std::exchange(entry.pinned, nullptr));
  }

  void Print(std::string_view line) {
    const int saved = errno;
    if (sink_) sink_(line);
    errno = saved;
  }

  ForkSafeMutex mutex_;
  Sink sink_;
  LiveModel model_;
  std::vector<std::shared_ptr<Entry>> running_;
  size_t logged_ = 0;  // So many of running_ have been printed as unfinished.
};

Logger::Logger(ICL10& next, Sink sink) : Layer(next), impl_(std::make_shared<Impl>(std::move(sink))) {}
Logger::~Logger() { impl_->Silence(); }

void Logger::Handle(Call& call) { impl_->Handle(next(), call); }
void Logger::LogUnfinished() { impl_->LogUnfinished(false); }

}  // namespace cltape
