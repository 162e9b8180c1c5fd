// Records as lines of text, for `cltape dump`.
#pragma once

#include <string>
#include <string_view>

#include "cltape/model.h"
#include "cltape/records.h"

namespace cltape {

// The record on one line. `model` gives the names of the kernels.
std::string Narrate(const Record& record, const Model& model);

// Without quotes, but with nothing that could break the line or steer a terminal.
std::string Escaped(std::string_view text);

}  // namespace cltape
