#include "engine/run/shadow/definedness.h"

#include <algorithm>
#include <cstring>

namespace cltape::engine {
namespace {

template <typename Visit>
void ForEachPage(Range range, Visit visit) {
  constexpr uint64_t kPage = Definedness::kPage;
  for (uint64_t at = range.offset; at < range.end(); at += kPage - at % kPage)
    visit(Range{at, std::min(kPage - at % kPage, range.end() - at)});
}

}  // namespace

// Only calloc gives a large table that costs nothing until it is used.
Definedness::Definedness(char* data, uint64_t size)
    : data_(data),
      size_(size),
      states_(static_cast<uintptr_t*>(std::calloc(size / kPage + 1, sizeof(uintptr_t))), &std::free),
      open_pages_((size + kPage - 1) / kPage) {
  if (!states_) throw std::bad_alloc();
  blank_.Set({0, size}, true);
  untouched_.Set({0, size}, true);
}

Definedness::~Definedness() {
  for (uint64_t at = 0; mixed_pages_ != 0; at += kPage) {
    if (StateOf(at) > kExposed) SetState(at, kDefined);
  }
}

void Definedness::SetState(uint64_t at, uintptr_t state) {
  const uintptr_t old = StateOf(at);
  open_pages_ += static_cast<int>(old == kDefined) - static_cast<int>(state == kDefined);
  mixed_pages_ += static_cast<int>(state > kExposed) - static_cast<int>(old > kExposed);
  if (old > kExposed) delete reinterpret_cast<Mixed*>(old);
  std::atomic_ref(states_[at / kPage]).store(state, std::memory_order_release);
}

// Any 32 bits turn up in enough data, so one word of poison between two others of its page is taken for chance.
bool Definedness::HoldsPoison(uint64_t word) const {
  const auto is_poison = [&](uint64_t other) {
    return other >= (size_ + 3) / 4 || other / (kPage / 4) != word / (kPage / 4) ||
           std::memcmp(data_ + other * 4, &kPoisonWord, std::min<uint64_t>(4, size_ - other * 4)) == 0;
  };
  return is_poison(word) && (is_poison(word - 1) || is_poison(word + 1));
}

Definedness::Mixed& Definedness::Mix(uint64_t at) {
  if (const uintptr_t state = StateOf(at); state > kExposed) return *reinterpret_cast<Mixed*>(state);
  const std::lock_guard lock(mutex_);
  const uintptr_t state = StateOf(at);
  if (state > kExposed) return *reinterpret_cast<Mixed*>(state);
  auto* page = new Mixed{};
  const uint64_t start = at - at % kPage;
  const uint64_t size = std::min(kPage, size_ - start);
  if (state == kUndefined) std::memset(page->unset.data(), 0xff, size);
  for (uint64_t byte = 0; state == kExposed && byte < size; byte += 4) {
    if (HoldsPoison((start + byte) / 4)) std::memset(&page->unset[byte], 0xff, std::min<uint64_t>(4, size - byte));
  }
  SetState(at, reinterpret_cast<uintptr_t>(page));
  return *page;
}

void Definedness::SettlePage(uint64_t at) {
  if (StateOf(at) > kExposed && Mix(at).unset == kNoBits) SetState(at, kDefined);
}

void Definedness::Settle(Range range) {
  untouched_.Erase(range);
  if (mixed_pages_ != 0) ForEachPage(range, [&](Range part) { SettlePage(part.offset); });
}

void Definedness::Prepare(Range range) {
  for (const Range part : blank_.Covered(range)) PoisonPages(data_ + part.offset, part.size);
  blank_.Erase(range);
}

void Definedness::Define(Range range) {
  blank_.Erase(range);
  untouched_.Erase(range);
  if (open_pages_ == 0) return;
  ForEachPage(range, [&](Range part) {
    if (IsWholePage(part)) return SetState(part.offset, kDefined);
    WriteDefined(part.offset, part.size);
    SettlePage(part.offset);
  });
}

void Definedness::Undefine(Range range) {
  blank_.Set(range, true);
  untouched_.Set(range, true);
  ForEachPage(range, [&](Range part) {
    if (IsWholePage(part)) return SetState(part.offset, kUndefined);
    Write(part.offset, part.size, kAllBits.data(), kNeverWritten);
  });
}

void Definedness::Expose(Range range) {
  untouched_.Erase(range);
  if (open_pages_ == 0) return;
  ForEachPage(range, [&](Range part) {
    const uintptr_t state = StateOf(part.offset);
    if (state == kDefined || state == kExposed) return;
    if (IsWholePage(part)) return SetState(part.offset, kExposed);
    Mixed& page = Mix(part.offset);
    for (uint64_t at = part.offset; at < part.end(); ++at) {
      if (page.unset[at % kPage] != 0 && !HoldsPoison(at / 4)) page.unset[at % kPage] = 0;
    }
    SettlePage(part.offset);
  });
}

void Definedness::CopyFrom(Definedness& source, Range from, uint64_t to) {
  const Ranges untouched = source.untouched_.Covered(from);
  Define({to, from.size});
  for (const Range part : untouched) untouched_.Set({to + part.offset - from.offset, part.size}, true);
  if (source.open_pages_ == 0) return;
  ForEachPage(from, [&](Range in_source) {
    const uintptr_t state = source.StateOf(in_source.offset);
    if (state == kDefined) return;
    ForEachPage({to + in_source.offset - from.offset, in_source.size}, [&](Range part) {
      if (state == kUndefined && IsWholePage(part)) return SetState(part.offset, kUndefined);
      const Mixed* given = state != kUndefined ? &source.Mix(in_source.offset) : nullptr;
      Mixed& page = Mix(part.offset);
      for (uint64_t at = part.offset; at < part.end(); ++at) {
        const uint64_t there = (at - to + from.offset) % kPage;
        page.unset[at % kPage] = given != nullptr ? given->unset[there] : '\xff';
        if (page.unset[at % kPage] != 0)
          page.origins[at % kPage / 4] = given != nullptr ? given->origins[there / 4] : kNeverWritten;
      }
      SettlePage(part.offset);
    });
    source.SettlePage(in_source.offset);
  });
}

uint64_t Definedness::DefinedStart(Range range) const {
  uint64_t at = range.offset;
  while (open_pages_ != 0 && at < range.end() && StateOf(at) == kDefined) at += kPage - at % kPage;
  if (open_pages_ == 0 || at >= range.end()) return range.size;
  if (const uintptr_t state = StateOf(at); state > kExposed) {
    const auto& unset = reinterpret_cast<const Mixed*>(state)->unset;
    at +=
        std::find_if(unset.begin() + at % kPage, unset.end(), [](char bits) { return bits != 0; }) - &unset[at % kPage];
  }
  return std::min(at - range.offset, range.size);
}

std::map<OriginNumber, Range> Definedness::UndefinedIn(const Region& region) {
  std::map<OriginNumber, Range> firsts;
  const auto add = [&](Range bytes, OriginNumber origin) {
    Range& first = firsts.try_emplace(origin, Range{bytes.offset, 0}).first->second;
    if (first.end() == bytes.offset) first.size += bytes.size;
  };
  if (open_pages_ == 0) return firsts;
  region.ForEachRun({0, region.size()}, [&](uint64_t offset, uint64_t, uint64_t size) {
    ForEachPage({offset, size}, [&](Range part) {
      if (StateOf(part.offset) == kDefined) return;
      if (StateOf(part.offset) == kUndefined) return add(part, kNeverWritten);
      const Mixed& page = Mix(part.offset);
      SettlePage(part.offset);
      if (StateOf(part.offset) == kDefined) return;
      for (uint64_t at = part.offset; at < part.end(); ++at) {
        if (page.unset[at % kPage] != 0) add({at, 1}, page.origins[at % kPage / 4]);
      }
    });
  });
  return firsts;
}

[[gnu::noinline]] std::optional<OriginNumber> Definedness::ReadMixed(uint64_t at, uint64_t size, char* unset) {
  std::optional<OriginNumber> origin;
  ForEachPage({at, size}, [&](Range part) {
    char* bits = unset + (part.offset - at);
    const uintptr_t state = StateOf(part.offset);
    if (state == kDefined || state == kUndefined) {
      std::memset(bits, state == kDefined ? 0 : 0xff, part.size);
      if (state == kUndefined && !origin) origin = kNeverWritten;
      return;
    }
    Mixed& page = Mix(part.offset);
    CopyFewBytes(bits, &page.unset[part.offset % kPage], part.size);
    for (uint64_t byte = 0; byte < part.size && !origin; ++byte) {
      if (bits[byte] != 0)
        origin = std::atomic_ref(page.origins[(part.offset + byte) % kPage / 4]).load(std::memory_order_relaxed);
    }
  });
  return origin;
}

[[gnu::noinline]] void Definedness::Write(uint64_t at, uint64_t size, const char* unset, OriginNumber origin) {
  ForEachPage({at, size}, [&](Range part) {
    const char* bits = unset + (part.offset - at);
    if (StateOf(part.offset) == kDefined && std::memcmp(bits, kNoBits.data(), part.size) == 0) return;
    Mixed& page = Mix(part.offset);
    for (uint64_t byte = 0, in_page = part.offset % kPage; byte < part.size; ++byte, ++in_page) {
      page.unset[in_page] = bits[byte];
      if (bits[byte] != 0) std::atomic_ref(page.origins[in_page / 4]).store(origin, std::memory_order_relaxed);
    }
  });
}

}  // namespace cltape::engine
