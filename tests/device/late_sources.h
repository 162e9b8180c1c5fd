// Writes whose source gets its bytes only after the call. Some drivers take a small source early all the same.
#pragma once

#include <string>
#include <vector>

#include "recorder/host.h"

namespace cltape::test {

struct LateSource {
  enum class Target : uint8_t { kNewBuffer, kFromHost, kFromHostAndUsed, kOneRow, kRows, kImage, kSvm };
  enum class Source : uint8_t { kHeap, kMapped, kHostPtr, kUnusedHostPtr, kPartOfAHostPtr };

  // Whether the target got the source's last bytes.
  bool Arrives(Host& host) const;

  std::string question;
  size_t size = 4096;
  Target target = Target::kNewBuffer;
  Source source = Source::kHeap;
  bool blocking = false;
  bool gated = false;  // The host fills the source while a user event holds the write back. Otherwise a read does.
  bool waits = false;  // For that read, before the write.
};

std::vector<LateSource> LateSources();

}  // namespace cltape::test
