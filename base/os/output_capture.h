// Learns what a library prints to standard output, from whichever of its threads and by whichever means.
//
//   { LibraryStart starting; StartLibrary(); }
//   OutputCapture capture;
//   CallLibrary();
//   const OutputCapture::Result printed = capture.Finish();
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "base/os/file.h"

namespace cltape {

// The threads that begin while this lives count as the library's.
class LibraryStart {
 public:
  LibraryStart();
  LibraryStart(const LibraryStart&) = delete;
  LibraryStart& operator=(const LibraryStart&) = delete;
  ~LibraryStart();

 private:
  std::set<uint64_t> earlier_;
};

// The text still reaches standard output. A process can have only one at a time.
class OutputCapture {
 public:
  struct Result {
    std::string text;
    bool flushed = false;  // It came through the C library's buffer, after what the program had left there.
    bool mixed = false;    // A thread of the program may have printed some of it.
  };

  // Throws FileError.
  OutputCapture();
  OutputCapture(const OutputCapture&) = delete;
  OutputCapture& operator=(const OutputCapture&) = delete;
  ~OutputCapture();

  // Passes on the text so far.
  void Forward();

  Result Finish();

 private:
  struct Activity {
    uint64_t written = 0;
    uint64_t running_time = 0;
  };
  static std::map<uint64_t, Activity> ActivityOfThreads();
  void Restore();

  File file_;
  int output_ = -1;
  size_t buffered_ = 0;
  std::string text_;
  std::map<uint64_t, Activity> before_;
};

// Prints the text of a Result in its place among the program's own.
void PrintCaptured(std::string_view text, bool flushed);

}  // namespace cltape
