#include "language/includes.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <thread>

#include "base/text/text.h"
#include "language/local_headers.h"
#include "support/process.h"

namespace cltape::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class Includes : public testing::Test {
 protected:
  Includes() {
    for (const char* name : {"a.h", "b.h", "c.h"}) Put(name, "");
  }

  void Put(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(folder / name).parent_path());
    WriteFile(folder / name, text);
  }

  BuildFiles Built(const std::string& source, const std::string& options = "",
                   const DriverAnswers& answers = {}) const {
    BuildFiles build(source, SplitOptions(options + " -I " + folder.path()));
    build.answers = answers;
    FindIncludes(build, SearchFolders());
    return build;
  }

  // Of the files that the compiler can open.
  static std::vector<std::string> Names(const BuildFiles& build) {
    std::vector<std::string> names;
    for (size_t i = build.given; i < build.files.size(); ++i) names.push_back(build.files[i].name);
    return names;
  }

  std::vector<std::string> Found(const std::string& source, const std::string& options = "") const {
    const BuildFiles build = Built(source, options);
    EXPECT_THAT(build.unresolved, IsEmpty()) << source;
    return Names(build);
  }

  // "a" if the condition holds, "b" if it doesn't, and "ab" if both branches are followed.
  std::string Branches(const std::string& condition, const std::string& before = "") const {
    const std::string source = before + "\n#if " + condition + "\n#include <a.h>\n#else\n#include <b.h>\n#endif";
    std::string taken;
    for (const std::string& name : Found(source))
      if (name == "a.h" || name == "b.h") taken += name[0];
    return taken;
  }

  ScratchFolder folder;
};

TEST_F(Includes, ADirectiveIsFoundHoweverItIsWritten) {
  for (const char* source :
       {"#include \"a.h\"", "/* c */ #include \"a.h\"", "#include \\\n  \"a.h\"", "#inc\\\r\nlude <a\\\n.h>\r\n",
        "\xEF\xBB\xBF#include<a.h>", "/* a\n b */ # /* c\n */ include /**/ \"a.h\" // \"b.h\"", "// /*\n#include <a.h>",
        "#error it's\n#include <a.h>", "char c = '\"';\r#include <a.h>", "%:include <a.h>", "?\?=include <a.h>",
        "#inc?\?/\nlude <a.h>", "%:define S(x) %:x\n%:define C(x, y) x%:%:y\n%:define H1 S(a.h)\n#include C(H, 1)",
        "#include_next <a.h>"}) {
    EXPECT_THAT(Found(source), ElementsAre("a.h")) << source;
  }
}

TEST_F(Includes, WhatOnlyLooksLikeADirectiveIsNone) {
  for (const char* source : {"// \\\n#include <a.h>", "// ?\?/\n#include <a.h>", "/*\n#include <a.h>\n*/",
                             "\"\\\n#include <a.h>\"", "x /*\n*/ #include <a.h>", "#define X \\\n#include <a.h>"}) {
    EXPECT_THAT(Found(source), IsEmpty()) << source;
  }
}

TEST_F(Includes, AConditionThatIsKnownTakesOneBranch) {
  const std::string macros = "#define N 4\n#define TWICE(x) (2 * (x))\n#undef U\n#define CAT(a, b) a##b\n#define N1 0";
  for (const char* condition : {"1", "TWICE(N) == 0x8u", "defined N && !defined(U)", "U == 0", "'a' == 97", "N ? 1 : 0",
                                "!CAT(N, 1)", "DRIVERS || N >= 4", "!(DRIVERS > 2 && U)", "1 || 1 / 0",
                                "defined(__OPENCL_VERSION__)", "!defined __cplusplus"}) {
    EXPECT_EQ(Branches(condition, macros), "a") << condition;
    EXPECT_EQ(Branches("!(" + std::string(condition) + ")", macros), "b") << condition;
  }
  EXPECT_THAT(
      Found("#if N == 1\n#include <a.h>\n#elif N == 2\n#include <b.h>\n#else\n#include <c.h>\n#endif", "-D N=2"),
      ElementsAre("b.h"));
  EXPECT_THAT(Found("#ifdef N\n#include <a.h>\n#endif", "-DN -U N"), IsEmpty());
}

TEST_F(Includes, NoConditionIsTakenForTheOppositeOfWhatCSays) {
  for (const char* condition : {"((8 > 4) << 1) == 2", "(1 > 0) < 2", "(1 < 2) - 2 < 0", "-1 < 0xffffffff",
                                "~(010) < 1", "!0 + !0 == 2", "1 == 1 & 3", "-1 > 0u", "(1L ^ -1) < 0"}) {
    EXPECT_THAT(Branches(condition), HasSubstr("a")) << condition;
    EXPECT_THAT(Branches("!(" + std::string(condition) + ")"), HasSubstr("b")) << condition;
  }
}

TEST_F(Includes, NoFileComesFromABranchThatIsRuledOut) {
  for (const std::string start : {"#if 0", "#ifndef __OPENCL_VERSION__", "#ifdef __cplusplus", "#if 1\n#else"}) {
    const BuildFiles build = Built(start + "\n#include <b.h>\n#if __has_include(<c.h>)\n#endif\n#endif\n#import <a.h>");
    EXPECT_THAT(Names(build), ElementsAre("a.h")) << start;
    EXPECT_FALSE(FilesDependOnDriver(build)) << start;
  }
}

TEST_F(Includes, ATestForAFileThatOnlyTheDriverCanNameIsUnresolved) {
  for (const std::string condition : {"__has_include(S(__ENDIAN_LITTLE__.h))", "HAS(<ANY.h>)"}) {
    const std::string macros = "#define Q(x) #x\n#define S(x) Q(x)\n#define HAS(x) __has_include(x)\n";
    EXPECT_THAT(Built(Format("{}#if {}\n#endif", macros, condition)).unresolved, testing::SizeIs(1));
  }
}

TEST_F(Includes, TheDriversAnswersDecideABranch) {
  const std::string source = "#if defined(_WIN32) || V * -1 > 2\n#include <a.h>\n#else\n#include <b.h>\n#endif";
  EXPECT_TRUE(FilesDependOnDriver(Built(source)));
  EXPECT_THAT(Built(source).questions, ElementsAre("defined(V)", "defined(_WIN32)"));
  EXPECT_THAT(Names(Built(source, "", {{"defined(_WIN32)", true}})), ElementsAre("a.h"));
  DriverAnswers answers = {{"defined(_WIN32)", false}, {"defined(V)", true}};
  EXPECT_THAT(Built(source, "", answers).questions, Contains("0 || V * - 1 > 2"));
  answers["0 || V * - 1 > 2"] = false;
  const BuildFiles build = Built(source, "", ParseAnswers(AnswersAsText(answers)));
  EXPECT_THAT(Names(build), ElementsAre("b.h"));
  EXPECT_FALSE(FilesDependOnDriver(build));
}

TEST_F(Includes, AConditionThatMayBeMalformedIsAskedOnlyWhereTheCompilerMeetsIt) {
  const std::string source = "#ifdef ANY\n#if 1 +\n#include <a.h>\n#endif\n#endif";
  EXPECT_THAT(Built(source).questions, ElementsAre("defined(ANY)"));
}

TEST_F(Includes, AMacroCanAskWhetherAnotherIsDefined) {
  const std::string macros = "#define N M\n#define ON_HOST !defined(__OPENCL_VERSION__)\n#define HAS_N() defined N";
  EXPECT_EQ(Branches("ON_HOST", macros), "b");
  EXPECT_EQ(Branches("HAS_N()", macros), "a");
}

TEST_F(Includes, AFileThatOnlyTheDriverFindsIsUnresolved) {
  EXPECT_THAT(Built("#include <far.h>", "", {{"__has_include(<far.h>)", false}}).unresolved, IsEmpty());
  EXPECT_THAT(Built("#include <far.h>", "", {{"__has_include(<far.h>)", true}}).unresolved,
              ElementsAre("#include <far.h>"));
}

TEST_F(Includes, APoppedMacroHasItsEarlierMeaning) {
  const std::string push = "#pragma push_macro(\"N\")\n#undef N\n";
  const std::string pop = "#pragma pop_macro(\"N\")\n";
  const std::string two = "#define N 1\n" + push + "#define N 2\n" + push;
  EXPECT_EQ(Branches("N == 2", two + pop), "a");
  EXPECT_EQ(Branches("N == 1", two + pop + pop + pop), "a");
  EXPECT_EQ(Branches("N == 1", two + pop + "#if ANY\n" + pop + "#endif"), "ab");
  EXPECT_THAT(Built("_Pragma(\"pop_macro(\\\"N\\\")\")\n#include <a.h>").unresolved, testing::SizeIs(1));
}

TEST_F(Includes, APastedMacroOfTheDriverDecidesNothingWithoutItsValue) {
  const std::string paste = "#define P(a, b) a##b\n#define CAT(a, b) P(a, b)\n";
  EXPECT_EQ(Branches("CAT(IS_, ANY)", paste + "#define IS_ANY 0\n#define IS_1 1"), "ab");
  EXPECT_THAT(Built(paste + "#define H_ANY <a.h>\n#define H_1 <b.h>\n#include CAT(H_, ANY)").unresolved,
              testing::SizeIs(1));
}

TEST_F(Includes, IncludeNextGoesOnAfterTheFolderOfItsFile) {
  Put("one/a.h", "#if __has_include_next(<a.h>) && !__has_include_next(<only.h>)\n#include_next <a.h>\n#endif");
  Put("one/only.h", "");
  Put("two/a.h", "second");
  const std::string one = "-I " + folder / "one";
  const BuildFiles build = Built("#include <a.h>", one + " " + one + " -I " + folder / "two");
  ASSERT_THAT(Names(build), ElementsAre("a.h", "a.h"));
  EXPECT_EQ(build.files[2].text, "second");
  EXPECT_THAT(build.unresolved, IsEmpty());
  for (const auto& [name, file] : Localize(build).files) EXPECT_THAT(file.text, testing::Not(HasSubstr("_next")));
}

TEST_F(Includes, AHeaderCanIncludeItselfAndBeIncludedManyTimes) {
  Put("self.h", "#ifndef AGAIN\n#define AGAIN 2\n#include __FILE__\n#else\n#include <a.h>\n#endif");
  std::string source = "#undef AGAIN\n";
  for (int i = 0; i < 300; ++i) source += "#include <self.h>\n";
  EXPECT_THAT(Found(source), ElementsAre("self.h", "a.h"));
}

TEST_F(Includes, HeadersThatMayHaveBeenReadOnceAreNotReadAgainAndAgain) {
  std::string earlier;
  for (char name = 'd'; name < 'x'; ++name) {
    Put(std::string(1, name), "#pragma once\n" + earlier);
    earlier.append("#include <").append(1, name).append(">\n");
  }
  EXPECT_THAT(Found("#ifdef ANY\n#include <w>\n#endif\n#include <w>"), testing::SizeIs(20));
}

TEST_F(Includes, AConditionThatOnlyTheDriverKnowsTakesBoth) {
  for (const char* condition :
       {"defined(cl_khr_fp64)", "ANY", "__OPENCL_VERSION__ >= 200", "1 && ANY", "__LINE__ > 9", "__has_extension(x)",
        "ANY ? 0 : 1", "__has_include(<opencl-c.h>)", "1 / 0", "1 +", ""}) {
    EXPECT_EQ(Branches(condition), "ab") << condition;
  }
}

TEST_F(Includes, AMacroKeepsWhatEachBranchMadeOfIt) {
  const std::string two = "#ifdef ANY\n#define N 1\n#else\n#define N 2\n#endif\n";
  EXPECT_EQ(Branches("N == 1", two), "ab");
  EXPECT_EQ(Branches("N < 3", two), "a");
  EXPECT_EQ(Branches("N", "#define N 1\n#if ANY\n#if OTHER\n#undef N\n#endif\n#endif"), "ab");
  EXPECT_EQ(Branches("defined N", "#ifndef N\n#define N 1\n#endif"), "a");
  EXPECT_EQ(Branches("N == 1", "#ifndef N\n#define N 1\n#endif"), "ab");
  EXPECT_THAT(Found("#define N 0\n#if ANY\n#undef N\n#define N 1\n#elif N\n#include <a.h>\n#endif"), IsEmpty());
  EXPECT_THAT(Found("#if X\n#define H <a.h>\n#elif Y\n#define H \"b.h\"\n#else\n#error no\n#endif\n#include H"),
              UnorderedElementsAre("a.h", "b.h"));
}

TEST_F(Includes, MacrosComputeNames) {
  const std::string quote = "#define Q(x) #x\n#define S(x) Q(x)\n#define CAT(a, b) a##b\n#define H1 b.h\n";
  EXPECT_THAT(Found(quote + "#include S(a.h)\n#include S(CAT(H, 1))"), ElementsAre("a.h", "b.h"));
  EXPECT_THAT(Found("#include M2S(PATH/a.h)", "-D XM2S(x)=#x -D M2S(x)=XM2S(x) -D PATH=" + folder.path()),
              ElementsAre(folder / "a.h"));
  EXPECT_THAT(Found("#define H(name, ...) <name.h>\n#include H(a)"), ElementsAre("a.h"));
  EXPECT_THAT(Found("#include A\n#include B", R"(-DA="a.h" -D B=\"b.h\")"), ElementsAre("a.h", "b.h"));
  EXPECT_THAT(Built(quote + "#include S(__VERSION__)\n#include ANY").unresolved,
              ElementsAre("#include S(__VERSION__)", "#include ANY"));
}

TEST_F(Includes, HasIncludeFindsAFileWithoutReadingIt) {
  Put("flag.h", "#include <c.h>");
  EXPECT_THAT(Found("#if __has_include(\"flag.h\")\n#endif"), ElementsAre("flag.h"));
  EXPECT_EQ(Branches("__has_include(<flag.h>) && !__has_include(\"none.h\") && 1"), "a");
  EXPECT_EQ(Branches("__has_include(H)", "#define H \"none.h\""), "b");
  EXPECT_EQ(Branches("HAS(<flag.h>)", "#define HAS(x) __has_include(x)"), "a");
  EXPECT_EQ(Branches("__has_include(<flag.h>)", "#ifndef __has_include\n#define __has_include(x) 0\n#endif"), "ab");
}

TEST_F(Includes, GuardsEndRecursionAndKeepMacrosKnown) {
  Put("g.h", "#ifndef G\n#define G\n#include \"o.h\"\n#define N 1\n#endif");
  Put("o.h", "#pragma once\n#include \"g.h\"\n#ifdef SEEN\n#include <c.h>\n#endif\n#define SEEN");
  EXPECT_THAT(Found("#undef SEEN\n#include <g.h>\n#include <o.h>\n#if !N\n#include <a.h>\n#endif"),
              ElementsAre("g.h", "o.h"));
}

TEST_F(Includes, AHeaderWithoutAGuardIsReadEachTime) {
  Put("t.h", "#include H");
  EXPECT_THAT(Found("#define H <a.h>\n#include <t.h>\n#undef H\n#define H <b.h>\n#include <t.h>"),
              ElementsAre("t.h", "a.h", "b.h"));
}

TEST_F(Includes, EndlessWorkIsCutOffAndSaidToBe) {
  Put("r.h", "#define A\n#undef A\n#include \"r.h\"\n#include \"r.h\"");
  const BuildFiles build = Built("#include <r.h>\n#include <a.h>");
  EXPECT_THAT(Names(build), ElementsAre("r.h", "a.h"));
  EXPECT_THAT(build.unresolved, ElementsAre("#include \"r.h\""));
  std::string doubling = "#define M0 1\n";
  for (int i = 1; i < 60; ++i)
    doubling += "#define M" + std::to_string(i) + " M" + std::to_string(i - 1) + " + M" + std::to_string(i - 1) + "\n";
  EXPECT_EQ(Branches("M59", doubling), "ab");
  EXPECT_EQ(Branches(std::string(900, '(') + "1" + std::string(900, ')')), "ab");
}

TEST_F(Includes, OnlyANameInQuotesIsSoughtBesideItsHeader) {
  Put("sub/x.h", "#include \"a.h\"\n#include <b.h>");
  Put("sub/a.h", "beside");
  Put("sub/b.h", "beside");
  const BuildFiles build = Built("#include <sub/x.h>");
  ASSERT_THAT(Names(build), ElementsAre("sub/x.h", "a.h", "b.h"));
  EXPECT_EQ(build.files[2].text, "beside");
  EXPECT_EQ(build.files[3].text, "");
}

TEST_F(Includes, OptionsNameFoldersAndFiles) {
  Put("two words/w.h", "#define H <a.h>");
  for (const std::string start : {"-I \"", "-I\"", "\"-I", "-isystem \""})
    EXPECT_THAT(Found("#include H", start + (folder / "two words") + "\" -include w.h"), ElementsAre("w.h", "a.h"));
}

TEST_F(Includes, EmbeddedHeadersComeFirst) {
  BuildFiles build("#include <lib/x.h>", SplitOptions("-I" + folder.path()));
  build.Embed("lib/x.h", "#include \"a.h\"\n#include \"b.h\"\n#include <c.h>");
  build.Embed("lib/a.h", "");
  build.Embed("b.h", "");
  FindIncludes(build, SearchFolders());
  EXPECT_THAT(Names(build), ElementsAre("c.h"));
}

TEST_F(Includes, ThreadsCanSearchAtOnce) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      for (int n = 0; n < 20; ++n) EXPECT_EQ(Branches("F(2) == 3", "#define F(x) x + 1"), "a");
    });
  }
}

TEST_F(Includes, LocalNamesKeepTheLinesAndHideWhatWasAbsent) {
  const std::string source =
      "#if __has_include(\"none.h\")\n#endif\n#define H <a.h>\n#include H // a.h\n#include \"b\\\n.h\"\nx";
  const LocalHeaders local = Localize(Built(source));
  EXPECT_THAT(WithLocalNames(source, local.names),
              testing::MatchesRegex("#if __has_include\\(\"[0-9a-f]+-none.h\"\\)\n#endif\n#define H <a.h>\n"
                                    "#include \"[0-9a-f]+-H\" // a.h\n#include \"[0-9a-f]+-b.h\"\\\\\n\nx"));
  EXPECT_EQ(local.files.size(), 2);
  EXPECT_EQ(local.doubt, "");
}

TEST_F(Includes, AnOperandWithSeveralNamesNeedsThemInTheFolder) {
  const auto localized = [&](const std::string& second) {
    return Localize(Built("#if ANY\n#define H <a.h>\n#else\n#define H \"" + second + "\"\n#endif\n#include H"));
  };
  EXPECT_THAT(localized("b.h").files, Contains(testing::Key("b.h")));
  EXPECT_THAT(localized(folder / "b.h").doubt, HasSubstr("outside the folder"));
}

TEST(BuildOptions, QuotesGroupWordsAndValuesJoinTheirOption) {
  using testing::FieldsAre;
  EXPECT_THAT(SplitOptions(" -D A=\"x y\"\t-DB=\\\"z -w -I\"open"),
              ElementsAre(FieldsAre("-D", "A=x y", "-DA=\"x y\"", false), FieldsAre("-D", "B=\"z", "-DB=\\\"z", false),
                          FieldsAre("-w", "", "-w", false), FieldsAre("-I", "open", "-I\"open", true)));
  EXPECT_EQ(WithoutIncludePaths("-I a -Ib -D X -include \"c d.h\" -w"), "-DX -w");
  EXPECT_EQ(LanguageVersion(SplitOptions("-cl-std=CL1.1 -cl-std=CL2.0 -DX=-cl-std=CL3.0")), 20);
}

}  // namespace
}  // namespace cltape::test
