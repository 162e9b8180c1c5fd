#include "recorder/data/pending_downloads.h"

#include <algorithm>

#include "recorder/data/capture.h"

namespace cltape {
namespace {

struct Run {
  Range addresses;
  uint64_t packed;
};

std::vector<Run> RunsOf(const HostAccess& access) {
  std::vector<Run> runs;
  access.region.ForEachRun({0, access.region.size()}, [&](uint64_t offset, uint64_t packed, uint64_t size) {
    runs.push_back({{reinterpret_cast<uintptr_t>(access.base) + offset, size}, packed});
  });
  return runs;
}

std::vector<Feed> FilledBy(const PendingDownload& download, const std::vector<Run>& wanted) {
  std::vector<Feed> feeds;
  const std::vector<Run> filled = RunsOf(download.access);
  for (auto to = wanted.begin(), from = filled.begin(); to != wanted.end() && from != filled.end();) {
    const Range both = Intersection(to->addresses, from->addresses);
    if (!both.empty()) {
      feeds.push_back({{to->packed + both.offset - to->addresses.offset, both.size},
                       download.call,
                       download.slot,
                       from->packed + both.offset - from->addresses.offset});
    }
    ++(to->addresses.end() < from->addresses.end() ? to : from);
  }
  return feeds;
}

// A byte is noted once, however many reads follow.
void Overwrite(PendingDownload& victim, const PendingDownload& other) {
  const Ranges noted = FedRanges(victim.overwritten);
  if (TotalSize(noted) == victim.access.region.size()) return;
  for (const Feed& feed : FilledBy(other, RunsOf(victim.access))) {
    for (const Range range : Subtract({feed.range}, noted)) {
      victim.overwritten.push_back(
          {range, feed.call, feed.slot, feed.source_offset + range.offset - feed.range.offset});
    }
  }
}

}  // namespace

DownloadPtr PendingDownloads::Add(PendingDownload download) {
  longest_ = std::max(by_address_.empty() ? 0 : longest_, download.access.region.span().size);
  if (download.slot == 0) reads_.insert(download.call);
  auto shared = std::make_shared<PendingDownload>(std::move(download));
  by_command_.emplace(shared->command.get(), by_address_.emplace(shared->access.begin(), shared));
  return shared;
}

std::vector<DownloadPtr> PendingDownloads::Take(const std::vector<CommandPtr>& commands) {
  std::vector<DownloadPtr> taken;
  for (const CommandPtr& command : commands) {
    const auto [first, last] = by_command_.equal_range(command.get());
    for (auto entry = first; entry != last; ++entry) {
      taken.push_back(entry->second->second);
      if (taken.back()->slot == 0) reads_.erase(reads_.find(taken.back()->call));
      by_address_.erase(entry->second);
    }
    by_command_.erase(first, last);
  }
  return taken;
}

std::vector<DownloadPtr> PendingDownloads::Overlapping(const HostAccess& access, uint64_t before) const {
  std::vector<DownloadPtr> found;
  for (auto entry = std::make_reverse_iterator(by_address_.lower_bound(access.end()));
       entry != by_address_.rend() && entry->first + longest_ > access.begin(); ++entry) {
    const PendingDownload& download = *entry->second;
    if (download.access.end() <= access.begin() || download.command->call() >= before || download.command->failed()) {
      continue;
    }
    found.push_back(entry->second);
    // A staging area or shared memory can have thousands pending; the latest one hides the others.
    const Region& region = download.access.region;
    const bool covers = (download.access.base == access.base && region == access.region) ||
                        (region.size() == region.span().size && entry->first <= access.begin() &&
                         download.access.end() >= access.end());
    const auto first_here = std::make_reverse_iterator(by_address_.lower_bound(entry->first));
    if (covers) entry = std::prev(first_here);
  }
  std::ranges::sort(found, {}, [](const DownloadPtr& download) { return download->command->call(); });
  return found;
}

std::vector<CommandPtr> PendingDownloads::CommandsOn(const Object& memory) const {
  std::vector<CommandPtr> commands;
  for (const auto& [address, download] : by_address_) {
    if (download->access.memory.get() == &memory) commands.push_back(download->command);
  }
  return commands;
}

void PendingDownloads::ForEach(const std::function<bool(PendingDownload&)>& visit) const {
  for (const auto& [address, download] : by_address_) {
    if (!visit(*download)) return;
  }
}

std::vector<CommandPtr> LearnFromCallback(const CallRecord& call, const Step& step, cl_int status,
                                          const PendingDownloads& pending) {
  if (const EventObject* event = As<EventObject>(step.subject()); event != nullptr && event->command) {
    return Command::SetStatus(event->command, status);
  }
  std::vector<CommandPtr> known;
  std::vector<CommandPtr> newly;
  if (const EffectKind kind = RuleOf(call.function).kind; kind == EffectKind::kFree || kind == EffectKind::kNative) {
    known = step.implied;
    known.insert(known.end(), step.waits.begin(), step.waits.end());
  } else if (call.function == Function::kSetMemObjectDestructorCallback && !step.uses.empty()) {
    known = pending.CommandsOn(*step.uses[0].object);
  }
  for (const CommandPtr& command : known) Command::Complete(command, newly);
  std::ranges::sort(newly, {}, &Command::call);
  return newly;
}

bool IsUnsettled(uint32_t slot, const std::vector<DownloadPtr>& overlapping) {
  return slot >= kFirstSharedSlot &&
         std::ranges::any_of(overlapping, [](const DownloadPtr& one) { return one->slot >= kFirstSharedSlot; });
}

std::vector<Feed> FeedsOf(const HostAccess& upload, const std::vector<DownloadPtr>& downloads) {
  std::vector<Feed> feeds;
  if (downloads.empty()) return feeds;
  const std::vector<Run> wanted = RunsOf(upload);
  for (const DownloadPtr& download : downloads) {
    const std::vector<Feed> filled = FilledBy(*download, wanted);
    download->feeds |= !filled.empty();
    feeds.insert(feeds.end(), filled.begin(), filled.end());
  }
  return feeds;
}

void NoteOverwrites(PendingDownload& read, const Step& step, const PendingDownloads& pending) {
  for (const DownloadPtr& earlier : pending.Overlapping(read.access, UINT64_MAX)) {
    if (earlier->slot != 0) continue;
    Overwrite(*earlier, read);
    // Two maps that nothing orders show the same bytes.
    if (!step.Follows(*earlier->command) && !(earlier->access.mapped && read.access.mapped)) Overwrite(read, *earlier);
  }
}

}  // namespace cltape
