#pragma once

#include <filesystem>

namespace cltape {

// A new folder that only this user can enter, removed with all that is in it.
class TemporaryFolder {
 public:
  // In $TMPDIR or /tmp. Both throw FileError.
  TemporaryFolder();
  explicit TemporaryFolder(const std::filesystem::path& parent);
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }  // Absolute.

 private:
  std::filesystem::path path_;
};

}  // namespace cltape
