// Programs from SPIR-V run on the engine, with its checks.
#include "engine/engine_bench.h"

namespace cltape::test::spirv {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// pairs[get_global_id(0)] = {factor, is_twice ? 2 * factor : 0}
constexpr const char* kAssembly = R"(
  OpCapability Addresses
  OpCapability Linkage
  OpCapability Kernel
  OpCapability Int64
  OpMemoryModel Physical64 OpenCL
  OpEntryPoint Kernel %k "k" %ids
  OpName %pairs "pairs"
  OpDecorate %ids BuiltIn GlobalInvocationId
  OpDecorate %ids LinkageAttributes "__spirv_BuiltInGlobalInvocationId" Import
  OpDecorate %factor SpecId 7
  OpDecorate %is_twice SpecId 8
  %void = OpTypeVoid
  %bool = OpTypeBool
  %int = OpTypeInt 32 0
  %long = OpTypeInt 64 0
  %long3 = OpTypeVector %long 3
  %pair = OpTypeStruct %int %int
  %to_ids = OpTypePointer Input %long3
  %to_pair = OpTypePointer CrossWorkgroup %pair
  %type = OpTypeFunction %void %to_pair
  %zero = OpConstantNull %int
  %nothing = OpUndef %pair
  %factor = OpSpecConstant %int 3
  %is_twice = OpSpecConstantFalse %bool
  %ids = OpVariable %to_ids Input
  %k = OpFunction %void None %type
  %pairs = OpFunctionParameter %to_pair
  %start = OpLabel
  %all = OpLoad %long3 %ids
  %id = OpCompositeExtract %long %all 0
  %twice = OpIAdd %int %factor %factor
  %second = OpSelect %int %is_twice %twice %zero
  %half = OpCompositeInsert %pair %factor %nothing 0
  %whole = OpCompositeInsert %pair %second %half 1
  %place = OpInBoundsPtrAccessChain %to_pair %pairs %id
  OpStore %place %whole Aligned 4
  OpReturn
  OpFunctionEnd
)";

class Spirv : public testing::Test, public EngineBench {
 protected:
  Spirv() : EngineBench({}, Driver::kEngine, DeviceProfile::Named("intel-uhd")) {
    const ScratchFolder folder;
    WriteFile(folder / "k.txt", kAssembly);
    EXPECT_EQ(RunProgram({"spirv-as", "--target-env", "spv1.2", "-o", folder / "k.spv", folder / "k.txt"}).status, 0);
    module_ = ReadFile(folder / "k.spv");
  }

  cl_program FromIl(const std::string& il) { return api.CreateProgramWithIL(context, il.data(), il.size(), &status); }

  std::vector<int> BuildAndRun(cl_program program, size_t items = 1) {
    EXPECT_EQ(Build(program), CL_SUCCESS) << Log(program);
    cl_mem pairs = Buffer({-1, -1});
    Launch(Kernel(program), items, 1, pairs);
    return Read(pairs);
  }

  std::string module_;
};

TEST_F(Spirv, RunsWithItsDefaultsAndFromItsBinary) {
  cl_program program = FromIl(module_);
  EXPECT_THAT(BuildAndRun(program), ElementsAre(3, 0));
  EXPECT_THAT(BuildAndRun(Load(Binary(program))), ElementsAre(3, 0));
  EXPECT_THAT(Hazards(), IsEmpty());
}

TEST_F(Spirv, TakesSpecializationConstants) {
  cl_program program = FromIl(module_);
  const int factor = 21;
  const char yes = 1;
  EXPECT_EQ(api.SetProgramSpecializationConstant(program, 9, sizeof factor, &factor), CL_INVALID_SPEC_ID);
  EXPECT_EQ(api.SetProgramSpecializationConstant(program, 7, sizeof yes, &yes), CL_INVALID_VALUE);
  EXPECT_EQ(api.SetProgramSpecializationConstant(program, 7, sizeof factor, &factor), CL_SUCCESS);
  EXPECT_EQ(api.SetProgramSpecializationConstant(program, 8, sizeof yes, &yes), CL_SUCCESS);
  EXPECT_THAT(BuildAndRun(program), ElementsAre(21, 42));
  std::string il(module_.size(), '\0');
  api.GetProgramInfo(program, CL_PROGRAM_IL, il.size(), il.data(), nullptr);
  EXPECT_EQ(il, module_);
}

TEST_F(Spirv, IsCheckedAndShowsTheInstruction) {
  BuildAndRun(FromIl(module_), 2);
  EXPECT_THAT(Hazards(), ElementsAre(AllOf(HasSubstr("out-of-bounds"), HasSubstr("\"pairs\""), HasSubstr("store %"))));
}

TEST_F(Spirv, OtherBytesAreRefusedWithTheCause) {
  EXPECT_THAT(ErrorOutputOf([&] { FromIl("kernel void k(void) {}"); }), HasSubstr("magic number"));
  EXPECT_EQ(status, CL_INVALID_VALUE);
  EXPECT_THAT(ErrorOutputOf([&] { FromIl(module_.substr(0, 24)); }), HasSubstr("cut short"));
  EXPECT_EQ(status, CL_INVALID_VALUE);
}

}  // namespace
}  // namespace cltape::test::spirv
