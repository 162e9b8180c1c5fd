#include "cltape/records.h"

#include <array>

namespace cltape {

Data MakeData(std::string_view bytes, const ChunkSink& keep) {
  if (bytes.size() <= kInlineLimit) return {bytes.size(), std::string(bytes)};
  Data data{bytes.size()};
  for (size_t at = 0; at < bytes.size(); at += kChunkSize) {
    const std::string_view piece = bytes.substr(at, kChunkSize);
    keep(data.chunks.emplace_back(Hash(piece)), piece);
  }
  return data;
}

std::string_view ToString(Purpose purpose) {
  constexpr std::array<std::string_view, 13> kNames = {"data",   "upload", "download", "source", "binary",
                                                       "header", "answer", "snapshot", "origin", "printed",
                                                       "native", "seen",   "changed"};
  return kNames.at(static_cast<size_t>(purpose));
}

// Format 1.0 has a mere warning about kernel caches among its limits.
bool IsLimit(const Note& note) {
  return note.kind != Note::Kind::kRemark && !note.text.starts_with("the program loaded a kernel binary");
}

}  // namespace cltape
