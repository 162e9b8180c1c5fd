// Reads, writes, copies and fills of buffers and images.
#include <bit>
#include <cstring>

#include "simulator/calls/handlers.h"
#include "simulator/commands/transfer_side.h"
#include "simulator/kernels/pixel_codec.h"

namespace cltape::sim {
namespace {

void TransferWithHost(Request& request, const QueuePtr& queue, cl_command_type type, bool writes,
                      const TransferSide& device, const Region& host_region) {
  const TransferSide host = AtPointer(request, Param::kPtr, host_region);
  CheckHostAccess(*device.memory, writes);
  EnqueueCopy(request, queue, type, writes ? host : device, writes ? device : host);
}

void CopyOnDevice(Request& request, const QueuePtr& queue, cl_command_type type, const TransferSide& from,
                  const TransferSide& to) {
  Require(from.base != to.base || !FirstCommonByte(from.region, to.region), CL_MEM_COPY_OVERLAP,
          "the source in {} and the target in {} overlap", *from.memory, *to.memory);
  EnqueueCopy(request, queue, type, from, to);
}

// Before OpenCL 2.0 a transfer of no bytes is an error. Since then it is a command that does nothing.
uint64_t SizeOf(const Request& request, const Queue& queue) {
  const uint64_t size = request.Get(Param::kSize);
  Require(size != 0 || queue.profile().version >= 20, CL_INVALID_VALUE, "the size is 0");
  return size;
}

void TransferBuffer(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const MemoryPtr buffer = BufferOf(request, Param::kBuffer, *queue);
  const bool writes = request.function() == Function::kEnqueueWriteBuffer;
  const uint64_t size = SizeOf(request, *queue);
  TransferWithHost(request, queue, writes ? CL_COMMAND_WRITE_BUFFER : CL_COMMAND_READ_BUFFER, writes,
                   InMemory(buffer, Region::Line(request.Get(Param::kOffset), size)), Region::Line(0, size));
}

void TransferRect(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const MemoryPtr buffer = BufferOf(request, Param::kBuffer, *queue);
  const bool writes = request.function() == Function::kEnqueueWriteBufferRect;
  const Region place = RectOf(request, Param::kBufferOrigin, Param::kBufferRowPitch, Param::kBufferSlicePitch);
  TransferWithHost(request, queue, writes ? CL_COMMAND_WRITE_BUFFER_RECT : CL_COMMAND_READ_BUFFER_RECT, writes,
                   InMemory(buffer, place),
                   RectOf(request, Param::kHostOrigin, Param::kHostRowPitch, Param::kHostSlicePitch));
}

void TransferImage(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const MemoryPtr image = ImageOf(request, Param::kImage, *queue);
  const bool writes = request.function() == Function::kEnqueueWriteImage;
  const Triple extent = request.Sizes(Param::kRegion);
  const TransferSide place = InImage(image, request.Sizes(Param::kOrigin), extent);
  const uint64_t row_pitch = request.Get(Param::kRowPitch);
  const uint64_t slice_pitch = request.Get(Param::kSlicePitch);
  Require(slice_pitch == 0 || HasSlices(*image->image), CL_INVALID_VALUE, "the slice pitch must be 0 for {}", *image);
  const std::optional<Region> host = image->image->Pixels({}, extent, row_pitch, slice_pitch);
  Require(host && host->row_pitch >= host->width, CL_INVALID_VALUE, "a pitch is too small for the region");
  TransferWithHost(request, queue, writes ? CL_COMMAND_WRITE_IMAGE : CL_COMMAND_READ_IMAGE, writes, place, *host);
}

void CopyBuffer(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const MemoryPtr source = BufferOf(request, Param::kSrcBuffer, *queue);
  const MemoryPtr target = BufferOf(request, Param::kDstBuffer, *queue);
  const uint64_t size = SizeOf(request, *queue);
  CopyOnDevice(request, queue, CL_COMMAND_COPY_BUFFER,
               InMemory(source, Region::Line(request.Get(Param::kSrcOffset), size)),
               InMemory(target, Region::Line(request.Get(Param::kDstOffset), size)));
}

void CopyRect(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const MemoryPtr source = BufferOf(request, Param::kSrcBuffer, *queue);
  const MemoryPtr target = BufferOf(request, Param::kDstBuffer, *queue);
  const Region from = RectOf(request, Param::kSrcOrigin, Param::kSrcRowPitch, Param::kSrcSlicePitch);
  const Region to = RectOf(request, Param::kDstOrigin, Param::kDstRowPitch, Param::kDstSlicePitch);
  Require(source != target || (from.row_pitch == to.row_pitch && from.slice_pitch == to.slice_pitch), CL_INVALID_VALUE,
          "a copy within {} needs the same pitches on both sides", *source);
  CopyOnDevice(request, queue, CL_COMMAND_COPY_BUFFER_RECT, InMemory(source, from), InMemory(target, to));
}

void CopyImage(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const MemoryPtr source = ImageOf(request, Param::kSrcImage, *queue);
  const MemoryPtr target = ImageOf(request, Param::kDstImage, *queue);
  Require(IsSameFormat(source->image->format, target->image->format), CL_IMAGE_FORMAT_MISMATCH,
          "{} and {} have two formats", *source, *target);
  const Triple extent = request.Sizes(Param::kRegion);
  CopyOnDevice(request, queue, CL_COMMAND_COPY_IMAGE, InImage(source, request.Sizes(Param::kSrcOrigin), extent),
               InImage(target, request.Sizes(Param::kDstOrigin), extent));
}

void CopyBetweenKinds(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const bool to_image = request.function() == Function::kEnqueueCopyBufferToImage;
  const MemoryPtr image = ImageOf(request, to_image ? Param::kDstImage : Param::kSrcImage, *queue);
  const MemoryPtr buffer = BufferOf(request, to_image ? Param::kSrcBuffer : Param::kDstBuffer, *queue);
  Require(image->parent != buffer || image->image->type != CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_INVALID_MEM_OBJECT,
          "{} was made from {}", *image, *buffer);
  const TransferSide pixels =
      InImage(image, request.Sizes(to_image ? Param::kDstOrigin : Param::kSrcOrigin), request.Sizes(Param::kRegion));
  const TransferSide bytes = InMemory(
      buffer, Region::Line(request.Get(to_image ? Param::kSrcOffset : Param::kDstOffset), pixels.region.size()));
  if (to_image) return CopyOnDevice(request, queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, bytes, pixels);
  CopyOnDevice(request, queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, pixels, bytes);
}

void FillBuffer(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const MemoryPtr buffer = BufferOf(request, Param::kBuffer, *queue);
  const Region line = Region::Line(request.Get(Param::kOffset), request.Get(Param::kSize));
  EnqueueFill(request, queue, CL_COMMAND_FILL_BUFFER, InMemory(buffer, line),
              PatternOf(request, line.offset, line.width));
}

// The color is four floats, ints or uints, as the image's type has it, or one float for a depth.
std::string PixelOfColor(const ImageLayout& image, const void* given) {
  const PixelCodec codec(image.format);
  const ColorKind kind = codec.kind();
  std::array<uint32_t, 4> words{};
  std::memcpy(words.data(), given, image.format.image_channel_order == CL_DEPTH ? sizeof words[0] : sizeof words);
  Color color{};
  std::ranges::transform(words, color.begin(), [&](uint32_t word) -> double {
    if (kind == ColorKind::kFloat) return std::bit_cast<float>(word);
    return kind == ColorKind::kInt ? static_cast<double>(static_cast<int32_t>(word)) : word;
  });
  std::string pixel(image.pixel_size, '\0');
  codec.Store(color, pixel.data());
  return pixel;
}

void FillImage(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const MemoryPtr image = ImageOf(request, Param::kImage, *queue);
  const auto* color = request.Get<const void*>(Param::kFillColor);
  Require(color != nullptr, CL_INVALID_VALUE, "the color is null");
  EnqueueFill(request, queue, CL_COMMAND_FILL_IMAGE,
              InImage(image, request.Sizes(Param::kOrigin), request.Sizes(Param::kRegion)),
              PixelOfColor(*image->image, color));
}

}  // namespace

Handlers TransferHandlers() {
  return {{Function::kEnqueueReadBuffer, TransferBuffer},
          {Function::kEnqueueWriteBuffer, TransferBuffer},
          {Function::kEnqueueReadBufferRect, TransferRect},
          {Function::kEnqueueWriteBufferRect, TransferRect},
          {Function::kEnqueueReadImage, TransferImage},
          {Function::kEnqueueWriteImage, TransferImage},
          {Function::kEnqueueCopyBuffer, CopyBuffer},
          {Function::kEnqueueCopyBufferRect, CopyRect},
          {Function::kEnqueueCopyImage, CopyImage},
          {Function::kEnqueueCopyImageToBuffer, CopyBetweenKinds},
          {Function::kEnqueueCopyBufferToImage, CopyBetweenKinds},
          {Function::kEnqueueFillBuffer, FillBuffer},
          {Function::kEnqueueFillImage, FillImage}};
}

}  // namespace cltape::sim
