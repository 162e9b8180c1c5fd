#include "model/effects/effects.h"

#include <gmock/gmock.h>

#include <functional>

#include "base/text/text.h"
#include "model/effects/made_up_calls.h"
#include "model/follower.h"
#include "model/state/image_facts.h"

namespace cltape {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class CallEffects : public testing::Test {
 protected:
  using Sizes = std::array<size_t, 3>;

  // Of the latest call, as in "reads buffer#1 8+4".
  Names Accesses() const {
    Names all;
    for (const ObjectAccess& access : effects.objects) {
      const Region& region = access.region;
      std::string text = Format("{}{} {}", access.exact ? "" : "may ",
                                access.reads && access.writes ? "change"
                                : access.writes               ? "write"
                                                              : "read",
                                ToString(access.object->name));
      if (access.exact) text += Format(" {}+{}", region.offset, region.width);
      if (access.exact && region.rows > 1) text += Format(" x{} by {}", region.rows, region.row_pitch);
      all.push_back(text);
    }
    return all;
  }

  cl_mem NewBuffer(cl_mem_flags flags = 0, void* pointer = nullptr) {
    return api.CreateBuffer(context, flags, 64, pointer, nullptr);
  }

  // 4 by 4 pixels.
  cl_mem NewImage(cl_image_format format = {CL_R, CL_UNORM_INT16}, cl_mem over = nullptr, size_t row_pitch = 0) {
    cl_image_desc desc{
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 4, .image_row_pitch = row_pitch};
    desc.buffer = over;
    return api.CreateImage(context, 0, &format, &desc, nullptr, nullptr);
  }

  char* NewSvm(cl_mem_flags flags = 0) {
    api.next_result = svm.data();
    return static_cast<char*>(api.SVMAlloc(context, flags, svm.size(), 0));
  }

  Memory& MemoryOf(cl_mem handle) { return *As<Memory>(api.model.objects().FindHandle(handle)); }

  Follower api;
  const Effects& effects = api.effects;
  cl_context context = api.CreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr);
  cl_command_queue queue = api.CreateCommandQueue(context, nullptr, 0, nullptr);
  cl_mem buffer = NewBuffer();
  std::array<char, 64> svm{};
  std::array<char, 64> gap{};
  std::array<char, 64> host{};
  const Sizes origin = {1, 2, 0};
  const Sizes region = {3, 2, 1};
};

TEST(EffectRules, CoverEveryCommandAndAgreeWithTheTable) {
  for (const FunctionInfo& info : kFunctions) {
    SCOPED_TRACE(info.name);
    const EffectRule& rule = RuleOf(info.id);
    EXPECT_EQ(rule.kind == EffectKind::kUnknown, info.id == Function::kUnknownFunction);
    EXPECT_EQ(rule.kind == EffectKind::kCreate, info.Has(Param::kHostPtr));
    if (info.category == Category::kCommand) {
      EXPECT_NE(rule.command, cl_command_type{CL_COMMAND_USER});
    }
    for (const auto& [operand, access] : {std::pair(rule.from, Access::kReads), {rule.to, Access::kWrites}}) {
      for (const auto& param : {operand.base, operand.origin, operand.row_pitch, operand.slice_pitch}) {
        ASSERT_TRUE(!param || info.Has(*param));
      }
      if (operand.where != Operand::Where::kObject) continue;
      EXPECT_EQ(info.Parameter(*operand.base).access, access);
      EXPECT_EQ(info.Parameter(*operand.base).kind == ObjectKind::kImage, operand.shape == Operand::Shape::kPixels);
    }
  }
}

TEST_F(CallEffects, EachEndOfACopyHasItsOwnOffsetAndPitch) {
  cl_mem other = NewBuffer();
  api.EnqueueCopyBuffer(queue, buffer, other, 8, 16, 4, 0, nullptr, nullptr);
  EXPECT_THAT(Accesses(), ElementsAre("read buffer#1 8+4", "write buffer#2 16+4"));
  api.EnqueueCopyBufferRect(queue, buffer, other, origin.data(), Sizes{2, 1, 0}.data(), region.data(), 8, 0, 5, 0, 0,
                            nullptr, nullptr);
  EXPECT_THAT(Accesses(), ElementsAre("read buffer#1 17+3 x2 by 8", "write buffer#2 7+3 x2 by 5"));
  EXPECT_FALSE(effects.upload || effects.download);
}

TEST_F(CallEffects, TheHostsEndOfARectangleOrAnImageHasItsOwnPitch) {
  api.EnqueueReadBufferRect(queue, buffer, CL_TRUE, origin.data(), Sizes{4, 0, 0}.data(), region.data(), 8, 0, 10, 0,
                            host.data(), 0, nullptr, nullptr);
  EXPECT_THAT(Accesses(), ElementsAre("read buffer#1 17+3 x2 by 8"));
  EXPECT_EQ(effects.download.value().region, (Region{4, 3, 2, 1, 10, 20}));
  api.EnqueueWriteImage(queue, NewImage(), CL_TRUE, origin.data(), region.data(), 16, 0, host.data(), 0, nullptr,
                        nullptr);
  EXPECT_THAT(Accesses(), ElementsAre("write image#1 18+6 x2 by 8"));
  EXPECT_EQ(effects.upload.value().region, (Region{0, 6, 2, 1, 16, 32}));
}

TEST_F(CallEffects, ABufferTakesAsManyBytesAsTheImagesPixelsHave) {
  cl_mem image = NewImage();
  api.EnqueueCopyImageToBuffer(queue, image, buffer, origin.data(), region.data(), 40, 0, nullptr, nullptr);
  EXPECT_THAT(Accesses(), ElementsAre("read image#1 18+6 x2 by 8", "write buffer#1 40+12"));
  api.EnqueueCopyBufferToImage(queue, buffer, image, 53, origin.data(), region.data(), 0, nullptr, nullptr);
  EXPECT_THAT(Accesses(), ElementsAre("may read buffer#1", "write image#1 18+6 x2 by 8"));
}

TEST_F(CallEffects, AReadIntoSvmWritesItAndAWriteFromSvmReadsIt) {
  char* shared = NewSvm();
  api.EnqueueReadBuffer(queue, buffer, CL_TRUE, 8, 4, shared + 20, 0, nullptr, nullptr);
  EXPECT_THAT(Accesses(), ElementsAre("read buffer#1 8+4", "write svm#1 20+4"));
  EXPECT_EQ(effects.download.value().begin(), shared + 20);
  api.EnqueueWriteBuffer(queue, buffer, CL_TRUE, 8, 4, shared + 20, 0, nullptr, nullptr);
  EXPECT_THAT(Accesses(), ElementsAre("write buffer#1 8+4", "read svm#1 20+4"));
}

TEST_F(CallEffects, OnlyThePlainEndsOfAnSvmCopyAreOnTheHost) {
  char* shared = NewSvm();
  api.EnqueueSVMMemcpy(queue, CL_TRUE, shared + 8, host.data(), 4, 0, nullptr, nullptr);
  EXPECT_EQ(effects.upload.value().place, Region::Line(8, 4));
  EXPECT_FALSE(effects.download);
  api.EnqueueSVMMemcpy(queue, CL_TRUE, shared + 8, shared, 4, 0, nullptr, nullptr);
  EXPECT_THAT(Accesses(), ElementsAre("write svm#1 8+4", "read svm#1 0+4"));
  EXPECT_FALSE(effects.upload || effects.download);
  api.EnqueueSVMMemcpy(queue, CL_TRUE, &host[8], host.data(), 4, 0, nullptr, nullptr);
  EXPECT_TRUE(effects.upload && effects.download && effects.objects.empty() && effects.unknown.empty());
}

TEST_F(CallEffects, ATransferOfNoBytesTouchesNone) {
  api.EnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 0, host.data(), 0, nullptr, nullptr);
  EXPECT_THAT(Accesses(), ElementsAre("write buffer#1 0+0"));
  EXPECT_FALSE(effects.upload);
  EXPECT_THAT(effects.unknown, IsEmpty());
}

TEST_F(CallEffects, AMigrationOfSvmDiscardsOnlyItsRangesAndASizeOfZeroMeansAll) {
  char* shared = NewSvm();
  std::array<const void*, 3> pointers = {host.data(), shared + 8, shared + 32};
  api.EnqueueSVMMigrateMem(queue, 3, pointers.data(), Sizes{1, 4, 0}.data(), CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0,
                           nullptr, nullptr);
  EXPECT_THAT(Accesses(), ElementsAre("read svm#1 8+4", "read svm#1 0+64"));
  EXPECT_TRUE(effects.discards);
  api.EnqueueMigrateMemObjects(queue, 1, &buffer, CL_MIGRATE_MEM_OBJECT_HOST, 0, nullptr, nullptr);
  EXPECT_FALSE(effects.discards);
}

TEST_F(CallEffects, AnUnmapTouchesOnlyWhatWasMapped) {
  for (const cl_map_flags flags : {CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION}) {
    api.next_result = host.data();
    api.EnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 8, 16, 0, nullptr, nullptr, nullptr);
    EXPECT_EQ(effects.discards, flags != CL_MAP_READ);
    api.EnqueueUnmapMemObject(queue, buffer, host.data(), 0, nullptr, nullptr);
    EXPECT_THAT(Accesses(), ElementsAre(flags == CL_MAP_READ ? "read buffer#1 8+16" : "write buffer#1 8+16"));
  }
}

TEST_F(CallEffects, ALaunchMayDoWhatTheFlagsOfItsArgumentsAllow) {
  cl_kernel kernel = api.CreateKernel(nullptr, "k", nullptr);
  const std::array arguments = {buffer, NewBuffer(CL_MEM_READ_ONLY), NewBuffer(CL_MEM_WRITE_ONLY)};
  for (cl_uint i = 0; i < arguments.size(); ++i) api.SetKernelArg(kernel, i, sizeof(cl_mem), &arguments[i]);
  void* shared = NewSvm(CL_MEM_SVM_FINE_GRAIN_BUFFER);
  api.SetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof shared, &shared);
  api.EnqueueTask(queue, kernel, 0, nullptr, nullptr);
  ASSERT_THAT(Accesses(),
              ElementsAre("may change buffer#1", "may read buffer#2", "may write buffer#3", "may change svm#1"));
  EXPECT_EQ(api.step.uses[effects.objects[2].use].argument, 2U);
  EXPECT_TRUE(api.step.uses[effects.objects[3].use].indirect);
  ASSERT_EQ(effects.shared.size(), 1U);
  EXPECT_TRUE(effects.shared[0].base == shared && effects.shared[0].host_writes && effects.shared[0].device_writes);
}

// Stored traces hold the bytes of just these regions.
TEST_F(CallEffects, AHostPointerIsSharedInPartOnlyIfTheCallCountsInBytes) {
  cl_mem lent = NewBuffer(CL_MEM_USE_HOST_PTR, host.data());
  EXPECT_TRUE(effects.upload.value().mapped);
  api.EnqueueCopyBuffer(queue, lent, buffer, 8, 0, 4, 0, nullptr, nullptr);
  EXPECT_EQ(effects.shared.at(0).region, Region::Line(8, 4));
  EXPECT_FALSE(effects.shared[0].device_writes);
  api.EnqueueCopyImageToBuffer(queue, NewImage(), lent, origin.data(), region.data(), 40, 0, nullptr, nullptr);
  EXPECT_EQ(effects.shared.at(0).region, Region::Line(0, 64));
  EXPECT_TRUE(effects.shared[0].device_writes);
}

TEST_F(CallEffects, MemoryThatCannotBeListedIsUnknownWithAReason) {
  api.EnqueueReadImage(queue, NewImage({CL_R, 0x4444}), CL_TRUE, origin.data(), region.data(), 0, 0, host.data(), 0,
                       nullptr, nullptr);
  EXPECT_THAT(effects.unknown, HasSubstr("format"));
  api.EnqueueReadBuffer(queue, buffer, CL_TRUE, 61, 4, host.data(), 0, nullptr, nullptr);
  EXPECT_THAT(effects.unknown, HasSubstr("not inside"));
  api.EnqueueNativeKernel(queue, nullptr, nullptr, 0, 1, &buffer, nullptr, 0, nullptr, nullptr);
  EXPECT_THAT(effects.unknown, HasSubstr("native kernel"));
  EXPECT_THAT(Accesses(), ElementsAre("may change buffer#1"));
  api.EnqueueAcquireGLObjects(queue, 1, &buffer, 0, nullptr, nullptr);
  EXPECT_THAT(effects.unknown, HasSubstr("OpenGL"));
}

TEST_F(CallEffects, AFillOfPlainMemoryIsADownloadAndAMapOfItMovesNothing) {
  api.EnqueueSVMMemFill(queue, &host[8], "x", 1, 4, 0, nullptr, nullptr);
  EXPECT_THAT(effects.unknown, IsEmpty());
  EXPECT_TRUE(effects.download.value().begin() == &host[8] && effects.download.value().end() == &host[12]);
  api.EnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, host.data(), 4, 0, nullptr, nullptr);
  EXPECT_TRUE(effects.unknown.empty() && !effects.download);
  api.EnqueueSVMUnmap(queue, host.data(), 0, nullptr, nullptr);
  EXPECT_TRUE(effects.unknown.empty() && !effects.upload);
}

TEST_F(CallEffects, ALaunchIsUnknownJustWhileItsKernelCanReachPlainMemory) {
  cl_kernel kernel = api.CreateKernel(nullptr, "k", nullptr);
  char* shared = NewSvm();
  const std::function<void(bool)> ways[] = {
      [&](bool plain) { api.SetKernelArgSVMPointer(kernel, 0, plain ? host.data() : shared); },
      [&](bool plain) {
        const std::array pointers = {shared, plain ? host.data() : nullptr};
        api.SetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof pointers, pointers.data());
      },
      [&](bool plain) {
        const cl_bool on = plain ? CL_TRUE : CL_FALSE;
        api.SetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, sizeof on, &on);
      }};
  for (const auto& set : ways) {
    set(true);
    EXPECT_THAT(effects.unknown, IsEmpty());
    for (cl_kernel launched : {kernel, api.CloneKernel(kernel, nullptr)}) {
      api.EnqueueTask(queue, launched, 0, nullptr, nullptr);
      EXPECT_THAT(effects.unknown, HasSubstr("plain host memory"));
    }
    set(false);
    api.EnqueueTask(queue, kernel, 0, nullptr, nullptr);
    EXPECT_THAT(effects.unknown, IsEmpty());
  }
}

TEST_F(CallEffects, ALaunchOnAnUnsizedImageIsUnknownOnlyIfThatLiesInHostMemory) {
  cl_kernel kernel = api.CreateKernel(nullptr, "k", nullptr);
  for (cl_mem over : {buffer, NewBuffer(CL_MEM_USE_HOST_PTR, host.data())}) {
    cl_mem image = NewImage({CL_R, 0x4444}, over);
    api.SetKernelArg(kernel, 0, sizeof(cl_mem), &image);
    api.EnqueueTask(queue, kernel, 0, nullptr, nullptr);
    EXPECT_EQ(effects.unknown.empty(), over == buffer);
  }
}

TEST_F(CallEffects, ACommandSharesOnlyTheOpenMapsThatItMeetsEarliestFirst) {
  for (const size_t offset : {16, 48, 0, 8}) {
    api.next_result = &host[offset];
    api.EnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, offset, 8, 0, nullptr, nullptr, nullptr);
  }
  api.EnqueueUnmapMemObject(queue, buffer, &host[8], 0, nullptr, nullptr);
  api.EnqueueFillBuffer(queue, buffer, "x", 1, 4, 16, 0, nullptr, nullptr);
  ASSERT_EQ(effects.shared.size(), 2U);
  EXPECT_TRUE(effects.shared[0].base == &host[16] && effects.shared[1].base == host.data());
}

TEST_F(CallEffects, SettledPitchesOfA1DArrayMeanTheSameBytesOnEitherKindOfDriver) {
  const cl_image_format format = {CL_R, CL_UNORM_INT8};
  const cl_image_desc desc{.image_type = CL_MEM_OBJECT_IMAGE1D_ARRAY, .image_width = 4, .image_array_size = 4};
  cl_mem image = api.CreateImage(context, 0, &format, &desc, nullptr, nullptr);
  api.EnqueueReadImage(queue, image, CL_TRUE, origin.data(), region.data(), 8, 16, host.data(), 0, nullptr, nullptr);
  const std::vector<Description> drivers[] = {{},
                                              {{MemoryOf(image).name, {{kTransferredByRowPitch, Value::Number(1)}}}}};
  for (const auto& recorded : drivers) {
    CallRecord call = api.record;
    call.descriptions = recorded;
    const Region bytes = EffectsOf(call, api.step).download.value().region;
    EXPECT_EQ(bytes.row_pitch, recorded.empty() ? 16U : 8U);
    SettlePitches(call, api.step);
    for (const auto& other : drivers) EXPECT_EQ(EffectsOf(call, api.step, other).download.value().region, bytes);
  }
}

TEST_F(CallEffects, AnImageHasAPlaceInItsBufferOnlyIfItsRowsTouch) {
  const cl_buffer_region range = {16, 48};
  cl_mem part = api.CreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &range, nullptr);
  EXPECT_EQ(MemoryOf(NewImage({CL_R, CL_UNORM_INT8}, part)).InRoot(Region::Line(4, 4)), Region::Line(20, 4));
  EXPECT_EQ(MemoryOf(NewImage({CL_R, CL_UNORM_INT8}, part, 8)).InRoot(Region::Line(4, 4)), std::nullopt);
}

TEST_F(CallEffects, AMadeUpTransferTouchesThePlaceThatItWasMadeFor) {
  const Memory& image = MemoryOf(NewImage());
  const Memory& shared = *api.model.objects().FindSvm(NewSvm());
  const std::pair<const Memory*, Region> cases[] = {{&MemoryOf(buffer), Region::Line(8, 4)},
                                                    {&MemoryOf(buffer), {17, 3, 2, 1, 8, 16}},
                                                    {&image, {18, 6, 2, 1, 8, 32}},
                                                    {&image, image.packed()},
                                                    {&shared, Region::Line(8, 4)}};
  for (const auto& [memory, place] : cases) {
    for (const bool upload : {false, true}) {
      const CallRecord call = MadeUpTransfer({ObjectKind::kQueue, 1}, *memory, place, upload);
      const Effects made = EffectsOf(call, api.model.Begin(call));
      EXPECT_EQ((upload ? made.upload : made.download).value().place, place);
    }
  }
}

}  // namespace
}  // namespace cltape
