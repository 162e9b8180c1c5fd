// Finds the memory that a user means by an object or a kernel's argument, and what the launches say about its elements.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/walk/memory_contents.h"
#include "model/program/numeric_type.h"

namespace cltape {

struct ArrayChoice {
  ObjectName object = {};     // Either this,
  std::string argument = {};  // or a parameter's name or index in the launch.

  // The launch is the moment's call. With no call it is one of `kernel`: the nth, or with 0 the last.
  Moment moment = {};
  std::string kernel = {};
  uint64_t nth = 0;
};

struct ArrayPlace {
  size_t process = 0;
  ObjectName object = {};
  uint64_t offset = 0;  // An argument may point into the middle of SVM.
  Moment moment = {};

  // If the moment is a launch. One that failed has no `nth`.
  std::string kernel = {};
  uint64_t nth = 0;
  std::optional<uint32_t> argument = {};
  std::string argument_name = {};

  // Of a launch that has it as an argument. The grid is the global size, with dimension 0 last.
  std::optional<NumericType> type = {};
  std::vector<uint64_t> grid = {};

  // buffer#2 after call 35, argument 1 "counts" of kernel "histogram"
  std::string Text() const;
};

// Throws Error, which says what there is to choose from.
ArrayPlace LocateArray(const TraceReader& trace, size_t process, const ArrayChoice& choice);

// Where the moment gives no type, takes that of the last launch before it that does, or else of the first after it.
void InferType(const TraceReader& trace, ArrayPlace& place);

// The same argument of the same launch in a trace whose calls may have other numbers. Throws Error.
ArrayPlace CounterpartIn(const TraceReader& other, size_t process, const ArrayPlace& place);

}  // namespace cltape
