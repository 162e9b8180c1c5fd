// The subcommands of `cltape`. Each is defined in the file of its name.
#pragma once

#include <memory>

#include "subcommand.h"

namespace cltape::cli {}  // namespace cltape::cli
