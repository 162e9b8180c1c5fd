// A trace has the headers that the compiler read, and a replay checks those and no others.
#include <gmock/gmock.h>

#include <filesystem>
#include <map>

#include "recorder/host.h"
#include "support/process.h"

namespace cltape::test {
namespace {

class RecordedHeaders : public testing::Test {
 protected:
  using Files = std::map<std::string, std::string>;

  // Compiles `start` and a kernel, with just these files in the -I folders "one" and "two".
  Program Building(const std::string& start, const Files& files) const {
    return [=, this](Host& host) {
      for (const char* name : {"one", "two"}) {
        std::filesystem::remove_all(folder / name);
        std::filesystem::create_directory(folder / name);
      }
      for (const auto& [name, text] : files) WriteFile(folder / name, text);
      const std::string options = "-I " + folder / "one" + " -I " + folder / "two";
      host.See(host.api.CompileProgram(host.Source(start + '\n' + kAdd), 0, nullptr, options.c_str(), 0, nullptr,
                                       nullptr, nullptr, nullptr));
    };
  }

  // Returns the trace as text.
  std::string Take(const std::string& start, const Files& files) const {
    testing::internal::CaptureStderr();
    EXPECT_THAT(Record(path, Building(start, files)), testing::ElementsAre(CL_SUCCESS));
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    EXPECT_EQ(Mismatch(start, files), "");
    EXPECT_EQ(RunCltape({"export", path, "--to", "text", "-o", path + ".txt"}).status, 0);
    return ReadFile(path + ".txt");
  }

  std::string Mismatch(const std::string& start, const Files& files) const {
    return Replay(path, Building(start, files)).mismatch;
  }

  ScratchFolder folder;
  std::string path = folder / "t.cltape";
};

TEST_F(RecordedHeaders, AHeaderThatTheCompilerSkipsIsNeitherStoredNorChecked) {
  std::string start;
  for (const std::string condition :
       {"0", "!defined(__OPENCL_VERSION__)", "!defined __OPENCL_C_VERSION__", "defined(HOST_BUILD)",
        "__CUDA_ARCH__ > 1", "defined(_MSC_VER) || defined(__CUDACC__)", "!defined(CL_VERSION_1_0)",
        "__OPENCL_VERSION__ - 100 < 0"})
    start += "#if " + condition + "\n#include \"host.h\"\n#endif\n";
  start += "#ifdef __kernel_exec\n#include \"device.h\"\n#else\n#include <host.h>\n#endif";
  const std::string text =
      Take(start, {{"one/host.h", "#ifndef SECRET\n#define SECRET 2\n#endif"}, {"one/device.h", "// device"}});
  EXPECT_THAT(text, testing::HasSubstr("// device"));
  EXPECT_THAT(text, testing::Not(testing::HasSubstr("SECRET")));
  EXPECT_EQ(Mismatch(start, {{"one/host.h", "other"}, {"one/device.h", "// device"}}), "");
  EXPECT_EQ(Mismatch(start, {{"one/device.h", "// device"}}), "");
  EXPECT_THAT(Mismatch(start, {{"one/device.h", "#define EDITED"}}), testing::HasSubstr("device.h"));
}

TEST_F(RecordedHeaders, OfATestedFileOnlyItsPresenceCounts) {
  const std::string start = "#if __has_include(\"flag.h\")\n#endif";
  EXPECT_THAT(Take(start, {{"one/flag.h", "SECRET"}}),
              testing::AllOf(testing::HasSubstr("header name=\"flag.h\""), testing::Not(testing::HasSubstr("SECRET"))));
  EXPECT_EQ(Mismatch(start, {{"one/flag.h", "other"}}), "");
  EXPECT_THAT(Mismatch(start, {}), testing::HasSubstr("that file is not found"));
}

TEST_F(RecordedHeaders, AHeaderIsCheckedHoweverTheCompilerComesToIt) {
  const std::string start =
      "#define Q(x) #x\n#define S(x) Q(x.h)\n#define P(a, b) a##b\n#define C(a, b) P(a, b)\n"
      "#include S(C(v, CL_VERSION_1_1))\n"
      "#define IS_CL_VERSION_1_0 0\n#define IS_100 1\n#if C(IS_, CL_VERSION_1_0)\n#include S(pasted)\n#endif\n"
      "%:include <next.h>";
  const Files files = {
      {"one/v110.h", ""}, {"one/pasted.h", ""}, {"one/next.h", "#include_next <next.h>"}, {"two/next.h", ""}};
  Take(start, files);
  for (const auto& [name, text] : files) {
    Files edited = files;
    edited[name] += "\n#define EDIT";
    EXPECT_THAT(Mismatch(start, edited), testing::HasSubstr("#define EDIT")) << name;
  }
}

}  // namespace
}  // namespace cltape::test
