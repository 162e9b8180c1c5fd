#include "cltape/logger.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <iostream>
#include <set>
#include <sstream>
#include <thread>

#include "cltape/stub_backend.h"

namespace cltape {
namespace {

using Lines = std::vector<std::string>;

class LoggerTest : public testing::Test {
 protected:
  Lines lines;
  StubBackend stub;
  Logger logger{stub, [this](std::string_view line) { lines.emplace_back(line); }};
  cl_context context = logger.CreateContextFromType(nullptr, CL_DEVICE_TYPE_GPU, nullptr, nullptr, nullptr);
};

TEST_F(LoggerTest, PrintsOneLineForEachCallWithNamesAndTheResult) {
  cl_mem buffer = logger.CreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 4096, nullptr, nullptr);
  cl_kernel kernel = logger.CreateKernel(nullptr, "saxpy", nullptr);
  const float a = 2;
  logger.SetKernelArg(kernel, 0, sizeof a, &a);
  logger.SetKernelArg(kernel, 1, sizeof buffer, &buffer);
  logger.GetMemObjectInfo(buffer, 0x7777, 0, nullptr, nullptr);
  EXPECT_EQ(
      lines,
      (Lines{"clCreateContextFromType(CL_DEVICE_TYPE_GPU) = CL_SUCCESS -> context#1",
             "clCreateBuffer(context#1, CL_MEM_READ_ONLY|CL_MEM_HOST_NO_ACCESS, 4 KiB) = CL_SUCCESS -> buffer#1",
             R"(clCreateKernel(null, "saxpy") = CL_SUCCESS -> kernel#1 "saxpy")",
             R"(clSetKernelArg(kernel#1 "saxpy", index 0, value 1073741824 as int or 2.0f as float) = CL_SUCCESS)",
             R"(clSetKernelArg(kernel#1 "saxpy", index 1, value buffer#1) = CL_SUCCESS)",
             "clGetMemObjectInfo(buffer#1, 0x7777) = CL_INVALID_VALUE"}));
}

TEST_F(LoggerTest, ShowsAnArgumentInItsDeclaredType) {
  const char* source = "kernel void k(T n) {}";
  cl_program program = logger.CreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  logger.BuildProgram(program, 0, nullptr, "-DT=uint", nullptr, nullptr);
  const int n = -1;
  logger.SetKernelArg(logger.CreateKernel(program, "k", nullptr), 0, sizeof n, &n);
  EXPECT_EQ(lines.back(), R"(clSetKernelArg(kernel#1 "k", index 0, value 4294967295) = CL_SUCCESS)");
}

TEST_F(LoggerTest, NamesAReleasedEventInItsLateCallback) {
  cl_event event = logger.CreateUserEvent(context, nullptr);
  const EventCallback ask = [](cl_event own, cl_int, void* api) {
    static_cast<Logger*>(api)->GetEventInfo(own, CL_EVENT_COMMAND_TYPE, 0, nullptr, nullptr);
  };
  logger.SetEventCallback(event, CL_COMPLETE, ask, &logger);
  stub.RetainEvent(event);
  logger.ReleaseEvent(event);
  for (int i = 0; i < 1000; ++i) logger.ReleaseEvent(logger.CreateUserEvent(context, nullptr));
  lines.clear();
  stub.SetUserEventStatus(event, CL_OUT_OF_RESOURCES);
  EXPECT_EQ(lines, (Lines{"callback of clSetEventCallback: event#1, CL_OUT_OF_RESOURCES",
                          "clGetEventInfo(event#1, CL_EVENT_COMMAND_TYPE) = CL_SUCCESS"}));
}

TEST_F(LoggerTest, ALinkedProgramHasOneNameInItsCallbackAndAfter) {
  lines.clear();
  const ProgramCallback retain = [](cl_program own, void* api) { static_cast<Logger*>(api)->RetainProgram(own); };
  logger.LinkProgram(context, 0, nullptr, nullptr, 0, nullptr, retain, &logger, nullptr);
  EXPECT_EQ(lines, (Lines{"callback of clLinkProgram: program#1", "clRetainProgram(program#1) = CL_SUCCESS",
                          "clLinkProgram(context#1, callback) = CL_SUCCESS -> program#1"}));
}

TEST_F(LoggerTest, ACallbackMayComeAfterTheLoggerIsGone) {
  cl_event event = stub.CreateUserEvent(context, nullptr);
  bool called = false;
  std::ostringstream out;
  Logger(stub, out).SetEventCallback(
      event, CL_COMPLETE, [](cl_event, cl_int, void* flag) { *static_cast<bool*>(flag) = true; }, &called);
  out.str("");
  stub.SetUserEventStatus(event, CL_COMPLETE);
  EXPECT_TRUE(called);
  EXPECT_EQ(out.str(), "");
}

TEST_F(LoggerTest, ThreadsGetWholeLinesAndDistinctNames) {
  lines.clear();
  const auto work = [&] {
    for (int i = 0; i < 200; ++i) logger.ReleaseMemObject(logger.CreateBuffer(context, 0, 4, nullptr, nullptr));
  };
  { const std::array threads = {std::jthread(work), std::jthread(work), std::jthread(work)}; }
  EXPECT_EQ(std::set(lines.begin(), lines.end()).size(), 1200U);
  EXPECT_EQ(stub.calls(Function::kReleaseMemObject).size(), 600U);
}

TEST(Logger, AChildOfForkCanCallWhileAnotherThreadOfItsParentWas) {
  StubBackend stub({.keep_calls = false});
  std::atomic<int> stage = 0;
  Logger logger(stub, [&](std::string_view /*line*/) {
    if (stage++ == 0) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  });
  // It lasts beyond the fork, or ThreadSanitizer would report it to the child as ended and never joined.
  const std::jthread busy([&](const std::stop_token& stop) {
    logger.Flush(nullptr);
    while (!stop.stop_requested()) std::this_thread::yield();
  });
  while (stage == 0) std::this_thread::yield();
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(logger.Finish(nullptr));
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

struct TenLineFake : ICL12 {
  cl_int Finish(cl_command_queue /*queue*/) override { return CL_OUT_OF_RESOURCES; }
  cl_int Flush(cl_command_queue /*queue*/) override { std::exit(7); }
};

TEST(Logger, WritesToAStreamOverAUsersOwnFake) {
  TenLineFake fake;
  std::ostringstream out;
  EXPECT_EQ(Logger(fake, out).Finish(nullptr), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(out.str(), "clFinish(null) = CL_OUT_OF_RESOURCES\n");
}

TEST(LoggerDeathTest, ShowsTheCallInWhichADriverExits) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  TenLineFake fake;
  Logger logger(fake, std::cerr);
  EXPECT_EXIT(logger.Flush(nullptr), testing::ExitedWithCode(7), "^clFlush\\(null\\) did not return\n$");
}

}  // namespace
}  // namespace cltape
