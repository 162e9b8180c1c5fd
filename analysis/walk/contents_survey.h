// What must be known of a whole process before its calls can be applied one by one.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cltape/trace_reader.h"
#include "model/state/model.h"

namespace cltape::contents {

// A part of a memory object, in the object's own packed bytes.
struct Place {
  ObjectPtr object;
  Region region;

  Memory& memory() const { return *As<Memory>(object); }

  // Calls visit(range in the root object, offset in the packed region) for each unbroken run. Throws Error.
  void ForEachRun(const std::function<void(Range, uint64_t)>& visit) const;
};

Place WholeOf(const ObjectPtr& object);

// Commands whose effect their place in the trace doesn't tell, with the reason: they race, failed, or never ran.
std::map<uint64_t, std::string> FindDoubtfulCommands(const TraceReader& trace, size_t process);

}  // namespace cltape::contents
