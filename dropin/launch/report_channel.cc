// A report is its status as one digit, its message and a NUL, appended to one file with one write. A notice has a
// letter in place of the digit.
#include "dropin/launch/report_channel.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {
namespace {

std::string ReportsPath(const std::string& folder) { return folder + "/reports"; }
std::string CalledPath(const std::string& folder) { return folder + "/called"; }

bool Append(const std::string& path, std::string_view bytes) {
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, DEFFILEMODE);
  if (file < 0) return false;
  const ssize_t written = TEMP_FAILURE_RETRY(write(file, bytes.data(), bytes.size()));
  close(file);
  return written == static_cast<ssize_t>(bytes.size());
}

std::string ReadFrom(const std::string& path, uint64_t offset) {
  std::string bytes;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return bytes;
  std::array<char, 4096> block{};
  while (true) {
    const auto position = static_cast<off_t>(offset + bytes.size());
    const ssize_t size = TEMP_FAILURE_RETRY(pread(file, block.data(), block.size(), position));
    if (size <= 0) break;
    bytes.append(block.data(), static_cast<size_t>(size));
  }
  close(file);
  return bytes;
}

}  // namespace

bool ReportWriter::Send(const Report& report) const {
  std::string entry = std::to_string(report.status) + report.message;
  std::erase(entry, '\0');
  entry += '\0';
  if (!folder_.empty() && Append(ReportsPath(folder_), entry)) return true;
  Warn(report.message);
  return false;
}

void ReportWriter::Notify(const Notice& notice) const {
  if (!folder_.empty()) Append(ReportsPath(folder_), static_cast<char>(notice.kind) + notice.text + '\0');
}

void ReportWriter::NoteCall() const {
  if (!folder_.empty()) Append(CalledPath(folder_), "");
}

ReportReader::ReportReader(std::string folder) : folder_(std::move(folder)) {
  if (!Append(ReportsPath(folder_), "")) {
    throw FileError(Format("cannot write in {}: {}", folder_, std::strerror(errno)));
  }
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

bool ReportReader::called() const { return access(CalledPath(folder_).c_str(), F_OK) == 0; }

}  // namespace cltape
