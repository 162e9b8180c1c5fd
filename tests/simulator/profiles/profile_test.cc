#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cltape/device_profile.h"
#include "cltape/error.h"

namespace cltape {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

std::vector<std::string> ListedNames(const DeviceDescription& description, cl_uint query) {
  std::vector<std::string> names;
  for (const cl_name_version& entry : description.Array<cl_name_version>(query)) names.emplace_back(entry.name);
  return names;
}

TEST(Profile, PortableHasTheTightLimitsOfTodaysGpus) {
  const DeviceProfile portable = DeviceProfile::Named("portable");
  EXPECT_EQ(portable.version, 30);
  EXPECT_EQ(portable.max_work_group_size, 256U);
  EXPECT_EQ(portable.local_mem_size, 32U << 10);
  EXPECT_EQ(portable.max_constant_buffer_size, 64U << 10);
  EXPECT_EQ(portable.mem_base_addr_align, 256U * 8);
  EXPECT_EQ(portable.svm_capabilities, cl_bitfield{CL_DEVICE_SVM_COARSE_GRAIN_BUFFER});
  EXPECT_EQ(portable.execution_capabilities, cl_bitfield{CL_EXEC_KERNEL});
  EXPECT_NE(portable.queue_on_host_properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0U);
  EXPECT_TRUE(portable.HasFeature("__opencl_c_images") && portable.HasFeature("__opencl_c_fp64"));
}

TEST(Profile, EachDeviceHasWhatSetsItApart) {
  EXPECT_EQ(DeviceProfile::Named("adreno-650").Describe().Text(CL_DEVICE_VERSION), "OpenCL 2.0 Adreno(TM) 650");
  EXPECT_TRUE(DeviceProfile::Named("adreno-750").HasExtension("cl_khr_integer_dot_product"));
  EXPECT_NE(DeviceProfile::Named("amd-radeon-vii").svm_capabilities & CL_DEVICE_SVM_FINE_GRAIN_BUFFER, 0U);
  EXPECT_FALSE(DeviceProfile::Named("amd-rx5500xt-clover").image_support);
  EXPECT_EQ(DeviceProfile::Named("amd-rx7900xtx").Describe().Number(CL_DEVICE_WAVEFRONT_WIDTH_AMD), 32U);
  EXPECT_FALSE(DeviceProfile::Named("intel-arc-a770").Describe().Number(CL_DEVICE_DOUBLE_FP_CONFIG));
  EXPECT_EQ(DeviceProfile::Named("apple-m4-pro").mem_base_addr_align, 4096U * 8);
  EXPECT_TRUE(DeviceProfile::Named("intel-uhd").non_uniform_work_group_support);
  EXPECT_FALSE(DeviceProfile::Named("mali-g610").HasExtension("cl_khr_fp64"));
  EXPECT_EQ(DeviceProfile::Named("nvidia-rtx3050").max_compute_units, 20U);
  EXPECT_EQ(DeviceProfile::Named("videocore-iv").max_work_group_size, 12U);
}

TEST(Profile, AProfileMadeOfItsAnswersGivesTheSameAnswers) {
  ASSERT_EQ(DeviceProfile::Names().size(), 13U);
  for (const std::string& name : DeviceProfile::Names()) {
    const DeviceDescription answers = DeviceProfile::Named(name).Describe();
    EXPECT_EQ(DeviceProfile::FromDescription(answers).Describe().answers, answers.answers) << name;
  }
}

TEST(Profile, FindTellsAWrongNameFromAMissingFile) {
  EXPECT_EQ(DeviceProfile::FromNameOrFile("mali-g610").version, 21);
  EXPECT_THAT([] { DeviceProfile::FromNameOrFile("mali"); }, ThrowsMessage<Error>(HasSubstr("mali-g610, nvidia-h200")));
  EXPECT_THAT([] { DeviceProfile::FromNameOrFile("mali.txt"); }, ThrowsMessage<FileError>(HasSubstr("No such file")));
  EXPECT_THAT([] { DeviceProfile::FromNameOrFile("portable", "2"); },
              ThrowsMessage<Error>(HasSubstr("nothing to pick")));
}

TEST(Profile, AnswersFollowTheVersion) {
  DeviceProfile profile = DeviceProfile::Named("nvidia-h200");
  profile.version = 11;
  DeviceDescription answers = profile.Describe();
  EXPECT_EQ(answers.Text(CL_DEVICE_VERSION), "OpenCL 1.1 CUDA");
  EXPECT_EQ(answers.Text(CL_PLATFORM_VERSION), "OpenCL 1.1 CUDA 13.0.100");
  EXPECT_EQ(answers.Text(CL_DEVICE_OPENCL_C_VERSION), "OpenCL C 1.1 ");
  EXPECT_FALSE(answers.Has(CL_DEVICE_SVM_CAPABILITIES) || answers.Has(CL_DEVICE_NUMERIC_VERSION));

  profile = DeviceProfile::Named("apple-m4-pro");
  profile.version = profile.opencl_c_version = 30;
  answers = profile.Describe();
  EXPECT_EQ(answers.Number(CL_DEVICE_NUMERIC_VERSION), uint64_t{CL_MAKE_VERSION(3, 0, 0)});
  EXPECT_THAT(ListedNames(answers, CL_DEVICE_OPENCL_C_FEATURES), Contains("__opencl_c_images"));
}

TEST(Profile, AnswersFollowTheExtensions) {
  DeviceProfile profile = DeviceProfile::Named("nvidia-h200");
  std::erase(profile.extensions, "cl_khr_fp64");
  std::erase(profile.extensions, "cl_nv_device_attribute_query");
  DeviceDescription answers = profile.Describe();
  EXPECT_THAT(ListedNames(answers, CL_DEVICE_EXTENSIONS_WITH_VERSION), Not(Contains("cl_khr_fp64")));
  EXPECT_THAT(ListedNames(answers, CL_DEVICE_OPENCL_C_FEATURES), Not(Contains("__opencl_c_fp64")));
  EXPECT_THAT(answers.Text(CL_PLATFORM_EXTENSIONS), Not(HasSubstr("fp64")));
  EXPECT_EQ(answers.Number(CL_DEVICE_DOUBLE_FP_CONFIG) + answers.Number(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE), 0U);
  EXPECT_FALSE(answers.Has(CL_DEVICE_WARP_SIZE_NV));

  profile = DeviceProfile::Named("mali-g610");
  profile.extensions.emplace_back("cl_khr_fp64");
  answers = profile.Describe();
  EXPECT_NE(answers.Number(CL_DEVICE_DOUBLE_FP_CONFIG) & CL_FP_FMA, 0U);
  EXPECT_EQ(answers.Number(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE), 1U);
}

TEST(Profile, WithoutImagesThereAreNoImageLimits) {
  DeviceProfile profile = DeviceProfile::Named("intel-uhd");
  profile.image_support = false;
  const DeviceDescription answers = profile.Describe();
  for (const cl_uint query : {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, CL_DEVICE_MAX_SAMPLERS,
                              CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, CL_DEVICE_IMAGE_PITCH_ALIGNMENT}) {
    EXPECT_EQ(answers.Number(query), 0U) << query;
  }
  EXPECT_THAT(answers.Text(CL_DEVICE_EXTENSIONS), Not(HasSubstr("image")));
  EXPECT_THAT(ListedNames(answers, CL_DEVICE_OPENCL_C_FEATURES), Not(Contains(HasSubstr("image"))));
}

TEST(Profile, AnAnswerThatHasAFieldCannotBeSetBesideIt) {
  DeviceProfile profile = DeviceProfile::Named("portable");
  profile.other.SetNumber(CL_DEVICE_LOCAL_MEM_SIZE, 1024);
  EXPECT_THAT([&] { profile.Describe(); }, ThrowsMessage<Error>(HasSubstr("has a field of its own")));
}

TEST(Profile, NoBufferIsLargerThanTheMemory) {
  DeviceProfile profile = DeviceProfile::Named("portable");
  profile.global_mem_size = 4096;
  EXPECT_EQ(profile.Describe().Number(CL_DEVICE_MAX_MEM_ALLOC_SIZE), 4096U);
}

TEST(Profile, OneThatNoDeviceCouldHaveIsRefusedByTheLimitsName) {
  const auto refusal = [](auto change) -> std::string {
    DeviceProfile profile = DeviceProfile::Named("portable");
    change(profile);
    try {
      profile.Describe();
    } catch (const Error& error) {
      return error.what();
    }
    return "accepted";
  };
  EXPECT_THAT(refusal([](auto& p) { p = {}; }), HasSubstr("CL_DEVICE_MAX_COMPUTE_UNITS"));
  EXPECT_THAT(refusal([](auto& p) { p.version = 3; }), HasSubstr("CL_DEVICE_VERSION"));
  EXPECT_THAT(refusal([](auto& p) { p.type = CL_DEVICE_TYPE_ALL; }), HasSubstr("CL_DEVICE_TYPE"));
  EXPECT_THAT(refusal([](auto& p) { p.max_work_item_sizes[2] = 0; }), HasSubstr("CL_DEVICE_MAX_WORK_ITEM_SIZES"));
  EXPECT_THAT(refusal([](auto& p) { p.address_bits = 16; }), HasSubstr("32 or 64"));
  EXPECT_THAT(refusal([](auto& p) { p.image2d_max_width = 0; }), HasSubstr("CL_DEVICE_IMAGE2D_MAX_WIDTH"));
  EXPECT_THAT(refusal([](auto& p) { p.extensions = {"cl_a cl_b"}; }), HasSubstr("one word"));
}

}  // namespace
}  // namespace cltape
