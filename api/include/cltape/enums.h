// The names of OpenCL's constants, and the value types of its queries.
//
//   StatusName(-5)                                // "CL_OUT_OF_RESOURCES"
//   EnumName(EnumGroup::kMapFlags, 3)             // "CL_MAP_READ|CL_MAP_WRITE"
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cltape/identifiers.h"
#include "cltape/object_name.h"
#include "cltape/opencl.h"

namespace cltape {

struct Constant {
  EnumGroup group;
  int64_t value;
  std::string_view name;
};

enum class AnswerType : uint8_t {
  kUnknown,  // A vendor's query: plain bytes.
  kText,
  kUint,
  kUlong,
  kSize,
  kFloat,
  kEnum,   // 32 bits of value_group.
  kFlags,  // 64 bits of value_group.
  kVersion,
  kNameVersion,
  kImageFormat,
  kObject,
  kProperties,
  kPointer,
  kTextPointer,  // To a string that the driver keeps.
  kCode,         // A program's source or IL.
  kBinaries,     // The caller's pointers, which the driver fills.
};

struct QueryInfo {
  EnumGroup group = EnumGroup::kNone;
  cl_uint name = 0;
  AnswerType type = AnswerType::kUnknown;
  bool array = false;
  ObjectKind kind = ObjectKind::kNone;
  EnumGroup value_group = EnumGroup::kNone;
  bool changes = false;  // The answer can differ between two calls, or two runs.
};

std::span<const Constant> AllConstants();
std::span<const QueryInfo> AllQueries();
bool IsFlags(EnumGroup group);

// The type of a query's answer; kUnknown if the table has none.
QueryInfo FindQuery(EnumGroup group, uint64_t name);

// The size of one element of an answer.
size_t ElementSize(AnswerType type);

// A value with no name is written as a number.
std::string EnumName(EnumGroup group, uint64_t value);
std::string StatusName(cl_int status);

}  // namespace cltape
