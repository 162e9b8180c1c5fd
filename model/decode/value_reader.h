// Reads the program's handles, pointers and lists as Values.
#pragma once

#include <span>
#include <string_view>

#include "model/state/object_table.h"

namespace cltape {

class ValueReader {
 public:
  explicit ValueReader(ObjectTable& objects) : objects_(objects) {}

  // `kind` is for the new name of a handle that is not known; one that appears twice is named once.
  ObjectName NameOf(void* handle, ObjectKind kind);
  Value Handle(void* handle, ObjectKind kind) {
    return handle != nullptr ? Value::Object(NameOf(handle, kind), handle) : Value{};
  }
  Value NewHandle(void* handle, ObjectKind kind);

  // An address in SVM, or else a bare pointer. The end of an allocation is whatever the host has put next to it.
  Value Pointer(const void* pointer) const;

  // The same for what a kernel gets, which can also be a buffer's device address, or the end of either.
  Value DevicePointer(const void* pointer) const;

  // The words of a property list, which may be part of a bad call and so not end.
  Value Properties(const void* list, size_t max_words);

  // Bytes that may be a handle, or hold pointers to SVM: then a list of bytes and addresses.
  Value Argument(std::string_view bytes) const;

 private:
  ObjectTable& objects_;
  std::vector<std::pair<void*, ObjectName>> named_;
};

// Element `index` of an array of 64-bit words, which need not be aligned.
uint64_t WordAt(const void* array, size_t index);

// A C string; a bare pointer if it can't be read, or has no end within `limit` bytes.
Value ReadText(const char* text, size_t limit);

}  // namespace cltape
