#include "cltape/function.h"

#include <algorithm>

namespace cltape {

const FunctionInfo* FindFunction(std::string_view name) {
  for (const FunctionInfo& info : kFunctions) {
    if (info.name == name) return &info;
  }
  return nullptr;
}

const FunctionInfo& CountingFunction(Category category, ObjectKind kind) {
  return *std::ranges::find_if(kFunctions, [&](const FunctionInfo& one) {
    return one.category == category && one.parameters[0].kind == (IsMemory(kind) ? ObjectKind::kBuffer : kind);
  });
}

const FunctionInfo* FindExtensionFunction(std::string_view name) {
  if (name == "clIcdGetPlatformIDsKHR") return &Info(Function::kGetPlatformIDs);
  const FunctionInfo* info = FindFunction(name);
  return info != nullptr && info->extension ? info : nullptr;
}

}  // namespace cltape
