// A build's recorded headers as files, in a temporary folder.
#pragma once

#include <string>
#include <vector>

#include "analysis/plan/plan.h"
#include "base/os/temporary_folder.h"

namespace cltape::rerun {

class HeaderFolder {
 public:
  // Throws FileError.
  explicit HeaderFolder(const std::vector<plan::Header>& headers);

  const std::string& path() const { return folder_.path().native(); }

 private:
  TemporaryFolder folder_;
};

}  // namespace cltape::rerun
