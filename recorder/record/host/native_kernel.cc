#include "recorder/record/host/native_kernel.h"

#include <memory>

#include "base/bytes/raw.h"
#include "recorder/data/native_arguments.h"

namespace cltape {
namespace {

// It ends with its run.
struct NativeRun {
  NativeArguments arguments;
  AroundNativeKernel around;
};

// The driver gives only the start of the arguments, so the address stands before them, in room of the largest
// alignment.
constexpr size_t kNativePrefix = 128;

void CL_CALLBACK RunNative(void* block) {
  const std::unique_ptr<NativeRun> run(ValueIn<NativeRun*>({static_cast<char*>(block), sizeof(void*)}));
  char* own = static_cast<char*>(block) + kNativePrefix;
  std::vector<char*> memory;
  for (const size_t place : run->arguments.places) memory.push_back(ValueIn<char*>({own + place, sizeof(void*)}));
  run->around(memory, [&] { run->arguments.function(run->arguments.bytes.empty() ? nullptr : own); });
}

}  // namespace

void InvokeNativeKernel(Backend& backend, Call& call, AroundNativeKernel around) {
  const std::optional<NativeArguments> arguments = NativeArgumentsOf(call);
  if (!arguments) return Invoke(backend, call);
  auto* run = new NativeRun{*arguments, std::move(around)};
  std::string block(BytesOf(run, sizeof(void*)));
  block.resize(kNativePrefix);
  block += arguments->bytes;
  std::vector<const void*> places;
  for (const size_t place : arguments->places) places.push_back(&block[kNativePrefix + place]);

  Call wrapped = call;
  wrapped.Set(Param::kUserFunc, &RunNative);
  wrapped.Set(Param::kArgs, block.data());
  wrapped.Set(Param::kCbArgs, block.size());
  if (!places.empty()) wrapped.Set(Param::kArgsMemLoc, places.data());
  Invoke(backend, wrapped);
  call.Return(nullptr, wrapped.status());
  if (call.status() != CL_SUCCESS) delete run;
}

}  // namespace cltape
