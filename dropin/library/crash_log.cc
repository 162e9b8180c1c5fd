#include "dropin/library/crash_log.h"

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

namespace cltape::dropin {
namespace {

constinit std::atomic<Logger*> crash_logger = nullptr;

iovec Piece(std::string_view text) { return {const_cast<char*>(text.data()), text.size()}; }

void OnFatalSignal(int number) {
  crash_logger.load()->LogUnfinished();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void WriteLogLine(std::string_view line) {
  const std::array pieces = {Piece("cltape: "), Piece(line), Piece("\n")};
  while (writev(STDERR_FILENO, pieces.data(), pieces.size()) < 0 && errno == EINTR) {
  }
}

void LogCrashes(Logger& logger) {
  crash_logger = &logger;
  for (const int number : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = OnFatalSignal;
    action.sa_flags = SA_ONSTACK;
    sigaction(number, &action, nullptr);
  }
}

}  // namespace cltape::dropin
