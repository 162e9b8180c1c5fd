#include "base/os/process.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>

namespace cltape {

ProcessId ThisProcessId() { return getpid(); }
ProcessId ParentProcessId() { return getppid(); }
std::string ProgramName() { return program_invocation_short_name; }
std::filesystem::path ExecutablePath() { return std::filesystem::read_symlink("/proc/self/exe"); }

bool IsTraced() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (word == "TracerPid:") return status >> word && word != "0";
  }
  return false;
}

std::string GetVariable(const std::string& name, const std::string& otherwise) {
  const char* value = secure_getenv(name.c_str());
  return value != nullptr && *value != '\0' ? value : otherwise;
}

void SetVariable(const std::string& name, const std::string& value) {
  value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
}

void CallAtExit(std::function<void(int status)> handler) {
  using Handler = decltype(handler);
  on_exit([](int status, void* call) { (*std::unique_ptr<Handler>(static_cast<Handler*>(call)))(status); },
          new Handler(std::move(handler)));
}

void ExitInsteadWith(int status) {
  fcloseall();  // Unlike fflush, this does not wait for a thread that is blocked on a stream. exit() does the same.
  _exit(status);
}

}  // namespace cltape
