// Tells which pages of a range have been written, at a cost far below that of reading them. It takes no rights from the
// memory: the kernel notes each page's first write by itself. What a device writes there is not seen.
#pragma once

#include <optional>

#include "base/bytes/ranges.h"

namespace cltape {

// Several may overlap, and each learns of every write.
class WrittenPages {
 public:
  explicit WrittenPages(Range addresses);
  WrittenPages(const WrittenPages&) = delete;
  WrittenPages& operator=(const WrittenPages&) = delete;
  ~WrittenPages();

  // The bytes that may have been written since the last call, from the start of the range; all, at the first call. None
  // if that can't be known: it needs Linux 6.7, and the use of userfaultfd.
  std::optional<Ranges> Take() const;

 private:
  Range addresses_;
  Range pages_;
};

}  // namespace cltape
