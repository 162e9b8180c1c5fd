// Records as lines of text, for `cltape dump`.
#pragma once

#include <string>
#include <string_view>

#include "cltape/records.h"
#include "model/state/model.h"

namespace cltape {

// The record on one line. `model` gives the names of the kernels.
std::string Narrate(const Record& record, const Model& model);

// "4 KiB, hash 0a1b2c3d", or the bytes themselves if they are few.
std::string NarrateContents(const Transfer& transfer);

// Without quotes, but with nothing that could break the line or steer a terminal.
std::string Escaped(std::string_view text);

}  // namespace cltape
