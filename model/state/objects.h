// What the model knows about each OpenCL object.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cltape/call_record.h"
#include "cltape/internal/region.h"
#include "model/effects/unified.h"
#include "model/state/attachments.h"
#include "model/state/command.h"
#include "model/state/mappings.h"

namespace cltape {

struct Object;
using ObjectPtr = std::shared_ptr<Object>;

struct Object : Attachments {
  enum class Origin : uint8_t {
    kCreated,
    kFound,    // A query returned it: a platform or a root device.
    kForeign,  // The program passed it, and no call that the model saw made it.
  };

  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;

  ObjectName name;
  Origin origin = Origin::kCreated;
  uint64_t created_by = 0;  // A call number.
  void* handle = nullptr;   // Null in the model of a trace.
  int64_t references = 1;   // The program's own.
  int64_t dependents = 0;   // Live objects that keep this one alive.
  int64_t pins = 0;         // See ObjectTable::Pin.
  ObjectPtr context;
  ObjectPtr parent;  // A kernel's program, an event's queue, a queue's device, a sub-buffer's buffer...
  Value properties;

  bool alive() const { return references > 0 || dependents > 0; }
};

// A buffer, an image, a pipe or an SVM allocation.
struct Memory : Object {
  cl_mem_flags flags = 0;
  uint64_t size = 0;
  uint64_t offset_in_root = 0;
  std::optional<ImageLayout> image;
  bool uses_host = false;   // It lives in SVM, or in the host_ptr of CL_MEM_USE_HOST_PTR.
  char* host = nullptr;     // There; null in the model of a trace.
  char* address = nullptr;  // Of SVM, or the device address that a buffer has told. Null in the model of a trace.
  Unified unified = Unified::kNo;
  std::vector<CommandPtr> users;  // Of unified memory: the commands that a blocking free waits for.
  Mappings mappings;

  // The object that owns the bytes.
  Memory& root() { return parent ? static_cast<Memory&>(*parent).root() : *this; }

  // All its bytes, with an image's rows, planes and levels one after another. Empty for a pipe, or an image of unknown
  // format.
  Region packed() const;

  // The same with the pitches of its host_ptr. None if they are not known.
  std::optional<Region> InHostPointer() const { return image ? image->Whole() : Region::Box({}, {size, 1, 1}, 0, 0); }
  // Where a part of packed() lies in root().packed(). None for an image whose rows lie apart in a buffer or in SVM.
  std::optional<Region> InRoot(Region place) const;

  // How packed() lies in the buffer or the SVM that an image was made from. None for other objects.
  std::optional<Region> RowsInRoot() const;

  // The latest open mapping with this pointer, or null.
  const Mapping* MappingAt(const Value& pointer) const { return mappings.At(pointer); }
};

// The host can change it with no call.
inline bool IsFineGrained(Memory& memory) {
  const Memory& root = memory.root();
  return root.name.kind == ObjectKind::kSvm && (root.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0;
}

struct KernelArgument {
  uint64_t call = 0;  // The call that set it.
  uint64_t size = 0;
  Value value;
  std::vector<ObjectPtr> objects;  // Those that the value names.
  bool plain_memory = false;       // It is a pointer for SVM, but into no allocation of OpenCL's.
};

// What a launch takes from its kernel.
struct KernelSettings {
  // `objects` are those that the value names.
  void SetExecInfo(uint64_t name, const Value& value, std::vector<ObjectPtr> objects);

  // It can follow pointers into no allocation of OpenCL's.
  bool ReachesPlainMemory() const;

  std::map<uint32_t, KernelArgument> arguments;
  std::map<uint64_t, KernelArgument> indirect;  // CL_KERNEL_EXEC_INFO_SVM_PTRS and its kin, by name.
  bool system_svm = false;                      // The program has set CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM.
  Reach reach;
};

struct KernelObject : Object {
  std::string function_name;
  KernelSettings settings;
};

// Its parent is its first queue.
struct CommandBufferObject : Object {
  struct Entry {
    std::vector<std::pair<ObjectPtr, Access>> memory;  // Of a copy or a fill.
    ObjectPtr kernel;
    KernelSettings settings;
    uint64_t dimensions = 0;
    bool plain_memory = false;  // A copy or a fill has a pointer into no allocation of OpenCL's.
  };

  std::vector<Entry> entries;
  std::map<ObjectName, size_t> mutable_entries;  // By their handles.
  std::map<ObjectName, ObjectPtr> held;          // What it keeps alive: those handles, kernels, memory objects, queues.
};

struct SemaphoreObject : Object {
  // Takes in a command that signals it, or waits for it.
  void Follow(Function function, const CommandPtr& command);

  CommandPtr signal;     // One that no wait has taken yet.
  bool awaited = false;  // A wait came first, and takes the next.
};

struct QueueObject : Object {
  bool out_of_order() const { return (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0; }

  cl_command_queue_properties flags = 0;
  std::vector<CommandPtr> last;  // Every command is one of these, or is ordered before one.
  CommandPtr barrier;            // Of an out-of-order queue.
};

struct EventObject : Object {
  CommandPtr command;
};

// Null if the object is of another kind.
template <typename T>
T* As(const ObjectPtr& object) {
  if (!object) return nullptr;
  const ObjectKind kind = object->name.kind;
  const bool is = std::is_same_v<T, Memory>                ? IsMemory(kind)
                  : std::is_same_v<T, KernelObject>        ? kind == ObjectKind::kKernel
                  : std::is_same_v<T, QueueObject>         ? kind == ObjectKind::kQueue
                  : std::is_same_v<T, CommandBufferObject> ? kind == ObjectKind::kCommandBuffer
                  : std::is_same_v<T, SemaphoreObject>     ? kind == ObjectKind::kSemaphore
                                                           : kind == ObjectKind::kEvent;
  return is ? static_cast<T*>(object.get()) : nullptr;
}

ObjectPtr NewObject(ObjectName name, Object::Origin origin);

// Fills in a memory object from the call that creates it. `parent` must be set.
void DescribeMemory(Memory& memory, const CallRecord& call);

// The flags of new SVM, as clSVMAlloc would have taken them. `descriptions` are the recorded call's.
cl_mem_flags SvmFlagsOf(const CallRecord& call, std::span<const Description> descriptions);

// Fills in an object from what the driver said about it.
void Describe(Object& object, const Description& description);

// The value of a property in a list of pairs.
uint64_t PropertyOf(const Value& list, uint64_t property, uint64_t otherwise);
// An array argument as an origin or a region.
Triple ToTriple(const Value& list);

}  // namespace cltape
