// A queue's commands on images.
#include "api/raii/calls.h"
#include "api/raii/memory/open_map.h"
#include "base/text/text.h"
#include "cltape/raii/queue.h"

namespace cltape {
namespace {

void CheckHostPixels(const internal::Enqueuing& call, const ImagePart& part, size_t host_size) {
  if (host_size == part.size_bytes()) return;
  call.Refuse(Format("the pixels have {}, and the host data has {}", ByteSize(part.size_bytes()), ByteSize(host_size)));
}

// The name of a channel type says whether it holds plain integers.
std::string_view ColorTypeOf(cl_image_format format) {
  const std::string type = EnumName(EnumGroup::kChannelType, format.image_channel_data_type);
  return type.starts_with("CL_SIGNED_") ? "cl_int4" : type.starts_with("CL_UNSIGNED_") ? "cl_uint4" : "cl_float4";
}

// The driver gets only a pointer, and would take the bits of a wrong type without a word.
Event FillPixels(const Queue& queue, const ImagePart& part, const void* color, std::string_view type,
                 const WaitList& after) {
  internal::Enqueuing call(ReferenceOf(queue), Function::kEnqueueFillImage, after);
  const cl_image_format format = part.image().format();
  if (type != ColorTypeOf(format)) {
    call.Refuse(Format("the color for {} is a {}, and no {}",
                       EnumName(EnumGroup::kChannelType, format.image_channel_data_type), ColorTypeOf(format), type));
  }
  return call.Run(HandleOf(part.image()), color, part.origin().data(), part.region().data());
}

}  // namespace

Event Queue::WriteBytes(const ImagePart& to, Source from, cl_bool blocking, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueWriteImage, after);
  CheckHostPixels(call, to, from.size());
  return call.RunWithHostMemory(HandleOf(to.image()), blocking, to.origin().data(), to.region().data(), 0, 0,
                                from.data());
}

Event Queue::ReadBytes(const ImagePart& from, Target to, cl_bool blocking, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueReadImage, after);
  CheckHostPixels(call, from, to.size());
  return call.RunWithHostMemory(HandleOf(from.image()), blocking, from.origin().data(), from.region().data(), 0, 0,
                                to.data());
}

Event Queue::Copy(const ImagePart& from, const ImagePart& to, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueCopyImage, after);
  const Coordinates& size = from.region();
  const Coordinates& room = to.region();
  if (size[0] > room[0] || size[1] > room[1] || size[2] > room[2]) {
    call.Refuse(Format("{}x{}x{} pixels don't fit in {}x{}x{}", size[0], size[1], size[2], room[0], room[1], room[2]));
  }
  return call.Run(HandleOf(from.image()), HandleOf(to.image()), from.origin().data(), to.origin().data(), size.data());
}

Event Queue::CopyBytes(const ImagePart& from, const InBuffer& to, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueCopyImageToBuffer, after);
  call.CheckFits(from.size_bytes(), to.elements);
  return call.Run(HandleOf(from.image()), to.memory.As<cl_mem>(), from.origin().data(), from.region().data(),
                  to.elements.offset());
}

Event Queue::CopyBytes(const InBuffer& from, const ImagePart& to, const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueCopyBufferToImage, after);
  call.CheckFits(to.size_bytes(), from.elements);
  return call.Run(from.memory.As<cl_mem>(), HandleOf(to.image()), from.elements.offset(), to.origin().data(),
                  to.region().data());
}

Event Queue::Fill(const ImagePart& part, const cl_float4& color, const WaitList& after) const {
  return FillPixels(*this, part, &color, "cl_float4", after);
}

Event Queue::Fill(const ImagePart& part, const cl_int4& color, const WaitList& after) const {
  return FillPixels(*this, part, &color, "cl_int4", after);
}

Event Queue::Fill(const ImagePart& part, const cl_uint4& color, const WaitList& after) const {
  return FillPixels(*this, part, &color, "cl_uint4", after);
}

MappedView Queue::MapPixels(const ImagePart& part, size_t pixel_size, cl_map_flags flags, cl_bool blocking,
                            const WaitList& after) const {
  internal::Enqueuing call(ReferenceOf(*this), Function::kEnqueueMapImage, after);
  const Image& image = part.image();
  if (pixel_size != image.pixel_size()) {
    call.Refuse(Format("the image's pixels have {}, and the view's have {}", ByteSize(image.pixel_size()),
                       ByteSize(pixel_size)));
  }
  MappedView::Shape shape{.region = part.region()};
  Event mapped = call.Run(HandleOf(image), blocking, flags, part.origin().data(), part.region().data(),
                          &shape.row_pitch, &shape.slice_pitch);
  shape.data = call.result;
  return {shape, {.queue = ReferenceOf(*this), .memory = ReferenceOf(image), .event = std::move(mapped)}};
}

}  // namespace cltape
