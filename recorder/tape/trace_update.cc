#include "recorder/tape/trace_update.h"

#include <filesystem>
#include <tuple>

#include "base/text/text.h"
#include "cltape/comparison.h"
#include "cltape/error.h"
#include "cltape/trace_reader.h"
#include "trace/file/destination.h"
#include "trace/write/trace_writer.h"

namespace cltape {
namespace {

enum class Change : uint8_t { kNone, kOnlyAnswers, kReal };

Change ChangeBetween(const std::string& earlier, const std::string& draft, std::vector<std::string> ignore) {
  const TraceReader was(earlier);
  const TraceReader now(draft);
  const auto flags = [](const TraceHeader& header) {
    return std::tuple(header.from_source, header.passthrough, header.timing, header.no_data);
  };
  if (was.Check().state != Integrity::State::kComplete || flags(was.header()) != flags(now.header())) {
    return Change::kReal;
  }
  const Comparison comparison = CompareTraces(earlier, draft, ignore);
  if (comparison.call_differences != 0 || comparison.input_differences != 0) return Change::kReal;
  if (comparison.output_differences == 0) return Change::kNone;

  // A device may answer differently in each run. But another device, or a changed kernel that a rule hides, accounts
  // for other answers, and then the recorded ones are out of date.
  const auto identity = [](const DeviceInfo& device) {  // Other answers, such as the memory's size, can vary by run.
    return std::tie(device.name, device.platform, device.driver_version);
  };
  if (!std::ranges::equal(was.devices(), now.devices(), {}, identity, identity)) return Change::kReal;
  const bool hides_code = std::erase(ignore, "source") + std::erase(ignore, "options") != 0;
  return hides_code && CompareTraces(earlier, draft, ignore).input_differences != 0 ? Change::kReal
                                                                                    : Change::kOnlyAnswers;
}

bool FileExists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

bool HoldsCalls(const std::string& path) { return FileExists(path) && !TraceReader(path).processes().empty(); }

}  // namespace

TraceUpdate::TraceUpdate(std::string path, std::vector<std::string> ignore)
    : path_(std::move(path)), ignore_(std::move(ignore)) {
  path_ = std::filesystem::absolute(path_);  // The test may change its working directory.
  std::error_code error;
  std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), error);
  if (error) throw FileError(Format("cannot make the folder of {}: {}", path_, error.message()));
  CheckWritable(path_);
}

std::string TraceUpdate::Commit() const {
  if (!HoldsCalls(draft_)) throw MismatchError(Format("the test made no OpenCL call, so {} is not written", path_));
  if (FoundNoDriver(draft_)) {
    throw Error(
        Format("the test found no OpenCL platform, so {} is not written; record on a machine with a device", path_));
  }
  if (const Integrity integrity = TraceReader(draft_).integrity(); integrity.state != Integrity::State::kComplete) {
    throw IncompleteTraceError(Format("the recording is {}, so {} is not written", integrity.reason, path_));
  }
  Change change = Change::kReal;
  try {
    change = ChangeBetween(path_, draft_, ignore_);
  } catch (const FileError&) {  // A trace that is missing or can't be read is not worth keeping.
  }
  if (change == Change::kNone) return Format("{} is up to date", path_);
  if (change == Change::kOnlyAnswers) {
    return Format("{} is kept: only the device's answers differed. To take the new ones, remove it and record again",
                  path_);
  }
  Install();
  return Format("recorded {}", path_);
}

std::string TraceUpdate::CommitSkipped() const {
  if (!FileExists(path_) && HoldsCalls(draft_) && !FoundNoDriver(draft_)) return Commit();
  return Format("the test was skipped, so {} is not written", path_);
}

// A reader sees the earlier trace or the new one, and never a part. A symbolic link stays one.
void TraceUpdate::Install() const {
  const trace::Destination destination(path_);
  DraftFile copy(destination.path, path_);
  copy.file().CopyContents(File(draft_, FileAccess::kRead, draft_));
  copy.Stage();
  const trace::Claim claim(destination, trace::Claim::IfMissing::kCreate);
  trace::RequireReplaceable(claim.file());
  copy.Install();
}

bool FoundNoDriver(const std::string& path) {
  const TraceReader trace(path);
  if (!trace.devices().empty()) return false;
  bool refused = false;
  for (size_t process = 0; process < trace.processes().size(); ++process) {
    RecordStream records = trace.Records(process);
    while (const std::optional<Record> record = records.Next()) {
      const auto* call = std::get_if<TracedCall>(&record->body);
      if (call == nullptr || call->function != Function::kGetPlatformIDs) continue;
      if (call->succeeded()) return false;
      refused = refused || call->status == CL_PLATFORM_NOT_FOUND_KHR;
    }
  }
  return refused;
}

}  // namespace cltape
