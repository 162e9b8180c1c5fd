#include "base/os/draft_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "base/text/text.h"

namespace cltape {
namespace {

constexpr int kMaxLinks = 40;  // Linux's own limit.

// With an access control list, a mode's bits for the group are only a ceiling for the users that the list names.
mode_t EffectiveMode(const std::string& path, const struct stat& status) {
  const bool listed = getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0;
  return status.st_mode & (listed ? S_IRWXU : ACCESSPERMS);
}

// In a file of another group, the members of either group change class. Each then gets only what both classes had.
mode_t AllowedIn(gid_t group, const Readers& limit) {
  if (!limit.group || *limit.group == group) return limit.permissions;
  const mode_t common = limit.permissions >> 3 & limit.permissions & S_IRWXO;
  return S_IRWXU | common << 3 | common;
}

// A file system with no permissions of its own refuses these changes, and the file is still wanted.
void SetPermissions(int descriptor, const std::optional<Readers>& earlier, const Readers& limit) {
  if (earlier && earlier->group) {
    [[maybe_unused]] const int refused = fchown(descriptor, static_cast<uid_t>(-1), *earlier->group);
  }
  struct stat status = {};
  if (fstat(descriptor, &status) != 0) return;
  const mode_t wanted = earlier ? earlier->permissions & AllowedIn(status.st_gid, *earlier) : status.st_mode;
  fchmod(descriptor, wanted & (AllowedIn(status.st_gid, limit) | S_ISGID));
}

}  // namespace

Readers Readers::Of(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return OwnerOnly();
  const mode_t mode = EffectiveMode(path, status);
  return {S_IRWXU | ((mode & S_IRGRP) != 0 ? S_IRWXG : 0U) | ((mode & S_IROTH) != 0 ? S_IRWXO : 0U), status.st_gid};
}

std::string FollowLinks(const std::string& path) {
  std::error_code error;
  std::filesystem::path place = std::filesystem::absolute(path, error);
  if (error) throw SystemError("write", path, error.value());
  // canonical() would refuse a link to a file that does not exist yet.
  for (int links = 0; links <= kMaxLinks; ++links) {
    const std::filesystem::path target = std::filesystem::read_symlink(place, error);
    if (error) return place;
    place = place.parent_path() / target;
  }
  throw SystemError("write", path, ELOOP);
}

bool MakeFolder(const std::string& path, const Readers& limit) {
  if (mkdir(path.c_str(), limit.permissions) != 0) {
    if (errno == EEXIST) return false;
    throw SystemError("make the folder", path, errno);
  }
  if (const int folder = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); folder >= 0) {
    SetPermissions(folder, {}, limit);
    close(folder);
  }
  return true;
}

uint64_t RaiseLimitOnOpenFiles() {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit highest = {limit.rlim_max, limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &highest) == 0 ? limit.rlim_max : limit.rlim_cur;
}

DraftFile::DraftFile(std::string path, std::string name, const Readers& limit, std::string folder)
    : path_(std::move(path)),
      name_(std::move(name)),
      folder_(folder.empty() ? std::filesystem::path(path_).parent_path().string() : std::move(folder)) {
  std::optional<Readers> earlier;
  if (struct stat status = {}; stat(path_.c_str(), &status) == 0)
    earlier = {EffectiveMode(path_, status), status.st_gid};
  const mode_t permissions = DEFFILEMODE & (earlier ? S_IRWXU : limit.permissions);
  try {
    file_ = Create(folder_, O_TMPFILE, permissions);
  } catch (const SystemError&) {  // NFS has no O_TMPFILE, nor has overlayfs before Linux 6.10.
    const std::string hidden = HiddenPath();
    file_ = Create(hidden, O_CREAT | O_EXCL, permissions);
    unlink(hidden.c_str());
  }
  SetPermissions(file_.descriptor_, earlier, limit);
}

DraftFile::~DraftFile() {
  if (!staged_.empty()) unlink(staged_.c_str());
}

std::string DraftFile::HiddenPath() const { return Format("{}/.cltape-{:016x}", folder_, UniqueNumber()); }

File DraftFile::Create(const std::string& path, int flags, uint32_t permissions) const {
  File file;
  file.name_ = name_;
  file.Open(path, O_RDWR | flags, permissions, "write");
  return file;
}

const std::string& DraftFile::Stage() {
  if (!staged_.empty()) return staged_;
  staged_ = HiddenPath();
  // An empty one is made anew, since tools such as lsof show a file that once had no name as deleted.
  if (file_.Size() != 0 &&
      linkat(AT_FDCWD, file_.OwnPath().c_str(), AT_FDCWD, staged_.c_str(), AT_SYMLINK_FOLLOW) == 0) {
    return staged_;
  }
  struct stat status = {};
  fstat(file_.descriptor_, &status);
  File copy = Create(staged_, O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  SetPermissions(copy.descriptor_, Readers{status.st_mode & ACCESSPERMS, status.st_gid}, {});
  copy.CopyContents(file_);
  file_ = std::move(copy);
  return staged_;
}

void DraftFile::StageAndClose() {
  Stage();
  file_ = {};
}

File DraftFile::Install() {
  if (std::rename(Stage().c_str(), path_.c_str()) != 0) throw SystemError("write", name_, errno);
  staged_.clear();
  return std::move(file_);
}

bool DraftFile::InstallIfMissing(const std::string& path) {
  Stage();
  if (file_.Size() != 0 && fsync(file_.descriptor_) != 0) throw SystemError("write", name_, errno);
  if (link(staged_.c_str(), path.c_str()) == 0) return true;
  // FAT has no links, and NFS no flags for a rename.
  if (errno != EEXIST && renameat2(AT_FDCWD, staged_.c_str(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) == 0)
    return true;
  if (errno != EEXIST) throw SystemError("write", name_, errno);
  return false;
}

}  // namespace cltape
