// Where the running test's trace is, whatever the working directory, and the command that records it.
#pragma once

#include <string>

namespace cltape::testkit {

// `trace_dir` is as in TapeOptions. Throws Error.
std::string TapePath(const std::string& trace_dir);

// For a POSIX shell.
std::string RecordCommand();

}  // namespace cltape::testkit
