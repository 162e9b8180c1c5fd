#include "cltape/internal/typed_query.h"

#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/call.h"
#include "cltape/raii/call_error.h"

namespace cltape::internal {
namespace {

// The table has each clGet*Info function before the extensions that take the same queries.
Function FunctionThatAnswers(EnumGroup group) {
  for (const FunctionInfo& function : kFunctions) {
    if (function.Has(Role::kQuery) && function.Parameter(Role::kQuery).group == group) return function.id;
  }
  throw Error("no OpenCL function takes this group of queries");
}

}  // namespace

size_t Question::AskInto(void* answer, size_t capacity) const {
  size_t size = 0;
  Call call(FunctionThatAnswers(group), subject.object.get());
  if (call.info().Position(Param::kDevice) > 0) call.Set(Param::kDevice, detail.device);
  if (call.Has(Param::kArgIndex)) call.Set(Param::kArgIndex, detail.argument);
  call.Set(Role::kQuery, name);
  call.Set(Role::kCapacity, capacity);
  call.Set(Role::kAnswer, answer);
  call.Set(Role::kAnswerSize, &size);
  InvokeUnchecked(*subject.api, call);
  if (call.status() != CL_SUCCESS) {
    throw CallError(call.function(), call.status(), Format(" for {}", EnumName(group, name)));
  }
  return size;
}

std::string Question::AskBytes() const {
  std::string bytes(AskInto(nullptr, 0), '\0');
  if (!bytes.empty()) AskInto(bytes.data(), bytes.size());
  return bytes;
}

std::string Question::AskText() const {
  // Drivers pad some answers with more than one NUL, and an IL is no text.
  return name == CL_PROGRAM_IL ? AskBytes() : std::string(UpToNul(AskBytes()));
}

}  // namespace cltape::internal
