#include "cli/output/crash_note.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <string_view>

namespace cltape::cli {
namespace {

std::atomic<uint64_t> reached_call = 0;
std::array<struct sigaction, NSIG> actions_before_note;

void WriteCrashNote(int number) {
  std::array<char, 24> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), reached_call.load()).ptr;
  for (const std::string_view part :
       {std::string_view("cltape: the rerun crashed at call "), std::string_view(digits.data(), end),
        std::string_view(", or in an earlier command; --finish-each shows which\n")}) {
    if (write(STDERR_FILENO, part.data(), part.size()) < 0) break;
  }
  sigaction(number, &actions_before_note[number], nullptr);
  raise(number);
}

}  // namespace

void NoteCrashes() {
  struct sigaction action {};
  action.sa_handler = WriteCrashNote;
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGABRT}) sigaction(number, &action, &actions_before_note[number]);
}

void NoteReachedCall(uint64_t call) { reached_call = call; }

}  // namespace cltape::cli
