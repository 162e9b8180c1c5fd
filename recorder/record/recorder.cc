#include "cltape/recorder.h"

#include <exception>
#include <filesystem>

#include "base/os/forks.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "recorder/record/recording.h"
#include "trace/write/pending_trace.h"

namespace cltape {

class Recorder::Impl {
 public:
  Impl(Backend& next, const std::string& path, const RecordOptions& options)
      : pending_(options.run ? nullptr : std::make_unique<PendingTrace>(path)),
        asked_path_(std::filesystem::absolute(path.empty() ? "." : path)),
        path_(pending_ ? std::filesystem::absolute(pending_->path()).string() : asked_path_),
        run_(options.run ? *options.run : NewRunId()),
        reports_limit_(run_ == 0 && options.max_size),
        recordings_(std::make_shared<Recording>(next, pending_ ? pending_->path() : path, run_, options),
                    [this, &next, options] { return RecordChild(next, options); }) {}

  PerProcess<Recording>& recordings() { return recordings_; }

  void Close() {
    if (closed_.exchange(true)) return;
    const std::unique_ptr<PendingTrace> pending = std::move(pending_);
    if (Recording* recording = recordings_.Made()) recording->Close();
    if (!pending || depth_ != ForkDepth()) return;
    FinishTrace(path_, {});
    const bool unwinding = std::uncaught_exceptions() > exceptions_;
    pending->Settle(unwinding ? PendingTrace::Outcome::kFailed : PendingTrace::Outcome::kSucceeded);
  }

  void NoteExit(int status) {
    if (Recording* recording = recordings_.Made()) recording->NoteExit(status);
    if (reports_limit_ && status == 0 && ReachedMaxSize(path_)) {
      throw IncompleteTraceError(Format("{} is cut short: the recording reached CLTAPE_MAX_SIZE", path_));
    }
  }

 private:
  std::shared_ptr<Recording> RecordChild(Backend& next, const RecordOptions& options) const {
    try {
      if (closed_) return nullptr;
      // The parent may have closed its recorder, and so moved the trace.
      return std::make_shared<Recording>(next, BelongsToRun(asked_path_, run_) ? asked_path_ : path_, run_, options);
    } catch (const Error& error) {
      options.on_failure ? options.on_failure(error.what()) : Warn(error.what());
      return nullptr;
    }
  }

  std::unique_ptr<PendingTrace> pending_;  // Null if a launcher finishes the trace, or nobody does.
  std::string asked_path_;
  std::string path_;
  uint64_t run_;
  bool reports_limit_;  // No launcher will.
  unsigned depth_ = ForkDepth();
  int exceptions_ = std::uncaught_exceptions();
  std::atomic<bool> closed_ = false;
  PerProcess<Recording> recordings_;
};

Recorder::Recorder(ICL10& next, const std::string& path, const RecordOptions& options)
    : Layer(next), impl_(std::make_unique<Impl>(this->next(), path, options)) {}

Recorder::~Recorder() {
  try {
    Close();
  } catch (const std::exception& error) {
    Warn(error.what());
  }
}

void Recorder::Handle(Call& call) {
  Recording* recording = impl_->recordings().Get();
  recording != nullptr ? recording->Handle(call) : Invoke(next(), call);
}

void Recorder::Close() { impl_->Close(); }

void Recorder::NoteExit(int status) { impl_->NoteExit(status); }

}  // namespace cltape
