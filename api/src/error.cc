#include "cltape/error.h"

#include <cstdio>

#include "cltape/internal/text.h"

namespace cltape {

void Warn(std::string_view message) { std::fputs(Format("cltape: {}\n", message).c_str(), stderr); }

}  // namespace cltape
