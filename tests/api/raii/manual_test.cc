// The snippets of docs/objects.md.
#include <sstream>

#include "api/raii/bench.h"
#include "support/scratch_folder.h"

namespace cltape::test::manual {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

constexpr const char* kSource =
    "kernel void scale(float factor, global float* data) { data[get_global_id(0)] *= factor; }";

std::vector<float> Scale(cltape::ICL12& api, float factor, const std::vector<float>& values) {
  const cltape::Context context(api);
  const cltape::Queue queue(context);
  const cltape::Buffer<float> data(context, values);
  cltape::Kernel scale(cltape::Program(context, kSource), "scale");
  scale.SetArgs(factor, data);
  queue.Launch(scale, data.size());
  return queue.Read(data);
}

using Manual = ObjectBench;

TEST_F(Manual, TheFirstFunctionScales) { EXPECT_THAT(Scale(api, 2, {1, 2, 3}), ElementsAre(2, 4, 6)); }

TEST_F(Manual, CommandsWaitForEvents) {
  const cltape::Buffer<int> buffer(context, 4);
  std::vector<int> left(2), right(2);
  const cltape::Event filled = queue.Fill(buffer, 7);
  cltape::WaitForEvents(
      {queue.ReadAsync(buffer.Part(0, 2), left, {filled}), queue.ReadAsync(buffer.Part(2, 2), right, {filled})});
  EXPECT_THAT(left, Each(7));
  EXPECT_THAT(right, Each(7));
}

TEST_F(Manual, AnImageIsMappedByRows) {
  const cltape::Image2D image(context, {CL_R, CL_FLOAT}, 5, 3);
  cltape::MappedImage<float> view = queue.Map<float>(image, CL_MAP_WRITE);
  for (size_t y = 0; y < view.height(); ++y) std::ranges::fill(view.Row(y), 0.5f);
  view.Unmap();
  EXPECT_EQ(queue.Read<float>(image), std::vector<float>(15, 0.5f));
}

TEST_F(Manual, SvmIsAnArrayLikeABuffer) {
  const cltape::Svm<int> numbers(api, context, 4);  // `api` is an ICL20, or newer.
  queue.Fill(numbers, 1);
  queue.Map(numbers, CL_MAP_WRITE)[2] = 5;
  EXPECT_THAT(queue.Read(numbers), ElementsAre(1, 1, 5, 1));
}

TEST_F(Manual, QueriesAndRawHandles) {
  const std::string name = context.Devices()[0].Info<CL_DEVICE_NAME>();
  EXPECT_EQ(name, "cltape portable GPU");

  cl_command_queue raw_queue = queue.handle();
  const cltape::Queue wrapped(api, raw_queue, cltape::Ownership::kRetain);
  cltape::ThrowIfFailed(cltape::Function::kFlush, wrapped.api().Flush(wrapped.handle()));
  EXPECT_EQ(queue.Info<CL_QUEUE_REFERENCE_COUNT>(), 2U);
}

TEST(ManualPage, HasOnlySnippetsFromThisFile) {
  const std::string tests = ReadFile(CLTAPE_SOURCE "/tests/api/raii/manual_test.cc");
  std::istringstream page(ReadFile(CLTAPE_SOURCE "/docs/objects.md"));
  int checked = 0;
  bool inside = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("```")) {
      inside = line == "```cpp";
    } else if (inside) {
      EXPECT_NE(tests.find(line + "\n"), std::string::npos) << "no test has: " << line;
      ++checked;
    }
  }
  EXPECT_GT(checked, 0);
}

}  // namespace
}  // namespace cltape::test::manual
