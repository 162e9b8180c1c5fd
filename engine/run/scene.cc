#include "engine/run/scene.h"

#include <bit>
#include <numeric>
#include <random>
#include <utility>

#include "base/text/text.h"

namespace cltape::engine {
namespace {

constexpr uint64_t kPage = Definedness::kPage;

// Half of a stamp's range is for the launches before, and half for one launch.
constexpr int kLaunchBits = 64 - cell::kStampShift - 2;

// For the count of a sub-group's barriers.
constexpr int kStepBits = 10;

// Lets compiled code read the pixels, if that needs no check but of their place. The view must be open.
void OfferPixels(Image& image) {
  using enum ElementType::Kind;
  const PixelFormat& format = image.format;
  const ElementType element = format.element;
  image.has_bytes = element.size == 1 && (element.kind == kUnsigned || element.kind == kUnsignedNormalized) ? 1 : 0;
  const bool has_words = element.size == sizeof(uint32_t);
  bool offered = format.convertible() && !format.srgb && (image.has_bytes != 0 || has_words);
  const uint32_t one = format.kind == ColorKind::kFloat ? std::bit_cast<uint32_t>(1.0F) : 1;
  for (size_t lane = 0; lane < format.sources.size(); ++lane) {
    const size_t channel = format.sources[lane];
    offered &= channel == lane || channel >= PixelFormat::kZero;
    image.kept[lane] = channel == lane ? UINT32_MAX : 0;
    image.given[lane] = channel == PixelFormat::kOne ? one : 0;
  }
  for (size_t axis = 0; axis < image.last.size(); ++axis) {
    image.strides[axis] = image.axes.stride[axis];
    image.last[axis] = static_cast<int32_t>(std::min<uint64_t>(image.axes.extent[axis] - 1, INT32_MAX));
  }
  image.base = image.view->base;
  image.is_plain = offered && std::cmp_equal(std::ranges::count(image.kept, UINT32_MAX), format.channels.size());
  if (offered && image.view->plain_size >= sizeof(cl_uint4))
    image.ends_in_line.at(static_cast<size_t>(format.kind)) = image.view->plain_size - sizeof(cl_uint4) + 1;
}

}  // namespace

uint64_t CellPool::BeginLaunch(int item_bits) {
  constexpr uint64_t kMostKept = uint64_t{256} << 20;
  const bool too_late = since_ >> cell::kStampShift >> kLaunchBits != 0;
  const uint64_t held =
      std::accumulate(blocks_.begin(), blocks_.end(), uint64_t{0},
                      [](uint64_t sum, const Block& block) { return sum + block.count * sizeof(uint64_t); });
  if (too_late || std::min(held, touched_bytes_) > kMostKept) *this = {};
  taken_ = 0;
  const uint64_t group = uint64_t{1} << (item_bits + cell::kStampShift);
  return since_ = (since_ + group - 1) / group * group;
}

void CellPool::Take(Tracking& tracking) {
  const uint64_t count = ((tracking.end - tracking.start) >> tracking.shift) + 1;
  const auto most_pages = [](uint64_t cells) { return cells * kLargestValue / kPage + 1; };
  Block& block = taken_++ < blocks_.size() ? blocks_[taken_ - 1] : blocks_.emplace_back();
  if (block.count < count) {
    block = {};
    auto pages = std::make_unique<Pages>((count + most_pages(count)) * sizeof(uint64_t) + count * sizeof(uint16_t),
                                         Pages::OneOfMany());
    if (pages->data() == nullptr) throw std::bad_alloc();
    block = {count, std::move(pages)};
  }
  tracking.cells = reinterpret_cast<uint64_t*>(block.pages->data());
  tracking.leases = tracking.cells + block.count;
  tracking.earlier_marks = reinterpret_cast<uint16_t*>(tracking.leases + most_pages(block.count));
  tracking.touched.resize((tracking.end - tracking.start) / kPage + 1);
}

void CellPool::EndLaunch(uint64_t stamps, uint64_t touched_bytes, const Leases& leases) {
  since_ += stamps << cell::kStampShift;
  leases_since_ = leases.NextSince();
  touched_bytes_ += touched_bytes;
}

Scene::Scene(const Kernel& kernel, const Launch& launch, Origins& origins, CellPool& pool)
    : kernel(kernel),
      launch(launch),
      origins(origins),
      groups(),
      group_count(1),
      group_size(launch.local[0] * launch.local[1] * launch.local[2]),
      leases(pool.leases_since()),
      pool_(pool) {
  bool too_many = false;
  for (size_t axis = 0; axis < groups.size(); ++axis) {
    groups[axis] = (launch.global[axis] - 1) / launch.local[axis] + 1;
    too_many |= __builtin_mul_overflow(group_count, groups[axis], &group_count);
  }
  // Two more work-items stand for async copies.
  global_cells.number_bits = std::bit_width(group_size + 1);
  global_cells.item_bits = global_cells.number_bits + (kernel.facts.has_sub_group_barriers ? kStepBits : 0);
  global_cells.sub_group_size = kernel.facts.sub_group_size;
  global_cells.group_bits = std::bit_width(group_count - 1);
  global_cells.finished_copy = group_size + 1;
  if (too_many || global_cells.item_bits + global_cells.group_bits > kLaunchBits)
    throw Error("it has over 2^38 work-items");
  global_cells.since = pool.BeginLaunch(global_cells.item_bits);
  if (launch.seed != 0) {
    std::mt19937_64 random(launch.seed);
    first_group_ = random() % group_count;
    for (group_step_ = random() % group_count; std::gcd(group_step_, group_count) != 1;) ++group_step_;
  }

  char* const* constant = kernel.constants;
  for (const Variable& variable : kernel.facts.objects) {
    View& view = AddView();
    view.variable = &variable;
    view.space = variable.space;
    view.size = variable.size;
    view.writable = variable.space != Space::kConstant;
    if (view.number < launch.arguments.size()) {
      AddArgument(view, launch.arguments[view.number]);
    } else if (variable.in_program != 0) {
      Bind(view, kernel.program.memory().variables()[variable.in_program - 1]);
    } else if (variable.space == Space::kConstant) {
      view.base = *constant++;
      view.plain_size = view.size;
    }
  }
  for (const Memory& memory : launch.reachable) Bind(AddView(), memory);
  for (const Memory& memory : kernel.program.memory().variables()) {
    if (kernel.facts.searches) Bind(AddView(), memory);
  }
  for (auto& [storage, tracking] : trackings_) {
    if (tracking.needed) pool.Take(tracking);
  }
  for (View& view : views) Open(view);
  for (Image& image : images) OfferPixels(image);
  FindTwinImages();
}

View& Scene::AddView() {
  View& view = views.emplace_back();
  view.number = views.size() - 1;
  return view;
}

void Scene::AddArgument(View& view, const Argument& argument) {
  // With room to align it, and for its unset bits and origins, which are all 0.
  std::vector<char>& room = rooms_.emplace_back(4 * std::max(argument.bytes.size(), sizeof(void*)) + kLargestValue);
  char* bytes = room.data() + -reinterpret_cast<uintptr_t>(room.data()) % kLargestValue;
  arguments.push_back(bytes);
  argument.bytes.copy(bytes, argument.bytes.size());
  if (argument.memory) {
    Bind(view, *argument.memory);
    if (!argument.memory->image) return;
    const ImageLayout& layout = *argument.memory->image;
    const ImageFacts* facts =
        &images.emplace_back(Image{{{layout.width, layout.height, layout.depth, layout.array_size,
                                     layout.format.image_channel_data_type, layout.format.image_channel_order}},
                                   internal::PixelAxes(layout),
                                   PixelFormat(layout.format),
                                   &view});
    std::memcpy(bytes, static_cast<const void*>(&facts), sizeof(void*));
  } else if (view.space == Space::kLocal) {
    view.size = argument.local_size;
  } else if (view.space == Space::kPrivate) {
    view.base = bytes;
    view.unset = bytes + (argument.bytes.size() + 7) / 8 * 8;
    view.cells = reinterpret_cast<uint64_t*>(view.unset);
  } else {
    std::memcpy(static_cast<void*>(&view.base), bytes, sizeof view.base);
  }
}

void Scene::Bind(View& view, const Memory& memory) {
  view.memory = &memory;
  view.storage = memory.storage;
  view.at = memory.range.offset + memory.start;
  view.base = memory.storage->data() + view.at;
  view.before = memory.start;
  view.size = memory.range.size - memory.start;
  view.readable = memory.readable;
  view.writable &= memory.writable;
  if (view.space != Space::kConstant) view.space = Space::kGlobal;
  const bool is_argument = view.variable != nullptr;
  // An image has no pointer by which the compiler could tell.
  const bool written = memory.image ? memory.writable : !is_argument || view.variable->written;
  const bool used = memory.image || written || view.variable->read;
  const uint64_t granule = memory.image ? memory.image->pixel_size : is_argument ? view.variable->granule : 1;
  if (!used) return;
  Tracking& tracking = trackings_[memory.storage];
  view.tracking = &tracking;
  tracking.start = std::min(tracking.start, memory.range.offset / kPage * kPage);
  tracking.end = std::max(tracking.end, memory.range.end());
  tracking.shift = std::min(tracking.shift, std::countr_zero(granule | view.at));
  tracking.needed |= written || memory.wants_footprint;
  tracking.exact |= memory.wants_footprint;
}

void Scene::Open(View& view) {
  if (view.tracking == nullptr) return;
  const uint64_t readable = view.readable ? view.size : 0;
  if (const Tracking& tracking = *view.tracking; tracking.needed) {
    // SVM that is found later may add to the Tracking.
    if (kernel.facts.orders || (kernel.facts.searches && launch.find_svm)) return;
    const uint64_t at = view.at - tracking.start;
    UsualAccess& usual = view.usual_access;
    usual = {.size = {readable, view.writable ? view.size : 0},
             .cells = tracking.cells + (at >> tracking.shift),
             .leases = tracking.leases,
             .states = view.storage->states() + tracking.start / kPage,
             .in_pages = at,
             .shift = tracking.shift};
    if (view.variable != nullptr && view.variable->granule == 1U << tracking.shift &&
        view.at % view.variable->alignment == 0)
      usual.size_in_line = usual.size;
    return;
  }
  view.usual_access.size[cell::kRead] = readable;
  view.tracking = nullptr;
  if (view.readable && view.at % view.variable->alignment == 0)
    view.plain_size = view.storage->DefinedStart({view.at, view.size});
}

void Scene::FindTwinImages() {
  for (Image& written : images) {
    for (const Image& read : images) {
      const Memory& one = *written.view->memory;
      const Memory& other = *read.view->memory;
      if (!one.readable && !other.writable && one.label == other.label) written.twin = read.view;
    }
  }
}

View& Scene::AddFoundMemory(Memory memory) {
  View& view = AddView();
  Bind(view, found_.emplace_back(std::move(memory)));
  if (view.tracking->cells == nullptr) pool_.Take(*view.tracking);
  return view;
}

uint64_t Scene::GroupAt(uint64_t position) const {
  if (launch.seed == 0) return position;
  return (first_group_ + static_cast<__uint128_t>(position) * group_step_) % group_count;
}

Footprint Scene::FootprintOf(Definedness* storage, const Tracking& tracking) const {
  Footprint footprint{storage};
  const uint64_t granule = uint64_t{1} << tracking.shift;
  const uint8_t* const pages = tracking.touched.data();
  const uint8_t* const end = pages + tracking.touched.size();
  for (const uint8_t* page = pages; (page = static_cast<const uint8_t*>(std::memchr(page, 1, end - page))) != nullptr;
       ++page) {
    const Range part = Intersection({tracking.start + (page - pages) * kPage, kPage}, {0, tracking.end});
    Append(footprint.pages, part);
    storage->Settle(part);
    for (uint64_t at = part.offset; tracking.exact && at < part.end(); at += granule) {
      const uint64_t cell = tracking.cells[(at - tracking.start) >> tracking.shift];
      const uint64_t use = cell & cell::kUse;
      const bool wrote = use == cell::kWrite || use == cell::kAtomic || (cell & cell::kAfterWrite) != 0;
      if (cell >= global_cells.since)
        Append(wrote ? footprint.written : footprint.read, Intersection({at, granule}, part));
    }
  }
  return footprint;
}

std::vector<Footprint> Scene::Finish(uint64_t phases) {
  std::vector<Footprint> footprints;
  uint64_t touched = 0;
  for (const auto& [storage, tracking] : trackings_) {
    if (!tracking.needed) continue;
    footprints.push_back(FootprintOf(storage, tracking));
    touched += (TotalSize(footprints.back().pages) >> tracking.shift) * sizeof(uint64_t);
  }
  pool_.EndLaunch(phases << global_cells.group_bits << global_cells.item_bits, touched, leases);
  return footprints;
}

}  // namespace cltape::engine
