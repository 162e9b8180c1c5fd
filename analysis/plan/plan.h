// Turns one process of a trace into things to do and to check, in order, for one thread and one device.
// `rerun` executes them, and the export to C++ prints them.
//
//   cltape::Plan plan(trace, 0);
//   while (std::optional<plan::Action> action = plan.Next()) std::visit(..., *action);
//
// There are no queries, callbacks or failed calls in a plan. Where the program polled, was called back, or blocked
// until another thread set a user event, the plan has made-up calls that wait.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analysis/walk/element_type.h"
#include "api/call/unset_fill.h"
#include "base/bytes/ranges.h"
#include "cltape/internal/region.h"
#include "cltape/trace_reader.h"

namespace cltape {
namespace plan {

// All platforms and devices of the trace become these, which the plan's user provides.
inline constexpr ObjectName kPlatform{ObjectKind::kPlatform, 1};
inline constexpr ObjectName kDevice{ObjectKind::kDevice, 1};

// The events that a plan makes for itself have numbers above this.
inline constexpr uint64_t kMadeUpEvents = uint64_t{1} << 40;

// The bytes with which the simulator fills new memory. Their phase in an image depends on the pitch.
inline constexpr std::string_view kSimulatorMark = "\xc3\xa7\xfd\x7f";
inline bool IsMarkByte(char byte) { return kSimulatorMark.find(byte) != std::string_view::npos; }

// Host memory, numbered from 1: a block of Allocate, or what a Call::opens.
using Area = uint64_t;

// Zeroed host memory that starts on a page.
struct Allocate {
  Area area = 0;
  uint64_t size = 0;
  bool marked = false;  // Filled with PlanOptions::mark instead; see Check::unset.
};

// The area is not used again. A block of Allocate can be freed.
struct Free {
  Area area = 0;
};

struct Header {
  std::string name;  // A relative path without "..", as the planned code includes it.
  std::string text;
};

// A call that must succeed. Each list and string of bytes has the length that its other argument gives. The only
// bare pointers (Value::Type::kPointer) are outputs, code, and the parameter at `host_position`.
struct Call {
  enum class Origin : uint8_t {
    kRecorded,
    kMadeUp,
    kProbe,  // Made up, and only reads memory for a Check.
  };
  Origin origin = Origin::kRecorded;

  // A made-up call has the number of the one that it serves. `result` and `outputs` name the new objects.
  // An Address is in SVM, or after the device address of a buffer. The count of a source's strings is 1.
  CallRecord record;

  int host_position = -1;  // This argument is the start of `host`: a block, or the mapping that the call unmaps.
  Area host = 0;
  uint64_t host_offset = 0;  // Only with PlanOptions::shares_staging: the argument lies so far into `host`.
  Area opens = 0;            // The pointer that the call returns: a mapping of a memory object, or SVM.

  std::string code;             // The source, binary or IL of a new program.
  std::vector<Header> headers;  // Of a build: write them to a folder, and put "-I FOLDER" before the options.
  std::string kernel;           // The name of the kernel that it launches.
};

// Where packed bytes lie in an area.
struct Place {
  Area area = 0;
  Region region;
  bool mapped_image = false;  // The pitches are not the region's, but those that clEnqueueMapImage gave this time.
};

// Copies `part` of the data to the packed bytes of the place from `to` on. At each relocation, which is an offset in
// the data, the address of its SVM is added.
struct Put {
  Place place;
  Data data;
  std::vector<Relocation> relocations;
  Range part;
  uint64_t to = 0;
};

// A launch that could write an object, and the argument through which.
struct Writer {
  uint64_t launch = 0;
  std::string kernel = {};
  uint32_t argument = 0;  // 65536 and above for SVM that the kernel reaches through pointers.
  std::string argument_name = {};
};

// What a recorded value means where only a kernel can have written, if it is neither zero nor a mark.
enum class Stray : uint8_t {
  kLitter,   // It was in the new memory, unless a snapshot shows a launch that changed it.
  kUnknown,  // That, or a launch without snapshots wrote it.
  kWritten,  // Such a launch wrote it, since new memory was zeroed in the recording.
};

// Something that the plan leaves out, to be summed up by reason.
struct Omission {
  std::string reason;  // "that failed in the recording"
  uint64_t calls = 0;
  uint64_t bytes = 0;
  bool may_hide_fault = false;  // A result that the program could use goes unchecked, so a run can't pass.

  void AddTo(std::map<std::string, Omission>& sums) const;
  std::string Text() const;  // "2 calls that failed in the recording"
};

// The place must hold `expected`, with its relocations applied as in Put. All ranges count packed bytes.
struct Check {
  uint64_t call = 0;  // The read, the map or the launch.
  Function function = Function::kEnqueueReadBuffer;
  ObjectName object;
  Place place;
  std::optional<Data> expected;  // Absent only with PlanOptions::watch_floats.
  std::vector<Relocation> relocations;

  // Set if `expected` is what the program saw without a wait, which need not be what the read gave. Then only
  // agreement tells anything, and this stands for a difference.
  std::optional<Omission> unless_equal;

  ElementType type;
  Region in_object;  // Where the bytes lie in the object; an image counts as tightly packed.
  std::optional<ImageLayout> image;

  Ranges ignored;                  // They differed between two runs of the program, or another read overwrote them.
  uint64_t overwritten_bytes = 0;  // How many of those are the latter. An Omission counts them.

  // Only a kernel can have written these. One that still holds the mark was not written in this run. That is a
  // difference if it was written in the recording, as `baseline`, `stray` or a run of the recorded kernels shows.
  Ranges unset;
  Stray stray = Stray::kLitter;

  Writer writer;  // This call if it is a snapshot, or else the last launch that could write the object.

  std::optional<Data> baseline;  // Of a snapshot: the recorded contents before the launch.
  std::vector<Relocation> baseline_relocations;
  Area before = 0;  // With PlanOptions::watch_floats: this run's contents before the launch.
};

using Action = std::variant<Allocate, Free, Call, Put, Check, Omission>;

bool HasSnapshots(const TraceReader& trace, size_t process);

}  // namespace plan

struct PlanOptions {
  bool snapshots = true;     // Check each launch that has them. That waits for it.
  bool isolate = false;      // Give such a launch its recorded inputs, and check nothing else.
  bool finish_each = false;  // clFinish after each command.
  bool watch_floats = false;

  // The simulator marks unwritten memory itself, and reports a use after release where a driver would crash.
  bool simulated = false;

  // A small write takes its bytes from the memory of the pending read that feeds it, as it did in the program.
  bool shares_staging = false;

  // What new memory is filled with. The simulator's own pattern stands in for kPoison.
  unsigned char mark = kPoison;
  bool simulator_marks() const { return simulated && mark == kPoison; }

  std::map<std::string, std::string> sources = {};  // Whole programs, by a kernel's name or as "program#3".
  std::vector<std::string> add_options = {};
  std::vector<std::string> remove_options = {};
  std::map<std::string, ElementType> types = {};  // By "KERNEL:INDEX", "buffer#3", or a type's name in the source.
};

// The trace is sound, but has a call that can't be made again. what() starts with "call 14".
class CannotRerun : public Error {
 public:
  using Error::Error;
};

class Plan {
 public:
  // `trace` must outlive it.
  Plan(const TraceReader& trace, size_t process, PlanOptions options = {});
  ~Plan();
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  // Throws CannotRerun, or Error for a call that contradicts itself or its data.
  std::optional<plan::Action> Next();

  // The keys of `sources` and `types`, and the options to remove, that have applied so far.
  const std::set<std::string>& used_edits() const;

  // Whether the records so far have text that the driver printed.
  bool printed() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cltape
