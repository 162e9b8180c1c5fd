// The notes of a recording, each written once.
#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "trace/write/trace_writer.h"

namespace cltape {

// Safe to use from many threads.
class Notes {
 public:
  // `current_call` gives the number of the call that this thread is in. `held` notes wait for Release().
  Notes(TraceWriter& writer, std::function<uint64_t()> current_call, bool held)
      : writer_(writer), current_call_(std::move(current_call)), held_(held) {}

  // All but remarks are warnings on standard error too.
  void Add(Note::Kind kind, const std::string& text) { Write(kind, text, kind != Note::Kind::kRemark); }

  // A warning that takes nothing from a replay, and so is stored as a remark.
  void Tell(const std::string& text) { Write(Note::Kind::kRemark, text, true); }

  // What a replay of this call, which has succeeded, can't reproduce.
  void AddLimitsOf(const CallRecord& record);

  void Release();

 private:
  void Write(Note::Kind kind, const std::string& text, bool warns);

  TraceWriter& writer_;
  std::function<uint64_t()> current_call_;
  std::mutex mutex_;
  bool held_;
  std::set<std::string> texts_;
  std::vector<Note> waiting_;
};

}  // namespace cltape
