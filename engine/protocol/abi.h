// What compiled kernels and the runtime share in memory. The compiler takes each offset from these structs.
#pragma once

#include <array>
#include <cstdint>

namespace cltape::engine {

// With SPIR's numbers.
enum class Space : uint8_t { kPrivate, kGlobal, kConstant, kLocal, kGeneric };

// Every value has *unset bits* beside it: a 1 for each bit that is undefined. If there is any, its *origin* tells why.
// An origin is kListed with a number in Origins. Or else it is a variable and the site that first read it: a private
// one, or with kOfObject, one of the launch's objects.
namespace origin {
inline constexpr uint64_t kComputed = 1;  // The value is a result, and no mere copy.
inline constexpr uint64_t kListed = uint64_t{1} << 62;
inline constexpr uint64_t kOfObject = uint64_t{1} << 61;
inline constexpr int kNumberShift = 1;  // Of the number in the list, or of the site.
inline constexpr int kVariableShift = 32;
}  // namespace origin

// A *cell* remembers an access to a few bytes, to find races. From the top: the *stamp*, which tells who made it and
// between which barriers; the *mark* of its site; and flags.
namespace cell {
inline constexpr uint64_t kRead = 0, kWrite = 1, kAtomic = 2, kAtomicRead = 3, kUse = 3;
inline constexpr uint64_t kByItems = 4;        // Others of the group did the like, with no barrier between.
inline constexpr uint64_t kByGroups = 8;       // Other groups did the like; in local memory, other sub-groups.
inline constexpr uint64_t kAfterWrite = 16;    // The group wrote here before.
inline constexpr uint64_t kLocked = 32;        // A thread is writing the bytes.
inline constexpr uint64_t kAfterRelease = 64;  // The work-item had made a release since its last barrier.
inline constexpr int kMarkShift = 7;
inline constexpr int kStampShift = 21;
inline constexpr uint64_t kMarks = uint64_t{1} << (kStampShift - kMarkShift);
// If a cell agrees with a plain access in these bits, only that work-item has been there.
inline constexpr uint64_t kTellsOfOthers = ~uint64_t{0} << kStampShift | kByItems | kByGroups | kAtomic;
inline constexpr uint32_t kMostInLine = 4;  // For one access.
// So many cells ahead of an access are fetched, for the next group, whose rows are too many for the processor to
// foresee.
inline constexpr uint64_t kAhead = 32;
}  // namespace cell

// Global memory is followed in pages. The *state* of one is kUndefined, kDefined or kExposed, or else the address of
// its unset bits.
namespace page {
inline constexpr uint64_t kSize = 4096;
inline constexpr uintptr_t kUndefined = 0, kDefined = 1, kExposed = 2;
}  // namespace page

// What the usual access to some global memory needs, in one place. Each size is for a cell::kRead and for a
// cell::kWrite, and is 0 if none is usual.
struct UsualAccess {
  std::array<uint64_t, 2> size = {};
  std::array<uint64_t, 2> size_in_line = {};  // Its granule and its alignment are those that the compiler has assumed.
  uint64_t* cells = nullptr;                  // From Object::base on; null if no race is possible.
  uint64_t* leases = nullptr;                 // One for each page,
  const uintptr_t* states = nullptr;          // as are these.
  uint64_t in_pages = 0;                      // Where Object::base lies in those.
  int shift = 0;
};

// What a pointer came from. Compiled code keeps each pointer as an Object and an offset.
struct Object {
  char* base = nullptr;
  uint64_t size = 0;
  uint64_t plain_size = 0;  // So many bytes can be read with no further check.
  char* unset = nullptr;    // Of private and local memory, at the same offsets.
  // Of local memory. Private memory keeps here the origins of what is stored in it, with 0 for its own unset bytes.
  uint64_t* cells = nullptr;
  const UsualAccess* usual = nullptr;  // Of global and constant memory.
  Object* next = nullptr;              // In Context::escaped.
  uint32_t private_number = 0;         // One more than its position in KernelFacts::privates.
  uint8_t slot_shift = 0;              // The logarithm of the number of its bytes that share an origin.
  Space space = Space::kPrivate;
};

// Clang's numbers for memory_order and memory_scope.
inline constexpr uint32_t kRelaxed = 0, kAcquire = 2, kRelease = 3, kSequentiallyConsistent = 5;
inline constexpr uint32_t kGroupScope = 1, kDeviceScope = 2, kAllDevicesScope = 3, kSubGroupScope = 4;
inline bool IsWide(uint32_t scope) { return scope == kDeviceScope || scope == kAllDevicesScope; }

// CLK_LOCAL_MEM_FENCE and CLK_GLOBAL_MEM_FENCE
inline constexpr uint32_t kLocalFence = 1, kGlobalFence = 2;

// The offset of an access whose address is undefined. That has had its report, so the access is dropped in silence.
inline constexpr uint64_t kUndefinedOffset = 0x8000'dead'0000'0000;

// A kernel's handle of an image points to one of these.
enum class ImageFact : uint8_t { kWidth, kHeight, kDepth, kArraySize, kChannelType, kChannelOrder, kCount };
struct ImageFacts {
  std::array<uint64_t, static_cast<size_t>(ImageFact::kCount)> answers = {};

  // Compiled code reads a pixel itself if its channels are in the order of a color, and are words or unsigned bytes.
  // It loads 16 bytes for that.
  const char* base = nullptr;
  std::array<uint64_t, 3> ends_in_line = {};  // By ColorKind: the offsets below this may be read so.
  std::array<uint64_t, 3> strides = {};
  std::array<int32_t, 3> last = {};
  uint32_t has_bytes = 0;
  std::array<uint32_t, 4> kept = {};   // A mask for the lanes that have a channel,
  std::array<uint32_t, 4> given = {};  // and the bits of the others.
};

// OpenCL C's CLK_ constants.
namespace sampler {
inline constexpr uint64_t kNormalized = 1, kAddressing = 0xe, kLinear = 0x20;
inline constexpr uint64_t kClampToEdge = 2, kClamp = 4;
}  // namespace sampler

struct Item {
  std::array<uint32_t, 3> id;
  uint32_t number;  // get_local_linear_id()

  // What stands for it in a stamp: its number, and above that a count of its sub-group's barriers.
  uint32_t in_local = number;
  uint32_t in_global = number;
};

// A *row* is so many work-items that follow each other in the first dimension of a group.
inline constexpr int kRow = 16;
inline constexpr size_t kLargestInRow = 16;  // The size of a value that differs between its work-items.

// Before a row changes some bytes, it appends them to a log, and then this.
struct UndoEntry {
  void* place;
  size_t size;
};
struct UndoRoom {
  char* next = nullptr;
  char* full = nullptr;  // An access that begins below this has room for all that it changes.
};

// The lines of Context::geometry. A fourth column has the answer for any further dimension.
enum class Geometry : uint8_t {
  kGlobalSize,
  kGlobalOffset,
  kLocalSize,
  kEnqueuedLocalSize,
  kGroups,
  kGroupId,
  kFirstId,  // The global id of the group's first work-item.
  kCount
};

inline constexpr size_t kLargestValue = 128;  // A double16.

// What a work-item gives to a Collective, and what it gets.
struct Exchange {
  uint64_t origin;
  uint64_t result_origin;
  uint64_t index;
  std::array<char, 4 * kLargestValue>
      bytes;  // The operand, its unset bits, the result and its unset bits, with no gaps.
};

struct Context;

// What compiled code calls. A site is a position in KernelFacts::sites. Values travel in Context::value, and their
// unset bits in Context::unset; with an origin of 0 there are none, and Context::unset means nothing.
struct Hooks {
  uint64_t (*load)(Context*, Object*, uint64_t offset, uint32_t site);  // Returns the origin.
  void (*store)(Context*, Object*, uint64_t offset, uint32_t site, uint64_t origin);
  uint64_t (*atomic)(Context*, Object*, uint64_t offset, uint32_t site, uint64_t origin, uint64_t operand,
                     uint64_t expected, uint32_t order, uint32_t scope);
  void (*fence)(Context*, uint32_t flags, uint32_t order, uint32_t scope);
  // The color is at the start of Context::value, and the coordinates follow.
  uint64_t (*image)(Context*, const ImageFacts*, uint32_t site, uint64_t origin, uint64_t sampler);
  uint64_t (*copy)(Context*, uint32_t site, Object* to, uint64_t to_offset, Object* from, uint64_t from_offset,
                   uint64_t count, uint64_t stride, uint64_t event);
  void (*await)(Context*, uint32_t site, uint64_t event);
  uint32_t (*print)(Context*, uint32_t site, const char* arguments);  // Each takes kLargestValue bytes.
  uint32_t (*space)(Context*, Object*, uint64_t offset);              // Of a generic pointer.
  void (*undefined)(Context*, uint32_t site, uint64_t origin);
  void (*trap)(Context*, uint32_t site);
  uint32_t (*refuel)(Context*, uint32_t site);  // After kFuel turns of loops. With 0, the function must return.

  // Before a row accesses global memory by itself: from `offset` on with no gaps, or at Context::offsets. With 0, it
  // must give up.
  uint32_t (*claim_row)(Context*, Object*, uint32_t site, uint64_t offset);
  uint32_t (*claim_each)(Context*, Object*, uint32_t site);
};

inline constexpr uint64_t kFuel = 1 << 14;

// One thread's state while it runs a launch.
struct Context {
  alignas(kLargestValue) std::array<char, kLargestValue> value = {};
  std::array<char, kLargestValue> unset = {};
  // Stands for the unset bits of a defined page. Only zeros are stored.
  std::array<char, kRow* kLargestInRow> no_bits = {};
  std::array<uint64_t, kRow> offsets = {};
  UndoRoom undo = {};
  Hooks hooks = {};
  Object* const* objects = nullptr;        // One for each of KernelFacts::objects.
  Object* nowhere = nullptr;               // For a pointer whose object is not known. The offset is then its address.
  const char* const* arguments = nullptr;  // The bytes of each value, sampler and image handle.
  std::array<std::array<uint64_t, 4>, static_cast<size_t>(Geometry::kCount)> geometry = {};
  uint64_t dimensions = 1;
  char* frames = nullptr;     // What each work-item keeps across barriers.
  uint64_t* stops = nullptr;  // Where each is: the barrier's site, and below that the place to go on from.
  Exchange* exchanges = nullptr;
  uint64_t seed = 0;
  uint64_t* counters = nullptr;  // For coverage.

  const Item* item = nullptr;
  uint64_t local_since = 0;   // Cells of local memory below this are from before the last barrier.
  uint64_t global_since = 0;  // Those of global memory, from before this launch.
  uint64_t global_now = 0;    // The stamp of the group's first work-item there.
  uint64_t token = 0;         // The lease of a page that this thread holds.
  uint64_t sees_atomics = 0;  // The runtime must see each atomic, since it may excuse or race with an earlier access.
  uint64_t fence = 0;         // The flags of the latest barrier.
  Object* escaped = nullptr;  // The private variables that a pointer from memory or from an integer may lead to.
  uint64_t fuel = kFuel;
  uint64_t breaks = 0;  // Code that is compiled for a debugger stops if this is set.
};

// Runs each of the work-items to its next barrier or its end. Returns that barrier's site, kEnded or kDiverged.
using Entry = uint32_t (*)(Context*, const Item* items, uint64_t count);
inline constexpr uint32_t kEnded = 0;
inline constexpr uint32_t kDiverged = UINT32_MAX;
inline constexpr int kStopShift = 32;

// Runs a row at once, with vector instructions. It *gives up*, and returns 0, at anything that is not plainly in order,
// or where its work-items would take different ways. Not every kernel has one.
using RowEntry = uint32_t (*)(Context*, const Item* first);

inline constexpr const char* kEntrySymbol = "cltape_entry";
inline constexpr const char* kRowEntrySymbol = "cltape_row_entry";
inline constexpr const char* kConstantsSymbol = "cltape_constants";  // The address of each constant variable.

}  // namespace cltape::engine
