#include "recorder/match/overwrites.h"

#include "model/layout/packing.h"
#include "recorder/match/recorded_process.h"

namespace cltape {
namespace {

// A damaged or hostile trace could name any number of rows.
constexpr uint64_t kMaxRows = uint64_t{1} << 24;

Ranges Common(const Ranges& a, const Ranges& b) { return Subtract(a, Subtract(a, b)); }

}  // namespace

Ranges NotOverwritten(const RecordedCall& upload, const Region& place, const Ranges& packed) {
  if (!upload.upload_root || place.size() == 0) return packed;
  Region in_root = place;
  in_root.offset += upload.upload_offset;
  Ranges open = Unpacked(packed, in_root);
  Ranges overwritten;

  RecordedProcess& process = *upload.process;
  const auto& pending = process.pending();
  const auto queue_of = [](const RecordedCall& call) { return call.call[Param::kCommandQueue].object; };
  ObjectName queue = queue_of(upload);
  for (uint64_t after = upload.call.number; !open.empty();) {
    if (!process.ReadUntil([&] { return pending.upper_bound(after) != pending.end(); })) break;
    const RecordedCall& later = *pending.upper_bound(after)->second;
    after = later.call.number;
    if (!later.call.succeeded()) continue;
    for (const Access pass : {Access::kReads, Access::kWrites}) {
      for (const RecordedUse& use : later.uses) {
        if (use.root != upload.upload_root || use.access != pass) continue;
        if (!queue) queue = queue_of(later);
        // A launch may read anything; and only one queue's order is sure to be the order of execution.
        if (!use.region || use.region->rows * use.region->slices > kMaxRows || queue_of(later) != queue ||
            !later.in_order) {
          open.clear();
          continue;
        }
        const Ranges touched = Unpacked(*use.region);
        if (pass == Access::kWrites) std::ranges::copy(Common(open, touched), std::back_inserter(overwritten));
        open = Subtract(open, touched);
      }
    }
  }

  return Packed(Subtract(Unpacked(packed, in_root), Normalized(std::move(overwritten))), in_root);
}

bool IsNeverLaunched(const RecordedCall& setter) {
  RecordedProcess& process = *setter.process;
  const bool settled = process.ReadUntil([&] { return setter.launched || setter.superseded; }) || process.ended();
  return settled && !setter.launched;
}

}  // namespace cltape
