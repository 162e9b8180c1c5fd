#include "trace/file/destination.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <ctime>

#include "base/text/text.h"
#include "trace/format/checksum.h"
#include "trace/format/layout.h"
#include "trace/write/trace_writer.h"

namespace cltape {
namespace trace {
namespace {

constexpr int kMaxLinks = 40;  // The kernel's own limit.

// With its last slash.
std::string FolderOf(const std::string& absolute) { return absolute.substr(0, absolute.rfind('/') + 1); }

}  // namespace

Destination::Destination(const std::string& given) : name(given), path(given) {
  if (given.empty()) throw FileError("cannot write a trace: its file name is empty");
  struct stat status = {};
  if (stat(given.c_str(), &status) == 0) RequireRegular(status.st_mode, "write", name);
  std::array<char, PATH_MAX> text{};
  if (path[0] != '/') {
    if (getcwd(text.data(), text.size()) == nullptr) throw SystemError("write", name, errno);
    path = Format("{}/{}", text.data(), given);
  }
  // realpath() would refuse a link to a file that does not exist yet.
  for (int links = 0;; ++links) {
    const ssize_t size = readlink(path.c_str(), text.data(), text.size());
    if (size <= 0) return;
    if (links == kMaxLinks) throw SystemError("write", name, ELOOP);
    path = (text[0] == '/' ? "" : FolderOf(path)) + std::string(text.data(), static_cast<size_t>(size));
  }
}

Claim::Claim(const Destination& destination, IfMissing if_missing) : destination_(destination) {
  const int create = if_missing == IfMissing::kCreate ? O_CREAT : 0;
  do {
    lock_.reset();
    stand_in_ = create != 0 && access(destination.path.c_str(), F_OK) != 0;
    file_ = File(destination.path, O_RDWR | create, destination.name);
    lock_.emplace(file_);
  } while (!file_.IsAt(destination.path));  // It was replaced while this process waited.
}

Claim::~Claim() {
  struct stat status = {};
  const char* path = destination_.path.c_str();
  if (stand_in_ && lock_ && file_.IsAt(destination_.path) && stat(path, &status) == 0 && status.st_size == 0) {
    unlink(path);
  }
}

File Claim::TakeFile() {
  lock_.reset();
  return std::move(file_);
}

Replacement::Replacement(const Claim& claim)
    : destination_(claim.destination()),
      path_(Format("{}.cltape-{:016x}", FolderOf(destination_.path), NewRunId())),
      file_(path_, O_RDWR | O_CREAT | O_EXCL, destination_.name) {
  fchmod(file_.descriptor(), claim.file().permissions());
}

Replacement::~Replacement() {
  if (!path_.empty()) unlink(path_.c_str());
}

File Replacement::Install() {
  if (rename(path_.c_str(), destination_.path.c_str()) != 0) throw SystemError("replace", destination_.name, errno);
  path_.clear();
  return std::move(file_);
}

}  // namespace trace

uint64_t NewRunId() {
  // The time and the process tell runs apart where a sandbox forbids getrandom().
  struct {
    uint64_t random = 0;
    int64_t process = getpid();
    timespec time = {};
  } seed;
  if (getrandom(&seed.random, sizeof seed.random, GRND_NONBLOCK) < 0) seed.random = 0;
  clock_gettime(CLOCK_REALTIME, &seed.time);
  return trace::Checksum(trace::BytesOf(seed)) | 1;
}

void CheckWritable(const std::string& path) {
  const trace::Destination destination(path);
  if (faccessat(AT_FDCWD, destination.path.c_str(), R_OK | W_OK, AT_EACCESS) != 0 && errno != ENOENT) {
    throw trace::SystemError("write", path, errno);
  }
  // Permissions don't tell all: /proc takes no files, even from root.
  const std::string probe = Format("{}.cltape-{:016x}", trace::FolderOf(destination.path), NewRunId());
  const trace::File file(probe, O_RDWR | O_CREAT | O_EXCL, path);
  unlink(probe.c_str());
  file.WriteAt(0, trace::BytesOf(trace::FileHeader{}));
}

}  // namespace cltape
