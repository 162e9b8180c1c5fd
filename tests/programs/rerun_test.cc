// Whole programs, recorded and then rerun without them.
#include <gmock/gmock.h>

#include <filesystem>

#include "cltape/trace_reader.h"
#include "programs/rerun_fixture.h"

namespace cltape::test {
namespace {

using Reruns = Rerunning<Programs>;
using OtherPeoplesReruns = Rerunning<OtherPeoples>;

TEST_F(Reruns, TheTrickyCasesAgreeOnTheDriverAndOnTheSimulator) {
  Take({"sh", "-c", R"(for name in $("$0"); do "$0" $name || exit; done)", Built("tricky")}, true);
  ExpectRerun({"--no-snapshots"}, 0, {"no difference", "in 14 results"});
  ExpectRerun({"--isolate"}, 0, {"no difference"});
  ExpectRerun({"--sim"}, 0, {"no difference"});
}

TEST_F(Reruns, ATraceOfFormat1Agrees) {
  std::filesystem::copy(File("format_1.cltape"), trace());
  ExpectRerun({"--finish-each"}, 0, {"no difference"});
}

TEST_F(Reruns, WaitsThatAnotherThreadEndedDoNotBlock) {
  Take({Built("portable"), "blocked_until_another_thread_acts"});
  for (const Words& options : {Words{}, {"--finish-each"}, {"--sim"}}) {
    ExpectRerun(options, 0, {"no difference", "48 KiB in 3 results"});
  }
}

TEST_F(Reruns, BytesThatAnotherReadOverwroteAreCountedAndNotCompared) {
  Take({Built("portable"), "overlapping_reads"});
  ExpectRerun({}, 0, {"no difference", "16 KiB in 2 results", "16 KiB of reads that another read overwrote"});
}

TEST_F(Reruns, BytesThatAnotherReadOverwroteAreNotTakenForAnUpload) {
  Take({Built("portable"), "staging_area_used_twice"});
  ExpectRerun({}, 3, {"can't be made again", "another read overwrote those bytes"});
  const Outcome exported =
      RunCltape({"export", trace(), "--to", "bytes", "--object", "buffer#3", "--call", "13", "-o", "-"});
  EXPECT_NE(exported.status, 0);
  EXPECT_THAT(exported.err, testing::HasSubstr("another read overwrote"));
}

TEST_F(Reruns, CallsThatFailedAreLeftOutAndCounted) {
  Take({Built("portable"), "calls_that_fail"});
  ExpectRerun({}, 0, {"no difference", "not checked: 2 calls that failed in the recording"});
}

TEST_F(Reruns, RoundingIsToleratedOnRequestAndIsolationFindsTheFaultBehindIt) {
  Take({Built("portable"), "float_pipeline"}, true);
  const std::string rounding = "--add-option=-DFACTOR=2.0000002f";
  ExpectRerun({rounding}, 3,
              {"first launch that differs: call 10, kernel \"scale\", argument 0 \"a\" (buffer#1)\n"
               "  differ    4096 of 4096 float elements, first at element 0\n"
               "  recorded  2\n  now       2.0000002\n"});
  ExpectRerun({rounding, "--ulp", "4"}, 0, {"no difference", "within the tolerance"});
  ExpectRerun({rounding, "--tolerance", "1e-6"}, 0, {"no difference"});
  ExpectRerun({rounding, "--tolerance", "1e-9"}, 3, {"kernel \"scale\""});
  ExpectRerun({rounding, "--ulp", "4", "--type", "real=int"}, 3, {"int elements"});
  ExpectRerun({rounding, "--add-option=-DSTEP=2", "--isolate"}, 3,
              {"kernel\n0.000122   1 of 1             13          \"shift\"\n", "\"scale\"\n0          0 of 1 ",
               "worst launch: call 13, kernel \"shift\"", "1 of 4096 float elements, first at element 100"});
}

TEST_F(Reruns, TheFirstNanIsNamedEvenWithoutSnapshots) {
  Take({Built("portable"), "float_pipeline"});
  ExpectRerun({"--nan"}, 0, {"no difference"});
  ExpectRerun({"--nan", "--add-option=-DBELOW=6", "--tolerance", "100"}, 3,
              {"first NaN or infinity: call 16, kernel \"root\"", "made      2 of 4096 float elements"});
  ExpectRerun({"--nan", "--add-option=-DSTEP=INFINITY"}, 3, {"infinity: call 13, kernel \"shift\"", "now       inf"});
  ExpectRerun({"--isolate"}, 2, {"record with --snapshots"});
}

TEST_F(Reruns, BytesThatWereNeverWrittenAreCountedAndNotCompared) {
  Take({Built("portable"), "half_written"});
  ExpectRerun({}, 0, {"no difference", "not checked: 8 KiB that nothing wrote"});
  ExpectRerun({"--compare-unwritten"}, 3, {"2048 of 4096 int elements, first at element 1"});
  ExpectRerun({"--remove-option=-DEVEN"}, 3, {"no kernel wrote any result"});
}

TEST_F(Reruns, SnapshotsShowAKernelThatNoLongerWrites) {
  Take({Built("portable"), "half_written"}, true);
  ExpectRerun({}, 0, {"no difference"});
  ExpectRerun({"--remove-option=-DEVEN"}, 3, {"first launch that differs", "recorded  7\n  now       never written"});
  ExpectRerun({"--remove-option=-DEVEN", "--type", "k:0=float", "--tolerance", "1e-5"}, 3, {"never written"});
}

TEST_F(Reruns, ImagesCarryOverToOtherPitchesAndDifferByPixel) {
  Take({Built("portable"), "mapped_image"});
  ExpectRerun({"--sim", "--device", "nvidia-h200"}, 0, {"no difference", "260 bytes in 1 result"});
  ExpectRerun({"--sim", "--add-option=-DMORE=1"}, 3,
              {"1 of 260 uchar elements, first at pixel (9, 3), channel 2\n  recorded  4\n  now       5\n"});
}

TEST_F(Reruns, ABinaryCarriesOverWithItsSourceAlsoFromAnEarlierRun) {
  Take({Built("portable"), "cached_binary"});
  ExpectRerun({"--sim"}, 0, {"no difference"});
  Take({Built("portable"), "cached_binary"});
  ExpectRerun({}, 0, {"no difference"});
  ExpectRerun({"--sim"}, 0, {"no difference"});
  const std::string source = Saved("kernel void k(global int* a) { a[get_global_id(0)] += 4; }");
  ExpectRerun({"--sim", "--source", "program#1=" + source}, 0, {"no difference"});
}

TEST_F(Reruns, ASwapReachesTheInputOfALinkAndABadOneShowsItsLog) {
  Take({Built("portable"), "linked_programs"});
  ExpectRerun({}, 0, {"no difference"});
  ExpectRerun(
      {"--source", "k=" + Saved("int more(int); kernel void k(global int* a) { a[get_global_id(0)] = more(2); }")}, 3,
      {"recorded  3\n  now       4\n"});
  ExpectRerun({"--source", "k=" + Saved("kernel void k(global int* a) { a[0] = missing_name; }")}, 3,
              {"stopped: call", "missing_name"});
}

TEST_F(Reruns, TheSimulatorReportsHazardsAndLimitsByTheTracesCalls) {
  Take({Built("hazards"), "launch_while_mapped"});
  ExpectRerun({"--sim"}, 3, {"cltape: hazard: still-mapped: call 12 (clEnqueueNDRangeKernel)"});
  Take({Built("hazards"), "work_group_too_large"});
  ExpectRerun({"--sim", "--device", "mali-g610"}, 3, {"stopped: call 11", "can't carry over", "at most 1024 items"});
}

TEST_F(Reruns, TheOutputIsATraceOfTheChangedRun) {
  Take({Built("portable"), "float_pipeline"}, true);
  const std::string output = trace() + ".new";
  ExpectRerun({"--add-option=-DBELOW=6", "-o", output}, 3, {"kernel \"root\""});
  EXPECT_EQ(RerunOf(output).status, 0);
  EXPECT_THAT(RerunOf(output, {"--nan", "--remove-option=-DBELOW"}).out,
              testing::ContainsRegex("infinity in the recording: call [0-9]+, kernel \"root\""));
  const std::string before = ReadFile(output);
  ExpectRerun({"--remove-option=-O9", "-o", output}, 2, {"no build in the trace has \"-O9\""});
  EXPECT_TRUE(ReadFile(output) == before);
}

TEST_F(Reruns, WrongUsageNamesItsCause) {
  Take({Built("portable"), "calls_that_fail"});
  ExpectRerun({"--source", "other=" + Saved("x")}, 2, {"no kernel or program \"other\""});
  ExpectRerun({"--source", "k=" + trace() + ".missing"}, 2, {"cannot read"});
  ExpectRerun({"--tolerance", "nan"}, 2, {"--tolerance"});
  ExpectRerun({"--type", "k:0=real"}, 2, {"not a type"});
  ExpectRerun({"--device", "mali-g610"}, 2, {"needs --sim"});
  ExpectRerun({"-o", trace()}, 2, {"-o names the trace"});
  const std::string edited = Saved("kernel void k() {}");
  ExpectRerun({"--source", "k=" + edited, "-o", edited}, 2, {"-o names a file of --source"});
  ExpectRerun({"--device", "1"}, 0, {"no difference"});
}

TEST_F(OtherPeoplesReruns, Clinfo) {
  if (!std::string_view(CLTAPE_SANITIZERS).empty()) GTEST_SKIP() << "clinfo 3.0.23 overruns a buffer of its own";
  Take({"clinfo", "--raw"});
  ExpectRerun({}, 2, {"nothing to compare"});
}

TEST_F(OtherPeoplesReruns, Clpeak) {
  Take({"clpeak", "--kernel-latency"});
  ExpectRerun({}, 2, {"nothing to compare", "with 20002 launches"});
}

TEST_F(OtherPeoplesReruns, Clblast) {
  Take({"clblast_test_xaxpy"});
  ExpectRerun({}, 0, {"no difference"});
}

TEST_F(OtherPeoplesReruns, Ffmpeg) {
  Take(FfmpegFilters());
  ExpectRerun({}, 0, {"no difference"});
}

TEST_F(OtherPeoplesReruns, PyOpenCl) {
  for (const char* job : {"array", "reduce", "svm", "events"}) {
    SCOPED_TRACE(job);
    Take({"/usr/bin/python3", File("pyopencl_jobs.py"), job});
    ExpectRerun({}, 0, {"no difference"});
  }
}

TEST_F(OtherPeoplesReruns, OpenCvAgreesAndASubtlyWrongKernelIsNamed) {
  Take({"/usr/bin/python3", File("opencv_filters.py")}, true);
  ExpectRerun({"--no-snapshots"}, 0, {"no difference"});
  ExpectRerun({}, 0, {"no difference"});

  const std::string comparison = "sdata > (thresh)";
  const TraceReader reader(trace());
  RecordStream records = reader.Records(0);
  std::string source;
  uint64_t launch = 0;
  while (const std::optional<cltape::Record> record = records.Next()) {
    const auto* call = std::get_if<TracedCall>(&record->body);
    if (call == nullptr || launch != 0) continue;
    if (call->function == Function::kEnqueueNDRangeKernel && !source.empty()) launch = call->number;
    if (call->function != Function::kCreateProgramWithSource) continue;
    const std::string text = reader.Read(call->transfers.at(0).data);
    if (text.find(comparison) != std::string::npos) source = text;
  }
  ASSERT_NE(launch, 0U);
  source.replace(source.find(comparison), comparison.size(), "sdata >= (thresh)");
  const std::string swap = "threshold=" + Saved(source);
  const std::string named = "call " + std::to_string(launch) + ", kernel \"threshold\", argument 3 \"dstptr\"";
  ExpectRerun({"--source", swap}, 3, {"first launch that differs: " + named, "recorded  0\n  now       255\n"});
  ExpectRerun({"--source", swap, "--isolate"}, 3, {"worst launch: " + named, "results differs"});
}

}  // namespace
}  // namespace cltape::test
