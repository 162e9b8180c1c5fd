// A read that blocked in the recording need not block now. This notices if the program uses its memory before it waits.
#pragma once

#include <list>

#include "base/os/memory/page_watch.h"
#include "model/effects/effects.h"
#include "recorder/match/recorded_call.h"

namespace cltape {

class EarlyTouches {
 public:
  // Only whole pages can be watched.
  void Watch(const HostAccess& target, const RecordedPtr& read) {
    if (target.region.span().size != target.region.size()) return;
    watched_.emplace_back(target, read);
    const auto begin = reinterpret_cast<uintptr_t>(target.begin());
    read->completion->watched = begin % PageSize() == 0 && target.region.size() % PageSize() == 0;
  }

  // Ends all watches, and returns a read whose memory was touched; null if there is none.
  RecordedPtr End() {
    RecordedPtr touched;
    for (const Watched& one : watched_) {
      if (!touched && one.watch.touch()) touched = one.read;
    }
    watched_.clear();
    return touched;
  }

 private:
  struct Watched {
    Watched(const HostAccess& target, RecordedPtr read)
        : watch(target.begin(), target.region.size()), read(std::move(read)) {}

    PageWatch watch;
    RecordedPtr read;
  };

  std::list<Watched> watched_;
};

}  // namespace cltape
