#include "recorder/record/threads/early_capture.h"

#include "base/os/memory/readable.h"
#include "base/os/threads.h"
#include "cltape/error.h"

namespace cltape {
namespace {

// Each page takes a system call, and nothing is stored until all are known.
bool IsWhollyReadable(std::string_view bytes) {
  constexpr size_t kInOneTurn = size_t{1} << 20;
  constexpr unsigned kMostThreads = 4;
  std::atomic<size_t> next = 0;
  std::atomic<bool> readable = true;
  RunOnThreads(std::min(kMostThreads, ProcessorCount()), [&](unsigned) {
    for (size_t at = 0; readable && (at = next.fetch_add(kInOneTurn)) < bytes.size();) {
      const std::string_view part = bytes.substr(at, kInOneTurn);
      if (!IsReadable(part.data(), part.size())) readable = false;
    }
  });
  return readable;
}

}  // namespace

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
  try {
    if (!IsWhollyReadable({source.begin(), source.end()})) return;  // The driver has not accepted the pointer yet.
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
