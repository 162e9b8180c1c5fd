// What a Recorder does to the file that is at its path.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "cltape/error.h"
#include "cltape/recorder.h"
#include "cltape/stub_backend.h"
#include "cltape/trace_reader.h"
#include "support/scratch_folder.h"

namespace cltape::test {
namespace {

class RecordingOver : public testing::Test {
 protected:
  static void MakeContext(Backend& api) {
    api.ReleaseContext(api.CreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr));
  }

  StubBackend stub_;
  ScratchFolder folder_;
  const std::string path_ = folder_ / "t.cltape";
};

TEST_F(RecordingOver, AFileThatIsNoTraceIsRefused) {
  WriteFile(path_, "precious");
  for (const RecordOptions& options : {RecordOptions{}, RecordOptions{.run = 7}}) {
    EXPECT_THAT([&] { const Recorder recorder(stub_, path_, options); },
                testing::ThrowsMessage<FileError>(testing::HasSubstr("is not a cltape trace")));
  }
  EXPECT_EQ(ReadFile(path_), "precious");
}

TEST_F(RecordingOver, AnEarlierTraceStaysUntilTheRecorderIsClosed) {
  Recorder(stub_, path_).Close();
  const std::string earlier = ReadFile(path_);
  const auto fail = [&] {
    Recorder recorder(stub_, path_);
    MakeContext(recorder);
    throw Error("the job failed");
  };
  EXPECT_THROW(fail(), Error);
  Recorder recorder(stub_, path_);
  MakeContext(recorder);
  EXPECT_TRUE(ReadFile(path_) == earlier);
  recorder.Close();
  EXPECT_EQ(TraceReader(path_).devices().size(), 1);
  EXPECT_EQ(TraceReader(folder_ / "t.failed.cltape").devices().size(), 1);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_.path()), {}), 2);
}

}  // namespace
}  // namespace cltape::test
