// Handles that outlive the backend that made them, as when a library keeps its context in a static and each test has
// a backend of its own. The next backend refuses them, and names the cure.
//
//   void Handle(Call& call) override {
//     if (RefuseStaleHandles(call)) return;
//     ...
#pragma once

#include <atomic>
#include <optional>
#include <string_view>
#include <vector>

#include "cltape/call.h"

namespace cltape {

class ObjectTable;

// The last lines of each message about such a handle.
inline constexpr std::string_view kStaleHandleCure =
    "  Only SimulatorTest and TapeTest share objects among tests: contexts, queues, programs, kernels, samplers, and\n"
    "  read-only buffers that keep their first contents. For more, run each test in a process of its own:\n"
    "  cltape_add_sim_test() and cltape_add_replay_test() do so with CASES.";

// For the destructor of a backend that invents handles: the program may still have this one, which must then never be
// retired. `maker`, such as "a simulator", must be a literal.
void MarkStale(const void* handle, ObjectName name, const char* maker);
bool IsStale(const void* handle);
void ForgetStaleHandles();

// For a stale handle that tests may share: its release is worth no message.
void ExpectLateRelease(const void* handle);

// As it is destroyed, marks the live objects that the backend of a table has handed out.
class StaleAtEnd {
 public:
  StaleAtEnd(ObjectTable& objects, const char* maker) : objects_(objects), maker_(maker) {}
  StaleAtEnd(const StaleAtEnd&) = delete;
  StaleAtEnd& operator=(const StaleAtEnd&) = delete;
  ~StaleAtEnd();

 private:
  ObjectTable& objects_;
  const char* maker_;
};

struct HandleArgument {
  const void* handle;
  ObjectKind kind;  // kNone for the value of a kernel argument, which may as well be a number.
};

// The handles that a call passes, also in lists, properties and an image's description. None is null.
std::vector<HandleArgument> HandleArguments(const Call& call);

// Whether it starts with a pointer to a dispatch table, as the handles of drivers and of cltape do.
bool LooksLikeHandle(const void* pointer);

// For a backend that has no driver, and doesn't know a handle of the call: if one is a driver's, says so once on
// standard error, and returns its kind. `receiver` is "a stub", say.
std::optional<ObjectKind> NameDriversHandle(const Call& call, const char* receiver);

// Gives a call the error for a bad handle. A release succeeds instead: it comes from a destructor, which may assert.
void RefuseHandle(Call& call, ObjectKind kind);

namespace internal {
[[gnu::visibility("hidden")]] extern constinit std::atomic<bool> any_stale_handle;
bool SearchAndRefuse(Call& call);
}  // namespace internal

inline bool AnyStaleHandle() { return internal::any_stale_handle.load(std::memory_order_relaxed); }

// If the call passes a stale handle: refuses it, says why on standard error unless that is known, and returns true.
inline bool RefuseStaleHandles(Call& call) { return AnyStaleHandle() && internal::SearchAndRefuse(call); }

}  // namespace cltape
