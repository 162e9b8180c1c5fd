// Takes a group from barrier to barrier.
#include <algorithm>
#include <random>
#include <set>

#include "base/os/threads.h"
#include "base/text/text.h"
#include "engine/run/worker/worker.h"

namespace cltape::engine {
namespace {

// Makes a hook of a method.
template <auto kMethod, typename Result, typename... Arguments>
Result CallWorker(Context* context, Arguments... arguments) {
  return (static_cast<Worker*>(context)->*kMethod)(arguments...);
}

template <auto kMethod, typename Result, typename... Arguments>
void Connect(Result (*&hook)(Context*, Arguments...)) {
  hook = CallWorker<kMethod, Result, Arguments...>;
}

}  // namespace

Worker::Worker() {
  Connect<&Worker::Load>(hooks.load);
  Connect<&Worker::Store>(hooks.store);
  Connect<&Worker::Atomic>(hooks.atomic);
  Connect<&Worker::Fence>(hooks.fence);
  Connect<&Worker::UseImage>(hooks.image);
  Connect<&Worker::StartCopy>(hooks.copy);
  Connect<&Worker::Await>(hooks.await);
  Connect<&Worker::Print>(hooks.print);
  Connect<&Worker::SpaceOf>(hooks.space);
  Connect<&Worker::UseUndefined>(hooks.undefined);
  Connect<&Worker::Trap>(hooks.trap);
  Connect<&Worker::Refuel>(hooks.refuel);
  Connect<&Worker::ClaimRow>(hooks.claim_row);
  Connect<&Worker::ClaimEach>(hooks.claim_each);
  nowhere = &nowhere_;
  nowhere_.space = host_.space = Space::kGlobal;
  host_.size = UINT64_MAX;
}

void Worker::Begin(Scene& scene, size_t thread) {
  const KernelFacts& facts = scene.kernel.facts;
  const Launch& launch = scene.launch;
  scene_ = &scene;
  sites_ = facts.sites.data();
  token = scene.leases.TokenOf(thread);
  faults_.clear();
  known_origins_.Clear();
  if (!narrow_atomics_.empty()) narrow_atomics_ = {};
  most_phases_ = 1;
  pause_left_ = next_pause_ = 0;
  groups_race_ = false;
  breaks = 0;
  arguments = scene.arguments.data();
  dimensions = launch.dimensions;
  for (const auto& [row, sizes, beyond] :
       {std::tuple(Geometry::kGlobalSize, launch.global, 1), std::tuple(Geometry::kGlobalOffset, launch.offset, 0),
        std::tuple(Geometry::kEnqueuedLocalSize, launch.local, 1), std::tuple(Geometry::kLocalSize, launch.local, 1),
        std::tuple(Geometry::kGroups, scene.groups, 1)}) {
    geometry[static_cast<size_t>(row)] = {sizes[0], sizes[1], sizes[2], static_cast<uint64_t>(beyond)};
  }
  shape_ = {};
  counts_.assign(scene.kernel.program.built().counters, 0);
  counters = counts_.data();
  stops_.assign(scene.group_size, 0);
  stops = stops_.data();
  if (facts.collects) exchanges_.resize(std::max(exchanges_.size(), scene.group_size));
  exchanges = exchanges_.data();
  seed = launch.seed * 0x2545f4914f6cdd1d;
  if (facts.frame_size * scene.group_size > frames_size_) {
    frames_size_ = 0;
    frames = frames_.emplace(facts.frame_size * scene.group_size, 0).data();
    if (frames == nullptr) throw std::bad_alloc();
    frames_size_ = facts.frame_size * scene.group_size;
  }

  PassBarrier(kLocalFence);  // With the last launch's size of a group.
  global_ = scene.global_cells;
  global_since = global_.since;
  sees_atomics = 0;
  local_.item_bits = global_.item_bits;
  local_.number_bits = global_.number_bits;
  local_.sub_group_size = global_.sub_group_size;
  local_.is_local = true;
  local_.finished_copy = global_.finished_copy;
  global_handovers_ = {};
  global_.handovers = facts.orders ? &global_handovers_ : nullptr;
  local_.handovers = facts.orders ? &local_handovers_ : nullptr;
  LayOutLocalMemory();
}

// With gaps, so that a pointer which has lost its object and strays finds no other.
void Worker::LayOutLocalMemory() {
  constexpr uint64_t kGap = 4 * kLargestValue;
  const auto room_of = [&](const View& view) { return view.size / kLargestValue * kLargestValue + kGap; };
  const auto cells_of = [](const View& view) { return view.size / view.variable->granule + 1; };
  locals_.clear();
  objects_.clear();
  uint64_t bytes = kGap;
  uint64_t cells = 0;
  for (size_t i = 0; i < scene_->kernel.facts.objects.size(); ++i) {
    View& view = scene_->views[i];
    objects_.push_back(view.space == Space::kLocal ? &locals_.emplace_back(view) : &view);
    if (view.space != Space::kLocal) continue;
    bytes += room_of(view);
    cells += cells_of(view);
  }
  objects = objects_.data();
  local_bytes_.resize(std::max(local_bytes_.size(), bytes));
  local_bits_.resize(local_bytes_.size());
  local_origins_.resize(local_bytes_.size() / 4);
  local_cells_.resize(std::max(local_cells_.size(), cells));
  local_marks_.resize(local_cells_.size());
  bytes = -reinterpret_cast<uintptr_t>(local_bytes_.data()) % kLargestValue;
  cells = 0;
  for (View& view : locals_) {
    view.base = &local_bytes_[bytes];
    view.unset = &local_bits_[bytes];
    view.origins = &local_origins_[bytes / 4];
    view.cells = &local_cells_[cells];
    view.earlier_marks = &local_marks_[cells];
    bytes += room_of(view);
    cells += cells_of(view);
  }
}

void Worker::EnterGroup(uint64_t group) {
  const Launch& launch = scene_->launch;
  group_ = group;
  Triple shape = {};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const uint64_t id = scene_->groups[axis] == 1 ? 0 : group % scene_->groups[axis];
    if (scene_->groups[axis] != 1) group /= scene_->groups[axis];
    shape[axis] = std::min(launch.local[axis], launch.global[axis] - id * launch.local[axis]);
    geometry[static_cast<size_t>(Geometry::kGroupId)][axis] = id;
    geometry[static_cast<size_t>(Geometry::kFirstId)][axis] = launch.offset[axis] + id * launch.local[axis];
    geometry[static_cast<size_t>(Geometry::kLocalSize)][axis] = shape[axis];
  }
  if (std::exchange(shape_, shape) != shape) {
    items_.clear();
    for (uint32_t z = 0; z < shape[2]; ++z) {
      for (uint32_t y = 0; y < shape[1]; ++y) {
        for (uint32_t x = 0; x < shape[0]; ++x) items_.push_back({{x, y, z}, static_cast<uint32_t>(items_.size())});
      }
    }
    if (launch.seed != 0) std::ranges::shuffle(items_, std::mt19937_64(launch.seed));
    places_.resize(items_.size());
    for (uint32_t place = 0; place < items_.size(); ++place) places_[items_[place].number] = place;
  }
  for (const View& view : locals_) {
    FillWords(view.base, view.size, kPoisonWord);
    std::memset(view.unset, 0xff, view.size);
  }
  if (std::exchange(has_local_origins_, false)) std::ranges::fill(local_origins_, kNeverWritten);
  phase_ = 0;
  global_now = global_.Encode({0, group_, 0});
  PassBarrier(kLocalFence);
  started_.reset();
  running_.clear();
}

void Worker::PassBarrier(uint64_t flags) {
  if ((flags & ~kLocalFence) != 0) {
    global_now = global_.Encode({++phase_, group_, 0});
    most_phases_ = std::max(most_phases_, phase_ + 1);
  }
  if ((flags & kLocalFence) == 0) return;
  // Compiled code compares stamps by their bits.
  const uint64_t span = uint64_t{1} << (local_.item_bits + cell::kStampShift);
  local_.since = (local_.since / span + 1) * span;
  if (local_.since >> 63 != 0) {
    std::ranges::fill(local_cells_, 0);
    local_.since = span;
  }
  local_since = local_.since;
  if (local_.handovers != nullptr) local_handovers_ = {};
}

// When the count runs over, the group's whole past is taken to be over too.
void Worker::PassSubGroupBarrier(uint32_t site, Range items) {
  const uint64_t flags = exchanges_[FirstAt(site, items)].index;
  const uint32_t step = 1U << global_.number_bits;
  const uint32_t mask = (1U << global_.item_bits) - 1;
  for (const bool local : {true, false}) {
    if ((flags & (local ? kLocalFence : ~uint64_t{kLocalFence})) == 0) continue;
    const auto member = local ? &Item::in_local : &Item::in_global;
    for (uint64_t number = items.offset; number < items.end(); ++number) {
      uint32_t& stamp = items_[places_[number]].*member;
      stamp = (stamp + step) & mask;
    }
    if (items_[places_[items.offset]].*member < step) PassBarrier(local ? kLocalFence : kGlobalFence);
  }
}

void Worker::RunGroup(uint64_t position) {
  position_ = position;
  EnterGroup(scene_->GroupAt(position));
  // A seed shuffles the work-items.
  scene_->kernel.row_entry != nullptr && scene_->launch.seed == 0 ? RunRows() : RunItems();
  LeaveGroup();
  scene_->leases.LetGoIfAsked(token);
}

void Worker::RunItems() {
  constexpr uint64_t kBarriersPerLook = 256;
  for (uint64_t barriers = 1;; ++barriers) {
    const std::vector<Item>& items = running_.empty() ? items_ : running_;
    const uint32_t site = scene_->kernel.entry(this, items.data(), items.size());
    if (scene_->stopped.load(std::memory_order_relaxed)) break;
    if (!(site != kDiverged && running_.empty() ? GoOnTogether(site) : GoOnApart())) break;
    item = running_.empty() ? items_.data() : running_.data();
    if (barriers % kBarriersPerLook == 0 && Refuel(StopOf(item->number)) == 0) break;
  }
}

// For work-items that are all at one site. False if they have ended.
bool Worker::GoOnTogether(uint32_t site) {
  if (site == kEnded) return false;
  if (sites_[site].collective == Collective::kNone) {
    PassBarrier(fence);
    if (first_open_copy_ < copies_.size()) FinishCopies(false);
    return true;
  }
  const uint64_t width = sites_[site].of_sub_group ? global_.sub_group_size : items_.size();
  for (uint64_t at = 0; at < items_.size(); at += width) Collect(site, Intersection({at, width}, {0, items_.size()}));
  return true;
}

// The first site in the kernel at which some of the sub-group can go on, so that they catch up with those ahead. If
// there is none, the first at which any wait for the sub-group; and else kEnded.
uint32_t Worker::NextCollective(Range sub_group) {
  bool together = true;
  uint32_t ready = kDiverged;
  uint32_t stuck = kDiverged;
  for (uint64_t number = sub_group.offset; number < sub_group.end(); ++number) {
    const uint32_t site = StopOf(number);
    together &= site == StopOf(sub_group.offset);
    uint32_t& first = sites_[site].of_all ? stuck : ready;
    if (sites_[site].of_sub_group) first = std::min(first, site);
  }
  if (ready != kDiverged) return ready;
  if (stuck == kDiverged) return kEnded;
  if (!together) NoteDivergence(stuck, sub_group);
  return stuck;
}

void Worker::NoteDivergence(uint32_t site, Range items) {
  uint64_t other = items.offset;
  while (StopOf(other) == site) ++other;
  Note({FindingKind::kDivergence,
        {site, cell::kRead, group_, FirstAt(site, items)},
        Fault::Party{StopOf(other), cell::kRead, group_, other}});
}

// Sub-groups go on by themselves for as long as they can. Then those that wait for the group go on together, whichever
// barrier each is at.
bool Worker::GoOnApart() {
  const Range all = {0, items_.size()};
  running_.clear();
  for (uint64_t at = 0; scene_->kernel.facts.collects && at < all.size; at += global_.sub_group_size) {
    const Range sub_group = Intersection({at, global_.sub_group_size}, all);
    const uint32_t site = NextCollective(sub_group);
    if (site == kEnded) continue;
    Collect(site, sub_group);
    for (uint64_t number = at; number < sub_group.end(); ++number) {
      if (StopOf(number) == site) running_.push_back(items_[places_[number]]);
    }
  }
  if (!running_.empty()) return true;

  std::set<uint32_t> sites;
  for (const Item& one : items_) sites.insert(StopOf(one.number));
  if (sites.size() == 1) return GoOnTogether(*sites.begin());
  sites.erase(kEnded);
  NoteDivergence(*sites.begin(), all);
  for (const uint32_t site : sites) GoOnTogether(site);
  std::ranges::copy_if(items_, std::back_inserter(running_),
                       [&](const Item& one) { return StopOf(one.number) != kEnded; });
  return true;
}

void Worker::LeaveGroup() {
  if (!copies_.empty()) FinishCopies(true);
  for (auto& [key, fault] : early_reads_) Note(std::move(fault));
  early_reads_.clear();
  sees_atomics = narrow_atomics_.empty() ? 0 : 1;
  if (!same_writes_.empty()) same_writes_ = {};
  if (position_ != 0) return;
  // The arguments are the fault, so it counts even if no pixel is written.
  for (const Image& image : scene_->images) {
    const auto is_told = [&](const auto& entry) {
      return entry.second.kind == FindingKind::kSameImage && entry.second.object == image.view;
    };
    if (image.twin == nullptr || std::ranges::any_of(faults_, is_told)) continue;
    Note({.kind = FindingKind::kSameImage,
          .by = Self(0, cell::kWrite),
          .object = image.view,
          .detail = NameOf(*scene_, image.twin, nullptr, false)});
  }
}

// A debugger's pauses and other processes' work don't count as time.
uint32_t Worker::Refuel(uint32_t site) {
  scene_->leases.LetGoIfAsked(token);
  if (scene_->stopped.load(std::memory_order_relaxed)) return 0;
  const std::chrono::nanoseconds now = UsageOfThisThread().cpu_time;
  if (!started_) started_ = now;
  if (now - *started_ <= scene_->launch.time_limit) return 1;
  Note({FindingKind::kEndless, Self(site)});
  scene_->stopped = true;
  return 0;
}

void Worker::Trap(uint32_t site) {
  if (const uint32_t alignment = sites_[site].alignment; alignment > 1) {
    return Note(
        {.kind = FindingKind::kOther,
         .by = Self(site),
         .detail = Format("its block read or write needs one address for the whole sub-group, at a multiple of {}",
                          alignment)});
  }
  const bool lane = sites_[site].operation == Operation::kAddress;
  Note({.kind = lane ? FindingKind::kOutOfBounds : FindingKind::kOther,
        .by = Self(site),
        .detail = lane ? "a lane" : "it reaches a trap, or code that is marked as unreachable"});
}

void Worker::Note(Fault fault) {
  if (scene_->stopped.load(std::memory_order_relaxed)) return;
  fault.position = position_;
  fault.serial = faults_.size();
  groups_race_ |= fault.kind == FindingKind::kRace && (!fault.other->same_group || fault.other->group != group_);
  // Which of two groups comes first can depend on the threads, and the report must not.
  if (fault.kind == FindingKind::kRace && fault.other->item && fault.other->group > fault.by.group)
    std::swap(fault.by, *fault.other);
  const auto [entry, is_new] = faults_.try_emplace(fault.Key(), std::move(fault));
  if (!is_new) {
    ++entry->second.count;
  } else if (scene_->kernel.for_debugger && scene_->launch.breaks_at &&
             scene_->launch.breaks_at(Describe(*scene_, entry->second))) {
    breaks = 1;
  }
}

}  // namespace cltape::engine
