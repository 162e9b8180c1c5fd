// Where a trace is written, and how one file takes the place of another there.
#pragma once

#include <optional>
#include <string>

#include "base/os/draft_file.h"
#include "base/os/file.h"

namespace cltape::trace {

struct Destination {
  // Throws SystemError.
  explicit Destination(const std::string& given);

  std::string name;  // As the user gave it.
  std::string path;  // Absolute, since programs change directory; not a symbolic link, since rename() replaces those.
};

// The file at a destination, locked. No other cltape changes or replaces it while this lasts.
class Claim {
 public:
  enum class IfMissing : uint8_t {
    kThrow,
    kCreate,  // An empty file stands in, to have something to lock. It goes with the claim, unless replaced.
  };

  Claim(const Destination& destination, IfMissing if_missing);
  ~Claim();

  const Destination& destination() const { return destination_; }
  const File& file() const { return file_; }

  File TakeFile();  // Ends the claim.

 private:
  const Destination destination_;
  File file_;
  std::optional<FileLock> lock_;
  bool stand_in_ = false;
};

// Also one that is damaged or of a later format, or the pointer that Git LFS leaves in its place.
bool IsTrace(const File& file);

// Throws FileError unless the file is a trace or empty.
void RequireReplaceable(const File& file);

// The file for a live trace, which takes the place of a claimed one that is replaceable. It has a name from the start,
// since staging may copy a draft, and the writer's mappings must stay those of the trace.
class Replacement : public DraftFile {
 public:
  explicit Replacement(const Claim& claim);

  const std::string& path() { return Stage(); }
};

}  // namespace cltape::trace
