// The program's handles and reference counts. Handles are checked by lookup, never by reading through them.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "simulator/objects/object.h"

namespace cltape::sim {

class Registry {
 public:
  struct Entry {
    Object* object = nullptr;      // Null once it is destroyed.
    std::shared_ptr<Object> held;  // While the program has a reference.
    ObjectName name;
    CallSite released;
  };

  Registry() = default;
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;
  ~Registry();

  ObjectName NextName(ObjectKind kind) { return {kind, ++last_number_[static_cast<size_t>(kind)]}; }

  ObjectName UpcomingName(ObjectKind kind) const { return {kind, last_number_[static_cast<size_t>(kind)] + 1}; }

  // Names the object, and gives the program a reference to it.
  void* Add(const std::shared_ptr<Object>& object, ObjectKind kind, CallSite site);

  // Null for a handle that was never ours, or whose object was destroyed long ago.
  const Entry* Find(const void* handle) const;

  void Retain(Object& object);
  void Release(Object& object, CallSite site);

  // Drops all the program's references.
  void ReleaseAll();

  // From an object's destructor.
  void Forget(Object& object);

  // Runs one of the program's callbacks on the calling thread, once the simulator's lock is released.
  void Defer(std::function<void()> callback) { deferred_.push_back(std::move(callback)); }
  std::vector<std::function<void()>> TakeDeferred() { return std::exchange(deferred_, {}); }

 private:
  std::array<uint64_t, kObjectKindCount> last_number_{};
  std::unordered_map<const void*, Entry> entries_;
  std::deque<void*> destroyed_;
  std::vector<std::function<void()>> deferred_;
};

}  // namespace cltape::sim
