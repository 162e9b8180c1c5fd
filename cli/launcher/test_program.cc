#include "cli/launcher/test_program.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "cltape/error.h"
#include "dropin/launch/settings.h"

namespace cltape::cli {
namespace {

std::string TextOfFile(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

}  // namespace

TestProgram::Reply TestProgram::Ask(const std::vector<std::string>& flags) const {
  const std::string output = folder_.path() / "output";
  const int status = Run(flags, {.environment = Settings{.backend = BackendKind::kStub}.Variables(), .output = output});
  return {status, TextOfFile(output)};
}

std::string TestProgram::ReadReport() const { return TextOfFile(report_path()); }

int TestProgram::Run(const std::vector<std::string>& flags, const ChildOptions& options) const {
  std::vector<std::string> command = command_;
  // What follows a "--" is not for the framework.
  command.insert(std::find(command.begin() + 1, command.end(), "--"), flags.begin(), flags.end());
  const ProcessEnd end = RunProgramToEnd(command, options);
  if (end.signal != 0) Warn("the program " + end.Describe());
  return end.ShellStatus();
}

}  // namespace cltape::cli
