// How a program's binary was made. A trace keeps that with each binary that it holds, so that a program is its source
// and options by whichever way it was loaded.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cltape/records.h"

namespace cltape {

// The calls that create, specialize, compile, link and build. The last gives the binary's program, and describes it.
// Programs are numbered from 1, and all data stands in Data::bytes, however large.
using Origin = std::vector<TracedCall>;

// As stored: a small trace of its own. Both throw Error.
std::string EncodeOrigin(const Origin& origin);
Origin DecodeOrigin(std::string_view bytes);

// Whether the function creates a program from code, or changes its code.
bool MakesCode(const FunctionInfo& info);

// The program that such a call makes or changes.
ObjectName ProgramOf(const CallRecord& call);

// The first of the call's origins; null if it has none.
const Transfer* OriginOf(const TracedCall& call);

}  // namespace cltape
