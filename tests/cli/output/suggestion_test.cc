// The commands that messages suggest.
#include <filesystem>

#include "cli/fixture.h"

namespace cltape::test {
namespace {

using ::testing::HasSubstr;

class Suggestions : public LauncherFixture {
 protected:
  Suggestions() { Set("PATH=" + std::filesystem::path(CltapePath()).parent_path().string() + ":/usr/bin:/bin"); }

  static std::string RecordAgain(const Outcome& mismatch) {
    const std::string opening = "record again: ";
    const size_t start = mismatch.err.find(opening) + opening.size();
    return mismatch.err.substr(start, mismatch.err.find("\n  To leave", start) - start);
  }
};

TEST_F(Suggestions, RecordingAgainKeepsTheOptionsOfTheRecording) {
  const Words flags = {"--runs", "3", "--timing", "--from-source", "--snapshot-kernel", "tick", "--max-version", "2.0"};
  ASSERT_EQ(Record(Client({"launch=1"}), flags).status, 0);
  EXPECT_THAT(
      RecordAgain(Replay(Client({"launch=2"}), {"--leaks", "--ignore", "source"})),
      HasSubstr("cltape record -o t.cltape --stub --runs 3 --timing --from-source --snapshot-kernel tick --leaks "
                "--max-version 2.0 -- "));
}

TEST_F(Suggestions, ATraceFromTheSimulatorIsRecordedThereAgain) {
  ASSERT_EQ(Cltape(Words{"sim", "--device", "mali-g610", "--seed", "4", "-o", kTrace, "--"} + Client()).status, 0);
  const Words changed = Client({"undefined"});
  EXPECT_THAT(Replay(changed, {"--ignore", "source"}).err,
              HasSubstr("cltape sim -o t.cltape --device mali-g610 --seed 4 -- "));
  ASSERT_EQ(Cltape(Words{"sim", "--device", kTrace, "-o", kTrace, "--"} + Client()).status, 0);
  EXPECT_THAT(Replay(changed).err, HasSubstr("cltape sim -o t.cltape --device t.cltape -- "));
}

TEST_F(Suggestions, TheyWorkInAShellWhateverTheNames) {
  for (const std::string name : {"it's $a \"b\"\n*.cltape", "./-", "./--", "#x"}) {
    const auto program = [](const std::string& n) { return Script("$CLIENT launch=$1") + Words{"a 'b'\n;", n}; };
    ASSERT_EQ(Cltape(Words{"record", "--stub", "-o", name, "--"} + program("1")).status, 0);
    const Words replay = Words{"replay", name == "./-" ? "-" : name, "--"} + program("2");
    EXPECT_THAT(RunProgram(Script(RecordAgain(Cltape(replay))), options), PassesQuietly());
    EXPECT_THAT(Cltape(replay), PassesQuietly());
  }
}

TEST_F(Suggestions, ATraceCannotPutAPathOrAWordOfItsOwnIntoThem) {
  ASSERT_EQ(Record(Client({"launch=1"})).status, 0);
  std::string text = Cltape({"export", kTrace, "--to", "text", "-o", "-"}).out;
  const std::string stored = "record,--stub=1";
  text.replace(text.find(stored), stored.size(), "; rm x,--driver=x.so,--,sh,--runs=many,--snapshot-kernel=-$k");
  options.input = text;
  ASSERT_THAT(Cltape({"import", "-", "-o", kTrace}), PassesQuietly());
  EXPECT_THAT(Replay(Client({"launch=2"})).err, HasSubstr("cltape record -o t.cltape --snapshot-kernel='-$k' -- "));
}

}  // namespace
}  // namespace cltape::test
