// Where undefined values have come from. Memory has a number from this list for each of its undefined words.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "engine/run/finding.h"

namespace cltape::engine {

using OriginNumber = uint16_t;
inline constexpr OriginNumber kNeverWritten = 0;  // No kernel has read it yet.
inline constexpr OriginNumber kReported = 1;      // The result of a faulty load, which has had its report.

struct Origin {
  auto operator<=>(const Origin&) const = default;

  // To download it is a hazard. A mere copy of global memory that was never written is no worse than that memory.
  bool IsTainted() const { return (computed || !from_global) && !excused; }

  // With the rows that tell its way, and the cure.
  Finding Explain() const;

  std::string kernel;
  std::string bug;
  std::string what;  // `local "sum"`
  bool from_global = false;
  bool from_copy = false;  // An async copy to it was under way.
  bool from_absent_item = false;
  std::optional<SourceLine> declared = {};
  std::optional<SourceLine> read = {};
  std::optional<SourceLine> stored = {};  // To global memory, most lately.
  bool computed = false;
  bool excused = false;  // It is padding, or a lane beside defined ones.
};

// For any number of threads.
class Origins {
 public:
  Origins();

  // Once the list is full, new ones are nameless.
  OriginNumber Add(const Origin& origin);
  const Origin& operator[](OriginNumber number) const;

 private:
  mutable std::mutex mutex_;
  std::deque<Origin> list_;
  std::map<Origin, OriginNumber> numbers_;
};

}  // namespace cltape::engine
