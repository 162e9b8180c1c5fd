#include "recorder/record/host/native_recorder.h"

#include "base/bytes/raw.h"
#include "base/os/forks.h"
#include "cltape/own_calls.h"
#include "recorder/data/native_arguments.h"

namespace cltape {
namespace {

// The driver hands the function only the start of its arguments. So the address of one of these stands before them, in
// room of the largest alignment.
using NativeRun = std::function<void(char* arguments)>;
constexpr size_t kNativePrefix = 128;

void CL_CALLBACK RunNative(void* block) {
  const std::unique_ptr<NativeRun> run(ValueIn<NativeRun*>({static_cast<char*>(block), sizeof(void*)}));
  (*run)(static_cast<char*>(block) + kNativePrefix);
}

}  // namespace

void NativeRecorder::Pass(Backend& driver, Call& call, const KernelPtr& kernel, std::shared_ptr<void> owner, Run run) {
  const std::optional<NativeArguments> native = NativeArgumentsOf(call);
  if (!native) return Invoke(driver, call);
  auto* wrapper = new NativeRun([this, kernel, owner = std::move(owner), run, native = *native](char* arguments) {
    std::vector<char*> memory;
    memory.reserve(native.places.size());
    for (const size_t place : native.places) memory.push_back(ValueIn<char*>({arguments + place, sizeof(void*)}));
    Around(*kernel, memory, [&] { run([&] { native.function(native.bytes.empty() ? nullptr : arguments); }); });
  });
  std::string block(BytesOf(wrapper, sizeof(void*)));
  block.resize(kNativePrefix);
  block += native->bytes;
  std::vector<const void*> places;
  for (const size_t place : native->places) places.push_back(&block[kNativePrefix + place]);

  Call wrapped = call;
  wrapped.Set(Param::kUserFunc, &RunNative);
  wrapped.Set(Param::kArgs, block.data());
  wrapped.Set(Param::kCbArgs, block.size());
  if (!places.empty()) wrapped.Set(Param::kArgsMemLoc, places.data());
  Invoke(driver, wrapped);
  call.Return(nullptr, wrapped.status());
  if (call.status() != CL_SUCCESS) delete wrapper;
}

void NativeRecorder::Around(Kernel& kernel, const std::vector<char*>& memory, const std::function<void()>& function) {
  const CallRecord& entry = kernel.entry;
  const auto capture = [&](uint32_t i) {
    const ObjectPtr& object = kernel.step.Find(entry[Param::kMemObjects][i].object);
    const uint64_t size = As<Memory>(object) != nullptr ? As<Memory>(object)->size : 0;
    return Capture({memory[i], Region::Line(0, size), object}, {}, nullptr, data_.sink());
  };
  std::unique_lock lock(mutex_);
  // The function may use what earlier commands have brought to the host.
  data_.Completed(LearnFromCallback(entry, kernel.step, CL_RUNNING, data_.pending()));
  writer_.Write(LateData{entry.number, {.purpose = Purpose::kNative}});
  std::vector<Data> before;
  before.reserve(memory.size());
  for (uint32_t i = 0; i < memory.size(); ++i) before.push_back(capture(i).data);
  lock.unlock();
  function();
  lock.lock();
  for (uint32_t i = 0; i < memory.size(); ++i) {
    Transfer after = capture(i);
    after.purpose = Purpose::kNative;
    after.slot = i + 1;
    after.baseline = std::move(before[i]);
    writer_.Write(LateData{entry.number, after});
  }
  kernel.step = {};
  kernel.ended = true;
  ended_.notify_all();
}

void NativeRecorder::Enqueued(TracedCall& call, const Step& step, const KernelPtr& kernel) {
  for (uint32_t slot = 0; slot <= call[Param::kMemObjects].items.size(); ++slot) {
    call.transfers.push_back({.purpose = Purpose::kNative, .slot = slot, .state = Transfer::State::kPending});
  }
  while (!pending_.empty() && pending_.front().second->ended) pending_.pop_front();
  pending_.emplace_back(step.command, kernel);
}

void NativeRecorder::AwaitEarlier(Backend& driver, const Step& step, RecordingLock& lock) {
  if (pending_.empty() || !step.queue || step.gated()) return;
  std::erase_if(pending_, [](const auto& one) { return one.second->ended || one.first->failed(); });
  const auto last =
      std::find_if(pending_.rbegin(), pending_.rend(), [&](const auto& one) { return step.Follows(*one.first); });
  if (last == pending_.rend()) return;
  const KernelPtr kernel = last->second;
  auto* queue = static_cast<cl_command_queue>(step.queue->handle);
  lock.unlock();
  {
    const OwnCalls own;
    driver.Flush(queue);
  }
  lock.lock();
  ended_.wait_for(lock, kNativePatience, [&] { return kernel->ended; });
}

}  // namespace cltape
