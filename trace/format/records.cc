#include "cltape/records.h"

#include <array>

#include "base/text/text.h"

namespace cltape {

std::string_view ToString(Purpose purpose) {
  constexpr std::array<std::string_view, 8> kNames = {"data",   "upload", "download", "source",
                                                      "binary", "header", "answer",   "snapshot"};
  return kNames.at(static_cast<size_t>(purpose));
}

std::string ToString(const Digest& digest) { return Format("{:016x}{:016x}", digest.high, digest.low); }

}  // namespace cltape
