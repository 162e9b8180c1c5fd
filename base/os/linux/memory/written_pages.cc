#include "base/os/memory/written_pages.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <map>
#include <mutex>
#include <utility>

#include "base/bytes/interval_map.h"
#include "base/bytes/range_index.h"
#include "base/os/forks.h"
#include "base/os/memory/pages.h"

namespace cltape {
namespace {

// From Linux 6.7's <linux/userfaultfd.h> and <linux/fs.h>, which older systems lack. See the kernel's
// admin-guide/mm/pagemap.
constexpr int kUserModeOnly = 1;
constexpr uint64_t kProtectUnpopulated = 1 << 13;
constexpr uint64_t kProtectAsync = 1 << 15;
constexpr uint64_t kRegisterToProtect = 1 << 1;
constexpr uint64_t kPageIsWritten = 1 << 1;
constexpr uint64_t kPageIsFile = 1 << 2;
constexpr uint64_t kProtectMatching = 1 << 0;
constexpr uint64_t kRequireAsync = 1 << 1;

struct PageRegion {
  uint64_t start, end, categories;
};
struct PageScan {
  uint64_t size, flags, start, end, walk_end, regions, region_count, max_pages, inverted, all_of, any_of, returned;
};
constexpr auto kScanPages = _IOWR('f', 16, PageScan);

// One for each process, never destroyed.
struct Tracking {
  unsigned depth = ForkDepth();
  int faults = static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | kUserModeOnly));
  int page_map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  RangeIndex<const WrittenPages*> watched;
  // The kernel tells of a write once, so it is kept here for each that has yet to take it.
  std::map<const WrittenPages*, IntervalMap<bool>> written;
};

// Each takes up to two of the 65,530 mappings that Linux gives a process.
constexpr size_t kMostTracked = 4096;

constinit GlobalMutex tracking_mutex;

// Needs the lock.
Tracking& TheTracking() {
  static constinit Tracking* tracking = nullptr;
  if (tracking == nullptr || tracking->depth != ForkDepth()) {
    tracking = new Tracking;
    uffdio_api api{.api = UFFD_API, .features = kProtectAsync | kProtectUnpopulated};
    ioctl(tracking->faults, UFFDIO_API, &api);
  }
  return *tracking;
}

std::optional<Ranges> ScanPages(int page_map, Range pages, uint64_t flags, uint64_t category) {
  Ranges found;
  std::array<PageRegion, 64> regions{};
  for (uint64_t at = pages.offset; at < pages.end();) {
    PageScan scan{.size = sizeof scan,
                  .flags = flags,
                  .start = at,
                  .end = pages.end(),
                  .regions = reinterpret_cast<uintptr_t>(regions.data()),
                  .region_count = regions.size(),
                  .all_of = category,
                  .returned = category};
    const int count = ioctl(page_map, kScanPages, &scan);
    if (count < 0) return std::nullopt;
    for (int i = 0; i < count; ++i) found.push_back({regions[i].start, regions[i].end - regions[i].start});
    at = scan.walk_end;
  }
  return found;
}

}  // namespace

WrittenPages::WrittenPages(Range addresses) : addresses_(addresses) {
  const uint64_t start = WholePages(addresses.offset);
  pages_ = {start, std::max(start, addresses.end() & -PageSize()) - start};
  const int saved = errno;
  const std::lock_guard lock(tracking_mutex);
  Tracking& tracking = TheTracking();
  // Shared memory and files can be written through another mapping.
  const std::optional<Ranges> shared = ScanPages(tracking.page_map, pages_, 0, kPageIsFile);
  uffdio_register request{.range = {pages_.offset, pages_.size}, .mode = kRegisterToProtect};
  if (shared && shared->empty() && tracking.written.size() < kMostTracked &&
      ioctl(tracking.faults, UFFDIO_REGISTER, &request) == 0) {
    tracking.watched.Add(pages_, this);
    tracking.written[this].Set(pages_, true);
  }
  errno = saved;
}

WrittenPages::~WrittenPages() {
  const int saved = errno;
  const std::lock_guard lock(tracking_mutex);
  Tracking& tracking = TheTracking();
  if (tracking.written.erase(this) != 0) {
    Ranges still_watched;
    tracking.watched.Scan(pages_, [&](Range pages, const WrittenPages* owner) {
      if (owner != this) still_watched.push_back(pages);
      return owner == this;
    });
    for (const Range part : Subtract({pages_}, Normalized(std::move(still_watched)))) {
      uffdio_range range{part.offset, part.size};
      ioctl(tracking.faults, UFFDIO_UNREGISTER, &range);
    }
  }
  errno = saved;
}

std::optional<Ranges> WrittenPages::Take() const {
  const int saved = errno;
  const std::lock_guard lock(tracking_mutex);
  Tracking& tracking = TheTracking();
  const auto own = tracking.written.find(this);
  std::optional<Ranges> scanned;
  if (own != tracking.written.end()) {
    scanned = ScanPages(tracking.page_map, pages_, kProtectMatching | kRequireAsync, kPageIsWritten);
    const Ranges found = scanned.value_or(Ranges{pages_});  // A scan that fails may have passed some pages.
    tracking.watched.Scan(pages_, [&](Range pages, const WrittenPages* owner) {
      for (const Range part : found) tracking.written[owner].Set(Intersection(part, pages), true);
      return false;
    });
  }
  errno = saved;
  if (!scanned) return std::nullopt;
  Ranges written = std::exchange(own->second, {}).Covered(pages_);
  for (const Range edge : Subtract({addresses_}, {pages_})) written.push_back(edge);
  for (Range& range : written) range.offset -= addresses_.offset;
  return Normalized(std::move(written));
}

}  // namespace cltape
