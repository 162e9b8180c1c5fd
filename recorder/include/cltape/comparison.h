// Compares two traces by the rules of replay, and also what the device gave back in each.
//
//   cltape::Comparison result = cltape::CompareTraces("before.cltape", "after.cltape");
//   for (const cltape::Difference& difference : result.differences) std::cout << difference.text;
#pragma once

#include <string>
#include <vector>

#include "cltape/records.h"

namespace cltape {

struct Difference {
  enum class Kind : uint8_t {
    kCalls,   // The program made other calls. The comparison of that process ends here.
    kInput,   // The program sent other bytes.
    kOutput,  // The device gave other bytes, or another answer.
  };
  Kind kind = Kind::kCalls;
  uint32_t process = 0;      // In the first trace.
  uint64_t first_call = 0;   // The call's number in the first trace; 0 if it has no such call.
  uint64_t second_call = 0;  // The same for the second trace.
  std::string text;          // The report; its first line names the kind and the call.
};

struct Comparison {
  static constexpr size_t kMaxListed = 20;  // Of each kind.

  std::vector<Difference> differences;
  uint64_t call_differences = 0;  // These three include the differences beyond kMaxListed.
  uint64_t input_differences = 0;
  uint64_t output_differences = 0;
  uint64_t byte_differences = 0;  // The input differences that `varying` covers.
  uint64_t unchecked_bytes = 0;

  // Which bytes of kernel arguments and uploads vary, by their place in the first trace; `record --runs` marks them
  // as unchecked. Differences in source and options are not listed here.
  std::vector<Unchecked> varying;

  bool equal() const { return differences.empty(); }
};

// `ignore` is as in ReplayOptions. Throws FileError, IncompleteTraceError, or Error for a bad rule.
Comparison CompareTraces(const std::string& first_path, const std::string& second_path,
                         const std::vector<std::string>& ignore = {});

}  // namespace cltape
