#include "cltape/records.h"

#include <array>

namespace cltape {

void AddPiece(Data& data, std::string_view piece, const ChunkSink& keep) {
  if (data.size <= kInlineLimit) {
    data.bytes = piece;
  } else {
    keep(data.chunks.emplace_back(Hash(piece)), piece);
  }
}

Data MakeData(std::string_view bytes, const ChunkSink& keep) {
  Data data;
  data.size = bytes.size();
  for (size_t at = 0; at < bytes.size(); at += kChunkSize) AddPiece(data, bytes.substr(at, kChunkSize), keep);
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
