#include "recorder/record/programs/version_suffix.h"

#include "base/text/parse.h"
#include "model/device/answer.h"
#include "recorder/data/binary_index.h"

namespace cltape {

void VersionSuffix::Handle(Call& call) {
  if (call.function() != Function::kGetDeviceInfo || call.Get(Role::kQuery) != CL_DRIVER_VERSION ||
      (call.Get(Role::kAnswer) == 0 && call.Get(Role::kAnswerSize) == 0)) {
    return Invoke(next(), call);
  }
  std::string real(4096, '\0');
  Call whole = call;
  whole.Set(Role::kCapacity, real.size());
  whole.Set(Role::kAnswer, real.data());
  whole.Set(Role::kAnswerSize, nullptr);
  Invoke(next(), whole);
  if (whole.status() != CL_SUCCESS) return call.Fail(whole.status());
  const std::string_view version = WithoutDriverVersionSuffix(UpToNul(real));
  const std::string marked =
      HasSuffixOfAcceptedChanges(UpToNul(real)) ? real.c_str() : std::string(version) + DriverVersionSuffix();
  // A program's buffer of a fixed size may have room for the driver's answer alone.
  const bool fits = call.Get(Role::kAnswer) == 0 || marked.size() < call.Get(Role::kCapacity);
  Answer::Text(fits ? marked : version).WriteTo(call, {});
}

}  // namespace cltape
