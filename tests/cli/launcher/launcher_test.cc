// What all launchers do: the program's environment, its status, signals, and the processes that it leaves.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "cli/fixture.h"

namespace cltape::test {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::Not;
using Launcher = LauncherFixture;

// A process that nobody has waited for yet has ended too.
bool EndsSoon(pid_t process) {
  for (int i = 0; i < 1000; ++i) {
    if (RunProgram({"grep", "-q", "^State:.[^Z]", "/proc/" + std::to_string(process) + "/status"}).status != 0) {
      return true;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

TEST_F(Launcher, TheStubAnswersWhereNoDriverDoes) {
  EXPECT_EQ(RunProgram(Client({"launch=7"}), options).status, 1);
  const Outcome outcome = OnStub(Client({"launch=7"}));
  EXPECT_THAT(outcome, PassesQuietly());
  EXPECT_EQ(outcome.out, "launched 7\n");
}

TEST_F(Launcher, TheLogGoesToStandardErrorAsMessages) {
  const Outcome outcome = Cltape(Words{"run", "--stub", "--log", "--"} + Client({"launch=7"}));
  EXPECT_THAT(outcome, Ends(0, HasSubstr("clEnqueueNDRangeKernel(")));
  EXPECT_THAT(outcome.err, ::testing::MatchesRegex("(cltape: [^\n]*\n)+"));
  EXPECT_EQ(outcome.out, "launched 7\n");
}

TEST_F(Launcher, ADriverThatCannotBeLoadedIsAFailure) {
  WriteFile(folder / "driver.so", "not a library");
  EXPECT_THAT(Cltape(Words{"run", "--driver", "driver.so", "--"} + Script("cd /; $CLIENT; $CLIENT; true")),
              FailsInOneLine(folder / "driver.so"));
}

TEST_F(Launcher, PassesOnTheProgramsStatusAndStreams) {
  options.input = "in\n";
  const Outcome outcome = OnStub(Script("cat; echo err >&2; exit 42"));
  EXPECT_THAT(outcome, Ends(42, "err\n"));
  EXPECT_EQ(outcome.out, "in\n");
}

TEST_F(Launcher, GetsTheStatusThoughItsCallerIgnoresChildren) {
  Set("LSAN_OPTIONS=detect_leaks=0");  // LeakSanitizer waits for a child of its own.
  const Words command = {"env", "--ignore-signal=CHLD", CltapePath(), "run", "--stub", "--"};
  EXPECT_THAT(RunProgram(command + Client({"exit=42"}), options), Ends(42, ""));
}

TEST_F(Launcher, AKilledProgramGives128PlusTheSignal) {
  EXPECT_THAT(OnStub(Client({"raise=9"})), Ends(137, HasSubstr("cltape: the program was killed by signal 9")));
}

TEST_F(Launcher, AProgramThatCannotStartGetsOneLine) {
  WriteFile(folder / "text", "words");
  WriteFile(folder / "orphaned", "#!/no/such/shell\n");
  fs::permissions(folder / "orphaned", fs::perms::owner_all);
  EXPECT_THAT(OnStub({"no-such-program"}), FailsInOneLine("no-such-program: there is no such program in PATH"));
  EXPECT_THAT(OnStub({"./missing"}), FailsInOneLine("./missing: No such file"));
  EXPECT_THAT(OnStub({"orphaned"}), FailsInOneLine("try ./orphaned"));
  EXPECT_THAT(OnStub({"./orphaned"}), FailsInOneLine("interpreter"));
  EXPECT_THAT(OnStub({"./text"}), FailsInOneLine("not executable"));
  EXPECT_THAT(OnStub({folder.path()}), FailsInOneLine("folder"));
}

TEST_F(Launcher, AMissingTemporaryFolderIsNamed) {
  Set("TMPDIR=" + (folder / "missing"));
  EXPECT_THAT(OnStub({"true"}), FailsInOneLine(folder / "missing"));
}

TEST_F(Launcher, ClearsInheritedSettingsAndNamesThem) {
  Set("CLTAPE_RECORD=" + (folder / kTrace));
  Set("CLTAPE_LOG=1");
  EXPECT_THAT(OnStub(Client()),
              Ends(0,
                   "cltape: warning: CLTAPE_RECORD has no effect here, since a launcher reads only its options\n"
                   "cltape: warning: CLTAPE_LOG has no effect here, since a launcher reads only its options\n"));
  EXPECT_FALSE(fs::exists(folder / kTrace));
}

TEST_F(Launcher, ALayerThatSawNoCallSaysSo) {
  EXPECT_THAT(OnStub({"true"}), PassesQuietly());
  for (const Words& layer : {Words{"--leaks"}, Words{"--log"}, Words{"--max-version", "1.2"}}) {
    EXPECT_THAT(Cltape(Words{"run"} + layer + Words{"--", "true"}),
                Ends(0, ::testing::HasSubstr("made no OpenCL call")));
  }
}

TEST_F(Launcher, ATapeIsRecordedOnTheDriverOfTheFixtures) {
  const Words tape = Words{"tape", kTrace, "--"} + Client();
  Set("CLTAPE_DRIVER=/nonexistent/libmali.so");
  ASSERT_THAT(Record(Client()), Ends(0, ::testing::HasSubstr("CLTAPE_DRIVER has no effect")));
  EXPECT_THAT(Cltape(tape), PassesQuietly());
  Set("CLTAPE_MODE=record");
  EXPECT_THAT(Cltape(tape), FailsInOneLine("cannot read the driver /nonexistent/libmali.so"));
}

TEST_F(Launcher, AddsToTheUsersOwnVariables) {
  Set("LD_PRELOAD=libm.so.6");
  Set("LD_LIBRARY_PATH=/mine");
  Set("ASAN_OPTIONS=verify_asan_link_order=0:verbosity=0");
  Set("PYOPENCL_NO_CACHE=0");
  Set("OPENCV_OPENCL_CACHE_ENABLE");
  const auto value = [&](const std::string& name) { return OnStub({"printenv", name}).out; };
  EXPECT_THAT(value("LD_PRELOAD"), ::testing::EndsWith("/libOpenCL.so.1:libm.so.6\n"));
  EXPECT_THAT(value("LD_LIBRARY_PATH"), ::testing::MatchesRegex("/[^:]+:/mine\n"));
  EXPECT_THAT(value("ASAN_OPTIONS"), ::testing::EndsWith(":verbosity=0\n"));
  EXPECT_EQ(value("PYOPENCL_NO_CACHE"), "0\n");
  EXPECT_EQ(value("OPENCV_OPENCL_CACHE_ENABLE"), "0\n");

  // An empty entry would put the current folder in the path.
  Set("LD_LIBRARY_PATH=");
  Set("ASAN_OPTIONS");
  Set("LD_PRELOAD");
  Set("PYOPENCL_NO_CACHE");
  EXPECT_THAT(value("LD_LIBRARY_PATH"), Not(HasSubstr(":")));
  EXPECT_THAT(value("ASAN_OPTIONS"), HasSubstr("verify_asan_link_order=0"));
  EXPECT_EQ(value("PYOPENCL_NO_CACHE"), "1\n");
}

TEST_F(Launcher, WorksFromAMovedPrefixWithAwkwardNames) {
  const Outcome install = RunProgram({CLTAPE_CMAKE, "--install", CLTAPE_INSTALL_FROM, "--prefix", folder / "prefix"},
                                     {.environment = {"DESTDIR"}});
  ASSERT_EQ(install.status, 0) << install;
  fs::rename(folder / "prefix", folder / "my tools: v2");
  fs::create_symlink(folder / "my tools: v2/bin/cltape", folder / "link");
  fs::create_directory(folder / "my files");
  Set("TMPDIR=" + (folder / "my files"));

  const Words program = Script("cd / && $CLIENT launch=1");
  EXPECT_THAT(RunProgram(Words{"./link", "record", "--stub", "-o", "my trace", "--"} + program, options),
              PassesQuietly());
  EXPECT_THAT(RunProgram(Words{"./link", "replay", "my trace", "--"} + program, options), PassesQuietly());
  EXPECT_TRUE(fs::is_empty(folder / "my files"));

  fs::remove_all(folder / "my tools: v2/lib");
  EXPECT_THAT(RunProgram({"./link", "run", "--", "true"}, options), FailsInOneLine("lib/cltape/libOpenCL.so.1"));
}

TEST_F(Launcher, PassesSignalsOn) {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
    const std::string trap = "trap 'exit 9' " + std::to_string(signal);
    Process launcher = Start(Words{"run", "--"} + Script(trap + "; echo ready; while :; do sleep 0.02; done"));
    launcher.WaitForText("ready");
    kill(launcher.pid(), signal);
    EXPECT_THAT(launcher.Wait(), Ends(9, "")) << "signal " << signal;
  }
}

TEST_F(Launcher, CtrlCReachesTheProgramOnce) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  ASSERT_GE(terminal, 0);
  ASSERT_EQ(unlockpt(terminal), 0);
  Set(std::string("TERMINAL=") + ptsname(terminal));
  // Two signals that come close together count as one, so the launcher is held up until the first is handled.
  const Words program = Script(
      "trap 'echo interrupted' INT; trap 'exit 0' TERM; echo $PPID >launcher; echo ready;"
      "while :; do sleep 0.02; done");
  const Words on_terminal = Script("exec setsid --wait --ctty \"$@\" <$TERMINAL") + Words{"sh", CltapePath()};
  Process process(on_terminal + Words{"run", "--"} + program, options);
  process.WaitForText("ready");
  const pid_t launcher = std::stoi(ReadFile(folder / "launcher"));
  kill(launcher, SIGSTOP);
  EXPECT_EQ(write(terminal, "\x03", 1), 1);
  process.WaitForText("interrupted");
  kill(launcher, SIGCONT);
  kill(launcher, SIGTERM);
  EXPECT_EQ(process.Wait().out, "ready\ninterrupted\n");
  close(terminal);
}

TEST_F(Launcher, ASignalThatEndsAScriptEndsItsChildren) {
  Process launcher = Start(Words{"run", "--stub", "--"} + Script("$CLIENT wait & echo $! >pid; echo started; wait"));
  launcher.WaitForText("waiting");
  launcher.WaitForText("started");
  kill(launcher.pid(), SIGTERM);
  EXPECT_EQ(launcher.Wait().status, 128 + SIGTERM);
  EXPECT_TRUE(EndsSoon(std::stoi(ReadFile(folder / "pid"))));
}

TEST_F(Launcher, TheProgramDoesNotSurviveAKilledLauncher) {
  Set("TMPDIR=" + folder.path());
  Process launcher = Start(Words{"run", "--stub", "--"} + Script("echo $$ >pid; exec $CLIENT wait"));
  launcher.WaitForText("waiting");
  kill(launcher.pid(), SIGKILL);
  EXPECT_TRUE(EndsSoon(std::stoi(ReadFile(folder / "pid"))));
}

TEST_F(Launcher, LeavesADaemonRunning) {
  Process launcher = Start(Words{"run", "--"} + Script("sleep 200 & echo $! >pid; exit 5"));
  EXPECT_THAT(launcher.Wait(), Ends(5, HasSubstr("not waiting any longer for sleep (pid")));
  EXPECT_EQ(kill(std::stoi(ReadFile(folder / "pid")), 0), 0);
}

TEST_F(Launcher, IgnoresTheChildrenOfAShellThatItReplaced) {
  EXPECT_THAT(RunProgram(Script("sleep 200 & exec \"$0\" run -- true") + Words{CltapePath()}, options),
              PassesQuietly());
}

}  // namespace
}  // namespace cltape::test
