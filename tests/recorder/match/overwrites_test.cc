// Bytes that nothing can read may differ, and no others.
#include <gmock/gmock.h>

#include "recorder/host.h"

namespace cltape::test {
namespace {

// Other bytes in each run.
struct alignas(128) Litter {
  explicit Litter(const Host& host) { values.fill(host.replaying ? -1 : 0); }
  std::array<int, kCount> values;
};

void FillWith(Host& host, cl_mem buffer, int value, size_t offset = 0, size_t size = kBytes) {
  host.api.EnqueueFillBuffer(host.queue, buffer, &value, sizeof value, offset, size, 0, nullptr, nullptr);
}

void WriteThroughMap(Host& host, cl_mem buffer, cl_map_flags flags, size_t first, size_t count) {
  void* mapped = host.api.EnqueueMapBuffer(host.queue, buffer, CL_TRUE, flags, first * sizeof(int), count * sizeof(int),
                                           0, nullptr, nullptr, nullptr);
  if (mapped != nullptr) std::fill_n(static_cast<int*>(mapped), count, 5);
  host.api.EnqueueUnmapMemObject(host.queue, buffer, mapped, 0, nullptr, nullptr);
}

TEST(Overwrites, AMapThatInvalidatesDiscardsItsRegionAndNoMore) {
  const auto program = [](cl_mem_flags flags, cl_map_flags map, size_t end) {
    return [=](Host& host) {
      Litter litter(host);
      cl_mem buffer = host.Buffer(flags, litter.values.data());
      WriteThroughMap(host, buffer, map, 0, kCount / 2);
      WriteThroughMap(host, buffer, map, kCount / 2, end - kCount / 2);
      host.See(host.Read(buffer));
    };
  };
  for (const cl_mem_flags flags : {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR}) {
    EXPECT_THAT(ExpectFaithful(program(flags, CL_MAP_WRITE_INVALIDATE_REGION, kCount)), testing::Each(5));
    EXPECT_THAT(ExpectCaught(program(flags, CL_MAP_WRITE_INVALIDATE_REGION, kCount - 1)),
                testing::HasSubstr("data:buffer#1:252-255"));
    ExpectCaught(program(flags, CL_MAP_WRITE, kCount));
  }
}

TEST(Overwrites, OnlyAMigrationThatDiscardsEndsTheContents) {
  const auto program = [](cl_mem_migration_flags flags) {
    return [=](Host& host) {
      cl_mem buffer = host.Buffer(CL_MEM_COPY_HOST_PTR, Litter(host).values.data());
      host.api.EnqueueMigrateMemObjects(host.queue, 1, &buffer, flags, 0, nullptr, nullptr);
      cl_kernel kernel = host.Kernel("kernel void k(global int* a, int n) { a[get_global_id(0)] = n; }", "k");
      host.Add(kernel, buffer, 3);
      host.See(host.Read(buffer));
    };
  };
  ExpectFaithful(program(CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED));
  ExpectCaught(program(0));
}

TEST(Overwrites, AHostPointerGetsAllOfAFillOverOtherBytes) {
  if (!SharesHostMemory()) GTEST_SKIP() << "the device has memory of its own";
  const Replayed replayed = RecordAndReplay([](Host& host) {
    Litter litter(host);
    cl_mem buffer = host.Buffer(CL_MEM_USE_HOST_PTR, litter.values.data());
    FillWith(host, buffer, 0, 0, kBytes / 2);  // In the recording, these change nothing.
    FillWith(host, buffer, 0, kBytes / 2, kBytes / 2);
    host.api.Finish(host.queue);
    host.See(Ints(litter.values.begin(), litter.values.end()));
    host.Add(host.Kernel(), buffer, 0);
    host.api.Finish(host.queue);
  });
  EXPECT_EQ(replayed.mismatch, "");
  EXPECT_THAT(replayed.seen, testing::Each(0));
}

TEST(Overwrites, AWriteThatTheHostCanSeeInItsOwnMemoryIsChecked) {
  ExpectCaught([](Host& host) {
    alignas(128) std::array<int, kCount> memory{};
    cl_mem buffer = host.Buffer(CL_MEM_USE_HOST_PTR, memory.data());
    host.Write(buffer, Ints(kCount, host.replaying ? 2 : 1));
    host.See(memory[0]);
    host.Write(buffer, Ints(kCount, 3));
  });
}

TEST(Overwrites, ACopyOverAnImageEndsItsContentsAndOneFromItReadsThem) {
  const auto program = [](bool from_image) {
    return [=](Host& host) {
      const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
      const cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, 8, 8};
      const Sizes extent = {8, 8, 1};
      cl_mem image = host.Keep(host.api.CreateImage(host.context, CL_MEM_COPY_HOST_PTR, &format, &desc,
                                                    Litter(host).values.data(), nullptr));
      cl_mem buffer = host.Filled(4);
      for (const bool reads : {from_image, !from_image}) {
        reads ? host.api.EnqueueCopyImageToBuffer(host.queue, image, buffer, kZero.data(), extent.data(), 0, 0, nullptr,
                                                  nullptr)
              : host.api.EnqueueCopyBufferToImage(host.queue, buffer, image, 0, kZero.data(), extent.data(), 0, nullptr,
                                                  nullptr);
      }
      host.See(host.Read(buffer));
    };
  };
  EXPECT_THAT(ExpectFaithful(program(false)), testing::Each(4));
  ExpectCaught(program(true));
}

TEST(Overwrites, SvmMayDifferBeforeAFillUnlessAnyKernelRunsInBetween) {
  const auto program = [](cl_svm_mem_flags flags, bool launches) {
    return [=](Host& host) {
      auto* svm = static_cast<int*>(host.api.SVMAlloc(host.context, CL_MEM_READ_WRITE | flags, kBytes, 0));
      const Litter litter(host);
      if (flags != 0) std::ranges::copy(litter.values, svm);
      if (flags == 0)
        host.api.EnqueueSVMMemcpy(host.queue, CL_TRUE, svm, litter.values.data(), kBytes, 0, nullptr, nullptr);
      if (launches) host.Add(host.Kernel(), host.Filled(0), 1);
      const int zero = 0;
      Ints back(kCount, 1);
      host.api.EnqueueSVMMemFill(host.queue, svm, &zero, sizeof zero, kBytes, 0, nullptr, nullptr);
      host.api.EnqueueSVMMemcpy(host.queue, CL_TRUE, back.data(), svm, kBytes, 0, nullptr, nullptr);
      host.See(flags != 0 ? Ints(svm, svm + kCount) : back);
      host.api.SVMFree(host.context, svm);
    };
  };
  ExpectFaithful(program(0, false));
  ExpectCaught(program(0, true));
  if (HasFineGrainedSvm()) ExpectFaithful(program(CL_MEM_SVM_FINE_GRAIN_BUFFER, false));
}

TEST(Overwrites, AnotherQueueOverwritesOnlyIfItIsOrderedAfterTheUpload) {
  const auto program = [](bool waits) {
    return [=](Host& host) {
      cl_command_queue other = host.Queue();
      cl_mem buffer = host.Buffer();
      const Litter litter(host);
      const int three = 3;
      cl_event* sent = host.NewEvent();
      host.api.EnqueueWriteBuffer(other, buffer, CL_FALSE, 0, kBytes, litter.values.data(), 0, nullptr, sent);
      host.api.Flush(other);
      host.api.EnqueueFillBuffer(host.queue, buffer, &three, sizeof three, 0, kBytes, waits ? 1 : 0,
                                 waits ? sent : nullptr, nullptr);
      host.api.Finish(other);
      host.See(host.Read(buffer));
    };
  };
  EXPECT_THAT(ExpectFaithful(program(true)), testing::Each(3));
  ExpectCaught(program(false));
}

TEST(Overwrites, AUserEventCanLetAReadComeBetweenTheUploadAndTheOverwrite) {
  for (const bool upload_is_gated : {false, true}) {
    ExpectCaught([&](Host& host) {
      cl_command_queue other = upload_is_gated ? host.queue : host.Queue();
      cl_mem buffer = host.Buffer();
      cl_mem copy = host.Buffer();
      const Litter litter(host);
      const int three = 3;
      cl_event gate = host.UserEvent();
      const auto overwrite = [&] {
        host.api.EnqueueFillBuffer(host.queue, buffer, &three, sizeof three, 0, kBytes, 1, &gate, nullptr);
      };
      host.api.EnqueueWriteBuffer(host.queue, buffer, upload_is_gated ? CL_FALSE : CL_TRUE, 0, kBytes,
                                  litter.values.data(), upload_is_gated ? 1 : 0, upload_is_gated ? &gate : nullptr,
                                  nullptr);
      if (!upload_is_gated) overwrite();
      host.api.EnqueueCopyBuffer(other, buffer, copy, 0, 0, kBytes, 0, nullptr, nullptr);
      if (!upload_is_gated) host.api.Finish(other);
      host.api.SetUserEventStatus(gate, CL_COMPLETE);
      if (upload_is_gated) overwrite();
      host.See(host.Read(copy));
    });
  }
}

TEST(Overwrites, TheHostPointerOfABufferThatNothingUsesMayDiffer) {
  const auto program = [](cl_mem_flags flags, bool is_argument) {
    return [=](Host& host) {
      cl_kernel kernel = host.Kernel();
      Litter litter(host);
      cl_mem buffer = host.api.CreateBuffer(host.context, flags, kBytes, litter.values.data(), nullptr);
      if (is_argument) host.api.SetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
      host.api.ReleaseMemObject(buffer);
      host.api.Finish(host.queue);
    };
  };
  ExpectFaithful(program(CL_MEM_USE_HOST_PTR, false));
  ExpectCaught(program(CL_MEM_USE_HOST_PTR, true));  // A driver may keep it for a launch.
  ExpectCaught(program(CL_MEM_COPY_HOST_PTR, false));
}

}  // namespace
}  // namespace cltape::test
