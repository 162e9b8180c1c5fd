// The lines of an explanation that show how two inputs differ.
#pragma once

#include "api/record/typed_format.h"
#include "model/layout/pixel_format.h"
#include "recorder/match/explanation.h"

namespace cltape {

// How many bytes differ, and the first element that does. `place` is where the packed bytes lie in `object`.
void ReportBytes(const Input& was, const Input& is, const Ranges& differing, const Region& place, ObjectName object,
                 Explanation& explanation, ElementType type = {});

// The type that a launch nearby gives to the object of a transfer: the next after an upload, the last before a
// download.
ElementType TypeOfTransfer(const RecordedCall& recorded, const Transfer& transfer);

// For the arguments of the recorded call's kernel. It must not outlive the call.
ArgumentWriter DeclaredTypes(const RecordedCall& recorded);

// The lines between the common start and the common end of two texts.
void ReportLines(std::string_view was, std::string_view is, Explanation& explanation);

// ":1-3", for the end of a rule.
std::string RuleRange(const Ranges& ranges);

}  // namespace cltape
