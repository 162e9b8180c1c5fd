#include "cltape/recorder.h"

#include <filesystem>

#include "base/os/forks.h"
#include "cltape/error.h"
#include "recorder/record/recording.h"

namespace cltape {

class Recorder::Impl {
 public:
  Impl(Backend& next, const std::string& path, const RecordOptions& options)
      : path_(std::filesystem::absolute(path.empty() ? "." : path)),
        run_(options.run ? *options.run : NewRunId()),
        finishes_(!options.run),
        depth_(ForkDepth()),
        recordings_(std::make_shared<Recording>(next, path, run_, options),
                    [this, &next, options] { return RecordChild(next, options); }) {}

  PerProcess<Recording>& recordings() { return recordings_; }

  void Close() {
    if (closed_.exchange(true)) return;
    if (Recording* recording = recordings_.Made()) recording->Close();
    if (finishes_ && depth_ == ForkDepth()) FinishTrace(path_, {});
  }

 private:
  std::shared_ptr<Recording> RecordChild(Backend& next, const RecordOptions& options) const {
    try {
      return closed_ ? nullptr : std::make_shared<Recording>(next, path_, run_, options);
    } catch (const Error& error) {
      options.on_failure ? options.on_failure(error.what()) : Warn(error.what());
      return nullptr;
    }
  }

  std::string path_;
  uint64_t run_;
  bool finishes_;
  unsigned depth_;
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

void Recorder::NoteExit(int status) {
  if (Recording* recording = impl_->recordings().Made()) recording->NoteExit(status);
}

}  // namespace cltape
