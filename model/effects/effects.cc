#include "model/effects/effects.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "model/effects/imports.h"
#include "model/state/image_facts.h"

namespace cltape {
namespace {

using Shape = Operand::Shape;
using Where = Operand::Where;

constexpr std::string_view kPlainAsSvm = "its kernel can reach plain host memory, as SVM of no known extent";
constexpr std::string_view kPlainInCommands = "a command in its command buffer is given plain host memory as SVM";
constexpr std::string_view kContraryPitch =
    "the driver gives a slice pitch for the map of a 1D image array, but lays it out by the row pitch";

// Null for a parameter that the rule leaves out. The pitches of a map are outputs.
const Value& ValueOf(const CallRecord& call, std::optional<Param> param) {
  if (!param) return Value::Null();
  return call.info().Parameter(*param).role == Role::kOutNumber ? call.Output(*param) : call[*param];
}

char* PointerOf(const Value& value) { return static_cast<char*>(value.pointer); }
bool IsPlainPointer(const Value& value) { return value.type == Value::Type::kPointer; }

std::optional<Region> Line(uint64_t offset, uint64_t size) { return Region::Box({offset}, {size, 1, 1}, 0, 0); }

bool IsEmpty(const CallRecord& call, const Operand& operand) {
  if (operand.shape == Shape::kLine) return call[Param::kSize].number == 0;
  return std::ranges::count(call[Param::kRegion].items, 0, &Value::number) != 0;
}

ImageBox BoxOf(const CallRecord& call, const Operand& operand) {
  const Value& origin = ValueOf(call, operand.origin);
  return {{origin[0].number, origin[1].number, origin[2].number, origin[3].number}, ToTriple(call[Param::kRegion])};
}

// An operand's bytes, from its pointer or from the start of its object. `image` is the command's, if it has one.
std::optional<Region> RegionOf(const CallRecord& call, const Operand& operand, const ImageLayout* image,
                               bool by_row_pitch = false) {
  const Value& origin = ValueOf(call, operand.origin);
  if (operand.shape == Shape::kLine) return Line(origin.number, call[Param::kSize].number);
  const Triple extent = ToTriple(call[Param::kRegion]);
  const uint64_t row_pitch = ValueOf(call, operand.row_pitch).number;
  const uint64_t slice_pitch = by_row_pitch ? 0 : ValueOf(call, operand.slice_pitch).number;
  if (operand.shape == Shape::kRect) return Region::Box(ToTriple(origin), extent, row_pitch, slice_pitch);
  if (image == nullptr || image->OnlyByPlanes()) return std::nullopt;
  if (operand.shape == Shape::kPackedPixels) {
    const std::optional<Region> pixels = image->Pixels({}, extent, 0, 0);
    return pixels ? Line(origin.number, pixels->size()) : std::nullopt;
  }
  if (operand.where != Where::kObject) return image->Pixels({}, extent, row_pitch, slice_pitch);
  return image->PlaceOf(BoxOf(call, operand));
}

// The same in `memory`, which the operand names or points into. None unless they are all inside it.
std::optional<Region> PlaceIn(const Memory& memory, const CallRecord& call, const Operand& operand,
                              const ImageLayout* image) {
  const bool is_image = operand.where == Where::kObject && operand.shape == Shape::kPixels;
  if (is_image != memory.image.has_value()) return std::nullopt;
  std::optional<Region> region = RegionOf(call, operand, is_image ? &*memory.image : image);
  if (!region || is_image) return region;
  const uint64_t start = ValueOf(call, operand.base).number;
  if (start > memory.size || !Range{0, memory.size - start}.Contains(region->span())) return std::nullopt;
  region->offset += start;
  return region;
}

bool IsShared(Memory& memory) {
  return memory.uses_host && (memory.root().name.kind != ObjectKind::kSvm || IsFineGrained(memory));
}

bool ReachesPlainMemory(const CallRecord& launch, const Step& step) {
  if (const auto* kernel = As<KernelObject>(step.Named(launch, Param::kKernel)))
    return kernel->settings.ReachesPlainMemory();
  const auto* buffer = As<CommandBufferObject>(step.Named(launch, Param::kCommandBuffer));
  return buffer != nullptr && std::ranges::any_of(buffer->entries, [](const CommandBufferObject::Entry& entry) {
           return entry.plain_memory || entry.settings.ReachesPlainMemory();
         });
}

class EffectFinder {
 public:
  EffectFinder(const CallRecord& call, const Step& step, std::span<const Description> descriptions)
      : call_(call), step_(step), descriptions_(descriptions), rule_(RuleOf(call.function)), effects_{rule_.kind} {}

  Effects Find() && {
    const bool is_command = call_.info().category == Category::kCommand;
    if (is_command && rule_.kind != EffectKind::kUnmap && rule_.kind != EffectKind::kNone &&
        !OnlyOrders(call_.function))
      FindObjects();
    switch (rule_.kind) {
      case EffectKind::kCreate:
        FindFirstContents();
        break;
      case EffectKind::kAllocate:
        FindFreshSvm();
        break;
      case EffectKind::kLaunch:
        if (ReachesPlainMemory(call_, step_))
          effects_.unknown = call_.info().Has(Param::kKernel) ? kPlainAsSvm : kPlainInCommands;
        break;
      case EffectKind::kUnmap:
        FindUnmap();
        break;
      case EffectKind::kCopy:
        effects_.upload = HostEnd(rule_.from, rule_.to, effects_.target());
        effects_.download = HostEnd(rule_.to, rule_.from, effects_.source());
        break;
      case EffectKind::kFill:
        FindFill();
        break;
      case EffectKind::kMap:
        FindMap();
        break;
      case EffectKind::kMigrate:
        effects_.discards = (call_[Param::kFlags].number & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) != 0;
        break;
      case EffectKind::kNative:
        effects_.unknown = "it runs a native kernel, which may do anything to host memory";
        break;
      case EffectKind::kAcquire:
      case EffectKind::kRelease:
        effects_.unknown = "it shares memory with OpenGL, EGL or another API";
        break;
      case EffectKind::kUnknown:
        effects_.unknown = "cltape does not know what it does to memory";
        break;
      case EffectKind::kOnDevice:
      case EffectKind::kPass:
      case EffectKind::kFree:
      case EffectKind::kNone:
      case EffectKind::kMarker:
      case EffectKind::kBarrier:
        break;
    }
    return std::move(effects_);
  }

 private:
  const Value& Base(const Operand& operand) const { return ValueOf(call_, operand.base); }

  bool Names(const Operand& operand, const Use& use) const {
    return operand.base && call_.info().Position(*operand.base) == use.position;
  }

  const ImageLayout* Image() const {
    for (const Use& use : step_.uses) {
      const Memory* memory = As<Memory>(use.object);
      if (memory != nullptr && memory->image) return &*memory->image;
    }
    return nullptr;
  }

  void CannotLocate(const ImageLayout* image) {
    const bool odd = image != nullptr && (image->pixel_size == 0 || image->pixel_group != 1 || image->planar);
    effects_.unknown = odd ? kUnknownImageFormat : kOutsideItsObject;
  }

  // The next of a list of SVM pointers. A size of 0, or no sizes, means all of the allocation.
  std::optional<Region> NextLine(const Memory& memory) {
    const Value& pointers = Base(rule_.from);
    while (next_item_ < pointers.items.size() && !pointers[next_item_].object) ++next_item_;
    const Range range{pointers[next_item_].number, call_[Param::kSizes][next_item_].number};
    ++next_item_;
    if (range.empty()) return memory.packed();
    return Range{0, memory.size}.Contains(range) ? Line(range.offset, range.size) : std::nullopt;
  }

  std::optional<Region> PlaceOf(const Operand& operand, const Memory& memory) {
    if (operand.shape == Shape::kWhole) return memory.packed();
    if (operand.shape == Shape::kLines) return NextLine(memory);
    return IsEmpty(call_, operand) ? Region::Line(0, 0) : PlaceIn(memory, call_, operand, Image());
  }

  void FindObjects() {
    effects_.objects.reserve(step_.uses.size());
    for (size_t i = 0; i < step_.uses.size(); ++i) {
      const Use& use = step_.uses[i];
      const Memory* memory = As<Memory>(use.object);
      if (memory == nullptr) continue;
      const Operand* operand = Names(rule_.from, use) ? &rule_.from : Names(rule_.to, use) ? &rule_.to : nullptr;
      const std::optional<Region> place = operand != nullptr ? PlaceOf(*operand, *memory) : std::nullopt;
      ObjectAccess access{use.object, i, place ? *place : memory->packed(), place.has_value()};
      if (operand != nullptr) {
        (operand == &rule_.from ? access.reads : access.writes) = true;
      } else {
        // Reading a pipe changes it.
        const bool pipe = memory->name.kind == ObjectKind::kPipe;
        access.reads = pipe || use.kernel == nullptr || (memory->flags & CL_MEM_WRITE_ONLY) == 0;
        access.writes = pipe || use.access == Access::kWrites;
      }
      // The program may have freed the host memory of an object that it has released.
      if (use.access != Access::kNames && memory->references > 0 && rule_.kind != EffectKind::kFree) {
        AddShared(access, operand);
      }
      effects_.objects.push_back(std::move(access));
    }
  }

  // Only a command that gives its extent in bytes shares less than the whole object.
  void AddShared(const ObjectAccess& access, const Operand* operand) {
    Memory& memory = access.memory();
    const bool partly =
        access.exact && access.region.size() != 0 && (operand->shape == Shape::kLine || operand->shape == Shape::kRect);
    const bool device_writes =
        access.writes || (rule_.kind == EffectKind::kMigrate && rule_.from.where == Where::kObject);
    const auto add = [&](void* base, const Region& region, const Region& place, bool host_writes) {
      const SharedKey key = {
          access.object->name,
          reinterpret_cast<uintptr_t>(base),
          {region.offset, region.width, region.rows, region.slices, region.row_pitch, region.slice_pitch}};
      if (const auto [entry, added] = shared_.try_emplace(key, effects_.shared.size()); !added) {
        effects_.shared[entry->second].device_writes |= device_writes;
        return;
      }
      effects_.shared.push_back(
          {{static_cast<char*>(base), region, access.object, true, place}, host_writes, device_writes});
    };
    if (IsShared(memory)) {
      if (partly) return add(memory.host, access.region, access.region, true);
      const std::optional<Region> all = memory.InHostPointer();
      if (all) add(memory.host, *all, Region::Line(0, all->size()), true);
      if (!all && memory.image) CannotLocate(&*memory.image);
    } else if (rule_.kind != EffectKind::kMap) {
      for (const Mapping* mapping : partly ? memory.mappings.Meeting(access.region.span()) : memory.mappings.All()) {
        if (mapping->region.size() != 0) add(mapping->pointer, mapping->region, mapping->place, mapping->writable());
      }
    }
  }

  // One end of a copy, if that is on the host. `device` is the object at the other end.
  std::optional<HostAccess> HostEnd(const Operand& end, const Operand& other, const ObjectAccess* device) {
    const Value& pointer = Base(end);
    const Memory* svm = As<Memory>(step_.Find(pointer.object));
    const bool on_device = svm != nullptr && svm->unified == Unified::kDevice;
    const bool on_host = end.where == Where::kHost ? !pointer.null() && !on_device : IsPlainPointer(pointer);
    if (!on_host || IsEmpty(call_, end)) return std::nullopt;
    const bool by_row_pitch = AmendmentIn(descriptions_)[kTransferredByRowPitch].number != 0;
    const std::optional<Region> region = RegionOf(call_, end, Image(), by_row_pitch);
    if (region && device != nullptr)
      return HostAccess{PointerOf(pointer), *region, device->object, false, device->region};
    if (region && (other.where == Where::kSvm || other.where == Where::kNowhere) && !Base(other).object) {
      return HostAccess{PointerOf(pointer), *region, nullptr, false, *region};
    }
    CannotLocate(Image());
    return std::nullopt;
  }

  void FindFill() {
    const std::optional<Region> region =
        PassesPlainMemoryAsSvm(call_) ? RegionOf(call_, rule_.to, nullptr) : std::nullopt;
    if (region) effects_.download = HostAccess{PointerOf(Base(rule_.to)), *region, nullptr, false, *region};
  }

  // A device that can use plain memory works on the host's own bytes, so a map of that moves none.
  void FindMap() {
    if (PassesPlainMemoryAsSvm(call_)) return;
    effects_.discards = (call_[Param::kMapFlags].number & CL_MAP_WRITE_INVALIDATE_REGION) != 0;
    const ObjectAccess* source = effects_.source();
    const std::optional<Region> region = source != nullptr ? MappedRegion(call_, source->memory()) : std::nullopt;
    const Value& pointer = MappedPointer(call_);
    if (region && pointer.object)
      effects_.download = HostAccess{PointerOf(pointer), *region, source->object, true, source->region};
    if (!region && !IsEmpty(call_, rule_.from)) CannotLocate(Image());
    // A program that goes by that pitch uses the driver's padding, of which the trace has nothing.
    if (region && Image() != nullptr && Image()->stored_by_row_pitch && !source->memory().uses_host &&
        region->rows > 1 && ValueOf(call_, rule_.to.slice_pitch).number > region->row_pitch) {
      effects_.unknown = kContraryPitch;
    }
  }

  void FindUnmap() {
    const Value& pointer = Base(rule_.from);
    const auto use = std::ranges::find_if(step_.uses, [&](const Use& one) { return IsMemory(one.object->name.kind); });
    if (use == step_.uses.end()) return;
    const Memory& memory = *As<Memory>(use->object);
    const Mapping* mapping = pointer.object == memory.name ? memory.MappingAt(pointer) : nullptr;
    const bool exact = mapping != nullptr && mapping->region.size() != 0;
    const bool writes = mapping != nullptr && mapping->writable();
    effects_.objects.push_back({use->object, static_cast<size_t>(use - step_.uses.begin()),
                                exact ? mapping->place : memory.packed(), exact, !writes, writes});
    if (exact && writes)
      effects_.upload = HostAccess{PointerOf(pointer), mapping->region, use->object, true, mapping->place};
    if (!exact && writes) CannotLocate(Image());
    if (mapping == nullptr && memory.origin == Object::Origin::kForeign) {
      effects_.unknown = "it ends a map that cltape did not see";
    }
  }

  // An object that is made over SVM has that as its parent, and nothing crosses.
  void FindFirstContents() {
    const cl_mem_flags flags = call_[Param::kFlags].number;
    const Value& pointer = Base(rule_.from);
    const bool uses_host = UsesHostPointer(call_) && IsPlainPointer(pointer);
    if (pointer.null() && Imports(call_)) effects_.unknown = "it imports memory that the host can't map";
    if (pointer.null() || (!uses_host && (flags & CL_MEM_COPY_HOST_PTR) == 0)) return;
    Memory memory;
    DescribeMemory(memory, call_);
    if (memory.image) Amend(*memory.image, AmendmentIn(descriptions_));
    const std::optional<Region> region = memory.InHostPointer();
    if (!region) return CannotLocate(memory.image ? &*memory.image : nullptr);
    effects_.upload = HostAccess{PointerOf(pointer), *region, nullptr, uses_host, Region::Line(0, region->size())};
  }

  void FindFreshSvm() {
    const std::optional<Region> region = Line(0, call_[Param::kSize].number);
    if (region && !call_.result.null() && (SvmFlagsOf(call_, descriptions_) & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0) {
      effects_.download = HostAccess{PointerOf(call_.result), *region, nullptr, true, *region};
    }
  }

  using SharedKey = std::tuple<ObjectName, uintptr_t, std::array<uint64_t, 6>>;

  const CallRecord& call_;
  const Step& step_;
  const std::span<const Description> descriptions_;
  const EffectRule& rule_;
  Effects effects_;
  size_t next_item_ = 0;
  std::map<SharedKey, size_t> shared_;  // Where each is in Effects::shared.
};

}  // namespace

const ObjectAccess* Effects::source() const {
  const auto found = std::ranges::find_if(objects, [](const ObjectAccess& one) { return one.exact && one.reads; });
  return found != objects.end() && (kind == EffectKind::kCopy || kind == EffectKind::kMap) ? &*found : nullptr;
}

const ObjectAccess* Effects::target() const {
  const auto found = std::ranges::find_if(objects, [](const ObjectAccess& one) { return one.exact && one.writes; });
  return found != objects.end() ? &*found : nullptr;
}

Effects EffectsOf(const CallRecord& call, const Step& step) { return EffectsOf(call, step, call.descriptions); }

Effects EffectsOf(const CallRecord& call, const Step& step, std::span<const Description> descriptions) {
  return EffectFinder(call, step, descriptions).Find();
}

bool PassesPlainMemoryAsSvm(const CallRecord& call) {
  const EffectRule& rule = RuleOf(call.function);
  const Operand& operand = rule.kind == EffectKind::kFill ? rule.to : rule.from;
  if (operand.where != Where::kSvm || rule.kind == EffectKind::kCopy) return false;
  const Value& pointer = ValueOf(call, operand.base);
  return IsPlainPointer(pointer) || std::ranges::any_of(pointer.items, IsPlainPointer);
}

std::string PatternOf(const CallRecord& call) {
  return call.info().Has(Param::kValue) ? std::string(1, static_cast<char>(call[Param::kValue].number))
                                        : call[Param::kPattern].bytes;
}

std::optional<HostAccess> UncheckedTransfer(const CallRecord& call, const Step& step) {
  const EffectRule& rule = RuleOf(call.function);
  const auto [buffer, host] =
      rule.from.where == Where::kObject ? std::tie(rule.from, rule.to) : std::tie(rule.to, rule.from);
  if (buffer.where != Where::kObject || host.where != Where::kHost || host.shape != Shape::kLine) return std::nullopt;
  const Memory* memory = As<Memory>(step.Named(call, *buffer.base));
  const std::optional<Region> region = RegionOf(call, host, nullptr);
  if (!region || (memory != nullptr && memory->size != 0)) return std::nullopt;
  return HostAccess{PointerOf(host.base ? call[*host.base] : call.result), *region};
}

const Value& MappedPointer(const CallRecord& call) {
  return RuleOf(call.function).from.where == Where::kSvm || RuleOf(call.function).kind != EffectKind::kMap
             ? MappedObject(call)
             : call.result;
}

const Value& UnmappedPointer(const CallRecord& call) {
  const EffectRule& rule = RuleOf(call.function);
  return ValueOf(call, rule.kind == EffectKind::kUnmap ? rule.from.base : std::nullopt);
}

const Value& MappedObject(const CallRecord& call) {
  const EffectRule& rule = RuleOf(call.function);
  return ValueOf(call, rule.kind == EffectKind::kMap ? rule.from.base : std::nullopt);
}

uint64_t MapOffset(const CallRecord& call, const Memory& memory) {
  const Operand& operand = RuleOf(call.function).from;
  const Value& origin = ValueOf(call, operand.origin);
  if (!memory.image) return origin.number;
  if (memory.image->levels > 1) return memory.image->PlaceOf(BoxOf(call, operand)).value_or(Region{}).offset;
  const std::optional<Region> whole = memory.image->Whole();
  if (!whole) return 0;
  const auto [x, y, z] = ToTriple(origin);
  return x / memory.image->pixel_group * memory.image->pixel_size + y * whole->row_pitch + z * whole->slice_pitch;
}

std::optional<Region> MappedRegion(const CallRecord& call, const Memory& memory) {
  const EffectRule& rule = RuleOf(call.function);
  const ImageLayout* image = memory.image ? &*memory.image : nullptr;
  if (!PlaceIn(memory, call, rule.from, image)) return std::nullopt;
  return RegionOf(call, rule.to, image, image != nullptr && image->stored_by_row_pitch);
}

}  // namespace cltape
