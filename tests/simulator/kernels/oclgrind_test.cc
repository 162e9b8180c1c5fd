// OpenCL C on Oclgrind.
#include "simulator/program_bench.h"

namespace cltape::test::oclgrind {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Oclgrind : public testing::Test, public ProgramBench {
 protected:
  Oclgrind() : ProgramBench(Driver::kOclgrind) {}

  void SetUp() override {
    if (!HasOclgrind()) GTEST_SKIP() << "Oclgrind is not installed";
  }
};

TEST_F(Oclgrind, EachReportBecomesOneHazardWithItsLine) {
  cl_program program = Built(
      "kernel void beyond(global int* a) {\n"
      "  a[get_global_id(0)] = a[4 + get_global_id(0)];\n"
      "}\n"
      "kernel void unfenced(global int* a) {\n"
      "  local int l[4];\n"
      "  l[get_local_id(0)] = get_local_id(0);\n"
      "  a[get_local_id(0)] = l[3 - get_local_id(0)];\n"
      "}\n"
      "kernel void divergent(global int* a) {\n"
      "  if (get_local_id(0) == 0) barrier(CLK_LOCAL_MEM_FENCE);\n"
      "}\n");
  const auto hazards_of = [&](const char* name) {
    api.ClearHazards();
    EXPECT_EQ(ErrorOutputOf([&] { Launch(Kernel(program, name), 4, 4, Buffer({1, 2, 3, 4})); }), "");
    return Hazards();
  };
  EXPECT_THAT(hazards_of("beyond"),
              ElementsAre(HasSubstr("invalid read of size 4 at global memory, in kernel \"beyond\" at line 2")));
  EXPECT_THAT(hazards_of("unfenced"),
              ElementsAre(AllOf(HasSubstr("data race at local memory"), HasSubstr("line 6 and line 7"))));
  EXPECT_THAT(hazards_of("divergent"), ElementsAre(AllOf(HasSubstr("divergence"), HasSubstr("line 10"))));
}

TEST_F(Oclgrind, ACorrectKernelRaisesNothing) {
  cl_program program = Built(R"(
    kernel void k(global int* a, global int* alias, global int* none, local int* l) {
      l[get_local_id(0)] = max((int)get_local_id(0), 1);
      barrier(CLK_LOCAL_MEM_FENCE);
      atomic_add(a, l[3 - get_local_id(0)]);
      alias[1] = 5;
      if (none) *none = 1;
    })");
  EXPECT_EQ(Log(program), "");
  cl_kernel kernel = Kernel(program);
  cl_mem buffer = Buffer({0, 0});
  api.SetKernelArg(kernel, 3, 16, nullptr);
  EXPECT_EQ(Launch(kernel, 8, 4, buffer, buffer, cl_mem{}), CL_SUCCESS);
  EXPECT_THAT(Read(buffer), ElementsAre(14, 5));

  api.SetKernelArgSVMPointer(kernel, 2, api.SVMAlloc(context, CL_MEM_READ_WRITE, 4, 0));
  EXPECT_THAT(ErrorOutputOf([&] { Launch(kernel, 8, 4); }), AllOf(HasSubstr("not simulated"), HasSubstr("SVM")));
  EXPECT_THAT(Hazards(), ElementsAre());
}

}  // namespace
}  // namespace cltape::test::oclgrind
