#include "recorder/match/order/conflicts.h"

#include <algorithm>

#include "base/text/text.h"

namespace cltape {
namespace {

bool StepFollows(const Step& step, const Conflicts::Entry& entry) {
  const QueueObject* queue = As<QueueObject>(step.queue);
  if (queue != nullptr && entry.queue == queue->name && !queue->out_of_order()) return true;
  return entry.command->failed() || step.Follows(*entry.command);
}

}  // namespace

std::string ToString(CallName call) { return Format("call {} ({})", call.number, Info(call.function).name); }

Unordered Conflicts::Find(const Step& step, Access access) const {
  constexpr size_t kMostVisits = 128;  // Besides its wait list. Or commands with no order would cost their square.
  Unordered unordered;
  const auto scan = [&](const std::vector<Entry>& entries) {
    size_t visits = kMostVisits + 2 * step.waits.size();
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
      if (visits-- == 0) {
        unordered.oldest = std::max(unordered.oldest, entry->call.number + 1);
        unordered.cut_short = true;
        return;
      }
      if (!StepFollows(step, *entry)) {
        unordered.ids.push_back(entry->id);
      } else if (entry->follows_all) {
        unordered.oldest = std::max(unordered.oldest, entry->call.number);
        return;
      }
    }
  };
  scan(writes_);
  if (access == Access::kWrites) scan(reads_);
  return unordered;
}

const Conflicts::Entry* Conflicts::FindLack(const Step& step, Access access, const Unordered& allowed,
                                            uint64_t recorded_call) const {
  const auto scan = [&](const std::vector<Entry>& entries) -> const Entry* {
    for (auto entry = entries.rbegin(); entry != entries.rend() && entry->call.number >= allowed.oldest; ++entry) {
      if (entry->call.number > recorded_call || std::ranges::count(allowed.ids, entry->id) != 0) continue;
      if (!StepFollows(step, *entry)) return &*entry;
      if (entry->follows_all) break;
    }
    return nullptr;
  };
  const Entry* write = scan(writes_);
  return write != nullptr || access != Access::kWrites ? write : scan(reads_);
}

void Conflicts::Add(Entry entry, Access access, bool in_order) {
  std::vector<Entry>& entries = access == Access::kWrites ? writes_ : reads_;
  entry.follows_all &= access == Access::kWrites;
  if (entry.follows_all) reads_.clear();
  // Whatever follows this read follows the one before it on its queue.
  if (access != Access::kWrites && in_order && !entries.empty() && entries.back().queue == entry.queue)
    entries.pop_back();
  if (entries.size() == entries.capacity()) {
    std::erase_if(entries, [](const Entry& one) { return one.command->complete(); });
    entries.reserve(2 * entries.size());
  }
  entries.push_back(std::move(entry));
}

const Conflicts::Entry* Conflicts::FindUnfinished(const std::function<bool(const Entry&)>& counts) const {
  for (const auto* entries : {&writes_, &reads_}) {
    for (const Entry& entry : *entries) {
      if (!entry.command->complete() && !entry.command->failed() && counts(entry)) return &entry;
    }
  }
  return nullptr;
}

}  // namespace cltape
