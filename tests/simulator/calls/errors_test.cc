// The specification's error codes: a valid call of each function, with one thing changed at a time. Those of programs
// and kernels are in their own tests.
#include <gmock/gmock.h>

#include <map>
#include <sstream>

#include "cltape/logger.h"
#include "simulator/simulated_host.h"
#include "simulator/valid_calls.h"

namespace cltape::test {
namespace {

struct Change {
  template <typename T>
  Change(Param param, T value) : param(param), word(Call(Function::kFinish, value).At(0)) {}

  Param param;
  uint64_t word;
};

DeviceProfile WithNativeKernels() {
  DeviceProfile profile = Portable();
  profile.execution_capabilities |= CL_EXEC_NATIVE_KERNEL;
  return profile;
}

class ErrorCodes : public testing::Test, public SimulatedHost, public ValidCalls {
 protected:
  // Calls with a device's limit in their way are hazards too; those have their own tests.
  explicit ErrorCodes(std::vector<DeviceProfile> profiles = {WithNativeKernels()})
      : SimulatedHost(std::move(profiles), {.ignore = {HazardKind::kDeviceLimit}}),
        ValidCalls(static_cast<Host&>(*this)) {}

  cl_int Try(Function function, const std::vector<Change>& changes = {}) {
    Call call = valid.at(function);
    for (const Change& change : changes) call.Set(change.param, change.word);
    gpu.Handle(call);
    EXPECT_TRUE(call.status() == CL_SUCCESS || call.result() == nullptr);
    return call.status();
  }

  void Expect(cl_int error, const std::vector<Function>& functions, const std::vector<Change>& changes) {
    for (const Function function : functions) {
      EXPECT_EQ(StatusName(Try(function, changes)), StatusName(error))
          << Info(function).name << ", " << Info(function).Parameter(changes[0].param).name << " = " << changes[0].word;
    }
  }

  // Those of the valid calls that have all these parameters.
  std::vector<Function> With(std::initializer_list<Param> params) const {
    std::vector<Function> functions;
    for (const auto& [function, call] : valid) {
      if (std::ranges::all_of(params, [&info = call.info()](Param param) { return info.Has(param); })) {
        functions.push_back(function);
      }
    }
    EXPECT_FALSE(functions.empty());
    return functions;
  }
};

TEST_F(ErrorCodes, TheUnchangedCallsSucceed) {
  for (const auto& [function, call] : valid) EXPECT_EQ(Try(function), CL_SUCCESS) << call.info().name;
}

TEST_F(ErrorCodes, AHandleThatIsNullOrWildOrOfAnotherKind) {
  const std::map<ObjectKind, cl_int> errors = {
      {ObjectKind::kDevice, CL_INVALID_DEVICE},       {ObjectKind::kContext, CL_INVALID_CONTEXT},
      {ObjectKind::kQueue, CL_INVALID_COMMAND_QUEUE}, {ObjectKind::kBuffer, CL_INVALID_MEM_OBJECT},
      {ObjectKind::kImage, CL_INVALID_MEM_OBJECT},    {ObjectKind::kSampler, CL_INVALID_SAMPLER},
      {ObjectKind::kProgram, CL_INVALID_PROGRAM},     {ObjectKind::kKernel, CL_INVALID_KERNEL},
      {ObjectKind::kEvent, CL_INVALID_EVENT}};
  for (const FunctionInfo& info : kFunctions) {
    const bool counts = info.category == Category::kRetain || info.category == Category::kRelease;
    if (counts && info.id != kSVMFree && !info.fetched) valid.emplace(info.id, Call(info.id));
  }
  for (const auto& [function, call] : valid) {
    for (const ParameterInfo& parameter : call.info().parameters) {
      if (parameter.role != Role::kHandle) continue;
      for (const void* bad : std::initializer_list<const void*>{nullptr, data.data(), platform}) {
        Expect(errors.at(parameter.kind), {function}, {{parameter.id, bad}});
      }
    }
  }
  for (const Param param : {kBuffer, kSrcBuffer, kDstBuffer})
    Expect(CL_INVALID_MEM_OBJECT, With({param}), {{param, image}});
  for (const Param param : {kImage, kSrcImage, kDstImage})
    Expect(CL_INVALID_MEM_OBJECT, With({param}), {{param, buffer}});
}

TEST_F(ErrorCodes, WaitLists) {
  api.EnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, svm, 16, 0, nullptr, nullptr);
  Host stranger(gpu);
  cl_event foreign = stranger.UserEvent();
  cl_event failed = UserEvent();
  api.SetUserEventStatus(failed, -1);
  const std::vector<Function> commands = With({kEventList, kEvent});
  Expect(CL_INVALID_EVENT_WAIT_LIST, commands, {{kNumEvents, 1}});
  Expect(CL_INVALID_EVENT_WAIT_LIST, commands, {{kEventList, &event}});
  Expect(CL_INVALID_EVENT_WAIT_LIST, commands, {{kEventList, &buffer}, {kNumEvents, 1}});
  Expect(CL_INVALID_CONTEXT, With({kCommandQueue, kEventList}), {{kEventList, &foreign}, {kNumEvents, 1}});
  Expect(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, With({kBlocking}), {{kEventList, &failed}, {kNumEvents, 1}});

  Expect(CL_INVALID_VALUE, {kWaitForEvents, kEnqueueWaitForEvents}, {{kNumEvents, 0}});
  Expect(CL_INVALID_VALUE, {kWaitForEvents, kEnqueueWaitForEvents}, {{kEventList, nullptr}});
  Expect(CL_INVALID_EVENT, {kWaitForEvents, kEnqueueWaitForEvents}, {{kEventList, &buffer}});
  const std::array mixed = {event, foreign};
  Expect(CL_INVALID_CONTEXT, {kWaitForEvents}, {{kEventList, mixed.data()}, {kNumEvents, 2}});
  Expect(CL_INVALID_VALUE, {kEnqueueMarker}, {{kEvent, nullptr}});
}

TEST_F(ErrorCodes, ObjectsOfAnotherContext) {
  const Host stranger(gpu);
  for (const Param param : {kBuffer, kImage, kSrcBuffer, kSrcImage, kMemobj, kKernel}) {
    Expect(CL_INVALID_CONTEXT, With({kCommandQueue, param}), {{kCommandQueue, stranger.queue}});
  }
  Expect(CL_INVALID_CONTEXT, {kEnqueueMigrateMemObjects, kEnqueueSVMMap, kEnqueueSVMMemFill},
         {{kCommandQueue, stranger.queue}});
}

TEST_F(ErrorCodes, Queries) {
  Expect(CL_INVALID_VALUE, With({kParamName}), {{kParamName, 0x7777}});
  Expect(CL_INVALID_VALUE, With({kParamName}), {{kParamValueSize, 1}});
  Expect(CL_PROFILING_INFO_NOT_AVAILABLE, {kGetEventProfilingInfo}, {{kEvent, UserEvent()}});
  Fill(buffer, 0, profiled, {}, &marker);
  Expect(CL_PROFILING_INFO_NOT_AVAILABLE, {kGetEventProfilingInfo}, {{kEvent, marker}});
  Expect(CL_INVALID_VALUE, {kGetSupportedImageFormats}, {{kImageType, CL_MEM_OBJECT_BUFFER}});
  Expect(CL_INVALID_VALUE, {kGetSupportedImageFormats}, {{kNumEntries, 0}});
}

TEST_F(ErrorCodes, ContextsQueuesSamplersAndEvents) {
  const std::vector contexts = {kCreateContext, kCreateContextFromType};
  const std::array<intptr_t, 3> unknown = {0x7777, 1, 0};
  const std::array<intptr_t, 3> wild = {CL_CONTEXT_PLATFORM, 1, 0};
  Expect(CL_INVALID_PROPERTY, contexts, {{kProperties, unknown.data()}});
  Expect(CL_INVALID_PLATFORM, contexts, {{kProperties, wild.data()}});
  Expect(CL_INVALID_VALUE, contexts, {{kUserData, this}});
  Expect(CL_INVALID_VALUE, {kCreateContext}, {{kNumDevices, 0}});
  Expect(CL_INVALID_DEVICE, {kCreateContext}, {{kDeviceList, &buffer}});
  Expect(CL_INVALID_DEVICE_TYPE, {kCreateContextFromType}, {{kDeviceType, 0}});
  Expect(CL_SUCCESS, {kCreateContextFromType}, {{kDeviceType, static_cast<int>(CL_DEVICE_TYPE_ALL)}});
  Expect(CL_DEVICE_NOT_FOUND, {kCreateContextFromType}, {{kDeviceType, CL_DEVICE_TYPE_CPU}});

  Expect(CL_INVALID_VALUE, {kCreateCommandQueue, kSetCommandQueueProperty}, {{kProperties, 1 << 20}});
  Expect(CL_INVALID_VALUE, {kCreateCommandQueueWithProperties, kCreateSamplerWithProperties},
         {{kProperties, unknown.data()}});
  for (const Param param : {kAddressingMode, kFilterMode, kNormalizedCoords}) {
    Expect(CL_INVALID_VALUE, {kCreateSampler}, {{param, 0}});
  }

  Expect(CL_INVALID_VALUE, {kSetEventCallback, kSetMemObjectDestructorCallback, kSetContextDestructorCallback},
         {{kPfnNotify, nullptr}});
  Expect(CL_INVALID_VALUE, {kSetEventCallback}, {{kCommandExecCallbackType, CL_QUEUED}});
  cl_event user = UserEvent();
  EXPECT_EQ(api.SetUserEventStatus(event, CL_COMPLETE), CL_INVALID_EVENT);
  EXPECT_EQ(api.SetUserEventStatus(user, CL_RUNNING), CL_INVALID_VALUE);
  EXPECT_EQ(api.SetUserEventStatus(user, CL_COMPLETE), CL_SUCCESS);
  EXPECT_EQ(api.SetUserEventStatus(user, CL_COMPLETE), CL_INVALID_OPERATION);
}

TEST_F(ErrorCodes, NewBuffersAndImages) {
  const std::vector<Function> all = With({kHostPtr});
  for (const int flags : {1 << 20, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
                          CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS}) {
    Expect(CL_INVALID_VALUE, all, {{kFlags, flags}});
  }
  Expect(CL_INVALID_HOST_PTR, all, {{kHostPtr, data.data()}});
  Expect(CL_INVALID_HOST_PTR, all, {{kFlags, CL_MEM_COPY_HOST_PTR}});
  const std::array<intptr_t, 3> unknown = {0x7777, 1, 0};
  Expect(CL_INVALID_PROPERTY, With({kHostPtr, kProperties}), {{kProperties, unknown.data()}});
  for (const size_t size : {size_t{0}, kFar[0]})
    Expect(CL_INVALID_BUFFER_SIZE, With({kHostPtr, kSize}), {{kSize, size}});

  const cl_buffer_region regions[] = {{0, 0}, {0, kBytes + 1}, {4, 4}};
  Expect(CL_INVALID_BUFFER_SIZE, {kCreateSubBuffer}, {{kBufferCreateInfo, &regions[0]}});
  Expect(CL_INVALID_VALUE, {kCreateSubBuffer}, {{kBufferCreateInfo, &regions[1]}});
  Expect(CL_MISALIGNED_SUB_BUFFER_OFFSET, {kCreateSubBuffer}, {{kBufferCreateInfo, &regions[2]}});
  Expect(CL_INVALID_VALUE, {kCreateSubBuffer}, {{kBufferCreateInfo, nullptr}});
  Expect(CL_INVALID_VALUE, {kCreateSubBuffer}, {{kFlags, CL_MEM_READ_WRITE}, {kBuffer, Buffer(CL_MEM_READ_ONLY)}});
  Expect(CL_INVALID_MEM_OBJECT, {kCreateSubBuffer}, {{kBuffer, SubBuffer(buffer, kPart)}});

  const cl_image_format formats[] = {{CL_RGB, CL_FLOAT}, {CL_RGB, CL_UNORM_SHORT_565}};
  Expect(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, With({kImageFormat}), {{kImageFormat, nullptr}});
  Expect(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, With({kImageFormat}), {{kImageFormat, &formats[0]}});
  Expect(CL_IMAGE_FORMAT_NOT_SUPPORTED, With({kImageFormat}), {{kImageFormat, &formats[1]}});
  for (const size_t width : {size_t{0}, kFar[0]}) {
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, width, 8};
    Expect(CL_INVALID_IMAGE_SIZE, With({kImageDesc}), {{kImageDesc, &shape}});
    Expect(CL_INVALID_IMAGE_SIZE, With({kImageWidth}), {{kImageWidth, width}});
  }
  const cl_image_desc shapes[] = {
      {CL_MEM_OBJECT_BUFFER, 8}, {CL_MEM_OBJECT_IMAGE2D, 8, 8, 0, 0, 64}, {CL_MEM_OBJECT_IMAGE1D_BUFFER, 8}};
  for (const cl_image_desc& shape : shapes)
    Expect(CL_INVALID_IMAGE_DESCRIPTOR, With({kImageDesc}), {{kImageDesc, &shape}});
}

TEST_F(ErrorCodes, RegionsOutsideTheirObjects) {
  for (const Param param : {kOffset, kSrcOffset, kDstOffset}) {
    for (const size_t offset : {kBytes - 4, ~size_t{3}}) Expect(CL_INVALID_VALUE, With({param}), {{param, offset}});
  }
  for (const Param param : {kOrigin, kBufferOrigin, kSrcOrigin, kDstOrigin, kRegion}) {
    Expect(CL_INVALID_VALUE, With({param}), {{param, kFar.data()}});
    Expect(CL_INVALID_VALUE, With({param}), {{param, nullptr}});
  }
  Expect(CL_INVALID_VALUE, With({kRegion}), {{kRegion, kZero.data()}});
  for (const Param param : {kRowPitch, kSlicePitch, kBufferRowPitch, kBufferSlicePitch, kHostRowPitch, kHostSlicePitch,
                            kSrcRowPitch, kSrcSlicePitch, kDstRowPitch, kDstSlicePitch}) {
    Expect(CL_INVALID_VALUE, With({param}), {{param, 1}});
  }
  for (const Param param : {kPtr, kPattern, kFillColor, kSvmPtr, kSrcPtr, kDstPtr, kMappedPtr}) {
    Expect(CL_INVALID_VALUE, With({param}), {{param, nullptr}});
  }
  for (const int size : {0, 3, 32, 256}) Expect(CL_INVALID_VALUE, With({kPatternSize}), {{kPatternSize, size}});
}

TEST_F(ErrorCodes, TransfersAndMaps) {
  Expect(CL_MEM_COPY_OVERLAP, With({kSrcBuffer, kDstBuffer}), {{kDstBuffer, buffer}});
  Expect(CL_MEM_COPY_OVERLAP, {kEnqueueCopyBuffer}, {{kDstBuffer, SubBuffer(buffer, kPart)}});
  Expect(CL_MEM_COPY_OVERLAP, {kEnqueueCopyImage}, {{kDstImage, image}});
  Expect(CL_MEM_COPY_OVERLAP, {kEnqueueSVMMemcpy}, {{kDstPtr, svm}});
  Expect(CL_IMAGE_FORMAT_MISMATCH, {kEnqueueCopyImage}, {{kDstImage, Image(kShape, 0, nullptr, {CL_R, CL_FLOAT})}});

  Expect(CL_INVALID_OPERATION, With({kBlocking, kBuffer}), {{kBuffer, Buffer(CL_MEM_HOST_NO_ACCESS)}});
  Expect(CL_INVALID_OPERATION, With({kBlocking, kImage}), {{kImage, NewImage(CL_MEM_HOST_NO_ACCESS)}});
  Expect(CL_INVALID_OPERATION, {kEnqueueReadBuffer, kEnqueueMapBuffer}, {{kBuffer, Buffer(CL_MEM_HOST_WRITE_ONLY)}});
  Expect(CL_INVALID_OPERATION, {kEnqueueWriteBuffer}, {{kBuffer, Buffer(CL_MEM_HOST_READ_ONLY)}});

  Expect(CL_INVALID_VALUE, With({kMapFlags}), {{kMapFlags, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION}});
  Expect(CL_INVALID_VALUE, With({kMapFlags, kSize}), {{kSize, 0}});
  Expect(CL_INVALID_VALUE, {kEnqueueMapImage}, {{kImageRowPitch, nullptr}});
  Map(other_buffer, CL_MAP_WRITE);
  Expect(CL_INVALID_OPERATION, {kEnqueueMapBuffer}, {{kMapFlags, CL_MAP_WRITE}, {kBuffer, other_buffer}});
  Expect(CL_INVALID_VALUE, {kEnqueueUnmapMemObject}, {{kMemobj, buffer}});
  Expect(CL_INVALID_VALUE, {kEnqueueMigrateMemObjects, kEnqueueSVMMigrateMem}, {{kFlags, 1 << 20}});
  Expect(CL_INVALID_VALUE, {kEnqueueMigrateMemObjects}, {{kNumMemObjects, 0}});
  Expect(CL_INVALID_VALUE, {kEnqueueSVMFree}, {{kNumSvmPointers, 1}});
}

TEST_F(ErrorCodes, Launches) {
  const std::vector launch = {kEnqueueNDRangeKernel};
  const Sizes odd = {3};
  const Sizes last = {~size_t{0}};
  const Sizes large = {512};
  for (const int dimensions : {0, 4}) Expect(CL_INVALID_WORK_DIMENSION, launch, {{kWorkDim, dimensions}});
  Expect(CL_INVALID_GLOBAL_OFFSET, launch, {{kGlobalWorkOffset, last.data()}});
  Expect(CL_INVALID_WORK_GROUP_SIZE, launch, {{kLocalWorkSize, odd.data()}});
  Expect(CL_INVALID_WORK_GROUP_SIZE, launch, {{kLocalWorkSize, kZero.data()}});
  Expect(CL_INVALID_WORK_GROUP_SIZE, launch, {{kLocalWorkSize, large.data()}, {kGlobalWorkSize, large.data()}});
  const Sizes deep = {1, 1, 128};
  Expect(CL_INVALID_WORK_ITEM_SIZE, launch,
         {{kLocalWorkSize, deep.data()}, {kGlobalWorkSize, deep.data()}, {kWorkDim, 3}});
  Expect(CL_INVALID_KERNEL_ARGS, With({kKernel}), {{kKernel, Kernel()}});
  Expect(CL_INVALID_VALUE, {kEnqueueNativeKernel}, {{kUserFunc, nullptr}});
  Expect(CL_INVALID_VALUE, {kEnqueueNativeKernel}, {{kCbArgs, 4}});
}

TEST_F(ErrorCodes, TheLogNamesTheRule) {
  std::ostringstream log;
  Logger logger(gpu, log);
  logger.EnqueueReadBuffer(queue, buffer, CL_TRUE, 4, kBytes, data.data(), 0, nullptr, nullptr);
  EXPECT_THAT(log.str(), testing::ContainsRegex("CL_INVALID_VALUE.*256 bytes at offset 4 are not inside buffer#1"));
}

TEST_F(ErrorCodes, WhatIsNotSimulatedSaysSoOnce) {
  testing::internal::CaptureStderr();
  cl_int error = CL_SUCCESS;
  for (int i = 0; i < 2; ++i) EXPECT_EQ(api.CreatePipe(context, 0, 4, 4, nullptr, &error), nullptr);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "cltape: not simulated: pipes\n");
  EXPECT_EQ(error, CL_INVALID_OPERATION);
}

// The second device is a poorer one, and what suits the first is refused there.
class ErrorCodesOfTwoDevices : public ErrorCodes {
 protected:
  static DeviceProfile Poorer() {
    DeviceProfile profile = Portable();
    profile.mem_base_addr_align *= 2;
    profile.image2d_max_width /= 2;
    profile.svm_capabilities = 0;
    profile.queue_on_host_properties = CL_QUEUE_PROFILING_ENABLE;
    return profile;
  }

  ErrorCodesOfTwoDevices() : ErrorCodes({WithNativeKernels(), Poorer()}) {
    api.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices.data(), nullptr);
  }

  std::array<cl_device_id, 2> devices = {};
};

TEST_F(ErrorCodesOfTwoDevices, AnObjectIsCheckedForTheQueuesDevice) {
  Expect(CL_INVALID_DEVICE, {kCreateCommandQueue}, {{kDevice, devices[1]}});
  api.ReleaseContext(std::exchange(context, api.CreateContext(nullptr, 2, devices.data(), nullptr, nullptr, nullptr)));
  Expect(CL_INVALID_QUEUE_PROPERTIES, {kCreateCommandQueue},
         {{kProperties, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}, {kContext, context}, {kDevice, devices[1]}});
  device = devices[1];
  const Change poorer = {kCommandQueue, Queue()};
  cl_mem part = SubBuffer(Buffer(0, nullptr, 1024), {256, kBytes});
  Expect(CL_MISALIGNED_SUB_BUFFER_OFFSET, With({kCommandQueue, kBuffer}), {poorer, {kBuffer, part}});
  cl_mem wide = Image({CL_MEM_OBJECT_IMAGE2D, Portable().image2d_max_width, 2});
  Expect(CL_INVALID_IMAGE_SIZE, With({kCommandQueue, kImage}), {poorer, {kImage, wide}});
  Expect(CL_INVALID_OPERATION, {kEnqueueNativeKernel, kEnqueueSVMMap, kEnqueueSVMMemcpy, kEnqueueSVMFree}, {poorer});
}

}  // namespace
}  // namespace cltape::test
