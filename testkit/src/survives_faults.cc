#include "cltape/survives_faults.h"

#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>
#include <unistd.h>

#include <iostream>

#include "cltape/basic_simulator.h"
#include "cltape/error.h"
#include "cltape/internal/dropin_hook.h"
#include "cltape/internal/text.h"
#include "cltape/layer.h"
#include "cltape/scoped_backend.h"

namespace cltape::internal {
namespace {

// On the new process's standard error, one of these parts what the body printed from the report.
constexpr std::string_view kSweepPassed = "\n[cltape: the sweep passed]\n";
constexpr std::string_view kSweepFailed = "\n[cltape: the sweep failed]\n";

void ThrowFailures(const testing::TestPartResultArray& results) {
  std::vector<std::string> failures;
  for (int i = 0; i < results.size(); ++i) {
    const testing::TestPartResult& result = results.GetTestPartResult(i);
    if (!result.failed()) continue;
    const char* file = result.file_name() != nullptr ? result.file_name() : "unknown file";
    failures.push_back(Format("{}:{}: {}", file, result.line_number(), result.message()));
  }
  if (!failures.empty()) throw Error(Join(failures, "\n"));
}

// The simulator that `backend` is, or that lies beneath its layers; null if there is none.
BasicSimulator* FindSimulator(ICL10& backend) {
  struct Beneath : Layer {
    using Layer::next;
  };
  if (auto* simulator = dynamic_cast<BasicSimulator*>(&backend)) return simulator;
  const auto* layer = dynamic_cast<Layer*>(&backend);
  return layer != nullptr ? FindSimulator((layer->*&Beneath::next)()) : nullptr;
}

[[noreturn]] void SweepAndExit(ICL10& backend, const SweepBody& body, SweepOptions options) {
  testing::TestPartResultArray results;
  const testing::ScopedFakeTestPartResultReporter reporter(
      testing::ScopedFakeTestPartResultReporter::INTERCEPT_ALL_THREADS, &results);
  options.check = [&, own_check = options.check] {
    if (own_check) own_check();
    ThrowFailures(results);
    if (BasicSimulator* simulator = FindSimulator(backend)) simulator->Verify();
  };
  const auto routed = [&](Backend& api) {
    std::optional<ScopedBackend> route;
    if (FindDropInHook() != nullptr) route.emplace(api);
    return body(api);
  };
  try {
    const SweepReport report = SweepInChildren(backend, routed, options);
    std::cerr << (report.passed() ? kSweepPassed : kSweepFailed) << report;
  } catch (const Error& error) {
    std::cerr << kSweepFailed << error.what();
  }
  _exit(0);
}

}  // namespace

testing::AssertionResult SweepInNewProcess(ICL10& backend, const SweepBody& body, const SweepOptions& options) {
  std::string output;
  const auto keep = testing::Truly([&](const std::string& text) {
    output = text;
    return text.find(kSweepPassed) != std::string::npos || text.find(kSweepFailed) != std::string::npos;
  });
  const std::string style = GTEST_FLAG_GET(death_test_style);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(SweepAndExit(backend, body, options), testing::ExitedWithCode(0), keep);
  GTEST_FLAG_SET(death_test_style, style);

  if (const size_t at = output.rfind(kSweepFailed); at != std::string::npos) {
    std::cerr << output.substr(0, at);
    return testing::AssertionFailure() << '\n' << output.substr(at + kSweepFailed.size());
  }
  // With no report, EXPECT_EXIT has failed the test, or this process is on its way to a later sweep.
  const size_t at = output.rfind(kSweepPassed);
  return testing::AssertionSuccess() << (at != std::string::npos ? output.substr(at + kSweepPassed.size()) : "");
}

}  // namespace cltape::internal
