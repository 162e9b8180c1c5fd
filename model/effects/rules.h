// One rule for each function that touches memory or enqueues a command: what it does, and which of its parameters say
// where. EffectsOf() applies the rules to recorded calls, and the simulator to live ones.
#pragma once

#include <optional>

#include "cltape/function.h"
#include "cltape/opencl.h"

namespace cltape {

enum class EffectKind : uint8_t {
  kNone,
  kUnknown,   // A command that has no rule.
  kCopy,      // From `from` to `to`. A read or a write is a copy with the host at one end.
  kFill,      // Repeats a pattern or a color over `to`.
  kMap,       // Opens `from` to the host, laid out as `to`.
  kUnmap,     // Closes the mapping that `from` points to.
  kLaunch,    // Runs a kernel or a command buffer, which may touch any byte of its objects.
  kOnDevice,  // Does something else to its objects, and nothing to the host.
  kNative,    // Runs a function of the program.
  kMigrate,   // Moves `from` to another device; a flag lets it drop the contents.
  kFree,      // Frees SVM.
  kAcquire,   // Takes objects from another API.
  kRelease,   // Hands them back.
  kMarker,    // Only waits.
  kBarrier,   // Also holds back the later commands of its queue.
  kCreate,    // Makes a memory object, with `from` as its first contents if the flags say so.
  kAllocate,  // Makes SVM.
  kPass,      // Gives a kernel the pointers `from`.
};

// One end of a command.
struct Operand {
  enum class Where : uint8_t {
    kNowhere,
    kObject,  // A buffer or an image.
    kHost,    // The program's memory, which may also be SVM.
    kSvm,     // SVM, which on some devices may also be plain memory.
  };
  enum class Shape : uint8_t {
    kWhole,
    kLine,          // `size` bytes.
    kRect,          // `region` in bytes.
    kPixels,        // `region` in pixels of the command's image.
    kPackedPixels,  // As many bytes in a line as those pixels have.
    kLines,         // A list of pointers, each with one of `sizes`.
  };

  Where where = Where::kNowhere;
  Shape shape = Shape::kWhole;
  std::optional<Param> base;    // The object or the pointer.
  std::optional<Param> origin;  // An offset for a line, and otherwise three numbers.
  std::optional<Param> row_pitch;
  std::optional<Param> slice_pitch;
};

struct EffectRule {
  EffectKind kind = EffectKind::kNone;
  cl_command_type command = CL_COMMAND_USER;  // The CL_EVENT_COMMAND_TYPE of an event that the function makes.
  Operand from;
  Operand to;
};

const EffectRule& RuleOf(Function function);

inline bool IsLaunch(Function function) { return RuleOf(function).kind == EffectKind::kLaunch; }

// A marker or a barrier.
inline bool OnlyOrders(Function function) {
  return RuleOf(function).kind == EffectKind::kMarker || RuleOf(function).kind == EffectKind::kBarrier;
}

}  // namespace cltape
