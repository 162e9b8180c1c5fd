#include "analysis/text/text_data.h"

#include <algorithm>
#include <utility>

#include "analysis/text/text_values.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape::text {
namespace {

constexpr std::string_view kDataIndent = "    ";
constexpr size_t kBytesPerLine = 32;
constexpr uint64_t kMaxRepeated = uint64_t{1} << 30;

// Editors strip the space at a line's end, and change line breaks, so such a line is quoted.
void WriteTextLine(std::string_view line, std::ostream& out) {
  const std::string_view body = line.substr(0, line.size() - 1);
  if (line.ends_with('\n') && IsPlain(body) && !body.ends_with(' ') && !body.ends_with('\t')) {
    out << kDataIndent << (body.empty() ? "|" : "| ") << line;
  } else {
    out << kDataIndent << Quoted(line) << '\n';
  }
}

// How often `unit` stands at the start of `bytes`.
size_t CountRepeats(std::string_view bytes, std::string_view unit) {
  size_t count = 0;
  while (bytes.substr(count * unit.size()).starts_with(unit)) ++count;
  return count;
}

void WriteElementLines(std::string_view bytes, std::ostream& out) {
  const std::string_view likeliest = LikeliestType(bytes);
  while (!bytes.empty()) {
    std::string_view unit = bytes.substr(0, kBytesPerLine);
    const size_t lines = CountRepeats(bytes, unit);
    const size_t size = lines * unit.size();
    const std::string_view element = unit.substr(0, likeliest == "double" ? sizeof(double) : sizeof(float));
    if (lines > 1 && CountRepeats(unit, element) * element.size() == unit.size()) unit = element;
    std::string_view type = likeliest;
    const std::string elements = SpellElements(type, unit);
    out << kDataIndent << (lines > 1 ? Format("repeat {} ", size / unit.size()) : "") << type << ' ' << elements
        << '\n';
    bytes.remove_prefix(size);
  }
}

}  // namespace

void WriteTextLines(std::string_view text, std::ostream& out) {
  while (!text.empty()) {
    const size_t size = std::min(text.find('\n'), text.size() - 1) + 1;
    WriteTextLine(text.substr(0, size), out);
    text.remove_prefix(size);
  }
}

void WriteData(const TraceReader& trace, const Data& data, bool maybe_text, Data* before, std::ostream& out) {
  const auto write = [&](std::string_view bytes) {
    const bool is_text = maybe_text && bytes.substr(0, bytes.size() - 1).find('\0') == std::string_view::npos;
    is_text ? WriteTextLines(bytes, out) : WriteElementLines(bytes, out);
  };
  write(data.bytes);
  for (size_t i = 0; i < data.chunks.size() && out.good(); ++i) {
    size_t same = 0;
    const size_t whole = before != nullptr ? std::min(data.size, before->size) / kChunkSize : 0;
    while (i + same < whole && data.chunks[i + same] == before->chunks[i + same]) ++same;
    if (same != 0) {
      out << kDataIndent << "as_before " << same << '\n';
      i += same - 1;
    } else if (trace.header().no_data) {
      out << kDataIndent << "hash " << ToString(data.chunks[i]) << ' '
          << std::min<uint64_t>(kChunkSize, data.size - i * kChunkSize) << '\n';
    } else {
      write(trace.ReadChunk(data.chunks[i]));
    }
  }
  if (before != nullptr && !data.chunks.empty()) *before = data;
}

bool DataLines::Read(Line& line) {
  if (line.Take("|")) {
    std::string_view text = line.Rest().substr(line.Rest().starts_with(' ') ? 1 : 0);
    text = text.substr(0, text.find_last_not_of(" \t") + 1);
    RequireText(text);
    Append(text);
    Append("\n");
    return true;
  }
  if (line.Sees("\"")) {
    Append(line.String());
  } else if (line.TakeWord("hash")) {
    ReadHash(line);
  } else if (line.TakeWord("as_before")) {
    ReadAsBefore(line);
  } else {
    const bool repeats = line.TakeWord("repeat");
    const uint64_t count = repeats ? ParseInteger(line.Word("a count")) : 1;
    if (!IsElementType(line.NextWord())) {
      if (repeats) line.Fail("a type such as float or hex");
      return false;
    }
    const std::string_view type = line.Word({});
    const std::string bytes = ReadElements(type, line);
    if (bytes.empty()) line.Fail("an element");
    if (count > kMaxRepeated / bytes.size()) throw Error(Format("a line can hold at most {}", ByteSize(kMaxRepeated)));
    for (uint64_t i = 0; i < count; ++i) Append(bytes);
  }
  line.ExpectEnd();
  return true;
}

void DataLines::Append(std::string_view bytes) {
  if (no_data_) throw Error("a trace with no_data holds hashes, and no contents");
  data_.size += bytes.size();
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, kChunkSize - unstored_.size());
    unstored_ += part;
    bytes.remove_prefix(part.size());
    if (unstored_.size() < kChunkSize) return;
    data_.chunks.push_back(builder_.StoreChunk(unstored_));
    unstored_.clear();
  }
}

void DataLines::ReadHash(Line& line) {
  constexpr size_t kHalf = 16;
  if (!no_data_) throw Error("only a trace with no_data has hashes in place of contents");
  if (line.NextWord().size() != 2 * kHalf) line.Fail("a hash of 32 digits");
  const std::string digits(line.Word({}));
  const uint64_t size = ParseInteger(line.Word("a size"));
  if (size == 0 || size > kChunkSize || data_.size % kChunkSize != 0) {
    throw Error(Format("each hash but the last stands for {} bytes, and the last for 1 to that many", kChunkSize));
  }
  data_.chunks.push_back({ParseInteger("0x" + digits.substr(kHalf)), ParseInteger("0x" + digits.substr(0, kHalf))});
  data_.size += size;
}

void DataLines::ReadAsBefore(Line& line) {
  const uint64_t count = ParseInteger(line.Word("a count of blocks"));
  const uint64_t first = data_.size / kChunkSize;
  const uint64_t whole = before_ != nullptr ? before_->size / kChunkSize : 0;
  if (data_.size % kChunkSize != 0 || first > whole || count > whole - first) {
    throw Error(Format("as_before stands for whole blocks of {}, which earlier data of this shared memory must have",
                       ByteSize(kChunkSize)));
  }
  for (uint64_t i = first; i < first + count; ++i) data_.chunks.push_back(before_->chunks[i]);
  data_.size += count * kChunkSize;
}

Data DataLines::Take() {
  if (data_.size <= kInlineLimit) {
    data_.bytes = unstored_;
  } else if (!unstored_.empty()) {
    data_.chunks.push_back(builder_.StoreChunk(unstored_));
  }
  unstored_.clear();
  if (before_ != nullptr && !data_.chunks.empty()) *before_ = data_;
  return std::exchange(data_, {});
}

}  // namespace cltape::text
