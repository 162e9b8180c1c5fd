#include "base/os/start_program.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape::cli {
namespace {

std::string Cause(const std::string& program, int error) {
  std::error_code ignored;
  const std::filesystem::file_status file = std::filesystem::status(program, ignored);
  if (program.find('/') == std::string::npos) {
    if (error != ENOENT) return std::strerror(error);
    return "there is no such program in PATH" + (is_regular_file(file) ? Format("; try ./{}", program) : "");
  }
  if (is_directory(file)) return "it is a folder";
  if (error == ENOENT && exists(file)) return "the interpreter that it names does not exist";
  if (error == EACCES && exists(file)) return "it is not executable";
  return std::strerror(error);
}

[[noreturn]] void Fail(const std::string& program, int error) {
  throw FileError(Format("cannot run {}: {}", ShellQuote(program), Cause(program, error)));
}

}  // namespace

pid_t StartProgram(const std::vector<std::string>& program, const std::function<void()>& prepare) {
  std::vector<char*> words(program.size() + 1);
  for (size_t i = 0; i < program.size(); ++i) words[i] = const_cast<char*>(program[i].c_str());

  // A successful exec closes the pipe; a failed one sends its errno through it.
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) Fail(program.front(), errno);
  const auto [reading, writing] = ends;

  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) {
    // SIGKILL is the one way of ending the launcher that it can't pass on by itself.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(EXIT_FAILURE);
    prepare();
    execvp(words.front(), words.data());
    const int error = errno;
    [[maybe_unused]] const ssize_t written = write(writing, &error, sizeof error);
    _exit(EXIT_FAILURE);
  }

  int error = child < 0 ? errno : 0;
  close(writing);
  if (TEMP_FAILURE_RETRY(read(reading, &error, sizeof error)) > 0) waitpid(child, nullptr, 0);
  close(reading);
  if (error != 0) Fail(program.front(), error);
  return child;
}

}  // namespace cltape::cli
