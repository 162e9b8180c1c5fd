// Which of a trace's descriptions belongs to a device or a platform of a recorded process. They have only names.
#pragma once

#include <map>
#include <set>

#include "cltape/trace_reader.h"

namespace cltape {

class DescribedDevices {
 public:
  void Note(const TracedCall& call);

  // Null unless the calls so far leave no doubt.
  const DeviceInfo* Find(ObjectName object, const std::vector<DeviceInfo>& all) const;

  // None if there are several.
  ObjectName OnlyPlatform() const;

 private:
  std::map<ObjectName, std::string> names_;
  std::set<ObjectName> found_;
  std::set<ObjectName> in_contexts_;
};

}  // namespace cltape
