// Where a trace is written, and how one file takes the place of another there.
#pragma once

#include <optional>
#include <string>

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

// A new file beside a claimed one. It is removed again unless it is installed.
class Replacement {
 public:
  explicit Replacement(const Claim& claim);
  ~Replacement();
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  const std::string& path() const { return path_; }
  const File& file() const { return file_; }

  File Install();

 private:
  const Destination& destination_;
  std::string path_;
  File file_;
};

}  // namespace cltape::trace
