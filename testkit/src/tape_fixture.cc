#include "cltape/tape_fixture.h"

#include <atomic>
#include <cstdlib>
#include <optional>

#include "cltape/internal/tape.h"
#include "cltape/internal/text.h"
#include "cltape/internal/trace_update.h"
#include "cltape/real_backend.h"
#include "cltape/recorder.h"
#include "cltape/replayer.h"
#include "cltape/stub_backend.h"
#include "running_test.h"
#include "tape_location.h"
#include "test_route.h"

namespace cltape {
namespace {

// In place of a trace or a device that could not be opened. Only a call fails the test, so that one which skips itself
// needs neither. The calls succeed, because code that gets no platform often crashes, and takes the other tests along.
class StandIn final : public GenericBackend {
 public:
  explicit StandIn(std::string problem) : problem_(std::move(problem)) {}

  void Handle(Call& call) override {
    if (!reported_.exchange(true)) testkit::FailTestFatally(problem_ + "\n  The rest of the test runs on the stub.");
    stub_.Handle(call);
  }

 private:
  std::string problem_;
  std::atomic<bool> reported_ = false;
  StubBackend stub_{{.keep_calls = false}};
};

std::unique_ptr<Backend> OpenRealDevice() {
  const char* driver = secure_getenv("CLTAPE_DRIVER");
  auto real = std::make_unique<RealBackend>(driver != nullptr ? driver : "");
  if (!real->HasPlatform()) throw Error("there is no OpenCL platform; record on a machine with a device");
  return real;
}

}  // namespace

class TapeTest::Impl {
 public:
  explicit Impl(const TapeOptions& options)
      : mode_(TapeModeFromEnvironment()), path_(testkit::TapePath(options.trace_dir)) {
    CheckIgnoreRules(options.ignore);
    route_.emplace(mode_ == TapeMode::kRecord ? OpenRecorder(options) : OpenReplayer(options));
  }

  // The replayer's threads may be in a callback that has come through the route, and end with the replayer.
  ~Impl() {
    route_->Close();
    replayer_.reset();
  }

  TapeMode mode() const { return mode_; }
  const std::string& path() const { return path_; }
  testkit::TestRoute& route() { return *route_; }

  void Judge() {
    try {
      // A test that left early had no chance to do the rest of its work, or to release.
      if (!testkit::TestWasCutShort() && route_->ExpectCalls()) {
        if (replayer_) replayer_->Verify();
        route_->ExpectNoLeaks();
      }
      if (recorder_) FinishRecording();
    } catch (const std::exception& error) {
      if (!mismatched_) testkit::FailTest(error.what());
    }
  }

 private:
  Backend& OpenRecorder(const TapeOptions& options) {
    try {
      update_.emplace(path_, options.ignore);
      device_ = options.open_backend ? options.open_backend() : OpenRealDevice();
      if (!device_) throw Error("TapeOptions::open_backend gave no backend");
      return recorder_.emplace(*device_, update_->draft(), RecordOptions{.from_source = options.from_source});
    } catch (const Error& error) {
      return stand_in_.emplace(Format("cannot record {}: {}", path_, error.what()));
    }
  }

  Backend& OpenReplayer(const TapeOptions& options) {
    ReplayOptions replay{.ignore = options.ignore, .record_command = testkit::RecordCommand()};
    // At once, so that the cause comes before the failures that follow from it.
    replay.on_mismatch = [this](const std::string& message) {
      mismatched_ = true;
      testkit::FailTestFatally(message);
    };
    try {
      RequireTape(path_, replay.record_command);
    } catch (const FileError& error) {
      return stand_in_.emplace(error.what());
    }
    try {
      return replayer_.emplace(path_, replay);
    } catch (const FileError& error) {
      return stand_in_.emplace(Format("{}\n  To record it again: {}", error.what(), replay.record_command));
    } catch (const MismatchError& error) {
      return stand_in_.emplace(error.what());
    }
  }

  void FinishRecording() {
    recorder_->Close();
    if (HasFailure() || std::uncaught_exceptions() > 0)
      return Warn(Format("the test failed, so {} is not written", path_));
    Warn(IsSkipped() ? update_->CommitSkipped() : update_->Commit());
  }

  const TapeMode mode_;
  const std::string path_;
  std::atomic<bool> mismatched_ = false;

  std::optional<TraceUpdate> update_;
  std::unique_ptr<Backend> device_;
  std::optional<Recorder> recorder_;
  std::optional<Replayer> replayer_;
  std::optional<StandIn> stand_in_;
  std::optional<testkit::TestRoute> route_;
};

TapeTest::TapeTest() : TapeTest(TapeOptions()) {}
TapeTest::TapeTest(const TapeOptions& options) : impl_(std::make_unique<Impl>(options)) {}
TapeTest::~TapeTest() { impl_->Judge(); }

Backend& TapeTest::api() { return testkit::TestRoute::Api(); }
LeakChecker& TapeTest::leak_checker() { return impl_->route().leak_checker(); }
bool TapeTest::recording() const { return impl_->mode() == TapeMode::kRecord; }
const std::string& TapeTest::trace_path() const { return impl_->path(); }

}  // namespace cltape
