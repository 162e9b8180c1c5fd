#include "simulator/hazards/kernel_effects.h"

#include <algorithm>
#include <cstring>

#include "simulator/calls/state.h"
#include "simulator/hazards/reporter.h"
#include "simulator/objects/memory/storage.h"

namespace cltape::sim {
namespace {

struct Snapshot {
  Range range;
  std::string bytes;
};

Snapshot SnapshotOf(const Storage& storage, Range range) {
  return {range, {storage.data() + range.offset, range.size}};
}

// One argument, through one launch.
class ArgumentWatch {
 public:
  ArgumentWatch(const Execution& run, const KernelLabel& kernel, const KernelMemory& use)
      : run_(run),
        kernel_(kernel),
        use_(use),
        memory_(*use.memory),
        storage_(*memory_.storage),
        lift_(storage_.Lift()) {}

  void Before(const std::vector<KernelMemory>& all) {
    const Region line = Region::Line(memory_.offset, memory_.size);
    if ((memory_.flags & CL_MEM_WRITE_ONLY) != 0) {
      storage_.definedness.Prepare(memory_.range());
    } else {
      storage_.BeginUse(run_, memory_, memory_.image ? PixelsInStorage() : line);
    }
    storage_.CheckMappings(run_, memory_, Footprint(line), false);
    if (storage_.pages.Arm()) run_.state.armed.push_back(memory_.storage);
    if (use_.read_only) return;

    const bool forbidden = (memory_.flags & CL_MEM_READ_ONLY) != 0 && reporter().Wants(HazardKind::kReadOnlyWrite);
    const bool racy = storage_.history.Matters(run_) && reporter().Wants(HazardKind::kRace);
    if (forbidden || racy || storage_.has_mappings()) before_ = SnapshotOf(storage_, memory_.range());
    if (memory_.size != storage_.size) WatchNeighbours(all);
  }

  void After() {
    CheckBounds();
    storage_.definedness.Expose(memory_.range());  // A kernel can cast const away.
    if (use_.read_only) return;
    storage_.NoteDeviceWrite(run_, memory_,
                             {.range = memory_.range(), .element_size = use_.element_size, .by_kernel = true});
    if (!before_) return;
    std::optional<Footprint> changes =
        Footprint::OfChanges(memory_.range(), before_->bytes.data(), storage_.data() + memory_.offset);
    if (!changes) return;
    if ((memory_.flags & CL_MEM_READ_ONLY) != 0) {
      reporter().Report(HazardKind::kReadOnlyWrite,
                        "{} wrote byte {} of {}, which {} made CL_MEM_READ_ONLY. Make it CL_MEM_READ_WRITE.", Who(),
                        changes->span().offset - memory_.offset, What(), memory_.created);
    }
    storage_.CheckMappings(run_, memory_, *changes, true);
    storage_.CheckRaces(run_, memory_, std::move(*changes), true);
  }

 private:
  Reporter& reporter() const { return *run_.state.reporter; }
  std::string Who() const { return Format("{} in {}", kernel_(), run_.command->site); }
  std::string What() const {
    return use_.argument < 0 ? memory_.Label() : Format("argument {}, {}", use_.argument, memory_);
  }

  Region PixelsInStorage() const {
    Region pixels = *memory_.image->Whole();
    pixels.offset += memory_.offset;
    return pixels;
  }

  // A sub-buffer has the rest of its buffer in place of guard bytes.
  void WatchNeighbours(const std::vector<KernelMemory>& all) {
    constexpr uint64_t kReach = 4096;
    const uint64_t begin = memory_.offset - std::min(kReach, memory_.offset);
    IntervalMap<bool> around;
    around.Set({begin, memory_.range().end() + kReach - begin}, true);
    for (const KernelMemory& other : all) {
      if (!other.read_only && other.memory->storage == memory_.storage) around.Erase(other.memory->range());
    }
    for (const auto& part : around.Within({0, storage_.size})) {
      storage_.definedness.Prepare(part.range);
      neighbours_.push_back(SnapshotOf(storage_, part.range));
    }
  }

  void CheckBounds() {
    std::optional<int64_t> stray = storage_.pages.FindStrayWrite();
    for (const auto& [range, bytes] : neighbours_) {
      const char* now = storage_.data() + range.offset;
      if (std::memcmp(now, bytes.data(), range.size) == 0) continue;
      stray = std::mismatch(now, now + range.size, bytes.data()).first - storage_.data();
    }
    if (!stray) return;
    reporter().Report(
        HazardKind::kOutOfBounds,
        "{} wrote outside {}: at byte {}, and {} gave it {}. Check the work size and the kernel's bounds.", Who(),
        What(), *stray - static_cast<int64_t>(memory_.offset), memory_.created, Plural(memory_.size, "byte"));
  }

  const Execution& run_;
  const KernelLabel& kernel_;
  const KernelMemory& use_;
  const Memory& memory_;
  Storage& storage_;
  PageWatch::Lift lift_;
  std::optional<Snapshot> before_;
  std::vector<Snapshot> neighbours_;
};

// The process has only so many watches.
void DisarmOldest(std::deque<std::weak_ptr<Storage>>& armed) {
  constexpr size_t kMaxArmed = 256;
  for (; armed.size() > kMaxArmed; armed.pop_front()) {
    if (const std::shared_ptr<Storage> storage = armed.front().lock()) storage->pages.Disarm();
  }
}

}  // namespace

void RunKernel(const Execution& execution, const KernelLabel& kernel, const std::vector<KernelMemory>& memory,
               const std::function<void()>& run) {
  Reporter& reporter = *execution.state.reporter;
  DisarmOldest(execution.state.armed);
  std::vector<ArgumentWatch> watches;
  watches.reserve(memory.size());
  for (const KernelMemory& use : memory) watches.emplace_back(execution, kernel, use).Before(memory);

  std::optional<Refusal> failure;
  const auto fault = [&](const char* what) {
    reporter.Report(HazardKind::kKernelFault, "{} in {} failed: {}", kernel(), execution.command->site, what);
    failure = {CL_OUT_OF_RESOURCES, what};
  };
  reporter.kernel_running = true;
  try {
    run();
  } catch (const Refusal& refusal) {
    reporter.NoteSkippedLaunch(refusal.rule);
    failure = refusal;
  } catch (const std::exception& error) {
    fault(error.what());
  } catch (...) {
    fault("it threw an exception");
  }
  reporter.kernel_running = false;
  for (ArgumentWatch& watch : watches) watch.After();
  if (failure) throw Refusal(*failure);
}

}  // namespace cltape::sim
