#include "analysis/rerun/rerun_memory.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <mutex>

#include "base/os/file.h"
#include "base/text/text.h"

namespace cltape::rerun {
namespace {

void KeepForGood(std::unique_ptr<Pages> pages) {
  static std::mutex mutex;
  static auto* const kept = new std::vector<std::unique_ptr<Pages>>;
  const std::lock_guard lock(mutex);
  kept->push_back(std::move(pages));
}

}  // namespace

// The blocks that are left belong to objects that the program never released, or to commands that may still run.
Resources::~Resources() {
  for (auto& [area, extent] : areas_) {
    if (extent.pages) KeepForGood(std::move(extent.pages));
  }
}

void* Resources::Pointer(const Value& value) const {
  if (!value.object) return nullptr;
  if (value.type == Value::Type::kAddress && value.object.kind != ObjectKind::kSvm) {
    const auto buffer = device_addresses_.find(value.object);
    if (buffer == device_addresses_.end())
      throw Error(Format("the trace has a pointer into {}, which has no device address", ToString(value.object)));
    return static_cast<char*>(buffer->second) + value.number;
  }
  const auto found = handles_.find(value.object);
  if (found == handles_.end()) throw Error(Format("the trace uses {}, which no call made", ToString(value.object)));
  const uint64_t offset = value.type == Value::Type::kAddress ? value.number : 0;
  return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(found->second) + offset);
}

uint64_t Resources::SyncPoint(ObjectName buffer, uint64_t recorded) const {
  const auto found = sync_points_.find({buffer, recorded});
  if (found == sync_points_.end())
    throw Error(Format("the trace uses sync point {} of {}, which no call made", recorded, ToString(buffer)));
  return found->second;
}

void Resources::Allocate(const plan::Allocate& block, unsigned char mark) {
  auto pages = std::make_unique<Pages>(block.size, 0);
  char* start = pages->data();
  if (start == nullptr) throw CannotRerun(Format("this machine has no room for {}", ByteSize(block.size)));
  if (block.marked) std::memset(start, mark, block.size);
  areas_[block.area] = {start, Region::Line(0, block.size), std::move(pages)};
}

void Resources::Open(plan::Area area, void* pointer, const Region& region) {
  areas_[area] = {static_cast<char*>(pointer), region, nullptr};
}

const Resources::Extent& Resources::Find(plan::Area area) const {
  const auto found = areas_.find(area);
  if (found == areas_.end()) throw Error("the trace has data for memory that is freed or no longer mapped");
  return found->second;
}

Region Resources::Locate(const plan::Place& place) const {
  const Region& whole = Find(place.area).region;
  const Region& wanted = place.region;
  const bool fits = place.mapped_image
                        ? wanted.width == whole.width && wanted.rows == whole.rows && wanted.slices == whole.slices
                        : whole.span().Contains(wanted.span());
  if (!fits) throw Error("the trace has data that lies outside its memory");
  return place.mapped_image ? whole : wanted;
}

std::string Resources::Read(const Data& data, const std::vector<Relocation>& relocations, Range part) const {
  constexpr uint64_t kPointerSize = sizeof(void*);
  // A pointer can lie across either end.
  const uint64_t begin = part.offset - std::min(part.offset, kPointerSize - 1);
  const auto first = std::ranges::lower_bound(relocations, begin, {}, &Relocation::offset);
  const auto last = std::ranges::lower_bound(relocations, part.end(), {}, &Relocation::offset);
  Range wide = part;
  if (first != last) {
    wide.offset = std::min(part.offset, first->offset);
    wide.size = std::max(part.end(), last[-1].offset + kPointerSize) - wide.offset;
  }
  if (!Range{0, data.size}.Contains(wide)) throw Error("the trace has a pointer that lies outside its data");

  std::string bytes;
  for (uint64_t at = wide.offset; at < wide.end(); at = wide.offset + bytes.size()) {
    const uint64_t start = at - at % kChunkSize;
    const std::string piece = data.chunks.empty() ? data.bytes : trace_.ReadChunk(data.chunks.at(at / kChunkSize));
    if (piece.size() != std::min<uint64_t>(kChunkSize, data.size - start)) {
      throw IncompleteTraceError("the trace is damaged: a chunk has the wrong size");
    }
    bytes.append(piece, at - start, wide.end() - at);
  }
  for (auto relocation = first; relocation != last; ++relocation) {
    char* word = &bytes[relocation->offset - wide.offset];
    uint64_t offset = 0;
    std::memcpy(&offset, word, sizeof offset);
    const void* pointer = Pointer(Value::Address(relocation->target, offset));
    std::memcpy(word, &pointer, sizeof pointer);
  }
  return wide == part ? bytes : bytes.substr(part.offset - wide.offset, part.size);
}

void Resources::Put(const plan::Put& put) const {
  const Region region = Locate(put.place);
  if (!Range{0, region.size()}.Contains({put.to, put.part.size})) throw Error("the trace has more data than memory");
  char* start = Start(put.place.area);
  for (uint64_t done = 0; done < put.part.size; done += kChunkSize) {
    const uint64_t size = std::min<uint64_t>(kChunkSize, put.part.size - done);
    const std::string piece = Read(put.data, put.relocations, {put.part.offset + done, size});
    region.ForEachRun({put.to + done, size}, [&](uint64_t offset, uint64_t packed, uint64_t run) {
      std::memcpy(start + offset, &piece[packed - put.to - done], run);
    });
  }
}

std::string Resources::Read(const plan::Place& place, Range packed) const {
  const Region region = Locate(place);
  if (!Range{0, region.size()}.Contains(packed)) throw Error("the trace has more data than memory");
  const char* start = Start(place.area);
  std::string bytes;
  region.ForEachRun(packed, [&](uint64_t offset, uint64_t, uint64_t run) { bytes.append(start + offset, run); });
  return bytes;
}

std::string Resources::WriteHeaders(const std::vector<plan::Header>& headers) {
  std::error_code error;
  const std::string parent = std::filesystem::temp_directory_path(error);
  // Few drivers take an include path with a space in it.
  const std::filesystem::path& folder =
      headers_.emplace_back(error || parent.find_first_of(" \"") != std::string::npos ? "/tmp" : parent).path();
  for (const plan::Header& header : headers) {
    std::filesystem::create_directories((folder / header.name).parent_path(), error);  // The write reports it.
    if (std::ofstream(folder / header.name, std::ios::binary) << header.text << std::flush) continue;
    const int code = errno;
    throw SystemError("write", Format("the recorded header {} in {}", Quote(header.name), folder.string()), code);
  }
  return folder;
}

}  // namespace cltape::rerun
