#include "analysis/walk/contents_survey.h"

#include <algorithm>
#include <utility>

#include "analysis/walk/record_walk.h"
#include "base/bytes/range_index.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "model/effects/effects.h"

namespace cltape::contents {
namespace {

void VisitRuns(const Region& region, Range part, const std::function<void(uint64_t, uint64_t, uint64_t)>& visit) {
  constexpr uint64_t kMaxRows = uint64_t{1} << 24;
  if (region.span().size != region.size() && part.size / region.width > kMaxRows) {
    throw Error(Format("a command has more than {} rows", kMaxRows));
  }
  region.ForEachRun(part, visit);
}

class RaceFinder {
 public:
  // A call that another thread's calls overlap takes effect when it returns.
  void Enter(const TracedCall& call, uint64_t tick) {
    ReturnBefore(tick);
    if (call.returned) running_.emplace(call.result_tick, Running{call, model_.Begin(call), tick});
  }

  void Callback(const CallbackBegin& callback, uint64_t tick) {
    ReturnBefore(tick);
    const auto watched = watched_.extract(callback.call);
    std::vector<CommandPtr> newly;
    if (watched && callback.status == CL_COMPLETE) Command::Complete(watched.mapped(), newly);
    if (watched && callback.status < 0) Command::Fail(watched.mapped(), newly);
  }

  std::map<uint64_t, std::string> Finish() {
    ReturnBefore(UINT64_MAX);
    for (const CommandPtr& command : at_risk_) {
      if (command->failed()) doubts_[command->call()] = Format("the command of call {} failed", command->call());
      if (command->gated()) {
        doubts_[command->call()] = Format("call {} waits for a user event that is never set", command->call());
      }
    }
    return std::move(doubts_);
  }

 private:
  struct Running {
    TracedCall call;
    Step step;
    uint64_t entry_tick;
  };
  struct Touch {
    CommandPtr command;
    bool writes;
    ObjectName queue;
    uint64_t result_tick;
  };
  using Touches = RangeIndex<Touch>;  // Kept with a root object, by their spans in it.

  void ReturnBefore(uint64_t tick) {
    while (!running_.empty() && running_.begin()->first < tick) {
      auto node = running_.extract(running_.begin());
      Return(node.mapped());
    }
  }

  void Return(Running& running) {
    const TracedCall& call = running.call;
    Step& step = running.step;
    const bool gated = step.gated();
    const Effects effects = EffectsOf(call, step);
    model_.End(call, step);
    if (step.command) {
      if (gated || step.command->failed()) at_risk_.push_back(step.command);
      for (const ObjectAccess& access : effects.objects) Add(running, access);
    }
    const EventObject* event = As<EventObject>(step.Named(call, Param::kEvent));
    if (call.function == Function::kSetEventCallback && event != nullptr && event->command) {
      watched_[call.number] = event->command;
    }
    for (const CommandPtr& command : Model::Learn(call, step)) {
      if (command->failed()) at_risk_.push_back(command);
    }
  }

  void Add(const Running& running, const ObjectAccess& access) {
    const TracedCall& call = running.call;
    const Step& step = running.step;
    Memory& memory = access.memory();
    const Range span = memory.InRoot(access.region).value_or(Region::Line(memory.offset_in_root, memory.size)).span();
    const QueueObject* queue = As<QueueObject>(step.queue);
    const bool in_order = queue != nullptr && !queue->out_of_order();
    Touch touch{step.command, access.writes, in_order ? queue->name : ObjectName{}, call.result_tick};
    Touches& open = memory.root().Part<Touches>();
    open.Scan(span, [&](Range earlier_span, const Touch& earlier) {
      if (earlier.command->complete()) return true;
      if (earlier.command == touch.command) return false;
      const bool queued_after = in_order && earlier.queue == touch.queue && earlier.result_tick < running.entry_tick;
      // Whatever races with the earlier one then races with this one too.
      if (queued_after || step.Follows(*earlier.command)) {
        return span.Contains(earlier_span) && (touch.writes || !earlier.writes);
      }
      if (earlier.writes || touch.writes) {
        doubts_[earlier.writes ? call.number : earlier.command->call()] =
            Format("nothing orders calls {} and {}, which both use {}", earlier.command->call(), call.number,
                   ToString(memory.root().name));
      }
      return false;
    });
    open.Add(span, std::move(touch));
  }

  Model model_;
  std::multimap<uint64_t, Running> running_;  // By the ticks of their results.
  std::map<uint64_t, CommandPtr> watched_;    // By the calls that set their callbacks.
  std::vector<CommandPtr> at_risk_;
  std::map<uint64_t, std::string> doubts_;
};

}  // namespace

void Place::ForEachRun(const std::function<void(Range, uint64_t)>& visit) const {
  const uint64_t base = memory().offset_in_root;
  const std::optional<Region> pitched = memory().RowsInRoot();
  if (region.size() == 0) return;
  if (!Range{0, INT64_MAX}.Contains({base, memory().size})) {
    throw Error(Format("{} ends beyond any device's memory", ToString(object->name)));
  }
  VisitRuns(region, {0, region.size()}, [&](uint64_t offset, uint64_t packed, uint64_t size) {
    if (!pitched) return visit({base + offset, size}, packed);
    VisitRuns(*pitched, {offset, size}, [&](uint64_t in_buffer, uint64_t in_image, uint64_t run) {
      visit({base + in_buffer, run}, packed + in_image - offset);
    });
  });
}

Place WholeOf(const ObjectPtr& object) { return {object, As<Memory>(object)->packed()}; }

std::map<uint64_t, std::string> FindDoubtfulCommands(const TraceReader& trace, size_t process) {
  RaceFinder finder;
  ForEachRecord(trace, process, [&](const Record& record) {
    if (const auto* call = std::get_if<TracedCall>(&record.body)) finder.Enter(*call, record.tick);
    if (const auto* callback = std::get_if<CallbackBegin>(&record.body)) finder.Callback(*callback, record.tick);
    return true;
  });
  return finder.Finish();
}

}  // namespace cltape::contents
