// The bytes of a storage, with guard bytes on both sides and watched pages beyond those, so that a kernel's stray
// write harms nothing and is noticed.
#pragma once

#include <array>
#include <optional>

#include "base/os/memory/page_watch.h"
#include "base/os/memory/pages.h"

namespace cltape::sim {

class GuardedPages {
 public:
  // `salt` makes the guard bytes differ from other buffers', as a kernel may copy from past one end to past another.
  // Throws std::bad_alloc.
  GuardedPages(uint64_t size, uint64_t salt);

  char* data() const { return pages_.data() + margin_; }

  // Gives back the room, and keeps the addresses.
  void Discard() const { pages_.Discard(); }

  // Before a kernel runs. False if it was armed already.
  bool Arm();
  void Disarm();

  // After it: where it wrote outside, from data(). The guards are then whole again at the next Arm().
  std::optional<int64_t> FindStrayWrite();

 private:
  uint64_t size_;
  uint64_t margin_;
  uint64_t guard_end_;
  uint32_t word_;
  Pages pages_;
  bool armed_ = false;
  std::array<std::optional<PageWatch>, 2> fences_;
};

}  // namespace cltape::sim
