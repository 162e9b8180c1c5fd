// A file of known findings. Each line is an entry: a kind, a kernel, and a file with or without a line.
//
//   out-of-bounds  histogram  histogram.cl:88
//   read-only-write  m0*  *
#pragma once

#include <string>
#include <vector>

#include "cltape/hazard.h"

namespace cltape::sim {

// A finding, as an entry names it. One outside kernels has an OpenCL function in place of the file.
struct Suppressible {
  auto operator<=>(const Suppressible&) const = default;

  // One that matches nothing else.
  std::string Entry() const;

  HazardKind kind;
  std::string kernel = "-";
  std::string file = "-";
  uint32_t line = 0;
};

class Suppressions {
 public:
  // There are none if the path is empty. Throws FileError, which names the line.
  explicit Suppressions(const std::string& path);

  // The entries that match any of these.
  std::vector<std::string> Find(const std::vector<Suppressible>& names) const;

  std::vector<std::string> Entries() const;

 private:
  struct Pattern {
    std::string entry;
    std::string kind;
    std::string kernel;
    std::string file;
    uint32_t line = 0;
  };

  static Pattern Parse(const std::string& line);

  std::vector<Pattern> patterns_;
};

}  // namespace cltape::sim
