// What a buffer, an image or an SVM allocation held at a call, as far as a trace shows it.
//
//   const MemoryContents contents(trace, 0, buffer, {.call = 14, .before = true});
//   if (contents.gaps().empty()) contents.Write(out);
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "cltape/internal/region.h"
#include "cltape/trace_reader.h"

namespace cltape {

namespace contents {
struct Piece;
}

struct Moment {
  uint64_t call = 0;    // 0 for the last that the trace knows of the object.
  bool before = false;  // Otherwise, once the call's command has run.
};

class MemoryContents {
 public:
  // Bytes that the trace doesn't show.
  struct Gap {
    Range range;
    std::string reason;
  };

  // Throws Error if the call or the object does not exist then. `trace` must outlive this.
  MemoryContents(const TraceReader& trace, size_t process, ObjectName object, Moment moment);
  ~MemoryContents();

  uint64_t size() const { return size_; }
  const std::optional<ImageLayout>& image() const { return image_; }
  const std::vector<Gap>& gaps() const { return gaps_; }

  // Keeps only what lies in the range. Offsets then count from its start.
  void Narrow(Range range);

  // An image's rows are packed, and gaps are zeros.
  void Write(std::ostream& out) const;
  std::string Read(Range range) const;

 private:
  std::vector<contents::Piece> PiecesIn(Range range) const;

  const TraceReader& trace_;
  uint64_t size_ = 0;
  std::optional<ImageLayout> image_;
  std::vector<contents::Piece> pieces_;
  std::vector<uint64_t> ends_;  // Of each piece.
  std::vector<Gap> gaps_;
};

}  // namespace cltape
