// Images whose creation doesn't tell where their bytes lie, and plain memory as SVM.
#include <gmock/gmock.h>

#include <cstring>
#include <numeric>

#include "cltape/simulator.h"
#include "cltape/stub_backend.h"
#include "cltape/trace_reader.h"
#include "recorder/host.h"

namespace cltape::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr cl_channel_type kVendorsType = 0x4444;  // Of 3 bytes.
constexpr cl_channel_type kRaw10 = 0x10E3;

// Each read and each map gives other bytes, in as many rows of such a length as the test says.
class PixelDriver : public StubBackend {
 public:
  cl_int GetImageInfo(cl_mem image, cl_image_info query, size_t room, void* answer, size_t* size) override {
    const cl_int status = StubBackend::GetImageInfo(image, query, room, answer, size);
    if (query == CL_IMAGE_ELEMENT_SIZE && answer != nullptr) std::memcpy(answer, &element_size, sizeof element_size);
    return status;
  }
  cl_int EnqueueReadImage(cl_command_queue queue, cl_mem /*image*/, cl_bool /*blocking*/, const size_t* origin,
                          const size_t* region, size_t row_pitch, size_t /*slice_pitch*/, void* to, cl_uint count,
                          const cl_event* waits, cl_event* event) override {
    Paint(static_cast<char*>(to), origin, region, row_pitch);
    return EnqueueMarkerWithWaitList(queue, count, waits, event);
  }
  void* EnqueueMapImage(cl_command_queue /*queue*/, cl_mem /*image*/, cl_bool /*blocking*/, cl_map_flags /*flags*/,
                        const size_t* origin, const size_t* region, size_t* row_pitch, size_t* /*slice_pitch*/,
                        cl_uint /*count*/, const cl_event* /*waits*/, cl_event* /*event*/, cl_int* status) override {
    Paint(mapped_.data(), origin, region, *row_pitch = 64);
    if (status != nullptr) *status = CL_SUCCESS;
    return mapped_.data();
  }

  size_t element_size = 0;
  size_t bits = 8;         // Of a pixel in a row.
  size_t rows_of_two = 2;  // 3 for a planar image.
  size_t level_axis = 0;
  std::vector<size_t> levels;  // Those that were read.

 private:
  void Paint(char* to, const size_t* origin, const size_t* region, size_t pitch) {
    const size_t width = region[0] * bits / 8;
    levels.push_back(origin[level_axis]);
    for (size_t row = 0; row < region[1] * region[2] * rows_of_two / 2; ++row) {
      std::generate_n(to + row * (pitch != 0 ? pitch : width), width, [&] { return ++next_; });
    }
  }

  std::array<char, 1024> mapped_ = {};
  char next_ = 0;
};

cl_image_desc DescOf(cl_mem_object_type type, size_t width, size_t height, size_t depth = 0) {
  cl_image_desc desc = {};
  desc.image_type = type;
  desc.image_width = width;
  desc.image_height = height;
  desc.image_depth = desc.image_array_size = depth;
  return desc;
}

cl_mem ImageOn(Host& host, cl_image_format format, const cl_image_desc& desc, cl_mem_flags flags = 0,
               void* pixels = nullptr) {
  return host.Keep(host.api.CreateImage(host.context, flags, &format, &desc, pixels, nullptr));
}

void LaunchOn(Host& host, cl_mem image) {
  cl_kernel kernel = host.Kernel("kernel void k(read_only image2d_t image) {}", "k");
  host.api.SetKernelArg(kernel, 0, sizeof(cl_mem), &image);
  host.Launch(kernel);
  host.api.Finish(host.queue);
}

class ImageLayouts : public testing::Test {
 protected:
  // A program whose host memory differs in one byte from the recorded one's; in none for a negative number.
  using Variants = std::function<void(Host&, int changed)>;

  static std::vector<char> Pixels(int changed) {
    std::vector<char> bytes(512);
    std::iota(bytes.begin(), bytes.end(), 1);
    if (changed >= 0) ++bytes.at(changed);
    return bytes;
  }

  // Records on `driver`, or on the machine's, and expects a replay to see the same.
  void RecordOn(Backend* driver, const Variants& program, const RecordOptions& options = {}) {
    program_ = program;
    std::vector<int64_t> seen;
    if (driver != nullptr) {
      Recorder recorder(*driver, path_, options);
      Host host(recorder);
      program(host, -1);
      seen = host.seen;
    } else {
      seen = Record(path_, [&](Host& host) { program(host, -1); });
    }
    if (options.start_at_launch != 0) return;
    const Replayed replayed = Replay(path_, [&](Host& host) { program(host, -1); }, {.ignore = {"unreplayable"}});
    EXPECT_EQ(replayed.mismatch, "");
    EXPECT_EQ(replayed.seen, seen);
  }

  bool Catches(int changed) const {
    return !Replay(path_, [&](Host& host) { program_(host, changed); }).mismatch.empty();
  }

  template <typename Body>
  std::vector<Body> All() const {
    std::vector<Body> all;
    const TraceReader trace(path_);
    for (RecordStream records = trace.Records(0); const auto record = records.Next();) {
      if (const auto* body = std::get_if<Body>(&record->body)) all.push_back(*body);
    }
    return all;
  }

  std::string Limits() const {
    std::string text;
    for (const Note& note : All<Note>()) text += note.kind == Note::Kind::kLimit ? note.text : "";
    return text;
  }

  std::vector<uint64_t> SizesOf(Purpose purpose) const {
    std::vector<uint64_t> sizes;
    for (const TracedCall& call : All<TracedCall>()) {
      for (const Transfer& transfer : call.transfers) {
        if (transfer.purpose == purpose) sizes.push_back(transfer.data.size);
      }
    }
    return sizes;
  }

  PixelDriver fake;

 private:
  ScratchFolder folder_;
  std::string path_ = folder_ / "t.cltape";
  Variants program_;
};

TEST_F(ImageLayouts, FormatsOfExtensionsAndVendorsReplayWithAllTheirBytesAndNoMore) {
  const struct {
    cl_image_format format;
    size_t bits;
    size_t rows_of_two = 2;
  } cases[] = {{{CL_ABGR, 0x10E5}, 32}, {{CL_RG, 0x10E6}, 32},      {{CL_YUYV_INTEL, CL_UNORM_INT8}, 16},
               {{CL_R, kRaw10}, 10},    {{CL_R, kVendorsType}, 24}, {{CL_NV21_IMG, CL_UNORM_INT8}, 8, 3}};
  for (const auto& one : cases) {
    SCOPED_TRACE(one.bits);
    fake.element_size = one.format.image_channel_data_type == kVendorsType ? 3 : 0;
    fake.bits = one.bits;
    fake.rows_of_two = one.rows_of_two;
    const int size = static_cast<int>(8 * one.bits / 8 * one.rows_of_two);
    RecordOn(&fake, [&](Host& host, int changed) {
      std::vector<char> first = Pixels(changed < 256 ? changed : -1);
      std::vector<char> later = Pixels(changed - 256);
      const Sizes all = {8, 2, 1};
      cl_mem image = ImageOn(host, one.format, DescOf(CL_MEM_OBJECT_IMAGE2D, 8, 2), CL_MEM_COPY_HOST_PTR, first.data());
      LaunchOn(host, image);
      host.api.EnqueueWriteImage(host.queue, image, CL_TRUE, kZero.data(), all.data(), 0, 0, later.data(), 0, nullptr,
                                 nullptr);
      host.api.EnqueueReadImage(host.queue, image, CL_FALSE, kZero.data(), all.data(), 48, 0, first.data(), 0, nullptr,
                                nullptr);
      size_t pitch = 0;
      void* mapped = host.api.EnqueueMapImage(host.queue, image, CL_TRUE, CL_MAP_READ, kZero.data(), all.data(), &pitch,
                                              nullptr, 0, nullptr, nullptr, nullptr);
      if (mapped != nullptr) host.SeeBytes(static_cast<char*>(mapped) + pitch, one.bits);
      host.api.EnqueueUnmapMemObject(host.queue, image, mapped, 0, nullptr, nullptr);
      host.SeeBytes(first.data(), first.size());
    });
    EXPECT_THAT(Limits(), IsEmpty());
    EXPECT_TRUE(Catches(size - 1) && Catches(256 + size - 1));
    EXPECT_FALSE(Catches(size) || Catches(256 + size));
  }
}

TEST_F(ImageLayouts, EachMipLevelIsReadWrittenAndSnapshotted) {
  for (const size_t depth : {0, 2}) {
    fake.level_axis = depth == 0 ? 2 : 3;
    fake.levels.clear();
    const auto program = [&](Host& host, int changed) {
      cl_image_desc desc = DescOf(depth == 0 ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE3D, 8, 5, depth);
      desc.num_mip_levels = 3;
      cl_mem image = ImageOn(host, {CL_R, CL_UNORM_INT8}, desc);
      std::vector<char> bytes = Pixels(changed);
      std::array<size_t, 4> origin = {};
      origin.at(fake.level_axis) = changed == 100 ? 0 : 1;
      const Sizes level = {4, 2, 1};
      host.api.EnqueueWriteImage(host.queue, image, CL_TRUE, origin.data(), level.data(), 0, 0, bytes.data(), 0,
                                 nullptr, nullptr);
      LaunchOn(host, image);
      host.api.EnqueueReadImage(host.queue, image, CL_TRUE, origin.data(), level.data(), 0, 0, bytes.data(), 0, nullptr,
                                nullptr);
      host.SeeBytes(bytes.data(), 16);
    };
    const uint64_t first = depth == 0 ? 40 : 80;
    RecordOn(&fake, program, {.snapshots = true});
    EXPECT_THAT(Limits(), IsEmpty());
    EXPECT_TRUE(Catches(7) && Catches(100) && !Catches(8));
    EXPECT_THAT(fake.levels, ElementsAre(0, 1, 2, 0, 1, 2, 1));
    EXPECT_THAT(SizesOf(Purpose::kSnapshot), ElementsAre(first + 8 + 2));
    RecordOn(&fake, program, {.start_at_launch = 1});
    EXPECT_THAT(SizesOf(Purpose::kUpload), ElementsAre(first, 8, 2));
  }
}

TEST_F(ImageLayouts, ThePlanesOfNv12LieInItsHostPointer) {
  fake.bits = 16;
  RecordOn(&fake, [](Host& host, int changed) {
    std::vector<char> bytes = Pixels(changed < 256 ? changed : -1);
    cl_image_desc desc = DescOf(CL_MEM_OBJECT_IMAGE2D, 8, 4);
    desc.image_row_pitch = 16;
    cl_mem image = ImageOn(host, {CL_NV12_INTEL, CL_UNORM_INT8}, desc, CL_MEM_USE_HOST_PTR, bytes.data());
    desc = DescOf(CL_MEM_OBJECT_IMAGE2D, host.replaying ? 7 : 0, 0, 1);  // A plane's size is ignored.
    desc.buffer = image;
    cl_mem chroma = ImageOn(host, {CL_RG, CL_UNORM_INT8}, desc);
    if (changed >= 256) ++bytes.at(changed - 256);
    LaunchOn(host, chroma);
    std::array<char, 20> read = {};
    host.api.EnqueueReadImage(host.queue, chroma, CL_TRUE, kZero.data(), Sizes{4, 2, 1}.data(), 0, 0, read.data(), 0,
                              nullptr, nullptr);
    host.SeeBytes(read.data(), read.size());
  });
  EXPECT_THAT(Limits(), IsEmpty());
  EXPECT_TRUE(Catches(5 * 16 + 7) && Catches(256 + 5 * 16 + 7));
  EXPECT_FALSE(Catches(5 * 16 + 8) || Catches(6 * 16));
}

TEST_F(ImageLayouts, ASnapshotOfNv12IsCopiedFromItsPlanes) {
  const auto program = [](Host& host, int) {
    LaunchOn(host, ImageOn(host, {CL_NV12_INTEL, CL_UNORM_INT8}, DescOf(CL_MEM_OBJECT_IMAGE2D, 8, 4),
                           CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS));
  };
  RecordOn(&fake, program, {.snapshots = true});
  EXPECT_THAT(SizesOf(Purpose::kSnapshot), ElementsAre(48));
  const std::vector<StubCall> copies = fake.calls(Function::kEnqueueCopyImageToBuffer);
  ASSERT_EQ(copies.size(), 2U);
  EXPECT_EQ(copies[1][Param::kDstOffset].number, 32U);
  EXPECT_EQ(copies[1][Param::kRegion][0].number, 4U);
}

// Three images of two pixels, 32 bytes apart by the specification.
void UseArrayWithSlicePitch(Host& host, std::vector<char> first, std::vector<char> later) {
  cl_image_desc desc = DescOf(CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, 0, 3);
  desc.image_slice_pitch = 32;
  cl_mem image = ImageOn(host, {CL_RGBA, CL_UNSIGNED_INT8}, desc, CL_MEM_COPY_HOST_PTR, first.data());
  const Sizes all = {2, 3, 1};
  std::vector<char> read(96, -1);
  host.api.EnqueueReadImage(host.queue, image, CL_TRUE, kZero.data(), all.data(), 0, 32, read.data(), 0, nullptr,
                            nullptr);
  host.SeeBytes(read.data(), read.size());
  host.api.EnqueueWriteImage(host.queue, image, CL_TRUE, kZero.data(), all.data(), 0, 32, later.data(), 0, nullptr,
                             nullptr);
}

TEST_F(ImageLayouts, A1DArrayIsCutByThePitchThatTheDriverUses) {
  const auto program = [](Host& host, int changed) {
    UseArrayWithSlicePitch(host, Pixels(changed < 256 ? changed : -1), Pixels(changed - 256));
  };
  Simulator simulator;
  RecordOn(&simulator, program);
  EXPECT_TRUE(Catches(64) && Catches(256 + 64));
  EXPECT_FALSE(Catches(16) || Catches(256 + 16));
  RecordOn(nullptr, program);
  EXPECT_THAT(Limits(), IsEmpty());
  EXPECT_NE(Catches(64), Catches(16));
  EXPECT_NE(Catches(256 + 64), Catches(256 + 16));
}

TEST_F(ImageLayouts, AMapOfA1DArrayInAHostPointerReplaysWhicheverPitchTheDriverUses) {
  RecordOn(nullptr, [](Host& host, int) {
    std::vector<char> bytes = Pixels(-1);
    cl_image_desc desc = DescOf(CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, 0, 3);
    desc.image_slice_pitch = 32;
    cl_mem image = ImageOn(host, {CL_RGBA, CL_UNSIGNED_INT8}, desc, CL_MEM_USE_HOST_PTR, bytes.data());
    const Sizes origin = {0, 1, 0};
    const Sizes region = {2, 2, 1};
    const std::array<cl_uint, 4> color = {9, 9, 9, 9};
    host.api.EnqueueFillImage(host.queue, image, color.data(), origin.data(), region.data(), 0, nullptr, nullptr);
    std::array<size_t, 2> pitches = {};
    void* mapped = host.api.EnqueueMapImage(host.queue, image, CL_TRUE, CL_MAP_READ, origin.data(), region.data(),
                                            pitches.data(), &pitches[1], 0, nullptr, nullptr, nullptr);
    host.See(static_cast<char*>(mapped) - bytes.data());
    host.SeeBytes(bytes.data(), 96);
    host.api.EnqueueUnmapMemObject(host.queue, image, mapped, 0, nullptr, nullptr);
    host.api.Finish(host.queue);
  });
  EXPECT_THAT(Limits(), IsEmpty());
}

TEST_F(ImageLayouts, PlainMemoryIsFilledAndCopiedAsSvmButALaunchOnItIsALimit) {
  for (const bool launches : {false, true}) {
    RecordOn(&fake, [&](Host& host, int changed) {
      std::vector<char> bytes = Pixels(changed);
      cl_kernel kernel = host.Kernel();
      host.api.SetKernelArgSVMPointer(kernel, 0, bytes.data());
      host.api.EnqueueSVMMemFill(host.queue, &bytes[4], "ab", 2, 8, 0, nullptr, nullptr);
      host.api.EnqueueSVMMemcpy(host.queue, CL_FALSE, &bytes[32], bytes.data(), 16, 0, nullptr, nullptr);
      host.api.EnqueueSVMMap(host.queue, CL_TRUE, CL_MAP_READ, bytes.data(), 64, 0, nullptr, nullptr);
      host.SeeBytes(bytes.data(), 64);
      host.api.EnqueueSVMUnmap(host.queue, bytes.data(), 0, nullptr, nullptr);
      if (launches) host.Launch(kernel);
    });
    if (launches) {
      EXPECT_THAT(Limits(), HasSubstr("clEnqueueNDRangeKernel: its kernel can reach plain host memory"));
    } else {
      EXPECT_THAT(Limits(), IsEmpty());
      EXPECT_TRUE(Catches(15) && !Catches(5));
    }
  }
}

TEST_F(ImageLayouts, ADeviceDoesNotOfferPlainMemoryAsSvmToARecordedProgram) {
  struct Sharing : StubBackend {
    cl_int GetDeviceInfo(cl_device_id device, cl_device_info query, size_t room, void* answer, size_t* size) override {
      const cl_int status = StubBackend::GetDeviceInfo(device, query, room, answer, size);
      if (query == CL_DEVICE_SVM_CAPABILITIES && answer != nullptr) std::memcpy(answer, &all, sizeof all);
      return status;
    }
    cl_bitfield all = CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
  } driver;
  RecordOn(&driver, [](Host& host, int) {
    cl_bitfield offered = 0;
    host.api.GetDeviceInfo(host.device, CL_DEVICE_SVM_CAPABILITIES, sizeof offered, &offered, nullptr);
    EXPECT_EQ(offered, cl_bitfield{CL_DEVICE_SVM_FINE_GRAIN_BUFFER});
  });
}

}  // namespace
}  // namespace cltape::test
