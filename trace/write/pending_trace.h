// Keeps the trace at a path safe from a recording that may fail. If there is one, the recording goes beside it, to
// t.failed.cltape, and takes its place only by succeeding. So both are there however the recording ends.
//
//   PendingTrace pending("t.cltape");
//   const bool passed = RecordProgram(pending.path());
//   pending.Settle(passed ? PendingTrace::Outcome::kSucceeded : PendingTrace::Outcome::kFailed);
#pragma once

#include <optional>
#include <string>

#include "base/os/draft_file.h"
#include "base/os/forks.h"
#include "trace/file/destination.h"

namespace cltape {

class PendingTrace {
 public:
  enum class Outcome : uint8_t {
    kSucceeded,  // It replaces the earlier trace, unless it is cut short.
    kFailed,     // Both are kept, and a message says where. The path has the one that got further, or else the new one.
    kPointless,  // It is dropped if there is an earlier one.
  };

  // `limit` is for a trace that is made from another. Throws FileError as CheckWritable() does.
  explicit PendingTrace(const std::string& path, const std::optional<Readers>& limit = {});

  // Unless it is settled, it has failed; or it was pointless, if it didn't get as far as a context.
  ~PendingTrace();
  PendingTrace(const PendingTrace&) = delete;
  PendingTrace& operator=(const PendingTrace&) = delete;

  const std::string& path() const { return own_.name; }  // Where to record. It may be relative.
  bool has_earlier() const { return own_.path != asked_.path; }

  // Once the trace is finished. Throws FileError.
  void Settle(Outcome outcome);

 private:
  const trace::Destination asked_;
  trace::Destination own_ = asked_;
  bool reserved_ = false;  // This has made a file at `own_`, and has yet to settle it.
  const unsigned forks_ = ForkDepth();
};

}  // namespace cltape
