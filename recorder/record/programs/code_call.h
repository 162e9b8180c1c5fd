// One call's part in storing programs' code: source, binaries, and with each binary that the program fetches or loads,
// how it was made.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/state/model.h"
#include "recorder/record/notes.h"
#include "recorder/record/programs/binary_origins.h"
#include "trace/origin/origin.h"

namespace cltape {

// All but AskDriver() are called with the recording's lock held, in this order.
class CodeCall {
 public:
  CodeCall(const CallRecord& record, const Step& step);

  // For a call that has succeeded.
  void AskDriver(Backend& driver, const Call& call, TracedCall& record, const ChunkSink& keep, BinaryOrigins& fetched,
                 Notes& notes);
  void DescribeDevices(TracedCall& record, const ObjectTable& objects) const;

  // Once its step has ended. If it MakesCode(), `chunks` are those of its transfers.
  using Chunks = std::unordered_map<Digest, std::string>;
  void End(const TracedCall& record, const Step& step, const Chunks& chunks);

 private:
  std::vector<std::string> pieces_;
  std::shared_ptr<const Origin> origin_;  // Of its binaries.
  std::vector<std::pair<cl_device_id, std::string>> devices_;
};

}  // namespace cltape
