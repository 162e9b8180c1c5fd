// How dump and diff show the arguments of kernels.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "cli/text_fixture.h"

namespace cltape::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class KernelArguments : public TextFixture {
 protected:
  // The type of `n` comes from an option, and that of `x` from a header.
  static std::string Launching(const std::string& n, const std::string& uploaded = "1 2 3 4") {
    return R"(10 clCreateProgramWithSource(context=context#1) = 0 -> result=program#1
      source
      | #include "real.h"
      | kernel void step(COUNT n, global const real* x, local int* tile, global int* none, uchar2 pair) {}
      11 clBuildProgram(program=program#1, options="-DCOUNT=int") = 0
      header name="real.h"
      | typedef short real;
      12 clCreateKernel(program=program#1, kernel_name="step") = 0 -> result=kernel#2
      13 clEnqueueWriteBuffer(command_queue=queue#1, buffer=buffer#1, blocking=1, offset=0, size=8) = 0
      upload object=buffer#1
      short )" +
           uploaded + R"(
      14 clSetKernelArg(kernel=kernel#2, arg_index=0, arg_value=int{)" +
           n + R"(}) = 0
      15 clSetKernelArg(kernel=kernel#2, arg_index=1, arg_value=buffer#1) = 0
      16 clSetKernelArg(kernel=kernel#2, arg_index=2, arg_size=1024) = 0
      17 clSetKernelArg(kernel=kernel#2, arg_index=3, arg_size=8) = 0
      18 clEnqueueTask(command_queue=queue#1, kernel=kernel#2) = CL_INVALID_KERNEL_ARGS
      19 clSetKernelArg(kernel=kernel#2, arg_index=4, arg_value=uchar{7 200}) = 0
      20 clEnqueueTask(command_queue=queue#1, kernel=kernel#2) = 0
    )";
  }

  std::string Dumped(const Words& flags) const { return Cltape(Words{"dump", kTrace} + flags).out; }

  std::string Difference(const std::string& first, const std::string& second) const {
    Given(first);
    std::filesystem::rename(folder / kTrace, folder / "first.cltape");
    Given(second);
    return Cltape({"diff", "first.cltape", kTrace}).out;
  }
};

TEST_F(KernelArguments, AFilteredDumpListsThemBeneathALaunch) {
  Given(Launching("5"));
  const std::string listed =
      "          arg 0  COUNT n = 5\n"
      "          arg 1  global const real* x = buffer#1 (4 short)\n"
      "          arg 2  local int* tile = 1 KiB of local memory\n"
      "          arg 3  global int* none = null\n";
  EXPECT_THAT(Dumped({"--calls", "20"}), HasSubstr(listed + "          arg 4  uchar2 pair = (uchar2)(7, 200)\n"));
  EXPECT_THAT(Dumped({"--calls", "18"}), HasSubstr(listed + "          arg 4  uchar2 pair = not set\n"));
  EXPECT_THAT(Dumped({"--arguments"}), HasSubstr(listed));
  EXPECT_THAT(Dumped({}), Not(HasSubstr("arg 0")));
}

TEST_F(KernelArguments, JsonHasThemWithEachLaunch) {
  Given(Launching("5"));
  const auto launch = nlohmann::json::parse(Dumped({"--json", "--calls", "20"}))["processes"][0]["records"][0];
  EXPECT_EQ(launch["kernel_arguments"][0], nlohmann::json::parse(R"({"kernel": "step", "index": 0, "name": "n",
      "type": "COUNT", "declaration": "COUNT n", "value": "5", "set_by": 14})"));
}

TEST_F(KernelArguments, AnIntWithTheBitsOfPiStaysAnInt) {
  Given(Launching("1078530011"));
  EXPECT_THAT(Dumped({}), HasSubstr("index 0, value 1078530011) = CL_SUCCESS"));
  EXPECT_THAT(Dumped({"--stable"}), HasSubstr("index 0, value 1078530011) = CL_SUCCESS"));
  EXPECT_THAT(Export("text").out, HasSubstr("arg_value=int{1078530011}"));
  EXPECT_THAT(Difference(Launching("1078530011"), Launching("-1")),
              HasSubstr("  recorded  1078530011  (db 0f 49 40)\n  now       -1  (ff ff ff ff)\n"));
}

TEST_F(KernelArguments, AnUploadIsShownInTheTypeOfItsNextLaunch) {
  EXPECT_THAT(Difference(Launching("5"), Launching("5", "1 2 3 -4")),
              HasSubstr("  recorded  4  (04 00)\n  now       -4  (fc ff)\n"));
}

TEST_F(KernelArguments, WithoutSourceBothReadingsAreShown) {
  Given(R"(10 clSetKernelArg(kernel=kernel#1, arg_index=0, arg_value=float{2}) = 0
           11 clEnqueueTask(command_queue=queue#1, kernel=kernel#1) = 0)");
  EXPECT_THAT(Dumped({"--calls", "11"}), HasSubstr("arg 0  1073741824 as int or 2.0f as float\n"));
}

TEST_F(KernelArguments, EachLinkedProgramKeepsItsOwnOptions) {
  Given(R"(10 clCreateProgramWithSource(context=context#1) = 0 -> result=program#1
      source
      | kernel void first(T n) {}
      11 clCompileProgram(program=program#1, options="-DT=uint") = 0
      12 clCreateProgramWithSource(context=context#1) = 0 -> result=program#2
      source
      | kernel void second(T n) {}
      13 clCompileProgram(program=program#2, options="-DT=float") = 0
      14 clLinkProgram(context=context#1, input_programs=[program#1, program#2]) = 0 -> result=program#3
      15 clCreateKernel(program=program#3, kernel_name="first") = 0 -> result=kernel#2
      16 clCreateKernel(program=program#3, kernel_name="second") = 0 -> result=kernel#3
      17 clSetKernelArg(kernel=kernel#2, arg_index=0, arg_value=float{-2}) = 0
      18 clSetKernelArg(kernel=kernel#3, arg_index=0, arg_value=float{-2}) = 0)");
  EXPECT_THAT(Dumped({}), AllOf(HasSubstr("\"first\", index 0, value 3221225472)"),
                                HasSubstr("\"second\", index 0, value -2.0f)")));
}

TEST_F(KernelArguments, AnUpdateOfACommandBufferNamesItsFields) {
  Given(Launching("5") + R"(
      21 clCreateCommandBufferKHR(queues=[queue#1]) = 0 -> result=command_buffer#1
      22 clCommandNDRangeKernelKHR(command_buffer=command_buffer#1, command_queue=null, kernel=kernel#2, global_work_size=[4]) = 0 -> mutable_handle=mutable_command#1
      23 clUpdateMutableCommandsKHR(command_buffer=command_buffer#1, config_types=[0], configs=[[mutable_command#1, [[0, 4, int{-6}]], [], [], 0, null, [2], null]]) = 0
      24 clEnqueueCommandBufferKHR(command_buffer=command_buffer#1) = 0)");
  EXPECT_THAT(Dumped({"--calls", "23-24"}), AllOf(HasSubstr("{mutable_command#1, arg 0 = -6, global_work_size [2]}"),
                                                  HasSubstr("kernel#2 \"step\"\n            arg 0  COUNT n = -6\n")));
}

}  // namespace
}  // namespace cltape::test
