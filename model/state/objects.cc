#include "model/state/objects.h"

#include <algorithm>

#include "base/bytes/raw.h"
#include "model/effects/imports.h"
#include "model/layout/pixel_format.h"
#include "model/state/image_facts.h"

namespace cltape {
namespace {

cl_image_format ToFormat(const Value& list) {
  return {static_cast<cl_channel_order>(list[0].number), static_cast<cl_channel_type>(list[1].number)};
}

ImageLayout LayoutOf(const CallRecord& call) {
  ImageLayout layout;
  layout.format = ToFormat(call[Role::kImageFormat]);
  layout.pixel_size = PixelFormat(layout.format).size;
  if (call.info().Has(Role::kImageDesc)) {
    const Value& desc = call[Role::kImageDesc];
    layout.type = static_cast<cl_mem_object_type>(desc[kDescType].number);
    layout.width = desc[kDescWidth].number;
    layout.height = desc[kDescHeight].number;
    layout.depth = desc[kDescDepth].number;
    layout.array_size = desc[kDescArraySize].number;
    layout.row_pitch = desc[kDescRowPitch].number;
    layout.slice_pitch = desc[kDescSlicePitch].number;
  } else {
    layout.type = call.info().Has(Param::kImageDepth) ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D;
    layout.width = call[Param::kImageWidth].number;
    layout.height = call[Param::kImageHeight].number;
    layout.depth = call[Param::kImageDepth].number;
    layout.row_pitch = call[Param::kImageRowPitch].number;
    layout.slice_pitch = call[Param::kImageSlicePitch].number;
  }
  return layout;
}

uint64_t SizeOf(const ImageLayout& image) {
  const std::optional<Region> whole = image.levels > 1 ? image.Packed() : image.Whole();
  return whole ? whole->span().size : 0;
}

void DescribeMemory(Memory& memory, const Description& facts) {
  if (OnlyAmends(facts)) {
    if (!memory.image) return;
    Amend(*memory.image, facts);
    memory.size = SizeOf(*memory.image);
    return;
  }
  memory.flags = facts[CL_MEM_FLAGS].number;
  memory.size = facts[CL_MEM_SIZE].number;
  if (facts[CL_IMAGE_FORMAT].null()) return;
  ImageLayout& layout = memory.image.emplace(memory.image.value_or(ImageLayout{}));
  layout.type = static_cast<cl_mem_object_type>(facts[CL_MEM_TYPE].number);
  layout.format = ToFormat(facts[CL_IMAGE_FORMAT]);
  layout.pixel_size = facts[CL_IMAGE_ELEMENT_SIZE].number;
  layout.width = facts[CL_IMAGE_WIDTH].number;
  layout.height = facts[CL_IMAGE_HEIGHT].number;
  layout.depth = facts[CL_IMAGE_DEPTH].number;
  layout.array_size = facts[CL_IMAGE_ARRAY_SIZE].number;
  Amend(layout, facts);
}

// An image that is made from a planar one is the plane that its depth names, and takes its size from there.
void DescribePlane(Memory& plane, const Memory& whole, uint64_t index) {
  const ImageLayout& image = *whole.image;
  const uint64_t row_pitch = image.Whole().value_or(Region{}).row_pitch;
  const uint64_t rows_before = index == 0 ? 0 : image.height;
  const cl_image_format format = plane.image->format;
  plane.image.emplace(image.Plane(index)).format = format;
  plane.size = SizeOf(*plane.image);
  plane.offset_in_root += rows_before * (whole.RowsInRoot() ? row_pitch : image.width);
  if (plane.host != nullptr) plane.host += rows_before * row_pitch;
}

}  // namespace

Region Memory::packed() const { return image ? image->Packed().value_or(Region{}) : Region::Line(0, size); }

std::optional<Region> Memory::InRoot(Region place) const {
  const std::optional<Region> rows = RowsInRoot();
  if (rows && rows->span().size != rows->size()) return std::nullopt;
  place.offset += offset_in_root;
  return place;
}

std::optional<Region> Memory::RowsInRoot() const {
  const Memory* holder = As<Memory>(parent);
  if (!image || holder == nullptr) return std::nullopt;
  if (!holder->image) return image->Whole();
  const std::optional<Region> rows = holder->RowsInRoot();
  return rows && holder->image->planar ? image->Whole() : rows;
}

void KernelSettings::SetExecInfo(uint64_t name, const Value& value, std::vector<ObjectPtr> objects) {
  const bool on = ValueIn<cl_bool>(value.bytes) != CL_FALSE;
  if (AllowsSystemSvm(name)) system_svm = on;
  reach.Set(name, on);
  if (!ListsPointers(name)) return;
  indirect[name] = {.objects = std::move(objects),
                    .plain_memory = value.type == Value::Type::kPointer ||
                                    std::ranges::count(value.items, Value::Type::kPointer, &Value::type) != 0};
}

bool KernelSettings::ReachesPlainMemory() const {
  const auto is_plain = [](const auto& entry) { return entry.second.plain_memory; };
  return system_svm || std::ranges::any_of(arguments, is_plain) || std::ranges::any_of(indirect, is_plain);
}

void SemaphoreObject::Follow(Function function, const CommandPtr& command) {
  const bool signals = function == Function::kEnqueueSignalSemaphoresKHR;
  const bool pairs = signals ? awaited : signal != nullptr;
  signal = signals && !pairs ? command : nullptr;
  awaited = !signals && !pairs;
}

cl_mem_flags SvmFlagsOf(const CallRecord& call, std::span<const Description> descriptions) {
  if (!descriptions.empty()) return descriptions[0][CL_MEM_FLAGS].number;
  const Unified kind = UnifiedBy(call.function);
  return kind == Unified::kHost || kind == Unified::kShared ? CL_MEM_SVM_FINE_GRAIN_BUFFER : call[Param::kFlags].number;
}

ObjectPtr NewObject(ObjectName name, Object::Origin origin) {
  ObjectPtr object;
  if (IsMemory(name.kind)) {
    object = std::make_shared<Memory>();
  } else if (name.kind == ObjectKind::kKernel) {
    object = std::make_shared<KernelObject>();
  } else if (name.kind == ObjectKind::kQueue) {
    object = std::make_shared<QueueObject>();
  } else if (name.kind == ObjectKind::kEvent) {
    object = std::make_shared<EventObject>();
  } else if (name.kind == ObjectKind::kCommandBuffer) {
    object = std::make_shared<CommandBufferObject>();
  } else if (name.kind == ObjectKind::kSemaphore) {
    object = std::make_shared<SemaphoreObject>();
  } else {
    object = std::make_shared<Object>();
  }
  object->name = name;
  object->origin = origin;
  return object;
}

void DescribeMemory(Memory& memory, const CallRecord& call) {
  memory.flags = call[Param::kFlags].number;
  memory.size = call[Param::kSize].number;
  if (call.info().Has(Role::kImageFormat)) memory.size = SizeOf(memory.image.emplace(LayoutOf(call)));
  if (call.function == Function::kCreateSubBuffer) memory.size = call[Param::kBufferCreateInfo][1].number;

  if (const Memory* parent = As<Memory>(memory.parent)) {
    constexpr cl_mem_flags kDeviceAccess = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
    if ((memory.flags & kDeviceAccess) == 0) memory.flags |= parent->flags & kDeviceAccess;
    const uint64_t offset = call[Param::kBufferCreateInfo][0].number + call[Param::kHostPtr].number;
    memory.offset_in_root = parent->offset_in_root + offset;
    memory.uses_host = parent->uses_host;
    memory.host = parent->host != nullptr ? parent->host + offset : nullptr;
    if (memory.image && parent->image && parent->image->planar) {
      DescribePlane(memory, *parent, call[Role::kImageDesc][kDescDepth].number);
    }
  } else if (call.info().result_kind == ObjectKind::kSvm) {
    memory.flags = SvmFlagsOf(call, call.descriptions);
    memory.unified = UnifiedBy(call.function);
    memory.uses_host = true;
    memory.host = memory.address = static_cast<char*>(memory.handle);
  } else if (UsesHostPointer(call)) {
    memory.uses_host = true;
    memory.host = static_cast<char*>(call[Param::kHostPtr].pointer);
  }
}

void Describe(Object& object, const Description& description) {
  if (IsMemory(object.name.kind)) {
    DescribeMemory(static_cast<Memory&>(object), description);
  } else if (object.name.kind == ObjectKind::kKernel) {
    static_cast<KernelObject&>(object).function_name = description[CL_KERNEL_FUNCTION_NAME].bytes;
  } else if (object.name.kind == ObjectKind::kQueue) {
    static_cast<QueueObject&>(object).flags = description[CL_QUEUE_PROPERTIES].number;
  }
}

uint64_t PropertyOf(const Value& list, uint64_t property, uint64_t otherwise) {
  for (size_t i = 0; i + 1 < list.items.size(); i += 2) {
    if (list[i].number == property) return list[i + 1].number;
  }
  return otherwise;
}

Triple ToTriple(const Value& list) { return {list[0].number, list[1].number, list[2].number}; }

}  // namespace cltape
