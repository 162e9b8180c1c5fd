// What TapeTest and `cltape tape` agree on. A tape is a test's own trace: CLTAPE_MODE=record writes it, and otherwise
// it is replayed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cltape {

// "Blur.Works.cltape". No two names give the same file, and none leads out of the folder.
std::string TapeFileName(std::string_view test_name);

// The flag that has a GoogleTest program run only this test.
std::string GoogleTestFilter(std::string test_name);

// Throws Error for a bad rule, so that it shows before there is a trace to use it on.
void CheckIgnoreRules(const std::vector<std::string>& rules);

// Throws FileError, which ends with the command, if there is no such file.
void RequireTape(const std::string& path, const std::string& record_command);

}  // namespace cltape
