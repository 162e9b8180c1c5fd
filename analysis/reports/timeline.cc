#include "analysis/reports/timeline.h"

#include <algorithm>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "analysis/walk/record_walk.h"
#include "base/text/text.h"
#include "cltape/format.h"

namespace cltape {
namespace {

class Timeline {
 public:
  Timeline(const TraceReader& trace, std::ostream& out) : trace_(trace), out_(out) {}

  uint64_t Run() {
    for (size_t i = 0; i < trace_.processes().size(); ++i) Measure(i);
    out_ << R"({"displayTimeUnit":"ns","traceEvents":[)";
    for (size_t i = 0; i < trace_.processes().size(); ++i) WriteProcess(i);
    out_ << "\n]}\n";
    return runs_;
  }

 private:
  using Json = nlohmann::ordered_json;

  // Above any thread's number.
  static constexpr uint64_t kFirstQueueTrack = uint64_t{1} << 30;

  struct Enqueue {
    uint64_t call = 0;
    uint32_t thread = 0;
    uint64_t time = 0;
    ObjectName queue;
    ObjectName device;
    std::string name;
  };

  // Commands that overlap, as on an out-of-order queue, can't share a track.
  struct Lane {
    uint64_t track = 0;
    uint64_t end = 0;
  };

  using OnCall = std::function<void(const TracedCall&, uint32_t thread, const Model&)>;
  using OnRun = std::function<void(const Enqueue&, const DeviceTimes&)>;

  void Walk(size_t process, const OnCall& on_call, const OnRun& on_run) const {
    Model model;
    std::map<uint64_t, Enqueue> enqueued;
    FollowRecords(trace_, process, model, [&](const Record& record, const Step& step) {
      if (const auto* times = std::get_if<DeviceTimes>(&record.body)) {
        const auto enqueue = enqueued.extract(times->call);
        if (enqueue && times->ended >= times->started) on_run(enqueue.mapped(), *times);
      }
      const auto* call = std::get_if<TracedCall>(&record.body);
      if (call == nullptr || !call->entry_time) return true;
      const KernelObject* kernel = As<KernelObject>(step.Named(*call, Param::kKernel));
      const std::string function(call->info().name);
      on_call(*call, record.thread, model);
      if (!trace_.header().timing || call->info().category != Category::kCommand || !step.queue) return out_.good();
      const ObjectName device = step.queue->parent ? step.queue->parent->name : step.queue->name;
      const std::string name = kernel != nullptr ? kernel->function_name : function.substr(sizeof "clEnqueue" - 1);
      enqueued[call->number] = {call->number, record.thread, *call->entry_time, step.queue->name, device, name};
      return out_.good();
    });
  }

  // A device has its own clock. The smallest shift that puts no command before its enqueue brings it to the host's.
  void Measure(size_t process) {
    Walk(
        process,
        [&](const TracedCall& call, uint32_t, const Model&) {
          start_ = std::min(start_, call.entry_time.value_or(start_));
        },
        [&](const Enqueue& enqueue, const DeviceTimes& times) {
          // Some drivers leave the queued time at 0.
          const uint64_t first = times.queued != 0 ? std::min(times.queued, times.started) : times.started;
          const auto shift = static_cast<int64_t>(enqueue.time - first);
          int64_t& known = shifts_.try_emplace({process, enqueue.device}, shift).first->second;
          known = std::max(known, shift);
        });
  }

  void WriteProcess(size_t process) {
    pid_ = process + 1;
    lanes_.clear();
    WriteName("process_name", 0, trace_.processes()[process].program);
    std::set<uint32_t> threads;
    Walk(
        process,
        [&](const TracedCall& call, uint32_t thread, const Model& model) {
          if (threads.insert(thread).second) WriteName("thread_name", thread, Format("host thread {}", thread));
          const uint64_t entry = call.entry_time.value_or(0);
          const bool ends = call.result_time >= entry;
          Json event = Event(ends ? "X" : "B", std::string(call.info().name), thread, entry);
          if (ends) event["dur"] = Microseconds(call.result_time.value_or(0) - entry);
          event["args"] = {{"call", call.number},
                           {"text", FormatCall(call, [&](ObjectName object) { return model.Label(object); })}};
          if (!call.place.empty()) event["args"]["place"] = call.place;
          Write(event);
        },
        [&](const Enqueue& enqueue, const DeviceTimes& times) {
          WriteRun(enqueue, times, times.started + static_cast<uint64_t>(shifts_[{process, enqueue.device}]));
        });
  }

  void WriteRun(const Enqueue& enqueue, const DeviceTimes& times, uint64_t start) {
    const uint64_t duration = times.ended - times.started;
    const uint64_t track = TrackFor(enqueue.queue, start, start + duration);
    Json run = Event("X", enqueue.name, track, start);
    run["dur"] = Microseconds(duration);
    run["args"] = {{"call", enqueue.call},
                   {"queued", times.queued},
                   {"submitted", times.submitted},
                   {"started", times.started},
                   {"ended", times.ended}};
    Write(run);
    // Each end of a flow binds to the slice that encloses its time.
    Json from = Event("s", "enqueue", enqueue.thread, enqueue.time);
    Json to = Event("f", "enqueue", track, start);
    from["id"] = to["id"] = ++runs_;
    to["bp"] = "e";
    Write(from);
    Write(to);
  }

  uint64_t TrackFor(ObjectName queue, uint64_t start, uint64_t end) {
    std::vector<Lane>& lanes = lanes_[queue];
    auto lane = std::ranges::find_if(lanes, [&](const Lane& one) { return one.end <= start; });
    if (lane == lanes.end()) {
      lane = lanes.insert(lane, {.track = next_track_++});
      WriteName("thread_name", lane->track,
                ToString(queue) + (lanes.size() == 1 ? "" : Format(", lane {}", lanes.size())));
    }
    lane->end = end;
    return lane->track;
  }

  static double Microseconds(uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1000; }

  Json Event(const char* phase, const std::string& name, uint64_t track, uint64_t time) const {
    return {{"ph", phase}, {"cat", "opencl"}, {"name", name},
            {"pid", pid_}, {"tid", track},    {"ts", Microseconds(time - start_)}};
  }

  void WriteName(const char* what, uint64_t track, const std::string& name) {
    Write({{"ph", "M"}, {"name", what}, {"pid", pid_}, {"tid", track}, {"args", {{"name", name}}}});
  }

  // Names come from programs, and need not be UTF-8.
  void Write(const Json& event) {
    out_ << std::exchange(separator_, ",\n") << event.dump(-1, ' ', false, Json::error_handler_t::replace);
  }

  const TraceReader& trace_;
  std::ostream& out_;
  const char* separator_ = "\n";
  uint64_t start_ = UINT64_MAX;
  std::map<std::pair<size_t, ObjectName>, int64_t> shifts_;  // By process and device.
  size_t pid_ = 0;
  std::map<ObjectName, std::vector<Lane>> lanes_;  // By queue.
  uint64_t next_track_ = kFirstQueueTrack;
  uint64_t runs_ = 0;
};

}  // namespace

uint64_t WriteTimeline(const TraceReader& trace, std::ostream& out) { return Timeline(trace, out).Run(); }

}  // namespace cltape
