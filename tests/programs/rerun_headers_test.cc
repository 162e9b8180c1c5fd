// Reruns build the code that was recorded, or the code that --source gives, or say why not.
#include <gmock/gmock.h>

#include <filesystem>
#include <regex>
#include <string>

#include "programs/rerun_fixture.h"

namespace cltape::test {
namespace {

class RerunHeaders : public Rerunning<Programs> {
 protected:
  void SetUp() override {
    Put("inc/a/x.h", "#include \"c.h\"\n");
    Put("inc/b/y.h", "#include \"c.h\"\n");
    Put("inc/a/z.h", "/* up */ #include \"../v.h\"\n");
    Put("inc/a/c.h", Defining(5));
    Put("inc/b/c.h", Defining(7));
    Put("inc/v.h", Defining(2));
    Put("inc/a/v.h", Defining(11));
  }

  static std::string Defining(int value) { return "#undef V\n#define V " + std::to_string(value) + "\n"; }
  static std::string Kernel(const std::string& start) {
    return start + "\nkernel void k(global int* a) { a[get_global_id(0)] = V; }\n";
  }

  std::filesystem::path At(const std::string& name) const {
    return std::filesystem::path(trace()).parent_path() / name;
  }

  void Put(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(At(name).parent_path());
    WriteFile(At(name), text);
  }

  void TakeWith(const std::string& start) const {
    Put("k.cl", Kernel(start));
    Take({Built("chains"), "from_file"});
  }
};

TEST_F(RerunHeaders, EachIncludeGetsTheFileThatItMeant) {
  for (const char* start :
       {"#include \"a/x.h\"\n#include \"b/y.h\"", "#include \"a/z.h\"\n#include \"a/v.h\"\n#include \"a/z.h\"",
        "#include \"a/x.h\"\n#include \"b/y.h\"\n#include <a/c.h>",
        "#include \"a/x.h\"\n#define H \"b/y.h\"\n#include H"}) {
    SCOPED_TRACE(start);
    TakeWith(start);
    ExpectRerun({}, 0, {"no difference"});
  }
}

TEST_F(RerunHeaders, TheFoldersAreNotNeededHoweverAHeaderIsAskedFor) {
  const std::string quote = "#define Q(x) #x\n#define S(x) Q(x)\n";
  for (const std::string& start : std::vector<std::string>{
           "#include \\\n  \"v.h\"", "/* c */ #include \"marked.h\"", "#import \"v.h\"", quote + "#include S(v.h)",
           quote + "#include S(" + At("inc/v.h").string() + ")",
           "#if __has_include(\"v.h\") && !__has_include(\"late.h\")\n#define V 1\n#else\n#define V 2\n#endif",
           "#define HAS(x) __has_include(x)\n#if HAS(<v.h>)\n#define V 1\n#else\n#define V 2\n#endif",
           "#define H \"a/x.h\"\n#include H\n#undef H\n#define H \"b/y.h\"\n#include H"}) {
    SCOPED_TRACE(start);
    SetUp();
    Put("inc/marked.h", "\xEF\xBB\xBF#include \\\r\n\"v.h\"\r\n");
    TakeWith(start);
    std::filesystem::remove_all(At("inc"));
    Put("inc/late.h", "");
    ExpectRerun({}, 0, {"no difference"});
    std::filesystem::remove_all(At("inc"));
  }
}

TEST_F(RerunHeaders, WhoIncludedAHeaderSurvivesTextAndShowsInJson) {
  TakeWith("#include <a/x.h>\n#include \"b/y.h\"\n#include \"a/x.h\"");
  const std::string text = trace() + ".txt";
  ASSERT_EQ(RunCltape({"export", trace(), "--to", "text", "-o", text}).status, 0);
  EXPECT_THAT(ReadFile(text),
              testing::HasSubstr("included_by name=\"a/x.h\" angled\n    included_by name=\"a/x.h\"\n"));
  ASSERT_EQ(RunCltape({"import", text, "-o", trace()}).status, 0);
  EXPECT_THAT(RunCltape({"dump", "--json", trace()}).out, testing::ContainsRegex("included_by[^}]*\"file\": ?3"));
  std::filesystem::remove_all(At("inc"));
  ExpectRerun({}, 0, {"no difference"});
}

TEST_F(RerunHeaders, HeadersWithoutLinksAreToldApartByTheirOrder) {
  const auto take_unlinked = [&](const std::string& start) {
    TakeWith(start);
    const std::string text = trace() + ".txt";
    ASSERT_EQ(RunCltape({"export", trace(), "--to", "text", "-o", text}).status, 0);
    WriteFile(text, std::regex_replace(ReadFile(text), std::regex(" *included_by.*\n"), ""));
    ASSERT_EQ(RunCltape({"import", text, "-o", trace()}).status, 0);
  };
  for (const char* start :
       {"#include \"a/x.h\"\n#include \"b/y.h\"", "#include \"a/z.h\"\n#include \"a/v.h\"\n#include \"a/z.h\"",
        "#include \"a/x.h\"\n#include \"b/y.h\"\n#include <a/c.h>",
        "#include \"a/x.h\"\n#define H \"b/y.h\"\n#include H"}) {
    SCOPED_TRACE(start);
    take_unlinked(start);
    ExpectRerun({}, 0, {"no difference"});
  }
  Put("v.h", Defining(2));
  take_unlinked("#include \"v.h\"\n#include \"a/x.h\"");
  ExpectRerun({}, 0, {"no difference"});
  Put("v.h", Defining(3));
  take_unlinked("#include \"v.h\"");
  ExpectRerun({}, 3, {"which #include meant which file called \"v.h\""});
}

TEST_F(RerunHeaders, TwoFilesForOneIncludeMustBeTheSame) {
  Put("v.h", Defining(2));
  TakeWith("#include \"v.h\"");
  ExpectRerun({}, 0, {"no difference"});
  Put("v.h", Defining(3));
  TakeWith("#include \"v.h\"");
  ExpectRerun({}, 3, {"which #include meant which file called \"v.h\""});
}

TEST_F(RerunHeaders, AnEditedSourceGetsRecordedHeadersFromTheTraceAndOthersFromTheDisk) {
  const std::string recorded = "#include \"" + At("inc/v.h").string() + "\"";
  TakeWith(recorded);
  Put("inc/v.h", Defining(3));
  ExpectRerun({"--source", "k=" + Saved(Kernel(recorded))}, 0, {"no difference"});
  ExpectRerun({"--source", "k=" + Saved(Kernel("#include \"" + At("inc/a/v.h").string() + "\""))}, 3,
              {"recorded  2\n  now       11\n"});
}

TEST_F(RerunHeaders, AnotherDeviceThatNeedsAnotherHeaderSaysSo) {
  for (const char* name : {"inc/v300.h", "inc/v120.h", "inc/named.h", "inc/computed.h"}) Put(name, Defining(2));
  TakeWith(R"(
    #define Q(x) #x
    #define S(x) Q(x.h)
    #define P(a, b) a##b
    #define C(a, b) P(a, b)
    #include S(C(v, __OPENCL_VERSION__))
    #if __OPENCL_VERSION__ < 200
    #include <named.h>
    #define H "computed.h"
    #if __has_include("v120.h")
    #endif
    #else
    #define H "v.h"
    #endif
    #include H)");
  ExpectRerun({}, 0, {"no difference"});
  ExpectRerun({"--sim", "--device", "apple-m4-pro"}, 3,
              {"lacks the header \"S(C(v, __OPENCL_VERSION__))\"", "lacks the header \"named.h\"",
               "lacks the header \"computed.h\"", "THE_TRACE_DOES_NOT_SAY_WHETHER_THIS_HEADER_EXISTS"});
}

TEST_F(RerunHeaders, AHeaderThatWasAbsentIsNotTakenFromTheDisk) {
  TakeWith("#define V 1\n#if __has_include(<late.h>)\n#include <late.h>\n#endif");
  Put("inc/late.h", Defining(2));
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(At(""));
  ExpectRerun({}, 0, {"no difference"});
  std::filesystem::current_path(before);
}

TEST_F(RerunHeaders, AFailedBuildIsNotPassedOffAsTried) {
  Put("k.cl", "garbage");
  Record({Built("chains"), "from_file"});
  ExpectRerun({"--source", "program#1=" + Saved("garbage")}, 2, {"a build that failed in the recording"});
  const Outcome extracted = RunCltape({"extract", trace(), "--call", "7", "-o", trace() + ".part"});
  EXPECT_THAT(extracted.err, testing::HasSubstr("call 7 failed in the recording")) << extracted;
}

}  // namespace
}  // namespace cltape::test
