#include "cli/launcher/replayed_run.h"

#include <filesystem>

#include "analysis/rerun/edited_kernels.h"
#include "cli/launcher/recorded_run.h"
#include "dropin/launch/setting_values.h"
#include "recorder/replay/verdict.h"

namespace cltape::cli {

RunResult ReplayOnce(Launcher& launcher, Settings settings, Launcher::Output output, int skip_status) {
  const std::string path = settings.replay;
  settings.replay = std::filesystem::absolute(path);
  setting::WithName("--break", [&] { BreaksOf(settings); });
  const bool reruns = settings.changed_kernels == ChangedKernels::kRerun;
  if (!reruns && (settings.ulp != 0 || settings.tolerance != 0))
    throw Error("--ulp and --tolerance are for --changed-kernels rerun; without it, a replay runs no kernel");
  CheckReplayable(path, ReplayOptionsOf(settings));

  if (reruns) {
    settings.record = launcher.folder() / "replayed.cltape";
    settings.recording.stacks = true;
  }
  RunResult result = reruns ? RecordOnce(launcher, settings, output) : launcher.Run(settings, output);
  if (result.reported == kExitFailure) return result;  // Work that is left out then says nothing new.
  if (result.signal == kDebuggerSignal && !settings.breaks.empty()) return result;
  if (skip_status != 0 && result.reported == 0 && result.status == skip_status) return result;

  settings.report = result.report_folder;
  ReplayVerdict verdict = JudgeReplay(path, ReplayOptionsOf(settings));
  try {
    const bool judges_edit = reruns && verdict.passed && result.signal == 0;
    const std::string remark = judges_edit ? JudgeEditedKernels({path,
                                                                 settings.record,
                                                                 settings.ignore,
                                                                 {settings.ulp, settings.tolerance},
                                                                 settings.replaying.record_command})
                                           : "";
    if (!remark.empty()) verdict.messages.push_back(remark);
  } catch (const MismatchError& error) {
    verdict = {false, {error.what()}};
  }
  if (!verdict.passed) result.reported = kExitFinding;
  for (const std::string& message : verdict.messages) {
    if (!verdict.passed) result.findings.push_back(message);
    if (Launcher::TellsFindings(output)) verdict.passed ? Warn(message) : TellFinding(message);
  }
  return result;
}

}  // namespace cltape::cli
