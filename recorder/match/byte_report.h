// The lines of an explanation that show how two inputs differ.
#pragma once

#include "recorder/match/explanation.h"

namespace cltape {

// How many bytes differ, and the first element that does. `place` is where the packed bytes lie in `object`.
void ReportBytes(const Input& was, const Input& is, const Ranges& differing, const Region& place, ObjectName object,
                 Explanation& explanation);

// The lines between the common start and the common end of two texts.
void ReportLines(std::string_view was, std::string_view is, Explanation& explanation);

// ":1-3", for the end of a rule.
std::string RuleRange(const Ranges& ranges);

}  // namespace cltape
