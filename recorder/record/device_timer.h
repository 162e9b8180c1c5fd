// A layer that gets the device's times for every command. It turns profiling on, and hides that.
#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <unordered_map>

#include "cltape/layer.h"
#include "cltape/records.h"

namespace cltape {

class DeviceTimer final : public Layer {
 public:
  // `current_call` gives the number of the call that this thread is in.
  DeviceTimer(ICL10& next, std::function<uint64_t()> current_call, std::function<void(const DeviceTimes&)> report)
      : Layer(next), current_call_(std::move(current_call)), report_(std::move(report)) {}

  void Handle(Call& call) override;

  // Reports the commands that have ended. It waits for none.
  void Collect();

 private:
  void CreateQueue(Call& call);
  void Enqueue(Call& call);
  void QueryQueue(Call& call);
  bool IsForced(const void* queue);

  std::function<uint64_t()> current_call_;
  std::function<void(const DeviceTimes&)> report_;
  std::mutex mutex_;
  // The queues on which we turned profiling on, each with the properties that the program gave.
  std::unordered_map<const void*, std::vector<cl_queue_properties>> forced_;
  std::list<std::pair<uint64_t, cl_event>> running_;
  size_t next_collection_ = 0;
};

}  // namespace cltape
