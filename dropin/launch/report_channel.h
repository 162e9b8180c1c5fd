// How the processes under a launcher tell it what they found. They share a folder, because a file
// outlasts _exit and a crash, and reaches a process whose descriptors a parent has closed.
//
//   ReportWriter(folder).Send({kExitFinding, "mismatch: call 14, ..."});  // in the program
//
//   ReportReader reader(folder);                                          // in the launcher
//   for (const Report& report : reader.Poll()) Warn(report.message);
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "base/os/process.h"
#include "cltape/hazard.h"

namespace cltape {

inline constexpr int kExitFailure = 2;  // Wrong usage, or a file or a driver that can't be used.
inline constexpr int kExitFinding = 3;  // A mismatch, a hazard, a leak, a difference or an incomplete trace.

// kExitFinding for a MismatchError or an IncompleteTraceError, and otherwise kExitFailure.
int StatusFor(const std::exception& error);

struct Report {
  int status = kExitFinding;
  std::string message;  // Without "cltape: ". It may have several lines.
};

// What a launcher must know, and is no finding.
struct Notice {
  enum class Kind : char {
    kFallibleCall = 'c',  // The text of a Fault, from the first run of a sweep.
    kFaultStruck = 'f',   // The text of the Fault.
    kFailedCall = 'w',    // The call in which it struck.
    kSuppressible = 's',  // The entry that would suppress a finding.
    kSuppressed = 'u',    // The entry that has.
    kHolds = 'h',         // The process has come to hold OpenCL objects, whose leaks only its exit handler can report.
    kHoldsNothing = 'n',  // It has released or reported them all.
    kFailedTest = 't',    // A finding that a test framework has shown, and has failed a test for.
  };
  Kind kind;
  std::string text;
};

// The status that two reports call for, where 0 is none. A failure wins: it puts the findings in doubt.
constexpr int CombineStatus(int a, int b) { return a == 0 || b == kExitFailure ? b : a; }

// For any number of threads and processes at once. It keeps no file open.
class ReportWriter {
 public:
  // With no folder there is no launcher.
  explicit ReportWriter(std::string folder) : folder_(std::move(folder)) {}

  // False if no launcher will see the report; its message has gone to standard error then.
  bool Send(const Report& report) const;

  void Notify(const Notice& notice) const;

  // Replaces what this process has sent before. One thread at a time.
  void Share(const Suspicions& suspicions);

  // This process has failed, whatever a script makes of that. Safe in a signal handler.
  void NoteFailure() const;

  // Tells the launcher that this process has called OpenCL.
  void NoteCall() const;

 private:
  std::string folder_;
  ProcessId sharer_ = 0;  // A child of fork() has files of its own.
  std::string suspicions_path_;
  std::string failure_path_;
};

class ReportReader {
 public:
  // Prepares `folder`, which must exist and be empty, for writers. Throws FileError.
  explicit ReportReader(std::string folder);

  // The reports that have arrived since the last call.
  std::vector<Report> Poll();

  // Of all that Poll() has returned: 0, kExitFailure or kExitFinding.
  int status() const { return status_; }

  // Those that Poll() has come across.
  const std::vector<Notice>& notices() const { return notices_; }

  // Those of all processes together, as each has left them. Hazards and notes are only those of processes that have
  // failed, unless the whole program has.
  Suspicions suspicions(bool program_failed) const;

  // Whether any process has called OpenCL.
  bool called() const;

 private:
  std::string folder_;
  uint64_t offset_ = 0;
  int status_ = 0;
  std::vector<Notice> notices_;
};

}  // namespace cltape
