#include "support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ostream>
#include <stdexcept>
#include <system_error>
#include <thread>

namespace cltape::test {
namespace {

std::vector<std::string> EnvironmentWith(const std::vector<std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  for (const std::string& change : changes) {
    const std::string name = change.substr(0, change.find('='));
    std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(name + "="); });
    if (name != change) entries.push_back(change);
  }
  return entries;
}

std::vector<char*> NullTerminated(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  return pointers;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << ", signal " << outcome.signal << "\n--- standard output\n"
                << outcome.out << "--- standard error\n"
                << outcome.err;
}

Process::Process(const std::vector<std::string>& command, const ProcessOptions& options)
    : deadline_(std::chrono::steady_clock::now() + options.time_limit) {
  WriteFile(streams_ / "in", options.input);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, (streams_ / "in").c_str(), O_RDONLY, 0);
  constexpr int kOutputFlags = O_WRONLY | O_CREAT | O_APPEND;
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (streams_ / "out").c_str(), kOutputFlags, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (streams_ / "err").c_str(), kOutputFlags, 0600);
  if (!options.directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, options.directory.c_str());

  // A test runner that was started in the background ignores some signals, and its children would too.
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  const int error = posix_spawnp(&pid_, command.at(0).c_str(), &actions, &attributes, NullTerminated(command).data(),
                                 NullTerminated(EnvironmentWith(options.environment)).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "can't start " + command[0]);
}

Process::~Process() {
  kill(-pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Process::WaitForText(const std::string& text) const {
  for (;; Pause()) {
    const Outcome so_far = OutputSoFar();
    if (so_far.out.find(text) != std::string::npos || so_far.err.find(text) != std::string::npos) return;
  }
}

Outcome Process::Wait() {
  // It stays a zombie until the destructor, so that the number of its group can't go to another.
  siginfo_t info = {};
  while (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0) Pause();
  Outcome outcome = OutputSoFar();
  (info.si_code == CLD_EXITED ? outcome.status : outcome.signal) = info.si_status;
  return outcome;
}

Outcome Process::OutputSoFar() const { return {.out = ReadFile(streams_ / "out"), .err = ReadFile(streams_ / "err")}; }

void Process::Pause() const {
  if (std::chrono::steady_clock::now() > deadline_) {
    const Outcome so_far = OutputSoFar();
    throw std::runtime_error("the program ran past its time limit, having printed:\n" + so_far.out + so_far.err);
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

Outcome RunProgram(const std::vector<std::string>& command, const ProcessOptions& options) {
  return Process(command, options).Wait();
}

std::string CltapePath() {
  const char* moved = std::getenv("TESTED_CLTAPE");
  return moved != nullptr ? moved : CLTAPE_COMMAND;
}

Outcome RunCltape(std::vector<std::string> arguments, const ProcessOptions& options) {
  arguments.insert(arguments.begin(), CltapePath());
  return RunProgram(arguments, options);
}

bool HasOclgrind() { return RunProgram({"sh", "-c", "command -v oclgrind"}).status == 0; }

}  // namespace cltape::test
