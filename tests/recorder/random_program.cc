#include "recorder/random_program.h"

#include <deque>
#include <map>
#include <ostream>
#include <thread>

namespace cltape::test {
namespace {

constexpr Sizes kPixels = {4, 2, 1};
constexpr Sizes kRect = {8, 2, 2};

class Runner {
 public:
  explicit Runner(Host& host) : host_(host), api_(host.api), kernel_(host.Kernel()) {
    queues_ = {host.queue, host.Queue(), host.Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
    Ints zeros(kCount);
    cl_mem parent = host.Buffer(CL_MEM_COPY_HOST_PTR, Ints(3 * kCount).data(), 3 * kBytes);
    const cl_buffer_region part = {2 * kBytes, kBytes};  // NVIDIA's alignment is 512 bytes.
    buffers_ = {host.Filled(0), host.Filled(0), host.Buffer(CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, zeros.data()),
                host.Buffer(CL_MEM_USE_HOST_PTR, shared_.data()),
                host.Keep(api_.CreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, nullptr))};
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    image_ = host.Keep(api_.CreateImage2D(host.context, CL_MEM_COPY_HOST_PTR, &format, kPixels[0], kPixels[1], 0,
                                          zeros.data(), nullptr));
  }

  void Run(const Operation& operation) {
    const auto kind = static_cast<Operation::Kind>(operation.kind % Operation::kKinds);
    cl_command_queue queue = queues_[operation.queue % queues_.size()];
    // PoCL 3.1 crashes in a copy between an image and a sub-buffer, which is the last one.
    const bool copies_image = kind == Operation::kCopyToImage || kind == Operation::kCopyFromImage;
    cl_mem buffer = buffers_[operation.buffer % (buffers_.size() - (copies_image ? 1 : 0))];
    cl_mem other = buffers_[(operation.buffer % buffers_.size() + 1) % buffers_.size()];
    const size_t offset = operation.place % 8 * 16;
    const size_t size = (1 + operation.place / 8 % 8) * 16;
    const Sizes origin = {offset, 0, 0};
    const cl_bool blocks = operation.ending % 4 == 0;

    std::vector<cl_mem> touched = {buffer};
    if (kind == Operation::kCopy || kind == Operation::kStage) touched.push_back(other);
    if (kind == Operation::kWriteImage || copies_image) touched.push_back(image_);
    std::vector<cl_event> waits;
    for (cl_mem memory : touched) {
      if (last_.contains(memory)) waits.push_back(last_[memory]);
    }
    if (kind == Operation::kGatedWrite) waits.push_back(host_.UserEvent());
    const auto count = static_cast<cl_uint>(waits.size());
    const cl_event* list = waits.empty() ? nullptr : waits.data();
    cl_event* done = host_.NewEvent();
    int* data = storage_.emplace_back(kCount, kind == Operation::kGatedWrite ? 0 : operation.value).data();

    switch (kind) {
      case Operation::kWrite:
        api_.EnqueueWriteBuffer(queue, buffer, blocks, offset, size, data, count, list, done);
        break;
      case Operation::kWriteRect:
        api_.EnqueueWriteBufferRect(queue, buffer, blocks, origin.data(), kZero.data(), kRect.data(), 16, 64, 12, 48,
                                    data, count, list, done);
        break;
      case Operation::kGatedWrite:
        api_.EnqueueWriteBuffer(queue, buffer, CL_FALSE, offset, size, data, count, list, done);
        std::fill_n(data, kCount, operation.value);
        api_.SetUserEventStatus(waits.back(), CL_COMPLETE);
        break;
      case Operation::kMapWrite:
      case Operation::kMapRead: {
        const cl_map_flags flags = kind == Operation::kMapRead ? CL_MAP_READ : CL_MAP_WRITE;
        auto* mapped = static_cast<int*>(
            api_.EnqueueMapBuffer(queue, buffer, blocks, flags, offset, size, count, list, done, nullptr));
        if (mapped == nullptr || api_.WaitForEvents(1, done) != CL_SUCCESS) return;
        flags == CL_MAP_READ ? host_.SeeBytes(mapped, size) : void(mapped[1] = operation.value);
        api_.EnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, done = host_.NewEvent());
        break;
      }
      case Operation::kFill:
        api_.EnqueueFillBuffer(queue, buffer, data, sizeof *data, offset, size, count, list, done);
        break;
      case Operation::kLaunch:
        api_.SetKernelArg(kernel_, 0, sizeof(cl_mem), &buffer);
        api_.SetKernelArg(kernel_, 1, sizeof *data, data);
        api_.EnqueueNDRangeKernel(queue, kernel_, 1, nullptr, &kCount, nullptr, count, list, done);
        break;
      case Operation::kWriteImage:
        api_.EnqueueWriteImage(queue, image_, blocks, kZero.data(), kPixels.data(), 32, 0, data, count, list, done);
        break;
      case Operation::kRead:
        api_.EnqueueReadBuffer(queue, buffer, blocks, offset, size, data, count, list, done);
        break;
      case Operation::kReadRect:
        api_.EnqueueReadBufferRect(queue, buffer, blocks, origin.data(), kZero.data(), kRect.data(), 16, 64, 12, 48,
                                   data, count, list, done);
        break;
      case Operation::kCopy:
        api_.EnqueueCopyBuffer(queue, buffer, other, offset, 0, size, count, list, done);
        break;
      case Operation::kStage: {
        cl_event* read = host_.NewEvent();
        api_.EnqueueReadBuffer(queue, buffer, CL_FALSE, offset, size, data, count, list, read);
        if (on_nvidia_) api_.WaitForEvents(1, read);  // It sends stale bytes in so small a write.
        api_.EnqueueWriteBuffer(queue, other, blocks, 0, size + 8, data, 1, read, done);
        break;
      }
      case Operation::kCopyToImage:
        api_.EnqueueCopyBufferToImage(queue, buffer, image_, offset, kZero.data(), kPixels.data(), count, list, done);
        break;
      case Operation::kCopyFromImage:
        api_.EnqueueCopyImageToBuffer(queue, image_, buffer, kZero.data(), kPixels.data(), offset, count, list, done);
        break;
      case Operation::kFinish:
        api_.Finish(queue);
        return;
      default:
        api_.EnqueueMarkerWithWaitList(queue, count, list, done);
    }
    for (cl_mem memory : touched) last_[memory] = *done;
    if (kind >= Operation::kRead) read_.push_back(&storage_.back());
    if (End(operation.ending % 4, queue, *done) && kind >= Operation::kRead) host_.See(storage_.back());
  }

  void SeeAll() {
    for (cl_command_queue queue : queues_) api_.Finish(queue);
    for (const Ints* values : read_) host_.See(*values);
    for (cl_mem buffer : buffers_) host_.See(host_.Read(buffer));
    Ints pixels(kPixels[0] * kPixels[1]);
    api_.EnqueueReadImage(host_.queue, image_, CL_TRUE, kZero.data(), kPixels.data(), 0, 0, pixels.data(), 0, nullptr,
                          nullptr);
    host_.See(pixels);
  }

 private:
  // Whether the command is now known to be complete.
  bool End(unsigned how, cl_command_queue queue, cl_event done) {
    if (how == 1) api_.WaitForEvents(1, &done);
    if (how != 2) return how == 1;
    api_.Flush(queue);
    cl_int status = CL_QUEUED;
    while (api_.GetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr) == CL_SUCCESS &&
           status > CL_COMPLETE) {
      std::this_thread::yield();
    }
    return true;
  }

  alignas(128) std::array<int, kCount> shared_{};
  Host& host_;
  Backend& api_;
  cl_kernel kernel_;
  bool on_nvidia_ = host_.IsOnNvidia();
  std::vector<cl_command_queue> queues_;
  std::vector<cl_mem> buffers_;
  cl_mem image_ = nullptr;
  std::map<cl_mem, cl_event> last_;
  std::deque<Ints> storage_;
  std::vector<const Ints*> read_;
};

}  // namespace

std::ostream& operator<<(std::ostream& out, const Operation& operation) {
  return out << '{' << operation.kind % Operation::kKinds << ", " << operation.queue << ", " << operation.buffer << ", "
             << operation.place << ", " << operation.ending << ", " << operation.value << '}';
}

Program RandomProgram(std::vector<Operation> operations) {
  return [operations = std::move(operations)](Host& host) {
    Runner runner(host);
    for (const Operation& operation : operations) runner.Run(operation);
    runner.SeeAll();
  };
}

}  // namespace cltape::test
