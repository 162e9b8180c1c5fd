// What a trace holds, as C++. trace.proto says what each field means.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cltape/call_record.h"
#include "cltape/data.h"
#include "cltape/range.h"

namespace cltape {

enum class Purpose : uint8_t {
  kNone,
  kUpload,
  kDownload,
  kSource,
  kBinary,
  kHeader,
  kAnswer,
  kSnapshot,
  kOrigin,
  kPrinted,
  kNative,
  kSeen,
  kChanged
};
inline constexpr Purpose kLastPurpose = Purpose::kChanged;

// Whether the program supplies data of this purpose.
constexpr bool IsInput(Purpose purpose) {
  return purpose == Purpose::kUpload || purpose == Purpose::kSource || purpose == Purpose::kBinary ||
         purpose == Purpose::kHeader;
}

// A snapshot's slot is its argument's index. From this one on, it is SVM that the kernel reaches through pointers.
inline constexpr uint32_t kFirstIndirectSlot = 65536;

// "upload", "download", "source" and so on.
std::string_view ToString(Purpose purpose);

struct Relocation {
  uint64_t offset = 0;
  ObjectName target;
  bool operator==(const Relocation&) const = default;
};

struct Feed {
  Range range;
  uint64_t call = 0;
  uint32_t slot = 0;
  uint64_t source_offset = 0;
  bool operator==(const Feed&) const = default;
};

struct Inclusion {
  uint32_t file = 0;
  std::string name;
  bool angled = false;
  bool operator==(const Inclusion&) const = default;
};

struct Transfer {
  enum class State : uint8_t { kStored, kPending, kWithheld };

  Purpose purpose = Purpose::kNone;
  uint32_t slot = 0;
  State state = State::kStored;
  ObjectName object;
  std::string name;
  Data data;
  std::optional<Data> baseline;
  std::vector<Relocation> relocations;                // In order, and inside the data.
  std::vector<Feed> feeds;                            // Inside the data. Where two overlap, the later one holds.
  std::vector<Relocation> baseline_relocations = {};  // Of a snapshot.
  std::vector<Inclusion> included_by = {};            // Of a header.
  bool operator==(const Transfer&) const = default;
};

// An entry, joined with its result and its data if it returned.
struct TracedCall : CallRecord {
  std::vector<Transfer> transfers;
  std::optional<uint64_t> entry_time;  // CLOCK_MONOTONIC, in nanoseconds.
  std::optional<uint64_t> result_time;
  uint64_t result_tick = 0;  // Set by the reader.
  std::string place = {};
};

struct LateData {
  uint64_t call = 0;
  Transfer transfer;
};

struct CallbackBegin {
  uint64_t call = 0;
  cl_int status = CL_SUCCESS;
  std::string error_text;
  std::string private_info;
  uint64_t inside_call = 0;
};

struct CallbackEnd {
  uint64_t call = 0;
};

struct DeviceTimes {
  uint64_t call = 0;
  uint64_t queued = 0;
  uint64_t submitted = 0;
  uint64_t started = 0;
  uint64_t ended = 0;
};

struct Note {
  enum class Kind : uint8_t { kRemark, kLimit, kNotReplayable };
  Kind kind = Kind::kRemark;
  uint64_t call = 0;
  std::string text;
};

// Whether the note tells of something that a replay can't reproduce.
bool IsLimit(const Note& note);

struct Exit {
  int status = 0;
  uint64_t inside_call = 0;
};

struct Checkpoint {
  uint64_t calls = 0;
  uint64_t skipped_calls = 0;
  uint64_t skipped_launches = 0;
};

// One thing that happened in a process.
struct Record {
  // Traces depend on this order.
  using Body = std::variant<TracedCall, LateData, CallbackBegin, CallbackEnd, DeviceTimes, Note, Exit, Checkpoint>;

  uint64_t tick = 0;  // Orders the records of a process, from 1. For a call, that of its entry.
  uint32_t thread = 0;
  Body body;
};

struct TraceHeader {
  std::string writer;  // Filled in by the writer.
  std::string program;
  bool from_source = false;
  bool passthrough = false;
  bool timing = false;
  bool no_data = false;
  bool unevaluated_includes = false;
  bool zeroed_heap = false;
  std::string key_id = {};
  std::string launcher_options = {};
};

struct ProcessInfo {
  std::string program;
  uint64_t pid = 0;
  uint64_t parent_pid = 0;
};

struct DeviceInfo {
  std::string name;
  std::string platform;
  std::string driver_version;
  std::map<cl_uint, std::string> answers = {};  // As in DeviceDescription.
  bool operator==(const DeviceInfo&) const = default;
};

struct Unchecked {
  uint32_t process = 0;  // A position in TraceReader::processes().
  uint64_t call = 0;
  Purpose purpose = Purpose::kNone;
  uint32_t slot = 0;
  std::vector<Range> ranges;
};

struct Ending {
  int status = 0;
  int signal = 0;
  std::vector<Unchecked> unchecked;
};

}  // namespace cltape
