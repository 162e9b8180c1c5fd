// Files that appear whole or not at all, and that no more people can read than may.
//
//   DraftFile draft(path, name, Readers::Of(source));
//   draft.file().WriteAt(0, bytes);
//   draft.Install();
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/os/file.h"

namespace cltape {

// A limit on who, besides its owner, can use a new file. By default there is none but the umask.
struct Readers {
  static Readers OwnerOnly() { return {0700}; }
  static Readers Of(const std::string& path);  // Those who can read that file; the owner only, if that is not known.

  uint32_t permissions = 0777;
  std::optional<uint32_t> group = {};  // The one that `permissions` are for, if not any.
};

// Absolute, and not a symbolic link, since rename() would replace that. The file need not exist. Throws SystemError.
std::string FollowLinks(const std::string& path);

// False if it is there already. Throws SystemError.
bool MakeFolder(const std::string& path, const Readers& limit);

// Lets this process open as many files as it may, and returns that number.
uint64_t RaiseLimitOnOpenFiles();

// It is in no folder while it is written, so nothing is left of it however the process ends. All methods throw
// SystemError.
class DraftFile {
 public:
  // It gets the permissions of the file that is at `path` now, within `limit`. `name` is for messages. `folder` is one
  // on the same file system, in case that of `path` is yet to be made.
  DraftFile(std::string path, std::string name, const Readers& limit = {}, std::string folder = {});
  ~DraftFile();
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;

  const File& file() const { return file_; }

  // Gives it a hidden name until it is installed or destroyed, and returns that. After this it needs no more room.
  const std::string& Stage();
  void StageAndClose();

  File Install();  // In place of any file at the path.

  // At this path on the same file system, unless there is a file. Of several processes that try, one succeeds.
  bool InstallIfMissing(const std::string& path);

 private:
  std::string HiddenPath() const;
  File Create(const std::string& path, int flags, uint32_t permissions) const;

  std::string path_;
  std::string name_;
  std::string folder_;
  std::string staged_;
  File file_;
};

}  // namespace cltape
