// Runs a kernel k(global int* in, global int* out) on the engine.
#pragma once

#include <numeric>

#include "simulator/program_bench.h"

namespace cltape::test {

class EngineBench : public ProgramBench {
 public:
  static constexpr size_t kItems = 256;
  static constexpr size_t kGroup = 64;

  explicit EngineBench(SimulatorOptions options = {}, Driver driver = Driver::kEngine,
                       const DeviceProfile& profile = DeviceProfile::Named("portable"))
      : ProgramBench(driver, {profile}, std::move(options)) {}

  // 0, 1, 2, ...
  cl_mem Counting(size_t count = kItems) {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return Buffer(numbers);
  }
  cl_mem New(size_t count = kItems, cl_mem_flags flags = 0) {
    return api.CreateBuffer(context, flags, count * sizeof(int), nullptr, nullptr);
  }

  // `body` has i and l for its global and local id, and begins in line 2. `before` is for line 1.
  static std::string Around(const std::string& body, const std::string& before = "") {
    return before +
           " kernel void k(global int* in, global int* out) { int i = get_global_id(0), l = get_local_id(0);\n" + body +
           "\n}";
  }

  // With 0, 1, 2, ... in `in` and zeros in `out`, which it returns.
  std::vector<int> Compute(const std::string& source, const std::string& options = "", size_t items = kItems) {
    cl_mem out = Buffer(std::vector<int>(items));
    Launch(Kernel(Built(source, options)), items, kGroup, Counting(items), out);
    return Read(out);
  }
};

// A kernel with and without a bug, and what its report must have.
struct KernelBug {
  const char* name;
  const char* kind;
  const char* words;
  const char* body;  // BUG is 1 or 0.
  const char* before = "";
  const char* options = "";
};

inline void PrintTo(const KernelBug& bug, std::ostream* out) { *out << bug.name; }

// "k.cl:3" for the first line that has "// here".
inline std::string MarkedLine(const std::string& source) {
  return "k.cl:" + std::to_string(1 + std::count(source.begin(), source.begin() + source.find("// here"), '\n')) + ' ';
}

}  // namespace cltape::test
