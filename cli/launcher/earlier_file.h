#pragma once

#include <string>

namespace cltape::cli {

// Holds on to the file that a recording is about to replace, in case the recording comes to nothing.
class EarlierFile {
 public:
  explicit EarlierFile(std::string path);
  ~EarlierFile();
  EarlierFile(const EarlierFile&) = delete;
  EarlierFile& operator=(const EarlierFile&) = delete;

  // False for an empty file too.
  bool exists() const { return descriptor_ >= 0; }

  // Puts its contents back, after another file has taken its name. Throws FileError.
  void Restore() const;

 private:
  std::string path_;
  int descriptor_ = -1;
};

}  // namespace cltape::cli
