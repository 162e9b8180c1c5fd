// --no-data: what stays out of the trace, and the key of its hashes.
#include <filesystem>

#include "cli/fixture.h"
#include "cltape/digest.h"

namespace cltape::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class WithoutData : public LauncherFixture {
 protected:
  WithoutData() {
    for (const char* variable : {"XDG_CONFIG_HOME", "CLTAPE_KEY_FILE"}) Set(variable);
    Set("HOME=" + home.path());
  }

  Outcome RecordAs(const std::string& name, const Words& program, const Words& flags = {"--no-data"}) const {
    return Cltape(Words{"record", "--stub", "-o", name} + flags + Words{"--"} + program);
  }

  // The argument's bytes spell PIN!, and the upload is one int of zero.
  static Words Confidential(const std::string& pin = "0x214e4950",
                            const std::string& options = "-DSALT=777123 -I SECRET") {
    return Client({"launch=" + pin, "build=" + options, "unwaited"});
  }

  ScratchFolder home;
  const std::string key = home / ".config/cltape/key";
};

TEST_F(WithoutData, ArgumentsOptionsAndGuessableHashesStayOut) {
  ASSERT_EQ(RecordAs("full", Confidential(), {}).status, 0);
  ASSERT_EQ(RecordAs("bare", Confidential()).status, 0);
  const std::string full = Cltape({"dump", "--json", "full"}).out;
  const std::string bare = Cltape({"dump", "--json", "bare"}).out;
  for (const char* secret : {"50494e21", "777123", "SECRET"}) {
    EXPECT_THAT(full, HasSubstr(secret));
    EXPECT_THAT(bare, Not(HasSubstr(secret)));
  }
  EXPECT_THAT(bare, AllOf(Not(HasSubstr(ToString(Hash(std::string(4, '\0'))))), Not(HasSubstr("xxh128")),
                          Not(HasSubstr(ReadFile(key).substr(0, 16)))));
  EXPECT_EQ(std::filesystem::status(key).permissions(), std::filesystem::perms{0600});
}

TEST_F(WithoutData, TheOwnerComparesThemWithEachOtherAndWithFullOnes) {
  ASSERT_EQ(RecordAs("bare", Confidential()).status, 0);
  for (const Words& flags : {Words{}, Words{"--no-data"}}) {
    ASSERT_EQ(RecordAs("same", Confidential("0x214e4950", "-DSALT=777123 -I elsewhere"), flags).status, 0);
    ASSERT_EQ(RecordAs("pin", Confidential("0x214e4951"), flags).status, 0);
    ASSERT_EQ(RecordAs("salt", Confidential("0x214e4950", "-DSALT=1"), flags).status, 0);
    EXPECT_THAT(Cltape({"diff", "bare", "same"}), PassesQuietly());
    EXPECT_THAT(Cltape({"diff", "same", "bare"}), PassesQuietly());
    EXPECT_EQ(Cltape({"diff", "bare", "salt"}).status, 3);
    EXPECT_THAT(Cltape({"diff", "bare", "pin"}).out, AllOf(HasSubstr("the hashes differ"), HasSubstr("arg:tick:0\n")));
    EXPECT_EQ(Cltape({"diff", "bare", "pin", "--ignore", "arg:tick:0:0-3"}).status, 0);
    EXPECT_EQ(Cltape({"diff", "bare", "pin", "--ignore", "arg:tick:0:1-99"}).status, 3);
  }
}

TEST_F(WithoutData, AComparisonAcrossKeysIsRefused) {
  ASSERT_EQ(RecordAs("full", Client(), {}).status, 0);
  ASSERT_EQ(RecordAs("first", Client()).status, 0);
  ASSERT_EQ(RecordAs("second", Client()).status, 0);
  std::filesystem::rename(key, folder / "key");
  EXPECT_THAT(Cltape({"diff", "first", "second"}), PassesQuietly());
  EXPECT_THAT(Cltape({"diff", "first", "full"}), FailsInOneLine("you have none"));
  ASSERT_EQ(RecordAs("second", Client()).status, 0);
  EXPECT_THAT(Cltape({"diff", "first", "second"}), FailsInOneLine("different keys"));
  EXPECT_THAT(Cltape({"diff", "full", "first"}), FailsInOneLine("is another"));
  EXPECT_THAT(OnStub(Script("CLTAPE_NO_DATA=1 CLTAPE_RECORD=first $CLIENT")), Ends(2, HasSubstr("another key")));
  Set("CLTAPE_KEY_FILE=key");
  EXPECT_THAT(Cltape({"diff", "first", "full"}), PassesQuietly());
}

TEST_F(WithoutData, AllProcessesUseOneKeyWhateverTheirHome) {
  const Words program = Script("$CLIENT launch=1; HOME=$PWD $CLIENT launch=2");
  ASSERT_THAT(RecordAs("bare", program), PassesQuietly());
  ASSERT_THAT(RecordAs("full", program, {}), PassesQuietly());
  EXPECT_THAT(Cltape({"diff", "bare", "full"}), PassesQuietly());
}

TEST_F(WithoutData, RecordingsThatStartTogetherMakeOneKey) {
  Set("CLTAPE=" + CltapePath());
  const Words together = Script("for i in 1 2 3 4; do $CLTAPE record --stub --no-data -o $i -- $CLIENT & done; wait");
  ASSERT_THAT(RunProgram(together, options), PassesQuietly());
  for (const char* other : {"2", "3", "4"}) EXPECT_THAT(Cltape({"diff", "1", other}), PassesQuietly());
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(home / ".config/cltape"), {}), 1);
}

TEST_F(WithoutData, WithNoHomeEachTraceGetsAKeyOfItsOwn) {
  for (const std::string& variable : {std::string("HOME"), "HOME=" + home / "missing"}) {
    Set(variable);
    EXPECT_THAT(RecordAs("first", Confidential()), Ends(0, HasSubstr("a key that is not kept")));
    EXPECT_EQ(RecordAs("second", Confidential()).status, 0);
    EXPECT_THAT(Cltape({"diff", "first", "second"}), FailsInOneLine("different keys"));
  }
}

TEST_F(WithoutData, AFileThatIsNoKeyIsRefusedAndKept) {
  WriteFile(folder / "notes", "mine");
  Set("CLTAPE_KEY_FILE=notes");
  EXPECT_THAT(RecordAs("bare", {"echo"}), FailsInOneLine("notes is not a key"));
  EXPECT_EQ(ReadFile(folder / "notes"), "mine");
}

}  // namespace
}  // namespace cltape::test
