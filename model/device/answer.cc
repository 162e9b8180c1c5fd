#include "model/device/answer.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>

#include "base/bytes/raw.h"
#include "base/os/forks.h"
#include "cltape/internal/newer_constants.h"

namespace cltape {

void Answer::WriteTo(Call& call, const QueryInfo& query) const {
  const std::string bytes = bytes_        ? *bytes_
                            : query.array ? std::string()
                            : query.type == AnswerType::kText
                                ? std::string(1, '\0')
                                : std::string(BytesOf(number_, std::min(sizeof number_, ElementSize(query.type))));
  if (auto* to = call.Get<char*>(Role::kAnswer)) {
    if (call.Get(Role::kCapacity) < bytes.size()) return call.Fail(CL_INVALID_VALUE);
    bytes.copy(to, bytes.size());
  }
  WriteNumber(call, call.info().Parameter(Role::kAnswerSize).id, bytes.size());
  call.Return(nullptr);
}

void WriteList(Call& call, const void* elements, size_t count) {
  const size_t size =
      std::min<size_t>(count, call.Get(Role::kCapacity)) * call.info().Parameter(Role::kAnswer).element_size;
  if (call.Get(Role::kAnswer) != 0 && size != 0) std::memcpy(call.Get<void*>(Role::kAnswer), elements, size);
  WriteNumber(call, call.info().Parameter(Role::kAnswerSize).id, count);
}

bool AsksForReferences(cl_uint query) {
  switch (query) {
    case CL_CONTEXT_REFERENCE_COUNT:
    case CL_QUEUE_REFERENCE_COUNT:
    case CL_MEM_REFERENCE_COUNT:
    case CL_SAMPLER_REFERENCE_COUNT:
    case CL_PROGRAM_REFERENCE_COUNT:
    case CL_KERNEL_REFERENCE_COUNT:
    case CL_EVENT_REFERENCE_COUNT:
    case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR:
    case CL_SEMAPHORE_REFERENCE_COUNT_KHR:
    case CL_ACCELERATOR_REFERENCE_COUNT_INTEL:
      return true;
    default:
      return false;
  }
}

const char* LastingText(const std::string& text) {
  static constinit GlobalMutex mutex;
  static auto* const texts = new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return texts->insert(text).first->c_str();
}

void WriteNumber(Call& call, Param param, uint64_t number) {
  if (auto* to = call.Get<char*>(param)) std::memcpy(to, &number, call.info().Parameter(param).element_size);
}

}  // namespace cltape
