#include "cli/output/progress_line.h"

#include <condition_variable>
#include <cstdio>
#include <iostream>

#include "base/os/terminal.h"
#include "base/text/text.h"

namespace cltape::cli {
namespace {

constexpr std::chrono::seconds kQuietTime(1);
constexpr std::chrono::milliseconds kRefreshInterval(200);
constexpr const char* kEraseToEndOfLine = "\033[K";

}  // namespace

ProgressLine::ProgressLine(std::string subject)
    : subject_(std::move(subject)),
      enabled_(IsTerminal(StandardStream::kError)),
      piped_(IsPipe(StandardStream::kOutput)) {
  // A stream flushes the one that it is tied to before each output. Output to a file is not in the way.
  if (enabled_ && (piped_ || IsTerminal(StandardStream::kOutput))) std::cout.tie(&eraser_);
}

ProgressLine::~ProgressLine() {
  thread_ = {};
  std::cout.tie(nullptr);
  Erase();
}

void ProgressLine::Refresh() {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (!enabled_ || now - last_output_ < kQuietTime) return;
  const double fraction = work_.fraction();
  const std::string share = fraction < 0 ? "" : Format("{}%, ", static_cast<int>(fraction * 100));
  // The cursor goes back to the start, so that a message takes the line's place.
  const std::string line =
      Format("cltape: {}: {}{} s{}\r", subject_, share, (now - start_) / std::chrono::seconds(1), kEraseToEndOfLine);
  std::fputs(line.c_str(), stderr);
  shown_ = true;
}

void ProgressLine::RefreshInBackground() {
  if (!enabled_) return;
  thread_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex unshared;
    std::unique_lock lock(unshared);
    std::condition_variable_any stopped;
    while (!stopped.wait_for(lock, stop, kRefreshInterval, [&] { return stop.stop_requested(); })) Refresh();
  });
}

int ProgressLine::sync() {
  const std::lock_guard lock(mutex_);
  Erase();
  last_output_ = Clock::now();
  if (piped_) enabled_ = false;  // A pager may have the terminal from now on.
  return 0;
}

void ProgressLine::Erase() {
  if (std::exchange(shown_, false)) std::fputs(kEraseToEndOfLine, stderr);
}

}  // namespace cltape::cli
