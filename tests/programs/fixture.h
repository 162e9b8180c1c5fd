// Runs whole programs under cltape's launchers.
#pragma once

#include <gmock/gmock.h>

#include <sstream>

#include "support/process.h"

namespace cltape::test {

using Words = std::vector<std::string>;

inline std::string Built(const std::string& name) { return CLTAPE_PROGRAMS "/" + name; }
inline std::string File(const std::string& name) { return CLTAPE_PROGRAM_FILES "/" + name; }

inline Words Lines(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

class Programs : public testing::Test {
 protected:
  Outcome Launch(Words launcher, const Words& program, Words environment) const {
    launcher.push_back("--");
    launcher.insert(launcher.end(), program.begin(), program.end());
    // These programs leave their memory to the end of the process.
    environment.insert(environment.end(), {"OPENCV_OPENCL_DEVICE=::0", "ASAN_OPTIONS=detect_leaks=0"});
    return RunCltape(launcher, {.environment = environment, .directory = folder_.path()});
  }
  Outcome Record(const Words& program, const std::string& runs = "1") const {
    return Launch({"record", "--runs", runs, "-o", trace()}, program, {});
  }
  Outcome Replay(const Words& program) const { return Launch({"replay", trace()}, program, {kNoDrivers}); }

  void ExpectReplays(const Words& program, const std::string& expected, const std::string& runs = "1") const {
    const Outcome recorded = Record(program, runs);
    ASSERT_EQ(recorded.status, 0) << recorded;
    EXPECT_THAT(recorded.out, testing::HasSubstr(expected));
    const Outcome replayed = Replay(program);
    EXPECT_EQ(replayed.status, 0) << replayed;
    EXPECT_EQ(replayed.out, recorded.out);
    EXPECT_EQ(replayed.err.find("cltape:") != std::string::npos, runs != "1") << replayed;
  }

  std::string trace() const { return folder_ / "t.cltape"; }

 private:
  ScratchFolder folder_;
};

// ThreadSanitizer would report on these programs and their libraries, which were not built for it.
class OtherPeoples : public Programs {
 protected:
  void SetUp() override {
    if (std::string_view(CLTAPE_SANITIZERS).find("thread") != std::string_view::npos)
      GTEST_SKIP() << "not under ThreadSanitizer";
  }
};

inline Words FfmpegFilters() {
  return {"ffmpeg",
          "-nostdin",
          "-v",
          "error",
          "-init_hw_device",
          "opencl=o:0.0",
          "-filter_hw_device",
          "o",
          "-f",
          "lavfi",
          "-i",
          "testsrc2=s=202x120:r=5:d=1",
          "-vf",
          "format=yuv420p,hwupload,avgblur_opencl=2,sobel_opencl,hwdownload,format=yuv420p",
          "-f",
          "framemd5",
          "-"};
}

}  // namespace cltape::test
