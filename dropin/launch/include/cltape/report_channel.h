// How the processes under a launcher tell it what they found. They share a folder, because a file
// outlasts _exit and a crash, and reaches a process whose descriptors a parent has closed.
//
//   ReportWriter(folder).Send({kExitFinding, "mismatch: call 14, ..."});  // in the program
//
//   ReportReader reader(folder);                                          // in the launcher
//   for (const Report& report : reader.Poll()) Warn(report.message);
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace cltape {

inline constexpr int kExitFailure = 2;  // Wrong usage, or a file or a driver that can't be used.
inline constexpr int kExitFinding = 3;  // A mismatch, a hazard, a leak, a difference or an incomplete trace.

struct Report {
  int status = kExitFinding;
  std::string message;  // Without "cltape: ". It may have several lines.
};

// The status that two reports call for, where 0 is none. A failure wins: it puts the findings in doubt.
constexpr int CombineStatus(int a, int b) { return a == 0 || b == kExitFailure ? b : a; }

// For ReplayOptions::ledger.
std::string LedgerFolder(const std::string& report_folder);

// For any number of threads and processes at once. It keeps no file open.
class ReportWriter {
 public:
  // With no folder there is no launcher.
  explicit ReportWriter(std::string folder) : folder_(std::move(folder)) {}

  // False if no launcher will see the report; its message has gone to standard error then.
  bool Send(const Report& report) const;

  // Tells the launcher that this process has called OpenCL.
  void NoteCall() const;

 private:
  std::string folder_;
};

class ReportReader {
 public:
  // Prepares `folder`, which must exist and be empty, for writers. Throws FileError.
  explicit ReportReader(std::string folder);

  // The reports that have arrived since the last call.
  std::vector<Report> Poll();

  // Of all that Poll() has returned: 0, kExitFailure or kExitFinding.
  int status() const { return status_; }

  // Whether any process has called OpenCL.
  bool called() const;

 private:
  std::string folder_;
  uint64_t offset_ = 0;
  int status_ = 0;
};

}  // namespace cltape
