#include "recorder/record/threads/early_capture.h"

#include "base/os/memory/readable.h"
#include "base/os/threads.h"
#include "cltape/error.h"

namespace cltape {

EarlyCapture::EarlyCapture(const HostAccess& source, const ChunkSink& keep) {
  try {
    // Without its object, which only the holder of the recording's lock may let go of.
    thread_ =
        StartBackgroundThread([this, bytes = HostAccess{source.base, source.region}, &keep] { Run(bytes, keep); });
  } catch (const std::system_error&) {
    return;
  }
}

EarlyCapture::~EarlyCapture() {
  stopped_ = true;
  Take();
}

std::optional<Data> EarlyCapture::Take() {
  if (thread_.joinable()) JoinUncancelled(thread_);
  return std::move(data_);
}

void EarlyCapture::Run(const HostAccess& source, const ChunkSink& keep) {
  // The driver has not accepted the pointer yet.
  if (!IsReadable(source.begin(), source.region.span().size)) return;
  try {
    Transfer transfer = Capture(source, {}, nullptr, [&](const Digest& digest, std::string_view bytes) {
      if (stopped_) throw Error("the call has ended");
      keep(digest, bytes);
    });
    if (transfer.state == Transfer::State::kStored) data_ = std::move(transfer.data);
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace cltape
