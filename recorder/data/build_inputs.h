// What a build reads besides its source and options: the included files.
#pragma once

#include <string>
#include <vector>

#include "cltape/records.h"
#include "language/driver_answers.h"
#include "model/state/model.h"

namespace cltape {

// Kept with a program that was made from source.
struct ProgramSource {
  std::string text;
};

struct IncludedFile {
  std::string name;  // As it was first asked for.
  std::string text;  // Empty if the build only tests whether it is there.
  std::vector<Inclusion> included_by = {};
};

struct Includes {
  std::vector<IncludedFile> files;          // Each once, in the order in which they are first asked for.
  std::vector<std::string> unresolved;      // The directives whose file may be missing.
  DriverAnswers answers = {};               // Those that were used.
  std::vector<std::string> questions = {};  // Those whose answers could change `files` or `unresolved`.
};

// The files on disk that a build or a compilation reads or tests for, on a driver that gives these answers.
// `unevaluated` is as in TraceHeader.
Includes FindIncludes(const CallRecord& call, const Step& step, bool unevaluated = false,
                      const DriverAnswers& answers = {});

// One for each file, and then one without a name for the answers, if there are any.
std::vector<Transfer> HeaderTransfers(const Includes& includes, const ChunkSink& keep);

inline bool HoldsAnswers(const Transfer& transfer) {
  return transfer.purpose == Purpose::kHeader && transfer.name.empty();
}

}  // namespace cltape
