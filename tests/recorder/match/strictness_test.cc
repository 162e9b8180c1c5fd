// What a replay catches, what it says, and what it lets pass.
#include <gmock/gmock.h>

#include <cstring>

#include "cltape/error.h"
#include "cltape/stub_backend.h"
#include "recorder/host.h"

namespace cltape::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

struct Job {
  std::string source = kAdd;
  std::string options = "-DX=1";
  int uploaded = 1;
  int argument = 2;
  size_t size = kCount;
  int launches = 2;
  bool reads = true;
};

Program Changed(const Job& change) {
  return [change](Host& host) {
    const Job job = host.replaying ? change : Job{};
    cl_kernel kernel = host.Kernel(job.source, "add", job.options);
    cl_mem buffer = host.Buffer();
    Ints values(kCount, 1);
    values[7] = job.uploaded;
    host.Write(buffer, values);
    host.api.SetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    host.api.SetKernelArg(kernel, 1, sizeof job.argument, &job.argument);
    for (int i = 0; i < job.launches; ++i) host.Launch(kernel, job.size);
    if (job.reads) host.See(host.Read(buffer));
    host.api.Finish(host.queue);
  };
}

TEST(Strictness, AChangedArgumentShowsBothValuesThePlaceAndTheRule) {
  EXPECT_EQ(
      RecordAndReplay(Changed({.argument = 3}), {.record_command = "cltape record -o t.cltape -- ./job"}).mismatch,
      "mismatch: call 11, clSetKernelArg(kernel#1 \"add\", index 1)\n"
      "  recorded  2  (02 00 00 00)\n"
      "  now       3  (03 00 00 00)\n"
      "  after     9  clEnqueueWriteBuffer(queue#1, buffer#1, blocking, offset 0, 256 bytes)\n"
      "            10  clSetKernelArg(kernel#1 \"add\", index 0, value buffer#1)\n"
      "  next      12  clEnqueueNDRangeKernel(queue#1, kernel#1 \"add\", global_work_size [64])\n"
      "            13  clEnqueueNDRangeKernel(queue#1, kernel#1 \"add\", global_work_size [64])\n"
      "  If the change is intended, record again: cltape record -o t.cltape -- ./job\n"
      "  To leave this argument unchecked: --ignore arg:add:1");
}

TEST(Strictness, EachKindOfChangeIsCaughtAndNamed) {
  EXPECT_THAT(ExpectCaught(Changed({.uploaded = 2})),
              AllOf(StartsWith("mismatch: call 9, clEnqueueWriteBuffer"),
                    HasSubstr("1 of 256 bytes differs, the first at byte 28 of buffer#1"),
                    HasSubstr("now       2  (02 00 00 00)"), HasSubstr("--ignore data:buffer#1:28-28")));
  EXPECT_THAT(ExpectCaught(Changed({.source = std::string(kAdd) + "\nvoid more();"})),
              AllOf(HasSubstr("clCreateProgramWithSource"), HasSubstr("now       line 2: void more();"),
                    HasSubstr("--ignore source")));
  EXPECT_THAT(ExpectCaught(Changed({.options = "-DX=2"})),
              AllOf(HasSubstr("now       options \"-DX=2\""), HasSubstr("--ignore options")));
  EXPECT_THAT(ExpectCaught(Changed({.size = 32})),
              AllOf(StartsWith("mismatch: call 12, "), HasSubstr("recorded  global_work_size [64]"),
                    HasSubstr("now       global_work_size [32]")));
  EXPECT_THAT(ExpectCaught(Changed({.launches = 3})),
              AllOf(StartsWith("mismatch: clEnqueueNDRangeKernel"), HasSubstr("is not in the recording")));
  EXPECT_THAT(ExpectCaught(Changed({.launches = 1})),
              AllOf(StartsWith("mismatch: call 13, clEnqueueNDRangeKernel"), HasSubstr("was left out")));
  EXPECT_THAT(ExpectCaught(Changed({.reads = false})),
              AllOf(StartsWith("mismatch: call 14, clEnqueueReadBuffer"), HasSubstr("was left out")));
}

TEST(Strictness, ARuleAcceptsItsOwnChangeAndNoOtherAndSaysHowMuchItLeftUnchecked) {
  struct Case {
    Job job;
    std::string rule;
    uint64_t unchecked;
  };
  const std::vector<Case> cases = {{{.argument = 3}, "arg:add:1", 4},
                                   {{.uploaded = 2}, "data:buffer#1:28-31", 4},
                                   {{.source = std::string(kAdd) + ';'}, "source", std::strlen(kAdd)},
                                   {{.options = ""}, "options", 5}};
  const ScratchFolder folder;
  Record(folder / "t.cltape", Changed({}));
  for (const Case& change : cases) {
    for (const Case& rule : cases) {
      const Replayed replayed = Replay(folder / "t.cltape", Changed(change.job), {.ignore = {rule.rule}});
      EXPECT_EQ(replayed.mismatch.empty(), &change == &rule) << change.rule << " under " << rule.rule;
      EXPECT_TRUE(&change != &rule || replayed.unchecked == rule.unchecked) << rule.rule << ": " << replayed.unchecked;
    }
  }
  for (const auto& [rule, accepts] :
       {std::pair{"data", true}, {"data:buffer#1", true}, {"data:buffer#2", false}, {"data:buffer#1:29-99", false}}) {
    EXPECT_EQ(Replay(folder / "t.cltape", Changed({.uploaded = 2}), {.ignore = {rule}}).mismatch.empty(), accepts)
        << rule;
  }
  EXPECT_EQ(Replay(folder / "t.cltape", Changed({.argument = 2 + 256}), {.ignore = {"arg:add:1:1-3"}}).mismatch, "");
  EXPECT_NE(Replay(folder / "t.cltape", Changed({.argument = 3}), {.ignore = {"arg:add:1:1-3"}}).mismatch, "");
  for (const char* bad :
       {"", "all", "arg:add", "arg:add:x", "arg:add:1:3-1", "data:queue#1", "data:buffer", "source:1"}) {
    EXPECT_THAT([&] { Replayer(folder / "t.cltape", {.ignore = {bad}}); },
                testing::ThrowsMessage<Error>(StartsWith("bad ignore rule")))
        << bad;
  }
}

TEST(Strictness, AfterAMismatchCallsFailAndReleasesSucceed) {
  const Replayed replayed = RecordAndReplay([](Host& host) {
    cl_mem buffer = host.api.CreateBuffer(host.context, 0, kBytes, nullptr, nullptr);
    host.Filled(host.replaying ? 2 : 1);
    host.See(host.api.Finish(host.queue));
    host.See(host.api.ReleaseMemObject(buffer));
  });
  EXPECT_THAT(replayed.seen, testing::ElementsAre(CL_INVALID_OPERATION, CL_SUCCESS));
  EXPECT_THAT(replayed.mismatch, HasSubstr("clCreateBuffer"));
}

TEST(Strictness, AWaitThatComesTooLateForAnotherQueueIsCaught) {
  EXPECT_THAT(ExpectCaught([](Host& host) {
                cl_command_queue other = host.Queue();
                cl_mem buffer = host.Filled(0);
                host.Add(host.Kernel(), buffer, 1);
                if (!host.replaying) host.api.Finish(host.queue);
                host.Read(buffer, other);
                if (host.replaying) host.api.Finish(host.queue);
              }),
              AllOf(HasSubstr("is not ordered after call 12"), HasSubstr("call 13 (clFinish) waited for that")));
}

TEST(Strictness, ObjectsMadeAlikeAreInterchangeableUntilToldApart) {
  const auto program = [](bool consistently) {
    return [=](Host& host) {
      std::array buffers = {host.Buffer(), host.Buffer()};
      if (host.replaying && consistently) std::swap(buffers[0], buffers[1]);
      host.Write(buffers[0], Ints(kCount, 1));
      host.Write(buffers[1], Ints(kCount, 2));
      if (host.replaying && !consistently) std::swap(buffers[0], buffers[1]);
      host.Add(host.Kernel(), buffers[0], 1);
      host.See(host.Read(buffers[0]));
    };
  };
  EXPECT_THAT(ExpectFaithful(program(true)), testing::Each(2));
  EXPECT_THAT(ExpectCaught(program(false)), AllOf(HasSubstr("recorded  buffer#1"), HasSubstr("now       buffer#2")));
}

TEST(Strictness, UploadsThatAreSettledLaterTellBuffersApartToo) {
  for (const bool gated : {false, true}) {
    ExpectCaught([&](Host& host) {
      const std::array buffers = {host.Buffer(), host.Buffer()};
      std::array values = {Ints(kCount, 1), Ints(kCount, 2)};
      cl_event gate = host.UserEvent();
      for (const int i : {0, 1}) {
        if (!gated)
          host.api.EnqueueReadBuffer(host.queue, host.Filled(i), CL_FALSE, 0, kBytes, values[i].data(), 0, nullptr,
                                     nullptr);
        host.api.EnqueueWriteBuffer(host.queue, buffers[i], CL_FALSE, 0, kBytes, values[i].data(), gated ? 1 : 0,
                                    gated ? &gate : nullptr, nullptr);
      }
      host.api.SetUserEventStatus(gate, CL_COMPLETE);
      host.Read(buffers[host.replaying ? 1 : 0]);
    });
  }
}

TEST(Strictness, UploadingAReadsBytesBeforeItsWaitIsCaught) {
  const std::string mismatch = ExpectCaught([](Host& host) {
    Ints values(kCount);
    host.api.EnqueueReadBuffer(host.queue, host.Filled(2), CL_FALSE, 0, kBytes, values.data(), 0, nullptr, nullptr);
    if (!host.replaying) host.api.Finish(host.queue);
    host.Buffer(CL_MEM_COPY_HOST_PTR, values.data());
    if (host.replaying) host.api.Finish(host.queue);
  });
  EXPECT_THAT(mismatch, HasSubstr("comes before the program has waited for call 6"));
}

TEST(Strictness, OneBufferForTwoArgumentsIsNotTwoAlike) {
  ExpectCaught([](Host& host) {
    const std::array buffers = {host.Filled(0), host.Filled(0)};
    cl_kernel kernel = host.Kernel("kernel void k(global int* a, global int* b) { a[0] = 1; b[0] += 1; }", "k");
    host.api.SetKernelArg(kernel, 0, sizeof(cl_mem), buffers.data());
    host.api.SetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[host.replaying ? 0 : 1]);
    host.Launch(kernel, 1);
    host.api.Finish(host.queue);
  });
}

TEST(Strictness, ArgumentValuesInAnotherOrderAreCaughtAtTheLaunch) {
  EXPECT_THAT(ExpectCaught([](Host& host) {
                cl_kernel kernel = host.Kernel();
                cl_mem buffer = host.Filled(0);
                for (const int n : {1, 2}) host.Add(kernel, buffer, host.replaying ? 3 - n : n);
                host.api.Finish(host.queue);
              }),
              AllOf(HasSubstr("recorded  1  (01"), HasSubstr("now       2  (02")));
}

TEST(Strictness, ADroppedDependencyIsCaught) {
  ExpectCaught([](Host& host) {
    const std::array gates = {host.UserEvent(), host.UserEvent()};
    for (const int i : {0, host.replaying ? 0 : 1})
      host.api.EnqueueMarkerWithWaitList(host.queue, 1, &gates[i], host.NewEvent());
    for (cl_event gate : gates) host.api.SetUserEventStatus(gate, CL_COMPLETE);
    host.api.Finish(host.queue);
  });
}

TEST(Strictness, QueriesMayComeInAnyOrderNumberAndFormButNotAskWhatTheTraceLacks) {
  ExpectFaithful([](Host& host) {
    std::array<char, 512> name{};
    size_t size = 0;
    cl_uint units = 0;
    for (int i = 0; i < (host.replaying ? 3 : 0); ++i)
      host.api.GetDeviceInfo(host.device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, nullptr);
    if (host.replaying) host.api.GetDeviceInfo(host.device, CL_DEVICE_NAME, 0, nullptr, &size);
    host.api.GetDeviceInfo(host.device, CL_DEVICE_NAME, host.replaying ? size : name.size(), name.data(), nullptr);
    host.api.Finish(host.queue);
    if (!host.replaying)
      host.api.GetDeviceInfo(host.device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, nullptr);
    host.SeeBytes(name.data(), name.size());
    host.See(units);
  });
  EXPECT_THAT(ExpectCaught([](Host& host) {
                cl_ulong size = 0;
                cl_kernel kernel = host.Kernel();
                if (host.replaying)
                  host.api.GetKernelWorkGroupInfo(kernel, host.device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof size, &size,
                                                  nullptr);
              }),
              HasSubstr("CL_KERNEL_LOCAL_MEM_SIZE) is not in the recording"));
}

TEST(Strictness, AnAnswerNamesTheObjectsOwnRelative) {
  ExpectFaithful([](Host& host) {
    std::array programs = {host.Source(kAdd), host.Source(kAdd)};
    for (cl_program program : programs) host.api.BuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr);
    cl_program used = programs[host.replaying ? 1 : 0];
    cl_kernel kernel = host.api.CreateKernel(used, "add", nullptr);
    cl_program answer = nullptr;
    host.api.GetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &answer, nullptr);
    EXPECT_EQ(answer, used);
    host.api.ReleaseKernel(kernel);
  });
}

TEST(Strictness, ReleasesMayComeInAnyOrderButNotBeforeAUseOrTwice) {
  const auto replay = [](const std::function<void(Host&, cl_mem, cl_mem)>& end) {
    const ScratchFolder folder;
    const auto run = [&](Host& host) {
      const std::array buffers = {host.api.CreateBuffer(host.context, 0, 4, nullptr, nullptr),
                                  host.api.CreateBuffer(host.context, 0, kBytes, nullptr, nullptr)};
      if (host.replaying) return end(host, buffers[0], buffers[1]);
      host.Write(buffers[1], {1});
      for (cl_mem buffer : buffers) host.api.ReleaseMemObject(buffer);
    };
    return RecordAndReplay(run).mismatch;
  };
  EXPECT_EQ(replay([](Host& host, cl_mem a, cl_mem b) {
              host.api.ReleaseMemObject(a), host.Write(b, {1}), host.api.ReleaseMemObject(b);
            }),
            "");
  EXPECT_THAT(replay([](Host& host, cl_mem, cl_mem b) { host.api.ReleaseMemObject(b), host.Write(b, {1}); }),
              HasSubstr("buffer#2 (released)"));
  EXPECT_THAT(replay([](Host& host, cl_mem a, cl_mem b) {
                host.Write(b, {1}), host.api.ReleaseMemObject(a), host.api.ReleaseMemObject(a);
              }),
              HasSubstr("clReleaseMemObject(buffer#1 (released))"));
}

TEST(Strictness, UploadedBytesThatAreOverwrittenUnreadMayDiffer) {
  const auto program = [](size_t overwritten, bool launches_first) {
    return [=](Host& host) {
      cl_mem buffer = host.Filled(host.replaying ? -1 : 0);
      if (launches_first) host.Add(host.Kernel(), buffer, 1);
      host.Write(buffer, Ints(kCount / 2, 3));
      const int three = 3;
      host.api.EnqueueFillBuffer(host.queue, buffer, &three, sizeof three, kBytes / 2, overwritten - kBytes / 2, 0,
                                 nullptr, nullptr);
      host.See(host.Read(buffer));
    };
  };
  EXPECT_THAT(ExpectFaithful(program(kBytes, false)), testing::Each(3));
  EXPECT_EQ(RecordAndReplay(program(kBytes, false)).mismatch, "");
  EXPECT_THAT(ExpectCaught(program(kBytes - 4, false)), HasSubstr("data:buffer#1:252-255"));
  ExpectCaught(program(kBytes, true));
}

TEST(Strictness, AnArgumentThatNoLaunchUsesMayDiffer) {
  const auto program = [](Host& host) {
    cl_kernel kernel = host.Kernel();
    cl_mem buffer = host.Filled(1);
    const int unset = host.replaying ? -1 : 0;
    host.api.SetKernelArg(kernel, 1, sizeof unset, &unset);
    host.Add(kernel, buffer, 2);
    host.api.SetKernelArg(kernel, 1, sizeof unset, &unset);
    host.See(host.Read(buffer));
  };
  EXPECT_THAT(ExpectFaithful(program), testing::Each(3));
  EXPECT_EQ(RecordAndReplay(program).mismatch, "");
  EXPECT_THAT(ExpectCaught([](Host& host) {
                cl_kernel kernel = host.Kernel();
                const int unused = 9;
                host.Add(kernel, host.Filled(1), host.replaying ? 5 : 4);
                host.api.SetKernelArg(kernel, 1, sizeof unused, &unused);
                host.api.Finish(host.queue);
              }),
              HasSubstr("now       5"));
}

TEST(Strictness, AFakeIsRecordedAndReplayedLikeADriver) {
  const ScratchFolder folder;
  StubBackend stub;
  stub.SetReadValues<int>({4});
  Recorder recorder(stub, folder / "t.cltape");
  {
    Host host(recorder);
    Changed({})(host);
  }
  recorder.Close();
  const Replayed replayed = Replay(folder / "t.cltape", Changed({}));
  EXPECT_EQ(replayed.mismatch, "");
  EXPECT_THAT(replayed.seen, testing::Each(4));
  Replayer unused(folder / "t.cltape");
  EXPECT_THROW(unused.Verify(), MismatchError);
}

}  // namespace
}  // namespace cltape::test
