// What the fixtures ask and tell GoogleTest about the test that is running.
#pragma once

#include <string>

namespace cltape::testkit {

// These throw Error outside a test.
std::string TestName();  // "Prefix/Suite.Test/0"
std::string TestFile();  // As the compiler was given it.

// Both are reported at the test's first line, and work on any thread. After the second, what the test goes on to do is
// not worth checking.
void FailTest(const std::string& message);
void FailTestFatally(const std::string& message);

// Whether the test was skipped, or left early through a fatal failure or an exception.
bool TestWasCutShort();

}  // namespace cltape::testkit
