// What compiled kernels and the runtime share in memory. The compiler takes each offset from these structs.
#pragma once

#include <array>
#include <cstdint>

namespace cltape::engine {

// With SPIR's numbers.
enum class Space : uint8_t { kPrivate, kGlobal, kConstant, kLocal, kGeneric };

// Every value has *unset bits* beside it: a 1 for each bit that is undefined. If there is any, its *origin* tells why.
// An origin is kListed with a number in Origins, or else a private variable and the site that first read it.
namespace origin {
inline constexpr uint64_t kComputed = 1;  // The value is a result, and no mere copy.
inline constexpr uint64_t kListed = uint64_t{1} << 62;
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
}  // namespace cell

// What a pointer came from. Compiled code keeps each pointer as an Object and an offset.
struct Object {
  char* base = nullptr;
  uint64_t size = 0;
  uint64_t plain_size = 0;  // So many bytes can be read with no further check.
  char* unset = nullptr;    // Of private and local memory, at the same offsets.
  // Of local memory. Private memory keeps here the origins of what is stored in it, with 0 for its own unset bytes.
  uint64_t* cells = nullptr;
  Object* next = nullptr;       // In Context::escaped.
  uint32_t private_number = 0;  // One more than its position in KernelFacts::privates.
  uint8_t slot_shift = 0;       // The logarithm of the number of its bytes that share an origin.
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
using ImageFacts = std::array<uint64_t, static_cast<size_t>(ImageFact::kCount)>;

struct Item {
  std::array<uint32_t, 3> id;
  uint32_t number;  // get_local_linear_id()

  // What stands for it in a stamp: its number, and above that a count of its sub-group's barriers.
  uint32_t in_local = number;
  uint32_t in_global = number;
};

// The rows of Context::geometry. A fourth column has the answer for any further dimension.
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
};

inline constexpr uint64_t kFuel = 1 << 14;

// One thread's state while it runs a launch.
struct Context {
  alignas(kLargestValue) std::array<char, kLargestValue> value = {};
  std::array<char, kLargestValue> unset = {};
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

inline constexpr const char* kEntrySymbol = "cltape_entry";
inline constexpr const char* kConstantsSymbol = "cltape_constants";  // The address of each constant variable.

}  // namespace cltape::engine
