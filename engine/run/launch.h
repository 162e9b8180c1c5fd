// One run of a kernel: what it gets, and what it has done.
#pragma once

#include <chrono>
#include <functional>

#include "engine/run/finding.h"
#include "engine/run/shadow/definedness.h"

namespace cltape::engine {

// A buffer, an image or an SVM allocation.
struct Memory {
  enum class Claim : uint8_t {
    kGiven,
    kUnnamed,  // SVM that the launch was not told of.
    kFreed,
  };

  Definedness* storage = nullptr;
  Range range = {};    // In the storage, and prepared.
  uint64_t start = 0;  // Where the kernel's pointer is in that range.
  std::string label = {};
  bool readable = true;
  bool writable = true;
  bool wants_footprint = false;
  std::optional<ImageLayout> image = {};
  Claim claim = Claim::kGiven;
};

struct Argument {
  std::string bytes =
      {};  // Of a value. A sampler is a word with OpenCL C's bits, and a pointer with no `memory` its address.
  uint64_t local_size = 0;
  std::optional<Memory> memory = {};
};

struct Launch {
  uint32_t dimensions = 1;
  Triple offset = {};
  Triple global = {};
  Triple local = {};
  std::vector<Argument> arguments = {};
  std::vector<Memory> reachable = {};  // Through pointers.

  // Finds other SVM. It is empty if there is none.
  std::function<std::optional<Memory>(const char* address)> find_svm = {};
  bool reaches_host = false;  // Any address of the process is valid.

  bool flushes_denormals = false;  // Of floats.
  uint64_t seed = 0;
  std::chrono::milliseconds time_limit = {};  // For one group.

  // If the kernel is compiled for a debugger, this hears of each finding as it comes, and says whether to stop there.
  std::function<bool(const Finding&)> breaks_at = {};
};

// Of one storage that the kernel may write, or whose footprint is wanted.
struct Footprint {
  Definedness* storage;
  Ranges pages = {};  // Those in which it has touched anything.
  // Exact, if they are wanted. A byte that it has written is not among those read.
  Ranges read = {};
  Ranges written = {};
};

struct Outcome {
  std::vector<Finding> findings;
  std::vector<Footprint> footprints;
  std::vector<uint64_t> counters;
  bool stopped = false;  // At the time limit.
};

}  // namespace cltape::engine
