#include "recorder/match/overwrites.h"

#include "base/bytes/interval_map.h"
#include "model/layout/packing.h"
#include "recorder/data/capture.h"
#include "recorder/match/recorded_process.h"

namespace cltape {
namespace {

// A damaged or hostile trace could name any number of rows.
constexpr uint64_t kMaxRows = uint64_t{1} << 24;

void SetDestination(InputTerms& terms, const HostAccess& access) {
  Memory* memory = As<Memory>(access.memory);
  if (memory == nullptr || !memory->InRoot(access.place)) return;
  terms.root = memory->root().name;
  terms.offset_in_root = memory->offset_in_root;
}

// A copy stays checked even if nothing uses it: to make it may be all that the code under test is for.
bool OnlyLends(const TracedCall& call) {
  return RuleOf(call.function).kind == EffectKind::kCreate && (call[Param::kFlags].number & CL_MEM_USE_HOST_PTR) != 0;
}

// The uploaded bytes, by their places in the object that owns them, while later calls read and overwrite them.
class Fate {
 public:
  Fate(ObjectName root, const Ranges& bytes) : root_(root) {
    for (const Range range : bytes) open_.Set(range, true);
  }

  bool decided() const { return open_.empty(); }

  // False if the call may do anything with them.
  bool Follow(const RecordedCall& later) {
    const TracedCall& call = later.call;
    if (call.returned && !call.succeeded()) return true;
    const EffectKind kind = RuleOf(call.function).kind;
    if (call.info().category != Category::kCommand) {
      passed_on_ = true;
      return kind != EffectKind::kCreate || (call[Param::kFlags].number & CL_MEM_COPY_HOST_PTR) == 0;
    }
    for (const bool overwrites : {false, true}) {
      for (const RecordedUse& use : later.uses) {
        if (use.root != root_ || (use.access == Access::kWrites || later.discards) != overwrites) continue;
        if (overwrites && !use.in_turn) return false;
        // What is read through a mapping counts at its map.
        if (kind == EffectKind::kUnmap || (kind == EffectKind::kMigrate && !later.discards)) continue;
        if (!use.region || use.region->rows * use.region->slices > kMaxRows) return false;
        Close(Unpacked(*use.region), overwrites && call.returned && (later.discards || !WithholdsSharedMemory(call)));
      }
    }
    return true;
  }

  // Nothing uses the object any more. But a kernel argument or a sub-buffer may outlive it in the driver.
  void End() {
    if (!passed_on_) Close({kEverything}, true);
  }

  Ranges Unread() && { return Normalized(std::move(unread_)); }

 private:
  // A replay then can't give the host what the device wrote over the bytes; see AlignSharedTarget.
  static bool WithholdsSharedMemory(const TracedCall& call) {
    return std::ranges::any_of(call.transfers, [](const Transfer& transfer) {
      return transfer.purpose == Purpose::kUpload && transfer.slot >= kFirstSharedSlot &&
             transfer.state != Transfer::State::kStored;
    });
  }

  void Close(const Ranges& ranges, bool unread) {
    for (const Range range : ranges) {
      if (unread) std::ranges::copy(open_.Covered(range), std::back_inserter(unread_));
      open_.Erase(range);
    }
  }

  ObjectName root_;
  IntervalMap<bool> open_;
  Ranges unread_;
  bool passed_on_ = false;
};

}  // namespace

void DescribeOverwrites(RecordedCall& recorded, const Step& step, const Effects& effects) {
  const TracedCall& call = recorded.call;
  recorded.discards = effects.discards;
  if (effects.kind == EffectKind::kLaunch) return;
  bool in_turn = true;
  for (size_t i = 0; step.queue && i < step.uses.size(); ++i) {
    if (!IsMemory(step.uses[i].object->name.kind)) continue;
    recorded.uses[i].in_turn = recorded.uses[i].unordered.none() && !step.gated();
    in_turn &= recorded.uses[i].in_turn;
  }
  for (size_t i = 0; in_turn && i < recorded.terms.size(); ++i) {
    const Transfer& transfer = call.transfers[i];
    if (transfer.purpose != Purpose::kUpload) continue;
    if (transfer.slot >= kFirstSharedSlot) {
      const size_t index = transfer.slot - kFirstSharedSlot;
      // An open mapping sends its bytes again at the unmap.
      if (index < effects.shared.size() && As<Memory>(effects.shared[index].memory)->mappings.empty())
        SetDestination(recorded.terms[i], effects.shared[index]);
    } else if (effects.kind == EffectKind::kCreate) {
      recorded.terms[i].root = call.result.object;
    } else if (effects.upload && effects.shared.empty()) {  // The host reads shared memory with no call.
      SetDestination(recorded.terms[i], *effects.upload);
    }
  }
}

Ranges Overwrites::MayBeRead(const RecordedCall& upload, const Transfer& transfer, const Ranges& packed) {
  const InputTerms& terms = upload.terms[&transfer - upload.call.transfers.data()];
  if (!terms.root || terms.place.size() == 0) return packed;
  Region in_root = terms.place;
  in_root.offset += terms.offset_in_root;
  const Ranges bytes = Unpacked(packed, in_root);
  Fate fate(terms.root, bytes);

  // Shared memory is taken as the command starts, so that very command may be the one that overwrites it.
  bool known = transfer.slot < kFirstSharedSlot || fate.Follow(upload);
  for (uint64_t after = upload.call.number; known && !fate.decided();) {
    const RecordedCall* later = NextUse(terms.root, after, true);
    if (later == nullptr) {
      if (OnlyLends(upload.call) && IsOver(terms.root)) fate.End();
      break;
    }
    // A kernel can reach SVM through pointers that no call shows.
    const RecordedCall* launch = terms.root.kind == ObjectKind::kSvm ? NextUse({}, after, false) : nullptr;
    after = later->call.number;
    known = (launch == nullptr || launch->call.number > after) && fate.Follow(*later);
  }
  return Packed(Subtract(bytes, std::move(fate).Unread()), in_root);
}

bool Overwrites::IsOver(ObjectName root) const {
  const ObjectPtr& object = objects_.Find(root);
  return !object || !object->alive() || process_.ended();
}

const RecordedCall* Overwrites::NextUse(ObjectName root, uint64_t after, bool reads_on) {
  const auto& pending = process_.pending();
  do {
    for (auto next = pending.upper_bound(last_indexed_); next != pending.end(); ++next) {
      last_indexed_ = next->first;
      for (const RecordedUse& use : next->second->uses) {
        if (IsMemory(use.root.kind)) calls_[use.root].insert(next->first);
      }
      const EffectKind kind = RuleOf(next->second->call.function).kind;
      if (kind == EffectKind::kLaunch || kind == EffectKind::kNative) calls_[{}].insert(next->first);
    }
    std::set<uint64_t>& calls = calls_[root];
    while (!calls.empty() && !pending.contains(*calls.begin())) calls.erase(calls.begin());
    for (auto next = calls.upper_bound(after); next != calls.end(); ++next) {
      if (const auto found = pending.find(*next); found != pending.end()) return found->second.get();
    }
  } while (reads_on && !IsOver(root) && process_.ReadOne());
  return nullptr;
}

bool IsNeverLaunched(const RecordedCall& setter) {
  RecordedProcess& process = *setter.process;
  const bool settled = process.ReadUntil([&] { return setter.launched || setter.superseded; }) || process.ended();
  return settled && !setter.launched;
}

}  // namespace cltape
