#include "simulator/calls/registry.h"

#include "base/text/text.h"
#include "cltape/handles.h"
#include "cltape/own_calls.h"
#include "model/state/stale_handles.h"

namespace cltape::sim {

std::string CallSite::Label() const { return Format("call {} ({})", number, Info(function).name); }

Object::~Object() {
  if (registry != nullptr && handle != nullptr) registry->Forget(*this);
}

Registry::~Registry() {
  ReleaseAll();
  for (const auto& [handle, entry] : entries_) {
    if (entry.object != nullptr) entry.object->registry = nullptr;
    if (!IsStale(handle)) RetireHandle(const_cast<void*>(handle));
  }
}

void* Registry::Add(const std::shared_ptr<Object>& object, ObjectKind kind, CallSite site) {
  // Objects that a layer creates for itself get no number, so that the program's are numbered as in its trace.
  object->name = OwnCalls::active() ? ObjectName{kind, 0} : NextName(kind);
  object->handle = NewHandle();
  object->created = site;
  object->references = 1;
  object->registry = this;
  entries_[object->handle] = {object.get(), object, object->name};
  return object->handle;
}

const Registry::Entry* Registry::Find(const void* handle) const {
  const auto found = entries_.find(handle);
  return found != entries_.end() ? &found->second : nullptr;
}

void Registry::Retain(Object& object) {
  if (object.references++ == 0) entries_[object.handle].held = object.shared_from_this();
}

void Registry::Release(Object& object, CallSite site) {
  if (--object.references != 0) return;
  Entry& entry = entries_[object.handle];
  entry.released = site;
  const std::shared_ptr<Object> last = std::move(entry.held);
}

// This runs as the simulator ends. The program may still have the handles, so mark them as stale for a clear error.
void Registry::ReleaseAll() {
  std::vector<std::shared_ptr<Object>> held;
  held.reserve(entries_.size());
  for (auto& [handle, entry] : entries_) {
    if (entry.held) MarkStale(handle, entry.name, "a simulator");
    held.push_back(std::move(entry.held));
  }
}

void Registry::Forget(Object& object) {
  constexpr size_t kRemembered = size_t{1} << 16;
  entries_[object.handle].object = nullptr;
  destroyed_.push_back(object.handle);
  if (destroyed_.size() <= kRemembered) return;
  entries_.erase(destroyed_.front());
  if (!IsStale(destroyed_.front())) RetireHandle(destroyed_.front());
  destroyed_.pop_front();
}

}  // namespace cltape::sim
