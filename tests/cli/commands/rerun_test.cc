// What cltape rerun says about the effect of an edit.
#include <gmock/gmock.h>

#include "cli/text_fixture.h"

namespace cltape::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class EditEffects : public TextFixture {
 protected:
  static std::string Kernel(const std::string& body) {
    return "kernel void k(global int* a) { int i = get_global_id(0); " + body + " }";
  }

  // Four work-items run on 1 2 3 4, and the recorded device gave `result`.
  void GivenRun(const std::string& body, const std::string& result) const {
    ASSERT_THAT(ImportWhole(R"(cltape text 1
      trace program="p"
      process program="p"
      1 clCreateContext(device_list=[device#1]) = 0 -> result=context#1
      2 clCreateCommandQueue(context=context#1, device=device#1, properties=0) = 0 -> result=queue#1
      3 clCreateProgramWithSource(context=context#1) = 0 -> result=program#1
      source
      | )" + Kernel(body) + R"(
      4 clBuildProgram(program=program#1, options="-DSTEP=1") = 0
      5 clCreateKernel(program=program#1, kernel_name="k") = 0 -> result=kernel#1
      6 clCreateBuffer(context=context#1, flags=CL_MEM_COPY_HOST_PTR, size=16, host_ptr=pointer) = 0 -> result=buffer#1
      upload object=buffer#1
      int 1 2 3 4
      7 clSetKernelArg(kernel=kernel#1, arg_index=0, arg_value=buffer#1) = 0
      8 clEnqueueNDRangeKernel(command_queue=queue#1, kernel=kernel#1, global_work_size=[4]) = 0
      9 clEnqueueReadBuffer(command_queue=queue#1, buffer=buffer#1, blocking=1, offset=0, size=16) = 0
      download object=buffer#1
      int )" + result + "\nending\n"),
                PassesQuietly());
  }

  Outcome Edited(const std::string& body, const Words& flags = {}) const {
    WriteFile(folder / "edited.cl", Kernel(body));
    return Cltape(Words{"rerun", kTrace, "--sim", "--source", "k=edited.cl"} + flags);
  }
};

TEST_F(EditEffects, AChangedResultShowsBothValuesThoughNeitherIsAsRecorded) {
  GivenRun("a[i] += STEP;", "0 0 0 0");
  EXPECT_THAT(Edited("a[i] += i < 2 ? STEP : 10;").out,
              AllOf(HasSubstr("  changed   1 of 1 result, first call 9, clEnqueueReadBuffer of buffer#1\n"
                              "            2 of 4 int elements, first at element 2\n"
                              "  without   4\n"
                              "  with      13\n"),
                    Not(HasSubstr("  gone ")), Not(HasSubstr("  new "))));
}

TEST_F(EditEffects, ADifferenceFromTheRecordingGoesOrComes) {
  GivenRun("a[i] += STEP;", "3 4 5 6");
  const Outcome cured = Cltape({"rerun", kTrace, "--sim", "--remove-option=-DSTEP", "--add-option=-DSTEP=2"});
  EXPECT_EQ(cured.status, 0) << cured;
  EXPECT_THAT(cured.out, HasSubstr("  gone      1 difference from the recording, first call 9"));
  GivenRun("a[i] += STEP;", "2 3 4 5");
  EXPECT_THAT(Edited("a[i] -= STEP;").out, HasSubstr("  new       1 difference from the recording, first call 9"));
}

TEST_F(EditEffects, AnEditThatChangesNothingIsToldSo) {
  GivenRun("a[i] += STEP;", "2 3 4 5");
  EXPECT_THAT(Edited("a[i] = STEP + a[i];").out, HasSubstr("the edit changed nothing"));
  EXPECT_THAT(Edited("a[i] = STEP + a[i];", {"--no-baseline"}).out, Not(HasSubstr("the edit")));
  EXPECT_THAT(Cltape({"rerun", kTrace, "--sim"}).out, Not(HasSubstr("the edit")));
}

TEST_F(EditEffects, ARaceThatIsFixedIsGoneThoughNoResultChanges) {
  GivenRun("a[0] += STEP;", "5 2 3 4");
  const Outcome fixed = Edited("atomic_add(a, STEP);");
  EXPECT_THAT(fixed, Ends(0, Not(HasSubstr("hazard"))));
  EXPECT_THAT(fixed.out, HasSubstr("  changed   none of 1 result\n  gone      hazard: kernel-race: "));
}

TEST_F(EditEffects, AHazardThatOnlyMovesStaysAndAnotherIsNew) {
  GivenRun("a[0] += STEP;", "5 2 3 4");
  EXPECT_THAT(Edited("\n\na[1] += STEP;").out, AllOf(HasSubstr("  stays     1 hazard\n"), Not(HasSubstr("  gone "))));
  EXPECT_THAT(Edited("a[i + 1] = 0;").out,
              AllOf(HasSubstr("  gone      hazard: kernel-race: "), HasSubstr("  new       hazard: out-of-bounds: ")));
}

TEST_F(EditEffects, OnlyTheEditedKernelsTextIsShown) {
  GivenRun(R"(if (i == 0) printf("earlier\n");)", "1 2 3 4");
  EXPECT_THAT(Edited(R"(if (i == 0) printf("later\n");)").out,
              AllOf(HasSubstr("later\n"), Not(HasSubstr("earlier\n")), HasSubstr("changed   the text that kernels")));
}

TEST_F(EditEffects, ABuildThatFailsOnlyWithoutTheEditIsNoFailure) {
  GivenRun("a[i] += MISSING;", "2 3 4 5");
  const Outcome outcome = Edited("a[i] += STEP;");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("  gone      stopped: call 4 fails with CL_BUILD_PROGRAM_FAILURE"));
}

}  // namespace
}  // namespace cltape::test
