// A valid call of each function that is not about programs and kernels, for tests that change one argument at a time.
#pragma once

#include <map>

#include "cltape/call.h"
#include "recorder/host.h"

namespace cltape::test {

class ValidCalls {
  Host& host_;

 public:
  using enum Function;
  using enum Param;

  static constexpr Sizes kBox = {4, 2, 1};
  static constexpr Sizes kFar = {size_t{1} << 62, 0, 0};
  static constexpr cl_image_format kFormat = {CL_R, CL_SIGNED_INT32};
  static constexpr cl_image_desc kShape = {CL_MEM_OBJECT_IMAGE2D, 8, 8};
  static constexpr cl_buffer_region kPart = {0, 16};
  static void OnEvent(cl_event /*event*/, cl_int /*status*/, void* /*data*/) {}
  static void OnMemory(cl_mem /*memory*/, void* /*data*/) {}
  static void OnContext(cl_context /*context*/, void* /*data*/) {}
  static void Native(void* /*arguments*/) {}

  explicit ValidCalls(Host& host) : host_(host) {
    Backend& api = host.api;
    cl_device_id& device = host.device;
    cl_context context = host.context;
    cl_command_queue queue = host.queue;
    host.Add(kernel, buffer, 0, profiled, &event);
    api.Finish(profiled);
    api.EnqueueSVMMemFill(queue, svm, data.data(), 4, kBytes, 0, nullptr, nullptr);
    const size_t* z = kZero.data();
    const size_t* box = kBox.data();
    int* p = data.data();
    // The arguments that are left out are 0.
    for (const Call& call : {
             Call(kCreateContext, 0, 1, &device),
             Call(kCreateContextFromType, 0, CL_DEVICE_TYPE_GPU),
             Call(kGetContextInfo, context, CL_CONTEXT_DEVICES, kBytes, p),
             Call(kSetContextDestructorCallback, context, OnContext),
             Call(kCreateCommandQueue, context, device),
             Call(kCreateCommandQueueWithProperties, context, device),
             Call(kGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, kBytes, p),
             Call(kSetCommandQueueProperty, queue, CL_QUEUE_PROFILING_ENABLE),
             Call(kFlush, queue),
             Call(kFinish, queue),
             Call(kCreateBuffer, context, 0, kBytes),
             Call(kCreateBufferWithProperties, context, 0, 0, kBytes),
             Call(kCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &kPart),
             Call(kCreateImage, context, 0, &kFormat, &kShape),
             Call(kCreateImageWithProperties, context, 0, 0, &kFormat, &kShape),
             Call(kCreateImage2D, context, 0, &kFormat, 8, 8),
             Call(kCreateImage3D, context, 0, &kFormat, 4, 4, 4),
             Call(kGetSupportedImageFormats, context, 0, CL_MEM_OBJECT_IMAGE2D, 1, p),
             Call(kGetMemObjectInfo, buffer, CL_MEM_SIZE, kBytes, p),
             Call(kGetImageInfo, image, CL_IMAGE_WIDTH, kBytes, p),
             Call(kSetMemObjectDestructorCallback, buffer, OnMemory),
             Call(kCreateSampler, context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR),
             Call(kCreateSamplerWithProperties, context),
             Call(kGetSamplerInfo, sampler, CL_SAMPLER_CONTEXT, kBytes, p),
             Call(kCreateUserEvent, context),
             Call(kSetEventCallback, event, CL_COMPLETE, OnEvent),
             Call(kWaitForEvents, 1, &event),
             Call(kGetEventInfo, event, CL_EVENT_CONTEXT, kBytes, p),
             Call(kGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, kBytes, p),
             Call(kEnqueueReadBuffer, queue, buffer, CL_TRUE, 0, 16, p),
             Call(kEnqueueWriteBuffer, queue, buffer, CL_TRUE, 0, 16, p),
             Call(kEnqueueReadBufferRect, queue, buffer, CL_TRUE, z, z, box, 0, 0, 0, 0, p),
             Call(kEnqueueWriteBufferRect, queue, buffer, CL_TRUE, z, z, box, 0, 0, 0, 0, p),
             Call(kEnqueueCopyBuffer, queue, buffer, other_buffer, 0, 0, 16),
             Call(kEnqueueCopyBufferRect, queue, buffer, other_buffer, z, z, box),
             Call(kEnqueueFillBuffer, queue, buffer, p, 4, 0, 16),
             Call(kEnqueueMapBuffer, queue, mapped_buffer, CL_TRUE, CL_MAP_READ, 0, 16),
             Call(kEnqueueUnmapMemObject, queue, mapped_buffer, host.Map(mapped_buffer, CL_MAP_READ)),
             Call(kEnqueueMigrateMemObjects, queue, 1, &buffer),
             Call(kEnqueueReadImage, queue, image, CL_TRUE, z, box, 0, 0, p),
             Call(kEnqueueWriteImage, queue, image, CL_TRUE, z, box, 0, 0, p),
             Call(kEnqueueCopyImage, queue, image, other_image, z, z, box),
             Call(kEnqueueCopyImageToBuffer, queue, image, buffer, z, box),
             Call(kEnqueueCopyBufferToImage, queue, buffer, image, 0, z, box),
             Call(kEnqueueFillImage, queue, image, p, z, box),
             Call(kEnqueueMapImage, queue, NewImage(), CL_TRUE, CL_MAP_READ, z, box, &pitch),
             Call(kEnqueueNDRangeKernel, queue, kernel, 1, 0, box),
             Call(kEnqueueTask, queue, kernel),
             Call(kEnqueueNativeKernel, queue, Native),
             Call(kEnqueueMarker, queue, &marker),
             Call(kEnqueueBarrier, queue),
             Call(kEnqueueWaitForEvents, queue, 1, &event),
             Call(kEnqueueMarkerWithWaitList, queue),
             Call(kEnqueueBarrierWithWaitList, queue),
             Call(kEnqueueSVMFree, queue),
             Call(kEnqueueSVMMemcpy, queue, CL_TRUE, p, svm, 16),
             Call(kEnqueueSVMMemFill, queue, svm, p, 4, 16),
             Call(kEnqueueSVMMap, queue, CL_TRUE, CL_MAP_READ, svm, 16),
             Call(kEnqueueSVMUnmap, queue, svm),
             Call(kEnqueueSVMMigrateMem, queue, 1, &svm),
         }) {
      valid.emplace(call.function(), call);
    }
  }

  cl_mem NewImage(cl_mem_flags flags = 0) {
    return host_.Keep(
        host_.api.CreateImage(host_.context, flags | CL_MEM_COPY_HOST_PTR, &kFormat, &kShape, data.data(), nullptr));
  }

  Ints data = Ints(size_t{16} << 10);  // Room for what a driver may make of a wrong pitch or origin.
  size_t pitch = 0;
  cl_event event = nullptr;
  cl_event marker = nullptr;
  cl_command_queue profiled = host_.Queue(CL_QUEUE_PROFILING_ENABLE);
  cl_mem buffer = host_.Filled(0);
  cl_mem other_buffer = host_.Filled(0);
  cl_mem mapped_buffer = host_.Filled(0);
  cl_mem image = NewImage();
  cl_mem other_image = NewImage();
  void* svm = host_.api.SVMAlloc(host_.context, 0, kBytes, 0);
  cl_sampler sampler = host_.api.CreateSampler(host_.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, nullptr);
  cl_kernel kernel = host_.Kernel();
  std::map<Function, Call> valid;
};

}  // namespace cltape::test
