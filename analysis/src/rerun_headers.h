// A build's recorded headers as files, in a temporary folder.
#pragma once

#include <string>
#include <vector>

#include "cltape/plan.h"

namespace cltape::rerun {

class HeaderFolder {
 public:
  // Throws FileError.
  explicit HeaderFolder(const std::vector<plan::Header>& headers);
  ~HeaderFolder();
  HeaderFolder(const HeaderFolder&) = delete;
  HeaderFolder& operator=(const HeaderFolder&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace cltape::rerun
