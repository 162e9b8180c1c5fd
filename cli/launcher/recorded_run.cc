#include "cli/launcher/recorded_run.h"

#include <algorithm>
#include <filesystem>

#include "analysis/walk/record_walk.h"
#include "base/text/text.h"
#include "cli/launcher/earlier_file.h"
#include "cltape/error.h"
#include "cltape/trace_reader.h"
#include "recorder/record/trace_header.h"
#include "recorder/tape/trace_update.h"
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

RecordedRun RecordInto(Launcher& launcher, Settings settings) {
  const std::string path = settings.record;
  settings.record = std::filesystem::absolute(path);
  CheckWritable(path);
  const EarlierFile earlier(path);
  const RunResult result = RecordOnce(launcher, settings, Launcher::Output::kShown);
  if (result.reported == kExitFailure) return {result};
  if (!result.called) {
    if (!earlier.exists()) WriteEmptyTrace(path, launcher.program().front(), settings, result);
    WarnOfNoCall(earlier.exists() ? Format("the earlier {} is kept", path) : Format("{} holds none", path));
    return {result};
  }
  if (earlier.exists() && FoundNoDriver(path)) {
    earlier.Restore();
    Warn(Format("warning: the program found no OpenCL platform, so the earlier {} is kept", path));
    return {result};
  }
  const bool starts_late = settings.recording.start_at_launch != 0 || settings.recording.start_at_signal != 0;
  if (earlier.exists() && starts_late && !HasCalls(path)) {
    earlier.Restore();
    Warn(Format("warning: the recording never started, so the earlier {} is kept", path));
    return {result};
  }
  return {result, true};
}

}  // namespace cltape::cli
