// CLTAPE_LOG's lines, also for the call in which the process dies.
#pragma once

#include <string_view>

#include "cltape/logger.h"

namespace cltape::dropin {

// Writes "cltape: " and the line to standard error, in one piece. Safe in a signal handler.
void WriteLogLine(std::string_view line);

// Has a fatal signal print the calls that are running. Signals that the program handles are left alone.
void LogCrashes(Logger& logger);

}  // namespace cltape::dropin
