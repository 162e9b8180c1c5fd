#include "late_sources.h"

#include <algorithm>

namespace cltape::test {
namespace {

constexpr int kLateValue = 7;
constexpr size_t kRoom = size_t{256} << 10;

}  // namespace

bool LateSource::Arrives(Host& host) const {
  using enum Target;
  Backend& api = host.api;
  cl_command_queue queue = host.queue;
  const auto heap = std::make_shared<Ints>(kRoom / sizeof(int));
  host.AtEnd([heap] {});
  int* bytes = heap->data();
  if (source == Source::kHostPtr || source == Source::kPartOfAHostPtr) {
    const size_t shared = source == Source::kHostPtr ? kRoom : size / 2;
    Ints copy(heap->size());
    api.EnqueueReadBuffer(queue, host.Buffer(CL_MEM_USE_HOST_PTR, bytes, shared), CL_TRUE, 0, shared, copy.data(), 0,
                          nullptr, nullptr);
  } else if (source == Source::kUnusedHostPtr) {
    host.Buffer(CL_MEM_USE_HOST_PTR, bytes, kRoom);
  } else if (source == Source::kMapped) {
    bytes = static_cast<int*>(api.EnqueueMapBuffer(queue, host.Buffer(CL_MEM_COPY_HOST_PTR, bytes, kRoom), CL_TRUE,
                                                   CL_MAP_WRITE, 0, kRoom, 0, nullptr, nullptr, nullptr));
  }

  Ints result(size / sizeof(int));
  const bool from_host = target == kFromHost || target == kFromHostAndUsed;
  cl_mem to = from_host ? host.Buffer(CL_MEM_COPY_HOST_PTR, result.data(), size) : host.Buffer(0, nullptr, size);
  if (target == kFromHostAndUsed) host.Read(to);
  const cl_image_format format = {CL_R, CL_SIGNED_INT32};
  const Sizes pixels = {result.size(), 1, 1};
  cl_mem image = target != kImage
                     ? nullptr
                     : host.Keep(api.CreateImage2D(host.context, 0, &format, pixels[0], 1, 0, nullptr, nullptr));
  void* svm = target == kSvm ? api.SVMAlloc(host.context, CL_MEM_READ_WRITE, size, 0) : nullptr;

  // It keeps the read from ending before the write's call, so that the answer owes nothing to timing.
  cl_mem from = host.Buffer(CL_MEM_COPY_HOST_PTR, Ints(heap->size(), kLateValue).data(), kRoom);
  cl_event gate = host.UserEvent();
  api.EnqueueBarrierWithWaitList(queue, 1, &gate, nullptr);
  if (!gated) api.EnqueueReadBuffer(queue, from, CL_FALSE, 0, kRoom, bytes, 0, nullptr, nullptr);
  const bool opens_first = blocking || waits;
  if (opens_first) api.SetUserEventStatus(gate, CL_COMPLETE);
  if (waits) api.Finish(queue);

  if (target == kOneRow || target == kRows) {
    const Sizes rows = target == kOneRow ? Sizes{size, 1, 1} : Sizes{size / 2, 2, 1};
    api.EnqueueWriteBufferRect(queue, to, CL_FALSE, kZero.data(), kZero.data(), rows.data(), 0, 0, 0, 0, bytes, 0,
                               nullptr, nullptr);
  } else if (target == kImage) {
    api.EnqueueWriteImage(queue, image, CL_FALSE, kZero.data(), pixels.data(), 0, 0, bytes, 0, nullptr, nullptr);
    api.EnqueueCopyImageToBuffer(queue, image, to, kZero.data(), pixels.data(), 0, 0, nullptr, nullptr);
  } else if (target == kSvm) {
    api.EnqueueSVMMemcpy(queue, CL_FALSE, svm, bytes, size, 0, nullptr, nullptr);
  } else {
    api.EnqueueWriteBuffer(queue, to, blocking ? CL_TRUE : CL_FALSE, 0, size, bytes, 0, nullptr, nullptr);
  }
  if (gated) std::fill_n(bytes, result.size(), kLateValue);
  if (!opens_first) api.SetUserEventStatus(gate, CL_COMPLETE);

  if (svm != nullptr) {
    api.EnqueueSVMMemcpy(queue, CL_TRUE, result.data(), svm, size, 0, nullptr, nullptr);
    api.SVMFree(host.context, svm);
  } else {
    api.EnqueueReadBuffer(queue, to, CL_TRUE, 0, size, result.data(), 0, nullptr, nullptr);
  }
  return result == Ints(result.size(), kLateValue);
}

std::vector<LateSource> LateSources() {
  using enum LateSource::Target;
  using enum LateSource::Source;
  return {{.question = "a write behind a read: 4 bytes", .size = 4},
          {.question = "a write behind a read: 64 KiB", .size = 65536},
          {.question = "a write behind a read: over 64 KiB", .size = 65540},
          {.question = "a write behind a read: blocking", .blocking = true},
          {.question = "a write behind a read: after a wait", .waits = true},
          {.question = "a write behind a read: to a new buffer that was filled at its creation", .target = kFromHost},
          {.question = "a write behind a read: to such a buffer after a command", .target = kFromHostAndUsed},
          {.question = "a write behind a read: a rectangle of one row", .target = kOneRow},
          {.question = "a write behind a read: a rectangle of two rows", .target = kRows},
          {.question = "a write behind a read: to an image", .target = kImage},
          {.question = "a write behind a read: to SVM", .target = kSvm},
          {.question = "a write behind a read: from mapped memory", .source = kMapped},
          {.question = "a write behind a read: from a host_ptr", .source = kHostPtr},
          {.question = "a write behind a read: from a host_ptr that no command has used", .source = kUnusedHostPtr},
          {.question = "a write behind a read: from a host_ptr and past it", .source = kPartOfAHostPtr},
          {.question = "a write behind a user event, whose source the host fills late", .gated = true}};
}

}  // namespace cltape::test
