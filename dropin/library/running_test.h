// Keeps the findings of one test apart, for a test runner that runs under a launcher. The pytest plugin calls these.
#pragma once

#include <string>

#include "dropin/launch/report_channel.h"

namespace cltape::dropin {

// False if no test is running.
bool SendToRunningTest(const Report& report);

}  // namespace cltape::dropin

extern "C" {

// `folder` is empty, and takes the reports. The runner gives it to the test's processes as CLTAPE_REPORT.
void CltapeBeginTest(const char* folder);

// Tells each report with its status, and each note with 0. Returns whether the test has called OpenCL.
bool CltapeEndTest(bool failed, void (*tell)(int status, const char* message));

// Tells the launcher of a report that the runner has failed a test for.
void CltapeNoteFailedTest(const char* message);
}
