#include "recorder/replay/host/native_player.h"

#include <cstring>

#include "base/text/text.h"
#include "recorder/data/capture.h"
#include "recorder/match/byte_report.h"
#include "recorder/replay/replay_memory.h"

namespace cltape {

struct NativePlayer::Run {
  RecordedPtr recorded;
  std::weak_ptr<Command> command;
  std::vector<std::pair<Input, std::shared_ptr<Pages>>> memory;
  std::shared_future<void> done;
};

void NativePlayer::Start(const NativeArguments& arguments, const RecordedPtr& recorded, const CommandPtr& command) {
  if (!RecordedInput(*recorded, Purpose::kNative, 0)) return;
  const auto run = std::make_shared<Run>(Run{recorded, command});
  const std::shared_ptr<Pages> block = Reserve(arguments.bytes.size() + 1);
  arguments.bytes.copy(block->data(), arguments.bytes.size());
  std::map<ObjectName, char*> addresses;
  for (uint32_t i = 0; i < arguments.places.size(); ++i) {
    const std::optional<Input> input = RecordedInput(*recorded, Purpose::kNative, i + 1);
    if (!input || !input->baseline) return;  // It never returned.
    char*& address = addresses[input->transfer.object];
    if (address == nullptr) {
      address = run->memory.emplace_back(*input, Reserve(input->content.data.size + 1)).second->data();
      input->baseline->Read().copy(address, input->content.data.size);
    }
    std::memcpy(block->data() + arguments.places[i], static_cast<const void*>(&address), sizeof address);
  }
  while (!runs_.empty() && !runs_.front()->recorded) runs_.pop_front();
  auto body = [block, function = arguments.function, has_arguments = !arguments.bytes.empty(),
               earlier = runs_.empty() ? std::shared_future<void>() : runs_.back()->done]() mutable {
    if (earlier.valid()) std::exchange(earlier, {}).wait();
    function(has_arguments ? block->data() : nullptr);
  };
  run->done = std::async(std::launch::async, std::move(body));
  command->Part<std::shared_ptr<Run>>() = runs_.emplace_back(run);
}

void NativePlayer::AwaitEarlier(const Step& step) {
  const auto last = std::find_if(runs_.rbegin(), runs_.rend(), [&](const std::shared_ptr<Run>& run) {
    const CommandPtr command = run->command.lock();
    return command && step.Follows(*command);
  });
  if (last == runs_.rend() || step.gated()) return;
  const std::shared_future<void> done = (*last)->done;
  mutex_.unlock();
  done.wait_for(kNativePatience);
  mutex_.lock();
}

std::optional<Explanation> NativePlayer::Finish(Command& command) {
  const auto* run = command.FindPart<std::shared_ptr<Run>>();
  return run != nullptr ? Finish(std::shared_ptr(*run)) : std::nullopt;
}

std::optional<Explanation> NativePlayer::FinishAll() {
  for (const std::shared_ptr<Run>& run : std::deque(runs_)) {
    if (std::optional<Explanation> explanation = Finish(run)) return explanation;
  }
  return std::nullopt;
}

std::optional<Explanation> NativePlayer::Finish(const std::shared_ptr<Run>& run) {
  const std::shared_future<void> done = run->done;
  mutex_.unlock();
  done.wait();
  mutex_.lock();
  const RecordedPtr recorded = std::move(run->recorded);
  for (auto& [was, pages] : std::exchange(run->memory, {})) {
    const auto chunks = std::make_shared<Chunks>(recorded->process->shared_trace());
    const Region all = Region::Line(0, was.content.data.size);
    Input is{.transfer = Capture({pages->data(), all}, {}, nullptr, chunks->sink())};
    is.content = {is.transfer.data, chunks};
    const Ranges differing =
        Subtract(DifferingBytes(was, is), recorded->process->rules().ForData(was.transfer.object, all));
    if (differing.empty()) continue;
    Explanation explanation = HeadedBy(*recorded, ": its function wrote other bytes");
    ReportBytes(was, is, differing, all, was.transfer.object, explanation);
    explanation.rule = "data:" + ToString(was.transfer.object);
    explanation.subject = "that object";
    return explanation;
  }
  return std::nullopt;
}

}  // namespace cltape
