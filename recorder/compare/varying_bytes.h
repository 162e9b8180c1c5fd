// Finds the bytes of arguments and uploads that vary from run to run, from the matched calls of two runs.
#pragma once

#include <unordered_map>

#include "cltape/comparison.h"
#include "recorder/match/inputs.h"

namespace cltape {

class VaryingBytes {
 public:
  explicit VaryingBytes(Comparison& result) : result_(result) {}

  // For each pair of calls, also if nothing differs.
  void Add(const RecordedCall& first, const RecordedCall& second, InputSource& inputs,
           const std::vector<InputDifference>& differences);

  // After the last pair.
  void Finish(uint32_t process);

 private:
  // The values that one kernel argument, or one small upload, has had. A whole value can be equal by chance, and only
  // the other calls show that.
  struct History {
    Purpose purpose = Purpose::kNone;
    size_t size = 0;
    std::vector<uint64_t> calls;
    std::string first;  // The values, each in whole words.
    std::string second;
    Ranges differing;
  };

  void Note(const Digest& key, const RecordedCall& call, Purpose purpose, const std::string& first,
            const std::string& second, const std::vector<InputDifference>& differences);

  Comparison& result_;
  std::unordered_map<Digest, History> histories_;
};

}  // namespace cltape
