#include "cli/launcher/recorded_run.h"

#include <algorithm>
#include <filesystem>

#include "analysis/walk/record_walk.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/trace_reader.h"
#include "recorder/record/trace_header.h"
#include "recorder/tape/trace_update.h"
#include "trace/format/hash_key.h"
#include "trace/write/pending_trace.h"
#include "trace/write/trace_writer.h"

namespace cltape::cli {
namespace {

bool HasCalls(const std::string& path) {
  const TraceReader trace(path);
  for (size_t process = 0; process < trace.processes().size(); ++process) {
    if (AnyCall(trace, process, [](const TracedCall&) { return true; })) return true;
  }
  return false;
}

void WriteEmptyTrace(const std::string& path, const std::string& program, const Settings& settings,
                     const RunResult& result) {
  CreateTrace(path, NewRunId(), HeaderOfRecording(std::filesystem::path(program).filename(), settings.recording));
  FinishTrace(path, {.status = result.status, .signal = result.signal});
}

// Says so if the recording came to nothing, and returns whether it did.
bool WarnIfPointless(const std::string& name, const Settings& settings, const RunResult& result, bool has_earlier) {
  const std::string kept = Format("the earlier {} is kept", name);
  if (!result.called) {
    WarnOfNoCall(has_earlier ? kept : Format("{} holds none", name));
    return true;
  }
  if (has_earlier && result.signal == 0 && FoundNoDriver(settings.record)) {
    Warn("warning: the program found no OpenCL platform, so " + kept);
    return true;
  }
  const bool starts_late = settings.recording.start_at_launch != 0 || settings.recording.start_at_signal != 0;
  if (!starts_late || result.signal != 0 || HasCalls(settings.record)) return false;
  if (has_earlier) Warn("warning: the recording never started, so " + kept);
  return true;
}

}  // namespace

RunResult RecordOnce(Launcher& launcher, Settings settings, Launcher::Output output) {
  settings.recording.run = NewRunId();
  RunResult result = launcher.Run(settings, output);
  try {
    if (BelongsToRun(settings.record, *settings.recording.run)) {
      result.called = true;
      FinishTrace(settings.record, {.status = result.status, .signal = result.signal});
    } else if (result.called && result.reported != kExitFailure && result.signal == 0) {
      throw FileError(Format("{} was removed or replaced while it was being recorded", settings.record));
    }
  } catch (const FileError& error) {
    const auto names_trace = [&](const std::string& failure) {
      return failure.find(settings.record) != std::string::npos;
    };
    if (std::ranges::none_of(result.failures, names_trace)) Warn(error.what());
    result.reported = kExitFailure;
  }
  return result;
}

RecordedRun RecordInto(Launcher& launcher, Settings settings, const AfterRecording& after) {
  using Outcome = PendingTrace::Outcome;
  const std::string name = settings.record;
  PendingTrace pending(name);
  settings.record = std::filesystem::absolute(pending.path());
  settings.recording.launcher_options = LauncherOptionsOf(settings);
  if (settings.recording.no_data) HashKey::ShareWithPrograms(launcher.folder());

  RunResult result = RecordOnce(launcher, settings, Launcher::Output::kShown);
  if (result.reported == kExitFailure) {
    pending.Settle(Outcome::kFailed);
    return {result, result.ExitStatus()};
  }
  const bool succeeded = result.ExitStatus() == 0;
  if (WarnIfPointless(name, settings, result, pending.has_earlier())) {
    if (!result.called && !pending.has_earlier()) WriteEmptyTrace(name, launcher.program().front(), settings, result);
    if (succeeded && pending.has_earlier()) result.reported = kExitFinding;
    pending.Settle(Outcome::kPointless);
    return {result, result.ExitStatus()};
  }
  const bool may_stop = settings.recording.max_size && !pending.has_earlier();
  if (const Integrity integrity = succeeded && !may_stop ? TraceReader(settings.record).integrity() : Integrity{};
      integrity.state != Integrity::State::kComplete) {
    Warn(Format("the recording is {}", integrity.reason));
    result.reported = kExitFinding;
  }
  const int status = after && result.reported == 0 ? after(settings.record, result) : result.ExitStatus();
  pending.Settle(status == 0 ? Outcome::kSucceeded : Outcome::kFailed);
  return {result, status};
}

}  // namespace cltape::cli
