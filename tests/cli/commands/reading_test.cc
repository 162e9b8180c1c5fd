// cltape stats, and the filters and the stable form of cltape dump.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "cli/text_fixture.h"

namespace cltape::test {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Reading : public TextFixture {
 protected:
  void SetUp() override {
    Given(R"(
      10 clCreateBuffer(context=context#1, flags=0, size=100) = 0 -> result=buffer#2
      11 clCreateSubBuffer(buffer=buffer#2, flags=0, buffer_create_type=0x1220, buffer_create_info=[0, 50]) = 0 -> result=buffer#3
      12 clSetKernelArg(kernel=kernel#1, arg_index=0, arg_value=buffer#3) = 0
      13 clEnqueueTask(command_queue=queue#1, kernel=kernel#1) = 0
      time entry=100 result=110
      thread 2
      14 clEnqueueTask(command_queue=queue#1, kernel=kernel#1) = 0
      time entry=200 result=230
      15 clEnqueueTask(command_queue=queue#1, kernel=kernel#1) = CL_OUT_OF_RESOURCES
      device_times call=13 started=1000 ended=3000
      device_times call=14 started=3000 ended=8000
      16 clEnqueueCopyBuffer(command_queue=queue#1, src_buffer=buffer#2, dst_buffer=buffer#1, src_offset=0, dst_offset=0, size=6) = 0
      17 clEnqueueFillBuffer(command_queue=queue#1, buffer=buffer#1, pattern="x", offset=0, size=5) = 0
      18 clEnqueueWriteBuffer(command_queue=queue#1, buffer=buffer#1, blocking=1, offset=0, size=4) = 0
      upload
      int 1
      19 clEnqueueReadBuffer(command_queue=queue#1, buffer=buffer#1, blocking=1, offset=0, size=3) = 0
      download
      uchar 1 0 0
      20 clReleaseMemObject(memobj=buffer#2) = 0
      21 clCreateBuffer(context=context#1, flags=0, size=20) = 0 -> result=buffer#4
      22 clReleaseMemObject(memobj=buffer#3) = 0
      23 clCreateBuffer(context=context#1, flags=0, size=90) = 0 -> result=buffer#5)");
  }

  std::vector<int> Calls(const Words& filters) const {
    std::vector<int> calls;
    const json document = json::parse(Cltape(Words{"dump", "--json", kTrace} + filters).out);
    for (const json& record : document["processes"][0]["records"]) {
      if (record["type"] == "call") calls.push_back(record["call"]);
    }
    return calls;
  }
};

TEST_F(Reading, StatsSumsTimesBytesAndThePeak) {
  const json report = json::parse(Cltape({"stats", "--json", kTrace}).out);
  EXPECT_EQ(report["kernels"], json::parse(R"([{"name": "k", "count": 3, "failed": 1,
      "host_ns": {"count": 2, "total": 40, "min": 10, "max": 30},
      "device_ns": {"count": 2, "total": 7000, "min": 2000, "max": 5000}}])"));
  EXPECT_EQ(report["functions"][0]["name"], "clEnqueueTask");
  EXPECT_EQ(report["bytes"], json::parse(R"({"to_device": 4, "to_host": 3, "copied": 6, "filled": 5})"));
  EXPECT_EQ(report["peak_memory"], json::parse(R"({"bytes": 128, "process": 1, "call": 21})"));
  EXPECT_THAT(Cltape({"stats", kTrace}).out, AllOf(HasSubstr("40 ns      7.0 us     3.5 us     5.0 us  k\n"),
                                                   HasSubstr("peak memory    128 bytes, at call 21\n")));
}

TEST_F(Reading, DumpKeepsTheCallsThatMeetEveryFilter) {
  EXPECT_THAT(Calls({"--calls", "-2", "--calls", "13", "--calls", "22-"}), ElementsAre(1, 2, 13, 22, 23));
  EXPECT_THAT(Calls({"--function", "clEnqueue[RW]*"}), ElementsAre(18, 19));
  EXPECT_THAT(Calls({"--kernel", "k"}), ElementsAre(4, 12, 13, 14, 15));
  EXPECT_THAT(Calls({"--object", "buffer#2"}), ElementsAre(10, 11, 12, 13, 14, 15, 16, 20, 22));
  EXPECT_THAT(Calls({"--kernel", "k", "--thread", "2"}), ElementsAre(14, 15));
  EXPECT_THAT(Cltape({"dump", kTrace, "--calls", "13"}).out,
              ::testing::EndsWith("\n    13  thread 1  clEnqueueTask(queue#1, kernel#1 \"k\") = CL_SUCCESS\n"
                                  "          arg 0  buffer#3 (50 bytes)\n"
                                  "        thread 2  call 13 waited 1000 ns and ran 2000 ns on the device\n"));
  EXPECT_THAT(Cltape({"dump", kTrace, "--kernel", "j"}), Ends(0, HasSubstr("no call meets")));
  EXPECT_THAT(Cltape({"dump", kTrace, "--calls", "9-3"}), FailsInOneLine("is not a call or a range"));
  EXPECT_THAT(Cltape({"dump", kTrace, "--function", "Finish"}), FailsInOneLine("matches no function"));
  EXPECT_THAT(Cltape({"dump", kTrace, "--process", "2"}), FailsInOneLine("has 1 process"));
}

TEST_F(Reading, AStableDumpChangesOnlyWithTheProgram) {
  const auto stable = [&](const Words& steps) {
    EXPECT_EQ(Record(Client(steps), {"--timing"}).status, 0);
    return Cltape({"dump", "--stable", kTrace}).out;
  };
  const std::string options = "build=-D" + std::string(300, 'A');
  const std::string first = stable({"launch=1", "order", options});
  EXPECT_THAT(first, HasSubstr("\"kernel void tick(uint n) {}\"\n"));
  EXPECT_EQ(stable({"launch=1", "order", options}), first);
  EXPECT_EQ(stable({"launch=1", "order", options + " -I /a/temporary/folder"}), first);
  EXPECT_NE(stable({"launch=2", "order", options}), first);
  EXPECT_NE(stable({"launch=1", "order", options + "B"}), first);
}

TEST_F(Reading, AStableDumpIgnoresWhichThreadCameFirst) {
  const auto stable = [&](const std::string& first_size, const std::string& second_size) {
    const std::string create = "clCreateBuffer(context=context#1, flags=0, size=";
    Given("thread 2\n" + create + first_size + ") = 0 -> result=buffer#2\nthread 3\n" + create + second_size +
          ") = 0 -> result=buffer#3");
    return Cltape({"dump", "--stable", kTrace}).out;
  };
  EXPECT_EQ(stable("1", "2"), stable("2", "1"));
  EXPECT_NE(stable("1", "2"), stable("1", "3"));
}

}  // namespace
}  // namespace cltape::test
