// Follows the contents of memory objects through a trace: each call's effects, with the bytes that the trace has for
// them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/walk/contents_pieces.h"
#include "analysis/walk/contents_survey.h"
#include "analysis/walk/transfers.h"
#include "cltape/trace_reader.h"
#include "model/effects/effects.h"

namespace cltape::contents {

// The bytes that a place holds now.
std::vector<Piece> Load(const Place& place);

// For each call that has not failed, call the three methods in order: the first before Model::End(), the others after.
class Tracker {
 public:
  Tracker(const TraceReader& trace, size_t process);

  void Observe(const TracedCall& call, const Step& step);
  void Run(const TracedCall& call, const Step& step);
  void HandToHost(const TracedCall& call) const;

 private:
  const Transfer* Find(const TracedCall& call, Purpose purpose, uint32_t slot);
  PieceMap BytesOf(const Transfer& transfer, bool baseline = false);
  std::vector<std::pair<Place, const Transfer*>> Snapshots(const TracedCall& call, const Step& step);
  void ObserveShared(const TracedCall& call, const Step& step);
  void Create(const TracedCall& call, const ObjectPtr& object);
  void Write(const TracedCall& call, const ObjectAccess& access);

  LateTransfers late_;
  std::map<uint64_t, std::string> doubts_;
  Effects effects_;  // Of the call at hand.
};

}  // namespace cltape::contents
