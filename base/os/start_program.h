#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

namespace cltape::cli {

// Starts a child that does not outlive this process. It runs `prepare`, and then the program, which it looks
// for in PATH. Throws FileError if the program can't be started.
pid_t StartProgram(const std::vector<std::string>& program, const std::function<void()>& prepare);

}  // namespace cltape::cli
