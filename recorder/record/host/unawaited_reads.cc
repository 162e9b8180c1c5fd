#include "recorder/record/host/unawaited_reads.h"

#include "recorder/record/own_commands.h"

namespace cltape {
namespace {

// The program may have freed or reused the memory since, and nothing else tells that from what arrived.
bool HoldsWhatTheDeviceHas(Backend& driver, const PendingDownload& read, RecordingLock& lock) {
  const Memory* memory = As<Memory>(read.access.memory);
  if (memory == nullptr || memory->references == 0 || !read.queue || read.queue->references == 0) return false;
  const ReadTarget target = ReadTargetOf(*memory);
  auto* queue = static_cast<cl_command_queue>(read.queue->handle);
  const std::optional<Data> at_host = Glance(read.access);
  lock.unlock();
  bool same = false;
  {
    OwnCommands commands(driver, queue);
    commands.Mark();
    const std::string_view bytes = commands.Read(target);
    commands.Flush();
    same = commands.Await(OwnCommands::Clock::now() + OwnCommands::kPatience) == OwnCommands::State::kComplete &&
           read.access.place.span().end() <= bytes.size() &&
           at_host == Glance({const_cast<char*>(bytes.data()), read.access.place});
  }
  lock.lock();
  return same;
}

}  // namespace

size_t StoreUnawaitedReads(Backend& driver, DataRecorder& data, RecordingLock& lock) {
  constexpr size_t kMostChecks = 64;  // Each reads a whole object.
  std::vector<PendingDownload> open;
  data.pending().ForEach([&](PendingDownload& download) {
    const bool may_have_run = !download.command->gated() && !download.command->failed();
    if (may_have_run && !download.early && (download.slot == 0 || download.exposed)) open.push_back(download);
    return true;
  });
  size_t unknown = 0;
  for (size_t i = 0; i < open.size(); ++i) {
    PendingDownload& download = open[i];
    if (download.slot != 0) {
      // The host may write to shared memory too, so a change there can't be put down to the device.
      const std::optional<Content> before = FindBaseline(download.access);
      unknown += before && i < kMostChecks && before->data == Glance(download.access) ? 0 : 1;
    } else if (i < kMostChecks && HoldsWhatTheDeviceHas(driver, download, lock)) {
      data.StoreSeen(download);
    } else if (download.exposed) {
      ++unknown;
    }
  }
  return unknown;
}

}  // namespace cltape
