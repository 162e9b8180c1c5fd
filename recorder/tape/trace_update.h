// Records a test's trace again without putting the earlier one at risk. The recording goes to a draft in $TMPDIR, so
// that a test which fails or crashes changes nothing in a folder under version control.
//
//   TraceUpdate update("traces/Blur.Works.cltape", rules);
//   RecordTest(update.draft());
//   if (passed) Warn(update.Commit());
#pragma once

#include <string>
#include <vector>

#include "base/os/temporary_folder.h"

namespace cltape {

class TraceUpdate {
 public:
  // Makes the trace's folder. `ignore` is as in ReplayOptions. Throws FileError, also if the path has a file that is
  // no trace.
  TraceUpdate(std::string path, std::vector<std::string> ignore);

  const std::string& draft() const { return draft_; }

  // For a test that passed. Puts the finished draft in the trace's place, unless the trace shows the same, and returns
  // a message that says which. Throws MismatchError if the draft has no call, Error if it found no platform, and
  // FileError.
  std::string Commit() const;

  // For a test that skipped itself, and so may have done less than the trace holds: the draft is taken only if there is
  // no trace, since the replay needs the answers that led to the skip.
  std::string CommitSkipped() const;

 private:
  void Install() const;

  std::string path_;
  std::vector<std::string> ignore_;
  TemporaryFolder folder_;
  std::string draft_ = folder_.path() / "draft.cltape";
};

// Whether the program of this trace asked for a platform, and got nowhere. Throws FileError.
bool FoundNoDriver(const std::string& path);

}  // namespace cltape
