// Calls as text, for a caller that knows how kernels declare their parameters.
#pragma once

#include "cltape/format.h"

namespace cltape {

// The value of an argument of a kernel or of a mutable command, in its declared type. Empty if that is not known.
using ArgumentWriter = std::function<std::string(ObjectName owner, uint64_t index, std::string_view bytes)>;

// As in cltape/format.h.
std::string FormatEntry(const CallRecord& call, const Labeler& label, const ArgumentWriter& typed);
std::string FormatCall(const CallRecord& call, const Labeler& label, const ArgumentWriter& typed);
std::string FormatArgument(const CallRecord& call, size_t position, const Labeler& label, const ArgumentWriter& typed);

// What a kernel's argument is set to: an object, an address, or bytes.
std::string FormatKernelArgument(ObjectName owner, uint64_t index, const Value& value, const Labeler& label,
                                 const ArgumentWriter& typed);

// The shortest digits that give the same number, as OpenCL C spells it: 2.0f, 1e-05, -inf.
std::string RealLiteral(float value, std::string_view suffix = "f");
std::string RealLiteral(double value);

}  // namespace cltape
