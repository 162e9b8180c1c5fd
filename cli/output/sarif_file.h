// The file of --sarif: a run's findings in SARIF 2.1.0, which CI services show on the lines of a pull request.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/os/draft_file.h"

namespace cltape::cli {

// Both methods throw FileError.
class SarifFile {
 public:
  // With no path, it does nothing. A file of another kind is never overwritten.
  explicit SarifFile(const std::string& path);

  // `program` stands in for the place of a finding that has none.
  void Write(const std::vector<std::string>& findings, const std::string& program);

 private:
  std::optional<DraftFile> draft_;
};

}  // namespace cltape::cli
