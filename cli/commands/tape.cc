// cltape tape: a test with a trace of its own. It is `record` under CLTAPE_MODE=record, and `replay` otherwise, with
// the options of both.
#include "recorder/tape/tape.h"

#include <filesystem>

#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/launcher/launcher.h"
#include "cli/launcher/replayed_run.h"
#include "cli/options/setting_options.h"
#include "cli/output/sarif_file.h"
#include "cltape/error.h"
#include "recorder/tape/trace_update.h"

namespace cltape::cli {
namespace {

// Such a test has no trace, and can't get one.
bool SkipsBeforeAnyCall(const std::vector<std::string>& program, int skip_status) {
  if (skip_status == 0) return false;
  const RunResult result = Launcher(program).Run({.backend = BackendKind::kStub}, Launcher::Output::kDiscarded);
  return !result.called && result.ExitStatus() == skip_status;
}

std::string RecordingCommand(Settings inherited, std::vector<std::string> words) {
  for (std::string& word : words) word = ShellQuote(word);
  inherited.mode = TapeMode::kRecord;
  return inherited.Assignments(setting::kForFixtures) + Join(words, " ");
}

// A trace is of no use if the test sends other bytes each time.
int RequireRepeatable(Settings replaying, const std::string& draft, const std::vector<std::string>& program) {
  replaying.replay = draft;
  replaying.changed_kernels = ChangedKernels::kFail;
  replaying.ulp = 0;
  replaying.tolerance = 0;
  replaying.log = false;
  replaying.breaks.clear();
  Launcher launcher(program);
  const RunResult again = ReplayOnce(launcher, replaying, Launcher::Output::kSilent);
  if (again.ExitStatus() == kExitOk || again.reported == kExitFailure || again.stop_status != 0)
    return again.ExitStatus();
  const std::string cause = again.findings.empty() ? "it " + again.Describe() : again.findings.front();
  TellFinding(
      Format("mismatch: the test's inputs don't repeat, so it can't be replayed, and no trace is written\n"
             "  Give its random numbers a fixed seed, and keep times, addresses and process ids out of what it sends.\n"
             "  If no result depends on the bytes that vary, record with --runs 2. Run again at once, it gave:\n  {}",
             cause.substr(0, cause.find("\n  If "))));
  return kExitFinding;
}

}  // namespace

int TapeCommand(CommandLine& command) {
  SettingOptions options{setting::kTape};
  std::string path;
  std::string name;
  int skip_status = 0;
  std::string record_command;
  bool check = false;
  bool may_not_call = false;
  command.Parse(options.AddTo(
      {.details = "A recording replaces the trace only if the test passed, and only if it differs. The options of "
                  "record and of replay each count in their own mode.\n\n"
                  "Example: CLTAPE_MODE=record cltape tape traces/blur.cltape -- ./blur_test",
       .options = {
           {"PATH", "", &path, "The trace; with --name, its folder", kRequired},
           {"--name", "TEST", &name, "Name the trace after this test"},
           {"--skip-status", "N", &skip_status, "The status with which the test says that it skipped itself"},
           {"--check", "", &check, "Replay a new recording at once, and fail if the test's inputs don't repeat"},
           {"--may-not-call", "", &may_not_call,
            "In a recording, pass a test that makes no OpenCL call and has no trace"},
           {"--record-command", "TEXT", &record_command, "The command that messages give for recording the test"}}}));

  const Settings inherited = Settings::FromEnvironment(setting::kForFixtures);
  SetVariable("CLTAPE_DRIVER", "");  // It does have an effect, so the launcher must not warn of it.
  Settings settings = options.ReadAs(setting::kReplay);
  CheckIgnoreRules(settings.ignore);
  if (!name.empty()) path = std::filesystem::path(path) / TapeFileName(name);

  settings.driver.clear();  // The machine that replays may lack it.
  if (inherited.mode == TapeMode::kRecord) {
    SarifFile sarif(settings.sarif);
    const TraceUpdate update(path, settings.ignore);
    Settings recording = options.ReadAs(setting::kRecord);
    recording.record = update.draft();
    // As TapeTest does, so that one run of CTest records all its tests on one device.
    if (recording.driver.empty() && recording.backend == BackendKind::kReal) recording.driver = inherited.driver;
    auto [result, status] = RecordProgram(recording, options.program());
    sarif.Write(result.AllFindings(), options.program().front());
    if (may_not_call && !result.called && !std::filesystem::exists(path)) return status;
    if (check && status == kExitOk && result.called && !FoundNoDriver(update.draft()))
      status = RequireRepeatable(settings, update.draft(), options.program());
    if (status == kExitOk) {
      Warn(update.Commit());
    } else {
      Warn(status == skip_status ? update.CommitSkipped() : Format("the test failed, so {} is not written", path));
    }
    return status;
  }

  settings.replay = path;
  settings.replaying.record_command =
      record_command.empty() ? RecordingCommand(inherited, command.words) : record_command;
  try {
    RequireTape(path, settings.replaying.record_command);
  } catch (const FileError&) {
    if (!SkipsBeforeAnyCall(options.program(), skip_status)) throw;
    return skip_status;
  }
  return ReplayProgram(settings, options.program(), skip_status);
}

}  // namespace cltape::cli
