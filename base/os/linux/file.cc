#include "base/os/file.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <filesystem>
#include <system_error>
#include <utility>

#include "base/os/forks.h"
#include "base/os/memory/pages.h"
#include "base/text/text.h"

namespace cltape {
namespace {

constexpr pthread_mutex_t kFreeMutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
pthread_mutex_t process_mutex = kFreeMutex;
pthread_once_t watching_forks = PTHREAD_ONCE_INIT;

// FileLock locks the first byte of a file, and MarkInUse() the second.
int LockFirstByte(int descriptor, short type) {
  struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = 0, .l_len = 1};
  return static_cast<int>(TEMP_FAILURE_RETRY(fcntl(descriptor, F_SETLKW, &range)));
}

struct flock SecondByte(short type) { return {.l_type = type, .l_whence = SEEK_SET, .l_start = 1, .l_len = 1}; }

// A program that has closed its standard output must not print into the trace.
int AboveStandardStreams(int low) {
  if (low < 0 || low > STDERR_FILENO) return low;
  const int high = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  const int error = errno;
  close(low);
  errno = error;
  return high;
}

int OpenDescriptor(const std::string& path, int flags, mode_t permissions = DEFFILEMODE) {
  return AboveStandardStreams(
      static_cast<int>(TEMP_FAILURE_RETRY(open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, permissions))));
}

}  // namespace

std::string ErrorText(int code) { return std::generic_category().message(code); }

SystemError::SystemError(std::string_view verb, const std::string& name, int code, std::string_view cause)
    : FileError(Format("cannot {} {}: {}", verb, name, cause.empty() ? ErrorText(code) : std::string(cause))),
      code_(code) {}

int AccessError(const std::string& path, FileAccess access) {
  return faccessat(AT_FDCWD, path.c_str(), access == FileAccess::kRead ? R_OK : R_OK | W_OK, AT_EACCESS) == 0 ? 0
                                                                                                              : errno;
}

void RequireRegular(const std::string& path, std::string_view verb, const std::string& name) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode)) return;
  if (S_ISDIR(status.st_mode)) throw SystemError(verb, name, EISDIR, "it is a directory");
  throw SystemError(verb, name, EINVAL, "it must be a regular file, not a device or a pipe");
}

bool AppendToFile(const std::string& path, std::string_view bytes) {
  const int file = OpenDescriptor(path, O_WRONLY | O_APPEND | O_CREAT);
  if (file < 0) return false;
  const ssize_t written = TEMP_FAILURE_RETRY(write(file, bytes.data(), bytes.size()));
  close(file);
  return written == static_cast<ssize_t>(bytes.size());
}

bool MatchesGlob(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

// The time and the process tell calls apart where a sandbox forbids getrandom().
uint64_t UniqueNumber() {
  uint64_t random = 0;
  if (getrandom(&random, sizeof random, GRND_NONBLOCK) < 0) random = 0;
  const auto now = static_cast<uint64_t>(std::chrono::system_clock::now().time_since_epoch().count());
  return random ^ now ^ static_cast<uint64_t>(getpid()) << 42;
}

void FillWithEntropy(void* target, size_t size) {
  if (getentropy(target, size) != 0) throw SystemError("get", "random bytes", errno);
}

ProcessLock::ProcessLock() {
  pthread_once(&watching_forks, [] { CallInEachChild([] { process_mutex = kFreeMutex; }); });
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  pthread_mutex_lock(&process_mutex);
}

ProcessLock::~ProcessLock() {
  pthread_mutex_unlock(&process_mutex);
  pthread_setcancelstate(cancel_state_, nullptr);
}

File::File(const std::string& path, FileAccess access, std::string name) : name_(std::move(name)) {
  constexpr std::array kFlags = {O_RDONLY, O_RDWR, O_RDWR | O_CREAT, O_RDWR | O_CREAT | O_EXCL};
  const std::string_view verb = access == FileAccess::kRead ? "read" : "write";
  // Before it is opened, since opening a pipe waits and opening a device can act on it.
  RequireRegular(path, verb, name_);
  if (std::error_code no_folder; access == FileAccess::kRead) read_path_ = std::filesystem::absolute(path, no_folder);
  Open(path, kFlags[static_cast<size_t>(access)], DEFFILEMODE, verb);
}

void File::Open(const std::string& path, int flags, uint32_t permissions, std::string_view verb) {
  const ProcessLock lock;
  Adopt(OpenDescriptor(path, flags, permissions), verb);
}

File File::InMemory(const std::string& name) {
  File file;
  file.name_ = name;
  file.Adopt(AboveStandardStreams(memfd_create(name.c_str(), MFD_CLOEXEC)), "make");
  return file;
}

void File::Adopt(int descriptor, std::string_view verb) {
  struct stat status = {};
  if (descriptor < 0 || fstat(descriptor, &status) != 0) throw SystemError(verb, name_, errno);
  descriptor_ = descriptor;
  device_ = status.st_dev;
  inode_ = status.st_ino;
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(device_, other.device_);
  std::swap(inode_, other.inode_);
  std::swap(name_, other.name_);
  std::swap(read_path_, other.read_path_);
  return *this;
}

File::~File() {
  if (!IsOpen()) return;
  const ProcessLock lock;
  close(descriptor_);
}

std::string File::OwnPath() const { return Format("/proc/self/fd/{}", descriptor_); }

std::string File::ReadAll() const {
  std::string bytes(Size(), '\0');
  bytes.resize(ReadAt(0, bytes.data(), bytes.size()));
  return bytes;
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

File File::OpenAgain(const std::string& path, FileAccess access) const {
  File again(path, access, name_);
  if (again.device_ == device_ && again.inode_ == inode_) return again;
  throw SystemError(access == FileAccess::kRead ? "read" : "write", name_, ESTALE,
                    "the program closed its descriptor, and the file has been replaced");
}

void File::Reopen(const std::string& path) {
  descriptor_ = -1;
  *this = OpenAgain(path, FileAccess::kWrite);
}

size_t File::ReadAt(uint64_t offset, void* target, size_t size) const {
  if (!read_path_.empty() && !IsOpen()) return OpenAgain(read_path_, FileAccess::kRead).ReadAt(offset, target, size);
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

void File::CopyContents(const File& from) const {
  std::string piece(std::min(from.Size(), uint64_t{1} << 20), '\0');
  for (uint64_t offset = 0;;) {
    const size_t size = from.ReadAt(offset, piece.data(), piece.size());
    if (size == 0) return;
    WriteAt(std::exchange(offset, offset + size), {piece.data(), size});
  }
}

void File::Truncate(uint64_t size) const {
  [[maybe_unused]] const int status = ftruncate(descriptor_, static_cast<off_t>(size));
}

void File::DiscardStart(uint64_t size) const {
  fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size));
}

void File::MarkInUse() const {
  struct flock range = SecondByte(F_RDLCK);
  fcntl(descriptor_, F_OFD_SETLK, &range);
}

bool File::IsMarkedInUse() const {
  struct flock range = SecondByte(F_WRLCK);
  return fcntl(descriptor_, F_OFD_GETLK, &range) != 0 || range.l_type != F_UNLCK;
}

FileLock::FileLock(const File& file) : descriptor_(file.descriptor_) {
  if (LockFirstByte(descriptor_, F_WRLCK) != 0) throw SystemError("lock", file.name(), errno);
}

FileLock::~FileLock() { LockFirstByte(descriptor_, F_UNLCK); }

FileMapping::FileMapping(const File& file, uint64_t offset, size_t size, bool for_children)
    : skipped_(offset % PageSize()) {
  length_ = skipped_ + size;
  void* pages = mmap(nullptr, length_, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor_,
                     static_cast<off_t>(offset - skipped_));
  if (pages == MAP_FAILED) throw SystemError("map", file.name(), errno);
  if (!for_children) madvise(pages, length_, MADV_DONTFORK);
  pages_ = static_cast<char*>(pages);
}

FileMapping& FileMapping::operator=(FileMapping&& other) noexcept {
  std::swap(pages_, other.pages_);
  std::swap(length_, other.length_);
  std::swap(skipped_, other.skipped_);
  return *this;
}

FileMapping::~FileMapping() {
  if (pages_ != nullptr) munmap(pages_, length_);
}

}  // namespace cltape
