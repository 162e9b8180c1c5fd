#include "dropin/library/icd_entry.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "api/call/icd.h"
#include "cltape/error.h"
#include "cltape/own_calls.h"
#include "dropin/launch/settings.h"
#include "dropin/library/router.h"

namespace cltape::dropin {
namespace {

using PlatformList = std::array<cl_platform_id, 32>;

// As it starts, a loader queries each platform that it has listed, and asks for CL_PLATFORM_ICD_SUFFIX_KHR last. A
// trace may lack those answers, so they are made up here until the count is 0.
constinit thread_local size_t platforms_to_query = 0;

// A real backend would lead back to the loader, which is still starting.
bool StandsInForDrivers() {
  try {
    const Settings settings = Settings::FromEnvironment();
    return settings.backend != BackendKind::kReal || !settings.replay.empty();
  } catch (const Error&) {
    return true;  // The backend reports it, and has no platform.
  }
}

// A replay answers only what the recorded program asked, so this tries each way of asking until one is answered.
std::span<cl_platform_id> ListPlatforms(PlatformList& list) {
  const OwnCalls own;
  cl_uint count = 0;
  for (cl_uint room = list.size(); room > 0; --room) {
    for (cl_uint* count_to : {&count, static_cast<cl_uint*>(nullptr)}) {
      if (DefaultBackend()->GetPlatformIDs(room, list.data(), count_to) == CL_SUCCESS) {
        return {list.begin(), std::ranges::find(list, nullptr)};
      }
    }
  }
  return {};
}

cl_int AnswerLoader(cl_platform_id /*platform*/, cl_platform_info name, size_t room, void* value, size_t* size) {
  std::string_view text = "cltape";
  if (name == CL_PLATFORM_EXTENSIONS) text = "cl_khr_icd";
  if (name == CL_PLATFORM_VERSION) text = "OpenCL 3.1 cltape";
  if (size != nullptr) *size = text.size() + 1;
  if (value == nullptr) return CL_SUCCESS;
  if (room <= text.size()) return CL_INVALID_VALUE;
  *std::ranges::copy(text, static_cast<char*>(value)).out = '\0';
  if (name == CL_PLATFORM_ICD_SUFFIX_KHR && platforms_to_query > 0) --platforms_to_query;
  return CL_SUCCESS;
}

// ocl-icd fetches AnswerLoader by name; Khronos's loader asks through the dispatch table, as the program does.
cl_int DispatchPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void* value, size_t* size) {
  const auto entry = reinterpret_cast<decltype(&AnswerLoader)>(LoaderEntry(Function::kGetPlatformInfo));
  return (platforms_to_query > 0 ? AnswerLoader : entry)(platform, name, room, value, size);
}

cl_int IcdGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) try {
  if (platforms != nullptr ? room == 0 : count == nullptr) return CL_INVALID_VALUE;
  PlatformList list = {};
  const std::span<cl_platform_id> found = StandsInForDrivers() ? ListPlatforms(list) : std::span<cl_platform_id>();
  if (count != nullptr) *count = found.size();
  if (found.empty()) return CL_PLATFORM_NOT_FOUND_KHR;
  AdoptStrayCalls([](Function function) {
    return function == Function::kGetPlatformInfo ? reinterpret_cast<void*>(&DispatchPlatformInfo)
                                                  : LoaderEntry(function);
  });
  if (platforms != nullptr) {
    platforms_to_query = std::min<size_t>(room, found.size());
    std::copy_n(found.begin(), platforms_to_query, platforms);
  }
  return CL_SUCCESS;
} catch (const std::exception&) {
  return ReportException(Function::kGetPlatformIDs);
}

}  // namespace

void* IcdFunction(const char* name) {
  const std::string_view wanted = name != nullptr ? name : "";
  if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(&IcdGetPlatformIDs);
  return wanted == "clGetPlatformInfo" ? reinterpret_cast<void*>(&AnswerLoader) : nullptr;
}

}  // namespace cltape::dropin
