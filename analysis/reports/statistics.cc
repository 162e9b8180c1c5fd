#include "analysis/reports/statistics.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/walk/record_walk.h"
#include "model/effects/effects.h"

namespace cltape {
namespace {

class ProcessTally {
 public:
  ProcessTally(Statistics& statistics, size_t process, bool timing)
      : statistics_(statistics), process_(process), timing_(timing) {}

  void Add(const Record& record) {
    if (const auto* call = std::get_if<TracedCall>(&record.body)) AddCall(*call);
    if (const auto* checkpoint = std::get_if<Checkpoint>(&record.body)) made_up_calls_ = checkpoint->calls;
    const auto* times = std::get_if<DeviceTimes>(&record.body);
    if (times == nullptr) return;
    const auto running = running_.extract(times->call);
    if (!running || times->ended < times->started) return;
    for (CallTotals* totals : running.mapped()) totals->device.Add(times->ended - times->started);
  }

 private:
  struct Counted {
    uint64_t bytes = 0;
  };

  void AddCall(const TracedCall& call) {
    Step step = model_.Begin(call);
    if (made_up_calls_ != 0) {
      --made_up_calls_;
    } else {
      Count(call, step);
      if (call.succeeded()) CountBytes(call, step);
    }
    if (!call.returned) return;
    model_.End(call, step);
    Model::Learn(call, step);
    CountMemory(call, step);
  }

  void Count(const TracedCall& call, const Step& step) {
    std::vector<CallTotals*> rows = {&statistics_.functions[std::string(call.info().name)]};
    const KernelObject* kernel = As<KernelObject>(step.Named(call, Param::kKernel));
    if (kernel != nullptr && IsLaunch(call.function)) rows.push_back(&statistics_.kernels[kernel->function_name]);
    for (CallTotals* totals : rows) {
      ++totals->count;
      if (call.returned && call.status != CL_SUCCESS) ++totals->failed;
      if (call.entry_time && call.result_time && *call.result_time >= *call.entry_time) {
        totals->host.Add(*call.result_time - *call.entry_time);
      }
    }
    if (timing_ && call.succeeded() && call.info().category == Category::kCommand) running_[call.number] = rows;
  }

  void CountBytes(const TracedCall& call, const Step& step) {
    const Effects effects = EffectsOf(call, step);
    if (effects.upload) statistics_.bytes_to_device += effects.upload->region.size();
    if (effects.download && step.queue && !effects.discards)
      statistics_.bytes_to_host += effects.download->region.size();
    if (const ObjectAccess* target = effects.upload || effects.download ? nullptr : effects.target()) {
      (effects.kind == EffectKind::kFill ? statistics_.bytes_filled : statistics_.bytes_copied) +=
          target->region.size();
    }
  }

  // A sub-buffer, or an image made from a buffer, has no bytes of its own.
  void CountMemory(const TracedCall& call, const Step& step) {
    for (const ObjectPtr& object : step.created) {
      const Memory* memory = As<Memory>(object);
      if (memory == nullptr || memory->parent) continue;
      const uint64_t packets = call[Param::kPipePacketSize].number * call[Param::kPipeMaxPackets].number;
      live_bytes_ += object->Part<Counted>().bytes = memory->packed().size() + packets;
    }
    for (const ObjectPtr& object : step.destroyed) live_bytes_ -= std::exchange(object->Part<Counted>().bytes, 0);
    if (live_bytes_ <= statistics_.peak_bytes) return;
    statistics_.peak_bytes = live_bytes_;
    statistics_.peak_process = process_;
    statistics_.peak_call = call.number;
  }

  Statistics& statistics_;
  size_t process_;
  bool timing_;
  Model model_;
  std::map<uint64_t, std::vector<CallTotals*>> running_;  // Commands whose device times are still to come.
  uint64_t made_up_calls_ = 0;
  uint64_t live_bytes_ = 0;
};

}  // namespace

void TimeSum::Add(uint64_t time) {
  shortest = count++ == 0 ? time : std::min(shortest, time);
  longest = std::max(longest, time);
  total += time;
}

Statistics StatisticsOf(const TraceReader& trace) {
  Statistics statistics;
  for (size_t i = 0; i < trace.processes().size(); ++i) {
    ProcessTally tally(statistics, i, trace.header().timing);
    ForEachRecord(trace, i, [&](const Record& record) {
      tally.Add(record);
      return true;
    });
  }
  return statistics;
}

}  // namespace cltape
