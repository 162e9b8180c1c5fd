// Compiled code does the usual accesses itself. It must give what the runtime gives, and miss nothing.
#include "base/bytes/raw.h"
#include "base/text/text.h"
#include "engine/engine_bench.h"
#include "model/layout/pixel_format.h"

namespace cltape::test::in_line {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class InLine : public testing::Test, protected EngineBench {
 protected:
  static constexpr size_t kSide = 8;

  InLine() : EngineBench({}, Driver::kEngine, DeviceProfile::Named("intel-uhd")) {}

  // Null if the device lacks the format.
  cl_mem Image(cl_image_format format, std::string pixels) {
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, kSide, kSide};
    return api.CreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.data(), nullptr);
  }

  // Calls `visit` with some formats that the device has, and the suffix and the type of their functions.
  void ForEachFormat(const std::function<void(cl_image_format, cl_mem, const char*, const char*)>& visit) {
    size_t formats = 0;
    for (const cl_channel_type type :
         {CL_UNORM_INT8, CL_FLOAT, CL_UNSIGNED_INT8, CL_UNSIGNED_INT32, CL_SIGNED_INT8, CL_SIGNED_INT32}) {
      for (const cl_channel_order order : {CL_R, CL_RG, CL_RGBA, CL_BGRA, CL_A, CL_LUMINANCE}) {
        const PixelFormat format({order, type});
        std::string pixels(kSide * kSide * format.size, '\0');
        for (size_t i = 0; i < pixels.size(); ++i)
          pixels[i] = static_cast<char>(i * 37 % (type == CL_FLOAT ? 0x47 : 251));
        cl_mem image = Image({order, type}, pixels);
        if (image == nullptr) continue;
        ++formats;
        SCOPED_TRACE(Format("order {:#x}, type {:#x}", order, type));
        const auto kind = static_cast<size_t>(format.kind);
        visit({order, type}, image, std::array{"f", "i", "ui"}.at(kind), std::array{"float", "int", "uint"}.at(kind));
      }
    }
    EXPECT_GE(formats, 19);
    EXPECT_THAT(Hazards(), Each(HasSubstr("CL_IMAGE_FORMAT_NOT_SUPPORTED")));
  }

  cl_kernel Shared(const std::string& source) {
    cl_kernel& kernel = kernels_[source];
    return kernel != nullptr ? kernel : kernel = Kernel(Built(source));
  }

 private:
  std::map<std::string, cl_kernel> kernels_;
};

// Only whole coordinates are read in line.
TEST_F(InLine, APixelIsTheSameByEitherKindOfCoordinates) {
  ForEachFormat([&](cl_image_format, cl_mem image, const char* suffix, const char*) {
    cl_kernel kernel = Shared(Format(R"(
      kernel void k(read_only image2d_t in, global int* same) {{
        const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST, border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        int i = get_global_id(0);
        int2 at = (int2)(i % 16 - 4, i / 16 - 4);
        float2 middle = convert_float2(at) + 0.5f;
        same[i] = all(read_image{0}(in, edge, at) == read_image{0}(in, edge, middle)) &&
                  all(read_image{0}(in, border, at) == read_image{0}(in, border, middle));
      }})",
                                     suffix));
    cl_mem same = New();
    Launch(kernel, kItems, kGroup, image, same);
    EXPECT_THAT(Read(same), Each(1));
  });
}

TEST_F(InLine, AColorIsStoredByTheConversionRules) {
  ForEachFormat([&](cl_image_format id, cl_mem image, const char* suffix, const char* type) {
    const PixelFormat format(id);
    std::vector<int> lanes(4 * kSide * kSide);
    for (int i = 0; std::cmp_less(i, lanes.size()); ++i) {
      const float level = i == 8 ? NAN : (static_cast<float>(i) - 20.5F) / 200;
      lanes[i] = format.kind == ColorKind::kFloat ? std::bit_cast<int>(level) : 3 * i - 200;
    }
    lanes[12] = 0x7f80'0001;  // As a float, a signalling NaN.
    Launch(Shared(Format("kernel void k(write_only image2d_t out, global {}4* in) {{ int i = get_global_id(0);"
                         "write_image{}(out, (int2)(i % 8, i / 8), in[i]); }}",
                         type, suffix)),
           kSide * kSide, kGroup, image, Buffer(lanes));
    std::string expected;
    for (size_t i = 0; i < kSide * kSide; ++i)
      expected += format.Pixel(format.FillColor(ElementBytes(lanes).substr(i * sizeof(cl_int4), sizeof(cl_int4))));
    std::string stored(expected.size(), '\0');
    const std::array<size_t, 3> origin = {};
    const std::array<size_t, 3> region = {kSide, kSide, 1};
    api.EnqueueReadImage(queue, image, CL_TRUE, origin.data(), region.data(), 0, 0, stored.data(), 0, nullptr, nullptr);
    EXPECT_EQ(stored, expected);
  });
}

TEST_F(InLine, LocalAtomicsComputeWhatGlobalOnesDo) {
  const std::vector<int> out = Compute(Around(R"(
    local int sums[9];
    if (l < 9) sums[l] = out[9 + l] = l == 2 ? -1 : 5;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    int n = l * 7 - 90;
    #define ALL(space, p) (atomic_add(p, n), atomic_sub(p + 1, n), atomic_and(p + 2, n | 0x700), atomic_or(p + 3, l), \
        atomic_xor(p + 4, n), atomic_min(p + 5, n), atomic_max(p + 6, n), atomic_min((space uint*)p + 7, n), atomic_max((space uint*)p + 8, n))
    if (ALL(local, sums) != ALL(global, out + 9)) out[18] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < 9) out[l] = sums[l];)"),
                                       "", kGroup);
  EXPECT_THAT(std::span(out).first(9), testing::ElementsAreArray(std::span(out).subspan(9, 9)));
  EXPECT_EQ(out[5], -90);
  EXPECT_EQ(out[18], 0);
  EXPECT_THAT(Hazards(), IsEmpty());
}

TEST_F(InLine, ALocalAtomicStillExcusesItsOwnEarlyRead) {
  Compute(
      Around("local int n; if (l == 0) n = 0; barrier(CLK_LOCAL_MEM_FENCE); if (l == 0 || l > n) atomic_max(&n, l);"));
  EXPECT_THAT(Hazards(), IsEmpty());
}

// In each, earlier work-items have made the page this thread's own.
TEST_F(InLine, NoRaceOrUndefinedValueIsMissed) {
  const std::vector<std::pair<const char*, const char*>> bugs = {
      {"kernel-race", "out[i] = i == 9 ? out[8] : 1;"},
      {"kernel-race", "if (i == 8) in[0] = out[9]; else out[i] = 1;"},
      {"kernel-race", "if (i == 8 || i == 9) in[i] = out[9]; if (i == 8) out[100] = 1; if (i == 9) out[9] = 1;"},
      {"kernel-race", "if (i < 60) vstore4((int4)(i + 1), 0, out + 4 * i - (i == 9));"},
      {"kernel-race", "out[i] = i; if (i == 70) out[6] = 0;"},
      {"kernel-race", "local int n; n = 0; barrier(CLK_LOCAL_MEM_FENCE); if (l == 0) in[i] = n; else atomic_inc(&n);"},
      {"kernel-race", "local int n; n = 0; barrier(CLK_LOCAL_MEM_FENCE); atomic_inc(&n); if (l == 63) n = 0;"},
      {"undefined-read", "local int n; if (atomic_inc(&n) == 3) out[i] = 1;"},
      {"undefined-read",
       "int unset; if (i > 999) unset = 0; out[i] = 1; if (i == 9) out[i] = unset; if (out[i]) in[i] = 0;"},
      {"out-of-bounds", "out[i + (i == 255)] = 1;"}};
  for (const auto& [kind, body] : bugs) {
    EngineBench bench;
    bench.Compute(Around(body));
    EXPECT_THAT(bench.Hazards(), testing::Contains(HasSubstr(kind))) << body;
  }
}

TEST_F(InLine, AStoreAcrossTwoPagesDefinesItsBytesInBoth) {
  constexpr size_t kInAPage = 1024;
  cl_mem fresh = New(2 * kInAPage);
  cl_kernel write = Kernel(Built(Around("vstore4((int4)1, i, in + 902);")));
  cl_kernel use = Kernel(
      Built("kernel void k(global int* in, int from) { int i = from + get_global_id(0); if (in[i]) in[i] = 2; }"));
  Launch(write, kGroup, kGroup, fresh, fresh);
  Launch(use, kItems, kGroup, fresh, 902);
  EXPECT_THAT(Hazards(), IsEmpty());
  Launch(use, kItems, kGroup, fresh, 903);
  EXPECT_THAT(Hazards(), ElementsAre(HasSubstr("undefined-read")));
}

}  // namespace
}  // namespace cltape::test::in_line
