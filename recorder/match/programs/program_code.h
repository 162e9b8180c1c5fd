// A program is its source and options, by whichever way it was loaded. These hashes say that, and stand in its history
// in place of the calls that made it. They leave out what the rules leave unchecked.
#pragma once

#include <functional>

#include "cltape/digest.h"
#include "cltape/object_name.h"
#include "recorder/match/programs/canonical_source.h"

namespace cltape {

struct CallRecord;
struct RecordedCall;

// Of a binary, of IL, and of a source that the trace has only a hash of.
inline constexpr SourceTraits kUnknownTraits = {.has_variables = true};

struct ProgramCode {
  Digest text;               // What a build starts from.
  Digest code;               // That, with the latest build.
  bool from_binary = false;  // Of known origin. A build doesn't change its code.
  bool awaits_build = false;
  bool built = false;
  SourceTraits traits = {};  // With those of its headers and options.
};

using CodeOfPrograms = std::function<ProgramCode(ObjectName)>;

// For a call that MakesCode(): a hash of all but the source, options and headers that it brings.
Digest CodeBefore(const CallRecord& call, const CodeOfPrograms& programs);

// What its program is afterwards.
ProgramCode CodeAfter(const RecordedCall& recorded, const CodeOfPrograms& programs);

}  // namespace cltape
