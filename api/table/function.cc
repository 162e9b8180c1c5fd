#include "cltape/function.h"

namespace cltape {

const FunctionInfo* FindFunction(std::string_view name) {
  for (const FunctionInfo& info : kFunctions) {
    if (info.name == name) return &info;
  }
  return nullptr;
}

const FunctionInfo* FindExtensionFunction(std::string_view name) {
  if (name == "clIcdGetPlatformIDsKHR") return &Info(Function::kGetPlatformIDs);
  const FunctionInfo* info = FindFunction(name);
  return info != nullptr && info->extension ? info : nullptr;
}

}  // namespace cltape
