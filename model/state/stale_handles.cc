#include "model/state/stale_handles.h"

#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "api/call/icd.h"
#include "base/os/forks.h"
#include "base/os/memory/reachable.h"
#include "base/os/memory/readable.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/handles.h"
#include "model/decode/decode.h"
#include "model/decode/value_reader.h"
#include "model/state/call_notes.h"

namespace cltape {

constinit std::atomic<bool> internal::any_stale_handle = false;

namespace {

struct StaleHandles {
  struct Entry {
    ObjectName name;
    const char* maker = nullptr;
    bool told = false;
    bool inherited = false;
  };

  GlobalMutex mutex;
  std::unordered_map<const void*, Entry> entries;
  std::unordered_set<const void*> drivers_handles;  // Those that have been reported.
  bool told_of_release = false;
};

StaleHandles& Stale() {
  static auto& stale = NewUnscanned<StaleHandles>();  // Statics release their objects during exit.
  return stale;
}

// A use is reported once for each handle. A program releases many handles together, so only its first release is.
// `ends_it` is for what destructors do: they also ask a device whether it needs a release.
std::optional<StaleHandles::Entry> Meet(const void* handle, bool releases, bool ends_it) {
  const std::lock_guard lock(Stale().mutex);
  const auto found = Stale().entries.find(handle);
  if (found == Stale().entries.end()) return std::nullopt;
  StaleHandles::Entry entry = found->second;
  entry.told =
      (ends_it && entry.inherited) || std::exchange(releases ? Stale().told_of_release : found->second.told, true);
  return entry;
}

// The memory may be anything, and even freed.
__attribute__((no_sanitize("address", "thread"))) const void* const* FollowPointer(const void* const* place) {
  if (reinterpret_cast<uintptr_t>(place) % sizeof(void*) != 0 || !IsStillMapped(place, sizeof(void*))) return nullptr;
  return static_cast<const void* const*>(*place);
}

}  // namespace

void MarkStale(const void* handle, ObjectName name, const char* maker) {
  const std::lock_guard lock(Stale().mutex);
  Stale().entries.emplace(handle, StaleHandles::Entry{name, maker});
  internal::any_stale_handle = true;
}

void ForgetStaleHandles() {
  const std::lock_guard lock(Stale().mutex);
  Stale().entries.clear();
}

void ExpectLateRelease(const void* handle) {
  const std::lock_guard lock(Stale().mutex);
  if (const auto found = Stale().entries.find(handle); found != Stale().entries.end()) found->second.inherited = true;
}

bool IsStale(const void* handle) {
  if (!AnyStaleHandle()) return false;
  const std::lock_guard lock(Stale().mutex);
  return Stale().entries.contains(handle);
}

StaleAtEnd::~StaleAtEnd() {
  for (size_t number = 1; number < kObjectKindCount; ++number) {
    const auto kind = static_cast<ObjectKind>(number);
    if (kind == ObjectKind::kSvm) continue;  // Its address will be used again.
    for (ObjectName name = objects_.NextName(kind); --name.number != 0;) {
      const ObjectPtr& object = objects_.Find(name);
      if (object && object->alive() && object->origin != Object::Origin::kForeign) {
        MarkStale(object->handle, name, maker_);
      }
    }
  }
}

std::vector<HandleArgument> HandleArguments(const Call& call) {
  std::vector<HandleArgument> found;
  const auto add = [&](uint64_t word, ObjectKind kind) {
    if (word != 0) found.push_back({reinterpret_cast<const void*>(word), kind});
  };
  const auto& parameters = call.info().parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const ParameterInfo& parameter = parameters[i];
    const auto* data = call.At<const void*>(i);
    const uint64_t length = parameter.length_from >= 0 ? call.At(parameter.length_from) : 0;
    const auto has_words = [&](uint64_t count) { return IsReadable(data, count * sizeof(void*)); };
    if (data == nullptr) continue;
    if (parameter.role == Role::kHandle) {
      add(call.At(i), parameter.kind);
    } else if (parameter.role == Role::kHandles && length <= kMaxListLength && has_words(length)) {
      for (size_t k = 0; k < length; ++k) add(WordAt(data, k), parameter.kind);
    } else if (parameter.role == Role::kArgument && length == sizeof(void*) && has_words(1)) {
      add(WordAt(data, 0), ObjectKind::kNone);
    } else if (parameter.role == Role::kImageDesc && IsReadable(data, sizeof(cl_image_desc))) {
      add(reinterpret_cast<uintptr_t>(static_cast<const cl_image_desc*>(data)->buffer), ObjectKind::kBuffer);
    } else if (parameter.role == Role::kProperties) {
      for (size_t k = 0; has_words(k + 2) && WordAt(data, k) != 0; k += 2) {
        if (WordAt(data, k) == CL_CONTEXT_PLATFORM) add(WordAt(data, k + 1), ObjectKind::kPlatform);
      }
    }
  }
  return found;
}

bool LooksLikeHandle(const void* pointer) {
  const void* const* table = FollowPointer(static_cast<const void* const*>(pointer));
  if (!IsStillMapped(table, sizeof(void*))) return false;
  // Every driver has clGetPlatformInfo, clGetDeviceIDs and clGetDeviceInfo, which come next after the first entry.
  for (int entry = 1; entry <= 3; ++entry) {
    const void* function = FollowPointer(table + entry);
    if (function == nullptr || !IsStillMapped(function, 1)) return false;
  }
  return true;
}

std::optional<ObjectKind> NameDriversHandle(const Call& call, const char* receiver) {
  for (const auto& [handle, kind] : HandleArguments(call)) {
    if (kind == ObjectKind::kNone || !LooksLikeHandle(handle)) continue;
    if (FollowPointer(static_cast<const void* const*>(handle)) == StrayDispatch()) continue;
    if (std::unique_lock lock(Stale().mutex); Stale().drivers_handles.insert(handle).second) {
      lock.unlock();
      Warn(Format("stale handle: {} gives {} a handle that a driver made.\n{}", call.info().name, receiver,
                  kStaleHandleCure));
    }
    return kind;
  }
  return std::nullopt;
}

void RefuseHandle(Call& call, ObjectKind kind) {
  call.Fail(call.info().category == Category::kRelease ? CL_SUCCESS : InvalidHandleError(kind));
}

bool internal::SearchAndRefuse(Call& call) {
  const bool releases = call.info().category == Category::kRelease;
  for (const HandleArgument& argument : HandleArguments(call)) {
    const auto stale = Meet(argument.handle, releases, releases || call.function() == Function::kGetDeviceInfo);
    if (!stale) continue;
    const std::string fact =
        Format("{} is given {} of {} that no longer exists", call.info().name, ToString(stale->name), stale->maker);
    CallNotes::Explain(fact);
    if (!stale->told) {
      Warn(Format("stale handle: {}, and {}.\n{}", fact, releases ? "does nothing" : "fails", kStaleHandleCure));
    }
    RefuseHandle(call, stale->name.kind);
    return true;
  }
  return false;
}

}  // namespace cltape
