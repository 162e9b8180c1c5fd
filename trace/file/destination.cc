#include "trace/file/destination.h"

#include <cerrno>
#include <filesystem>

#include "base/bytes/raw.h"
#include "base/text/text.h"
#include "trace/format/layout.h"
#include "trace/write/trace_writer.h"

namespace cltape {
namespace trace {

namespace fs = std::filesystem;

Destination::Destination(const std::string& given) : name(given) {
  if (given.empty()) throw FileError("cannot write a trace: its file name is empty");
  if (given == "-") throw FileError("a trace can't go to standard output; name a file");
  RequireRegular(given, "write", name);
  path = FollowLinks(given);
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
  if (stand_in_ && lock_ && file_.IsAt(path) && fs::file_size(path, ignored) == 0) fs::remove(path, ignored);
}

File Claim::TakeFile() {
  lock_.reset();
  return std::move(file_);
}

bool IsTrace(const File& file) {
  const Identity identity = Identify(file);
  return identity.kind != Identity::Kind::kEmpty && !identity.foreign;
}

void RequireReplaceable(const File& file) {
  if (!Identify(file).foreign) return;
  throw FileError(Format("{} is not a cltape trace, so none is written in its place; choose another name, or remove it",
                         file.name()));
}

Replacement::Replacement(const Claim& claim) : DraftFile(claim.destination().path, claim.destination().name) {
  RequireReplaceable(claim.file());
  Stage();
}

}  // namespace trace

uint64_t NewRunId() { return UniqueNumber() | 1; }

void CheckWritable(const std::string& path) {
  const trace::Destination destination(path);
  const int error = AccessError(destination.path, FileAccess::kWrite);
  if (error != 0 && error != ENOENT) throw SystemError("write", path, error);
  if (error == 0) trace::RequireReplaceable(File(destination.path, FileAccess::kRead, path));
  // Permissions don't tell all: /proc takes no files, even from root.
  const DraftFile probe(destination.path, path);
  probe.file().WriteAt(0, BytesOf(trace::FileHeader{}));
  try {
    const FileLock lock(probe.file());
    const FileMapping mapping(probe.file(), 0, sizeof(trace::FileHeader));
  } catch (const SystemError& lack) {
    throw FileError(
        Format("{}. A trace needs a file system with byte locks and shared mappings: write it to a local "
               "folder, such as /tmp, and copy it from there",
               lack.what()));
  }
}

}  // namespace cltape
