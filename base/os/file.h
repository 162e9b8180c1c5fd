// Files, locks and mappings that behave inside a program which forks and closes descriptors as it likes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cltape/error.h"

namespace cltape {

// "cannot write t.cltape: No space left on device". `cause` stands in for the text of `code`.
class SystemError : public FileError {
 public:
  SystemError(std::string_view verb, const std::string& name, int code, std::string_view cause = {});
  int code() const { return code_; }

 private:
  int code_;
};

std::string ErrorText(int code);

enum class FileAccess : uint8_t {
  kRead,
  kWrite,          // And read, as with the next two.
  kWriteOrCreate,  // Keeps what the file has.
  kCreateNew,      // Fails if there is a file of that name.
};

// Why this process may not read, or read and write, what is at `path`: an errno, or 0 if it may.
int AccessError(const std::string& path, FileAccess access);

// Throws SystemError if `path` leads to a directory, a device, a pipe or a socket.
void RequireRegular(const std::string& path, std::string_view verb, const std::string& name);

// In one piece, whoever else appends. Makes the file if there is none. False if it fails.
bool AppendToFile(const std::string& path, std::string_view bytes);

// With `*`, `?` and `[...]`, as in a shell.
bool MatchesGlob(const std::string& pattern, const std::string& name);

// Differs from call to call and from process to process. For naming files and runs.
uint64_t UniqueNumber();

// With bytes that nobody can predict; at most 256. Throws SystemError.
void FillWithEntropy(void* target, size_t size);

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
  // `name` is what messages call the file.
  File(const std::string& path, FileAccess access, std::string name);
  static File InMemory(const std::string& name);  // Empty, and in no folder.
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  const std::string& name() const { return name_; }
  int descriptor() const { return descriptor_; }  // For base/os itself.
  // A path under which this process can open the file again, even if it has lost its name or never had one.
  std::string OwnPath() const;
  uint64_t Size() const;

  bool IsOpen() const;  // False if the program has closed the descriptor, or put another file there.
  bool IsAt(const std::string& path) const;
  void Reopen(const std::string& path);  // Leaves the old descriptor to the program.

  size_t ReadAt(uint64_t offset, void* target, size_t size) const;  // Less than `size` only at the end.
  std::string ReadAll() const;
  void WriteAt(uint64_t offset, std::string_view first, std::string_view second = {}) const;
  void CopyContents(const File& from) const;

  // These do what they can, and don't throw.
  void Truncate(uint64_t size) const;
  void DiscardStart(uint64_t size) const;  // Gives back the room, and leaves the rest at its offset.

  // A mark that other processes can see. It lasts until this File and its mappings are gone, and is no FileLock.
  void MarkInUse() const;
  bool IsMarkedInUse() const;  // Through another File. Also true where the file system can't tell.

 private:
  friend class DraftFile;
  friend class FileLock;
  friend class FileMapping;
  void Open(const std::string& path, int flags, uint32_t permissions, std::string_view verb);
  void Adopt(int descriptor, std::string_view verb);
  File OpenAgain(const std::string& path, FileAccess access) const;

  int descriptor_ = -1;
  uint64_t device_ = 0;
  uint64_t inode_ = 0;
  std::string name_;
  std::string read_path_;  // Absolute, of a file that is only read.
};

// The right to change a trace or to replace it. It is a process's lock, not a descriptor's, because a
// child would inherit the latter and keep it when its parent is killed.
class FileLock {
 public:
  explicit FileLock(const File& file);
  ~FileLock();

 private:
  ProcessLock process_lock_;
  int descriptor_;
};

// Bytes of a file, shared with it. The child of a fork() has them only if `for_children` is set.
class FileMapping {
 public:
  FileMapping() = default;
  FileMapping(const File& file, uint64_t offset, size_t size, bool for_children = false);
  FileMapping(FileMapping&& other) noexcept { *this = std::move(other); }
  FileMapping& operator=(FileMapping&& other) noexcept;
  ~FileMapping();

  char* data() const { return pages_ + skipped_; }
  size_t size() const { return length_ - skipped_; }

 private:
  char* pages_ = nullptr;
  size_t length_ = 0;
  size_t skipped_ = 0;
};

}  // namespace cltape
