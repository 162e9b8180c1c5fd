// The objects of one process, by name and by handle, with their reference counts.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <unordered_map>

#include "base/os/memory/descriptor_memory.h"
#include "model/state/objects.h"

namespace cltape {

// A null pointer, for a function that returns a reference.
const ObjectPtr& NoObject();

// A destroyed object stays known for a while, so that a use after release shows under its name.
class ObjectTable {
 public:
  ObjectTable() = default;
  ObjectTable(const ObjectTable&) = delete;
  ObjectTable& operator=(const ObjectTable&) = delete;
  ~ObjectTable();

  ObjectName NextName(ObjectKind kind) { return {kind, ++last_number_[static_cast<size_t>(kind)]}; }

  // Null if there is none.
  const ObjectPtr& Find(ObjectName name) const;
  const ObjectPtr& FindHandle(const void* handle) const;

  // The live SVM allocation that holds an address, or ends at it.
  Memory* FindSvm(const void* address) const;

  // The same, or a buffer that has told its device address.
  Memory* FindPointee(const void* address) const;
  bool HasPointees() const { return !svm_.empty() || !addressed_.empty(); }
  void SetDeviceAddress(Memory& buffer, char* address);

  // Also in the model of a trace.
  const std::map<ObjectName, ObjectPtr>& live_svm() const { return live_svm_; }

  // Maps a descriptor for a call that is being decoded; null if that fails. The object that the call makes takes it.
  char* MapImport(int descriptor, uint64_t size);

  // The object's context and parent must be set.
  void Add(const ObjectPtr& object);

  // Drops a reference. Adds the objects that this destroys to `destroyed`, children first.
  void Release(const ObjectPtr& object, std::vector<ObjectPtr>& destroyed);

  // Keeps an object alive for as long as the command buffer is.
  static void Hold(CommandBufferObject& buffer, const ObjectPtr& object);

  // Keeps an object known after its destruction, for a callback that will be given its handle.
  static void Pin(Object& object) { ++object.pins; }
  void Unpin(const ObjectPtr& object);

  // kernel#1 "saxpy", or just the name.
  std::string Label(ObjectName name) const;

 private:
  void Destroy(const ObjectPtr& object, std::vector<ObjectPtr>& destroyed);
  void Bury(const ObjectPtr& object);

  std::array<uint64_t, kObjectKindCount> last_number_{};
  std::unordered_map<ObjectName, ObjectPtr> by_name_;
  std::unordered_map<const void*, ObjectPtr> by_handle_;
  std::map<const void*, Memory*, std::greater<>> svm_;
  std::map<const void*, Memory*, std::greater<>> addressed_;
  std::map<ObjectName, ObjectPtr> live_svm_;
  std::deque<std::shared_ptr<DescriptorMemory>> imports_;  // The latest.
  std::deque<ObjectPtr> buried_;
};

}  // namespace cltape
