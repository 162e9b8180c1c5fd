// A process as pieces of work, each with what it needs and the bytes that it touches. However bytes crossed between
// host and device (a mapping, a host_ptr, a snapshot), a piece stands for a plain upload or download of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "analysis/walk/transfers.h"
#include "cltape/records.h"
#include "model/state/objects.h"

namespace cltape::extract {

struct Touch {
  ObjectName root;  // The object that owns the bytes.
  Region region;
  bool reads = false;
  bool writes = false;
  bool overwrites = false;  // It writes every byte of the region.
};

struct Piece {
  enum class Kind : uint8_t {
    kCall,      // The recorded call.
    kRelease,   // The call that drops the last reference to what needs[0] made.
    kContents,  // The host_ptr of the piece before it.
    kUpload,    // A made-up write of a transfer of the call.
    kDownload,  // A made-up read.
  };

  Kind kind = Kind::kCall;
  bool computes = false;      // What it writes comes from a kernel, or may.
  bool checks = false;        // The trace has the bytes that it reads.
  bool out_of_order = false;  // Its queue is.
  uint64_t call = 0;
  ObjectName queue = {};
  std::vector<size_t> needs = {};  // Other pieces.
  std::vector<Touch> touches = {};
  std::vector<uint64_t> settings = {};  // Of a launch: the calls that set its kernel's arguments and exec info.
  std::string obstacle = {};            // Why it can't be run, if it can't.

  // Of an upload or a download.
  Purpose purpose = Purpose::kNone;
  uint32_t slot = 0;
  ObjectPtr memory = {};
  Region place = {};  // Images count as tightly packed.
};

struct Pieces {
  std::deque<Piece> all;
  std::vector<size_t> order;  // One in which they can run one at a time.
  size_t target = 0;
  std::string description;  // Of the target.
  bool snapshotted = false;
  bool printed = false;  // The process has text from the driver.
  Checkpoint before;     // How many calls and launches the run had made before the target.
  std::map<std::pair<uint64_t, uint32_t>, size_t> downloads;  // By call and slot, as a Feed names them.
};

// Throws Error if there is no such call, or it can't stand alone.
Pieces FindPieces(const TraceReader& trace, size_t process, LateTransfers& late, uint64_t target);

// Those that the target needs, itself, and those that check it, in the order in which they run.
std::vector<size_t> Slice(const Pieces& pieces);

}  // namespace cltape::extract
