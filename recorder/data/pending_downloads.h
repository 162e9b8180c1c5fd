// Reads, maps and shared memory whose bytes the program can't yet know to have arrived.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <thread>
#include <vector>

#include "cltape/records.h"
#include "model/effects/effects.h"

namespace cltape {

struct RecordedCall;

struct PendingDownload {
  HostAccess access;
  CommandPtr command;
  uint64_t call = 0;  // Its number in the trace.
  uint32_t slot = 0;
  std::shared_ptr<RecordedCall> recorded = {};                     // In a replay.
  std::vector<std::pair<uint64_t, std::string>> unset_bytes = {};  // Likewise; see unset_read_back.h.
  bool feeds = false;                                              // An upload refers to it.
  std::vector<Feed> overwritten = {};                              // By other reads; in a recording.
  ObjectPtr queue = {};
  std::thread::id thread = std::this_thread::get_id();
  // What its memory held when that thread last came back from a sleep or other work; in a replay, after an early
  // delivery.
  std::optional<Data> seen = {};
  bool exposed = false;  // That thread has come back so.
  bool early = false;    // What was seen has been stored.
};
using DownloadPtr = std::shared_ptr<PendingDownload>;

class PendingDownloads {
 public:
  DownloadPtr Add(PendingDownload download);

  // Removes and returns those of these commands, in their order.
  std::vector<DownloadPtr> Take(const std::vector<CommandPtr>& commands);

  // Those that write between the first and the last byte of `access`, and come from live calls before
  // `before`; earliest first.
  std::vector<DownloadPtr> Overlapping(const HostAccess& access, uint64_t before) const;

  // The commands that have one from this memory object.
  std::vector<CommandPtr> CommandsOn(const Object& memory) const;

  bool empty() const { return by_command_.empty(); }

  // Until `visit` returns false.
  void ForEach(const std::function<bool(PendingDownload&)>& visit) const;

  // The call of the earliest that is a read or a map, and not shared memory; or 0.
  uint64_t FirstRead() const { return reads_.empty() ? 0 : *reads_.begin(); }

 private:
  using Index = std::multimap<const char*, DownloadPtr>;
  Index by_address_;
  std::multimap<const Command*, Index::iterator> by_command_;
  std::multiset<uint64_t> reads_;
  uint64_t longest_ = 0;
};

// Marks as complete what a callback with this status lets the program know to be, as Model::Learn does
// for a call. `call` and `step` are those that registered it.
std::vector<CommandPtr> LearnFromCallback(const CallRecord& call, const Step& step, cl_int status,
                                          const PendingDownloads& pending);

// Shared memory that an earlier command is still working on can't be read in any settled state.
bool IsUnsettled(uint32_t slot, const std::vector<DownloadPtr>& overlapping);

// The bytes of an upload that these downloads will fill.
std::vector<Feed> FeedsOf(const HostAccess& upload, const std::vector<DownloadPtr>& downloads);

// Notes the bytes of pending reads that a new read or map takes the place of, and the reverse where nothing orders
// them.
void NoteOverwrites(PendingDownload& read, const Step& step, const PendingDownloads& pending);

}  // namespace cltape
