#include "cltape/records.h"

#include <array>

namespace cltape {

std::string_view ToString(Purpose purpose) {
  constexpr std::array<std::string_view, 8> kNames = {"data",   "upload", "download", "source",
                                                      "binary", "header", "answer",   "snapshot"};
  return kNames.at(static_cast<size_t>(purpose));
}

}  // namespace cltape
