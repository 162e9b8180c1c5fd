#include "cli/launcher/test_program.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "base/os/start_program.h"
#include "base/text/text.h"
#include "cli/launcher/launcher.h"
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

int TestProgram::Run(const std::vector<std::string>& flags) const {
  return Run(flags, [] {});
}

TestProgram::Reply TestProgram::Ask(const std::vector<std::string>& flags) const {
  const std::string output = folder_.path() / "output";
  Settings stub;
  stub.backend = Settings::BackendKind::kStub;
  const int status = Run(flags, [&] {
    for (const auto& [name, value] : stub.Variables()) {
      value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
    }
    dup2(open(output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR), STDOUT_FILENO);
  });
  return {status, TextOfFile(output)};
}

std::string TestProgram::ReadReport() const { return TextOfFile(report_path()); }

int TestProgram::Run(const std::vector<std::string>& flags, const std::function<void()>& prepare) const {
  std::vector<std::string> command = command_;
  // What follows a "--" is not for the framework.
  command.insert(std::find(command.begin() + 1, command.end(), "--"), flags.begin(), flags.end());
  const pid_t child = StartProgram(command, prepare);
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) {
    const char* cause = std::strerror(errno);
    throw FileError(Format("cannot wait for {}: {}", ShellQuote(command.front()), cause));
  }
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  const RunResult killed{.signal = WTERMSIG(status)};
  Warn("the program " + killed.DescribeEnd());
  return killed.ExitStatus();
}

}  // namespace cltape::cli
