#include "simulator/hazards/guarded_pages.h"

#include <algorithm>
#include <new>
#include <utility>

#include "engine/run/shadow/poison.h"

namespace cltape::sim {
namespace {

// Wide enough for a kernel that takes a count of bytes for one of elements.
uint64_t MarginFor(uint64_t size) {
  return WholePages(16 * std::clamp<uint64_t>(size, uint64_t{64} << 10, uint64_t{64} << 20));
}

}  // namespace

// The guard's word is a float near 1000, so that a stray `x[i] += 1` changes it. A NaN, as for unset memory, would
// stay.
GuardedPages::GuardedPages(uint64_t size, uint64_t salt)
    : size_(size),
      margin_(MarginFor(size)),
      guard_end_(WholePages(size + 1024)),
      word_(0x4471'8181 | (static_cast<uint32_t>(salt * 0x9e37'79b1) >> 8 & 0x000e'7e7e)),
      pages_(guard_end_ + 2 * margin_, Pages::OneOfMany()) {
  if (pages_.data() == nullptr || guard_end_ < size) throw std::bad_alloc();
}

bool GuardedPages::Arm() {
  if (std::exchange(armed_, true)) return false;
  const uint64_t page = PageSize();
  engine::FillWords(data() - page, page, word_);
  engine::FillWords(data() + size_, guard_end_ - size_, word_);
  fences_[0].emplace(pages_.data(), margin_ - page);
  fences_[1].emplace(data() + guard_end_, margin_);
  return true;
}

void GuardedPages::Disarm() {
  armed_ = false;
  for (std::optional<PageWatch>& fence : fences_) fence.reset();
  DiscardPages(data() - PageSize(), PageSize());
}

std::optional<int64_t> GuardedPages::FindStrayWrite() {
  const uint64_t page = PageSize();
  std::optional<int64_t> stray;
  for (const std::optional<PageWatch>& fence : fences_) {
    const std::optional<PageWatch::Touch> touch = fence ? fence->touch() : std::nullopt;
    if (touch) armed_ = false;
    if (touch && touch->write) stray = touch->address - data();
  }
  if (const auto at = engine::FirstForeignByte(data() - page, page, word_)) stray = *at - page;
  if (const auto at = engine::FirstForeignByte(data() + size_, guard_end_ - size_, word_)) stray = size_ + *at;
  if (stray) armed_ = false;
  return stray;
}

}  // namespace cltape::sim
