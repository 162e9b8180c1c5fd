// A build's recorded headers as files, in a temporary folder.
#pragma once

#include <string>
#include <vector>

#include "cltape/internal/temporary_folder.h"
#include "cltape/plan.h"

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
