// A report is its status as one digit, its message and a NUL, appended to one file with one write. A notice has a
// letter in place of the digit. The suspicions of a process are such entries in a file of its own, up to an empty one.
#include "dropin/launch/report_channel.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "base/os/file.h"
#include "cltape/error.h"

namespace cltape {
namespace {

std::string ReportsPath(const std::string& folder) { return folder + "/reports"; }
std::string CalledPath(const std::string& folder) { return folder + "/called"; }
std::string SuspicionsFolder(const std::string& folder) { return folder + "/suspicions"; }
std::string FailurePath(const std::string& suspicions) { return suspicions + ".failed"; }

constexpr char kSuspectedHazard = 'h';
constexpr char kSuspicionNote = 'n';
constexpr char kFailedBuild = 'b';
constexpr char kLaunched = 'l';

std::string ReadFrom(const std::string& path, uint64_t offset) {
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(offset));
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace

int StatusFor(const std::exception& error) {
  const bool is_finding = dynamic_cast<const MismatchError*>(&error) != nullptr ||
                          dynamic_cast<const IncompleteTraceError*>(&error) != nullptr;
  return is_finding ? kExitFinding : kExitFailure;
}

bool ReportWriter::Send(const Report& report) const {
  std::string entry = std::to_string(report.status) + report.message;
  std::erase(entry, '\0');
  entry += '\0';
  if (!folder_.empty() && AppendToFile(ReportsPath(folder_), entry)) return true;
  Warn(report.message);
  return false;
}

void ReportWriter::Notify(const Notice& notice) const {
  if (!folder_.empty()) AppendToFile(ReportsPath(folder_), static_cast<char>(notice.kind) + notice.text + '\0');
}

void ReportWriter::Share(const Suspicions& suspicions) {
  std::string bytes;
  for (const std::string& hazard : suspicions.hazards) bytes += kSuspectedHazard + hazard + '\0';
  for (const std::string& note : suspicions.notes) bytes += kSuspicionNote + note + '\0';
  if (!suspicions.failed_build.empty()) bytes += kFailedBuild + suspicions.failed_build + '\0';
  if (suspicions.launched) bytes += {kLaunched, '\0'};
  if (sharer_ != ThisProcessId()) {
    suspicions_path_ = SuspicionsFolder(folder_) + '/' + std::to_string(ThisProcessId());
    failure_path_ = FailurePath(suspicions_path_);
    sharer_ = ThisProcessId();
  }
  // In place: a file system may write to the disk at once when a file is truncated or replaced.
  std::fstream file(suspicions_path_, std::ios::in | std::ios::out | std::ios::binary);
  if (!file) file.open(suspicions_path_, std::ios::out | std::ios::binary);
  file << bytes + '\0';
}

void ReportWriter::NoteFailure() const {
  if (sharer_ == ThisProcessId()) AppendToFile(failure_path_, "");
}

void ReportWriter::NoteCall() const {
  if (!folder_.empty()) AppendToFile(CalledPath(folder_), "");
}

ReportReader::ReportReader(std::string folder) : folder_(std::move(folder)) {
  if (!AppendToFile(ReportsPath(folder_), "")) throw SystemError("write in", folder_, errno);
  std::filesystem::create_directory(SuspicionsFolder(folder_));
}

std::vector<Report> ReportReader::Poll() {
  const std::string bytes = ReadFrom(ReportsPath(folder_), offset_);
  std::vector<Report> reports;
  size_t begin = 0;
  // An entry without its NUL is still being written.
  for (size_t end = bytes.find('\0'); end != std::string::npos; begin = end + 1, end = bytes.find('\0', begin)) {
    if (end == begin) continue;
    if (bytes[begin] > '9') {
      notices_.push_back({static_cast<Notice::Kind>(bytes[begin]), bytes.substr(begin + 1, end - begin - 1)});
      continue;
    }
    const int status = bytes[begin] - '0' == kExitFinding ? kExitFinding : kExitFailure;
    reports.push_back({status, bytes.substr(begin + 1, end - begin - 1)});
    status_ = CombineStatus(status_, status);
  }
  offset_ += begin;
  return reports;
}

Suspicions ReportReader::suspicions(bool program_failed) const {
  Suspicions all;
  std::error_code gone;
  for (const auto& process : std::filesystem::directory_iterator(SuspicionsFolder(folder_), gone)) {
    const bool failed = program_failed || std::filesystem::exists(FailurePath(process.path()), gone);
    std::ifstream file(process.path(), std::ios::binary);
    for (std::string entry; std::getline(file, entry, '\0') && !entry.empty();) {
      if (failed && entry[0] == kSuspectedHazard) all.hazards.push_back(entry.substr(1));
      if (failed && entry[0] == kSuspicionNote) all.notes.push_back(entry.substr(1));
      if (entry[0] == kFailedBuild) all.failed_build = entry.substr(1);
      all.launched |= entry[0] == kLaunched;
    }
  }
  // Processes that do the same, and the children of a fork, have the same ones.
  for (std::vector<std::string>* messages : {&all.hazards, &all.notes}) {
    std::ranges::sort(*messages);
    messages->erase(std::ranges::unique(*messages).begin(), messages->end());
  }
  return all;
}

bool ReportReader::called() const { return std::filesystem::exists(CalledPath(folder_)); }

}  // namespace cltape
