#include "dropin/library/running_test.h"

#include <exception>
#include <memory>

#include "base/os/forks.h"
#include "cltape/basic_simulator.h"
#include "dropin/library/router.h"
#include "dropin/library/stack.h"

namespace cltape::dropin {
namespace {

struct RunningTest {
  GlobalMutex mutex;
  std::string folder;
  std::unique_ptr<ReportReader> reports;  // Only the runner's thread uses it.
};

RunningTest& TheTest() {
  static auto* const test = new RunningTest;
  return *test;
}

std::string ExchangeFolder(std::string folder) {
  const std::lock_guard lock(TheTest().mutex);
  return std::exchange(TheTest().folder, std::move(folder));
}

bool EndTest(bool failed, const std::function<void(const Report&)>& tell) {
  Stack& stack = BuiltStack();
  std::vector<Suspicions> suspicions;
  if (BasicSimulator* simulator = stack.simulator()) {
    simulator->CheckUnfinished();
    suspicions.push_back(simulator->suspicions());
    if (!failed) suspicions[0] = {.failed_build = suspicions[0].failed_build, .launched = suspicions[0].launched};
    simulator->ClearHazards();  // The next test may have the same bug.
  }
  ExchangeFolder("");
  const std::unique_ptr<ReportReader> reader = std::move(TheTest().reports);
  if (!reader) return false;
  std::vector<Report> reports = reader->Poll();
  suspicions.push_back(reader->suspicions(failed));
  for (const Suspicions& some : suspicions) {
    for (const std::string& hazard : some.hazards) reports.push_back({kExitFinding, hazard});
    for (const std::string& note : some.notes) reports.push_back({0, note});
    if (!some.failed_build.empty() && !some.launched) reports.push_back({0, some.failed_build});
  }
  for (const Report& report : reports) tell(report);
  for (const Notice& notice : reader->notices()) stack.launcher().Notify(notice);
  if (reader->called()) stack.launcher().NoteCall();
  return stack.TakeRecentCall() || reader->called();
}

}  // namespace

bool SendToRunningTest(const Report& report) {
  std::unique_lock lock(TheTest().mutex);
  const ReportWriter writer(TheTest().folder);
  const bool running = !TheTest().folder.empty();
  lock.unlock();
  return running && writer.Send(report);
}

}  // namespace cltape::dropin

void CltapeBeginTest(const char* folder) try {
  using cltape::dropin::TheTest;
  cltape::dropin::BuiltStack().TakeRecentCall();
  TheTest().reports = std::make_unique<cltape::ReportReader>(folder);
  cltape::dropin::ExchangeFolder(folder);
} catch (const std::exception& error) {
  cltape::dropin::BuiltStack().launcher().Send({cltape::kExitFailure, error.what()});
}

bool CltapeEndTest(bool failed, void (*tell)(int status, const char* message)) try {
  return cltape::dropin::EndTest(failed,
                                 [&](const cltape::Report& report) { tell(report.status, report.message.c_str()); });
} catch (const std::exception& error) {
  tell(cltape::kExitFailure, error.what());
  return false;
}

void CltapeNoteFailedTest(const char* message) {
  cltape::dropin::BuiltStack().launcher().Notify({cltape::Notice::Kind::kFailedTest, message});
}
