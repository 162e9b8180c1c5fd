#include "backends/stub/stub_memory.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "backends/stub/stub_queries.h"
#include "base/os/memory/readable.h"
#include "model/decode/decode.h"
#include "model/effects/effects.h"

namespace cltape::stub {
namespace {

using Pattern = std::span<const uint8_t>;

cl_mem_flags FlagsOf(const Memory& memory) {
  constexpr cl_mem_flags kHostPointer = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
  constexpr cl_mem_flags kHostAccess = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
  const Memory* parent = As<Memory>(memory.parent);
  if (parent == nullptr || parent->name.kind == ObjectKind::kSvm) return memory.flags;
  return memory.flags |
         (FlagsOf(*parent) & ((memory.flags & kHostAccess) == 0 ? kHostPointer | kHostAccess : kHostPointer));
}

struct Pitches {
  uint64_t row = 0;
  uint64_t slice = 0;
};

// As OpenCL reports them: the images of a 1D array are slices, and an image of one slice has no slice pitch.
Pitches PitchesOf(const ImageLayout& image) {
  const Region whole = image.Whole().value_or(Region{});
  if (image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
    return {image.row_pitch != 0 ? image.row_pitch : whole.width, whole.row_pitch};
  const bool has_slices = image.type == CL_MEM_OBJECT_IMAGE3D || image.type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  return {whole.row_pitch, has_slices ? whole.slice_pitch : 0};
}

// Writes the pattern over and over, from its byte `phase`; zeros if it is empty.
void Repeat(Pattern pattern, uint64_t phase, char* to, uint64_t size) {
  if (pattern.empty()) return static_cast<void>(std::memset(to, 0, size));
  uint64_t done = std::min<uint64_t>(size, pattern.size());
  for (uint64_t i = 0; i < done; ++i) to[i] = static_cast<char>(pattern[(phase + i) % pattern.size()]);
  for (; done < size; done *= 2) std::memcpy(to + done, to, std::min(done, size - done));
}

// Writes the packed bytes `part` of `source`, a region of an object that holds `contents` and then zeros.
void CopyContents(const ByteVector& contents, const Region& source, Range part, char* to) {
  std::memset(to, 0, part.size);
  source.ForEachRun(part, [&](uint64_t offset, uint64_t packed, uint64_t size) {
    const Range held = Intersection({offset, size}, {0, contents.size()});
    if (!held.empty()) std::memcpy(to + (packed - part.offset), &contents[held.offset], held.size);
  });
}

bool CanReach(const HostAccess& access) {
  return access.base != nullptr && IsStillMapped(access.begin(), access.region.span().size);
}

// Null unless `size` bytes from there are inside SVM, or are plain host memory.
char* SvmOrHost(const Request& request, Param param, uint64_t size) {
  const Value& pointer = request.record[param];
  const Memory* svm = As<Memory>(request.step.Find(pointer.object));
  const bool fits =
      svm != nullptr ? Range{0, svm->size}.Contains({pointer.number, size}) : IsStillMapped(pointer.pointer, size);
  return fits ? static_cast<char*>(pointer.pointer) : nullptr;
}

void RunSvmCommand(const Request& request) {
  const uint64_t size = request.record[Param::kSize].number;
  const EffectRule& rule = RuleOf(request.record.function);
  char* target = rule.to.where == Operand::Where::kSvm ? SvmOrHost(request, *rule.to.base, size) : nullptr;
  if (target == nullptr) return;
  if (rule.kind == EffectKind::kFill) {
    const std::string pattern = PatternOf(request.record);
    Repeat({reinterpret_cast<const uint8_t*>(pattern.data()), pattern.size()}, 0, target, size);
  } else if (const char* source = SvmOrHost(request, *rule.from.base, size)) {
    std::memmove(target, source, size);
  }
}

}  // namespace

Answer MemoryAnswer(Memory& memory, cl_uint query) {
  const CallRecord& creation = memory.Part<Creation>().call;
  const ImageLayout image = memory.image.value_or(ImageLayout{});
  const bool in_svm = memory.root().name.kind == ObjectKind::kSvm;
  const bool over_buffer = memory.parent && memory.parent->name.kind != ObjectKind::kSvm;
  switch (query) {
    case CL_MEM_TYPE:
      return Answer::Number(memory.name.kind == ObjectKind::kImage  ? image.type
                            : memory.name.kind == ObjectKind::kPipe ? CL_MEM_OBJECT_PIPE
                                                                    : CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
      return Answer::Number(FlagsOf(memory));
    case CL_MEM_SIZE:
      return Answer::Number(memory.size +
                            creation[Param::kPipePacketSize].number * creation[Param::kPipeMaxPackets].number);
    case CL_MEM_OFFSET:
      return Answer::Number(creation[Param::kBufferCreateInfo][0].number);
    case CL_MEM_HOST_PTR:
      return Answer::Pointer(memory.host);
    case CL_MEM_MAP_COUNT:
      return Answer::Number(memory.mappings.size());
    case CL_MEM_ASSOCIATED_MEMOBJECT:
    case CL_IMAGE_BUFFER:
      return HandleOf(over_buffer ? memory.parent : nullptr);
    case CL_MEM_USES_SVM_POINTER:
      return Answer::Number(in_svm ? CL_TRUE : CL_FALSE);
    case CL_IMAGE_FORMAT:
      return Answer::Array<cl_image_format>({image.format});
    case CL_IMAGE_ELEMENT_SIZE:
      return Answer::Number(image.pixel_size);
    case CL_IMAGE_ROW_PITCH:
      return Answer::Number(PitchesOf(image).row);
    case CL_IMAGE_SLICE_PITCH:
      return Answer::Number(PitchesOf(image).slice);
    case CL_IMAGE_WIDTH:
      return Answer::Number(image.width);
    case CL_IMAGE_HEIGHT:
      return Answer::Number(image.height);
    case CL_IMAGE_DEPTH:
      return Answer::Number(image.depth);
    case CL_IMAGE_ARRAY_SIZE:
      return Answer::Number(image.array_size);
    case CL_IMAGE_NUM_MIP_LEVELS:
      return Answer::Number(creation[Role::kImageDesc][kDescMipLevels].number);
    case CL_IMAGE_NUM_SAMPLES:
      return Answer::Number(creation[Role::kImageDesc][kDescSamples].number);
    case CL_PIPE_PACKET_SIZE:
      return Answer::Number(creation[Param::kPipePacketSize].number);
    case CL_PIPE_MAX_PACKETS:
      return Answer::Number(creation[Param::kPipeMaxPackets].number);
    case CL_GL_TEXTURE_TARGET:
      return Answer::Number(creation[Param::kTarget].number);
    case CL_GL_MIPMAP_LEVEL:
      return Answer::Number(creation[Param::kMiplevel].number);
    default:
      return {};
  }
}

void Map(const Request& request, std::vector<std::unique_ptr<Pages>>& loose) {
  Call& call = request.call;
  const bool is_image = RuleOf(call.function()).from.shape == Operand::Shape::kPixels;
  Memory* memory = As<Memory>(request.step.Find(MappedObject(request.record).object));
  if (!is_image && (memory == nullptr || memory->size == 0)) {
    char* data = loose.emplace_back(std::make_unique<Pages>(call.Get(Param::kSize), 0))->data();
    return call.Return(data, data != nullptr ? CL_SUCCESS : CL_MAP_FAILURE);
  }
  if (memory == nullptr || memory->image.has_value() != is_image) return call.Fail(CL_INVALID_MEM_OBJECT);
  if (!MappedRegion(request.record, *memory)) return call.Fail(CL_INVALID_VALUE);
  char* base = memory->host;
  if (base == nullptr) {
    auto& pages = memory->Part<MemoryState>().pages;
    if (pages.empty()) pages.push_back(std::make_unique<Pages>(memory->size, 0));
    base = pages.front()->data();
  }
  if (base == nullptr) return call.Fail(CL_MAP_FAILURE);
  if (memory->image) {
    WriteNumber(call, Param::kImageRowPitch, PitchesOf(*memory->image).row);
    WriteNumber(call, Param::kImageSlicePitch, PitchesOf(*memory->image).slice);
  }
  call.Return(base + MapOffset(request.record, *memory));
}

void Deliver(const Request& request, const ByteVector& read_bytes) {
  RunSvmCommand(request);
  const EffectRule& rule = RuleOf(request.record.function);
  if (request.call.info().category != Category::kCommand || rule.from.where == Operand::Where::kHost) return;
  const Effects effects = EffectsOf(request.record, request.step);
  const std::optional<HostAccess> access =
      effects.download ? effects.download : UncheckedTransfer(request.record, request.step);
  if (!access || !CanReach(*access) || effects.discards || effects.kind == EffectKind::kFill) return;

  const bool maps = effects.kind == EffectKind::kMap;
  const Memory* memory = As<Memory>(access->memory);
  const auto* state = memory != nullptr ? memory->FindPart<MemoryState>() : nullptr;
  const bool has_contents = state != nullptr && state->contents;
  const bool reads = !maps || (request.call.Get(Param::kMapFlags) & CL_MAP_READ) != 0;
  const Pattern pattern = reads ? Pattern(read_bytes) : Pattern();
  const bool hosts_own = maps ? memory != nullptr && memory->uses_host : rule.to.where == Operand::Where::kSvm;
  if (!has_contents && pattern.empty() && hosts_own) return;

  access->region.ForEachRun({0, access->region.size()}, [&](uint64_t offset, uint64_t packed, uint64_t size) {
    if (has_contents) return CopyContents(*state->contents, access->place, {packed, size}, access->base + offset);
    Repeat(pattern, packed, access->base + offset, size);
  });
}

std::string UploadedBytes(const Request& request) {
  if (const std::vector<std::string> code = DecodeCode(request.call); !code.empty()) return code.front();
  std::optional<HostAccess> access = EffectsOf(request.record, request.step).upload;
  if (!access && RuleOf(request.record.function).from.where == Operand::Where::kHost) {
    access = UncheckedTransfer(request.record, request.step);
  }
  std::string bytes;
  if (!access || !CanReach(*access) || !IsReadable(access->begin(), access->region.span().size)) return bytes;
  access->region.ForEachRun({0, access->region.size()}, [&](uint64_t offset, uint64_t /*packed*/, uint64_t size) {
    bytes.append(access->base + offset, size);
  });
  return bytes;
}

}  // namespace cltape::stub
