#include "cltape/replayer.h"

#include <filesystem>

#include "base/os/forks.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "recorder/replay/replay.h"
#include "recorder/replay/verdict.h"

namespace cltape {
namespace {

std::shared_ptr<const TraceReader> OpenForReplay(const std::string& path, const ReplayOptions& options) {
  auto trace = OpenForMatching(path);
  if (trace->header().passthrough) {
    throw FileError(
        Format("{} can't be replayed: it was recorded with --passthrough, so calls may be missing", Quote(path)));
  }
  if (trace->header().no_data) {
    throw FileError(
        Format("{} can't be replayed: it was recorded with --no-data, so it has no bytes to give", Quote(path)));
  }
  // A launcher has done this once for all its processes.
  for (size_t process = 0; process < trace->processes().size() && options.progress_folder.empty(); ++process) {
    const std::optional<Record> first = trace->Records(process).Next();
    if (first && std::holds_alternative<Checkpoint>(first->body)) RefuseCheckpoint(*trace);
  }
  // An empty recording must not make a test pass, and nothing is wrong with its file.
  if (trace->processes().empty()) {
    throw MismatchError(Format("mismatch: the program of {} made no OpenCL call{}{}", Quote(path),
                               options.record_command.empty() ? "" : "; to record again: ", options.record_command));
  }
  return trace;
}

}  // namespace

class Replayer::Impl : public PerProcess<Replay> {
 public:
  using PerProcess::PerProcess;
};

Replayer::Replayer(const std::string& path, const ReplayOptions& options) {
  const std::string absolute = std::filesystem::absolute(path.empty() ? "." : path);
  const auto for_child = [absolute, options]() -> std::shared_ptr<Replay> {
    try {
      return std::make_shared<Replay>(OpenForReplay(absolute, options), options);
    } catch (const Error& error) {
      options.on_mismatch ? options.on_mismatch(error.what()) : Warn(error.what());
      return nullptr;
    }
  };
  impl_ = std::make_unique<Impl>(std::make_shared<Replay>(OpenForReplay(path, options), options), for_child);
}

Replayer::~Replayer() = default;

void Replayer::Handle(Call& call) {
  if (RefuseStaleHandles(call)) return;
  Replay* replay = impl_->Get();
  replay != nullptr ? replay->Handle(call) : call.Fail(CL_INVALID_OPERATION);
  if (call.status() == CL_INVALID_OPERATION) NameDriversHandle(call, "a replayer");  // It may explain the mismatch.
}

void Replayer::Verify() {
  if (Replay* replay = impl_->Made()) replay->Verify();
}

void Replayer::Settle() {
  if (Replay* replay = impl_->Made()) replay->Settle();
}

uint64_t Replayer::unchecked_bytes() const {
  Replay* replay = impl_->Made();
  return replay != nullptr ? replay->unchecked_bytes() : 0;
}

void CheckReplayable(const std::string& path, const ReplayOptions& options) {
  const IgnoreRules rules(options.ignore);
  const BreakPoint break_point(*OpenForReplay(path, options), options.break_at);
}

}  // namespace cltape
