#include "cltape/function.h"

#include <algorithm>

namespace cltape {

const FunctionInfo* FindFunction(std::string_view name) {
  static const auto kByName = [] {
    std::array<const FunctionInfo*, kFunctionCount> all{};
    std::ranges::transform(kFunctions, all.begin(), [](const FunctionInfo& info) { return &info; });
    std::ranges::sort(all, {}, &FunctionInfo::name);
    return all;
  }();
  const auto* found = std::ranges::lower_bound(kByName, name, {}, &FunctionInfo::name);
  return found != kByName.end() && (*found)->name == name ? *found : nullptr;
}

const FunctionInfo& CountingFunction(Category category, ObjectKind kind) {
  return *std::ranges::find_if(kFunctions, [&](const FunctionInfo& one) {
    return one.category == category && one.parameters[0].kind == (IsMemory(kind) ? ObjectKind::kBuffer : kind);
  });
}

const FunctionInfo* FindExtensionFunction(std::string_view name) {
  if (name == "clIcdGetPlatformIDsKHR") return &Info(Function::kGetPlatformIDs);
  const FunctionInfo* info = FindFunction(name);
  return info != nullptr && !info->extension_name.empty() ? info : nullptr;
}

}  // namespace cltape
