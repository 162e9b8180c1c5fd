#include "model/device/answer.h"

#include <algorithm>
#include <cstring>

namespace cltape {
namespace {

std::string Encode(uint64_t number, size_t size) {
  const auto narrow = static_cast<cl_uint>(number);
  return size == sizeof narrow ? std::string(reinterpret_cast<const char*>(&narrow), sizeof narrow)
                               : std::string(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace

Answer Answer::Number(uint64_t number) {
  Answer answer;
  answer.number_ = number;
  return answer;
}

Answer Answer::Bytes(std::string bytes) {
  Answer answer;
  answer.bytes_ = std::move(bytes);
  return answer;
}

void Answer::WriteTo(Call& call, const QueryInfo& query) const {
  const std::string bytes = bytes_                            ? *bytes_
                            : query.array                     ? std::string()
                            : query.type == AnswerType::kText ? std::string(1, '\0')
                                                              : Encode(number_, ElementSize(query.type));
  if (auto* to = call.Get<char*>(Role::kAnswer)) {
    if (call.Get(Role::kCapacity) < bytes.size()) return call.Fail(CL_INVALID_VALUE);
    bytes.copy(to, bytes.size());
  }
  WriteNumber(call, call.info().Parameter(Role::kAnswerSize).id, bytes.size());
}

void WriteList(Call& call, const void* elements, size_t count) {
  const size_t size =
      std::min<size_t>(count, call.Get(Role::kCapacity)) * call.info().Parameter(Role::kAnswer).element_size;
  if (call.Get(Role::kAnswer) != 0 && size != 0) std::memcpy(call.Get<void*>(Role::kAnswer), elements, size);
  WriteNumber(call, call.info().Parameter(Role::kAnswerSize).id, count);
}

void WriteNumber(Call& call, Param param, uint64_t number) {
  const size_t size = call.info().Parameter(param).element_size;
  if (auto* to = call.Get<char*>(param)) Encode(number, size).copy(to, size);
}

}  // namespace cltape
