// Chooses the records of a trace that a reader wants to see.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "cltape/records.h"
#include "model/state/model.h"

namespace cltape {

// A call must meet each list that is not empty, in one of its entries.
struct FilterWords {
  std::vector<std::string> calls;      // "14", "10-20", "10-" or "-20".
  std::vector<std::string> functions;  // Patterns as in a shell.
  std::vector<std::string> kernels;    // The same.
  std::vector<std::string> objects;    // "buffer#3"
  std::vector<std::string> threads;
  int process = 0;  // From 1, or 0 for all.
};

class RecordFilter {
 public:
  RecordFilter() = default;
  explicit RecordFilter(FilterWords words);  // Throws Error.

  // Returns whether the process is wanted. Keeps() must then see all its records.
  bool BeginProcess(size_t process);

  // A call's late data, device times, callbacks and notes go with it.
  bool Keeps(const Record& record, const Step& step);

  bool kept_any() const { return kept_any_; }
  bool narrows() const { return narrows_; }

 private:
  bool Matches(const TracedCall& call, uint32_t thread, const Step& step) const;

  FilterWords words_;
  std::vector<std::pair<uint64_t, uint64_t>> calls_;  // First and last.
  std::vector<ObjectName> objects_;
  std::vector<uint64_t> threads_;
  std::unordered_set<uint64_t> kept_;  // Calls that a later record can refer to.
  bool narrows_ = false;
  bool kept_any_ = false;
};

// Throws Error.
ObjectName ObjectNamed(const std::string& word);

}  // namespace cltape
