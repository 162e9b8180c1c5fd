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
  uint64_t first_call = 0;   // 0 if that trace has none to show.
  uint64_t second_call = 0;  // Likewise.
  std::string text;          // Some lines; the first names the kind and the call.
};

struct Comparison {
  static constexpr size_t kMaxListed = 20;  // Of each kind.

  std::vector<Difference> differences;
  uint64_t call_differences = 0;  // These count also those that are not listed.
  uint64_t input_differences = 0;
  uint64_t output_differences = 0;
  uint64_t unchecked_bytes = 0;

  // The bytes of arguments and uploads that differed, in the first trace. Other inputs (source, options)
  // count as differences and have no entry here.
  std::vector<Unchecked> varying;

  bool equal() const { return differences.empty(); }
};

// `ignore` is as in ReplayOptions. Throws FileError, IncompleteTraceError, or Error for a bad rule.
Comparison CompareTraces(const std::string& first, const std::string& second,
                         const std::vector<std::string>& ignore = {});

}  // namespace cltape
