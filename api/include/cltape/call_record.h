// A call with its pointers followed and its handles named: what logs print and traces store.
#pragma once

#include <string>
#include <vector>

#include "cltape/enums.h"
#include "cltape/function.h"

namespace cltape {

struct Value {
  // The numbers are stored in traces, and never change.
  enum class Type : uint8_t {
    kNull,     // A null pointer or handle; as an output, nothing was written.
    kNumber,   // `number`; signed values are sign-extended.
    kObject,   // `object`.
    kAddress,  // `number` bytes into the memory of `object`: SVM, a mapping or a host_ptr.
    kPointer,  // Some other pointer, or one that could not be read through.
    kBytes,    // `bytes`; a C string without its terminator.
    kList,     // `items`: an array, or the fields of a struct.
  };

  Type type = Type::kNull;
  uint64_t number = 0;
  ObjectName object = {};
  std::string bytes = {};
  std::vector<Value> items = {};
  void* pointer = nullptr;  // The handle or pointer in this process. Never stored, never compared.

  static Value Number(uint64_t number) { return {.type = Type::kNumber, .number = number}; }
  static Value Object(ObjectName name, void* handle = nullptr) {
    return {.type = Type::kObject, .object = name, .pointer = handle};
  }
  static Value Address(ObjectName name, uint64_t offset, void* pointer = nullptr) {
    return {.type = Type::kAddress, .number = offset, .object = name, .pointer = pointer};
  }
  static Value Pointer(const void* pointer) {
    return {.type = pointer != nullptr ? Type::kPointer : Type::kNull, .pointer = const_cast<void*>(pointer)};
  }
  static Value Bytes(std::string bytes) { return {.type = Type::kBytes, .bytes = std::move(bytes)}; }
  static Value List(std::vector<Value> items) { return {.type = Type::kList, .items = std::move(items)}; }

  bool null() const { return type == Type::kNull; }
  static const Value& Null();  // For a function that returns a reference.
  // Null past the end.
  const Value& operator[](size_t index) const { return index < items.size() ? items[index] : Null(); }
  bool operator==(const Value& other) const;
};

// The fields of a cl_image_desc, as they stand in its list.
enum ImageDescField : size_t {
  kDescType,
  kDescWidth,
  kDescHeight,
  kDescDepth,
  kDescArraySize,
  kDescRowPitch,
  kDescSlicePitch,
  kDescMipLevels,
  kDescSamples,
  kDescMemObject,
};

// What the driver says about an object that no recorded call describes: a device, or one created out of our sight.
struct Description {
  struct Fact {
    cl_uint query = 0;
    Value answer;  // A number, an object, text as bytes, or an image format as a list.
    bool operator==(const Fact&) const = default;
  };
  ObjectName object;
  std::vector<Fact> facts;

  const Value& operator[](cl_uint query) const;  // Null if it was not asked.
  bool operator==(const Description&) const = default;
};

struct CallRecord {
  uint64_t number = 0;  // Counts from 1 in each process, in the order of entry.
  Function function = Function::kGetPlatformIDs;
  std::vector<Value> arguments;  // One for each parameter.

  bool returned = false;
  cl_int status = CL_SUCCESS;
  Value result;                // The new object or the pointer.
  std::vector<Value> outputs;  // What was written through each parameter; may be empty if nothing was.
  std::vector<Description> descriptions;

  const FunctionInfo& info() const { return Info(function); }
  bool succeeded() const { return returned && status == CL_SUCCESS; }

  // An argument or an output, by Param or Role. Null if the function has no such parameter.
  template <typename Key>
  const Value& operator[](Key key) const {
    return Pick(arguments, info().Position(key));
  }
  template <typename Key>
  const Value& Output(Key key) const {
    return Pick(outputs, info().Position(key));
  }

  // The type of the answer of a clGet*Info call, or of a call that fills an array. It decides how `outputs` holds that
  // answer: objects and properties as lists, a pointer as a pointer, and all else as the bytes that the driver wrote.
  // Source and binaries are not there, since a trace stores them as the call's data.
  QueryInfo AnswerInfo() const;

 private:
  static const Value& Pick(const std::vector<Value>& values, int position) {
    return position >= 0 && static_cast<size_t>(position) < values.size() ? values[position] : Value::Null();
  }
};

}  // namespace cltape
