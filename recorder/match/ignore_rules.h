// The --ignore rules: what a comparison leaves unchecked.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "base/bytes/ranges.h"
#include "cltape/call_record.h"
#include "cltape/internal/region.h"
#include "cltape/object_name.h"
#include "cltape/replayer.h"

namespace cltape {

inline constexpr Range kEverything = {0, std::numeric_limits<uint64_t>::max()};

inline bool IsEverything(const Ranges& ranges) { return ranges.size() == 1 && ranges[0] == kEverything; }

// Whether the call creates an object that one test can leave to the next: any that has no contents, and a buffer that
// kernels only read.
bool MakesInheritable(const CallRecord& call);

class IgnoreRules {
 public:
  // Throws Error for a rule that makes no sense.
  explicit IgnoreRules(const std::vector<std::string>& rules);
  explicit IgnoreRules(const ReplayOptions& options);

  bool source() const { return source_ || reruns_code_; }
  bool options() const { return options_ || reruns_code_; }
  bool reruns_code() const { return reruns_code_; }  // So those two are checked after all.
  bool creations() const { return creations_; }      // Objects that the program doesn't create.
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
  bool reruns_code_ = false;
  bool creations_ = false;
  std::vector<Rule> arguments_;
  std::vector<Rule> objects_;
};

}  // namespace cltape
