// Files, locks and mappings that behave inside a program which forks and closes descriptors as it likes.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "cltape/error.h"

namespace cltape::trace {

// "cannot write t.cltape: No space left on device". `cause` stands in for the text of `code`.
class SystemError : public FileError {
 public:
  SystemError(std::string_view verb, const std::string& name, int code, std::string_view cause = {});
  int code() const { return code_; }

 private:
  int code_;
};

std::string ErrorText(int code);

// Changes in the child of a fork(), once any File has been opened.
extern std::atomic<uint32_t> fork_count;

// A file lock belongs to the process: it doesn't keep threads apart, and closing any descriptor of the
// file drops it. So locking and closing happen under this lock. It nests, and is free after a fork().
class ProcessLock {
 public:
  ProcessLock();
  ~ProcessLock();
  ProcessLock(const ProcessLock&) = delete;
  ProcessLock& operator=(const ProcessLock&) = delete;

 private:
  int cancel_state_ = 0;
};

// A regular file. All methods throw SystemError.
class File {
 public:
  File() = default;
  // `flags` are those of open(); `name` is what messages call the file.
  File(const std::string& path, int flags, std::string name);
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  const std::string& name() const { return name_; }
  int descriptor() const { return descriptor_; }
  mode_t permissions() const { return permissions_; }
  uint64_t Size() const;

  bool IsOpen() const;  // False if the program has closed the descriptor, or put another file there.
  bool IsAt(const std::string& path) const;
  void Reopen(const std::string& path);  // Leaves the old descriptor to the program.

  size_t ReadAt(uint64_t offset, void* target, size_t size) const;  // Less than `size` only at the end.
  void WriteAt(uint64_t offset, std::string_view first, std::string_view second = {}) const;

 private:
  int descriptor_ = -1;
  dev_t device_ = 0;
  ino_t inode_ = 0;
  mode_t permissions_ = 0;
  std::string name_;
  std::string read_path_;  // Absolute, of a file that is only read.
};

// Throws SystemError if `mode` is that of a directory, a device, a pipe or a socket.
void RequireRegular(mode_t mode, std::string_view verb, const std::string& name);

// The right to change a trace or to replace it. It is a process's lock, not a descriptor's, because a
// child would inherit the latter and keep it when its parent is killed.
class FileLock {
 public:
  explicit FileLock(const File& file);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

 private:
  ProcessLock process_lock_;
  int descriptor_;
};

// Bytes of a file, shared with it. The child of a fork() does not have them.
class Mapping {
 public:
  Mapping() = default;
  Mapping(const File& file, uint64_t offset, size_t size);
  Mapping(Mapping&& other) noexcept { *this = std::move(other); }
  Mapping& operator=(Mapping&& other) noexcept;
  ~Mapping();

  char* data() const { return pages_ + skipped_; }
  size_t size() const { return length_ - skipped_; }

 private:
  char* pages_ = nullptr;
  size_t length_ = 0;
  size_t skipped_ = 0;
};

}  // namespace cltape::trace
