// The description of each OpenCL function and its parameters, generated from api/table.
//
//   for (const ParameterInfo& parameter : Info(Function::kCreateBuffer).parameters) ...
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "cltape/identifiers.h"
#include "cltape/object_name.h"

namespace cltape {

enum class Category : uint8_t {
  kQuery,    // Changes nothing that a program can observe.
  kCreate,   // Makes objects.
  kRetain,   // Adds a reference.
  kRelease,  // Drops a reference.
  kSetting,  // Changes an object, or registers a callback.
  kRecord,   // Adds a command to a command buffer, or changes what that has.
  kBuild,    // Runs the compiler or the linker.
  kCommand,  // Puts a command on a queue.
  kWait,     // Flushes, or waits for commands.
};

enum class Returns : uint8_t { kStatus, kNothing, kObject, kMapping, kFunction };

enum class Role : uint8_t {
  kNumber,         // A scalar; an enum or flags if it has a group.
  kBlocking,       // Whether the call waits for its command.
  kQuery,          // The param_name of a clGet*Info call.
  kHandle,         // An object.
  kHandles,        // An array of objects.
  kNumbers,        // An array of numbers.
  kText,           // A C string.
  kTexts,          // An array of C strings.
  kOptions,        // Compiler options.
  kBytes,          // A few input bytes.
  kColor,          // A fill colour, whose size depends on the image.
  kProperties,     // A list that ends with 0.
  kImageFormat,    // A cl_image_format.
  kImageDesc,      // A cl_image_desc.
  kArgument,       // The value of a kernel argument: bytes, or an object.
  kExecInfo,       // The value of clSetKernelExecInfo: bytes, or SVM pointers.
  kMemory,         // A pointer to host memory or SVM.
  kMemories,       // An array of such pointers.
  kDeviceAddress,  // A place in a buffer, as kernels see it.
  kConfigs,        // The changes to mutable commands.
  kMapping,        // A pointer that a map returned.
  kCode,           // A part of a program's source, binaries or IL.
  kCallback,       // A function of the program.
  kUserData,       // Passed on to the callback.
  kOpaque,         // A pointer that means nothing to OpenCL.
  kCapacity,       // How many elements the answer has room for.
  kAnswer,         // Output: an array, or the value of a query.
  kAnswerSize,     // Output: how many elements the whole answer has.
  kOutNumber,      // Output: one scalar.
  kOutNumbers,     // Output: an array of size_t.
  kNewHandles,     // Output: an array of new objects.
  kOutStatuses,    // Output: a status for each device.
  kNewEvent,       // Output: the command's event.
  kStatus,         // Output: errcode_ret.
};

// What a call does with an object's contents. With kNames, it refers to the object but leaves them alone.
enum class Access : uint8_t { kNames, kReads, kWrites };

struct ParameterInfo {
  Param id;
  std::string_view name;
  Role role;
  ObjectKind kind;
  EnumGroup group;
  Access access;
  int8_t length_from;    // The position of the parameter that gives the length, or -1.
  uint8_t fixed_length;  // The length otherwise.
  uint8_t element_size;  // Of what a pointer points to; 1 for void.
};

inline constexpr size_t kMaxParameters = 16;

struct FunctionInfo {
  Function id;
  std::string_view name;  // With "cl".
  int version;            // 12 for OpenCL 1.2.
  bool extension;
  bool fetched;  // No loader exports it, and no interface has a method for it: see Backend::Extension().
  std::string_view extension_name;
  Function like;               // The core function that does the same, or whose command it records; otherwise itself.
  std::string_view signature;  // Its C type.
  Category category;
  Returns returns;
  ObjectKind result_kind;
  std::span<const ParameterInfo> parameters;
  std::array<int8_t, static_cast<size_t>(Param::kEnd)> positions{};
  std::array<int8_t, static_cast<size_t>(Role::kStatus) + 1> role_positions{};

  // The position of a parameter, or of the last one with a role; -1 if there is none.
  int Position(Param param) const { return positions[static_cast<size_t>(param)]; }
  int Position(Role role) const { return role_positions[static_cast<size_t>(role)] - 1; }
  bool Has(Param param) const { return Position(param) >= 0; }
  bool Has(Role role) const { return Position(role) >= 0; }

  // By a Param or a Role that the function has.
  template <typename Key>
  const ParameterInfo& Parameter(Key key) const {
    return parameters[Position(key)];
  }
};

// In the order of their numbers.
extern const std::array<FunctionInfo, kFunctionCount> kFunctions;

inline const FunctionInfo& Info(Function function) { return kFunctions[static_cast<size_t>(function) - 1]; }

// Looks up a name such as "clFinish". Null if the table has none.
const FunctionInfo* FindFunction(std::string_view name);

// The function that retains, or that releases, an object of this kind. Platforms, SVM and mutable commands have none.
const FunctionInfo& CountingFunction(Category category, ObjectKind kind);

// The function whose address clGetExtensionFunctionAddress returns for `name`: one of an extension, or clGetPlatformIDs
// for cl_khr_icd's clIcdGetPlatformIDsKHR. Null for any other name.
const FunctionInfo* FindExtensionFunction(std::string_view name);

// Whether the table has the extension, and all its functions.
bool IsKnownExtension(std::string_view name);

// Whether the function frees SVM as it is called.
inline bool FreesSvm(const FunctionInfo& info) { return info.like == Function::kSVMFree; }

}  // namespace cltape
