#include "analysis/walk/contents_tracker.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/text/text.h"
#include "model/layout/pixel_format.h"
#include "recorder/data/capture.h"

namespace cltape::contents {
namespace {

PieceMap& PiecesOf(const Place& place) { return place.memory().root().Part<PieceMap>(); }

PieceMap Uniform(Origin origin, uint64_t size) {
  PieceMap bytes;
  bytes.Put(0, {{std::make_shared<Origin>(std::move(origin)), 0, size}});
  return bytes;
}

void Store(const Place& place, const PieceMap& bytes) {
  place.ForEachRun([&](Range run, uint64_t packed) { PiecesOf(place).Put(run.offset, bytes.Get({packed, run.size})); });
}

void Forget(const Place& place, std::string reason, bool lasting = false) {
  Store(place, Uniform({.reason = std::move(reason), .lasting = lasting}, place.region.size()));
}

// A read also shows what the writes before it left, back to the call of each.
void Show(const Place& place, const PieceMap& bytes, const Ranges& hidden = {}) {
  PieceMap known;
  known.Put(0, Load(place));
  for (const Range range : Subtract({{0, place.region.size()}}, hidden)) {
    uint64_t at = range.offset;
    for (const Piece& piece : known.Get(range)) {
      if (piece.origin && piece.origin->lasting) piece.origin->shown.Put(piece.offset, bytes.Get({at, piece.size}));
      at += piece.size;
    }
    known.Put(range.offset, bytes.Get(range));
  }
  Store(place, known);
}

// Empty unless the pixel is certain: drivers may round a color that the format can't hold exactly.
std::string FillPixel(const ImageLayout& image, const std::string& fill_color) {
  const PixelFormat format(image.format);
  if (!format.convertible() || image.pixel_size != format.size) return {};
  const Color color = format.FillColor(fill_color);
  const Color loaded = format.Load(format.Pixel(color).data());
  for (size_t i = 0; i < color.size(); ++i) {
    Color one = {};
    one.at(i) = 1;
    const bool exact = format.kind == ColorKind::kFloat
                           ? static_cast<float>(loaded.at(i)) == static_cast<float>(color.at(i))
                           : loaded.at(i) == color.at(i);
    if (!exact && format.Pixel(one) != format.Pixel({})) return {};
  }
  return format.Pixel(color);
}

Place PlaceOf(const ObjectAccess& access) { return {access.object, access.region}; }

}  // namespace

std::vector<Piece> Load(const Place& place) {
  std::vector<Piece> pieces;
  place.ForEachRun(
      [&](Range run, uint64_t) { std::ranges::copy(PiecesOf(place).Get(run), std::back_inserter(pieces)); });
  return pieces;
}

Tracker::Tracker(const TraceReader& trace, size_t process)
    : late_(trace, process), doubts_(FindDoubtfulCommands(trace, process)) {}

const Transfer* Tracker::Find(const TracedCall& call, Purpose purpose, uint32_t slot) {
  const Transfer* transfer = FindTransfer(call, purpose, slot);
  return transfer != nullptr ? late_.Stored(call.number, *transfer) : nullptr;
}

PieceMap Tracker::BytesOf(const Transfer& transfer, bool baseline) {
  const Data data = baseline ? transfer.baseline.value_or(Data{}) : transfer.data;
  PieceMap bytes = Uniform({.data = data}, data.size);
  const auto lack = [&](Range range, std::string reason) {
    bytes.Put(range.offset, Uniform({.reason = std::move(reason)}, range.size).Get({0, range.size}));
  };
  for (const Relocation& relocation : baseline ? transfer.baseline_relocations : transfer.relocations) {
    lack({relocation.offset, sizeof(void*)},
         Format("they point into {}, and a trace stores no addresses", ToString(relocation.target)));
  }
  for (const Feed& feed : transfer.feeds) {
    if (transfer.purpose == Purpose::kDownload) {
      lack(feed.range, "they come from a read that another read overwrote on the host");
      continue;
    }
    const Transfer* read = late_.SourceOf(feed);
    if (read != nullptr && !baseline) {
      bytes.Put(feed.range.offset, BytesOf(*read).Get({feed.source_offset, feed.range.size}));
    } else {
      lack(feed.range, Format("they come from the read of call {}, whose bytes the trace lacks", feed.call));
    }
  }
  return bytes;
}

std::vector<std::pair<Place, const Transfer*>> Tracker::Snapshots(const TracedCall& call, const Step& step) {
  std::vector<std::pair<Place, const Transfer*>> found;
  for (const Transfer& transfer : call.transfers) {
    const Transfer* snapshot = transfer.purpose == Purpose::kSnapshot ? late_.Stored(call.number, transfer) : nullptr;
    if (snapshot == nullptr) continue;
    const ObjectPtr& object = step.Find(snapshot->object);
    if (As<Memory>(object) != nullptr && As<Memory>(object)->packed().size() == snapshot->data.size)
      found.emplace_back(WholeOf(object), snapshot);
  }
  return found;
}

void Tracker::Observe(const TracedCall& call, const Step& step) {
  effects_ = EffectsOf(call, step);
  if (call.info().category != Category::kCommand || doubts_.contains(call.number)) return;
  ObserveShared(call, step);
  const Transfer* download = Find(call, Purpose::kDownload, 0);
  const ObjectAccess* source = effects_.source();
  if (download != nullptr && source != nullptr && !effects_.discards) {
    Show(PlaceOf(*source), BytesOf(*download), OverwrittenBytes(*download));
  }
  for (const auto& [place, snapshot] : Snapshots(call, step)) {
    if (snapshot->baseline) Show(place, BytesOf(*snapshot, true));
  }
}

// Only in fine-grained SVM are the host's bytes the device's. A host_ptr or a mapping may be a copy.
void Tracker::ObserveShared(const TracedCall& call, const Step& step) {
  for (const Use& use : step.uses) {
    Memory* memory = As<Memory>(use.object);
    if (memory == nullptr || !IsFineGrained(*memory)) continue;
    Forget(WholeOf(use.object), "the host can change fine-grained SVM with no call, and this call does not show it");
  }
  const std::vector<SharedAccess>& shared = effects_.shared;
  for (uint32_t i = 0; i < shared.size(); ++i) {
    const Transfer* upload = Find(call, Purpose::kUpload, kFirstSharedSlot + i);
    if (upload == nullptr) continue;
    const Place place{shared[i].memory, shared[i].place};
    if (IsFineGrained(place.memory())) {
      Store(place, BytesOf(*upload));
    } else if (upload->baseline && upload->baseline != upload->data) {
      Forget(place,
             Format("the host changed them before call {} with no unmap, which a device may not see", call.number));
    }
  }
}

void Tracker::Run(const TracedCall& call, const Step& step) {
  for (const ObjectPtr& object : step.created) {
    if (As<Memory>(object) != nullptr && !object->parent) Create(call, object);
  }
  if (call.info().category != Category::kCommand) return;
  for (const ObjectAccess& access : effects_.objects) {
    if (effects_.discards) Forget(PlaceOf(access), Format("call {} left them undefined", call.number));
    if (access.writes) Write(call, access);
  }
  if (doubts_.contains(call.number)) return;
  for (const auto& [place, snapshot] : Snapshots(call, step)) Store(place, BytesOf(*snapshot));
}

void Tracker::Create(const TracedCall& call, const ObjectPtr& object) {
  const Transfer* first = Find(call, object->name.kind == ObjectKind::kSvm ? Purpose::kDownload : Purpose::kUpload, 0);
  if (first != nullptr) return Store(WholeOf(object), BytesOf(*first));
  Forget(WholeOf(object),
         Format("nothing has written them since call {} made {}", call.number, ToString(object->name)));
}

void Tracker::Write(const TracedCall& call, const ObjectAccess& access) {
  const Place place = PlaceOf(access);
  const std::string culprit = Format("call {} ({})", call.number, call.info().name);
  if (!call.returned) return Forget(place, culprit + " did not return");
  if (const auto doubt = doubts_.find(call.number); doubt != doubts_.end()) return Forget(place, doubt->second);

  if (const Transfer* upload = effects_.upload ? Find(call, Purpose::kUpload, 0) : nullptr)
    return Store(place, BytesOf(*upload));
  if (const ObjectAccess* source = access.exact && !effects_.upload ? effects_.source() : nullptr) {
    PieceMap bytes;
    bytes.Put(0, Load(PlaceOf(*source)));
    return Store(place, bytes);
  }
  const std::optional<ImageLayout>& image = place.memory().image;
  const bool fills_image = image && effects_.kind == EffectKind::kFill;
  const std::string pattern = fills_image ? FillPixel(*image, call[Role::kColor].bytes) : PatternOf(call);
  if (access.exact && !pattern.empty()) return Store(place, Uniform({.pattern = pattern}, place.region.size()));

  const std::string cause =
      effects_.kind == EffectKind::kLaunch
          ? "may have written them, and no read or snapshot shows what it left; record with --snapshots"
      : fills_image ? "filled them with a color that a driver may round, and no read shows how"
                    : "wrote them, and the trace lacks the bytes";
  // What another API shares with OpenCL is that API's once it is released.
  Forget(place, culprit + ' ' + cause, effects_.kind != EffectKind::kRelease);
}

void Tracker::HandToHost(const TracedCall& call) const {
  if (effects_.kind != EffectKind::kMap || call[Param::kMapFlags].number == CL_MAP_READ) return;
  if (const ObjectAccess* source = effects_.source()) {
    Forget(PlaceOf(*source),
           Format("call {} has mapped them for writing, and they are known only at the unmap", call.number));
  }
}

}  // namespace cltape::contents
