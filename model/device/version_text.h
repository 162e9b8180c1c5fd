#pragma once

#include <string>

#include "base/text/text.h"

namespace cltape {

// "1.2" for 12.
inline std::string VersionText(int version) { return Format("{}.{}", version / 10, version % 10); }

}  // namespace cltape
