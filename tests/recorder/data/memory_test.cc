// Host memory in every form replays as it was recorded.
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <cstring>
#include <numeric>

#include "cltape/error.h"
#include "cltape/real_backend.h"
#include "recorder/host.h"

namespace cltape::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Memory, FloatsComeBackAsALineARectangleAndABox) {
  for (const Sizes region : {Sizes{96, 1, 1}, Sizes{16, 6, 1}, Sizes{8, 3, 4}}) {
    const auto seen = ExpectFaithful([&](Host& host) {
      std::array<float, 24> in{};
      std::array<float, 24> out{};
      std::iota(in.begin(), in.end(), 0.0F);
      cl_mem buffer = host.Buffer(0, nullptr, sizeof in);
      if (region[1] == 1) {
        host.api.EnqueueWriteBuffer(host.queue, buffer, CL_FALSE, 0, sizeof in, in.data(), 0, nullptr, nullptr);
        host.api.EnqueueReadBuffer(host.queue, buffer, CL_FALSE, 0, sizeof out, out.data(), 0, nullptr, nullptr);
      } else {
        host.api.EnqueueWriteBufferRect(host.queue, buffer, CL_FALSE, kZero.data(), kZero.data(), region.data(), 0, 0,
                                        0, 0, in.data(), 0, nullptr, nullptr);
        host.api.EnqueueReadBufferRect(host.queue, buffer, CL_FALSE, kZero.data(), kZero.data(), region.data(), 0, 0, 0,
                                       0, out.data(), 0, nullptr, nullptr);
      }
      host.api.Finish(host.queue);
      EXPECT_EQ(out, in);
      host.SeeBytes(out.data(), sizeof out);
    });
    EXPECT_EQ(seen.size(), 96U);
  }
}

TEST(Memory, ReadBytesArriveOnlyAfterTheWait) {
  ExpectFaithful([](Host& host) {
    Ints out(kCount, -1);
    cl_event gate = host.UserEvent();
    host.api.EnqueueReadBuffer(host.queue, host.Filled(5), CL_FALSE, 0, kBytes, out.data(), 1, &gate, nullptr);
    EXPECT_THAT(out, Each(-1));
    host.api.SetUserEventStatus(gate, CL_COMPLETE);
    host.api.Finish(host.queue);
    EXPECT_THAT(out, Each(5));
  });
  const Replayed replayed = RecordAndReplay([](Host& host) {
    Ints out(kCount, -1);
    host.api.EnqueueReadBuffer(host.queue, host.Filled(5), CL_FALSE, 0, kBytes, out.data(), 0, nullptr, nullptr);
    if (host.replaying) host.See(out[0]);
    host.api.Finish(host.queue);
    host.See(out[0]);
  });
  EXPECT_THAT(replayed.seen, ElementsAre(-1, 5));
}

TEST(Memory, AWriteBehindAUserEventSendsWhatIsThereWhenTheLastIsSet) {
  const auto program = [](int early, int late) {
    return [=](Host& host) {
      Ints values(kCount, host.replaying ? early : 0);
      const std::array gates = {host.UserEvent(), host.UserEvent()};
      cl_mem buffer = host.Buffer();
      host.api.EnqueueWriteBuffer(host.queue, buffer, CL_FALSE, 0, kBytes, values.data(), 2, gates.data(), nullptr);
      host.api.SetUserEventStatus(gates[1], CL_COMPLETE);
      values.assign(kCount, host.replaying ? late : 7);
      host.api.SetUserEventStatus(gates[0], CL_COMPLETE);
      host.See(host.Read(buffer));
    };
  };
  EXPECT_THAT(ExpectFaithful(program(1, 7)), Each(7));
  EXPECT_THAT(ExpectCaught(program(0, 8)), HasSubstr("clEnqueueWriteBuffer"));
}

TEST(Memory, AWriteFedByAPendingReadSendsWhatWasRead) {
  constexpr size_t kInts = 20000;  // NVIDIA's driver sends stale bytes in a write of up to 64 KiB.
  constexpr size_t kSize = kInts * sizeof(int);
  const auto program = [](int tail) {
    return [=](Host& host) {
      Ints staging(kInts, host.replaying ? 1 : 2);
      staging.back() = host.replaying ? tail : 9;
      cl_mem to = host.Buffer(0, nullptr, kSize);
      for (const int value : {5, 6}) {
        cl_mem from = host.Buffer(CL_MEM_COPY_HOST_PTR, Ints(kInts, value).data(), kSize);
        host.api.EnqueueReadBuffer(host.queue, from, CL_FALSE, 0, kSize - sizeof(int), staging.data(), 0, nullptr,
                                   nullptr);
        host.api.EnqueueWriteBuffer(host.queue, to, CL_FALSE, 0, kSize, staging.data(), 0, nullptr, nullptr);
      }
      Ints result(kInts);
      host.api.EnqueueReadBuffer(host.queue, to, CL_TRUE, 0, kSize, result.data(), 0, nullptr, nullptr);
      host.See({result.front(), result.back()});
    };
  };
  EXPECT_THAT(ExpectFaithful(program(9)), ElementsAre(6, 9));
  EXPECT_THAT(ExpectCaught(program(8)), HasSubstr("byte 79996"));
}

TEST(Memory, MappedWritesAreCheckedAndUntouchedBytesAreNot) {
  const auto program = [](cl_mem_flags flags, cl_map_flags map, int value) {
    return [=](Host& host) {
      cl_mem buffer = host.Buffer(flags);
      int* mapped = host.Map(buffer, map);
      mapped[3] = host.replaying ? value : 41;
      host.api.EnqueueUnmapMemObject(host.queue, buffer, mapped, 0, nullptr, nullptr);
      cl_mem copy = host.Filled(0);
      host.api.EnqueueCopyBuffer(host.queue, buffer, copy, 12, 0, 4, 0, nullptr, nullptr);
      host.See(host.Read(copy)[0]);
    };
  };
  for (const cl_mem_flags flags : {0, CL_MEM_ALLOC_HOST_PTR, CL_MEM_HOST_WRITE_ONLY}) {
    for (const cl_map_flags map : {CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION}) {
      EXPECT_THAT(ExpectFaithful(program(flags, map, 41)), ElementsAre(41));
      EXPECT_THAT(ExpectCaught(program(flags, map, 42)), HasSubstr("--ignore data:buffer#1:12-12"));
    }
  }
}

TEST(Memory, AMapThatDoesNotBlockIsFilledAtItsWait) {
  EXPECT_THAT(ExpectFaithful([](Host& host) {
                cl_mem buffer = host.Filled(4);
                cl_event* done = host.NewEvent();
                host.Add(host.Kernel(), buffer, 1);
                void* mapped = host.api.EnqueueMapBuffer(host.queue, buffer, CL_FALSE, CL_MAP_READ, 8, 8, 0, nullptr,
                                                         done, nullptr);
                host.api.WaitForEvents(1, done);
                host.See(static_cast<int*>(mapped)[1]);
                host.api.EnqueueUnmapMemObject(host.queue, buffer, mapped, 0, nullptr, nullptr);
                host.api.Finish(host.queue);
              }),
              ElementsAre(5));
}

TEST(Memory, APinnedBufferStaysMappedAsAStagingArea) {
  const auto program = [](int value) {
    return [=](Host& host) {
      cl_mem pinned = host.Buffer(CL_MEM_ALLOC_HOST_PTR);
      cl_mem buffer = host.Buffer();
      int* staging = host.Map(pinned, CL_MAP_READ | CL_MAP_WRITE);
      std::fill_n(staging, kCount, host.replaying ? value : 3);
      host.api.EnqueueWriteBuffer(host.queue, buffer, CL_FALSE, 0, kBytes, staging, 0, nullptr, nullptr);
      host.Add(host.Kernel(), buffer, 1);
      host.api.EnqueueReadBuffer(host.queue, buffer, CL_TRUE, 0, kBytes, staging, 0, nullptr, nullptr);
      host.See(staging[9]);
    };
  };
  const Replayed replayed = RecordAndReplay(program(3));
  EXPECT_EQ(replayed.mismatch, "");
  EXPECT_THAT(replayed.seen, ElementsAre(4));
  ExpectCaught(program(2));
}

TEST(Memory, BytesThatCrossInAHostPointerWithoutAMapAreServedAndChecked) {
  if (!SharesHostMemory()) GTEST_SKIP() << "the device has memory of its own";
  const auto program = [](int value) {
    return [=](Host& host) {
      alignas(128) std::array<int, kCount> memory{};
      cl_mem buffer = host.Buffer(CL_MEM_USE_HOST_PTR, memory.data());
      cl_kernel kernel = host.Kernel();
      memory[1] = host.replaying ? value : 10;
      host.Add(kernel, buffer, 1);
      host.Add(kernel, buffer, 2);
      host.api.Finish(host.queue);
      host.See({memory[0], memory[1]});
    };
  };
  EXPECT_THAT(ExpectFaithful(program(10)), ElementsAre(3, 13));
  EXPECT_THAT(ExpectCaught(program(11)), HasSubstr("byte 4 of buffer#1"));
}

TEST(Memory, HostWritesBesideARunningKernelAreKeptOrRefused) {
  if (!HasFineGrainedSvm()) GTEST_SKIP() << "the device has no fine-grained SVM";
  const auto program = [](bool launches_again) {
    return [=](Host& host) {
      auto* svm = static_cast<int*>(
          host.api.SVMAlloc(host.context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, kBytes, 0));
      std::fill_n(svm, kCount, 0);
      cl_kernel kernel = host.Kernel("kernel void k(global int* a) { a[0] += 1; }", "k");
      host.api.SetKernelArgSVMPointer(kernel, 0, svm);
      host.Launch(kernel, 1);
      svm[32] = host.replaying ? 6 : 5;
      if (launches_again) host.Launch(kernel, 1);
      host.api.Finish(host.queue);
      host.See({svm[0], svm[32]});
      host.api.SVMFree(host.context, svm);
    };
  };
  EXPECT_THAT(RecordAndReplay(program(false)).seen, ElementsAre(1, 6));
  EXPECT_THROW(RecordAndReplay(program(true)), FileError);
}

TEST(Memory, AReadOnlyHostPointerIsNeverWritten) {
  static constexpr std::array<int, kCount> kTable alignas(128) = {1, 2, 3};
  ExpectFaithful([](Host& host) {
    cl_mem table = host.Buffer(CL_MEM_USE_HOST_PTR, const_cast<int*>(kTable.data()));
    cl_kernel kernel = host.Kernel("kernel void k(global int* a, global const int* t) { a[0] = t[2]; }", "k");
    cl_mem out = host.Filled(0);
    host.api.SetKernelArg(kernel, 0, sizeof(cl_mem), &out);
    host.api.SetKernelArg(kernel, 1, sizeof(cl_mem), &table);
    host.Launch(kernel, 1);
    host.Launch(kernel, 1);
    EXPECT_EQ(host.Read(out)[0], 3);
  });
}

TEST(Memory, ASubBufferSharesItsParentsBytesAndHistory) {
  const auto program = [](bool swap) {
    return [=](Host& host) {
      alignas(128) std::array<int, 2 * kCount> memory{};
      cl_mem parent = host.Buffer(CL_MEM_USE_HOST_PTR, memory.data(), 2 * kBytes);
      const cl_buffer_region region = {kBytes, kBytes};
      cl_mem part = host.Keep(host.api.CreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
      cl_command_queue other = host.Queue();
      if (swap && host.replaying) host.Read(parent, other);
      host.Write(part, Ints(kCount, 6));
      if (!swap || !host.replaying) host.Read(parent, other);
      int* mapped = host.Map(part, CL_MAP_READ);
      host.See(mapped == &memory[kCount] ? mapped[0] : -1);
      host.api.EnqueueUnmapMemObject(host.queue, part, mapped, 0, nullptr, nullptr);
      host.api.Finish(host.queue);
    };
  };
  EXPECT_THAT(ExpectFaithful(program(false)), ElementsAre(6));
  ExpectCaught(program(true));
}

TEST(Memory, WhatTheHostMayNotDoFailsAgain) {
  EXPECT_THAT(ExpectFaithful([](Host& host) {
                int value = 0;
                for (const cl_mem_flags flags : {CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_WRITE_ONLY}) {
                  host.See(host.api.EnqueueReadBuffer(host.queue, host.Buffer(flags), CL_TRUE, 0, 4, &value, 0, nullptr,
                                                      nullptr));
                }
              }),
              Each(CL_INVALID_OPERATION));
}

struct ImageCase {
  cl_mem_object_type type;
  Sizes extent;
};

class Images : public testing::TestWithParam<ImageCase> {
 protected:
  static constexpr size_t kRow = 32;
  static constexpr size_t kSlice = 128;

  // Pixels count up; what lies between them differs from run to run.
  static void Run(Host& host, bool changed) {
    const auto [type, extent] = GetParam();
    const bool is_1d_array = type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    const size_t slice = extent[2] > 1 ? kSlice : is_1d_array ? kRow : 0;
    const auto each_pixel = [&](size_t row_pitch, size_t slice_pitch, auto visit) {
      for (size_t i = 0; i < extent[0] * extent[1] * extent[2]; ++i) {
        const size_t y = i / extent[0] % extent[1];
        visit(i, i / extent[0] / extent[1] * slice_pitch + y * (is_1d_array ? slice_pitch : row_pitch) +
                     i % extent[0] * 4);
      }
    };
    const auto padding = static_cast<uint8_t>(host.replaying ? 0xaa : 0xbb);
    std::vector<uint8_t> memory(2 * kSlice, padding);
    each_pixel(kRow, slice, [&](size_t i, size_t at) { std::memset(&memory[at], static_cast<int>(i), 4); });
    if (changed && host.replaying) each_pixel(kRow, slice, [&](size_t i, size_t at) { memory[at + 3] ^= i == 2; });

    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc desc = {type, extent[0], extent[1], extent[2], is_1d_array ? extent[1] : extent[2]};
    if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER) desc.buffer = host.Buffer();
    cl_mem image = host.Keep(host.api.CreateImage(host.context, 0, &format, &desc, nullptr, nullptr));
    host.api.EnqueueWriteImage(host.queue, image, CL_TRUE, kZero.data(), extent.data(), kRow, slice, memory.data(), 0,
                               nullptr, nullptr);
    std::vector<uint8_t> back(memory.size(), padding);
    host.api.EnqueueReadImage(host.queue, image, CL_FALSE, kZero.data(), extent.data(), kRow, slice, back.data(), 0,
                              nullptr, nullptr);
    size_t row_pitch = 0;
    size_t slice_pitch = 0;
    auto* mapped = static_cast<uint8_t*>(
        host.api.EnqueueMapImage(host.queue, image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, kZero.data(), extent.data(),
                                 &row_pitch, &slice_pitch, 0, nullptr, nullptr, nullptr));
    if (changed) return;
    ASSERT_NE(mapped, nullptr);
    EXPECT_EQ(back, memory);
    each_pixel(row_pitch, slice_pitch, [&](size_t i, size_t at) { EXPECT_EQ(mapped[at]++, i); });
    host.api.EnqueueUnmapMemObject(host.queue, image, mapped, 0, nullptr, nullptr);
    host.api.Finish(host.queue);
  }
};

TEST_P(Images, PixelsReplayAndThePaddingIsLeftAlone) {
  ExpectFaithful([](Host& host) { Run(host, false); });
}

TEST_P(Images, AChangedPixelIsCaught) {
  EXPECT_THAT(ExpectCaught([](Host& host) { Run(host, true); }), HasSubstr("byte 11 of image#1"));
}

INSTANTIATE_TEST_SUITE_P(
    AllTypes, Images,
    testing::Values(ImageCase{CL_MEM_OBJECT_IMAGE1D, {5, 1, 1}}, ImageCase{CL_MEM_OBJECT_IMAGE1D_BUFFER, {5, 1, 1}},
                    ImageCase{CL_MEM_OBJECT_IMAGE1D_ARRAY, {5, 3, 1}}, ImageCase{CL_MEM_OBJECT_IMAGE2D, {5, 3, 1}},
                    ImageCase{CL_MEM_OBJECT_IMAGE2D_ARRAY, {5, 3, 2}}, ImageCase{CL_MEM_OBJECT_IMAGE3D, {5, 3, 2}}),
    [](const auto& info) { return std::to_string(info.index); });

// The kernel follows a pointer into one allocation, and leaves a pointer for the host.
void FollowPointers(Host& host, cl_svm_mem_flags flags, int target) {
  struct Node {
    Node* next;
    cl_long value;
  };
  std::array<Node*, 3> nodes{};
  const auto on_host = [&](const std::function<void()>& work) {
    for (Node* node : nodes) {
      if (flags == 0)
        host.api.EnqueueSVMMap(host.queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, node, sizeof(Node), 0, nullptr,
                               nullptr);
    }
    work();
    for (Node* node : nodes) {
      if (flags == 0) host.api.EnqueueSVMUnmap(host.queue, node, 0, nullptr, nullptr);
    }
  };
  for (Node*& node : nodes) {
    node = static_cast<Node*>(host.api.SVMAlloc(host.context, flags | CL_MEM_READ_WRITE, sizeof(Node), 0));
    host.AtEnd([&api = host.api, context = host.context, node] { api.SVMFree(context, node); });
  }
  on_host([&] {
    *nodes[0] = {nodes[host.replaying ? target : 1], 0};
    *nodes[1] = {nullptr, 10};
    *nodes[2] = {nullptr, 20};
  });
  cl_kernel kernel = host.Kernel(
      "typedef struct N { global struct N* next; long value; } N;"
      "kernel void k(global N* n) { n->value = n->next->value; n->next->next = n; n->next = 0; }",
      "k");
  host.api.SetKernelArgSVMPointer(kernel, 0, nodes[0]);
  host.api.SetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 2 * sizeof(Node*), &nodes[1]);
  host.Launch(kernel, 1);
  host.api.Finish(host.queue);
  on_host([&] {
    host.See({static_cast<int>(nodes[0]->value), nodes[1]->next == nodes[0], nodes[0]->next == nullptr});
  });
  host.api.Finish(host.queue);
}

TEST(Memory, PointersInsideSvmAreMovedBothWays) {
  for (const cl_svm_mem_flags flags : {0, CL_MEM_SVM_FINE_GRAIN_BUFFER}) {
    if (flags != 0 && !HasFineGrainedSvm()) continue;
    const Replayed same = RecordAndReplay([&](Host& host) { FollowPointers(host, flags, 1); });
    EXPECT_EQ(same.mismatch, "");
    EXPECT_THAT(same.seen, ElementsAre(10, 1, 1));
    EXPECT_THAT(ExpectCaught([&](Host& host) { FollowPointers(host, flags, 2); }), HasSubstr("a pointer into svm#3"));
  }
}

TEST(Memory, SvmCopiesToAndFromPlainMemory) {
  const auto program = [](int value) {
    return [=](Host& host) {
      void* svm = host.api.SVMAlloc(host.context, CL_MEM_READ_WRITE, kBytes, 0);
      const Ints in(kCount, host.replaying ? value : 8);
      Ints out(kCount);
      host.api.EnqueueSVMMemcpy(host.queue, CL_FALSE, svm, in.data(), kBytes, 0, nullptr, nullptr);
      host.api.EnqueueSVMMemcpy(host.queue, CL_TRUE, out.data(), svm, kBytes, 0, nullptr, nullptr);
      host.See(out);
      host.api.SVMFree(host.context, svm);
    };
  };
  EXPECT_THAT(ExpectFaithful(program(8)), Each(8));
  ExpectCaught(program(9));
}

TEST(Memory, ABufferMadeBehindOurBackIsAdopted) {
  const ScratchFolder folder;
  const auto use = [](Host& host, cl_mem first, cl_mem second, int value) {
    host.Write(first, Ints(kCount, value));
    host.See(host.Map(first, CL_MAP_READ)[5]);
    host.Add(host.Kernel(kAdd, "add", "-cl-kernel-arg-info"), second, 2);
    host.See(host.Read(second)[5]);
  };
  const auto seen = Record(folder / "t.cltape", [&](Host& host) {
    RealBackend real;
    Ints ones(kCount, 1);
    use(host, real.CreateBuffer(host.context, 0, kBytes, nullptr, nullptr),
        real.CreateBuffer(host.context, CL_MEM_COPY_HOST_PTR, kBytes, ones.data(), nullptr), 7);
  });
  EXPECT_THAT(seen, ElementsAre(7, 3));
  std::array<void*, 2> foreign{};
  const auto replay = [&](int value) {
    return Replay(folder / "t.cltape", [&](Host& host) {
      use(host, reinterpret_cast<cl_mem>(&foreign[0]), reinterpret_cast<cl_mem>(&foreign[1]), value);
    });
  };
  EXPECT_EQ(replay(7).mismatch, "");
  EXPECT_EQ(replay(7).seen, seen);
  EXPECT_NE(replay(8).mismatch, "");
}

TEST(Memory, NothingIsReadThroughAnArgumentThatTheDriverRejects) {
  void* guard = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const auto seen = ExpectFaithful([&](Host& host) {
    cl_mem buffer = host.Filled(0);
    cl_int status = 0;
    host.See(host.api.EnqueueWriteBuffer(host.queue, buffer, CL_TRUE, 0, size_t{1} << 60, guard, 0, nullptr, nullptr));
    host.See(host.api.EnqueueWriteBuffer(host.queue, nullptr, CL_TRUE, 0, 16, guard, 0, nullptr, nullptr));
    host.See(host.api.EnqueueReadBuffer(host.queue, buffer, CL_TRUE, 0, 16, nullptr, 0, nullptr, nullptr));
    host.See(host.api.SetKernelArg(host.Kernel(), 9, 8, guard));
    host.See(host.api.EnqueueNDRangeKernel(nullptr, host.Kernel(), 3, nullptr, static_cast<size_t*>(guard), nullptr, 0,
                                           nullptr, nullptr));
    host.api.CreateBuffer(host.context, CL_MEM_COPY_HOST_PTR, ~size_t{0}, guard, &status);
    host.See(status);
  });
  EXPECT_THAT(seen, Each(testing::Lt(0)));
  munmap(guard, 4096);
}

}  // namespace
}  // namespace cltape::test
