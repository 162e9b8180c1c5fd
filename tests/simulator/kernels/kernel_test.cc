// Kernel objects, and how C++ definitions stand in for the source. None of this needs a kernel driver.
#include "language/kernel_signatures.h"
#include "simulator/program_bench.h"

namespace cltape::test::kernels {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kEveryKind =
    "kernel __attribute__((reqd_work_group_size(4, 2, 1))) void k(global const float4* a, local int* l, float3 v,"
    " read_only image2d_t in, write_only image2d_t out, sampler_t s) {}";
constexpr const char* kAdd = "kernel void k(global int* a, int n) { a[get_global_id(0)] += n; }";

void Add(WorkItem item, std::span<int> a, int n) { a[item.GlobalId(0)] += n; }

class KernelObject : public testing::Test, public ProgramBench {
 protected:
  KernelObject() : ProgramBench(Driver::kNone) {}

  cl_mem Image(cl_mem_object_type type, cl_mem_flags flags) {
    const cl_image_format format{CL_RGBA, CL_FLOAT};
    const cl_image_desc description{type, 4, 4};
    return api.CreateImage(context, flags, &format, &description, nullptr, &status);
  }
};

TEST_F(KernelObject, ChecksEachKindOfArgument) {
  cl_kernel kernel = Kernel(Built(kEveryKind));
  cl_mem buffer = Buffer({1});
  cl_mem image = Image(CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_WRITE);
  EXPECT_EQ(Set(kernel, 6, 1), CL_INVALID_ARG_INDEX);

  EXPECT_EQ(Set(kernel, 0, buffer), CL_SUCCESS);
  EXPECT_EQ(api.SetKernelArg(kernel, 0, sizeof buffer, nullptr), CL_SUCCESS);
  EXPECT_EQ(Set(kernel, 0, 1), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(Set(kernel, 0, image), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(Set(kernel, 0, queue), CL_INVALID_MEM_OBJECT);
  cl_context other = api.CreateContext(nullptr, 1, devices.data(), nullptr, nullptr, nullptr);
  EXPECT_EQ(Set(kernel, 0, api.CreateBuffer(other, 0, 4, nullptr, nullptr)), CL_INVALID_CONTEXT);

  EXPECT_EQ(api.SetKernelArg(kernel, 1, 64, nullptr), CL_SUCCESS);
  EXPECT_EQ(api.SetKernelArg(kernel, 1, 0, nullptr), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(Set(kernel, 1, 1), CL_INVALID_ARG_VALUE);

  EXPECT_EQ(Set(kernel, 2, cl_float3{}), CL_SUCCESS);
  EXPECT_EQ(Set(kernel, 2, std::array<float, 3>{}), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(api.SetKernelArg(kernel, 2, sizeof(cl_float3), nullptr), CL_INVALID_ARG_VALUE);

  EXPECT_EQ(Set(kernel, 3, image), CL_SUCCESS);
  EXPECT_EQ(Set(kernel, 3, buffer), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(Set(kernel, 3, Image(CL_MEM_OBJECT_IMAGE1D, 0)), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(Set(kernel, 3, Image(CL_MEM_OBJECT_IMAGE2D, CL_MEM_WRITE_ONLY)), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(Set(kernel, 4, Image(CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_ONLY)), CL_INVALID_ARG_VALUE);

  EXPECT_EQ(Set(kernel, 5, api.CreateSampler(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, nullptr)),
            CL_SUCCESS);
  EXPECT_EQ(Set(kernel, 5, buffer), CL_INVALID_SAMPLER);
  EXPECT_THAT(Hazards(), ElementsAre());

  api.ReleaseMemObject(buffer);
  EXPECT_EQ(Set(kernel, 0, buffer), CL_INVALID_MEM_OBJECT);
  EXPECT_THAT(Hazards(), ElementsAre(HasSubstr("use-after-release")));
}

TEST_F(KernelObject, TakesSvmOnlyForAlignedPointersToGlobalMemory) {
  cl_kernel kernel = Kernel(Built(kEveryKind));
  auto* svm = static_cast<char*>(api.SVMAlloc(context, CL_MEM_READ_WRITE, 64, 0));
  EXPECT_EQ(api.SetKernelArgSVMPointer(kernel, 0, svm + 16), CL_SUCCESS);
  EXPECT_EQ(api.SetKernelArgSVMPointer(kernel, 0, svm + 4), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(api.SetKernelArgSVMPointer(kernel, 1, svm), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(api.SetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof svm, &svm), CL_SUCCESS);
  EXPECT_EQ(api.SetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 3, &svm), CL_INVALID_VALUE);
  const cl_bool yes = CL_TRUE;
  EXPECT_EQ(api.SetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, sizeof yes, &yes),
            CL_INVALID_OPERATION);
}

TEST_F(KernelObject, HasArgumentInfoOnlyWhenAskedFor) {
  Text(&Backend::GetKernelArgInfo, Kernel(Built(kEveryKind)), 0, CL_KERNEL_ARG_NAME);
  EXPECT_EQ(status, CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
  cl_kernel kernel = Kernel(Built(kEveryKind, "-cl-kernel-arg-info"));
  EXPECT_EQ(Text(&Backend::GetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_NAME), "float4*");
  EXPECT_EQ(Value<cl_uint>(&Backend::GetKernelArgInfo, kernel, 4, CL_KERNEL_ARG_ACCESS_QUALIFIER),
            CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
}

TEST_F(KernelObject, AnswersWithTheProfilesLimits) {
  cl_kernel kernel = Kernel(Built(kEveryKind));
  api.SetKernelArg(kernel, 1, 64, nullptr);
  const auto query = &Backend::GetKernelWorkGroupInfo;
  EXPECT_EQ(Value<size_t>(query, kernel, nullptr, CL_KERNEL_WORK_GROUP_SIZE), 256);
  EXPECT_EQ(Value<cl_ulong>(query, kernel, nullptr, CL_KERNEL_LOCAL_MEM_SIZE), 64);
  EXPECT_THAT((Value<std::array<size_t, 3>>(query, kernel, nullptr, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)),
              ElementsAre(4, 2, 1));
  EXPECT_EQ(Text(&Backend::GetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES), "reqd_work_group_size(4,2,1)");
  Value<size_t>(&Backend::GetKernelSubGroupInfo, kernel, nullptr, CL_KERNEL_MAX_NUM_SUB_GROUPS, 0, nullptr);
  EXPECT_EQ(status, CL_INVALID_OPERATION);
}

TEST_F(KernelObject, AllOfAProgramAreCreatedAtOnce) {
  cl_program program = Built("kernel void a() {} kernel void b() {}");
  std::array<cl_kernel, 2> both{};
  EXPECT_EQ(api.CreateKernelsInProgram(program, 1, both.data(), nullptr), CL_INVALID_VALUE);
  ASSERT_EQ(api.CreateKernelsInProgram(program, 2, both.data(), nullptr), CL_SUCCESS);
  EXPECT_EQ(Text(&Backend::GetKernelInfo, both[1], CL_KERNEL_FUNCTION_NAME), "b");
  EXPECT_EQ(Kernel(program, "c"), nullptr);
  EXPECT_EQ(status, CL_INVALID_KERNEL_NAME);
}

TEST_F(KernelObject, ACloneHasTheArgumentsAndThenGoesItsOwnWay) {
  api.DefineKernel("k", Add);
  cl_kernel kernel = Kernel(Built(kAdd));
  cl_mem buffer = Buffer({0});
  Launch(kernel, 1, 1, buffer, 1);
  cl_kernel clone = api.CloneKernel(kernel, &status);
  Set(kernel, 1, 10);
  Launch(clone, 1, 1);
  Launch(kernel, 1, 1);
  EXPECT_THAT(Read(buffer), ElementsAre(12));
}

TEST_F(KernelObject, DefinedKernelsNeverOpenTheDriver) {
  api.DefineKernel("k", Add);
  cl_mem buffer = Buffer({0});
  for (const char* source :
       {kAdd, "", "KERNEL(k, ARGUMENTS) {}", "kernel void k(ARGUMENTS) {}", "kernel void k(GLOBAL int* a, T n) {}"}) {
    cl_kernel kernel = Kernel(Built(source));
    EXPECT_EQ(Set(kernel, 1, 1.0), CL_INVALID_ARG_SIZE) << source;
    EXPECT_EQ(Set(kernel, 2, 1), CL_INVALID_ARG_INDEX) << source;
    EXPECT_EQ(Launch(kernel, 1, 1, buffer, 1), CL_SUCCESS) << source;
  }
  EXPECT_THAT(Read(buffer), ElementsAre(5));
  EXPECT_EQ(openings, 0);
}

TEST_F(KernelObject, WithNeitherDefinitionNorDriverTheLaunchSaysWhatToDo) {
  cl_kernel kernel = Kernel(Built(kAdd));
  EXPECT_THAT(ErrorOutputOf([&] { EXPECT_EQ(Launch(kernel, 1, 1, Buffer({0}), 1), CL_INVALID_OPERATION); }),
              AllOf(HasSubstr("DefineKernel"), HasSubstr("none is wanted")));
  EXPECT_THAT([&] { api.Verify(); }, testing::ThrowsMessage<Error>(HasSubstr("a kernel could not run")));
  EXPECT_THAT(Hazards(), ElementsAre());
}

TEST_F(KernelObject, WhatASkippedLaunchWouldHaveWrittenIsNoUndefinedRead) {
  cl_mem out = api.CreateBuffer(context, 0, sizeof(int), nullptr, nullptr);
  ErrorOutputOf([&] { EXPECT_EQ(Launch(Kernel(Built(kAdd)), 1, 1, out, 1), CL_INVALID_OPERATION); });
  Read(out);
  EXPECT_THAT(Hazards(), ElementsAre());
}

TEST_F(KernelObject, ADefinitionCanComeAfterTheArguments) {
  cl_mem buffer = Buffer({0});
  cl_program unclear = Built("kernel void k(ARGUMENTS) {}");
  const std::array all = {Kernel(Built(kAdd)), Kernel(unclear), Kernel(unclear), Kernel(unclear), Kernel(unclear)};
  for (cl_kernel kernel : all) Set(kernel, 0, buffer);
  for (cl_kernel kernel : {all[0], all[1], all[3]}) Set(kernel, 1, 3);
  Set(all[2], 1, 3.0);
  Set(all[3], 2, 3);
  api.DefineKernel("k", Add);
  for (size_t i = 0; i < all.size(); ++i)
    EXPECT_EQ(Launch(all[i], 1, 1), i < 2 ? CL_SUCCESS : CL_INVALID_KERNEL_ARGS) << i;
  api.DefineKernel("k", [](std::span<int> a, int n) { a[0] *= n; });
  Launch(all[0], 1, 1);
  EXPECT_THAT(Read(buffer), ElementsAre(18));
}

TEST_F(KernelObject, ADefinitionThatContradictsTheSourceIsExplained) {
  const auto complaint = [&] {
    return ErrorOutputOf([&] { EXPECT_EQ(Launch(Kernel(Built(kAdd)), 1, 1, Buffer({0}), 1), CL_INVALID_KERNEL_ARGS); });
  };
  api.DefineKernel("k", [](std::span<int>) {});
  EXPECT_THAT(complaint(), HasSubstr("it takes 1 argument, and the source has 2"));
  EXPECT_THROW(api.Verify(), Error);
  api.DefineKernel("k", [](std::span<int>, double) {});
  EXPECT_THAT(complaint(), HasSubstr("a value of 8 bytes, and the source's \"int n\" is a value of 4 bytes"));
}

TEST(KernelLook, IsCertainOnlyWithoutMacrosAndBranches) {
  EXPECT_TRUE(FindKernels("kernel void k(global struct s* a, unsigned int n, real x); kernel void k(global struct s* "
                          "a, uint n, real x) {}")[0]
                  .certain);
  for (const char* source : {"kernel void k(int a MORE) {}", "kernel void k(PAIR(a, b)) {}", "kernel void k(int* a) {}",
                             "kernel void k(int a\n#ifdef B\n, int b\n#endif\n) {}",
                             "#if A\nkernel void k(int a) {}\n#else\nkernel void k(long a) {}\n#endif"}) {
    EXPECT_FALSE(FindKernels(source)[0].certain) << source;
  }
}

}  // namespace
}  // namespace cltape::test::kernels
