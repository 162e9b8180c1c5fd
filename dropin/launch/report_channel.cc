// A report is its status as one digit, its message and a NUL, appended to one file with one write. A notice has a
// letter in place of the digit.
#include "dropin/launch/report_channel.h"

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "base/os/file.h"
#include "cltape/error.h"

namespace cltape {
namespace {

std::string ReportsPath(const std::string& folder) { return folder + "/reports"; }
std::string CalledPath(const std::string& folder) { return folder + "/called"; }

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

void ReportWriter::NoteCall() const {
  if (!folder_.empty()) AppendToFile(CalledPath(folder_), "");
}

ReportReader::ReportReader(std::string folder) : folder_(std::move(folder)) {
  if (!AppendToFile(ReportsPath(folder_), "")) throw SystemError("write in", folder_, errno);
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

bool ReportReader::called() const { return std::filesystem::exists(CalledPath(folder_)); }

}  // namespace cltape
