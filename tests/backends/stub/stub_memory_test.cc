#include <cstring>

#include "backends/stub_fixture.h"
#include "cltape/error.h"

namespace cltape {
namespace {

using Bytes = std::vector<uint8_t>;

class StubMemory : public StubTest {
 protected:
  Bytes Read(cl_mem buffer, size_t offset, size_t size) {
    Bytes bytes(size, 0xee);
    EXPECT_EQ(stub.EnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, bytes.data(), 0, nullptr, nullptr),
              CL_SUCCESS);
    return bytes;
  }

  uint8_t* Map(cl_mem buffer, cl_map_flags flags, size_t offset, size_t size) {
    return static_cast<uint8_t*>(
        stub.EnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, size, 0, nullptr, nullptr, &status));
  }

  cl_int status = CL_SUCCESS;
};

TEST_F(StubMemory, ReadsGiveZerosOrTheCannedBytesOverAndOver) {
  cl_mem buffer = NewBuffer(16);
  EXPECT_EQ(Read(buffer, 0, 3), (Bytes{0, 0, 0}));
  stub.SetReadBytes({1, 2, 3});
  EXPECT_EQ(Read(buffer, 4, 8), (Bytes{1, 2, 3, 1, 2, 3, 1, 2}));
  EXPECT_EQ(Read(nullptr, 0, 2), (Bytes{1, 2}));
  EXPECT_EQ(Map(buffer, CL_MAP_READ, 4, 8)[4], 2);
}

TEST_F(StubMemory, AnObjectsOwnContentsAreReadByOffset) {
  cl_mem buffer = NewBuffer(8);
  stub.SetReadBytes({9});
  stub.SetContents<uint8_t>(buffer, {1, 2, 3, 4});
  EXPECT_EQ(Read(buffer, 2, 4), (Bytes{3, 4, 0, 0}));
  EXPECT_EQ(*Map(buffer, CL_MAP_READ, 1, 2), 2);
  EXPECT_EQ(Read(NewBuffer(8), 0, 1), Bytes{9});
  EXPECT_THROW(stub.SetContents<int>(nullptr, {1}), Error);
}

TEST_F(StubMemory, ARectangleLeavesTheBytesBetweenItsRowsAlone) {
  stub.SetReadBytes({1, 2, 3, 4});
  Bytes host(8, 0xee);
  const std::array<size_t, 3> zero = {0, 0, 0}, origin = {1, 0, 0}, region = {2, 2, 1};
  stub.EnqueueReadBufferRect(queue, NewBuffer(4), CL_FALSE, zero.data(), origin.data(), region.data(), 0, 0, 4, 0,
                             host.data(), 0, nullptr, nullptr);
  EXPECT_EQ(host, (Bytes{0xee, 1, 2, 0xee, 0xee, 3, 4, 0xee}));
}

TEST_F(StubMemory, NothingIsTouchedOutsideAnObject) {
  cl_mem buffer = NewBuffer(4);
  EXPECT_EQ(Read(buffer, 3, 2), (Bytes{0xee, 0xee}));
  EXPECT_EQ(Map(buffer, CL_MAP_WRITE, 3, 2), nullptr);
  EXPECT_EQ(status, CL_INVALID_VALUE);
  EXPECT_EQ(Map(NewBuffer(size_t{1} << 62), CL_MAP_WRITE, 0, 8), nullptr);
  EXPECT_EQ(status, CL_MAP_FAILURE);
}

TEST_F(StubMemory, WhatIsWrittenToAMapShowsInItsUnmap) {
  cl_mem buffer = NewBuffer(16);
  uint8_t* mapped = Map(buffer, CL_MAP_WRITE, 4, 4);
  std::memset(mapped, 'a', 3);
  EXPECT_EQ(Ask<cl_uint>(&Backend::GetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1U);
  stub.EnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr);
  EXPECT_EQ(stub.calls().back().DataAs<uint8_t>(), (Bytes{'a', 'a', 'a', 0}));
  EXPECT_EQ(Ask<cl_uint>(&Backend::GetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 0U);
}

TEST_F(StubMemory, AMapOfUseHostPtrIsTheHostsOwnMemory) {
  Bytes host(16, 7);
  cl_mem buffer = stub.CreateBuffer(context, CL_MEM_USE_HOST_PTR, host.size(), host.data(), nullptr);
  const cl_buffer_region region = {8, 8};
  cl_mem part = stub.CreateSubBuffer(buffer, CL_MEM_READ_ONLY, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  EXPECT_EQ(Map(part, CL_MAP_READ, 2, 4), &host[10]);
  EXPECT_EQ(host, Bytes(16, 7));
  EXPECT_EQ(Ask<void*>(&Backend::GetMemObjectInfo, part, CL_MEM_HOST_PTR), &host[8]);
  EXPECT_EQ(Ask<size_t>(&Backend::GetMemObjectInfo, part, CL_MEM_OFFSET), 8U);
  EXPECT_EQ(Ask<cl_mem>(&Backend::GetMemObjectInfo, part, CL_MEM_ASSOCIATED_MEMOBJECT), buffer);
  EXPECT_EQ(Ask<cl_mem_flags>(&Backend::GetMemObjectInfo, part, CL_MEM_FLAGS),
            cl_mem_flags{CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR});
}

TEST_F(StubMemory, AnImageMapHasThePitchesOfItsType) {
  struct Case {
    cl_mem_object_type type;
    std::array<size_t, 3> origin;
    size_t slice_pitch;
  };
  Bytes contents(4 * 5 * 3 * 2);
  for (size_t i = 0; i < contents.size(); ++i) contents[i] = i;
  for (const Case& one : {Case{CL_MEM_OBJECT_IMAGE1D, {4, 0, 0}, 0},
                          {CL_MEM_OBJECT_IMAGE1D_BUFFER, {4, 0, 0}, 0},
                          {CL_MEM_OBJECT_IMAGE1D_ARRAY, {4, 1, 0}, 20},
                          {CL_MEM_OBJECT_IMAGE2D, {4, 2, 0}, 0},
                          {CL_MEM_OBJECT_IMAGE2D_ARRAY, {4, 2, 1}, 60},
                          {CL_MEM_OBJECT_IMAGE3D, {4, 2, 1}, 60}}) {
    SCOPED_TRACE(one.type);
    const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc desc = {
        .image_type = one.type, .image_width = 5, .image_height = 3, .image_depth = 2, .image_array_size = 2};
    if (one.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) desc.buffer = NewBuffer(20);
    cl_mem image = stub.CreateImage(context, CL_MEM_READ_WRITE, &format, &desc, nullptr, nullptr);
    stub.SetContents(image, contents);
    const std::array<size_t, 3> pixel = {1, 1, 1};
    size_t row_pitch = 0;
    size_t slice_pitch = 99;
    const auto* mapped =
        static_cast<uint8_t*>(stub.EnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, one.origin.data(), pixel.data(),
                                                   &row_pitch, &slice_pitch, 0, nullptr, nullptr, nullptr));
    ASSERT_NE(mapped, nullptr);
    EXPECT_EQ(mapped[3], 4 * one.origin[0] + 20 * one.origin[1] + 60 * one.origin[2] + 3);
    EXPECT_EQ(row_pitch, 20U);
    EXPECT_EQ(slice_pitch, one.slice_pitch);
    EXPECT_EQ(Ask<size_t>(&Backend::GetImageInfo, image, CL_IMAGE_SLICE_PITCH), one.slice_pitch);
    EXPECT_EQ(Ask<cl_uint>(&Backend::GetMemObjectInfo, image, CL_MEM_TYPE), one.type);
  }
}

TEST_F(StubMemory, SvmIsAlignedMemoryThatFillsAndCopiesReach) {
  auto* svm = static_cast<uint8_t*>(stub.SVMAlloc(context, CL_MEM_READ_WRITE, 8, 1 << 16));
  ASSERT_NE(svm, nullptr);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(svm) % (1 << 16), 0U);
  stub.EnqueueSVMMemFill(queue, svm + 2, "ab", 2, 4, 0, nullptr, nullptr);
  stub.EnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, svm, 8, 0, nullptr, nullptr);
  svm[0] = 1;
  stub.EnqueueSVMUnmap(queue, svm, 0, nullptr, nullptr);
  Bytes host(8, 0xee);
  stub.EnqueueSVMMemcpy(queue, CL_TRUE, host.data(), svm, 8, 0, nullptr, nullptr);
  EXPECT_EQ(host, (Bytes{1, 0, 'a', 'b', 'a', 'b', 0, 0}));
  stub.SVMFree(context, svm);
}

}  // namespace
}  // namespace cltape
