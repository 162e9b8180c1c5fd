// Calls as text, for logs, dumps, diffs and mismatch reports.
//
//   clEnqueueWriteBuffer(queue#1, buffer#2, blocking, offset 0, 4 KiB) = CL_SUCCESS -> event#1
#pragma once

#include <functional>
#include <string>

#include "cltape/call_record.h"

namespace cltape {

// Gives the text for an object, where there is more to say than its name: kernel#1 "saxpy".
using Labeler = std::function<std::string(ObjectName)>;

// The function and its arguments, on one line. Absent optional arguments, host pointers, and
// lengths that a list shows anyway are left out.
std::string FormatEntry(const CallRecord& call, const Labeler& label = {});

// The same, with the status and what the call gave back, if it returned.
std::string FormatCall(const CallRecord& call, const Labeler& label = {});

// One argument, or what was written through it, without its name.
std::string FormatArgument(const CallRecord& call, size_t position, const Labeler& label = {});
std::string FormatOutput(const CallRecord& call, size_t position, const Labeler& label = {});

// The constants that the value of a property in a list can be; kNone for a plain number.
EnumGroup PropertyGroup(uint64_t property);

// Bytes of unknown type in their likely readings, then in hex: 7 as int  (07 00 00 00).
std::string FormatBytes(std::string_view bytes);

}  // namespace cltape
