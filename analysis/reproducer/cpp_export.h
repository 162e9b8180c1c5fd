// Writes one process of a trace as a C++ program that needs only OpenCL, and checks its own results.
//
//   ExportCpp(TraceReader("one.cltape"), 0, "reproducer");
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cltape/trace_reader.h"

namespace cltape {

// A longer program would keep a compiler busy for many minutes. Queries don't count.
inline constexpr uint64_t kMaxExportedCalls = 100'000;
inline constexpr uint64_t kMaxExportedStatements = 400'000;

struct CppExport {
  uint64_t launches = 0;
  uint64_t checks = 0;
  std::vector<std::string> omissions;  // "2 calls that failed in the recording"
};

// Replaces the files of an earlier export in `folder`, and no others. If this throws, the folder stays as it was.
CppExport ExportCpp(const TraceReader& trace, size_t process, const std::string& folder);

}  // namespace cltape
