// The OpenCL C source of the programs in a trace.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cltape/trace_reader.h"
#include "model/state/model.h"
#include "trace/origin/origin.h"

namespace cltape {

class ProgramSources {
 public:
  // `trace` must outlive this. All methods throw Error, which says why there is no source.
  ProgramSources(const TraceReader& trace, size_t process);

  // Of the one program that has a kernel of this name.
  std::string OfKernelNamed(const std::string& name) const;

  // Of a program, or of a kernel's.
  std::string Of(ObjectName object) const;

  // A folder for each program, with source.cl, options.txt and the headers of its last build.
  void WriteAll(const std::string& folder) const;

 private:
  struct Program {
    std::optional<Data> source;
    std::string options;
    std::vector<Transfer> headers;
    std::set<uint64_t> made_from;  // The programs that it was linked from, or whose binary it loaded.
    bool loaded = false;           // The rest is from the origin of its binary.
  };
  struct Kernel {
    std::string name;
    uint64_t program = 0;
  };

  void Follow(const TracedCall& call, const Step& step);
  static void FollowOrigin(const Origin& origin, Program& program);
  std::string Choose(std::set<uint64_t> programs, const std::string& kernel, const std::string& subject) const;

  const TraceReader& trace_;
  std::map<uint64_t, Program> programs_;
  std::map<uint64_t, Kernel> kernels_;
  std::vector<std::pair<Data, uint64_t>> binaries_;  // That programs gave out.
};

}  // namespace cltape
