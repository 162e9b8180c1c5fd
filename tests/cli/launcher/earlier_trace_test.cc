// What a recording does to the file that is at its path.
#include <csignal>
#include <filesystem>
#include <set>

#include "cli/fixture.h"
#include "cltape/trace_reader.h"

namespace cltape::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class EarlierTrace : public LauncherFixture {
 protected:
  static constexpr const char* kFailed = "t.failed.cltape";

  EarlierTrace() {
    EXPECT_THAT(Record(Client({"launch=1"})), PassesQuietly());
    good = ReadFile(folder / kTrace);
  }

  bool IsKept() const { return ReadFile(folder / kTrace) == good; }
  int StatusIn(const std::string& name) const { return TraceReader(folder / name).ending().value_or(Ending{}).status; }

  std::set<std::string> Files() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path())) names.insert(entry.path().filename());
    return names;
  }

  std::string good;
};

TEST_F(EarlierTrace, NoCommandWritesATraceOverAnotherKindOfFile) {
  ASSERT_EQ(Cltape({"export", kTrace, "--to", "text", "-o", "t.txt"}).status, 0);
  WriteFile(folder / "precious.c", "int main() {}");
  std::filesystem::create_symlink("precious.c", folder / "link");
  Set("CLTAPE_MODE=record");
  for (const std::string path : {"precious.c", "link"}) {
    for (const Words& command : {Words{"record", "-o", path, "--", "echo"},
                                 {"sim", "-o", path, "--", "echo"},
                                 {"tape", path, "--", "echo"},
                                 {"rerun", kTrace, "--sim", "-o", path},
                                 {"extract", kTrace, "--call", "9", "-o", path},
                                 {"import", "t.txt", "-o", path}}) {
      EXPECT_THAT(Cltape(command), FailsInOneLine(path + " is not a cltape trace")) << command[0];
    }
  }
  EXPECT_EQ(ReadFile(folder / "precious.c"), "int main() {}");
  EXPECT_THAT(Cltape({"record", "-o", "-", "--", "echo"}), FailsInOneLine("standard output"));
}

TEST_F(EarlierTrace, AFileThatTheProgramPutsAtThePathIsNotReplaced) {
  EXPECT_THAT(Record(Script("echo mine >t.cltape; $CLIENT")), Ends(2, HasSubstr("t.failed.cltape")));
  EXPECT_EQ(ReadFile(folder / kTrace), "mine\n");
}

TEST_F(EarlierTrace, AnEmptyFileIsNoneAndTakesTheTraceOfAFailure) {
  WriteFile(folder / kTrace, "");
  EXPECT_THAT(Record(Client({"exit=4"})), Ends(4, ""));
  EXPECT_EQ(StatusIn(kTrace), 4);
  EXPECT_THAT(Files(), ElementsAre(kTrace));
}

TEST_F(EarlierTrace, EachFailureIsKeptBesideIt) {
  EXPECT_THAT(Record(Client({"exit=4"})), Ends(4, AllOf(HasSubstr("earlier t.cltape is kept"), HasSubstr(kFailed))));
  EXPECT_THAT(Record(Client({"raise=9"})), Ends(137, HasSubstr("its trace is t.failed-2.cltape")));
  EXPECT_TRUE(IsKept());
  EXPECT_THAT(Record(Client({"launch=2"})), PassesQuietly());
  EXPECT_FALSE(IsKept());
  EXPECT_EQ(StatusIn(kFailed), 4);
  EXPECT_THAT(Files(), ElementsAre(kTrace, "t.failed-2.cltape", kFailed));
}

TEST_F(EarlierTrace, OneOfAFailureMovesAsideForAnotherButNotForACrash) {
  std::filesystem::remove(folder / kTrace);
  ASSERT_EQ(Record(Client({"exit=4"})).status, 4);
  EXPECT_THAT(Record(Client({"exit=5"})), Ends(5, HasSubstr("the earlier one is now t.earlier.cltape")));
  EXPECT_THAT(Record(Client({"raise=9"})), Ends(137, HasSubstr(kFailed)));
  EXPECT_EQ(StatusIn(kTrace), 5);
  EXPECT_EQ(StatusIn("t.earlier.cltape"), 4);
}

TEST_F(EarlierTrace, ItOutlastsAKilledLauncherAndIsReadableMeanwhile) {
  Process launcher = Start(Words{"record", "--stub", "-o", kTrace, "--"} + Client({"launch=2", "wait"}));
  launcher.WaitForText("waiting");
  EXPECT_TRUE(IsKept());
  kill(launcher.pid(), SIGKILL);
  launcher.Wait();
  EXPECT_TRUE(IsKept());
  EXPECT_THAT(Cltape({"dump", kFailed}).out, HasSubstr("clFinish"));
  for (const auto& left : std::filesystem::directory_iterator(temporary.path())) std::filesystem::remove_all(left);
}

TEST_F(EarlierTrace, ItOutlastsAFailedWriteAFullTraceAndAFailedLaterRun) {
  EXPECT_THAT(Record(Script("$CLIENT; trap '' XFSZ; ulimit -f 2; $CLIENT")), Ends(2, HasSubstr("is kept")));
  EXPECT_THAT(Record(Script("for i in $(seq 12); do $CLIENT; done"), {"--max-size", "8K"}),
              Ends(3, HasSubstr("is kept")));
  EXPECT_THAT(Record(Script("$CLIENT; mkdir once"), {"--runs", "2"}),
              Ends(1, AllOf(HasSubstr("run 2 failed"), HasSubstr("t.failed-3.cltape"))));
  EXPECT_TRUE(IsKept());
}

TEST_F(EarlierTrace, RunsThatSucceedReplaceItWithTheirMarks) {
  EXPECT_THAT(Record(Script("echo >>n; $CLIENT launch=$(wc -l <n)"), {"--runs", "2"}),
              Ends(0, HasSubstr("replays of t.cltape")));
  EXPECT_THAT(Replay(Client({"launch=7"})), Ends(0, HasSubstr("unchecked")));
  EXPECT_THAT(Files(), ElementsAre("n", kTrace));
}

TEST_F(EarlierTrace, ALinkStaysALinkAndAPrivateTraceStaysPrivate) {
  constexpr std::filesystem::perms kPrivate{0600};
  std::filesystem::create_directory(folder / "store");
  std::filesystem::rename(folder / kTrace, folder / "store/real.cltape");
  std::filesystem::create_symlink("store/real.cltape", folder / kTrace);
  std::filesystem::permissions(folder / kTrace, kPrivate);
  EXPECT_THAT(Record(Client({"exit=4"})), Ends(4, HasSubstr("store/real.failed.cltape")));
  EXPECT_THAT(Record(Client({"launch=2"})), PassesQuietly());
  EXPECT_TRUE(std::filesystem::is_symlink(folder / kTrace));
  EXPECT_EQ(std::filesystem::status(folder / kTrace).permissions(), kPrivate);
  EXPECT_EQ(std::filesystem::status(folder / "store/real.failed.cltape").permissions(), kPrivate);
}

TEST_F(EarlierTrace, WithoutALauncherAFullTraceChangesTheStatus) {
  const Words program = {
      "sh", "-c", "unset CLTAPE_REPORT; CLTAPE_RECORD=u.cltape CLTAPE_MAX_SIZE=8K $CLIENT $(seq -f launch=%g 3000)"};
  EXPECT_THAT(OnStub(program), Ends(3, HasSubstr("u.cltape is cut short")));
}

}  // namespace
}  // namespace cltape::test
