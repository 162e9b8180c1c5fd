// Runs the snippets of docs/mocks.md.
#include <fstream>
#include <sstream>
#include <vector>

#include "mock_bench.h"

namespace {

using namespace cltape;
using namespace testing;

// The code under test: multiplies the values on the device. Gives none if the device has too little memory.
std::vector<float> Scale(ICL12& api, float factor, std::vector<float> values) {
  const char* source = "kernel void scale(float factor, global float* data) { data[get_global_id(0)] *= factor; }";
  const size_t count = values.size();
  const size_t size = count * sizeof(float);
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_ulong largest = 0;
  api.GetPlatformIDs(1, &platform, nullptr);
  api.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  api.GetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, nullptr);
  if (size > largest) return {};
  cl_context context = api.CreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_int status = CL_SUCCESS;
  cl_mem data = api.CreateBuffer(context, CL_MEM_READ_WRITE, size, nullptr, &status);
  if (status != CL_SUCCESS) {
    api.ReleaseContext(context);
    return {};
  }
  cl_command_queue queue = api.CreateCommandQueue(context, device, 0, nullptr);
  cl_program program = api.CreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  api.BuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr);
  cl_kernel kernel = api.CreateKernel(program, "scale", nullptr);
  api.SetKernelArg(kernel, 0, sizeof factor, &factor);
  api.SetKernelArg(kernel, 1, sizeof(cl_mem), &data);
  api.EnqueueWriteBuffer(queue, data, CL_TRUE, 0, size, values.data(), 0, nullptr, nullptr);
  api.EnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, nullptr, 0, nullptr, nullptr);
  api.EnqueueReadBuffer(queue, data, CL_TRUE, 0, size, values.data(), 0, nullptr, nullptr);
  api.ReleaseKernel(kernel);
  api.ReleaseProgram(program);
  api.ReleaseMemObject(data);
  api.ReleaseCommandQueue(queue);
  api.ReleaseContext(context);
  return values;
}

TEST(MockManual, Alone) {
  NiceMock<MockBackend> mock;
  EXPECT_CALL(mock, EnqueueWriteBuffer(_, _, _, _, _, DataIs<float>({1, 2, 3}), _, _, _));
  EXPECT_CALL(mock, EnqueueReadBuffer).WillOnce(FillRead<float>({7, 8, 9}));
  EXPECT_THAT(Scale(mock, 2, {1, 2, 3}), ElementsAre(7, 8, 9));  // Scale(cltape::ICL12& api, ...)
}

TEST(MockManual, OverTheSimulator) {
  Simulator device;
  device.DefineKernel("scale", [](WorkItem item, float by, std::span<float> data) { data[item.GlobalId(0)] *= by; });
  NiceMock<MockBackend> mock(device);
  EXPECT_CALL(mock, EnqueueNDRangeKernel(_, KernelNamed("scale"), _, _, WorkSizeIs(3), _, _, _, _));
  EXPECT_THAT(Scale(mock, 2, {1, 2, 3}), ElementsAre(2, 4, 6));
  device.Verify();
}

TEST(MockManual, Errors) {
  NiceMock<MockBackend> mock;
  EXPECT_CALL(mock, CreateBuffer).WillOnce(FailWith(CL_MEM_OBJECT_ALLOCATION_FAILURE));
  EXPECT_THAT(Scale(mock, 2, {1, 2, 3}), IsEmpty());

  ON_CALL(mock, GetDeviceInfo(_, CL_DEVICE_MAX_MEM_ALLOC_SIZE, _, _, _)).WillByDefault(AnswerWith(8));
  EXPECT_THAT(Scale(mock, 2, {1, 2, 3}), IsEmpty());
}

TEST(MockManual, OneCallOfMany) {
  NiceMock<MockBackend> mock;
  EXPECT_CALL(mock, SetKernelArg).Times(AnyNumber());
  EXPECT_CALL(mock, SetKernelArg(KernelNamed("scale"), 0, _, ArgValueIs<float>(Gt(1))));
  Scale(mock, 2, {1, 2, 3});
}

std::string Unindented(std::istream&& text) {
  std::string lines;
  for (std::string line; std::getline(text >> std::ws, line);) lines += line + '\n';
  return lines;
}

std::vector<std::string> ManualSnippets(const std::string& language) {
  const std::string page = Unindented(std::ifstream(CLTAPE_SOURCE "/docs/mocks.md"));
  const std::string opening = "```" + language + '\n';
  std::vector<std::string> snippets;
  for (size_t at = page.find(opening); at != std::string::npos; at = page.find(opening, at)) {
    at += opening.size();
    snippets.push_back(page.substr(at, page.find("```", at) - at));
  }
  return snippets;
}

TEST(MockManual, ItsCppIsInThisFile) {
  const std::string code = Unindented(std::ifstream(CLTAPE_SOURCE "/tests/testkit/mock/mock_manual_test.cc"));
  ASSERT_FALSE(ManualSnippets("cpp").empty());
  for (const std::string& snippet : ManualSnippets("cpp")) {
    EXPECT_NE(code.find(snippet), std::string::npos) << "no test has:\n" << snippet;
  }
}

TEST(MockManual, ItsFailureIsWhatAMockPrints) {
  const std::string failure = FailuresOf([] {
    NiceMock<MockBackend> mock;
    EXPECT_CALL(mock, EnqueueNDRangeKernel(_, HasArg(0, 2.0F), _, _, WorkSizeIs(3), _, _, _, _));
    Scale(mock, 2.5, {1, 2, 3});
  });
  std::istringstream shown(ManualSnippets("text").at(0));
  for (std::string line; std::getline(shown, line);) {
    if (line == "...") continue;
    EXPECT_THAT(failure, HasSubstr(line + '\n'));
  }
}

}  // namespace
