#include <fcntl.h>
#include <pty.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/work_done.h"
#include "cli/fixture.h"
#include "cltape/trace_reader.h"

namespace cltape::test {
namespace {

using Progress = LauncherFixture;

TEST_F(Progress, ReadingATraceRisesToTheWhole) {
  ASSERT_THAT(Record(Client(Words(20, "launch=1"))), PassesQuietly());
  const TraceReader trace(folder / kTrace);
  const WorkDone work;
  RecordStream records = trace.Records(0);
  std::vector<double> fractions;
  while (records.Next()) fractions.push_back(work.fraction());
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  EXPECT_LT(fractions.front(), 0.1);
  EXPECT_EQ(work.fraction(), 1);
}

// The work lasts for as long as nothing is written to the FIFO that it reads.
TEST_F(Progress, LongWorkShowsItOnATerminalAndErasesIt) {
  int screen = -1;
  int terminal = -1;
  ASSERT_EQ(openpty(&screen, &terminal, nullptr, nullptr, nullptr), 0);
  ASSERT_EQ(mkfifo((folder / "slow").c_str(), S_IRWXU), 0);
  const std::string script = "exec \"$0\" import slow -o t.cltape 2>" + std::string(ttyname(terminal));
  Process work(Script(script) + Words{CltapePath()}, options);
  const auto read_until = [&](const std::string& wanted) {
    std::string text;
    for (char c = 0; !text.ends_with(wanted) && read(screen, &c, 1) == 1;) text += c;
    return text;
  };
  EXPECT_THAT(read_until("\r"), testing::MatchesRegex("cltape: import: [0-9]+ s\033\\[K\r"));
  close(open((folder / "slow").c_str(), O_WRONLY));
  EXPECT_EQ(work.Wait().status, 2);
  EXPECT_THAT(read_until("\n"), testing::HasSubstr("\033[Kcltape: slow"));
  close(terminal);
  close(screen);
}

using Colour = LauncherFixture;

TEST_F(Colour, MarksAFindingOnATerminalOnly) {
  ASSERT_THAT(Record(Client({"launch=1"})), PassesQuietly());
  EXPECT_THAT(Replay(Client({"launch=2"})), Ends(3, testing::StartsWith("cltape: mismatch: ")));
  int screen = -1;
  int terminal = -1;
  ASSERT_EQ(openpty(&screen, &terminal, nullptr, nullptr, nullptr), 0);
  const auto shown = [&](const std::string& variables) {
    const std::string script = variables + " \"$0\" replay t.cltape -- \"$CLIENT\" launch=2 2>" + ttyname(terminal);
    RunProgram(Script(script + "; printf '\\1' >" + ttyname(terminal)) + Words{CltapePath()}, options);
    std::string text;
    for (char c = 0; read(screen, &c, 1) == 1 && c != '\1';) text += c;
    return text;
  };
  EXPECT_THAT(shown("TERM=xterm NO_COLOR="), testing::HasSubstr("\033[1;31mcltape: mismatch:\033[0m call"));
  for (const char* plain : {"TERM=xterm NO_COLOR=1", "TERM=dumb NO_COLOR="}) {
    EXPECT_THAT(shown(plain), testing::HasSubstr("cltape: mismatch: call"));
  }
  close(terminal);
  close(screen);
}

}  // namespace
}  // namespace cltape::test
