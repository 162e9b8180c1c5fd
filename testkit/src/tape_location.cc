#include "tape_location.h"

#include <cstdlib>
#include <filesystem>

#include "cltape/error.h"
#include "cltape/internal/tape.h"
#include "cltape/internal/text.h"
#include "running_test.h"

namespace cltape::testkit {
namespace {

namespace fs = std::filesystem;

std::string TraceDirVariable() {
  const char* folder = std::getenv("CLTAPE_TRACE_DIR");
  return folder != nullptr ? folder : "";
}

fs::path Executable() { return fs::read_symlink("/proc/self/exe"); }

// Make, ccache and -ffile-prefix-map give the compiler a relative path. It starts at the root of the build or of the
// sources, which as a rule lies above the executable.
fs::path SourceFolder() {
  const fs::path source = TestFile();
  if (source.is_absolute()) return source.parent_path();
  for (fs::path start = Executable(); start.has_relative_path();) {
    start = start.parent_path();
    std::error_code missing;
    const fs::path found = fs::canonical(start / source, missing);
    if (!missing) return found.parent_path();
  }
  throw Error(
      Format("the traces lie beside the test's source, but no folder above the executable has {}; set "
             "CLTAPE_TRACE_DIR or TapeOptions::trace_dir to an absolute path",
             source.string()));
}

fs::path TraceFolder(const fs::path& trace_dir) {
  fs::path chosen = TraceDirVariable();
  if (chosen.empty()) return trace_dir.is_absolute() ? trace_dir : SourceFolder() / trace_dir;
  if (chosen.is_absolute()) return chosen;
  throw Error(Format("CLTAPE_TRACE_DIR is {}; it must be an absolute path, since tests run in many folders",
                     Quote(chosen.string())));
}

}  // namespace

std::string TapePath(const std::string& trace_dir) { return TraceFolder(trace_dir) / TapeFileName(TestName()); }

std::string RecordCommand() {
  const std::string folder = TraceDirVariable();
  std::string filter = TestName();
  // A filter can't escape its separators, and the name of a type may have them.
  for (char& c : filter) c = c == ':' || c == '-' ? '?' : c;
  return Format("CLTAPE_MODE=record {}{} {}{}",
                folder.empty() ? "" : Format("CLTAPE_TRACE_DIR={} ", ShellQuote(folder)),
                ShellQuote(Executable().string()), ShellQuote("--gtest_filter=" + filter),
                filter.find("DISABLED_") != std::string::npos ? " --gtest_also_run_disabled_tests" : "");
}

}  // namespace cltape::testkit
