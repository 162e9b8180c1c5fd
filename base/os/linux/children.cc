#include "base/os/children.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/os/file.h"
#include "base/os/signals.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {
namespace {

constexpr int kSignalStatusBase = 128;

void RedirectStream(int stream, const std::string& path) {
  if (!path.empty()) dup2(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR), stream);
}

// A child of fork(), with a pipe through which it sends texts. Each ends in a NUL, and an empty one is the last.
struct PipedChild {
  ProcessId id = 0;
  std::vector<std::string> messages;
  bool said_all = false;
  bool timed_out = false;

  // Returns once the child has said all, has closed the pipe by exec or by its end, or is out of time.
  PipedChild(const ChildWork& work, const ChildOptions& options, std::chrono::steady_clock::time_point deadline) {
    std::array<int, 2> ends = {-1, -1};
    std::fflush(nullptr);
    const ProcessId parent = getpid();
    id = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    const int error = errno;
    if (id == 0) BeChild(work, options, parent, ends[1]);
    close(ends[1]);
    if (id > 0) Listen(ends[0], deadline);
    close(ends[0]);
    if (id < 0) throw Error(Format("cannot start a process: {}", std::strerror(error)));
  }

  [[noreturn]] static void BeChild(const ChildWork& work, const ChildOptions& options, ProcessId parent,
                                   int pipe) noexcept {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(EXIT_FAILURE);
    if (options.signals != nullptr) options.signals->Restore();
    for (const auto& [name, value] : options.environment) SetVariable(name, value);
    RedirectStream(STDOUT_FILENO, options.output);
    RedirectStream(STDERR_FILENO, options.errors);
    const rlimit nothing = {0, 0};
    if (!options.core_dumps) setrlimit(RLIMIT_CORE, &nothing);
    const auto send = [pipe](const std::string& message) { dprintf(pipe, "%s%c", message.c_str(), '\0'); };
    work(send);
    std::fflush(nullptr);
    send("");
    _exit(EXIT_SUCCESS);
  }

  void Listen(int pipe, std::chrono::steady_clock::time_point deadline) {
    std::string unread;
    std::array<char, 4096> block{};
    while (!said_all) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
      timed_out = left.count() <= 0;
      if (timed_out) return;
      pollfd readable = {pipe, POLLIN, 0};
      if (poll(&readable, 1, static_cast<int>(std::min<int64_t>(left.count(), INT_MAX))) <= 0) continue;
      const ssize_t size = TEMP_FAILURE_RETRY(read(pipe, block.data(), block.size()));
      if (size <= 0) return;
      unread.append(block.data(), static_cast<size_t>(size));
      for (size_t end = 0; (end = unread.find('\0')) != std::string::npos; unread.erase(0, end + 1)) {
        if (end == 0) said_all = true;
        if (end != 0) messages.push_back(unread.substr(0, end));
      }
    }
  }
};

// With a null after them.
std::vector<char*> PointersTo(const std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = const_cast<char*>(texts[i].c_str());
  return pointers;
}

std::string WhyNotStarted(const std::string& program, int error) {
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

}  // namespace

const char* const kNullDevice = "/dev/null";

ProcessEnd ProcessEnd::FromWaitStatus(int status) {
  return WIFSIGNALED(status) ? ProcessEnd{.signal = WTERMSIG(status)} : ProcessEnd{.status = WEXITSTATUS(status)};
}

int ProcessEnd::ShellStatus() const { return signal != 0 ? kSignalStatusBase + signal : status; }

bool ProcessEnd::Crashed() const { return signal != 0 || IsCrashSignal(status - kSignalStatusBase); }

std::string ProcessEnd::Describe() const {
  return signal != 0 ? "was killed by " + SignalText(signal) : Format("ended with status {}", status);
}

ProcessId StartProgram(const std::vector<std::string>& program, const ChildOptions& options) {
  const std::vector<char*> words = PointersTo(program);
  const auto execute = [&](const SendToParent& send) {
    execvp(words.front(), words.data());
    send(WhyNotStarted(program.front(), errno));
  };
  const PipedChild child(execute, options, std::chrono::steady_clock::time_point::max());
  if (child.messages.empty()) return child.id;
  waitpid(child.id, nullptr, 0);
  throw FileError(Format("cannot run {}: {}", ShellQuote(program.front()), child.messages.front()));
}

ProcessEnd RunProgramToEnd(const std::vector<std::string>& program, const ChildOptions& options) {
  const ProcessId child = StartProgram(program, options);
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) >= 0) return ProcessEnd::FromWaitStatus(status);
  const char* cause = std::strerror(errno);
  throw FileError(Format("cannot wait for {}: {}", ShellQuote(program.front()), cause));
}

void RunFilter(const std::vector<std::string>& program, const std::vector<Variable>& environment, const File& input,
               const File& output, const File& errors) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment) {
    if (!value.empty()) variables.push_back(Format("{}={}", name, value));
  }
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  for (int stream = STDIN_FILENO; const File* file : {&input, &output, &errors})
    posix_spawn_file_actions_adddup2(&streams, file->descriptor(), stream++);
  ProcessId child = 0;
  const int error = posix_spawn(&child, program.front().c_str(), &streams, nullptr, PointersTo(program).data(),
                                PointersTo(variables).data());
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) throw SystemError("run", program.front(), error);
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
}

ForkedRun RunForked(const ChildWork& work, const ChildOptions& options, std::chrono::milliseconds time_limit) {
  PipedChild child(work, options, std::chrono::steady_clock::now() + time_limit);
  kill(child.id, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child.id, &status, 0));
  return {std::move(child.messages), child.timed_out,
          child.said_all ? ProcessEnd() : ProcessEnd::FromWaitStatus(status)};
}

}  // namespace cltape
