// What a profile allows of images: their formats, and how they lie in a buffer.
#include "model/layout/pixel_format.h"
#include "simulator/program_bench.h"
#include "simulator/simulated_host.h"

namespace cltape::test::images {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

constexpr cl_image_desc kSquare = {CL_MEM_OBJECT_IMAGE2D, 2, 2};

auto Lists(cl_channel_order order, cl_channel_type type) { return Contains(FieldsAre(order, type)); }

class ImageHost : public SimulatedHost {
 public:
  explicit ImageHost(const DeviceProfile& profile) : SimulatedHost({profile}, {.all_extensions = true}) {}
  explicit ImageHost(const std::string& name) : ImageHost(DeviceProfile::Named(name)) {}

  std::vector<cl_image_format> Formats(cl_mem_flags flags, cl_mem_object_type type = CL_MEM_OBJECT_IMAGE2D) {
    std::vector<cl_image_format> formats(200);
    cl_uint count = 0;
    EXPECT_EQ(api.GetSupportedImageFormats(context, flags, type, formats.size(), formats.data(), &count), CL_SUCCESS);
    formats.resize(count);
    return formats;
  }

  cl_int TryImage(cl_image_format format, cl_mem_flags flags, const cl_image_desc& shape = kSquare) {
    cl_int status = CL_SUCCESS;
    cl_mem image = api.CreateImage(context, flags, &format, &shape, nullptr, &status);
    if (image != nullptr) Keep(image);
    return status;
  }

  // Two rows, of 4 bytes a pixel.
  cl_int TryImageIn(cl_mem buffer, size_t width, size_t row_pitch) {
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, width, 2, 0, 0, row_pitch};
    shape.buffer = buffer;
    return TryImage({CL_RGBA, CL_UNORM_INT8}, 0, shape);
  }
};

TEST(ImageFormats, OfPortableAreThoseThatEveryRunnerTakes) {
  ImageHost host("portable");
  EXPECT_THAT(host.Formats(CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE3D),
              AllOf(SizeIs(44), Lists(CL_A, CL_HALF_FLOAT), Lists(CL_ARGB, CL_SNORM_INT8)));
  EXPECT_THAT(host.Formats(CL_MEM_READ_ONLY), Not(Lists(CL_RG, CL_FLOAT)));
  EXPECT_THAT(host.Formats(CL_MEM_KERNEL_READ_AND_WRITE), IsEmpty());
  EXPECT_THAT(ImageHost("videocore-iv").Formats(CL_MEM_READ_ONLY), IsEmpty());
}

TEST(ImageFormats, OfNvidiaAreAsManyAsItsDriverLists) {
  ImageHost host("nvidia-h200");
  EXPECT_THAT(host.Formats(CL_MEM_READ_WRITE), AllOf(SizeIs(75), Not(Lists(CL_RGBA, CL_SNORM_INT8))));
  EXPECT_THAT(host.Formats(CL_MEM_READ_ONLY), SizeIs(78));
  EXPECT_THAT(host.Formats(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE3D), SizeIs(76));
  EXPECT_THAT(host.Formats(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE1D_BUFFER), SizeIs(75));
}

TEST(ImageFormats, OfIntelAreMoreForReadingThanForWriting) {
  ImageHost host("intel-arc-a770");
  EXPECT_THAT(host.Formats(CL_MEM_WRITE_ONLY), AllOf(SizeIs(44), Not(Lists(CL_A, CL_FLOAT))));
  EXPECT_THAT(host.Formats(CL_MEM_READ_ONLY), AllOf(SizeIs(53), Lists(CL_A, CL_FLOAT), Lists(CL_sBGRA, CL_UNORM_INT8)));
}

TEST(ImageFormats, OfAmdIncludeRedWithAlphaOnlyUnderRocm) {
  EXPECT_THAT(ImageHost("amd-rx7900xtx").Formats(CL_MEM_READ_WRITE), Lists(CL_RA, CL_FLOAT));
  EXPECT_THAT(ImageHost("amd-radeon-vii").Formats(CL_MEM_READ_WRITE),
              AllOf(Not(Lists(CL_RA, CL_FLOAT)), Lists(CL_INTENSITY, CL_SNORM_INT8)));
}

TEST(ImageFormats, OfAnUnknownDriverFollowItsVersionAndExtensions) {
  ImageHost mali("mali-g610");
  EXPECT_THAT(mali.Formats(CL_MEM_READ_ONLY), AllOf(Lists(CL_RG, CL_FLOAT), Lists(CL_sRGBA, CL_UNORM_INT8)));
  EXPECT_THAT(mali.Formats(CL_MEM_WRITE_ONLY), Not(Lists(CL_sRGBA, CL_UNORM_INT8)));
  EXPECT_THAT(mali.Formats(CL_MEM_KERNEL_READ_AND_WRITE), AllOf(SizeIs(18), Lists(CL_R, CL_FLOAT)));
  EXPECT_THAT(ImageHost("adreno-750").Formats(CL_MEM_WRITE_ONLY),
              AllOf(Lists(CL_RG, CL_HALF_FLOAT), Lists(CL_sRGBA, CL_UNORM_INT8)));

  DeviceProfile apple = DeviceProfile::Named("apple-m4-pro");
  EXPECT_THAT(ImageHost(apple).Formats(CL_MEM_READ_WRITE),
              AllOf(Lists(CL_R, CL_FLOAT), Lists(CL_DEPTH, CL_FLOAT), Not(Lists(CL_RG, CL_FLOAT))));
  std::erase(apple.extensions, "cl_khr_depth_images");
  EXPECT_THAT(ImageHost(apple).Formats(CL_MEM_READ_WRITE), Not(Lists(CL_DEPTH, CL_FLOAT)));
}

TEST(ImageFormats, ThatAreListedCanBeMadeAndConverted) {
  for (const std::string& name : DeviceProfile::Names()) {
    ImageHost host(name);
    for (const cl_image_format format : host.Formats(CL_MEM_READ_ONLY)) {
      EXPECT_EQ(host.TryImage(format, CL_MEM_READ_ONLY), CL_SUCCESS) << name;
      EXPECT_TRUE(PixelFormat(format).convertible()) << name;
    }
  }
}

TEST(ImageFormats, ThatTheDriverLacksAreHazardsThatSayWhy) {
  ImageHost host("intel-uhd");
  EXPECT_EQ(host.TryImage({CL_ARGB, CL_UNORM_INT8}, CL_MEM_READ_ONLY), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  EXPECT_THAT(host.TakeHazards(), ElementsAre(HasSubstr("the device lacks CL_ARGB with CL_UNORM_INT8")));
  EXPECT_EQ(host.TryImage({CL_INTENSITY, CL_FLOAT}, 0), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  EXPECT_THAT(host.TakeHazards(), ElementsAre(HasSubstr("CL_INTENSITY with CL_FLOAT only for reading")));
  EXPECT_EQ(host.TryImage({CL_DEPTH, CL_FLOAT}, 0, {CL_MEM_OBJECT_IMAGE1D, 2}), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  EXPECT_THAT(host.TakeHazards(), ElementsAre(HasSubstr("for 2D images, but not for this type")));
}

TEST(ImageFormats, ThatTheRealDeviceMayHaveAreNotSimulatedAndNoHazards) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(ImageHost("mali-g610").TryImage({CL_A, CL_FLOAT}, 0), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  EXPECT_EQ(ImageHost("amd-rx7900xtx").TryImage({CL_RGB, CL_UNORM_INT_101010}, 0), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              AllOf(HasSubstr("not simulated: such an image of CL_A with CL_FLOAT"),
                    HasSubstr("not simulated: images of CL_RGB with CL_UNORM_INT_101010")));
}

TEST(ImageFormats, ForReadingSuitAnImageThatInheritsReadOnly) {
  ImageHost host("intel-uhd");
  cl_image_desc view = kSquare;
  view.buffer = host.Image(kSquare, CL_MEM_READ_ONLY, nullptr, {CL_RGBA, CL_UNORM_INT8});
  EXPECT_EQ(host.TryImage({CL_sRGBA, CL_UNORM_INT8}, 0, view), CL_SUCCESS);
}

TEST(ImageFormats, ThatOnlyAVendorHasAreReadByKernels) {
  const auto read = [](const char* device, cl_image_format format, std::vector<uint8_t> pixel) {
    ProgramBench bench(ProgramBench::Driver::kEngine, {DeviceProfile::Named(device)});
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 1, 1};
    cl_mem image = bench.api.CreateImage(bench.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, &shape,
                                         pixel.data(), nullptr);
    cl_mem color = bench.Buffer(std::vector(4, 0));
    const char* source =
        "kernel void k(image2d_t in, global int4* out) { *out = convert_int4_rte(100 * read_imagef(in, (int2)0)); }";
    bench.Launch(bench.Kernel(bench.Built(source)), 1, 1, image, color);
    return bench.Read(color);
  };
  EXPECT_THAT(read("nvidia-h200", {CL_RA, CL_UNORM_INT8}, {51, 102}), ElementsAre(20, 0, 0, 40));
  EXPECT_THAT(read("nvidia-h200", {CL_LUMINANCE, CL_UNORM_INT8}, {51}), ElementsAre(20, 20, 20, 100));
  EXPECT_THAT(read("intel-uhd", {CL_sBGRA, CL_UNORM_INT8}, {255, 0, 188, 51}), ElementsAre(50, 0, 100, 20));
}

TEST(ImageInABuffer, NeedsThePitchAlignmentOfItsDevice) {
  for (const auto& [name, pixels] : {std::pair{"intel-uhd", 4U}, {"adreno-650", 64U}, {"amd-rx7900xtx", 256U}}) {
    ImageHost host(name);
    cl_mem buffer = host.Buffer(0, nullptr, 4096);
    const size_t pitch = size_t{4} * pixels;
    EXPECT_EQ(host.TryImageIn(buffer, 1, pitch), CL_SUCCESS) << name;
    EXPECT_EQ(host.TryImageIn(buffer, pixels, 0), CL_SUCCESS) << name;
    EXPECT_EQ(host.TryImageIn(buffer, 1, pitch / 2), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR) << name;
    EXPECT_EQ(host.TryImageIn(buffer, pixels + 1, 0), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR) << name;
    EXPECT_THAT(host.TakeHazards(),
                Contains(HasSubstr("a multiple of " + std::to_string(pitch) + " (CL_DEVICE_IMAGE_PITCH")));
  }
}

TEST(ImageInABuffer, NeedsTheHostPointerAlignedForItsDevice) {
  const std::shared_ptr<int[]> pages = ZeroedPages();
  const auto buffer = [&](ImageHost& host) { return host.Buffer(CL_MEM_USE_HOST_PTR, &pages[32], 4096); };
  ImageHost mali("mali-g610");
  EXPECT_EQ(mali.TryImageIn(buffer(mali), 64, 0), CL_SUCCESS);
  ImageHost adreno("adreno-650");
  EXPECT_EQ(adreno.TryImageIn(buffer(adreno), 64, 0), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  EXPECT_THAT(adreno.TakeHazards(), ElementsAre(HasSubstr("a multiple of 256 bytes (CL_DEVICE_IMAGE_BASE_ADDRESS")));
}

TEST(ImageInABuffer, FailsOnADeviceWithoutThatFeature) {
  ImageHost host("nvidia-h200");
  EXPECT_EQ(host.TryImageIn(host.Buffer(0, nullptr, 4096), 256, 0), CL_INVALID_OPERATION);
}

}  // namespace
}  // namespace cltape::test::images
