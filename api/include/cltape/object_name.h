// Names such as buffer#3, which stand for handles in logs and traces and are never reused.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace cltape {

// The numbers are stored in traces, and never change.
enum class ObjectKind : uint8_t {
  kNone = 0,
  kPlatform = 1,
  kDevice = 2,
  kContext = 3,
  kQueue = 4,
  kBuffer = 5,
  kImage = 6,
  kPipe = 7,
  kSampler = 8,
  kProgram = 9,
  kKernel = 10,
  kEvent = 11,
  kSvm = 12,  // Unified shared memory too.
  kCommandBuffer = 13,
  kMutableCommand = 14,
  kSemaphore = 15,
  kAccelerator = 16,
};
inline constexpr size_t kObjectKindCount = 17;

constexpr bool IsMemory(ObjectKind kind) {
  return kind == ObjectKind::kBuffer || kind == ObjectKind::kImage || kind == ObjectKind::kPipe ||
         kind == ObjectKind::kSvm;
}

// Whether their handles have the same C type. SVM counts as a cl_mem.
constexpr bool SameHandleType(ObjectKind a, ObjectKind b) { return a == b || (IsMemory(a) && IsMemory(b)); }

struct ObjectName {
  ObjectKind kind = ObjectKind::kNone;
  uint64_t number = 0;  // Counts from 1 for each kind.

  explicit operator bool() const { return kind != ObjectKind::kNone; }
  bool operator==(const ObjectName&) const = default;
  std::strong_ordering operator<=>(const ObjectName&) const = default;
};

std::string_view ToString(ObjectKind kind);
std::string ToString(ObjectName name);
std::optional<ObjectName> ParseObjectName(std::string_view text);

}  // namespace cltape

template <>
struct std::hash<cltape::ObjectName> {
  size_t operator()(cltape::ObjectName name) const noexcept {
    return name.number * cltape::kObjectKindCount + static_cast<size_t>(name.kind);
  }
};
