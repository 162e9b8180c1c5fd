// How the programs of GoogleTest, Catch2 and Boost.Test list their cases, and run just one.
#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cstdlib>
#include <utility>

#include "base/text/text.h"
#include "cli/launcher/test_program.h"
#include "cltape/error.h"
#include "recorder/tape/tape.h"

namespace cltape::cli {
namespace {

// The status of a case that skipped itself, as Automake and Meson have it.
constexpr int kExitSkipped = 77;

std::vector<std::string> LinesOf(const std::string& text) {
  std::vector<std::string> lines;
  std::erase(boost::split(lines, text, boost::is_any_of("\n")), "");
  return lines;
}

void RequireListed(int status) {
  if (status != 0) throw Error(Format("the program ended with status {} when it was asked for its cases", status));
}

// Catch2's status counts the failed assertions, and 77 of those are no skip.
int NeverSkipped(int status) { return status == kExitSkipped ? EXIT_FAILURE : status; }

bool IsDisabled(const std::string& name) { return ('/' + name).find("/DISABLED_") != std::string::npos; }

// "Suite." and then "  Case", each with a comment after "  # " if it has a parameter.
std::vector<std::string> ListGoogleTestCases(const TestProgram& program) {
  const TestProgram::Reply reply = program.Ask({"--gtest_list_tests"});
  RequireListed(reply.status);
  std::vector<std::string> cases;
  std::string suite;
  for (std::string line : LinesOf(reply.output)) {
    line = line.substr(0, line.find("  # "));
    if (!line.starts_with("  ")) {
      suite = line.ends_with('.') ? line : "";
    } else if (!suite.empty() && !IsDisabled(suite) && !IsDisabled(line.substr(2))) {
      cases.push_back(suite + line.substr(2));
    }
  }
  return cases;
}

// The status is 0 also if no case ran, or if it was skipped; only the report tells.
int RunGoogleTestCase(const TestProgram& program, const std::string& name) {
  SetVariable("GTEST_TOTAL_SHARDS", "");
  SetVariable("GTEST_SHARD_INDEX", "");
  const int status = program.Run({GoogleTestFilter(name), "--gtest_output=json:" + program.report_path()});
  if (status != 0) return NeverSkipped(status);
  const std::string report = program.ReadReport();
  if (report.find(R"("result": "COMPLETED")") != std::string::npos) return 0;
  if (report.find(R"("result": "SKIPPED")") != std::string::npos) return kExitSkipped;
  throw Error(Format("the program did not run the case {} to its end", Quote(name)));
}

bool IsCatchVersion2(const TestProgram& program) {
  const std::string help = program.Ask({"--help"}).output;
  // Another program may ignore the flags, and whatever it printed would pass for names.
  if (help.find("--list-tests") == std::string::npos) throw Error("the program's --help is not that of Catch2");
  return help.find("--list-test-names-only") != std::string::npos;
}

std::vector<std::string> ListCatchCases(const TestProgram& program) {
  const bool old = IsCatchVersion2(program);
  const TestProgram::Reply reply =
      old ? program.Ask({"--list-test-names-only"}) : program.Ask({"--list-tests", "--verbosity", "quiet"});
  std::vector<std::string> cases = LinesOf(reply.output);
  // Version 2 ends with the number of its cases.
  constexpr size_t kHighestStatus = 255;
  if (!old || std::cmp_not_equal(reply.status, std::min(cases.size(), kHighestStatus))) RequireListed(reply.status);
  for (std::string& name : cases) {
    if (name.starts_with("\"#") && name.ends_with('"')) name = name.substr(1, name.size() - 2);
  }
  return cases;
}

int RunCatchCase(const TestProgram& program, const std::string& name) {
  // Without the quotes, a name that starts with an escaped character may select every case.
  std::string spec = "\"";
  for (const char c : name) spec += c == '\\' || c == '"' || c == ',' ? std::string{'\\', c} : std::string{c};
  spec += '"';
  if (name.starts_with("exclude:")) spec[1] = 'E';  // That would negate it, and names match in any case.
  return NeverSkipped(IsCatchVersion2(program) ? program.Run({spec, "--warn", "NoTests"}) : program.Run({spec}));
}

// A tree, indented by four. After each name comes "*" if it is enabled and " " if not, and then any ": description".
std::vector<std::string> ListBoostCases(const TestProgram& program) {
  constexpr size_t kIndent = 4;
  RequireListed(program.Ask({"--list_content", "--report_sink=" + program.report_path()}).status);
  std::vector<std::string> cases;
  std::vector<std::string> path;
  bool last_was_added = false;
  for (std::string line : LinesOf(program.ReadReport())) {
    line = line.substr(0, line.find(':'));
    const size_t indent = line.find_first_not_of(' ');
    if (indent == std::string::npos || (line.back() != '*' && line.back() != ' ')) continue;
    if (last_was_added && indent / kIndent >= path.size()) cases.pop_back();  // It was a suite.
    path.resize(indent / kIndent);
    path.push_back(line.substr(indent, line.size() - indent - 1));
    last_was_added = line.back() == '*';
    if (last_was_added) cases.push_back(Join(path, "/"));
  }
  return cases;
}

int RunBoostCase(const TestProgram& program, const std::string& name) {
  return NeverSkipped(program.Run({"--run_test=" + name}));
}

constexpr TestFramework kFrameworks[] = {{"gtest", ListGoogleTestCases, RunGoogleTestCase},
                                         {"catch2", ListCatchCases, RunCatchCase},
                                         {"boost", ListBoostCases, RunBoostCase}};

}  // namespace

const TestFramework& TestFrameworkNamed(const std::string& name) {
  const auto* found = std::ranges::find(kFrameworks, name, &TestFramework::name);
  if (found != std::end(kFrameworks)) return *found;
  throw Error(Format("--framework: {} is not one of gtest, catch2 and boost", Quote(name)));
}

}  // namespace cltape::cli
