// cltape dump and cltape check, on traces that are written here.
#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <thread>

#include "cli/fixture.h"
#include "trace/sample_trace.h"

namespace cltape::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TracedCall CreateKernel(uint64_t number, const std::string& name) {
  TracedCall call = Finish(number);
  call.function = Function::kCreateKernel;
  call.arguments = {Value::Object({ObjectKind::kProgram, 1}), Value::Bytes(name), Value()};
  call.result = Value::Object({ObjectKind::kKernel, 1});
  return call;
}

class Dump : public testing::Test {
 protected:
  void Write(const std::function<void(TraceWriter&)>& calls, const Ending& ending = {}) const {
    TraceWriter writer(path_, kRun, {.program = "saxpy"}, SampleProcess());
    calls(writer);
    writer.Close();
    FinishTrace(path_, ending);
  }

  void WriteKilled() const {
    Write(
        [](TraceWriter& writer) {
          WriteCall(writer, Finish(1));
          writer.WriteEntry(Finish(2));
        },
        {.signal = 9});
  }

  void WriteUploads() const {
    Write([](TraceWriter& writer) {
      for (uint64_t i = 1; i <= 3; ++i) WriteCall(writer, Upload(i, Store(writer, Noise(4096, i))));
    });
  }

  ScratchFolder folder_;
  const std::string path_ = folder_ / "t.cltape";
};
using Check = Dump;

TEST_F(Dump, PrintsAHeaderAndALineForEachCall) {
  const std::string bytes = Noise(4096);
  Write([&](TraceWriter& writer) {
    writer.Write(SampleDevice());
    WriteCall(writer, CreateKernel(1, "saxpy"));
    WriteCall(writer, SetKernelArg(2, {"\0\0\0\x40", 4}));
    WriteCall(writer, Upload(3, Store(writer, bytes)));
    WriteCall(writer, Upload(4, DataOf("\1\2")));
    writer.Write(Exit{});
  });
  const Outcome outcome = RunCltape({"dump", path_});
  EXPECT_THAT(outcome, PassesQuietly());
  EXPECT_THAT(
      outcome.out,
      AllOf(testing::StartsWith("program  saxpy\ndevice   Mali-G610 (ARM Platform, driver 3.0)\n"),
            HasSubstr("\n     2  clSetKernelArg(kernel#1 \"saxpy\", index 0, value 1073741824 as int or 2.0f as float) "
                      "= CL_SUCCESS\n"),
            HasSubstr("[upload buffer#300: 4 KiB, hash " + ToString(Hash(bytes)).substr(0, 8) + "]\n"),
            HasSubstr("[upload buffer#300: 2 bytes, 01 02]\n"), HasSubstr(" exit(0)\n"), Not(HasSubstr("thread"))));
}

TEST_F(Dump, ShowsEveryKindOfRecord) {
  WriteSampleTrace(path_);
  const Outcome outcome = RunCltape({"dump", path_});
  EXPECT_THAT(outcome, PassesQuietly());
  for (const char* text :
       {"checkpoint after 200 calls", "[download: pending]", "data of call 5 [upload",
        "callback of call 5 begins, inside call 6, status -5: \"no memory\"", "callback of call 5 ends", "ran 15 ns",
        "warning (call 5): a kernel prints", "exit(-1), inside call 6", "unchecked: 7 bytes of the upload of call 5",
        "ended with status 3"}) {
    EXPECT_THAT(outcome.out, HasSubstr(text));
  }
}

TEST_F(Dump, NamesThreadsOnlyInAProcessThatHasSeveral) {
  Write([](TraceWriter& writer) { WriteCall(writer, Finish(1)); });
  Write([](TraceWriter& writer) {
    WriteCall(writer, Finish(1));
    std::thread([&] { WriteCall(writer, Finish(2)); }).join();
  });
  EXPECT_THAT(RunCltape({"dump", path_}).out, HasSubstr("process 1: saxpy, pid 4242\n"
                                                        "     1  clFinish(queue#1) = CL_SUCCESS\n\n"
                                                        "process 2: saxpy, pid 4242\n"
                                                        "     1  thread 1  clFinish(queue#1) = CL_SUCCESS\n"
                                                        "     2  thread 2  clFinish(queue#1) = CL_SUCCESS\n"));
}

TEST_F(Dump, MarksTheCallThatWasRunning) {
  WriteKilled();
  const Outcome outcome = RunCltape({"dump", path_});
  EXPECT_THAT(outcome.out, HasSubstr("     2  clFinish(queue#1)  <- was running"));
  EXPECT_THAT(outcome,
              Ends(3, "cltape: " + path_ + " is cut short: killed by signal 9 (Killed), during call 2 (clFinish)\n"));
}

TEST_F(Dump, PrintsTheIntactPartOfATraceThatLostItsEnd) {
  WriteUploads();
  std::filesystem::resize_file(path_, 10000);
  const Outcome outcome = RunCltape({"dump", path_});
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("  2  clEnqueueWriteBuffer"), Not(HasSubstr("  3  cl"))));
  EXPECT_THAT(outcome, Ends(3, testing::MatchesRegex("cltape: [^\n]* is cut short: the file has 10000 of [^\n]*\n")));

  const json document = json::parse(RunCltape({"dump", path_, "--json"}).out);
  EXPECT_EQ(document["processes"][0]["records"].size(), 2);
  EXPECT_EQ(document["integrity"]["state"], "truncated");
}

TEST_F(Dump, JsonHasTheArgumentsByName) {
  WriteSampleTrace(path_);
  const Outcome outcome = RunCltape({"dump", "--json", path_});
  EXPECT_THAT(outcome, PassesQuietly());
  const json document = json::parse(outcome.out);
  EXPECT_EQ(document["trace"]["devices"][0]["name"], "Mali-G610");
  const json& records = document["processes"][0]["records"];
  ASSERT_EQ(records.size(), SampleRecords().size());
  EXPECT_EQ(records[1]["function"], "clSetKernelArg");
  EXPECT_EQ(records[1]["arguments"], json::parse(R"({"kernel": "kernel#1", "arg_index": 0, "arg_size": 4,
                                                     "arg_value": {"hex": "61626364", "text": "abcd"}})"));
  EXPECT_EQ(records[2]["status"], "CL_INVALID_VALUE");
  EXPECT_EQ(records[2]["transfers"][1]["data"]["chunks"][0], ToString(Hash(SampleChunk())));
}

TEST_F(Dump, BytesThatAreNotTextBreakNeitherForm) {
  const std::string odd = "a\xff\n\x1b[2J\xe2\x82";
  TraceWriter writer(path_, kRun, {.program = odd}, {.program = odd});
  writer.Write(DeviceInfo{odd, odd, odd});
  WriteCall(writer, CreateKernel(1, odd));
  writer.Write(Note{.text = odd});
  writer.Write(Exit{});
  EXPECT_THAT(RunCltape({"dump", path_}).out,
              AllOf(HasSubstr("a\\xff\\n"), Not(HasSubstr("\x1b")), Not(HasSubstr("\xff"))));
  const json document = json::parse(RunCltape({"dump", "--json", path_}).out);
  EXPECT_EQ(document["processes"][0]["records"][0]["arguments"]["kernel_name"]["hex"], "61ff0a1b5b324ae282");
}

TEST_F(Check, CountsWhatACompleteTraceHolds) {
  WriteUploads();
  const Outcome outcome = RunCltape({"check", path_});
  EXPECT_THAT(outcome, PassesQuietly());
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("is complete\n"), HasSubstr("3 in 1 thread of 1 process\n"),
                                 HasSubstr("12 KiB in 3 chunks")));
}

TEST_F(Check, NamesTheCallThatWasRunning) {
  WriteKilled();
  const Outcome outcome = RunCltape({"check", "--json", path_});
  EXPECT_EQ(outcome.status, 3);
  const json report = json::parse(outcome.out);
  EXPECT_EQ(report["state"], "interrupted");
  EXPECT_EQ(report["unfinished_calls"], 1);
  EXPECT_THAT(report["reason"].get<std::string>(), HasSubstr("call 2 (clFinish)"));
}

TEST_F(Check, FindsTheBlockWithAChangedByte) {
  WriteUploads();
  std::string bytes = ReadFile(path_);
  const size_t payload = bytes.find(Noise(4096, 2));
  ++bytes.at(payload + 100);
  WriteFile(path_, bytes);
  const std::string place = "is damaged at byte " + std::to_string(payload - 40);
  const Outcome outcome = RunCltape({"check", path_});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr(place));
  EXPECT_THAT(RunCltape({"dump", path_}), Ends(3, HasSubstr(place)));
}

TEST_F(Check, AndDumpRefuseWhatIsNoTrace) {
  WriteFile(folder_ / "empty", "");
  WriteFile(folder_ / "foreign", "#!/bin/sh\n");
  for (const char* subcommand : {"check", "dump"}) {
    EXPECT_THAT(RunCltape({subcommand, "--json", path_}), FailsInOneLine("No such file"));
    EXPECT_THAT(RunCltape({subcommand, folder_ / "empty"}), FailsInOneLine("is empty"));
    EXPECT_THAT(RunCltape({subcommand, folder_ / "foreign"}), FailsInOneLine("is not a cltape trace"));
  }
}

}  // namespace
}  // namespace cltape::test
