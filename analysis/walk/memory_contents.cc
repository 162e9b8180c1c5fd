#include "analysis/walk/memory_contents.h"

#include <algorithm>
#include <sstream>

#include "analysis/walk/contents_tracker.h"
#include "analysis/walk/record_walk.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {
namespace contents {
namespace {

// Applies all calls, since a later read can show what the object held at the moment.
class Search {
 public:
  Search(const TraceReader& trace, size_t process, ObjectName name, Moment moment)
      : tracker_(trace, process), name_(name), moment_(moment) {
    ForEachCall(trace, process, [&](const TracedCall& call) { Apply(call); });
    if (moment.call == 0) Take({});
    if (!taken_) throw Error(Format("{} has no call {}", trace.path(), moment.call));
  }

  const Memory& memory() const { return *As<Memory>(object_); }
  const std::vector<Piece>& pieces() const { return pieces_; }

 private:
  void Apply(const TracedCall& call) {
    Step step = model_.Begin(call);
    const bool has_effect = call.succeeded() || !call.returned;
    if (!object_) object_ = step.Find(name_);
    if (has_effect) tracker_.Observe(call, step);
    if (call.number == moment_.call && moment_.before) Take(step);
    if (call.returned) model_.End(call, step);
    if (!object_) object_ = model_.objects().Find(name_);
    if (has_effect) tracker_.Run(call, step);
    if (call.number == moment_.call && !moment_.before) Take(step);
    if (has_effect) tracker_.HandToHost(call);
    if (std::ranges::count(step.destroyed, object_) != 0) released_by_ = call.number;
    Model::Learn(call, step);
  }

  void Take(const Step& step) {
    const std::string name = ToString(name_);
    if (!object_ && moment_.call == 0) throw Error(Format("the trace has no {}", name));
    if (!object_)
      throw Error(Format("there is no {} {} call {}", name, moment_.before ? "before" : "at", moment_.call));
    if (released_by_ != 0 && moment_.call != 0) throw Error(Format("{} was released by call {}", name, released_by_));
    pieces_ = Load(WholeOf(object_));
    taken_ = true;
    if (!IsFineGrained(*As<Memory>(object_)) || step.Find(name_) || std::ranges::count(step.created, object_) != 0)
      return;
    const Origin unseen{.reason = "the host can change fine-grained SVM with no call; choose a command that uses it"};
    pieces_ = {{std::make_shared<Origin>(unseen), 0, memory().packed().size()}};
  }

  Model model_;
  Tracker tracker_;
  ObjectName name_;
  Moment moment_;
  ObjectPtr object_;
  uint64_t released_by_ = 0;
  bool taken_ = false;
  std::vector<Piece> pieces_;
};

// Reads a piece's data a chunk at a time. Neighbouring pieces are often in the same chunk.
class PieceWriter {
 public:
  PieceWriter(const TraceReader& trace, std::ostream& out) : trace_(trace), out_(out) {}

  void Write(const Piece& piece) {
    const Origin& origin = *piece.origin;
    if (origin.data.size == 0) return Repeat(origin.pattern.empty() ? std::string(1, '\0') : origin.pattern, piece);
    if (origin.data.chunks.empty()) return Put(std::string_view(origin.data.bytes).substr(piece.offset, piece.size));
    for (uint64_t at = piece.offset; at < piece.offset + piece.size && out_.good();) {
      const Digest& digest = origin.data.chunks.at(at / kChunkSize);
      if (chunk_.empty() || digest != digest_) chunk_ = trace_.ReadChunk(digest_ = digest);
      const auto part = std::string_view(chunk_).substr(at % kChunkSize, piece.offset + piece.size - at);
      Put(part);
      at += part.size();
    }
  }

 private:
  void Put(std::string_view bytes) { out_.write(bytes.data(), static_cast<std::streamsize>(bytes.size())); }

  void Repeat(const std::string& pattern, const Piece& piece) {
    std::string block = pattern;
    std::ranges::rotate(block, block.begin() + static_cast<ptrdiff_t>(piece.offset % pattern.size()));
    while (block.size() < std::min<uint64_t>(piece.size, kChunkSize)) block += block;
    for (uint64_t at = 0; at < piece.size && out_.good(); at += block.size()) {
      Put(std::string_view(block).substr(0, piece.size - at));
    }
  }

  const TraceReader& trace_;
  std::ostream& out_;
  Digest digest_;
  std::string chunk_;
};

}  // namespace
}  // namespace contents

MemoryContents::MemoryContents(const TraceReader& trace, size_t process, ObjectName object, Moment moment)
    : trace_(trace) {
  using contents::Origin;
  using contents::Piece;
  if (!IsMemory(object.kind) || object.kind == ObjectKind::kPipe) {
    throw Error(Format("{} is not a buffer, an image or SVM", ToString(object)));
  }
  if (trace.header().no_data) {
    throw Error(Format("{} was recorded with --no-data, and holds only the hashes of its data", trace.path()));
  }
  const contents::Search search(trace, process, object, moment);
  image_ = search.memory().image;
  const auto unseen = std::make_shared<Origin>(Origin{.reason = "no call in the trace shows them"});
  const auto add = [&](const Piece& piece) {
    const std::string& reason = pieces_.emplace_back(piece).origin->reason;
    if (!gaps_.empty() && gaps_.back().range.end() == size_ && gaps_.back().reason == reason) {
      gaps_.back().range.size += piece.size;
    } else if (!reason.empty()) {
      gaps_.push_back({{size_, piece.size}, reason});
    }
    ends_.push_back(size_ += piece.size);
  };
  for (const Piece& piece : search.pieces()) {
    const std::shared_ptr<Origin>& origin = piece.origin ? piece.origin : unseen;
    uint64_t offset = piece.offset;
    for (const Piece& part : origin->shown.Get({piece.offset, piece.size})) {
      add(part.origin ? part : Piece{origin, offset, part.size});
      offset += part.size;
    }
  }
  if (size_ == 0) throw Error(Format("the trace does not show the size of {}", ToString(object)));
}

MemoryContents::~MemoryContents() = default;

std::vector<contents::Piece> MemoryContents::PiecesIn(Range range) const {
  std::vector<contents::Piece> found;
  for (size_t i = std::ranges::upper_bound(ends_, range.offset) - ends_.begin(); i < pieces_.size(); ++i) {
    const Range whole = {ends_[i] - pieces_[i].size, pieces_[i].size};
    if (whole.offset >= range.end()) break;
    const Range part = Intersection(whole, range);
    found.push_back({pieces_[i].origin, pieces_[i].offset + (part.offset - whole.offset), part.size});
  }
  return found;
}

void MemoryContents::Narrow(Range range) {
  pieces_ = PiecesIn(range);
  ends_.clear();
  size_ = 0;
  for (const contents::Piece& piece : pieces_) ends_.push_back(size_ += piece.size);
  for (Gap& gap : gaps_) {
    gap.range = Intersection(gap.range, range);
    gap.range.offset -= range.offset;
  }
  std::erase_if(gaps_, [](const Gap& gap) { return gap.range.empty(); });
}

std::string MemoryContents::Read(Range range) const {
  std::ostringstream bytes;
  bytes.exceptions(std::ios::badbit);
  contents::PieceWriter writer(trace_, bytes);
  for (const contents::Piece& piece : PiecesIn(range)) writer.Write(piece);
  return std::move(bytes).str();
}

void MemoryContents::Write(std::ostream& out) const {
  contents::PieceWriter writer(trace_, out);
  for (const contents::Piece& piece : pieces_) writer.Write(piece);
}

}  // namespace cltape
