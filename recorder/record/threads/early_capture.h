// Stores the source of a large blocking write while the driver sends it, and not after. It lasts no longer than the
// call.
#pragma once

#include <atomic>
#include <optional>
#include <thread>

#include "recorder/data/capture.h"

namespace cltape {

class EarlyCapture {
 public:
  static constexpr uint64_t kLeastSize = uint64_t{4} << 20;

  // Nothing may write the source until the call returns, and it must hold no pointers. `keep` must outlive this.
  EarlyCapture(const HostAccess& source, const ChunkSink& keep);
  ~EarlyCapture();  // Stops it, if the driver has refused the call.
  EarlyCapture(const EarlyCapture&) = delete;
  EarlyCapture& operator=(const EarlyCapture&) = delete;

  // Waits for it. None if it could not be done so.
  std::optional<Data> Take();

 private:
  void Run(const HostAccess& source, const ChunkSink& keep);

  std::atomic<bool> stopped_ = false;
  std::optional<Data> data_;
  std::thread thread_;
};

}  // namespace cltape
