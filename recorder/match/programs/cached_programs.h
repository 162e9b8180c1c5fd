// The programs whose binaries a recorded process fetched or loaded. Another run may get each of them either way: by the
// calls of its origin, or from a binary.
#pragma once

#include <unordered_set>

#include "recorder/match/recorded_call.h"
#include "trace/origin/origin.h"

namespace cltape {

// The calls of an encoded Origin, to be compared like those of `process`. Throws Error.
std::vector<RecordedPtr> StepsOf(std::string_view origin, RecordedProcess& process);

// What a program is that has been created from their binary.
ProgramCode LoadedCode(const std::vector<RecordedPtr>& steps);

struct CachedProgram {
  std::vector<RecordedPtr> steps;  // They have the number of the call that fetched or loaded it.
  ObjectName context;
  Data origin;
  std::vector<Data> binaries;
  std::vector<Description> devices;  // One for each binary.
};

class CachedPrograms {
 public:
  // Reads all of the process's records.
  CachedPrograms(const TraceReader& trace, RecordedProcess& process);

  const std::vector<CachedProgram>& all() const { return programs_; }

  // Whether a step of one of them gives that.
  bool Leads(const ProgramCode& code) const { return codes_.contains(code.code); }

  // The steps whose CodeBefore() is this, in the recorded order.
  std::span<const RecordedPtr> StepsFrom(const Digest& before) const;

  // Whether it also loaded a binary of unknown origin.
  bool unknown_binary() const { return unknown_binary_; }

 private:
  void Add(const TracedCall& call, ObjectName context, RecordedProcess& process);

  std::vector<CachedProgram> programs_;
  std::unordered_set<Digest> codes_;
  std::unordered_map<Digest, std::vector<RecordedPtr>> steps_;
  bool unknown_binary_ = false;
};

}  // namespace cltape
