#include <sys/mman.h>
#include <unistd.h>

#include <array>

#include "mock_bench.h"

namespace cltape {
namespace {

using testing::_;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Each test lets its matcher choose this error, so that a call's status tells whether it matched.
constexpr cl_int kMatched = CL_INVALID_OPERATION;

class MockMatchers : public testing::Test, public MockBench {
 protected:
  bool KernelMatches(cl_kernel kernel, const testing::Matcher<cl_kernel>& matcher) {
    testing::Mock::VerifyAndClear(&mock);
    ON_CALL(mock, EnqueueTask(_, matcher, _, _, _)).WillByDefault(FailWith(kMatched));
    return mock.EnqueueTask(queue, kernel, 0, nullptr, nullptr) == kMatched;
  }

  bool ArgMatches(size_t size, const void* value, const testing::Matcher<const void*>& matcher) {
    testing::Mock::VerifyAndClear(&mock);
    ON_CALL(mock, SetKernelArg(_, _, _, matcher)).WillByDefault(FailWith(kMatched));
    return mock.SetKernelArg(blur, 0, size, value) == kMatched;
  }

  bool WriteMatches(cl_mem to, size_t size, const void* data, const testing::Matcher<const void*>& matcher) {
    testing::Mock::VerifyAndClear(&mock);
    ON_CALL(mock, EnqueueWriteBuffer(_, _, _, _, _, matcher, _, _, _)).WillByDefault(FailWith(kMatched));
    return Write(to, size, data) == kMatched;
  }

  cl_kernel blur = NewKernel("blur");
  std::array<int, 4> numbers = {1, 2, 3, 4};
};

TEST_F(MockMatchers, KernelNamedTakesANameOrAMatcher) {
  EXPECT_TRUE(KernelMatches(blur, KernelNamed("blur")));
  EXPECT_TRUE(KernelMatches(mock.CloneKernel(blur, nullptr), KernelNamed(testing::StartsWith("bl"))));
  EXPECT_FALSE(KernelMatches(blur, KernelNamed("blu")));
  EXPECT_FALSE(KernelMatches(nullptr, KernelNamed(_)));
}

TEST_F(MockMatchers, KernelNamedKnowsKernelsThatWereMadeAllAtOnce) {
  std::array<cl_kernel, 2> kernels = {};
  ASSERT_THAT(mock.CreateKernelsInProgram(BuiltProgram(), 2, kernels.data(), nullptr), IsSuccess());
  EXPECT_TRUE(KernelMatches(kernels[1], KernelNamed("sharpen")));
  EXPECT_FALSE(KernelMatches(kernels[0], KernelNamed("sharpen")));
}

TEST(MockMatchersOverABackend, KnowItsKernelsNamesButNotTheirArguments) {
  StubBackend stub;
  MockBench bench(stub);
  cl_kernel kernel = stub.CreateKernel(bench.BuiltProgram(), "blur", nullptr);
  EXPECT_CALL(bench.mock, EnqueueTask(_, KernelNamed("blur"), _, _, _)).Times(2);
  bench.mock.EnqueueTask(bench.queue, kernel, 0, nullptr, nullptr);
  EXPECT_CALL(bench.mock, EnqueueTask(_, HasArg(0, 1), _, _, _)).Times(0);
  EXPECT_THAT(FailuresOf([&] { bench.mock.EnqueueTask(bench.queue, kernel, 0, nullptr, nullptr); }),
              HasSubstr("HasArg can't tell argument 0 of kernel#1"));
}

TEST_F(MockMatchers, AKernelOfUnknownNameFailsTheTest) {
  EXPECT_THAT(FailuresOf([&] { KernelMatches(static_cast<cl_kernel>(NewHandle()), Not(KernelNamed("blur"))); }),
              HasSubstr("KernelNamed can't tell the name of kernel#2"));
}

TEST_F(MockMatchers, OutsideACallTheyFailTheTest) {
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(blur, Not(KernelNamed("blur"))), "KernelNamed works only in a call");
}

TEST_F(MockMatchers, ObjectNamedCountsAsMessagesDo) {
  cl_mem second = mock.CreateBuffer(context, 0, 4, nullptr, nullptr);
  ON_CALL(mock, RetainMemObject(ObjectNamed("buffer#2"))).WillByDefault(FailWith(kMatched));
  EXPECT_EQ(mock.RetainMemObject(second), kMatched);
  EXPECT_NE(mock.RetainMemObject(buffer), kMatched);
  EXPECT_NE(mock.RetainMemObject(nullptr), kMatched);
  EXPECT_THAT([] { ObjectNamed("bufer#2"); }, testing::ThrowsMessage<Error>(HasSubstr("got \"bufer#2\"")));
}

TEST_F(MockMatchers, ArgValueNeedsTheSizeOfItsType) {
  const float two = 2;
  EXPECT_TRUE(ArgMatches(sizeof two, &two, ArgValueIs(2.0F)));
  EXPECT_TRUE(ArgMatches(sizeof two, &two, ArgValueIs<float>(testing::Gt(1))));
  EXPECT_TRUE(ArgMatches(sizeof(cl_mem), &buffer, ArgValueIs(buffer)));
  EXPECT_TRUE(ArgMatches(sizeof(cl_mem), &buffer, ArgValueIs<cl_mem>(ObjectNamed("buffer#1"))));
  EXPECT_TRUE(ArgMatches(sizeof numbers, &numbers, ArgValueIs<std::array<int, 4>>(ElementsAre(1, 2, 3, 4))));
  EXPECT_FALSE(ArgMatches(sizeof two, &two, ArgValueIs<float>(3)));
  EXPECT_FALSE(ArgMatches(sizeof two, &two, ArgValueIs<double>(_)));
  EXPECT_FALSE(ArgMatches(2, &two, ArgValueIs<float>(_)));
  EXPECT_FALSE(ArgMatches(sizeof two, nullptr, ArgValueIs<float>(_)));
}

TEST_F(MockMatchers, HasArgSeesWhatWasLastSetWithSuccess) {
  EXPECT_FALSE(KernelMatches(blur, HasArg<int>(0, _)));
  auto* svm = static_cast<int*>(mock.SVMAlloc(context, 0, 16, 0));
  mock.SetKernelArg(blur, 0, sizeof(int), &numbers[0]);
  mock.SetKernelArg(blur, 0, sizeof(int), &numbers[1]);
  mock.SetKernelArg(blur, 1, sizeof(cl_mem), &buffer);
  mock.SetKernelArg(blur, 2, 256, nullptr);
  mock.SetKernelArgSVMPointer(blur, 3, svm + 1);
  ASSERT_TRUE(ArgMatches(sizeof(int), &numbers[2], _));
  EXPECT_TRUE(KernelMatches(blur, AllOf(HasArg(0, 2), HasArg(1, buffer), HasLocalArg(2, 256), HasArg(3, svm + 1))));
  EXPECT_FALSE(KernelMatches(blur, HasArg(0, 1)));
  EXPECT_FALSE(KernelMatches(blur, HasArg<int>(2, _)));
  EXPECT_FALSE(KernelMatches(blur, HasLocalArg(2, 128)));
  EXPECT_FALSE(KernelMatches(blur, HasLocalArg(0, _)));
  EXPECT_FALSE(KernelMatches(blur, HasArg(3, svm)));
}

TEST_F(MockMatchers, WorkSizeNeedsExactlyItsDimensions) {
  ON_CALL(mock, EnqueueNDRangeKernel(_, _, _, _, WorkSizeIs(8, testing::Ge(4U)), _, _, _, _))
      .WillByDefault(FailWith(kMatched));
  EXPECT_EQ(Launch(blur, {8, 5}), kMatched);
  EXPECT_NE(Launch(blur, {8, 3}), kMatched);
  EXPECT_NE(Launch(blur, {8}), kMatched);
  EXPECT_NE(Launch(blur, {8, 5, 1}), kMatched);
  EXPECT_NE(Launch(blur, {8, 5, 1, 1}), kMatched);

  const size_t local = 2;
  ON_CALL(mock, EnqueueNDRangeKernel(_, _, _, _, _, WorkSizeIs(_), _, _, _)).WillByDefault(FailWith(kMatched));
  EXPECT_EQ(Launch(blur, {8}, &local), kMatched);
  EXPECT_NE(Launch(blur, {8}, nullptr), kMatched);
}

TEST_F(MockMatchers, DataIsAllThatIsWritten) {
  EXPECT_TRUE(WriteMatches(buffer, 12, &numbers, DataIs<int>({1, 2, 3})));
  EXPECT_TRUE(WriteMatches(buffer, 4, &numbers, DataIs(std::vector<int>{1})));
  EXPECT_TRUE(WriteMatches(buffer, 16, &numbers, DataIs<int>(testing::Each(testing::Lt(5)))));
  EXPECT_TRUE(WriteMatches(static_cast<cl_mem>(NewHandle()), 8, &numbers, DataIs({1, 2})));
  EXPECT_FALSE(WriteMatches(buffer, 12, &numbers, DataIs({1, 2, 4})));
  EXPECT_FALSE(WriteMatches(buffer, 12, &numbers, DataIs({1, 2})));
  EXPECT_FALSE(WriteMatches(buffer, 12, &numbers, DataIs({1, 2, 3, 4})));
  EXPECT_FALSE(WriteMatches(buffer, 6, &numbers, DataIs<int>(_)));
  EXPECT_FALSE(WriteMatches(buffer, 4, nullptr, DataIs<int>(_)));
  EXPECT_FALSE(WriteMatches(buffer, 20, &numbers, DataIs<int>(_)));
}

TEST_F(MockMatchers, TheyStopAtTheEndOfReadableMemory) {
  const auto page = static_cast<size_t>(getpagesize());
  auto* pages = static_cast<char*>(mmap(nullptr, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + page, page, PROT_NONE), 0);
  const char* last = pages + page - sizeof(int);
  EXPECT_TRUE(WriteMatches(buffer, 4, last, DataIs({0})));
  EXPECT_FALSE(WriteMatches(buffer, 4, last, DataIs({0, 0})));
  EXPECT_FALSE(WriteMatches(buffer, 8, last, DataIs<int>(_)));
  EXPECT_FALSE(WriteMatches(nullptr, SIZE_MAX, last, DataIs<char>(_)));
  EXPECT_FALSE(ArgMatches(4, last, ArgValueIs<cl_long>(_)));
  munmap(pages, 2 * page);
}

TEST_F(MockMatchers, AnImagesDataComesWithoutPadding) {
  ON_CALL(mock, EnqueueWriteImage(_, _, _, CoordinatesAre(1, _, 0), CoordinatesAre(2, 2, 1), _, _,
                                  DataIs<char>({'a', 'b', 'c', 'd'}), _, _, _))
      .WillByDefault(FailWith(kMatched));
  const auto write = [&](cl_mem image, size_t x, const char* pixels) {
    const std::array<size_t, 3> origin = {x, 0, 0};
    const std::array<size_t, 3> region = {2, 2, 1};
    return mock.EnqueueWriteImage(queue, image, CL_TRUE, origin.data(), region.data(), 3, 0, pixels, 0, {}, {});
  };
  EXPECT_EQ(write(NewImage(), 1, "ab.cd"), kMatched);
  EXPECT_NE(write(NewImage(), 1, "abcd."), kMatched);
  EXPECT_NE(write(NewImage(), 0, "ab.cd"), kMatched);
  EXPECT_THAT(FailuresOf([&] { write(static_cast<cl_mem>(NewHandle()), 1, "ab.cd"); }),
              HasSubstr("DataIs can't tell the layout of image#4"));
}

TEST_F(MockMatchers, DataIsServesHostPointersPatternsAndMappings) {
  ON_CALL(mock, CreateBuffer(_, _, _, DataIs({1, 2}), _)).WillByDefault(FailWith(kMatched));
  EXPECT_EQ(mock.CreateBuffer(context, CL_MEM_COPY_HOST_PTR, 8, &numbers, nullptr), nullptr);
  EXPECT_NE(mock.CreateBuffer(context, 0, 8, &numbers, nullptr), nullptr);

  ON_CALL(mock, EnqueueFillBuffer(_, _, DataIs({2}), _, _, _, _, _, _)).WillByDefault(FailWith(kMatched));
  EXPECT_EQ(mock.EnqueueFillBuffer(queue, buffer, &numbers[1], 4, 0, 16, 0, nullptr, nullptr), kMatched);
  EXPECT_NE(mock.EnqueueFillBuffer(queue, buffer, &numbers[2], 4, 0, 16, 0, nullptr, nullptr), kMatched);

  ON_CALL(mock, EnqueueUnmapMemObject(_, _, DataIs({9}), _, _, _)).WillByDefault(FailWith(kMatched));
  const auto store = [&](int value) {
    void* mapped = mock.EnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 4, 4, 0, nullptr, nullptr, nullptr);
    *static_cast<int*>(mapped) = value;
    return mock.EnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr);
  };
  EXPECT_NE(store(8), kMatched);
  EXPECT_EQ(store(9), kMatched);
}

TEST_F(MockMatchers, WaitListIsAsLongAsTheCallSays) {
  const std::array<cl_event, 2> events = {mock.CreateUserEvent(context, {}), mock.CreateUserEvent(context, {})};
  ON_CALL(mock, WaitForEvents(_, WaitListIs(ElementsAre(events[0])))).WillByDefault(FailWith(kMatched));
  ON_CALL(mock, WaitForEvents(_, WaitListIs(testing::IsEmpty()))).WillByDefault(FailWith(kMatched));
  EXPECT_EQ(mock.WaitForEvents(1, events.data()), kMatched);
  EXPECT_EQ(mock.WaitForEvents(0, nullptr), kMatched);
  EXPECT_NE(mock.WaitForEvents(2, events.data()), kMatched);
  EXPECT_NE(mock.WaitForEvents(1, &events[1]), kMatched);
  EXPECT_NE(mock.WaitForEvents(1, nullptr), kMatched);
}

TEST_F(MockMatchers, SourceIsJoinsTheStringsAtTheirLengths) {
  std::array<const char*, 2> strings = {"kernel and more", " void f"};
  const std::array<size_t, 2> lengths = {6, 0};
  EXPECT_CALL(mock, CreateProgramWithSource(_, _, SourceIs("kernel void f"), _, _));
  EXPECT_THAT(FailuresOf([&] { mock.CreateProgramWithSource(context, 2, strings.data(), nullptr, nullptr); }),
              HasSubstr("whose source is \"kernel and more void f\""));
  EXPECT_THAT(FailuresOf([&] { mock.CreateProgramWithSource(context, 2, nullptr, nullptr, nullptr); }),
              HasSubstr("strings is null"));
  mock.CreateProgramWithSource(context, 2, strings.data(), lengths.data(), nullptr);
}

TEST_F(MockMatchers, AtTheWrongArgumentTheyFailTheTest) {
  EXPECT_CALL(mock, EnqueueReadBuffer(_, _, _, _, _, DataIs<int>(_), _, _, _)).Times(0);
  EXPECT_THAT(FailuresOf([&] { Read(buffer, 16, &numbers); }), HasSubstr("DataIs is for a pointer that hands data"));
  EXPECT_THAT(FailuresOf([&] { WriteMatches(buffer, 4, &numbers, ArgValueIs(1)); }),
              HasSubstr("ArgValueIs is for the arg_value of SetKernelArg"));
  ON_CALL(mock, EnqueueNDRangeKernel(_, _, _, _, CoordinatesAre(4, 1, 1), _, _, _, _)).WillByDefault(CallThrough());
  EXPECT_THAT(FailuresOf([&] { Launch(blur); }), HasSubstr("CoordinatesAre is for an origin or a region"));
}

TEST_F(MockMatchers, ARefusalSaysWhatWasWantedAndWhatCame) {
  EXPECT_CALL(mock, EnqueueWriteBuffer(_, _, _, _, _, DataIs({1, 3}), _, _, _)).Times(0);
  EXPECT_THAT(FailuresOf([&] { Write(buffer, 8, &numbers); }),
              AllOf(HasSubstr("ptr has data that is equal to { 1, 3 }"), HasSubstr("whose data is { 1, 2 }")));
  EXPECT_THAT(FailuresOf([&] { Write(buffer, 20, &numbers); }), HasSubstr("outside its object"));

  EXPECT_CALL(mock, SetKernelArg(_, _, _, ArgValueIs(2.0))).Times(0);
  EXPECT_THAT(FailuresOf([&] { mock.SetKernelArg(blur, 0, 4, &numbers); }), HasSubstr("has 4 bytes, not 8"));

  EXPECT_CALL(mock, EnqueueNDRangeKernel(_, Not(HasArg(1, buffer)), _, _, WorkSizeIs(8, _), _, _, _, _)).Times(0);
  EXPECT_THAT(FailuresOf([&] { Launch(blur); }),
              AllOf(HasSubstr("kernel doesn't have an argument 1 that is equal to buffer#1"),
                    HasSubstr("global_work_size has a value that is [8, anything]"),
                    HasSubstr("don't match, global_work_size is [4]")));
}

}  // namespace
}  // namespace cltape
