// What a trace with TraceHeader::no_data leaves out. TraceWriter does so by itself.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cltape/records.h"
#include "trace/format/hash_key.h"

namespace cltape {

inline constexpr std::string_view kKeyedPrefix = "keyed:";

// Data becomes keyed hashes. Arguments that are bytes, the names of headers, and answers and messages that can quote a
// kernel become kKeyedPrefix and the digits of theirs. A note loses what it has in double quotes.
//
// With no key, the record gets the form that it has in a trace with no key_id, for a comparison with one. A record that
// has that form already can be given too, with or without a key.
void LeaveOutData(TracedCall& call, const std::optional<HashKey>& key);
void LeaveOutData(Record::Body& body, const std::optional<HashKey>& key);

// Throws FileError unless a writer with the header `adding` leaves out what the trace at `path` does, with the same
// key.
void RequireSameHiding(const TraceHeader& trace, const TraceHeader& adding, const std::string& path);

}  // namespace cltape
