#include "model/state/object_table.h"

#include "base/text/text.h"

namespace cltape {
namespace {

constexpr size_t kDestroyedObjectsKept = 256;

template <typename Map, typename Key, typename Entry>
void EraseIfSame(Map& map, const Key& key, const Entry& entry) {
  const auto found = map.find(key);
  if (found != map.end() && found->second == entry) map.erase(found);
}

}  // namespace

const ObjectPtr& NoObject() {
  static const auto* const none = new ObjectPtr;  // Never destroyed: programs call OpenCL during exit.
  return *none;
}

// Attachments may refer to other objects, in circles.
ObjectTable::~ObjectTable() {
  for (const auto& [name, object] : by_name_) object->DropParts();
}

const ObjectPtr& ObjectTable::Find(ObjectName name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? found->second : NoObject();
}

const ObjectPtr& ObjectTable::FindHandle(const void* handle) const {
  const auto found = by_handle_.find(handle);
  return found != by_handle_.end() ? found->second : NoObject();
}

Memory* ObjectTable::FindSvm(const void* address) const {
  const auto found = svm_.lower_bound(address);
  if (found == svm_.end()) return nullptr;
  const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(found->first);
  return offset <= found->second->size ? found->second : nullptr;
}

void ObjectTable::Add(const ObjectPtr& object) {
  if (!by_name_.emplace(object->name, object).second) return;
  for (const ObjectPtr* holder : {&object->parent, &object->context}) {
    if (*holder) ++(*holder)->dependents;
  }
  if (object->handle == nullptr) return;
  // Drivers reuse an address at once, so the release of its last owner may still be on its way here.
  if (object->name.kind == ObjectKind::kSvm) {
    svm_[object->handle] = As<Memory>(object);
  } else {
    by_handle_[object->handle] = object;
  }
}

void ObjectTable::Release(const ObjectPtr& object, std::vector<ObjectPtr>& destroyed) {
  // Nobody knows how many references a foreign object began with.
  if (object->origin != Object::Origin::kCreated || object->references == 0 || --object->references > 0) return;
  if (object->name.kind == ObjectKind::kSvm) EraseIfSame(svm_, object->handle, object.get());
  if (!object->alive()) Destroy(object, destroyed);
}

void ObjectTable::Destroy(const ObjectPtr& object, std::vector<ObjectPtr>& destroyed) {
  destroyed.push_back(object);
  for (const ObjectPtr* holder : {&object->parent, &object->context}) {
    if (*holder && --(*holder)->dependents == 0 && !(*holder)->alive()) Destroy(*holder, destroyed);
  }
  if (object->pins == 0) Bury(object);
}

void ObjectTable::Unpin(const ObjectPtr& object) {
  if (--object->pins == 0 && !object->alive()) Bury(object);
}

void ObjectTable::Bury(const ObjectPtr& object) {
  buried_.push_back(object);
  if (buried_.size() <= kDestroyedObjectsKept) return;
  const ObjectPtr oldest = std::move(buried_.front());
  buried_.pop_front();
  if (oldest->alive() || oldest->pins > 0) return;
  EraseIfSame(by_handle_, oldest->handle, oldest);
  by_name_.erase(oldest->name);
}

std::string ObjectTable::Label(ObjectName name) const {
  const KernelObject* kernel = As<KernelObject>(Find(name));
  if (kernel == nullptr || kernel->function_name.empty()) return ToString(name);
  return ToString(name) + ' ' + Quote(kernel->function_name);
}

}  // namespace cltape
