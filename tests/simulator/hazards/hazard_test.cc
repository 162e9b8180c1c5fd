// Each hazard, beside its cure.
#include <gmock/gmock.h>

#include <csignal>
#include <functional>

#include "simulator/simulated_host.h"

namespace cltape::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

using Buggy = std::function<void(SimulatedHost& host, bool cured)>;

// The bug is reported as this kind alone, and not if that is switched off. The cure is silent in any order.
void ExpectHazard(HazardKind kind, const std::string& pattern, const Buggy& program,
                  const DeviceProfile& profile = Portable()) {
  const auto run = [&](SimulatorOptions options, bool cured) {
    options.stall_time = std::chrono::milliseconds(50);
    SimulatedHost host({profile}, options);
    program(host, cured);
    return host.TakeHazards();
  };
  const std::string start = "hazard: " + std::string(ToString(kind)) + ": ";
  EXPECT_THAT(run({}, false), AllOf(Contains(ContainsRegex(pattern)), Each(StartsWith(start))));
  if (kind != HazardKind::kEndlessWait) {
    EXPECT_THAT(run({.ignore = {kind}}, false), Each(Not(StartsWith(start))));
  }
  for (uint64_t seed = 0; seed < 12; ++seed) EXPECT_THAT(run({.seed = seed}, true), IsEmpty()) << "seed " << seed;
}

// The same for what is no hazard, and is told only if the program fails.
void ExpectSuspicion(HazardKind kind, const std::string& pattern, const Buggy& program) {
  const auto run = [&](const SimulatorOptions& options, bool cured) {
    SimulatedHost host({Portable()}, options);
    program(host, cured);
    return host.gpu.suspicions().IfFailed();
  };
  EXPECT_THAT(run({}, false), ElementsAre(AllOf(ContainsRegex(pattern), HasSubstr(std::string(ToString(kind))))));
  EXPECT_THAT(run({.ignore = {kind}}, false), IsEmpty());
  for (uint64_t seed = 0; seed < 12; ++seed) EXPECT_THAT(run({.seed = seed}, true), IsEmpty()) << "seed " << seed;
}

TEST(UnmappedAccess, AHostPtrIsStaleUntilItIsMapped) {
  const auto memory = ZeroedPages();
  ExpectSuspicion(HazardKind::kUnmappedAccess, "host_ptr of buffer#1 .*clEnqueueNDRangeKernel",
                  [&](SimulatedHost& host, bool cured) {
                    std::fill_n(memory.get(), kCount, 0);
                    cl_mem buffer = host.Buffer(CL_MEM_USE_HOST_PTR, memory.get(), kPagesBytes);
                    host.Add(host.Kernel(), buffer, 1, nullptr, nullptr);
                    host.api.Finish(host.queue);
                    if (cured) {
                      EXPECT_EQ(host.api.EnqueueMapBuffer(host.queue, buffer, CL_TRUE, CL_MAP_READ, 0, kPagesBytes, 0,
                                                          nullptr, nullptr, nullptr),
                                memory.get());
                    }
                    EXPECT_EQ(memory[7] == 1, cured);
                  });
}

TEST(UnmappedAccess, AHostPtrThatWasReadBackOrOverwrittenIsNotSuspected) {
  Ints memory(kCount);
  for (const bool by_read : {false, true}) {
    ExpectSuspicion(HazardKind::kUnmappedAccess, "buffer#1", [&](SimulatedHost& host, bool cured) {
      std::ranges::fill(memory, 0);
      cl_mem buffer = host.Buffer(CL_MEM_USE_HOST_PTR, memory.data());
      cl_kernel kernel = host.Kernel();
      host.Add(kernel, buffer, 1);
      host.api.Finish(host.queue);
      if (cured && !by_read) std::ranges::fill(memory, 5);
      if (!cured || !by_read) return;
      host.Read(buffer);
      host.Add(kernel, buffer, 0);  // It changes nothing.
      host.api.Finish(host.queue);
    });
  }
}

TEST(UnmappedAccess, OnlyTheElementsThatAKernelChangedArePoisoned) {
  Ints memory(kCount, 3);
  SimulatedHost host;
  cl_mem buffer = host.Buffer(CL_MEM_USE_HOST_PTR, memory.data());
  host.api.EnqueueWriteBuffer(host.queue, buffer, CL_FALSE, 0, kBytes, memory.data(), 0, nullptr, nullptr);
  host.Add(host.Kernel(kPoke, "poke"), buffer, 7);
  host.api.Finish(host.queue);
  Ints expected(kCount, 3);
  expected[7] = 0x7ffda7c3;
  EXPECT_EQ(memory, expected);
}

TEST(UnmappedAccess, AKernelThatRunsAtTheEndLeavesItsHostPtrAlone) {
  Ints memory(kCount);
  SimulatedHost host;
  host.Add(host.Kernel(), host.Buffer(CL_MEM_USE_HOST_PTR, memory.data()), 1);
  host.gpu.Verify();
  EXPECT_EQ(memory, Ints(kCount));
}

TEST(UnmappedAccess, AHostPtrMustOutlastItsUnmap) {
  Ints memory(kCount);
  ExpectHazard(HazardKind::kUnmappedAccess, "while its unmap, .* was pending. Wait for the unmap",
               [&](SimulatedHost& host, bool cured) {
                 cl_mem buffer = host.Buffer(CL_MEM_USE_HOST_PTR, memory.data());
                 host.Unmap(buffer, host.Map(buffer, CL_MAP_WRITE));
                 if (cured) host.api.Finish(host.queue);
                 ++memory[0];
                 host.api.Finish(host.queue);
               });
}

TEST(UnmappedAccess, TheDeviceDoesNotSeeAChangeToAHostPtr) {
  Ints memory(kCount);
  ExpectHazard(HazardKind::kUnmappedAccess,
               "the host changed byte 28 of buffer#1 .*clCreateBuffer.*clEnqueueReadBuffer",
               [&](SimulatedHost& host, bool cured) {
                 memory[7] = 0;
                 cl_mem buffer = host.Buffer(CL_MEM_USE_HOST_PTR, memory.data());
                 memory[7] = 5;
                 if (cured) host.Write(buffer, memory);
                 EXPECT_EQ(host.Read(buffer)[7], cured ? 5 : 0);
               });
}

TEST(UnmappedAccess, CoarseSvmNeedsAMap) {
  ExpectHazard(HazardKind::kUnmappedAccess, "the host used byte 28 of svm#1", [](SimulatedHost& host, bool cured) {
    int* svm = host.Svm();
    if (cured) host.api.EnqueueSVMMap(host.queue, CL_TRUE, CL_MAP_WRITE, svm, kBytes, 0, nullptr, nullptr);
    svm[7] = 1;
  });
}

TEST(UnmappedAccess, CoarseSvmEndsWithTheEnqueueOfItsUnmap) {
  ExpectHazard(HazardKind::kUnmappedAccess, "svm#1, .* after .*clEnqueueSVMUnmap", [](SimulatedHost& host, bool cured) {
    int* svm = host.Svm();
    host.api.EnqueueSVMMap(host.queue, CL_TRUE, CL_MAP_WRITE, svm, kBytes, 0, nullptr, nullptr);
    if (!cured) host.api.EnqueueSVMUnmap(host.queue, svm, 0, nullptr, nullptr);
    Peek(svm);
  });
}

TEST(UnmappedAccess, CoarseSvmIsGuardedAgainAfterManySmallMaps) {
  constexpr size_t kSize = size_t{1} << 20;
  constexpr size_t kPart = 1024;
  for (const size_t at : {size_t{0}, kSize / 4 - 4, kSize / 4, kSize - 4}) {
    SimulatedHost host;
    auto* svm = static_cast<int*>(host.api.SVMAlloc(host.context, 0, kSize, 0));
    for (size_t part = 0; part < kSize / 2; part += kPart) {
      int* mapped = svm + part / sizeof(int);
      host.api.EnqueueSVMMap(host.queue, CL_TRUE, CL_MAP_WRITE, mapped, kPart, 0, nullptr, nullptr);
      *mapped = 1;
      host.api.EnqueueSVMUnmap(host.queue, mapped, 0, nullptr, nullptr);
    }
    EXPECT_THAT(host.TakeHazards(), IsEmpty());
    Peek(svm + at / sizeof(int));
    EXPECT_THAT(host.TakeHazards(), ElementsAre(HasSubstr("byte " + std::to_string(at) + " of svm#1")));
  }
}

TEST(UnmappedAccess, AMappedPointerEndsWithItsUnmap) {
  ExpectHazard(HazardKind::kUnmappedAccess, "clEnqueueMapBuffer.* buffer#1, after .*clEnqueueUnmapMemObject",
               [](SimulatedHost& host, bool cured) {
                 cl_mem buffer = host.Filled(3);
                 int* mapped = host.Map(buffer, CL_MAP_READ);
                 if (!cured) host.Unmap(buffer, mapped);
                 Peek(mapped);
               });
}

TEST(UnmappedAccess, AKernelMustBeToldOfSvmBehindAPointer) {
  ExpectHazard(HazardKind::kUnmappedAccess, "a kernel followed a pointer to byte 0 of svm#1",
               [](SimulatedHost& host, bool cured) {
                 int* svm = host.Svm();
                 host.gpu.DefineKernel("follow", [svm] { *svm = 1; });
                 cl_kernel kernel = host.Kernel("kernel void follow() {}", "follow");
                 if (cured) host.api.SetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof svm, &svm);
                 host.Launch(kernel, 1);
                 host.api.Finish(host.queue);
               });
}

TEST(MissingWait, ATargetIsPoisonUntilTheWait) {
  const auto memory = ZeroedPages();
  ExpectHazard(HazardKind::kMissingWait, "byte 28 .*non-blocking call . \\(clEnqueueReadBuffer\\) fills from buffer#1",
               [&](SimulatedHost& host, bool cured) {
                 cl_mem buffer = host.Buffer(CL_MEM_COPY_HOST_PTR, ZeroedPages().get(), kPagesBytes);
                 host.api.EnqueueReadBuffer(host.queue, buffer, CL_FALSE, 0, kPagesBytes, memory.get(), 0, nullptr,
                                            nullptr);
                 cured ? host.api.Finish(host.queue) : host.api.Flush(host.queue);
                 EXPECT_EQ(Peek(&memory[7]) == 0, cured);
                 host.api.Finish(host.queue);
               });
}

TEST(MissingWait, ASmallReadThatNobodyWaitedForShowsAtTheEnd) {
  Ints memory(kCount);
  ExpectHazard(HazardKind::kMissingWait, "nothing ever waited for", [&](SimulatedHost& host, bool cured) {
    host.api.EnqueueReadBuffer(host.queue, host.Filled(1), CL_FALSE, 0, kBytes, memory.data(), 0, nullptr, nullptr);
    if (cured) host.Read(host.Filled(2));  // A later command of the same queue.
    EXPECT_EQ(memory[7] == 1, cured);
  });
}

TEST(MissingWait, ASmallTargetThatTheHostChanges) {
  ExpectHazard(HazardKind::kMissingWait, "changed or freed the memory that the non-blocking .*clEnqueueReadBuffer",
               [](SimulatedHost& host, bool cured) {
                 Ints memory(kCount);
                 host.api.EnqueueReadBuffer(host.queue, host.Filled(1), cured ? CL_TRUE : CL_FALSE, 0, kBytes,
                                            memory.data(), 0, nullptr, nullptr);
                 ++memory[7];
                 host.api.Finish(host.queue);
               });
}

TEST(MissingWait, AMapOfAnyKind) {
  const auto memory = ZeroedPages();
  for (const cl_mem_flags flags : {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR}) {
    ExpectHazard(HazardKind::kMissingWait, "used byte 0 .*clEnqueueMapBuffer", [&](SimulatedHost& host, bool cured) {
      const size_t size = flags == CL_MEM_USE_HOST_PTR ? kPagesBytes : 4;
      void* mapped = host.api.EnqueueMapBuffer(host.queue, host.Buffer(flags, memory.get(), size), CL_FALSE,
                                               CL_MAP_READ, 0, size, 0, nullptr, nullptr, nullptr);
      if (cured) host.api.Finish(host.queue);
      Peek(static_cast<int*>(mapped));
      host.api.Finish(host.queue);
    });
  }
  ExpectHazard(HazardKind::kMissingWait, "used byte 0 .*clEnqueueMapImage", [&](SimulatedHost& host, bool cured) {
    cl_mem image = host.Image({CL_MEM_OBJECT_IMAGE2D, 4, 4}, CL_MEM_COPY_HOST_PTR, memory.get());
    const Sizes whole = {4, 4, 1};
    size_t row = 0;
    Peek(static_cast<int*>(host.api.EnqueueMapImage(host.queue, image, cured ? CL_TRUE : CL_FALSE, CL_MAP_READ,
                                                    kZero.data(), whole.data(), &row, nullptr, 0, nullptr, nullptr,
                                                    nullptr)));
    host.api.Finish(host.queue);
  });
}

TEST(MissingWait, IsStillNoticedAfterLaunchesOnThousandsOfBuffers) {
  SimulatedHost host;
  cl_kernel kernel = host.Kernel();
  for (int i = 0; i < 9000; ++i) host.Add(kernel, host.Filled(0), 1);
  host.api.Finish(host.queue);
  const auto memory = ZeroedPages();
  cl_mem buffer = host.Buffer(CL_MEM_COPY_HOST_PTR, memory.get(), kPagesBytes);
  host.api.EnqueueReadBuffer(host.queue, buffer, CL_FALSE, 0, kPagesBytes, memory.get(), 0, nullptr, nullptr);
  Peek(memory.get());
  host.api.Finish(host.queue);
  EXPECT_THAT(host.TakeHazards(), ElementsAre(HasSubstr("missing-wait")));
}

TEST(ChangedSource, ASourceMustStayUntilTheWait) {
  ExpectHazard(HazardKind::kChangedSource,
               "clEnqueueWriteBuffer\\) sends to buffer#1, before that was over in .*clFinish",
               [](SimulatedHost& host, bool cured) {
                 Ints memory(kCount, 1);
                 host.api.EnqueueWriteBuffer(host.queue, host.Buffer(), cured ? CL_TRUE : CL_FALSE, 0, kBytes,
                                             memory.data(), 0, nullptr, nullptr);
                 memory[7] = 2;
                 host.api.Finish(host.queue);
               });
}

TEST(ChangedSource, IsFoundAlsoWhereTheWriteRanEarly) {
  for (uint64_t seed = 1; seed < 40; ++seed) {
    SimulatedHost host({Portable()}, {.seed = seed});
    Ints memory(kCount, 1);
    host.api.EnqueueWriteBuffer(host.queue, host.Buffer(), CL_FALSE, 0, kBytes, memory.data(), 0, nullptr, nullptr);
    for (int i = 0; i < 8; ++i) host.api.EnqueueBarrier(host.queue);
    memory[7] = 2;
    host.api.Finish(host.queue);
    EXPECT_THAT(host.TakeHazards(), ElementsAre(HasSubstr("changed-source"))) << seed;
  }
}

TEST(ChangedSource, ASourceIsFreeWhileAUserEventHoldsItsWriteBack) {
  ExpectHazard(HazardKind::kChangedSource, "clEnqueueWriteBuffer", [](SimulatedHost& host, bool cured) {
    Ints memory(kCount, 1);
    cl_event gate = host.UserEvent();
    cl_mem buffer = host.Buffer();
    host.api.EnqueueWriteBuffer(host.queue, buffer, CL_FALSE, 0, kBytes, memory.data(), 1, &gate, nullptr);
    if (cured) memory[7] = 2;
    host.api.SetUserEventStatus(gate, CL_COMPLETE);
    if (!cured) memory[7] = 2;
    EXPECT_EQ(host.Read(buffer)[7], 2);
  });
}

TEST(StillMapped, ALaunchDoesNotSeeWhatIsNotUnmapped) {
  ExpectHazard(HazardKind::kStillMapped, "clEnqueueNDRangeKernel\\) uses buffer#1 while .*clEnqueueMapBuffer",
               [](SimulatedHost& host, bool cured) {
                 cl_mem buffer = host.Filled(0);
                 int* mapped = host.Map(buffer, CL_MAP_WRITE);
                 mapped[7] = 41;
                 if (cured) host.Unmap(buffer, mapped);
                 host.Add(host.Kernel(), buffer, 1);
                 EXPECT_EQ(host.Read(buffer)[7], cured ? 42 : 1);
               });
}

TEST(StillMapped, AReadMapAllowsReadsButNoWrites) {
  ExpectHazard(HazardKind::kStillMapped, "clEnqueueFillBuffer.*mapped for reading",
               [](SimulatedHost& host, bool cured) {
                 cl_mem buffer = host.Filled(0);
                 host.Map(buffer, CL_MAP_READ);
                 if (!cured) host.Fill(buffer, 1);
                 host.Read(buffer);
               });
}

TEST(StillMapped, ASubBufferCountsOnlyWhereItOverlapsTheMap) {
  ExpectHazard(HazardKind::kStillMapped, "uses buffer#2", [](SimulatedHost& host, bool cured) {
    cl_mem parent = host.Buffer(CL_MEM_COPY_HOST_PTR, ZeroedPages().get(), 1024);
    host.Map(parent, CL_MAP_WRITE);
    host.Add(host.Kernel(), host.SubBuffer(parent, {cured ? 512U : 0U, kBytes}), 1);
    host.api.Finish(host.queue);
  });
}

TEST(ReadMapWrite, TheWriteIsLost) {
  ExpectHazard(HazardKind::kReadMapWrite, "buffer#1 .*clEnqueueMapBuffer.*clEnqueueUnmapMemObject",
               [](SimulatedHost& host, bool cured) {
                 cl_mem buffer = host.Filled(0);
                 int* mapped = host.Map(buffer, cured ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_READ);
                 mapped[7] = 41;
                 host.Unmap(buffer, mapped);
                 EXPECT_EQ(host.Read(buffer)[7], cured ? 41 : 0);
               });
}

TEST(UndefinedRead, ABufferThatWasWrittenInPart) {
  ExpectSuspicion(HazardKind::kUndefinedRead, "clEnqueueReadBuffer\\) gave the host 4 bytes from byte 252 of buffer#1",
                  [](SimulatedHost& host, bool cured) {
                    cl_mem buffer = host.Buffer();
                    host.Write(buffer, Ints(cured ? kCount : kCount - 1));
                    EXPECT_EQ(host.Read(buffer).back() == 0, cured);
                  });
}

TEST(UndefinedRead, WhatAKernelLeftOutStaysUndefinedThroughACopy) {
  ExpectSuspicion(HazardKind::kUndefinedRead, "from byte 240 of buffer#3", [](SimulatedHost& host, bool cured) {
    cl_mem from = host.Filled(1);
    cl_mem to = host.Buffer();
    cl_mem copy = host.Filled(0);
    cl_kernel kernel = host.Kernel(kCopy, "copy");
    host.api.SetKernelArg(kernel, 0, sizeof(cl_mem), &from);
    host.api.SetKernelArg(kernel, 1, sizeof(cl_mem), &to);
    host.Launch(kernel, cured ? kCount : kCount - 4);
    host.api.EnqueueCopyBuffer(host.queue, to, copy, 0, 0, kBytes, 0, nullptr, nullptr);
    host.Map(copy, CL_MAP_READ);
  });
}

TEST(UndefinedRead, AResultThatIsCloseToPoisonByChanceIsNotTold) {
  SimulatedHost host;
  host.gpu.DefineKernel("set", [](std::span<int> a, int odd_one) {
    std::ranges::fill(a, 0x7fffffff);
    a[3] = odd_one;
  });
  cl_mem buffer = host.Buffer();
  host.Add(host.Kernel("kernel void set(global int* a, int n) {}", "set"), buffer, 0x7ffda7c4);
  EXPECT_EQ(host.Read(buffer)[3], 0x7ffda7c4);
  EXPECT_THAT(host.gpu.suspicions().IfFailed(), IsEmpty());
}

TEST(UndefinedRead, NothingIsAssumedOfWhatAnUncheckedKernelReads) {
  SimulatedHost host;
  cl_mem from = host.Buffer();
  cl_mem to = host.Buffer();
  cl_kernel kernel = host.Kernel(kCopy, "copy");
  host.api.SetKernelArg(kernel, 0, sizeof(cl_mem), &from);
  host.api.SetKernelArg(kernel, 1, sizeof(cl_mem), &to);
  cl_command_queue other = host.Queue();
  const size_t items = kCount;
  host.api.EnqueueNDRangeKernel(other, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr);
  host.Write(from, Ints(kCount));
  host.api.Finish(other);
  host.Launch(kernel);
  EXPECT_THAT(host.TakeHazards(), IsEmpty());
}

TEST(UndefinedRead, ContentsThatAMapOrAMigrationDropped) {
  ExpectSuspicion(HazardKind::kUndefinedRead, "buffer#1", [](SimulatedHost& host, bool cured) {
    cl_mem buffer = host.Filled(1);
    host.Unmap(buffer, host.Map(buffer, cured ? CL_MAP_WRITE : CL_MAP_WRITE_INVALIDATE_REGION));
    host.Read(buffer);
  });
  ExpectSuspicion(HazardKind::kUndefinedRead, "buffer#1", [](SimulatedHost& host, bool cured) {
    cl_mem buffer = host.Filled(1);
    const cl_mem_migration_flags flags = cured ? 0 : CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    host.api.EnqueueMigrateMemObjects(host.queue, 1, &buffer, flags, 0, nullptr, nullptr);
    host.Read(buffer);
  });
}

TEST(Race, TwoQueuesNeedAnEventOrAWait) {
  for (const bool by_event : {false, true}) {
    ExpectHazard(HazardKind::kRace,
                 "clEnqueueNDRangeKernel\\) writes and .*clEnqueueReadBuffer\\) reads byte 0 of buffer#1",
                 [&](SimulatedHost& host, bool cured) {
                   cl_mem buffer = host.Filled(0);
                   cl_command_queue other = host.Queue();
                   cl_event* done = host.NewEvent();
                   host.Add(host.Kernel(), buffer, 1, other, done);
                   host.api.Flush(other);
                   if (cured && by_event) host.api.EnqueueBarrierWithWaitList(host.queue, 1, done, nullptr);
                   if (cured && !by_event) host.api.Finish(other);
                   EXPECT_EQ(host.Read(buffer)[7], cured ? 1 : 0);
                 });
  }
}

TEST(Race, AnOutOfOrderQueueNeedsABarrierThoughTheResultIsRight) {
  ExpectHazard(HazardKind::kRace, "writes and .* writes", [](SimulatedHost& host, bool cured) {
    cl_mem buffer = host.Buffer();
    cl_command_queue queue = host.Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    host.Fill(buffer, 1, queue);
    cured ? host.api.EnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr)
          : host.api.EnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr);
    host.Fill(buffer, 1, queue);
    host.api.Finish(queue);
    EXPECT_EQ(host.Read(buffer), Ints(kCount, 1));
  });
}

TEST(Race, IsFoundInAnyRoundBetweenBarriers) {
  ExpectHazard(HazardKind::kRace, "byte 4 of buffer#1", [](SimulatedHost& host, bool cured) {
    cl_mem buffer = host.Buffer();
    cl_command_queue queue = host.Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    for (int round = 0; round < 5; ++round) {
      for (const size_t at : {0, 4, 8, round == 3 && !cured ? 4 : 12}) {
        host.api.EnqueueFillBuffer(queue, buffer, &round, 4, (at + 4 * round + 4) % 16, 4, 0, nullptr, nullptr);
      }
      host.api.EnqueueBarrier(queue);
    }
    host.api.Finish(queue);
  });
}

TEST(Race, KernelsMayWriteDifferentBytesOfOneBuffer) {
  ExpectHazard(HazardKind::kRace, "byte 28 of buffer#1", [](SimulatedHost& host, bool cured) {
    cl_mem buffer = host.Filled(0);
    cl_command_queue other = host.Queue();
    host.Add(host.Kernel(kPoke, "poke"), buffer, 7, other);
    const int value = 5;
    host.api.EnqueueWriteBuffer(host.queue, buffer, CL_TRUE, cured ? 32 : 28, sizeof value, &value, 0, nullptr,
                                nullptr);
    host.api.Finish(other);
  });
}

TEST(Race, TwoReadsIntoOneHostArray) {
  ExpectHazard(HazardKind::kRace, "use the same host memory", [](SimulatedHost& host, bool cured) {
    Ints memory(kCount);
    for (cl_command_queue queue : {host.queue, cured ? host.queue : host.Queue()}) {
      host.api.EnqueueReadBuffer(queue, host.Filled(1), CL_FALSE, 0, kBytes, memory.data(), 0, nullptr, nullptr);
      if (queue != host.queue) host.api.Finish(queue);
    }
    host.api.Finish(host.queue);
  });
}

TEST(EndlessWait, AUserEventThatNobodySets) {
  ExpectHazard(HazardKind::kEndlessWait, "clFinish\\) waits for the user event event#1 of .*clCreateUserEvent",
               [](SimulatedHost& host, bool cured) {
                 cl_event gate = host.UserEvent();
                 host.Fill(host.Buffer(), 1, nullptr, {gate});
                 if (cured) host.api.SetUserEventStatus(gate, CL_COMPLETE);
                 host.api.Finish(host.queue);
               });
}

TEST(EndlessWait, PollingWithoutAFlush) {
  ExpectHazard(HazardKind::kEndlessWait, "keeps polling .* nothing has flushed queue#1",
               [](SimulatedHost& host, bool cured) {
                 cl_event* done = host.NewEvent();
                 host.Fill(host.Buffer(), 1, nullptr, {}, done);
                 if (cured) host.api.Flush(host.queue);
                 while (host.Status(*done) != CL_COMPLETE) continue;
               });
}

TEST(UseAfterRelease, AHandle) {
  ExpectHazard(HazardKind::kUseAfterRelease, "clEnqueueFillBuffer\\) uses buffer#1, .*clReleaseMemObject",
               [](SimulatedHost& host, bool cured) {
                 cl_mem buffer = host.api.CreateBuffer(host.context, 0, kBytes, nullptr, nullptr);
                 if (cured) host.api.RetainMemObject(buffer);
                 host.api.ReleaseMemObject(buffer);
                 EXPECT_EQ(host.Fill(buffer, 1), cured ? CL_SUCCESS : CL_INVALID_MEM_OBJECT);
               });
}

TEST(UseAfterRelease, AKernelDoesNotKeepItsArgumentsButALaunchDoes) {
  ExpectHazard(HazardKind::kUseAfterRelease, "clEnqueueNDRangeKernel\\) uses buffer#1",
               [](SimulatedHost& host, bool cured) {
                 cl_mem buffer = host.api.CreateBuffer(host.context, 0, kBytes, nullptr, nullptr);
                 cl_kernel kernel = host.Kernel(kPoke, "poke");
                 host.Add(kernel, buffer, 0);
                 host.api.ReleaseMemObject(buffer);
                 if (!cured) host.Launch(kernel);
                 host.api.Finish(host.queue);
               });
}

TEST(UseAfterRelease, SvmThatACommandHasYetToUse) {
  ExpectHazard(HazardKind::kUseAfterRelease, "clSVMFree\\) frees svm#1 while .*clEnqueueSVMMemFill",
               [](SimulatedHost& host, bool cured) {
                 void* svm = host.Svm();
                 const int value = 1;
                 host.api.EnqueueSVMMemFill(host.queue, svm, &value, sizeof value, kBytes, 0, nullptr, nullptr);
                 if (cured) host.api.EnqueueSVMFree(host.queue, 1, &svm, nullptr, nullptr, 0, nullptr, nullptr);
                 if (!cured) host.api.SVMFree(host.context, svm);
                 host.api.Finish(host.queue);
               });
}

TEST(DeviceLimit, AWorkGroupThatIsTooLarge) {
  ExpectHazard(HazardKind::kDeviceLimit, "CL_INVALID_WORK_GROUP_SIZE.* is 512, and the device allows 256",
               [](SimulatedHost& host, bool cured) {
                 host.gpu.DefineKernel("idle", [] {});
                 const size_t size = cured ? 256 : 512;
                 EXPECT_EQ(host.api.EnqueueNDRangeKernel(host.queue, host.Kernel("kernel void idle() {}", "idle"), 1,
                                                         nullptr, &size, &size, 0, nullptr, nullptr),
                           cured ? CL_SUCCESS : CL_INVALID_WORK_GROUP_SIZE);
               });
}

TEST(DeviceLimit, AKernelCanHaveALowerLimitThanItsDevice) {
  DeviceProfile profile = Portable();
  profile.kernel_work_group_size = 32;
  ExpectHazard(
      HazardKind::kDeviceLimit, "is 64, and the device allows 32 for this kernel",
      [](SimulatedHost& host, bool cured) {
        cl_kernel kernel = host.Kernel();
        host.Add(kernel, host.Filled(0), 1);
        size_t size = kCount;
        if (cured)
          host.api.GetKernelWorkGroupInfo(kernel, host.device, CL_KERNEL_WORK_GROUP_SIZE, sizeof size, &size, nullptr);
        host.api.EnqueueNDRangeKernel(host.queue, kernel, 1, nullptr, &kCount, &size, 0, nullptr, nullptr);
      },
      profile);
}

TEST(DeviceLimit, ASubBufferThatIsNotAligned) {
  ExpectHazard(HazardKind::kDeviceLimit, "CL_MISALIGNED_SUB_BUFFER_OFFSET.* byte 128, .* 256 bytes",
               [](SimulatedHost& host, bool cured) {
                 cl_mem parent = host.Buffer(0, nullptr, 1024);
                 EXPECT_EQ(host.SubBuffer(parent, {cured ? 512U : 128U, 4}) != nullptr, cured);
               });
}

TEST(DeviceLimit, AFunctionThatThePlatformIsTooOldFor) {
  ExpectHazard(
      HazardKind::kDeviceLimit, "function of OpenCL 2.0, and the platform has 1.2",
      [](SimulatedHost& host, bool cured) {
        EXPECT_EQ(
            (cured ? host.Queue()
                   : host.api.CreateCommandQueueWithProperties(host.context, host.device, nullptr, nullptr)) != nullptr,
            cured);
      },
      DeviceProfile::Named("apple-m4-pro"));
}

TEST(OutOfBounds, AWriteBeforeOrAfterABuffer) {
  for (const int at : {-1, static_cast<int>(kCount), 1000}) {
    ExpectHazard(HazardKind::kOutOfBounds,
                 "\"poke\" .* outside argument 0, buffer#1: at byte " + std::to_string(4 * at),
                 [&](SimulatedHost& host, bool cured) {
                   host.Add(host.Kernel(kPoke, "poke"), host.Filled(0), cured ? 0 : at);
                   host.api.Finish(host.queue);
                 });
  }
}

TEST(OutOfBounds, AWriteIntoTheRestOfASubBuffersParent) {
  ExpectHazard(HazardKind::kOutOfBounds, "outside argument 0, buffer#2: at byte 16",
               [](SimulatedHost& host, bool cured) {
                 host.Add(host.Kernel(kPoke, "poke"), host.SubBuffer(host.Filled(0), {0, 16}), cured ? 3 : 4);
                 host.api.Finish(host.queue);
               });
}

TEST(OutOfBounds, TheHostWritesPastAMap) {
  ExpectHazard(HazardKind::kOutOfBounds, "past the 256 bytes of buffer#1", [](SimulatedHost& host, bool cured) {
    cl_mem buffer = host.Filled(0);
    int* mapped = host.Map(buffer, CL_MAP_WRITE);
    mapped[cured ? kCount - 1 : kCount] = 0;
    host.Unmap(buffer, mapped);
    host.api.Finish(host.queue);
  });
}

TEST(KernelFault, ACrashNamesTheKernel) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto crash = [] {
    SimulatedHost host;
    host.gpu.DefineKernel("crash", [] { std::raise(SIGSEGV); });
    host.Launch(host.Kernel("kernel void crash() {}", "crash"), 1);
    host.api.Finish(host.queue);
  };
  EXPECT_DEATH(crash(), "crashed while kernel \"crash\" ran");
}

TEST(ReadOnlyWrite, AKernelWritesAReadOnlyBuffer) {
  ExpectHazard(HazardKind::kReadOnlyWrite, "wrote byte 28 of argument 0, buffer#1",
               [](SimulatedHost& host, bool cured) {
                 host.Add(host.Kernel(kPoke, "poke"), host.Buffer(cured ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY), 7);
                 host.api.Finish(host.queue);
               });
}

TEST(Hazards, VerifyThrowsWithEachAndRunsWhatNobodyWaitedFor) {
  SimulatedHost host;
  host.gpu.Verify();
  host.Add(host.Kernel(kPoke, "poke"), host.Filled(0), -1);
  EXPECT_THAT(host.gpu.hazards(), IsEmpty());
  EXPECT_THAT([&] { host.gpu.Verify(); }, testing::ThrowsMessage<HazardError>(HasSubstr("hazard: out-of-bounds: ")));
  host.gpu.ClearHazards();
  host.gpu.Verify();
}

void WriteThroughAReadMap(Host& host, cl_mem buffer) {
  int* mapped = host.Map(buffer, CL_MAP_READ);
  ++*mapped;
  host.api.EnqueueUnmapMemObject(host.queue, buffer, mapped, 0, nullptr, nullptr);
}

TEST(Hazards, OneInALoopStandsOnceAndManyOfAKindAreCut) {
  SimulatedHost host;
  cl_mem buffer = host.Filled(0);
  for (int i = 0; i < 30; ++i) WriteThroughAReadMap(host, buffer);
  EXPECT_THAT(host.TakeHazards(), ElementsAre(HasSubstr("buffer#1")));
  for (int i = 0; i < 30; ++i) WriteThroughAReadMap(host, host.Filled(0));
  const std::vector<std::string> more = host.TakeHazards();
  ASSERT_EQ(more.size(), 19U);
  EXPECT_THAT(more.back(), HasSubstr("No more of this kind"));
}

TEST(Hazards, ManyThatAreAlikeDoNotHideAnotherOfTheirKind) {
  SimulatedHost host;
  cl_kernel kernel = host.Kernel(kPoke, "poke");
  for (int i = 0; i < 30; ++i) host.Add(kernel, host.Filled(0), -1);
  host.api.Finish(host.queue);
  cl_mem buffer = host.Filled(0);
  int* mapped = host.Map(buffer, CL_MAP_WRITE);
  mapped[kCount] = 0;
  host.Unmap(buffer, mapped);
  EXPECT_THAT(host.TakeHazards(), Contains(HasSubstr("out-of-bounds: the host wrote past")));
}

TEST(Hazards, AFailedBuildCountsUntilAKernelIsLaunched) {
  SimulatedHost host;
  host.api.BuildProgram(host.Source(kAdd), 0, nullptr, "-cl-std=CL9.9", nullptr, nullptr);
  EXPECT_THAT([&] { host.gpu.Verify(); }, testing::ThrowsMessage<HazardError>(HasSubstr("hazard: failed-build: ")));
  host.gpu.ClearHazards();
  host.api.BuildProgram(host.Source(kAdd), 0, nullptr, "-cl-std=CL9.9", nullptr, nullptr);
  host.Add(host.Kernel(), host.Filled(0), 1);
  host.gpu.Verify();
}

TEST(Hazards, AReceiverThatThrowsBreaksNothing) {
  BasicSimulator gpu({Portable()}, {.on_hazard = [](const Hazard& hazard) { throw HazardError(hazard.message); }});
  Host host(gpu);
  WriteThroughAReadMap(host, host.Filled(0));
  EXPECT_EQ(host.Read(host.Filled(1)), Ints(kCount, 1));
  EXPECT_EQ(gpu.hazards().size(), 1U);
}

TEST(Hazards, AKindIsFoundByItsName) {
  for (int i = 0; i <= static_cast<int>(HazardKind::kFailedBuild); ++i) {
    EXPECT_EQ(static_cast<int>(ParseHazardKind(ToString(static_cast<HazardKind>(i)))), i);
  }
  EXPECT_THAT([] { ParseHazardKind("races"); }, testing::ThrowsMessage<Error>(HasSubstr("still-mapped")));
}

}  // namespace
}  // namespace cltape::test
