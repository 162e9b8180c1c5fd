// `cltape extract` and `cltape export --to cpp`, with the exported programs built and run.
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/reproducer/cpp_export.h"
#include "cltape/trace_reader.h"
#include "fixture.h"
#include "model/state/model.h"
#include "trace/write/trace_builder.h"

namespace cltape::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<TracedCall> CallsIn(const std::string& path) {
  const TraceReader trace(path);
  RecordStream records = trace.Records(0);
  std::vector<TracedCall> calls;
  while (const std::optional<Record> record = records.Next()) {
    if (const auto* call = std::get_if<TracedCall>(&record->body)) calls.push_back(*call);
  }
  return calls;
}

Words CommandsIn(const std::string& path) {
  Words names;
  for (const TracedCall& call : CallsIn(path)) {
    if (call.info().category == Category::kCommand) names.emplace_back(call.info().name.substr(sizeof "clEnqueue" - 1));
  }
  return names;
}

// The last launch, or the last of the kernel with this name.
std::string LastLaunchIn(const std::string& path, const std::string& kernel = {}) {
  Model model;
  uint64_t last = 0;
  for (const TracedCall& call : CallsIn(path)) {
    Step step = model.Begin(call);
    model.End(call, step);
    if (!IsLaunch(call.function)) continue;
    if (kernel.empty() || As<KernelObject>(step.Named(call, Param::kKernel))->function_name == kernel) {
      last = call.number;
    }
  }
  return std::to_string(last);
}

void RewriteCalls(const std::string& from, const std::string& to, const std::function<void(TracedCall&)>& edit) {
  const TraceReader trace(from);
  TraceBuilder out(to, trace.header());
  out.BeginProcess(trace.processes()[0]);
  out.Add(DeviceInfo{.name = "\"); */ \\\n#error device"});
  for (TracedCall& call : CallsIn(from)) {
    edit(call);
    call.result_tick = 0;
    const Record record{.body = call};
    out.CopyData(trace, record);
    out.Add(record);
  }
  out.Add(Record{.body = Exit{}});
  out.Finish(Ending{});
}

template <typename Base>
class Reproducing : public Base {
 protected:
  void RecordWith(Words options, const Words& program) {
    options.insert(options.begin(), {"record", "-o", this->trace()});
    const Outcome recorded = this->Launch(options, program, {});
    ASSERT_EQ(recorded.status, 0) << recorded;
  }

  Outcome ExtractCall(const std::string& number) const {
    return RunCltape({"extract", this->trace(), "--call", number, "-o", part()});
  }
  void ExtractLastLaunch(const std::string& kernel = {}) const {
    const Outcome extracted = ExtractCall(LastLaunchIn(this->trace(), kernel));
    ASSERT_EQ(extracted.status, 0) << extracted;
    EXPECT_EQ(extracted.err, "");
  }

  Outcome Export(const std::string& trace) const { return RunCltape({"export", trace, "--to", "cpp", "-o", folder()}); }

  // As the folder's README.md says to.
  void ExportAndBuild(const std::string& trace) const {
    const Outcome exported = Export(trace);
    ASSERT_EQ(exported.status, 0) << exported;
    const Outcome built = RunProgram(
        {CLTAPE_CXX, "-std=c++17", "-O0", "-Wall", "-Wextra", "-Werror", "main.cpp", "-o", "reproducer", "-lOpenCL"},
        {.directory = folder()});
    ASSERT_EQ(built.status, 0) << built;
  }

  Outcome Reproduce(Words options = {}) const {
    options.insert(options.begin(), folder() + "/reproducer");
    return RunProgram(options, {.directory = "/"});
  }
  void ExpectPasses(const Words& options = {}) const {
    const Outcome outcome = Reproduce(options);
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, HasSubstr(" checks agree with the recording"));
  }

  // Every byte that it reads back is compared, and equal.
  void ExpectPartReruns() const {
    const Outcome rerun = RunCltape({"rerun", part()});
    EXPECT_EQ(rerun.status, 0) << rerun;
    EXPECT_THAT(rerun.out, HasSubstr("no difference"));
    EXPECT_THAT(rerun.out, ::testing::Not(HasSubstr("not checked")));
  }

  void EditKernel(const std::string& from, const std::string& to) const {
    const std::string path = std::filesystem::directory_iterator(folder() + "/kernels")->path();
    std::string source = ReadFile(path);
    ASSERT_THAT(source, HasSubstr(from));
    for (size_t at = 0; (at = source.find(from, at)) != std::string::npos; at += to.size()) {
      source.replace(at, from.size(), to);
    }
    WriteFile(path, source);
  }

  std::string part() const { return out_ / "part.cltape"; }
  std::string folder() const { return out_ / "a folder"; }
  const ScratchFolder& out() const { return out_; }

 private:
  ScratchFolder out_;
};

using Extracts = Reproducing<Programs>;
using Reproducers = Reproducing<Programs>;
using OtherPeoplesReproducers = Reproducing<OtherPeoples>;

TEST_F(Extracts, DropWorkThatIsUnrelatedOrWhollyOverwritten) {
  RecordWith({}, {Built("chains"), "overwritten"});
  ExtractLastLaunch();
  EXPECT_THAT(CommandsIn(part()),
              ElementsAre("FillBuffer", "FillBuffer", "NDRangeKernel", "FillBuffer", "NDRangeKernel", "ReadBuffer"));
  const auto has_data = [](const TracedCall& call) { return !call[Param::kHostPtr].null(); };
  EXPECT_EQ(std::ranges::count_if(CallsIn(part()), has_data), 1);
  ExpectPartReruns();
}

TEST_F(Extracts, WithSnapshotsHaveOneLaunchThatKeepsThem) {
  RecordWith({"--snapshots"}, {Built("chains"), "overwritten"});
  ExtractLastLaunch();
  EXPECT_THAT(CommandsIn(part()), ElementsAre("WriteBuffer", "WriteBuffer", "NDRangeKernel"));
  EXPECT_EQ(std::ranges::count(CallsIn(part()).end()[-2].transfers, Purpose::kSnapshot, &Transfer::purpose), 2);
  ExpectPartReruns();
}

TEST_F(Extracts, KeepAllThatReachesTheInputsAndAReadOfTheResult) {
  for (const Words& program : std::vector<Words>{{Built("chains"), "roundabout"},
                                                 {Built("chains"), "gated"},
                                                 {Built("chains"), "const_cast_away"},
                                                 {Built("chains"), "images"},
                                                 {Built("tricky"), "host_ptr_map_is_the_host_ptr"},
                                                 {Built("tricky"), "staging_through_host"},
                                                 {Built("tricky"), "svm_linked_list"}}) {
    SCOPED_TRACE(program[1]);
    RecordWith({}, program);
    ExtractLastLaunch();
    EXPECT_EQ(CommandsIn(part()).back(), "ReadBuffer");
    ExpectPartReruns();
  }
}

TEST_F(Extracts, FollowBytesThroughTheHost) {
  RecordWith({}, {Built("tricky"), "staging_through_host"});
  ASSERT_EQ(ExtractCall(std::to_string(CallsIn(trace()).back().number)).status, 0);
  EXPECT_THAT(CommandsIn(part()), ElementsAre("NDRangeKernel", "ReadBuffer", "WriteBuffer", "ReadBuffer"));
  ExpectPartReruns();
}

TEST_F(Extracts, SayWhatTheyCannotDoAndKeepTheOldFile) {
  RecordWith({}, {Built("chains"), "overwritten"});
  WriteFile(part(), ReadFile(trace()));
  const Outcome missing = ExtractCall("999");
  EXPECT_EQ(missing.status, 2);
  EXPECT_THAT(missing.err, HasSubstr("has no call 999"));
  EXPECT_EQ(ReadFile(part()), ReadFile(trace()));

  const std::vector<TracedCall> calls = CallsIn(trace());
  const Outcome unread =
      ExtractCall(std::to_string(std::ranges::find_if(calls, IsLaunch, &TracedCall::function)->number));
  EXPECT_EQ(unread.status, 0);
  EXPECT_THAT(unread.err, HasSubstr("its result goes unchecked"));

  RecordWith({"--no-data"}, {Built("chains"), "overwritten"});
  for (const Outcome& refused : {ExtractCall("1"), Export(trace())}) {
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("--no-data"));
  }
}

TEST_F(Reproducers, PassUntilTheKernelIsWrong) {
  RecordWith({}, {Built("chains"), "images"});
  ASSERT_NO_FATAL_FAILURE(ExportAndBuild(trace()));
  EXPECT_THAT(ReadFile(folder() + "/main.cpp"), HasSubstr("CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST"));
  EXPECT_THAT(ReadFile(folder() + "/main.cpp"), HasSubstr("Array<cl_float>({2.0f, 4.0f, 0.1f, -0.0f})"));
  ExpectPasses({"--device", "1"});
  EXPECT_EQ(Reproduce({"--device", "no such device"}).status, 2);

  EditKernel("scale); }", "scale); if (i == 43) a[i] = nextafter(a[i], 99); }");
  const Outcome wrong = Reproduce();
  EXPECT_EQ(wrong.status, 3) << wrong;
  EXPECT_THAT(wrong.err, HasSubstr("argument 0 (a) of kernel \"k\""));
  EXPECT_THAT(wrong.err, HasSubstr("float 43 is 19.1000023, and was 19.1000004 in the recording\n  1 of 4096 differ"));
  ExpectPasses({"--ulp", "1"});

  EditKernel("a[i] = dot", "if (i != 7) a[i] = dot");
  EXPECT_THAT(Reproduce({"--ulp", "1"}).err, HasSubstr("float 7 is never written"));
  EXPECT_EQ(Reproduce({"--ulp", "1", "--compare-unwritten"}).status, 3);

  EditKernel("if (i != 7)", "if (i != 7) syntax error;");
  EXPECT_THAT(Reproduce().err, HasSubstr("CL_BUILD_PROGRAM_FAILURE"));
}

TEST_F(Reproducers, FailIfTheKernelWritesNothing) {
  RecordWith({}, {Built("chains"), "images"});
  ExtractLastLaunch();
  ASSERT_NO_FATAL_FAILURE(ExportAndBuild(part()));
  EditKernel("int i =", "return; int i =");
  const Outcome idle = Reproduce();
  EXPECT_EQ(idle.status, 3) << idle;
  EXPECT_THAT(idle.out, HasSubstr("no kernel wrote any of the results"));
}

TEST_F(Reproducers, RelocatePointersToSvm) {
  RecordWith({"--snapshots"}, {Built("tricky"), "svm_linked_list"});
  ExtractLastLaunch();
  ASSERT_NO_FATAL_FAILURE(ExportAndBuild(part()));
  ExpectPasses();
}

TEST_F(Reproducers, KeepAwkwardSourcesHeadersAndOptions) {
  RecordWith({}, {Built("chains"), "awkward_text"});
  ASSERT_NO_FATAL_FAILURE(ExportAndBuild(trace()));
  ExpectPasses();
}

// No compiler takes these, so a recording is edited, and the reproducer's own calls are recorded from a stub.
TEST_F(Reproducers, PassAnyTextOnAsTextAndWriteOnlyInTheirFolder) {
  const std::string text =
      "../../a\"b\\c\nd*/e?"
      "?/\xff\\";
  RecordWith({}, {Built("chains"), "awkward_text"});
  RewriteCalls(trace(), part(), [&](TracedCall& call) {
    for (const int position : {call.info().Position(Param::kKernelName), call.info().Position(Role::kOptions)}) {
      if (position >= 0) call.arguments[position] = Value::Bytes(text);
    }
  });
  ASSERT_NO_FATAL_FAILURE(ExportAndBuild(part()));
  Words beside;
  for (const auto& entry : std::filesystem::directory_iterator(out().path())) beside.push_back(entry.path());
  EXPECT_THAT(beside, ::testing::UnorderedElementsAre(part(), folder()));
  Words headers;
  for (const auto& entry : std::filesystem::directory_iterator(folder() + "/kernels/headers1")) {
    headers.push_back(ReadFile(entry.path()));
  }
  EXPECT_THAT(headers, ::testing::UnorderedElementsAre("#define UP 3\n", "#define ODD 4\n"));
  const std::string literal = R"(../../a\"b\\c\nd*/e\?\?/\377\\")";
  EXPECT_THAT(ReadFile(folder() + "/main.cpp"), HasSubstr("\"-I . " + literal));
  EXPECT_THAT(ReadFile(folder() + "/main.cpp"), HasSubstr("clCreateKernel(program1, \"" + literal));
  EXPECT_THAT(Reproduce().out, HasSubstr("recorded on  \"); */ \\\n#error device"));
}

TEST_F(Reproducers, ReplaceOnlyAnEarlierExport) {
  RecordWith({}, {Built("chains"), "overwritten"});
  std::filesystem::create_directory(folder());
  WriteFile(folder() + "/main.cpp", "mine");
  EXPECT_EQ(Export(trace()).status, 2);
  EXPECT_EQ(ReadFile(folder() + "/main.cpp"), "mine");

  std::filesystem::rename(folder() + "/main.cpp", folder() + "/notes.txt");
  ASSERT_EQ(Export(trace()).status, 0);
  ASSERT_FALSE(std::filesystem::is_empty(folder() + "/data"));
  WriteFile(folder() + "/kernels/fixed.cl", "mine too");
  RecordWith({"--fail", "clCreateCommandQueue=-5"}, {"sh", "-c", "\"$0\" overwritten; true", Built("chains")});
  ASSERT_EQ(Export(trace()).status, 0);
  EXPECT_EQ(ReadFile(folder() + "/notes.txt"), "mine");
  EXPECT_EQ(ReadFile(folder() + "/kernels/fixed.cl"), "mine too");
  EXPECT_TRUE(std::filesystem::is_empty(folder() + "/data"));
}

class LongReproducers : public Reproducers {
 protected:
  // The recording, and then so many calls of clFlush.
  void Lengthen(uint64_t count) {
    RecordWith({}, {Built("chains"), "const_cast_away"});
    const TraceReader recorded(trace());
    TraceBuilder out(part(), recorded.header());
    out.BeginProcess(recorded.processes()[0]);
    TracedCall flush;
    for (const TracedCall& call : CallsIn(trace())) {
      out.CopyData(recorded, cltape::Record{.body = call});
      out.AddEntry(1, call);
      out.AddResult(1, call);
      flush.number = call.number;
    }
    flush.function = Function::kFlush;
    flush.arguments = {Value::Object({ObjectKind::kQueue, 1})};
    for (uint64_t i = 0; i < count; ++i) {
      ++flush.number;
      out.AddEntry(1, flush);
      out.AddResult(1, flush);
    }
    out.Finish(Ending{});
  }
};

TEST_F(LongReproducers, AreSplitIntoFilesThatBuildTogether) {
  Lengthen(10'100);
  ASSERT_EQ(Export(part()).status, 0);
  const Outcome built = RunProgram(
      {CLTAPE_CXX, "-std=c++17", "main.cpp", "calls_2.cpp", "-o", "reproducer", "-lOpenCL"}, {.directory = folder()});
  ASSERT_EQ(built.status, 0) << built;
  ExpectPasses();
}

TEST_F(LongReproducers, AreRefusedPastTheLimit) {
  Lengthen(kMaxExportedCalls);
  const Outcome refused = Export(part());
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("the limit is 100000 calls"));
  EXPECT_FALSE(std::filesystem::exists(folder()));
}

TEST_F(OtherPeoplesReproducers, OneLaunchOfOpenCvFailsWithASubtlyWrongKernel) {
  RecordWith({"--snapshots"}, {"/usr/bin/python3", File("opencv_filters.py")});
  ExtractLastLaunch("RGB2Gray");
  EXPECT_EQ(std::ranges::count(CommandsIn(part()), "NDRangeKernel"), 1);
  ASSERT_NO_FATAL_FAILURE(ExportAndBuild(part()));
  ExpectPasses();
  EditKernel("19235", "19265");  // The weight of green, out of 32768.
  const Outcome wrong = Reproduce();
  EXPECT_EQ(wrong.status, 3) << wrong;
  EXPECT_THAT(wrong.err, HasSubstr("of kernel \"RGB2Gray\""));
}

}  // namespace
}  // namespace cltape::test
