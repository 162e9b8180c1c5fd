// Sees what a driver prints to standard output, as it does for a kernel's printf. The driver's own calls of the C
// library are redirected, so the program's output and its schedule stay as they are.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace cltape {

// The numbers are stored in traces.
enum class PrintedBy : uint8_t {
  kWrite,   // To the descriptor.
  kStream,  // Into the C library's buffer, in line with the program's own text.
  kFlush,   // No text: that buffer was flushed.
};

// A driver is this file and its companions: those whose names are the same up to the first '-' or '.'.
void NoteDriverFile(const std::string& path);

// Tells `listener` of each piece, on the thread that prints it.
class DriverOutput {
 public:
  using Listener = std::function<void(std::string_view text, PrintedBy by)>;
  explicit DriverOutput(Listener listener);
  DriverOutput(const DriverOutput&) = delete;
  DriverOutput& operator=(const DriverOutput&) = delete;
  ~DriverOutput();

  // Takes in the files that drivers have loaded since the last time. It is cheap if there are none.
  static void Refresh();
};

// Prints as a driver did, and tells the listeners.
void PrintAsDriver(std::string_view text, PrintedBy by);

}  // namespace cltape
