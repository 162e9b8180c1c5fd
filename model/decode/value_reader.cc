#include "model/decode/value_reader.h"

#include "base/bytes/raw.h"
#include "base/os/memory/readable.h"
#include "model/decode/decode.h"
#include "model/effects/imports.h"

namespace cltape {
namespace {

bool HoldsPointer(uint64_t property) {
  return property == CL_GL_CONTEXT_KHR || property == CL_EGL_DISPLAY_KHR || property == CL_GLX_DISPLAY_KHR ||
         property == CL_WGL_HDC_KHR || property == CL_CGL_SHAREGROUP_KHR || property == CL_PRINTF_CALLBACK_ARM ||
         property == CL_CONTEXT_VA_API_DISPLAY_INTEL || IsExternalHandle(property);
}

// It is followed by a list that ends with 0, and then by more properties.
bool StartsList(uint64_t property) {
  return property == CL_MEM_DEVICE_HANDLE_LIST_KHR || property == CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR ||
         property == CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR;
}

Value AddressIn(const Memory& memory, const void* pointer) {
  return Value::Address(memory.name, static_cast<const char*>(pointer) - memory.address, const_cast<void*>(pointer));
}

}  // namespace

uint64_t WordAt(const void* array, size_t index) {
  return ValueIn({static_cast<const char*>(array) + index * sizeof(uint64_t), sizeof(uint64_t)});
}

Value ReadText(const char* text, size_t limit) {
  const std::optional<std::string_view> found = ReadableText(text, limit);
  return found ? Value::Bytes(std::string(*found)) : Value::Pointer(text);
}

ObjectName ValueReader::NameOf(void* handle, ObjectKind kind) {
  if (handle == nullptr) return {};
  const ObjectPtr& object = objects_.FindHandle(handle);
  if (object && (object->alive() || SameHandleType(object->name.kind, kind))) return object->name;
  for (const auto& [earlier, name] : named_) {
    if (earlier == handle) return name;
  }
  return named_.emplace_back(handle, objects_.NextName(kind)).second;
}

Value ValueReader::NewHandle(void* handle, ObjectKind kind) {
  return handle != nullptr ? Value::Object(objects_.NextName(kind), handle) : Value{};
}

Value ValueReader::Pointer(const void* pointer) const {
  const Memory* svm = objects_.FindSvm(pointer);
  return svm == nullptr || pointer == svm->address + svm->size ? Value::Pointer(pointer) : AddressIn(*svm, pointer);
}

Value ValueReader::DevicePointer(const void* pointer) const {
  const Memory* memory = objects_.FindPointee(pointer);
  return memory != nullptr ? AddressIn(*memory, pointer) : Value::Pointer(pointer);
}

Value ValueReader::Properties(const void* list, size_t max_words) {
  std::vector<Value> items;
  const auto readable = [&] {
    return items.size() < max_words && IsReadable(list, (items.size() + 1) * sizeof(uint64_t));
  };
  while (readable() && WordAt(list, items.size()) != 0) {
    const uint64_t key = WordAt(list, items.size());
    items.push_back(Value::Number(key));
    // A partition by counts or by names is followed by a list with an end of its own.
    const bool by_counts = key == CL_DEVICE_PARTITION_BY_COUNTS || key == CL_DEVICE_PARTITION_BY_COUNTS_EXT;
    const bool by_names = key == CL_DEVICE_PARTITION_BY_NAMES_EXT;
    for (bool more = true; more && readable();) {
      const uint64_t word = WordAt(list, items.size());
      auto* pointer = reinterpret_cast<void*>(word);
      const bool is_handle = key == CL_CONTEXT_PLATFORM || objects_.FindHandle(pointer);
      items.push_back(is_handle           ? Handle(pointer, ObjectKind::kPlatform)
                      : HoldsPointer(key) ? Value::Pointer(pointer)
                                          : Value::Number(word));
      more = ((by_counts || StartsList(key)) && word != 0) || (by_names && word != ~uint64_t{0});
    }
    if (by_counts || by_names) break;
  }
  return Value::List(std::move(items));
}

const ObjectPtr& NamedByArgument(std::string_view bytes, const ObjectTable& objects) {
  if (bytes.size() != sizeof(void*)) return NoObject();
  const ObjectPtr& object = objects.FindHandle(ValueIn<void*>(bytes));
  const ObjectKind kind = object ? object->name.kind : ObjectKind::kNone;
  return IsMemory(kind) || kind == ObjectKind::kSampler || kind == ObjectKind::kQueue ||
                 kind == ObjectKind::kAccelerator
             ? object
             : NoObject();
}

Value ValueReader::Argument(std::string_view bytes) const {
  if (const ObjectPtr& object = NamedByArgument(bytes, objects_)) return Value::Object(object->name, object->handle);
  std::vector<Value> pieces;
  size_t taken = 0;
  for (size_t offset = 0; objects_.HasPointees() && offset + sizeof(void*) <= bytes.size(); offset += sizeof(void*)) {
    Value pointer = DevicePointer(ValueIn<void*>(bytes, offset));
    if (!pointer.object) continue;
    if (offset > taken) pieces.push_back(Value::Bytes(std::string(bytes.substr(taken, offset - taken))));
    pieces.push_back(std::move(pointer));
    taken = offset + sizeof(void*);
  }
  if (pieces.empty()) return Value::Bytes(std::string(bytes));
  if (taken < bytes.size()) pieces.push_back(Value::Bytes(std::string(bytes.substr(taken))));
  return Value::List(std::move(pieces));
}

}  // namespace cltape
