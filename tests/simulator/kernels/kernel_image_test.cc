// The image functions of C++ kernels against those of OpenCL C on PoCL.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "simulator/kernel_bench.h"

namespace cltape::test::kernel_images {
namespace {

constexpr const char* kWrite = R"((global const float4* colors, write_only image2d_t out) {
  write_imagef(out, (int2)(get_global_id(0), get_global_id(1)), colors[get_global_id(1) * 4 + get_global_id(0)]);
})";

constexpr const char* kSample = R"((image2d_t in, sampler_t s, global const float2* at, global float4* out) {
  out[get_global_id(0)] = read_imagef(in, s, at[get_global_id(0)]);
})";

void Write(WorkItem item, std::span<const cl_float4> colors, KernelImage<void> out) {
  out.WriteFloat(colors[item.GlobalLinearId()], item.GlobalId(0), item.GlobalId(1));
}

void Sample(WorkItem item, KernelImage<const void> in, KernelSampler sampler, std::span<const cl_float2> at,
            std::span<cl_float4> out) {
  const size_t i = item.GlobalId(0);
  out[i] = in.ReadFloat(sampler, at[i].s[0], at[i].s[1]);
}

std::vector<float> RandomFloats(size_t count, float low, float high) {
  std::mt19937 random(count);
  std::vector<float> numbers(count);
  for (float& number : numbers) number = std::uniform_real_distribution(low, high)(random);
  return numbers;
}

// Writes an image of 4 by 3, and samples it all around.
std::vector<float> WriteAndSample(KernelBench& bench, bool defined, cl_image_format format, KernelSampler sampler) {
  constexpr size_t kSamples = 100;
  const float reach = sampler.normalized_coords ? 2 : 5;
  cl_mem image = bench.NewImage(format, {CL_MEM_OBJECT_IMAGE2D, 4, 3}, std::vector<float>(48));
  cl_mem out = bench.NewBuffer(std::vector<float>(4 * kSamples));
  if (defined) bench.api.DefineKernel("k", Write);
  EXPECT_EQ(bench.Launch(kWrite, {{4, 3}}, bench.NewBuffer(RandomFloats(48, -1.2, 1.2)), image), CL_SUCCESS);
  if (defined) bench.api.DefineKernel("k", Sample);
  cl_sampler handle = bench.api.CreateSampler(bench.context, sampler.normalized_coords, sampler.addressing_mode,
                                              sampler.filter_mode, nullptr);
  cl_mem at = bench.NewBuffer(RandomFloats(2 * kSamples, -reach / 2, reach));
  EXPECT_EQ(bench.Launch(kSample, {{kSamples}}, image, handle, at, out), CL_SUCCESS);
  EXPECT_EQ(bench.TakeHazards(), "");
  return bench.Read<float>(out);
}

class KernelImageOnPocl : public ::testing::Test {
 protected:
  void ExpectTheSame(cl_image_format format, KernelSampler sampler) {
    EXPECT_THAT(WriteAndSample(defined_, true, format, sampler),
                ::testing::Pointwise(::testing::FloatNear(1e-3), WriteAndSample(compiled_, false, format, sampler)))
        << std::hex << format.image_channel_order << ' ' << format.image_channel_data_type << ' '
        << sampler.normalized_coords << ' ' << sampler.addressing_mode << ' ' << sampler.filter_mode;
  }

 private:
  KernelBench defined_;
  KernelBench compiled_;
};

TEST_F(KernelImageOnPocl, SamplersAgree) {
  for (const cl_filter_mode filter : {CL_FILTER_NEAREST, CL_FILTER_LINEAR}) {
    for (const cl_addressing_mode mode : {CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE}) {
      for (const bool normalized : {false, true}) ExpectTheSame({CL_RGBA, CL_FLOAT}, {normalized, mode, filter});
    }
    for (const cl_addressing_mode mode : {CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT}) {
      ExpectTheSame({CL_RGBA, CL_FLOAT}, {true, mode, filter});
    }
  }
}

TEST_F(KernelImageOnPocl, FormatsAgree) {
  const std::vector<cl_image_format> formats = {{CL_RGBA, CL_UNORM_INT8},  {CL_BGRA, CL_UNORM_INT8},
                                                {CL_RGBA, CL_UNORM_INT16}, {CL_RGBA, CL_SNORM_INT8},
                                                {CL_RGBA, CL_SNORM_INT16}, {CL_RGBA, CL_HALF_FLOAT}};
  for (const cl_image_format format : formats) ExpectTheSame(format, {false, CL_ADDRESS_CLAMP});
}

}  // namespace
}  // namespace cltape::test::kernel_images
