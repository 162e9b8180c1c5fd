// Buffers, images and SVM: their lives, their answers, and their bytes.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <fstream>
#include <numeric>

#include "cltape/real_backend.h"
#include "simulator/simulated_host.h"

namespace cltape::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class SimulatedMemory : public testing::Test, public SimulatedHost {};

TEST_F(SimulatedMemory, ABufferOutlivesItsSubBuffersAndCommands) {
  Ints destroyed;
  cl_mem parent = api.CreateBuffer(context, 0, 1024, nullptr, nullptr);
  const cl_buffer_region region = {512, kBytes};
  cl_mem part = api.CreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  api.SetMemObjectDestructorCallback(
      parent, [](cl_mem, void* list) { static_cast<Ints*>(list)->push_back(1); }, &destroyed);
  api.SetMemObjectDestructorCallback(
      parent, [](cl_mem, void* list) { static_cast<Ints*>(list)->push_back(2); }, &destroyed);
  Fill(part, 1);
  api.ReleaseMemObject(parent);
  EXPECT_EQ(Ask<cl_mem>(&Backend::GetMemObjectInfo, part, CL_MEM_ASSOCIATED_MEMOBJECT), parent);
  EXPECT_EQ(Ask<size_t>(&Backend::GetMemObjectInfo, parent, CL_MEM_SIZE), 1024U);
  api.ReleaseMemObject(part);
  EXPECT_THAT(destroyed, IsEmpty());
  api.Finish(queue);
  EXPECT_THAT(destroyed, ElementsAre(2, 1));
}

TEST_F(SimulatedMemory, ASubBufferInheritsItsFlagsAndItsPlace) {
  const auto memory = ZeroedPages();
  constexpr cl_mem_flags kFlags = CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY;
  cl_mem part = SubBuffer(Buffer(kFlags, memory.get(), 1024), {512, kBytes}, CL_MEM_HOST_READ_ONLY);
  EXPECT_EQ(Ask<cl_mem_flags>(&Backend::GetMemObjectInfo, part, CL_MEM_FLAGS), kFlags | CL_MEM_HOST_READ_ONLY);
  EXPECT_EQ(Ask<size_t>(&Backend::GetMemObjectInfo, part, CL_MEM_OFFSET), 512U);
  EXPECT_EQ(Ask<void*>(&Backend::GetMemObjectInfo, part, CL_MEM_HOST_PTR), &memory[128]);
  EXPECT_EQ(Map(part, CL_MAP_READ), &memory[128]);
  EXPECT_EQ(Ask<cl_uint>(&Backend::GetMemObjectInfo, part, CL_MEM_MAP_COUNT), 1U);
  api.RetainMemObject(Keep(part));
  EXPECT_EQ(Ask<cl_uint>(&Backend::GetMemObjectInfo, part, CL_MEM_REFERENCE_COUNT), 2U);
}

TEST_F(SimulatedMemory, PinnedMemoryIsTheSourceAndTargetOfTransfers) {
  cl_mem pinned = Buffer(CL_MEM_ALLOC_HOST_PTR);
  int* staging = Map(pinned, CL_MAP_READ);
  api.EnqueueReadBuffer(queue, Filled(3), CL_TRUE, 0, kBytes, staging, 0, nullptr, nullptr);
  EXPECT_EQ(staging[7], 3);
  Unmap(pinned, staging);
  api.Finish(queue);
}

TEST_F(SimulatedMemory, AHostPtrCanBeAConstantTable) {
  static constexpr std::array<int, kCount> kTable = {7};
  EXPECT_EQ(*Map(Buffer(CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, const_cast<int*>(kTable.data())), CL_MAP_READ), 7);
}

TEST_F(SimulatedMemory, AKernelThatCastsConstAwayDefinesWhatItWrites) {
  gpu.DefineKernel("add", [](std::span<const int> a, int n) { std::fill_n(const_cast<int*>(a.data()), a.size(), n); });
  cl_mem buffer = Buffer();
  Add(Kernel(), buffer, 7);
  EXPECT_EQ(Read(buffer), Ints(kCount, 7));
}

TEST(DeviceMemory, RunsOutAtTheFirstUseAndComesBackWithARelease) {
  DeviceProfile profile = Portable();
  profile.global_mem_size = profile.max_mem_alloc_size = size_t{1} << 30;
  SimulatedHost host({profile});
  cl_mem first = host.api.CreateBuffer(host.context, 0, profile.global_mem_size, nullptr, nullptr);
  cl_mem second = host.Buffer();
  EXPECT_EQ(host.Fill(first, 1), CL_SUCCESS);
  EXPECT_EQ(host.Fill(second, 1), CL_MEM_OBJECT_ALLOCATION_FAILURE);
  host.api.ReleaseMemObject(first);
  EXPECT_EQ(host.Fill(second, 1), CL_SUCCESS);
}

TEST(DeviceMemory, TakesNoHostMemoryUntilItIsTouched) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer fills its own shadow of the buffer";
#endif
  const auto peak_kib = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  SimulatedHost host({DeviceProfile::Named("nvidia-h200")});
  const long before = peak_kib();
  cl_mem huge = host.Buffer(0, nullptr, size_t{8} << 30);
  host.Fill(huge, 1);
  cl_event* done = host.NewEvent();
  host.Add(host.Kernel(), huge, 1, host.queue, done);
  cl_command_queue other = host.Queue();
  host.api.EnqueueWaitForEvents(other, 1, done);
  EXPECT_EQ(host.Read(huge, other), Ints(kCount, 2));
  EXPECT_LT(peak_kib() - before, 256 << 10);
}

TEST(DeviceMemory, ManyBuffersShareFewOfTheProcessesMappings) {
  const auto mappings = [] {
    std::ifstream maps("/proc/self/maps");
    return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
  };
  Ints memory(1000);
  SimulatedHost host;
  const auto before = mappings();
  for (int& element : memory) host.Buffer(CL_MEM_USE_HOST_PTR, &element, sizeof element);
  EXPECT_LT(mappings() - before, 200);
}

// Writes, fills, maps, copies and reads parts of two images of one shape, and sees all that comes back.
void ExerciseImages(Host& host, cl_image_desc shape, Sizes whole) {
  Backend& api = host.api;
  const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
  Ints pixels(kCount);
  std::iota(pixels.begin(), pixels.end(), 1);
  const auto make = [&] {
    if (shape.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER) shape.buffer = host.Filled(0);
    cl_mem image = host.Keep(api.CreateImage(host.context, 0, &format, &shape, nullptr, nullptr));
    host.See(api.EnqueueWriteImage(host.queue, image, CL_TRUE, kZero.data(), whole.data(), 0, 0, pixels.data(), 0,
                                   nullptr, nullptr));
    return image;
  };
  const auto see = [&](cl_mem image) {
    Ints seen(kCount);
    host.See(api.EnqueueReadImage(host.queue, image, CL_TRUE, kZero.data(), whole.data(), 0, 0, seen.data(), 0, nullptr,
                                  nullptr));
    host.See(seen);
  };
  cl_mem image = make();
  cl_mem other = make();
  const Sizes origin = {1, whole[1] / 2, whole[2] / 2};
  const Sizes part = {2, whole[1] - origin[1], whole[2] - origin[2]};
  const cl_float4 color = {{0.2F, 2, -1, 0.6F}};
  host.See(api.EnqueueFillImage(host.queue, image, &color, origin.data(), part.data(), 0, nullptr, nullptr));
  see(image);
  host.See(
      api.EnqueueCopyImage(host.queue, image, other, origin.data(), kZero.data(), part.data(), 0, nullptr, nullptr));
  see(other);

  size_t row = 0;
  size_t slice = 0;
  auto* mapped = static_cast<char*>(api.EnqueueMapImage(host.queue, image, CL_TRUE, CL_MAP_WRITE, kZero.data(),
                                                        whole.data(), &row, &slice, 0, nullptr, nullptr, nullptr));
  ASSERT_NE(mapped, nullptr);
  if (shape.image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY) row = slice;
  mapped[(whole[2] - 1) * slice + (whole[1] - 1) * row + 1] = 77;
  host.See(api.EnqueueUnmapMemObject(host.queue, image, mapped, 0, nullptr, nullptr));
  cl_mem buffer = host.Filled(0);
  host.See(api.EnqueueCopyImageToBuffer(host.queue, image, buffer, kZero.data(), whole.data(), 8, 0, nullptr, nullptr));
  host.See(host.Read(buffer));
  host.See(api.EnqueueCopyBufferToImage(host.queue, buffer, other, 4, origin.data(), part.data(), 0, nullptr, nullptr));
  see(other);
}

TEST(ImagesOnPocl, AllSixTypesGiveTheSameBytes) {
  const std::pair<cl_mem_object_type, Sizes> types[] = {
      {CL_MEM_OBJECT_IMAGE1D, {5, 1, 1}},       {CL_MEM_OBJECT_IMAGE1D_BUFFER, {5, 1, 1}},
      {CL_MEM_OBJECT_IMAGE1D_ARRAY, {5, 2, 1}}, {CL_MEM_OBJECT_IMAGE2D, {5, 4, 1}},
      {CL_MEM_OBJECT_IMAGE2D_ARRAY, {5, 4, 2}}, {CL_MEM_OBJECT_IMAGE3D, {5, 4, 3}}};
  RealBackend real;
  for (const auto& [type, whole] : types) {
    Host driver(real);
    SimulatedHost simulated;
    // PoCL 3.1 crashes on an image over a buffer here, and a plain 1D image must give the same.
    ExerciseImages(driver, {type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? CL_MEM_OBJECT_IMAGE1D : type, 5, 4, 3, 2}, whole);
    ExerciseImages(simulated, {type, 5, 4, 3, 2}, whole);
    EXPECT_EQ(simulated.seen, driver.seen) << std::hex << type;
  }
}

TEST_F(SimulatedMemory, AMappedImageHasPaddedRows) {
  cl_mem image = Image({CL_MEM_OBJECT_IMAGE2D, 16, 4});
  const Sizes whole = {16, 4, 1};
  size_t row = 0;
  api.EnqueueMapImage(queue, image, CL_TRUE, CL_MAP_WRITE, kZero.data(), whole.data(), &row, nullptr, 0, nullptr,
                      nullptr, nullptr);
  EXPECT_GT(row, 16 * sizeof(int));
  EXPECT_EQ(Ask<size_t>(&Backend::GetImageInfo, image, CL_IMAGE_HEIGHT), 4U);
  EXPECT_EQ(Ask<size_t>(&Backend::GetImageInfo, image, CL_IMAGE_DEPTH), 0U);
}

TEST_F(SimulatedMemory, RectanglesAreCopiedByTheirPitches) {
  Ints values(kCount);
  std::iota(values.begin(), values.end(), 0);
  cl_mem buffer = Buffer(CL_MEM_COPY_HOST_PTR, values.data());
  const Sizes beside = {8, 0, 0};
  const Sizes column = {8, 2, 1};
  EXPECT_EQ(api.EnqueueCopyBufferRect(queue, buffer, buffer, kZero.data(), beside.data(), column.data(), 16, 0, 16, 0,
                                      0, nullptr, nullptr),
            CL_SUCCESS);
  values = Read(buffer);
  EXPECT_THAT(Ints(values.begin(), values.begin() + 9), ElementsAre(0, 1, 0, 1, 4, 5, 4, 5, 8));
}

TEST_F(SimulatedMemory, SvmIsFilledCopiedLaunchedOnAndWrappedInABuffer) {
  int* from = Svm();
  int* to = Svm();
  const int value = 3;
  api.EnqueueSVMMemFill(queue, from, &value, sizeof value, kBytes, 0, nullptr, nullptr);
  api.EnqueueSVMMemcpy(queue, CL_FALSE, to, from, kBytes, 0, nullptr, nullptr);
  cl_kernel kernel = Kernel();
  api.SetKernelArgSVMPointer(kernel, 0, to + 1);
  api.SetKernelArg(kernel, 1, sizeof value, &value);
  Launch(kernel, 1);
  cl_mem view = Buffer(CL_MEM_USE_HOST_PTR, to);
  EXPECT_EQ(Ask<cl_bool>(&Backend::GetMemObjectInfo, view, CL_MEM_USES_SVM_POINTER), cl_bool{CL_TRUE});
  EXPECT_EQ(Read(view)[1], 6);
  api.EnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, to, kBytes, 0, nullptr, nullptr);
  EXPECT_THAT(Ints(to, to + 3), ElementsAre(3, 6, 3));
}

TEST_F(SimulatedMemory, AKernelsListOfSvmPointersMayItselfBeInSvm) {
  auto* list = static_cast<void**>(api.SVMAlloc(context, 0, kPagesBytes, 0));
  api.EnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, list, sizeof *list, 0, nullptr, nullptr);
  *list = Svm();
  api.EnqueueSVMUnmap(queue, list, 0, nullptr, nullptr);
  EXPECT_EQ(api.SetKernelExecInfo(Kernel(), CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof *list, list), CL_SUCCESS);
}

TEST(CoarseSvm, ASourceThatWasUnmappedIsTheDevicesAgainInAnyOrder) {
  for (uint64_t seed = 1; seed < 40; ++seed) {
    SimulatedHost host({Portable()}, {.seed = seed});
    int* svm = host.Svm();
    cl_mem buffer = host.Buffer();
    host.api.EnqueueSVMMap(host.queue, CL_TRUE, CL_MAP_WRITE, svm, kBytes, 0, nullptr, nullptr);
    std::fill_n(svm, kCount, 1);
    host.api.EnqueueWriteBuffer(host.queue, buffer, CL_FALSE, 0, kBytes, svm, 0, nullptr, nullptr);
    host.api.EnqueueSVMUnmap(host.queue, svm, 0, nullptr, nullptr);
    host.api.EnqueueSVMMemFill(host.queue, svm, &seed, sizeof seed, kBytes, 0, nullptr, nullptr);
    EXPECT_EQ(host.Read(buffer), Ints(kCount, 1));
  }
}

TEST(FineSvm, NeedsNoMap) {
  SimulatedHost host({DeviceProfile::Named("amd-radeon-vii")});
  int* svm = host.Svm(CL_MEM_SVM_FINE_GRAIN_BUFFER);
  *svm = 1;
  cl_kernel kernel = host.Kernel();
  host.api.SetKernelArgSVMPointer(kernel, 0, svm);
  host.api.SetKernelArg(kernel, 1, sizeof *svm, svm);
  host.Launch(kernel, 1);
  host.api.Finish(host.queue);
  EXPECT_EQ(*svm, 2);
}

}  // namespace
}  // namespace cltape::test
