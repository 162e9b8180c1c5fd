#include "recorder/data/content.h"

#include "cltape/error.h"

namespace cltape {

bool Content::SamePiece(const Content& other, size_t index) const {
  return data.size <= kInlineLimit ? data == other.data : data.chunks[index] == other.data.chunks[index];
}

std::string Content::Piece(size_t index) const {
  std::string piece = data.size <= kInlineLimit ? data.bytes : chunks->Read(data.chunks[index]);
  if (piece.size() != PieceRange(index).size)
    throw IncompleteTraceError("the trace is damaged: a chunk has the wrong size");
  return piece;
}

std::string Content::Read(Range range) const {
  std::string bytes;
  for (size_t index = range.offset / kChunkSize; index < pieces() && index * kChunkSize < range.end(); ++index) {
    const Range part = Intersection(range, PieceRange(index));
    bytes.append(Piece(index), part.offset - index * kChunkSize, part.size);
  }
  return bytes;
}

}  // namespace cltape
