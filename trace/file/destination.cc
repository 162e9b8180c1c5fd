#include "trace/file/destination.h"

#include <cerrno>
#include <filesystem>

#include "base/bytes/raw.h"
#include "base/text/text.h"
#include "trace/format/layout.h"
#include "trace/write/trace_writer.h"

namespace cltape {
namespace trace {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;  // Linux's own limit.

std::string NewPathBeside(const Destination& destination) {
  return fs::path(destination.path).replace_filename(Format(".cltape-{:016x}", UniqueNumber()));
}

void Remove(const std::string& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
}

}  // namespace

Destination::Destination(const std::string& given) : name(given) {
  if (given.empty()) throw FileError("cannot write a trace: its file name is empty");
  RequireRegular(given, "write", name);
  std::error_code error;
  path = fs::absolute(given, error);
  if (error) throw SystemError("write", name, error.value());
  // canonical() would refuse a link to a file that does not exist yet.
  for (int links = 0;; ++links) {
    const fs::path target = fs::read_symlink(path, error);
    if (error) return;
    if (links == kMaxLinks) throw SystemError("write", name, ELOOP);
    path = fs::path(path).parent_path() / target;
  }
}

Claim::Claim(const Destination& destination, IfMissing if_missing) : destination_(destination) {
  const bool create = if_missing == IfMissing::kCreate;
  do {
    lock_.reset();
    std::error_code ignored;
    stand_in_ = create && !fs::exists(destination.path, ignored);
    file_ = File(destination.path, create ? FileAccess::kWriteOrCreate : FileAccess::kWrite, destination.name);
    lock_.emplace(file_);
  } while (!file_.IsAt(destination.path));  // It was replaced while this process waited.
}

Claim::~Claim() {
  const std::string& path = destination_.path;
  std::error_code ignored;
  if (stand_in_ && lock_ && file_.IsAt(path) && fs::file_size(path, ignored) == 0) Remove(path);
}

File Claim::TakeFile() {
  lock_.reset();
  return std::move(file_);
}

Replacement::Replacement(const Claim& claim)
    : destination_(claim.destination()),
      path_(NewPathBeside(destination_)),
      file_(path_, FileAccess::kCreateNew, destination_.name) {
  file_.CopyPermissions(claim.file());
}

Replacement::~Replacement() {
  if (!path_.empty()) Remove(path_);
}

File Replacement::Install() {
  std::error_code error;
  fs::rename(path_, destination_.path, error);
  if (error) throw SystemError("replace", destination_.name, error.value());
  path_.clear();
  return std::move(file_);
}

}  // namespace trace

uint64_t NewRunId() { return UniqueNumber() | 1; }

void CheckWritable(const std::string& path) {
  const trace::Destination destination(path);
  const int error = AccessError(destination.path, FileAccess::kWrite);
  if (error != 0 && error != ENOENT) throw SystemError("write", path, error);
  // Permissions don't tell all: /proc takes no files, even from root.
  const std::string probe = trace::NewPathBeside(destination);
  const File file(probe, FileAccess::kCreateNew, path);
  trace::Remove(probe);
  file.WriteAt(0, BytesOf(trace::FileHeader{}));
}

}  // namespace cltape
