// The arguments of a launch, for `cltape dump`.
#pragma once

#include <string>
#include <vector>

#include "cltape/records.h"
#include "model/state/model.h"

namespace cltape {

struct ShownArgument {
  std::string kernel;  // Its name. A command buffer may launch several.
  uint32_t index = 0;
  std::string name;  // These three are empty if the trace doesn't show the declaration.
  std::string type;
  std::string declaration;  // "global const float* x"
  std::string value;        // "2.0f", "buffer#1 (8 float)"
  uint64_t set_by = 0;      // A call, or 0 if none has set it.
};

// None if the record is no launch. The step and the model are those of FollowRecords().
std::vector<ShownArgument> ShowArguments(const Record& record, const Step& step, const Model& model);

// A line for each: arg 0  float a = 2.0f
std::vector<std::string> ArgumentLines(const Record& record, const Step& step, const Model& model);

}  // namespace cltape
