// Sources, headers, binaries, and separate compiling and linking.
#include <gmock/gmock.h>

#include <filesystem>

#include "recorder/host.h"

namespace cltape::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

int AddWith(Host& host, cl_program program) {
  cl_kernel kernel = nullptr;
  host.api.CreateKernelsInProgram(program, 1, &kernel, nullptr);
  cl_mem buffer = host.Filled(1);
  host.Add(kernel, buffer, 2);
  const int result = host.Read(buffer)[0];
  host.api.ReleaseKernel(kernel);
  return result;
}

std::string BinaryOf(Host& host, cl_program program) {
  size_t size = 0;
  host.api.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  std::string binary(size, '\0');
  char* to = binary.data();
  host.api.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof to, &to, nullptr);
  return binary;
}

cl_program FromBinary(Host& host, const std::string& binary) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const size_t size = binary.size();
  cl_int status = 1;
  cl_program program = host.api.CreateProgramWithBinary(host.context, 1, &host.device, &size, &bytes, &status, nullptr);
  EXPECT_EQ(status, program != nullptr ? CL_SUCCESS : CL_INVALID_BINARY);
  if (program != nullptr) host.AtEnd([&host, program] { host.api.ReleaseProgram(program); });
  return program;
}

cl_program Built(Host& host, cl_program program) {
  host.api.BuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr);
  return program;
}

// `directive` has % for the folder, which is new in each run.
Program Including(const std::string& directive, const std::string& option, const std::string& second_step) {
  return [=](Host& host) {
    const ScratchFolder folder;
    std::filesystem::create_directory(folder / "sub");
    WriteFile(folder / "sub/outer.h", "#include \"inner.h\"\r\n");
    WriteFile(folder / "sub/inner.h", "#pragma once\n#define STEP " + (host.replaying ? second_step : "9") + "\n");
    std::string source = directive + "\nkernel void add(global int* a, int n) { a[get_global_id(0)] += STEP; }";
    if (const size_t mark = source.find('%'); mark != std::string::npos) source.replace(mark, 1, folder.path());
    cl_mem buffer = host.Filled(1);
    host.Add(host.Kernel(source, "add", option.empty() ? "" : option + folder.path()), buffer, 0);
    host.See(host.Read(buffer)[0]);
  };
}

TEST(Programs, HeadersAreComparedByContentAndNotByPath) {
  for (const auto& [directive, option] :
       {std::pair{"#include \"sub/outer.h\"", "-I "},
        {"  #  include <sub/outer.h>", "-I"},
        {"#include \"%/sub/outer.h\"", ""},
        {"#if 1\n#define A \"sub/outer.h\"\n#else\n#define A <none.h>\n#endif\n#define B A\n#include B", "-I "},
        {"#define S(x) #x\n#include S(sub/outer.h)", "-I "},
        {"// /*\n/* a\n b */ # /* c */ include \\\n \"sub/outer.h\"", "-I "}}) {
    SCOPED_TRACE(directive);
    EXPECT_THAT(ExpectFaithful(Including(directive, option, "9")), ElementsAre(10));
    EXPECT_THAT(ExpectCaught(Including(directive, option, "8")),
                AllOf(HasSubstr("header    \"inner.h\""), HasSubstr("now       line 2: #define STEP 8")));
  }
}

TEST(Programs, AHeaderThatIsOnlyTestedForMustNotAppearOrGo) {
  const auto program = [](const std::string& recorded, const std::string& now) -> Program {
    return [=](Host& host) {
      const ScratchFolder folder;
      WriteFile(folder / (host.replaying ? now : recorded), "");
      host.Kernel(std::string("#if __has_include(\"a.h\")\n#elif __has_include(<b.h>)\n#endif\n") + kAdd, "add",
                  "-I " + folder.path());
    };
  };
  ExpectFaithful(program("a.h", "a.h"));
  EXPECT_THAT(ExpectCaught(program("a.h", "other.h")), HasSubstr("that file is not found"));
  EXPECT_THAT(ExpectCaught(program("other.h", "b.h")), HasSubstr("includes \"b.h\""));
  EXPECT_THAT(ExpectCaught(program("a.h", "b.h")), HasSubstr("includes \"b.h\""));
}

TEST(Programs, HowTheSourceIsCutIntoStringsDoesNotMatter) {
  EXPECT_THAT(ExpectFaithful([](Host& host) {
                std::array strings = {kAdd, kAdd + 10};
                const std::array<size_t, 2> lengths = {10, 0};
                cl_program program =
                    host.api.CreateProgramWithSource(host.context, host.replaying ? 2 : 1, strings.data(),
                                                     host.replaying ? lengths.data() : nullptr, nullptr);
                std::array<char, 200> source{};
                host.api.GetProgramInfo(program, CL_PROGRAM_SOURCE, source.size(), source.data(), nullptr);
                EXPECT_STREQ(source.data(), kAdd);
                host.See(AddWith(host, Built(host, program)));
                host.api.ReleaseProgram(program);
              }),
              ElementsAre(3));
}

TEST(Programs, AFailedBuildGivesItsLogAndItsCallback) {
  const ScratchFolder folder;
  const auto program = [](Host& host) {
    cl_program broken = host.Source("kernel void k() { nonsense; }");
    host.See(host.api.BuildProgram(
        broken, 0, nullptr, nullptr, [](cl_program, void* data) { static_cast<Host*>(data)->See(1); }, &host));
    std::array<char, 4096> log{};
    host.api.GetProgramBuildInfo(broken, host.device, CL_PROGRAM_BUILD_LOG, log.size(), log.data(), nullptr);
    EXPECT_THAT(log.data(), HasSubstr("nonsense"));
  };
  const auto seen = Record(folder / "t.cltape", program);
  EXPECT_THAT(seen, ElementsAre(1, CL_BUILD_PROGRAM_FAILURE));
  EXPECT_EQ(Replay(folder / "t.cltape", program).seen, seen);
}

TEST(Programs, CompileAndLinkWithAnEmbeddedHeaderAndACallback) {
  const auto program = [](const char* step) {
    return [=](Host& host) {
      cl_program header = host.Source(std::string("#define STEP ") + (host.replaying ? step : "4"));
      const char* name = "step.h";
      const std::array parts = {
          host.Source("#include \"step.h\"\nint more(int n) { return n + STEP; }"),
          host.Source("int more(int n); kernel void add(global int* a, int n) { a[get_global_id(0)] += more(n); }")};
      for (cl_program part : parts)
        host.api.CompileProgram(part, 0, nullptr, nullptr, 1, &header, &name, nullptr, nullptr);
      cl_program told = nullptr;
      cl_program linked = host.api.LinkProgram(
          host.context, 0, nullptr, nullptr, 2, parts.data(),
          [](cl_program made, void* data) { *static_cast<cl_program*>(data) = made; }, &told, nullptr);
      EXPECT_EQ(told, linked);
      host.See(AddWith(host, linked));
      host.api.ReleaseProgram(linked);
    };
  };
  EXPECT_THAT(ExpectFaithful(program("4")), ElementsAre(7));
  ExpectCaught(program("5"));
}

TEST(Programs, FromSourceMakesAProgramWithACacheBuildAgainAndKeepsItsOwnBinaries) {
  const ScratchFolder folder;
  std::string cache;
  const auto program = [&](Host& host) {
    cl_program code = cache.empty() ? nullptr : FromBinary(host, cache);
    if (code == nullptr) {
      cache = BinaryOf(host, Built(host, host.Source(kAdd)));
      code = FromBinary(host, cache);
    }
    host.See(AddWith(host, Built(host, code)));
  };
  Record(folder / "cold.cltape", program);
  EXPECT_EQ(Replay(folder / "cold.cltape", program).mismatch, "");
  Record(folder / "warm.cltape", program);
  EXPECT_THAT(Replay(folder / "warm.cltape", program).seen, ElementsAre(3));

  Record(folder / "source.cltape", program, {.from_source = true});
  for (const bool warm : {true, false}) {
    if (!warm) cache.clear();
    const Replayed replayed = Replay(folder / "source.cltape", program);
    EXPECT_EQ(replayed.mismatch, "");
    EXPECT_THAT(replayed.seen, ElementsAre(3));
  }
}

}  // namespace
}  // namespace cltape::test
