#include "cltape/version_limit.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "base/os/memory/readable.h"
#include "base/text/text.h"
#include "cltape/device_description.h"
#include "cltape/error.h"
#include "cltape/own_calls.h"
#include "language/build_options.h"
#include "model/device/version_text.h"
#include "model/state/call_notes.h"

namespace cltape {
namespace {

constexpr std::array kOpenClVersions = {10, 11, 12, 20, 21, 22, 30, 31};

struct QueryRange {
  int version;
  cl_uint first;
  cl_uint last = first;
};

// The queries that are newer than OpenCL 1.0 and not among DeviceQueries(), except those of cl_khr_mipmap_image and
// cl_khr_il_program. Query numbers are unique across functions, so one list serves all.
constexpr QueryRange kNewerQueries[] = {
    {11, CL_CONTEXT_NUM_DEVICES},
    {11, CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_OFFSET},
    {11, CL_EVENT_CONTEXT},
    {12, CL_DEVICE_PARENT_DEVICE, CL_DEVICE_REFERENCE_COUNT},
    {12, CL_IMAGE_ARRAY_SIZE, CL_IMAGE_NUM_SAMPLES},
    {12, CL_PROGRAM_NUM_KERNELS, CL_PROGRAM_KERNEL_NAMES},
    {12, CL_PROGRAM_BINARY_TYPE},
    {12, CL_KERNEL_ATTRIBUTES},
    {12, CL_KERNEL_GLOBAL_WORK_SIZE},
    {20, CL_QUEUE_SIZE},
    {20, CL_MEM_USES_SVM_POINTER},
    {20, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE},
    {20, CL_PROFILING_COMMAND_COMPLETE},
    {21, CL_QUEUE_DEVICE_DEFAULT},
    {22, CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT},
    {30, CL_QUEUE_PROPERTIES_ARRAY},
    {30, CL_MEM_PROPERTIES},
    {30, CL_PIPE_PROPERTIES},
    {30, CL_SAMPLER_PROPERTIES},
};

int VersionOfQuery(uint64_t query) {
  if (const DeviceQuery* known = FindDeviceQuery(static_cast<cl_uint>(query))) {
    // An older device may answer for an extension. But the lists of versions would show what is being hidden.
    return known->extension.empty() || known->extension == "cl_khr_extended_versioning" ? known->version : 0;
  }
  const auto* range = std::ranges::find_if(
      kNewerQueries, [&](const QueryRange& one) { return query >= one.first && query <= one.last; });
  return range != std::end(kNewerQueries) ? range->version : kOpenClVersions.front();
}

// OpenCL 2.1 and 2.2 have OpenCL C 2.0.
int LanguageVersion(int version) { return version / 10 == 2 ? 20 : version; }

// Overwrites the version after `prefix` in the backend's answer. The length stays, so size queries need no change.
void LowerVersion(Call& call, std::string_view prefix, int version) {
  char* answer = call.Get<char*>(Role::kAnswer);
  if (call.status() != CL_SUCCESS || answer == nullptr) return;
  const std::string text(answer, strnlen(answer, call.Get(Role::kCapacity)));
  if (text.starts_with(prefix) && VersionIn(text) > version) {
    VersionText(version).copy(answer + prefix.size(), std::string_view("1.2").size());
  }
}

void LowerNumber(Call& call, int version) {
  auto* answer = call.status() == CL_SUCCESS ? call.Get<cl_version*>(Role::kAnswer) : nullptr;
  const cl_version limit = CL_MAKE_VERSION(version / 10, version % 10, 0);
  if (answer != nullptr && *answer >= limit + CL_MAKE_VERSION(0, 1, 0)) *answer = limit;
}

int RequestedLanguage(const char* options) { return LanguageVersion(SplitOptions(ReadableText(options).value_or(""))); }

std::string TooNew(std::string_view what, int needed, int limit) {
  return Format("{} needs OpenCL {}, and the device is limited to {}", what, VersionText(needed), VersionText(limit));
}

}  // namespace

struct VersionLimit::Refusals {
  std::array<std::atomic<bool>, kFunctionCount + 1> by_number{};
};

int ParseOpenClVersion(std::string_view text) {
  const auto* version = std::ranges::find(kOpenClVersions, text, VersionText);
  if (version != kOpenClVersions.end()) return *version;
  throw Error(Format("{} is no version of OpenCL; give 1.0, 1.1, 1.2, 2.0, 2.1, 2.2, 3.0 or 3.1", Quote(text)));
}

VersionLimit::VersionLimit(ICL10& next, std::string_view version)
    : Layer(next), version_(ParseOpenClVersion(version)), refusals_(std::make_unique<Refusals>()) {}
VersionLimit::~VersionLimit() = default;

void VersionLimit::Handle(Call& call) {
  const FunctionInfo& info = call.info();
  if (!info.extension && info.version > version_ && !OwnCalls::active()) {
    const std::string reason = TooNew(info.name, info.version, version_);
    CallNotes::Explain(reason);
    if (!refusals_->by_number[static_cast<size_t>(info.id)].exchange(true)) Warn(reason + "; the call fails");
    return call.Fail(CL_INVALID_OPERATION);
  }
  const uint64_t query = info.Has(Role::kQuery) ? call.Get(Role::kQuery) : 0;
  if (VersionOfQuery(query) > version_) {
    CallNotes::Explain(TooNew("this query", VersionOfQuery(query), version_));
    return call.Fail(CL_INVALID_VALUE);
  }
  if (info.id == Function::kBuildProgram || info.id == Function::kCompileProgram) {
    const int language = RequestedLanguage(call.Get<const char*>(Role::kOptions));
    if (language > LanguageVersion(version_)) {
      Warn(TooNew("-cl-std=CL" + VersionText(language), language, version_) + "; the build fails");
      return call.Fail(info.id == Function::kBuildProgram ? CL_INVALID_BUILD_OPTIONS : CL_INVALID_COMPILER_OPTIONS);
    }
  }
  Invoke(next(), call);
  if (query == CL_PLATFORM_VERSION || query == CL_DEVICE_VERSION) LowerVersion(call, "OpenCL ", version_);
  if (query == CL_PLATFORM_NUMERIC_VERSION || query == CL_DEVICE_NUMERIC_VERSION) LowerNumber(call, version_);
  if (query == CL_DEVICE_OPENCL_C_VERSION) LowerVersion(call, "OpenCL C ", LanguageVersion(version_));
}

std::vector<Function> VersionLimit::refused() const {
  std::vector<Function> functions;
  for (const FunctionInfo& info : kFunctions) {
    if (refusals_->by_number[static_cast<size_t>(info.id)]) functions.push_back(info.id);
  }
  return functions;
}

void VersionLimit::Verify() const {
  std::vector<std::string> lines;
  for (const Function function : refused())
    lines.push_back(TooNew(Info(function).name, Info(function).version, version_));
  if (!lines.empty()) throw Error(Join(lines, "\n"));
}

}  // namespace cltape
