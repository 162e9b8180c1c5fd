#include "analysis/reports/output_file.h"

#include <cerrno>
#include <fstream>
#include <iostream>
#include <vector>

#include "base/os/signals.h"
#include "base/text/text.h"
#include "language/local_headers.h"
#include "trace/file/destination.h"

namespace cltape {
namespace {

// A failed write throws SystemError through the stream, so a full disk ends the export at once.
class FileBuffer final : public std::streambuf {
 public:
  explicit FileBuffer(const File& file) : file_(file) { setp(bytes_.data(), bytes_.data() + bytes_.size()); }

 private:
  int sync() override {
    const std::string_view held(pbase(), pptr());
    file_.WriteAt(offset_, held);
    offset_ += held.size();
    setp(pbase(), epptr());
    return 0;
  }

  int_type overflow(int_type next) override {
    sync();
    return next == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(next));
  }

  const File& file_;
  uint64_t offset_ = 0;
  std::vector<char> bytes_ = std::vector<char>(size_t{64} << 10);
};

void WriteDraft(const DraftFile& draft, const WriteToStream& write) {
  FileBuffer buffer(draft.file());
  std::ostream out(&buffer);
  out.exceptions(std::ios::badbit);
  write(out);
  buffer.pubsync();
}

void WriteDirectly(std::ostream& out, const std::string& name, const WriteToStream& write) {
  if (out) write(out);
  if (!out.flush()) throw SystemError("write", name, errno != 0 ? errno : EIO);
}

void RequireOfKind(const OutputFile& output) {
  const File file(output.path, FileAccess::kWrite, output.path);
  std::string start(4096, '\0');
  start.resize(file.ReadAt(0, start.data(), start.size()));
  const bool is_trace = trace::IsTrace(file);
  if (start.empty() || (!is_trace && output.is_of_kind(start, file.Size()))) return;
  throw FileError(Format("cannot write {}: it would replace {}; choose another name, or remove it", output.path,
                         is_trace ? "a trace" : "a file that is not " + output.kind));
}

std::filesystem::file_status StatusOfEntry(const std::filesystem::path& path) {
  std::error_code missing;
  return std::filesystem::symlink_status(path, missing);
}

[[noreturn]] void RefuseToReplace(const std::filesystem::path& path) {
  if (is_symlink(StatusOfEntry(path))) throw FileError(Format("cannot write {}: it is a symbolic link", path.string()));
  throw FileError(
      Format("{} is not from an earlier export, and would be replaced; choose another folder", path.string()));
}

}  // namespace

void WriteOutput(const OutputFile& output, const WriteToStream& write) {
  const std::string& path = output.path;
  if (path == "-") return WriteDirectly(std::cout, "to standard output", write);
  std::error_code missing;
  const std::filesystem::file_status status = std::filesystem::status(path, missing);
  if (is_block_file(status)) throw FileError(Format("cannot write {}: it is a disk", path));
  if (exists(status) && !is_regular_file(status)) {
    std::ofstream device(path, std::ios::binary);
    return WriteDirectly(device, path, write);
  }
  if (exists(status)) RequireOfKind(output);
  DraftFile draft(FollowLinks(path), path, output.readers);
  WriteDraft(draft, write);
  const DeferredStop uninterrupted;
  draft.Install();
}

void WriteOutput(const OutputFile& output, std::string_view bytes) {
  WriteOutput(output, [&](std::ostream& out) { out << bytes; });
}

OutputFolder::OutputFolder(const std::string& path, const Readers& readers)
    : path_(path), existing_(path), readers_(readers) {
  while (!existing_.empty() && !exists(StatusOfEntry(existing_))) existing_ = existing_.parent_path();
  if (std::error_code missing; !is_directory(existing_ / ".", missing)) throw SystemError("write", path, ENOTDIR);
}

void OutputFolder::Write(const std::string& name, const WriteToStream& write) {
  constexpr uint64_t kOtherFiles = 32;
  if (!StaysInFolder(name)) throw FileError(Format("{} is not the name of a file in {}", Quote(name), path_.string()));
  drafts_.erase(name);
  DraftFile& draft = drafts_.try_emplace(name, path_ / name, path_ / name, readers_, existing_ / ".").first->second;
  WriteDraft(draft, write);
  if (drafts_.size() + kOtherFiles > open_files_) draft.StageAndClose();
}

void OutputFolder::Write(const std::string& name, std::string_view bytes) {
  Write(name, [&](std::ostream& out) { out << bytes; });
}

std::set<std::string> OutputFolder::names() const {
  std::set<std::string> names;
  for (const auto& [name, draft] : drafts_) names.insert(name);
  return names;
}

// A link could lead out of the folder, and a trace is no part of an export, whatever a list says.
bool OutputFolder::IsOwnFile(const std::string& name) const {
  if (!StaysInFolder(name) || !is_regular_file(StatusOfEntry(path_ / name))) return false;
  for (auto above = std::filesystem::path(name).parent_path(); !above.empty(); above = above.parent_path()) {
    if (!is_directory(StatusOfEntry(path_ / above))) return false;
  }
  return !trace::IsTrace(File(path_ / name, FileAccess::kRead, path_ / name));
}

void OutputFolder::Commit(const std::set<std::string>& earlier) {
  std::set<std::filesystem::path> folders;  // Each comes before those that it holds.
  for (auto above = path_; above != existing_; above = above.parent_path()) folders.insert(above);
  for (const auto& [name, draft] : drafts_) {
    for (auto above = std::filesystem::path(name).parent_path(); !above.empty(); above = above.parent_path()) {
      const std::filesystem::file_status status = StatusOfEntry(path_ / above);
      if (exists(status) && !is_directory(status)) RefuseToReplace(path_ / above);
      folders.insert(path_ / above);
    }
    if (exists(StatusOfEntry(path_ / name)) && !(earlier.contains(name) && IsOwnFile(name)))
      RefuseToReplace(path_ / name);
  }

  // All that needs room on the disk comes before the first file is replaced.
  const DeferredStop uninterrupted;
  std::vector<std::filesystem::path> made;
  std::error_code ignored;
  try {
    for (auto& [name, draft] : drafts_) draft.StageAndClose();
    for (const std::filesystem::path& folder : folders) {
      if (MakeFolder(folder, readers_)) made.push_back(folder);
    }
    for (auto& [name, draft] : drafts_) draft.Install();
  } catch (const FileError&) {
    drafts_.clear();
    for (; !made.empty(); made.pop_back()) std::filesystem::remove(made.back(), ignored);  // Only if it is empty.
    throw;
  }
  for (const std::string& name : earlier) {
    if (!drafts_.contains(name) && IsOwnFile(name)) std::filesystem::remove(path_ / name, ignored);
  }
}

}  // namespace cltape
