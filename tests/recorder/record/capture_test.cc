// Snapshots, and traces without data, with a limit, or with a late start.
#include <gmock/gmock.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <map>
#include <random>
#include <thread>

#include "cltape/comparison.h"
#include "cltape/fault_injector.h"
#include "cltape/real_backend.h"
#include "cltape/recorded_devices.h"
#include "cltape/simulator.h"
#include "cltape/stub_backend.h"
#include "cltape/trace_reader.h"
#include "model/state/model.h"
#include "recorder/host.h"
#include "simulator/profiles/clinfo.h"
#include "support/process.h"

namespace cltape::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;
using testing::ThrowsMessage;

constexpr cl_command_queue_properties kOutOfOrder = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

class Capturing : public testing::Test {
 protected:
  void RecordOn(ICL10& backend, const Program& program, const RecordOptions& options) const {
    Recorder recorder(backend, path, options);
    {
      Host host(recorder);
      program(host);
    }
    recorder.Close();
  }

  template <typename Body>
  std::vector<Body> All() const {
    std::vector<Body> bodies;
    const TraceReader trace(path);
    RecordStream records = trace.Records(0);
    while (const auto record = records.Next()) {
      if (const Body* body = std::get_if<Body>(&record->body)) bodies.push_back(*body);
    }
    return bodies;
  }

  // In the order of the launches, with late data in its place.
  std::vector<Transfer> Snapshots() const {
    std::map<std::pair<uint64_t, uint32_t>, Transfer> found;
    for (const TracedCall& call : All<TracedCall>()) {
      for (const Transfer& transfer : call.transfers) {
        if (transfer.purpose == Purpose::kSnapshot) found[{call.number, transfer.slot}] = transfer;
      }
    }
    for (const LateData& late : All<LateData>()) {
      if (late.transfer.purpose == Purpose::kSnapshot) found[{late.call, late.transfer.slot}] = late.transfer;
    }
    std::vector<Transfer> snapshots;
    snapshots.reserve(found.size());
    for (const auto& [key, transfer] : found) snapshots.push_back(transfer);
    return snapshots;
  }

  // The last int of each snapshot, before and after; -1 where there is none.
  std::vector<std::pair<int, int>> Changes() const {
    const TraceReader trace(path);
    const auto last = [&](const Data& data) {
      int value = -1;
      if (data.size != 0) std::memcpy(&value, &trace.Read(data)[data.size - sizeof value], sizeof value);
      return value;
    };
    std::vector<std::pair<int, int>> changes;
    for (const Transfer& one : Snapshots()) changes.emplace_back(last(one.baseline.value_or(Data())), last(one.data));
    return changes;
  }

  // Records with snapshots, which must change nothing that the program sees, in a replay or in a comparison.
  void RecordSnapshots(const Program& program, const RecordOptions& options = {.snapshots = true}) const {
    const std::vector<int64_t> seen = Record(other, program);
    EXPECT_EQ(Record(path, program, options), seen);
    EXPECT_TRUE(CompareTraces(path, other).equal());
    const Replayed replayed = Replay(path, program);
    EXPECT_EQ(replayed.mismatch, "");
    EXPECT_EQ(replayed.seen, seen);
  }

  void ExpectReruns() const {
    const Outcome outcome = RunCltape({"rerun", path});
    EXPECT_EQ(outcome.status, 0) << outcome;
  }

  ScratchFolder folder;
  const std::string path = folder / "t.cltape";
  const std::string other = folder / "other.cltape";
};

void AddAfter(Host& host, cl_kernel kernel, cl_mem buffer, int n, cl_command_queue queue, cl_event gate,
              cl_event* done) {
  host.api.SetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
  host.api.SetKernelArg(kernel, 1, sizeof n, &n);
  host.api.EnqueueNDRangeKernel(queue, kernel, 1, nullptr, &kCount, nullptr, 1, &gate, done);
}

void AddOneTwoThree(Host& host) {
  cl_kernel add = host.Kernel();
  cl_mem buffer = host.Filled(10);
  for (const int n : {1, 2, 3}) host.Add(add, buffer, n);
  host.See(host.Read(buffer));
}

TEST_F(Capturing, ASnapshotHoldsTheMemoryBeforeAndAfterEachLaunch) {
  RecordSnapshots(AddOneTwoThree);
  EXPECT_THAT(Changes(), ElementsAre(Pair(10, 11), Pair(11, 13), Pair(13, 16)));
}

TEST_F(Capturing, OnlyNamedKernelsGetSnapshotsAndEachObjectOne) {
  RecordSnapshots(
      [](Host& host) {
        AddOneTwoThree(host);
        cl_kernel sum = host.Kernel(
            "kernel void sum(int n, global int* a, global int* b, global int* same) {"
            "  a[get_global_id(0)] += b[0] + n; }",
            "sum");
        cl_mem a = host.Filled(1);
        cl_mem b = host.Buffer(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, Ints(kCount, 20).data());
        const int n = 300;
        host.api.SetKernelArg(sum, 0, sizeof n, &n);
        for (cl_uint i = 1; i <= 3; ++i) host.api.SetKernelArg(sum, i, sizeof(cl_mem), i == 2 ? &b : &a);
        host.Launch(sum);
        host.See(host.Read(a));
      },
      {.snapshot_kernels = {"sum"}});
  ASSERT_THAT(Changes(), ElementsAre(Pair(1, 321), Pair(20, 20)));
  EXPECT_EQ(Snapshots()[0].slot, 1);
  EXPECT_EQ(Snapshots()[1].slot, 2);
}

void UseWhatTheHostCannotRead(Host& host) {
  cl_kernel paint = host.Kernel(
      "kernel void paint(global int* a, write_only image2d_t image) {"
      "  int i = get_global_id(0); write_imagei(image, (int2)(i % 8, i / 8), (int4)(++a[i])); }",
      "paint");
  cl_mem whole = host.Buffer(CL_MEM_HOST_NO_ACCESS | CL_MEM_COPY_HOST_PTR, Ints(2048, 4).data(), 8192);
  const cl_buffer_region region = {4096, kBytes};
  cl_mem part = host.Keep(host.api.CreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
  const cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
  const cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
  cl_mem image =
      host.Keep(host.api.CreateImage(host.context, CL_MEM_HOST_WRITE_ONLY, &format, &desc, nullptr, nullptr));
  host.api.SetKernelArg(paint, 0, sizeof(cl_mem), &part);
  host.api.SetKernelArg(paint, 1, sizeof(cl_mem), &image);
  host.Launch(paint);
  host.Launch(paint);
  cl_mem result = host.Buffer();
  host.api.EnqueueCopyBuffer(host.queue, part, result, 0, 0, kBytes, 0, nullptr, nullptr);
  host.See(host.Read(result));
}

TEST_F(Capturing, MemoryThatTheHostCannotReadOrNothingWroteHasSnapshots) {
  RecordSnapshots(UseWhatTheHostCannotRead);
  ASSERT_THAT(Changes(), ElementsAre(Pair(4, 5), Pair(testing::_, 5), Pair(5, 6), Pair(5, 6)));
  EXPECT_EQ(Snapshots()[0].data.size, kBytes);
  EXPECT_EQ(Snapshots()[1].data.size, 8 * 8 * 16);
}

void AddBehindUserEvent(Host& host) {
  cl_kernel add = host.Kernel();
  cl_mem buffer = host.Filled(10);
  cl_event gate = host.UserEvent();
  cl_event* first = host.NewEvent();
  cl_event* second = host.NewEvent();
  AddAfter(host, add, buffer, 1, host.queue, gate, first);
  host.api.Flush(host.queue);
  AddAfter(host, add, buffer, 2, host.Queue(kOutOfOrder), *first, second);
  host.api.SetUserEventStatus(gate, CL_COMPLETE);
  host.api.WaitForEvents(1, second);
  host.Write(buffer, Ints(kCount, 99), host.Queue());
  host.See(host.Read(buffer));
}

TEST_F(Capturing, SnapshotsBehindAUserEventFollowLateAndAreNotOvertaken) {
  RecordSnapshots(AddBehindUserEvent);
  EXPECT_EQ(All<LateData>().size(), 2);
  EXPECT_THAT(Changes(), ElementsAre(Pair(10, 11), Pair(11, 13)));
}

TEST_F(Capturing, ALaunchThatNeverRunsHasNoSnapshot) {
  RealBackend device;
  RecordOn(device,
           [](Host& host) {
             cl_event gate = host.UserEvent();
             AddAfter(host, host.Kernel(), host.Filled(1), 1, host.queue, gate, host.NewEvent());
             host.api.SetUserEventStatus(gate, -1);
             host.api.Finish(host.queue);
           },
           {.snapshots = true});
  ASSERT_EQ(Snapshots().size(), 1);
  EXPECT_EQ(Snapshots()[0].state, Transfer::State::kWithheld);
}

TEST_F(Capturing, ASnapshotOfSvmKnowsThePointersOfBothTimes) {
  if (!HasFineGrainedSvm()) GTEST_SKIP() << "the device has no fine-grained SVM";
  RecordSnapshots([](Host& host) {
    cl_kernel move = host.Kernel("kernel void move(global ulong* p) { p[1] = p[0]; p[0] = 0; }", "move");
    const cl_svm_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER;
    auto* pointers = static_cast<void**>(host.api.SVMAlloc(host.context, flags, 2 * sizeof(void*), 0));
    void* target = host.api.SVMAlloc(host.context, flags, kBytes, 0);
    std::memset(target, 0, kBytes);
    pointers[0] = target;
    pointers[1] = nullptr;
    host.api.SetKernelArgSVMPointer(move, 0, pointers);
    host.api.SetKernelExecInfo(move, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof target, &target);
    host.Launch(move, 1);
    host.api.Finish(host.queue);
    host.api.SVMFree(host.context, pointers);
    host.api.SVMFree(host.context, target);
  });
  const std::vector<Transfer> snapshots = Snapshots();
  ASSERT_EQ(snapshots.size(), 2);
  EXPECT_THAT(snapshots[0].baseline_relocations, ElementsAre(Relocation{0, snapshots[1].object}));
  EXPECT_THAT(snapshots[0].relocations, ElementsAre(Relocation{8, snapshots[1].object}));
  EXPECT_EQ(snapshots[1].slot, 65536);
}

TEST_F(Capturing, OnTheSimulatorSnapshotsNeitherAddNorHideAHazard) {
  const Program race = [](Host& host) {
    cl_kernel add = host.Kernel();
    cl_mem buffer = host.Filled(1);
    cl_command_queue second = host.Queue();
    host.Add(add, buffer, 1);
    host.Add(add, buffer, 2, second);
    host.api.Finish(second);
    host.api.Finish(host.queue);
  };
  const Program mapped = [](Host& host) {
    cl_mem buffer = host.Filled(1);
    host.Map(buffer, CL_MAP_WRITE);
    host.Add(host.Kernel(), buffer, 1);
    host.api.Finish(host.queue);
  };
  const auto hazards = [&](const Program& program, bool snapshots) {
    Simulator device(DeviceProfile::Named("portable"), {.on_hazard = [](const Hazard&) {}});
    RecordOn(device, program, {.snapshots = snapshots});
    std::vector<HazardKind> kinds;
    for (const Hazard& hazard : device.hazards()) kinds.push_back(hazard.kind);
    return kinds;
  };
  EXPECT_THAT(hazards(UseWhatTheHostCannotRead, true), IsEmpty());
  EXPECT_THAT(hazards(AddBehindUserEvent, true), IsEmpty());
  EXPECT_THAT(Changes(), ElementsAre(Pair(10, 11), Pair(11, 13)));
  EXPECT_THAT(hazards(race, true), ElementsAre(HazardKind::kRace));
  EXPECT_THAT(hazards(mapped, true), testing::AllOf(Not(IsEmpty()), hazards(mapped, false)));
}

TEST_F(Capturing, AFaultStrikesTheProgramsReadAndNotASnapshots) {
  RealBackend real;
  FaultInjector faults(real);
  faults.Add(ParseFault("clEnqueueReadBuffer@1=CL_OUT_OF_RESOURCES"));
  RecordOn(faults,
           [](Host& host) {
             AddOneTwoThree(host);
             EXPECT_EQ(host.seen[0], -1);
           },
           {.snapshots = true});
  EXPECT_THAT(Changes(), ElementsAre(Pair(10, 11), Pair(11, 13), Pair(13, 16)));
}

// Every kind of data has the word in it.
Program SecretProgram(const std::string& folder, char last = '!', const std::string& comment = "") {
  return [=](Host& host) {
    WriteFile(folder + "/SECRET.h", "#define SECRET_STEP 1\n");
    const std::string source = "#include \"SECRET.h\"\n#warning SECRET\n" + comment +
                               "kernel void add(global int* SECRET, int n) { SECRET[0] += SECRET_STEP * n; }";
    cl_kernel add = host.Kernel(source, "add", "-cl-kernel-arg-info -I " + folder);
    cl_program program = nullptr;
    std::array<char, 4096> text = {};
    host.api.GetKernelInfo(add, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr);
    host.api.GetProgramInfo(program, CL_PROGRAM_SOURCE, text.size(), text.data(), nullptr);
    host.api.GetProgramBuildInfo(program, host.device, CL_PROGRAM_BUILD_LOG, text.size(), text.data(), nullptr);
    host.api.GetKernelArgInfo(add, 0, CL_KERNEL_ARG_NAME, text.size(), text.data(), nullptr);
    std::string large(kChunkSize + 100, '.');
    large.replace(8, 6, "SECRET").back() = last;
    cl_mem small = host.Buffer();
    host.api.EnqueueFillBuffer(host.queue, small, "SECRET..", 8, 0, kBytes, 0, nullptr, nullptr);
    host.Add(add, small, 0);
    host.Add(add, host.Buffer(CL_MEM_COPY_HOST_PTR, large.data(), large.size()), 0);
    host.api.EnqueueReadBuffer(host.queue, small, CL_FALSE, 0, kBytes, text.data(), 0, nullptr, nullptr);
    host.api.Finish(host.queue);
  };
}

TEST_F(Capturing, WithoutDataNoContentsOrCodeAreLeftAnywhere) {
  Record(other, SecretProgram(folder.path()), {.snapshots = true});
  Record(path, SecretProgram(folder.path()), {.snapshots = true, .no_data = true});
  const std::string secret_in_hex = "534543524554";
  EXPECT_THAT(RunCltape({"dump", "--json", other}).out, HasSubstr(secret_in_hex));
  EXPECT_THAT(RunCltape({"dump", "--json", path}).out,
              testing::AllOf(HasSubstr("keyed:"), Not(HasSubstr(secret_in_hex)), Not(HasSubstr("SECRET"))));
  const TraceReader trace(path);
  TraceCounts counts;
  EXPECT_EQ(trace.Check(&counts).reason, "");
  EXPECT_EQ(counts.chunks, 0);
  EXPECT_THAT([&] { trace.Read(Snapshots().at(0).data); }, ThrowsMessage<Error>(HasSubstr("--no-data")));
  EXPECT_THAT([&] { const Replayer replayer(path); }, ThrowsMessage<FileError>(HasSubstr("--no-data")));
  EXPECT_TRUE(CompareTraces(path, other).equal());
  EXPECT_TRUE(CompareTraces(other, path).equal());
}

TEST_F(Capturing, WithoutDataAComparisonStillFindsChangedBytesAndCode) {
  Record(path, SecretProgram(folder.path()), {.no_data = true});
  Record(other, SecretProgram(folder.path(), '?'), {.no_data = true});
  EXPECT_THAT(CompareTraces(path, other).differences.at(0).text, HasSubstr("from byte 262144 of buffer#2"));
  Record(other, SecretProgram(folder.path(), '!', "// Changed.\n"), {.no_data = true});
  EXPECT_THAT(CompareTraces(path, other).differences.at(0).text, HasSubstr("clCreateProgramWithSource"));
}

TEST_F(Capturing, AtTheLimitTheRecordingStopsAndTheProgramGoesOn) {
  constexpr uint64_t kLimit = 40'000;
  const Program program = [](Host& host) {
    std::mt19937 random(host.seen.size());
    Ints noise(1024);
    cl_mem buffer = host.Buffer(0, nullptr, noise.size() * sizeof(int));
    for (int i = 0; i < 20; ++i) {
      std::ranges::generate(noise, std::ref(random));
      host.Write(buffer, noise);
      host.See(host.Read(buffer));
    }
  };
  EXPECT_EQ(Record(path, program, {.max_size = kLimit}), Record(other, program));
  EXPECT_LE(std::filesystem::file_size(path), kLimit);
  EXPECT_GT(std::filesystem::file_size(path), kLimit / 2);
  EXPECT_THAT(TraceReader(path).Check().reason, HasSubstr("--max-size"));
  EXPECT_NE(Replay(path, program).mismatch, "");
  Record(path, program, {.max_size = 10 * kLimit});
  EXPECT_EQ(TraceReader(path).Check().reason, "");
}

TEST_F(Capturing, ALateStartBeginsWithACheckpointThatRerunsAndDoesNotReplay) {
  EXPECT_EQ(Record(path, AddOneTwoThree, {.snapshots = true, .start_at_launch = 3}), std::vector<int64_t>(kCount, 16));
  ASSERT_EQ(All<Checkpoint>().size(), 1);
  EXPECT_EQ(All<Checkpoint>()[0].skipped_launches, 2);
  EXPECT_TRUE(IsLaunch(All<TracedCall>().at(All<Checkpoint>()[0].calls).function));
  EXPECT_THAT(Changes(), ElementsAre(Pair(13, 16)));
  EXPECT_THAT([&] { const Replayer replayer(path); }, ThrowsMessage<FileError>(HasSubstr("in the middle of a run")));
  EXPECT_TRUE(CompareTraces(path, path).equal());
  ExpectReruns();
}

TEST_F(Capturing, ACheckpointHasWhatTheProgramReleasedOrCannotWriteOrHasMapped) {
  const Program program = [](Host& host) {
    Backend& api = host.api;
    const char* source = kAdd;
    cl_program part = api.CreateProgramWithSource(host.context, 1, &source, nullptr, nullptr);
    api.CompileProgram(part, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr);
    cl_program linked = api.LinkProgram(host.context, 0, nullptr, "", 1, &part, nullptr, nullptr, nullptr);
    cl_kernel original = nullptr;
    api.CreateKernelsInProgram(linked, 1, &original, nullptr);
    cl_mem whole = api.CreateBuffer(host.context, CL_MEM_HOST_READ_ONLY | CL_MEM_COPY_HOST_PTR, 8192,
                                    Ints(2048, 4).data(), nullptr);
    const cl_buffer_region region = {4096, kBytes};
    cl_mem buffer = host.Keep(api.CreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
    cl_event* done = host.NewEvent();
    host.Add(original, buffer, 5, nullptr, done);
    cl_kernel clone = api.CloneKernel(original, nullptr);
    api.RetainKernel(clone);
    api.ReleaseKernel(original);
    api.ReleaseProgram(linked);
    api.ReleaseProgram(part);
    api.ReleaseMemObject(whole);
    cl_mem staging = host.Filled(7);
    int* mapped = host.Map(staging, CL_MAP_WRITE);
    mapped[3] = 8;
    const std::array waits = {*done, host.UserEvent()};

    api.EnqueueNDRangeKernel(host.queue, clone, 1, nullptr, &kCount, nullptr, waits.size(), waits.data(), nullptr);
    api.SetUserEventStatus(waits[1], CL_COMPLETE);
    api.EnqueueUnmapMemObject(host.queue, staging, mapped, 0, nullptr, nullptr);
    EXPECT_EQ(host.Read(buffer)[0], 14);
    EXPECT_EQ(host.Read(staging)[3], 8);
    for (int i = 0; i < 2; ++i) api.ReleaseKernel(clone);
  };
  Record(path, program, {.start_at_launch = 2});
  EXPECT_EQ(All<Checkpoint>().at(0).skipped_launches, 1);
  ExpectReruns();
  Record(path, UseWhatTheHostCannotRead, {.snapshots = true, .start_at_launch = 2});
  ExpectReruns();
}

TEST_F(Capturing, TheStartWaitsUntilNothingIsBehindAUserEvent) {
  const Program program = [](Host& host) {
    AddBehindUserEvent(host);
    AddOneTwoThree(host);
  };
  Record(path, program, {.start_at_launch = 2});
  EXPECT_EQ(All<Checkpoint>().at(0).skipped_launches, 2);
  ExpectReruns();
}

TEST_F(Capturing, TheStartFindsBusyThreadsAtRest) {
  const Program program = [](Host& host) {
    const auto work = [&host](cl_kernel add, cl_command_queue queue, cl_mem buffer) {
      for (int i = 0; i < 30; ++i) host.Add(add, buffer, 1, queue);
      EXPECT_EQ(host.Read(buffer, queue)[0], 30);
    };
    const std::jthread second(work, host.Kernel(), host.Queue(), host.Filled(0));
    const std::jthread third(work, host.Kernel(), host.Queue(), host.Filled(0));
    work(host.Kernel(), host.queue, host.Filled(0));
  };
  Record(path, program, {.start_at_launch = 20});
  EXPECT_EQ(TraceReader(path).Check().reason, "");
  EXPECT_GE(All<Checkpoint>().at(0).skipped_launches, 19);
  ExpectReruns();
}

TEST_F(Capturing, AStartThatNeverComesIsSaid) {
  Record(path, AddOneTwoThree, {.start_at_launch = 4});
  EXPECT_THAT(All<TracedCall>(), IsEmpty());
  EXPECT_THAT(All<Note>().at(0).text, HasSubstr("never started"));
  EXPECT_THAT([&] { const Replayer replayer(path); }, testing::Throws<FileError>());
}

TEST_F(Capturing, MemoryBeforeTheStartDoesNotGrowWithTheCalls) {
  StubBackend stub({.keep_calls = false});
  RecordOn(stub,
           [](Host& host) {
             cl_kernel add = host.Kernel();
             const auto used_after = [&](int rounds) {
               for (int i = 0; i < rounds; ++i) {
                 cl_mem buffer = host.api.CreateBuffer(host.context, 0, kBytes, nullptr, nullptr);
                 cl_event done = nullptr;
                 host.Add(add, buffer, i, nullptr, &done);
                 host.api.ReleaseEvent(done);
                 host.api.EnqueueUnmapMemObject(host.queue, buffer, host.Map(buffer, CL_MAP_READ), 0, nullptr, nullptr);
                 host.api.ReleaseMemObject(buffer);
               }
               return mallinfo2().uordblks;
             };
             const size_t early = used_after(2000);
             if (early == 0) GTEST_SKIP() << "a sanitizer's allocator keeps no such count";
             EXPECT_LT(used_after(20'000), early + 100'000);
           },
           {.start_at_launch = UINT64_MAX});
}

TEST_F(Capturing, ATraceDescribesItsDevicesWellEnoughToSimulateThem) {
  Simulator devices({DeviceProfile::Named("mali-g610"), DeviceProfile::Named("nvidia-h200")});
  RecordOn(
      devices,
      [](Host& host) {
        host.api.ReleaseContext(host.api.CreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr));
      },
      {});
  EXPECT_EQ(RecordedDevices(path), DescribeAllDevices(devices));
  EXPECT_EQ(DeviceProfile::FromDescription(PickDevice(RecordedDevices(path), "h200")).local_mem_size,
            DeviceProfile::Named("nvidia-h200").local_mem_size);
}

}  // namespace
}  // namespace cltape::test
