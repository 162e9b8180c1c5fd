// Takes down what the driver prints while one process is rerun, and compares that with the trace's text.
#pragma once

#include <memory>
#include <optional>

#include "analysis/rerun/rerun.h"
#include "analysis/rerun/rerun_formats.h"
#include "base/os/driver_output.h"

namespace cltape::rerun {

class Printing {
 public:
  Printing();

  void Before(const plan::Call& call);

  // After the last call. `recorded_any` is Plan::printed().
  void Judge(const TraceReader& trace, size_t process, bool recorded_any, const RerunOptions& options,
             RerunReport& report);

 private:
  struct Heard;

  std::shared_ptr<Heard> heard_;        // A driver's thread can outlive this.
  std::optional<DriverOutput> output_;  // From the first launch on, as in a recording.
  Formats formats_;                     // Of the code as it runs here.
};

}  // namespace cltape::rerun
