// Files that are written in full or not at all, and that replace only their like. All of this throws FileError.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <ostream>
#include <set>
#include <string>
#include <string_view>

#include "base/os/draft_file.h"

namespace cltape {

using WriteToStream = std::function<void(std::ostream&)>;

struct OutputFile {
  std::string path;  // "-" is standard output; that, a pipe and a terminal are written directly.
  Readers readers;
  std::string kind;  // "a PNG picture"

  // Whether a file that is at the path is of that kind, by its first few thousand bytes and its size.
  std::function<bool(std::string_view start, uint64_t size)> is_of_kind;
};

// A file at the path stays as it is unless this returns.
void WriteOutput(const OutputFile& output, const WriteToStream& write);
void WriteOutput(const OutputFile& output, std::string_view bytes);

// Nothing in the folder changes before Commit(), which also makes the folder.
class OutputFolder {
 public:
  OutputFolder(const std::string& path, const Readers& readers);

  // Refuses a name that is not a relative path into the folder.
  void Write(const std::string& name, const WriteToStream& write);
  void Write(const std::string& name, std::string_view bytes);

  std::set<std::string> names() const;

  // `earlier` are the files of an earlier export, which are replaced or removed. It refuses to replace any other.
  void Commit(const std::set<std::string>& earlier);

 private:
  bool IsOwnFile(const std::string& name) const;

  std::filesystem::path path_;
  std::filesystem::path existing_;  // It, or the nearest folder above it that exists.
  Readers readers_;
  uint64_t open_files_ = RaiseLimitOnOpenFiles();
  std::map<std::string, DraftFile> drafts_;
};

}  // namespace cltape
