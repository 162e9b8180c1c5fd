#include "model/state/object_table.h"

#include <algorithm>
#include <utility>

#include "base/text/text.h"

namespace cltape {
namespace {

constexpr size_t kDestroyedObjectsKept = 256;

template <typename Map, typename Key, typename Entry>
void EraseIfSame(Map& map, const Key& key, const Entry& entry) {
  const auto found = map.find(key);
  if (found != map.end() && found->second == entry) map.erase(found);
}

Memory* Holding(const std::map<const void*, Memory*, std::greater<>>& by_address, const void* address) {
  const auto found = by_address.lower_bound(address);
  if (found == by_address.end()) return nullptr;
  const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(found->first);
  return offset <= found->second->size ? found->second : nullptr;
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

Memory* ObjectTable::FindSvm(const void* address) const { return Holding(svm_, address); }

Memory* ObjectTable::FindPointee(const void* address) const {
  Memory* svm = FindSvm(address);
  return svm != nullptr ? svm : Holding(addressed_, address);
}

void ObjectTable::SetDeviceAddress(Memory& buffer, char* address) {
  if (buffer.address == nullptr) addressed_[buffer.address = address] = &buffer;
}

char* ObjectTable::MapImport(int descriptor, uint64_t size) {
  constexpr size_t kCallsUnderWay = 16;
  if (imports_.size() == kCallsUnderWay) imports_.pop_front();
  return imports_.emplace_back(std::make_shared<DescriptorMemory>(descriptor, size))->data();
}

void ObjectTable::Hold(CommandBufferObject& buffer, const ObjectPtr& object) {
  if (object->name.kind != ObjectKind::kSvm && buffer.held.emplace(object->name, object).second) ++object->dependents;
}

void ObjectTable::Add(const ObjectPtr& object) {
  if (!by_name_.emplace(object->name, object).second) return;
  for (const ObjectPtr* holder : {&object->parent, &object->context}) {
    if (*holder) ++(*holder)->dependents;
  }
  if (object->name.kind == ObjectKind::kSvm) live_svm_.emplace(object->name, object);
  if (object->handle == nullptr) return;
  if (const Memory* memory = imports_.empty() ? nullptr : As<Memory>(object); memory != nullptr && memory->uses_host) {
    const auto own = std::ranges::find(imports_, memory->host, &DescriptorMemory::data);
    if (own != imports_.end()) {
      object->Part<std::shared_ptr<DescriptorMemory>>() = *own;
      imports_.erase(own);
    }
  }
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
  if (object->name.kind == ObjectKind::kSvm) {
    EraseIfSame(svm_, object->handle, object.get());
    live_svm_.erase(object->name);
  }
  if (!object->alive()) Destroy(object, destroyed);
}

void ObjectTable::Destroy(const ObjectPtr& object, std::vector<ObjectPtr>& destroyed) {
  destroyed.push_back(object);
  if (Memory* memory = As<Memory>(object)) EraseIfSame(addressed_, memory->address, memory);
  if (auto* buffer = As<CommandBufferObject>(object)) {
    buffer->entries.clear();
    buffer->mutable_entries.clear();
    for (const auto& [name, held] : std::exchange(buffer->held, {})) {
      if (--held->dependents == 0 && !held->alive()) Destroy(held, destroyed);
    }
  }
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
