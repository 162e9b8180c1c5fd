// Collects the bytes that differed between the first run of a program and any later one.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "cltape/records.h"

namespace cltape::cli {

class VaryingBytes {
 public:
  void Add(const Unchecked& bytes);

  // One entry for each argument or upload, with ranges that are in order and apart.
  std::vector<Unchecked> Merged() const;

  uint64_t size() const;

 private:
  std::map<std::tuple<uint32_t, uint64_t, Purpose, uint32_t>, Unchecked> places_;
};

}  // namespace cltape::cli
