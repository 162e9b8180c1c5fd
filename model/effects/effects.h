// Which bytes of memory objects and of host memory a call reads and writes, and when.
//
//   Step step = model.Begin(call);
//   const Effects effects = EffectsOf(call, step);
//   if (!effects.unknown.empty()) ...  // The rest is not the whole story.
//   model.End(call, step);
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/effects/rules.h"
#include "model/state/model.h"

namespace cltape {

// What a command does to one memory object, when it runs.
struct ObjectAccess {
  ObjectPtr object;
  size_t use = 0;      // Its index in Step::uses.
  Region region;       // In the object, as Memory::packed() counts.
  bool exact = false;  // It touches every byte of `region`. If not, that is the whole object, and it may touch any.
  bool reads = false;
  bool writes = false;

  Memory& memory() const { return *As<Memory>(object); }
};

// Host memory whose bytes cross to or from a device.
struct HostAccess {
  char* base = nullptr;
  Region region;        // From `base`.
  ObjectPtr memory;     // The object at the other end; null if the call creates it, or if that end is on the host too.
  bool mapped = false;  // The bytes stand for the object's own, so the host may have changed only some.
  Region place = {};    // Where the same bytes lie in the object.

  const char* begin() const { return base + region.offset; }
  const char* end() const { return base + region.span().end(); }
};

// Memory that a command uses while the host can reach it too: fine-grained SVM, the host_ptr of
// CL_MEM_USE_HOST_PTR, and open mappings. Bytes may cross there with no call that says so.
struct SharedAccess : HostAccess {
  bool host_writes = false;
  bool device_writes = false;
};

// The reason in Effects::unknown for a call that a driver must refuse, as far as the model knows the object.
inline constexpr std::string_view kOutsideItsObject = "its region is not inside its object";
// And for one that may be right, but whose bytes can't be counted.
inline constexpr std::string_view kUnknownImageFormat = "cltape does not know the format of its image";

struct Effects {
  EffectKind kind = EffectKind::kNone;
  std::vector<ObjectAccess> objects;  // In the order of the parameters, or of the kernel's arguments.
  bool discards = false;              // The regions of `objects` lose their contents.

  // A write, a host_ptr, or a mapping for writing at its unmap. The device takes these bytes at some time between
  // the call and the end of its command.
  std::optional<HostAccess> upload;

  // A read, a map, a fill of plain memory, or fresh fine-grained SVM. The bytes are there once the command is complete.
  std::optional<HostAccess> download;

  // A trace names these by their places in the list, so the rule that makes it is part of the format.
  std::vector<SharedAccess> shared;

  // Why the call reaches memory that is not listed here, as in "it runs a native kernel"; empty if it doesn't.
  std::string_view unknown;

  // The object that a copy or a map reads, and the one that a copy, a fill or an unmap writes. Null unless exact.
  const ObjectAccess* source() const;
  const ObjectAccess* target() const;
};

// The step must not have ended. What a map or an allocation brings to the host is known only with the call's outcome.
Effects EffectsOf(const CallRecord& call, const Step& step);

// The same for a call in a replay, with what the driver said about its image in the recording.
Effects EffectsOf(const CallRecord& call, const Step& step, std::span<const Description> descriptions);

// Whether what EffectsOf() says before the call's outcome is known holds after it too, given the same descriptions.
inline bool IsSettledAtEntry(const Effects& effects) {
  return effects.kind != EffectKind::kMap && effects.kind != EffectKind::kAllocate;
}

// A parameter that is for SVM has a pointer into no allocation of OpenCL's, other than an end of a copy.
bool PassesPlainMemoryAsSvm(const CallRecord& call);

// The bytes that a fill of a buffer or of SVM repeats.
std::string PatternOf(const CallRecord& call);

// The host's end of a read, a write or a map of a buffer whose size is not known, on the call's word alone. Tests
// hand such buffers to a stub or a mock.
std::optional<HostAccess> UncheckedTransfer(const CallRecord& call, const Step& step);

// The host pointer that a map opens, or that an unmap closes. Null for other calls.
const Value& MappedPointer(const CallRecord& call);
const Value& UnmappedPointer(const CallRecord& call);

// For those that serve a map: the argument that names its object, where in that its pointer points, and the bytes or
// pixels behind the pointer, if they are inside the object.
const Value& MappedObject(const CallRecord& call);
uint64_t MapOffset(const CallRecord& call, const Memory& memory);
std::optional<Region> MappedRegion(const CallRecord& call, const Memory& memory);

}  // namespace cltape
