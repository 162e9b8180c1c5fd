#include "cli/fixture.h"

namespace cltape::test {
namespace {

using ::testing::HasSubstr;
using Usage = LauncherFixture;

TEST_F(Usage, HelpListsTheSubcommandsAndEachHasItsOwn) {
  const Outcome help = Cltape({"--help"});
  EXPECT_THAT(help, PassesQuietly());
  for (const std::string name : {"record", "replay", "sim", "run", "dump", "check", "diff", "devices"}) {
    EXPECT_THAT(help.out, HasSubstr("\n  " + name + " "));
    const Outcome own = Cltape({name, "--help"});
    EXPECT_THAT(own, PassesQuietly());
    EXPECT_THAT(own.out, HasSubstr("Usage: cltape " + name));
  }
  EXPECT_THAT(Cltape({"replay", "-h"}).out, HasSubstr("FILE -- PROGRAM"));
  EXPECT_THAT(Cltape({"--version"}).out, ::testing::MatchesRegex("cltape [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST_F(Usage, AMistakeGetsOneLineThatNamesIt) {
  const std::vector<std::pair<Words, std::string>> mistakes = {
      {{}, "no subcommand"},
      {{"recrod"}, "\"recrod\" is not a subcommand"},
      {{"--loud"}, "no option --loud"},
      {{"run"}, "no program"},
      {{"run", "--"}, "no program"},
      {{"run", "true"}, "the program goes after \"--\""},
      {{"run", "--loud", "--", "true"}, "no option --loud"},
      {{"run", "--stub", "--driver", "libmali.so", "--", "true"}, "--stub uses no driver"},
      {{"run", "--driver", "./libmali.so", "--", "true"}, "./libmali.so: No such file"},
      {{"record", "--", "true"}, "--output is required"},
      {{"record", "-o", "", "--", "true"}, "--output: the value is empty"},
      {{"record", "-o", "t", "--runs", "0", "--", "true"}, "--runs: \"0\" is not"},
      {{"record", "-o", "t", "--runs", "1.5", "--", "true"}, "--runs: \"1.5\" is not"},
      {{"record", "-o", "t", "--runs", "2", "--passthrough", "--", "true"}, "--passthrough"},
      {{"replay", "--", "true"}, "FILE is required"},
      {{"replay", "t", "--stall", "soon", "--", "true"}, "--stall: \"soon\" is not"},
      {{"diff", "a"}, "B is required"},
      {{"diff", "a", "b", "c"}, "unexpected argument \"c\""},
  };
  for (const auto& [arguments, text] : mistakes) EXPECT_THAT(Cltape(arguments), FailsInOneLine(text));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(Usage, WordsAfterTheSeparatorBelongToTheProgram) {
  EXPECT_EQ(OnStub({"printf", "[%s]", "--help", "--", "", "a b"}).out, "[--help][--][][a b]");
}

TEST_F(Usage, OutputThatIsLostIsAFailure) {
  EXPECT_THAT(RunProgram({"sh", "-c", "\"$0\" --help >/dev/full", CltapePath()}), FailsInOneLine("standard output"));
}

}  // namespace
}  // namespace cltape::test
