// What is made from a trace: whom it is for, what it replaces, and what an interruption leaves.
#include <sys/stat.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>

#include "cli/fixture.h"

namespace cltape::test {
namespace {

using ::testing::HasSubstr;

class Outputs : public LauncherFixture {
 protected:
  Outputs() {
    EXPECT_EQ(Record(Client({"launch=1", "unwaited"})).status, 0);
    Set("CLTAPE=" + CltapePath());
  }

  // Each file with its contents, and each folder.
  std::map<std::string, std::string> Tree() const {
    std::map<std::string, std::string> tree;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
      tree[entry.path()] = entry.is_regular_file() ? ReadFile(entry.path()) : "";
    }
    return tree;
  }

  Outcome Shell(const std::string& text) const { return RunProgram(Script(text), options); }

  const std::vector<Words> files = {{"--to", "json"},
                                    {"--to", "text"},
                                    {"--to", "perfetto"},
                                    {"--to", "source", "--kernel", "tick"},
                                    {"--to", "bytes", "--object", "buffer#1"}};
};

TEST_F(Outputs, AnExportReplacesOnlyAFileOfItsKind) {
  WriteFile(folder / "precious.c", "int main() {}");
  for (const char* name : {"other.bin", "other.cl"}) std::filesystem::copy(folder / kTrace, folder / name);
  const auto before = Tree();
  for (const Words& format : files) {
    const auto write = [&](const std::string& path) { return Cltape(Words{"export", kTrace, "-o", path} + format); };
    EXPECT_THAT(write("precious.c"), FailsInOneLine("would replace a file that is not"));
    EXPECT_THAT(write("other.bin"), FailsInOneLine("would replace a trace"));
    EXPECT_THAT(write("other.cl"), FailsInOneLine("would replace a trace"));
    WriteFile(folder / "out", "");
    EXPECT_EQ(write("out").status + write("out").status, 0) << format[1];
    std::filesystem::remove(folder / "out");
  }
  EXPECT_TRUE(Tree() == before);
}

TEST_F(Outputs, AFolderReplacesOnlyAnEarlierExportAndNeverATrace) {
  std::filesystem::create_directories(folder / "all/program1");
  WriteFile(folder / "all/program1/source.cl", "mine");
  EXPECT_THAT(Cltape({"export", kTrace, "--to", "source", "-o", "all"}), FailsInOneLine("not from an earlier export"));
  std::filesystem::remove(folder / "all/program1/source.cl");
  for (int i = 0; i < 2; ++i) EXPECT_THAT(Cltape({"export", kTrace, "--to", "source", "-o", "all/"}), PassesQuietly());

  ASSERT_EQ(Cltape({"export", kTrace, "--to", "cpp", "-o", "cpp"}).status, 0);
  std::filesystem::rename(folder / kTrace, folder / "cpp/main.cpp");
  const auto before = Tree();
  EXPECT_EQ(Cltape({"export", "cpp/main.cpp", "--to", "cpp", "-o", "cpp"}).status, 2);
  EXPECT_TRUE(Tree() == before);
}

TEST_F(Outputs, NothingIsMoreReadableThanItsSource) {
  const std::string make = R"(set -e; umask 022
      for to in json text perfetto cpp source; do $CLTAPE export t.cltape --to $to -o $to; done
      $CLTAPE export t.cltape --to bytes --object buffer#1 -o bytes
      $CLTAPE extract t.cltape --call 9 -o part
      $CLTAPE import text -o imported
      $CLTAPE import - -o piped <text
      $CLTAPE rerun t.cltape --sim -o rerun || test -s rerun
      find . -type f -perm /077)";
  options.environment.erase(options.environment.begin());  // The rerun needs a driver.
  EXPECT_THAT(Shell("chmod 644 t.cltape; " + make).out, HasSubstr("./json"));
  // Over the readable ones of that run, and then anew.
  const Outcome replaced = Shell("chmod 600 t.cltape; " + make);
  EXPECT_EQ(replaced.status, 0) << replaced;
  EXPECT_THAT(replaced.out, ::testing::Not(HasSubstr("./")));
  const Outcome anew = Shell("rm -r $(ls | grep -v t.cltape); " + make + "; find . -mindepth 1 -perm /077");
  EXPECT_EQ(anew.status, 0) << anew;
  EXPECT_THAT(anew.out, ::testing::Not(HasSubstr("./")));
}

TEST_F(Outputs, AFullDiskLeavesTheEarlierExportAndNothingElse) {
  ASSERT_EQ(Shell("for to in json cpp; do $CLTAPE export t.cltape --to $to -o $to; done").status, 0);
  ASSERT_EQ(Record(Client({"launch=2"})).status, 0);
  const auto before = Tree();
  for (const std::string output : {"json -o json", "json -o new", "cpp -o cpp", "cpp -o new/cpp"}) {
    EXPECT_THAT(Shell("ulimit -f 2; exec $CLTAPE export t.cltape --to " + output), FailsInOneLine("File too large"));
  }
  EXPECT_TRUE(Tree() == before);
}

TEST_F(Outputs, AFolderCanHaveMoreFilesThanAProcessMayOpen) {
  ASSERT_EQ(Record(Client(Words(30, "build="))).status, 0);
  EXPECT_THAT(Shell("ulimit -n 40; $CLTAPE export t.cltape --to source -o all; find . -type f | wc -l").out, "63\n");
}

TEST_F(Outputs, AKilledCommandLeavesNothing) {
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const auto before = Tree();
  for (const int signal : {SIGINT, SIGKILL}) {
    Process import = Start({"import", "pipe", "-o", "new.cltape"});
    // More than a pipe holds, so the command has begun its trace by the time that this is written.
    std::ofstream pipe(folder / "pipe");
    pipe << "cltape text 2\ntrace\nprocess\n" << std::string(200'000, '\n') << std::flush;
    kill(import.pid(), signal);
    EXPECT_EQ(import.Wait().signal, signal);
    EXPECT_TRUE(Tree() == before);
  }
}

}  // namespace
}  // namespace cltape::test
