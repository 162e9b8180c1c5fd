#include "recorder/data/pending_sources.h"

namespace cltape {
namespace {

Range AddressesOf(const HostAccess& access) { return AddressRange(access.begin(), access.region.span().size); }

}  // namespace

bool PendingSources::Leaves(const CallRecord& call, const Effects& effects) {
  return effects.kind == EffectKind::kCopy && effects.upload && !IsBlocking(call);
}

void PendingSources::Add(PendingSource source) {
  const Range range = AddressesOf(source.access);
  const Place place{range.offset, range.size};
  const Command* command = source.command.get();
  if (!sources_.contains(place)) places_.Add(range, place);
  by_command_[command] = place;
  sources_[place].emplace(command, std::move(source));
}

std::vector<PendingSource> PendingSources::Take(const std::vector<CommandPtr>& commands) {
  std::vector<PendingSource> taken;
  for (size_t i = 0; i < commands.size() && !empty(); ++i) {
    const auto entry = by_command_.extract(commands[i].get());
    if (!entry) continue;
    const Place place = entry.mapped();
    const auto same = sources_.find(place);
    taken.push_back(std::move(same->second.extract(entry.key()).mapped()));
    if (!same->second.empty()) continue;
    sources_.erase(same);
    places_.Remove({place.first, place.second}, place);
  }
  return taken;
}

std::vector<PendingSource> PendingSources::TakeOverwritten(const Effects& effects) {
  std::vector<CommandPtr> commands;
  const auto find = [&](const HostAccess& access) {
    places_.Scan(AddressesOf(access), [&](Range, const Place& place) {
      for (const auto& [command, source] : sources_.at(place)) commands.push_back(source.command);
      return false;
    });
  };
  if (effects.download) find(*effects.download);
  for (const SharedAccess& shared : effects.shared) {
    if (shared.device_writes) find(shared);
  }
  std::ranges::sort(commands, {}, &Command::call);
  return Take(commands);
}

}  // namespace cltape
