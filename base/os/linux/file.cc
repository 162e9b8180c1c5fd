#include "base/os/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "base/text/text.h"

namespace cltape::trace {
namespace {

constexpr pthread_mutex_t kFreeMutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
pthread_mutex_t process_mutex = kFreeMutex;
pthread_once_t watching_forks = PTHREAD_ONCE_INIT;

void ResetInChild() {
  process_mutex = kFreeMutex;
  fork_count.fetch_add(1, std::memory_order_relaxed);
}

int LockFirstByte(int descriptor, short type) {
  struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = 0, .l_len = 1};
  return static_cast<int>(TEMP_FAILURE_RETRY(fcntl(descriptor, F_SETLKW, &range)));
}

// A program that has closed its standard output must not print into the trace.
int OpenAboveStandardStreams(const std::string& path, int flags) {
  const int low = static_cast<int>(TEMP_FAILURE_RETRY(open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0666)));
  if (low < 0 || low > STDERR_FILENO) return low;
  const int high = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  const int error = errno;
  close(low);
  errno = error;
  return high;
}

}  // namespace

std::atomic<uint32_t> fork_count = 0;

std::string ErrorText(int code) { return std::generic_category().message(code); }

SystemError::SystemError(std::string_view verb, const std::string& name, int code, std::string_view cause)
    : FileError(Format("cannot {} {}: {}", verb, name, cause.empty() ? ErrorText(code) : std::string(cause))),
      code_(code) {}

void RequireRegular(mode_t mode, std::string_view verb, const std::string& name) {
  if (S_ISDIR(mode)) throw SystemError(verb, name, EISDIR, "it is a directory");
  if (!S_ISREG(mode)) throw SystemError(verb, name, EINVAL, "a trace must be a regular file, not a device or a pipe");
}

ProcessLock::ProcessLock() {
  pthread_once(&watching_forks, [] { pthread_atfork(nullptr, nullptr, ResetInChild); });
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  pthread_mutex_lock(&process_mutex);
}

ProcessLock::~ProcessLock() {
  pthread_mutex_unlock(&process_mutex);
  pthread_setcancelstate(cancel_state_, nullptr);
}

File::File(const std::string& path, int flags, std::string name) : name_(std::move(name)) {
  const std::string_view verb = (flags & O_ACCMODE) == O_RDONLY ? "read" : "write";
  struct stat status = {};
  // Before it is opened, since opening a pipe waits and opening a device can act on it.
  if (stat(path.c_str(), &status) == 0) RequireRegular(status.st_mode, verb, name_);
  const ProcessLock lock;
  descriptor_ = OpenAboveStandardStreams(path, flags);
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) throw SystemError(verb, name_, errno);
  device_ = status.st_dev;
  inode_ = status.st_ino;
  permissions_ = status.st_mode & ACCESSPERMS;
  if (flags == O_RDONLY) read_path_ = std::filesystem::absolute(path);
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(device_, other.device_);
  std::swap(inode_, other.inode_);
  std::swap(permissions_, other.permissions_);
  std::swap(name_, other.name_);
  std::swap(read_path_, other.read_path_);
  return *this;
}

File::~File() {
  if (!IsOpen()) return;
  const ProcessLock lock;
  close(descriptor_);
}

uint64_t File::Size() const {
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0) throw SystemError("read", name_, errno);
  return static_cast<uint64_t>(status.st_size);
}

bool File::IsOpen() const {
  struct stat status = {};
  return descriptor_ >= 0 && fstat(descriptor_, &status) == 0 && status.st_dev == device_ && status.st_ino == inode_;
}

bool File::IsAt(const std::string& path) const {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && status.st_dev == device_ && status.st_ino == inode_;
}

void File::Reopen(const std::string& path) {
  descriptor_ = -1;
  File again(path, O_RDWR, name_);
  if (again.device_ != device_ || again.inode_ != inode_) {
    throw SystemError("write", name_, ESTALE, "the program closed its descriptor, and the file has been replaced");
  }
  std::swap(descriptor_, again.descriptor_);
}

size_t File::ReadAt(uint64_t offset, void* target, size_t size) const {
  if (!read_path_.empty() && !IsOpen()) {
    const File again(read_path_, O_RDONLY, name_);
    if (again.device_ != device_ || again.inode_ != inode_) {
      throw SystemError("read", name_, ESTALE, "the program closed its descriptor, and the file has been replaced");
    }
    return again.ReadAt(offset, target, size);
  }
  size_t done = 0;
  while (done < size) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(descriptor_, static_cast<char*>(target) + done, size - done, static_cast<off_t>(offset + done)));
    if (count < 0) throw SystemError("read", name_, errno);
    if (count == 0) break;
    done += static_cast<size_t>(count);
  }
  return done;
}

void File::WriteAt(uint64_t offset, std::string_view first, std::string_view second) const {
  // The kernel would answer with SIGXFSZ, which kills the program.
  rlimit limit = {};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + first.size() + second.size() > limit.rlim_cur) {
    throw SystemError("write", name_, EFBIG);
  }
  while (!first.empty() || !second.empty()) {
    const std::array<iovec, 2> parts = {
        {{const_cast<char*>(first.data()), first.size()}, {const_cast<char*>(second.data()), second.size()}}};
    const ssize_t count = TEMP_FAILURE_RETRY(pwritev(descriptor_, parts.data(), 2, static_cast<off_t>(offset)));
    if (count <= 0) throw SystemError("write", name_, count < 0 ? errno : EIO);
    const auto written = static_cast<size_t>(count);
    const size_t of_first = std::min(written, first.size());
    first.remove_prefix(of_first);
    second.remove_prefix(written - of_first);
    offset += written;
  }
}

FileLock::FileLock(const File& file) : descriptor_(file.descriptor()) {
  if (LockFirstByte(descriptor_, F_WRLCK) != 0) throw SystemError("lock", file.name(), errno);
}

FileLock::~FileLock() { LockFirstByte(descriptor_, F_UNLCK); }

Mapping::Mapping(const File& file, uint64_t offset, size_t size)
    : skipped_(offset % static_cast<uint64_t>(sysconf(_SC_PAGESIZE))) {
  length_ = skipped_ + size;
  void* pages = mmap(nullptr, length_, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(),
                     static_cast<off_t>(offset - skipped_));
  if (pages == MAP_FAILED) throw SystemError("map", file.name(), errno);
  madvise(pages, length_, MADV_DONTFORK);
  pages_ = static_cast<char*>(pages);
}

Mapping& Mapping::operator=(Mapping&& other) noexcept {
  std::swap(pages_, other.pages_);
  std::swap(length_, other.length_);
  std::swap(skipped_, other.skipped_);
  return *this;
}

Mapping::~Mapping() {
  if (pages_ != nullptr) munmap(pages_, length_);
}

}  // namespace cltape::trace
