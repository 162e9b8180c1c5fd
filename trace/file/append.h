// Adding blocks to a trace, so that a reader sees all of them or none.
#pragma once

#include "base/os/file.h"
#include "trace/format/layout.h"

namespace cltape::trace {

// The file must be locked, or known to nobody else. All methods throw FileError.
class Append {
 public:
  explicit Append(const File& file);
  Append(const File& empty, const FileHeader& header);  // Begins a trace.
  ~Append();                                            // Gives back the room of what was not committed.
  Append(const Append&) = delete;
  Append& operator=(const Append&) = delete;

  const FileHeader& header() const { return header_; }

  uint64_t Add(const Block& block);      // Returns the offset of the payload.
  void AddAll(std::string_view blocks);  // Each with its header before it.
  uint32_t AddProcess(std::string_view payload);
  void Commit();

 private:
  const File& file_;
  FileHeader header_;
  uint64_t committed_;
  bool pending_ = false;
};

// Notes that a write has failed. It needs neither the lock nor any room on the disk. Throws SystemError.
void WriteFailure(const File& file, int error);

// Shows that a writer is alive, until this is destroyed or the process ends or calls exec().
//
// It is a mark of File::MarkInUse() that only a mapping keeps: the program can't close it, and a
// child doesn't inherit it. Making one drops the process's FileLock, so do that last.
class Presence {
 public:
  Presence() = default;
  Presence(const std::string& path, const std::string& name);

  // WriteFailure() for a writer that has lost its descriptor.
  void StoreFailure(int error) const;

 private:
  FileMapping header_;
};

}  // namespace cltape::trace
