// The loads, stores and atomics that compiled code doesn't check by itself.
#include <algorithm>

#include "base/os/memory/readable.h"
#include "engine/run/worker/tracking.h"

namespace cltape::engine {
namespace {

// Groups run on several threads. Whether their accesses race is for the engine to judge, and not for ThreadSanitizer.
#ifdef __SANITIZE_THREAD__
__attribute__((no_sanitize("thread"))) void CopyKernelsBytes(volatile char* to, const volatile char* from,
                                                             size_t size) {
  for (size_t i = 0; i < size; ++i) to[i] = from[i];
}
#else
void CopyKernelsBytes(char* to, const char* from, size_t size) { CopyFewBytes(to, from, size); }
#endif

// For a value that is read from memory which has this number.
uint64_t OriginOfMemory(const View& view, OriginNumber number, uint32_t site) {
  if (number != kNeverWritten) return origin::kListed | uint64_t{number} << origin::kNumberShift;
  return origin::kOfObject | view.number << origin::kVariableShift | uint64_t{site} << origin::kNumberShift;
}

bool Acquires(uint32_t order) { return order == kAcquire || order > kRelease; }
bool Releases(uint32_t order) { return order >= kRelease; }

}  // namespace

// The three hooks are flattened, and what they seldom need is kept out of them. Most pointers are inside their objects,
// and allowed there.
inline Worker::Target Worker::LocateQuickly(Object* object, uint64_t offset, uint64_t size, uint32_t site,
                                            uint64_t use) {
  if (object->space != Space::kPrivate && offset < object->size && size <= object->size - offset &&
      ((reinterpret_cast<uintptr_t>(object->base + offset) - sites_[site].skew) & (sites_[site].alignment - 1)) == 0) {
    const View& view = *static_cast<View*>(object);
    if ((use == cell::kWrite || view.readable) && (use == cell::kRead || view.writable))
      return {object, static_cast<int64_t>(offset)};
  }
  return Locate(object, offset, size, site, use);
}

// The object that has the address; or else the nearest, if there is one near.
Worker::Target Worker::Search(uint64_t address, uint64_t size) {
  constexpr uint64_t kNear = uint64_t{1} << 20;
  const uint64_t mask = UINT64_MAX >> (64 - scene_->kernel.facts.address_bits);
  address &= mask;
  Target best;
  uint64_t least = kNear;
  const auto consider = [&](Object* object, uint64_t before) {
    const uint64_t begin = (reinterpret_cast<uintptr_t>(object->base) - before) & mask;
    const uint64_t end = begin + before + object->size;
    const uint64_t distance = address < begin ? begin - address : std::max(address + size, end) - end;
    if (object->base == nullptr || distance >= least || address + size < size) return;
    least = distance;
    best = {object, static_cast<int64_t>(address - begin - before)};
  };
  for (Object* variable = escaped; variable != nullptr; variable = variable->next) consider(variable, 0);
  for (Object* object : objects_) {
    if (object->space != Space::kPrivate) consider(object, static_cast<View*>(object)->before);
  }
  for (size_t i = objects_.size(); i < scene_->views.size(); ++i) consider(&scene_->views[i], scene_->views[i].before);
  if (least == 0) return best;
  const Launch& launch = scene_->launch;
  const auto* pointer = reinterpret_cast<const char*>(address);
  const bool is_near_svm = best.object != nullptr && least <= size;
  if (std::optional<Memory> found =
          launch.find_svm && !is_near_svm && !scene_->parallel ? launch.find_svm(pointer) : std::nullopt) {
    View& view = scene_->AddFoundMemory(std::move(*found));
    return {&view, pointer - view.base};
  }
  return launch.reaches_host && IsReadable(pointer, size) ? Target{&host_, static_cast<int64_t>(address)} : best;
}

[[gnu::noinline]] Worker::Target Worker::Locate(Object* object, uint64_t offset, uint64_t size, uint32_t site,
                                                uint64_t use) {
  using enum FindingKind;
  constexpr int64_t kNearNull = int64_t{1} << 32;
  if (offset == kUndefinedOffset) return {};
  Target target = {object, static_cast<int64_t>(offset)};
  const uint64_t address = reinterpret_cast<uintptr_t>(object->base) + offset;
  if (object->space != Space::kPrivate && object->size == 0) {
    const bool null_argument = object != nowhere && object->base == nullptr;
    if (!null_argument) target = Search(address, size);
    if (null_argument || target.object == nullptr) {
      const bool null =
          null_argument || (static_cast<int64_t>(address) > -kNearNull && static_cast<int64_t>(address) < kNearNull);
      NoteAccess(null ? kNullPointer : kOutOfBounds, {target.object, static_cast<int64_t>(address)}, size, site, use);
      return {};
    }
    if (target.object == &host_) return target;
  }
  const View* view = target.object->space != Space::kPrivate ? static_cast<View*>(target.object) : nullptr;
  const uint64_t before = view != nullptr ? view->before : 0;
  const Memory::Claim claim = view != nullptr && view->memory != nullptr ? view->memory->claim : Memory::Claim::kGiven;
  const auto note = [&](FindingKind kind) { NoteAccess(kind, target, size, site, use); };
  if (claim == Memory::Claim::kFreed ||
      !Range{0, before + target.object->size}.Contains({before + target.offset, size})) {
    note(claim == Memory::Claim::kFreed ? kFreed : kOutOfBounds);
    return {};
  }
  if (claim == Memory::Claim::kUnnamed) note(kUnnamedSvm);
  if ((address - sites_[site].skew) % sites_[site].alignment != 0) note(kMisaligned);
  if (view == nullptr) return target;
  if (use != cell::kWrite && !view->readable) note(kReadOfWriteOnly);
  if (use != cell::kRead && use != cell::kAtomicRead && !view->writable) {
    note(kWriteToReadOnly);
    if (view->storage == nullptr) return {};
  }
  return target;
}

uint32_t Worker::SpaceOf(Object* object, uint64_t offset) {
  if (object == nowhere) object = Search(offset, 1).object;
  return static_cast<uint32_t>(object != nullptr ? object->space : Space::kGlobal);
}

void Worker::NoteAccess(FindingKind kind, Target target, uint64_t size, uint32_t site, uint64_t use) {
  Fault fault{.kind = kind, .by = Self(site, use), .offset = target.offset, .size = size};
  if (target.object != nullptr && target.object->space == Space::kPrivate && target.object->private_number != 0) {
    fault.variable = &scene_->kernel.facts.privates[target.object->private_number - 1];
  } else {
    fault.object = static_cast<View*>(target.object);
  }
  Note(std::move(fault));
}

inline uint64_t Worker::ReadBytes(Target target, uint64_t size, uint32_t site, char* bytes, char* bits) {
  Object& object = *target.object;
  CopyKernelsBytes(bytes, reinterpret_cast<char*>(reinterpret_cast<uintptr_t>(object.base) + target.offset), size);
  if (object.unset == nullptr) {
    const auto& view = static_cast<View&>(object);
    const auto number =
        view.storage != nullptr ? view.storage->Read(view.at + target.offset, size, bits) : std::nullopt;
    return number ? OriginOfMemory(view, *number, site) : 0;
  }
  if (AreZeros(object.unset + target.offset, size)) return 0;
  std::memcpy(bits, object.unset + target.offset, size);
  if (object.space == Space::kPrivate) return OriginOfPrivate(target, size, site);
  const auto& view = static_cast<View&>(object);
  const char* first = std::find_if(bits, bits + size, [](char byte) { return byte != 0; });
  return OriginOfMemory(view, view.origins[(target.offset + (first - bits)) / 4], site);
}

inline void Worker::WriteBytes(Target target, uint64_t size, uint32_t site, const char* bytes, const char* bits,
                               uint64_t origin) {
  static constexpr std::array<char, kLargestValue> kDefined = {};
  Object& object = *target.object;
  CopyKernelsBytes(reinterpret_cast<char*>(reinterpret_cast<uintptr_t>(object.base) + target.offset), bytes, size);
  if (origin != 0) return WriteUndefined(target, size, site, bits, origin);
  if (object.unset != nullptr) return CopyFewBytes(object.unset + target.offset, kDefined.data(), size);
  const auto& view = static_cast<View&>(object);
  if (view.storage != nullptr) view.storage->WriteDefined(view.at + target.offset, size);
}

uint64_t Worker::Read(Target target, uint64_t size, uint32_t site, char* bytes, char* bits) {
  return Track(target, size, site, cell::kRead, nullptr,
               [=, this] { return ReadBytes(target, size, site, bytes, bits); });
}

void Worker::Write(Target target, uint64_t size, uint32_t site, const char* bytes, const char* bits, uint64_t origin) {
  Track(target, size, site, cell::kWrite, bytes, [=, this] {
    WriteBytes(target, size, site, bytes, bits, origin);
    return origin;
  });
}

[[gnu::noinline]] uint64_t Worker::GivePoison(uint64_t size) {
  FillWords(value.data(), size, kPoisonWord);
  std::memset(unset.data(), 0xff, size);
  return origin::kListed | kReported << origin::kNumberShift;
}

// Does all that Track() and the rest would, for defined bytes in one page whose cells are alike and meet no conflict.
// It calls nothing, and so needs few registers. With false it has changed nothing. ClaimGlobalCells() compiles a
// part of it in line.
template <uint64_t kUse, size_t kSize>
inline bool Worker::TryUsual(const View& view, uint64_t offset, const Site& site) {
  constexpr bool kWrites = kUse == cell::kWrite;
  constexpr uint64_t kPage = Definedness::kPage;
  static constexpr std::array<char, kSize> kDefined = {};
  const UsualAccess& usual = view.usual_access;
  char* const bytes = view.base + offset;
  char* bits = nullptr;
  if (usual.size[kUse] - offset < kSize || (view.at + offset) % kPage > kPage - kSize ||
      ((reinterpret_cast<uintptr_t>(bytes) - site.skew) & (site.alignment - 1)) != 0 ||
      !view.storage->FindBits(view.at + offset, bits) ||
      (!kWrites && bits != nullptr && std::memcmp(bits, kDefined.data(), kSize) != 0))
    return false;
  const auto move_bytes = [&] {
    kWrites ? CopyKernelsBytes(bytes, value.data(), kSize) : CopyKernelsBytes(value.data(), bytes, kSize);
    if (kWrites && bits != nullptr) std::memcpy(bits, kDefined.data(), kSize);
    return true;
  };

  const uint64_t lease =
      std::atomic_ref(usual.leases[(usual.in_pages + offset) / kPage]).load(std::memory_order_acquire);
  uint64_t* const first = usual.cells + (offset >> usual.shift);
  uint64_t* const last = usual.cells + ((offset + kSize - 1) >> usual.shift);
  if (!kWrites && site.unused_lanes != 0 && (first != last || site.Discards(0, kSize))) return false;
  uint64_t found = std::atomic_ref(*first).load(std::memory_order_acquire);
  for (uint64_t* other = last; other != first; --other) {
    const uint64_t own = std::atomic_ref(*other).load(std::memory_order_relaxed);
    if (own != found && std::max(own, found) >= global_.since) return false;
  }
  const uint64_t access =
      global_now + (uint64_t{item->in_global} << cell::kStampShift) + (uint64_t{site.mark} << cell::kMarkShift) + kUse;
  const uint64_t next = (found & cell::kLocked) == 0 ? global_.NextIfUsual(found, access) : 0;
  if (next == 0) return false;
  if (!kWrites && next == found) return move_bytes();
  if (lease != token &&
      (lease != scene_->leases.shared() || first != last ||
       !std::atomic_ref(*first).compare_exchange_strong(found, found | cell::kLocked, std::memory_order_acq_rel)))
    return false;
  if (found < global_.since) {
    __builtin_prefetch(first + cell::kAhead, 1);
    __builtin_prefetch(bytes + cell::kAhead * kSize, 1);
  }
  move_bytes();
  for (uint64_t* own = first; own <= last; ++own) std::atomic_ref(*own).store(next, std::memory_order_release);
  return true;
}

template <uint64_t kUse>
inline bool Worker::TryUsual(Object* object, uint64_t offset, uint64_t size, uint32_t site) {
  if (object->space != Space::kGlobal) return false;
  const View& view = *static_cast<View*>(object);
  const Site& facts = sites_[site];
  if (offset >= view.usual_access.size[kUse]) return false;
  switch (size) {
    case 1:
      return TryUsual<kUse, 1>(view, offset, facts);
    case 2:
      return TryUsual<kUse, 2>(view, offset, facts);
    case 4:
      return TryUsual<kUse, 4>(view, offset, facts);
    case 8:
      return TryUsual<kUse, 8>(view, offset, facts);
    case 16:
      return TryUsual<kUse, 16>(view, offset, facts);
    case 32:
      return TryUsual<kUse, 32>(view, offset, facts);
    case 64:
      return TryUsual<kUse, 64>(view, offset, facts);
    default:
      return false;
  }
}

// Memory that the launch only reads comes here from its first undefined byte on.
[[gnu::flatten]] uint64_t Worker::Load(Object* object, uint64_t offset, uint32_t site) {
  const auto* view = object->space == Space::kGlobal ? static_cast<View*>(object) : nullptr;
  if (view == nullptr || view->tracking != nullptr) return LoadTracked(object, offset, site);
  const Site& facts = sites_[site];
  const uint64_t size = view->usual_access.size[cell::kRead];
  if (offset >= size || facts.size > size - offset ||
      ((reinterpret_cast<uintptr_t>(view->base) + offset - facts.skew) & (facts.alignment - 1)) != 0)
    return LoadAny(object, offset, site);
  CopyKernelsBytes(value.data(), view->base + offset, facts.size);
  const std::optional<OriginNumber> number = view->storage->Read(view->at + offset, facts.size, unset.data());
  return number ? OriginOfMemory(*view, *number, site) : 0;
}

[[gnu::flatten, gnu::noinline]] uint64_t Worker::LoadTracked(Object* object, uint64_t offset, uint32_t site) {
  return TryUsual<cell::kRead>(object, offset, sites_[site].size, site) ? 0 : LoadAny(object, offset, site);
}

[[gnu::flatten]] void Worker::Store(Object* object, uint64_t offset, uint32_t site, uint64_t origin) {
  if (origin != 0 || !TryUsual<cell::kWrite>(object, offset, sites_[site].size, site))
    StoreAny(object, offset, site, origin);
}

// For the defined start of Context::value, and a target in global memory.
[[gnu::flatten]] void Worker::WriteValue(Target target, uint64_t size, uint32_t site) {
  if (!TryUsual<cell::kWrite>(target.object, target.offset, size, site))
    Write(target, size, site, value.data(), nullptr, 0);
}

[[gnu::flatten, gnu::noinline]] uint64_t Worker::LoadAny(Object* object, uint64_t offset, uint32_t site) {
  const uint32_t size = sites_[site].size;
  const Target target = LocateQuickly(object, offset, size, site, cell::kRead);
  return target.object != nullptr ? Read(target, size, site, value.data(), unset.data()) : GivePoison(size);
}

[[gnu::flatten, gnu::noinline]] void Worker::StoreAny(Object* object, uint64_t offset, uint32_t site, uint64_t origin) {
  const uint32_t size = sites_[site].size;
  const Target target = LocateQuickly(object, offset, size, site, cell::kWrite);
  if (target.object != nullptr) Write(target, size, site, value.data(), unset.data(), origin);
}

// Leaves the old value in Context::value, and returns its origin.
template <typename Word>
inline uint64_t Worker::Update(Target target, uint32_t site, uint64_t origin, uint64_t operand, uint64_t expected) {
  constexpr size_t kSize = sizeof(Word);
  const Operation operation = sites_[site].operation;
  const uint64_t old_origin = ReadBytes(target, kSize, site, value.data(), unset.data());
  if (operation == Operation::kAtomicLoad) return old_origin;
  const uint64_t old = ValueIn<Word>({value.data(), kSize});
  const uint64_t result = operation == Operation::kCompareExchange && old != expected
                              ? old
                              : ApplyToIntegers(operation, old, operand, kSize);
  // As in compiled code, a defined bit can decide the result alone.
  Word bits = ~Word{0};
  if (origin == 0 && old_origin != 0 && (operation == Operation::kAnd || operation == Operation::kOr))
    bits = ValueIn<Word>({unset.data(), kSize}) & (operation == Operation::kAnd ? operand : ~operand);
  const bool inherits = origin == 0 && old_origin != 0 && operation != Operation::kExchange;
  const uint64_t whence = inherits ? old_origin | origin::kComputed : origin;
  WriteBytes(target, kSize, site, reinterpret_cast<const char*>(&result), reinterpret_cast<const char*>(&bits),
             bits != 0 ? whence : 0);
  return old_origin;
}

[[gnu::flatten]] uint64_t Worker::Atomic(Object* object, uint64_t offset, uint32_t site, uint64_t origin,
                                         uint64_t operand, uint64_t expected, uint32_t order, uint32_t scope) {
  const Operation operation = sites_[site].operation;
  const uint32_t size = sites_[site].size;
  const bool writes = operation != Operation::kAtomicLoad;
  const uint64_t use = writes ? cell::kAtomic : cell::kAtomicRead;
  const Target target =
      LocateQuickly(object, offset, size, site, operation == Operation::kExchange ? cell::kWrite : use);
  if (target.object == nullptr) return GivePoison(size);
  if (!IsWide(scope) || !narrow_atomics_.empty()) CheckScopes(target, site, use, ReachOf(scope));
  const uint64_t found = Track(target, size, site, use, nullptr, [=, this] {
    return size == 4 ? Update<uint32_t>(target, site, origin, operand, expected)
                     : Update<uint64_t>(target, site, origin, operand, expected);
  });
  if (order != 0) Fence(kLocalFence | kGlobalFence, writes ? order : Acquires(order) ? kAcquire : kRelaxed, scope);
  return found;
}

[[gnu::noinline]] void Worker::Fence(uint32_t flags, uint32_t order, uint32_t scope) {
  const auto hand_over = [&](Handovers& handovers, const Stamp& now) {
    if (Releases(order)) handovers.Release(now, ReachOf(scope));
    if (Acquires(order)) handovers.Acquire(now, ReachOf(scope));
  };
  if ((flags & ~kLocalFence) != 0)
    hand_over(global_handovers_, {phase_, group_, ItemNumber(), item->in_global >> global_.number_bits});
  if ((flags & kLocalFence) != 0)
    hand_over(local_handovers_, {0, 0, ItemNumber(), item->in_local >> global_.number_bits});
}

}  // namespace cltape::engine
