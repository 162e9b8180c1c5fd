#pragma once

#include <optional>
#include <string>

#include "base/os/file.h"

namespace cltape::cli {

// Holds on to the file that a recording is about to replace, in case the recording comes to nothing.
class EarlierFile {
 public:
  explicit EarlierFile(std::string path);

  // False for an empty file too.
  bool exists() const { return file_.has_value(); }

  // Puts its contents back, after another file has taken its name. Throws FileError.
  void Restore() const;

 private:
  std::string path_;
  std::optional<File> file_;
};

}  // namespace cltape::cli
