#include "base/os/output_capture.h"

#include <fcntl.h>
#include <stdio_ext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <mutex>

#include "base/os/forks.h"
#include "base/os/threads.h"
#include "base/text/text.h"

namespace cltape {
namespace {

constinit GlobalMutex library_threads_mutex;
constinit std::atomic<int> true_output = -1;  // While a capture is on.

// Never destroyed: exit handlers call libraries too.
std::set<uint64_t>& LibraryThreads() {
  static auto* threads = new std::set<uint64_t>;
  return *threads;
}

std::set<uint64_t> AllThreads() {
  std::set<uint64_t> threads;
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", no_proc)) {
    threads.insert(std::stoull(entry.path().filename()));
  }
  return threads;
}

void WriteAll(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) return;
    text.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

}  // namespace

LibraryStart::LibraryStart() : earlier_(AllThreads()) {}

LibraryStart::~LibraryStart() {
  const std::set<uint64_t> threads = AllThreads();
  const std::lock_guard lock(library_threads_mutex);
  std::ranges::set_difference(threads, earlier_, std::inserter(LibraryThreads(), LibraryThreads().end()));
}

std::map<uint64_t, OutputCapture::Activity> OutputCapture::ActivityOfThreads() {
  std::map<uint64_t, Activity> threads;
  for (const uint64_t thread : AllThreads()) {
    std::string skipped;  // "rchar: 12 wchar: 34"
    std::ifstream(Format("/proc/self/task/{}/io", thread)) >> skipped >> skipped >> skipped >> threads[thread].written;
    std::ifstream(Format("/proc/self/task/{}/schedstat", thread)) >> threads[thread].running_time;
  }
  return threads;
}

OutputCapture::OutputCapture()
    : file_(File::InMemory("what kernels print")), buffered_(__fpending(stdout)), before_(ActivityOfThreads()) {
  // Several threads may write at once.
  const int appending = open(file_.OwnPath().c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (appending < 0) throw SystemError("write", file_.name(), errno);
  output_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  static constinit std::once_flag once;
  std::call_once(once, CallInEachChild, [] { dup2(true_output.exchange(-1), STDOUT_FILENO); });
  true_output = output_;
  if (output_ >= 0) dup2(appending, STDOUT_FILENO);
  close(appending);
}

OutputCapture::~OutputCapture() { Restore(); }

void OutputCapture::Restore() {
  if (output_ < 0) return;
  dup2(output_, STDOUT_FILENO);
  true_output = -1;
  Forward();
  close(std::exchange(output_, -1));
}

void OutputCapture::Forward() {
  const size_t start = text_.size();
  text_.resize(file_.Size());
  file_.ReadAt(start, text_.data() + start, text_.size() - start);
  WriteAll(output_, std::string_view(text_).substr(start));
}

OutputCapture::Result OutputCapture::Finish() {
  if (file_.Size() == 0 && __fpending(stdout) == buffered_) return Restore(), Result{};
  const std::map<uint64_t, Activity> after = ActivityOfThreads();
  const uint64_t self = SystemThreadId();
  bool library_wrote = false;
  bool program_wrote = false;
  bool program_ran = false;
  {
    const std::lock_guard lock(library_threads_mutex);
    for (const auto& [thread, now] : after) {
      const bool is_library = thread == self || LibraryThreads().contains(thread);
      const uint64_t written = now.written - before_[thread].written - (thread == self ? text_.size() : 0);
      (is_library ? library_wrote : program_wrote) |= written != 0;
      program_ran |= !is_library && now.running_time != before_[thread].running_time;
    }
  }
  // A library that writes for itself leaves the buffer to the program.
  const bool flushed = __fpending(stdout) != buffered_ && !(library_wrote && program_ran && file_.Size() != 0);
  if (flushed) std::fflush(stdout);
  Restore();
  if (program_wrote && !library_wrote && !flushed) return {};
  return {text_.substr(flushed ? std::min(buffered_, text_.size()) : 0), flushed,
          program_wrote || (flushed && program_ran)};
}

void PrintCaptured(std::string_view text, bool flushed) {
  if (flushed) std::fflush(stdout);
  WriteAll(STDOUT_FILENO, text);
}

}  // namespace cltape
