// A program is its source and options, by whichever way it was loaded. These hashes say that, and stand in its history
// in place of the calls that made it. They leave out what the rules leave unchecked.
#pragma once

#include <functional>

#include "cltape/digest.h"
#include "cltape/object_name.h"

namespace cltape {

struct CallRecord;
struct RecordedCall;

struct ProgramCode {
  Digest text;               // What a build starts from.
  Digest code;               // That, with the latest build.
  bool from_binary = false;  // Of known origin. A build doesn't change its code.
  bool awaits_build = false;
};

using CodeOfPrograms = std::function<ProgramCode(ObjectName)>;

// For a call that MakesCode(): a hash of all but the source, options and headers that it brings.
Digest CodeBefore(const CallRecord& call, const CodeOfPrograms& programs);

// What its program is afterwards.
ProgramCode CodeAfter(const RecordedCall& recorded, const CodeOfPrograms& programs);

}  // namespace cltape
