// The secret that goes into the hashes of a trace without data. Whoever lacks it can't test a guess against them.
//
// A user has one key, in $CLTAPE_KEY_FILE, or else in cltape/key under $XDG_CONFIG_HOME or ~/.config.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "cltape/digest.h"
#include "cltape/trace_reader.h"

namespace cltape {

class HashKey {
 public:
  // The user's key, which is made if there is none. If the home folder can't take it, this warns and gives one that
  // lasts as long as the process. Throws FileError.
  static HashKey ForRecording();

  // For a launcher: has the programs that it starts all use one key, whatever home folders they have. If the user's
  // can't be made, it is one in `scratch`. Throws FileError.
  static void ShareWithPrograms(const std::filesystem::path& scratch);

  // The key with which one of the traces must be hashed to compare it with the other; none if they need none. Throws
  // FileError if their keys differ, or if the one that is needed isn't the user's.
  static std::optional<HashKey> ForComparing(const TraceReader& first, const TraceReader& second);

  Digest Hash(std::string_view bytes) const;  // SipHash-2-4, with 128 bits.
  std::string id() const;                     // For TraceHeader::key_id.

 private:
  explicit HashKey(const Digest& secret) : secret_(secret) {}
  static HashKey Read(const std::string& path);

  Digest secret_;
};

}  // namespace cltape
