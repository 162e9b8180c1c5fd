// The bytes of trace.proto's messages to records, with all that a consumer relies on checked.
#pragma once

#include <optional>
#include <string_view>

#include "cltape/error.h"
#include "cltape/records.h"

namespace cltape::trace {

inline constexpr int kMaxValueDepth = 16;
inline constexpr size_t kMaxElements = size_t{1} << 20;  // Values, facts, transfers and feeds in a message.

// What all functions here throw. The caller knows the file and the place.
class Malformed : public Error {
 public:
  using Error::Error;
};

TraceHeader DecodeHeader(std::string_view bytes);
ProcessInfo DecodeProcess(std::string_view bytes);
DeviceInfo DecodeDevice(std::string_view bytes);
Ending DecodeEnding(std::string_view bytes, size_t processes);
std::vector<std::string> DecodeChunks(std::string_view bytes);

// A record, read only as far as is needed to follow its stream.
struct Outline {
  uint64_t records_between = 0;
  uint32_t thread = 0;
  uint32_t body_field = 0;  // Its number in trace.proto, or 0 for a body of a later version.
  std::string_view body;
  uint64_t calls_between = 0;
  std::optional<uint64_t> time;
};

// Takes the next record off the front of a Records message. False if it has no more.
bool TakeRecord(std::string_view& records, Outline& outline);

void DecodeEntry(std::string_view bytes, TracedCall& call);
void DecodeResult(std::string_view bytes, TracedCall& call);

// For a known body that is not a half of a call.
void DecodeBody(const Outline& outline, Record& record);

}  // namespace cltape::trace
