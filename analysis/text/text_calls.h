// The line of a call in a text trace. What follows from the rest of the line is left out: the length of a list, the
// size of an answer, and the pointer that an output came through.
//
//   clSetKernelArg(kernel=kernel#1, arg_index=0, arg_value=float{2}) = CL_SUCCESS
#pragma once

#include <string>

#include "analysis/text/text_syntax.h"
#include "cltape/call_record.h"

namespace cltape::text {

// Whether `call` asks only for the size of the answer that `next` gets.
bool AsksSizeFor(const CallRecord& call, const CallRecord& next);

// With `size_is_next`, the size is written as the word "next". `value_type` is that of a kernel argument's components,
// or empty.
std::string SpellCall(const CallRecord& call, bool size_is_next, std::string_view value_type);

// Returns whether it has that word, which TakeSizeFrom() then resolves. All throw Error.
bool ReadCall(Line& line, CallRecord& call);
void TakeSizeFrom(const CallRecord* next, CallRecord& call);

}  // namespace cltape::text
