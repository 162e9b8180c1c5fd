// Shows on a terminal how far the work of this thread is, once that has printed nothing for a second.
//
//   cltape: rerun: 43%, 12 s
#pragma once

#include <chrono>
#include <mutex>
#include <ostream>
#include <streambuf>
#include <string>
#include <thread>

#include "base/text/work_done.h"

namespace cltape::cli {

// It does nothing unless standard error is a terminal. What goes to std::cout erases the line first.
class ProgressLine : private std::streambuf {
 public:
  explicit ProgressLine(std::string subject);
  ~ProgressLine() override;

  // Work that forks must not have a second thread, and so calls this itself from time to time.
  void Refresh();

  // Any other work calls this once.
  void RefreshInBackground();

 private:
  using Clock = std::chrono::steady_clock;

  int sync() override;
  void Erase();

  const std::string subject_;
  const Clock::time_point start_ = Clock::now();
  const WorkDone work_;
  std::ostream eraser_{this};
  std::mutex mutex_;
  bool enabled_;
  bool piped_;
  bool shown_ = false;
  Clock::time_point last_output_ = start_;
  std::jthread thread_;
};

}  // namespace cltape::cli
