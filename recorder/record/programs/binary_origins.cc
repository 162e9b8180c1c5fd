#include "recorder/record/programs/binary_origins.h"

#include <algorithm>

#include "api/call/ask.h"
#include "base/bytes/raw.h"
#include "base/os/memory/readable.h"
#include "cltape/own_calls.h"
#include "model/decode/decode.h"

namespace cltape {

std::vector<std::string_view> AnsweredBinaries(const Call& call, Backend& backend) {
  if (call.function() != Function::kGetProgramInfo || call.Get(Role::kQuery) != CL_PROGRAM_BINARIES ||
      call.status() != CL_SUCCESS || call.Get(Role::kAnswer) == 0) {
    return {};
  }
  const OwnCalls own;
  const auto program = call.Get<cl_program>(Param::kProgram);
  const std::vector sizes =
      ElementsIn<size_t>(AskBytes(&Backend::GetProgramInfo, backend, program, CL_PROGRAM_BINARY_SIZES).value_or(""));
  std::vector<std::string_view> binaries;
  for (size_t i = 0; i < std::min(sizes.size(), call.Get(Role::kCapacity) / sizeof(void*)); ++i) {
    const char* binary = call.Get<const char**>(Role::kAnswer)[i];
    binaries.emplace_back(binary, IsReadable(binary, sizes[i]) ? sizes[i] : 0);
  }
  return binaries;
}

void BinaryOrigins::Add(std::string_view binary) {
  const Digest digest = Hash(binary);
  const std::lock_guard lock(mutex_);
  made_here_.insert(digest);
}

bool BinaryOrigins::IsForeign(const Call& call) const {
  if (call.function() != Function::kCreateProgramWithBinary) return false;
  const std::vector<std::string> binaries = DecodeCode(call);
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(
      binaries, [&](const std::string& binary) { return !binary.empty() && !made_here_.contains(Hash(binary)); });
}

void BinaryOrigins::Refuse(Call& call) {
  if (auto* statuses = call.Get<cl_int*>(Role::kOutStatuses)) {
    std::fill_n(statuses, call.Get(Param::kNumDevices), CL_INVALID_BINARY);
  }
  call.Fail(CL_INVALID_BINARY);
}

}  // namespace cltape
