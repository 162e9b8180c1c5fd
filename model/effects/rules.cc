#include "model/effects/rules.h"

#include <array>

#include "cltape/internal/newer_constants.h"

namespace cltape {
namespace {

namespace rules {

using enum EffectKind;
using enum Function;
using Shape = Operand::Shape;
using Where = Operand::Where;
using P = Param;

constexpr Operand Objects(P list) { return {Where::kObject, Shape::kWhole, list}; }
constexpr Operand Buffer(P buffer, P offset) { return {Where::kObject, Shape::kLine, buffer, offset}; }
constexpr Operand Image(P image, P origin) { return {Where::kObject, Shape::kPixels, image, origin}; }
constexpr Operand PackedPixels(P buffer, P offset) { return {Where::kObject, Shape::kPackedPixels, buffer, offset}; }
constexpr Operand Rect(P buffer, P origin, P row_pitch, P slice_pitch) {
  return {Where::kObject, Shape::kRect, buffer, origin, row_pitch, slice_pitch};
}
constexpr Operand Svm(P pointer, Shape shape = Shape::kLine) { return {Where::kSvm, shape, pointer}; }

constexpr Operand kBufferLine = Buffer(P::kBuffer, P::kOffset);
constexpr Operand kBufferRect = Rect(P::kBuffer, P::kBufferOrigin, P::kBufferRowPitch, P::kBufferSlicePitch);
constexpr Operand kImagePixels = Image(P::kImage, P::kOrigin);
constexpr Operand kHostLine = {Where::kHost, Shape::kLine, P::kPtr};
constexpr Operand kHostRect = {Where::kHost,   Shape::kRect,     P::kPtr,
                               P::kHostOrigin, P::kHostRowPitch, P::kHostSlicePitch};
constexpr Operand kHostPixels = {Where::kHost, Shape::kPixels, P::kPtr, {}, P::kRowPitch, P::kSlicePitch};
constexpr Operand kMappedLine = {Where::kHost, Shape::kLine};
constexpr Operand kMappedPixels = {Where::kHost, Shape::kPixels, {}, {}, P::kImageRowPitch, P::kImageSlicePitch};
constexpr EffectRule kCreation = {.kind = kCreate, .from = {Where::kHost, Shape::kWhole, P::kHostPtr}};

// clang-format off
constexpr std::pair<Function, EffectRule> kRows[] = {
    {kEnqueueReadBuffer,        {kCopy, CL_COMMAND_READ_BUFFER,       kBufferLine,  kHostLine}},
    {kEnqueueWriteBuffer,       {kCopy, CL_COMMAND_WRITE_BUFFER,      kHostLine,    kBufferLine}},
    {kEnqueueReadBufferRect,    {kCopy, CL_COMMAND_READ_BUFFER_RECT,  kBufferRect,  kHostRect}},
    {kEnqueueWriteBufferRect,   {kCopy, CL_COMMAND_WRITE_BUFFER_RECT, kHostRect,    kBufferRect}},
    {kEnqueueReadImage,         {kCopy, CL_COMMAND_READ_IMAGE,        kImagePixels, kHostPixels}},
    {kEnqueueWriteImage,        {kCopy, CL_COMMAND_WRITE_IMAGE,       kHostPixels,  kImagePixels}},
    {kEnqueueCopyBuffer,        {kCopy, CL_COMMAND_COPY_BUFFER,
                                 Buffer(P::kSrcBuffer, P::kSrcOffset), Buffer(P::kDstBuffer, P::kDstOffset)}},
    {kEnqueueCopyBufferRect,    {kCopy, CL_COMMAND_COPY_BUFFER_RECT,
                                 Rect(P::kSrcBuffer, P::kSrcOrigin, P::kSrcRowPitch, P::kSrcSlicePitch),
                                 Rect(P::kDstBuffer, P::kDstOrigin, P::kDstRowPitch, P::kDstSlicePitch)}},
    {kEnqueueCopyImage,         {kCopy, CL_COMMAND_COPY_IMAGE,
                                 Image(P::kSrcImage, P::kSrcOrigin), Image(P::kDstImage, P::kDstOrigin)}},
    {kEnqueueCopyImageToBuffer, {kCopy, CL_COMMAND_COPY_IMAGE_TO_BUFFER,
                                 Image(P::kSrcImage, P::kSrcOrigin), PackedPixels(P::kDstBuffer, P::kDstOffset)}},
    {kEnqueueCopyBufferToImage, {kCopy, CL_COMMAND_COPY_BUFFER_TO_IMAGE,
                                 PackedPixels(P::kSrcBuffer, P::kSrcOffset), Image(P::kDstImage, P::kDstOrigin)}},
    {kEnqueueSVMMemcpy,         {kCopy, CL_COMMAND_SVM_MEMCPY, Svm(P::kSrcPtr), Svm(P::kDstPtr)}},

    {kEnqueueFillBuffer,        {kFill, CL_COMMAND_FILL_BUFFER, {}, kBufferLine}},
    {kEnqueueFillImage,         {kFill, CL_COMMAND_FILL_IMAGE,  {}, kImagePixels}},
    {kEnqueueSVMMemFill,        {kFill, CL_COMMAND_SVM_MEMFILL, {}, Svm(P::kSvmPtr)}},

    {kEnqueueMapBuffer,         {kMap,   CL_COMMAND_MAP_BUFFER,       kBufferLine,     kMappedLine}},
    {kEnqueueMapImage,          {kMap,   CL_COMMAND_MAP_IMAGE,        kImagePixels,    kMappedPixels}},
    {kEnqueueSVMMap,            {kMap,   CL_COMMAND_SVM_MAP,          Svm(P::kSvmPtr), kMappedLine}},
    {kEnqueueUnmapMemObject,    {kUnmap, CL_COMMAND_UNMAP_MEM_OBJECT, {Where::kHost, Shape::kWhole, P::kMappedPtr}}},
    {kEnqueueSVMUnmap,          {kUnmap, CL_COMMAND_SVM_UNMAP,        Svm(P::kSvmPtr, Shape::kWhole)}},

    {kEnqueueMigrateMemObjects, {kMigrate, CL_COMMAND_MIGRATE_MEM_OBJECTS, Objects(P::kMemObjects)}},
    {kEnqueueSVMMigrateMem,     {kMigrate, CL_COMMAND_SVM_MIGRATE_MEM,     Svm(P::kSvmPointers, Shape::kLines)}},
    {kEnqueueSVMFree,           {kFree,    CL_COMMAND_SVM_FREE}},

    {kEnqueueNDRangeKernel,        {kLaunch,  CL_COMMAND_NDRANGE_KERNEL}},
    {kEnqueueTask,                 {kLaunch,  CL_COMMAND_TASK}},
    {kEnqueueNativeKernel,         {kNative,  CL_COMMAND_NATIVE_KERNEL}},
    {kEnqueueMarker,               {kMarker,  CL_COMMAND_MARKER}},
    {kEnqueueMarkerWithWaitList,   {kMarker,  CL_COMMAND_MARKER}},
    {kEnqueueBarrier,              {kBarrier, CL_COMMAND_BARRIER}},
    {kEnqueueBarrierWithWaitList,  {kBarrier, CL_COMMAND_BARRIER}},
    {kEnqueueWaitForEvents,        {kBarrier, CL_COMMAND_BARRIER}},
    {kEnqueueAcquireGLObjects,     {kAcquire, CL_COMMAND_ACQUIRE_GL_OBJECTS}},
    {kEnqueueReleaseGLObjects,     {kRelease, CL_COMMAND_RELEASE_GL_OBJECTS}},
    {kEnqueueAcquireEGLObjectsKHR, {kAcquire, CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR}},
    {kEnqueueReleaseEGLObjectsKHR, {kRelease, CL_COMMAND_RELEASE_EGL_OBJECTS_KHR}},
    {kCreateEventFromGLsyncKHR,    {kNone,    CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR}},
    {kCreateEventFromEGLSyncKHR,   {kNone,    CL_COMMAND_EGL_FENCE_SYNC_OBJECT_KHR}},

    {kEnqueueMemcpyINTEL,       {kCopy,    CL_COMMAND_MEMCPY_INTEL,     Svm(P::kSrcPtr), Svm(P::kDstPtr)}},
    {kEnqueueMemFillINTEL,      {kFill,    CL_COMMAND_MEMFILL_INTEL,    {}, Svm(P::kSvmPtr)}},
    {kEnqueueMemsetINTEL,       {kFill,    CL_COMMAND_MEMFILL_INTEL,    {}, Svm(P::kSvmPtr)}},
    {kEnqueueMigrateMemINTEL,   {kMigrate, CL_COMMAND_MIGRATEMEM_INTEL, Svm(P::kSvmPtr)}},
    {kEnqueueMemAdviseINTEL,    {kNone,    CL_COMMAND_MEMADVISE_INTEL}},

    {kEnqueueCommandBufferKHR,             {kLaunch,   CL_COMMAND_COMMAND_BUFFER_KHR}},
    {kEnqueueWaitSemaphoresKHR,            {kNone,     CL_COMMAND_SEMAPHORE_WAIT_KHR}},
    {kEnqueueSignalSemaphoresKHR,          {kNone,     CL_COMMAND_SEMAPHORE_SIGNAL_KHR}},
    {kEnqueueAcquireExternalMemObjectsKHR, {kOnDevice, CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR}},
    {kEnqueueReleaseExternalMemObjectsKHR, {kOnDevice, CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR}},
    {kEnqueueGenerateMipmapIMG,            {kOnDevice, CL_COMMAND_GENERATE_MIPMAP_IMG}},
    {kEnqueueReadHostPipeINTEL,            {kCopy,     CL_COMMAND_READ_HOST_PIPE_INTEL,  {}, kHostLine}},
    {kEnqueueWriteHostPipeINTEL,           {kCopy,     CL_COMMAND_WRITE_HOST_PIPE_INTEL, kHostLine}},

    {kEnqueueAcquireGrallocObjectsIMG,        {kAcquire, CL_COMMAND_ACQUIRE_GRALLOC_OBJECTS_IMG}},
    {kEnqueueReleaseGrallocObjectsIMG,        {kRelease, CL_COMMAND_RELEASE_GRALLOC_OBJECTS_IMG}},
    {kEnqueueAcquireVA_APIMediaSurfacesINTEL, {kAcquire, CL_COMMAND_ACQUIRE_VA_API_MEDIA_SURFACES_INTEL}},
    {kEnqueueReleaseVA_APIMediaSurfacesINTEL, {kRelease, CL_COMMAND_RELEASE_VA_API_MEDIA_SURFACES_INTEL}},
    {kUnknownFunction,                        {kUnknown}},

    {kImportMemoryARM,            kCreation},
    {kCreateBuffer,               kCreation},
    {kCreateBufferWithProperties, kCreation},
    {kCreateImage,                kCreation},
    {kCreateImage2D,              kCreation},
    {kCreateImage3D,              kCreation},
    {kCreateImageWithProperties,  kCreation},
    {kSVMAlloc,                   {kAllocate}},
    {kSetKernelArgSVMPointer,     {.kind = kPass, .from = Svm(P::kArgValue, Shape::kWhole)}},
    {kSetKernelExecInfo,          {.kind = kPass, .from = Svm(P::kParamValue, Shape::kWhole)}},
};
// clang-format on

constexpr auto kByFunction = [] {
  std::array<const EffectRule*, kFunctionCount + 1> table{};
  for (const auto& row : kRows) table[static_cast<size_t>(row.first)] = &row.second;
  return table;
}();

}  // namespace rules
}  // namespace

const EffectRule& RuleOf(Function function) {
  static constexpr EffectRule kHarmless{};
  static constexpr EffectRule kUnruled{EffectKind::kUnknown};
  if (const EffectRule* rule = rules::kByFunction[static_cast<size_t>(function)]) return *rule;
  const FunctionInfo& info = Info(function);
  if (info.like != function && info.category != Category::kRecord) return RuleOf(info.like);
  return info.category == Category::kCommand ? kUnruled : kHarmless;
}

}  // namespace cltape
