#include "base/os/memory/faults.h"

#include <pthread.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <utility>

#include "base/os/forks.h"
#include "base/os/terminal.h"

namespace cltape {
namespace {

// We have one handler for each action that we have replaced. So whichever of ours a program calls or puts back knows
// what came before it.
constexpr size_t kFaultLevels = 32;
constinit std::array<struct sigaction, kFaultLevels> replaced_actions{};

constinit std::atomic<FaultRepair> fault_repair = nullptr;
constinit std::atomic<const std::string*> last_words = nullptr;
constinit std::atomic<pthread_t> last_words_thread{};
constinit std::atomic<LastWords::Threads> last_words_threads{};

bool IsWriteFault([[maybe_unused]] const ucontext_t& context) {
#ifdef __x86_64__
  return (context.uc_mcontext.gregs[REG_ERR] & 2) != 0;
#else
  return false;
#endif
}

void SayLastWords(bool fatal) {
  const bool own_thread = pthread_equal(last_words_thread, pthread_self()) != 0;
  if (own_thread ? last_words_threads != LastWords::Threads::kAll : !fatal) return;
  if (const std::string* lines = last_words.exchange(nullptr)) WriteToStandardError(*lines, "", "");
}

void PassFaultOn(size_t level, int signal, siginfo_t* info, ucontext_t& context) {
  const struct sigaction& action = replaced_actions[level];
  const bool is_default = action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN;
  const bool takes_info = (action.sa_flags & SA_SIGINFO) != 0;
  // A runtime such as Java's lives on faults, and needs their addresses for that. Later handlers hand a crash back.
  SayLastWords(is_default || (level == 0 && !takes_info));
  if (is_default || (action.sa_flags & SA_RESETHAND) != 0) std::signal(signal, SIG_DFL);
  if (is_default) {
    if (info->si_code <= 0) raise(signal);  // A fault comes again by itself.
    return;
  }
  // A handler that leaves by longjmp keeps this mask.
  sigset_t mask = action.sa_mask;
  for (int other = 1; other < NSIG; ++other) {
    if (sigismember(&context.uc_sigmask, other) == 1) sigaddset(&mask, other);
  }
  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&mask, signal);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  takes_info ? action.sa_sigaction(signal, info, &context) : action.sa_handler(signal);
}

template <size_t kLevel>
void OnFault(int signal, siginfo_t* info, void* context) {
  const int saved = errno;
  const FaultRepair repair = fault_repair;
  auto& state = *static_cast<ucontext_t*>(context);
  const bool repaired = repair != nullptr && info->si_code == SEGV_ACCERR &&
                        repair(reinterpret_cast<uintptr_t>(info->si_addr), IsWriteFault(state));
  errno = saved;
  if (!repaired) PassFaultOn(kLevel, signal, info, state);
}

constexpr auto kFaultHandlers = []<size_t... kLevel>(std::index_sequence<kLevel...>) {
  return std::to_array<void (*)(int, siginfo_t*, void*)>({OnFault<kLevel>...});
}(std::make_index_sequence<kFaultLevels>());

}  // namespace

void SetFaultRepair(FaultRepair repair) { fault_repair = repair; }

bool TakeFaults() {
  static constinit GlobalMutex mutex;
  static constinit size_t levels_used = 0;
  const std::lock_guard lock(mutex);
  struct sigaction present {};
  sigaction(SIGSEGV, nullptr, &present);
  size_t level = 0;
  for (; level < levels_used; ++level) {
    const struct sigaction& replaced = replaced_actions[level];
    if (present.sa_sigaction == kFaultHandlers[level]) return true;
    if (present.sa_sigaction == replaced.sa_sigaction && present.sa_flags == replaced.sa_flags) break;
  }
  if (level == kFaultLevels) return false;
  if (level == levels_used) replaced_actions[levels_used++] = present;
  struct sigaction action {};
  action.sa_sigaction = kFaultHandlers[level];
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  return sigaction(SIGSEGV, &action, nullptr) == 0;
}

void CallFirstAtAbort(void (*handler)()) {
  static constinit std::atomic<void (*)()> first = nullptr;
  static constinit struct sigaction earlier {};
  if (first.exchange(handler) != nullptr) return;
  struct sigaction action {};
  action.sa_handler = [](int signal) {
    first.load()();
    sigaction(signal, &earlier, nullptr);
    raise(signal);
  };
  sigaction(SIGABRT, &action, &earlier);
}

LastWords::LastWords(const std::string& lines, Threads threads) {
  TakeFaults();
  last_words_thread = pthread_self();
  last_words_threads = threads;
  last_words = &lines;
}

LastWords::~LastWords() { last_words = nullptr; }

}  // namespace cltape
