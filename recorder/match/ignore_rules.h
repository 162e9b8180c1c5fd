// The --ignore rules: what a comparison leaves unchecked.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "base/bytes/ranges.h"
#include "cltape/internal/region.h"
#include "cltape/object_name.h"

namespace cltape {

inline constexpr Range kEverything = {0, std::numeric_limits<uint64_t>::max()};

inline bool IsEverything(const Ranges& ranges) { return ranges.size() == 1 && ranges[0] == kEverything; }

class IgnoreRules {
 public:
  // Throws Error for a rule that makes no sense.
  explicit IgnoreRules(const std::vector<std::string>& rules);

  bool source() const { return source_; }
  bool options() const { return options_; }
  bool unreplayable() const { return unreplayable_; }

  // A rule names a kernel by its function, or as kernel#3.
  Ranges ForArgument(ObjectName kernel, std::string_view function_name, uint64_t index) const;

  // As packed bytes of a transfer that lies at `place` in the object.
  Ranges ForData(ObjectName object, const Region& place) const;

 private:
  struct Rule {
    std::string subject;
    uint64_t index = 0;
    Range range;
  };

  void Add(const std::string& rule);

  bool data_ = false;
  bool source_ = false;
  bool options_ = false;
  bool unreplayable_ = false;
  std::vector<Rule> arguments_;
  std::vector<Rule> objects_;
};

}  // namespace cltape
