// What a trace with TraceHeader::no_data leaves out. TraceWriter does so by itself; doing it twice changes nothing.
#pragma once

#include "cltape/records.h"

namespace cltape {

// Small data becomes a hash, as large data is already. Fill patterns, the names of headers, and answers and messages
// that can quote a kernel become the text "xxh128:" and the digits of their hash.
void LeaveOutData(TracedCall& call);
void LeaveOutData(Record::Body& body);

}  // namespace cltape
