// The warnings and remarks that a trace stores, such as what a replay can't reproduce. Each is written once.
#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "model/state/model.h"
#include "trace/write/trace_writer.h"

namespace cltape {

// Safe to use from many threads.
class Notes {
 public:
  // `current_call` gives the number of this thread's call. With `held`, nothing is written before Release().
  Notes(TraceWriter& writer, std::function<uint64_t()> current_call, bool held)
      : writer_(writer), current_call_(std::move(current_call)), held_(held) {}

  // All but remarks are warnings on standard error too.
  void Add(Note::Kind kind, const std::string& text) { Write(kind, text, kind != Note::Kind::kRemark); }

  // Warns the user of something that doesn't affect a replay, and so stores it as a remark.
  void Tell(const std::string& text) { Write(Note::Kind::kRemark, text, true); }

  // Warns if a replay can't reproduce the effect of this successful call. The text is Effects::unknown.
  void AddLimitsOf(const CallRecord& record, const Step& step, std::string_view unknown_effects);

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
