#include "trace/write/pending_trace.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/text/text.h"
#include "cltape/trace_reader.h"
#include "trace/format/layout.h"
#include "trace/write/trace_writer.h"

namespace cltape {
namespace {

// How far the run of a trace got.
enum class Reach : uint8_t { kCutShort, kFailedWhole, kSucceeded };

Reach ReachOf(const std::string& path) try {
  const TraceReader trace(path);
  if (trace.integrity().state != Integrity::State::kComplete) return Reach::kCutShort;
  return trace.ending().value_or(Ending{}).status != 0 ? Reach::kFailedWhole : Reach::kSucceeded;
} catch (const FileError&) {
  return Reach::kCutShort;
}

bool HasNoBytes(const std::string& path) {
  std::error_code missing;
  return std::filesystem::file_size(path, missing) == 0 || missing;
}

bool IsWorthKeeping(const trace::Destination& place) {
  if (HasNoBytes(place.path)) return false;
  const trace::Identity identity = trace::Identify(File(place.path, FileAccess::kRead, place.name));
  return identity.kind != trace::Identity::Kind::kTrace || identity.header.processes != 0;
}

// Makes an empty t.WORD.cltape, or t.WORD-2.cltape and so on. It is beside the file itself, and not beside a link to
// it, so that a rename can move the one to the other.
trace::Destination ReserveBeside(const trace::Destination& place, std::string_view word, const Readers& limit) {
  constexpr size_t kLongestStem = 200;  // File systems take 255 bytes.
  std::error_code ignored;
  std::filesystem::path path = std::filesystem::is_symlink(place.name, ignored) ? place.path : place.name;
  const std::string stem =
      (path.extension() == ".cltape" ? path.stem() : path.filename()).string().substr(0, kLongestStem);
  DraftFile like_earlier(place.path, place.name, limit);
  for (uint64_t number = 1;; ++number) {
    path.replace_filename(Format("{}.{}{}.cltape", stem, word, number == 1 ? "" : Format("-{}", number)));
    const std::string absolute = std::filesystem::path(place.path).replace_filename(path.filename());
    if (std::filesystem::exists(std::filesystem::symlink_status(absolute, ignored))) continue;
    if (!like_earlier.InstallIfMissing(absolute)) continue;
    trace::Destination reserved = place;
    reserved.name = path;
    reserved.path = absolute;
    return reserved;
  }
}

// Under the lock, so that no other cltape is about to put a compacted copy in the place of either.
void MoveTrace(const trace::Destination& from, const trace::Destination& to) {
  const trace::Claim claim(to, trace::Claim::IfMissing::kCreate);
  if (trace::Identify(claim.file()).foreign) {
    throw FileError(Format("{} has become a file that is no trace, so the trace stays in {}", to.name, from.name));
  }
  std::error_code error;
  std::filesystem::rename(from.path, to.path, error);
  if (error) throw SystemError("move", Format("{} to {}", from.name, to.name), error.value());
}

}  // namespace

PendingTrace::PendingTrace(const std::string& path, const std::optional<Readers>& limit) : asked_(path) {
  CheckWritable(path);
  if (IsWorthKeeping(asked_)) {
    own_ = ReserveBeside(asked_, "failed", limit.value_or(Readers{}));
  } else if (limit) {
    DraftFile(asked_.path, path, *limit).Install();  // The trace inherits its permissions.
  }
  reserved_ = has_earlier() || limit;
}

PendingTrace::~PendingTrace() {
  if (!reserved_ || forks_ != ForkDepth()) return;
  try {
    const bool pointless = HasNoBytes(own_.path) || TraceReader(own_.path).devices().empty();
    Settle(pointless ? Outcome::kPointless : Outcome::kFailed);
  } catch (const std::exception& error) {
    Warn(error.what());
  }
}

void PendingTrace::Settle(Outcome outcome) {
  if (!std::exchange(reserved_, false)) return;
  if (std::error_code ignored; HasNoBytes(own_.path) || (has_earlier() && outcome == Outcome::kPointless)) {
    std::filesystem::remove(own_.path, ignored);
    return;
  }
  if (!has_earlier()) return;
  const Reach reach = std::min(ReachOf(own_.path), Reach::kFailedWhole);
  if ((outcome == Outcome::kSucceeded && reach != Reach::kCutShort) || HasNoBytes(asked_.path)) {
    return MoveTrace(own_, asked_);
  }
  if (ReachOf(asked_.path) > reach) {
    return Warn(Format("the earlier {} is kept, since this recording failed; its trace is {}", asked_.name, own_.name));
  }
  const trace::Destination aside = ReserveBeside(asked_, "earlier", {});
  MoveTrace(asked_, aside);
  MoveTrace(own_, asked_);
  Warn(Format("this recording failed, as the earlier one did; its trace is {}, and the earlier one is now {}",
              asked_.name, aside.name));
}

}  // namespace cltape
