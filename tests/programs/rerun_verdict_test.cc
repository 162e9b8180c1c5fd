// A rerun or a reproducer passes only if it has checked the results, and fails a kernel that leaves one unwritten.
#include <gmock/gmock.h>

#include <filesystem>

#include "cltape/trace_reader.h"
#include "programs/rerun_fixture.h"
#include "trace/write/trace_builder.h"

namespace cltape::test {
namespace {

constexpr const char* kWritesOne =
    "kernel void k(global int* a) { int i = get_global_id(0); if (i == 0) a[i] = VALUE; }";
constexpr const char* kSameInOtherWords =
    "kernel void k(global int* a) { int i = get_global_id(0); if (COUNT > i) a[i] = VALUE; }";

class RerunVerdicts : public Rerunning<Programs> {
 protected:
  void TakeCase(const std::string& name, bool snapshots = false) const { Take({Built("outputs"), name}, snapshots); }
  std::string Swap(const std::string& source) const { return "--source=k=" + Saved(source); }

  // Makes the trace one from another version of the driver, whose read gave `rest` after the list of short_list.
  void MoveToOtherDriver(char rest, bool zeroed_heap) const {
    const std::string original = trace() + ".old";
    std::filesystem::rename(trace(), original);
    const TraceReader recorded(original);
    TraceHeader header = recorded.header();
    header.zeroed_heap = zeroed_heap;
    TraceBuilder out(trace(), header);
    out.BeginProcess(recorded.processes()[0]);
    DeviceInfo device = recorded.devices().at(0);
    device.driver_version = "another";
    out.Add(device);
    RecordStream records = recorded.Records(0);
    while (std::optional<cltape::Record> record = records.Next()) {
      out.CopyData(recorded, *record);
      auto* call = std::get_if<TracedCall>(&record->body);
      if (call != nullptr) call->result_tick = 0;
      if (call != nullptr && call->function == Function::kEnqueueReadBuffer) {
        std::string bytes = recorded.Read(call->transfers.at(0).data);
        std::fill(bytes.begin() + 400, bytes.end(), rest);
        call->transfers[0].data = out.Store(bytes);
      }
      out.Add(*record);
    }
    out.Finish(Ending{});
  }

  void BuildReproducer() const {
    ASSERT_EQ(RunCltape({"export", trace(), "--to", "cpp", "-o", exported()}).status, 0);
    const Outcome built =
        RunProgram({CLTAPE_CXX, "-std=c++17", "-Wall", "-Wextra", "-Werror", "main.cpp", "-o", "run", "-lOpenCL"},
                   {.directory = exported()});
    ASSERT_EQ(built.status, 0) << built;
  }

  void ExpectReproducer(const char* source, int status, const std::string& text, Words options = {}) const {
    if (source != nullptr) WriteFile(exported() + "/kernels/program1_k.cl", source);
    options.insert(options.begin(), exported() + "/run");
    const Outcome outcome = RunProgram(options, {});
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_THAT(outcome.out + outcome.err, testing::HasSubstr(text));
  }

  std::string exported() const { return trace() + ".cpp"; }
};

class SkippedResults : public RerunVerdicts, public testing::WithParamInterface<std::tuple<std::string, bool>> {};

INSTANTIATE_TEST_SUITE_P(All, SkippedResults,
                         testing::Combine(testing::Values("sevens", "zeros", "marks"), testing::Bool()),
                         [](const auto& info) {
                           return std::get<0>(info.param) + (std::get<1>(info.param) ? "_with_snapshots" : "");
                         });

TEST_P(SkippedResults, AreADifferenceWhateverTheRecordedKernelWrote) {
  const auto& [name, snapshots] = GetParam();
  TakeCase(name, snapshots);
  ExpectRerun({Swap(kSameInOtherWords)}, 0, {"no difference"});
  ExpectRerun({Swap(kWritesOne)}, 3, {"of 4096 int elements", "now       never written"});
  ExpectRerun({Swap(kWritesOne), "--sim"}, 3, {"of 4096 int elements", "now       never written"});
  if (snapshots) ExpectRerun({Swap(kWritesOne), "--isolate"}, 3, {"worst launch: call 11", "1 of 1 result differs"});
}

TEST_F(RerunVerdicts, AListThatIsPartlyFilledPassesUntilItGetsShorter) {
  for (const bool snapshots : {false, true}) {
    TakeCase("short_list", snapshots);
    ExpectRerun({}, 0, {"no difference"});
    ExpectRerun({"--sim", "--ignore", "undefined-read"}, 0, {"no difference"});
    ExpectRerun({Swap(kSameInOtherWords)}, 0, {"no difference"});
    ExpectRerun({"--remove-option=-DCOUNT", "--add-option=-DCOUNT=99"}, 3,
                {"1 of 4096 int elements, first at element 99"});
  }
}

TEST_F(RerunVerdicts, AnExtractKeepsNewMemoryUnwritten) {
  TakeCase("zeros", true);
  const std::string part = trace() + ".part";
  ASSERT_EQ(RunCltape({"extract", trace(), "--call", "11", "-o", part}).status, 0);
  EXPECT_EQ(RerunOf(part).status, 0);
  EXPECT_THAT(RerunOf(part, {Swap(kWritesOne)}).out, testing::HasSubstr("never written"));
}

TEST_F(RerunVerdicts, ADriverThatWritesLessThanTheRecordedOneDoesNotPass) {
  TakeCase("short_list");
  MoveToOtherDriver(1, true);
  ExpectRerun({}, 3, {"3996 of 4096 int elements, first at element 100"});
  MoveToOtherDriver(1, false);
  ExpectRerun({}, 2, {"the recorded kernels may have written"});
  ExpectRerun({"--allow-unchecked"}, 0, {"not checked"});
  ASSERT_NO_FATAL_FAILURE(BuildReproducer());
  ExpectReproducer(nullptr, 2, "the recorded kernels may have written");
  MoveToOtherDriver(0, false);
  ExpectRerun({}, 0, {"no difference"});
}

TEST_F(RerunVerdicts, AReproducerFailsAKernelThatSkipsResultsEqualToTheMark) {
  TakeCase("coarse_svm");
  ASSERT_NO_FATAL_FAILURE(BuildReproducer());
  ExpectReproducer(kSameInOtherWords, 0, "PASSED: 1 of 1");
  ExpectReproducer(kWritesOne, 3, "int 1 is never written");
}

TEST_F(RerunVerdicts, AReproducerTellsAShortListFromOneThatGotShorter) {
  TakeCase("short_list");
  ASSERT_NO_FATAL_FAILURE(BuildReproducer());
  ExpectReproducer(nullptr, 0, "PASSED");
  ExpectReproducer(kSameInOtherWords, 0, "PASSED");
  ExpectReproducer(kWritesOne, 3, "99 of 4096 differ");
}

TEST_F(RerunVerdicts, NothingPassesWithoutAResultOfALaunch) {
  TakeCase("never_read");
  ExpectRerun({}, 2, {"nothing to compare", "record with --snapshots"});
  ExpectRerun({"--allow-unchecked"}, 0, {"nothing to compare"});
  ASSERT_NO_FATAL_FAILURE(BuildReproducer());
  ExpectReproducer(nullptr, 2, "no results to compare");
  ExpectReproducer(nullptr, 0, "PASSED", {"--allow-unchecked"});
}

TEST_F(RerunVerdicts, WhatAKernelLeftInAHostPointerIsCompared) {
  TakeCase("host_ptr_without_map");
  ExpectRerun({}, 0, {"no difference", "in 2 results"});
  ExpectRerun({Swap(kWritesOne)}, 3, {"4095 of 4096 int elements", "recorded  7\n  now       1\n"});
}

TEST_F(RerunVerdicts, ASearchForNanThatSkipsMemoryDoesNotPass) {
  TakeCase("sevens");
  const std::string untyped =
      Swap("typedef struct { int v; } S; kernel void k(global S* a) { a[get_global_id(0)].v = 7; }");
  ExpectRerun({untyped, "--nan"}, 2, {"were not searched for NaN"});
  ExpectRerun({untyped, "--nan", "--type", "k:0=int"}, 0, {"no difference"});
}

TEST_F(RerunVerdicts, TheSimulatorReportsAStaleSourceAlsoBehindSnapshots) {
  const Words nvidia = {"--sim", "--device", "nvidia-h200"};
  for (const bool snapshots : {false, true}) {
    TakeCase("relay", snapshots);
    ExpectRerun(nvidia, 3, {"hazard: stale-source", "no difference", "reported 1 hazard"});
  }
  ExpectRerun({"--sim"}, 0, {"no difference"});
  TakeCase("relay_after_wait");
  ExpectRerun(nvidia, 0, {"no difference"});
  TakeCase("relay_in_mapping");
  ExpectRerun(nvidia, 2, {"may send a stale source"});
}

constexpr const char* kDoesNothing = "kernel void k(global int* a) {}";

TEST_F(RerunVerdicts, PrintedTextIsAResult) {
  Take({Built("host_side"), "kernel_prints"});
  ExpectRerun({}, 0, {"no difference", "3 printed lines"});
  ExpectRerun({"--sim"}, 0, {"3 printed lines"});
  ExpectRerun({Swap(kDoesNothing)}, 3, {"3 of 3 recorded lines missing", "recorded  \"kernel has 5\""});
  ExpectRerun({"--no-printed"}, 2, {"nothing to compare"});
}

TEST_F(RerunVerdicts, APrintfThatIsAddedToASilentProgramIsOnlyShown) {
  Take({Built("cached"), "falls_back"});
  ExpectRerun(
      {Swap("kernel void k(global int* a) { if (a[get_global_id(0)]++ && !get_global_id(0)) printf(\"here\\n\"); }")},
      0, {"here\n"});
}

TEST_F(RerunVerdicts, TextIsNotComparedWithATraceFromBeforeItWasRecorded) {
  Take({Built("cached"), "prints"});
  std::string text = RunCltape({"export", trace(), "--to", "text", "-o", "-"}).out;
  const size_t start = text.find("late_data");
  text.erase(start, text.find('\n', text.find("| first 5", start)) + 1 - start);
  ASSERT_EQ(RunCltape({"import", Saved(text), "-o", trace()}).status, 0);
  ExpectRerun({}, 3, {"1 new"});
  text.replace(0, 13, "cltape text 1");
  ASSERT_EQ(RunCltape({"import", Saved(text), "-o", trace()}).status, 0);
  ExpectRerun({}, 0, {"what kernels print was not compared"});
}

TEST_F(RerunVerdicts, AnExtractKeepsTheTextOfItsOwnLaunches) {
  Take({Built("host_side"), "kernel_prints"}, true);
  std::vector<uint64_t> launches;
  const TraceReader recorded(trace());
  for (RecordStream records = recorded.Records(0); const std::optional<cltape::Record> record = records.Next();) {
    const auto* call = std::get_if<TracedCall>(&record->body);
    if (call != nullptr && call->function == Function::kEnqueueNDRangeKernel) launches.push_back(call->number);
  }
  ASSERT_EQ(RunCltape({"extract", trace(), "--call", std::to_string(launches.at(1)), "-o", trace() + "2"}).status, 0);
  const Outcome outcome = RerunOf(trace() + "2");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, testing::HasSubstr(", and 1 printed line\n"));
}

TEST_F(RerunVerdicts, AReproducerDoesNotPassOnTextAlone) {
  Take({Built("cached"), "prints"});
  BuildReproducer();
  ExpectReproducer(nullptr, 2, "only result is the text");
  ExpectReproducer(nullptr, 0, "not compared: the text that the kernels print", {"--allow-unchecked"});
}

TEST_F(RerunVerdicts, AReadThatWasSeenWithoutAWaitIsCompared) {
  Take({Built("host_side"), "never_waits"});
  ExpectRerun({}, 0, {"compared 16 KiB in 1 result"});
  Take({Built("host_side"), "waits_after_use"});
  ExpectRerun({}, 0, {"compared 48 KiB in 3 results"});
}

class HostSideTraces : public RerunVerdicts, public testing::WithParamInterface<Words> {};

TEST_P(HostSideTraces, TheirTextFormReadsBackAndReplays) {
  const Words program = {Built(GetParam()[0]), GetParam()[1]};
  Take(program);
  const auto text = [&] { return RunCltape({"export", trace(), "--to", "text", "-o", "-"}).out; };
  const std::string first = text();
  EXPECT_THAT(first, testing::HasSubstr("\n  " + GetParam()[2]));
  ASSERT_EQ(RunCltape({"import", Saved(first), "-o", trace()}).status, 0);
  EXPECT_EQ(text(), first);
  const Outcome replayed = Replay(program);
  EXPECT_EQ(replayed.status, 0) << replayed;
}

INSTANTIATE_TEST_SUITE_P(Purposes, HostSideTraces,
                         testing::Values(Words{"host_side", "kernel_prints", "printed"},
                                         Words{"host_side", "native_kernel", "native"},
                                         Words{"host_side", "never_waits", "seen"},
                                         Words{"cached", "trusts_its_cache", "origin"}),
                         [](const auto& one) { return one.param[2]; });

}  // namespace
}  // namespace cltape::test
